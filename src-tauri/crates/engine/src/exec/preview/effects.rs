//! What writes would do, counted in a dry run.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_model::{Problem, Rows};
use tutti_sql::Relation;
use tutti_steps::Queries;

use crate::exec::platform::queries::QueryRunner;
use crate::exec::state::logger::StepLogger;

const SAMPLE_ROWS: usize = 10;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Effect {
    pub step: String,
    /// A table or a folder. There is none for a step that is only listed.
    pub target: Option<String>,
    /// Such as "would insert 120, update 14".
    pub summary: String,
    pub changes: Vec<RowChange>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct RowChange {
    /// `insert`, `update`, `expire`, `delete`, `write` or `show`.
    pub verb: String,
    pub rows: u64,
    pub sample: Rows,
}

#[derive(Clone, Copy)]
pub struct EffectCounter<'a> {
    pub log: &'a StepLogger<'a>,
    pub queries: &'a QueryRunner<'a>,
    pub effects: &'a RefCell<Vec<Effect>>,
}

impl EffectCounter<'_> {
    /// Counts what would be done to each of these rows.
    pub fn add(&self, target: String, is_new: bool, all: Vec<(&str, Option<Relation>)>) -> Result<(), Problem> {
        let mut changes = Vec::new();
        for (verb, rows) in all.into_iter().filter_map(|(verb, rows)| Some((verb, rows?))) {
            let count = self.queries.count(&rows)?;
            if count > 0 {
                let sample = self
                    .queries
                    .fetch(&rows.aliased("rows").select_all().limit(SAMPLE_ROWS as u64).finish(), SAMPLE_ROWS)?;
                changes.push(RowChange { verb: verb.into(), rows: count, sample });
            }
        }
        let counts = changes.iter().map(|change| format!("{} {}", change.verb, change.rows));
        let parts = Vec::from_iter(is_new.then(|| "create it".into()).into_iter().chain(counts));
        let summary =
            if parts.is_empty() { "would change nothing".into() } else { format!("would {}", parts.join(", ")) };
        self.effects.borrow_mut().push(Effect { step: self.log.step().into(), target: Some(target), summary, changes });
        Ok(())
    }
}
