//! What the quality steps find.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Light {
    Green,
    Amber,
    Red,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[ts(rename = "QualityFinding")]
pub enum Finding {
    Control {
        light: Light,
        expected: Option<String>,
        actual: Option<String>,
        /// Why it missed.
        miss: Option<String>,
    },
    /// With neither a value nor an error, there was no row to measure.
    Metric {
        value: Option<String>,
        error: Option<String>,
    },
    Profile(Profile),
    Incidents {
        connection: String,
        table: String,
        rows: u64,
        rejected: u64,
        /// Each with the rows that broke it.
        rules: Vec<(String, u64)>,
        /// Its `incident_run`.
        batch: i64,
    },
    /// The rows of data files that could not be read.
    BadRows {
        /// Where they are kept, from the project's folder. With none there is no file.
        file: Option<String>,
        rows: u64,
        rejected: u64,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Profile {
    pub rows: u64,
    pub columns: Vec<ColumnProfile>,
    /// How it differs from the one before.
    pub drift: Vec<String>,
}

/// What a type does not have, or what could not be computed, is absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct ColumnProfile {
    pub name: String,
    pub data_type: String,
    pub nulls: Option<u64>,
    pub distinct: Option<u64>,
    pub minimum: Option<String>,
    pub maximum: Option<String>,
    pub mean: Option<f64>,
    pub commonest: Vec<(String, u64)>,
    /// Each bar's least value, and its rows.
    pub histogram: Vec<(String, u64)>,
    pub error: Option<String>,
}

/// A finding as it is kept. Those with one job, step, subject and name are a trend.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Measurement {
    pub id: i64,
    pub run: i64,
    pub at: String,
    pub job: String,
    pub step: String,
    /// The rows that it is about, or `catalog` for a control test from there.
    pub subject: String,
    pub name: String,
    pub finding: Finding,
}

/// The subject of a control test from the catalog.
pub const CATALOG: &str = "catalog";

impl Finding {
    /// Leaves out what shows values of these columns. Counts stay. A metric's name has its column in brackets.
    pub fn forget_values(&mut self, name: &str, is_private: impl Fn(&str) -> bool) {
        match self {
            Finding::Profile(profile) => {
                for column in profile.columns.iter_mut().filter(|column| is_private(&column.name)) {
                    (column.minimum, column.maximum, column.mean, column.commonest, column.histogram) =
                        Default::default();
                }
            }
            Finding::Metric { value: Some(value), .. } => {
                let (metric, column) =
                    name.strip_suffix(')').and_then(|start| start.split_once('(')).unwrap_or((name, ""));
                if is_private(column) && (["minimum", "maximum"].contains(&metric) || value.parse::<f64>().is_err()) {
                    *value = crate::redaction::HIDDEN.into();
                }
            }
            _ => {}
        }
    }
}

impl Profile {
    /// Changes of the columns, and those of a fifth in a count or a mean, or of five points in the share of NULLs.
    pub fn drift_from(&self, earlier: &Profile) -> Vec<String> {
        let is_far = |old: f64, new: f64| (new - old).abs() > 0.2 * old.abs();
        let mut drift = Vec::from_iter(
            is_far(earlier.rows as f64, self.rows as f64)
                .then(|| format!("The rows went from {} to {}.", earlier.rows, self.rows)),
        );
        let before: std::collections::HashMap<&str, &ColumnProfile> =
            earlier.columns.iter().map(|column| (column.name.as_str(), column)).collect();
        for new in &self.columns {
            let Some(old) = before.get(new.name.as_str()) else {
                drift.push(format!("{} is new.", new.name));
                continue;
            };
            let share = |nulls: Option<u64>, rows: u64| {
                nulls.filter(|_| rows > 0).map(|nulls| 100.0 * nulls as f64 / rows as f64)
            };
            // A column whose distinct values keep pace with the rows has not changed.
            let spread = |(old, new): &(u64, u64)| {
                is_far(*old as f64, *new as f64)
                    && is_far(*old as f64 / earlier.rows as f64, *new as f64 / self.rows as f64)
            };
            let changes = [
                (old.data_type != new.data_type)
                    .then(|| format!("its type went from {} to {}", old.data_type, new.data_type)),
                share(old.nulls, earlier.rows)
                    .zip(share(new.nulls, self.rows))
                    .filter(|(old, new)| (new - old).abs() > 5.0)
                    .map(|(old, new)| format!("its NULLs went from {old:.1}% to {new:.1}%")),
                old.distinct
                    .zip(new.distinct)
                    .filter(spread)
                    .map(|(old, new)| format!("its distinct values went from {old} to {new}")),
                old.mean
                    .zip(new.mean)
                    .filter(|(old, new)| is_far(*old, *new))
                    .map(|(old, new)| format!("its mean went from {old:.2} to {new:.2}")),
            ];
            drift.extend(changes.into_iter().flatten().map(|change| format!("{}: {change}.", new.name)));
        }
        let gone = earlier.columns.iter().filter(|old| self.columns.iter().all(|new| new.name != old.name));
        drift.into_iter().chain(gone.map(|old| format!("{} is gone.", old.name))).collect()
    }
}
