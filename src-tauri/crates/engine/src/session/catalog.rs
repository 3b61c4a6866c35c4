//! Tables and files as they are when a task starts.

use std::cell::Cell;
use std::time::{Duration, Instant};

use tutti_connect::Driver;
use tutti_connect::duck::{Duck, Lease};
use tutti_connect::files::{Extent, FileRead};
use tutti_model::files::ReadOptions;
use tutti_model::run::EventKind;
use tutti_model::{Problem, TableName};
use tutti_sql::{Platform, Relation, Renderer, Table};
use tutti_steps::{Catalog, Files, Lifetime};

use super::{Mode, Session};
use crate::locks::wait_for;

impl Catalog for Session<'_> {
    fn table(&self, name: &TableName) -> Result<Table, Problem> {
        if let Some(offline) = self.offline {
            return offline.table(name);
        }
        let table = self.with_driver(|driver| driver.table(name))?;
        self.remember(name, &table);
        Ok(table)
    }

    fn target(&self, name: &TableName) -> Result<Table, Problem> {
        let setup = self.shared.setup;
        // By the bare name, since two spellings may lead to one table.
        let key = format!("table {} {}", setup.link.connection.name, name.name.to_lowercase());
        if self.shared.mode == Mode::Run && !self.turns.borrow().contains_key(&key) {
            // Connecting may have to wait too, and must not do so while holding a turn that another process needs.
            self.with_driver(|_| Ok(()))?;
            let waiting = || self.tell(format!("Waiting for another write to {name} to end."));
            let turn = wait_for(&self.cancel, waiting, || setup.project.try_lock(&key))?;
            self.turns.borrow_mut().insert(key, turn);
            self.with_driver(|driver| driver.take_turn(name))?;
        }
        self.table(name)
    }

    fn may_appear(&self, _table: Option<&TableName>) -> bool {
        self.offline.is_some()
    }

    fn files(&self, path: &str, options: &ReadOptions) -> Result<Files, Problem> {
        let files =
            self.offline.map_or_else(|| self.read_files(path, options), |offline| offline.files(path, options))?;
        if self.shared.setup.platform == Platform::DuckDb {
            return Ok(files);
        }
        Ok(Files { relation: self.upload(&files.relation, path)?, ..files })
    }
}

impl Session<'_> {
    /// Keeps a table's columns for editing offline. A run goes on without that.
    pub(super) fn remember(&self, name: &TableName, table: &Table) {
        let setup = self.shared.setup;
        if let Err(problem) =
            setup.project.store.put_metadata(&setup.link.connection.name, name, table.exists().then_some(table))
        {
            tracing::warn!("{problem}");
        }
    }

    /// Reports progress, a few times a second at most.
    pub(super) fn progress(&self) -> impl Fn(Option<u64>, Option<f64>) {
        let last = Cell::new(Instant::now());
        move |rows, fraction| {
            if last.get().elapsed() >= Duration::from_millis(200) {
                last.set(Instant::now());
                (self.shared.report)(EventKind::StepProgress { step: self.step().to_owned(), rows, fraction });
            }
        }
    }

    fn read_files(&self, path: &str, options: &ReadOptions) -> Result<Files, Problem> {
        let (project, progress) = (self.shared.setup.project, self.progress());
        let source = project.files.read(&FileRead {
            root: &project.root,
            path,
            options,
            extent: if let Mode::Preview(extent) = self.shared.mode { extent } else { Extent::Whole },
            work_folder: Some(&self.shared.scratch.folder),
            cancel: &self.cancel,
            progress: &|fraction| progress(None, Some(fraction)),
        })?;
        Ok(Files { relation: source.relation, warnings: source.warnings })
    }

    /// A DuckDB of the session's own, which reads and writes files for a platform that cannot.
    pub(super) fn file_engine(&self) -> Result<Duck, Problem> {
        Duck::new(&Lease::in_memory(&self.shared.scratch.folder.join(self.work_name()))?, &self.cancel)
    }

    /// Copies the rows of local files to a work table on the platform.
    fn upload(&self, files: &Relation, path: &str) -> Result<Relation, Problem> {
        let (dialect, is_private) = (self.shared.setup.dialect(), self.step.get().1 == Lifetime::Step);
        dialect.features().check_columns(&files.columns).map_err(Problem::outside)?;
        let table = self.work_table(is_private)?;
        self.execute(&dialect.create_work_table(&table, &files.columns, None, is_private))?;
        let note = format!("-- The rows of {} are bulk-loaded into {}.", path.replace(['\r', '\n'], " "), table.name);
        self.send(&note, |driver| {
            let query = Renderer { dialect: Platform::DuckDb.dialect(), steps: &|_| None }.query(files)?.text;
            let (mut reader, progress, mut rows) = (self.file_engine()?, self.progress(), 0);
            driver.load(&table, &files.columns, &mut |sink| {
                reader.stream(&query, &files.columns, &mut |batch| {
                    rows += batch.num_rows() as u64;
                    progress(Some(rows), None);
                    sink(batch)
                })
            })
        })?;
        Ok(Relation::table(table, files.columns.clone()))
    }
}
