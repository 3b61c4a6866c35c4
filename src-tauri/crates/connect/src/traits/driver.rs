//! A database that jobs run on.

use tutti_model::files::{Found, ReadOptions};
use tutti_model::ml::{Request, Training};
use tutti_model::{Column, Problem, TableName};
use tutti_sql::dialect::{Publication, Statement};
use tutti_sql::{Change, Table, TableColumn};

use super::{Database, Loading, Store, execute_all};
use crate::batch::{Batches, Feed};
use crate::disk::WatchedFiles;

/// Keeps what a write's outcome can be told by, should this process die before it knows.
#[derive(Clone, Copy)]
pub struct CommitRecorder<'a> {
    /// A name like a work table's, for a mark that is made with the write.
    pub mark: &'a str,
    /// Called with the receipt before the write is made final.
    pub record: &'a dyn Fn(&str) -> Result<(), Problem>,
    /// Called with the rows that it inserts, also before that.
    pub count: &'a dyn Fn(u64) -> Result<(), Problem>,
}

/// Hears of each statement of a write just before it is sent.
pub type Sent<'a> = &'a dyn Fn(&str);

/// Sends the statements of an open transaction.
pub fn execute_atomic(
    driver: &mut impl Database,
    publication: &Publication,
    recorder: Option<CommitRecorder>,
    sent: Sent,
) -> Result<u64, Problem> {
    let send = |statement: &Statement| (sent(&statement.sql), execute_all(driver, std::slice::from_ref(statement))).1;
    let rows = publication.atomic.iter().map(send).sum::<Result<u64, _>>()?;
    recorder.map_or(Ok(()), |recorder| (recorder.count)(rows)).map(|()| rows)
}

/// A database that is a platform too.
pub trait Driver: Database {
    /// Makes all of its atomic statements take effect, or none. Gives the count of those that count.
    fn commit(
        &mut self,
        publication: &Publication,
        recorder: Option<CommitRecorder>,
        sent: Sent,
    ) -> Result<u64, Problem>;

    /// The same, with these rows for its [`Publication::direct_load`].
    fn commit_loading(
        &mut self,
        _publication: &Publication,
        _recorder: Option<CommitRecorder>,
        _sent: Sent,
        _batches: Batches,
    ) -> Result<u64, Problem> {
        Err(Problem::error("This platform loads only work tables."))
    }

    /// Fills a work table by the platform's bulk path.
    fn load(
        &mut self,
        table: &TableName,
        columns: &[Column],
        loading: &Loading,
        batches: Batches,
    ) -> Result<u64, Problem>;

    /// These tables, in their order and known to hide no rows, where that takes fewer round trips than asking for each.
    /// Otherwise none.
    fn tables_at_once(&mut self, _names: &[TableName]) -> Result<Vec<Table>, Problem> {
        Ok(Vec::new())
    }

    /// Gives its batches to the statement that names the feed, where the dialect has streams.
    fn offer(&mut self, _feed: Option<Feed>) {}

    /// Has the next queries spill to disk early, where they run in this process.
    fn save_memory(&mut self, _is_on: bool) {}

    /// Has each statement that reads files fail if one of these has changed, where the platform reads them itself.
    fn watch(&mut self, _files: WatchedFiles) {}

    /// The full name of a work table. Only this connection needs to see a private one.
    fn work_table(&mut self, name: &str, is_private: bool) -> Result<TableName, Problem>;

    /// Waits until no other machine writes the table, where the platform can tell.
    fn lock_table(&mut self, _table: &TableName) -> Result<(), Problem> {
        Ok(())
    }

    /// Fails if a job's SQL would not be right on this connection, which may still serve as a source.
    fn check_platform(&self) -> Result<(), Problem> {
        Ok(())
    }

    /// Before a table's columns change: fails if that would break what depends on them, or does a part of it that
    /// needs the catalog. The change then says what is left to do.
    fn prepare_change(&mut self, _change: &mut Change) -> Result<(), Problem> {
        Ok(())
    }

    /// Whether it has made a work table that it could not drop.
    fn has_leftovers(&self) -> bool {
        false
    }

    /// Stops what the work with this token still has running on the server, and finishes a write that it left half done.
    fn stop(&mut self, _token: &str) -> Result<(), Problem> {
        Ok(())
    }

    /// Then drops its work tables.
    fn clean(&mut self, token: &str) -> Result<(), Problem>;

    /// The folders of a platform that has files of its own.
    fn cluster_files(&mut self) -> Option<&mut dyn ClusterFiles> {
        None
    }

    fn machine_learning(&mut self) -> Option<&mut dyn MachineLearning> {
        None
    }
}

/// Every work table of the work with this token has a name that starts so.
pub fn work_prefix(token: &str) -> String {
    format!("tutti_work_{token}")
}

pub fn check_count(sent: u64, stored: u64) -> Result<u64, Problem> {
    if sent == stored {
        return Ok(stored);
    }
    Err(Problem::error(format!("{sent} rows were read, and {stored} were loaded. Nothing was written."))
        .cure("Look for a trigger, a rule or a load command that drops or adds rows, and run again.")
        .outside())
}

/// Files that only the platform itself reads and writes.
pub trait ClusterFiles {
    /// Lists, moves and removes them, through this connection.
    fn store(&self) -> Box<dyn Store>;

    /// A temporary view of the rows in these files, and its columns.
    fn files_view(&mut self, files: &[Found], options: &ReadOptions) -> Result<(TableName, Vec<TableColumn>), Problem>;
}

pub trait MachineLearning {
    fn learn(&mut self, request: Request) -> Result<String, Problem>;

    /// Those of one topic or of all, from the latest on.
    fn trainings(&mut self, topic: Option<&str>, limit: usize) -> Result<Vec<Training>, Problem>;
}
