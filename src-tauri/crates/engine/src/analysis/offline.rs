//! The catalog that analysis uses. It reads local files and databases, and never the network.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use indexmap::IndexMap;
use tutti_connect::duck::Duck;
use tutti_connect::files::{Extent, FileRead, find, unsettled};
use tutti_connect::stores::{Local, scan};
use tutti_connect::traits::{Source, SqlSource};
use tutti_model::files::{Detected, FileFormat, FileList, Folder, ReadOptions};
use tutti_model::{Cancel, Problem, TableName, names};
use tutti_sql::extraction::Origin;
use tutti_sql::{Table, TableKind, Vendor};
use tutti_steps::{Catalog, FileSet, Files, Peer, Scan, registry};

use crate::plan::Plan;
use crate::project::caches::TableCache;
use crate::project::datasets::{names_of, stored_files};
use crate::project::link::Link;
use crate::project::metadata;

/// Rows of a text file that analysis looks at.
pub const SAMPLE_ROWS: u64 = 10_000;
/// Of those that a scanner would find.
const FORESEEN_FILES: usize = 10;

/// What a step has wanted to know of a connection.
pub enum Asked {
    Origin(Origin),
    /// `None` is the default one.
    Schema(Option<String>),
    Everything,
}

type Stored = Rc<Vec<(String, Table)>>;

pub struct Offline<'a> {
    plan: &'a Plan<'a>,
    extent: Extent,
    cancel: &'a Cancel,
    /// Whether what was last seen of a server's tables is used. It may be stale, so it must not stop a run.
    pub uses_stored: bool,
    /// By connection, like `asked`.
    stored: RefCell<HashMap<String, Stored>>,
    pub asked: RefCell<IndexMap<String, Vec<Asked>>>,

    /// The tables that the steps so far write.
    pub written: RefCell<Vec<Table>>,
    /// The step being bound comes after others, which may make or change what it reads.
    pub comes_later: Cell<bool>,
    /// Of the files that were read last.
    pub detected: Cell<Option<Vec<Detected>>>,
    /// How often a table has been asked for.
    pub questions: Cell<usize>,
    pub has_sampled: Cell<bool>,
    pub has_used_tables: Cell<bool>,
}

impl<'a> Offline<'a> {
    pub fn new(plan: &'a Plan<'a>, extent: Extent, uses_stored: bool, cancel: &'a Cancel) -> Offline<'a> {
        Offline {
            plan,
            extent,
            cancel,
            uses_stored,
            stored: RefCell::default(),
            asked: RefCell::default(),

            written: RefCell::default(),
            comes_later: Cell::default(),
            detected: Cell::default(),
            questions: Cell::default(),
            has_sampled: Cell::default(),
            has_used_tables: Cell::default(),
        }
    }

    pub fn for_editing(plan: &'a Plan<'a>, cancel: &'a Cancel) -> Offline<'a> {
        Offline::new(plan, Extent::AtLeast(SAMPLE_ROWS), true, cancel)
    }

    fn note(&self, link: &Link, asked: Asked) {
        self.questions.update(|count| count + 1);
        self.has_used_tables.set(self.has_used_tables.get() || link.connection.name == self.plan.link.connection.name);
        self.asked.borrow_mut().entry(link.connection.name.clone()).or_default().push(asked);
    }

    fn placeholder(&self, name: &TableName, kind: TableKind) -> Table {
        let default = self.plan.variables.get("SYSTEM_DEFAULT_SCHEMA").filter(|_| !self.plan.is_for_another_platform());
        let schema = name.schema.as_deref().or(default).unwrap_or(self.plan.dialect().features().default_schema);
        Table {
            schema_exists: name.schema.is_none(),
            ..Table::new(TableName { schema: Some(schema.into()), ..name.clone() }, kind)
        }
    }

    fn stored(&self, link: &Link) -> Stored {
        let name = &link.connection.name;
        let load =
            || self.uses_stored.then(|| self.plan.project.store.metadata(name).ok()).flatten().unwrap_or_default();
        self.stored.borrow_mut().entry(name.clone()).or_insert_with(|| Rc::new(load())).clone()
    }

    /// A connection to a database's file, if that needs no waiting.
    fn local_database(&self, link: &Link) -> Option<Box<dyn Source>> {
        match link.file().filter(|file| file.exists()) {
            Some(file) => Some(SqlSource::boxed(
                Box::new(Duck::new(&link.try_lease(&file).ok()??, self.cancel).ok()?),
                link.vendor,
            )),
            None => Some(SqlSource::boxed(
                (link.vendor == Vendor::Sqlite).then(|| link.open_other(false, self.cancel))?.ok()?,
                link.vendor,
            )),
        }
    }

    fn in_file(&self, link: &Link, name: &TableName) -> Option<Table> {
        if link.is_missing_file() {
            return Some(Table {
                schema_exists: name.schema.is_none(),
                ..Table::new(
                    TableName { schema: name.schema.clone().or(Some("main".into())), ..name.clone() },
                    TableKind::Missing,
                )
            });
        }
        let Some(file) = link.file() else { return self.local_database(link)?.table(name).ok() };
        let stamp = |path: PathBuf| path.metadata().ok().map(|found| (path, found.len(), found.modified().ok()));
        let stamps: Vec<_> = [file.with_added_extension("wal"), file.clone()].into_iter().filter_map(stamp).collect();
        let mut caches = self.plan.project.caches.tables.lock();
        let cache = caches.entry(file).or_default();
        if cache.stamps != stamps {
            *cache = TableCache { stamps, tables: HashMap::new() };
        }
        if !cache.tables.contains_key(name) {
            cache.tables.insert(name.clone(), self.local_database(link)?.table(name).ok()?);
        }
        cache.tables.get(name).cloned()
    }

    fn known(&self, link: &Link, origin: &Origin) -> Option<Table> {
        self.note(link, Asked::Origin(origin.clone()));
        self.look_up(link, origin)
    }

    /// A table that no step names itself, if it is there and known.
    pub fn seen(&self, connection: &str, name: &TableName) -> Option<Table> {
        self.look_up(&*self.plan.link_to(connection).ok()?, &Origin::Table(name.clone())).filter(Table::exists)
    }

    fn look_up(&self, link: &Link, origin: &Origin) -> Option<Table> {
        let stored = || metadata::find(&self.stored(link), &metadata::key_of(origin)).cloned();
        let found = match origin {
            // A fresh clone has the stored columns of a database, and not its file.
            Origin::Table(name) if link.is_missing_file() => stored().or_else(|| self.in_file(link, name)),
            Origin::Table(name) => self.in_file(link, name),
            // DuckDB's queries can name files anywhere, and read them to find their columns.
            query => self
                .local_database(link)
                .filter(|_| link.vendor == Vendor::Sqlite)
                .and_then(|mut source| metadata::describe(&mut *source, query).ok()),
        };
        found.or_else(stored)
    }

    fn as_it_is(&self, name: &TableName) -> Table {
        let known = self.known(&self.plan.link, &Origin::Table(name.clone()));
        let mut table = known.unwrap_or_else(|| self.placeholder(name, TableKind::Unknown));
        if self.plan.is_for_another_platform() {
            // Only the columns carry over to another platform.
            let column =
                |column: &tutti_sql::TableColumn| Some(self.plan.dialect().new_column(&column.name, column.data_type?));
            let kind = if table.exists() { table.kind } else { TableKind::Unknown };
            table =
                Table { columns: table.columns.iter().filter_map(column).collect(), ..self.placeholder(name, kind) };
        }
        table
    }

    fn tables_of(&self, link: &Link) -> Vec<(TableName, TableKind)> {
        self.local_database(link).and_then(|mut source| source.tables().ok()).unwrap_or_else(|| {
            let stored = self.stored(link);
            let tables = stored.iter().map(|(_, table)| table).filter(|table| !metadata::is_query(table));
            tables.map(|table| (table.name.clone(), table.kind)).collect()
        })
    }

    /// Every table that is known without the network.
    pub fn known_tables(&self) -> Vec<(TableName, TableKind)> {
        let mut tables = self.tables_of(&self.plan.link);
        tables.extend(self.written.borrow().iter().map(|table| (table.name.clone(), TableKind::Table)));
        tables.sort_by(|a, b| a.0.cmp(&b.0));
        tables.dedup();
        tables
    }

    fn is_written_elsewhere(&self, name: &TableName) -> bool {
        let project = self.plan.project;
        let load = || {
            let writes =
                |step: &tutti_model::Step| registry::find(&step.step_type).is_ok_and(|entry| entry.has_effect(step));
            let written = |step: &tutti_model::Step| {
                let text = |key: &str| step.settings.get(key).and_then(|value| value.as_str());
                let whole_schema = || Some(TableName::new(Some(text("target_schema")?), ""));
                text("table")
                    .or(text("target"))
                    .or(text("view"))
                    .and_then(|name| name.parse().ok())
                    .or_else(whole_schema)
            };
            let jobs = project.stored_jobs()?;
            let tables = jobs.iter().flat_map(|job| {
                job.steps.iter().filter(|step| writes(step)).filter_map(written).map(|table| (job.name.clone(), table))
            });
            Ok(tables.collect())
        };

        let may_be = |written: &TableName| match written.name.as_str() {
            "" => TableName { name: name.name.clone(), ..written.clone() }.may_be(name),
            _ => written.may_be(name),
        };
        project
            .caches
            .written
            .get(&project.store, load)
            .unwrap_or_default()
            .iter()
            .any(|(job, table)| *job != self.plan.job.name && may_be(table))
    }
}

impl Catalog for Offline<'_> {
    fn table(&self, name: &TableName) -> Result<Table, Problem> {
        let table = self.as_it_is(name);
        let written = self.written.borrow();
        Ok(match written.iter().rfind(|written| self.comes_later.get() && written.name.may_be(&table.name)) {
            Some(written) if written.columns.is_empty() || written.kind == TableKind::View => written.clone(),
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

    fn is_live(&self) -> bool {
        false
    }

    fn peer(&self, name: Option<&str>) -> Result<Peer, Problem> {
        let peer = self.plan.peer(name, &self.plan.link)?;
        Ok(if name.is_none() { Peer { vendor: Vendor::Platform(self.plan.platform), ..peer } } else { peer })
    }

    fn host(&self, name: &str) -> Result<String, Problem> {
        Ok(self.plan.project.hosts().connection(name)?.name)
    }

    fn table_of(&self, peer: &Peer, name: &TableName) -> Result<Table, Problem> {
        self.origin(peer, &Origin::Table(name.clone()))
    }

    fn origin(&self, peer: &Peer, origin: &Origin) -> Result<Table, Problem> {
        // A preview may make do with a source's first rows.
        self.has_sampled.set(true);
        let known = self.known(&*self.plan.link_to(&peer.name)?, origin);
        Ok(known.unwrap_or_else(|| Table::new(metadata::key_of(origin), TableKind::Unknown)))
    }

    fn tables_in(&self, peer: &Peer, beside: &TableName) -> Result<Vec<(TableName, TableKind)>, Problem> {
        if beside.catalog.is_some() {
            return Ok(Vec::new());
        }
        let schema = beside.schema.as_deref();
        let link = self.plan.link_to(&peer.name)?;
        self.note(&link, Asked::Schema(schema.map(str::to_owned)));
        let usual = peer.vendor.platform().map(|platform| platform.dialect().features().default_schema);
        let is_database = matches!(peer.vendor, Vendor::MySql | Vendor::CLICKHOUSE);
        let wanted = schema.or(link.database.as_deref().filter(|_| is_database)).or(usual).unwrap_or("main");
        let mut tables = self.tables_of(&link);
        tables.retain(|(table, _)| table.schema.as_ref().is_some_and(|own| names::same_ignoring_case(own, wanted)));
        tables.sort_by(|a, b| a.0.cmp(&b.0));
        tables.dedup();
        Ok(tables)
    }

    fn store(&self, name: &str) -> Result<String, Problem> {
        Ok(self.plan.project.file_stores().connection(name)?.name)
    }

    fn catalogs(&self) -> &tutti_model::Catalogs {
        &self.plan.catalogs
    }

    fn is_output_read(&self) -> bool {
        true
    }

    fn foresee(&self, Scan { folder, pattern, is_recursive, .. }: &Scan) -> Option<FileList> {
        self.has_sampled.set(true);
        // The run may find other files, so these must not stop it.
        let store = (self.uses_stored && folder.store.is_none() && !folder.path.is_empty())
            .then(|| Local(self.plan.project.root.clone()))?;
        let mut files = scan::find(&store, &folder.path, pattern, *is_recursive).ok()??;
        files.retain(|file| file.entry.bytes > 0);
        files.drain(..files.len().saturating_sub(FORESEEN_FILES));
        (!files.is_empty()).then_some(FileList { store: None, files })
    }

    fn stored_files(
        &self,
        folder: &Folder,
        format: Option<FileFormat>,
        writes: bool,
    ) -> Result<Option<tutti_steps::Stored>, Problem> {
        let local = folder
            .store
            .is_none()
            .then(|| stored_files(&Local(self.plan.project.root.clone()), folder, format, writes));
        Ok(local.transpose()?.map(|earlier| tutti_steps::Stored { earlier, own: FileList::default() }))
    }

    fn files(&self, files: FileSet, options: &ReadOptions) -> Result<Files, Problem> {
        let project = self.plan.project;
        let paths = &match files {
            FileSet::Path(path) => find(&project.root, path)?,
            FileSet::List(list) => list.files.iter().map(|file| project.root.join(&file.path)).collect(),
        };
        let read = FileRead {
            names: &names_of(files, &project.root, paths),
            root: &project.root,
            paths,
            options,
            extent: self.extent,
            work_folder: None,
            cancel: self.cancel,
            progress: &|_| {},
        };
        let source =
            project.caches.files.read(&read).inspect_err(|_| self.detected.set(Some(unsettled().collect())))?;
        self.has_sampled.set(self.has_sampled.get() || source.is_sample);
        self.detected.set(Some(source.detected));
        Ok(Files { relation: source.relation, warnings: source.warnings })
    }
}
