//! The limit on an engine's runs. They get their places in the order in which they ask.

use std::collections::VecDeque;

use parking_lot::Mutex;
use tutti_model::{Cancel, Problem};

use super::locks::wait_for;

pub struct Slots {
    most: usize,
    /// The runs that have a place, and then those that wait.
    line: Mutex<VecDeque<i64>>,
}

/// Held until it is dropped.
pub struct Slot<'a>(&'a Slots, i64);

impl Slots {
    pub fn new(most: usize) -> Slots {
        Slots { most, line: Mutex::default() }
    }

    pub fn take(&self, run: i64, cancel: &Cancel, tell: impl FnOnce(String)) -> Result<Slot<'_>, Problem> {
        self.line.lock().push_back(run);
        let (slot, message) = (
            Slot(self, run),
            format!("Waiting for one of the engine's {} places for runs (--max-runs) to become free.", self.most),
        );
        wait_for(
            cancel,
            || tell(message),
            || Ok(self.line.lock().iter().take(self.most).find(|own| **own == run).copied()),
        )
        .map(|_| slot)
    }

    pub fn waiting(&self) -> Vec<i64> {
        self.line.lock().iter().skip(self.most).copied().collect()
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.line.lock().retain(|run| *run != self.1);
    }
}
