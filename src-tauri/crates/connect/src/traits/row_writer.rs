//! A database that is no platform, and takes rows in a transaction.

use tutti_model::Problem;
use tutti_sql::{RowWrite, Table, Vendor};

use super::Database;
use crate::batch::Batches;

#[derive(Clone, Copy, Default)]
pub struct Filled {
    pub inserted: u64,
    /// Those whose keys the table had.
    pub updated: u64,
    pub removed: u64,
}

pub trait RowWriter: Database {
    fn begin(&mut self, table: &Table) -> Result<(), Problem>;

    /// Otherwise a failed write has to drop its new table again.
    fn creates_in_transaction(&self) -> bool {
        true
    }

    /// The statements that create the write's table.
    fn definition(&mut self, vendor: Vendor, write: &RowWrite) -> Result<Vec<String>, Problem> {
        let ask = "SHOW VARIABLES WHERE Variable_name IN ('sql_require_primary_key', 'innodb_force_primary_key') AND Value = 'ON'";
        let needs_primary_key = vendor == Vendor::MySql && !self.texts(ask)?.is_empty();
        vendor.create_table(&write.table.name, &write.new_columns(), needs_primary_key)
    }

    fn create(&mut self, vendor: Vendor, write: &RowWrite) -> Result<(), Problem> {
        let table = &write.table;
        let schema = table.name.schema.as_ref().filter(|_| !table.schema_exists && vendor == Vendor::MySql);
        let database = schema.map(|schema| format!("CREATE DATABASE IF NOT EXISTS {}", vendor.quote(schema)));
        let statements = self.definition(vendor, write)?;
        database
            .iter()
            .chain(&statements)
            .try_for_each(|sql| self.execute(sql).map(drop).map_err(|problem| problem.with_sql(sql)))
    }

    /// Inserts or merges the rows. A merge that truncates also removes those that the input lacks.
    fn fill(&mut self, vendor: Vendor, write: &RowWrite, batches: Batches) -> Result<Filled, Problem>;
}
