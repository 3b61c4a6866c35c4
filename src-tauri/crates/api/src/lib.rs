//! The one list of commands. The desktop shell, HTTP and the command line all call it, and it knows none of them.

mod access;
mod client;
mod commands;
mod error;
mod job_schema;
mod recent;
mod replies;
mod requests;
mod sample;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use tutti_engine::project::Project;
use tutti_engine::run::Run;
use tutti_model::{Cancel, Problem};

pub use access::{Access, CommandInfo, SyncPolicy};
pub use client::Client;
pub use commands::*;
pub use error::{ApiError, ErrorCode};
pub use job_schema::job_schema;
pub use tutti_engine::analysis::expression_preview::ExpressionPreview;
pub use tutti_engine::analysis::lineage::Lineage;
pub use tutti_engine::daemon::{Daemon, DaemonSettings, Delivery, Mailer, Overview, ScheduleIssue};
pub use tutti_engine::editing::clipboard::Pasted;
pub use tutti_engine::editing::fixes::Fix;
pub use tutti_engine::editing::{Arrow, ArrowKind, Edit};
pub use tutti_engine::project::connection_forms::{ConnectionDraft, ConnectionForm, ConnectionInfo};
pub use tutti_engine::project::environments::EnvironmentInfo;
pub use tutti_engine::project::watermarks::WatermarkChange;
pub use tutti_engine::run::details::{RunDetails, RunVariable};
pub use tutti_engine::threads::guarded;
pub use tutti_engine::tools::browse::{BrowseNode, Listing};
pub use tutti_engine::tools::conformance::{self, Verification};
pub use tutti_engine::tools::diff::{Diff, DiffRequest, DiffSide};
pub use tutti_engine::tools::dry_run::Effect;
pub use tutti_engine::tools::job_tests::TestResult;
pub use tutti_engine::tools::refresh::{ChangeKind, MetadataChange, Refreshed};
pub use tutti_engine::tools::step_test::StepTest;
pub use tutti_engine::workspace::bundle::{ApplyBundle, Bundle, BundlePlan};
pub use tutti_engine::workspace::sample::SampledTable;
pub use tutti_engine::{ConnectionKind, HostKey, Verdict};
pub use tutti_model as model;
pub use tutti_steps::{Example, ExampleItem, ExampleKind, ExampleRun, JoinHint};
pub use tutti_store::{AuditEntry, Role, User};
pub use tutti_store::{JobSummary, Revision, StoredJob};

pub type Reply<T> = Result<T, ApiError>;

pub struct Api {
    project: RwLock<Option<Arc<Project>>>,
    /// The job that the editor opens first, and what went wrong at its launch.
    launch: Mutex<(Option<String>, Vec<Problem>)>,
    runs: Mutex<HashMap<i64, Run>>,
    previews: Mutex<HashMap<String, Cancel>>,
    /// The data files that this has copied into a project, and may add pieces to.
    stored_files: Mutex<HashSet<PathBuf>>,
    /// Stops everything that this has started.
    shutdown: Cancel,
    /// Hears what is worth saying while a command works, such as why it waits.
    tell: Box<dyn Fn(String) + Send + Sync>,
    remembers_projects: bool,
    /// Set if this is an engine.
    daemon: std::sync::OnceLock<Arc<Daemon>>,
}

impl Api {
    /// For the editor, which lists recent projects.
    pub fn for_editor() -> Api {
        Api { remembers_projects: true, ..Api::new(|_| {}) }
    }

    pub fn new(tell: impl Fn(String) + Send + Sync + 'static) -> Api {
        let (project, launch, runs, previews, stored_files, shutdown) = Default::default();
        Api {
            project,
            launch,
            runs,
            previews,
            stored_files,
            shutdown,
            tell: Box::new(tell),
            remembers_projects: false,
            daemon: Default::default(),
        }
    }

    /// A token that cancels every run, preview and query.
    pub fn shutdown_token(&self) -> Cancel {
        self.shutdown.clone()
    }

    fn project(&self) -> Reply<Arc<Project>> {
        Ok(self
            .project
            .read()
            .clone()
            .ok_or_else(|| Problem::error("No project is open.").cure("Create or open one."))?)
    }
}
