//! What is running, what has happened lately, and what will not happen unless someone acts.

use chrono::{SecondsFormat, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_model::run::{RunSummary, Status};
use tutti_model::schedule::{AfterFailure, Alert, Schedule};
use tutti_model::{Job, Problem};
use tutti_store::{Pending, ScheduleState};

use super::Daemon;
use super::alerts::Notification;
use super::schedules::spelled;
use crate::project::Project;
use crate::run::interrupted::mark_interrupted_runs;

/// The last day's runs are listed, but no fewer and no more than these.
const RECENT_RUNS: (usize, usize) = (20, 500);

#[derive(Serialize, Deserialize, TS)]
pub struct Upcoming {
    pub job: String,
    pub at: String,
    /// Its time has come, and it waits for a place.
    pub queued: bool,
}

#[derive(Serialize, Deserialize, TS)]
pub struct RecentRun {
    pub run: RunSummary,
    /// The median of its job's last ten successful runs before it.
    pub usual_seconds: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ScheduleIssue {
    Held,
    Paused,
    /// The schedule is.
    Invalid,
    InvalidAlert,
}

/// A job whose schedule will not fire, or one of whose alerts will not be sent.
#[derive(Serialize, Deserialize, TS)]
pub struct JobWithIssue {
    pub job: String,
    pub state: ScheduleIssue,
    pub why: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Undelivered {
    pub id: i64,
    pub job: String,
    pub event: String,
    pub at: String,
    /// A mail address, or a webhook's host.
    pub to: String,
    pub attempts: u32,
    pub error: String,
    /// With none, it has been given up.
    pub next_attempt: Option<String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Overview {
    pub running: Vec<RunSummary>,
    /// The ids of those among them that wait for a place.
    pub waiting: Vec<i64>,
    /// Each job's latest whole run in each environment, where that did not succeed.
    pub failed: Vec<RunSummary>,
    /// Soonest first. Only an engine has any.
    pub upcoming: Vec<Upcoming>,
    /// Those that have ended, newest first.
    pub recent: Vec<RecentRun>,
    pub hindered: Vec<JobWithIssue>,
    pub undelivered: Vec<Undelivered>,
}

fn undelivered(
    Pending { id, notification, attempts, due, error, is_given_up }: Pending<Notification>,
) -> Option<Undelivered> {
    let (head, to) = (notification.head().clone(), notification.shown_address().to_owned());
    let next_attempt = (!is_given_up).then(|| spelled(due));
    Some(Undelivered { id, job: head.job, event: head.event, at: head.at, to, attempts, error: error?, next_attempt })
}

/// The job's last run, if that has failed or was interrupted.
pub(super) fn last_failure(project: &Project, job: &Job) -> Result<Option<RunSummary>, Problem> {
    let last = project.store.last_whole_run(&project.state_key(job, ""))?;
    Ok(last.filter(|last| matches!(last.status, Status::Failed | Status::Interrupted)))
}

fn schedule_issues(project: &Project, job: &Job) -> Result<Vec<JobWithIssue>, Problem> {
    let of_schedule = match job.schedule.as_ref().map(Schedule::parse) {
        Some(Err(problem)) => Some((ScheduleIssue::Invalid, problem.to_string())),
        Some(Ok(schedule)) if schedule.paused => Some((ScheduleIssue::Paused, schedule.describe())),
        Some(Ok(schedule)) if schedule.after_failure == AfterFailure::Hold => {
            last_failure(project, job)?.map(|last| (ScheduleIssue::Held, held(&last)))
        }
        _ => None,
    };
    let of_alerts = job.alerts.iter().flat_map(Alert::parse_all).filter_map(Result::err);
    let all =
        of_schedule.into_iter().chain(of_alerts.map(|problem| (ScheduleIssue::InvalidAlert, problem.to_string())));
    Ok(all.map(|(state, why)| JobWithIssue { job: job.name.clone(), state, why }).collect())
}

pub fn project_overview(project: &Project, daemon: Option<&Daemon>) -> Result<Overview, Problem> {
    mark_interrupted_runs(project)?;
    let (running, failed) = project.store.notable_runs()?.into_iter().partition(|run| run.status == Status::Running);
    let hindered =
        project.stored_jobs()?.iter().map(|job| schedule_issues(project, job)).collect::<Result<Vec<_>, _>>()?;
    let hindered = Vec::from_iter(hindered.into_iter().flatten());
    let is_held =
        |turn: &ScheduleState| hindered.iter().any(|own| own.job == turn.job && own.state == ScheduleIssue::Held);
    let turns = project.store.schedule_states()?.into_iter().filter(|turn| daemon.is_some() && !is_held(turn));
    let upcoming = |turn: ScheduleState| Upcoming {
        job: turn.job,
        at: spelled(turn.waiting.unwrap_or(turn.next)),
        queued: turn.waiting.is_some(),
    };
    let mut upcoming = Vec::from_iter(turns.map(upcoming));
    upcoming.sort_by(|a, b| a.at.cmp(&b.at));
    let since = (Utc::now() - TimeDelta::days(1)).to_rfc3339_opts(SecondsFormat::Millis, true);
    let recent = project.store.recent_runs(&since, RECENT_RUNS)?.into_iter();
    Ok(Overview {
        running,
        waiting: daemon.map(|daemon| daemon.slots.waiting()).unwrap_or_default(),
        failed,
        upcoming,
        recent: recent.map(|(run, usual_seconds)| RecentRun { run, usual_seconds }).collect(),
        hindered,
        undelivered: project.store.outbox()?.into_iter().filter_map(undelivered).collect(),
    })
}

pub(super) fn held(failed: &RunSummary) -> String {
    format!("The schedule is held, because run {} failed. Run or resume it by hand.", failed.id)
}
