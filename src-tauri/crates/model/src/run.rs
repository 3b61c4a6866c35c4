//! A run is a stream of events. The canvas, the progress bars and the history all read that stream.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Succeeded,
    Failed,
    Skipped,
    Cancelled,
    /// The process died.
    Interrupted,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum EventKind {
    StepStarted { step: String },
    StepProgress { step: String, rows: Option<u64>, fraction: Option<f64> },
    StepEnded { step: String, status: Status, rows: Option<u64>, problem: Option<Problem> },
    Log { step: Option<String>, message: String },
    Sql { step: String, sql: String },
    RunEnded { status: Status },
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct RunEvent {
    pub seq: u64,
    pub at: String,
    #[serde(flatten)]
    pub kind: EventKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct RunSummary {
    pub id: i64,
    pub job: String,
    pub status: Status,
    pub started_at: String,
    pub ended_at: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct StepReport {
    pub id: String,
    pub status: Status,
    /// Unknown for a step whose SQL ran inside another's.
    pub rows: Option<u64>,
    pub error: Option<String>,
}

impl StepReport {
    /// Each step's latest state, in the order in which the events first name them.
    pub fn from_events(events: &[RunEvent]) -> Vec<StepReport> {
        let mut reports = indexmap::IndexMap::new();
        for event in events {
            let (id, status, rows, problem) = match &event.kind {
                EventKind::StepStarted { step } => (step, Status::Running, None, None),
                EventKind::StepEnded { step, status, rows, problem } => (step, *status, *rows, problem.as_ref()),
                _ => continue,
            };
            reports.insert(id, StepReport { id: id.clone(), status, rows, error: problem.map(Problem::to_string) });
        }
        reports.into_values().collect()
    }
}
