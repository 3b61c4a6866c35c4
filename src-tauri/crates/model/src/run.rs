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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Progress {
    pub part: Option<String>,
    pub rows: Option<u64>,
    pub fraction: Option<f64>,
    /// Those that are done, and all.
    pub partitions: Option<(u32, u32)>,
    /// Rows in a second.
    pub rate: Option<f64>,
    pub seconds_left: Option<f64>,
    /// What it is doing, where that is not counted in rows.
    pub note: Option<String>,
}

/// What a step has done to rows. A count that does not apply to the step is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct RowCounts {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inserted: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updated: Option<u64>,
    /// Also those that are marked as deleted, or closed as missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removed: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quarantined: Option<u64>,
}

impl RowCounts {
    pub fn written(inserted: u64, updated: u64, removed: u64) -> RowCounts {
        RowCounts { inserted: Some(inserted), updated: Some(updated), removed: Some(removed), quarantined: None }
    }

    pub fn quarantined(rows: u64) -> RowCounts {
        RowCounts { quarantined: Some(rows), ..RowCounts::default() }
    }

    /// Those that apply, each with its word.
    pub fn named(self) -> impl Iterator<Item = (u64, &'static str)> {
        let counts = [self.inserted, self.updated, self.removed, self.quarantined];
        counts
            .into_iter()
            .zip(["inserted", "updated", "removed", "quarantined"])
            .filter_map(|(count, word)| Some((count?, word)))
    }
}

impl std::ops::Add for RowCounts {
    type Output = RowCounts;

    fn add(self, other: RowCounts) -> RowCounts {
        let sum = |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).reduce(u64::saturating_add);
        RowCounts {
            inserted: sum(self.inserted, other.inserted),
            updated: sum(self.updated, other.updated),
            removed: sum(self.removed, other.removed),
            quarantined: sum(self.quarantined, other.quarantined),
        }
    }
}

/// How far back a run's incremental loads go.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Reload {
    #[default]
    FromWatermark,
    Since(String),
    Everything,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum EventKind {
    StepStarted {
        step: String,
    },
    StepProgress {
        step: String,
        #[serde(flatten)]
        progress: Progress,
    },
    /// A part is one of the tables of a step that loads many.
    PartStarted {
        step: String,
        part: String,
    },
    PartEnded {
        step: String,
        part: String,
        status: Status,
        rows: Option<u64>,
        #[serde(default)]
        counts: RowCounts,
        problem: Option<Problem>,
    },
    StepEnded {
        step: String,
        status: Status,
        rows: Option<u64>,
        #[serde(default)]
        counts: RowCounts,
        problem: Option<Problem>,
    },
    Log {
        step: Option<String>,
        message: String,
    },
    /// Something that needs a look, and fails nothing.
    Warning {
        step: String,
        message: String,
    },
    /// Whole lines that a script has printed.
    Output {
        step: String,
        text: String,
        /// They came on standard error.
        is_error: bool,
    },
    Sql {
        step: String,
        sql: String,
    },
    RunEnded {
        status: Status,
    },
}

impl EventKind {
    /// The end of a step that has done nothing.
    pub fn step_ended(step: String, status: Status) -> EventKind {
        EventKind::StepEnded { step, status, rows: None, counts: RowCounts::default(), problem: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct RunEvent {
    pub seq: u64,
    pub at: String,
    #[serde(flatten)]
    pub kind: EventKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct RunSummary {
    pub id: i64,
    pub job: String,
    pub status: Status,
    pub started_at: String,
    pub ended_at: Option<String>,
    pub connection: String,
    pub instance: String,
    /// The run and the step that have started it, if it is a sub-job's.
    pub parent: Option<i64>,
    pub parent_step: Option<String>,
    /// The unfinished run that it goes on with.
    pub resumes: Option<i64>,
    /// Empty for none.
    pub environment: String,
    #[serde(default)]
    pub warning_count: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct StepReport {
    pub id: String,
    pub status: Status,
    /// Unknown for a step whose SQL ran inside another's.
    pub rows: Option<u64>,
    #[serde(flatten)]
    pub counts: RowCounts,
    pub error: Option<String>,
    /// The tables of a step that loads many.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<StepReport>,
}

impl StepReport {
    /// Each step's latest state, in the order in which the events first name them.
    pub fn from_events(events: &[RunEvent]) -> Vec<StepReport> {
        let mut reports = indexmap::IndexMap::new();
        let report = |id: &String, status, rows, counts, problem: &Option<Problem>| {
            let error = problem.as_ref().map(Problem::to_string);
            StepReport { id: id.clone(), status, rows, counts, error, parts: Vec::new() }
        };
        for event in events {
            let (step, part, state) = match &event.kind {
                EventKind::StepStarted { step } => {
                    (step, None, report(step, Status::Running, None, RowCounts::default(), &None))
                }
                EventKind::StepEnded { step, status, rows, counts, problem } => {
                    (step, None, report(step, *status, *rows, *counts, problem))
                }
                EventKind::PartStarted { step, part } => {
                    (step, Some(part), report(part, Status::Running, None, RowCounts::default(), &None))
                }
                EventKind::PartEnded { step, part, status, rows, counts, problem } => {
                    (step, Some(part), report(part, *status, *rows, *counts, problem))
                }
                _ => continue,
            };
            let known: &mut StepReport = reports.entry(step).or_insert_with(|| state.clone());
            match part.map(|part| known.parts.iter().position(|other| other.id == *part)) {
                Some(Some(index)) => known.parts[index] = state,
                Some(None) => known.parts.push(state),
                None => {
                    let parts = std::mem::replace(known, state).parts.into_iter();
                    let ended = |part: StepReport| match part.status {
                        Status::Running => StepReport { status: known.status, ..part },
                        _ => part,
                    };
                    known.parts = parts.map(ended).collect();
                }
            }
        }
        reports.into_values().collect()
    }
}
