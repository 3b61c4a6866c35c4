//! Dry runs, job tests, diffs and the quality report.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use serde_json::json;
use tutti_api::model::quality::Finding;
use tutti_api::model::{Problem, Rows};
use tutti_api::*;

use crate::args::{DiffArgs, Format, Overrides};
use crate::commands::{job_file, load_job};
use crate::output::{self, print_list, print_rows, printable, say};

fn line(text: &str) -> Reply<()> {
    output::print(|out| writeln!(out, "{}", printable(text)))
}

fn titled(title: &str, rows: &Rows) -> Reply<()> {
    if rows.rows.is_empty() {
        Ok(())
    } else {
        line(title).and_then(|()| print_rows(rows, Format::Table)).and_then(|()| line(""))
    }
}

pub fn dry_run(api: &Client, run: StartRun, format: Format) -> Reply<()> {
    let effects = api.dry_run(DryRun { run, token: String::new() })?;
    if format != Format::Table {
        return print_list(&effects, &["step", "target", "summary"], format);
    }
    for Effect { step, target, summary, changes } in &effects {
        line(&format!(
            "{step}{}: {summary}",
            target.as_ref().map(|target| format!(" ({target})")).unwrap_or_default()
        ))?;
        changes.iter().try_for_each(|change| titled(&format!("To {}:", change.verb), &change.sample))?;
    }
    say("Nothing was changed.");
    Ok(())
}

fn explanation(result: &TestResult) -> String {
    let rows = |sign: &str, rows: &Rows| {
        let shown = |row: &Vec<Option<String>>| {
            format!(
                "{sign} {}\n",
                row.iter().map(|cell| cell.as_deref().map_or("NULL".into(), printable)).collect::<Vec<_>>().join(" | ")
            )
        };
        rows.rows.iter().take(50).map(shown).collect::<String>()
    };
    let mismatches = result.mismatches.iter().map(|found| {
        let names: Vec<String> = found.missing.columns.iter().map(|column| printable(&column.name)).collect();
        let (missing, unexpected) = (found.missing.rows.len(), found.unexpected.rows.len());
        format!(
            "Run {}, step {}: {missing} missing (-), {unexpected} unexpected (+).\n  {}\n{}{}",
            found.run,
            found.step,
            names.join(" | "),
            rows("-", &found.missing),
            rows("+", &found.unexpected)
        )
    });
    result.error.iter().map(|error| printable(error) + "\n").chain(mismatches).collect()
}

fn junit(results: &[TestResult]) -> String {
    let escaped =
        |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let case = |result: &TestResult| {
        let failure = (!result.passed)
            .then(|| format!("<failure message=\"The test failed.\">{}</failure>", escaped(&explanation(result))));
        let [job, name] = [&result.job, &result.name].map(|text| escaped(&printable(text)));
        format!(
            "    <testcase classname=\"{job}\" name=\"{name}\" time=\"{:.3}\">{}</testcase>\n",
            result.seconds,
            failure.unwrap_or_default()
        )
    };
    let (tests, failures, cases) = (
        results.len(),
        results.iter().filter(|result| !result.passed).count(),
        results.iter().map(case).collect::<String>(),
    );
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"tutti\" tests=\"{tests}\" failures=\"{failures}\">\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

/// One job's, or else those of all that are stored.
pub fn test(
    api: &Client,
    job: Option<String>,
    overrides: Overrides,
    report: Option<&Path>,
    format: Format,
) -> Reply<ExitCode> {
    let names = job.map_or_else(
        || api.list_jobs(Nothing {}).map(|jobs| jobs.into_iter().map(|job| job.name).collect()),
        |only| Ok(vec![only]),
    )?;
    let (on, mut results) = (overrides.on.clone(), Vec::new());
    for name in names {
        let text = job_file(api, &name).map(|path| read_tests_beside(&path)).transpose()?.flatten();
        let job = load_job(api, &name, &Overrides { variables: overrides.variables.clone(), ..Overrides::default() })?;
        for result in api.run_tests(RunTests { job, text, on: on.clone(), only: None, token: String::new() })? {
            say(&format!("{} {}: {}", if result.passed { "passed" } else { "FAILED" }, result.job, result.name));
            explanation(&result).lines().for_each(|line| say(&format!("    {line}")));
            results.push(result);
        }
    }
    if results.is_empty() {
        return Err(Problem::error("There are no tests, so nothing was checked.")
            .cure("Capture one from a preview, or write NAME.test.yaml beside the job.")
            .into());
    }
    report
        .map(|path| std::fs::write(path, junit(&results)).map_err(|error| Problem::io("write", path, &error)))
        .transpose()?;
    if format != Format::Table {
        print_list(&results, &["job", "name", "passed", "error"], format)?;
    }
    Ok(ExitCode::from(u8::from(results.iter().any(|result| !result.passed))))
}

/// Like `diff`, it ends with 1 if they differ.
pub fn diff(api: &Client, DiffArgs { old, new, keys, ignore, limit }: DiffArgs, format: Format) -> Reply<ExitCode> {
    let [old, new] = [old, new].map(|given| {
        let (connection, table) = given.split_once(':').unwrap_or((model::LOCAL_CONNECTION, &given));
        DiffSide { connection: connection.into(), table: table.into() }
    });
    let diff = api.diff(DiffTables { diff: DiffRequest { old, new, keys, ignore, limit }, token: String::new() })?;
    let Diff { same, added, removed, changed, added_columns, removed_columns, .. } = &diff;
    match format {
        Format::Json => output::print_json(&diff)?,
        Format::Csv => print_list(&[&diff], &["same", "added", "removed", "changed"], format)?,
        Format::Table => {
            [("Added:", &diff.added_rows), ("Removed:", &diff.removed_rows), ("Changed:", &diff.changed_rows)]
                .into_iter()
                .try_for_each(|(title, rows)| titled(title, rows))?;
            diff.changed_columns.iter().try_for_each(|(name, rows)| {
                line(&format!("The column {name} differs in {}.", tutti_api::model::names::counted(*rows, "row")))
            })?;
            [("new", added_columns), ("old", removed_columns)].into_iter().try_for_each(|(side, names)| {
                names.iter().try_for_each(|name| line(&format!("Only the {side} table has the column {name}.")))
            })?;
            line(&format!("{same} the same, {added} added, {removed} removed, {changed} changed."))?;
        }
    }
    Ok(ExitCode::from(u8::from(added + removed + changed > 0 || added_columns.len() + removed_columns.len() > 0)))
}

pub fn quality(api: &Client, format: Format) -> Reply<()> {
    let report = api.quality(Nothing {})?;
    if format == Format::Json {
        return output::print_json(&report);
    }
    let summary = |finding: &Finding| match finding {
        Finding::Control { light, actual, miss, .. } => format!(
            "{}: {}",
            json!(light).as_str().unwrap_or_default(),
            miss.as_ref().or(actual.as_ref()).map_or("", String::as_str)
        ),
        Finding::Metric { value, error } => error
            .as_ref()
            .map(|error| format!("cannot be computed: {error}"))
            .or(value.clone())
            .unwrap_or("NULL".into()),
        Finding::Profile(profile) => {
            format!("{} rows, {} columns. {}", profile.rows, profile.columns.len(), profile.drift.join(" "))
        }
        Finding::Incidents { rows, rejected, .. } | Finding::BadRows { rows, rejected, .. } => {
            format!("{rejected} of {rows} rows")
        }
    };
    let tests = report.groups.iter().flat_map(|group| &group.tests).filter_map(|(_, latest)| latest.as_ref());
    let rows = tests.chain(&report.others).map(|own| json!({"job": own.job, "step": own.step, "subject": own.subject, "name": own.name, "result": summary(&own.finding), "at": own.at}));
    print_list(&Vec::from_iter(rows), &["job", "step", "subject", "name", "result", "at"], format)
}
