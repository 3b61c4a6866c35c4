//! The statements that create a table on any database.

use tutti_model::{Column, DataType, Problem, TableName};

use crate::render::parenthesised;
use crate::{ColumnFlags, Platform, Table, TableColumn, TableKind, Vendor, upper_if_plain};

/// The hidden primary key of a table on a MySQL server that demands one.
pub const MYSQL_ROW_ID: &str = "tutti_row_id";

impl Vendor {
    /// A key may be NULL, so the table has no primary key, or else a hidden one if MySQL `needs_primary_key`.
    pub fn create_table(
        self,
        name: &TableName,
        columns: &[Column],
        needs_primary_key: bool,
    ) -> Result<Vec<String>, Problem> {
        self.check_columns(columns)?;
        if let Vendor::Platform(platform) = self {
            let column = |column: &Column| TableColumn {
                flags: ColumnFlags { cluster: column.key && platform == Platform::ClickHouse, ..Default::default() },
                ..TableColumn::new(&column.name, column.data_type)
            };
            let table =
                Table { columns: columns.iter().map(column).collect(), ..Table::new(name.clone(), TableKind::Missing) };
            return Ok(platform.dialect().create_table(&table));
        }
        let stored = |name: &str| if self.folds_up() { upper_if_plain(name) } else { name.to_owned() };
        let name = &TableName::from_parts(name.parts().map(stored).collect()).unwrap_or(name.clone());
        let keys = columns.iter().filter(|column| column.key && self.key_type(column, 1).is_some()).count();
        let definition = |column: &Column| {
            let usual = || self.column_type(column.data_type.unwrap_or(DataType::TEXT));
            format!("{} {}", self.quote(&stored(&column.name)), self.key_type(column, keys).unwrap_or_else(usual))
        };
        let row_id = needs_primary_key.then(|| format!("{MYSQL_ROW_ID} BIGINT AUTO_INCREMENT INVISIBLE PRIMARY KEY"));
        let definitions = parenthesised(&Vec::from_iter(columns.iter().map(definition).chain(row_id)).join(",\n"));
        // MySQL's usual collation takes 'a', 'A' and 'a ' for one value. MariaDB and MySQL each read only their own comment.
        const EXACT: &str =
            " CHARACTER SET utf8mb4 /*M!100202 COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */";
        let options = if self == Vendor::MySql { EXACT } else { "" };
        Ok(vec![format!("CREATE TABLE {} {definitions}{options}", self.table(name))])
    }

    /// The statement that creates a table's schema if it is missing. `None` where that takes more than a name, as on
    /// Oracle, whose schemas are users.
    pub fn create_schema(self, table: &TableName) -> Option<String> {
        let name = TableName { catalog: None, schema: table.catalog.clone(), name: table.schema.clone()? };
        let quoted = self.table(&name);
        match self {
            Vendor::CLICKHOUSE => Some(format!("CREATE DATABASE IF NOT EXISTS {}", self.quote(&name.name))),
            Vendor::Platform(_) | Vendor::MySql => Some(format!("CREATE SCHEMA IF NOT EXISTS {quoted}")),
            // CREATE SCHEMA must be alone in its batch there.
            Vendor::SqlServer if name.schema.is_none() => {
                let [name, statement] =
                    [name.name, format!("CREATE SCHEMA {quoted}")].map(|text| text.replace('\'', "''"));
                Some(format!("IF SCHEMA_ID(N'{name}') IS NULL EXEC(N'{statement}')"))
            }
            _ => None,
        }
    }

    /// For a key that would be a large object, which cannot be compared or indexed: the longest type of which an index
    /// holds that many. The database refuses a longer value.
    fn key_type(self, column: &Column, keys: usize) -> Option<String> {
        let data_type = column.data_type.unwrap_or(DataType::TEXT);
        let usual = self.column_type(data_type);
        let is_large = column.key && (usual.ends_with("LOB") || usual.ends_with("(MAX)"));
        let (spelling, most) = match (self, data_type == DataType::Binary) {
            _ if !is_large => return None,
            (Vendor::SqlServer, false) => ("NVARCHAR({})", 800),
            (Vendor::Oracle, false) => ("VARCHAR2({} CHAR)", 1_000),
            (Vendor::Oracle, true) => ("RAW({})", 2_000),
            (Vendor::Db2, false) => ("VARCHAR({})", 900),
            (Vendor::Hana, false) => ("NVARCHAR({})", 2_000),
            (Vendor::SqlServer | Vendor::Db2 | Vendor::Hana, true) => ("VARBINARY({})", 900),
            _ => return None,
        };
        Some(spelling.replace("{}", &(most / keys.max(1)).to_string()))
    }

    /// The type that holds every value of Tutti's.
    fn column_type(self, data_type: DataType) -> String {
        use DataType::*;
        use Vendor::{Db2, Hana, MySql, Oracle, SqlServer, Sqlite};
        String::from(match (self, data_type) {
            (MySql, Real) => "FLOAT",
            // A row holds 65,535 bytes, and a character may take four.
            (MySql, Varchar(None | Some(1_025..))) => "LONGTEXT",
            (MySql, Time) => "TIME(6)",
            (MySql, Timestamp | TimestampTz) => "DATETIME(6)",
            (MySql, Binary) => "LONGBLOB",
            (MySql | Oracle, Uuid) => "CHAR(36)",
            // A number there is an integer or a float, which keeps 15 digits.
            (Sqlite, Decimal(precision @ 16.., scale)) => return format!("DECIMAL_TEXT({precision},{scale})"),
            (Sqlite, Varchar(None)) => "TEXT",
            (Sqlite, Json) => "JSON_TEXT",
            (Sqlite, Uuid) => "UUID_TEXT",
            (Sqlite | Oracle, Binary) => "BLOB",
            (SqlServer, Boolean) => "BIT",
            (SqlServer, Double) => "FLOAT",
            // It counts UTF-16 units, of which a character may take two.
            (SqlServer, Varchar(Some(length @ ..=2_000))) => return format!("NVARCHAR({})", length * 2),
            (SqlServer, Varchar(_) | Json) => "NVARCHAR(MAX)",
            (SqlServer, Time) => "TIME(6)",
            (SqlServer, Timestamp) => "DATETIME2(6)",
            (SqlServer, TimestampTz) => "DATETIMEOFFSET(6)",
            (SqlServer, Binary) => "VARBINARY(MAX)",
            (SqlServer, Uuid) => "UNIQUEIDENTIFIER",
            (Oracle, Boolean) => "NUMBER(1)",
            (Oracle, Real) => "BINARY_FLOAT",
            (Oracle, Double) => "BINARY_DOUBLE",
            (Oracle, Varchar(Some(length @ ..=1_000))) => return format!("VARCHAR2({length} CHAR)"),
            (Oracle, Varchar(_) | Json) => "CLOB",
            (Oracle, Time) => "INTERVAL DAY(0) TO SECOND(6)",
            (Oracle, Timestamp) => "TIMESTAMP(6)",
            (Oracle, TimestampTz) => "TIMESTAMP(6) WITH TIME ZONE",
            (Oracle, _) if let Some((whole, scale)) = data_type.digits() => {
                return format!("NUMBER({},{scale})", whole + scale);
            }
            (Db2 | Hana, Uuid) => "VARCHAR(36)",
            (Db2 | Hana, Binary) => "BLOB",
            // Their TIME has no fraction.
            (Db2 | Hana, Time) => "VARCHAR(15)",
            (Db2 | Hana, Timestamp | TimestampTz) => "TIMESTAMP",
            (Db2, Varchar(Some(length @ ..=1_000))) => return format!("VARCHAR({})", length * 4),
            (Db2, Varchar(_) | Json) => "CLOB",
            (Db2, Decimal(32.., _)) => "VARCHAR(41)",
            (Hana, Varchar(Some(length @ ..=2_500))) => return format!("NVARCHAR({})", length * 2),
            (Hana, Varchar(_) | Json) => "NCLOB",
            _ => return data_type.to_string(),
        })
    }
}
