//! Tables that go with the run, and noticing when a script changes one: a resume can write it again, but not so.

use tutti_model::{Problem, TableName};
use tutti_sql::Table;
use tutti_store::{Checkpoint, Leftover};

use super::{Mode, Session};

#[derive(Clone, Default)]
pub struct Temporary {
    /// How often steps have written it.
    writes: u32,
    /// Of its rows, if it has been taken since.
    checksum: Option<Vec<Vec<String>>>,
}

/// Where a step that runs scripts lists the temporary tables that those may have changed.
pub fn changed_tables(step: &Checkpoint) -> Checkpoint {
    step.under("changed")
}

impl Session<'_> {
    pub(super) fn add_temporary(&self, table: &Table) -> Result<(), Problem> {
        if self.shared.mode != Mode::Run || self.shared.temporary_tables.lock().contains_key(&table.name) {
            return Ok(());
        }
        if table.exists() {
            return Err(Problem::error(format!(
                "There is already a table {}, and a temporary one would take its place.",
                table.name
            ))
            .cure("Choose another name, or set construct to create.")
            .at("construct"));
        }
        let (token, connection) = (self.shared.scratch.token.clone(), self.link.connection.name.clone());
        let leftover = Leftover { token, connection, temporary_table: Some(table.name.clone()), store: None };
        self.shared.setup.project.store.add_leftover(&leftover)?;
        self.leave_something();
        self.shared.temporary_tables.lock().insert(table.name.clone(), Temporary::default());
        Ok(())
    }

    pub(super) fn note_written(&self, table: &TableName) {
        if let Some(temporary) = self.shared.temporary_tables.lock().get_mut(table) {
            *temporary = Temporary { writes: temporary.writes + 1, checksum: None };
            self.gains.lock().temporary = Some(table.name.clone());
        }
    }

    /// `None` where the platform has none, or the table is gone. Its connection is closed again, for a script's sake.
    fn checksum(&self, table: &TableName) -> Option<Vec<Vec<String>>> {
        let sql = self.dialect().checksum(table)?;
        let rows = |driver: &mut (dyn tutti_connect::Driver + 'static)| {
            let columns = driver.table(table)?.names().map(str::to_owned).collect();
            Ok([vec![columns], driver.texts(&sql)?].concat())
        };
        self.siblings()().with_driver(rows).ok()
    }

    /// Does the work of a step that runs scripts.
    pub fn watching_temporary_tables<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let mut tables = Vec::from_iter(
            self.shared.temporary_tables.lock().clone().into_iter().filter(|(_, temporary)| temporary.writes > 0),
        );
        let Some(at) = self.place.as_ref().filter(|_| !tables.is_empty()).map(changed_tables) else {
            return work(self);
        };
        let store = &self.shared.setup.project.store;
        let mut changed: Vec<String> = store.checkpoint(&at)?.unwrap_or_default();
        for (name, temporary) in &mut tables {
            temporary.checksum = temporary.checksum.take().or_else(|| self.checksum(name));
        }
        // If this process dies meanwhile, any of them may have changed.
        store.put_checkpoint(&at, &Vec::from_iter(changed.iter().chain(tables.iter().map(|(name, _)| &name.name))))?;
        let outcome = work(self);
        for (name, before) in tables {
            let checksum = self.checksum(&name);
            // A step that has written it meanwhile has no arrow to or from the script, which so is not meant for it.
            if let Some(now) =
                self.shared.temporary_tables.lock().get_mut(&name).filter(|now| now.writes == before.writes)
            {
                changed.extend((checksum.is_none() || checksum != before.checksum).then_some(name.name));
                now.checksum = checksum;
            }
        }
        // Without this, the list from before only makes a resume more careful.
        drop(store.put_checkpoint(&at, &changed));
        outcome
    }
}
