//! Reading from any of the project's connections.

use tutti_model::{Problem, Rows, TableName};
use tutti_sql::Relation;
use tutti_sql::extraction::{Clock, Extraction, Mark};

use super::{Lifetime, Staged};
use crate::Done;

pub type RowConsumer<'a> = &'a dyn Fn(Relation) -> Result<Done, Problem>;

pub trait SourceOps {
    /// Copies a source's rows to a work table, through this many connections.
    fn extract(&self, extraction: &Extraction, loaders: usize, lifetime: Lifetime) -> Result<Staged, Problem>;

    /// Gives `consume` a source's rows for one statement to read. It is called again if that has to start over.
    fn stream(&self, extraction: &Extraction, consume: RowConsumer) -> Result<Done, Problem> {
        consume(self.extract(extraction, 1, Lifetime::Step)?.rows)
    }

    /// Asks a web API once for each of `inputs`. The first column of its rows is their input's position, from 1.
    fn request_each(&self, extraction: &Extraction, inputs: &[Vec<String>]) -> Result<Relation, Problem>;

    fn least_delta(&self, extraction: &Extraction) -> Result<Option<Mark>, Problem>;

    fn clock(&self, extraction: &Extraction) -> Result<Clock, Problem>;

    /// The source's greatest delta, and the transactions that may still commit a lesser one. Those not `known` get a moment to end.
    fn open_transactions(
        &self,
        extraction: &Extraction,
        known: &[String],
    ) -> Result<(Option<Mark>, Vec<String>), Problem>;

    /// A query as a user has typed it.
    fn query(&self, connection: &str, sql: &str, limit: usize) -> Result<Rows, Problem>;

    /// The name of the first of these tables that is not there, or that of the database's file if that is not.
    fn missing_table(&self, connection: &str, tables: &[TableName]) -> Result<Option<String>, Problem>;
}
