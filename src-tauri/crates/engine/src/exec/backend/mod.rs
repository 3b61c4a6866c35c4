//! The one interface between a session and the way in which its work is carried out.

pub mod catalog;

use std::rc::Rc;

use tutti_connect::files::Extent;
use tutti_model::files::Folder;
use tutti_model::{Cancel, Problem, TableName};
use tutti_steps::{Catalog, ChangeLogs, ExportOps, FileOps, FindingLog, Scripts, SourceOps, TableOps};
use tutti_store::WriteKey;

use super::extract::extractor::Extractor;
use super::extract::pool::SourcePool;
use super::files::stores::Stores;
use super::platform::connection::PlatformConnection;
use super::platform::loader::BulkLoader;
use super::platform::queries::QueryRunner;
use super::platform::work_tables::WorkTables;
use super::state::checkpoints::Checkpoints;
use super::state::execution::{Execution, Policy};
use super::state::logger::StepLogger;
use super::state::step::StepState;
use super::state::write_locks::WriteLocks;

pub trait Backend {
    fn policy(&self) -> Policy;

    /// Called once for each session.
    fn services<'s>(&'s self, parts: SessionParts<'s>) -> Services<'s>;

    /// Itself, if the parts of a step may run side by side.
    fn for_threads(&self) -> Option<&(dyn Backend + Sync)> {
        None
    }
}

/// The services that differ between back ends. All that can change a user's table or file is among them.
pub struct Services<'a> {
    pub catalog: Rc<dyn Catalog + 'a>,
    pub sources: Box<dyn SourceOps + 'a>,
    pub logs: Option<Box<dyn ChangeLogs + 'a>>,
    pub tables: Box<dyn TableOps + 'a>,
    pub files: Box<dyn FileOps + 'a>,
    pub exports: Box<dyn ExportOps + 'a>,
    pub scripts: Box<dyn Scripts + 'a>,
    pub findings: Box<dyn FindingLog + 'a>,
    pub keeps_models: bool,
}

/// What a back end builds its services from. These read, and write only work tables.
#[derive(Clone, Copy)]
pub struct SessionParts<'a> {
    pub execution: &'a Execution<'a>,
    pub log: &'a StepLogger<'a>,
    pub cancel: &'a Cancel,
    pub step: &'a StepState,
    pub checkpoints: &'a Checkpoints<'a>,
    pub locks: &'a WriteLocks<'a>,
    pub connection: &'a PlatformConnection<'a>,
    pub work_tables: &'a WorkTables<'a>,
    pub queries: &'a QueryRunner<'a>,
    pub loader: &'a BulkLoader<'a>,
    pub pool: &'a SourcePool<'a>,
    pub stores: &'a Stores<'a>,
    pub extent: Extent,
    /// What its one table really is, if it works on an engine of its own.
    pub folder: Option<&'a Folder>,
}

impl<'a> SessionParts<'a> {
    pub fn extractor(self) -> Extractor<'a> {
        let SessionParts { execution, log, cancel, step, connection, loader, pool, extent, .. } = self;
        Extractor { plan: execution.plan, log, cancel, step, connection, loader, pool, extent }
    }

    pub fn records(self) -> WriteRecords<'a> {
        WriteRecords {
            execution: self.execution,
            log: self.log,
            own_connection: self.connection.name(),
            folder: self.folder,
        }
    }
}

/// What the session's step has kept of its last write to each target.
pub struct WriteRecords<'a> {
    execution: &'a Execution<'a>,
    log: &'a StepLogger<'a>,
    own_connection: &'a str,
    folder: Option<&'a Folder>,
}

impl WriteRecords<'_> {
    pub fn key(&self, connection: Option<&str>, table: &TableName) -> WriteKey<'_> {
        let on_connection = || format!("{} {table}", connection.unwrap_or(self.own_connection));
        self.execution.write_key(self.log.step(), self.folder.map_or_else(on_connection, Folder::title))
    }

    pub fn get(&self, connection: Option<&str>, table: &TableName) -> Result<Option<String>, Problem> {
        self.execution.plan.project.store.write_record(&self.key(connection, table))
    }
}

/// Findings that nobody keeps.
pub struct DiscardedFindings<'a>(pub &'a Cancel);

impl FindingLog for DiscardedFindings<'_> {
    /// After a cancel, every query has failed.
    fn record(&self, _subject: &str, _findings: Vec<(String, tutti_model::quality::Finding)>) -> Result<(), Problem> {
        self.0.check()
    }
}
