//! Following a run to its end, and reading its log afterwards.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use tutti_api::model::run::RunSummary;
use tutti_api::{ErrorCode, OneRun, RunEvents};

use serde_json::json;
use tutti_api::model::run::{EventKind, RunEvent, Status, StepReport};
use tutti_api::{Client, Reply, RunEventsRequest, StartRun};

use crate::args::Format;
use crate::output::{self, print_list, printable};
use crate::progress::Progress;

/// How long a run on an engine is waited for, once that cannot be reached.
const OUTAGE: Duration = Duration::from_secs(300);

/// In a protected environment, a terminal asks.
pub fn confirming<T>(is_confirmed: bool, call: impl Fn(bool) -> Reply<T>) -> Reply<T> {
    match call(is_confirmed) {
        Err(error) if error.code == ErrorCode::Unconfirmed && std::io::stdin().is_terminal() => {
            let mut answer = String::new();
            output::say(&format!("{} Type yes to run there.", error.problems[0].cause));
            drop(std::io::stdin().read_line(&mut answer));
            if answer.trim().eq_ignore_ascii_case("yes") { call(true) } else { Err(error) }
        }
        outcome => outcome,
    }
}

pub fn start(api: &Client, request: StartRun) -> Reply<RunSummary> {
    confirming(request.confirmed, |confirmed| api.start_run(StartRun { confirmed, ..request.clone() }))
}

/// The events after this one, however often the connection is lost meanwhile.
fn next_events(api: &Client, run: i64, after: u64) -> Reply<RunEvents> {
    let (began, cancel) = (Instant::now(), api.api.shutdown_token());
    if cancel.is_cancelled() && api.engine.is_some() {
        api.stop_run(OneRun { run })?;
    }
    loop {
        match api.run_events(RunEventsRequest { run, after }) {
            Err(error) if error.code == ErrorCode::Unreachable && began.elapsed() < OUTAGE => {
                cancel.pause(Duration::from_millis(500))?
            }
            outcome => return outcome,
        }
    }
}

/// Hears each event of a run, until it has ended.
pub fn follow(api: &Client, run: i64, hear: &mut dyn FnMut(RunEvent)) -> Reply<()> {
    let mut after = 0;
    loop {
        let next = next_events(api, run, after)?;
        after = next.events.last().map_or(after, |last| last.seq);
        next.events.into_iter().for_each(&mut *hear);
        if next.done {
            return Ok(());
        }
    }
}

/// `ids` are the job's steps, in the order in which they are reported.
pub fn run(api: &Client, request: StartRun, (ids, with_sql): (&[String], bool), format: Format) -> Reply<ExitCode> {
    let summary = start(api, request.clone())?;
    let (mut progress, mut states, mut warnings, mut status) =
        (Progress::new(&summary.job, ids.len()), Vec::new(), Vec::new(), Status::Failed);
    follow(api, summary.id, &mut |event| {
        progress.show(&event.kind);
        match event.kind {
            EventKind::RunEnded { status: last } => status = last,
            EventKind::Warning { step, message } => warnings.push(json!({"step": step, "message": message})),
            EventKind::Sql { .. } if !with_sql => {}
            EventKind::Log { .. } | EventKind::Output { .. } | EventKind::StepProgress { .. } => {}
            _ => states.push(event),
        }
    })?;
    // That run has only finished an earlier one.
    if summary.resumes.is_some() && !request.resume && status == Status::Succeeded {
        return run(api, request, (ids, with_sql), format);
    }
    if status == Status::Failed && format == Format::Table {
        output::say(&format!("This was run {0}. To see the SQL that it sent, run tutti log {0} --sql.", summary.id));
    }
    let (mut steps, positions) = (StepReport::from_events(&states), ids.iter().zip(0..).collect::<HashMap<_, _>>());
    steps.sort_by_key(|step| positions.get(&step.id).copied());
    match format {
        Format::Json => output::print_json(
            &json!({"id": summary.id, "job": summary.job, "status": status, "steps": steps, "warnings": warnings}),
        )?,
        Format::Csv => print_list(
            &steps,
            &[
                "id",
                "status",
                "rows",
                "error",
                "inserted",
                "updated",
                "removed",
                "quarantined",
                "started_at",
                "seconds",
            ],
            format,
        )?,
        Format::Table => {}
    }
    Ok(ExitCode::from(u8::from(!status.is_success())))
}

/// A step's end, in words.
fn ending(report: &StepReport) -> String {
    let seconds = report.seconds.filter(|_| !report.is_kept).map(|seconds| format!(" in {seconds:.2} s"));
    let mut facts = Vec::from_iter(report.counts.named().map(|(count, word)| format!(", {count} {word}")));
    facts.extend(report.rows.filter(|_| facts.is_empty()).map(|rows| format!(", {rows} rows")));
    facts.extend(report.is_kept.then(|| ", in an earlier run".to_owned()));
    let error = report.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
    format!("{}{}{}{error}", report.status, seconds.unwrap_or_default(), facts.concat())
}

pub fn print_log(api: &Client, run: i64, with_sql: bool, format: Format) -> Reply<()> {
    let events = api.run_events(RunEventsRequest { run, after: 0 })?.events;
    let reports = HashMap::<_, _>::from_iter(
        StepReport::from_events(&events).into_iter().map(|report| (report.id.clone(), report)),
    );
    let mut entries = Vec::new();
    for RunEvent { at, kind, .. } in events {
        let (step, text, facts) = match kind {
            EventKind::Log { step, message } => (step, message, None),
            EventKind::Warning { step, message } => (Some(step), format!("Warning: {message}"), None),
            EventKind::Output { step, text, .. } => (Some(step), text, None),
            EventKind::Sql { step, sql } if with_sql => (Some(step), sql, None),
            EventKind::StepStarted { step } => (Some(step), "started".into(), None),
            EventKind::StepEnded { step, .. } => {
                let report = StepReport { sql: Vec::new(), ..reports[&step].clone() };
                (Some(step), ending(&report), json!(report).as_object().cloned())
            }
            EventKind::RunEnded { status } => (None, status.to_string(), None),
            _ => continue,
        };
        for line in text.lines() {
            let mut entry = json!({"at": at, "step": step, "text": line});
            facts.iter().flatten().filter(|(key, _)| *key != "id").for_each(|(key, fact)| entry[key] = fact.clone());
            entries.push(entry);
        }
    }
    if format != Format::Table {
        return print_list(&entries, &["at", "step", "text"], format);
    }
    let line = |entry: &serde_json::Value| {
        let [at, step, text] = ["at", "step", "text"].map(|key| entry[key].as_str());
        format!("{} {} | {}", at.unwrap_or_default(), step.unwrap_or("run"), printable(text.unwrap_or_default()))
    };
    output::print(|out| entries.iter().try_for_each(|entry| writeln!(out, "{}", line(entry))))
}
