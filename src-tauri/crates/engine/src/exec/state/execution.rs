//! What all the sessions of one run, preview or printed script share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use tutti_connect::files::Extent;
use tutti_connect::files::documents::DocumentFile;
use tutti_connect::traits::{Database, Driver, Notes, work_prefix};
use tutti_model::run::EventKind;
use tutti_model::{Cancel, Problem, StateKey, TableName};
use tutti_steps::{Engineered, ExecutionMode, StepLog};
use tutti_store::WriteKey;

use super::file_lists::FileLists;
use super::leftovers::Leftovers;
use super::logger::StepLogger;
use super::open_logs::OpenLogs;
use super::relations::StepRelations;
use super::variables::RunVariables;
use crate::plan::Plan;
use crate::project::link::Link;
use crate::project::locks::Scratch;

pub type Report<'a> = &'a (dyn Fn(EventKind) + Sync);

/// A file for each watermark that was sent.
pub type Downloads = Vec<(Option<String>, DocumentFile)>;

/// What a back end settles for the parts that all back ends share. None of it decides whether anything is written.
#[derive(Clone, Copy)]
pub struct Policy {
    /// What steps are told.
    pub mode: ExecutionMode,
    /// How much of a source or a text file is read.
    pub extent: Extent,
    /// Otherwise statements are only reported, and no count, type or remote file is known.
    pub connects: bool,
    /// So no work table has to outlive its session.
    pub has_one_session: bool,
    /// Also the rows of a step that nothing reads.
    pub wants_every_output: bool,
}

#[derive(Clone, Copy)]
pub struct RunId<'a> {
    pub id: i64,
    pub key: &'a StateKey,
}

pub struct Execution<'a> {
    pub plan: &'a Plan<'a>,
    pub scratch: &'a Scratch,
    pub report: Report<'a>,
    /// A preview and a printed script have none.
    pub run: Option<RunId<'a>>,
    pub variables: RunVariables,
    pub relations: StepRelations,
    pub files: FileLists,
    pub leftovers: Leftovers<'a>,
    /// By the id of the step that has engineered them.
    pub features: Mutex<HashMap<String, Vec<Engineered>>>,
    /// What web APIs have given, by connection and request.
    pub downloads: Mutex<HashMap<String, Downloads>>,
    pub logs: OpenLogs,
    work_names: AtomicUsize,
}

impl<'a> Execution<'a> {
    /// `written` are the tables that the job writes.
    pub fn new(plan: &'a Plan<'a>, scratch: &'a Scratch, written: Vec<TableName>, report: Report<'a>) -> Execution<'a> {
        Execution {
            plan,
            scratch,
            report,
            run: None,
            variables: RunVariables::new(plan),
            relations: StepRelations::new(written),
            files: FileLists::default(),
            leftovers: Leftovers::new(plan.project, scratch, report),
            features: Mutex::default(),
            downloads: Mutex::default(),
            logs: OpenLogs::default(),
            work_names: AtomicUsize::new(0),
        }
    }

    pub fn is_run(&self) -> bool {
        self.run.is_some()
    }

    /// Counts from 1, for the names of work tables and files.
    pub fn next_number(&self) -> usize {
        self.work_names.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// A name that nothing else has, and by which a later run can tell whose it was.
    pub fn work_name(&self) -> String {
        format!("{}_{}", work_prefix(&self.scratch.token), self.next_number())
    }

    /// Has a new connection's statements carry the job and the run.
    pub fn tag(&self, database: &mut dyn Database, notes: &Notes) -> Result<(), Problem> {
        self.run.map_or(Ok(()), |run| database.attach(&self.plan.job.name, run.id, notes))
    }

    /// A new connection to a platform, whose statements the next run stops if this one dies.
    pub fn connect(&self, link: &Arc<Link>, cancel: &Cancel, log: &StepLogger) -> Result<Box<dyn Driver>, Problem> {
        let mut driver = link.open(Some(self.scratch), cancel, &|message| log.info(message))?;
        self.leftovers.prepare(link, &mut *driver, self.is_run())?;
        self.tag(&mut *driver, &log.notes).map(|()| driver)
    }

    /// Under which a step keeps the record of its writes to a table or a folder.
    pub fn write_key<'k>(&'k self, step: &'k str, target: String) -> WriteKey<'k> {
        WriteKey { job: &self.plan.job.name, instance: self.run.map_or("", |run| &run.key.instance), step, target }
    }

    /// Removes the work tables that are left, and lets go of the connections.
    pub fn finish(&self) {
        self.leftovers.remove_own();
        self.plan.links().iter().for_each(|link| link.release());
    }
}
