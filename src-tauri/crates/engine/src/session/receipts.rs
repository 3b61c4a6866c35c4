//! Knowing, after any failure, whether a write took effect.
//!
//! A receipt is stored before a write is made final, and goes once the outcome is a checkpoint. Whoever next opens that
//! connection asks the database about those of dead runs, before anything is cleaned up.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use tutti_connect::{Database, Witness};
use tutti_model::run::RowCounts;
use tutti_model::{Cancel, Problem};
use tutti_store::{Receipt, Store};

use super::{Session, Shared};

/// Under a write's checkpoint: its rows and its counts, should it take effect.
const COUNTED: &str = "counted";

#[derive(Serialize, Deserialize)]
enum Written {
    Rows(u64),
    Unknown(Problem),
}

fn settle(store: &Store, receipt: &Receipt, database: &mut dyn Database) -> Result<(), Problem> {
    match database.has_taken_effect(&receipt.text) {
        Ok(false) => {}
        Ok(true) => store.note_outcome(&receipt.checkpoint, &Written::Rows(0))?,
        Err(doubt) if doubt.is_in_doubt => store.note_outcome(&receipt.checkpoint, &Written::Unknown(doubt))?,
        Err(problem) => return Err(problem),
    }
    // A mark that stays does no harm.
    drop(database.discard(&receipt.text));
    store.forget_receipt(&receipt.checkpoint)
}

impl Shared<'_> {
    pub(super) fn settle_receipts(
        &self,
        connection: &str,
        database: &mut dyn Database,
        is_due: &dyn Fn(&str) -> Result<bool, Problem>,
    ) -> Result<(), Problem> {
        let store = &self.setup.project.store;
        for receipt in store.receipts()?.iter().filter(|receipt| receipt.connection == connection) {
            if is_due(&receipt.token)? {
                settle(store, receipt, database)?;
            }
        }
        Ok(())
    }
}

impl Session<'_> {
    /// See [`tutti_steps::Work::already_written`].
    pub(super) fn earlier_write(&self) -> Result<Option<u64>, Problem> {
        let (store, Some(place)) = (&self.shared.setup.project.store, &self.place) else {
            return Ok(self.is_finished.then_some(0));
        };
        let checkpoint = place.under("written");
        if let Some(receipt) = store.receipts()?.into_iter().find(|receipt| receipt.checkpoint == checkpoint) {
            self.with_source(&receipt.connection, |database| settle(store, &receipt, database))?;
        }
        match store.checkpoint(&checkpoint)? {
            None => self.unwitnessed.set(Some(checkpoint)),
            Some(Written::Rows(rows)) => {
                self.tell("An earlier attempt has written the rows, so they are not written again.".into());
                let (rows, counts) =
                    store.checkpoint(&checkpoint.under(COUNTED))?.unwrap_or((rows, RowCounts::default()));
                self.gains.lock().count(self.step(), self.voice.get().part, counts);
                return Ok(Some(rows));
            }
            Some(Written::Unknown(mut doubt)) => {
                doubt.is_in_doubt = true;
                return Err(doubt);
            }
        }
        Ok(None)
    }

    /// Makes a write, with a receipt if its step has asked for one.
    pub(super) fn witnessed<D: Database + ?Sized>(
        &self,
        connection: &str,
        database: &mut D,
        write: impl FnOnce(&mut D, Option<Witness>) -> Result<u64, Problem>,
    ) -> Result<u64, Problem> {
        let Some(checkpoint) = self.unwitnessed.take() else { return write(database, None) };
        let (store, given) = (&self.shared.setup.project.store, RefCell::new(None));
        let record = |text: &str| {
            let (token, connection) = (self.shared.scratch.token.clone(), connection.to_owned());
            store.add_receipt(given.borrow_mut().insert(Receipt {
                checkpoint: checkpoint.clone(),
                token,
                connection,
                text: text.into(),
            }))
        };
        let count = |inserted: u64| {
            let (rows, counts) = self.foreseen.get();
            store.put_checkpoint(
                &checkpoint.under(COUNTED),
                &(rows + inserted, counts + RowCounts::written(inserted, 0, 0)),
            )
        };
        let outcome = write(database, Some(Witness { mark: &self.work_name(), record: &record, count: &count }));
        let is_known = match &outcome {
            Ok(rows) => store.note_outcome(&checkpoint, &Written::Rows(*rows)).is_ok(),
            Err(problem) => !problem.is_in_doubt,
        };
        match given.into_inner() {
            Some(receipt) if is_known => {
                database.obey(Cancel::default());
                drop(database.discard(&receipt.text));
                database.obey(self.cancel.clone());
                drop(store.forget_receipt(&checkpoint));
            }
            // The tables aside may be all that can tell.
            Some(_) => self.own_tables.borrow_mut().clear(),
            None => {}
        }
        if outcome.is_err() {
            self.unwitnessed.set(Some(checkpoint));
        }
        outcome
    }
}
