//! Analyses jobs, previews their steps, prints their SQL and runs them.

mod analysis;
mod browse;
mod built_in;
mod censor;
pub mod conformance;
mod connections;
mod diff;
mod dry_run;
pub mod duty;
mod file_flow;
mod flow;
mod given_variables;
mod hosts;
mod implied_order;
mod job_tests;
mod lineage;
mod link;
mod locks;
mod metadata;
mod offline;
mod preview;
mod project;
mod refactor;
mod run;
mod script;
mod session;
mod setup;
mod skipping;
mod stand_ins;
mod stores;
mod tasks;
pub mod team;
mod testing;
mod trial;
mod watermarks;

pub use analysis::{Analysis, Purpose};
pub use browse::{BrowseNode, Listing, NodeKind};
pub use censor::Censor;
pub use connections::{ConnectionDraft, ConnectionForm, ConnectionInfo};
pub use diff::{Diff, DiffRequest, DiffSide};
pub use implied_order::ImpliedArrow;
pub use job_tests::{Mismatch, TestResult};
pub use lineage::{ColumnRef, Lineage};
pub use metadata::{ChangeKind, MetadataChange, Refreshed};
pub use project::Project;
pub use refactor::Fix;
pub use run::{Run, RunDetails, RunVariable, VariableSource};
pub use session::Effect;
pub use setup::RunOptions;
pub use testing::StepTest;
pub use trial::{ColumnMark, Trial};
pub use tutti_connect::address::form::{ConnectionKind, kinds as connection_kinds};
pub use tutti_connect::files::AtomicFile;
pub use tutti_connect::remote::Remote;
pub use tutti_connect::ssh::{HostKey, Verdict};
use tutti_model::Problem;
pub use watermarks::WatermarkChange;

/// Expressions are walked recursively, and their limits assume this much stack. Only what is used costs memory.
const STACK_BYTES: usize = 256 << 20;

fn thread() -> std::thread::Builder {
    std::thread::Builder::new().stack_size(STACK_BYTES)
}

fn no_thread(error: std::io::Error) -> Problem {
    Problem::error(format!("A thread cannot be started: {error}.")).outside()
}

fn bug(panic: Box<dyn std::any::Any + Send>) -> Problem {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Problem::error(format!("Tutti met a bug of its own: {}.", message.unwrap_or("no details")))
        .cure("Please report it, with the job.")
}

/// Runs work on a stack that is deep enough for any job, and turns a panic into a problem.
pub fn guarded<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Problem> {
    std::thread::scope(|scope| thread().spawn_scoped(scope, work).map_err(no_thread)?.join().map_err(bug))
}
