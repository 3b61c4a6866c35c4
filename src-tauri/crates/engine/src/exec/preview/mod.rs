//! The back end of previews, dry runs and diffs. It computes what a write would leave, and has no means to write it.

pub mod effects;
mod exports;
mod sources;
mod tables;

use std::cell::RefCell;
use std::rc::Rc;

use tutti_connect::files::Extent;
use tutti_model::{Problem, Variables};
use tutti_steps::{ExecutionMode, Exit, Logged, OutputHandler, Scripts, Shell, SqlStatement};

use self::effects::{Effect, EffectCounter};
use self::exports::PreviewExports;
use self::sources::PreviewSources;
use self::tables::{Overlay, PreviewTables};
use super::backend::catalog::ConnectedCatalog;
use super::backend::{Backend, DiscardedFindings, Services, SessionParts};
use super::files::skipped::SkippedFileOps;
use super::state::execution::Policy;

pub struct Preview {
    extent: Extent,
    /// What the writes would do, if that is counted.
    pub effects: Option<RefCell<Vec<Effect>>>,
}

impl Preview {
    /// Sources and text files are read this far.
    pub fn new(extent: Extent) -> Preview {
        Preview { extent, effects: None }
    }

    pub fn counting_effects() -> Preview {
        Preview { extent: Extent::Whole, effects: Some(RefCell::default()) }
    }
}

impl Backend for Preview {
    fn policy(&self) -> Policy {
        Policy {
            mode: ExecutionMode::Preview,
            extent: self.extent,
            connects: true,
            has_one_session: true,
            wants_every_output: true,
        }
    }

    fn services<'s>(&'s self, parts: SessionParts<'s>) -> Services<'s> {
        let SessionParts { execution, log, cancel, queries, stores, folder, .. } = parts;
        let counter = self.effects.as_ref().map(|effects| EffectCounter { log, queries, effects });
        let overlay = Rc::new(Overlay::new(queries));
        let catalog = ConnectedCatalog::new(parts, overlay.clone());
        Services {
            sources: Box::new(PreviewSources(parts.extractor())),
            logs: None,
            tables: Box::new(PreviewTables {
                counter,
                overlay,
                catalog: catalog.clone(),
                extractor: parts.extractor(),
                records: parts.records(),
                folder,
            }),
            files: Box::new(SkippedFileOps { log: None }),
            exports: Box::new(PreviewExports { counter, log, lists: &execution.files, stores }),
            scripts: Box::new(NoScripts),
            findings: Box::new(DiscardedFindings(cancel)),
            keeps_models: false,
            catalog,
        }
    }
}

pub struct NoScripts;

fn refusal() -> Problem {
    Problem::error("Only a run runs a script.").cure("Run the job, or test the step.")
}

impl Scripts for NoScripts {
    fn shell(
        &self,
        _shell: &Shell,
        _variables: &Variables,
        _logged: Logged,
        _on_output: OutputHandler,
    ) -> Result<Exit, Problem> {
        Err(refusal())
    }

    fn statements(
        &self,
        _connection: &str,
        _statements: &[SqlStatement],
        _in_transaction: bool,
    ) -> Result<u64, Problem> {
        Err(refusal())
    }
}
