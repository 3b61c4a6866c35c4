use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::{Problem, TableName, names};
use tutti_sql::extraction::Origin;
use tutti_sql::{Relation, TableKind};

use crate::files::folder_load::{ExportSettings, FolderLoad, folder_name};
use crate::load::{ChangeSource, Load, Read, ReadSettings, WriteSettings};
use crate::step::StepType;
use crate::{Access, Binder, Bound, Done, Info, Layer, Peer, Scheduling, StepContext, TableCopy};

/// Loads many tables of a schema, each into a table of the same name.
///
/// Unless the step follows the source's change log, a table with a watermark column is loaded incrementally, a table
/// with a filter is merged by its keys, and any other table is reloaded in full. Each table has its own status. If a
/// table fails, the other tables still finish and then the step fails. The advanced settings apply to all tables, and
/// each table can override them.
#[derive(Deserialize, JsonSchema)]
pub struct SchemaLoader {
    /// The connection to read from.
    #[schemars(extend("x-widget" = "connection"))]
    connection: String,
    /// The schema to read, if it is not the connection's default.
    #[schemars(extend("x-widget" = "schema", "x-unset" = "The connection's default"))]
    schema: Option<String>,
    /// The schema to load, if it is not the default of the job's connection.
    #[schemars(extend("x-widget" = "job_schema", "x-unset" = "The default of the job's connection"))]
    target_schema: Option<String>,
    /// How changed rows are found. See [Change logs](change-logs.md).
    #[schemars(extend("x-unset" = "Query"))]
    changes: Option<ChangeSource>,
    /// The catalog of the source schema, if the connection has several catalogs.
    #[schemars(extend("x-widget" = "catalog", "x-advanced" = true, "x-unset" = "The connection's own"))]
    catalog: Option<String>,
    /// The catalog of the target schema.
    #[schemars(extend("x-widget" = "job_catalog", "x-advanced" = true, "x-unset" = "The default of the job's connection"))]
    target_catalog: Option<String>,
    /// A folder to load instead of a schema. Each table becomes a subfolder of Parquet files.
    #[schemars(title = "Parquet folder", extend("x-widget" = "value", "x-advanced" = true))]
    path: Option<String>,
    /// The folder's file store, if the folder is not on this machine.
    #[schemars(title = "The folder's store", extend("x-widget" = "store", "x-advanced" = true, "x-unset" = "This machine"))]
    target_connection: Option<String>,
    /// Where to copy each table's folder after it is loaded.
    #[schemars(extend("x-advanced" = true))]
    export: Option<ExportSettings>,
    /// Tables and views to load, each with its own settings.
    #[serde(default)]
    #[schemars(extend("x-widget" = "schema_tables"))]
    tables: Vec<GroupTable>,
    /// Also load the tables that are not listed, including tables that are created later. A view is loaded only if it
    /// is listed.
    #[schemars(extend("x-unset" = "Only if no table is listed", "x-shown-by" = "tables"))]
    other_tables: Option<bool>,
    /// Tables to skip when the unlisted tables are loaded.
    #[serde(default)]
    #[schemars(extend("x-widget" = "schema_table", "x-shown-by" = "tables"))]
    exclude_tables: Vec<String>,
    /// Reload every table in full, even a table that has a watermark column.
    #[serde(default)]
    #[schemars(title = "Reload", extend("x-advanced" = true))]
    truncate: bool,
    #[serde(flatten)]
    reading: ReadSettings,
    #[serde(flatten)]
    writing: WriteSettings,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
struct GroupTable {
    /// A table or view of the schema.
    #[schemars(extend("x-widget" = "schema_table"))]
    name: String,
    /// The watermark column, which increases with every new or changed row.
    #[schemars(title = "Watermark column", extend("x-widget" = "source_column", "x-unset" = "None: it is reloaded"))]
    watermark: Option<String>,
    /// The columns that identify a row, if they are not the primary key. An empty list keeps every version of a row.
    #[schemars(extend("x-widget" = "source_column", "x-empty" = "Keep every version", "x-unset" = "The primary key"))]
    keys: Option<Vec<String>>,
    /// A condition in the source's own SQL that selects the rows to read, instead of the watermark.
    #[schemars(extend("x-widget" = "native_sql"))]
    filter: Option<String>,
    /// Columns that are not read.
    #[serde(default)]
    #[schemars(extend("x-widget" = "source_column"))]
    exclude_columns: Vec<String>,
    /// Reload the table even if it has a watermark.
    #[schemars(title = "Reload", extend("x-advanced" = true, "x-unset" = "No"))]
    truncate: Option<bool>,
    /// Maps a column of the table to the source column that fills it.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    mapping: indexmap::IndexMap<String, String>,
    #[serde(flatten)]
    reading: ReadSettings,
    #[serde(flatten)]
    writing: WriteSettings,
}

/// The step's settings, with their variables replaced.
struct Group {
    peer: Peer,
    folder: Option<FolderLoad>,
    /// Each is a table's name without its last part.
    source: TableName,
    target: TableName,
    truncate: bool,
    changes: Option<ChangeSource>,
    reading: ReadSettings,
    writing: WriteSettings,
}

impl StepType for SchemaLoader {
    const INFO: Info = Info {
        step_type: "SCHEMA_LOADER",
        label: "Schema loader",
        category: super::CATEGORY,
        layer: Layer::Bronze,
        icon: "layers",
        inputs: (0, Some(0)),
    };
    const KEYWORDS: &str = "replicate, copy database, cdc, many tables, postgres, postgresql, mysql";
    const ALIASES: &[&str] = &["ONSTAGEGROUP"];
    const SUBTITLE: &str = "schema";
    const HAS_OUTPUT: bool = false;
    const IS_INCREMENTAL: bool = true;

    fn scheduling(self) -> Scheduling {
        Scheduling { writes_rows: true, changes: Vec::from_iter(self.target_connection), ..Scheduling::default() }
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let Some(peer) = binder.peer(Some(&self.connection)) else { return Bound::unknown() };
        let (threads, mut tables) = (binder.threads(self.reading.threads, 4), self.tables);
        let schema = binder.optional_text("schema", &self.schema);
        let target_schema = binder.optional_text("target_schema", &self.target_schema);
        let folder = FolderLoad::bind(
            binder,
            ("target_connection", self.target_connection.as_deref()),
            &self.path,
            &self.export,
        );
        if folder.is_some() && target_schema.is_some() {
            binder.report(
                "path",
                Problem::error("There is a schema and a folder to load, and only one can be the target.")
                    .cure("Remove one."),
            );
        } else if folder.is_none() && self.target_connection.is_some() {
            binder.report(
                "target_connection",
                Problem::error("There is no folder to load on it. The setting target_connection is only for a folder.")
                    .cure("Give path, or remove target_connection. Tables go to the job's connection."),
            );
        }
        let mut place = |setting: &str, catalog: &Option<String>, schema: Option<String>| {
            let catalog = binder.optional_text(setting, catalog);
            if catalog.is_some() && schema.is_none() {
                binder.report(setting, Problem::error("A catalog needs a schema.").cure("Choose one."));
            }
            TableName { catalog, schema, name: Access::ANY.into() }
        };
        let (source, target) =
            (place("catalog", &self.catalog, schema), place("target_catalog", &self.target_catalog, target_schema));
        let group = Group {
            peer,
            folder,
            source,
            target,
            truncate: self.truncate,
            changes: self.changes,
            reading: self.reading,
            writing: self.writing,
        };
        for (index, table) in tables.iter_mut().enumerate() {
            table.name = binder.column_name(&table.name).unwrap_or_default();
            // In a run each table is bound when its turn comes, so that one's problem is not the others'.
            if !binder.catalog.is_live() && !table.name.is_empty() {
                binder.under(&format!("tables[{index}]"), |binder| drop(group.bind(binder, table)));
            }
        }
        let mut copies = Vec::new();
        if self.other_tables.unwrap_or(tables.is_empty()) {
            binder.note_table(Some(&group.peer), &group.source, false);
            group.folder.is_none().then(|| binder.note_table(None, &group.target, true));
            let listed = binder.catalog.tables_in(&group.peer, &group.source);
            let listed = binder.ok("schema", listed).unwrap_or_default();
            if listed.is_empty() {
                copies.push(group.copy(&GroupTable { name: Access::ANY.into(), ..GroupTable::default() }));
            }
            // A name means the table that is spelled so, or else the one that differs only in case.
            let named = tables.iter().map(|table| &table.name).chain(&self.exclude_tables);
            let known = listed.iter().map(|(table, _)| table.name.as_str());
            let named: HashSet<usize> = named.filter_map(|name| names::find(name, known.clone()).ok()?).collect();
            let others = listed
                .into_iter()
                .enumerate()
                .filter(|(at, (_, kind))| *kind == TableKind::Table && !named.contains(at));
            tables.extend(others.map(|(_, (table, _))| GroupTable { name: table.name, ..GroupTable::default() }));
        } else if tables.is_empty() {
            binder.report("tables", Problem::error("No table is chosen.").cure("Choose one, or set other_tables."));
        }
        copies.extend(tables.iter().map(|table| group.copy(table)));
        group.refuse_one_target(binder, &tables);
        binder.write_target = None;
        let named = tables.iter().filter(|table| !table.name.is_empty()).map(|table| group.source.beside(&table.name));
        let follows =
            (group.changes == Some(ChangeSource::Log)).then(|| (group.peer.name.clone(), named.collect::<Vec<_>>()));
        let log = follows.clone();
        let bound = Bound::effect(Relation::nothing(), move |context| {
            let mut load = || group.load_all(context, &tables, threads);
            match context.logs.zip(log) {
                Some((logs, (connection, tables))) => logs.follow(&connection, &tables, &mut load),
                None => load(),
            }
        });
        Bound { copies, follows, ..bound }
    }
}

impl Group {
    fn load_all(&self, context: &StepContext, tables: &[GroupTable], threads: usize) -> Result<Done, Problem> {
        let names: Vec<String> = tables.iter().map(|table| table.name.clone()).collect();
        let outcomes = context.subtasks.each(&names, threads, &|index, binder| self.bind(binder, &tables[index]))?;
        let rows = outcomes.iter().flatten().sum();
        let failures: Vec<_> =
            names.iter().zip(outcomes).filter_map(|(name, done)| Some((name, done.err()?))).collect();
        let Some((first, problem)) = failures.first().cloned() else {
            return Ok(Done { rows, output: Relation::nothing() });
        };
        let failed = names::show_all(failures.iter().map(|(name, _)| name.as_str()));
        Err(problem.about(format_args!("{} of {} tables failed: {failed}. Table {first}", failures.len(), names.len())))
    }

    /// Few platforms tell tables apart by their case, nor do the folders of Windows and macOS.
    fn refuse_one_target(&self, binder: &mut Binder, tables: &[GroupTable]) {
        let target =
            |name: &str| if self.folder.is_some() { folder_name(name) } else { name.to_owned() }.to_lowercase();
        let named = tables.iter().map(|table| table.name.as_str()).filter(|name| !name.is_empty());
        let Some([first, second]) = names::alike(named, target) else { return };
        let problem = match first == second {
            true => Problem::error(format!("The table {} is listed twice.", names::show(first))).cure("Remove one."),
            false => Problem::error(format!(
                "The tables {} and {} would be loaded into one table.",
                names::show(first),
                names::show(second)
            ))
            .cure("List the tables without one of the two, and load that table under another name with a Database target.")
            .outside(),
        };
        binder.report("tables", problem);
    }

    fn copy(&self, table: &GroupTable) -> TableCopy {
        let folder = self.folder.as_ref().and_then(|folder| folder.under(&table.name).ok());
        let target = || self.target.beside(&table.name).to_string();
        TableCopy {
            source: self.source.beside(&table.name),
            target: folder.map_or_else(target, |folder| folder.table().name),
            mapping: table.mapping.clone(),
            excluded: table.exclude_columns.clone(),
        }
    }

    fn bind(&self, binder: &mut Binder, table: &GroupTable) -> Bound {
        let read = Read {
            delta: ("watermark", table.watermark.clone()),
            filter: table.filter.clone(),
            excluded: table.exclude_columns.clone(),
            is_one_of_many: true,
            changes: self.changes,
            ..Read::new("name", Origin::Table(self.source.beside(&table.name)))
        };
        let Some(extraction) = read.bind(binder, &self.peer, &table.reading.or(&self.reading)) else {
            return Bound::unknown();
        };
        let name = if let Origin::Table(found) = &extraction.origin { &found.name } else { &table.name };
        let keys = table.keys.clone().or(Some(extraction.primary_key()).filter(|keys| !keys.is_empty()));
        if extraction.filter.is_some() && keys.as_ref().is_none_or(Vec::is_empty) && extraction.described.exists() {
            let problem = Problem::error("A table with a filter is merged by its keys, and this one has none.");
            binder.report("keys", problem.cure("Choose the columns that identify a row.").outside());
        }
        let load = Load::new(binder, self.target.beside(name), table.writing.or(&self.writing));
        let is_reloaded = (extraction.delta.is_none() && !extraction.follows_log
            || table.truncate.unwrap_or(self.truncate))
            && extraction.filter.is_none();
        let WriteSettings { sort_by, partition_by, distribute_by, .. } = &table.writing;
        let shares_layout = sort_by.is_none() && partition_by.is_none() && distribute_by.is_none();
        let load = Load {
            setting: "name",
            shares_layout,
            keys,
            truncate: is_reloaded,
            mapping: table.mapping.clone(),
            ..load
        };
        match self.folder.as_ref().map(|folder| binder.ok("name", folder.under(name))) {
            Some(Some(folder)) => Load { gives_content: false, ..load }.bind_into(binder, folder, Some(extraction)),
            Some(None) => Bound::unknown(),
            None => load.bind_stream(binder, extraction),
        }
    }
}
