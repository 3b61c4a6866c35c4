//! A connection's schemas, tables and columns, and the first rows of a table.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_connect::traits::{ReadRequest, Source};
use tutti_model::ml::Training;
use tutti_model::{Cancel, DataType, Problem, Rows, TableName, limits, names};
use tutti_sql::extraction::{Extraction, Origin};
use tutti_sql::{Table, TableColumn, TableKind, Vendor};

use super::browse_files::browse_files;
use crate::project::link::Link;
use crate::project::stores::{has_folders, is_store};
use crate::project::tables::{catalogs, tables_in, tables_of, users_tables};
use crate::project::{Project, metadata};

const LISTED_TRAININGS: usize = 200;
/// Browsed in the place of a connection, it is the project's folder.
const THIS_MACHINE: &str = ".";
/// Ends the path of another catalog and of its schemas, which could else be taken for a schema and a table.
pub const CATALOG_END: &str = ".";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum NodeKind {
    Catalog,
    Schema,
    Table,
    View,
    Column,
    Folder,
    File,
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct BrowseNode {
    pub name: String,
    pub kind: NodeKind,
    /// Its own name after those of its parents, as a job spells a table's.
    pub path: String,
    /// A column's, as its database spells it.
    #[serde(rename = "type")]
    pub native_type: Option<String>,
    /// A column is part of the primary key.
    pub key: bool,
    /// A file's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, as = "Option<f64>")]
    pub bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub modified: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct Listing {
    pub nodes: Vec<BrowseNode>,
    /// Why the nodes are the stored ones.
    pub offline: Option<Problem>,
}

pub(crate) fn node(kind: NodeKind, name: &str, path: String) -> BrowseNode {
    BrowseNode { name: name.to_owned(), kind, path, native_type: None, key: false, bytes: None, modified: None }
}

fn schema_node(name: &str) -> BrowseNode {
    node(NodeKind::Schema, name, TableName::new(None, name).to_string())
}

fn table_node((table, kind): &(TableName, TableKind)) -> BrowseNode {
    let path = table.to_string();
    node(if *kind == TableKind::View { NodeKind::View } else { NodeKind::Table }, &table.name, path)
}

fn column_nodes(table: &Table) -> Vec<BrowseNode> {
    let column_node = |column: &TableColumn| BrowseNode {
        native_type: column.shown_type(),
        key: column.flags.key,
        ..node(NodeKind::Column, &column.name, format!("{}.{}", table.name, TableName::new(None, &column.name)))
    };
    table.columns.iter().map(column_node).collect()
}

/// The names in a path, which has dots between them.
pub(crate) fn parts(path: Option<&str>) -> Result<Vec<String>, Problem> {
    let name = path.filter(|path| !matches!(path.trim(), "" | "/")).map(str::parse::<TableName>).transpose()?;
    Ok(name.iter().flat_map(TableName::parts).map(str::to_owned).collect())
}

fn existing(source: &mut dyn Source, name: &TableName) -> Result<Table, Problem> {
    let table = source.table(name)?;
    if table.exists() {
        return Ok(table);
    }
    let others = tables_in(source, &table.name)?;
    let cure = names::suggest(&name.name, others.iter().map(|(other, _)| other.name.as_str()), "tables");
    Err(Problem::error(format!("There is no table or view {}.", names::show(&name.to_string()))).cure(cure).outside())
}

/// The schemas of another catalog, or the tables of one of those. `None` if the path starts with no such catalog.
fn in_catalog(source: &mut dyn Source, parts: &[String]) -> Result<Option<Vec<BrowseNode>>, Problem> {
    let Some(tables) = tables_of(source, &parts[0])? else { return Ok(None) };
    let is_in = |table: &TableName, wanted: &str| {
        table.schema.as_ref().is_some_and(|own| names::same_ignoring_case(own, wanted))
    };
    if let [_, schema] = parts {
        return Ok(Some(tables.iter().filter(|(table, _)| is_in(table, schema)).map(table_node).collect()));
    }
    let schema = |(table, _): &(TableName, TableKind)| {
        let name = table.schema.as_deref()?;
        Some(node(NodeKind::Schema, name, format!("{}{CATALOG_END}", TableName::new(table.catalog.as_deref(), name))))
    };
    let mut schemas = Vec::from_iter(tables.iter().filter_map(schema));
    schemas.dedup_by(|a, b| a.path == b.path);
    Ok(Some(schemas))
}

/// Gives `work` a connection that only reads.
fn with_source<T>(
    project: &Project,
    connection: &str,
    cancel: &Cancel,
    work: impl FnOnce(&mut dyn Source, &Link) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let link = Link::new(project, connection)?;
    link.read(cancel, &|_| {}).and_then(|mut source| work(&mut *source, &link)).map_err(Problem::outside)
}

/// The children of a path: schemas at the top, a schema's tables, a table's columns, or what is in a store's folder.
pub fn browse_connection(
    project: &Project,
    connection: &str,
    path: Option<&str>,
    cancel: &Cancel,
) -> Result<Listing, Problem> {
    let store = Some(connection).filter(|name| *name != THIS_MACHINE);
    let is_folder = path.is_some_and(|path| path.len() > 1 && (path.starts_with('/') || path.contains(":/")));
    let has_files = |own| is_store(&own) || (is_folder && has_folders(&own));
    if store.is_none() || has_files(project.connections().get(connection)?) {
        return Ok(Listing { nodes: browse_files(project, store, path.unwrap_or_default(), cancel)?, offline: None });
    }
    let starts_with_catalog = path.is_some_and(|path| path.ends_with(CATALOG_END));
    let mut parts = parts(path.map(|path| path.strip_suffix(CATALOG_END).unwrap_or(path)))?;
    let listed = with_source(project, connection, cancel, |source, link| {
        let schemas = source.schemas()?;
        let is_schema = |name: &String| schemas.iter().any(|schema| names::same_ignoring_case(schema, name));
        // The connection's database is its own catalog, which a path may start with.
        if parts.first().is_some_and(|first| Some(first) == link.database.as_ref() && !is_schema(first)) {
            parts.remove(0);
        }
        if matches!(parts.len(), 1 | 2)
            && (starts_with_catalog || !is_schema(&parts[0]))
            && let Some(nodes) = in_catalog(source, &parts)?
        {
            return Ok(nodes);
        }
        match TableName::from_parts(parts.clone()) {
            None => {
                // A user who may not list them still has the schemas.
                let others = catalogs(source).unwrap_or_default().into_iter();
                let others = others.map(|name| {
                    node(NodeKind::Catalog, &name, format!("{}{CATALOG_END}", TableName::new(None, &name)))
                });
                Ok(schemas.iter().map(|name| schema_node(name)).chain(others).collect())
            }
            Some(name)
                if parts.len() == 1
                    && (is_schema(&parts[0]) || !source.table(&name).is_ok_and(|table| table.exists())) =>
            {
                Ok(tables_in(source, &TableName::new(Some(&parts[0]), ""))?.iter().map(table_node).collect())
            }
            Some(name) => Ok(column_nodes(&existing(source, &name)?)),
        }
    });
    let problem = match listed {
        Err(problem) if problem.is_outage => problem,
        other => return other.map(|nodes| Listing { nodes, offline: None }),
    };
    let tables = stored_tables(project, connection)?;
    let mut nodes: Vec<BrowseNode> = match parts.as_slice() {
        [] => tables.iter().filter_map(|table| table.name.schema.as_deref()).map(schema_node).collect(),
        [schema] => tables
            .iter()
            .filter(|table| table.name.schema.as_ref() == Some(schema))
            .map(|table| table_node(&(TableName { catalog: None, ..table.name.clone() }, table.kind)))
            .collect(),
        [.., schema, name] => tables
            .iter()
            .find(|table| table.name.may_be(&TableName::new(Some(schema), name)))
            .map(column_nodes)
            .unwrap_or_default(),
    };
    nodes.dedup_by(|a, b| a.path == b.path);
    if nodes.is_empty() { Err(problem) } else { Ok(Listing { nodes, offline: Some(problem) }) }
}

/// A topic's trainings, or those of all topics, from the latest on.
pub fn list_trainings(
    project: &Project,
    connection: &str,
    topic: Option<&str>,
    cancel: &Cancel,
) -> Result<Vec<Training>, Problem> {
    topic.map(tutti_model::ml::check_topic).transpose()?;
    let link = Link::new(project, connection)?;
    let elsewhere = || {
        Problem::error(format!("Topics are kept on Spark, and {connection} is {}.", link.vendor))
            .cure("Choose a Spark connection.")
    };
    let mut driver =
        (link.vendor == Vendor::SPARK).then(|| link.open(None, cancel, &|_| {})).ok_or_else(elsewhere)??;
    driver.machine_learning().ok_or_else(elsewhere)?.trainings(topic, LISTED_TRAININGS).map_err(Problem::outside)
}

/// In the order of their names.
fn stored_tables(project: &Project, connection: &str) -> Result<Vec<Table>, Problem> {
    let stored = project.store.metadata::<Table>(&project.connections().get(connection)?.name)?;
    let mut tables: Vec<Table> =
        stored.into_iter().map(|(_, table)| table).filter(|table| !metadata::is_query(table)).collect();
    tables.sort_by(|a, b| a.name.cmp(&b.name));
    tables.dedup_by(|a, b| a.name == b.name);
    Ok(tables)
}

/// Every table and view: the stored ones, if the server cannot be reached.
pub fn all_tables(project: &Project, connection: &str, cancel: &Cancel) -> Result<Vec<BrowseNode>, Problem> {
    let tables = with_source(project, connection, cancel, |source, _| users_tables(source)).or_else(|problem| {
        let stored: Vec<_> = stored_tables(project, connection)?
            .into_iter()
            .map(|table| (TableName { catalog: None, ..table.name }, table.kind))
            .collect();
        if stored.is_empty() { Err(problem) } else { Ok(stored) }
    });
    Ok(tables?.iter().map(table_node).collect())
}

/// The schema of a table whose name has none.
pub fn default_schema(project: &Project, connection: &str, cancel: &Cancel) -> Result<String, Problem> {
    with_source(project, connection, cancel, |source, _| crate::project::tables::find_schema(source, None))
}

/// The columns of a table or a query, which are stored too.
pub fn describe_origin(
    project: &Project,
    connection: &str,
    origin: &Origin,
    cancel: &Cancel,
) -> Result<Table, Problem> {
    let live = with_source(project, connection, cancel, |source, link| {
        let table = match origin {
            Origin::Table(name) => existing(source, name)?,
            query => metadata::describe(source, query)?,
        };
        project.metadata().remember(&link.connection.name, &metadata::key_of(origin), &table);
        Ok(table)
    });
    live.or_else(|problem| {
        let stored = project.store.metadata(&project.connections().get(connection)?.name)?;
        metadata::find(&stored, &metadata::key_of(origin)).cloned().ok_or(problem)
    })
}

pub fn preview_table(
    project: &Project,
    connection: &str,
    name: &TableName,
    limit: usize,
    cancel: &Cancel,
) -> Result<Rows, Problem> {
    let limit = limit.min(limits::PREVIEW_ROWS);
    with_source(project, connection, cancel, |source, link| {
        let mut table = existing(source, name)?;
        // To measure a column would read every row.
        for column in table.columns.iter_mut().filter(|column| column.data_type.is_none()) {
            column.data_type = Some(DataType::TEXT);
        }
        let extraction = Extraction::of(connection, link.vendor, Origin::Table(name.clone()), table);
        let request = ReadRequest::first(&extraction, limit as u64 + 1);
        if !link.vendor.has_sql() {
            return source.rows(&request, limit).or_else(|problem| {
                let mut table = extraction.described.clone();
                table.outgrow(problem.outgrown.clone(), true);
                let wider = Extraction::of(connection, link.vendor, extraction.origin.clone(), table);
                if problem.outgrown.is_empty() {
                    Err(problem)
                } else {
                    source.rows(&ReadRequest::first(&wider, limit as u64 + 1), limit)
                }
            });
        }
        if link.vendor.platform().is_some() {
            return source.rows(&request, limit);
        }
        // These may hold values that their types do not allow, which a preview is there to show.
        let typed = (link.vendor != Vendor::Sqlite).then(|| link.read(cancel, &|_| {})?.rows(&request, limit));
        let mut as_stored =
            || Ok(Rows { columns: extraction.columns.clone(), ..source.query(&request.text(), limit)? });
        typed.and_then(Result::ok).map_or_else(&mut as_stored, Ok)
    })
}
