//! Rewriting a job that has a `dialect` in Tutti's own SQL.

use tutti_model::{Cancel, Job, Problem, Step, names};
use tutti_steps::ColumnReferences;

use crate::analysis::offline::Offline;
use crate::analysis::pass::Pass;
use crate::plan::Plan;
use crate::plan::binding::Binding;
use crate::project::Project;

fn refusal(step: &Step, why: &Problem) -> Problem {
    let cause = format!("The step {} cannot be made portable. {}", names::show(&step.id), why.cause);
    Problem::error(cause).cure(why.cure.clone().unwrap_or("Rewrite that part, and try again.".into())).in_step(&step.id)
}

fn first_error(binding: &Binding) -> Option<&Problem> {
    binding.problems.iter().find(|problem| problem.is_error() && !problem.outside)
}

/// Each step is bound as it is and as it would be, and must have the same plan. What has no translation stays as typed.
pub fn make_portable(project: &Project, job: &Job) -> Result<Job, Vec<Problem>> {
    let (plain, cancel) = (Job { dialect: None, ..job.clone() }, Cancel::default());
    let (plan, plain_plan) =
        (Plan::new(project, job, &Default::default())?, Plan::new(project, &plain, &Default::default())?);
    let (catalog, plain_catalog) = (Offline::for_editing(&plan, &cancel), Offline::for_editing(&plain_plan, &cancel));
    let (mut before, mut after) = (Pass::new(&plan, &catalog), Pass::new(&plain_plan, &plain_catalog));
    let (mut edited, mut problems) = (plain.clone(), Vec::from_iter(tutti_steps::dialect_of(job).err()));
    for &index in &plan.graph.order {
        let (step, inputs, texts) = (&job.steps[index], before.inputs(index), ColumnReferences::portable());
        let was = before.bind(index, step, &inputs, Some(&texts));
        texts.rewrite(&mut edited.steps[index].settings);
        let is = after.bind(index, &edited.steps[index], &inputs, None);
        let (old, new) = (&was.bound.output, &is.bound.output);
        let differs =
            was.bound.effect.is_none() && (old.signature() != new.signature() || !old.names().eq(new.names()));
        let other = differs.then(|| Problem::error("It has SQL that would mean something else without the dialect."));
        problems.extend(first_error(&was).or(first_error(&is)).or(other.as_ref()).map(|why| refusal(step, why)));
        before.advance(index);
        after.take(index, is);
    }
    if problems.is_empty() { Ok(edited) } else { Err(problems) }
}
