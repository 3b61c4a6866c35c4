//! The columns of tables and source queries as they were last seen, by which jobs are edited offline.

use tutti_connect::traits::Source;
use tutti_model::{Column, Problem, TableName};
use tutti_sql::extraction::Origin;
use tutti_sql::{Table, TableKind, Vendor};
use tutti_store::WriteKey;

use super::{Project, locks};

/// The schema under which queries are stored. No table that is asked for has an empty one.
const QUERIES: &str = "";

/// The name under which an origin is stored.
pub fn key_of(origin: &Origin) -> TableName {
    match origin {
        Origin::Table(name) => name.clone(),
        Origin::Query { typed, .. } | Origin::Documents { typed, .. } => {
            TableName::new(Some(QUERIES), &format!("query {}", locks::digest(typed)))
        }
        Origin::Web(request) => TableName::new(Some(QUERIES), &format!("request {}", locks::digest(&request.typed))),
    }
}

pub fn is_query(table: &Table) -> bool {
    table.name.schema.as_deref() == Some(QUERIES)
}

/// What was stored under this name, or else the one table that it may mean.
pub fn find<'s>(stored: &'s [(String, Table)], name: &TableName) -> Option<&'s Table> {
    let spelled = name.to_string();
    let mut alike = stored.iter().map(|(_, table)| table).filter(|table| table.name.may_be(name));
    let only = || alike.next().filter(|first| alike.all(|other| other.name == first.name));
    stored.iter().find(|(asked, _)| *asked == spelled).map(|(_, table)| table).or_else(only)
}

/// An origin with the types that are declared.
pub fn describe(source: &mut dyn Source, origin: &Origin) -> Result<Table, Problem> {
    match origin {
        Origin::Table(name) => source.table(name),
        query => Ok(Table { columns: source.describe(query)?, ..Table::new(key_of(query), TableKind::View) }),
    }
}

/// Gives every column a type, which may take a look at all the rows.
pub fn measure(source: &mut dyn Source, origin: &Origin, table: &mut Table) -> Result<(), Problem> {
    let found = Origin::Table(table.name.clone());
    let origin = if is_query(table) { origin } else { &found };
    let had_no_type: Vec<bool> = table.columns.iter().map(|column| column.data_type.is_none()).collect();
    source.measure(origin, &mut table.columns)?;
    // A cast would round a value that has come since. Without one, such a value is refused.
    table
        .columns
        .iter_mut()
        .zip(had_no_type)
        .filter(|(_, had_none)| *had_none)
        .for_each(|(column, _)| column.read = None);
    Ok(())
}

/// Tries again when a read has found that its inferred types were too narrow, and has stored better ones.
pub fn with_wider_types<T>(mut attempt: impl FnMut() -> Result<T, Problem>) -> Result<T, Problem> {
    // Each of a step's sources may find that, and one that is being written may do so again.
    let is_final =
        |outcome: &Result<T, Problem>| outcome.as_ref().err().is_none_or(|problem| problem.outgrown.is_empty());
    (0..8).map(|_| attempt()).find(is_final).unwrap_or_else(attempt)
}

/// No table's record has an empty target.
fn found_key<'k>(job: &'k str, step: &'k str) -> WriteKey<'k> {
    WriteKey { job, instance: "", step, target: String::new() }
}

pub struct Metadata<'a> {
    pub(super) project: &'a Project,
}

impl Metadata<'_> {
    /// Widens inferred types to those that earlier reads have needed, so that they are not found again by every run.
    pub(crate) fn recall_types(
        &self,
        connection: &str,
        vendor: Vendor,
        origin: &Origin,
        table: &mut Table,
    ) -> Result<(), Problem> {
        if vendor != Vendor::MongoDb && table.columns.iter().all(|column| !column.flags.inferred) {
            return Ok(());
        }
        let stored = self.project.store.metadata::<Table>(connection)?;
        let Some(earlier) = find(&stored, &key_of(origin)).filter(|_| table.exists()) else { return Ok(()) };
        let inferred = |table: &Table| -> Vec<Column> {
            table
                .columns
                .iter()
                .filter(|column| column.flags.inferred)
                .map(|column| Column::new(column.stored_name(), column.data_type))
                .collect()
        };
        if vendor == Vendor::MongoDb && !inferred(earlier).is_empty() {
            // Its fields keep their order and their names, also those that no document has now.
            let sampled = inferred(table);
            table.columns = earlier.columns.clone();
            table.outgrow(sampled, true);
        }
        table.outgrow(inferred(earlier), false);
        Ok(())
    }

    /// The columns that a step has found in its last run or preview, beyond those that it could foretell.
    pub(crate) fn found_columns(&self, job: &str, step: &str) -> Vec<Column> {
        let record = self.project.store.write_record(&found_key(job, step)).ok().flatten();
        record.and_then(|record| serde_json::from_str(&record).ok()).unwrap_or_default()
    }

    pub(crate) fn remember_found(&self, job: &str, step: &str, columns: &[Column]) {
        let record = serde_json::json!(columns).to_string();
        if let Err(problem) = self.project.store.put_write_record(&found_key(job, step), &record) {
            tracing::warn!("{problem}");
        }
    }

    /// Keeps a table's columns for editing offline. Work goes on without that.
    pub(crate) fn remember(&self, connection: &str, asked: &TableName, table: &Table) {
        if let Err(problem) =
            self.project.store.put_metadata(connection, asked, &table.name, table.exists().then_some(table))
        {
            tracing::warn!("{problem}");
        }
    }
}
