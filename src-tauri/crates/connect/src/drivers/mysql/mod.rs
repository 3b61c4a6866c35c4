//! MySQL and MariaDB, as a source and as a table to write rows to.

pub mod catalog;
mod connector;
pub(crate) mod log;
mod open;
mod write;

pub use connector::CONNECTOR;

use std::path::Path;
use std::time::Duration;

use futures_util::TryStreamExt;
use sqlx::mysql::{MySqlColumn, MySqlRow};
use sqlx::{AssertSqlSafe, Column as _, Connection, Executor, MySqlConnection, Row, SqlSafeStr, Statement, TypeInfo};
use tutti_model::{Cancel, Column, DataType, Problem, Rows, TableName};
use tutti_sql::{Table, TableColumn, TableKind, Vendor};

use self::open::{Server, problem};
use crate::batch::cells::BatchBuilder;
use crate::batch::{self, BatchSink};
use crate::config::Address;
use crate::net::network;
use crate::net::watchdog::Watchdog;
use crate::traits::{Database, Snapshots};

const PORT: u16 = 3306;

pub use open::check;

const VENDOR: Vendor = Vendor::MySql;

pub struct MySql {
    /// `None` while it is being closed.
    connection: Option<MySqlConnection>,
    watchdog: Watchdog<Server>,
    database: String,
    false_dates: Vec<u64>,
}

fn raw(sql: &str) -> sqlx::RawSql {
    sqlx::raw_sql(AssertSqlSafe(sql))
}

fn cell(row: &MySqlRow, index: usize) -> Result<Option<&[u8]>, Problem> {
    row.try_get_unchecked(index).map_err(|error| Problem::error(format!("A row cannot be read: {error}.")))
}

fn native(column: &MySqlColumn) -> String {
    column.type_info().name().to_lowercase()
}

impl MySql {
    pub fn connect(address: &Address, root: &Path, cancel: &Cancel) -> Result<MySql, Problem> {
        let (runtime, server) = (network::runtime()?, Server::new(address, root)?);
        let connection = Some(network::unless_cancelled(&runtime, cancel, server.connect())?);
        let watchdog = Watchdog::new(runtime, server, address, cancel)?;
        let mut mysql = MySql { connection, watchdog, database: String::new(), false_dates: Vec::new() };
        // Literals are written with escapes. The server must wait while a slow target holds the reader back.
        let set_up = "SET sql_mode = replace(@@sql_mode, 'NO_BACKSLASH_ESCAPES', 'NO_ENGINE_SUBSTITUTION'),
            net_write_timeout = 86400, sql_select_limit = DEFAULT, autocommit = 1; SELECT connection_id(), database()";
        let mut greeting = mysql.texts(set_up)?.concat().into_iter();
        (mysql.watchdog.remote.process, mysql.database) =
            (greeting.next().unwrap_or_default(), greeting.next().unwrap_or_default());
        Ok(mysql)
    }

    fn parts(&mut self) -> Result<(&mut MySqlConnection, &Watchdog<Server>), Problem> {
        Ok((self.watchdog.usable(&mut self.connection)?, &self.watchdog))
    }
}

impl Drop for MySql {
    fn drop(&mut self) {
        let _within = self.watchdog.runtime.enter();
        if let Some(connection) = self.connection.take().filter(|_| !self.watchdog.is_broken.get()) {
            let _ = self.watchdog.runtime.block_on(tokio::time::timeout(Duration::from_secs(1), connection.close()));
        }
    }
}

/// Adds a row, and says whether the batch is full.
fn take(row: &MySqlRow, builder: &mut BatchBuilder, false_dates: &mut [u64]) -> Result<bool, Problem> {
    let mut bytes = 0;
    for (index, false_dates) in false_dates.iter_mut().enumerate() {
        let (value, cells) = (cell(row, index)?, &mut builder.cells[index]);
        bytes += value.map_or(0, <[u8]>::len) + 8;
        match value {
            None => cells.push_null(builder.rows),
            Some(value) if cells.push_spelled(value).is_some() => {}
            Some(_) if cells.data_type.is_dated() => {
                cells.push_null(builder.rows);
                *false_dates += 1;
            }
            Some(value) => return Err(builder.misfit(index, value)),
        }
    }
    Ok(builder.end_row(bytes))
}

impl Database for MySql {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.watchdog.cancel = cancel;
    }

    fn execute(&mut self, sql: &str) -> Result<u64, Problem> {
        let (connection, watchdog) = self.parts()?;
        watchdog.wait(async { raw(sql).execute(connection).await.map(|done| done.rows_affected()).map_err(problem) })
    }

    fn query(&mut self, sql: &str, limit: usize) -> Result<Rows, Problem> {
        let column = |column: &MySqlColumn| match native(column).as_str() {
            "decimal" => Column::new(column.name(), DataType::Decimal(38, 0)),
            "bit" => Column::new(column.name(), DataType::Binary),
            other => Column::new(column.name(), catalog::column("", other).data_type),
        };
        // Text with a binary collation is announced as bytes, so only what is not text is shown as hex.
        let shown = |bytes: &[u8], data_type: Option<DataType>| match std::str::from_utf8(bytes) {
            Ok(text) if data_type != Some(DataType::Binary) => network::respelled(text, data_type),
            Ok(text) if !text.contains(|letter: char| letter.is_control() && !letter.is_whitespace()) => {
                text.to_owned()
            }
            _ => batch::hex(bytes),
        };
        let (connection, watchdog) = self.parts()?;
        watchdog.wait(async {
            let (mut found, mut rows) = (raw(sql).fetch(&mut *connection), None);
            while let Some(row) = found.try_next().await.map_err(problem)? {
                watchdog.has_heard.set(true);
                let rows = rows.get_or_insert_with(|| Rows::new(row.columns().iter().map(column).collect()));
                let cells = rows.columns.iter().enumerate();
                let cells = cells.map(|(index, column)| Some(shown(cell(&row, index).ok()??, column.data_type)));
                if !rows.push_within(limit, cells.collect()) {
                    break;
                }
            }
            drop(found);
            // With no row, only preparing the statement tells its columns.
            let prepared =
                if rows.is_none() { connection.prepare(AssertSqlSafe(sql).into_sql_str()).await.ok() } else { None };
            let announced = prepared.map(|statement| Rows::new(statement.columns().iter().map(column).collect()));
            Ok(rows.or(announced).unwrap_or_default())
        })
    }

    fn stream(&mut self, sql: &str, columns: &[Column], sink: BatchSink) -> Result<(), Problem> {
        self.false_dates.resize(columns.len(), 0);
        let (watchdog, false_dates, mut builder) = (&self.watchdog, &mut self.false_dates, BatchBuilder::new(columns));
        let mut rows = raw(sql).fetch(watchdog.usable(&mut self.connection)?);
        let fill = |builder: &mut BatchBuilder| {
            watchdog.wait_for_rows(async {
                while let Some(row) = rows.try_next().await.map_err(problem)? {
                    watchdog.has_heard.set(true);
                    if take(&row, builder, false_dates)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            })
        };
        builder.pump(fill, sink).inspect_err(|_| watchdog.is_broken.set(true))
    }

    fn declared(&mut self, sql: &str) -> Result<Vec<TableColumn>, Problem> {
        let (connection, watchdog) = self.parts()?;
        let statement =
            watchdog.wait(async { connection.prepare(AssertSqlSafe(sql).into_sql_str()).await.map_err(problem) })?;
        let found: Vec<_> = statement.columns().iter().map(|column| (column.name().into(), native(column))).collect();
        if found.is_empty() { Ok(Vec::new()) } else { self.query_columns(sql, &found) }
    }

    fn table(&mut self, name: &TableName) -> Result<Table, Problem> {
        self.find_table(name)
    }

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.list_tables()
    }

    fn has_taken_effect(&mut self, receipt: &str) -> Result<bool, Problem> {
        crate::row_writer::is_marked(self, Vendor::MySql, receipt)
    }

    fn discard(&mut self, receipt: &str) -> Result<(), Problem> {
        crate::row_writer::drop_mark(self, Vendor::MySql, receipt)
    }

    fn schemas(&mut self) -> Result<Vec<String>, Problem> {
        self.list_schemas()
    }

    fn snapshots(&mut self) -> Option<&mut dyn Snapshots> {
        Some(self)
    }

    fn take_false_dates(&mut self) -> Vec<u64> {
        std::mem::take(&mut self.false_dates)
    }
}

impl Snapshots for MySql {
    fn estimate(&mut self, sql: &str) -> Result<Option<u64>, Problem> {
        // It takes a privilege of its own on a view.
        let plan = self.query(&format!("EXPLAIN {sql}"), 1).unwrap_or_default();
        let position = plan.columns.iter().position(|column| column.name == "rows");
        Ok(position.and_then(|position| plan.rows.first()?[position].as_ref()?.parse().ok()))
    }

    /// A snapshot cannot be passed on. But those that are taken while no one can write the table are the same.
    fn hold(&mut self, origin: &Table) -> Result<Option<String>, Problem> {
        if origin.kind != TableKind::Table || origin.has_trait(catalog::NO_TRANSACTIONS) {
            return Ok(None);
        }
        let lock = format!("SET lock_wait_timeout = 1; LOCK TABLES {} READ", VENDOR.table(&origin.name));
        let join = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION WITH CONSISTENT SNAPSHOT";
        match self.execute(&lock) {
            Err(problem) if problem.is_outage => Err(problem),
            locked => Ok(locked.is_ok().then(|| join.to_owned())),
        }
    }

    fn release(&mut self) -> Result<(), Problem> {
        self.execute("UNLOCK TABLES").map(drop)
    }
}
