//! What the sessions of one run share, and what holds for one step.

pub mod checkpoints;
pub mod execution;
pub mod file_lists;
pub mod leftovers;
pub mod logger;
pub mod open_logs;
pub mod outputs;
pub mod receipts;
pub mod relations;
pub mod step;
pub mod unsaved;
pub mod variables;
pub mod write_locks;
