//! What tables a Snowflake account has, and its types as Tutti's. `SHOW` and `DESCRIBE` wake no warehouse.

use serde_json::Value;
use tutti_model::{DataType, Problem, TableName, names};
use tutti_sql::dialect::snowflake_names::{UPPER_CASE, naming, stored};
use tutti_sql::dialect::snowflake_traits as traits;
use tutti_sql::{Table, TableColumn, TableKind};

use super::session::text;
use super::{Snowflake, dialect};

/// A column that Snowflake has under this name and type. `comment` may hold what Tutti has created it as.
fn column(stored_name: &str, native: &str, comment: &str) -> TableColumn {
    let (name, noted) = (naming(stored_name), |note: &str| comment.split(", ").any(|part| part == note));
    let is_lower_case = name.starts_with('"') && name != stored_name;
    let shown = if is_lower_case || noted(UPPER_CASE) { stored_name } else { &name };
    let plain = |data_type: DataType| TableColumn::new(shown, data_type);
    let converted = |data_type: DataType, read: &str, write: Option<String>| TableColumn {
        read: Some(read.into()),
        write,
        ..plain(data_type)
    };
    let among = |types: &[DataType], usual: DataType| {
        plain(types.iter().copied().find(|own| noted(&own.to_string())).unwrap_or(usual))
    };
    let (bare, size) =
        (native.split(['(', ' ']).next().unwrap_or_default(), native.split(['(', ')']).nth(1).unwrap_or_default());
    // It would cut further decimals in silence.
    let timed = |column: TableColumn| match size.parse::<u8>() {
        Ok(..6) => TableColumn { write: Some(format!("CAST({{0}} AS {native})")), is_narrower: true, ..column },
        Ok(6) => column,
        _ => {
            let family = if bare == "TIMESTAMP_TZ" { "TIMESTAMP_LTZ" } else { bare };
            TableColumn { cut: Some(format!("CAST({{0}} AS {family}(6))")), ..column }
        }
    };
    let column = match bare {
        "NUMBER" if size == "38,0" => {
            among(&[DataType::SmallInt, DataType::Integer, DataType::BigInt], DataType::Decimal(38, 0))
        }
        "FLOAT" => among(&[DataType::Real], DataType::Double),
        "VARCHAR" if native.contains("COLLATE") => {
            converted(format!("VARCHAR({size})").parse().unwrap_or(DataType::TEXT), "COLLATE({0}, '')", None)
        }
        "VARCHAR" => among(&[DataType::Uuid, DataType::Json], native.parse().unwrap_or(DataType::TEXT)),
        "BINARY" => plain(DataType::Binary),
        "TIME" => timed(plain(DataType::Time)),
        "TIMESTAMP_NTZ" => timed(plain(DataType::Timestamp)),
        "TIMESTAMP_LTZ" => timed(plain(DataType::TimestampTz)),
        "TIMESTAMP_TZ" => timed(converted(DataType::TimestampTz, "CAST({0} AS TIMESTAMP_LTZ)", None)),
        "VARIANT" | "OBJECT" | "ARRAY" | "MAP" | "VECTOR" => {
            let read = if bare == "VECTOR" { "to_json(CAST({0} AS ARRAY))" } else { "to_json(CAST({0} AS VARIANT))" };
            converted(DataType::Json, read, Some(format!("CAST(parse_json({{0}}) AS {native})")))
        }
        "GEOGRAPHY" | "GEOMETRY" => converted(DataType::TEXT, "st_asewkt({0})", Some(format!("to_{bare}({{0}})"))),
        "UUID" => converted(DataType::Uuid, "CAST({0} AS VARCHAR)", Some("CAST({0} AS UUID)".into())),
        _ => native.parse().map_or_else(
            |_| converted(DataType::TEXT, "CAST({0} AS VARCHAR)", Some(format!("CAST({{0}} AS {native})"))),
            plain,
        ),
    };
    TableColumn { stored_name: is_lower_case.then(|| name.clone()), ..column.declared_as(native) }
}

/// The columns of an answer.
pub(super) fn answered(data: &Value) -> Vec<TableColumn> {
    let described = |row: &Value| {
        let native = match text(&row["type"]).to_uppercase().as_str() {
            "FIXED" => format!(
                "NUMBER({},{})",
                row["precision"].as_u64().filter(|digits| *digits > 0).unwrap_or(38),
                row["scale"].as_u64().unwrap_or(0)
            ),
            "REAL" => "FLOAT".into(),
            "TEXT" => row["length"].as_u64().map_or("VARCHAR".into(), |length| format!("VARCHAR({length})")),
            other => other.to_owned(),
        };
        column(text(&row["name"]), &native, "")
    };
    data["rowtype"].as_array().into_iter().flatten().map(described).collect()
}

/// The stored name that a user's means: the one that it is stored as, or else the only one that differs in case.
fn find(wanted: &str, natives: &[Vec<String>]) -> Result<Option<usize>, Problem> {
    names::find(&stored(wanted), natives.iter().map(|row| row[0].as_str()))
}

/// A pattern that a name matches in any case.
fn like(name: &str) -> String {
    dialect().text(&stored(name).replace(|letter: char| !letter.is_ascii_alphanumeric(), "%"))
}

fn kind(native: &str) -> TableKind {
    if native.contains("VIEW") { TableKind::View } else { TableKind::Table }
}

impl Snowflake {
    pub(super) fn database(&self) -> Result<String, Problem> {
        self.database.clone().ok_or_else(|| {
            Problem::error("The connection has no database.")
                .cure("Name one in its URL, as in snowflake://user@account/database.")
                .outside()
        })
    }

    fn schemas_of(&self, database: &str) -> Result<Vec<Vec<String>>, Problem> {
        self.pick(&format!("SHOW TERSE SCHEMAS IN DATABASE {}", dialect().quote(database)), &["name"])
    }

    pub(super) fn list_schemas(&self) -> Result<Vec<String>, Problem> {
        let mut schemas: Vec<String> = self.schemas_of(&self.database()?)?.iter().map(|row| naming(&row[0])).collect();
        schemas.retain(|schema| schema != "information_schema");
        schemas.sort_by_key(|schema| *schema != self.schema);
        Ok(schemas)
    }

    pub(super) fn list_catalogs(&self) -> Result<Vec<String>, Problem> {
        let all = self.pick("SHOW TERSE DATABASES", &["name"])?.into_iter().map(|row| naming(&row[0]));
        Ok(all.filter(|name| self.database.as_ref().is_none_or(|own| stored(own) != stored(name))).collect())
    }

    pub(super) fn list_tables(&self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.list_tables_of(&self.database()?)
    }

    /// `SHOW` ends at 10,000 rows, so a larger database needs its warehouse.
    pub(super) fn list_tables_of(&self, database: &str) -> Result<Vec<(TableName, TableKind)>, Problem> {
        let database = dialect().quote(database);
        let shown = self.pick(&format!("SHOW TERSE OBJECTS IN DATABASE {database}"), &["schema_name", "name", "kind"]);
        let all = format!(
            "SELECT table_schema, table_name, table_type FROM {database}.information_schema.tables ORDER BY 1, 2"
        );
        let rows = shown
            .ok()
            .filter(|rows| rows.len() < 10_000)
            .map_or_else(|| self.pick(&all, &["table_schema", "table_name", "table_type"]), Ok)?;
        let own = rows.iter().filter(|row| !row[0].eq_ignore_ascii_case("information_schema"));
        Ok(own.map(|row| (TableName::new(Some(&naming(&row[0])), &naming(&row[1])), kind(&row[2]))).collect())
    }

    pub(super) fn find_table(&self, wanted: &TableName) -> Result<Table, Problem> {
        let mut name = TableName { schema: wanted.schema.clone().or(Some(self.schema.clone())), ..wanted.clone() };
        if let Some(catalog) = &mut name.catalog {
            let found = self.pick(&format!("SHOW TERSE DATABASES LIKE {}", like(catalog)), &["name"])?;
            let missing = || {
                Problem::error(format!("There is no database {}, or the role may not use it.", names::show(catalog)))
                    .outside()
            };
            *catalog = naming(&found[find(catalog, &found)?.ok_or_else(missing)?][0]);
        }
        let database = name.catalog.clone().map_or_else(|| self.database(), Ok)?;
        let schemas = self.schemas_of(&database)?;
        let Some(index) = find(name.schema.as_deref().unwrap_or_default(), &schemas)? else {
            return Ok(Table::new(name, TableKind::Missing));
        };
        let schema = name.schema.insert(naming(&schemas[index][0]));
        let place =
            format!("LIKE {} IN SCHEMA {}.{}", like(&wanted.name), dialect().quote(&database), dialect().quote(schema));
        let shown = |what: &str| self.pick(&format!("SHOW {what} {place}"), &["name", "kind", "automatic_clustering"]);
        // Only the first tells how a table is kept.
        let mut tables = shown("TABLES")?;
        if !tables.iter().any(|table| table[0] == stored(&wanted.name)) {
            let others =
                shown("TERSE OBJECTS")?.into_iter().filter(|other| tables.iter().all(|table| table[0] != other[0]));
            tables.extend(others.collect::<Vec<_>>());
        }
        let Some(found) = find(&wanted.name, &tables)?.map(|index| &tables[index]) else {
            return Ok(Table { schema_exists: true, ..Table::new(name, TableKind::Missing) });
        };
        name.name = naming(&found[0]);
        let wanted = ["name", "type", "comment", "primary key", "default", "kind"];
        let described = |row: &Vec<String>| {
            let mut column = column(&row[0], &row[1], &row[2]);
            (column.flags.key, column.flags.identity, column.flags.generated) =
                (row[3] == "Y", row[4].starts_with("IDENTITY"), row[5] == "VIRTUAL");
            column
        };
        let columns =
            self.pick(&format!("DESCRIBE TABLE {}", dialect().table(&name)), &wanted)?.iter().map(described).collect();
        // It does not enforce a primary key.
        let held = [
            (true, Table::LOOSE_KEY),
            (found[1] == "TRANSIENT", traits::TRANSIENT),
            (found[2] == "ON", traits::RECLUSTERS),
        ];
        let traits = held.into_iter().filter(|(is_held, _)| *is_held).map(|(_, name)| name.to_owned()).collect();
        Ok(Table { columns, schema_exists: true, traits, ..Table::new(name, kind(&found[1])) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_types_read_back_as_they_were_given() {
        let read = |name, native, comment| {
            let column = column(name, native, comment);
            format!("{} {} {}", column.name, dialect().quote(column.stored_name()), column.data_type.unwrap())
        };
        assert_eq!(read("ID", "NUMBER(38,0)", "INTEGER"), "id \"ID\" INTEGER");
        assert_eq!(read("ID", "NUMBER(38,0)", "BIGINT, upper case"), "ID \"ID\" BIGINT");
        assert_eq!(read("id", "NUMBER(9,2)", "INTEGER"), "id \"id\" DECIMAL(9,2)");
        assert_eq!(read("Id", "VARCHAR(16777216)", "the key"), "Id \"Id\" VARCHAR");
        assert_eq!(read("A B", "VARCHAR(5) COLLATE 'en-ci'", ""), "A B \"A B\" VARCHAR(5)");
    }
}
