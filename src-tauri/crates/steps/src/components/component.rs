use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::graph::Graph;
use tutti_model::{Job, Problem, Step, Variables, limits, names, variables};
use tutti_sql::{Body, Relation, With};

use super::input::{Input, fitted};
use crate::step::StepType;
use crate::{Binder, Bound, Info, registry};

/// Reuses the steps of a stored job to transform its input.
///
/// The stored job must start with Input steps and end in one step. Its steps are compiled into this job's SQL, so a
/// change to the component reaches every job that uses it. See [Components](modelling.md#components).
#[derive(Deserialize, JsonSchema)]
pub struct Component {
    /// The stored job to use. This step's inputs feed that job's Input steps, in order.
    #[schemars(title = "Component", extend("x-widget" = "job"))]
    job: String,
    /// Variables for the component. They override its own variables and inherited variables.
    #[serde(default)]
    variables: IndexMap<String, String>,
    /// Maps a column that the component needs to the input column that fills it, where the names differ.
    #[serde(default)]
    #[schemars(extend("x-value-widget" = "column"))]
    mapping: IndexMap<String, String>,
}

impl StepType for Component {
    const INFO: Info = super::info("COMPONENT", "Component", "puzzle", (1, None));
    const KEYWORDS: &str = "reuse, macro, shared, sub-transformation, mapplet";
    const SUBTITLE: &str = "job";

    fn bind(self, binder: &mut Binder) -> Bound {
        let job = binder.text("job", &self.job).and_then(|name| binder.ok("job", stored(binder, &name)));
        let Some(job) = job else { return Bound::unknown() };
        let graph = Graph::new(&job);
        let Some(last) = binder.ok("job", last_step(&job, &graph, binder.inputs.len())) else {
            return Bound::unknown();
        };
        let Some(dialect) = binder.ok("job", crate::dialect_of(&job)) else { return Bound::unknown() };
        let (variables, callers) =
            (self.variables(binder, &job), [binder.components, std::slice::from_ref(&job.name)].concat());
        let (mut rows, mut is_row_by_row, mut needs) = (IndexMap::<usize, (String, Relation)>::new(), true, Vec::new());
        for &index in &graph.order {
            let step = &job.steps[index];
            let source = |input: &usize| {
                let (name, rows) = rows.get(input)?;
                Some(rows.with_body(Body::Named(name.clone())).aliased(&job.steps[*input].id))
            };
            let inputs = Vec::from_iter(graph.inputs[index].iter().filter_map(source));
            let mut inner = Binder { source: dialect, ..binder.within(&inputs, &variables, &callers) };
            let position = super::inputs_of(&job).position(|input| input.id == step.id);
            let needed = position.and(Input::of(step)).map(|input| input.needed(&mut inner)).unwrap_or_default();
            let bound = position.is_none().then(|| bind_inner(step, &mut inner));
            let Binder { problems, accesses, .. } = inner;
            binder.accesses.iter_mut().for_each(|all| all.extend(accesses.iter().flatten().cloned()));
            problems.into_iter().for_each(|problem| binder.report("job", passed_on(problem, &job, step)));
            is_row_by_row &= bound.as_ref().is_none_or(|bound| bound.is_row_by_row);
            let given =
                position.map(|position| fitted(binder, (&step.id, &needed), &binder.inputs[position], &self.mapping));
            needs.extend(needed.into_iter().map(|(name, _)| name));
            // No name in a SQL Query step starts so, nor one of a component around this one.
            let name = format!("#{}.{index} {}", callers.len(), &step.id[..step.id.len().min(40)]);
            rows.insert(index, (name, given.or(bound.map(|bound| bound.output)).unwrap_or_else(Relation::unknown)));
        }
        let Some((name, output)) = rows.get(&last).cloned() else { return Bound::unknown() };
        let body = output.with_body(Body::Named(name)).aliased("rows").select_all().finish();
        let with = With { recursive: false, named: rows.into_values().collect(), body };
        Bound { is_row_by_row, needs, ..output.with_body(Body::With(Arc::new(with))).into() }
    }
}

impl Component {
    fn variables(&self, binder: &mut Binder, job: &Job) -> Variables {
        let mut all = binder.variables.clone();
        job.variables
            .iter()
            .filter(|(name, _)| binder.variables.get(name).is_none())
            .for_each(|(name, value)| all.set(name, value));
        for (name, value) in &self.variables {
            let name = name.trim().trim_start_matches('$');
            binder.ok("variables", variables::check_name(name));
            all.set(name, binder.text("variables", value).unwrap_or_default());
        }
        all
    }
}

fn stored(binder: &Binder, name: &str) -> Result<Job, Problem> {
    let path = Vec::from_iter([binder.job].into_iter().chain(binder.components.iter().map(String::as_str)));
    if path.iter().any(|above| names::same_ignoring_case(above, name)) {
        let cause = format!("The jobs use each other in a cycle: {} → {name}.", path.join(" → "));
        return Err(Problem::error(cause).cure("Remove one of those steps."));
    }
    if path.len() > limits::COMPONENT_DEPTH {
        return Err(Problem::error(format!("Components nest deeper than the limit of {}.", limits::COMPONENT_DEPTH)));
    }
    binder.jobs.job(name)
}

/// The position of the step whose rows are the component's, if the job is one that takes so many inputs.
fn last_step(job: &Job, graph: &Graph, given: usize) -> Result<usize, Problem> {
    let refusal =
        |why: String, cure: &str| Problem::error(format!("The job {} {why}.", names::show(&job.name))).cure(cure);
    if let Some(problem) = graph.problems.iter().find(|problem| problem.is_error()) {
        return Err(refusal(
            format!("has a problem: {}", problem.cause.trim_end_matches('.')),
            "Open that job, and mend the problem there.",
        ));
    }
    let is_unfit =
        |step: &&Step| !step.disabled && registry::find(&step.step_type).is_ok_and(|entry| !entry.fits_component(step));
    if let Some(step) = job.steps.iter().find(is_unfit) {
        let why = format!("is no component, because its step {} does more than compute rows", names::show(&step.id));
        return Err(refusal(why, "Move that step to this job, or run that job with a Job step."));
    }
    match super::inputs_of(job).count() {
        0 => {
            return Err(refusal(
                "is no component, because it has no Input step".into(),
                "Start that job with an Input step.",
            ));
        }
        wanted if wanted != given => {
            return Err(refusal(
                format!("has {wanted} Input steps, and is given {given} inputs"),
                "Draw one arrow for each Input step.",
            ));
        }
        _ => {}
    }
    let is_last = |index: &usize| {
        !graph.inputs.iter().any(|inputs| inputs.contains(index))
            && (!job.steps[*index].disabled || graph.inputs[*index].len() == 1)
    };
    match Vec::from_iter((0..job.steps.len()).filter(is_last))[..] {
        [only] => Ok(only),
        ref several => {
            let ids = names::show_all(several.iter().map(|index| job.steps[*index].id.as_str()));
            Err(refusal(format!("must end in one step, and ends in {ids}"), "Combine their rows, or remove some."))
        }
    }
}

fn bind_inner(step: &Step, binder: &mut Binder) -> Bound {
    match (step.disabled, binder.inputs) {
        (true, [input]) => input.select_all().finish().into(),
        (true, _) => Bound::unknown(),
        _ => binder
            .ok("type", registry::find(&step.step_type))
            .map_or_else(Bound::unknown, |entry| entry.bind(step, binder)),
    }
}

/// As a problem of the step that uses the component, whose settings have neither its text nor its cure.
fn passed_on(problem: Problem, job: &Job, step: &Step) -> Problem {
    let mut problem = problem.about(format_args!("Step {} of {}", step.id, job.name));
    problem.unmark();
    (problem.setting, problem.unknown, problem.suggestions) = Default::default();
    problem
}
