//! The rows that leave the steps so far.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use tutti_connect::disk::Stamp;
use tutti_model::TableName;
use tutti_sql::extraction::Extraction;
use tutti_sql::{Body, Relation};
use tutti_steps::AfterWrite;

use crate::plan::binding::Relations;

#[derive(Default)]
pub struct StepRelations {
    by_id: Mutex<Relations>,
    /// By id, what a step computes, if its rows have since been put in a work table.
    definitions: Mutex<Relations>,
    /// The tables that the job writes.
    written: Vec<TableName>,
    /// By the id of each step whose files are read where they are, maybe by a later task.
    stamps: Mutex<HashMap<String, Arc<[Stamp]>>>,
    /// By each source's position: what it reads, and whether that has been copied to the platform.
    pub streams: Mutex<HashMap<usize, (Extraction, bool)>>,
    /// By position: the steps that look at the tables which their rows are written to, and those that have written one.
    pub watchers: Mutex<HashMap<usize, AfterWrite>>,
    pub writers: Mutex<HashSet<usize>>,
}

impl StepRelations {
    pub fn new(written: Vec<TableName>) -> StepRelations {
        StepRelations { written, ..StepRelations::default() }
    }

    pub fn get(&self, step: &str) -> Option<Relation> {
        self.by_id.lock().get(step).cloned()
    }

    pub fn set(&self, step: &str, rows: Relation) {
        self.by_id.lock().insert(step.to_owned(), rows);
    }

    pub fn define(&self, step: &str, rows: &Relation) {
        self.definitions.lock().insert(step.to_owned(), rows.clone());
    }

    /// A step's rows with no work table, if it can do without.
    pub fn definition(&self, step: &str) -> Option<Relation> {
        let known = self.definitions.lock().get(step).cloned();
        known.or_else(|| self.get(step))
    }

    /// Whether these are a table's rows, and the job writes that table.
    pub fn may_change(&self, rows: &Relation) -> bool {
        matches!(&rows.body, Body::Table { name, .. } if self.written.iter().any(|written| written.may_be(name)))
    }

    pub fn set_stamps(&self, step: &str, stamps: Arc<[Stamp]>) {
        self.stamps.lock().insert(step.to_owned(), stamps);
    }

    /// Those of a step's files, if its rows are still read from them.
    pub fn stamps(&self, step: &str) -> Option<Arc<[Stamp]>> {
        let stamps = self.stamps.lock().get(step).cloned();
        stamps.filter(|_| self.get(step).is_some_and(|rows| matches!(rows.body, Body::Files(_))))
    }
}
