//! Runs, their events, and what they leave behind.

use rusqlite::{Row, Transaction, params};
use tutti_model::run::{EventKind, RunEvent, RunSummary, Status};
use tutti_model::{Problem, StateKey, TableName};

use crate::{Checkpoint, HERE, SCOPE, Store, checkpoints, from_json, now, to_json, watermarks};

/// A step keeps this many of the latest runs that it has started, and as many that did not succeed.
const KEPT_ROUNDS: u32 = 100;

pub struct NewRun<'a> {
    pub key: &'a StateKey,
    /// Names the lock by which others can tell that the run is alive.
    pub token: &'a str,
    pub is_partial: bool,
    /// The run and the step that start it.
    pub parent: Option<(i64, &'a str)>,
    pub resumes: Option<i64>,
    pub origin: Origin,
}

/// What a run is made of, and who or what has started it.
#[derive(Default)]
pub struct Origin {
    pub revision: Option<u32>,
    pub started_by: Option<String>,
    /// Without the values of secrets.
    pub variables: indexmap::IndexMap<String, String>,
    /// It is on another connection than its job's.
    pub is_redirected: bool,
}

#[derive(Default)]
pub struct RunFilter<'a> {
    pub job: Option<&'a str>,
    /// Only those that this run has started, or this step of it.
    pub parent: Option<i64>,
    pub parent_step: Option<&'a str>,
}

/// Something on a connection that goes when the work with this token ends.
pub struct Leftover {
    pub token: String,
    pub connection: String,
    /// With neither this nor `store`, it stands for the token's work tables and statements.
    pub temporary_table: Option<TableName>,
    /// A file store that has the token's staged files.
    pub store: Option<String>,
}

pub(crate) fn status(text: &str) -> rusqlite::Result<Status> {
    from_json(&format!("\"{text}\""))
}

pub(crate) const SUMMARY: &str = "id, job, status, started_at, ended_at, connection, instance, parent, parent_step, resumes, \
    environment, warning_count, revision, started_by, is_partial, cause";
pub(crate) const OF_STATE: &str =
    "job = ?1 AND connection = ?2 AND instance = ?3 AND parent IS NULL AND environment = (SELECT name FROM temp.scope)";

pub(crate) fn summary(row: &Row) -> rusqlite::Result<RunSummary> {
    Ok(RunSummary {
        id: row.get(0)?,
        job: row.get(1)?,
        status: status(&row.get::<_, String>(2)?)?,
        started_at: row.get(3)?,
        ended_at: row.get(4)?,
        connection: row.get(5)?,
        instance: row.get(6)?,
        parent: row.get(7)?,
        parent_step: row.get(8)?,
        resumes: row.get(9)?,
        environment: row.get(10)?,
        warning_count: row.get(11)?,
        revision: row.get(12)?,
        started_by: row.get(13)?,
        is_partial: row.get(14)?,
        cause: row.get::<_, Option<String>>(15)?.as_deref().map(from_json).transpose()?,
    })
}

/// Its statement stays among the events, since summaries are listed by the hundred.
fn put_cause(transaction: &Transaction, run: i64, cause: &Problem, condition: &str) -> rusqlite::Result<()> {
    let mut cause = cause.clone();
    cause.sql = None;
    transaction
        .execute(&format!("UPDATE runs SET cause = ? WHERE id = ? {condition}"), params![to_json(&cause)?, run])
        .map(drop)
}

fn insert(transaction: &Transaction, run: &NewRun) -> rusqlite::Result<RunSummary> {
    let NewRun { key, token, is_partial, parent, resumes, origin } = run;
    let sql = format!(
"INSERT INTO runs (job, connection, instance, token, status, started_at, is_partial, parent, parent_step, resumes,
                           revision, started_by, variables, is_redirected, environment)
         VALUES (?, ?, ?, ?, 'running', ?, ?, ?, ?, ?, ?, ?, ?, ?, {SCOPE}) RETURNING {SUMMARY}"
);
    let ((parent, step), Origin { revision, started_by, variables, is_redirected }) = (parent.unzip(), origin);
    let (StateKey { job, connection, instance }, variables) = (key, to_json(variables)?);
    let values = params![
        job,
        connection,
        instance,
        token,
        now(),
        is_partial,
        parent,
        step,
        resumes,
        revision,
        started_by,
        variables,
        is_redirected
    ];
    transaction.prepare_cached(&sql)?.query_row(values, summary)
}

fn append(transaction: &Transaction, run: i64, event: &RunEvent) -> rusqlite::Result<()> {
    let mut insert = transaction.prepare_cached("INSERT OR IGNORE INTO run_events VALUES (?, ?, ?, ?)")?;
    let is_new = insert.execute(params![run, event.seq as i64, event.at, to_json(&event.kind)?])? > 0;
    if is_new && matches!(event.kind, EventKind::Warning { .. }) {
        transaction.execute("UPDATE runs SET warning_count = warning_count + 1 WHERE id = ?", [run])?;
    }
    if let EventKind::StepEnded { problem: Some(problem), .. } = &event.kind {
        put_cause(transaction, run, problem, "AND cause IS NULL")?;
    }
    if let EventKind::RunEnded { status } = event.kind {
        let sql = "UPDATE runs SET status = ?, ended_at = ? WHERE id = ? AND status = 'running'";
        transaction.execute(sql, params![status.to_string(), event.at, run])?;
    }
    Ok(())
}

fn prune_rounds(transaction: &Transaction, parent: i64, step: &str) -> rusqlite::Result<()> {
    let own = "parent = ?1 AND parent_step = ?2";
    let latest =
        |filter: &str| format!("SELECT id FROM runs WHERE {own} {filter} ORDER BY id DESC LIMIT {KEPT_ROUNDS}");
    let sql = format!(
        "DELETE FROM runs WHERE {own} AND status <> 'running' AND id NOT IN ({}) AND id NOT IN ({})",
        latest(""),
        latest("AND status <> 'succeeded'")
    );
    transaction.prepare_cached(&sql)?.execute(params![parent, step]).map(drop)
}

impl Store {
    /// `first` makes the first checkpoint, which is stored with the run. A whole new start ends earlier series.
    pub fn start_run<T: serde::Serialize>(
        &self,
        new: NewRun,
        first: impl FnOnce(i64) -> (Checkpoint, T),
    ) -> Result<RunSummary, Problem> {
        let NewRun { key, is_partial, parent, resumes, .. } = new;
        self.write_quickly(|transaction| { if parent.is_none() && resumes.is_none() && !is_partial {
                let earlier = format!(
                    "DELETE FROM checkpoints WHERE series IN (SELECT series FROM checkpoints JOIN runs ON id = series WHERE path = '' AND {OF_STATE})"
                );
                transaction.execute(&earlier, [&key.job, &key.connection, &key.instance])?;
            }
            let run = insert(transaction, &new)?;
            parent.map_or(Ok(()), |(parent, step)| prune_rounds(transaction, parent, step))?;
            let (at, value) = first(run.id);
            checkpoints::put(transaction, &at, &value).map(|()| run)
        })
    }

    /// Records a run that could not start. It has no token, and leaves the job's checkpoints as they are.
    pub fn add_refused_run(
        &self,
        key: &StateKey,
        origin: Origin,
        events: Vec<EventKind>,
        cause: &Problem,
    ) -> Result<i64, Problem> {
        self.write(|transaction| {
            let run = insert(
                transaction,
                &NewRun { key, token: "", is_partial: false, parent: None, resumes: None, origin },
            )?
            .id;
            let events = (1..).zip(events.into_iter().chain([EventKind::RunEnded { status: Status::Failed }]));
            events
                .into_iter()
                .try_for_each(|(seq, kind)| append(transaction, run, &RunEvent { seq, at: now(), kind }))?;
            put_cause(transaction, run, cause, "").map(|()| run)
        })
    }

    /// In the place of the first failure among its events.
    pub fn set_cause(&self, run: i64, cause: &Problem) -> Result<(), Problem> {
        self.write_quickly(|transaction| put_cause(transaction, run, cause, ""))
    }

    /// Ends a run with its success, saves its watermarks, and forgets a series that is over: all, or none of that.
    pub fn succeed_run(
        &self,
        (run, key): (i64, &StateKey),
        events: &[RunEvent],
        saved: &indexmap::IndexMap<String, String>,
        seen: &[crate::Seen],
        finished: Option<&Checkpoint>,
    ) -> Result<(), Problem> {
        self.write_quickly(|transaction| {
            events.iter().try_for_each(|event| append(transaction, run, event))?;
            saved
                .iter()
                .try_for_each(|(name, value)| watermarks::put(transaction, key, name, Some(value), Some(run)))?;
            seen.iter().try_for_each(|seen| crate::seen_files::put(transaction, key, seen))?;
            finished.map_or(Ok(()), |series| checkpoints::forget(transaction, series))
        })
    }

    /// The latest top-level run that a resume could concern, and the first of its series.
    pub fn last_run(&self, key: &StateKey) -> Result<Option<(RunSummary, i64)>, Problem> {
        // One that left steps out counts only while it is unfinished, and no whole one is.
        let whole = format!(
            "SELECT status FROM runs WHERE {OF_STATE} AND token <> '' AND NOT is_partial ORDER BY id DESC LIMIT 1"
        );
        let sql = format!(
            "SELECT {SUMMARY} FROM runs WHERE {OF_STATE} AND token <> '' AND (NOT is_partial OR
                ((status <> 'succeeded' OR resumes IS NOT NULL) AND coalesce(({whole}), 'succeeded') = 'succeeded'))
             ORDER BY id DESC LIMIT 1"
        );
        let Some(last) = self.rows(&sql, [&key.job, &key.connection, &key.instance], summary)?.pop() else {
            return Ok(None);
        };
        let mut first = last.clone();
        while let Some(earlier) = first.resumes {
            first = self.run(earlier)?;
        }
        Ok(Some((last, first.id)))
    }

    /// The event that ends a run also sets its status.
    pub fn add_events(&self, run: i64, events: &[RunEvent]) -> Result<(), Problem> {
        self.write_quickly(|transaction| events.iter().try_for_each(|event| append(transaction, run, event)))
    }

    pub fn events(&self, run: i64, after: u64) -> Result<Vec<RunEvent>, Problem> {
        self.rows(
            "SELECT seq, at, event FROM run_events WHERE run = ? AND seq > ? ORDER BY seq",
            [run, after as i64],
            |row| {
                Ok(RunEvent {
                    seq: row.get::<_, i64>(0)? as u64,
                    at: row.get(1)?,
                    kind: from_json(&row.get::<_, String>(2)?)?,
                })
            },
        )
    }

    /// Newest first.
    pub fn runs(
        &self,
        RunFilter { job, parent, parent_step }: RunFilter,
        limit: u32,
    ) -> Result<Vec<RunSummary>, Problem> {
        let of_job = if job.is_some() { "job = ?1" } else { "?1 IS NULL" };
        let of_parent = if parent.is_some() { "parent = ?2" } else { "?2 IS NULL" };
        self.rows(
            &format!("SELECT {SUMMARY} FROM runs WHERE {of_job} AND {of_parent} AND (?3 IS NULL OR parent_step = ?3) ORDER BY id DESC LIMIT ?4"),
            params![job, parent, parent_step, limit],
            summary,
        )
    }

    pub fn run(&self, id: i64) -> Result<RunSummary, Problem> {
        let found = self.rows(&format!("SELECT {SUMMARY} FROM runs WHERE id = ?"), [id], summary)?.pop();
        found.ok_or_else(|| Problem::error(format!("There is no run {id}.")))
    }

    /// The id and token of each run that has not recorded its end.
    pub fn unfinished_runs(&self) -> Result<Vec<(i64, String)>, Problem> {
        self.rows("SELECT id, token FROM runs WHERE status = 'running'", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Recorded before the thing is made, so that it is found after any death.
    pub fn add_leftover(&self, leftover: &Leftover) -> Result<(), Problem> {
        self.write(|transaction| {
            let table = leftover.temporary_table.as_ref().map(to_json).transpose()?;
            transaction
                .execute(
                    &format!("INSERT INTO leftovers VALUES (?, ?, ?, ?, {SCOPE})"),
                    params![leftover.token, leftover.connection, table, leftover.store],
                )
                .map(drop)
        })
    }

    pub fn leftovers(&self, connection: &str) -> Result<Vec<Leftover>, Problem> {
        self.rows(
            &format!("SELECT token, connection, temporary_table, store FROM leftovers WHERE connection = ? AND {HERE} ORDER BY rowid"),
            [connection],
            |row| {
                let temporary_table = row.get::<_, Option<String>>(2)?.as_deref().map(from_json).transpose()?;
                Ok(Leftover { token: row.get(0)?, connection: row.get(1)?, temporary_table, store: row.get(3)? })
            },
        )
    }

    pub fn forget_leftovers(&self, token: &str, connection: &str) -> Result<(), Problem> {
        self.write_quickly(|transaction| {
            transaction
                .execute("DELETE FROM leftovers WHERE token = ? AND connection = ?", [token, connection])
                .map(drop)
        })
    }

    /// The files that a job has exported to a folder, each with its step.
    pub fn exported_files(&self, folder: &str, job: &str) -> Result<Vec<(String, String)>, Problem> {
        self.rows("SELECT file, step FROM exported_files WHERE folder = ? AND job = ?", [folder, job], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    pub fn add_exported_file(&self, folder: &str, file: &str, job: &str, step: &str) -> Result<(), Problem> {
        self.write_quickly(|transaction| {
            transaction
                .execute("INSERT OR REPLACE INTO exported_files VALUES (?, ?, ?, ?)", [folder, file, job, step])
                .map(drop)
        })
    }

    pub fn forget_exported_file(&self, folder: &str, file: &str) -> Result<(), Problem> {
        self.write_quickly(|transaction| {
            transaction.execute("DELETE FROM exported_files WHERE folder = ? AND file = ?", [folder, file]).map(drop)
        })
    }
}
