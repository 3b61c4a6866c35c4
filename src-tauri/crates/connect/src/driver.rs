use std::ops::ControlFlow;

use tutti_model::{Cancel, Column, Problem, Rows, TableName};
use tutti_sql::dialect::{Publication, Statement};
use tutti_sql::{Table, TableColumn, TableKind};

use crate::arrow::record_batch::RecordBatch;
use crate::batch;

/// Takes batches until it breaks off. Their Arrow types follow from their columns alone, whatever the platform.
pub type BatchSink<'a> = &'a mut dyn FnMut(RecordBatch) -> Result<ControlFlow<()>, Problem>;

/// Sends every batch to the sink that it is given.
pub type Batches<'a> = &'a mut dyn FnMut(BatchSink) -> Result<(), Problem>;

/// One connection to a database. A problem that is not about the statement or its data is marked `outside`.
pub trait Driver {
    /// The token that stops the statements from now on, on the server too.
    fn obey(&mut self, cancel: Cancel);

    /// Gives the number of rows written.
    fn execute(&mut self, sql: &str) -> Result<u64, Problem>;

    /// Makes all of its atomic statements take effect, or none. Gives the count of those that count.
    fn commit(&mut self, publication: &Publication) -> Result<u64, Problem>;

    /// Runs a statement that a user typed.
    fn query(&mut self, sql: &str, limit: usize) -> Result<Rows, Problem>;

    /// Runs a query that has these columns.
    fn stream(&mut self, sql: &str, columns: &[Column], sink: BatchSink) -> Result<(), Problem>;

    /// Fills a work table by the platform's bulk path.
    fn load(&mut self, table: &TableName, columns: &[Column], batches: Batches) -> Result<u64, Problem>;

    /// The columns of a query. No work is spent on those whose type is `known`.
    fn describe(&mut self, sql: &str, known: &[Column]) -> Result<Vec<TableColumn>, Problem>;

    /// Finds a table by its exact name, or else without regard to case.
    fn table(&mut self, name: &TableName) -> Result<Table, Problem>;

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem>;

    /// The full name of a work table. Only this connection needs to see a private one.
    fn work_table(&mut self, name: &str, is_private: bool) -> Result<TableName, Problem>;

    /// Waits until no other machine writes the table, where the platform can tell.
    fn take_turn(&mut self, _table: &TableName) -> Result<(), Problem> {
        Ok(())
    }

    /// Stops what the work with this token still has running on the server, and drops its work tables.
    fn clean(&mut self, token: &str) -> Result<(), Problem>;

    /// The first rows of a query that has these columns, as text.
    fn rows(&mut self, sql: &str, columns: &[Column], limit: usize) -> Result<Rows, Problem> {
        let mut rows = Rows::new(columns.to_vec());
        self.stream(sql, columns, &mut |batch| batch::append_text(&batch, &mut rows, limit))?;
        Ok(rows)
    }
}

/// Every work table of the work with this token has a name that starts so.
pub fn work_prefix(token: &str) -> String {
    format!("tutti_work_{token}")
}

/// Gives the count of the statements that count.
pub fn execute_all(driver: &mut impl Driver, statements: &[Statement]) -> Result<u64, Problem> {
    let counted = |Statement { sql, counts }: &Statement| {
        Ok(driver.execute(sql).map_err(|problem| problem.with_sql(sql))? * u64::from(*counts))
    };
    statements.iter().map(counted).sum()
}

/// The cells of a catalog query, with NULL as the empty string.
pub fn plain_texts(rows: Rows) -> Vec<Vec<String>> {
    rows.rows.into_iter().map(|row| row.into_iter().map(Option::unwrap_or_default).collect()).collect()
}
