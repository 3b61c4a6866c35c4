//! Writing a user's tables.

use tutti_model::run::RowCounts;
use tutti_model::{Problem, TableName};
use tutti_sql::{Change, Relation, RowWrite, Table};

use super::Staged;

pub struct Published {
    pub inserted: u64,
    /// The table's rows afterwards.
    pub content: Relation,
}

/// Hears how many rows would go, and of how many.
pub type RemovalCheck<'a> = &'a dyn Fn(u64, u64) -> Result<(), Problem>;

/// Makes a statement of the names of two work tables.
pub type LoadCommand<'a> = &'a dyn Fn(&str, &str) -> String;

pub trait TableOps {
    /// The rows that an earlier attempt at this step has written, if its write took effect. Otherwise the next write is
    /// recorded, so that this can be told after any failure.
    fn already_written(&self) -> Result<Option<u64>, Problem> {
        Ok(None)
    }

    /// What the next write does besides inserting, for [`TableOps::already_written`] to report.
    fn expect_counts(&self, _rows: u64, _counts: RowCounts) {}

    /// The step will read its table after the write, whether or not another step does.
    fn expect_reading(&self) {}

    /// Makes the whole change take effect, or none of it.
    fn publish(&self, change: Change) -> Result<Published, Problem>;

    /// Makes `view` show these rows. It fails if they rest on anything that goes with the run.
    fn replace_view(&self, view: &Table, rows: &Relation) -> Result<(), Problem>;

    /// Writes to a database that is no platform.
    fn write_rows(&self, write: &RowWrite, check_removal: RemovalCheck) -> Result<u64, Problem>;

    /// Moves every row to a new work table, by a user's own statement.
    fn restage(&self, staged: &Staged, command: LoadCommand) -> Result<Staged, Problem>;

    /// What the step has kept of its last write to a table, which is on the connection that it is bound on unless one is named.
    fn write_record(&self, connection: Option<&str>, table: &TableName) -> Result<Option<String>, Problem>;

    /// Only a run keeps it.
    fn keep_write_record(&self, _connection: Option<&str>, _table: &TableName, _record: &str) -> Result<(), Problem> {
        Ok(())
    }

    /// Has the table dropped when the run ends. It must not have been there before the run.
    fn make_temporary(&self, _table: &Table) -> Result<(), Problem> {
        Ok(())
    }

    fn maintain(&self, _table: &Table, _statistics: bool, _vacuum: bool) {}
}
