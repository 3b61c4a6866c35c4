//! What is known offline, with the statements that would load files to the platform.

use tutti_model::files::{FileFormat, FileList, Folder, ReadOptions};
use tutti_model::{Problem, TableName};
use tutti_sql::extraction::Origin;
use tutti_sql::{Table, TableKind};
use tutti_steps::{Catalog, FileSet, Files, Peer, Scan, Stored};

use crate::exec::backend::catalog::on_platform;
use crate::exec::platform::loader::BulkLoader;
use crate::exec::state::step::StepState;

pub struct PrintCatalog<'a> {
    pub offline: &'a dyn Catalog,
    pub step: &'a StepState,
    pub loader: &'a BulkLoader<'a>,
}

impl Catalog for PrintCatalog<'_> {
    fn files(&self, files: FileSet, options: &ReadOptions) -> Result<Files, Problem> {
        on_platform(self.loader, files, self.offline.files(files, options)?)
    }

    fn may_appear(&self, _table: Option<&TableName>) -> bool {
        true
    }

    fn is_output_read(&self) -> bool {
        self.step.is_read.get()
    }

    fn is_live(&self) -> bool {
        false
    }

    fn table(&self, name: &TableName) -> Result<Table, Problem> {
        self.offline.table(name)
    }

    fn target(&self, name: &TableName) -> Result<Table, Problem> {
        self.offline.target(name)
    }

    fn foresee(&self, scan: &Scan) -> Option<FileList> {
        self.offline.foresee(scan)
    }

    fn stored_files(
        &self,
        folder: &Folder,
        format: Option<FileFormat>,
        writes: bool,
    ) -> Result<Option<Stored>, Problem> {
        self.offline.stored_files(folder, format, writes)
    }

    fn store(&self, name: &str) -> Result<String, Problem> {
        self.offline.store(name)
    }

    fn catalogs(&self) -> &tutti_model::Catalogs {
        self.offline.catalogs()
    }

    fn peer(&self, name: Option<&str>) -> Result<Peer, Problem> {
        self.offline.peer(name)
    }

    fn host(&self, name: &str) -> Result<String, Problem> {
        self.offline.host(name)
    }

    fn table_of(&self, peer: &Peer, name: &TableName) -> Result<Table, Problem> {
        self.offline.table_of(peer, name)
    }

    fn origin(&self, peer: &Peer, origin: &Origin) -> Result<Table, Problem> {
        self.offline.origin(peer, origin)
    }

    fn tables_in(&self, peer: &Peer, beside: &TableName) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.offline.tables_in(peer, beside)
    }
}
