//! What the quality steps have found.

use rusqlite::{Row, params};
use tutti_model::Problem;
use tutti_model::quality::{Finding, Measurement};

use crate::{HERE, SCOPE, Store, from_json, now, to_json};

const COLUMNS: &str = "id, run, at, job, step, subject, name, finding";

fn measurement(row: &Row) -> rusqlite::Result<Measurement> {
    let finding = from_json(&row.get::<_, String>(7)?)?;
    Ok(Measurement {
        id: row.get(0)?,
        run: row.get(1)?,
        at: row.get(2)?,
        job: row.get(3)?,
        step: row.get(4)?,
        subject: row.get(5)?,
        name: row.get(6)?,
        finding,
    })
}

impl Store {
    pub fn add_findings(
        &self,
        run: i64,
        [job, step, subject]: [&str; 3],
        findings: &[(String, Finding)],
    ) -> Result<(), Problem> {
        self.write_quickly(|transaction| {
            let mut insert = transaction
                .prepare_cached(&format!("INSERT INTO measurements VALUES (NULL, {SCOPE}, ?, ?, ?, ?, ?, ?, ?)"))?;
            findings.iter().try_for_each(|(name, finding)| {
                insert.execute(params![job, step, subject, name, run, now(), to_json(finding)?]).map(drop)
            })
        })
    }

    /// The latest of each trend that its step's last run has added to.
    pub fn latest_measurements(&self) -> Result<Vec<Measurement>, Problem> {
        let latest = format!(
            "SELECT id FROM (SELECT max(id) AS id, max(run) = max(max(run)) OVER (PARTITION BY job, step) AS is_current
                             FROM measurements WHERE {HERE} GROUP BY job, step, subject, name) WHERE is_current"
        );
        self.rows(
            &format!("SELECT {COLUMNS} FROM measurements WHERE id IN ({latest}) ORDER BY job, step, id"),
            [],
            measurement,
        )
    }

    /// Newest first.
    pub fn trend(&self, [job, step, subject, name]: [&str; 4], limit: u32) -> Result<Vec<Measurement>, Problem> {
        let sql = format!(
            "SELECT {COLUMNS} FROM measurements WHERE {HERE} AND job = ? AND step = ? AND subject = ? AND name = ? ORDER BY id DESC LIMIT ?"
        );
        self.rows(&sql, params![job, step, subject, name, limit], measurement)
    }
}
