//! A database's log of changes. It only has to name the rows that have changed: their values are read from the tables,
//! at one moment, in the same way as any other rows.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tutti_model::{Cancel, Problem};
use tutti_sql::Table;

use super::Database;
use crate::disk::{Key, KeyFile};

pub struct LogRequest<'a> {
    /// The name under which the server keeps the log for this reader.
    pub slot: &'a str,
    /// What [`ChangeLog::acknowledge`] last gave.
    pub acknowledged: Option<&'a str>,
    /// Each has passed [`ChangeLog::refuse_table`].
    pub tables: &'a [Table],
    /// For the keys.
    pub folder: &'a Path,
    pub tell: &'a dyn Fn(String),
}

/// What the log has between the last acknowledgement and the moment that is held.
pub struct Window {
    /// It changes whenever the log has had a gap. Positions of another epoch mean nothing.
    pub epoch: String,
    pub start: u64,
    /// Every change before this is visible at the moment.
    pub next: u64,
    pub end: u64,
    /// Why the epoch is new, if there was an earlier one.
    pub gap: Option<String>,
    /// In the order of the request's.
    pub tables: Vec<TableChanges>,
}

pub struct TableChanges {
    /// Of every row that was inserted, updated or deleted, before and after.
    pub touched: KeyFile,
    /// Those among them that a row has given up.
    pub vacated: KeyFile,
    /// Why the keys are not enough.
    pub reload: Option<&'static str>,
}

impl TableChanges {
    pub fn all(request: &LogRequest) -> Vec<TableChanges> {
        let file =
            |index: usize, name: &str| KeyFile::new(request.folder.join(format!("{}.{index}.{name}", request.slot)));
        let changes =
            |index| TableChanges { touched: file(index, "touched"), vacated: file(index, "vacated"), reload: None };
        (0..request.tables.len()).map(changes).collect()
    }

    /// A row's key before and after a change.
    pub fn note(&mut self, old: Option<&[u8]>, new: Option<&[u8]>) -> Result<(), Problem> {
        if let Some(old) = old.filter(|old| Some(*old) != new) {
            self.touched.add(old)?;
            self.vacated.add(old)?;
        }
        new.map_or(Ok(()), |new| self.touched.add(new))
    }
}

/// What can change a table's rows without a word in the log.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// Another, once the table has been taken out of the log and put in again.
    pub membership: String,
    /// A digest of its columns.
    pub columns: String,
    /// By what identifies its storage, the name of the table or of each partition.
    pub parts: BTreeMap<String, String>,
}

pub struct LogUsage {
    /// The log that has not been acknowledged.
    pub lag_bytes: u64,
    /// The log that the server keeps for this reader's sake, if it does.
    pub retained_bytes: Option<u64>,
}

pub trait ChangeLog: Send {
    fn set_cancel(&mut self, cancel: Cancel);

    /// The connection that holds the moment.
    fn database(&mut self) -> &mut dyn Database;

    /// Each setting or right that is missing, with the statement that mends it. It changes nothing.
    fn missing(&mut self, slot: Option<&str>) -> Result<Vec<Problem>, Problem>;

    /// Why a table cannot be followed. It changes nothing.
    fn refuse_table(&mut self, table: &Table) -> Result<Option<Problem>, Problem>;

    /// Has the server keep the log, holds a moment, and reads the log up to that.
    fn open(&mut self, request: &LogRequest) -> Result<Window, Problem>;

    fn definition(&mut self, table: &Table) -> Result<Definition, Problem>;

    /// Waits for the transactions that may have written a table before it was in the log.
    fn await_writers(&mut self, _table: &Table, _tell: &dyn Fn(String)) -> Result<(), Problem> {
        Ok(())
    }

    /// How many keys one query takes.
    fn batch_size(&self) -> usize;

    /// A query for the table's rows that have these keys.
    fn rows_query(&self, table: &Table, keys: &[Key]) -> String;

    /// A query for the keys themselves, in their columns' names and types.
    fn keys_query(&self, table: &Table, keys: &[Key]) -> String;

    /// Lets go of the locks that reading a table has taken, and keeps the moment.
    fn unlock(&mut self) -> Result<(), Problem>;

    /// Hears that no table needs the log before this position. Gives what the next request is to bring.
    fn acknowledge(&mut self, slot: &str, position: u64) -> Result<String, Problem>;

    /// `None` if the log from there on is gone.
    fn usage(&mut self, slot: &str, acknowledged: Option<&str>) -> Result<Option<LogUsage>, Problem>;

    /// Removes all that the server has for this reader.
    fn drop_slot(&mut self, slot: &str) -> Result<(), Problem>;
}
