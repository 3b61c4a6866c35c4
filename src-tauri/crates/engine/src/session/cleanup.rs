//! Removing work tables: a session's when it ends, a run's when it ends, and a dead run's when the next one starts.

use std::sync::atomic::Ordering;

use tutti_connect::Driver;
use tutti_model::run::EventKind;
use tutti_model::{Cancel, Problem};
use tutti_sql::Platform;
use tutti_store::Leftover;

use super::{Mode, Session, Shared};

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let statements = self.own_tables.take().into_iter().map(|table| self.shared.setup.dialect().drop_table(&table));
        match self.driver.get_mut().take() {
            Some(mut driver) => {
                driver.obey(Cancel::default());
                // What cannot be dropped now is found again by its name when the run ends.
                if statements.into_iter().any(|sql| driver.execute(&sql).is_err()) {
                    self.shared.leave_something();
                }
            }
            None if self.shared.mode == Mode::Print => statements.for_each(|sql| self.show(&sql)),
            None => {}
        }
    }
}

impl Shared<'_> {
    /// Runs once, on the first connection and before any other is used.
    pub(super) fn prepare(&self, driver: &mut dyn Driver) -> Result<(), Problem> {
        let mut has_connected = self.has_connected.lock();
        if *has_connected {
            return Ok(());
        }
        let project = self.setup.project;
        // A dead run's statement may still be going, and must be stopped before this run writes.
        if self.mode == Mode::Run {
            self.remove_leftovers(driver, |token| Ok(!project.is_alive(token)?))?;
        }
        if self.setup.platform != Platform::DuckDb {
            let (token, connection) = (self.scratch.token.clone(), self.setup.link.connection.name.clone());
            project.store.add_leftover(&Leftover { token, connection, temporary_table: None })?;
        }
        *has_connected = true;
        Ok(())
    }

    fn remove_leftovers(
        &self,
        driver: &mut dyn Driver,
        is_due: impl Fn(&str) -> Result<bool, Problem>,
    ) -> Result<(), Problem> {
        let store = &self.setup.project.store;
        let mut tokens = Vec::new();
        for Leftover { token, temporary_table, .. } in store.leftovers(&self.setup.link.connection.name)? {
            if is_due(&token)? {
                match temporary_table {
                    Some(table) => drop(driver.execute(&self.setup.dialect().drop_table(&table))?),
                    None => driver.clean(&token)?,
                }
                tokens.push(token);
            }
        }
        tokens.dedup();
        tokens.iter().try_for_each(|token| store.forget_leftovers(token))
    }

    /// Removes what this run or preview made, and lets go of the platform.
    pub fn finish(&self) {
        let clean = || {
            if !self.needs_cleaning.load(Ordering::Relaxed) {
                return self.setup.project.store.forget_leftovers(&self.scratch.token);
            }
            let mut driver = self.setup.link.open(Some(self.scratch), &Cancel::default(), &|_| {})?;
            if self.setup.platform == Platform::DuckDb {
                driver.clean(&self.scratch.token)?;
            }
            self.remove_leftovers(&mut *driver, |token| Ok(token == self.scratch.token))
        };
        let has_connected = *self.has_connected.lock();
        if let Some(Err(problem)) = has_connected.then(clean) {
            (self.report)(EventKind::Log {
                step: None,
                message: format!("The next run will remove this one's work tables. {problem}"),
            });
        }
        self.setup.link.release();
    }
}
