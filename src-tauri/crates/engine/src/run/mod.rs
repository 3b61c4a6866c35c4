//! Running a job, as a batch of its own or under a step of another.

pub mod details;
mod execution;
mod executor;
mod identity;
pub mod interrupted;
mod journal;
#[cfg(test)]
mod properties;
mod resume;
mod scheduler;
pub(crate) mod start;
mod state;
mod sub_jobs;
mod unsaved;

use std::sync::{Arc, mpsc};
use std::time::Duration;

use tutti_model::run::{EventKind, RunEvent, RunSummary, Status};
use tutti_model::variables::built_in;
use tutti_model::{Cancel, Job, Problem, StateKey, names};
use tutti_store::{Checkpoint, NewRun};

use self::details::run_origin;
use self::execution::run_tasks;
use self::interrupted::mark_interrupted_runs;
use self::journal::Journal;
use self::start::{Start, unfinished_series};
use self::state::to_save;
use self::sub_jobs::SubJobRunner;
use self::unsaved::{forget_saved, to_finish_first};
use crate::analysis::selection::select_steps;
use crate::exec::live::Live;
use crate::exec::state::execution::{Execution, RunId};
use crate::exec::state::outputs::TaskOutputs;
use crate::exec::state::unsaved::{UNSAVED_BY_BATCH, UNSAVED_BY_JOB};
use crate::plan::Plan;
use crate::plan::options::RunOptions;
use crate::plan::samples::as_run;
use crate::plan::start_state::StartState;
use crate::project::Project;
use crate::project::locks::{Lock, wait_for};
use crate::threads;

/// A run that this process has started.
#[derive(Clone)]
pub struct Run {
    pub summary: RunSummary,
    project: Arc<Project>,
    cancel: Cancel,
    journal: Arc<Journal>,
}

impl Run {
    pub fn stop(&self) {
        self.cancel.cancel();
    }

    /// The events after this one, waiting a while for some, and whether the run has ended.
    pub fn events(&self, after: u64, patience: Duration) -> Result<(Vec<RunEvent>, bool), Problem> {
        self.journal.since(&self.project.store, after, patience)
    }
}

/// A run, as its sub-jobs see it.
pub struct Running<'a> {
    pub id: i64,

    /// The names of the jobs from the top-level one down to this.
    pub lineage: Vec<String>,
    /// Shows an event to followers, here and in the runs above, and keeps it nowhere.
    pub show: &'a (dyn Fn(EventKind) + Sync),
    /// Has the run carry a warning of a step's sub-job.
    warn: &'a (dyn Fn(&str, String) + Sync),
}

/// The step that runs a sub-job.
pub struct Caller<'a> {
    pub run: &'a Running<'a>,
    pub step: &'a str,
    pub instance: String,
    pub checkpoint: Checkpoint,
}

pub struct RunOutcome {
    pub id: i64,
    /// The first that no Switch has made up for.
    pub failure: Option<Problem>,
    /// What goes to the batch.
    pub outputs: TaskOutputs,
    /// The files that count as seen, if the run has succeeded.
    seen: Vec<tutti_store::Seen>,
    /// Others do not, because a step that they feed has failed.
    has_unseen_files: bool,
}

impl Caller<'_> {
    /// Lets those who follow the caller see a sub-job's log.
    fn echo(&self, job: &str, kind: EventKind) {
        let (step, from) = (self.step.to_owned(), |own: &str| format!("{job}/{own}: "));
        match kind {
            EventKind::Log { step: Some(own), message } => {
                (self.run.show)(EventKind::Log { step: Some(step), message: from(&own) + &message })
            }
            EventKind::Warning { step: own, message } => (self.run.warn)(&step, from(&own) + &message),
            EventKind::Output { text, is_error, .. } => (self.run.show)(EventKind::Output { step, text, is_error }),
            _ => {}
        }
    }
}

/// Checks the job and starts it in the background. An error means that nothing ran.
pub fn start_run(project: &Arc<Project>, job: Job, options: RunOptions, cancel: Cancel) -> Result<Run, Vec<Problem>> {
    let (project, (started, start)) = (project.clone(), mpsc::channel());
    let run = move || {
        let announce = |summary, journal| {
            drop(started.send(Ok(Run { summary, project: project.clone(), cancel: cancel.clone(), journal })))
        };
        if let Err(mut problems) = run_job(&project, job, options, &cancel, None, announce) {
            problems.iter_mut().for_each(|problem| project.mask.hide_in(problem));
            drop(started.send(Err(problems)));
        }
    };
    threads::thread().spawn(run).map_err(threads::no_thread)?;
    start.recv().unwrap_or_else(|_| Err(Problem::error("Tutti met a bug of its own while checking the job.").into()))
}

/// A sub-job waits for it, where a top-level one is refused.
fn lock_job(project: &Project, key: &StateKey, caller: Option<&Caller>, cancel: &Cancel) -> Result<Lock, Problem> {
    let Some(caller) = caller else {
        let busy = Problem::error(format!("The job {} is running already.", names::show(&key.job)));
        return project.locks.try_job_lock(key)?.ok_or(busy.cure("Wait for that run to end, or stop it."));
    };
    let message = format!("Waiting for another run of {} to end.", key.job);
    wait_for(
        cancel,
        || (caller.run.show)(EventKind::Log { step: Some(caller.step.into()), message }),
        || project.locks.try_job_lock(key),
    )
}

pub(crate) fn run_job(
    project: &Project,
    given: Job,
    mut options: RunOptions,
    cancel: &Cancel,
    caller: Option<&Caller>,
    started: impl FnOnce(RunSummary, Arc<Journal>),
) -> Result<RunOutcome, Vec<Problem>> {
    let mut job = as_run(project, given.clone(), &options)?;
    let key = project.state_key(&job, caller.map_or(&options.instance, |caller| &caller.instance));
    let turn = lock_job(project, &key, caller, cancel)?;
    let earlier = match caller {
        Some(Caller { checkpoint, .. }) => {
            project.store.checkpoint::<Start>(checkpoint)?.map(|start| (checkpoint.clone(), start))
        }
        None => {
            mark_interrupted_runs(project)?;
            if options.resumes {
                Some(unfinished_series(project, &key)?)
            } else {
                to_finish_first(project, &key, &mut job, &options)?
            }
        }
    };
    let is_unasked = caller.is_none() && !options.resumes;
    let moment = match &earlier {
        Some((root, start)) => start.restore(&mut job, &mut options, root.series)?,
        None => {
            let (present, fixed) =
                (StartState::present(project, &key)?, options.now.and_then(chrono::DateTime::from_timestamp_micros));
            StartState { now: fixed.map_or(present.now, |fixed| fixed.naive_utc()), ..present }
        }
    };
    let start = Start::new(&moment, &options, caller.is_none().then_some(&job.overrides));
    let mut plan = Plan::at(project, &job, &options, moment)?;
    plan.hide_secrets()?;
    let (selection, written) = select_steps(&plan, cancel)?;
    let (scratch, parent) = (project.locks.new_scratch()?, caller.map(|caller| (caller.run.id, caller.step)));
    let root_of = |id: i64| {
        let known = caller.map(|caller| &caller.checkpoint).or(earlier.as_ref().map(|(root, _)| root));
        known.cloned().unwrap_or(Checkpoint { series: id, path: String::new() })
    };
    let resumes = earlier.as_ref().map(|(_, start)| start.run);
    let origin = run_origin(&plan, &given, caller.is_none());
    let new_run =
        NewRun { key: &key, token: &scratch.token, is_partial: selection.is_partial, parent, resumes, origin };
    let summary = project.store.start_run(new_run, |run| (root_of(run), start.of_run(run)))?;
    let (id, root, journal) = (summary.id, root_of(summary.id), Arc::new(Journal::new(summary.id)));
    plan.variables
        .set(built_in::RUN_NUMBER, job.overrides.get(built_in::RUN_NUMBER).cloned().unwrap_or(root.series.to_string()));
    started(summary, journal.clone());

    let echo = |kind| caller.into_iter().zip(kind).for_each(|(caller, kind)| caller.echo(&job.name, kind));
    let report = |kind| echo(journal.record(project, kind));
    let show = |kind: EventKind| {
        journal.show(kind.clone());
        echo(Some(kind));
    };
    let lineage = caller.iter().flat_map(|caller| &caller.run.lineage).chain([&job.name]).cloned().collect();
    let warn = |step: &str, message| report(EventKind::Warning { step: step.into(), message });
    let running = Running { id, lineage, show: &show, warn: &warn };
    let mut execution = Execution::new(&plan, &scratch, written, &report);
    execution.run = Some(RunId { id, key: &key });
    let sub_jobs = &SubJobRunner { plan: &plan, run: &running };
    let live = Live { run: id, sub_jobs, temporary: Default::default(), cleanup: Default::default() };
    if let Some(earlier) = resumes.filter(|_| is_unasked) {
        let message = format!(
            "Run {earlier} has appended rows that a new run would append again, so this run finishes it. Newer rows come with the next run."
        );
        report(EventKind::Log { step: None, message });
    }
    // A run that is stopped while it waits goes on to end as any cancelled one does.
    let slots = options.slots.as_ref().filter(|_| caller.is_none());
    let slot = slots.map(|slots| slots.take(id, cancel, |message| report(EventKind::Log { step: None, message })));
    let outcome = threads::guarded(|| run_tasks(&execution, &live, &selection, &root, resumes, cancel))
        .and_then(|outcome| outcome);
    drop(threads::guarded(|| execution.finish()));
    let (mut status, mut ending) = outcome.unwrap_or_else(|problem| {
        report(EventKind::Log { step: None, message: problem.to_string() });
        (
            Status::Failed,
            RunOutcome {
                id,
                failure: Some(problem),
                outputs: TaskOutputs::default(),
                seen: Vec::new(),
                has_unseen_files: false,
            },
        )
    });
    if status == Status::Cancelled && options.shutdown.as_ref().is_some_and(Cancel::is_cancelled) {
        status = Status::Interrupted;
    } else if let Some(mut cause) =
        ending.failure.clone().or(ending.outputs.recovered.clone()).filter(|_| status.has_failure())
    {
        project.mask.hide_in(&mut cause);
        drop(project.store.set_cause(id, &cause));
    }
    let mut last = None;
    if status.is_success() {
        // After a failure that was made up for, a resume tries the failed steps again.
        let is_over = caller.is_none() && status == Status::Succeeded;
        let saved = to_save(&plan, &mut ending.outputs, selection.is_partial, caller.is_none());
        let save = |events: &[RunEvent]| {
            project.store.succeed_run((id, &key), events, &saved, &ending.seen, is_over.then_some(&root))
        };
        match journal.end(EventKind::RunEnded { status }, save) {
            (event, Ok(())) => {
                // A note that stays only has the batch finished without need.
                if status == Status::Recovered {
                    for kind in [UNSAVED_BY_JOB].into_iter().chain(caller.is_none().then_some(UNSAVED_BY_BATCH)) {
                        drop(forget_saved(project, &root, kind, &saved, ending.has_unseen_files));
                    }
                } else {
                    drop(caller.map(|_| project.store.forget_checkpoints_named(&root, UNSAVED_BY_JOB)));
                }
                last = Some(event);
            }
            (_, Err(problem)) => {
                report(EventKind::Log {
                    step: None,
                    message: format!("The run's watermarks cannot be saved. {problem}"),
                });
                (status, ending.failure) = (Status::Failed, Some(problem));
            }
        }
    }
    let last = last.unwrap_or_else(|| {
        let (event, saving) =
            journal.end(EventKind::RunEnded { status }, |events| project.store.add_events(id, events));
        saving.unwrap_or_else(|problem| tracing::warn!("The run's history is incomplete. {problem}"));
        event
    });
    // Whoever hears of the end may start the job again, or exit, at once.
    drop(execution);
    drop((plan, turn, scratch, slot));
    journal.close(last);
    Ok(ending)
}
