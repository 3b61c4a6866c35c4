//! The steps. Each is one file: its settings, its output and its work. Adding one takes that file and a line in
//! [`registry`].
//!
//! A step builds a plan and never asks which platform it is on. It reaches the outside through [`Catalog`] and [`Work`].

mod access;
mod binder;
mod conduct;
mod conform;
mod control;
mod dimensions;
mod editing;
mod files;
mod filing;
mod load;
mod ml;
mod outputs;
mod quality;
pub mod registry;
mod schema;
mod step;
mod systems;
mod tables;
mod transfer;
mod transforms;
mod write;

pub use access::{Access, Place};
pub use binder::{Binder, Catalog, Files};
pub use conduct::{Conduct, Control, Effort, Exit, Hearer, JobCall, Logged, Shell, SqlStatement};
pub use files::bulk_load::staging_of;
pub use filing::{CleanUp, FileSet, Filing, FolderWrite, Lists, Scan, Stored};
pub use ml::{Engineered, Learning};
pub use quality::metrics::built_in_metrics;
pub use quality::{Quality, catalog_schemas, check_catalogs};
pub use step::{AfterWrite, Bound, Done, Export, Info, Layer, Lifetime, Published, Staged, Streams, Work};
pub use transfer::{Errand, PartBinder, Peer, Taker, Transfer};
pub use transforms::join_hints::{JoinHint, join_hints};
pub use write::{Aim, repeated_key};
pub use write::{Record, Typing};
