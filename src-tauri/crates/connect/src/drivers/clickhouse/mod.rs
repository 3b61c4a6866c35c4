//! ClickHouse, over HTTP.

mod bulk;
mod catalog;
mod connector;
mod exchange;
mod greeting;
mod http;
mod running;
mod text;

pub use connector::CONNECTOR;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use tutti_model::{Cancel, Column, Problem, Rows, TableName};
use tutti_sql::dialect::{Exchange, LAST_BLOCK, Proof, Publication};
use tutti_sql::{Dialect, Platform, Table, TableColumn, TableKind};

use self::greeting::{ANY_SIZE, ISO_TIMES, Server};
use self::http::{Answer, Http};
use crate::batch::{BatchSink, Batches, Feed};
use crate::config::Address;
use crate::net::network;
use crate::net::watchdog::Watchdog;
use crate::traits::{CommitRecorder, Database, Driver, Loading, work_prefix};

/// The connection's tag, the proof's query and fence, and the query's answer before the write.
type Receipt = (String, String, String, Vec<Vec<String>>);

pub struct ClickHouse {
    watchdog: Watchdog<Http>,
    offer: Option<Feed>,
    has_leftovers: bool,
    /// Removes what a fence has left, once the outcome that it proves is recorded.
    tidying: Option<String>,
    takes_filtered_rows: bool,
}

fn dialect() -> &'static dyn Dialect {
    Platform::ClickHouse.dialect()
}

fn tag(token: &str) -> String {
    format!("tutti_{token}_")
}

fn refuse_row_policy(plan: &[String]) -> Result<(), Problem> {
    let is_filter = |line: &String| {
        ["Row level filter", "Filter (Row-level security"]
            .iter()
            .any(|step| line.trim_start_matches(|sign: char| !sign.is_alphabetic()).starts_with(step))
    };
    if plan.iter().any(is_filter) {
        return Err(crate::traits::hidden_rows("a row policy applies to the query"));
    }
    Ok(())
}

impl ClickHouse {
    pub fn connect(address: &Address, root: &Path, token: &str, cancel: &Cancel) -> Result<ClickHouse, Problem> {
        static CONNECTIONS: AtomicU64 = AtomicU64::new(0);
        let own = format!("{}{}", tag(token), CONNECTIONS.fetch_add(1, Ordering::Relaxed));
        let (runtime, mut http) = (network::background_runtime()?, Http::new(address, root, own)?);
        http.server = network::unless_cancelled(&runtime, cancel, greeting::greet(&http))?;
        Ok(ClickHouse {
            watchdog: Watchdog::new(runtime, http, address, cancel)?,
            offer: None,
            has_leftovers: false,
            tidying: None,
            takes_filtered_rows: address.flag(&[crate::config::FILTERED_ROWS]) == Some(true),
        })
    }

    fn server(&self) -> &Server {
        &self.http().server
    }

    /// In this order, up to the first that cannot be dropped.
    fn drop_all(&mut self, tables: &[TableName]) -> Result<(), Problem> {
        tables.iter().try_for_each(|table| self.execute(&dialect().drop_table(table)).map(drop))
    }

    /// Snapshots come first, since one tells that its other tables are still needed.
    fn work_tables(&mut self, token: &str) -> Result<Vec<TableName>, Problem> {
        let sql = format!(
            "SELECT DISTINCT database, name FROM system.tables WHERE startsWith(name, {}) ORDER BY NOT endsWith(name, '{}')",
            dialect().text(&work_prefix(token)),
            Exchange::SNAPSHOT
        );
        Ok(self.texts(&sql)?.iter().map(|row| TableName::new(Some(&row[0]), &row[1])).collect())
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T, Problem>>) -> Result<T, Problem> {
        self.watchdog.wait(work)
    }

    fn http(&self) -> &Http {
        &self.watchdog.remote
    }

    fn explain(&mut self, sql: &str) -> Result<Vec<String>, Problem> {
        Ok(self.texts(&format!("EXPLAIN actions = 1\n{sql}"))?.concat())
    }

    /// The rows written and the body, once the statement has ended.
    fn send(&self, sql: &str) -> Result<(u64, Vec<u8>), Problem> {
        let mut settings = vec![("wait_end_of_query", "1"), ("default_format", text::FORMAT)];
        // The server's guard against dropping a large table stays for all but Tutti's own.
        let drops_work_table = sql.starts_with("DROP TABLE") && sql.contains(&format!("\"{}", work_prefix("")));
        settings.extend(
            self.server()
                .allowed(ISO_TIMES)
                .into_iter()
                .chain(self.server().allowed(ANY_SIZE).filter(|_| drops_work_table)),
        );
        self.wait(async {
            let answer = Answer::to(self.http().request(sql.to_owned(), &settings)).await?.heard_by(self.http());
            Ok((answer.written_rows(), answer.whole().await?))
        })
    }

    /// What the proof's query says, once the statement that got no answer cannot be running any more.
    fn settled(&mut self, proof: &Proof, query: &str) -> Option<Vec<Vec<String>>> {
        network::persistently(|| {
            self.watchdog.runtime.block_on(self.http().settle(&self.http().tag)).ok()?;
            self.execute(&proof.fence).and_then(|_| self.texts(query)).ok()
        })
        .inspect(|_| self.tidying = Some(proof.tidy.clone()))
    }

    /// The one statement is never sent twice: a second `EXCHANGE` would swap back.
    fn switch(
        &mut self,
        publication: &Publication,
        proof: &Proof,
        (query, before): (&str, Vec<Vec<String>>),
    ) -> Result<(), Problem> {
        self.http().is_final.set(true);
        let outcome = crate::traits::execute_all(self, &publication.atomic);
        self.http().is_final.set(false);
        let Err(failure) = outcome else { return Ok(()) };
        match (!query.is_empty()).then(|| self.settled(proof, query)).flatten() {
            Some(after) if after == before => Err(failure.outside()),
            // The server's own error after the table has the rows is that of a view.
            Some(_) if failure.is_outage || proof.last_block.is_none() => Ok(()),
            _ => Err(network::in_doubt(failure)),
        }
    }
}

impl Database for ClickHouse {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.watchdog.cancel = cancel;
    }

    fn execute(&mut self, sql: &str) -> Result<u64, Problem> {
        match self.offer.as_ref().filter(|feed| sql.contains(feed.name())) {
            Some(feed) => {
                self.write(sql, feed.name(), feed.columns(), &mut |sink| feed.drain(sink)).map_err(Problem::outside)
            }
            None => Ok(self.send(sql)?.0),
        }
    }

    fn query(&mut self, sql: &str, limit: usize) -> Result<Rows, Problem> {
        Ok(text::rows(&self.send(sql)?.1, limit, self.server().allowed(ISO_TIMES).is_some()))
    }

    fn stream(&mut self, sql: &str, columns: &[Column], sink: BatchSink) -> Result<(), Problem> {
        self.read(sql, columns, sink)
    }

    fn declared(&mut self, sql: &str) -> Result<Vec<TableColumn>, Problem> {
        let rows = self.texts(&format!("DESCRIBE (\n{sql}\n)"))?;
        Ok(rows.iter().map(|row| catalog::column(&row[0], &row[1], "")).collect())
    }

    fn table(&mut self, name: &TableName) -> Result<Table, Problem> {
        Ok(self.find_tables(std::slice::from_ref(name))?.remove(0))
    }

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.list_tables()
    }

    fn has_taken_effect(&mut self, receipt: &str) -> Result<bool, Problem> {
        let (tag, query, fence, before): Receipt = serde_json::from_str(receipt).map_err(|_| network::untold())?;
        self.watchdog.runtime.block_on(self.http().settle(&tag))?;
        if query.is_empty() {
            return Err(network::untold());
        }
        Ok(self.execute(&fence).and_then(|_| self.texts(&query))? != before)
    }

    fn discard(&mut self, _receipt: &str) -> Result<(), Problem> {
        self.tidying.take().map_or(Ok(()), |sql| self.execute(&sql).map(drop))
    }

    fn refuse_filtered(&mut self, sql: &str) -> Result<(), Problem> {
        if self.takes_filtered_rows {
            return Ok(());
        }
        // A query that cannot be explained says why when it is run.
        refuse_row_policy(&self.explain(sql).unwrap_or_default())
    }

    fn schemas(&mut self) -> Result<Vec<String>, Problem> {
        let sql = "SELECT name FROM system.databases WHERE lower(name) NOT IN ('system', 'information_schema')
                   ORDER BY name != currentDatabase(), name";
        Ok(self.texts(sql)?.concat())
    }
}

impl Driver for ClickHouse {
    fn commit(
        &mut self,
        publication: &Publication,
        recorder: Option<CommitRecorder>,
        sent: crate::traits::Sent,
    ) -> Result<u64, Problem> {
        let Some(proof) = publication.proof.as_ref().filter(|_| !publication.atomic.is_empty()) else { return Ok(0) };
        let rows = publication.exchange.as_ref().map_or(Ok(0), |exchange| self.prepare_exchange(exchange))?;
        let (query, before) = match &proof.last_block {
            // No part is newer yet.
            Some(last) => (proof.query.replace(LAST_BLOCK, &self.value(last)?), vec![vec!["0".to_owned()]]),
            None if proof.query.is_empty() => Default::default(),
            None => (proof.query.clone(), self.texts(&proof.query)?),
        };
        let receipt = serde_json::json!([self.http().tag, query, proof.fence, before]).to_string();
        recorder.map_or(Ok(()), |recorder| (recorder.count)(rows).and_then(|()| (recorder.record)(&receipt)))?;
        self.watchdog.cancel.check()?;
        publication.atomic.iter().for_each(|statement| sent(&statement.sql));
        // The switch is not cancelled, so that its outcome is known.
        let cancel = std::mem::take(&mut self.watchdog.cancel);
        let mut outcome = self.switch(publication, proof, (&query, before));
        if let Some(exchange) = publication.exchange.as_ref().filter(|_| outcome.is_ok()) {
            let finished =
                self.finish_exchange(&exchange.aside).map(|spent| self.has_leftovers |= self.drop_all(&spent).is_err());
            outcome = finished.map_err(|mut problem| {
                problem.cause = format!(
                    "The rows are written, but those that others inserted meanwhile are still aside. {}",
                    problem.cause
                );
                (problem.is_in_doubt, self.tidying) = (true, None);
                problem
                    .cure("Resume the job: the next run on this connection puts those rows back in the table.")
                    .outside()
            });
        }
        if recorder.is_none() {
            drop(self.discard(&receipt));
        }
        self.watchdog.cancel = cancel;
        outcome.map(|()| rows)
    }

    fn load(
        &mut self,
        table: &TableName,
        columns: &[Column],
        _loading: &Loading,
        batches: Batches,
    ) -> Result<u64, Problem> {
        let (name, table) = ("tutti_stream", dialect().table(table));
        self.write(
            &format!("INSERT INTO {table} {}", dialect().stream(name, columns).unwrap_or_default()),
            name,
            columns,
            batches,
        )
    }

    fn tables_at_once(&mut self, names: &[TableName]) -> Result<Vec<Table>, Problem> {
        let tables = self.find_tables(names)?;
        // Only tables, since one view that cannot be explained would hide the others' policies.
        let is_table = |table: &Table| table.kind == TableKind::Table;
        if !self.takes_filtered_rows && tables.iter().all(is_table) {
            let reads = tables.iter().map(|table| format!("SELECT 1 FROM {}", dialect().table(&table.name)));
            refuse_row_policy(&self.explain(&Vec::from_iter(reads).join(" UNION ALL "))?)?;
        }
        Ok(if tables.iter().all(is_table) { tables } else { Vec::new() })
    }

    fn offer(&mut self, feed: Option<Feed>) {
        self.offer = feed;
    }

    fn work_table(&mut self, name: &str, _is_private: bool) -> Result<TableName, Problem> {
        Ok(TableName::new(Some(&self.server().database), name))
    }

    fn check_platform(&self) -> Result<(), Problem> {
        self.server().check_platform()
    }

    fn has_leftovers(&self) -> bool {
        self.has_leftovers
    }

    /// A statement that may not be stopped only fills a work table, and dropping that waits for it.
    fn stop(&mut self, token: &str) -> Result<(), Problem> {
        self.wait(self.http().kill(&tag(token)))?;
        for table in self.work_tables(token)? {
            if let Some(name) = table.name.strip_suffix(Exchange::SNAPSHOT) {
                self.finish_exchange(&TableName { name: name.into(), ..table.clone() })?;
            }
        }
        Ok(())
    }

    fn clean(&mut self, token: &str) -> Result<(), Problem> {
        self.work_tables(token).and_then(|tables| self.drop_all(&tables))
    }
}
