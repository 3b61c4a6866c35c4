//! Reads data files as people save them.
//!
//! [`profile`] reads text files once, to find their columns and the types that hold every value. Files that turn
//! out to be clean are then read by DuckDB as they are; [`Profile::write_clean`] rewrites the others as one clean CSV.

mod bad_row_filter;
mod clean;
mod csv;
pub mod detected;
mod input;
mod json;
mod lines;
mod parts;
mod profile;
mod sheet;
mod text_file;
mod values;

use std::ops::ControlFlow;

pub use bad_row_filter::BadRow;
pub use input::Watch;
pub use parts::{Part, is_data_name, parts};
pub use profile::{CleanLayout, Profile, profile};
pub use sheet::marks::column_letters;
use tutti_model::Problem;
pub use values::{plain_type, quote, quote_hex};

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

    /// Asked of each of a row's cells before any is given, where bad rows are set aside.
    fn fits(&self, _column: usize, _cell: Cell) -> Result<(), Problem> {
        Ok(())
    }

    /// A row cannot be read. The reading goes on if this takes it.
    fn bad_row(&mut self, _line: u64, _text: &[u8], problem: Problem) -> Result<(), Problem> {
        Err(problem)
    }

    fn cell(&mut self, column: usize, cell: Cell) -> Result<(), Problem>;

    fn end_row(&mut self) -> Result<ControlFlow<()>, Problem>;

    /// What is known of each column, if the sink needs only the rows that add to that.
    fn evidence(&self) -> Option<(&[(String, values::Evidence)], &values::Rules)> {
        None
    }

    /// Counts rows that added nothing.
    fn add_rows(&mut self, _rows: u64) {}
}

#[cfg(test)]
mod tests;
