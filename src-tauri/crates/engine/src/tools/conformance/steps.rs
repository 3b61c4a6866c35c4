//! The cases of whole steps. `cases/README.md` has their format.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tutti_connect::duck::{Duck, Lease};
use tutti_connect::traits::Database;
use tutti_model::quality::{Finding, Measurement};
use tutti_model::run::{EventKind, Status, StepReport};
use tutti_model::{Cancel, Job, Problem, yaml};
use tutti_sql::Vendor;

use super::{Check, Harness, Suite, lines, same_rows};
use crate::run::start_run;
use crate::tools::conformance::{parsed, said};

const FILES: [&str; 6] = [
    include_str!("cases/dimensions.yaml"),
    include_str!("cases/modelling.yaml"),
    include_str!("cases/quality.yaml"),
    include_str!("cases/queries.yaml"),
    include_str!("cases/tables.yaml"),
    include_str!("cases/transforms.yaml"),
];

/// One run of a case, with whatever it does not say itself taken from the case.
pub struct Round(pub Value);

pub fn cases() -> Vec<(String, Vec<Round>)> {
    let merged = |case: &Value, round: &Value| {
        let mut whole = case.clone();
        for (key, value) in round.as_object().into_iter().flatten() {
            match value.as_object().filter(|_| key == "given") {
                Some(tables) => tables.iter().for_each(|(id, rows)| whole["given"][id]["rows"] = rows.clone()),
                None => whole[key] = value.clone(),
            }
        }
        Round(whole)
    };
    let rounds = |case: &Value| {
        case["rounds"].as_array().unwrap_or(&vec![Value::Null]).iter().map(|round| merged(case, round)).collect()
    };
    FILES.into_iter().flat_map(parsed).map(|(name, case)| (name, rounds(&case))).collect()
}

/// Writes a table in DuckDB's SQL to a Parquet file under `root`, and gives the step that reads it.
pub(super) fn given(root: &Path, (id, file): (&str, &str), table: &Value) -> Result<Value, Problem> {
    let (columns, rows) = (table["columns"].as_str().unwrap_or_default(), table["rows"].as_str().unwrap_or_default());
    let insert = if rows.trim().is_empty() { String::new() } else { format!("INSERT INTO given VALUES {rows};") };
    let path = Vendor::DUCKDB.text(&root.join(file).to_string_lossy());
    let mut duck = Duck::new(&Lease::in_memory(&root.join(format!("{file}.spill")))?, &Cancel::default())?;
    duck.query(&format!("CREATE TABLE given ({columns}); {insert} COPY given TO {path}"), 0)?;
    Ok(json!({"id": id, "type": "LOCAL_FILE", "path": file}))
}

impl Round {
    /// Its steps, after those that read its tables from files whose names start with `prefix`.
    pub fn steps(&self, root: &Path, prefix: &str, table: &str) -> Result<Vec<Value>, Problem> {
        let tables = self.0["given"].as_object().into_iter().flatten();
        let mut steps = tables
            .map(|(id, rows)| given(root, (id, &format!("{prefix}{id}.parquet")), rows))
            .collect::<Result<Vec<_>, _>>()?;
        let mut own = self.0["steps"].as_array().cloned().unwrap_or_default();
        for (key, value) in self.0["with"].as_object().into_iter().flatten() {
            own.last_mut().into_iter().for_each(|last| last[key] = value.clone());
        }
        steps.extend(
            own.iter()
                .filter_map(|step| serde_json::from_str::<Value>(&step.to_string().replace("@table", table)).ok()),
        );
        Ok(steps)
    }

    fn writes(&self) -> bool {
        self.0["steps"].to_string().contains("@table")
    }

    fn texts(&self, key: &str) -> Vec<String> {
        self.0[key]
            .as_array()
            .into_iter()
            .flatten()
            .map(|item| yaml::scalar_text(item).unwrap_or("NULL".into()))
            .collect()
    }

    fn check(&self, harness: &Harness, name: &str) -> Result<(), String> {
        let (round, table) = (&self.0, format!("{}.{name}", harness.schema));
        let job = harness.job(name, self.steps(&harness.project.root, name, &table).map_err(said)?)?;
        let must_fail = round["fails"].is_array();
        let is_foretold = !self.writes() || (!must_fail && round["read"].is_null() && !round["rows"].is_null());
        let foretold = is_foretold.then(|| harness.preview(&job));
        let outcome = match &foretold {
            Some(rows) if !self.writes() => rows.clone().map(drop),
            _ => run(harness, job),
        };
        if round["found"].is_array() {
            let (found, wanted) = (findings(harness, name)?, self.texts("found"));
            if let Some(absent) = wanted.iter().find(|line| !found.contains(line)) {
                return Err(format!("It did not find {absent}, but {found:?}. {}", outcome.err().unwrap_or_default()));
            }
        }
        let is_told =
            |message: &str, part: &String| message.lines().any(|line| line.contains(part) && line.starts_with("step "));
        match outcome {
            Ok(()) if must_fail => return Err("It did not fail.".into()),
            Err(message) if !must_fail => return Err(message),
            Err(message) if !self.texts("fails").iter().all(|part| is_told(&message, part)) => {
                return Err(format!("Its message was: {message}"));
            }
            _ if round["rows"].is_null() => return Ok(()),
            _ => {}
        }
        let read = json!({"id": "t", "type": "TABLE", "table": round["read"].as_str().unwrap_or("@table").replace("@table", &table)});
        let rows = match &foretold {
            Some(rows) if !self.writes() => rows.clone()?,
            _ => harness.preview(&harness.job(name, vec![read])?)?,
        };
        let header = rows
            .columns
            .iter()
            .map(|column| format!("{} {}", column.name, column.data_type.map(String::from).unwrap_or_default()));
        let (header, expected) = (header.collect::<Vec<_>>().join(", "), self.texts("rows"));
        match foretold.transpose()? {
            _ if round["columns"].as_str().is_some_and(|columns| columns != header) => {
                Err(format!("Its columns were {header}."))
            }
            _ if !same_rows(&rows, &expected) => Err(format!("Its rows were {:?}.", lines(&rows))),
            Some(foretold) if !same_rows(&foretold, &expected) => {
                Err(format!("Its preview gave {:?}.", lines(&foretold)))
            }
            _ => Ok(()),
        }
    }
}

/// What a job's quality steps have found last, a line for each value.
fn findings(harness: &Harness, job: &str) -> Result<Vec<String>, String> {
    let shown = |value: &Option<String>| value.clone().unwrap_or("NULL".into());
    let counts = |counts: &[(String, u64)]| {
        Vec::from_iter(counts.iter().map(|(value, rows)| format!("{value}:{rows}"))).join(" ")
    };
    let mut lines = Vec::new();
    for Measurement { subject, name, finding, .. } in
        harness.project.store.latest_measurements().map_err(said)?.into_iter().filter(|own| own.job == job)
    {
        match finding {
            Finding::Control { light, actual, .. } => lines.push(format!("{name}|{light:?}|{}", shown(&actual))),
            Finding::Metric { value, error: None } => lines.push(format!("{subject}|{name}|{}", shown(&value))),
            Finding::Metric { .. } => lines.push(format!("{subject}|{name}|cannot be computed")),
            Finding::Incidents { rows, rejected, rules, .. } => {
                lines.push(format!("{rejected} of {rows}|{}", counts(&rules)))
            }
            Finding::BadRows { rows, rejected, .. } => lines.push(format!("{rejected} of {rows}")),
            Finding::Profile(profile) => lines.extend(profile.columns.iter().map(|column| {
                let [nulls, distinct] =
                    [column.nulls, column.distinct].map(|count| count.map(|count| count.to_string()));
                let values = [
                    &nulls,
                    &distinct,
                    &column.minimum,
                    &column.maximum,
                    &column.mean.map(|mean| format!("{mean:.2}")),
                ]
                .map(shown);
                let in_bars: u64 = column.histogram.iter().map(|(_, rows)| rows).sum();
                format!(
                    "{}|{}|{}|{in_bars}",
                    column.name,
                    values.join("|"),
                    column.error.clone().unwrap_or(counts(&column.commonest))
                )
            })),
        }
    }
    Ok(lines)
}

fn run(harness: &Harness, job: Job) -> Result<(), String> {
    let run = start_run(&harness.project, job, Default::default(), harness.cancel.child()).map_err(said)?;
    while !run.events(u64::MAX, Duration::from_secs(1)).map_err(said)?.1 {}
    let (events, _) = run.events(0, Duration::ZERO).map_err(said)?;
    match events.last().map(|event| &event.kind) {
        Some(EventKind::RunEnded { status: Status::Succeeded }) => Ok(()),
        _ => Err(StepReport::from_events(&events)
            .into_iter()
            .filter_map(|step| step.error)
            .collect::<Vec<_>>()
            .join("\n")),
    }
}

pub(super) fn suites() -> impl Iterator<Item = Suite> {
    let suite = |(case, rounds): (String, Vec<Round>)| -> Suite {
        let title = case.clone();
        let run = move |harness: &Harness, name: &str| {
            let mut checks: Vec<Check> = Vec::new();
            for (number, round) in (1..).zip(&rounds) {
                // A round that writes builds on those before it.
                if !round.writes() || checks.iter().all(|(_, outcome)| outcome.is_ok()) {
                    checks.push((format!("{case}, round {number}"), round.check(harness, name)));
                }
            }
            checks
        };
        (title, Box::new(run))
    };
    cases().into_iter().map(suite)
}
