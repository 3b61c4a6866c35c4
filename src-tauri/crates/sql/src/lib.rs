//! Expressions, the relational plan, and the dialects that turn it into SQL. No I/O.

pub mod bind;
pub mod catalog;
mod change;
pub mod convert;
pub mod dialect;
mod expr;
pub mod extraction;
mod literal;
mod named_tables;
mod plan;
mod render;
mod rewrite;
pub mod staging;
mod table;
mod vendor;

pub use change::{Change, KeyedRows, Removal, RowWrite, writable};
pub use dialect::{Dialect, Platform};
pub use expr::{Expr, Op};
pub use named_tables::{NamedTables, only_reads, rename_tables, surely_writes};
pub use plan::{Body, FileScan, Join, JoinKind, Output, Relation, Select, SetKind, SetOperation, Source, With};
pub use render::{Query, Renderer};
pub use table::{ColumnFlags, Reference, Table, TableColumn, TableKind};
pub use vendor::{Vendor, upper_if_plain};
