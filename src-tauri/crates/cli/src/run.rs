//! Following a run to its end, and reading its log afterwards.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use tutti_api::model::run::RunSummary;
use tutti_api::{ErrorCode, OneRun, RunEvents};

use serde_json::json;
use tutti_api::model::run::{EventKind, Status, StepReport};
use tutti_api::{Door, Reply, RunEventsRequest, StartRun};

use crate::args::Format;
use crate::output::{self, print_list, printable};
use crate::progress::Progress;

/// How long a run on an engine is waited for, once that cannot be reached.
const OUTAGE: Duration = Duration::from_secs(300);

/// In a protected environment, a terminal asks.
fn start(api: &Door, request: StartRun) -> Reply<RunSummary> {
    match api.start_run(request.clone()) {
        Err(error) if error.code == ErrorCode::Unconfirmed && std::io::stdin().is_terminal() => {
            let mut answer = String::new();
            output::say(&format!("{} Type yes to run there.", error.problems[0].cause));
            drop(std::io::stdin().read_line(&mut answer));
            if answer.trim().eq_ignore_ascii_case("yes") {
                api.start_run(StartRun { confirmed: true, ..request })
            } else {
                Err(error)
            }
        }
        outcome => outcome,
    }
}

/// The events after this one, however often the connection is lost meanwhile.
fn next_events(api: &Door, run: i64, after: u64) -> Reply<RunEvents> {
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

/// `ids` are the job's steps, in the order in which they are reported.
pub fn run(api: &Door, request: StartRun, ids: &[String], format: Format) -> Reply<ExitCode> {
    let summary = start(api, request.clone())?;
    let (mut progress, mut states, mut after, mut status) =
        (Progress::new(&summary.job, ids.len()), Vec::new(), 0, Status::Failed);
    let mut warnings = Vec::new();
    loop {
        let next = next_events(api, summary.id, after)?;
        for event in next.events {
            progress.show(&event.kind);
            after = event.seq;
            match event.kind {
                EventKind::RunEnded { status: last } => status = last,
                EventKind::Warning { step, message } => warnings.push(json!({"step": step, "message": message})),
                EventKind::StepEnded { .. } | EventKind::PartStarted { .. } | EventKind::PartEnded { .. } => {
                    states.push(event)
                }
                _ => {}
            }
        }
        if next.done {
            break;
        }
    }
    // That run has only finished an earlier one.
    if summary.resumes.is_some() && !request.resume && status == Status::Succeeded {
        return run(api, request, ids, format);
    }
    let (mut steps, positions) = (StepReport::from_events(&states), ids.iter().zip(0..).collect::<HashMap<_, _>>());
    steps.sort_by_key(|step| positions.get(&step.id).copied());
    match format {
        Format::Json => output::print_json(
            &json!({"id": summary.id, "job": summary.job, "status": status, "steps": steps, "warnings": warnings}),
        )?,
        Format::Csv => print_list(
            &steps,
            &["id", "status", "rows", "error", "inserted", "updated", "removed", "quarantined"],
            format,
        )?,
        Format::Table => {}
    }
    Ok(ExitCode::from(u8::from(status != Status::Succeeded)))
}

pub fn print_log(api: &Door, run: i64, format: Format) -> Reply<()> {
    let mut lines = Vec::new();
    for event in api.run_events(RunEventsRequest { run, after: 0 })?.events {
        let (step, text) = match event.kind {
            EventKind::Log { step, message } => (step, message),
            EventKind::Warning { step, message } => (Some(step), format!("Warning: {message}")),
            EventKind::Output { step, text, .. } => (Some(step), text),
            EventKind::StepEnded { step, status, problem, .. } => {
                (Some(step), problem.map_or(status.to_string(), |problem| format!("{status}: {problem}")))
            }
            EventKind::RunEnded { status } => (None, status.to_string()),
            _ => continue,
        };
        lines.extend(text.lines().map(|line| (event.at.clone(), step.clone(), line.to_owned())));
    }
    if format == Format::Table {
        let line = |(at, step, text): &(String, Option<String>, String)| {
            format!("{at} {} | {}", step.as_deref().unwrap_or("run"), printable(text))
        };
        return output::print(|out| lines.iter().try_for_each(|entry| writeln!(out, "{}", line(entry))));
    }
    let entries: Vec<_> = lines.iter().map(|(at, step, text)| json!({"at": at, "step": step, "text": text})).collect();
    print_list(&entries, &["at", "step", "text"], format)
}
