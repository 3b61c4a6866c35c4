//! Sources, as a preview reads them.

use tutti_model::{Problem, Rows, TableName};
use tutti_sql::extraction::{Clock, Extraction, Mark, Visibility};
use tutti_steps::{Lifetime, SourceOps, Staged};

use crate::exec::extract::extractor::Extractor;

pub struct PreviewSources<'a>(pub Extractor<'a>);

impl SourceOps for PreviewSources<'_> {
    fn extract(&self, extraction: &Extraction, loaders: usize, lifetime: Lifetime) -> Result<Staged, Problem> {
        self.0.extract(extraction, loaders, lifetime)
    }

    fn request_each(&self, extraction: &Extraction, inputs: &[Vec<String>]) -> Result<tutti_sql::Relation, Problem> {
        self.0.request_each(extraction, inputs)
    }

    fn least_delta(&self, extraction: &Extraction) -> Result<Option<Mark>, Problem> {
        self.0.least_delta(extraction)
    }

    /// Only a run keeps a hold, so nothing else looks at what is open.
    fn clock(&self, extraction: &Extraction) -> Result<Clock, Problem> {
        let clock = self.0.clock(extraction)?;
        Ok(if clock.visibility == Visibility::CommitsInOrder {
            clock
        } else {
            Clock { visibility: Visibility::Nothing, ..clock }
        })
    }

    fn open_transactions(
        &self,
        extraction: &Extraction,
        known: &[String],
    ) -> Result<(Option<Mark>, Vec<String>), Problem> {
        self.0.open_transactions(extraction, known)
    }

    fn query(&self, connection: &str, sql: &str, limit: usize) -> Result<Rows, Problem> {
        let vendor = self.0.plan.link_to(connection)?.vendor;
        if vendor.has_sql() && tutti_sql::surely_writes(sql, vendor) {
            return Err(Problem::error("Its query changes a table, which only a run may do.")
                .cure("Run the job, or move the change to a SQL script."));
        }
        self.0.query(connection, sql, limit)
    }

    fn missing_table(&self, connection: &str, tables: &[TableName]) -> Result<Option<String>, Problem> {
        self.0.missing_table(connection, tables)
    }
}
