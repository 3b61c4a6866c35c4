//! What the runs say of their jobs. A run that left steps out says nothing.

use indexmap::IndexMap;
use rusqlite::params;
use tutti_model::Problem;
use tutti_model::run::{RunSummary, Status};

use crate::runs::{OF_STATE, SUMMARY, status, summary};
use crate::{Store, from_json};

/// Of a job's runs, the one that counts comes first: the latest, and one on another connection only if there is no other.
pub(crate) const MOST_TELLING: &str = "NOT is_partial ORDER BY is_redirected, id DESC LIMIT 1";

impl Store {
    /// The top-level runs that are going on, and those that are their job's latest in an environment and did not succeed.
    pub fn notable_runs(&self) -> Result<Vec<RunSummary>, Problem> {
        let latest = format!(
"SELECT id FROM runs AS own WHERE status <> 'succeeded' AND job IN (SELECT name FROM jobs WHERE NOT is_deleted) AND id = (
                SELECT id FROM runs WHERE (job, environment, instance) = (own.job, own.environment, own.instance)
                AND +parent IS NULL AND status <> 'running' AND {MOST_TELLING})"
);
        let ids = format!("SELECT id FROM runs WHERE status = 'running' UNION {latest}");
        let sql = format!(
            "SELECT {SUMMARY} FROM runs WHERE id IN ({ids}) AND +parent IS NULL AND status <> 'succeeded' ORDER BY id DESC"
        );
        self.rows(&sql, [], summary)
    }

    /// The latest top-level runs that have ended: at least `least`, and up to `most` of those that began since a time.
    /// Each has the median seconds of its job's ten whole, successful runs before it.
    pub fn recent_runs(
        &self,
        since: &str,
        (least, most): (usize, usize),
    ) -> Result<Vec<(RunSummary, Option<f64>)>, Problem> {
        let sql = format!(
            "SELECT {SUMMARY} FROM runs WHERE +parent IS NULL AND status <> 'running' ORDER BY id DESC LIMIT ?"
        );
        let runs = self.rows(&sql, [most as i64], summary)?.into_iter().enumerate();
        let usual = |run: RunSummary| {
            let sql = "SELECT unixepoch(ended_at, 'subsec') - unixepoch(started_at, 'subsec') FROM runs
                WHERE job = ? AND environment = ? AND connection = ? AND id < ? AND status = 'succeeded' AND NOT is_partial AND resumes IS NULL
                ORDER BY id DESC LIMIT 10";
            let mut seconds: Vec<f64> =
                self.rows(sql, params![run.job, run.environment, run.connection, run.id], |row| row.get(0))?;
            seconds.sort_by(f64::total_cmp);
            Ok((run, seconds.get(seconds.len() / 2).copied()))
        };
        runs.filter(|(index, run)| *index < least || *run.started_at >= *since).map(|(_, run)| usual(run)).collect()
    }

    /// It may be one that could not start.
    pub fn last_whole_run(&self, key: &tutti_model::StateKey) -> Result<Option<RunSummary>, Problem> {
        let sql = format!("SELECT {SUMMARY} FROM runs WHERE {OF_STATE} AND NOT is_partial ORDER BY id DESC LIMIT 1");
        Ok(self.rows(&sql, [&key.job, &key.connection, &key.instance], summary)?.pop())
    }

    /// How the job's last whole top-level run before this one ended, not counting those that were cancelled.
    pub fn status_before(&self, run: &RunSummary) -> Result<Option<Status>, Problem> {
        let sql = format!(
            "SELECT status FROM runs WHERE {OF_STATE} AND id < ?4 AND NOT is_partial AND status NOT IN ('running', 'cancelled') ORDER BY id DESC LIMIT 1"
        );
        let values = params![run.job, run.connection, run.instance, run.id];
        Ok(self.rows(&sql, values, |row| status(&row.get::<_, String>(0)?))?.pop())
    }

    /// As the run started. A secret has no value.
    pub fn run_variables(&self, run: i64) -> Result<IndexMap<String, String>, Problem> {
        let found =
            self.rows("SELECT variables FROM runs WHERE id = ?", [run], |row| from_json(&row.get::<_, String>(0)?));
        Ok(found?.pop().unwrap_or_default())
    }
}
