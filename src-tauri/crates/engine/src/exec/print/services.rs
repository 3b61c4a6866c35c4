//! Each service as the statements that it would send.

use std::path::Path;

use tutti_model::files::{FileList, TextParts, join};
use tutti_model::variables::built_in;
use tutti_model::{Problem, Rows, TableName, Variables};
use tutti_sql::extraction::{Clock, Extraction, Mark, Visibility};
use tutti_sql::{Change, Relation, RowWrite, Table};
use tutti_steps::{
    CleanUp, Exit, Export, ExportOps, FolderWrite, Lifetime, LoadCommand, Logged, OutputHandler, Published,
    RemovalCheck, Scripts, Shell, SourceOps, SqlStatement, Staged, StepLog, TableOps,
};

use crate::exec::backend::WriteRecords;
use crate::exec::control::statements::{StatementRunner, Transaction};
use crate::exec::extract::extractor::copied_rows;
use crate::exec::files::stores::Stores;
use crate::exec::platform::loader::BulkLoader;
use crate::exec::preview::NoScripts;
use crate::exec::state::logger::StepLogger;
use crate::exec::write::file_content::{ContentWriter, ExportPath};
use crate::exec::write::publisher::Publisher;
use crate::plan::Plan;

pub struct PrintSources<'a> {
    pub plan: &'a Plan<'a>,
    pub log: &'a StepLogger<'a>,
    pub loader: &'a BulkLoader<'a>,
}

impl SourceOps for PrintSources<'_> {
    fn extract(&self, extraction: &Extraction, loaders: usize, lifetime: Lifetime) -> Result<Staged, Problem> {
        let table = self.loader.create(&extraction.columns, lifetime, loaders > 1)?;
        let rows = copied_rows(extraction, &table);
        let query =
            if rows.open { extraction.origin.select_all(extraction.vendor) } else { extraction.select_every_row() };
        self.log.remark(&format!("These rows of {} are bulk-loaded into {}:", extraction.connection, table.name));
        query.lines().for_each(|line| self.log.remark(&format!("  {line}")));
        self.loader.prepare(&table, &extraction.columns, &extraction.staging)?;
        Ok(Staged { rows, count: 0, is_counted: false })
    }

    fn request_each(&self, extraction: &Extraction, _inputs: &[Vec<String>]) -> Result<Relation, Problem> {
        let request = extraction.origin.select_all(extraction.vendor);
        self.log.remark(&format!("For each of these rows, {} is asked: {request}", extraction.connection));
        Ok(Relation::unknown())
    }

    fn least_delta(&self, _extraction: &Extraction) -> Result<Option<Mark>, Problem> {
        Ok(None)
    }

    fn clock(&self, _extraction: &Extraction) -> Result<Clock, Problem> {
        Ok(Clock {
            now: built_in::spelled(self.plan.moment.now),
            visibility: Visibility::CommitsInOrder,
            is_complete: true,
        })
    }

    fn open_transactions(
        &self,
        _extraction: &Extraction,
        _known: &[String],
    ) -> Result<(Option<Mark>, Vec<String>), Problem> {
        Ok(Default::default())
    }

    fn query(&self, _connection: &str, sql: &str, _limit: usize) -> Result<Rows, Problem> {
        self.log.sql(sql);
        Ok(Rows::default())
    }

    fn missing_table(&self, _connection: &str, _tables: &[TableName]) -> Result<Option<String>, Problem> {
        Ok(None)
    }
}

pub struct PrintTables<'a> {
    pub log: &'a StepLogger<'a>,
    pub publisher: Publisher<'a>,
    pub records: WriteRecords<'a>,
}

impl TableOps for PrintTables<'_> {
    fn publish(&self, change: Change) -> Result<Published, Problem> {
        self.publisher.publish(change.without_generated(), &|publication, _, _| {
            publication.atomic.iter().for_each(|statement| self.log.sql(&statement.sql));
            Ok(0)
        })
    }

    fn replace_view(&self, view: &Table, rows: &Relation) -> Result<(), Problem> {
        self.publisher.replace_view(view, rows, &|_| false)
    }

    fn write_rows(&self, write: &RowWrite, _check_removal: RemovalCheck) -> Result<u64, Problem> {
        self.publisher.send_rows(write, |_| Ok(0))
    }

    fn restage(&self, staged: &Staged, command: LoadCommand) -> Result<Staged, Problem> {
        self.publisher.restage(staged, command)
    }

    fn write_record(&self, connection: Option<&str>, table: &TableName) -> Result<Option<String>, Problem> {
        self.records.get(connection, table)
    }

    fn maintain(&self, table: &Table, statistics: bool, vacuum: bool) {
        self.publisher.maintain(table, statistics, vacuum);
    }
}

pub struct PrintExports<'a> {
    pub log: &'a StepLogger<'a>,
    pub stores: &'a Stores<'a>,
    pub content: ContentWriter<'a>,
}

impl ExportOps for PrintExports<'_> {
    fn export(&self, export: Export) -> Result<u64, Problem> {
        let ExportPath { folder, name, .. } = self.content.path_of(&export);
        // A stream would be read from its source.
        self.content.write(&Export { stream: None, ..export }, &folder.join(name))
    }

    fn write_parts(
        &self,
        rows: &Relation,
        folder: &str,
        _parts: &TextParts,
        _clean: CleanUp,
    ) -> Result<(FileList, u64), Problem> {
        self.content.stream(rows, |_| Ok(()))?;
        self.log.remark(&format!("These rows are written to files in {folder}."));
        Ok(Default::default())
    }

    fn write_folder(&self, FolderWrite { rows, folder, format, .. }: &FolderWrite) -> Result<u64, Problem> {
        let export = Export::exact(rows.clone(), &folder.path, *format);
        match self.stores.is_cluster(&folder.store)? {
            true => self.content.write_on_cluster(&export, &join(&folder.path, "the next write")),
            false => self
                .content
                .write(&export, &Path::new(&folder.title()).join(format!("the next file.{}", format.extension()))),
        }
    }
}

pub struct PrintScripts<'a>(pub StatementRunner<'a>);

impl Scripts for PrintScripts<'_> {
    fn shell(
        &self,
        shell: &Shell,
        variables: &Variables,
        logged: Logged,
        on_output: OutputHandler,
    ) -> Result<Exit, Problem> {
        NoScripts.shell(shell, variables, logged, on_output)
    }

    fn statements(&self, connection: &str, statements: &[SqlStatement], in_transaction: bool) -> Result<u64, Problem> {
        self.0.show(connection, statements, Transaction::committed_if(in_transaction))
    }
}
