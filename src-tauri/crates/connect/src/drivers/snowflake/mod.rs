//! Snowflake.

mod browser;
mod catalog;
mod connector;
mod dependents;
mod load;
mod results;
mod session;
mod sign_in;
mod upload;

pub use connector::CONNECTOR;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::runtime::Runtime;
use tutti_model::{Cancel, Column, Problem, Rows, TableName};
use tutti_sql::dialect::Publication;
use tutti_sql::dialect::snowflake_names::{naming, stored};
use tutti_sql::{Change, Dialect, Platform, Table, TableColumn, TableKind};

use self::session::{Session, text};
use crate::batch::{self, BatchSink, Batches};
use crate::config::Address;
use crate::net::network;
use crate::traits::notes::{Client, Note, Notes, tag_of};
use crate::traits::{CommitRecorder, Database, Driver, Loading, work_prefix};

pub use sign_in::check;

pub struct Snowflake {
    runtime: Runtime,
    session: Session,
    cancel: Cancel,
    client: Client,
    database: Option<String>,
    /// As it was at the start: creating a schema makes that the session's.
    schema: String,
    work_schema: Option<String>,
    integration: Option<String>,
}

#[derive(Serialize, Deserialize)]
enum Receipt {
    Transaction(u64),
    /// The statements that make the proof final, its query, and the query's answer before the write.
    Switch([String; 2], String, Vec<Vec<String>>),
}

fn dialect() -> &'static dyn Dialect {
    Platform::Snowflake.dialect()
}

impl Snowflake {
    pub fn connect(address: &Address, root: &Path, token: &str, cancel: &Cancel) -> Result<Snowflake, Problem> {
        let (runtime, client) = (network::background_runtime()?, Client::new(token));
        let (session, context) =
            network::unless_cancelled(&runtime, cancel, Session::open(address, root, &client.tag()))?;
        let named = |key: &str| context[key].as_str().map(naming);
        Ok(Snowflake {
            runtime,
            session,
            cancel: cancel.clone(),
            client,
            database: named("databaseName"),
            schema: named("schemaName").unwrap_or("public".into()),
            work_schema: None,
            integration: address.option(&["storage_integration"]).map(str::to_lowercase),
        })
    }

    fn ask(&self, sql: &str, only_describes: bool) -> Result<Value, Problem> {
        self.cancel.check()?;
        let (tag, stop) = (self.client.tag(), async || self.session.abort().await);
        self.runtime.block_on(network::with_cancel(&self.cancel, self.session.run(sql, &tag, only_describes), stop))
    }

    fn send(&self, sql: &str) -> Result<Value, Problem> {
        self.ask(sql, false)
    }

    /// The same for a statement of the job's, whose id goes into the log.
    fn send_noted(&self, sql: &str) -> Result<Value, Problem> {
        *self.session.query_id.lock() = None;
        let outcome = self.send(sql);
        self.session
            .query_id
            .lock()
            .iter()
            .for_each(|id| self.client.note(Note::Log(format!("Snowflake's query id: {id}"))));
        outcome
    }

    /// With its columns' names as they come.
    fn rows_of(&self, data: &Value, limit: usize) -> Result<Rows, Problem> {
        let columns: Vec<Column> = catalog::answered(data).iter().map(TableColumn::column).collect();
        let mut rows = Rows::new(columns.clone());
        if !columns.is_empty() {
            self.read(data, &columns, &mut |batch| batch::append_text(&batch, &mut rows, limit))?;
        }
        Ok(rows)
    }

    /// The cells of these columns, with NULL as the empty string.
    fn pick(&self, sql: &str, wanted: &[&str]) -> Result<Vec<Vec<String>>, Problem> {
        let Rows { columns, rows, .. } = self.rows_of(&self.send(sql)?, usize::MAX)?;
        let positions: Vec<_> = wanted
            .iter()
            .map(|name| columns.iter().position(|column| column.name.eq_ignore_ascii_case(name)))
            .collect();
        Ok(rows
            .iter()
            .map(|row| positions.iter().map(|at| at.and_then(|at| row[at].clone()).unwrap_or_default()).collect())
            .collect())
    }

    fn uncancelled<T>(&mut self, work: impl FnOnce(&mut Snowflake) -> T) -> T {
        let cancel = std::mem::take(&mut self.cancel);
        (work(self), self.cancel = cancel).0
    }

    fn settle(&mut self, receipt: &Receipt) -> Result<bool, Problem> {
        match receipt {
            Receipt::Switch(fences, query, before) => {
                fences.iter().try_for_each(|sql| self.send(sql).map(drop))?;
                Ok(self.texts(query)? != *before)
            }
            Receipt::Transaction(id) => {
                // It fails if the transaction is over. One whose client has died would hold its locks for hours.
                drop(self.send(&format!("SELECT SYSTEM$ABORT_TRANSACTION({id})")));
                let state = || {
                    self.pick(&format!("DESCRIBE TRANSACTION {id}"), &["state"])
                        .map(|rows| rows.concat().concat().to_lowercase())
                };
                match network::persistently(|| {
                    Some(state()).filter(|state| !state.as_ref().is_ok_and(|state| state.contains("running")))
                })
                .transpose()
                {
                    Ok(Some(state)) if state == "committed" => Ok(true),
                    Ok(Some(state)) if state.contains("abort") || state.contains("roll") => Ok(false),
                    Err(outage) if outage.is_outage => Err(outage),
                    _ => Err(network::untold()),
                }
            }
        }
    }
}

impl Drop for Snowflake {
    fn drop(&mut self) {
        let _ =
            self.runtime.block_on(async { tokio::time::timeout(Duration::from_secs(5), self.session.close()).await });
    }
}

impl Database for Snowflake {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    fn attach(&mut self, job: &str, run: i64, notes: &Notes) -> Result<(), Problem> {
        self.client.attach(job, run, notes);
        Ok(())
    }

    /// A write answers with its counts as rows.
    fn execute(&mut self, sql: &str) -> Result<u64, Problem> {
        let data = self.send_noted(sql)?;
        let is_count = |name: &str| name.starts_with("number of rows") || name.eq_ignore_ascii_case("rows_loaded");
        if !data["rowtype"]
            .as_array()
            .is_some_and(|columns| columns.iter().any(|column| is_count(text(&column["name"]))))
        {
            return Ok(0);
        }
        let Rows { columns, rows, .. } = self.rows_of(&data, usize::MAX)?;
        let counts = rows.iter().flat_map(|row| row.iter().zip(&columns)).filter(|(_, column)| is_count(&column.name));
        Ok(counts.filter_map(|(count, _)| count.as_ref()?.parse::<u64>().ok()).sum())
    }

    fn query(&mut self, sql: &str, limit: usize) -> Result<Rows, Problem> {
        self.rows_of(&self.send_noted(sql)?, limit)
    }

    fn stream(&mut self, sql: &str, columns: &[Column], sink: BatchSink) -> Result<(), Problem> {
        self.read(&self.send_noted(sql)?, columns, sink)
    }

    fn declared(&mut self, sql: &str) -> Result<Vec<TableColumn>, Problem> {
        Ok(catalog::answered(&self.ask(sql, true)?))
    }

    fn table(&mut self, name: &TableName) -> Result<Table, Problem> {
        self.find_table(name)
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

    fn has_taken_effect(&mut self, receipt: &str) -> Result<bool, Problem> {
        self.settle(&serde_json::from_str(receipt).map_err(|_| network::untold())?)
    }
}

impl Driver for Snowflake {
    fn commit(
        &mut self,
        publication: &Publication,
        recorder: Option<CommitRecorder>,
        sent: crate::traits::Sent,
    ) -> Result<u64, Problem> {
        let record = |receipt: &Receipt| {
            recorder.map_or(Ok(()), |recorder| (recorder.record)(&serde_json::json!(receipt).to_string()))
        };
        let (receipt, rows, last) = match (&publication.proof, publication.atomic.as_slice()) {
            (Some(proof), [switch]) => {
                let receipt = Receipt::Switch(
                    [proof.fence.clone(), proof.tidy.clone()],
                    proof.query.clone(),
                    self.texts(&proof.query)?,
                );
                record(&receipt)?;
                sent(&switch.sql);
                (receipt, 0, switch.sql.as_str())
            }
            _ => {
                let open = |snowflake: &mut Snowflake| {
                    snowflake.send("BEGIN")?;
                    let id = snowflake.pick("SELECT current_transaction() AS id", &["id"])?.concat().concat();
                    let receipt = Receipt::Transaction(
                        id.parse().map_err(|_| Problem::error("Snowflake has begun no transaction.").outside())?,
                    );
                    // Recorded first, so that the next run ends the transaction if this one dies with it open.
                    record(&receipt)?;
                    let rows = crate::traits::execute_atomic(snowflake, publication, recorder, sent)?;
                    snowflake.cancel.check().map(|()| (receipt, rows, "COMMIT"))
                };
                // A failed statement does not end its transaction there.
                open(self).inspect_err(|_| drop(self.uncancelled(|snowflake| snowflake.send("ROLLBACK"))))?
            }
        };
        // The last statement is not cancelled, so that its outcome is known.
        self.uncancelled(|snowflake| {
            snowflake.send_noted(last).map(|_| rows).or_else(|failure| match snowflake.settle(&receipt) {
                Ok(true) => Ok(rows),
                Ok(false) => Err(failure.with_sql(last).outside()),
                Err(_) => Err(network::in_doubt(failure)),
            })
        })
    }

    fn load(
        &mut self,
        table: &TableName,
        columns: &[Column],
        loading: &Loading,
        batches: Batches,
    ) -> Result<u64, Problem> {
        self.copy_in(table, columns, loading, batches)
    }

    fn work_table(&mut self, name: &str, _is_private: bool) -> Result<TableName, Problem> {
        if self.work_schema.is_none() {
            let schemas = self.list_schemas()?.into_iter();
            self.work_schema = Some(schemas.min_by_key(|schema| schema != "tutti_work").unwrap_or(self.schema.clone()));
        }
        Ok(TableName::new(self.work_schema.as_deref(), name))
    }

    fn prepare_change(&mut self, change: &mut Change) -> Result<(), Problem> {
        self.refuse_breaking(change)
    }

    /// A session outlives its client by hours, with its transaction, its temporary tables and its stages.
    fn stop(&mut self, token: &str) -> Result<(), Problem> {
        let only_busy = if token == self.client.token {
            " AND upper(execution_status) IN ('RUNNING', 'QUEUED', 'BLOCKED', 'RESUMING_WAREHOUSE')"
        } else {
            ""
        };
        let sql = format!(
            "SELECT DISTINCT session_id FROM TABLE(information_schema.query_history_by_user(RESULT_LIMIT => 10000)) \
             WHERE startswith(query_tag, {}) AND session_id <> CAST(current_session() AS BIGINT){only_busy}",
            dialect().text(&tag_of(token))
        );
        // Most have ended already, and for those it fails.
        self.pick(&sql, &["session_id"])?
            .concat()
            .iter()
            .for_each(|id| drop(self.send(&format!("SELECT SYSTEM$ABORT_SESSION({id})"))));
        Ok(())
    }

    fn clean(&mut self, token: &str) -> Result<(), Problem> {
        let sql = format!(
            "SHOW TERSE TABLES LIKE {} IN ACCOUNT",
            dialect().text(&format!("{}%", stored(&work_prefix(token))))
        );
        let tables = self.pick(&sql, &["database_name", "schema_name", "name"])?;
        let tables =
            tables.iter().filter_map(|parts| TableName::from_parts(parts.iter().map(|part| naming(part)).collect()));
        tables.into_iter().try_for_each(|table| self.send(&dialect().drop_table(&table)).map(drop))
    }
}
