//! Bringing the rows of other systems to the platform.

use tutti_connect::batch::Feed;
use tutti_connect::duck::is_out_of_memory;
use tutti_connect::extract;
use tutti_connect::files::Extent;
use tutti_connect::traits::{Source, check_count};
use tutti_model::{Cancel, Column, DataType, LOCAL_CONNECTION, Problem, Rows, TableName, names};
use tutti_sql::Relation;
use tutti_sql::extraction::{Clock, Extraction, Mark, Origin};
use tutti_steps::{Done, Lifetime, RowConsumer, SourceOps, Staged, StepLog};

use super::pool::SourcePool;
use super::web::WebReader;
use crate::exec::platform::connection::PlatformConnection;
use crate::exec::platform::loader::{BulkLoader, stream_of};
use crate::exec::state::logger::StepLogger;
use crate::exec::state::step::StepState;
use crate::plan::Plan;
use crate::project::metadata;

pub struct Extractor<'a> {
    pub plan: &'a Plan<'a>,
    pub log: &'a StepLogger<'a>,
    pub cancel: &'a Cancel,
    pub step: &'a StepState,
    pub connection: &'a PlatformConnection<'a>,
    pub loader: &'a BulkLoader<'a>,
    pub pool: &'a SourcePool<'a>,
    pub extent: Extent,
}

impl Extractor<'_> {
    /// Calls `consume` while the rows are being read. Very long rows need more memory than DuckDB first gives a plain
    /// load, and a stream can only start over.
    pub fn read<T>(
        &self,
        extraction: &Extraction,
        mut consume: impl FnMut(&Feed) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        match self.read_once(extraction, &mut consume) {
            Err(problem) if is_out_of_memory(&problem) => self.read_once(extraction, consume),
            outcome => outcome,
        }
    }

    fn read_once<T>(
        &self,
        extraction: &Extraction,
        consume: impl FnOnce(&Feed) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let Some(web) = self.web(&extraction.connection, &extraction.origin) else {
            let outcome = self.read_from(extraction, self.pool.take_reader(&extraction.connection)?, true, consume);
            return outcome.inspect_err(|problem| self.keep_wider_types(extraction, &problem.outgrown));
        };
        let (local, source) = web.open(extraction)?;
        self.read_from(&local, source, false, consume)
    }

    pub fn web<'w>(&'w self, connection: &'w str, origin: &'w Origin) -> Option<WebReader<'w>> {
        let Origin::Web(request) = origin else { return None };
        Some(WebReader { extractor: self, connection, origin, request })
    }

    /// Copies rows to a work table from a source that is open already, and whose SQL would mean nothing to a user.
    pub(super) fn extract_from(
        &self,
        extraction: &Extraction,
        source: Box<dyn Source>,
        lifetime: Lifetime,
    ) -> Result<Staged, Problem> {
        self.load(extraction, (1, lifetime), |consume| self.read_from(extraction, source, false, consume))
    }

    /// Makes a work table, and fills it from the feed that `read` passes on.
    pub fn load(
        &self,
        extraction: &Extraction,
        (loaders, lifetime): (usize, Lifetime),
        read: impl FnOnce(&dyn Fn(&Feed) -> Result<u64, Problem>) -> Result<u64, Problem>,
    ) -> Result<Staged, Problem> {
        let table = self.loader.create(&extraction.columns, lifetime, loaders > 1)?;
        let loading = self.loader.prepare(&table, &extraction.columns, &extraction.staging)?;
        let count = read(&|feed| {
            self.loader.load_feed(&table, feed, &loading, loaders).and_then(|loaded| check_count(feed.taken(), loaded))
        })?;
        Ok(Staged { rows: copied_rows(extraction, &table), count, is_counted: true })
    }

    fn read_from<T>(
        &self,
        extraction: &Extraction,
        source: Box<dyn Source>,
        shows_sql: bool,
        consume: impl FnOnce(&Feed) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let (link, log, cancel) = (self.plan.link_to(&extraction.connection)?, self.log, self.cancel);
        let reading = extract::Reading {
            extraction,
            limit: if let Extent::Only(rows) = self.extent { Some(rows) } else { None },
            cancel,
            connect: &|| link.read(cancel, &|_| {}),
            show_sql: &|sql| {
                if shows_sql {
                    log.sql(&format!("/* On {}. */\n{sql}", extraction.connection.replace("*/", "")))
                }
            },
            tell: &|message| log.info(message),
            warn: &|message| log.warn(message),
            progress: &|progress| log.progress(progress),
        };
        reading.run(source, consume)
    }

    fn keep_wider_types(&self, extraction: &Extraction, outgrown: &[Column]) {
        if !outgrown.is_empty() {
            let mut table = extraction.described.clone();
            table.outgrow(outgrown.to_vec(), true);
            self.plan.project.metadata().remember(
                &extraction.connection,
                &metadata::key_of(&extraction.origin),
                &table,
            );
            let names = names::show_all(outgrown.iter().map(|column| column.name.as_str()));
            self.log.info(format!("Later rows need more room for {names}, so the read starts again."));
        }
    }

    fn offer(&self, feed: Option<Feed>) -> Result<(), Problem> {
        self.connection.with_driver(|driver| {
            driver.offer(feed);
            Ok(())
        })
    }
}

/// The rows of an extraction, once they are in this table.
pub fn copied_rows(extraction: &Extraction, table: &TableName) -> Relation {
    Relation { open: !extraction.described.exists(), ..Relation::table(table.clone(), extraction.columns.clone()) }
}

impl SourceOps for Extractor<'_> {
    fn extract(&self, extraction: &Extraction, loaders: usize, lifetime: Lifetime) -> Result<Staged, Problem> {
        self.load(extraction, (loaders, lifetime), |consume| self.read(extraction, consume))
    }

    fn request_each(&self, extraction: &Extraction, inputs: &[Vec<String>]) -> Result<Relation, Problem> {
        let web = self.web(&extraction.connection, &extraction.origin);
        web.ok_or_else(|| Problem::error("The connection is not to a web API."))?.request_each(extraction, inputs)
    }

    fn stream(&self, extraction: &Extraction, consume: RowConsumer) -> Result<Done, Problem> {
        if self.loader.defers(&extraction.columns, Lifetime::Step) {
            return self
                .read(extraction, |feed| self.loader.with_feed(feed, |table| consume(copied_rows(extraction, table))));
        }
        if self.connection.dialect().stream("", &[]).is_none() {
            return consume(self.extract(extraction, 1, Lifetime::Step)?.rows);
        }
        self.read(extraction, |feed| {
            self.offer(Some(feed.clone()))?;
            let done = consume(stream_of(feed));
            self.offer(None).and(done)
        })
    }

    fn least_delta(&self, extraction: &Extraction) -> Result<Option<Mark>, Problem> {
        self.pool.with_reader(&extraction.connection, |source| extract::least_delta(extraction, source))
    }

    fn clock(&self, extraction: &Extraction) -> Result<Clock, Problem> {
        self.pool.with_reader(&extraction.connection, |source| extract::clock(extraction, source))
    }

    fn open_transactions(
        &self,
        extraction: &Extraction,
        known: &[String],
    ) -> Result<(Option<Mark>, Vec<String>), Problem> {
        self.pool.with_reader(&extraction.connection, |source| extract::open_transactions(extraction, known, source))
    }

    /// Timestamps are spelled as the built-in variables are.
    fn query(&self, connection: &str, sql: &str, limit: usize) -> Result<Rows, Problem> {
        if !self.step.has_paused.get() {
            self.log.sql(sql);
        }
        let mut rows = self
            .pool
            .with_reader(connection, |source| source.query(sql, limit))
            .map_err(|problem| problem.with_sql(sql))?;
        for (cell, column) in rows.rows.iter_mut().flat_map(|row| row.iter_mut().zip(&rows.columns)) {
            if let Some(text) = cell.as_mut().filter(|_| column.data_type.is_some_and(DataType::is_dated)) {
                *text = text.trim_end_matches('Z').replacen('T', " ", 1);
            }
        }
        Ok(rows)
    }

    fn missing_table(&self, connection: &str, tables: &[TableName]) -> Result<Option<String>, Problem> {
        if connection != LOCAL_CONNECTION && self.plan.link_to(connection)?.is_missing_file() {
            return Ok(Some(format!("file of {connection}")));
        }
        for name in tables {
            if !self.pool.with_reader(connection, |source| source.table(name))?.exists() {
                return Ok(Some(format!("table {name}")));
            }
        }
        Ok(None)
    }
}
