//! Each scheduled job's next time. It moves on in the transaction that puts its run in line, so none fires twice.

use std::collections::HashMap;

use chrono::{DateTime, SecondsFormat, Utc};
use tutti_model::Problem;
use tutti_model::schedule::Schedule;
use tutti_store::ScheduleState;

use super::{Daemon, Schedules};

/// A time that is seen later than this was missed.
const GRACE_SECONDS: i64 = 60;

pub(super) fn spelled(seconds: i64) -> String {
    DateTime::from_timestamp(seconds, 0).unwrap_or_default().to_rfc3339_opts(SecondsFormat::Secs, true)
}

impl Daemon {
    /// Gives the jobs whose time has come, longest waiting first.
    pub(super) fn advance(&self, now: DateTime<Utc>) -> Result<Vec<(String, Schedule)>, Problem> {
        let (store, mut schedules) = (&self.project.store, self.schedules.lock());
        let stamp = Some(store.jobs_stamp()?);
        if schedules.stamp != stamp {
            let read = |job: tutti_model::Job| {
                Some((
                    job.name,
                    (
                        job.schedule.as_ref()?.to_string(),
                        Schedule::parse(&job.schedule?).ok().filter(|own| !own.paused)?,
                    ),
                ))
            };
            *schedules = Schedules { stamp, by_job: store.all_jobs()?.into_iter().filter_map(read).collect() };
        }
        let mut turns: HashMap<String, ScheduleState> =
            store.schedule_states()?.into_iter().map(|turn| (turn.job.clone(), turn)).collect();
        let (mut changed, mut notifications, mut due) = (Vec::new(), Vec::new(), Vec::new());
        for (job, (text, schedule)) in &schedules.by_job {
            let (old, next) = (turns.remove(job), || schedule.next(now).map_or(i64::MAX, |next| next.timestamp()));
            let mut turn = match &old {
                Some(old) if old.schedule == *text => old.clone(),
                _ => ScheduleState {
                    job: job.clone(),
                    schedule: text.clone(),
                    next: next(),
                    waiting: old.as_ref().and_then(|old| old.waiting),
                },
            };
            if turn.next <= now.timestamp() {
                let (is_late, is_running) =
                    (now.timestamp() - turn.next > GRACE_SECONDS, self.active.lock().contains_key(job));
                let (starts, why) = match () {
                    _ if turn.waiting.is_some() => {
                        (false, Some("The run for an earlier scheduled time is still waiting to start."))
                    }
                    _ if is_running && !schedule.waits => (false, Some("The job was still running.")),
                    _ if is_late && schedule.makes_up => {
                        (true, Some("The engine was not running. One run now makes up for the missed times."))
                    }
                    _ => (!is_late, is_late.then_some("The engine was not running.")),
                };
                notifications.extend(
                    why.into_iter()
                        .flat_map(|why| self.missed(job, &format!("It was due at {}. {why}", spelled(turn.next)))),
                );
                (turn.waiting, turn.next) = (turn.waiting.or(starts.then_some(turn.next)), next());
            }
            due.extend(turn.waiting.map(|since| (since, job.clone(), schedule.clone())));
            changed.extend((old.as_ref() != Some(&turn)).then_some(turn));
        }
        if !changed.is_empty() || !turns.is_empty() {
            store.put_schedule_states(&changed, &Vec::from_iter(turns.into_keys()), &notifications)?;
        }
        due.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        Ok(due.into_iter().map(|(_, job, schedule)| (job, schedule)).collect())
    }
}
