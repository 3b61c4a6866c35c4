//! Bringing the rows of other systems to the platform.

use std::sync::Arc;

use tutti_connect::duck::is_out_of_memory;
use tutti_connect::extract::Reading;
use tutti_connect::files::Extent;
use tutti_connect::staging::Loading;
use tutti_connect::{Database, Driver, Feed, check_count};
use tutti_model::{Column, Problem, TableName};
use tutti_sql::extraction::{Conditions, Extraction};
use tutti_sql::{Body, Platform, Relation};
use tutti_steps::{Done, Lifetime, Staged, Taker};

use super::{Mode, Session};

pub fn stream_of(feed: &Feed) -> Relation {
    Relation::new(feed.columns().to_vec(), Body::Stream(Arc::from(feed.name())))
}

/// Very long rows need more memory than DuckDB first gives a plain load, and a stream can only start over.
pub fn with_room<T>(mut attempt: impl FnMut() -> Result<T, Problem>) -> Result<T, Problem> {
    attempt().or_else(|problem| if is_out_of_memory(&problem) { attempt() } else { Err(problem) })
}

impl<'a> Session<'a> {
    /// Calls `work` with a connection that only reads, which is kept for the next call unless it fails.
    pub(super) fn with_source<T>(
        &self,
        connection: &str,
        work: impl FnOnce(&mut dyn Database) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let mut source = self.take_source(connection)?;
        let outcome =
            work(&mut *source).map_err(|problem| problem.about(format_args!("Connection {connection}")).outside())?;
        self.pass_notes();
        self.sources.borrow_mut().insert(connection.to_owned(), source);
        Ok(outcome)
    }

    fn take_source(&self, connection: &str) -> Result<Box<dyn Database>, Problem> {
        if let Some(kept) = self.sources.borrow_mut().remove(connection) {
            return Ok(kept);
        }
        let mut source = self.shared.setup.link_to(connection)?.read(&self.cancel, &|message| self.tell(message))?;
        self.attach(&mut *source).map(|()| source)
    }

    /// Gives what reads an extraction while its caller takes the rows. It does not borrow the session.
    pub(super) fn reader<'e, T, C: FnOnce(&Feed) -> Result<T, Problem>>(
        &self,
        extraction: &'e Extraction,
    ) -> Result<impl FnOnce(C) -> Result<T, Problem> + use<'a, 'e, T, C>, Problem> {
        let (link, source) =
            (self.shared.setup.link_to(&extraction.connection)?, self.take_source(&extraction.connection)?);
        let limit = if let Mode::Preview(Extent::Only(rows)) = self.shared.mode { Some(rows) } else { None };
        let (voice, cancel, project) = (self.voice.get(), self.cancel.clone(), self.shared.setup.project);
        Ok(move |consume: C| {
            let reading = Reading {
                extraction,
                limit,
                cancel: &cancel,
                connect: &|| link.read(&cancel, &|_| {}),
                show_sql: &|sql| voice.show(&format!("/* On {}. */\n{sql}", extraction.connection.replace("*/", ""))),
                tell: &|message| voice.tell(message),
                warn: &|message| voice.warn(message),
                progress: &|progress| voice.progress(progress),
            };
            reading.run(source, consume).inspect_err(|problem| {
                if !problem.outgrown.is_empty() {
                    let (mut table, names) =
                        (extraction.described.clone(), problem.outgrown.iter().map(|column| column.name.as_str()));
                    table.outgrow(problem.outgrown.clone(), true);
                    project.remember(&extraction.connection, &crate::metadata::key_of(&extraction.origin), &table);
                    voice.tell(format!(
                        "Later rows need more room for {}, so the read starts again.",
                        tutti_model::names::show_all(names)
                    ));
                }
            })
        })
    }

    /// An empty work table that is to be bulk-loaded. DuckDB would keep a private one in memory.
    pub(super) fn table_to_load(
        &self,
        columns: &[Column],
        lifetime: Lifetime,
        is_shared: bool,
    ) -> Result<TableName, Problem> {
        let dialect = self.dialect();
        dialect.features().check_columns(columns).map_err(Problem::outside)?;
        let is_private = lifetime == Lifetime::Step && !is_shared && self.platform != Platform::DuckDb;
        let table = self.work_table(lifetime, is_private)?;
        if !columns.is_empty() {
            self.execute(&dialect.create_work_table(&table, columns, None, is_private))?;
        }
        Ok(table)
    }

    pub(super) fn copy_in(
        &self,
        extraction: &Extraction,
        loaders: usize,
        lifetime: Lifetime,
    ) -> Result<Staged, Problem> {
        let table = self.table_to_load(&extraction.columns, lifetime, loaders > 1)?;
        let rows = Relation {
            open: !extraction.described.exists(),
            ..Relation::table(table.clone(), extraction.columns.clone())
        };
        if self.shared.mode == Mode::Print {
            let all = extraction.origin.select_all(extraction.vendor);
            let query = if rows.open { all } else { extraction.query(&Conditions::default()) };
            self.voice
                .get()
                .remark(&format!("These rows of {} are bulk-loaded into {}:", extraction.connection, table.name));
            query.lines().for_each(|line| self.voice.get().remark(&format!("  {line}")));
            self.loading(&table, &extraction.columns, &extraction.staging)?;
            return Ok(Staged { rows, count: 0, is_counted: false });
        }
        let loading = self.loading(&table, &extraction.columns, &extraction.staging)?;
        let fill = |feed: &Feed| {
            self.load(&table, feed, &loading, loaders).and_then(|loaded| check_count(feed.taken(), loaded))
        };
        let count = with_room(|| self.reader(extraction)?(fill))?;
        Ok(Staged { rows, count, is_counted: true })
    }

    fn load(&self, table: &TableName, feed: &Feed, loading: &Loading, loaders: usize) -> Result<u64, Problem> {
        let load = |driver: &mut dyn Driver| driver.load(table, feed.columns(), loading, &mut |sink| feed.drain(sink));
        if self.platform == Platform::DuckDb {
            let sql = format!("INSERT INTO {}\n{}", self.dialect().table(table), self.render(&stream_of(feed))?.text);
            return self.send(&sql, |driver| {
                driver.offer(Some(feed.clone()));
                (driver.execute(&sql), driver.offer(None)).0
            });
        }
        self.voice.get().remark(&format!("They are bulk-loaded into {}.", table.name));
        let (link, scratch, cancel) = (&self.link, self.shared.scratch, &self.cancel);
        let (job, run, notes) = (&self.shared.setup.job.name, self.shared.run.map(|run| run.id), &self.notes);
        std::thread::scope(|scope| {
            let other = move || {
                let mut driver = link.open(Some(scratch), cancel, &|_| {})?;
                run.map(|run| driver.attach(job, run, notes)).transpose()?;
                load(&mut *driver)
            };
            let others: Vec<_> = (1..loaders).map(|_| scope.spawn(other)).collect();
            let own = self.with_driver(|driver| load(driver));
            let lost = |_| Err(Problem::error("Tutti met a bug of its own while loading."));
            [own].into_iter().chain(others.into_iter().map(|other| other.join().unwrap_or_else(lost))).sum()
        })
    }

    fn offer(&self, feed: Option<Feed>) -> Result<(), Problem> {
        self.with_driver(|driver| {
            driver.offer(feed);
            Ok(())
        })
    }

    pub(super) fn stream_in(&mut self, extraction: &Extraction, take: Taker) -> Result<Done, Problem> {
        if self.shared.mode != Mode::Run || self.dialect().stream("", &[]).is_none() {
            let staged = self.copy_in(extraction, 1, Lifetime::Step)?;
            return take(self, staged.rows);
        }
        with_room(|| {
            let read = self.reader(extraction)?;
            read(|feed: &Feed| {
                self.offer(Some(feed.clone()))?;
                let done = take(self, stream_of(feed));
                self.offer(None).and(done)
            })
        })
    }
}
