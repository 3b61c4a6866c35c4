//! Binding a step whose variables get their values only in a run.

use tutti_model::variables::built_in;
use tutti_model::{Problem, Step, Variables};
use tutti_sql::Relation;

use super::binding::Binding;

/// One of these fits nearly anywhere: an operand, a name, a number, a date or a duration.
const PLACEHOLDERS: [&str; 4] = ["NULL", "1", "2000-01-01", "1s"];

pub fn awaited<'s>(step: &'s Step, variables: &Variables) -> Vec<&'s str> {
    let mut names = if variables.pending().is_empty() { Vec::new() } else { step.possible_variables() };
    names.retain(|name| variables.pending().contains(*name));
    names
}

/// A problem that depends on the stand-in is none.
pub fn bind(used: &[String], variables: &Variables, bind: impl Fn(&Variables) -> Binding) -> Binding {
    let awaited = Vec::from_iter(used.iter().filter(|name| variables.pending().contains(*name)));
    if awaited.is_empty() {
        return bind(variables);
    }
    let attempt = |placeholder: &str| {
        let mut guessed = variables.only(&Vec::from_iter(used.iter().map(String::as_str).chain(built_in::IMPLICIT)));
        awaited.iter().for_each(|name| guessed.set(name, placeholder));
        let mut binding = bind(&guessed);
        binding.bound.value = None;
        binding
    };
    let mut bindings = PLACEHOLDERS.map(attempt);
    let errors = |binding: &Binding| binding.problems.iter().filter(|problem| problem.is_error()).count();
    bindings.sort_by_key(errors);
    // A stand-in that does not fit at all hides the setting's other problems, so two that agree are enough.
    let count =
        |is_like: &dyn Fn(&Problem) -> bool| bindings.iter().filter(|one| one.problems.iter().any(is_like)).count();
    let mut real: Vec<Problem> = Vec::new();
    for problem in bindings.iter().flat_map(|binding| &binding.problems) {
        let is_same = |other: &Problem| other.setting == problem.setting && other.cause == problem.cause;
        let is_real = count(&|other| other.setting == problem.setting) == PLACEHOLDERS.len() && count(&is_same) > 1;
        if is_real && !real.iter().any(is_same) {
            real.push(problem.clone());
        }
    }
    let [mut best, ..] = bindings;
    let had_errors = errors(&best) > 0;
    best.problems = real;
    best.bound.output = Relation { open: best.bound.output.open || had_errors, ..best.bound.output };
    best
}
