//! The steps. Each is one file: its settings, its output and its work. Adding one takes that file, its example
//! and a line in [`registry`].
//!
//! A step builds a plan and never asks which platform it is on. It reaches the outside through [`Catalog`] and [`StepContext`].

mod access;
mod binder;
mod catalog;
mod column_references;
mod components;
mod conform;
mod control;
mod dimensions;
mod editing;
mod example;
mod file_lists;
mod files;
mod load;
mod ml;
mod outputs;
mod quality;
pub mod references;
pub mod registry;
mod scheduling;
mod schema;
pub mod secrets;
mod services;
mod step;
mod systems;
mod tables;
mod transforms;
mod write;

pub use access::{Access, Place};
pub use binder::{Binder, dialect_of};
pub use catalog::{Catalog, FileSet, Files, Peer, Scan, Stored};
pub use column_references::ColumnReferences;
pub use components::{StoredJobs, inputs_of};
pub use example::{Example, ExampleItem, ExampleKind, ExampleRun};
pub use file_lists::Lists;
pub use files::bulk_load::staging_of;
pub use ml::Engineered;
pub use quality::metrics::built_in_metrics;
pub use quality::{catalog_schemas, check_catalogs};
pub use scheduling::Scheduling;
pub use services::*;
pub use step::{AfterWrite, Bound, Done, Effect, Info, Layer, Streams, TableCopy};
pub use transforms::join_hints::{JoinHint, join_hints};
pub use write::{Record, Typing};
pub use write::{WriteTarget, repeated_key};
