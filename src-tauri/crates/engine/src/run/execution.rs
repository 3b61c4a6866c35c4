//! From a run's steps to its status.

use tutti_model::flow::Lane;
use tutti_model::run::{EventKind, Status};
use tutti_model::{Cancel, Problem};
use tutti_store::Checkpoint;

use super::crew::Crew;
use super::resume::{Resume, Todo};
use super::scheduler::{self, Fate, Node};
use super::{Ending, Gains};
use crate::session::Shared;
use crate::skipping::Selection;

/// `resumes` is the run that has left checkpoints under `root`.
pub fn run(
    shared: &Shared,
    selection: &Selection,
    root: &Checkpoint,
    resumes: Option<i64>,
    cancel: &Cancel,
) -> Result<(Status, Ending), Problem> {
    let (setup, log) = (shared.setup, |step, message| (shared.report)(EventKind::Log { step, message }));
    for (index, step) in selection.skipped.iter().map(|index| (index, setup.id(*index).to_owned())) {
        if selection.outside.contains(index) {
            log(
                Some(step.clone()),
                "It runs a script, or is part of a change to another system. --allow-outside permits that.".into(),
            );
        }
        (shared.report)(EventKind::step_ended(step, Status::Skipped));
    }
    let (tasks, identities) =
        (crate::tasks::plan(setup, &setup.order_without(&selection.skipped), true), setup.identities(root));
    let node = |task: &crate::tasks::Task| {
        let conduct = &setup.conduct[task.owner()];
        Node {
            needs: task.needs.iter().copied().collect(),
            gate: conduct.gate,
            lane: conduct.lane,
            fails_run: conduct.fails_run,
        }
    };
    let (mut nodes, mut todos): (Vec<_>, Vec<_>) = tasks.iter().map(|task| (node(task), Todo::Perform)).unzip();
    if let Some(earlier) = resumes {
        let edited;
        let tries_again = setup.project.store.run(earlier)?.status == Status::Recovered;
        (todos, edited) =
            Resume { setup, tasks: &tasks, nodes: &nodes, identities: &identities, tries_again }.plan(root)?;
        let kept = tasks.iter().zip(&todos).filter(|(_, todo)| matches!(todo, Todo::Restore(_) | Todo::Recompute(_)));
        let count: usize = kept.map(|(task, _)| task.steps.len()).sum();
        log(None, format!("Going on with run {earlier}. Steps that it finished, and that are not repeated: {count}."));
        edited
            .into_iter()
            .for_each(|step| log(Some(step), "It was finished, but runs again because of an edit.".into()));
        let done = nodes.iter_mut().zip(&todos).filter(|(_, todo)| matches!(todo, Todo::Restore(_) | Todo::StayFailed));
        done.for_each(|(node, _)| node.lane = Lane::Instant);
    }
    let (gains, failures) = Default::default();
    let crew = Crew { shared, tasks: &tasks, todos, identities: &identities, cancel, gains, failures };
    let verdict = scheduler::run(&nodes, setup.job.max_parallel.map(|most| most as usize), cancel, &crew);

    let mut all = Gains { is_incomplete: verdict.fates.contains(&Fate::Failed), ..Gains::default() };
    let (mut seen, fates) = (Vec::new(), tasks.iter().zip(&verdict.fates));
    let broken: Vec<usize> =
        fates.filter(|(_, fate)| matches!(fate, Fate::Failed | Fate::Blocked)).map(|(task, _)| task.owner()).collect();
    for (task, gains) in crew.gains.into_inner() {
        // A Switch may have made up for a load that failed, and those files are still to be loaded.
        let are_loaded = || setup.fed_by(tasks[task].owner()).iter().all(|step| !broken.contains(step));
        seen.extend(gains.seen.filter(|_| !selection.is_partial && are_loaded()));
        all.is_incomplete |= gains.is_incomplete;
        all.recovered = all.recovered.or(gains.recovered.map(|failure| failure.in_step(setup.id(tasks[task].owner()))));
        if !verdict.is_recovered[task] {
            all.watermarks.extend(gains.watermarks);
        } else if !gains.watermarks.is_empty() {
            log(
                Some(setup.id(tasks[task].owner()).into()),
                "Its watermarks are not saved, because this part of the job failed.".into(),
            );
        }
    }
    let (recovered, others): (Vec<_>, Vec<_>) =
        crew.failures.into_inner().into_iter().partition(|(task, _)| verdict.is_recovered[*task]);
    let [recovered, failure] =
        [recovered, others].map(|failures| failures.into_iter().next().map(|(_, failure)| failure));
    all.recovered = recovered.or(all.recovered);
    let (status, failure) = match cancel.check() {
        stop if verdict.has_succeeded(stop.is_err()) => {
            (if all.recovered.is_some() { Status::Recovered } else { Status::Succeeded }, None)
        }
        Err(stop) => (Status::Cancelled, failure.filter(|failure| failure.is_in_doubt).or(Some(stop))),
        Ok(()) => (Status::Failed, failure),
    };
    shared.clean_up(status.is_success(), &|step| {
        setup.project.store.forget_checkpoints(std::slice::from_ref(&identities[&setup.job.position(step)?].checkpoint))
    });
    Ok((status, Ending { id: shared.run.map_or(0, |run| run.id), failure, gains: all, seen }))
}
