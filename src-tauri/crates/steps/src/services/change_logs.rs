//! Following a source's log of changes. Only a run does, since the source has to keep a slot for it.

use tutti_model::{Problem, TableName};
use tutti_sql::extraction::{Changes, Extraction, LogPart};

use super::Staged;
use crate::Done;

pub type LogWork<'a> = &'a mut dyn FnMut() -> Result<Done, Problem>;

pub trait ChangeLogs {
    /// Does `work` with the step's log open, and then acknowledges what the tables have. Within such work it only does `work`.
    fn follow(&self, connection: &str, tables: &[TableName], work: LogWork) -> Result<Done, Problem>;

    /// What has happened to a table since the position `known`.
    fn changes(&self, extraction: &Extraction, known: Option<&str>) -> Result<Changes, Problem>;

    /// Copies a part of that to a work table. Also says whether a row may be there twice.
    fn extract(&self, extraction: &Extraction, part: LogPart) -> Result<(Staged, bool), Problem>;

    /// Hears that a table's rows and its position are final.
    fn note_loaded(&self, extraction: &Extraction);
}
