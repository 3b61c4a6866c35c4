//! A run's events: stored as they happen, and kept in memory for those who follow the run.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tutti_model::run::{EventKind, RunEvent};
use tutti_store::Store;

/// The history keeps this much of each statement.
const LOGGED_SQL_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Journal {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    events: Vec<RunEvent>,
    /// Events that the store has refused so far, as on a full disk.
    unsaved: Vec<RunEvent>,
    is_closed: bool,
}

impl Journal {
    pub fn record(&self, store: &Store, run: i64, mut kind: EventKind) {
        if let EventKind::Sql { sql, .. } = &mut kind
            && sql.len() > LOGGED_SQL_BYTES
        {
            sql.replace_range(sql.floor_char_boundary(LOGGED_SQL_BYTES).., "…");
        }
        let mut state = self.state.lock();
        let event = RunEvent { seq: state.events.len() as u64 + 1, at: tutti_store::now(), kind };
        if !matches!(event.kind, EventKind::StepProgress { .. }) {
            state.unsaved.push(event.clone());
            match store.add_events(run, &state.unsaved) {
                Ok(()) => state.unsaved.clear(),
                Err(problem) if matches!(event.kind, EventKind::RunEnded { .. }) => {
                    tracing::warn!("The run's history is incomplete. {problem}")
                }
                Err(_) => {}
            }
        }
        state.events.push(event);
        self.changed.notify_all();
    }

    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.changed.notify_all();
    }

    /// The event that ends the run is held back until everything is released.
    pub fn since(&self, after: u64, patience: Duration) -> (Vec<RunEvent>, bool) {
        let ready = |state: &State| {
            let is_ending = state.events.last().is_some_and(|last| matches!(last.kind, EventKind::RunEnded { .. }));
            state.events.len() - usize::from(is_ending && !state.is_closed)
        };
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, |state| ready(state) as u64 <= after && !state.is_closed, patience);
        (state.events.get(after as usize..ready(&state)).unwrap_or_default().to_vec(), state.is_closed)
    }
}
