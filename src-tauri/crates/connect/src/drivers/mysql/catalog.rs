//! What tables a MySQL server has, and its types as Tutti's.

use tutti_model::{DataType, Problem, TableName, names};
use tutti_sql::{ColumnFlags, MYSQL_ROW_ID, Reference, Table, TableColumn, TableKind};

use super::{MySql, VENDOR};
use crate::traits::Database;

/// In [`Table::traits`]: its engine can neither roll back nor show an earlier moment.
pub const NO_TRANSACTIONS: &str = "no_transactions";

const USERS_OWN: &str = "NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')";

fn kind(table_type: &str) -> TableKind {
    if table_type.contains("VIEW") { TableKind::View } else { TableKind::Table }
}

/// A column whose type the server spells `native`, such as `int(10) unsigned`.
pub fn column(name: &str, native: &str) -> TableColumn {
    let family = native.split(['(', ' ']).next().unwrap_or_default();
    let size = native.split(['(', ')']).nth(1).unwrap_or_default();
    let (is_unsigned, plain) = (native.ends_with(" unsigned") || native.ends_with(" zerofill"), |kind| (kind, None));
    let (data_type, read) = match family {
        "smallint" if is_unsigned => plain(DataType::Integer),
        "tinyint" | "boolean" | "smallint" | "year" => plain(DataType::SmallInt),
        "int" if is_unsigned => plain(DataType::BigInt),
        "mediumint" | "int" => plain(DataType::Integer),
        "bigint" if is_unsigned => plain(DataType::Decimal(20, 0)),
        "bigint" => plain(DataType::BigInt),
        // One of more than 38 digits stays exact as text.
        "decimal" => plain(format!("DECIMAL({size})").parse().unwrap_or(DataType::TEXT)),
        // It would be sent with six digits.
        "float" => (DataType::Real, Some("{0} + 0e0")),
        "double" => plain(DataType::Double),
        "bit" if size == "1" => (DataType::Boolean, Some("{0} + 0")),
        "bit" => (
            if matches!(size, "" | "64") { DataType::Decimal(20, 0) } else { DataType::BigInt },
            Some("CAST({0} AS UNSIGNED)"),
        ),
        "date" => plain(DataType::Date),
        "time" => plain(DataType::Time),
        "datetime" => plain(DataType::Timestamp),
        "timestamp" => plain(DataType::TimestampTz),
        "char" | "varchar" => plain(DataType::Varchar(size.parse().ok().filter(|length| *length > 0))),
        "json" => plain(DataType::Json),
        "uuid" => plain(DataType::Uuid),
        _ if family.ends_with("binary") || family.ends_with("blob") || family == "vector" => plain(DataType::Binary),
        _ if ["geom", "point", "linestring", "polygon"].iter().any(|shape| family.contains(shape)) => {
            // MySQL would put the latitude first, where PostGIS and MariaDB have the longitude. MariaDB skips the comment.
            let with_system = "concat(if(ST_SRID({0}) = 0, '', concat('SRID=', ST_SRID({0}), ';')), \
                               ST_AsText({0} /*!80001 , 'axis-order=long-lat' */))";
            (DataType::TEXT, Some(with_system))
        }
        _ => plain(DataType::TEXT),
    };
    TableColumn { read: read.map(str::to_owned), ..TableColumn::new(name, data_type) }.declared_as(native)
}

impl MySql {
    pub(super) fn list_schemas(&mut self) -> Result<Vec<String>, Problem> {
        let sql = format!(
            "SELECT schema_name FROM information_schema.schemata WHERE schema_name {USERS_OWN} ORDER BY schema_name = database() DESC, 1"
        );
        Ok(self.texts(&sql)?.concat())
    }

    pub(super) fn list_tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        let sql = format!(
            "SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema {USERS_OWN} AND table_type <> 'SEQUENCE' ORDER BY 1, 2"
        );
        Ok(self.texts(&sql)?.iter().map(|row| (TableName::new(Some(&row[0]), &row[1]), kind(&row[2]))).collect())
    }

    pub(super) fn find_table(&mut self, wanted: &TableName) -> Result<Table, Problem> {
        let schema = match (&wanted.catalog, &wanted.schema) {
            (None, Some(schema)) => schema.clone(),
            (None, None) if !self.database.is_empty() => self.database.clone(),
            (None, None) => {
                return Err(Problem::error("The connection names no database.")
                    .cure("Write database.table.")
                    .outside());
            }
            _ => {
                return Err(
                    Problem::error("A table's name on MySQL has two parts at most.").cure("Write database.table.")
                );
            }
        };
        let schemas = self.texts("SELECT schema_name FROM information_schema.schemata")?.concat();
        let found = names::find(&schema, schemas.iter().map(String::as_str))?.map(|index| schemas[index].as_str());
        let name = TableName::new(Some(found.unwrap_or(&schema)), &wanted.name);
        let mut table = Table { schema_exists: found.is_some(), ..Table::new(name, TableKind::Missing) };
        let place = format!("table_schema = {}", VENDOR.text(found.unwrap_or(&schema)));
        let alike = self.texts(&format!(
            "SELECT table_name, table_type, (SELECT transactions FROM information_schema.engines AS e WHERE e.engine = t.engine)
             FROM information_schema.tables AS t WHERE {place} AND char_length(table_name) = {}",
            wanted.name.chars().count()
        ))?;
        let Some(row) = names::find(&wanted.name, alike.iter().map(|row| row[0].as_str()))?.map(|index| &alike[index])
        else {
            return Ok(table);
        };
        (table.name.name, table.kind) = (row[0].clone(), kind(&row[1]));
        table.traits.extend((row[2] != "YES").then(|| NO_TRANSACTIONS.to_owned()));
        let columns = self.texts(&format!("SHOW COLUMNS FROM {}", VENDOR.table(&table.name)))?;
        for row in columns.into_iter().filter(|row| row[0] != MYSQL_ROW_ID || !row[5].contains("INVISIBLE")) {
            let flags = ColumnFlags {
                key: row[3] == "PRI",
                identity: row[5].contains("auto_increment"),
                generated: row[5].contains(" GENERATED"),
                has_default: !row[4].is_empty(),
                ..ColumnFlags::default()
            };
            table.columns.push(TableColumn { flags, ..column(&row[0], &row[1]) });
        }
        table.references = Reference::all(&self.texts(&format!(
    "SELECT constraint_name, table_schema, table_name, column_name, referenced_column_name FROM information_schema.key_column_usage
             WHERE referenced_{place} AND referenced_table_name = {} ORDER BY 2, 3, 1, ordinal_position",
    VENDOR.text(&table.name.name)
))?);
        Ok(table)
    }

    /// A query's columns, from their names and the driver's names for their types. Those say nothing of a decimal's
    /// scale, and take text with a binary collation for bytes, so the server is asked about both.
    pub(super) fn query_columns(&mut self, sql: &str, found: &[(String, String)]) -> Result<Vec<TableColumn>, Problem> {
        let question = |(name, native): &(String, String)| match column(name, native).data_type {
            _ if native == "decimal" => format!("coalesce(max({}), 0)", VENDOR.quote(name)),
            Some(DataType::Binary) => format!("charset(max({}))", VENDOR.quote(name)),
            _ => "count(*)".into(),
        };
        let questions: Vec<String> = found.iter().map(question).collect();
        let answers = self.texts(&format!("SELECT {} FROM (\n{sql}\n) AS asked WHERE false", questions.join(", ")))?;
        let described = found.iter().zip(answers.concat()).map(|((name, native), answer)| match column(name, native) {
            _ if native == "decimal" => {
                column(name, &format!("decimal(38,{})", answer.split_once('.').map_or(0, |(_, places)| places.len())))
            }
            bytes if bytes.data_type == Some(DataType::Binary) && answer != "binary" => column(name, "text"),
            other => other,
        });
        Ok(described.collect())
    }
}
