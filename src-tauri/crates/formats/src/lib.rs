//! Reads data files as people save them.
//!
//! [`profile`] reads text files once, to find their columns and the types that hold every value. Files that turn
//! out to be clean are then read by DuckDB as they are; [`Profile::write_clean`] rewrites the others as one clean CSV.

mod clean;
mod csv;
mod input;
mod json;
mod profile;
mod values;

use std::ops::ControlFlow;

pub use input::{Watch, detect_format};
pub use profile::{CleanLayout, Profile, profile};
use tutti_model::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CellKind {
    Null,
    /// From CSV. A quoted cell has its quotes still doubled, and is the only kind that can be empty.
    Bare,
    Quoted,
    /// From JSON, which says what its values are.
    String,
    Number,
    Boolean,
    Nested,
}

#[derive(Clone, Copy)]
struct Cell<'a> {
    kind: CellKind,
    bytes: &'a [u8],
}

/// Takes the rows of one file after another.
trait Sink {
    /// The position of the column with this name, which is added if it is new.
    fn column(&mut self, name: &str) -> Result<usize, Problem>;

    fn cell(&mut self, column: usize, cell: Cell) -> Result<(), Problem>;

    fn end_row(&mut self) -> Result<ControlFlow<()>, Problem>;
}

#[cfg(test)]
mod tests;
