//! PostgreSQL.

mod catalog;
mod connector;
mod copy;
mod decode;
mod encode;
pub(crate) mod log;
pub(crate) mod open;
mod pooler;
mod settings;
pub(crate) mod simple;
mod snapshot;

pub use connector::CONNECTOR;

use std::path::Path;
use std::time::Duration;

use sqlx::{AssertSqlSafe, Executor, PgConnection, SqlSafeStr, Statement};
use tutti_model::{Cancel, Column, Problem, Rows, TableName};
use tutti_sql::dialect::Publication;
use tutti_sql::{Dialect, Platform, Table, TableColumn, TableKind};

use self::open::{Server, problem};
use self::pooler::Pooled;
use self::simple::SimpleQueries;

use crate::batch::{BatchSink, Batches};
use crate::config::Address;
use crate::net::network;
use crate::net::watchdog::Watchdog;
use crate::traits::notes::tag_of;
use crate::traits::{CommitRecorder, Database, Driver, Loading, Snapshots, work_prefix};

const PORT: u16 = 5432;

pub use open::check;

pub struct Postgres {
    /// `None` while it is being closed.
    connection: Option<PgConnection>,
    watchdog: Watchdog<Server>,
    work_schema: Option<String>,
    /// `None` on a direct connection.
    pooled: Option<Pooled>,
}

fn dialect() -> &'static dyn Dialect {
    Platform::Postgres.dialect()
}

/// A query for a transaction's status, which also ends the transaction if it is still open.
fn outcome_of(id: u64) -> String {
    format!(
        "SELECT txid_status({id}), pg_terminate_backend(pid) FROM (SELECT 1) AS one LEFT JOIN pg_stat_activity
         ON backend_xid::text = '{}' AND txid_status({id}) = 'in progress'",
        id as u32
    )
}

impl Postgres {
    pub fn connect(address: &Address, root: &Path, token: &str, cancel: &Cancel) -> Result<Postgres, Problem> {
        let (runtime, server) = (network::runtime()?, Server::new(address, PORT, root, &tag_of(token))?);
        let connection = network::unless_cancelled(&runtime, cancel, server.connect::<Server>())?;
        let watchdog = Watchdog::new(runtime, server, address, cancel)?;
        let mut postgres = Postgres { connection: Some(connection), watchdog, work_schema: None, pooled: None };
        postgres.set_up(address).map(|()| postgres)
    }

    fn parts(&mut self) -> Result<(&mut PgConnection, &Watchdog<Server>), Problem> {
        Ok((self.watchdog.usable(&mut self.connection)?, &self.watchdog))
    }

    /// A query's columns. `None` if one is a multirange, which sqlx cannot describe.
    fn prepared(&mut self, sql: &str) -> Result<Option<Vec<sqlx::postgres::PgColumn>>, Problem> {
        let statement = self.scoped(|postgres| {
            let (connection, watchdog) = postgres.parts()?;
            watchdog
                .wait(async { connection.prepare(AssertSqlSafe(sql).into_sql_str()).await.map_err(problem::<Server>) })
        });
        match statement {
            Err(unknown) if unknown.cause.contains("typtype") => Ok(None),
            statement => Ok(Some(statement?.columns().to_vec())),
        }
    }

    /// Does the work in a transaction, whose id is its receipt.
    fn transact(
        &mut self,
        recorder: Option<CommitRecorder>,
        work: impl FnOnce(&mut Postgres) -> Result<u64, Problem>,
    ) -> Result<u64, Problem> {
        let transaction =
            self.begin().and_then(|()| self.value("SELECT txid_current()")).inspect_err(|_| drop(self.end(false)))?;
        let outcome = work(self)
            .and_then(|rows| self.watchdog.cancel.check().map(|()| rows))
            .and_then(|rows| recorder.map_or(Ok(()), |recorder| (recorder.record)(&transaction)).map(|()| rows));
        let ended = self.end(outcome.is_ok());
        let rows = outcome?;
        ended.map(|()| rows).or_else(|failure| match self.has_committed(&transaction) {
            Some(true) => Ok(rows),
            Some(false) => Err(failure),
            None => Err(network::in_doubt(failure)),
        })
    }

    /// Asks, on new connections, what became of a transaction whose `COMMIT` got no answer.
    fn has_committed(&self, transaction: &str) -> Option<bool> {
        let ask = outcome_of(transaction.parse().ok()?);
        network::persistently(|| {
            match self.watchdog.runtime.block_on(self.watchdog.remote.aside::<Server>(&ask)).ok()??.as_str() {
                "committed" => Some(true),
                "aborted" => Some(false),
                _ => None,
            }
        })
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Some(sql) = self.pooled.as_ref().and_then(Pooled::release) {
            self.watchdog.cancel = Cancel::default();
            drop(self.send(sql));
        }
        self.watchdog.close(self.connection.take());
    }
}

impl Database for Postgres {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.watchdog.cancel = cancel;
    }

    fn execute(&mut self, sql: &str) -> Result<u64, Problem> {
        self.statement(sql, |postgres| postgres.send(sql))
    }

    fn texts(&mut self, sql: &str) -> Result<Vec<Vec<String>>, Problem> {
        self.statement(sql, |postgres| {
            postgres.parts().and_then(|(connection, watchdog)| watchdog.texts(connection, sql))
        })
    }

    fn query(&mut self, sql: &str, limit: usize) -> Result<Rows, Problem> {
        let rows = self.statement(sql, |postgres| {
            postgres.parts().and_then(|(connection, watchdog)| watchdog.query(connection, sql, limit))
        })?;
        // With no row, only preparing the statement tells its columns.
        Ok(rows
            .unwrap_or_else(|| Rows::new(self.prepared(sql).iter().flatten().flatten().map(simple::column).collect())))
    }

    fn stream(&mut self, sql: &str, columns: &[Column], sink: BatchSink) -> Result<(), Problem> {
        self.scoped(|postgres| postgres.copy_out(sql, columns, sink))
    }

    fn declared(&mut self, sql: &str) -> Result<Vec<TableColumn>, Problem> {
        match self.prepared(sql)? {
            Some(columns) => self.query_columns(&columns),
            None => self.view_columns(sql),
        }
    }

    fn measure(&mut self, sql: &str, columns: &mut [&mut TableColumn]) -> Result<(), Problem> {
        self.measure_numbers(sql, columns)
    }

    fn table(&mut self, name: &TableName) -> Result<Table, Problem> {
        self.find_table(name)
    }

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.list_tables()
    }

    fn schemas(&mut self) -> Result<Vec<String>, Problem> {
        let sql = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema)'
                   ORDER BY nspname = current_schema() DESC, 1";
        Ok(self.texts(sql)?.concat())
    }

    /// The receipt is the transaction's id.
    fn has_taken_effect(&mut self, receipt: &str) -> Result<bool, Problem> {
        let id: u64 = receipt.parse().map_err(|_| network::untold())?;
        let ask = outcome_of(id);
        let status =
            network::persistently(|| Some(self.value(&ask)).filter(|status| status.as_deref() != Ok("in progress")));
        match status.transpose() {
            Ok(Some(status)) if !status.is_empty() => Ok(status == "committed"),
            Err(outage) if outage.is_outage => Err(outage),
            // A crashed server may have forgotten the id, and then also its transaction.
            Err(problem) if problem.cause.contains("in the future") => Ok(false),
            _ => Err(network::untold()),
        }
    }

    fn snapshots(&mut self) -> Option<&mut dyn Snapshots> {
        Some(self)
    }
}

impl Driver for Postgres {
    fn commit(
        &mut self,
        publication: &Publication,
        recorder: Option<CommitRecorder>,
        sent: crate::traits::Sent,
    ) -> Result<u64, Problem> {
        self.transact(recorder, |postgres| crate::traits::execute_atomic(postgres, publication, recorder, sent))
    }

    fn commit_loading(
        &mut self,
        publication: &Publication,
        recorder: Option<CommitRecorder>,
        sent: crate::traits::Sent,
        batches: Batches,
    ) -> Result<u64, Problem> {
        self.transact(recorder, |postgres| {
            let mut rows = 0;
            for statement in &publication.atomic {
                let direct = publication.direct_load.as_ref().filter(|_| statement.counts);
                let sql = direct.map_or(&statement.sql, |direct| &direct.sql);
                sent(sql);
                match direct {
                    Some(direct) => postgres.copy_in(sql, &direct.columns, batches).map(|copied| rows = copied),
                    None => postgres.execute(sql).map(drop),
                }
                .map_err(|problem| problem.with_sql(sql))?;
            }
            recorder.map_or(Ok(()), |recorder| (recorder.count)(rows)).map(|()| rows)
        })
    }

    fn load(
        &mut self,
        table: &TableName,
        columns: &[Column],
        _loading: &Loading,
        batches: Batches,
    ) -> Result<u64, Problem> {
        let name = dialect().table(table);
        self.scoped(|postgres| {
            let rows = postgres.copy_in(&format!("COPY {name} FROM STDIN (FORMAT binary)"), columns, batches)?;
            postgres.execute(&format!("ANALYZE {name}")).map(|_| rows)
        })
    }

    fn work_table(&mut self, name: &str, is_private: bool) -> Result<TableName, Problem> {
        if !is_private && self.work_schema.is_none() {
            // The default schema if tables may be made there, and else any in which they may.
            let sql = "SELECT nspname FROM pg_namespace WHERE has_schema_privilege(oid, 'CREATE') AND nspname !~ '^(pg_|information_schema)'
                       ORDER BY nspname = 'tutti_work' DESC, nspname = current_schema() DESC, nspname LIMIT 1";
            self.work_schema = Some(self.value(sql)?).filter(|schema| !schema.is_empty());
        }
        let schema = if is_private { Some("pg_temp") } else { self.work_schema.as_deref() };
        let lacking = || {
            Problem::error("The user may not create tables in any schema.")
                .cure("Give the user a schema named tutti_work for work tables.")
                .outside()
        };
        Ok(TableName::new(Some(schema.ok_or_else(lacking)?), name))
    }

    fn lock_table(&mut self, table: &TableName) -> Result<(), Problem> {
        self.lock(format!("hashtext('tutti'), hashtext(lower({}))", dialect().text(&table.name)))
    }

    fn stop(&mut self, token: &str) -> Result<(), Problem> {
        // A pooler's idle connection keeps the name of its last client, and may be another's any moment.
        let others = format!(
            "FROM pg_stat_activity WHERE starts_with(application_name, {}) AND pid <> pg_backend_pid(){}",
            dialect().text(&tag_of(token)),
            if self.pooled.is_some() { " AND state <> 'idle'" } else { "" }
        );
        while self.value(&format!("SELECT count(pg_terminate_backend(pid)) {others}"))? != "0" {
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    fn clean(&mut self, token: &str) -> Result<(), Problem> {
        let sql = format!(
            "SELECT oid::regclass FROM pg_class WHERE relpersistence = 'u' AND relkind = 'r' AND starts_with(relname, {})",
            dialect().text(&work_prefix(token))
        );
        self.texts(&sql)?.iter().try_for_each(|row| self.execute(&format!("DROP TABLE IF EXISTS {}", row[0])).map(drop))
    }
}
