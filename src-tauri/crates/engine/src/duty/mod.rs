//! What an engine does by itself: it starts scheduled jobs, watches every run, sends alerts and prunes its history.
//!
//! The time is passed in, so that none of it has to be waited for in a test.

mod alerts;
mod backup;
mod slots;
mod turns;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use parking_lot::Mutex;
use tutti_model::run::Status;
use tutti_model::schedule::{AfterFailure, Occasion, Schedule};
use tutti_model::{Cancel, Job, Problem};

pub use self::alerts::Mailer;
pub use self::slots::Slots;
pub use self::turns::{Overview, Upcoming};
use crate::locks::Lock;
use crate::{Project, Run, RunOptions};

pub struct DutySettings {
    /// The most runs at once.
    pub max_runs: usize,
    pub keep_days: u32,
    pub mailer: Mailer,
    /// Where users reach the engine, for the links in alerts.
    pub public_url: Option<String>,
}

/// The schedules as they were at one state of the jobs.
#[derive(Default)]
struct Schedules {
    stamp: Option<(i64, i64)>,
    by_job: HashMap<String, (String, Schedule)>,
}

pub struct Duty {
    project: Arc<Project>,
    settings: DutySettings,
    slots: Arc<Slots>,
    cancel: Cancel,
    schedules: Mutex<Schedules>,
    /// By job, its run here. There is none yet while it is being started.
    active: Mutex<HashMap<String, Option<Run>>>,
    _only_one: Lock,
}

impl Duty {
    /// Settles what an earlier engine left when it died.
    pub fn new(project: Arc<Project>, settings: DutySettings, cancel: Cancel) -> Result<Arc<Duty>, Problem> {
        let busy =
            || Problem::error(format!("Another engine serves {}.", project.root.display())).cure("Stop it first.");
        let _only_one = project.try_lock("engine")?.ok_or_else(busy)?;
        let (slots, schedules, active) = (Arc::new(Slots::new(settings.max_runs)), Mutex::default(), Mutex::default());
        let (duty, unfinished) = (
            Duty { project: project.clone(), settings, slots, cancel, schedules, active, _only_one },
            project.store.unfinished_runs()?,
        );
        project.mark_interrupted_runs()?;
        project.store.recover_turns()?;
        for (id, _) in unfinished {
            let run = project.store.run(id)?;
            if let Some(job) =
                project.store.find_job(&run.job)?.filter(|_| run.status == Status::Interrupted && run.parent.is_none())
            {
                duty.report_end(&job, id)?;
            }
        }
        Ok(Arc::new(duty))
    }

    /// Starts a run, which waits for one of the engine's places, and is watched until it ends.
    pub fn start(self: &Arc<Self>, job: Job, options: RunOptions) -> Result<Run, Vec<Problem>> {
        self.launch(job, options, false)
    }

    /// With `goes_on`, a run that only finishes an earlier one is followed by a new one.
    fn launch(self: &Arc<Self>, job: Job, options: RunOptions, goes_on: bool) -> Result<Run, Vec<Problem>> {
        let run = self.project.start(
            job.clone(),
            RunOptions { slots: Some(self.slots.clone()), ..options },
            self.cancel.child(),
        )?;
        self.active.lock().insert(job.name.clone(), Some(run.clone()));
        tracing::info!(job = job.name, run = run.summary.id, "run started");
        let (duty, watched) = (self.clone(), run.clone());
        let watch = move || {
            duty.watch(&job, &watched);
            let has_succeeded =
                || duty.project.store.run(watched.summary.id).is_ok_and(|run| run.status == Status::Succeeded);
            if goes_on
                && watched.summary.resumes.is_some()
                && has_succeeded()
                && let Err(problems) = duty.start(job.clone(), RunOptions::default())
            {
                duty.post(&duty.missed(&job.name, problems[0].step.as_deref(), &problems[0].to_string()));
            }
        };
        std::thread::Builder::new().spawn(watch).map_err(crate::no_thread)?;
        Ok(run)
    }

    pub fn runs(&self) -> Vec<Run> {
        self.active.lock().values().flatten().cloned().collect()
    }

    fn watch(&self, job: &Job, run: &Run) {
        let (began, id, mut patience) = (Instant::now(), run.summary.id, alerts::of(job));
        while !run.events(u64::MAX, Duration::from_millis(250)).is_ok_and(|(_, is_done)| is_done) {
            let slow: Vec<_> = patience
                .extract_if(.., |alert| alert.longer_than.is_some_and(|limit| began.elapsed() > limit))
                .collect();
            let cause = format!("It has been running for {} s.", began.elapsed().as_secs());
            self.post(&self.letters(&slow, Occasion::Slow, &job.name, Some(id), None, &cause));
        }
        self.report_end(job, id).unwrap_or_else(|problem| tracing::error!(run = id, "{problem}"));
        let mut active = self.active.lock();
        if active.get(&job.name).is_some_and(|own| own.as_ref().is_some_and(|own| own.summary.id == id)) {
            active.remove(&job.name);
        }
    }

    fn start_scheduled(self: &Arc<Self>, name: &str, schedule: &Schedule) -> Result<(), Problem> {
        let job = self.project.store.job(name)?.job;
        let last = self.project.store.last_run(&self.project.state_key(&job, ""))?.map(|(last, _)| last);
        let failed = last.filter(|last| matches!(last.status, Status::Failed | Status::Interrupted));
        if let Some(last) = failed.as_ref().filter(|_| schedule.after_failure == AfterFailure::Hold) {
            return Err(Problem::error(format!("It is held, because run {} failed.", last.id))
                .cure("Run or resume it by hand."));
        }
        let options = RunOptions {
            resumes: failed.is_some() && schedule.after_failure == AfterFailure::Resume,
            ..RunOptions::default()
        };
        let goes_on = !options.resumes;
        self.launch(job, options, goes_on).map(drop).map_err(|mut problems| problems.swap_remove(0))
    }

    /// Notes the times that have come, and starts as many of their runs as there are places.
    pub fn tick(self: &Arc<Self>, now: DateTime<Utc>) -> Result<(), Problem> {
        let mut due = self.advance(now)?;
        let mut active = self.active.lock();
        due.retain(|(name, _)| !active.contains_key(name));
        due.truncate(self.settings.max_runs.saturating_sub(active.len()));
        if due.is_empty() || self.cancel.is_cancelled() {
            return Ok(());
        }
        self.project.store.begin_turns(&Vec::from_iter(due.iter().map(|(name, _)| name.clone())))?;
        active.extend(due.iter().map(|(name, _)| (name.clone(), None)));
        drop(active);
        std::thread::scope(|scope| {
            for (name, schedule) in &due {
                scope.spawn(move || {
                    if let Err(problem) = self.start_scheduled(name, schedule) {
                        self.post(&self.missed(name, problem.step.as_deref(), &problem.to_string()));
                        self.active.lock().retain(|job, run| job != name || run.is_some());
                    }
                    self.project
                        .store
                        .end_turn(name)
                        .unwrap_or_else(|problem| tracing::error!(job = name, "{problem}"));
                });
            }
        });
        Ok(())
    }

    pub fn prune(&self, now: DateTime<Utc>) -> Result<(), Problem> {
        let before = (now - chrono::Days::new(self.settings.keep_days.into())).to_rfc3339();
        while self.project.store.prune_runs(&before)? > 0 {
            self.cancel.pause(Duration::from_millis(50))?;
        }
        Ok(())
    }

    /// Does all of it by the clock, until it is cancelled.
    pub fn serve(self: &Arc<Self>) {
        let repeat = |pause: Duration, work: &(dyn Fn() -> Result<(), Problem> + Sync)| loop {
            let failure =
                crate::guarded(work).and_then(|outcome| outcome).err().filter(|_| !self.cancel.is_cancelled());
            failure.iter().for_each(|problem| tracing::error!("{problem}"));
            if self.cancel.pause(if failure.is_some() { pause.max(Duration::from_secs(5)) } else { pause }).is_err() {
                break;
            }
        };
        std::thread::scope(|scope| {
            scope.spawn(|| repeat(Duration::from_millis(100), &|| self.tick(Utc::now())));
            scope.spawn(|| repeat(Duration::from_millis(250), &|| self.deliver(Utc::now())));
            scope.spawn(|| repeat(Duration::from_secs(2), &|| self.project.sync_files().map(drop)));
            repeat(Duration::from_secs(3_600), &|| self.prune(Utc::now()));
        });
    }
}
