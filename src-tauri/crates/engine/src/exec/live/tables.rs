//! Writes that take effect, each with a receipt.

use tutti_connect::batch::Batches;
use tutti_connect::traits::{CommitRecorder, Filled};
use tutti_model::run::RowCounts;
use tutti_model::{Cancel, Problem, TableName};
use tutti_sql::dialect::Publication;
use tutti_sql::{Change, RowWrite, Table};
use tutti_steps::{LoadCommand, Published, RemovalCheck, Staged, TableOps};

use super::folder_table::FolderTable;
use crate::exec::backend::{SessionParts, WriteRecords};
use crate::exec::platform::connection::PlatformConnection;
use crate::exec::state::execution::Execution;
use crate::exec::state::logger::StepLogger;
use crate::exec::state::receipts;
use crate::exec::state::write_locks::WriteLocks;
use crate::exec::write::commits::CommitLog;
use crate::exec::write::publisher::{Publisher, written_table};
use crate::exec::write::temporary::TemporaryTables;

pub struct LiveTables<'a> {
    execution: &'a Execution<'a>,
    log: &'a StepLogger<'a>,
    cancel: &'a Cancel,
    locks: &'a WriteLocks<'a>,
    connection: &'a PlatformConnection<'a>,
    temporary: &'a TemporaryTables,
    publisher: Publisher<'a>,
    commits: CommitLog<'a>,
    records: WriteRecords<'a>,
    folder: Option<FolderTable<'a>>,
}

impl<'a> LiveTables<'a> {
    pub fn new(
        parts: SessionParts<'a>,
        temporary: &'a TemporaryTables,
        folder: Option<FolderTable<'a>>,
    ) -> LiveTables<'a> {
        let SessionParts { execution, log, cancel, locks, connection, .. } = parts;
        let (publisher, commits, records) = (Publisher::new(parts), CommitLog::new(parts), parts.records());
        LiveTables { execution, log, cancel, locks, connection, temporary, publisher, commits, records, folder }
    }

    fn commit(&self, publication: &Publication, prepared: u64, batches: Option<Batches>) -> Result<u64, Problem> {
        self.connection.with_driver(|driver| {
            self.commits.recorded(self.connection.name(), driver, |driver, recorder| {
                let count = |rows| recorder.map_or(Ok(()), |recorder| (recorder.count)(prepared + rows));
                count(0)?;
                let recorder = recorder.map(|recorder| CommitRecorder { count: &count, ..recorder });
                let sent = &|sql: &str| self.log.sql(sql);
                let rows = match batches {
                    Some(batches) => driver.commit_loading(publication, recorder, sent, batches),
                    None => driver.commit(publication, recorder, sent),
                };
                Ok(prepared + rows?)
            })
        })
    }
}

impl TableOps for LiveTables<'_> {
    fn already_written(&self) -> Result<Option<u64>, Problem> {
        self.folder.as_ref().map_or_else(|| self.commits.earlier_write(), FolderTable::earlier_write)
    }

    fn expect_counts(&self, rows: u64, counts: RowCounts) {
        self.commits.expected.set((rows, counts));
    }

    fn expect_reading(&self) {
        self.folder.iter().for_each(FolderTable::expect_reading);
    }

    fn publish(&self, change: Change) -> Result<Published, Problem> {
        if let Some(folder) = &self.folder {
            return folder.publish(change);
        }
        let change = change.without_generated();
        let (table, may_have_new_columns) =
            (written_table(&change), !change.keeps_rows() || change.old_columns.is_some());
        let published = self
            .publisher
            .publish(change, &|publication, prepared, batches| self.commit(publication, prepared, batches))?;
        if self.temporary.note_written(&table.name) {
            self.log.outputs().temporary = Some(table.name.name.clone());
        }
        if may_have_new_columns {
            self.execution.plan.project.metadata().remember(self.connection.name(), &table.name, &table);
        }
        Ok(published)
    }

    fn replace_view(&self, view: &Table, rows: &tutti_sql::Relation) -> Result<(), Problem> {
        self.publisher.replace_view(view, rows, &|table| self.temporary.has(table))?;
        let made = Table { kind: tutti_sql::TableKind::View, schema_exists: true, ..view.clone() };
        self.execution.plan.project.metadata().remember(self.connection.name(), &view.name, &made);
        Ok(())
    }

    fn write_rows(&self, write: &RowWrite, check_removal: RemovalCheck) -> Result<u64, Problem> {
        let (project, link) = (self.execution.plan.project, self.execution.plan.link_to(&write.connection)?);
        self.locks.table(&write.connection, &write.table.name)?;
        self.publisher.send_rows(write, |batches| {
            let mut writer = link.open_other(true, self.cancel)?;
            receipts::settle_all(&project.store, &write.connection, &mut *writer, &|token| {
                Ok(!project.locks.is_alive(token)?)
            })?;
            self.commits.recorded(&write.connection, &mut *writer, |writer, recorder| {
                let Filled { inserted, updated, removed } = tutti_connect::row_writer::write_rows(
                    writer,
                    link.vendor,
                    write,
                    batches,
                    check_removal,
                    recorder,
                )?;
                self.log.outputs().count(self.log.step(), None, RowCounts::written(inserted, updated, removed));
                Ok(inserted + updated)
            })
        })
    }

    fn restage(&self, staged: &Staged, command: LoadCommand) -> Result<Staged, Problem> {
        self.publisher.restage(staged, command)
    }

    fn write_record(&self, connection: Option<&str>, table: &TableName) -> Result<Option<String>, Problem> {
        self.records.get(connection, table)
    }

    fn keep_write_record(&self, connection: Option<&str>, table: &TableName, record: &str) -> Result<(), Problem> {
        self.execution.plan.project.store.put_write_record(&self.records.key(connection, table), record)
    }

    fn make_temporary(&self, table: &Table) -> Result<(), Problem> {
        self.temporary.add(&self.execution.leftovers, &self.connection.link, table)
    }

    fn maintain(&self, table: &Table, statistics: bool, vacuum: bool) {
        self.publisher.maintain(table, statistics, vacuum);
    }
}
