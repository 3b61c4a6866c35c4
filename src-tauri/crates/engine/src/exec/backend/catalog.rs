//! Tables and files as they are when a task starts.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use tutti_connect::files::FileSource;
use tutti_connect::stores::dataset::Write;
use tutti_connect::stores::transfer::retrying;
use tutti_model::files::{FileFormat, FileList, Folder, Found, ReadOptions};
use tutti_model::{Problem, TableName};
use tutti_sql::extraction::Origin;
use tutti_sql::{Table, TableKind};
use tutti_steps::{Catalog, FileSet, Files, Peer, Scan, Stored};

use super::SessionParts;
use crate::exec::files::reader::{Fetched, FileReader};
use crate::exec::files::text_columns::TextColumns;
use crate::exec::platform::loader::BulkLoader;
use crate::project::datasets::stored_files;
use crate::project::{Project, metadata};

/// What a back end adds to looking at tables and files.
pub trait CatalogHooks {
    /// Before a table that the step will write is looked at.
    fn lock_table(&self, _name: &TableName) -> Result<(), Problem> {
        Ok(())
    }

    fn lock_folder(&self, _folder: &Folder) -> Result<(), Problem> {
        Ok(())
    }

    /// In the names of the files that this step adds to a folder, in every attempt.
    fn write_mark(&self) -> Result<Option<String>, Problem> {
        Ok(None)
    }

    /// The table as steps are to see it.
    fn overlay(&self, table: Table) -> Result<Table, Problem> {
        Ok(table)
    }

    /// Before files that a path names are read.
    fn await_complete(&self, _files: &Fetched) -> Result<(), Problem> {
        Ok(())
    }

    /// Before any of the files' other rows is written.
    fn keep_bad_rows(&self, _files: &Fetched, _source: &FileSource) -> Result<(), Problem> {
        Ok(())
    }
}

pub struct ConnectedCatalog<'a> {
    parts: SessionParts<'a>,
    hooks: Rc<dyn CatalogHooks + 'a>,
    /// The tables that the task will ask for, until the first of them is asked for. Then all are looked up.
    expected: RefCell<Vec<TableName>>,
    looked_up: RefCell<HashMap<TableName, Table>>,
}

impl<'a> ConnectedCatalog<'a> {
    pub fn new(parts: SessionParts<'a>, hooks: Rc<dyn CatalogHooks + 'a>) -> Rc<ConnectedCatalog<'a>> {
        Rc::new(ConnectedCatalog { parts, hooks, expected: RefCell::default(), looked_up: RefCell::default() })
    }

    fn project(&self) -> &Project {
        self.parts.execution.plan.project
    }

    fn look_up(&self, name: &TableName) -> Result<Table, Problem> {
        self.parts.connection.with_driver(|driver| {
            if self.expected.borrow().contains(name) {
                let names = self.expected.take();
                // What fails here is met again at its own step.
                let tables =
                    if names.len() > 1 { driver.tables_at_once(&names).unwrap_or_default() } else { Vec::new() };
                self.looked_up.replace(names.into_iter().zip(tables).collect());
            }
            if let Some(table) = self.looked_up.borrow_mut().remove(name) {
                return Ok(table);
            }
            let table = driver.table(name)?;
            if table.exists() {
                driver.refuse_filtered(&format!(
                    "SELECT * FROM {}",
                    self.parts.connection.dialect().table(&table.name)
                ))?;
            }
            Ok(table)
        })
    }

    fn read_files(&self, files: FileSet, options: &ReadOptions) -> Result<Files, Problem> {
        let SessionParts { execution, log, cancel, step, connection, stores, extent, .. } = self.parts;
        let reader = FileReader { execution, log, cancel, stores, watched: &connection.watched, extent };
        let fetched = reader.fetch(files)?;
        if let FileSet::Path(_) = files {
            self.hooks.await_complete(&fetched)?;
        }
        let text_columns =
            TextColumns { execution, catalog: self, variables: &step.variables(), reader: log.position() };
        let source = reader.read(&fetched, options, |columns| text_columns.among(columns))?;
        if options.quarantines {
            self.hooks.keep_bad_rows(&fetched, &source)?;
        }
        Ok(Files { relation: source.relation, warnings: source.warnings })
    }

    /// Makes the folder a view of this name.
    fn folder_as_table(&self, folder: &Folder, name: &TableName) -> Result<Table, Problem> {
        let SessionParts { connection, queries, stores, .. } = self.parts;
        self.hooks.lock_folder(folder)?;
        let files = stored_files(&*stores.open(&folder.store)?, folder, None, true)?;
        if stores.is_cluster(&folder.store)? {
            let view = (!files.files.is_empty())
                .then(|| stores.cluster_view(&files.files, &ReadOptions::default()))
                .transpose()?;
            let missing = || Table::new(name.clone(), TableKind::Missing);
            return Ok(
                view.map_or_else(missing, |(view, columns)| Table { columns, ..Table::new(view, TableKind::Table) })
            );
        }
        if !files.files.is_empty() {
            let rows = self.read_files(FileSet::List(&files), &ReadOptions::default())?.relation;
            let sql = format!(
                "CREATE OR REPLACE VIEW {} AS {}",
                connection.dialect().table(name),
                queries.render(&rows)?.text
            );
            connection.with_driver(|driver| driver.execute(&sql))?;
        }
        let table = connection.with_driver(|driver| driver.table(name))?;
        Ok(if table.exists() { Table { kind: TableKind::Table, ..table } } else { table })
    }
}

/// The files' rows, where the platform can read them.
pub fn on_platform(loader: &BulkLoader, files: FileSet, found: Files) -> Result<Files, Problem> {
    let title = if let FileSet::Path(path) = files { path } else { "the files" };
    Ok(Files { relation: loader.load_files(found.relation, title)?, ..found })
}

impl Catalog for ConnectedCatalog<'_> {
    fn table(&self, name: &TableName) -> Result<Table, Problem> {
        if let Some(folder) = self.parts.folder {
            return self.folder_as_table(folder, name);
        }
        let table = self.look_up(name)?;
        self.project().metadata().remember(self.parts.connection.name(), name, &table);
        self.hooks.overlay(table)
    }

    fn expect(&self, names: Vec<TableName>) {
        self.expected.replace(names);
        self.looked_up.take();
    }

    fn target(&self, name: &TableName) -> Result<Table, Problem> {
        // What was seen before the lock may be stale.
        self.expect(Vec::new());
        if self.parts.folder.is_none() {
            self.hooks.lock_table(name)?;
        }
        self.table(name)
    }

    fn is_live(&self) -> bool {
        true
    }

    fn peer(&self, name: Option<&str>) -> Result<Peer, Problem> {
        self.parts.execution.plan.peer(name, &self.parts.connection.link)
    }

    fn host(&self, name: &str) -> Result<String, Problem> {
        Ok(self.project().hosts().connection(name)?.name)
    }

    fn table_of(&self, peer: &Peer, name: &TableName) -> Result<Table, Problem> {
        if self.parts.execution.plan.link_to(&peer.name)?.is_missing_file() {
            return Ok(Table::new(name.clone(), TableKind::Missing));
        }
        let table = self.parts.pool.with_reader(&peer.name, |source| source.table(name))?;
        self.project().metadata().remember(&peer.name, name, &table);
        Ok(table)
    }

    fn origin(&self, peer: &Peer, origin: &Origin) -> Result<Table, Problem> {
        if let Some(web) = self.parts.extractor().web(&peer.name, origin) {
            return web.describe();
        }
        self.parts.pool.with_reader(&peer.name, |source| {
            let mut table = metadata::describe(source, origin)?;
            metadata::measure(source, origin, &mut table)?;
            self.project().metadata().recall_types(&peer.name, peer.vendor, origin, &mut table)?;
            self.project().metadata().remember(&peer.name, &metadata::key_of(origin), &table);
            Ok(table)
        })
    }

    fn tables_in(&self, peer: &Peer, beside: &TableName) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.parts.pool.with_reader(&peer.name, |source| crate::project::tables::tables_in(source, beside))
    }

    fn may_appear(&self, _table: Option<&TableName>) -> bool {
        false
    }

    fn files(&self, files: FileSet, options: &ReadOptions) -> Result<Files, Problem> {
        match files {
            FileSet::List(list) if self.parts.stores.is_cluster(&list.store)? => {
                Ok(Files { relation: self.parts.stores.cluster_rows(&list.files, options)?, warnings: Vec::new() })
            }
            _ => on_platform(self.parts.loader, files, self.read_files(files, options)?),
        }
    }

    fn foresee(&self, _scan: &Scan) -> Option<FileList> {
        None
    }

    fn stored_files(
        &self,
        folder: &Folder,
        format: Option<FileFormat>,
        writes: bool,
    ) -> Result<Option<Stored>, Problem> {
        writes.then(|| self.hooks.lock_folder(folder)).transpose()?;
        let store = self.parts.stores.open(&folder.store)?;
        let mut earlier = retrying(self.parts.cancel, || stored_files(&*store, folder, format, writes))?;
        let mark = writes.then(|| self.hooks.write_mark()).transpose()?.flatten();
        let is_own =
            |file: &mut Found| Write::of(&file.entry.name).is_some_and(|write| Some(write.mark) == mark.as_deref());
        let own = FileList { store: folder.store.clone(), files: earlier.files.extract_if(.., is_own).collect() };
        Ok(Some(Stored { own, earlier }))
    }

    fn store(&self, name: &str) -> Result<String, Problem> {
        Ok(self.project().file_stores().connection(name)?.name)
    }

    fn catalogs(&self) -> &tutti_model::Catalogs {
        &self.parts.execution.plan.catalogs
    }

    fn is_output_read(&self) -> bool {
        self.parts.step.is_read.get()
    }
}
