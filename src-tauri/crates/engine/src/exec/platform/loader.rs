//! Filling a work table by the platform's bulk path, which on a warehouse leads through a stage.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use tutti_connect::batch::{BatchSink, Feed};
use tutti_connect::traits::{Database, Driver, Loading};
use tutti_model::{Cancel, Column, Problem, TableName};
use tutti_sql::staging::Staging;
use tutti_sql::{Body, Platform, Relation, Renderer};
use tutti_steps::{Lifetime, Queries, StepLog};

use super::connection::PlatformConnection;
use super::deferred::{DeferredLoad, RowReader};
use super::diagnose::explain;
use super::queries::QueryRunner;
use super::work_tables::WorkTables;
use crate::exec::state::execution::Execution;
use crate::exec::state::logger::StepLogger;
use crate::exec::state::step::StepState;

pub struct BulkLoader<'a> {
    pub execution: &'a Execution<'a>,
    pub log: &'a StepLogger<'a>,
    pub cancel: &'a Cancel,
    pub step: &'a StepState,
    pub connection: &'a PlatformConnection<'a>,
    pub work_tables: &'a WorkTables<'a>,
    pub queries: &'a QueryRunner<'a>,
}

pub fn stream_of(feed: &Feed) -> Relation {
    Relation::new(feed.columns().to_vec(), Body::Stream(Arc::from(feed.name())))
}

impl BulkLoader<'_> {
    /// An empty work table that is to be bulk-loaded. DuckDB would keep a private one in memory.
    pub fn create(&self, columns: &[Column], lifetime: Lifetime, is_shared: bool) -> Result<TableName, Problem> {
        let dialect = self.connection.dialect();
        dialect.features().check_columns(columns).map_err(Problem::outside)?;
        let is_private = lifetime == Lifetime::Step && !is_shared && self.connection.platform != Platform::DuckDb;
        let table = self.work_tables.reserve(lifetime, is_private)?;
        if !columns.is_empty() {
            self.connection.execute(&dialect.create_work_table(&table, columns, None, is_private))?;
        }
        Ok(table)
    }

    /// Whether a load can wait, and perhaps go straight into its target.
    pub fn defers(&self, columns: &[Column], lifetime: Lifetime) -> bool {
        let loads_directly = self.connection.dialect().features().loads_directly;
        loads_directly
            && self.connection.connects
            && self.execution.is_run()
            && lifetime == Lifetime::Step
            && !columns.is_empty()
    }

    /// A work table that is loaded once a statement reads it.
    fn defer(
        &self,
        columns: &[Column],
        read: RowReader,
        is_quick: bool,
        shows_progress: bool,
    ) -> Result<TableName, Problem> {
        let dialect = self.connection.dialect();
        dialect.features().check_columns(columns).map_err(Problem::outside)?;
        let table = self.work_tables.reserve(Lifetime::Step, true)?;
        let (create, columns) = (dialect.create_work_table(&table, columns, None, true), columns.to_vec());
        self.connection.deferred.add(DeferredLoad {
            table: table.clone(),
            columns,
            create,
            read,
            is_quick,
            shows_progress,
        });
        Ok(table)
    }

    /// Gives `consume` a work table that a feed fills, if it is read.
    pub fn with_feed<T>(
        &self,
        feed: &Feed,
        consume: impl FnOnce(&TableName) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let own = feed.clone();
        let table = self.defer(feed.columns(), Box::new(move |sink| own.drain(sink)), false, false)?;
        let outcome = consume(&table);
        self.connection.deferred.forget(&table);
        outcome
    }

    /// Gives `consume` the rows of another session's platform, on this one's.
    pub fn with_rows_of<T>(
        &self,
        other: &QueryRunner,
        rows: &Relation,
        consume: impl FnOnce(Relation) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        if !self.defers(&rows.columns, Lifetime::Step) {
            return consume(self.load_from(other, rows, Lifetime::Step)?);
        }
        let query = other.render(rows)?;
        let is_quick = other.connection.platform == Platform::DuckDb && query.only_streams();
        let (sql, columns, failure) = (query.text, rows.columns.to_vec(), Rc::new(Cell::new(None)));
        is_quick.then(|| other.log.sql(&sql));
        let mut read =
            if is_quick { other.connection.file_reader(sql, columns) } else { other.connection.reader(sql, columns) }?;
        // Its cause lies with the other session, so this one must not look for it.
        let kept = failure.clone();
        let read = move |sink: BatchSink| {
            read(sink).inspect_err(|problem| kept.set(Some(problem.clone()))).map_err(Problem::outside)
        };
        let table = self.defer(&rows.columns, Box::new(read), is_quick, true)?;
        let outcome = consume(Relation::table(table.clone(), rows.columns.clone()));
        self.connection.deferred.forget(&table);
        outcome.map_err(|problem| failure.take().map_or(problem, |failure| explain(other, failure, &[rows])))
    }

    /// Gets ready to load a table. While SQL is only printed, it shows the commands instead.
    pub fn prepare(&self, table: &TableName, columns: &[Column], own: &Staging) -> Result<Loading, Problem> {
        let staging = self.step.staging.borrow().as_ref().unwrap_or(own).clone();
        let Some(copying) = self.connection.dialect().copying() else { return Ok(Loading::default()) };
        if !self.connection.connects {
            let statements = copying.copy(table, columns, &staging, &copying.example(table));
            statements.iter().filter(|_| !columns.is_empty()).for_each(|statement| self.log.sql(&statement.sql));
            return Ok(Loading::default());
        }
        let store = self.connection.link.stage_store(staging.store.as_deref())?;
        store.iter().try_for_each(|store| self.execution.leftovers.add_stage(&self.connection.link, &store.name))?;
        // A preview or a dry run runs no script.
        let staging = if self.execution.is_run() { staging } else { Staging { upload: None, clean: None, ..staging } };
        Ok(Loading {
            staging,
            store,
            folder: self.execution.scratch.folder.clone(),
            variables: (*self.step.variables()).clone(),
        })
    }

    /// Through this many connections.
    pub fn load_feed(&self, table: &TableName, feed: &Feed, loading: &Loading, loaders: usize) -> Result<u64, Problem> {
        if self.connection.platform == Platform::DuckDb {
            let sql = format!(
                "INSERT INTO {}\n{}",
                self.connection.dialect().table(table),
                self.queries.render(&stream_of(feed))?.text
            );
            return self.connection.send(&sql, |driver| {
                driver.offer(Some(feed.clone()));
                (driver.execute(&sql), driver.offer(None)).0
            });
        }
        self.log.remark(&format!("They are bulk-loaded into {}.", table.name));
        let load = |driver: &mut dyn Driver| driver.load(table, feed.columns(), loading, &mut |sink| feed.drain(sink));
        let (execution, link, cancel, notes) = (self.execution, &self.connection.link, self.cancel, &self.log.notes);
        std::thread::scope(|scope| {
            let other = move || {
                let mut driver = link.open(Some(execution.scratch), cancel, &|_| {})?;
                execution.tag(&mut *driver, notes)?;
                load(&mut *driver)
            };
            let others: Vec<_> = (1..loaders).map(|_| scope.spawn(other)).collect();
            let own = self.connection.with_driver(|driver| load(driver));
            let lost = |_| Err(Problem::error("Tutti met a bug of its own while loading."));
            [own].into_iter().chain(others.into_iter().map(|other| other.join().unwrap_or_else(lost))).sum()
        })
    }

    /// Copies the rows of local files to a work table, unless the platform can read them where they are.
    pub fn load_files(&self, files: Relation, title: &str) -> Result<Relation, Problem> {
        if self.connection.platform == Platform::DuckDb {
            return Ok(files);
        }
        let query = || Ok::<_, Problem>(Renderer::new(Platform::DuckDb.dialect(), &|_| None).query(&files)?.text);
        if self.defers(&files.columns, self.step.lifetime.get()) {
            let (mut read, step) =
                (self.connection.file_reader(query()?, files.columns.to_vec())?, self.log.step().to_owned());
            let read = move |sink: BatchSink| read(sink).map_err(|problem| problem.in_step(&step));
            return Ok(Relation::table(self.defer(&files.columns, Box::new(read), true, true)?, files.columns.clone()));
        }
        let table = self.create(&files.columns, self.step.lifetime.get(), false)?;
        self.log.remark(&format!("The rows of {title} are bulk-loaded into {}.", table.name));
        let loading = self.prepare(&table, &files.columns, &Staging::default())?;
        let load = |driver: &mut (dyn Driver + 'static)| {
            let (mut reader, query) = (self.connection.file_engine()?, query()?);
            driver.load(&table, &files.columns, &loading, &mut |sink| {
                self.log.with_progress(sink, |sink| reader.stream(&query, &files.columns, sink))
            })
        };
        self.connection.connects.then(|| self.connection.with_driver(load)).transpose()?;
        Ok(Relation::table(table, files.columns.clone()))
    }

    /// Copies rows from another session's platform to a work table on this one's.
    pub fn load_from(&self, other: &QueryRunner, rows: &Relation, lifetime: Lifetime) -> Result<Relation, Problem> {
        if self.connection.platform == Platform::Spark && Arc::ptr_eq(&self.connection.link, &other.connection.link) {
            // Both are in one session of the cluster, so no row need leave it.
            return Ok(self.queries.stage(rows, lifetime)?.rows);
        }
        let (table, query) = (self.create(&rows.columns, lifetime, false)?, other.render(rows)?.text);
        let loading = self.prepare(&table, &rows.columns, &Staging::default())?;
        let copied = other.connection.send(&query, |reader| {
            let batches =
                &mut |sink: BatchSink| self.log.with_progress(sink, |sink| reader.stream(&query, &rows.columns, sink));
            self.connection.with_driver(|driver| driver.load(&table, &rows.columns, &loading, batches))
        });
        copied.map_err(|problem| explain(other, problem, &[rows]))?;
        Ok(Relation::table(table, rows.columns.clone()))
    }
}
