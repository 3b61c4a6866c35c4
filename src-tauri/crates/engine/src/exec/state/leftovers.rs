//! Removing work tables and staged files: a run's when it ends, and a dead run's when the next one starts.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use tutti_connect::traits::{Driver, work_prefix};
use tutti_model::run::EventKind;
use tutti_model::{Cancel, Problem, TableName};
use tutti_sql::Vendor;
use tutti_store::Leftover;

use super::execution::Report;
use super::receipts;
use crate::project::Project;
use crate::project::link::Link;
use crate::project::locks::Scratch;

pub struct Leftovers<'a> {
    project: &'a Project,
    scratch: &'a Scratch,
    report: Report<'a>,
    /// The platforms that have been used.
    connected: Mutex<Vec<Arc<Link>>>,
    /// Those that may have something that no session has removed: a shared table, or the remains of a failure.
    untidy: Mutex<HashSet<String>>,
    /// Each warehouse with a store that files have been staged through for it.
    stages: Mutex<HashSet<(String, String)>>,
}

impl<'a> Leftovers<'a> {
    pub fn new(project: &'a Project, scratch: &'a Scratch, report: Report<'a>) -> Leftovers<'a> {
        let (connected, untidy, stages) = Default::default();
        Leftovers { project, scratch, report, connected, untidy, stages }
    }

    /// Recorded before the thing exists, so that the next run removes it if this one dies.
    fn record(&self, link: &Link, temporary_table: Option<TableName>, store: Option<String>) -> Result<(), Problem> {
        let (token, connection) = (self.scratch.token.clone(), link.connection.name.clone());
        self.project.store.add_leftover(&Leftover { token, connection, temporary_table, store })
    }

    /// Runs once for each platform, on its first connection and before any other is used.
    pub fn prepare(&self, link: &Arc<Link>, driver: &mut dyn Driver, is_run: bool) -> Result<(), Problem> {
        let mut connected = self.connected.lock();
        if connected.iter().any(|known| Arc::ptr_eq(known, link)) {
            return Ok(());
        }
        // A dead run's statement may still be going, and must be stopped before this run writes.
        if is_run {
            self.remove(link, driver, |token| Ok(!self.project.locks.is_alive(token)?))?;
        }
        if link.vendor != Vendor::DUCKDB {
            self.record(link, None, None)?;
        }
        connected.push(link.clone());
        Ok(())
    }

    /// Has the platform searched for work tables when the run ends.
    pub fn expect_on(&self, link: &Link) {
        self.untidy.lock().insert(link.connection.name.clone());
    }

    pub fn add_temporary(&self, link: &Link, table: &TableName) -> Result<(), Problem> {
        self.record(link, Some(table.clone()), None).map(|()| self.expect_on(link))
    }

    pub fn add_stage(&self, link: &Link, store: &str) -> Result<(), Problem> {
        let is_new = self.stages.lock().insert((link.connection.name.clone(), store.to_owned()));
        if is_new { self.record(link, None, Some(store.to_owned())) } else { Ok(()) }
    }

    fn remove(
        &self,
        link: &Link,
        driver: &mut dyn Driver,
        is_due: impl Fn(&str) -> Result<bool, Problem>,
    ) -> Result<(), Problem> {
        let (store, connection) = (&self.project.store, &link.connection.name);
        receipts::settle_all(store, connection, driver, &is_due)?;
        let (mut tokens, mut kept) = (Vec::new(), HashSet::new());
        for Leftover { token, temporary_table, store: stage, .. } in store.leftovers(connection)? {
            if !is_due(&token)? {
                continue;
            }
            let dropped = match (temporary_table, stage) {
                (Some(table), _) => driver.execute(&link.platform()?.dialect().drop_table(&table)).map(drop),
                (None, Some(stage)) => {
                    self.clean_stage(link, &stage, &token);
                    Ok(())
                }
                (None, None) => {
                    driver.stop(&token)?;
                    driver.clean(&token)
                }
            };
            match dropped {
                // A table that cannot be dropped only takes space, and must not stop every later run.
                Err(problem) if !problem.is_outage => {
                    let message =
                        format!("Work tables remain on {connection}, and the next run tries again. {problem}");
                    (self.report)(EventKind::Log { step: None, message });
                    kept.insert(token);
                }
                dropped => tokens.push(dropped.map(|()| token)?),
            }
        }
        tokens.retain(|token| !kept.contains(token));
        tokens.dedup();
        tokens.iter().try_for_each(|token| store.forget_leftovers(token, connection))
    }

    /// A store that has gone since must not stop every later run.
    fn clean_stage(&self, link: &Link, name: &str, token: &str) {
        let folder = work_prefix(token);
        if let Err(problem) =
            link.stage_store(Some(name)).and_then(|stage| stage.map_or(Ok(()), |stage| stage.clean(&folder)))
        {
            let message = format!("Staged files may remain in the folder {folder}. {problem}");
            (self.report)(EventKind::Log { step: None, message });
        }
    }

    fn tidy(&self, link: &Link) -> Result<(), Problem> {
        if !self.untidy.lock().contains(&link.connection.name) {
            return self.project.store.forget_leftovers(&self.scratch.token, &link.connection.name);
        }
        let mut driver = link.open(Some(self.scratch), &Cancel::default(), &|_| {})?;
        if link.vendor == Vendor::DUCKDB {
            driver.clean(&self.scratch.token)?;
        }
        self.remove(link, &mut *driver, |token| Ok(token == self.scratch.token))
    }

    pub fn remove_own(&self) {
        for problem in self.connected.lock().iter().filter_map(|link| self.tidy(link).err()) {
            let message = format!("The next run will remove this one's work tables. {problem}");
            (self.report)(EventKind::Log { step: None, message });
        }
    }
}
