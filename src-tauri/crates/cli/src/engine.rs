//! Serving, an engine's users, and moving jobs between projects.

use std::net::ToSocketAddrs;
use std::process::ExitCode;
use std::sync::Arc;

use tutti_api::model::Problem;
use tutti_api::*;

use crate::args::{EngineCommand, Format, JobList, MoveArgs, Overrides, ServeArgs, UserCommand};
use crate::commands::{job_file, load_job};
use crate::output::{self, print_list, say};

use serde_json::json;

pub fn serve(api: &Arc<Api>, given: ServeArgs) -> Reply<()> {
    let malformed = || Problem::error("That is not an address to listen on.").cure("Write it like 127.0.0.1:7878.");
    let address = given.listen.to_socket_addrs().ok().and_then(|mut found| found.next()).ok_or_else(malformed)?;
    let mailer = Mailer::from_environment(&given.mail_from)?;
    let daemon = DaemonSettings {
        max_runs: given.max_runs as usize,
        keep_days: given.keep_days,
        mailer,
        public_url: given.public_url,
    };
    tutti_server::serve(
        api,
        tutti_server::Settings { address, tls: given.tls_cert.zip(given.tls_key), is_insecure: given.insecure, daemon },
    )
}

pub fn user(api: &Client, command: UserCommand, format: Format) -> Reply<()> {
    match command {
        UserCommand::Add { name, role, expires } => {
            let token = api.add_user(AddUser {
                name,
                expires: Some(expires),
                role: serde_json::from_value(role.into()).unwrap_or(Role::Viewer),
            })?;
            output::print(|out| std::io::Write::write_all(out, format!("{token}\n").as_bytes()))
        }
        UserCommand::List => print_list(
            &api.list_users(Nothing {})?,
            &["name", "role", "added_at", "revoked", "expires_at", "last_used_at"],
            format,
        ),
        UserCommand::Revoke { name } => {
            api.revoke_user(Named { name: name.clone() }).map(|()| say(&format!("The token of {name} is revoked.")))
        }
    }
}

pub fn known(api: &Client, command: EngineCommand, format: Format) -> Reply<()> {
    match command {
        EngineCommand::Add { name, url } => {
            let token = std::env::var("TUTTI_TOKEN").map_err(|_| {
                Problem::error("There is no token.").cure("Put it in the environment variable TUTTI_TOKEN.")
            })?;
            api.save_engine(SaveEngine { name: name.clone(), url, token })
                .map(|()| say(&format!("Added the engine {name}.")))
        }
        EngineCommand::List => print_list(&api.list_engines(Nothing {})?, &["name", "url"], format),
        EngineCommand::Remove { name } => {
            api.remove_engine(Named { name: name.clone() }).map(|()| say(&format!("Removed the engine {name}.")))
        }
    }
}

pub fn status(api: &Client, format: Format) -> Reply<()> {
    let overview = api.overview(Nothing {})?;
    if format == Format::Json {
        return output::print_json(&overview);
    }
    let of_run = |run: &tutti_api::model::run::RunSummary| {
        let note = run.cause.as_ref().map(Problem::to_string);
        json!({"job": run.job, "state": run.status, "run": run.id, "at": run.started_at, "environment": run.environment, "note": note})
    };
    let hindered = overview.hindered.iter().map(|own| json!({"job": own.job, "state": own.state, "note": own.why}));
    let undelivered = overview.undelivered.iter().map(|own| {
json!({"job": own.job, "state": "undelivered_alert", "at": own.at, "note": format!("{}: {}", own.to, own.error)})
});
    let upcoming = overview
        .upcoming
        .iter()
        .map(|next| json!({"job": next.job, "state": if next.queued { "queued" } else { "upcoming" }, "at": next.at}));
    let lines =
        overview.running.iter().chain(&overview.failed).map(of_run).chain(hindered).chain(undelivered).chain(upcoming);
    print_list(&Vec::from_iter(lines), &["job", "state", "run", "at", "environment", "note"], format)
}

pub fn listed(api: &Client, JobList { jobs, .. }: JobList) -> Reply<Vec<JobToRun>> {
    let load = |given: String| {
        Ok(if job_file(api, &given).is_some() {
            JobToRun::Given(load_job(api, &given, &Overrides::default())?.into())
        } else {
            JobToRun::Stored(given)
        })
    };
    jobs.into_iter().map(load).collect()
}

pub fn print_plan(plan: &BundlePlan, format: Format) -> Reply<ExitCode> {
    match format {
        Format::Table => output::print(|out| {
            plan.changes.iter().try_for_each(|change| {
                let diff = change
                    .diff
                    .lines()
                    .filter(|_| change.change != "added")
                    .map(|line| format!("    {}\n", output::printable(line)));
                std::io::Write::write_all(
                    out,
                    format!("{:9} {}\n{}", change.change, output::printable(&change.entry), diff.collect::<String>())
                        .as_bytes(),
                )
            })
        })?,
        Format::Csv => print_list(&plan.changes, &["entry", "change", "author"], format)?,
        Format::Json => output::print_json(plan)?,
    }
    output::report(&plan.problems);
    say(if plan.applied { "All of it is stored." } else { "Nothing was changed." });
    Ok(ExitCode::from(if plan.problems.iter().any(Problem::is_error) { 2 } else { 0 }))
}

pub fn move_jobs(
    api: &Client,
    engine: Option<String>,
    is_push: bool,
    MoveArgs { jobs, dry_run, force }: MoveArgs,
    format: Format,
) -> Reply<ExitCode> {
    let engine = engine.ok_or_else(|| Problem::error("No engine is given.").cure("Add --engine URL."))?;
    let jobs = if is_push { listed(api, jobs)? } else { jobs.jobs.into_iter().map(JobToRun::Stored).collect() };
    let request = MoveJobs { engine, jobs, dry_run, force };
    print_plan(&if is_push { api.push(request)? } else { api.pull(request)? }, format)
}
