//! The back end that reports each statement, and has no connection to send it on.

mod catalog;
mod services;

use std::rc::Rc;

use tutti_connect::files::Extent;
use tutti_steps::{Catalog, ExecutionMode};

use self::catalog::PrintCatalog;
use self::services::{PrintExports, PrintScripts, PrintSources, PrintTables};
use super::backend::{Backend, DiscardedFindings, Services, SessionParts};
use super::control::statements::StatementRunner;
use super::files::skipped::SkippedFileOps;
use super::state::execution::Policy;
use super::write::file_content::ContentWriter;
use super::write::publisher::Publisher;

pub struct Print<'a> {
    /// Where tables and files are looked up.
    pub offline: &'a dyn Catalog,
}

impl Backend for Print<'_> {
    fn policy(&self) -> Policy {
        Policy {
            mode: ExecutionMode::Print,
            extent: Extent::Whole,
            connects: false,
            has_one_session: false,
            wants_every_output: true,
        }
    }

    fn services<'s>(&'s self, parts: SessionParts<'s>) -> Services<'s> {
        let SessionParts { execution, log, cancel, step, loader, stores, .. } = parts;
        Services {
            catalog: Rc::new(PrintCatalog { offline: self.offline, step, loader }),
            sources: Box::new(PrintSources { plan: execution.plan, log, loader }),
            logs: None,
            tables: Box::new(PrintTables { log, publisher: Publisher::new(parts), records: parts.records() }),
            files: Box::new(SkippedFileOps { log: Some(log) }),
            exports: Box::new(PrintExports { log, stores, content: ContentWriter::new(parts) }),
            scripts: Box::new(PrintScripts(StatementRunner::new(parts))),
            findings: Box::new(DiscardedFindings(cancel)),
            keeps_models: false,
        }
    }
}
