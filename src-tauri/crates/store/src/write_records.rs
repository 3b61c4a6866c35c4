//! What each step remembers of its last write to a table. Only the step knows what a record means.

use tutti_model::Problem;

use crate::{HERE, SCOPE, Store};

pub struct WriteKey<'a> {
    pub job: &'a str,
    pub instance: &'a str,
    pub step: &'a str,
    /// A connection and its table, or a folder.
    pub target: String,
}

impl Store {
    pub fn write_record(&self, key: &WriteKey) -> Result<Option<String>, Problem> {
        let sql = format!(
            "SELECT record FROM write_records WHERE {HERE} AND job = ? AND instance = ? AND step = ? AND target = ?"
        );
        Ok(self.rows(&sql, [key.job, key.instance, key.step, &key.target], |row| row.get(0))?.pop())
    }

    /// The job, instance, step, target and record of each whose target starts so, also of jobs that are deleted.
    pub fn write_records_under(&self, start: &str) -> Result<Vec<[String; 5]>, Problem> {
        let sql = format!(
            "SELECT job, instance, step, target, record FROM write_records WHERE {HERE} AND instr(target, ?) = 1"
        );
        self.rows(&sql, [start], |row| Ok([row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?]))
    }

    pub fn forget_write_record(&self, key: &WriteKey) -> Result<(), Problem> {
        let sql =
            format!("DELETE FROM write_records WHERE {HERE} AND job = ? AND instance = ? AND step = ? AND target = ?");
        self.write(|transaction| transaction.execute(&sql, [key.job, key.instance, key.step, &key.target]).map(drop))
    }

    pub fn put_write_record(&self, key: &WriteKey, record: &str) -> Result<(), Problem> {
        let sql = format!("INSERT INTO write_records VALUES ({SCOPE}, ?, ?, ?, ?, ?)");
        self.write(|transaction| {
            transaction.prepare_cached(&sql)?.execute([key.job, key.instance, key.step, &key.target, record]).map(drop)
        })
    }
}
