//! A session's connection to its platform, which opens when it is first needed.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use tutti_connect::disk::WatchedFiles;
use tutti_connect::duck::{Duck, Lease};
use tutti_connect::traits::{Database, Driver, Loading};
use tutti_model::{Cancel, Column, Problem};
use tutti_sql::dialect::Statement;
use tutti_sql::{Dialect, Platform};
use tutti_steps::StepLog;

use super::deferred::{DeferredLoads, RowReader};
use crate::exec::state::execution::Execution;
use crate::exec::state::logger::StepLogger;
use crate::project::link::Link;
use crate::project::locks::Scratch;

pub struct PlatformConnection<'a> {
    execution: &'a Execution<'a>,
    log: &'a StepLogger<'a>,
    cancel: &'a Cancel,
    pub link: Arc<Link>,
    pub platform: Platform,
    /// Otherwise statements are only reported.
    pub connects: bool,
    /// The files that its statements read where they are.
    pub watched: WatchedFiles,
    pub deferred: DeferredLoads,
    driver: Rc<RefCell<Option<Box<dyn Driver>>>>,
}

impl<'a> PlatformConnection<'a> {
    pub fn new(
        execution: &'a Execution<'a>,
        log: &'a StepLogger<'a>,
        cancel: &'a Cancel,
        (link, platform): (Arc<Link>, Platform),
        connects: bool,
    ) -> PlatformConnection<'a> {
        PlatformConnection {
            execution,
            log,
            cancel,
            link,
            platform,
            connects,
            watched: WatchedFiles::default(),
            deferred: DeferredLoads::default(),
            driver: Rc::default(),
        }
    }

    pub fn name(&self) -> &str {
        &self.link.connection.name
    }

    pub fn dialect(&self) -> &'static dyn Dialect {
        self.platform.dialect()
    }

    pub fn with_driver<T>(
        &self,
        work: impl FnOnce(&mut (dyn Driver + 'static)) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let mut slot = self.driver.borrow_mut();
        let driver = match &mut *slot {
            Some(driver) => driver,
            None if !self.connects => return Err(Problem::error("This needs a connection, and printed SQL has none.")),
            None => {
                let mut driver = self.execution.connect(&self.link, self.cancel, self.log)?;
                driver.check_platform().map_err(|problem| problem.about(format_args!("Connection {}", self.name())))?;
                driver.watch(self.watched.clone());
                slot.insert(driver)
            }
        };
        let outcome = work(&mut **driver).inspect_err(|_| self.execution.leftovers.expect_on(&self.link));
        self.log.pass_notes();
        outcome
    }

    /// Reports a statement, and has the driver send it unless it is only being printed.
    pub fn send<T: Default>(
        &self,
        sql: &str,
        work: impl FnOnce(&mut (dyn Driver + 'static)) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        self.load_for(sql)?;
        self.log.sql(sql);
        if self.connects { self.with_driver(work).map_err(|problem| problem.with_sql(sql)) } else { Ok(T::default()) }
    }

    /// Loads the deferred work tables that the statement reads.
    pub fn load_for(&self, sql: &str) -> Result<(), Problem> {
        while let Some(mut load) = self.deferred.take_for(sql) {
            self.execute(&load.create)?;
            self.log.remark(&format!("Rows are bulk-loaded into {}.", load.table.name));
            self.with_driver(|driver| {
                driver.load(&load.table, &load.columns, &Loading::default(), &mut |sink| match load.shows_progress {
                    true => self.log.with_progress(sink, &mut load.read),
                    false => (load.read)(sink),
                })
            })?;
        }
        Ok(())
    }

    /// What runs a query of files on a DuckDB of its own. That leaves a core for whoever takes the rows: DuckDB's
    /// threads spin while they wait for them.
    pub fn file_reader(&self, sql: String, columns: Vec<Column>) -> Result<RowReader, Problem> {
        let (mut duck, cores) = (self.file_engine()?, std::thread::available_parallelism().map_or(1, usize::from));
        duck.execute(&format!("SET threads = {}", cores.max(2) - 1))?;
        Ok(Box::new(move |sink| duck.stream(&sql, &columns, sink)))
    }

    /// What runs a query here when another session wants its rows.
    pub fn reader(&self, sql: String, columns: Vec<Column>) -> Result<RowReader, Problem> {
        self.send(&sql, |_| Ok(()))?;
        let driver = self.driver.clone();
        Ok(Box::new(move |sink| {
            let mut driver = driver.borrow_mut();
            let driver = driver.as_mut().ok_or_else(|| Problem::error("The connection has been closed."))?;
            driver.stream(&sql, &columns, sink).map_err(|problem| problem.with_sql(&sql))
        }))
    }

    /// Gives the count of those that count.
    pub fn execute(&self, statements: &[Statement]) -> Result<u64, Problem> {
        let counted = |Statement { sql, counts }: &Statement| {
            Ok(self.send(sql, |driver| driver.execute(sql))? * u64::from(*counts))
        };
        statements.iter().map(counted).sum()
    }

    /// A DuckDB of its own, which reads and writes files for a platform that cannot.
    pub fn file_engine(&self) -> Result<Duck, Problem> {
        let Scratch { token, folder, .. } = self.execution.scratch;
        let mut duck = Duck::new(&Lease::in_memory(&folder.join(self.execution.work_name()))?, self.cancel)?;
        duck.watch(self.watched.clone());
        Ok(duck.working_in(token, &folder.join(self.execution.work_name() + ".duckdb")))
    }

    /// From now on it works on such a DuckDB, and not on its link.
    pub fn use_file_engine(&self) -> Result<(), Problem> {
        self.driver.replace(Some(Box::new(self.file_engine()?)));
        Ok(())
    }

    /// Sends its last statements, whatever has been cancelled.
    pub fn close(&self, last: &[String]) {
        self.log.pass_notes();
        match self.driver.take() {
            Some(mut driver) => {
                driver.set_cancel(Cancel::default());
                // What cannot be dropped now is found again by its name when the run ends.
                if last.iter().any(|sql| driver.execute(sql).is_err()) || driver.has_leftovers() {
                    self.execution.leftovers.expect_on(&self.link);
                }
            }
            None if !self.connects => last.iter().for_each(|sql| self.log.sql(sql)),
            None => {}
        }
    }
}
