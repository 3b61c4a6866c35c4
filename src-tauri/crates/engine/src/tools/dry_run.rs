//! Seeing a job's writes before they happen.

use std::collections::BTreeMap;

use tutti_model::flow::Path;
use tutti_model::{Cancel, Job, Problem};

use crate::analysis::selection::select_steps;
use crate::exec::preview::Preview;
use crate::exec::session::{SessionSpec, task};
use crate::exec::state::execution::Execution;
use crate::plan::options::RunOptions;
use crate::plan::samples::as_run;
use crate::plan::{Plan, tasks};
use crate::project::Project;
use crate::project::metadata::with_wider_types;

pub use crate::exec::preview::effects::Effect;

/// Only work tables are written. Scripts, sensors and sub-jobs are listed, and so is what waits for a failure.
pub fn dry_run_job(
    project: &Project,
    job: &Job,
    options: &RunOptions,
    cancel: &Cancel,
) -> Result<Vec<Effect>, Vec<Problem>> {
    let job = &as_run(project, job.clone(), options)?;
    let plan = Plan::new(project, job, options)?;
    let (selection, scratch) = (select_steps(&plan, cancel)?.0, project.locks.new_scratch()?);
    let tasks = tasks::group(&plan, &plan.order_without(&selection.skipped), false);
    let attempt = || {
        let (execution, preview) = (Execution::new(&plan, &scratch, Vec::new(), &|_| {}), Preview::counting_effects());
        let (mut bypassed, mut answers) = (BTreeMap::new(), BTreeMap::new());
        let outcome = SessionSpec::new(&execution, cancel).open(&preview, |session| {
            tasks.iter().enumerate().try_for_each(|(position, task)| {
                let (owner, entry) = (task.owner(), plan.entry(task.owner()));
                let why_not = |(earlier, path): &(usize, Path)| match path {
                    Path::Failure => Some("runs only after a failure"),
                    Path::Answer(own) if answers.get(earlier) == Some(&!own) => {
                        Some("is on the path that is not taken")
                    }
                    _ => None,
                };
                let inherited =
                    task.needs.iter().map(|(earlier, _)| bypassed.get(earlier).copied()).reduce(Option::and);
                let summary = match entry {
                    _ if let Some(reason) = task.needs.iter().find_map(why_not).or(inherited.flatten()) => {
                        bypassed.insert(position, reason);
                        reason.to_owned()
                    }
                    _ if plan.scheduling[owner].branches.is_some() => {
                        task::perform(session, task)?;
                        let answer = session.parts.log.outputs().answer.unwrap_or_default();
                        answers.insert(position, answer);
                        format!("would answer {answer}")
                    }
                    Some(entry)
                        if !entry.has_output && !entry.is_incremental && plan.scheduling[owner].sets.is_none() =>
                    {
                        format!("is not run ({})", entry.info.label)
                    }
                    Some(entry)
                        if (entry.lists.takes() && entry.lists.gives())
                            || job.steps[owner].settings.contains_key("shell") =>
                    {
                        task::perform(session, task).map(|_| format!("is not run ({})", entry.info.label))?
                    }
                    _ => return task::perform(session, task).map(drop),
                };
                preview.effects.iter().for_each(|all| {
                    all.borrow_mut().push(Effect {
                        step: plan.id(owner).into(),
                        target: None,
                        summary: summary.clone(),
                        changes: Vec::new(),
                    })
                });
                Ok(())
            })
        });
        execution.finish();
        outcome.map(|()| preview.effects.unwrap_or_default().into_inner())
    };
    Ok(with_wider_types(attempt).map_err(Problem::outside)?)
}
