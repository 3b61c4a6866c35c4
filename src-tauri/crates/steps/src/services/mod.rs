//! What an effect can ask of the engine: one service for each kind of work.

mod change_logs;
mod exports;
mod files;
mod learning;
mod log;
mod queries;
mod scripts;
mod sources;
mod subtasks;
mod tables;
mod variables;

pub use change_logs::*;
pub use exports::*;
pub use files::*;
pub use learning::*;
pub use log::*;
pub use queries::*;
pub use scripts::*;
pub use sources::*;
pub use subtasks::*;
pub use tables::*;
pub use variables::*;

/// How far a step's work goes. A step need not ask before it writes: the services of a preview cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExecutionMode {
    Run,
    /// The Test button: scripts and queries run once, and nothing is saved.
    Test,
    /// Only queries run.
    Preview,
    /// Statements are only shown.
    Print,
}

/// An effect hands its helpers the one service that they use, where one is enough.
pub struct StepContext<'a> {
    pub mode: ExecutionMode,
    pub log: &'a dyn StepLog,
    pub findings: &'a dyn FindingLog,
    pub queries: &'a dyn Queries,
    pub sources: &'a dyn SourceOps,
    /// Where there are none, a source's rows are read whole.
    pub logs: Option<&'a dyn ChangeLogs>,
    pub tables: &'a dyn TableOps,
    pub listing: &'a dyn FileListing,
    pub files: &'a dyn FileOps,
    pub exports: &'a dyn ExportOps,
    pub scripts: &'a dyn Scripts,
    pub variables: &'a dyn VariableOps,
    pub subtasks: &'a dyn SubTasks,
    pub learning: &'a dyn Learning,
}
