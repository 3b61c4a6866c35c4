//! Tables that go with the run, and noticing when a script changes one: a resume can write it again, but not so.

use std::collections::HashMap;

use parking_lot::Mutex;
use tutti_connect::traits::Driver;
use tutti_model::{Problem, TableName};
use tutti_sql::Table;
use tutti_store::Checkpoint;

use crate::exec::backend::SessionParts;
use crate::exec::platform::connection::PlatformConnection;
use crate::exec::state::leftovers::Leftovers;
use crate::project::link::Link;

#[derive(Clone, Default)]
struct Temporary {
    /// How often steps have written it.
    writes: u32,
    /// Of its rows, if it has been taken since.
    checksum: Option<Checksum>,
}

type Checksum = Vec<Vec<String>>;

#[derive(Default)]
pub struct TemporaryTables(Mutex<HashMap<TableName, Temporary>>);

/// Where a step that runs scripts lists the temporary tables that those may have changed.
pub fn changed_tables(step: &Checkpoint) -> Checkpoint {
    step.under("changed")
}

/// `None` where the platform has none, or the table is gone. Its connection is closed again, for a script's sake.
fn checksum(SessionParts { execution, log, cancel, .. }: SessionParts, table: &TableName) -> Option<Checksum> {
    let plan = execution.plan;
    let sql = plan.dialect().checksum(table)?;
    let rows = |driver: &mut (dyn Driver + 'static)| {
        let columns = driver.table(table)?.names().map(str::to_owned).collect();
        Ok([vec![columns], driver.texts(&sql)?].concat())
    };
    PlatformConnection::new(execution, log, cancel, (plan.link.clone(), plan.platform), true).with_driver(rows).ok()
}

impl TemporaryTables {
    pub fn add(&self, leftovers: &Leftovers, link: &Link, table: &Table) -> Result<(), Problem> {
        if self.0.lock().contains_key(&table.name) {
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
        leftovers.add_temporary(link, &table.name)?;
        self.0.lock().insert(table.name.clone(), Temporary::default());
        Ok(())
    }

    pub fn has(&self, table: &TableName) -> bool {
        self.0.lock().keys().any(|own| own.may_be(table))
    }

    /// Says whether the table is one of them.
    pub fn note_written(&self, table: &TableName) -> bool {
        self.0.lock().get_mut(table).map(|own| *own = Temporary { writes: own.writes + 1, checksum: None }).is_some()
    }

    /// Does the work of a step that runs scripts.
    pub fn watching<T>(&self, parts: SessionParts, work: impl FnOnce() -> Result<T, Problem>) -> Result<T, Problem> {
        let mut tables =
            Vec::from_iter(self.0.lock().clone().into_iter().filter(|(_, temporary)| temporary.writes > 0));
        let Some(at) = parts.checkpoints.current().filter(|_| !tables.is_empty()).as_ref().map(changed_tables) else {
            return work();
        };
        let store = parts.checkpoints.store;
        let mut changed: Vec<String> = store.checkpoint(&at)?.unwrap_or_default();
        for (name, temporary) in &mut tables {
            temporary.checksum = temporary.checksum.take().or_else(|| checksum(parts, name));
        }
        // If this process dies meanwhile, any of them may have changed.
        store.put_checkpoint(&at, &Vec::from_iter(changed.iter().chain(tables.iter().map(|(name, _)| &name.name))))?;
        let outcome = work();
        for (name, before) in tables {
            let after = checksum(parts, &name);
            // A step that has written it meanwhile has no arrow to or from the script, which so is not meant for it.
            if let Some(now) = self.0.lock().get_mut(&name).filter(|now| now.writes == before.writes) {
                changed.extend((after.is_none() || after != before.checksum).then_some(name.name));
                now.checksum = after;
            }
        }
        // Without this, the list from before only makes a resume more careful.
        drop(store.put_checkpoint(&at, &changed));
        outcome
    }
}
