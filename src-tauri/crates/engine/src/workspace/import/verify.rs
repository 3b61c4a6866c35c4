//! Runs a file of SQL, and the steps that it becomes, each on tables of its own, and compares the rows.

use std::sync::Arc;
use std::time::Duration;

use tutti_connect::traits::Source;
use tutti_import::{Rehearsal, convert_script};
use tutti_model::run::EventKind;
use tutti_model::{Cancel, Connection, Job, LOCAL_CONNECTION, Problem, Rows, TableName};
use tutti_sql::{Platform, TableKind};

use super::compare::{Comparison, compare};
use super::environment::with_environment;
use crate::project::Project;
use crate::project::link::Link;
use crate::run::start_run;

/// Of a larger table, the server compares the rows.
const FETCHED_ROWS: usize = 500_000;

struct Side<'a> {
    connection: &'a mut dyn Source,
    platform: Platform,
}

impl Side<'_> {
    fn name(&self, table: &TableName) -> String {
        self.platform.dialect().table(table)
    }

    fn copy_tables(&mut self, rehearsal: &Rehearsal) -> Result<(), Problem> {
        let engine = if self.platform == Platform::ClickHouse { " ENGINE = MergeTree ORDER BY tuple()" } else { "" };
        for table in rehearsal.tables.iter().filter(|table| table.needs_copy) {
            if self.connection.table(&table.name)?.exists() {
                self.connection.execute(&format!(
                    "CREATE TABLE {}{engine} AS SELECT * FROM {}",
                    self.name(&table.stand_in),
                    self.name(&table.name)
                ))?;
            }
        }
        Ok(())
    }

    /// Later ones first, since a view may read an earlier one.
    fn drop_tables(&mut self, rehearsal: &Rehearsal) -> Result<(), Problem> {
        let results = rehearsal.statements.iter().filter_map(|statement| statement.result.as_ref());
        let cascade = if matches!(self.platform, Platform::Postgres | Platform::Redshift) { " CASCADE" } else { "" };
        for table in rehearsal.tables.iter().map(|table| &table.stand_in).chain(results).rev() {
            let kind = if self.connection.table(table)?.kind == TableKind::View { "VIEW" } else { "TABLE" };
            self.connection.execute(&format!("DROP {kind} IF EXISTS {}{cascade}", self.name(table)))?;
        }
        Ok(())
    }

    fn rows(&mut self, table: &TableName) -> Result<Rows, Problem> {
        self.connection.query(&format!("SELECT * FROM {}", self.name(table)), FETCHED_ROWS)
    }

    fn compare_tables(&mut self, subject: String, tables: [&TableName; 2]) -> Result<Comparison, Problem> {
        let (original, job) = (self.rows(tables[0])?, self.rows(tables[1])?);
        if !original.more && !job.more {
            return Ok(compare(subject, &original, &job));
        }
        let [one, other] = tables.map(|table| self.name(table));
        let mut beyond = |one: &str, other: &str| {
            let count = self.connection.query(&format!("SELECT count(*) FROM {one}"), 1)?.count().unwrap_or(0);
            let words = if self.platform == Platform::ClickHouse { "EXCEPT DISTINCT" } else { "EXCEPT" };
            Ok::<_, Problem>((
                count,
                self.connection.query(&format!("SELECT * FROM {one} {words} SELECT * FROM {other}"), FETCHED_ROWS)?,
            ))
        };
        let ((rows, missing), (own_rows, unexpected)) = (beyond(&one, &other)?, beyond(&other, &one)?);
        let found = compare(subject, &missing, &unexpected);
        Ok(Comparison {
            rows,
            is_same: found.is_same && rows == own_rows && !missing.more && !unexpected.more,
            ..found
        })
    }
}

/// In a project of its own, so that this one keeps no run and no record of it.
fn run_apart(project: &Project, mut job: Job, cancel: &Cancel) -> Result<(), Vec<Problem>> {
    let folder = tempfile::tempdir().map_err(|error| Problem::io("write to", &std::env::temp_dir(), &error))?;
    let copy = Arc::new(Project::create(folder.path())?);
    let renamed =
        |name: &str| if name == LOCAL_CONNECTION { "the project's local".to_owned() } else { name.to_owned() };
    for connection in project.connections().all()?.iter().chain([&project.connections().get(&job.connection)?]) {
        let rooted = tutti_connect::registry::rooted(connection, &project.root).unwrap_or(connection.clone());
        copy.store.put_connection(&Connection { name: renamed(&connection.name), ..rooted }, None, true)?;
    }
    job.connection = renamed(&job.connection);
    let (run, mut seen, mut problems) = (start_run(&copy, job, Default::default(), cancel.clone())?, 0, Vec::new());
    loop {
        let (events, has_ended) = run.events(seen, Duration::from_secs(1))?;
        for event in events {
            seen = event.seq;
            if let EventKind::StepEnded { problem: Some(problem), .. } = event.kind {
                problems.push(problem);
            }
        }
        if has_ended {
            return if problems.is_empty() { Ok(cancel.check()?) } else { Err(problems) };
        }
    }
}

fn run_both(
    project: &Project,
    blank: &Job,
    side: &mut Side,
    [original, own]: &[Rehearsal; 2],
    cancel: &Cancel,
) -> Result<Vec<Comparison>, Vec<Problem>> {
    side.copy_tables(original)?;
    side.copy_tables(own)?;
    let (mut results, mut sql) = (Vec::new(), String::new());
    for (statement, own) in original.statements.iter().zip(&own.statements) {
        let outcome = match &own.result {
            Some(result) => side
                .connection
                .query(&statement.sql, FETCHED_ROWS)
                .map(|rows| results.push((statement.line, rows, result))),
            None => side.connection.execute(&statement.sql).map(drop),
        };
        outcome
            .map_err(|problem| problem.about(format_args!("The original's statement at line {}", statement.line)))?;
        sql.extend(own.result.as_ref().map(|result| format!("CREATE TABLE {} AS ", side.name(result))));
        sql.extend([&own.sql, ";\n"]);
    }
    let steps =
        with_environment(project, blank, cancel, |environment| convert_script(environment, &sql, &blank.name, &[]))?
            .steps;
    run_apart(project, Job { steps, ..blank.clone() }, cancel)?;
    let mut found = Vec::new();
    for (table, own) in original.tables.iter().zip(&own.tables) {
        if side.connection.table(&table.stand_in)?.exists() {
            found.push(side.compare_tables(table.name.to_string(), [&table.stand_in, &own.stand_in])?);
        }
    }
    for (line, rows, result) in results {
        if rows.more {
            let problem = Problem::error(format!(
                "The query at line {line} gives more than {FETCHED_ROWS} rows, too many to compare."
            ));
            return Err(problem.cure("Put CREATE TABLE name AS before it.").into());
        }
        found.push(compare(format!("the query at line {line}"), &rows, &side.rows(result)?));
    }
    Ok(found)
}

/// `blank` is the job before it has steps. Also gives a warning for each statement that was not run.
pub fn verify(
    project: &Project,
    blank: &Job,
    sql: &str,
    cancel: &Cancel,
) -> Result<(Vec<Comparison>, Vec<Problem>), Vec<Problem>> {
    let link = Link::new(project, &blank.connection)?;
    let platform = link.platform()?;
    if let Some(own) = tutti_steps::dialect_of(blank)?.filter(|own| *own != platform) {
        let problem = Problem::error(format!("The original is in {own}'s SQL, and cannot run on {platform}."));
        return Err(problem.cure(format!("Verify it on a connection to {own}.")).into());
    }
    let token = getrandom::u32().map_err(|error| Problem::error(error.to_string()))?;
    let rehearsal = |side: &str| {
        with_environment(project, blank, cancel, |environment| {
            Rehearsal::of(environment, sql, &format!("tutti_verify_{token:08x}_{side}"))
        })
    };
    let (both, mut connection) = ([rehearsal("sql")?, rehearsal("job")?], link.read(cancel, &|_| {})?);
    let found = run_both(project, blank, &mut Side { connection: &mut *connection, platform }, &both, cancel);
    // Also after a cancel or a failure, which may have spoiled the first connection.
    let mut connection = link.read(&Cancel::default(), &|_| {})?;
    let mut side = Side { connection: &mut *connection, platform };
    let dropped = both.iter().try_for_each(|rehearsal| side.drop_tables(rehearsal));
    let skipped = |line: &usize| {
        Problem::warning(format!(
            "The statement at line {line} was not run in the comparison, because it could change more than a table of its own."
        ))
    };
    let found = found?;
    dropped?;
    Ok((found, both[0].skipped.iter().map(skipped).collect()))
}
