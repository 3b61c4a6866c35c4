//! Loads of work tables that wait for the first statement which reads them. If that statement only copies the rows to a
//! table, they go there directly. The work table does not exist until it is loaded, so it is never read empty.

use std::cell::RefCell;

use tutti_connect::batch::{BatchSink, arrow_problem};
use tutti_model::{Column, Problem, TableName};
use tutti_sql::dialect::{DirectLoad, Publication, Statement};

/// Gives all of the rows to a sink.
pub type RowReader = Box<dyn FnMut(BatchSink) -> Result<(), Problem>>;

pub struct DeferredLoad {
    pub table: TableName,
    pub columns: Vec<Column>,
    pub create: Vec<Statement>,
    pub read: RowReader,
    /// The rows come from this machine at the speed of its disk. Any other source may take long, or wait for the target.
    pub is_quick: bool,
    /// Its reader reports no progress itself.
    pub shows_progress: bool,
}

impl DeferredLoad {
    /// Gives the columns that the direct load takes.
    pub fn read_for(&mut self, direct: &DirectLoad, sink: BatchSink) -> Result<(), Problem> {
        let position = |wanted: &Column| self.columns.iter().position(|own| own.name == wanted.name);
        let positions = Vec::from_iter(direct.columns.iter().filter_map(position));
        (self.read)(&mut |batch| sink(batch.project(&positions).map_err(arrow_problem)?))
    }

    fn serves(&self, direct: &DirectLoad) -> bool {
        let is_own = |wanted: &Column| {
            self.columns.iter().any(|own| own.name == wanted.name && own.data_type == wanted.data_type)
        };
        direct.from == self.table && direct.columns.iter().all(is_own) && (self.is_quick || !direct.blocks_readers)
    }
}

#[derive(Default)]
pub struct DeferredLoads(RefCell<Vec<DeferredLoad>>);

impl DeferredLoads {
    pub fn add(&self, load: DeferredLoad) {
        self.0.borrow_mut().push(load);
    }

    pub fn forget(&self, table: &TableName) {
        self.0.borrow_mut().retain(|load| load.table != *table);
    }

    fn take(&self, is_wanted: impl Fn(&DeferredLoad) -> bool) -> Option<DeferredLoad> {
        self.0.borrow_mut().extract_if(.., |load| is_wanted(load)).next()
    }

    /// One that the statement reads.
    pub fn take_for(&self, sql: &str) -> Option<DeferredLoad> {
        self.take(|load| {
            sql.match_indices(&load.table.name)
                .any(|(at, name)| !sql[at + name.len()..].starts_with(|next: char| next.is_ascii_digit()))
        })
    }

    /// The one whose rows can go straight into the publication's table.
    pub fn take_direct(&self, publication: &Publication) -> Option<DeferredLoad> {
        let direct = publication.direct_load.as_ref()?;
        let mut others = publication.atomic.iter().filter(|statement| !statement.counts);
        let is_only_reader = others.all(|statement| !statement.sql.contains(&direct.from.name));
        self.take(|load| is_only_reader && load.serves(direct))
    }
}
