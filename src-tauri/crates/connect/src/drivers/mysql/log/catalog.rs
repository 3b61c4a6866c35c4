//! What the catalog says of the tables that are followed, and of the server's log.

use std::collections::HashSet;

use tutti_model::Problem;
use tutti_sql::Table;

use super::events::{Cascade, Reader};
use super::keys::KeyColumn;
use crate::drivers::mysql::{MySql, VENDOR};
use crate::traits::Database;

pub fn is_table(table: &Table) -> String {
    let schema = table.name.schema.as_deref().unwrap_or_default();
    format!("table_schema = {} AND table_name = {}", VENDOR.text(schema), VENDOR.text(&table.name.name))
}

pub fn refusal(cause: impl Into<String>, cure: impl Into<String>) -> Problem {
    Problem::error(cause).cure(cure).at("changes").outside()
}

/// The settings that keep the log from having every change.
pub fn wrong_settings(mysql: &mut MySql) -> Result<Vec<Problem>, Problem> {
    let all = mysql.texts(
        "SHOW GLOBAL VARIABLES WHERE variable_name IN ('log_bin', 'binlog_format', 'log_bin_compress', 'log_slave_updates', 'log_replica_updates', 'read_only')",
    )?;
    let is = |name: &str, value: &str| all.iter().any(|row| row[0] == name && row[1] == value);
    let is_silent_replica =
        is("read_only", "ON") && (is("log_slave_updates", "OFF") || is("log_replica_updates", "OFF"));
    let faults = [
        (
            is("log_bin", "OFF"),
            "The server keeps no binary log.",
            "Start it with log_bin = binlog and binlog_format = ROW.",
        ),
        (
            is("binlog_format", "STATEMENT") || is("binlog_format", "MIXED"),
            "The server's binlog_format is not ROW.",
            "Run SET GLOBAL binlog_format = 'ROW', and put that in its settings too.",
        ),
        (
            is("log_bin_compress", "ON"),
            "The server compresses its binary log.",
            "Run SET GLOBAL log_bin_compress = OFF, and put that in its settings too.",
        ),
        (
            is_silent_replica,
            "The server is a replica that does not log what it replicates.",
            "Start it with log_slave_updates = ON.",
        ),
    ];
    Ok(faults.into_iter().filter(|(is_so, ..)| *is_so).map(|(_, cause, cure)| refusal(cause, cure)).collect())
}

/// Tells the reader the tables' keys, and the foreign keys whose actions can reach them.
pub fn describe(mysql: &mut MySql, tables: &[Table], reader: &mut Reader) -> Result<(), Problem> {
    let acts = |rule: &str| format!("{rule} IN ('CASCADE', 'SET NULL', 'SET DEFAULT')");
    let references = mysql.texts(&format!(
        "SELECT k.table_schema, k.table_name, referenced_table_schema, k.referenced_table_name, referenced_column_name, {0}, {1}
         FROM information_schema.referential_constraints AS r JOIN information_schema.key_column_usage AS k
         ON k.constraint_schema = r.constraint_schema AND k.constraint_name = r.constraint_name AND k.table_name = r.table_name
         WHERE referenced_column_name IS NOT NULL AND ({0} OR {1})",
        acts("delete_rule"),
        acts("update_rule")
    ))?;
    for (index, table) in tables.iter().enumerate() {
        // A versioned table's log has a deletion as an update.
        let keys = mysql.texts(&format!(
            "SELECT ordinal_position, data_type, column_type, character_set_name, collation_name FROM information_schema.columns
             WHERE {0} AND column_key = 'PRI' AND (SELECT table_type FROM information_schema.tables WHERE {0}) = 'BASE TABLE' ORDER BY 1",
            is_table(table)
        ))?;
        let keys = keys.iter().map(|row| KeyColumn::of(row)).collect::<Option<Vec<_>>>();
        let keys = keys.filter(|keys| !keys.is_empty() && keys.len() == table.primary_key().len());
        let name = reader.name(table.name.schema.as_deref().unwrap_or_default(), &table.name.name);
        reader.tables.insert(name.clone(), (index, keys));
        let (mut waiting, mut seen) = (vec![name.clone()], HashSet::from([name]));
        while let Some(child) = waiting.pop() {
            for row in Vec::from_iter(references.iter().filter(|row| reader.name(&row[0], &row[1]) == child)) {
                let [schema, table, column] = [2, 3, 4].map(|index| VENDOR.text(&row[index]));
                let sql = format!(
                    "SELECT ordinal_position - 1 FROM information_schema.columns WHERE table_schema = {schema} AND table_name = {table} AND column_name = {column}"
                );
                let on_update =
                    if row[6] == "1" { Vec::from_iter(mysql.value(&sql)?.parse().ok()) } else { Vec::new() };
                let parent = reader.name(&row[2], &row[3]);
                reader.cascades.entry(parent.clone()).or_default().push(Cascade {
                    index,
                    on_delete: row[5] == "1",
                    on_update,
                });
                waiting.extend(seen.insert(parent.clone()).then_some(parent));
            }
        }
    }
    Ok(())
}
