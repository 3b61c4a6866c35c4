//! A run's events: stored as they happen, and the latest kept in memory for those who follow the run.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tutti_model::Problem;
use tutti_model::run::{EventKind, RunEvent};
use tutti_store::Store;

use crate::project::Project;

/// The history keeps this much of one statement, message or piece of output.
const EVENT_BYTES: usize = 64 << 10;

/// Of a step's log it keeps the start and the end. Past the run's share it keeps only ends.
const STEP_START_BYTES: usize = 1 << 20;
const STEP_END_BYTES: usize = 64 << 10;
const RUN_BYTES: usize = 64 << 20;

const MOST_WARNINGS: usize = 1_000;
/// What lies between is only shown, and this often.
const GLIMPSES: Duration = Duration::from_millis(500);
const GLIMPSE_BYTES: usize = 2_000;

/// A follower that falls further behind is served from the store.
const RECENT_BYTES: usize = 1 << 20;

pub struct Journal {
    run: i64,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    last_seq: u64,
    recent: Latest<RunEvent>,
    /// Events that the store has refused so far, as on a full disk.
    unsaved: Vec<RunEvent>,
    logs: HashMap<String, StepLog>,
    warnings: HashSet<(String, String)>,
    logged_bytes: usize,
    is_closed: bool,
}

#[derive(Default)]
struct StepLog {
    bytes: usize,
    end: Latest<EventKind>,
    last_glimpse: Option<Instant>,
}

struct Latest<T> {
    items: VecDeque<(T, usize)>,
    bytes: usize,
}

impl<T> Default for Latest<T> {
    fn default() -> Self {
        Latest { items: VecDeque::new(), bytes: 0 }
    }
}

impl<T> Latest<T> {
    fn push(&mut self, item: T, bytes: usize, most: usize) {
        while self.bytes >= most {
            self.bytes -= self.items.pop_front().map_or(self.bytes, |(_, bytes)| bytes);
        }
        self.items.push_back((item, bytes));
        self.bytes += bytes;
    }
}

/// The step and the text of an event that belongs to a step's log.
fn logged(kind: &mut EventKind) -> Option<(&str, &mut String)> {
    match kind {
        EventKind::Sql { step, sql: text } | EventKind::Output { step, text, .. } => Some((step, text)),
        EventKind::Warning { step, message } => Some((step, message)),
        EventKind::Log { step, message } => Some((step.as_deref().unwrap_or_default(), message)),
        _ => None,
    }
}

fn weight(kind: &mut EventKind) -> usize {
    200 + logged(kind).map_or(0, |(_, text)| text.len())
}

/// Leaves out the middle.
fn shorten(text: &mut String, most: usize) {
    if text.len() > most {
        text.replace_range(text.floor_char_boundary(most / 2)..text.ceil_char_boundary(text.len() - most / 2), " … ");
    }
}

impl State {
    fn number(&mut self, kind: EventKind) -> RunEvent {
        self.last_seq += 1;
        RunEvent { seq: self.last_seq, at: tutti_store::now(), kind }
    }

    fn publish(&mut self, mut event: RunEvent) {
        let bytes = weight(&mut event.kind);
        self.recent.push(event, bytes, RECENT_BYTES);
    }

    fn keep(&mut self, kind: EventKind) {
        let event = self.number(kind);
        self.unsaved.push(event.clone());
        self.publish(event);
    }

    fn show(&mut self, kind: EventKind) {
        let event = self.number(kind);
        self.publish(event);
    }

    /// Gives whether followers see it now.
    fn add(&mut self, mut kind: EventKind) -> bool {
        let bytes = weight(&mut kind);
        let Some(step) = logged(&mut kind).map(|(step, _)| step.to_owned()) else {
            let ended = if let EventKind::StepEnded { step, .. } = &kind { self.logs.remove(step) } else { None };
            ended.into_iter().flat_map(|log| log.end.items).for_each(|(kind, _)| self.keep(kind));
            if matches!(kind, EventKind::StepProgress { .. }) {
                self.show(kind)
            } else {
                self.keep(kind)
            }
            return true;
        };
        // A loop would give the same one in every round. Past a step's long log, one must still be kept.
        if let EventKind::Warning { message, .. } = &kind {
            let is_new = self.warnings.len() < MOST_WARNINGS && self.warnings.insert((step, message.clone()));
            return is_new.then(|| self.keep(kind)).is_some();
        }
        let log = self.logs.entry(step.clone()).or_default();
        if step.is_empty() || (log.bytes < STEP_START_BYTES && self.logged_bytes < RUN_BYTES) {
            (log.bytes, self.logged_bytes) = (log.bytes + bytes, self.logged_bytes + bytes);
            self.keep(kind);
            return true;
        }
        let (is_first, is_due) =
            (log.last_glimpse.is_none(), log.last_glimpse.is_none_or(|last| last.elapsed() >= GLIMPSES));
        let glimpse = is_due.then(|| kind.clone());
        log.end.push(kind, bytes, STEP_END_BYTES);
        let Some(mut glimpse) = glimpse else { return false };
        log.last_glimpse = Some(Instant::now());
        if is_first {
            let message = "The log is long. From here on only some lines are shown, and only its end is kept.".into();
            self.keep(EventKind::Log { step: Some(step), message });
        }
        logged(&mut glimpse).into_iter().for_each(|(_, text)| shorten(text, GLIMPSE_BYTES));
        self.show(glimpse);
        true
    }
}

impl Journal {
    pub fn new(run: i64) -> Journal {
        Journal { run, state: Mutex::default(), changed: Condvar::new() }
    }

    /// Masks its secrets. Gives the event as followers see it, if they do.
    pub fn record(&self, project: &Project, mut kind: EventKind) -> Option<EventKind> {
        project.hide_secrets(&mut kind);
        logged(&mut kind).into_iter().for_each(|(_, text)| shorten(text, EVENT_BYTES));
        let mut state = self.state.lock();
        let is_seen = state.add(kind);
        if !state.unsaved.is_empty() && project.store.add_events(self.run, &state.unsaved).is_ok() {
            state.unsaved.clear();
        }
        is_seen.then(|| self.changed.notify_all())?;
        state.recent.items.back().map(|(event, _)| event.kind.clone())
    }

    /// For followers only: a sub-job's log, which its own history keeps.
    pub fn show(&self, kind: EventKind) {
        self.state.lock().show(kind);
        self.changed.notify_all();
    }

    /// Has `save` store the last events, and gives the one that ends the run for [`Journal::close`].
    pub fn end(
        &self,
        kind: EventKind,
        save: impl FnOnce(&[RunEvent]) -> Result<(), Problem>,
    ) -> (RunEvent, Result<(), Problem>) {
        let state = self.state.lock();
        let event = RunEvent { seq: state.last_seq + 1, at: tutti_store::now(), kind };
        (event.clone(), save(&[state.unsaved.clone(), vec![event]].concat()))
    }

    /// Followers hear of the end only now, once everything is released.
    pub fn close(&self, last: RunEvent) {
        let mut state = self.state.lock();
        (state.last_seq, state.is_closed) = (last.seq, true);
        state.publish(last);
        self.changed.notify_all();
    }

    pub fn since(&self, store: &Store, after: u64, patience: Duration) -> Result<(Vec<RunEvent>, bool), Problem> {
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, |state| state.last_seq <= after && !state.is_closed, patience);
        let skipped = state.recent.items.partition_point(|(event, _)| event.seq <= after);
        let recent: Vec<RunEvent> = state.recent.items.range(skipped..).map(|(event, _)| event.clone()).collect();
        let is_closed = state.is_closed;
        drop(state);
        let Some(first) = recent.first().map(|first| first.seq).filter(|first| *first > after + 1) else {
            return Ok((recent, is_closed));
        };
        let missed = store.events(self.run, after)?.into_iter().take_while(|event| event.seq < first);
        Ok((missed.chain(recent).collect(), is_closed))
    }
}
