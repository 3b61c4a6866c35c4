//! Expressions, the relational plan, and the dialects that turn it into SQL. No I/O.

mod arithmetic;
pub mod bind;
pub mod catalog;
mod change;
pub mod convert;
pub mod dialect;
mod expr;
pub mod extraction;
mod frame;
mod literal;
mod lower;
mod named_tables;
mod native_columns;
mod plan;
mod render;
mod signature;
pub mod staging;
mod table;
mod vendor;
mod vendor_ddl;
mod walk;

pub use change::{Change, KeyedRows, Removal, RowWrite, writable};
pub use dialect::{Dialect, Platform};
pub use expr::{Expr, NativeKind, Op, SubqueryKind};
pub use frame::{Frame, Window};
pub use lower::check_as_of;
pub use named_tables::{NamedTables, only_reads, rename_tables, surely_writes};
pub use native_columns::{HIDING, NativeColumns};
pub use plan::{Body, FileScan, Join, JoinKind, Output, Relation, Select, SetKind, SetOperation, Source, With};
pub use render::{Query, Renderer};
pub use table::{ColumnFlags, Reference, Table, TableColumn, TableKind};
pub use vendor::{Vendor, upper_if_plain};
pub use vendor_ddl::MYSQL_ROW_ID;
