//! Widening a text column that `ALTER COLUMN` refuses: one with a key, a default or a dictionary encoding.

use tutti_model::{Problem, TableName};
use tutti_sql::dialect::{redshift_column_type, redshift_resized};
use tutti_sql::{Change, TableColumn};

use super::{Redshift, dialect};
use crate::traits::Database;
use crate::traits::notes::Note;

const FIXED_ENCODINGS: [&str; 4] = ["bytedict", "runlength", "text255", "text32k"];

/// The statements that drop a constraint, and that add it again.
struct Constraint {
    drop: String,
    add: String,
}

impl Redshift {
    fn run_all<'a>(&mut self, statements: impl IntoIterator<Item = &'a String>) -> Result<(), Problem> {
        statements.into_iter().try_for_each(|sql| {
            self.client.note(Note::Sql(sql.clone()));
            self.texts(sql).map(drop).map_err(|problem| problem.with_sql(sql).outside())
        })
    }

    fn in_transaction(&mut self, statements: &[String]) -> Result<(), Problem> {
        let outcome = self.texts("BEGIN").and_then(|_| self.run_all(statements));
        self.texts(if outcome.is_ok() { "COMMIT" } else { "ROLLBACK" }).and(outcome)
    }

    /// The keys that have the column, and then the foreign keys that have it or lead to it.
    fn constraints(&mut self, schema: &str, table: &str, column: &str) -> Result<Vec<Constraint>, Problem> {
        let rows = self.texts(&format!(
            "SELECT owner_schema.nspname, owner.relname, conname, pg_get_constraintdef(k.oid) \
             FROM pg_constraint AS k JOIN pg_class AS owner ON owner.oid = conrelid \
             JOIN pg_namespace AS owner_schema ON owner_schema.oid = owner.relnamespace, \
             pg_attribute JOIN pg_class AS own ON own.oid = attrelid JOIN pg_namespace AS own_schema ON own_schema.oid = own.relnamespace \
             WHERE own_schema.nspname = {schema} AND own.relname = {table} AND attname = {column} AND contype IN ('p', 'u', 'f') \
             AND ((conrelid = attrelid AND attnum = ANY (conkey)) OR (confrelid = attrelid AND attnum = ANY (confkey))) \
             ORDER BY contype DESC"
        ))?;
        let constraint = |row: &Vec<String>| {
            let (owner, name) = (dialect().table(&TableName::new(Some(&row[0]), &row[1])), dialect().quote(&row[2]));
            Constraint {
                drop: format!("ALTER TABLE {owner} DROP CONSTRAINT {name}"),
                add: format!("ALTER TABLE {owner} ADD CONSTRAINT {name} {}", row[3]),
            }
        };
        Ok(rows.iter().map(constraint).collect())
    }

    /// False if nothing is in the way, and the write's own `ALTER COLUMN` will do.
    fn widen(&mut self, table: &TableName, column: &str, to: &str) -> Result<bool, Problem> {
        let [schema, own, named] =
            [table.schema.as_deref().unwrap_or_default(), &table.name, column].map(|name| dialect().text(name));
        let found = self.texts(&format!(
            "SELECT encoding, column_default, is_nullable FROM svv_redshift_columns WHERE database_name = {} \
             AND schema_name = {schema} AND table_name = {own} AND column_name = {named}",
            dialect().text(&self.database)
        ))?;
        let [encoding, default, is_nullable] = <[String; 3]>::try_from(found.concat()).unwrap_or_default();
        let constraints = self.constraints(&schema, &own, &named)?;
        let drops = Vec::from_iter(constraints.iter().rev().map(|constraint| constraint.drop.clone()));
        let adds = Vec::from_iter(constraints.into_iter().map(|constraint| constraint.add));
        let (name, column) = (dialect().table(table), dialect().quote(column));
        if !default.is_empty() {
            // A default cannot be dropped or set, so only a new column can have it.
            let required = if is_nullable.eq_ignore_ascii_case("no") { " NOT NULL" } else { "" };
            let narrow = dialect().quote("tutti narrow");
            let replacing = vec![
                format!("ALTER TABLE {name} RENAME COLUMN {column} TO {narrow}"),
                format!("ALTER TABLE {name} ADD COLUMN {column} {to} DEFAULT {default}{required}"),
                format!("UPDATE {name} SET {column} = {narrow}"),
                format!("ALTER TABLE {name} DROP COLUMN {narrow}"),
            ];
            return self.in_transaction(&[drops, replacing, adds].concat()).map(|()| true);
        }
        if FIXED_ENCODINGS.contains(&encoding.trim().to_lowercase().as_str()) {
            self.run_all([&format!("ALTER TABLE {name} ALTER COLUMN {column} ENCODE ZSTD")])?;
        }
        if adds.is_empty() {
            return Ok(false);
        }
        // The type cannot change in a transaction, so for a moment the table has no such keys.
        self.client.note(Note::Log(format!("If this run is killed now, add the keys again: {}", adds.join("; "))));
        self.in_transaction(&drops)?;
        let widened = self.run_all([&format!("ALTER TABLE {name} ALTER COLUMN {column} TYPE {to}")]);
        self.in_transaction(&adds).and(widened).map(|()| true)
    }

    pub(super) fn widen_constrained(&mut self, change: &mut Change) -> Result<(), Problem> {
        let table = &change.table;
        for old in change.old_columns.iter_mut().flatten() {
            let new = table.column(&old.name).filter(|new| redshift_resized(new, old));
            let Some(to) = new.and_then(|new| new.data_type).map(redshift_column_type) else { continue };
            // No cancel may come between dropping a key and adding it again.
            let cancel = std::mem::take(&mut self.watchdog.cancel);
            let is_widened = self.widen(&table.name, &old.name, &to);
            self.watchdog.cancel = cancel;
            if is_widened? {
                *old = TableColumn { native: Some(to), ..old.clone() };
            }
        }
        Ok(())
    }
}
