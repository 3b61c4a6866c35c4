//! What tables a DuckDB database has.

use tutti_model::{DataType, Problem, TableName, names};
use tutti_sql::{Platform, Reference, Table, TableKind};

use super::{Duck, declared_length, types};
use crate::traits::Database;

fn kind(table_type: &str) -> TableKind {
    if table_type == "VIEW" { TableKind::View } else { TableKind::Table }
}

impl Duck {
    pub(super) fn list_tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        let sql = "SELECT table_schema, table_name, table_type FROM information_schema.tables \
                   WHERE table_catalog = current_database() ORDER BY 1, 2";
        Ok(self.texts(sql)?.iter().map(|row| (TableName::new(Some(&row[0]), &row[1]), kind(&row[2]))).collect())
    }

    pub(super) fn find_table(&mut self, wanted: &TableName) -> Result<Table, Problem> {
        let dialect = Platform::DuckDb.dialect();
        let schemas =
            self.texts("SELECT database_name, schema_name, database_name = current_database() FROM duckdb_schemas()")?;
        let own = schemas.iter().find(|row| row[2] == "true").map(|row| row[0].clone()).unwrap_or_default();
        let (catalog, schema) = (wanted.catalog.as_ref().unwrap_or(&own), wanted.schema.as_deref().unwrap_or("main"));
        let known: Vec<&str> =
            schemas.iter().filter(|row| row[0].eq_ignore_ascii_case(catalog)).map(|row| row[1].as_str()).collect();
        let found = names::find(schema, known.iter().copied())?.map(|index| known[index]);
        let schema = found.unwrap_or(schema);
        // A schema that has a database's name is ambiguous without its catalog.
        let needs_catalog = wanted.catalog.is_some() || schemas.iter().any(|row| row[0].eq_ignore_ascii_case(schema));
        let name =
            TableName { catalog: needs_catalog.then(|| catalog.clone()), ..TableName::new(Some(schema), &wanted.name) };
        let mut table = Table { schema_exists: found.is_some(), ..Table::new(name, TableKind::Missing) };
        if !table.schema_exists {
            return Ok(table);
        }
        let place = format!(
            "lower(database_name) = lower({}) AND schema_name = {}",
            dialect.text(catalog),
            dialect.text(schema)
        );
        let named = |column: &str| format!("{place} AND lower({column}) = lower({})", dialect.text(&wanted.name));
        // Each of these functions goes through the whole catalog, which takes long where there are thousands of tables.
        let mut alike =
            self.texts(&format!("SELECT table_name, 'TABLE', sql FROM duckdb_tables() WHERE {}", named("table_name")))?;
        if alike.iter().all(|row| row[0] != wanted.name) {
            alike.extend(
                self.texts(&format!("SELECT view_name, 'VIEW', '' FROM duckdb_views() WHERE {}", named("view_name")))?,
            );
        }
        let Some(index) = names::find(&wanted.name, alike.iter().map(|row| row[0].as_str()))? else { return Ok(table) };
        (table.name.name, table.kind) = (alike[index][0].clone(), kind(&alike[index][1]));
        let definition = &alike[index][2];
        if table.kind == TableKind::Table && (definition.contains("PRIMARY KEY") || definition.contains("UNIQUE")) {
            let keys = self.texts(&format!(
        "SELECT constraint_name, schema_name, table_name, unnest(constraint_column_names), unnest(referenced_column_names) \
         FROM duckdb_constraints() WHERE {}",
        named("referenced_table")
    ))?;
            table.references = Reference::all(&keys);
        }
        let comments = match definition.contains("VARCHAR") {
            false => Vec::new(),
            true => self.texts(&format!(
                "SELECT column_name, comment FROM duckdb_columns() WHERE {} AND comment LIKE 'VARCHAR(%'",
                named("table_name")
            ))?,
        };
        for row in self.texts(&format!("DESCRIBE {}", dialect.table(&table.name)))? {
            let mut column = types::column(&row[0], &row[1]);
            column.flags.key = row[3] == "PRI";
            column.flags.identity = row[4].starts_with("nextval(");
            column.flags.has_default = !row[4].is_empty();
            let sequence = row[4].strip_prefix("nextval('").and_then(|rest| rest.strip_suffix("')"));
            column.sequence = sequence
                .filter(|_| column.data_type.is_some_and(DataType::is_integer))
                .map(|name| name.replace("''", "'"));
            // Only the table's definition tells these.
            let is_followed_by = |words: &str| {
                let starts = [dialect.quote(&row[0]), row[0].clone()].map(|name| format!("{name} {} {words}", row[1]));
                starts
                    .iter()
                    .any(|start| ["(", ", "].iter().any(|before| definition.contains(&format!("{before}{start}"))))
            };
            column.flags.generated = is_followed_by("GENERATED ALWAYS");
            if is_followed_by("COLLATE") {
                column.read = Some("({0} COLLATE \"binary\")".into());
            }
            let declared = comments.iter().find(|comment| comment[0] == row[0] && row[1] == "VARCHAR");
            column.data_type = declared.and_then(|comment| declared_length(&comment[1])).or(column.data_type);
            column.native = declared.map(|comment| comment[1].clone()).or(column.native);
            table.columns.push(column);
        }
        Ok(table)
    }
}
