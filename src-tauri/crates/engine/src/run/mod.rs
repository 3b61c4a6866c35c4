//! Running a job, as a batch of its own or under a step of another.

mod crew;
mod details;
mod execution;
mod journal;
#[cfg(test)]
mod properties;
mod resume;
mod scheduler;
mod start;
mod unsaved;

use std::sync::{Arc, mpsc};
use std::time::Duration;

use tutti_model::run::{EventKind, RunEvent, RunSummary, Status, StepReport};
use tutti_model::variables::built_in;
use tutti_model::{Cancel, Job, Problem, StateKey, names};
use tutti_store::{Checkpoint, NewRun};

pub use self::details::{RunDetails, RunVariable, VariableSource};
use self::journal::Journal;
pub use self::resume::{Finished, Gains};
use self::start::Start;
use crate::Project;
use crate::built_in::Moment;
use crate::locks::{Lock, wait_for};
use crate::session::{Mode, Shared};
use crate::setup::{RunOptions, Setup};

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

/// The run that a session works for.
pub struct Running<'a> {
    pub id: i64,
    pub key: &'a StateKey,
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

pub struct Ending {
    pub id: i64,
    /// The first that no Switch has made up for.
    pub failure: Option<Problem>,
    /// What goes to the batch.
    pub gains: Gains,
    /// The files that count as seen, if the run has succeeded.
    seen: Vec<tutti_store::Seen>,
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

impl Project {
    /// Checks the job and starts it in the background. An error means that nothing ran.
    pub fn start(self: &Arc<Self>, job: Job, options: RunOptions, cancel: Cancel) -> Result<Run, Vec<Problem>> {
        let (project, (started, start)) = (self.clone(), mpsc::channel());
        let run = move || {
            let announce = |summary, journal| {
                drop(started.send(Ok(Run { summary, project: project.clone(), cancel: cancel.clone(), journal })))
            };
            if let Err(mut problems) = project.run(job, options, &cancel, None, announce) {
                problems.iter_mut().for_each(|problem| project.mask.hide_in(problem));
                drop(started.send(Err(problems)));
            }
        };
        crate::thread().spawn(run).map_err(crate::no_thread)?;
        start
            .recv()
            .unwrap_or_else(|_| Err(Problem::error("Tutti met a bug of its own while checking the job.").into()))
    }

    /// The right to use a job's state, unless a run has it.
    pub(crate) fn try_turn(&self, key: &StateKey) -> Result<Option<Lock>, Problem> {
        self.try_lock(format!("job {} {}/{}", key.connection, key.job, key.instance).trim_end_matches('/'))
    }

    /// A sub-job waits for it, where a top-level one is refused.
    fn take_turn(&self, key: &StateKey, caller: Option<&Caller>, cancel: &Cancel) -> Result<Lock, Problem> {
        let Some(caller) = caller else {
            let busy = Problem::error(format!("The job {} is running already.", names::show(&key.job)));
            return self.try_turn(key)?.ok_or(busy.cure("Wait for that run to end, or stop it."));
        };
        let message = format!("Waiting for another run of {} to end.", key.job);
        wait_for(
            cancel,
            || (caller.run.show)(EventKind::Log { step: Some(caller.step.into()), message }),
            || self.try_turn(key),
        )
    }

    pub(crate) fn run(
        &self,
        given: Job,
        mut options: RunOptions,
        cancel: &Cancel,
        caller: Option<&Caller>,
        started: impl FnOnce(RunSummary, Arc<Journal>),
    ) -> Result<Ending, Vec<Problem>> {
        let mut job = self.as_run(given.clone(), &options)?;
        let key = self.state_key(&job, caller.map_or(&options.instance, |caller| &caller.instance));
        let turn = self.take_turn(&key, caller, cancel)?;
        let earlier = match caller {
            Some(Caller { checkpoint, .. }) => {
                self.store.checkpoint::<Start>(checkpoint)?.map(|start| (checkpoint.clone(), start))
            }
            None => {
                self.mark_interrupted_runs()?;
                if options.resumes {
                    Some(self.unfinished(&key)?)
                } else {
                    self.to_finish_first(&key, &mut job, &options)?
                }
            }
        };
        let is_unasked = caller.is_none() && !options.resumes;
        let moment = match &earlier {
            Some((root, start)) => start.restore(&mut job, &mut options, root.series)?,
            None => {
                let (present, fixed) =
                    (Moment::present(self, &key)?, options.now.and_then(chrono::DateTime::from_timestamp_micros));
                Moment { now: fixed.map_or(present.now, |fixed| fixed.naive_utc()), ..present }
            }
        };
        let start = Start::new(&moment, &options, caller.is_none().then_some(&job.overrides));
        let mut setup = Setup::at(self, &job, &options, moment)?;
        setup.hide_secrets()?;
        let (selection, written) = setup.select(cancel)?;
        let (scratch, parent) = (self.new_scratch()?, caller.map(|caller| (caller.run.id, caller.step)));
        let root_of = |id: i64| {
            let known = caller.map(|caller| &caller.checkpoint).or(earlier.as_ref().map(|(root, _)| root));
            known.cloned().unwrap_or(Checkpoint { series: id, path: String::new() })
        };
        let resumes = earlier.as_ref().map(|(_, start)| start.run);
        let origin = setup.origin(&given, caller.is_none());
        let new_run =
            NewRun { key: &key, token: &scratch.token, is_partial: selection.is_partial, parent, resumes, origin };
        let summary = self.store.start_run(new_run, |run| (root_of(run), start.of_run(run)))?;
        let (id, root, journal) = (summary.id, root_of(summary.id), Arc::new(Journal::new(summary.id)));
        setup.variables.set(
            built_in::RUN_NUMBER,
            job.overrides.get(built_in::RUN_NUMBER).cloned().unwrap_or(root.series.to_string()),
        );
        started(summary, journal.clone());

        let echo = |kind| caller.into_iter().zip(kind).for_each(|(caller, kind)| caller.echo(&job.name, kind));
        let report = |kind| echo(journal.record(self, kind));
        let show = |kind: EventKind| {
            journal.show(kind.clone());
            echo(Some(kind));
        };
        let lineage = caller.iter().flat_map(|caller| &caller.run.lineage).chain([&job.name]).cloned().collect();
        let warn = |step: &str, message| report(EventKind::Warning { step: step.into(), message });
        let running = Running { id, key: &key, lineage, show: &show, warn: &warn };
        let shared = Shared::new(&setup, Mode::Run, &scratch, written, &report).in_run(&running);
        if let Some(earlier) = resumes.filter(|_| is_unasked) {
            let message = format!(
                "Run {earlier} has appended rows that a new run would append again, so this run finishes it. Newer rows come with the next run."
            );
            report(EventKind::Log { step: None, message });
        }
        // A run that is stopped while it waits goes on to end as any cancelled one does.
        let slots = options.slots.as_ref().filter(|_| caller.is_none());
        let slot = slots.map(|slots| slots.take(id, cancel, |message| report(EventKind::Log { step: None, message })));
        let outcome =
            crate::guarded(|| execution::run(&shared, &selection, &root, resumes, cancel)).and_then(|outcome| outcome);
        drop(crate::guarded(|| shared.finish()));
        let (mut status, mut ending) = outcome.unwrap_or_else(|problem| {
            report(EventKind::Log { step: None, message: problem.to_string() });
            (Status::Failed, Ending { id, failure: Some(problem), gains: Gains::default(), seen: Vec::new() })
        });
        if status == Status::Cancelled && options.shutdown.as_ref().is_some_and(Cancel::is_cancelled) {
            status = Status::Interrupted;
        } else if let Some(mut cause) =
            ending.failure.clone().or(ending.gains.recovered.clone()).filter(|_| status.has_failure())
        {
            self.mask.hide_in(&mut cause);
            drop(self.store.set_cause(id, &cause));
        }
        let mut last = None;
        if status.is_success() {
            // After a failure that was made up for, a resume tries the failed steps again.
            let is_over = caller.is_none() && status == Status::Succeeded;
            let saved = setup.to_save(&mut ending.gains, selection.is_partial, caller.is_none());
            let save = |events: &[RunEvent]| {
                self.store.succeed_run((id, &key), events, &saved, &ending.seen, is_over.then_some(&root))
            };
            match journal.end(EventKind::RunEnded { status }, save) {
                (event, Ok(())) => {
                    // A note that stays only has the batch finished without need.
                    drop(caller.map(|_| self.store.forget_checkpoints_named(&root, unsaved::UNSAVED_BY_JOB)));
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
                journal.end(EventKind::RunEnded { status }, |events| self.store.add_events(id, events));
            saving.unwrap_or_else(|problem| tracing::warn!("The run's history is incomplete. {problem}"));
            event
        });
        // Whoever hears of the end may start the job again, or exit, at once.
        drop(shared);
        drop((setup, turn, scratch, slot));
        journal.close(last);
        Ok(ending)
    }

    /// Ends the history of every run whose process has died.
    pub fn mark_interrupted_runs(&self) -> Result<(), Problem> {
        for (id, token) in self.store.unfinished_runs()? {
            if self.is_alive(&token)? || self.store.run(id)?.status != Status::Running {
                continue;
            }
            let (events, status) = (self.store.events(id, 0)?, Status::Interrupted);
            let running = StepReport::from_events(&events).into_iter().filter(|step| step.status == Status::Running);
            let kinds = running.map(|step| EventKind::step_ended(step.id, status));
            let (last, at) = events.last().map_or((0, tutti_store::now()), |last| (last.seq, last.at.clone()));
            let ending = (last + 1..).zip(kinds.chain([EventKind::RunEnded { status }]));
            self.store.add_events(
                id,
                &ending.map(|(seq, kind)| RunEvent { seq, at: at.clone(), kind }).collect::<Vec<_>>(),
            )?;
        }
        Ok(())
    }
}
