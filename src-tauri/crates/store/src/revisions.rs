//! A job's earlier forms, and who has made them.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use rusqlite::{Transaction, params};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;
use tutti_model::{Job, Problem, names, variables};

use crate::{Store, jobs};

/// Saves of one setting that follow each other within this time are one edit.
const TYPING_SECONDS: f64 = 60.0;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Revision {
    pub revision: u32,
    pub saved_at: String,
    pub author: Option<String>,
    pub steps: u32,
    /// The revision that it has brought back, if it is a rollback.
    pub restores: Option<u32>,
}

thread_local! {
    static AUTHOR: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// What `work` does is this user's, and not the system account's.
pub fn as_author<T>(name: &str, work: impl FnOnce() -> T) -> T {
    AUTHOR.set(Some(name.to_owned()));
    (work(), AUTHOR.take()).0
}

/// Whose work this thread is doing.
pub fn author() -> Option<String> {
    AUTHOR.with_borrow(Clone::clone).or_else(|| std::env::var("USER").or_else(|_| std::env::var("USERNAME")).ok())
}

/// Adds the smallest parts that differ, each with whether it is now a text or a number.
fn changed_places(old: &Value, new: &Value, place: String, found: &mut HashMap<String, bool>) {
    match (old, new) {
        _ if old == new || place == "/layout" => {}
        (Value::Object(_), Value::Object(_)) => {
            let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(|entries| entries.keys());
            HashSet::<&String>::from_iter(keys)
                .into_iter()
                .for_each(|key| changed_places(&old[key], &new[key], format!("{place}/{key}"), found));
        }
        (Value::Array(before), Value::Array(after)) if before.len() == after.len() => {
            (0..after.len())
                .for_each(|index| changed_places(&before[index], &after[index], format!("{place}/{index}"), found));
        }
        _ => drop(found.insert(place, new.is_string() || new.is_number())),
    }
}

/// Drops the revision before the latest, if the latest only goes on typing the same text. The numbers still rise, so a
/// save that is based on the dropped one is a conflict.
pub(crate) fn fold_edit(transaction: &Transaction, name: &str) -> rusqlite::Result<()> {
    let sql = "SELECT number, unixepoch(saved_at, 'subsec'), author, yaml,
            restores IS NOT NULL OR EXISTS (SELECT 1 FROM runs WHERE runs.job = name AND runs.revision = number)
        FROM jobs JOIN revisions ON job = id WHERE name = ? ORDER BY number DESC LIMIT 3";
    let mut statement = transaction.prepare_cached(sql)?;
    let latest = statement.query_map([name], |row| {
        let job = serde_json::json!(Job::from_yaml(&row.get::<_, String>(3)?, name).ok());
        Ok((
            row.get::<_, u32>(0)?,
            row.get::<_, f64>(1)?,
            row.get::<_, Option<String>>(2)?,
            job,
            row.get::<_, bool>(4)?,
        ))
    })?;
    let latest = latest.collect::<rusqlite::Result<Vec<_>>>()?;
    let [(_, now, author, new, _), (number, then, same, middle, is_needed), (.., old, _)] = &latest[..] else {
        return Ok(());
    };
    let [first, second] = [(old, middle), (middle, new)].map(|(old, new)| {
        let mut found = HashMap::new();
        changed_places(old, new, String::new(), &mut found);
        found
    });
    let goes_on = !second.is_empty() && second.iter().all(|(place, is_typed)| *is_typed && first.contains_key(place));
    if goes_on && author == same && now - then < TYPING_SECONDS && !is_needed {
        let sql = "DELETE FROM revisions WHERE job = (SELECT id FROM jobs WHERE name = ?) AND number = ?";
        transaction.execute(sql, params![name, number])?;
    }
    Ok(())
}

/// A schedule with `paused` as another has it.
fn paused_like(schedule: Value, other: Option<&Value>) -> Value {
    let is_paused = |schedule: &Value| schedule["paused"] == true;
    if other.is_none_or(|other| is_paused(other) == is_paused(&schedule)) {
        return schedule;
    }
    let mut fields =
        schedule.as_object().cloned().unwrap_or_else(|| [("cron".into(), schedule.clone())].into_iter().collect());
    fields.shift_remove("paused");
    fields.extend((!is_paused(&schedule)).then(|| ("paused".into(), true.into())));
    fields.into()
}

impl Store {
    /// The latest ones, newest first.
    pub fn revisions(&self, name: &str, limit: u32) -> Result<Vec<Revision>, Problem> {
        let sql = "SELECT number, saved_at, author, yaml, restores FROM jobs JOIN revisions ON job = id WHERE name = ? ORDER BY number DESC LIMIT ?";
        self.rows(sql, params![self.job(name)?.job.name, limit], |row| {
            let steps = Job::from_yaml(&row.get::<_, String>(3)?, name).map_or(0, |job| job.steps.len() as u32);
            Ok(Revision {
                revision: row.get(0)?,
                saved_at: row.get(1)?,
                author: row.get(2)?,
                steps,
                restores: row.get(4)?,
            })
        })
    }

    /// The job as it was, under the name that it has now.
    pub fn revision(&self, name: &str, revision: u32) -> Result<Job, Problem> {
        let name = self.job(name)?.job.name;
        let sql = "SELECT yaml FROM jobs JOIN revisions ON job = id WHERE name = ? AND number = ?";
        let yaml: Option<String> = self.rows(sql, params![name, revision], |row| row.get(0))?.pop();
        let yaml =
            yaml.ok_or_else(|| Problem::error(format!("The job {} has no revision {revision}.", names::show(&name))))?;
        let job =
            Job::from_yaml(&yaml, &name).map_err(|problems| self.damaged(format!("job {name}: {}", problems[0])))?;
        Ok(Job { name, ..job })
    }

    /// Makes an earlier revision the latest again, by default the one before. Secrets keep their present values, and the
    /// schedule stays paused or not.
    pub fn roll_back(&self, name: &str, revision: Option<u32>) -> Result<u32, Problem> {
        let (present, before) = (self.job(name)?, self.revisions(name, 2)?.get(1).map(|before| before.revision));
        let none = || Problem::error(format!("The job {} has no earlier revision.", names::show(name)));
        let restored = revision.or(before).ok_or_else(none)?;
        let mut job = self.revision(name, restored)?;
        for (name, value) in job.variables.iter_mut().filter(|(name, _)| variables::is_secret(name)) {
            present
                .job
                .variables
                .get(name)
                .filter(|now| !now.is_empty())
                .into_iter()
                .for_each(|now| value.clone_from(now));
        }
        job.schedule = job.schedule.map(|schedule| paused_like(schedule, present.job.schedule.as_ref()));
        let yaml = jobs::checked_yaml(&job)?;
        self.write(|transaction| {
            let number = jobs::put(transaction, &job, &yaml)?;
            let sql = "UPDATE revisions SET restores = ? WHERE job = (SELECT id FROM jobs WHERE name = ?) AND number = ? AND number > ?";
            transaction.execute(sql, params![restored, job.name, number, present.revision]).map(|_| number)
        })
    }
}
