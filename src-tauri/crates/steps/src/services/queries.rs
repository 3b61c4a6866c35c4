//! Computing rows on the platform. None of it changes a user's table.

use tutti_model::{Problem, Rows};
use tutti_sql::Relation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    Step,
    Run,
}

pub struct Staged {
    pub rows: Relation,
    pub count: u64,
    /// False when the SQL is only being printed, so that every statement is shown.
    pub is_counted: bool,
}

impl Staged {
    pub(crate) fn may_have_rows(&self) -> bool {
        self.count > 0 || !self.is_counted
    }
}

pub trait Queries {
    /// Computes rows once, into a work table.
    fn stage(&self, rows: &Relation, lifetime: Lifetime) -> Result<Staged, Problem>;

    /// Brings a few rows to the step. There are none when the SQL is only being printed.
    fn fetch(&self, rows: &Relation, limit: usize) -> Result<Rows, Problem>;

    /// The same for a query that may as well spill to disk.
    fn fetch_in_little_memory(&self, rows: &Relation, limit: usize) -> Result<Rows, Problem>;

    /// The first row of a query in the platform's own SQL.
    fn ask(&self, sql: &str) -> Result<Rows, Problem>;

    fn sql_of(&self, rows: &Relation) -> Result<String, Problem>;

    /// Whether reading these rows again only reads a table or a file.
    fn is_stored(&self, rows: &Relation) -> bool;
}
