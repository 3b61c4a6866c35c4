//! One connection to a database that has SQL.

use tutti_model::{Cancel, Column, Problem, Rows, TableName};
use tutti_sql::dialect::Statement;
use tutti_sql::{Table, TableColumn, TableKind};

use super::Notes;
use crate::batch::{self, BatchSink};
use crate::config::FILTERED_ROWS;

/// What several connections work through. It ends when the last one lets go of it.
pub type SharedSession = std::sync::Arc<dyn std::any::Any + Send + Sync>;

/// One connection to a database. A problem that is not about the statement or its data is marked `outside`.
pub trait Database: Send {
    /// The token that stops the statements from now on, on the server too.
    fn set_cancel(&mut self, cancel: Cancel);

    /// Has a warehouse tag its statements with the run, and note their ids.
    fn attach(&mut self, _job: &str, _run: i64, _notes: &Notes) -> Result<(), Problem> {
        Ok(())
    }

    /// Gives the number of rows written.
    fn execute(&mut self, sql: &str) -> Result<u64, Problem>;

    /// Runs a statement that a user typed.
    fn query(&mut self, sql: &str, limit: usize) -> Result<Rows, Problem>;

    /// Runs a query that has these columns.
    fn stream(&mut self, sql: &str, columns: &[Column], sink: BatchSink) -> Result<(), Problem>;

    /// The same for a query of which only so many rows are wanted. One that has a `LIMIT` needs nothing more.
    fn stream_first(&mut self, sql: &str, _rows: u64, columns: &[Column], sink: BatchSink) -> Result<(), Problem> {
        self.stream(sql, columns, sink)
    }

    /// The columns of a query, as far as their types are declared.
    fn declared(&mut self, sql: &str) -> Result<Vec<TableColumn>, Problem>;

    /// Looks at a query's rows, to give a type to those of its columns whose declared one says too little.
    fn measure(&mut self, _sql: &str, _columns: &mut [&mut TableColumn]) -> Result<(), Problem> {
        Ok(())
    }

    /// Finds a table by its exact name, or else without regard to case.
    fn table(&mut self, name: &TableName) -> Result<Table, Problem>;

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem>;

    /// The default one first.
    fn schemas(&mut self) -> Result<Vec<String>, Problem>;

    /// The catalogs that it can read besides its own.
    fn catalogs(&mut self) -> Result<Vec<String>, Problem> {
        Ok(Vec::new())
    }

    /// Those of one of them, named without it.
    fn tables_of(&mut self, _catalog: &str) -> Result<Vec<(TableName, TableKind)>, Problem> {
        Ok(Vec::new())
    }

    /// Whether the write with this receipt took effect. One that is still on its way is stopped first.
    fn has_taken_effect(&mut self, receipt: &str) -> Result<bool, Problem>;

    /// Removes the mark that a receipt stands for, if there is one.
    fn discard(&mut self, _receipt: &str) -> Result<(), Problem> {
        Ok(())
    }

    /// For whoever will connect again, to hold on to meanwhile.
    fn shared(&self) -> Option<SharedSession> {
        None
    }

    /// What lets several connections read one moment of it, if anything does.
    fn snapshots(&mut self) -> Option<&mut dyn Snapshots> {
        None
    }

    /// Fails if a policy would hide some of a query's rows, where the database does not refuse that by itself.
    fn refuse_filtered(&mut self, _sql: &str) -> Result<(), Problem> {
        Ok(())
    }

    /// Has [`Database::stream`] fail at a time with nanoseconds, if it would otherwise cut them.
    fn refuse_nanoseconds(&mut self) {}

    /// By a column's position, how many of its dates were read as NULL because they do not exist.
    fn take_false_dates(&mut self) -> Vec<u64> {
        Vec::new()
    }

    /// The columns of a query. No work is spent on those whose type is `known`.
    fn describe(&mut self, sql: &str, known: &[Column]) -> Result<Vec<TableColumn>, Problem> {
        let mut columns = self.declared(sql)?;
        let is_known = |name: &str| known.iter().any(|column| column.name == name && column.data_type.is_some());
        self.measure(sql, &mut columns.iter_mut().filter(|column| !is_known(&column.name)).collect::<Vec<_>>())?;
        Ok(columns)
    }

    /// The first rows of a query that has these columns, as text.
    fn rows(&mut self, sql: &str, columns: &[Column], limit: usize) -> Result<Rows, Problem> {
        let mut rows = Rows::new(columns.to_vec());
        self.stream(sql, columns, &mut |batch| batch::append_text(&batch, &mut rows, limit))?;
        Ok(rows)
    }

    /// The cells of a catalog query, with NULL as the empty string.
    fn texts(&mut self, sql: &str) -> Result<Vec<Vec<String>>, Problem> {
        let rows = self.query(sql, usize::MAX)?.rows;
        Ok(rows.into_iter().map(|row| row.into_iter().map(Option::unwrap_or_default).collect()).collect())
    }

    /// The first of them.
    fn value(&mut self, sql: &str) -> Result<String, Problem> {
        Ok(self.texts(sql)?.into_iter().flatten().next().unwrap_or_default())
    }
}

/// A source that several connections can read at once, and all see the same rows.
pub trait Snapshots {
    /// About how many rows a query gives, without running it.
    fn estimate(&mut self, sql: &str) -> Result<Option<u64>, Problem>;

    /// Conditions that cut a table into pieces by where its rows are stored, if it has such.
    fn stored_ranges(&mut self, _table: &Table, _pieces: u32) -> Result<Vec<String>, Problem> {
        Ok(Vec::new())
    }

    /// Holds the present moment until [`Snapshots::release`]. Gives the SQL by which another connection joins it,
    /// or `None` if it cannot be held.
    fn hold(&mut self, origin: &Table) -> Result<Option<String>, Problem>;

    fn release(&mut self) -> Result<(), Problem>;

    /// Has each later query see one moment, where a query does not by itself. Gives a warning if that holds others up.
    fn isolate(&mut self, _origin: &Table) -> Result<Option<String>, Problem> {
        Ok(None)
    }
}

pub fn hidden_rows(cause: &str) -> Problem {
    Problem::error(format!("Row-level security would hide rows, which would look as if they were deleted: {cause}."))
        .cure(format!("Use a user who sees every row, or set the connection's option {FILTERED_ROWS} to true."))
        .outside()
}

/// Gives the count of the statements that count.
pub fn execute_all(driver: &mut impl Database, statements: &[Statement]) -> Result<u64, Problem> {
    let counted = |Statement { sql, counts }: &Statement| {
        Ok(driver.execute(sql).map_err(|problem| problem.with_sql(sql))? * u64::from(*counts))
    };
    statements.iter().map(counted).sum()
}
