//! What tables a cluster has, and Spark's types as Tutti's.

use std::collections::HashMap;

use tutti_model::{DataType, Problem, TableName};
use tutti_sql::dialect::spark::traits;
use tutti_sql::{Table, TableColumn, TableKind};

use super::{Spark, dialect};
use crate::traits::Database;

/// `comment` may hold the type that Tutti has created it for.
pub(super) fn column(name: &str, native: &str, comment: &str) -> TableColumn {
    let converted = |data_type: DataType, read: &str, write: String| TableColumn {
        read: Some(read.into()),
        write: Some(write),
        ..TableColumn::new(name, data_type)
    };
    let cast_back = || format!("CAST({{0}} AS {native})");
    let noted = comment
        .parse::<DataType>()
        .ok()
        .filter(|noted| noted.to_string() == comment && dialect().type_name(*noted) == "STRING");
    let mut column = match native.split(['(', '<', ' ']).next().unwrap_or_default() {
        "string" if native == "string" => TableColumn::new(name, noted.unwrap_or(DataType::TEXT)),
        "string" => converted(DataType::TEXT, "{0} COLLATE UTF8_BINARY", "{0}".into()),
        // Its padding is not part of the value.
        "char" => TableColumn {
            write: None,
            ..converted(native.parse().unwrap_or(DataType::TEXT), "rtrim({0})", String::new())
        },
        "float" => TableColumn::new(name, DataType::Real),
        "timestamp" => TableColumn::new(name, DataType::TimestampTz),
        "timestamp_ntz" => TableColumn::new(name, DataType::Timestamp),
        "tinyint" => converted(DataType::SmallInt, "CAST({0} AS SMALLINT)", cast_back()),
        "array" | "map" | "struct" => converted(
            DataType::Json,
            "to_json({0})",
            format!("from_json({{0}}, {}, map('mode', 'FAILFAST'))", dialect().text(native)),
        ),
        "variant" => converted(DataType::Json, "to_json({0})", "parse_json({0})".into()),
        "time" => converted(DataType::TEXT, "CAST({0} AS STRING)", cast_back()),
        _ => native.parse().map_or_else(
            |_| converted(DataType::TEXT, "CAST({0} AS STRING)", cast_back()),
            |known: DataType| TableColumn::new(name, known),
        ),
    };
    column.flags.identity = comment == "IDENTITY";
    column.declared_as(native)
}

fn is_missing(problem: &Problem) -> bool {
    ["[TABLE_OR_VIEW_NOT_FOUND]", "[SCHEMA_NOT_FOUND]"].iter().any(|class| problem.cause.starts_with(class))
}

/// What `DESCRIBE` says.
pub(super) struct Described {
    pub columns: Vec<TableColumn>,
    /// By the names of its lines and of its sections.
    details: HashMap<String, String>,
}

impl Described {
    pub fn get(&self, name: &str) -> &str {
        self.details.get(name).map_or("", String::as_str)
    }

    /// Its rows are plain files in one folder, and not those of a format with a log.
    pub fn is_plain(&self) -> bool {
        ["parquet", "orc", "csv", "json", "avro", "text", "hive"].contains(&&*self.get("Provider").to_lowercase())
    }
}

/// A schema, as a table's name without its last part.
pub(super) fn schema_of(table: &TableName) -> String {
    table.catalog.iter().chain(&table.schema).map(|part| dialect().quote(part)).collect::<Vec<_>>().join(".")
}

impl Spark {
    pub(super) fn describe_table(&mut self, name: &TableName) -> Result<Option<Described>, Problem> {
        let rows = match self.texts(&format!("DESCRIBE TABLE EXTENDED {}", dialect().table(name))) {
            Err(problem) if is_missing(&problem) => return Ok(None),
            rows => rows?,
        };
        let (columns, details) = rows.split_at(rows.iter().position(|row| row[1].is_empty()).unwrap_or(rows.len()));
        let partitions = details.iter().skip_while(|row| row[0] != "# Partition Information").skip(2);
        let partitions = Vec::from_iter(partitions.take_while(|row| !row[1].is_empty()).map(|row| &row[0]));
        let described = |row: &Vec<String>| {
            let mut column = column(&row[0], &row[1], &row[2]);
            column.flags.partition = partitions.contains(&&row[0]);
            column
        };
        Ok(Some(Described {
            columns: columns.iter().map(described).collect(),
            details: details.iter().map(|row| (row[0].clone(), row[1].clone())).collect(),
        }))
    }

    /// The catalog and the schema that the session started with.
    pub(super) fn home(&mut self) -> Result<TableName, Problem> {
        if self.home.schema.is_none() {
            let current = self.texts("SHOW CURRENT NAMESPACE")?.concat();
            self.home.schema = current.get(1).cloned().filter(|schema| !schema.is_empty()).or(Some("default".into()));
        }
        Ok(self.home.clone())
    }

    pub(super) fn find_table(&mut self, wanted: &TableName) -> Result<Table, Problem> {
        let home = self.home()?;
        let name = TableName {
            catalog: wanted.catalog.clone().or(home.catalog),
            schema: wanted.schema.clone().or(home.schema),
            name: wanted.name.clone(),
        };
        // Another session may have changed its files or its folder.
        let described = match self.execute(&format!("REFRESH TABLE {}", dialect().table(&name))) {
            Err(problem) if is_missing(&problem) => None,
            refreshed => refreshed.and_then(|_| self.describe_table(&name))?,
        };
        let Some(described) = described else { return Ok(Table::new(name, TableKind::Missing)) };
        let is_fixed = described.get("Type") != "MANAGED" || described.details.contains_key("# Partition Information");
        let held =
            [(!described.is_plain(), traits::MERGES), (is_fixed, traits::FIXED), (self.may_tear, traits::MAY_TEAR)];
        let traits = held.into_iter().filter(|(is_held, _)| *is_held).map(|(_, name)| name.to_owned()).collect();
        let kind = if described.get("Type").contains("VIEW") { TableKind::View } else { TableKind::Table };
        Ok(Table { columns: described.columns, schema_exists: true, traits, ..Table::new(name, kind) })
    }

    pub(super) fn list_schemas(&mut self) -> Result<Vec<String>, Problem> {
        let home = self.home()?;
        let mut schemas = self
            .texts(&format!(
                "SHOW SCHEMAS{}",
                home.catalog.iter().map(|own| format!(" IN {}", dialect().quote(own))).collect::<String>()
            ))?
            .concat();
        schemas.iter_mut().for_each(|schema| *schema = schema.trim_matches('`').to_owned());
        schemas.sort_by_key(|schema| Some(schema) != home.schema.as_ref());
        Ok(schemas)
    }

    /// The tables or the views of a schema whose names match a pattern.
    pub(super) fn shown(&mut self, what: &str, schema: &TableName, pattern: &str) -> Result<Vec<TableName>, Problem> {
        let rows = match self.texts(&format!("SHOW {what} IN {} LIKE {}", schema_of(schema), dialect().text(pattern))) {
            Err(problem) if is_missing(&problem) => Vec::new(),
            rows => rows?,
        };
        Ok(rows
            .iter()
            .filter(|row| row[2] != "true")
            .map(|row| TableName { name: row[1].clone(), ..schema.clone() })
            .collect())
    }

    pub(super) fn all_schemas(&mut self) -> Result<Vec<TableName>, Problem> {
        Ok(self
            .list_schemas()?
            .into_iter()
            .map(|schema| TableName { schema: Some(schema), ..self.home.clone() })
            .collect())
    }

    /// `SHOW CATALOGS` has only those that the session has used, so the others come from its settings.
    pub(super) fn list_catalogs(&mut self) -> Result<Vec<String>, Problem> {
        let own = self.texts("SHOW CURRENT NAMESPACE")?.concat().into_iter().next();
        let named = |row: Vec<String>| {
            Some(row[0].strip_prefix("spark.sql.catalog.")?.to_owned()).filter(|name| !name.contains('.'))
        };
        let mut all = std::collections::BTreeSet::from_iter(self.texts("SHOW CATALOGS")?.concat());
        all.extend(self.texts("SET")?.into_iter().filter_map(named));
        let own = self.home()?.catalog.or(own);
        Ok(all.into_iter().filter(|name| Some(name) != own.as_ref()).collect())
    }

    pub(super) fn list_tables_of(&mut self, catalog: &str) -> Result<Vec<(TableName, TableKind)>, Problem> {
        let schemas = self.texts(&format!("SHOW SCHEMAS IN {}", dialect().quote(catalog)))?.concat();
        let place = |schema: &String| TableName {
            catalog: Some(catalog.into()),
            ..TableName::new(Some(schema.trim_matches('`')), "")
        };
        self.tables_in(schemas.iter().map(place).collect())
    }

    pub(super) fn list_tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.all_schemas().and_then(|schemas| self.tables_in(schemas))
    }

    fn tables_in(&mut self, schemas: Vec<TableName>) -> Result<Vec<(TableName, TableKind)>, Problem> {
        let mut all = Vec::new();
        for schema in schemas {
            // Not every catalog has views.
            let views = self.shown("VIEWS", &schema, "*").unwrap_or_default();
            let kind = |table: &TableName| if views.contains(table) { TableKind::View } else { TableKind::Table };
            all.extend(
                self.shown("TABLES", &schema, "*")?
                    .into_iter()
                    .map(|table| (TableName { catalog: None, ..table.clone() }, kind(&table))),
            );
        }
        Ok(all)
    }
}
