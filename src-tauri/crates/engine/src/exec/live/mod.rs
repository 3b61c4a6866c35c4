//! The back end of a run.

mod change_logs;
mod findings;
mod folder_table;
mod hooks;
mod scripts;
mod tables;

use std::rc::Rc;

use tutti_connect::files::Extent;
use tutti_steps::ExecutionMode;

use self::change_logs::LiveLogs;
use self::findings::StoredFindings;
use self::folder_table::FolderTable;
use self::hooks::LiveHooks;
use self::scripts::LiveScripts;
use self::tables::LiveTables;
use super::backend::catalog::ConnectedCatalog;
use super::backend::{Backend, DiscardedFindings, Services, SessionParts};
use super::files::skipped::SkippedFileOps;
use super::state::execution::Policy;
use super::write::exports::LiveExports;
use super::write::file_cleanup::FileCleanup;
use super::write::file_ops::LiveFileOps;
use super::write::temporary::TemporaryTables;

pub use self::scripts::{SubJobCall, SubJobs};

pub struct Live<'a> {
    pub run: i64,
    pub sub_jobs: &'a dyn SubJobs,
    pub temporary: TemporaryTables,
    pub cleanup: FileCleanup,
}

impl Backend for Live<'_> {
    fn policy(&self) -> Policy {
        Policy {
            mode: ExecutionMode::Run,
            extent: Extent::Whole,
            connects: true,
            has_one_session: false,
            wants_every_output: false,
        }
    }

    fn services<'s>(&'s self, parts: SessionParts<'s>) -> Services<'s> {
        let is_replay = parts.checkpoints.is_replay;
        let catalog = ConnectedCatalog::new(parts, Rc::new(LiveHooks::new(parts, self.run)));
        let folder = parts.folder.map(|folder| FolderTable::new(parts, folder, catalog.clone()));
        Services {
            sources: Box::new(parts.extractor()),
            logs: (!is_replay).then(|| Box::new(LiveLogs(parts)) as _),
            tables: Box::new(LiveTables::new(parts, &self.temporary, folder)),
            files: if is_replay {
                Box::new(SkippedFileOps { log: None })
            } else {
                Box::new(LiveFileOps::new(parts, &self.cleanup))
            },
            exports: Box::new(LiveExports::new(parts, &self.cleanup)),
            scripts: Box::new(LiveScripts::new(parts, self.sub_jobs)),
            findings: if is_replay {
                Box::new(DiscardedFindings(parts.cancel))
            } else {
                Box::new(StoredFindings::new(parts, self.run))
            },
            keeps_models: !is_replay,
            catalog,
        }
    }

    fn for_threads(&self) -> Option<&(dyn Backend + Sync)> {
        Some(self)
    }
}
