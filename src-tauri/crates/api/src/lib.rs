//! The one list of commands. The desktop shell, HTTP and the command line all call it, and it knows none of them.

mod access;
mod commands;
mod door;
mod error;
mod job_schema;
mod recent;
mod replies;
mod requests;
mod sample;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

pub use access::{Access, CommandInfo, Manner};
pub use commands::*;
pub use door::Door;
pub use error::{ApiError, ErrorCode};
pub use job_schema::job_schema;
use parking_lot::{Mutex, RwLock};
pub use tutti_engine::conformance::{self, Verification};
pub use tutti_engine::duty::{Delivery, Duty, DutySettings, Hindrance, Mailer, Overview};
pub use tutti_engine::team::bundle::{ApplyBundle, Bundle, BundlePlan};
pub use tutti_engine::team::environments::EnvironmentInfo;
pub use tutti_engine::team::sample::SampledTable;
pub use tutti_engine::{
    BrowseNode, ChangeKind, ConnectionDraft, ConnectionForm, ConnectionInfo, ConnectionKind, Fix, HostKey, Listing,
    MetadataChange, Refreshed, StepTest, Trial, Verdict, WatermarkChange, guarded,
};
pub use tutti_engine::{Diff, DiffRequest, DiffSide, Effect, Lineage, RunDetails, RunVariable, TestResult};
use tutti_engine::{Project, Run};
pub use tutti_model as model;
use tutti_model::{Cancel, Problem};
pub use tutti_steps::JoinHint;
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
    duty: std::sync::OnceLock<Arc<Duty>>,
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
            duty: Default::default(),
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
