//! Embedded DuckDB.

mod catalog;
mod chunk;
mod instance;
mod ration;
mod stream;
pub(crate) mod types;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use duckdb::Connection;
use parking_lot::Mutex;
use tutti_model::{Cancel, Column, DataType, Problem, Rows, TableName};
use tutti_sql::dialect::Publication;
use tutti_sql::{Platform, Table, TableColumn, TableKind};

use self::ration::Ration;
use self::stream::Offer;
use crate::batch::arrow::array::{Array, ArrayRef, StringArray, StructArray};
use crate::batch::arrow::util::display::array_value_to_string;
use crate::batch::{self, BatchSink, Batches, Feed};
use crate::disk::WatchedFiles;
use crate::traits::{CommitRecorder, Database, Driver, Loading, check_count, work_prefix};

pub use instance::{Lease, Refusal};

pub struct Duck {
    // Before the lease, so that it is closed first.
    connection: Connection,
    lease: Lease,
    cancel: Cancel,
    /// The token and the file of the work that this connection does.
    work: Option<(String, PathBuf)>,
    /// Of the next statements.
    ration: Option<Ration>,
    offer: Option<Offer>,
    /// A statement has run out of its ration, as very long rows do, so the later ones get none.
    needs_memory: bool,
    files: WatchedFiles,
}

/// People look at a small file's table, and expect its order. Keeping that order adds a fifth to a load's time.
const ORDERED_FILE_BYTES: u64 = 100_000_000;

const OUT_OF_MEMORY_CURE: &str = "Free some memory or disk space, or filter earlier.";

pub fn is_out_of_memory(problem: &Problem) -> bool {
    problem.cure.as_deref() == Some(OUT_OF_MEMORY_CURE)
}

fn problem(error: duckdb::Error) -> Problem {
    let message = error.to_string();
    // The rest quotes the SQL, which the problem carries anyway.
    let message = message.split("\n\nLINE ").next().unwrap_or_default().trim();
    let (kind, detail) = message.split_once(" Error: ").unwrap_or(("", message));
    let detail = detail.replace('\n', " ");
    let problem =
        Problem::error(format!("{}.", detail[..detail.floor_char_boundary(2_000)].trim_end_matches(['.', '!', '?'])));
    let has_any = |words: &[&str]| words.iter().any(|word| message.contains(word));
    match kind {
        _ if has_any(&["No space left", "File too large", "quota exceeded", "not enough space"]) => {
            problem.about("The disk is full").cure("Free some space and run again.").outside()
        }
        _ if has_any(&["foreign key limitations"]) => problem
.cure("DuckDB cannot change an indexed column of a row that another table refers to. Drop that index or the foreign key.")
.outside(),
"Out of Memory" => problem.cure(OUT_OF_MEMORY_CURE).outside(),
        "IO" | "INTERRUPT" | "FATAL" | "Constraint" | "TransactionContext" => problem.outside(),
        "Conversion" => {
            let names =
                [(" INT16", " SMALLINT"), (" INT32", " INTEGER"), (" INT64", " BIGINT"), (" BOOL.", " BOOLEAN.")];
            let cause = format!(
                "{}.",
                problem.cause.split(" when casting from").next().unwrap_or_default().trim_end_matches('.')
            );
            Problem::error(names.iter().fold(cause, |cause, (own, portable)| cause.replace(own, portable)))
                .cure("Correct or filter out the value, or use try_cast to get NULL for it.")
        }
        "Out of Range" => problem.cure("Cast an operand to a wider type, such as DECIMAL(38,2) or DOUBLE."),
        _ => problem,
    }
}

impl Duck {
    pub fn new(lease: &Lease, cancel: &Cancel) -> Result<Duck, Problem> {
        Ok(Duck {
            connection: lease.connect().map_err(problem)?,
            lease: lease.clone(),
            cancel: cancel.clone(),
            work: None,
            ration: None,
            offer: None,
            needs_memory: false,
            files: WatchedFiles::default(),
        })
    }

    /// Lets the connection make work tables, in this file of their own.
    pub fn working_in(self, token: &str, file: &Path) -> Duck {
        Duck { work: Some((token.to_owned(), file.to_owned())), ..self }
    }

    /// Makes relative paths in SQL that a user typed start at this folder.
    pub fn reading_from(mut self, folder: &Path) -> Result<Duck, Problem> {
        let literal = Platform::DuckDb.dialect().text(&folder.to_string_lossy());
        if !self.lease.shares_folder(folder, &literal) {
            self.execute(&format!("SET SESSION file_search_path = {literal}"))?;
        }
        Ok(self)
    }

    fn watched<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Problem>) -> Result<T, Problem> {
        let (handle, ration) = (self.connection.interrupt_handle(), self.ration.filter(|_| !self.needs_memory));
        self.cancel.interrupting(move || handle.interrupt(), || self.lease.running(ration, || work(&self.connection)))
    }

    /// Runs a query, and gives `take` its chunks until that breaks off. `start` sees the statement first.
    fn chunks<S>(
        &self,
        sql: &str,
        start: impl FnOnce(&duckdb::Statement) -> S,
        mut take: impl FnMut(&mut S, StructArray) -> Result<ControlFlow<()>, Problem>,
    ) -> Result<S, Problem> {
        let outcome = self.watched(|connection| {
            let mut statement = connection.prepare(sql).map_err(problem)?;
            // The iterator that this gives would panic on an error, so the chunks are fetched here.
            drop(statement.stream_arrow([]).map_err(problem)?);
            let mut state = start(&statement);
            while let Some(chunk) = statement.step().map_err(problem)? {
                if take(&mut state, chunk)?.is_break() {
                    break;
                }
            }
            Ok(state)
        });
        // Before any other problem, since a file that is half there looks damaged.
        let reads_files = sql.contains("read_csv(") || sql.contains("read_parquet(");
        reads_files.then(|| self.files.check()).transpose().and(outcome)
    }

    fn transact(
        &mut self,
        publication: &Publication,
        recorder: Option<CommitRecorder>,
        sent: crate::traits::Sent,
    ) -> Result<u64, Problem> {
        self.execute("BEGIN")?;
        // The commit itself is never interrupted, so its outcome is always known.
        let outcome = crate::traits::execute_atomic(self, publication, recorder, sent);
        let outcome = outcome.and_then(|rows| {
            // A macro is part of the transaction, and shows in no list of tables.
            if let Some(CommitRecorder { mark, record, .. }) = recorder {
                record(mark).and_then(|()| self.execute(&format!("CREATE MACRO main.{mark}() AS 1")))?;
            }
            self.cancel.check().and_then(|()| self.send_commit()).map(|()| rows)
        });
        if outcome.is_err() {
            // A commit that failed has rolled back already.
            let _ = self.connection.execute_batch("ROLLBACK");
        }
        outcome
    }

    /// DuckDB judges a commit's size by its rows alone. It would copy long ones to its log, and need twice the memory.
    fn send_commit(&self) -> Result<(), Problem> {
        let is_large = self.offer.as_ref().is_some_and(|offer| offer.0.taken_bytes() > 64 << 20);
        let set = |sql: &str| is_large.then(|| self.connection.execute_batch(sql));
        // Its checkpoint must not run out of another statement's ration.
        self.lease.running(None, || {
            set("SET checkpoint_threshold = '0KB'; SET auto_checkpoint_skip_wal_threshold = 0");
            let outcome = self.connection.execute_batch("COMMIT").map_err(problem);
            set("RESET checkpoint_threshold; RESET auto_checkpoint_skip_wal_threshold");
            outcome
        })
    }

    /// Runs `work` with little memory, and notes if that was too little.
    fn rationed<T>(
        &mut self,
        ration: Option<Ration>,
        work: impl FnOnce(&mut Duck) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let outer = std::mem::replace(&mut self.ration, ration);
        let outcome = work(self);
        self.needs_memory |= ration.is_some() && outcome.as_ref().is_err_and(is_out_of_memory);
        self.ration = outer;
        outcome
    }
}

impl Database for Duck {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    fn execute(&mut self, sql: &str) -> Result<u64, Problem> {
        let count = |duck: &mut Duck| Ok(duck.query(sql, 1)?.count().unwrap_or(0));
        let Some(feed) = self.offer.as_ref().map(|offer| offer.0.clone()).filter(|feed| sql.contains(feed.name()))
        else {
            return count(self);
        };
        let load = (!sql.contains("ORDER BY")).then(|| Ration::of_load(feed.columns().len(), false));
        let stored = self.rationed(load, count).map_err(Problem::outside)?;
        check_count(feed.taken(), stored)
    }

    fn query(&mut self, sql: &str, limit: usize) -> Result<Rows, Problem> {
        let start = |statement: &duckdb::Statement| {
            let column = |(index, field): (usize, &Arc<crate::batch::arrow::datatypes::Field>)| {
                Column::new(
                    field.name(),
                    types::of_result(field.data_type(), statement.column_logical_type(index).try_id().ok()),
                )
            };
            Rows::new(statement.schema().fields().iter().enumerate().map(column).collect())
        };
        self.chunks(sql, start, |rows, chunk| {
            let typed = |(array, column): (&ArrayRef, &Column)| {
                if column.data_type.is_some() { Ok(array.clone()) } else { shown(array) }
            };
            let arrays = chunk.columns().iter().zip(&rows.columns).map(typed).collect::<Result<Vec<_>, _>>()?;
            batch::append_text(&batch::conform(&arrays, &batch::schema(&rows.columns))?, rows, limit)
        })
    }

    fn stream(&mut self, sql: &str, columns: &[Column], sink: BatchSink) -> Result<(), Problem> {
        let schema = batch::schema(columns);
        let outcome = self.chunks(sql, |_| (), |(), chunk| sink(batch::conform(chunk.columns(), &schema)?));
        // One thread's error stops the others, and a streamed result may tell only of that.
        match outcome {
            Err(vague) if vague.cause == "Interrupted." && self.offer.is_none() => {
                self.query(&format!("EXPLAIN ANALYZE {sql}"), 0).and(Err(vague))
            }
            outcome => outcome,
        }
    }

    fn declared(&mut self, sql: &str) -> Result<Vec<TableColumn>, Problem> {
        Ok(self.texts(&format!("DESCRIBE {sql}"))?.iter().map(|row| types::column(&row[0], &row[1])).collect())
    }

    fn table(&mut self, name: &TableName) -> Result<Table, Problem> {
        self.find_table(name)
    }

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.list_tables()
    }

    fn has_taken_effect(&mut self, receipt: &str) -> Result<bool, Problem> {
        let name = Platform::DuckDb.dialect().text(receipt);
        Ok(self.value(&format!("SELECT count(*) FROM duckdb_functions() WHERE function_name = {name}"))? != "0")
    }

    fn discard(&mut self, receipt: &str) -> Result<(), Problem> {
        self.execute(&format!("DROP MACRO IF EXISTS main.{}", Platform::DuckDb.dialect().quote(receipt))).map(drop)
    }

    fn schemas(&mut self) -> Result<Vec<String>, Problem> {
        let sql = "SELECT schema_name FROM duckdb_schemas() WHERE database_name = current_database() ORDER BY schema_name <> 'main', 1";
        Ok(self.texts(sql)?.concat())
    }
}

impl Driver for Duck {
    fn commit(
        &mut self,
        publication: &Publication,
        recorder: Option<CommitRecorder>,
        sent: crate::traits::Sent,
    ) -> Result<u64, Problem> {
        let keeps_order = self.offer.is_none() && self.files.bytes() <= ORDERED_FILE_BYTES;
        let load = publication.plain_load.map(|columns| Ration::of_load(columns, keeps_order));
        let was_rationed = !self.needs_memory;
        match self.rationed(load, |duck| duck.transact(publication, recorder, sent)) {
            // A feed cannot be read again, so whoever offered it has to start over.
            Err(_) if was_rationed && self.needs_memory && self.offer.is_none() => {
                self.transact(publication, recorder, sent)
            }
            outcome => outcome,
        }
    }

    fn save_memory(&mut self, is_on: bool) {
        self.ration = is_on.then(Ration::of_query);
    }

    fn watch(&mut self, files: WatchedFiles) {
        self.files = files;
    }

    fn offer(&mut self, feed: Option<Feed>) {
        self.offer = feed.map(Offer::new);
    }

    fn load(
        &mut self,
        table: &TableName,
        _columns: &[Column],
        _loading: &Loading,
        batches: Batches,
    ) -> Result<u64, Problem> {
        let (catalog, schema) = (table.catalog.as_deref().unwrap_or("temp"), table.schema.as_deref().unwrap_or("main"));
        let mut appender = self.connection.appender_to_catalog_and_db(&table.name, catalog, schema).map_err(problem)?;
        let mut rows = 0;
        // As a statement, so that memory is not rationed meanwhile.
        self.lease.running(None, || {
            batches(&mut |batch| {
                self.cancel.check()?;
                rows += batch.num_rows() as u64;
                appender.append_record_batch(batch).map_err(problem).map(ControlFlow::Continue)
            })?;
            appender.flush().map_err(problem)
        })?;
        Ok(rows)
    }

    fn work_table(&mut self, name: &str, is_private: bool) -> Result<TableName, Problem> {
        static ATTACHING: Mutex<()> = Mutex::new(());
        let in_catalog =
            |catalog: &str| TableName { catalog: Some(catalog.to_owned()), ..TableName::new(Some("main"), name) };
        let Some((token, file)) = self.work.clone().filter(|_| !is_private) else { return Ok(in_catalog("temp")) };
        let (dialect, catalog) = (Platform::DuckDb.dialect(), work_prefix(&token));
        let file = dialect.text(&file.to_string_lossy());
        let _alone = ATTACHING.lock();
        self.execute(&format!(
            "ATTACH IF NOT EXISTS {file} AS {} (RECOVERY_MODE no_wal_writes)",
            dialect.quote(&catalog)
        ))?;
        Ok(in_catalog(&catalog))
    }

    fn clean(&mut self, token: &str) -> Result<(), Problem> {
        let catalog = Platform::DuckDb.dialect().quote(&work_prefix(token));
        // Another run that is listing tables just then would be left to write the checkpoint, into a folder that has gone.
        drop(self.execute(&format!("CHECKPOINT {catalog}")));
        self.execute(&format!("DETACH DATABASE IF EXISTS {catalog}")).map(drop)
    }
}

/// Values of a type that Tutti lacks, as text.
fn shown(array: &ArrayRef) -> Result<ArrayRef, Problem> {
    let nulls = array.logical_nulls();
    let cell = |row| {
        nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| array_value_to_string(array, row)).transpose()
    };
    Ok(Arc::new((0..array.len()).map(cell).collect::<Result<StringArray, _>>().map_err(batch::arrow_problem)?))
}

/// A type that a comment on a text column declares.
fn declared_length(comment: &str) -> Option<DataType> {
    comment.parse().ok().filter(|declared| matches!(declared, DataType::Varchar(Some(_))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_library_is_the_one_that_the_manual_names() {
        let lease = Lease::in_memory(&std::env::temp_dir()).unwrap();
        assert_eq!(Duck::new(&lease, &Cancel::default()).unwrap().texts("SELECT version()").unwrap(), [["v2.0.0"]]);
    }
}
