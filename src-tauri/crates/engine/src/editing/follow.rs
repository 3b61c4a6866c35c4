//! Carrying columns' new names through a job.
//!
//! The job is bound twice, side by side: with the names as they were, and as they are. The first binding says which
//! column each reference means, the second spells it again, and their plans must then be the same but for names.

use std::collections::HashMap;

use tutti_model::{Cancel, Column, Job, Problem, Step, names};
use tutti_sql::{Body, Output, Relation, Source};
use tutti_steps::registry::Entry;
use tutti_steps::{ColumnReferences, WriteTarget};

use super::arrows::entry;
use crate::analysis::offline::Offline;
use crate::analysis::pass::Pass;
use crate::plan::Plan;
use crate::plan::binding::Binding;
use crate::project::Project;

/// An input's column that has another name now.
struct Renamed<'a> {
    input: &'a str,
    old: &'a str,
    new: &'a str,
}

struct Follower<'a> {
    before: Pass<'a>,
    after: Pass<'a>,
    /// An output that only passes a column on takes its new name.
    passes_on: bool,
}

/// `job` is edited already, and `earlier` has by id the steps whose columns may have had other names.
pub(super) fn follow(project: &Project, job: &Job, earlier: &HashMap<String, Step>) -> Result<Job, Problem> {
    let (plan, cancel) = (Plan::new(project, job, &Default::default())?, Cancel::default());
    let attempt = |passes_on: bool| {
        let catalogs = [(); 2].map(|()| Offline::for_editing(&plan, &cancel));
        let [before, after] = catalogs.each_ref().map(|catalog| Pass::new(&plan, catalog));
        let (mut follower, mut edited) = (Follower { before, after, passes_on }, job.clone());
        for &index in &plan.graph.order {
            let step = &job.steps[index];
            edited.steps[index] = follower.advance(index, step, earlier.get(&step.id))?;
        }
        Ok(edited)
    };
    attempt(true).or_else(|_: Problem| attempt(false))
}

fn errors(binding: &Binding) -> impl Iterator<Item = &Problem> {
    binding.problems.iter().filter(|problem| problem.is_error() && !problem.outside)
}

fn renamed<'a>(before: &'a [Source], after: &'a [Source]) -> Vec<Renamed<'a>> {
    let of_input = |(before, after): (&'a Source, &'a Source)| {
        let pairs = before.relation.names().zip(after.relation.names()).filter(|(old, new)| old != new);
        pairs.map(|(old, new)| Renamed { input: &after.alias, old, new })
    };
    before.iter().zip(after).flat_map(of_input).collect()
}

fn outputs(rows: &Relation) -> &[Output] {
    if let Body::Select(select) = &rows.body { &select.outputs } else { &[] }
}

/// The rows, under the names that their columns had in `old`. Inputs that have swapped places also move the columns.
fn with_names_of(rows: &Relation, old: &Relation, is_swapped: bool) -> Relation {
    let named = |(position, column): (usize, &Column)| {
        let name = match outputs(rows).get(position) {
            Some(own) if is_swapped && !outputs(old).contains(own) => {
                outputs(old).iter().find(|was| was.expr == own.expr).map(|was| was.name.as_str())
            }
            _ => old.names().nth(position).filter(|_| !is_swapped && old.columns.len() == rows.columns.len()),
        };
        Column { name: name.unwrap_or(&column.name).to_owned(), ..column.clone() }
    };
    Relation { columns: rows.columns.iter().enumerate().map(named).collect(), ..rows.clone() }
}

/// The positions in its input of the columns that a step writes.
fn written(target: &WriteTarget) -> Vec<Option<usize>> {
    let position = |name: &str| target.sources.iter().position(|source| source.name == name);
    target.outputs.iter().map(|output| position(output.expr.first_column()?)).collect()
}

fn refusal(step: &Step, cause: &str) -> Problem {
    let cause = format!("The step {} cannot follow the new name. {cause}", names::show(&step.id));
    Problem::error(cause).cure("Choose another name, or change that step first.")
}

impl Follower<'_> {
    /// Gives the step as it has to be.
    fn advance(&mut self, index: usize, step: &Step, earlier: Option<&Step>) -> Result<Step, Problem> {
        let (before, after) = (self.before.inputs(index), self.after.inputs(index));
        let Some(entry) = entry(step) else {
            [&mut self.before, &mut self.after].into_iter().for_each(|pass| pass.advance(index));
            return Ok(step.clone());
        };
        let (renamed, is_rewired) = (renamed(&before, &after), earlier.is_some_and(|old| old.from != step.from));
        let (mut recorded, mut edited) = (earlier.filter(|_| !is_rewired).unwrap_or(step).clone(), step.clone());
        if !renamed.is_empty() {
            // A table that is there keeps its columns, and a component its names.
            let Binding { bound, write_target, .. } = self.before.bind(index, &recorded, &before, None);
            let stored = write_target.map_or(bound.needs, |own| own.old_columns);
            let is_stored = |own: &&Renamed| stored.iter().any(|name| names::same_ignoring_case(name, own.old));
            for own in renamed.iter().filter(is_stored) {
                [&mut recorded, &mut edited].into_iter().for_each(|step| entry.map_by_name(step, own.old));
            }
        }
        let meant = ColumnReferences::default();
        let mut was = self.before.bind(index, &recorded, &before, Some(&meant));
        let kept = ColumnReferences::keeping(&meant);
        self.after.bind(index, &edited, &after, Some(&kept));
        kept.rewrite(&mut edited.settings);
        if !renamed.is_empty() {
            entry.keep_matched(&recorded, &mut edited, &before, &after);
        }
        for Renamed { input, old, new } in renamed.iter().filter(|_| self.passes_on) {
            entry.pass_on_name(&mut edited, input, old, new);
        }
        let found = ColumnReferences::default();
        let is = self.after.bind(index, &edited, &after, Some(&found));
        if errors(&was).next().is_none() {
            let agrees = was.bound.effect.is_none() || meant.agree_with(&found);
            check(entry, step, [&was, &is], &renamed, agrees)?;
        }
        if !renamed.is_empty() {
            entry.tidy_mapping(&mut edited);
        }
        if let Some(old) = earlier.filter(|_| is_rewired) {
            was.bound.output = self.as_it_was(index, old, &before, &was.bound.output);
        }
        if step.disabled {
            [&mut self.before, &mut self.after].into_iter().for_each(|pass| pass.advance(index));
        } else {
            self.before.take(index, was);
            self.after.take(index, is);
        }
        // Where a column has come or gone, positions say nothing, and later steps go on by name.
        if let Some(rows) = self.after.output(index)
            && self.before.output(index).is_some_and(|old| old.columns.len() != rows.columns.len())
        {
            self.before.set_output(index, rows.clone());
        }
        Ok(edited)
    }

    /// `rows` under the names that they had while the step's inputs had other ids, or another order.
    fn as_it_was(&self, index: usize, old: &Step, inputs: &[Source], rows: &Relation) -> Relation {
        let aliases = Vec::from_iter(old.from.iter().map(|input| Step::alias_of(input)));
        let same: Option<Vec<Source>> =
            aliases.iter().map(|alias| inputs.iter().find(|input| *input.alias == **alias).cloned()).collect();
        let by_place = || inputs.iter().zip(&aliases).map(|(input, alias)| input.relation.aliased(alias)).collect();
        let (is_swapped, inputs) = (same.is_some(), same.unwrap_or_else(by_place));
        with_names_of(rows, &self.before.bind(index, old, &inputs, None).bound.output, is_swapped)
    }
}

/// Refuses unless the step does the same as it did. `agrees` says whether its references do.
fn check(
    entry: &Entry,
    step: &Step,
    [was, is]: [&Binding; 2],
    renamed: &[Renamed],
    agrees: bool,
) -> Result<(), Problem> {
    if let Some(problem) = errors(is).next() {
        return Err(refusal(step, &problem.cause));
    }
    let is_same = match (&was.write_target, &is.write_target) {
        (Some(was), Some(is)) => written(was) == written(is),
        _ => {
            was.bound.effect.is_some()
                || step.from.is_empty()
                || was.bound.output.signature() == is.bound.output.signature()
        }
    };
    if !is_same || !agrees {
        return Err(refusal(step, "That step would read another column, or lose a column."));
    }
    // Those who read a file go by its names, and cannot follow.
    let reused = renamed.iter().find(|own| renamed.iter().any(|other| other.old == own.new));
    match reused.filter(|_| was.write_target.is_none() && entry.lists.gives()) {
        Some(own) => Err(refusal(step, &format!("It would write other values as {}.", names::show(own.new)))),
        None => Ok(()),
    }
}
