//! Moving in from SQL and dbt, and out to dbt.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::Value;
use tutti_api::model::Problem;
use tutti_api::*;

use crate::args::{Format, SqlImport};
use crate::output::{self, print_rows, say};

fn is_sql(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("sql"))
}

pub fn is_foreign(path: &Path) -> bool {
    is_sql(path) || path.file_name().is_some_and(|name| name == "manifest.json")
}

fn import_one(api: &Client, path: PathBuf, given: &SqlImport) -> Reply<Migrated> {
    let (connection, dialect) = (given.connection.clone(), given.dialect.clone());
    if is_sql(&path) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        return api.import_sql(ImportSql {
            name,
            sql: read_sql_file(&path)?,
            connection,
            dialect,
            verify: given.verify,
            token: String::new(),
        });
    }
    if given.verify || !is_foreign(&path) {
        let problem = Problem::error(format!("{} is not a SQL file.", path.display()));
        return Err(problem
            .cure("Import it by itself, without --verify. tutti diff compares a table with dbt's.")
            .into());
    }
    api.import_dbt(ImportDbt { path, connection, dialect })
}

/// Fails if a comparison finds other rows.
pub fn import(api: &Client, paths: Vec<PathBuf>, given: &SqlImport, format: Format) -> Reply<ExitCode> {
    let mut all = Migrated::default();
    for path in paths {
        let Migrated { names, report, comparisons } = import_one(api, path, given)?;
        output::report(&report);
        names.iter().for_each(|name| say(&format!("Imported {name}.")));
        for Comparison { subject, rows, is_same, missing, unexpected } in &comparisons {
            say(&if *is_same {
                format!("The job gives the same {rows} rows for {subject}.")
            } else {
                format!("The job gives other rows for {subject} than the original SQL does.")
            });
            for (side, rows) in [("original", missing), ("job", unexpected)]
                .into_iter()
                .filter(|(_, rows)| !rows.rows.is_empty() && format == Format::Table)
            {
                say(&format!("Only the {side} has:"));
                print_rows(rows, format)?;
            }
        }
        all.names.extend(names);
        all.report.extend(report);
        all.comparisons.extend(comparisons);
    }
    if format == Format::Json {
        output::print_json(&all)?;
    }
    Ok(ExitCode::from(u8::from(all.comparisons.iter().any(|comparison| !comparison.is_same))))
}

pub fn export(api: &Client, folder: PathBuf, connection: Option<String>) -> Reply<()> {
    let Migrated { names, report, .. } = api.export_dbt(ExportDbt { folder: folder.clone(), connection })?;
    output::report(&report);
    say(&format!("Wrote {} files to {}.", names.len(), folder.display()));
    Ok(())
}

/// Each text that differs, under its setting's path.
fn differences(path: String, old: &Value, new: &Value) -> String {
    let lines = |sign: char, text: &str| {
        String::from_iter(text.lines().map(|line| format!("{sign} {}\n", output::printable(line))))
    };
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => old
            .iter()
            .zip(new)
            .enumerate()
            .map(|(at, (old, new))| differences(format!("{path}[{at}]"), old, new))
            .collect(),
        (Value::Object(old), _) => {
            old.iter().map(|(key, old)| differences(format!("{path}.{key}"), old, &new[key])).collect()
        }
        (_, Value::String(text)) if old != new => {
            format!("{path}\n{}{}", lines('-', &old.as_str().map_or(old.to_string(), str::to_owned)), lines('+', text))
        }
        _ => String::new(),
    }
}

pub fn make_portable(api: &Client, name: String, dry_run: bool) -> Reply<()> {
    let stored = api.get_job(Named { name })?;
    let job = api.make_portable(WholeJob { job: stored.job.clone() })?;
    for (old, new) in stored.job.steps.iter().zip(&job.steps) {
        output::print(|out| {
            out.write_all(
                differences(old.id.clone(), &old.settings.clone().into(), &new.settings.clone().into()).as_bytes(),
            )
        })?;
    }
    if !dry_run {
        say(&format!("{} has no dialect now.", job.name));
        api.save_job(SaveJob { job, base_revision: Some(stored.revision) })?;
    }
    Ok(())
}
