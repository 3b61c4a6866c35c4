//! SQL and dbt projects as jobs. No I/O: tables are looked up, and steps are bound, through an [`Environment`].

mod builder;
pub mod dbt;
mod language;
mod native_types;
mod query;
mod rehearsal;
mod script;
mod writes;

use std::path::Path;

use tutti_model::{Problem, Step, TableName};
use tutti_sql::{Platform, Relation, Source, TableColumn};

pub use self::builder::step_id;
pub use self::rehearsal::{Rehearsal, Rehearsed};
pub use self::script::{Converted, convert_query, convert_script};

pub trait Environment {
    /// The name of the job's connection.
    fn connection(&self) -> &str;

    /// The platform that the job runs on.
    fn platform(&self) -> Platform;

    /// The one in whose SQL the job is written.
    fn dialect(&self) -> Option<Platform>;

    /// The schema of a table that is named without one.
    fn default_schema(&self) -> Option<String>;

    /// A table's columns as they are now. `None` if it is missing.
    fn table(&self, name: &TableName) -> Result<Option<Relation>, Problem>;

    /// Its columns whose type Tutti lacks, and reads as JSON or as text.
    fn converted_columns(&self, name: &TableName) -> Result<Vec<TableColumn>, Problem>;

    /// The text of a file, if it can be read.
    fn file_text(&self, path: &Path) -> Option<String>;

    /// The rows that leave a step, or its first error.
    fn bind(&self, step: &Step, inputs: &[Source]) -> Result<Relation, Problem>;
}

/// Why a part of the SQL has no step.
fn unfit<T>(what: impl std::fmt::Display) -> Result<T, Problem> {
    Err(Problem::error(format!("No step has {what}.")))
}
