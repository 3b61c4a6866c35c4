//! Running a job for each day of a range. Each day is an instance, so its history tells how far an earlier call has come.

use std::collections::HashMap;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use chrono::NaiveDate;
use serde_json::{Value, json};
use tutti_api::model::run::{EventKind, RunSummary};
use tutti_api::model::{Job, Problem, Step};
use tutti_api::{Client, ListRuns, Nothing, OneRun, Reply, StartRun};

use crate::args::{BackfillArgs, Format};
use crate::output::{self, print_list, say};
use crate::run;

const MOST_DAYS: usize = 10_000;

struct Day {
    date: NaiveDate,
    instance: String,
    /// Its latest run, if that belongs to the backfill that this one goes on with.
    earlier: Option<RunSummary>,
}

/// The variable that has no value, and the others.
fn variables(given: &[String]) -> Reply<(String, Vec<(String, String)>)> {
    let (fixed, open): (Vec<_>, Vec<_>) = given.iter().partition(|text| text.contains('='));
    let [name] = open[..] else {
        return Err(Problem::error("One variable has to be set to each date of the backfill.")
            .cure("Name that variable with no value, as in --var DAY.")
            .into());
    };
    let fixed = fixed.into_iter().filter_map(|text| text.split_once('='));
    Ok((name.clone(), fixed.map(|(name, value)| (name.into(), value.into())).collect()))
}

/// Each day remembers files of its own, so a scanner that looks in the same place every day would find them all again.
pub fn refuse_repeated_files(job: &Job) -> Reply<()> {
    let finds_the_same = |step: &&Step| {
        !step.disabled
            && step.settings.get("only_new") == Some(&Value::Bool(true))
            && step.possible_variables().is_empty()
    };
    job.steps.iter().find(finds_the_same).map_or(Ok(()), |step| {
        let problem = Problem::error(
            "It would find the same files for each day of the backfill, and they would be loaded each time.",
        );
        Err(problem
            .cure("Use the day's variable in its folder or pattern, or run the job once.")
            .in_step(&step.id)
            .into())
    })
}

/// Days start in their order. So a run that began before that of the day before is from an older backfill.
fn recall(days: &mut [Day], runs: &[RunSummary]) {
    let by_id = HashMap::<i64, &RunSummary>::from_iter(runs.iter().map(|run| (run.id, run)));
    let latest = HashMap::<&str, &RunSummary>::from_iter(runs.iter().rev().map(|run| (run.instance.as_str(), run)));
    let mut before = 0;
    for day in days {
        let Some(last) = latest.get(day.instance.as_str()) else { return };
        let first =
            std::iter::successors(Some(*last), |run| by_id.get(&run.resumes?).copied()).last().map_or(0, |run| run.id);
        if first < before {
            return;
        }
        (day.earlier, before) = (Some((*last).clone()), first);
    }
}

fn is_done(day: &Day) -> bool {
    day.earlier.as_ref().is_some_and(|run| run.status.is_success())
}

fn plan(api: &Client, given: &BackfillArgs, variable: &str, (job, connection): (&str, &str)) -> Reply<Vec<Day>> {
    let dates = given.from.iter_days().take_while(|date| *date <= given.to).take(MOST_DAYS + 1);
    let mut days =
        Vec::from_iter(dates.map(|date| Day { date, instance: format!("{variable}={date}"), earlier: None }));
    if !(1..=MOST_DAYS).contains(&days.len()) {
        let problem = Problem::error(format!("A backfill has from 1 to {MOST_DAYS} days."));
        return Err(problem.cure("Give --from a date that is not after that of --to.").into());
    }
    let environment = api.list_environments(Nothing {})?.current.unwrap_or_default();
    let mut runs = api.list_runs(ListRuns { job: Some(job.into()), limit: u32::MAX, ..ListRuns::default() })?;
    runs.retain(|run| {
        run.parent.is_none() && run.environment == environment && run.connection.eq_ignore_ascii_case(connection)
    });
    recall(&mut days, &runs);
    if given.restart || (!given.resume && days.iter().all(is_done)) {
        days.iter_mut().for_each(|day| day.earlier = None);
    }
    Ok(days)
}

fn follow(api: &Client, day: &Day, run: &RunSummary) -> Reply<RunSummary> {
    run::follow(api, run.id, &mut |event| {
        if let EventKind::Warning { step, message } = &event.kind {
            say(&format!("warning: {}, step {step}: {message}", day.date));
        }
    })?;
    let ended = api.get_run(OneRun { run: run.id })?;
    say(&format!("{:<9} {} in run {}", ended.status.to_string(), day.date, ended.id));
    output::report(ended.cause.as_slice());
    Ok(ended)
}

pub fn backfill(
    api: &Client,
    given: BackfillArgs,
    request: StartRun,
    job: (&str, &str),
    format: Format,
) -> Reply<ExitCode> {
    let (variable, fixed) = variables(&given.variables)?;
    let days = plan(api, &given, &variable, job)?;
    let done = days.iter().filter(|day| is_done(day)).count();
    if done > 0 {
        say(&format!(
            "An earlier backfill has finished {done} of these {} days. --restart would repeat them.",
            days.len()
        ));
    }
    // The days that are left, whether the user has confirmed, and the first reason to start no more.
    let queue = Mutex::new((days.iter().filter(|day| !is_done(day)), request.confirmed, None));
    let start_next = || {
        let (left, confirmed, refusal) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
        let day = left.next().filter(|_| refusal.is_none() && !api.api.shutdown_token().is_cancelled())?;
        let variables = fixed.iter().cloned().chain([(variable.clone(), day.date.to_string())]).collect();
        let (instance, resume) = (Some(day.instance.clone()), day.earlier.is_some());
        let own = StartRun { variables, instance, resume, restart: !resume, confirmed: *confirmed, ..request.clone() };
        let started = run::start(api, own).map_err(|error| *refusal = Some(error)).ok()?;
        *confirmed = true;
        Some((day, started))
    };
    let work = || std::iter::from_fn(start_next).map(|(day, run)| follow(api, day, &run)).collect::<Reply<Vec<_>>>();
    let ended = std::thread::scope(|scope| {
        let workers = Vec::from_iter((0..given.parallel).map(|_| scope.spawn(work)));
        workers.into_iter().flat_map(|worker| worker.join()).collect::<Reply<Vec<_>>>()
    })?
    .concat();
    let last = |day: &Day| ended.iter().find(|run| run.instance == day.instance).or(day.earlier.as_ref()).cloned();
    let lines: Vec<Value> = days.iter().map(|day| json!({"day": day.date.to_string(), "run": last(day).map(|run| run.id), "status": last(day).map(|run| run.status)})).collect();
    if let Some(refusal) = queue.into_inner().unwrap_or_else(PoisonError::into_inner).2 {
        return Err(refusal);
    }
    (format != Format::Table).then(|| print_list(&lines, &["day", "run", "status"], format)).transpose()?;
    let left = days.iter().filter(|day| last(day).is_none_or(|run| !run.status.is_success())).count();
    if left > 0 {
        say(&format!("{left} of {} days are unfinished. Give the same command again to go on with those.", days.len()));
    }
    Ok(ExitCode::from(u8::from(left > 0)))
}
