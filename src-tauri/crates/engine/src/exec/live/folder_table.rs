//! A folder in the place of a session's one table.

use std::rc::Rc;

use tutti_model::Problem;
use tutti_model::files::{FileFormat, Folder};
use tutti_sql::{Change, Removal};
use tutti_steps::{Catalog, FolderWrite, Lifetime, Published, Queries, StepLog};

use crate::exec::backend::SessionParts;
use crate::exec::platform::queries::QueryRunner;
use crate::exec::state::logger::StepLogger;
use crate::exec::state::step::StepState;
use crate::exec::write::commits::ALREADY_WRITTEN;
use crate::exec::write::folders::FolderWriter;

pub struct FolderTable<'a> {
    folder: &'a Folder,
    log: &'a StepLogger<'a>,
    step: &'a StepState,
    queries: &'a QueryRunner<'a>,
    catalog: Rc<dyn Catalog + 'a>,
    writer: FolderWriter<'a>,
    is_replay: bool,
}

impl<'a> FolderTable<'a> {
    pub fn new(parts: SessionParts<'a>, folder: &'a Folder, catalog: Rc<dyn Catalog + 'a>) -> FolderTable<'a> {
        let SessionParts { log, step, queries, checkpoints, .. } = parts;
        FolderTable {
            folder,
            log,
            step,
            queries,
            catalog,
            writer: FolderWriter::new(parts),
            is_replay: checkpoints.is_replay,
        }
    }

    /// See [`tutti_steps::TableOps::already_written`].
    pub fn earlier_write(&self) -> Result<Option<u64>, Problem> {
        if self.is_replay {
            return Ok(Some(0));
        }
        let is_written =
            self.catalog.stored_files(self.folder, None, true)?.is_some_and(|stored| !stored.own.files.is_empty());
        Ok(is_written.then(|| self.log.info(ALREADY_WRITTEN.into())).map(|()| 0))
    }

    pub fn expect_reading(&self) {
        self.step.is_read.set(true);
    }

    /// Rows that are only added go into one more file. Any other change writes the whole folder anew.
    pub fn publish(&self, mut change: Change) -> Result<Published, Problem> {
        let only_adds = change.only_appends() && change.old_columns.is_none();
        let (keeps_rows, mut inserted) = (change.keeps_rows() && !only_adds, None);
        if only_adds && change.insert.is_none() && change.table.exists() {
            return Ok(Published { inserted: 0, content: change.table.relation() });
        }
        if keeps_rows {
            let staged = change.insert.as_ref().map(|rows| self.queries.stage(rows, Lifetime::Step)).transpose()?;
            (inserted, change.insert) =
                (Some(staged.as_ref().map_or(0, |staged| staged.count)), staged.map(|staged| staged.rows));
        } else {
            change.remove = Removal::Everything;
        }
        let write = FolderWrite {
            rows: change.outcome(),
            folder: self.folder.clone(),
            format: FileFormat::Parquet,
            replaces: !only_adds,
        };
        let written = self.writer.add(&write)?;
        let table = if self.step.is_read.get() { self.catalog.table(&change.table.name)? } else { change.table };
        Ok(Published { inserted: inserted.unwrap_or(written), content: table.relation() })
    }
}
