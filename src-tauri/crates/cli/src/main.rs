//! The headless program.

mod args;
mod backfill;
mod commands;
mod connections;
mod engine;
mod migration;
mod output;
mod progress;
mod run;
mod signals;
mod team;
mod trust;
mod watermarks;

use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;
use tutti_api::{Api, ErrorCode};

fn main() -> ExitCode {
    let cli = args::Cli::parse();
    // What a library warns of reaches the user as an error of Tutti's, if it matters.
    let (log, is_engine) = (
        tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false),
        matches!(cli.command, args::Command::Serve(_)),
    );
    let own = Targets::new().with_target("tutti", if is_engine { LevelFilter::INFO } else { LevelFilter::WARN });
    if is_engine {
        log.json().flatten_event(true).finish().with(own).init();
    } else {
        log.without_time().finish().with(own).init();
    }
    let api =
        std::sync::Arc::new(Api::new(
            move |message| if is_engine { tracing::info!("{message}") } else { output::say(&message) },
        ));
    signals::cancel_on_signal(api.shutdown_token());
    let outcome = tutti_api::guarded(|| commands::execute(&api, cli)).unwrap_or_else(|bug| Err(bug.outside().into()));
    outcome.unwrap_or_else(|error| {
        output::report(&error.problems);
        ExitCode::from(
            if matches!(
                error.code,
                ErrorCode::Failed | ErrorCode::Conflict | ErrorCode::Cancelled | ErrorCode::Unreachable
            ) {
                1
            } else {
                2
            },
        )
    })
}
