//! What a step can look up while it is bound.

use glob::Pattern;
use tutti_model::files::{FileFormat, FileList, Folder, ReadOptions};
use tutti_model::{Problem, TableName};
use tutti_sql::extraction::Origin;
use tutti_sql::{Relation, Table, TableKind, Vendor};

/// One of the project's connections.
#[derive(Clone)]
pub struct Peer {
    pub name: String,
    pub vendor: Vendor,
    /// It is the one that the step is bound on.
    pub is_own: bool,
}

#[derive(Clone, Copy)]
pub enum FileSet<'a> {
    /// A file, a folder or a pattern on this machine.
    Path(&'a str),
    List(&'a FileList),
}

#[derive(Clone)]
pub struct Scan {
    pub folder: Folder,
    pub pattern: Pattern,
    pub is_recursive: bool,
    /// The folder's path may also be the start of the names in one.
    pub is_prefix: bool,
}

/// A folder that is written like a table, as a step finds it.
#[derive(Default)]
pub struct Stored {
    pub earlier: FileList,
    /// What an earlier attempt at this step has written.
    pub own: FileList,
}

pub struct Files {
    pub relation: Relation,
    pub warnings: Vec<Problem>,
}

/// Tables and files: from what is stored during analysis, and as they are when a task starts.
pub trait Catalog {
    fn table(&self, name: &TableName) -> Result<Table, Problem>;

    /// Hears of tables that are about to be asked for, so that it may look them up together.
    fn expect(&self, _names: Vec<TableName>) {}

    /// A table that the step will write. Other writers wait until the step has ended.
    fn target(&self, name: &TableName) -> Result<Table, Problem>;

    /// Whether a table that is missing now may be there by the time that the step runs.
    fn may_appear(&self, table: Option<&TableName>) -> bool;

    fn files(&self, files: FileSet, options: &ReadOptions) -> Result<Files, Problem>;

    /// A few of the files that a scan is likely to find, where no run is at hand.
    fn foresee(&self, scan: &Scan) -> Option<FileList>;

    /// The data files of a folder, if they can be known. If the step `writes`, other writers wait until it has ended.
    fn stored_files(
        &self,
        folder: &Folder,
        format: Option<FileFormat>,
        writes: bool,
    ) -> Result<Option<Stored>, Problem>;

    /// A file store's name, as the project spells it.
    fn store(&self, name: &str) -> Result<String, Problem>;

    /// The project's control tests and metrics.
    fn catalogs(&self) -> &tutti_model::Catalogs;

    /// Whether anything may read the step's rows.
    fn is_output_read(&self) -> bool;

    /// Whether it asks the systems themselves.
    fn is_live(&self) -> bool;

    /// A connection, or else the one that the step is bound on.
    fn peer(&self, name: Option<&str>) -> Result<Peer, Problem>;

    /// An SSH connection's name, as the project spells it.
    fn host(&self, name: &str) -> Result<String, Problem>;

    /// A table of any connection, as it is declared.
    fn table_of(&self, peer: &Peer, name: &TableName) -> Result<Table, Problem>;

    /// What is read from a connection, with a type for every column if the catalog is live.
    fn origin(&self, peer: &Peer, origin: &Origin) -> Result<Table, Problem>;

    /// The tables and views of the schema that `beside` is in.
    fn tables_in(&self, peer: &Peer, beside: &TableName) -> Result<Vec<(TableName, TableKind)>, Problem>;
}
