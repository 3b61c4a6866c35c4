//! From a run's steps to its status.

use tutti_model::flow::Lane;
use tutti_model::run::{EventKind, Status};
use tutti_model::{Cancel, Problem};
use tutti_store::Checkpoint;

use super::RunOutcome;
use super::executor::TaskExecutor;
use super::identity::step_identities;
use super::resume::{Resume, Todo};
use super::scheduler::{self, Node, TaskStatus};
use crate::analysis::selection::Selection;
use crate::exec::live::Live;
use crate::exec::state::execution::Execution;
use crate::exec::state::outputs::TaskOutputs;
use crate::plan::tasks::{self, Task};

/// `resumes` is the run that has left checkpoints under `root`.
pub fn run_tasks(
    execution: &Execution,
    live: &Live,
    selection: &Selection,
    root: &Checkpoint,
    resumes: Option<i64>,
    cancel: &Cancel,
) -> Result<(Status, RunOutcome), Problem> {
    let (plan, log) = (execution.plan, |step, message| (execution.report)(EventKind::Log { step, message }));
    for (index, step) in selection.skipped.iter().map(|index| (index, plan.id(*index).to_owned())) {
        if selection.outside.contains(index) {
            log(
                Some(step.clone()),
                "The step is skipped because it runs a script, or is part of a change to another system. Allow outside steps to run it (--allow-outside).".into(),
            );
        }
        (execution.report)(EventKind::step_ended(step, Status::Skipped));
    }
    let (tasks, identities) =
        (tasks::group(plan, &plan.order_without(&selection.skipped), true), step_identities(plan, root));
    let node = |task: &Task| {
        let scheduling = &plan.scheduling[task.owner()];
        Node {
            needs: task.needs.iter().copied().collect(),
            gate: scheduling.gate,
            lane: scheduling.lane,
            fails_run: scheduling.fails_run,
        }
    };
    let (mut nodes, mut todos): (Vec<_>, Vec<_>) = tasks.iter().map(|task| (node(task), Todo::Perform)).unzip();
    if let Some(earlier) = resumes {
        let edited;
        let tries_again = plan.project.store.run(earlier)?.status == Status::Recovered;
        (todos, edited) =
            Resume { plan, tasks: &tasks, nodes: &nodes, identities: &identities, tries_again }.plan(root)?;
        let kept = tasks.iter().zip(&todos).filter(|(_, todo)| matches!(todo, Todo::Restore(_) | Todo::Recompute(_)));
        let count: usize = kept.map(|(task, _)| task.steps.len()).sum();
        log(None, format!("Going on with run {earlier}. Steps that it finished, and that are not repeated: {count}."));
        edited
            .into_iter()
            .for_each(|step| log(Some(step), "The step had finished, but runs again because of an edit.".into()));
        let done = nodes.iter_mut().zip(&todos).filter(|(_, todo)| matches!(todo, Todo::Restore(_) | Todo::StayFailed));
        done.for_each(|(node, _)| node.lane = Lane::Instant);
    }
    let (outputs, failures) = Default::default();
    let executor =
        TaskExecutor { execution, live, tasks: &tasks, todos, identities: &identities, cancel, outputs, failures };
    let result = scheduler::run(&nodes, plan.job.max_parallel.map(|most| most as usize), cancel, &executor);

    let mut all =
        TaskOutputs { is_incomplete: result.statuses.contains(&TaskStatus::Failed), ..TaskOutputs::default() };
    let (mut seen, mut has_unseen_files, statuses) = (Vec::new(), false, tasks.iter().zip(&result.statuses));
    let broken: Vec<usize> = statuses
        .filter(|(_, fate)| matches!(fate, TaskStatus::Failed | TaskStatus::Blocked))
        .map(|(task, _)| task.owner())
        .collect();
    for (task, outputs) in executor.outputs.into_inner() {
        // A Switch may have made up for a load that failed, or a Branch have skipped it, and those files are still to be loaded.
        let are_loaded = || {
            let fed = plan.fed_by(tasks[task].owner());
            let fate =
                |step: &usize| tasks.iter().position(|own| own.steps.contains(step)).map(|own| result.statuses[own]);
            let writes = |step: &&usize| plan.readers(**step).next().is_none();
            let is_bypassed = fed.iter().filter(writes).all(|step| fate(step) == Some(TaskStatus::Bypassed));
            !is_bypassed && fed.iter().all(|step| !broken.contains(step))
        };
        has_unseen_files |=
            outputs.seen.is_some() && plan.fed_by(tasks[task].owner()).iter().any(|step| broken.contains(step));
        seen.extend(outputs.seen.filter(|_| !selection.is_partial && are_loaded()));
        all.is_incomplete |= outputs.is_incomplete;
        all.recovered =
            all.recovered.or(outputs.recovered.map(|failure| failure.in_step(plan.id(tasks[task].owner()))));
        if !result.is_recovered[task] {
            all.watermarks.extend(outputs.watermarks);
        } else if !outputs.watermarks.is_empty() {
            log(
                Some(plan.id(tasks[task].owner()).into()),
                "Its watermarks are not saved, because this part of the job failed.".into(),
            );
        }
    }
    let (recovered, others): (Vec<_>, Vec<_>) =
        executor.failures.into_inner().into_iter().partition(|(task, _)| result.is_recovered[*task]);
    let [recovered, failure] =
        [recovered, others].map(|failures| failures.into_iter().next().map(|(_, failure)| failure));
    all.recovered = recovered.or(all.recovered);
    let (status, failure) = match cancel.check() {
        stop if result.has_succeeded(stop.is_err()) => {
            (if all.recovered.is_some() { Status::Recovered } else { Status::Succeeded }, None)
        }
        Err(stop) => (Status::Cancelled, failure.filter(|failure| failure.is_in_doubt).or(Some(stop))),
        Ok(()) => (Status::Failed, failure),
    };
    live.cleanup.run(execution, status.is_success(), &|step| {
        plan.project.store.forget_checkpoints(std::slice::from_ref(&identities[&plan.job.position(step)?].checkpoint))
    });
    Ok((status, RunOutcome { id: live.run, failure, outputs: all, seen, has_unseen_files }))
}
