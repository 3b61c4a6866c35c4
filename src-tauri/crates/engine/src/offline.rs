//! The catalog that analysis uses. It reads local files and DuckDB, and never the network.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::SystemTime;

use tutti_connect::Driver;
use tutti_connect::duck::Duck;
use tutti_connect::files::{Extent, FileRead};
use tutti_model::files::ReadOptions;
use tutti_model::{Cancel, Problem, TableName};
use tutti_sql::{Table, TableKind};
use tutti_steps::{Catalog, Files, registry};

use crate::setup::Setup;

/// Rows of a text file that analysis looks at.
pub const SAMPLE_ROWS: u64 = 10_000;

/// The tables of one DuckDB file, for as long as the file and its log stay as they are.
#[derive(Default)]
pub struct TableCache {
    stamps: Vec<(PathBuf, u64, Option<SystemTime>)>,
    tables: HashMap<TableName, Table>,
}

pub struct Offline<'a> {
    setup: &'a Setup<'a>,
    extent: Extent,
    cancel: &'a Cancel,
    /// Whether what was last seen of a server's tables is used. It may be stale, so it must not stop a run.
    uses_stored: bool,
    stored: OnceCell<Vec<(String, Table)>>,
    written_elsewhere: OnceCell<Vec<TableName>>,
    /// The tables that the steps so far write.
    pub written: RefCell<Vec<Table>>,
    /// The step being bound comes after others, which may make or change what it reads.
    pub comes_later: Cell<bool>,
    pub has_sampled: Cell<bool>,
    pub has_used_tables: Cell<bool>,
}

impl<'a> Offline<'a> {
    pub fn new(setup: &'a Setup<'a>, extent: Extent, uses_stored: bool, cancel: &'a Cancel) -> Offline<'a> {
        Offline {
            setup,
            extent,
            cancel,
            uses_stored,
            stored: OnceCell::new(),
            written_elsewhere: OnceCell::new(),
            written: RefCell::default(),
            comes_later: Cell::default(),
            has_sampled: Cell::default(),
            has_used_tables: Cell::default(),
        }
    }

    fn placeholder(&self, name: &TableName, kind: TableKind) -> Table {
        let default = self
            .setup
            .variables
            .get("SYSTEM_DEFAULT_SCHEMA")
            .filter(|_| self.setup.platform == self.setup.link.platform);
        let schema = name.schema.as_deref().or(default).unwrap_or(self.setup.dialect().features().default_schema);
        Table {
            schema_exists: name.schema.is_none(),
            ..Table::new(TableName { schema: Some(schema.into()), ..name.clone() }, kind)
        }
    }

    fn stored(&self) -> &[(String, Table)] {
        let load = || self.setup.project.store.metadata(&self.setup.link.connection.name).unwrap_or_default();
        self.stored.get_or_init(|| if self.uses_stored { load() } else { Vec::new() })
    }

    /// A connection to the DuckDB file, if that needs no waiting.
    fn duck(&self) -> Option<Duck> {
        let file = self.setup.link.file().filter(|file| file.exists())?;
        Duck::new(&self.setup.link.try_lease(&file).ok()??, self.cancel).ok()
    }

    fn in_duckdb(&self, name: &TableName) -> Option<Table> {
        let file = self.setup.link.file()?;
        if !file.exists() {
            return Some(self.placeholder(name, TableKind::Missing));
        }
        let stamp = |path: PathBuf| path.metadata().ok().map(|found| (path, found.len(), found.modified().ok()));
        let stamps: Vec<_> = [file.with_added_extension("wal"), file].into_iter().filter_map(stamp).collect();
        let mut cache = self.setup.project.tables.lock();
        if cache.stamps != stamps {
            *cache = TableCache { stamps, tables: HashMap::new() };
        }
        if !cache.tables.contains_key(name) {
            cache.tables.insert(name.clone(), self.duck()?.table(name).ok()?);
        }
        cache.tables.get(name).cloned()
    }

    fn as_it_is(&self, name: &TableName) -> Table {
        self.has_used_tables.set(true);
        let stored =
            || self.stored().iter().find(|(asked, _)| *asked == name.to_string()).map(|(_, table)| table.clone());
        let mut table =
            self.in_duckdb(name).or_else(stored).unwrap_or_else(|| self.placeholder(name, TableKind::Unknown));
        if self.setup.platform != self.setup.link.platform {
            // Only the columns carry over to another platform.
            let column = |column: &tutti_sql::TableColumn| {
                Some(self.setup.dialect().new_column(&column.name, column.data_type?))
            };
            let kind = if table.exists() { table.kind } else { TableKind::Unknown };
            table =
                Table { columns: table.columns.iter().filter_map(column).collect(), ..self.placeholder(name, kind) };
        }
        table
    }

    /// Every table that is known without the network.
    pub fn known_tables(&self) -> Vec<(TableName, TableKind)> {
        let stored = || self.stored().iter().map(|(_, table)| (table.name.clone(), table.kind)).collect();
        let mut tables: Vec<_> = self.duck().and_then(|mut duck| duck.tables().ok()).unwrap_or_else(stored);
        tables.extend(self.written.borrow().iter().map(|table| (table.name.clone(), TableKind::Table)));
        tables.sort_by(|a, b| a.0.cmp(&b.0));
        tables.dedup();
        tables
    }

    fn is_written_elsewhere(&self, name: &TableName) -> bool {
        let store = &self.setup.project.store;
        let load = || {
            let jobs = store.jobs().unwrap_or_default().into_iter().filter(|job| job.name != self.setup.job.name);
            let steps = jobs.filter_map(|job| store.job(&job.name).ok()).flat_map(|stored| stored.job.steps);
            let writers =
                steps.filter(|step| registry::find(&step.step_type).is_ok_and(|entry| entry.has_effect(step)));
            writers.filter_map(|step| step.settings.get("table")?.as_str()?.parse().ok()).collect()
        };
        self.written_elsewhere.get_or_init(load).iter().any(|written| written.may_be(name))
    }
}

impl Catalog for Offline<'_> {
    fn table(&self, name: &TableName) -> Result<Table, Problem> {
        let table = self.as_it_is(name);
        let written = self.written.borrow();
        Ok(match written.iter().rfind(|written| self.comes_later.get() && written.name.may_be(&table.name)) {
            Some(written) if written.columns.is_empty() => written.clone(),
            Some(written) => Table { kind: TableKind::Table, ..written.clone() },
            None => table,
        })
    }

    fn target(&self, name: &TableName) -> Result<Table, Problem> {
        self.table(name)
    }

    fn may_appear(&self, table: Option<&TableName>) -> bool {
        self.comes_later.get() || table.is_some_and(|name| self.is_written_elsewhere(name))
    }

    fn files(&self, path: &str, options: &ReadOptions) -> Result<Files, Problem> {
        let project = self.setup.project;
        let read = FileRead {
            root: &project.root,
            path,
            options,
            extent: self.extent,
            work_folder: None,
            cancel: self.cancel,
            progress: &|_| {},
        };
        let source = project.files.read(&read)?;
        self.has_sampled.set(self.has_sampled.get() || source.is_sample);
        Ok(Files { relation: source.relation, warnings: source.warnings })
    }
}
