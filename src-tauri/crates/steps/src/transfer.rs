//! What a step can ask of other systems than the job's platform.

use std::time::Duration;

use tutti_model::files::Folder;
use tutti_model::{Problem, Rows};
use tutti_sql::extraction::{Clock, Extraction, Mark};
use tutti_sql::{Relation, RowWrite, Vendor};

use crate::{Binder, Bound, Done, Staged, Work};

/// One of the project's connections.
#[derive(Clone)]
pub struct Peer {
    pub name: String,
    pub vendor: Vendor,
    /// It is the one that the step is bound on.
    pub is_own: bool,
}

/// Work that is bound and done through a connection of its own.
#[derive(Default)]
pub struct Errand {
    /// Another platform than the job's.
    pub connection: Option<String>,
    /// It is done on an engine of its own, whose one table is this folder.
    pub folder: Option<Folder>,
    /// Rows to take along, which are its input.
    pub input: Option<Relation>,
    /// Its output is brought back, if anything reads the step's.
    pub brings_output: bool,
    /// Its statements and messages are left out of the run's history.
    pub is_quiet: bool,
    /// It is one of many rounds, so that an earlier write says nothing about this one.
    pub is_repeated: bool,
}

pub type Taker<'a> = &'a dyn Fn(&mut dyn Work, Relation) -> Result<Done, Problem>;
pub type PartBinder<'a> = &'a (dyn Fn(usize, &mut Binder) -> Bound + Sync);

pub trait Transfer {
    /// Copies a source's rows to a work table, through this many connections.
    fn extract(&mut self, extraction: &Extraction, loaders: usize) -> Result<Staged, Problem>;

    /// Gives `take` a source's rows for one statement to read. It is called again if that has to start over.
    fn stream(&mut self, extraction: &Extraction, take: Taker) -> Result<Done, Problem>;

    fn least_delta(&mut self, extraction: &Extraction) -> Result<Option<Mark>, Problem>;

    fn clock(&mut self, extraction: &Extraction) -> Result<Clock, Problem>;

    /// The source's greatest delta, and the transactions that may still commit a lesser one. Those not `known` get a moment to end.
    fn open_transactions(
        &mut self,
        extraction: &Extraction,
        known: &[String],
    ) -> Result<(Option<Mark>, Vec<String>), Problem>;

    /// The first row of a query in the platform's own SQL.
    fn ask(&mut self, sql: &str) -> Result<Rows, Problem>;

    /// Moves every row to a new work table, by the statement that `command` makes of the two tables' names.
    fn restage(&mut self, staged: &Staged, command: &dyn Fn(&str, &str) -> String) -> Result<Staged, Problem>;

    /// `check_removal` hears how many rows would go, and of how many.
    fn write_rows(
        &mut self,
        write: &RowWrite,
        check_removal: &dyn Fn(u64, u64) -> Result<(), Problem>,
    ) -> Result<u64, Problem>;

    fn delegate(&mut self, errand: Errand, bind: &dyn Fn(&mut Binder) -> Bound) -> Result<Done, Problem>;

    /// Binds and does each part by itself, so many at once. Gives the rows that each wrote.
    fn each(
        &mut self,
        parts: &[String],
        threads: usize,
        bind: PartBinder,
    ) -> Result<Vec<Result<u64, Problem>>, Problem>;

    /// Waits, and lets other programs have the files of databases meanwhile. False where nothing really runs.
    fn rest(&mut self, delay: Duration) -> Result<bool, Problem>;

    /// Puts a comment among the statements.
    fn remark(&mut self, text: &str);
}
