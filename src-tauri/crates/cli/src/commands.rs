//! Each command, as calls of the api.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::CommandFactory;
use tutti_api::model::{Job, Problem};
use tutti_api::*;

use crate::args::{Cli, Command, Format, JobArgs, Overrides, SlotCommand};
use crate::output::{self, print_list, print_rows, say};
use crate::{connections, engine, migration, run, team, trust, watermarks};

/// Opens the project, unless the command has no need of it.
fn client<'a>(api: &'a Api, cli: &Cli) -> Reply<Client<'a>> {
    let engine = cli.engine.as_ref().filter(|_| !matches!(cli.command, Command::Push(_) | Command::Pull(_)));
    let is_apart = matches!(
        cli.command,
        Command::Init { .. }
            | Command::Steps { .. }
            | Command::Restore { .. }
            | Command::Schema
            | Command::Completions { .. }
    );
    if engine.is_some() && matches!(cli.command, Command::Init { .. } | Command::Restore { .. } | Command::Serve(_)) {
        return Err(Problem::error("This command works only on this machine.").cure("Leave --engine out.").into());
    }
    if engine.is_some() && cli.env.is_some() {
        return Err(Problem::error("An engine has one environment, which it was started with.")
            .cure("Leave --env out.")
            .into());
    }
    if !is_apart && engine.is_none_or(|engine| !engine.contains("://")) {
        api.open_project(OpenProject { path: cli.project.clone() })?;
        cli.env.clone().map(|name| api.use_environment(UseEnvironment { name: Some(name) })).transpose()?;
    }
    Ok(Client { api, engine: engine.map(|engine| api.engine(engine)).transpose()? })
}

fn absolute(path: PathBuf) -> PathBuf {
    std::path::absolute(&path).unwrap_or(path)
}

pub fn execute(own: &Arc<Api>, cli: Cli) -> Reply<ExitCode> {
    let (api, Cli { project, engine, format, command, .. }) = (&client(own, &cli)?, cli);
    let load = |JobArgs { job, overrides }: &JobArgs| load_job(api, job, overrides);
    match command {
        Command::Init { sample, git } => {
            let made = own.create_project(CreateProject { path: project, sample })?;
            git.then(|| own.keep_in_git(Nothing {})).transpose()?;
            say(&format!("The project is in {}.", made.path));
        }
        Command::Connection(command) => connections::execute(api, command, format)?,
        Command::Environment(command) => team::environment(api, command, format)?,
        Command::Import { paths, sql, dry_run: false, .. }
            if sql.verify || paths.iter().any(|path| migration::is_foreign(path)) =>
        {
            return migration::import(api, paths, &sql, format);
        }
        Command::Import { paths, dry_run, .. }
            if dry_run || paths.iter().any(|path| path.to_string_lossy().ends_with(".bundle.json")) =>
        {
            let [path] = &paths[..] else { return Err(Problem::error("A bundle is imported by itself.").into()) };
            return engine::print_plan(
                &api.apply_bundle(ApplyBundle { bundle: read_bundle(path)?, bases: None, dry_run })?,
                format,
            );
        }
        Command::Import { paths, replace_connections, .. } => {
            let imported = api.import_files(ImportFiles { paths, replace_connections })?;
            output::report(&imported.warnings);
            imported.jobs.iter().for_each(|name| say(&format!("Imported {name}.")));
        }
        Command::MakePortable { job, dry_run } => migration::make_portable(api, job, dry_run)?,
        Command::Export { folder, kind: Some(_), connection } => migration::export(api, folder, connection)?,
        Command::Export { folder, .. } => {
            let files = api.export_project(ExportProject { folder: folder.clone() })?;
            say(&format!("Wrote {} to {}.", tutti_api::model::names::counted(files.len(), "file"), folder.display()));
        }
        Command::Steps { platform } => print_list(
            &own.list_steps(ListSteps { platform })?,
            &["type", "label", "category", "layer", "summary"],
            format,
        )?,
        Command::Check { job, overrides, .. } => return check(api, job, &overrides, format),
        Command::Sql { job, platform } => {
            let script = api.job_sql(JobSql { job: load(&job)?, platform })?;
            output::print(|out| out.write_all(script.sql.as_bytes()))?;
        }
        Command::Preview { job, step, limit } => {
            let rows = api.preview(Preview { job: load(&job)?, step, limit, token: String::new() })?;
            print_rows(&rows, format)?;
            if rows.more && format == Format::Table {
                say(&format!("There are more than these {limit} rows; --limit shows them."));
            }
        }
        Command::Run { job, full_refresh, since, up_to, resume, restart, instance, sql, dry_run, yes } => {
            let (loaded, JobArgs { job: given, overrides: Overrides { on, allow_outside, variables } }) =
                (load(&job)?, job);
            let (ids, skip_outside) =
                (Vec::from_iter(loaded.steps.iter().map(|step| step.id.clone())), on.is_some() && !allow_outside);
            let job =
                if job_file(api, &given).is_some() { JobToRun::Given(loaded.into()) } else { JobToRun::Stored(given) };
            let request = StartRun {
                job,
                variables: variables.into_iter().collect(),
                full_refresh,
                since,
                skip_outside,
                up_to,
                on,
                resume,
                restart,
                instance,
                confirmed: yes,
            };
            return if dry_run {
                trust::dry_run(api, request, format).map(|()| ExitCode::SUCCESS)
            } else {
                run::run(api, request, (&ids, sql), format)
            };
        }
        Command::Backfill(given) => {
            let job = load_job(api, &given.job, &Overrides { on: given.on.clone(), ..Overrides::default() })?;
            crate::backfill::refuse_repeated_files(&job)?;
            let (name, connection, skip_outside) =
                (job.name.clone(), job.connection.clone(), given.on.is_some() && !given.allow_outside);
            let mut request = StartRun { on: given.on.clone(), skip_outside, confirmed: given.yes, ..job.into() };
            if job_file(api, &given.job).is_none() {
                request.job = JobToRun::Stored(name.clone());
            }
            return crate::backfill::backfill(api, given, request, (&name, &connection), format);
        }
        Command::Stop { run } => api.stop_run(OneRun { run })?,
        Command::Status => engine::status(api, format)?,
        Command::Sample { job, rows, mask, replace } => team::sample(api, load(&job)?, rows, mask, replace, format)?,
        Command::Lineage { job, step, column, affects, across } => {
            let lineage = api.lineage(LineageRequest { job: load(&job)?, step, column, across })?;
            print_list(
                if affects { &lineage.targets } else { &lineage.sources },
                &["job", "step", "column", "table"],
                format,
            )?;
        }
        Command::Test { job, junit, overrides, .. } => {
            return trust::test(api, job, overrides, junit.as_deref(), format);
        }
        Command::Diff(given) => return trust::diff(api, given, format),
        Command::Quality => trust::quality(api, format)?,
        Command::Serve(given) => engine::serve(own, given)?,
        Command::User(command) => engine::user(api, command, format)?,
        Command::Audit { limit } => {
            print_list(&api.audit_log(Limited { limit })?, &["at", "user", "command", "subject", "outcome"], format)?
        }
        Command::Engine(command) => engine::known(api, command, format)?,
        Command::Push(given) => return engine::move_jobs(api, engine, true, given, format),
        Command::Pull(given) => return engine::move_jobs(api, engine, false, given, format),
        Command::Bundle { jobs, out } => {
            let path = absolute(if out.to_string_lossy().ends_with(".bundle.json") {
                out
            } else {
                out.with_extension("bundle.json")
            });
            let names = api.export_bundle(ExportBundle { jobs: engine::listed(api, jobs)?, path: path.clone() })?;
            say(&format!("Wrote {} to {}.", tutti_api::model::names::counted(names.len(), "job"), path.display()));
        }
        Command::Revisions { job } => print_list(
            &api.list_revisions(Named { name: job })?,
            &["revision", "saved_at", "author", "steps", "restores"],
            format,
        )?,
        Command::Rollback { job, to } => {
            say(&format!("It is now revision {}.", api.roll_back(RollBack { name: job, revision: to })?.revision))
        }
        Command::Backup { folder } => {
            api.back_up(BackUp {
                folder: if api.engine.is_some() { folder.clone() } else { absolute(folder.clone()) },
            })?;
            say(&format!("The backup is in {}.", folder.display()));
        }
        Command::Restore { folder } => {
            say(&format!("Restored. What the project had is in {}.", restore(&project, &folder)?.display()))
        }
        Command::Schema => output::print_json(&job_schema())?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tutti", &mut script);
            output::print(|out| out.write_all(&script))?;
        }
        Command::Slot(SlotCommand::List { job }) => {
            let slots = api.list_slots(tutti_api::ListSlots { job: job.map(|given| job_name(api, given)) })?;
            print_list(
                &slots,
                &["name", "job", "step", "connection", "loaded_at", "lag_bytes", "retained_bytes", "warning"],
                format,
            )?;
        }
        Command::Slot(SlotCommand::Drop { name }) => {
            api.drop_slot(tutti_api::Named { name: name.clone() })?;
            say(&format!("The slot {name} is dropped."));
        }
        Command::Watermark(command) => watermarks::execute(api, command, format)?,
        Command::Log { run, sql } => run::print_log(api, run, sql, format)?,
        Command::Browse { connection, search: Some(text), .. } => {
            let found = api.search_tables(SearchTables { connection, text, token: String::new() })?;
            print_list(&found, &["path", "kind"], format)?;
        }
        Command::Browse { connection, path: Some(table), rows: Some(limit), .. } => {
            print_rows(&api.preview_table(PreviewTable { connection, table, limit, token: String::new() })?, format)?;
        }
        Command::Browse { connection, path, refresh, .. } => {
            return browse(api, BrowsePath { connection, path, token: String::new() }, refresh, format);
        }
        Command::Ddl { job, step, kind, table } => {
            let ddl = api.ddl_template(DdlRequest { job: load(&job)?, step, kind, table })?;
            output::print(|out| out.write_all(ddl.sql.as_bytes()))?;
        }
        Command::Query { connection, sql, yes } => {
            let query =
                |confirmed| api.query(QueryRequest { connection: connection.clone(), sql: sql.clone(), confirmed });
            print_rows(&run::confirming(yes, query)?, format)?
        }
        Command::Runs { job, limit } => {
            let runs =
                api.list_runs(ListRuns { job: job.map(|given| job_name(api, given)), limit, ..ListRuns::default() })?;
            print_list(
                &runs,
                &[
                    "id",
                    "job",
                    "status",
                    "started_at",
                    "ended_at",
                    "parent",
                    "environment",
                    "instance",
                    "revision",
                    "started_by",
                ],
                format,
            )?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A job file that was run directly has a history too, and need not be stored.
pub fn job_name(api: &Client, given: String) -> String {
    load_job(api, &given, &Overrides::default()).map_or(given, |job| job.name)
}

/// The file that is meant, unless a job is stored under that name: from the current folder, or from the project's.
pub fn job_file(api: &Client, given: &str) -> Option<PathBuf> {
    let file = [Path::new(given).to_owned(), api.api.root().unwrap_or_default().join(given)]
        .into_iter()
        .find(|path| path.is_file());
    let looks_like_file =
        given.contains(['/', '\\']) || [".yaml", ".yml", ".json"].iter().any(|ending| given.ends_with(ending));
    file.or(looks_like_file.then(|| given.into())).filter(|_| api.get_job(Named { name: given.to_owned() }).is_err())
}

pub fn load_job(api: &Client, given: &str, overrides: &Overrides) -> Reply<Job> {
    let stored = || api.get_job(Named { name: given.to_owned() }).map(|stored| stored.job);
    let mut job = job_file(api, given).map_or_else(stored, |file| read_job_file(&file))?;
    job.connection = overrides.on.clone().unwrap_or(job.connection);
    job.overrides.extend(overrides.variables.iter().cloned());
    Ok(job)
}

fn browse(api: &Client, request: BrowsePath, refresh: bool, format: Format) -> Reply<ExitCode> {
    if refresh {
        let Refreshed { tables, changes, problems } = api.refresh_metadata(request)?;
        print_list(&changes, &["table", "column", "change", "before", "after"], format)?;
        output::report(&problems);
        say(&format!("Stored the columns of {tables} tables."));
        return Ok(ExitCode::from(u8::from(!problems.is_empty())));
    }
    let Listing { nodes, offline } = api.browse(request)?;
    let has_columns = nodes.iter().any(|node| node.native_type.is_some());
    let shown: &[&str] = match has_columns {
        true => &["name", "type", "key"],
        false if nodes.iter().any(|node| node.bytes.is_some()) => &["name", "kind", "bytes", "modified"],
        false => &["name", "kind"],
    };
    print_list(&nodes, shown, format)?;
    output::report(offline.clone().map(|problem| problem.cure("These are the stored names.")).as_slice());
    Ok(ExitCode::from(u8::from(offline.is_some())))
}

/// One job, or else all that are stored.
fn check(api: &Client, job: Option<String>, overrides: &Overrides, format: Format) -> Reply<ExitCode> {
    let checks = match job.map(|given| load_job(api, &given, overrides)).transpose()? {
        Some(job) => vec![JobCheck { name: job.name.clone(), problems: api.check(WholeJob { job })? }],
        None => api.check_all(CheckAll {
            on: overrides.on.clone(),
            variables: overrides.variables.iter().cloned().collect(),
        })?,
    };
    let mut all = Vec::new();
    for JobCheck { name, problems } in checks {
        output::report(&problems);
        say(&match problems.iter().filter(|problem| problem.is_error()).count() {
            0 => format!("{name} is ready to run."),
            1 => format!("{name} has one error."),
            errors => format!("{name} has {errors} errors."),
        });
        all.extend(problems);
    }
    if format != Format::Table {
        print_list(&all, &["severity", "step", "setting", "cause", "cure"], format)?;
    }
    Ok(ExitCode::from(if all.iter().any(Problem::is_error) { 2 } else { 0 }))
}
