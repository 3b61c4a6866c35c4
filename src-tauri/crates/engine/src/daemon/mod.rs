//! What an engine does by itself: it starts scheduled jobs, watches every run, sends alerts and prunes its history.
//!
//! The time is passed in, so that none of it has to be waited for in a test.

mod alerts;
mod delivery;
mod overview;
mod schedules;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use parking_lot::Mutex;
use tutti_model::run::Status;
use tutti_model::schedule::{AfterFailure, Occasion, Schedule};
use tutti_model::{Cancel, Job, Problem};

use self::alerts::AlertEvent;
use self::overview::last_failure;
use crate::plan::options::RunOptions;
use crate::project::Project;
use crate::project::locks::Lock;
use crate::project::slots::Slots;
use crate::run::details::record_refusal;
use crate::run::interrupted::mark_interrupted_runs;
use crate::run::start::unfinished_series;
use crate::run::{Run, start_run};
use crate::threads;

pub use self::delivery::{Delivery, Mailer, test_alert};
pub use self::overview::{Overview, ScheduleIssue, project_overview};

/// Who starts a scheduled run.
const SCHEDULE: &str = "schedule";
/// How long an engine that stops tries to send the alerts of the runs that it has interrupted.
const LAST_ALERTS: Duration = Duration::from_secs(5);

pub struct DaemonSettings {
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

pub struct Daemon {
    project: Arc<Project>,
    settings: DaemonSettings,
    slots: Arc<Slots>,
    cancel: Cancel,
    schedules: Mutex<Schedules>,
    /// By job and instance, its run here. There is none yet while it is being started.
    active: Mutex<HashMap<String, Option<Run>>>,
    delivering: Mutex<HashSet<delivery::Channel>>,
    _only_one: Lock,
}

/// A job's name has no slash, so that of its usual instance is the job's own.
fn name_of(run: &Run) -> String {
    format!("{}/{}", run.summary.job, run.summary.instance).trim_end_matches('/').to_owned()
}

impl Daemon {
    /// Settles what an earlier engine left when it died.
    pub fn new(project: Arc<Project>, settings: DaemonSettings, cancel: Cancel) -> Result<Arc<Daemon>, Problem> {
        let busy =
            || Problem::error(format!("Another engine serves {}.", project.root.display())).cure("Stop it first.");
        let _only_one = project.locks.try_lock("engine")?.ok_or_else(busy)?;
        let (slots, schedules, active) = (Arc::new(Slots::new(settings.max_runs)), Mutex::default(), Mutex::default());
        let (daemon, unfinished) = (
            Daemon {
                project: project.clone(),
                settings,
                slots,
                cancel,
                schedules,
                active,
                delivering: Mutex::default(),
                _only_one,
            },
            project.store.unfinished_runs()?,
        );
        mark_interrupted_runs(&project)?;
        project.store.recover_schedules()?;
        for (id, _) in unfinished {
            let run = project.store.run(id)?;
            if let Some(job) =
                project.store.find_job(&run.job)?.filter(|_| run.status == Status::Interrupted && run.parent.is_none())
            {
                daemon.report_end(&job, id)?;
            }
        }
        Ok(Arc::new(daemon))
    }

    /// Starts a run, which waits for one of the engine's places, and is watched until it ends.
    pub fn start(self: &Arc<Self>, job: Job, options: RunOptions) -> Result<Run, Vec<Problem>> {
        self.launch(job, options, false)
    }

    /// With `goes_on`, a run that only finishes an earlier one is followed by a new one.
    fn launch(self: &Arc<Self>, job: Job, options: RunOptions, goes_on: bool) -> Result<Run, Vec<Problem>> {
        let options = RunOptions { slots: Some(self.slots.clone()), shutdown: Some(self.cancel.clone()), ..options };
        let run = start_run(&self.project, job.clone(), options, self.cancel.child())?;
        self.active.lock().insert(name_of(&run), Some(run.clone()));
        tracing::info!(job = job.name, run = run.summary.id, "run started");
        let (daemon, watched) = (self.clone(), run.clone());
        let watch = move || {
            daemon.watch(&job, &watched);
            let has_succeeded =
                || daemon.project.store.run(watched.summary.id).is_ok_and(|run| run.status == Status::Succeeded);
            if goes_on && watched.summary.resumes.is_some() && has_succeeded() {
                daemon.start_scheduled(&job.name, AfterFailure::Restart);
            }
        };
        std::thread::Builder::new().spawn(watch).map_err(threads::no_thread)?;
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
            self.post(&self.notifications(
                &slow,
                Occasion::Slow,
                AlertEvent::new(&job.name, Occasion::Slow, Some(&run.summary), &cause),
            ));
        }
        self.report_end(job, id).unwrap_or_else(|problem| tracing::error!(run = id, "{problem}"));
        self.active.lock().retain(|_, own| own.as_ref().is_none_or(|own| own.summary.id != id));
    }

    /// Gives why the time is missed, if it is.
    fn try_to_start(self: &Arc<Self>, name: &str, after_failure: AfterFailure) -> Result<Option<String>, Vec<Problem>> {
        let job = self.project.store.job(name)?.job;
        let (key, failed) = (self.project.state_key(&job, ""), last_failure(&self.project, &job)?);
        if self.project.locks.try_job_lock(&key)?.is_none() {
            return Ok(Some("The job was still running.".into()));
        } else if let Some(last) = failed.as_ref().filter(|_| after_failure == AfterFailure::Hold) {
            return Ok(Some(overview::held(last)));
        }
        let resumes =
            failed.is_some() && after_failure == AfterFailure::Resume && unfinished_series(&self.project, &key).is_ok();
        self.launch(job, RunOptions { resumes, started_by: Some(SCHEDULE.into()), ..RunOptions::default() }, !resumes)
            .map(|_| None)
    }

    /// A job that cannot start has a failed run.
    fn start_scheduled(self: &Arc<Self>, name: &str, after_failure: AfterFailure) {
        let refused = |problems: Vec<Problem>| {
            let Some(job) = self.project.store.find_job(name)?.filter(|_| !self.cancel.is_cancelled()) else {
                return Ok(());
            };
            self.report_end(&job, record_refusal(&self.project, &job, SCHEDULE, &problems)?)
        };
        match self.try_to_start(name, after_failure) {
            Ok(why) => why.iter().for_each(|why| self.post(&self.missed(name, why))),
            Err(problems) => {
                refused(problems).unwrap_or_else(|problem: Problem| tracing::error!(job = name, "{problem}"))
            }
        }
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
        self.project.store.begin_scheduled_runs(&Vec::from_iter(due.iter().map(|(name, _)| name.clone())))?;
        active.extend(due.iter().map(|(name, _)| (name.clone(), None)));
        drop(active);
        std::thread::scope(|scope| {
            for (name, schedule) in &due {
                scope.spawn(move || {
                    self.start_scheduled(name, schedule.after_failure);
                    self.active.lock().retain(|job, run| job != name || run.is_some());
                    self.project
                        .store
                        .end_scheduled_run(name)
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

    /// Tells of each slot that needs a look, to its job's alerts of a failure. `told` keeps it from telling again until
    /// the slot has been well.
    pub fn watch_slots(&self, told: &Mutex<HashSet<String>>) -> Result<(), Problem> {
        for slot in self.project.log_slots().list(None, &self.cancel)? {
            match &slot.warning {
                Some(warning) if told.lock().insert(slot.name.clone()) => {
                    let cause = format!("The slot {} on {}: {warning}", slot.name, slot.connection);
                    tracing::warn!(job = slot.job, cause, "slot is behind");
                    let alerts = Vec::from_iter(self.project.store.find_job(&slot.job)?.iter().flat_map(alerts::of));
                    let event = AlertEvent {
                        job: &slot.job,
                        event: "lag",
                        verb: "is behind its source's log",
                        run: None,
                        step: Some(&slot.step),
                        cause: &cause,
                    };
                    self.post(&self.notifications(&alerts, Occasion::Failure, event));
                }
                Some(_) => {}
                None => told.lock().retain(|name| *name != slot.name),
            }
        }
        Ok(())
    }

    /// Does all of it by the clock, until it is cancelled.
    pub fn serve(self: &Arc<Self>) {
        let repeat = |pause: Duration, work: &(dyn Fn() -> Result<(), Problem> + Sync)| loop {
            let failure =
                threads::guarded(work).and_then(|outcome| outcome).err().filter(|_| !self.cancel.is_cancelled());
            failure.iter().for_each(|problem| tracing::error!("{problem}"));
            if self.cancel.pause(if failure.is_some() { pause.max(Duration::from_secs(5)) } else { pause }).is_err() {
                break;
            }
        };
        std::thread::scope(|scope| {
            scope.spawn(|| repeat(Duration::from_millis(100), &|| self.tick(Utc::now())));
            scope.spawn(|| {
                repeat(Duration::from_millis(250), &|| self.start_deliveries(Utc::now(), &self.cancel).map(drop))
            });
            scope.spawn(|| repeat(Duration::from_secs(2), &|| self.project.git().sync().map(drop)));
            scope.spawn(|| {
                let told = Mutex::default();
                repeat(Duration::from_secs(300), &|| self.watch_slots(&told))
            });
            repeat(Duration::from_secs(3_600), &|| self.prune(Utc::now()));
        });
    }

    /// Once the runs have ended: waits for their alerts to be stored, and gives those a moment to leave.
    pub fn finish(self: &Arc<Self>) {
        let (began, cancel) = (Instant::now(), Cancel::default());
        let wait_until = |is_done: &dyn Fn() -> bool| {
            while !is_done() && began.elapsed() < LAST_ALERTS {
                std::thread::sleep(Duration::from_millis(10));
            }
        };
        wait_until(&|| self.active.lock().is_empty() && self.delivering.lock().is_empty());
        drop(self.start_deliveries(Utc::now(), &cancel));
        wait_until(&|| self.delivering.lock().is_empty());
        cancel.cancel();
    }
}
