//! Rows as `INSERT` statements.

use tutti_model::{DataType, Problem};
use tutti_sql::{MYSQL_ROW_ID, RowWrite, Table, TableColumn, Vendor};

use super::{MySql, VENDOR, catalog};
use crate::batch::Batches;
use crate::batch::arrow::record_batch::RecordBatch;
use crate::row_writer::{Merging, fill_and_merge, plain_cell, unstorable};
use crate::traits::{Database, Filled, RowWriter};

/// Well under the least `max_allowed_packet` that servers come with.
const STATEMENT_BYTES: usize = 1 << 20;

fn literal(text: String, column: &TableColumn) -> Result<String, Problem> {
    let native = column.native.as_deref().unwrap_or_default();
    Ok(match column.data_type.unwrap_or(DataType::TEXT) {
        DataType::Binary => format!("X'{text}'"),
        DataType::Real | DataType::Double if !text.ends_with(|last: char| last.is_ascii_digit()) => {
            return Err(unstorable(&text, column));
        }
        DataType::Real | DataType::Double if !text.contains('e') => text + "e0",
        number if number.is_number() || number == DataType::Boolean => text,
        DataType::Time | DataType::Timestamp | DataType::TimestampTz => {
            // The server would round the fraction.
            let kept = native.split(['(', ')']).nth(1).and_then(|digits| digits.parse().ok()).unwrap_or(0);
            if text.split_once('.').is_some_and(|(_, fraction)| fraction.trim_end_matches('0').len() > kept) {
                return Err(unstorable(&text, column));
            }
            VENDOR.text(&text)
        }
        _ if column.read.is_some() => {
            let with_system = text.strip_prefix("SRID=").and_then(|rest| rest.split_once(';'));
            let (system, shape) = with_system
                .and_then(|(system, shape)| Some((system.parse::<u32>().ok()?, shape)))
                .unwrap_or((0, &text));
            format!("ST_GeomFromText({}, {system} /*!80001 , 'axis-order=long-lat' */)", VENDOR.text(shape))
        }
        _ => VENDOR.text(&text),
    })
}

impl RowWriter for MySql {
    fn begin(&mut self, table: &Table) -> Result<(), Problem> {
        if table.has_trait(catalog::NO_TRANSACTIONS) {
            return Err(Problem::error(format!(
                "The engine of {} has no transactions, so a failure would leave half a write.",
                table.name
            ))
            .cure("Change its engine to InnoDB.")
            .outside());
        }
        self.execute(
            "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', max_sort_length = 65536; START TRANSACTION",
        )
        .map(drop)
    }

    fn creates_in_transaction(&self) -> bool {
        false
    }

    fn fill(&mut self, vendor: Vendor, write: &RowWrite, batches: Batches) -> Result<Filled, Problem> {
        fill_and_merge(self, vendor, write, batches)
    }
}

impl Merging for MySql {
    fn insert(&mut self, start: &str, columns: &[TableColumn], rows: &RecordBatch) -> Result<u64, Problem> {
        let (mut sql, mut inserted) = (String::new(), 0);
        for row in 0..rows.num_rows() {
            let value = |(array, column): (_, &TableColumn)| {
                plain_cell(array, column, row).map_or(Ok("NULL".into()), |text| literal(text, column))
            };
            let values = rows.columns().iter().zip(columns).map(value).collect::<Result<Vec<_>, _>>()?;
            sql.extend([if sql.is_empty() { start } else { "," }, "(", &values.join(","), ")"]);
            if sql.len() >= STATEMENT_BYTES || row + 1 == rows.num_rows() {
                inserted += self.execute(&std::mem::take(&mut sql))?;
            }
        }
        Ok(inserted)
    }

    fn keyed_copy(&self, copy: &str, table: &str, columns: &[TableColumn], keys: &[String]) -> String {
        let is_long = |name: &str| {
            let native = columns.iter().find(|column| column.name == name).and_then(|column| column.native.as_deref());
            native.is_some_and(|native| native.ends_with("text") || native.ends_with("blob"))
        };
        // One key is enough to find a row quickly, and several could be too long for an index.
        let index = keys.first().map(|key| VENDOR.quote(key) + if is_long(key) { "(191)" } else { "" });
        let names = VENDOR.quote_all(columns.iter().map(|column| column.name.as_str()));
        // A server may demand a primary key of a temporary table too.
        format!(
            "CREATE TEMPORARY TABLE {copy} ({MYSQL_ROW_ID} BIGINT AUTO_INCREMENT PRIMARY KEY, INDEX ({})) SELECT {names} FROM {table} LIMIT 0",
            index.unwrap_or_default()
        )
    }

    fn same(&self) -> &'static str {
        "<=>"
    }

    fn padded(&mut self, table: &str, columns: &[String]) -> Result<Vec<String>, Problem> {
        let is_padded =
            |row: &Vec<String>| row[2].ends_with("_bin") && !row[1].starts_with("char") && columns.contains(&row[0]);
        Ok(self
            .texts(&format!("SHOW FULL COLUMNS FROM {table}"))?
            .into_iter()
            .filter(is_padded)
            .map(|row| row[0].clone())
            .collect())
    }

    fn update(&self, table: &str, copy: &str, matching: &str, columns: &[String]) -> String {
        let assignments = Vec::from_iter(columns.iter().map(|name| format!("old.{name} = new.{name}")));
        // The first test alone would go by the collation, and the second by a float's rounded text.
        let is_same =
            |name| format!("old.{name} <=> new.{name} AND CAST(old.{name} AS BINARY) <=> CAST(new.{name} AS BINARY)");
        let (assignments, same) = (assignments.join(", "), Vec::from_iter(columns.iter().map(is_same)).join(" AND "));
        format!("UPDATE {table} AS old JOIN {copy} AS new ON {matching} SET {assignments} WHERE NOT ({same})")
    }
}
