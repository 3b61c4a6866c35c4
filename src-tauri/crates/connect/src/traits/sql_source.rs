//! Any database as a source: a request becomes a query.

use tutti_model::{Cancel, Problem, Rows, TableName};
use tutti_sql::extraction::Origin;
use tutti_sql::{Table, TableColumn, TableKind, Vendor};

use super::{Database, ReadEnd, ReadRequest, Source};
use crate::batch::BatchSink;

pub struct SqlSource {
    database: Box<dyn Database>,
    vendor: Vendor,
}

impl SqlSource {
    pub fn boxed(database: Box<dyn Database>, vendor: Vendor) -> Box<dyn Source> {
        Box::new(SqlSource { database, vendor })
    }
}

impl Source for SqlSource {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.database.set_cancel(cancel);
    }

    fn schemas(&mut self) -> Result<Vec<String>, Problem> {
        self.database.schemas()
    }

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.database.tables()
    }

    fn table(&mut self, name: &TableName) -> Result<Table, Problem> {
        self.database.table(name)
    }

    fn describe(&mut self, origin: &Origin) -> Result<Vec<TableColumn>, Problem> {
        let sql = origin.select_all(self.vendor);
        self.database.declared(&sql).map_err(|problem| problem.with_sql(&sql))
    }

    fn measure(&mut self, origin: &Origin, columns: &mut [TableColumn]) -> Result<(), Problem> {
        let sql = origin.select_all(self.vendor);
        self.database.measure(&sql, &mut Vec::from_iter(columns)).map_err(|problem| problem.with_sql(&sql))
    }

    fn read(&mut self, request: &ReadRequest, sink: BatchSink) -> Result<ReadEnd, Problem> {
        let (sql, columns) = (request.text(), &request.extraction.columns);
        if request.extraction.refuses_nanoseconds.is_some() {
            self.database.refuse_nanoseconds();
        }
        match request.limit {
            Some(rows) => self.database.stream_first(&sql, rows, columns, sink),
            None => self.database.stream(&sql, columns, sink),
        }?;
        Ok(ReadEnd { false_dates: self.database.take_false_dates() })
    }

    fn query(&mut self, typed: &str, limit: usize) -> Result<Rows, Problem> {
        self.database.query(typed, limit)
    }

    fn execute(&mut self, typed: &str) -> Result<u64, Problem> {
        self.database.execute(typed)
    }

    fn database(&mut self) -> Option<&mut dyn Database> {
        Some(&mut *self.database)
    }
}
