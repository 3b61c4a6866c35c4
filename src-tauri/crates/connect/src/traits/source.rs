//! Anything that rows are read from, whether or not it has SQL.

use tutti_model::{Cancel, Problem, Rows, TableName};
use tutti_sql::extraction::web::WebRequest;
use tutti_sql::extraction::{Conditions, Extraction, Origin};
use tutti_sql::{Table, TableColumn, TableKind};

use super::Database;
use crate::batch::{self, BatchSink};

/// A web API's first reply, as the editor shows it.
#[derive(serde::Serialize, ts_rs::TS)]
pub struct FirstReply {
    /// JSON, unless it is too long to show.
    pub text: Option<String>,
    /// The path and the length of each array that may hold the rows.
    pub arrays: Vec<(String, usize)>,
    /// The one that is read.
    pub rows: Option<String>,
    /// The setting that would fetch the further pages, where the step needs one.
    #[ts(type = "Record<string, string | number> | null")]
    pub paging: Option<serde_json::Value>,
    /// There are further pages, and they are fetched as the step stands.
    pub is_followed: bool,
    /// Why the step would fail as it stands.
    pub problem: Option<Problem>,
}

pub struct ReadRequest<'a> {
    pub extraction: &'a Extraction,
    /// Choose one partition of a source that has SQL.
    pub conditions: Conditions,
    /// Only the first rows are wanted.
    pub limit: Option<u64>,
    /// A web API is asked once for each of these. Its rows are a position among them, and an object as JSON.
    pub inputs: &'a [Vec<String>],
}

#[derive(Default)]
pub struct ReadEnd {
    /// By a column's position, how many of its dates were read as NULL because they do not exist.
    pub false_dates: Vec<u64>,
}

impl<'a> ReadRequest<'a> {
    pub fn all(extraction: &'a Extraction) -> ReadRequest<'a> {
        ReadRequest { extraction, conditions: Conditions::default(), limit: None, inputs: &[] }
    }

    pub fn first(extraction: &'a Extraction, rows: u64) -> ReadRequest<'a> {
        ReadRequest { limit: Some(rows), ..ReadRequest::all(extraction) }
    }

    /// Its query, or a description of it for a source that has no SQL.
    pub fn text(&self) -> String {
        let query = self.extraction.query(&self.conditions);
        let (vendor, limit) = (self.extraction.vendor, self.limit);
        match limit.filter(|_| vendor.has_sql() && !vendor.is_bridged()) {
            Some(rows) => format!("{query}\nLIMIT {rows}"),
            None => query,
        }
    }
}

/// One connection. A problem that is not about the request or its data is marked `outside`.
pub trait Source: Send {
    /// The token that stops its work from now on, on the server too.
    fn set_cancel(&mut self, cancel: Cancel);

    /// The default one first.
    fn schemas(&mut self) -> Result<Vec<String>, Problem>;

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem>;

    /// Finds a table by its exact name, or else without regard to case.
    fn table(&mut self, name: &TableName) -> Result<Table, Problem>;

    /// An origin's columns, as far as their types are declared.
    fn describe(&mut self, origin: &Origin) -> Result<Vec<TableColumn>, Problem>;

    /// Looks at the rows, to give a type to those columns whose declared one says too little.
    fn measure(&mut self, _origin: &Origin, _columns: &mut [TableColumn]) -> Result<(), Problem> {
        Ok(())
    }

    fn read(&mut self, request: &ReadRequest, sink: BatchSink) -> Result<ReadEnd, Problem>;

    /// Makes the first request alone.
    fn first_reply(&mut self, _request: &WebRequest, _input: &[String]) -> Result<FirstReply, Problem> {
        Err(Problem::error("The connection is not to a web API."))
    }

    /// Runs a statement or a command that a user typed.
    fn query(&mut self, typed: &str, limit: usize) -> Result<Rows, Problem>;

    /// The same for one that writes. Gives the number of rows.
    fn execute(&mut self, typed: &str) -> Result<u64, Problem>;

    /// For what takes SQL: partitions, snapshots, and the outcome of a write.
    fn database(&mut self) -> Option<&mut dyn Database> {
        None
    }

    /// The first rows, as text.
    fn rows(&mut self, request: &ReadRequest, limit: usize) -> Result<Rows, Problem> {
        let mut rows = Rows::new(request.extraction.columns.clone());
        self.read(request, &mut |batch| batch::append_text(&batch, &mut rows, limit))?;
        Ok(rows)
    }
}
