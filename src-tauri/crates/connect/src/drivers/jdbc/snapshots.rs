//! Having several connections see one moment, on the databases that can.

use tutti_model::Problem;
use tutti_sql::{Table, TableKind};

use super::{Jdbc, SQL_SERVER};
use crate::traits::{Database, Snapshots};

/// Starts a text whose lines are statements.
pub const JOIN: &str = "-- join\n";

impl Jdbc {
    fn joining(&mut self, origin: &Table) -> Result<Option<String>, Problem> {
        let (table, is_table) = (self.vendor.table(&origin.name), origin.kind == TableKind::Table);
        Ok(Some(match self.product.clone().as_str() {
            _ if self.is_quiet => String::new(),
            "PostgreSQL" => {
                let begin = "BEGIN\nSET TRANSACTION ISOLATION LEVEL REPEATABLE READ";
                self.execute(&format!("{JOIN}{begin}"))?;
                format!("{begin}\nSET TRANSACTION SNAPSHOT '{}'", self.value("SELECT pg_export_snapshot()")?)
            }
            "Oracle" => {
                let number = self.value("SELECT DBMS_FLASHBACK.GET_SYSTEM_CHANGE_NUMBER FROM dual")?;
                format!("BEGIN DBMS_FLASHBACK.ENABLE_AT_SYSTEM_CHANGE_NUMBER({number}); END;")
            }
            // On these, snapshots that are taken while no one can write the table are the same.
            "MySQL" | "MariaDB" if is_table && self.rolls_back(origin)? => {
                self.execute("SET lock_wait_timeout = 1")?;
                self.execute(&format!("LOCK TABLES {table} READ"))?;
                "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ\nBEGIN\nSTART TRANSACTION WITH CONSISTENT SNAPSHOT"
                    .into()
            }
            SQL_SERVER if is_table && !table.contains('\n') && origin.name.catalog.is_none() => {
                if !self.row_versions(origin)?.0 {
                    return Ok(None);
                }
                self.execute(&format!(
                    "{JOIN}SET LOCK_TIMEOUT 1000\nBEGIN\nSELECT TOP 1 1 FROM {table} WITH (TABLOCK, HOLDLOCK)"
                ))?;
                format!("SET TRANSACTION ISOLATION LEVEL SNAPSHOT\nBEGIN\nSELECT TOP 1 1 FROM {table}")
            }
            _ => return Ok(None),
        }))
    }

    /// Whether SQL Server's database allows snapshots, and whether it takes one for each statement by itself.
    fn row_versions(&mut self, origin: &Table) -> Result<(bool, bool), Problem> {
        let database = origin.name.catalog.as_ref().map_or("DB_NAME()".into(), |name| self.vendor.text(name));
        let states = self.texts(&format!(
            "SELECT snapshot_isolation_state, CAST(is_read_committed_snapshot_on AS INTEGER) FROM sys.databases WHERE name = {database}"
        ))?;
        Ok(states.first().map_or((false, false), |states| (states[0] == "1", states[1] == "1")))
    }

    /// On MySQL that depends on a table's engine.
    pub(super) fn rolls_back(&mut self, table: &Table) -> Result<bool, Problem> {
        if self.vendor != tutti_sql::Vendor::MySql || !table.exists() {
            return Ok(self.has_transactions);
        }
        let [schema, name] =
            [table.name.schema.as_deref().unwrap_or_default(), &table.name.name].map(|part| self.vendor.text(part));
        let tables = "information_schema.tables AS t JOIN information_schema.engines AS e ON e.engine = t.engine";
        Ok(self.value(&format!(
            "SELECT e.transactions FROM {tables} WHERE t.table_schema = {schema} AND t.table_name = {name}"
        ))? != "NO")
    }
}

impl Snapshots for Jdbc {
    /// JDBC has no way to ask.
    fn estimate(&mut self, _sql: &str) -> Result<Option<u64>, Problem> {
        Ok(None)
    }

    fn hold(&mut self, origin: &Table) -> Result<Option<String>, Problem> {
        match self.joining(origin) {
            Err(problem) if !problem.is_outage => self.release().map(|()| None),
            joining => Ok(joining?.map(|statements| format!("{JOIN}{statements}"))),
        }
    }

    /// Under SQL Server's usual locks, a scan misses or repeats a row that moves within its index.
    fn isolate(&mut self, origin: &Table) -> Result<Option<String>, Problem> {
        if self.product != SQL_SERVER || self.is_quiet {
            return Ok(None);
        }
        match self.row_versions(origin)? {
            (_, true) => Ok(None),
            (true, _) => self.execute("SET TRANSACTION ISOLATION LEVEL SNAPSHOT").map(|_| None),
            _ => {
                self.execute(&format!(
                    "{JOIN}SET DEADLOCK_PRIORITY LOW\nSET TRANSACTION ISOLATION LEVEL SERIALIZABLE"
                ))?;
                Ok(Some(
                    "The database keeps no row versions, so writers of these rows wait until they are read. Turn on its \
                     ALLOW_SNAPSHOT_ISOLATION, or set the connection's option assume_quiet."
                        .into(),
                ))
            }
        }
    }

    fn release(&mut self) -> Result<(), Problem> {
        match self.product.as_str() {
            "MySQL" | "MariaDB" => self.execute("UNLOCK TABLES"),
            SQL_SERVER => self.execute(&format!("{JOIN}ROLLBACK\nSET LOCK_TIMEOUT -1")),
            _ => self.execute("ROLLBACK"),
        }
        .map(drop)
    }
}
