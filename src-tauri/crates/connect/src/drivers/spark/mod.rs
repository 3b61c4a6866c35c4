//! Spark, over Spark Connect.

mod catalog;
mod connector;
mod folders;
mod ml;
mod rows;
mod session;
mod switch;
mod wire;

pub use connector::CONNECTOR;
pub use folders::write_statement;

use std::path::Path;
use std::sync::Arc;

use tutti_model::{Cancel, Column, Problem, Rows, TableName};
use tutti_sql::dialect::Publication;
use tutti_sql::dialect::spark::COUNT;
use tutti_sql::{Dialect, Platform, Table, TableColumn, TableKind};

use self::session::Session;
use crate::batch::{self, BatchSink, Batches};
use crate::config::Address;
use crate::net::network;
use crate::traits::{ClusterFiles, CommitRecorder, Database, Driver, Loading, MachineLearning, work_prefix};

pub(crate) use session::check;

#[derive(Clone)]
pub struct Spark {
    session: Arc<Session>,
    cancel: Cancel,
    token: String,
    /// The default catalog and schema, as a table without a name.
    home: TableName,
    may_tear: bool,
    models: Option<String>,
}

fn dialect() -> &'static dyn Dialect {
    Platform::Spark.dialect()
}

impl Spark {
    pub fn connect(address: &Address, root: &Path, token: &str, cancel: &Cancel) -> Result<Spark, Problem> {
        let option = |name: &str| address.option(&[name]).map(str::to_owned);
        let spark = Spark {
            session: Session::open(address, root, token, cancel)?,
            cancel: cancel.clone(),
            token: token.to_owned(),
            home: TableName {
                catalog: option("catalog"),
                schema: option("schema").or(address.database.clone()),
                name: String::new(),
            },
            may_tear: address.flag(&["allow_non_atomic"]) == Some(true),
            models: option("models"),
        };
        // For the user's own SQL. Tutti's names its schemas.
        if Arc::strong_count(&spark.session) == 1 && spark.home.parts().count() > 1 {
            spark.run(&format!("USE {}", catalog::schema_of(&spark.home)), 0).map_err(Problem::outside)?;
        }
        Ok(spark)
    }

    fn note_schema(&self, table: &TableName) {
        self.session.used_schemas.lock().insert(TableName { name: String::new(), ..table.clone() });
    }
}

impl Database for Spark {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    fn execute(&mut self, sql: &str) -> Result<u64, Problem> {
        let rows = self.run(sql, 1)?;
        Ok(rows
            .columns
            .first()
            .filter(|column| [COUNT, "num_affected_rows"].contains(&&*column.name))
            .and(rows.count())
            .unwrap_or(0))
    }

    fn query(&mut self, sql: &str, limit: usize) -> Result<Rows, Problem> {
        self.run(sql, limit)
    }

    fn stream(&mut self, sql: &str, columns: &[Column], sink: BatchSink) -> Result<(), Problem> {
        let schema = batch::schema(columns);
        self.fetch(wire::Relation::of(sql), &mut |batch| sink(batch::conform(batch.columns(), &schema)?))
    }

    fn declared(&mut self, sql: &str) -> Result<Vec<TableColumn>, Problem> {
        Ok(self
            .texts(&format!("DESCRIBE QUERY {sql}"))?
            .iter()
            .map(|row| catalog::column(&row[0], &row[1], ""))
            .collect())
    }

    fn table(&mut self, name: &TableName) -> Result<Table, Problem> {
        self.find_table(name).inspect(|table| self.note_schema(&table.name))
    }

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.list_tables()
    }

    fn catalogs(&mut self) -> Result<Vec<String>, Problem> {
        self.list_catalogs()
    }

    fn tables_of(&mut self, catalog: &str) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.list_tables_of(catalog)
    }

    fn schemas(&mut self) -> Result<Vec<String>, Problem> {
        self.list_schemas()
    }

    fn shared(&self) -> Option<crate::traits::SharedSession> {
        Some(self.session.clone())
    }

    fn has_taken_effect(&mut self, receipt: &str) -> Result<bool, Problem> {
        self.settle(&serde_json::from_str(receipt).map_err(|_| network::untold())?)
    }
}

impl Driver for Spark {
    fn commit(
        &mut self,
        publication: &Publication,
        recorder: Option<CommitRecorder>,
        sent: crate::traits::Sent,
    ) -> Result<u64, Problem> {
        match &publication.switched {
            Some(switched) => self.switch(publication, switched, recorder, sent).map(|()| 0),
            None => crate::traits::execute_atomic(self, publication, recorder, sent),
        }
    }

    fn load(
        &mut self,
        table: &TableName,
        columns: &[Column],
        _loading: &Loading,
        batches: Batches,
    ) -> Result<u64, Problem> {
        self.upload(table, columns, batches)
    }

    fn work_table(&mut self, name: &str, _is_private: bool) -> Result<TableName, Problem> {
        let table = TableName { name: name.to_owned(), ..self.home()? };
        self.note_schema(&table);
        Ok(table)
    }

    fn stop(&mut self, token: &str) -> Result<(), Problem> {
        self.session.stop(&session::id_of(token))
    }

    fn clean(&mut self, token: &str) -> Result<(), Problem> {
        let session = session::id_of(token);
        let own: Vec<TableName> = self.session.used_schemas.lock().iter().cloned().collect();
        let schemas = if token == self.token { own } else { (self.session.release(&session), self.all_schemas()?).1 };
        for schema in schemas {
            self.shown("TABLES", &schema, &format!("{}*", work_prefix(token)))?
                .iter()
                .try_for_each(|table| self.drop_work_table(table))?;
        }
        Ok(())
    }

    fn cluster_files(&mut self) -> Option<&mut dyn ClusterFiles> {
        Some(self)
    }

    fn machine_learning(&mut self) -> Option<&mut dyn MachineLearning> {
        Some(self)
    }
}
