//! The places that steps hold in their sources' logs. PostgreSQL keeps its log for each, so none may be forgotten.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_model::{Cancel, Problem, names};
use tutti_store::WriteKey;

use super::Project;
use super::link::Link;
use super::locks::{digest, new_token};

/// Starts the target of a slot's record. No connection's name has `://`, so that of no table does.
const TARGET: &str = "log://";

/// Past this, a slot is pointed out and an engine sends an alert.
const TOO_MANY_BYTES: u64 = 1 << 30;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SlotRecord {
    pub connection: String,
    pub name: String,
    /// What the log last gave for an acknowledgement. There is none until a table has been loaded.
    pub acknowledged: Option<String>,
    pub loaded_at: Option<String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct LogSlot {
    pub name: String,
    pub job: String,
    pub step: String,
    pub connection: String,
    /// When a load last took its changes.
    pub loaded_at: Option<String>,
    /// The log that has been written since.
    pub lag_bytes: Option<u64>,
    /// The log that the server keeps for its sake. MySQL keeps none.
    pub retained_bytes: Option<u64>,
    /// Why someone should look at it.
    pub warning: Option<String>,
}

pub struct LogSlots<'a> {
    pub(super) project: &'a Project,
}

/// A job has a slot of its own for each connection that it runs on.
pub fn target(platform_connection: &str) -> String {
    format!("{TARGET}{platform_connection}")
}

impl LogSlots<'_> {
    fn all(&self) -> Result<Vec<([String; 4], SlotRecord)>, Problem> {
        let parse = |[job, instance, step, target, record]: [String; 5]| {
            Some(([job, instance, step, target], serde_json::from_str(&record).ok()?))
        };
        Ok(self.project.store.write_records_under(TARGET)?.into_iter().filter_map(parse).collect())
    }

    /// A step's. A new one is named by what it is for, so that a project which has lost its records finds it again.
    pub(crate) fn of_step(&self, key: &WriteKey, source: &Link) -> Result<SlotRecord, Problem> {
        let stored = self.project.store.write_record(key)?.and_then(|text| serde_json::from_str(&text).ok());
        Ok(stored.unwrap_or_else(|| {
            let purpose = (
                &self.project.root,
                &self.project.environment_name,
                key.job,
                key.instance,
                key.step,
                &key.target,
                &source.database,
            );
            let job = String::from_iter(key.job.chars().filter(char::is_ascii_alphanumeric).take(24)).to_lowercase();
            let name = format!("tutti_{job}_{:.16}", digest(&format!("{purpose:?}")));
            SlotRecord { connection: source.connection.name.clone(), name, acknowledged: None, loaded_at: None }
        }))
    }

    pub(crate) fn keep(&self, key: &WriteKey, record: &SlotRecord) -> Result<(), Problem> {
        self.project.store.put_write_record(key, &serde_json::json!(record).to_string())
    }

    /// With what each one's server says of it.
    pub fn list(&self, job: Option<&str>, cancel: &Cancel) -> Result<Vec<LogSlot>, Problem> {
        let wanted =
            self.all()?.into_iter().filter(|([own, ..], _)| job.is_none_or(|job| names::same_ignoring_case(job, own)));
        let describe = |([job, _, step, _], SlotRecord { connection, name, acknowledged, loaded_at }): (
            [String; 4],
            SlotRecord,
        )| {
            let log = Link::new(self.project, &connection).and_then(|link| link.open_log(&new_token(), cancel));
            let usage = log.and_then(|mut log| log.usage(&name, acknowledged.as_deref()));
            let warning = match &usage {
                Err(problem) => Some(problem.cause.clone()),
                Ok(None) => Some("Its log is gone, so the next run takes a snapshot.".into()),
                Ok(Some(usage)) => usage.retained_bytes.filter(|bytes| *bytes > TOO_MANY_BYTES).map(|bytes| {
                    format!(
                        "The server keeps {} MB of log for this slot. Run the job, or drop the slot, before the server's disk is full.",
                        bytes >> 20
                    )
                }),
            };
            let usage = usage.ok().flatten();
            let (lag_bytes, retained_bytes) =
                (usage.as_ref().map(|usage| usage.lag_bytes), usage.and_then(|usage| usage.retained_bytes));
            LogSlot { name, job, step, connection, loaded_at, lag_bytes, retained_bytes, warning }
        };
        Ok(wanted.map(describe).collect())
    }

    /// Drops at their servers, and forgets, those that pass the test of their job, step and name. Gives their names.
    pub(crate) fn drop_where(
        &self,
        is_unwanted: impl Fn(&str, &str, &str) -> bool,
        cancel: &Cancel,
    ) -> Result<Vec<String>, Problem> {
        let unwanted =
            self.all()?.into_iter().filter(|([job, _, step, _], record)| is_unwanted(job, step, &record.name));
        let drop_one = |([job, instance, step, target], record): ([String; 4], SlotRecord)| {
            // A connection that is gone cannot say where the slot is.
            if let Ok(link) = Link::new(self.project, &record.connection) {
                link.open_log(&new_token(), cancel)?.drop_slot(&record.name)?;
            }
            self.project.store.forget_write_record(&WriteKey {
                job: &job,
                instance: &instance,
                step: &step,
                target,
            })?;
            Ok(record.name)
        };
        unwanted.map(drop_one).collect()
    }

    /// The next run of its job takes a snapshot.
    pub fn remove(&self, name: &str, cancel: &Cancel) -> Result<(), Problem> {
        match self.drop_where(|_, _, own| own == name, cancel)?[..] {
            [] => Err(Problem::error(format!("There is no slot {}.", names::show(name)))
                .cure("List them with tutti slot list.")),
            _ => Ok(()),
        }
    }

    /// The names of a job's, without asking a server.
    pub fn of_job(&self, job: &str) -> Result<Vec<String>, Problem> {
        Ok(self
            .all()?
            .into_iter()
            .filter(|([own, ..], _)| names::same_ignoring_case(job, own))
            .map(|(_, record)| record.name)
            .collect())
    }
}
