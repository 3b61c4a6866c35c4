//! From a change to the statements that make it take effect on the platform.

use std::time::Duration;

use tutti_connect::batch::{BatchSink, Batches};
use tutti_connect::traits::check_count;
use tutti_model::{Cancel, Problem, TableName};
use tutti_sql::dialect::{Publication, Statement};
use tutti_sql::{Body, Change, Relation, RowWrite, Table, TableKind};
use tutti_steps::{Lifetime, LoadCommand, Published, Queries, Staged, StepLog};

use crate::exec::backend::SessionParts;
use crate::exec::platform::connection::PlatformConnection;
use crate::exec::platform::diagnose::explain;
use crate::exec::platform::loader::BulkLoader;
use crate::exec::platform::queries::QueryRunner;
use crate::exec::platform::views::view_statements;
use crate::exec::platform::work_tables::WorkTables;
use crate::exec::state::logger::StepLogger;
use crate::exec::state::step::StepState;

/// Makes a publication's atomic statements take effect. It hears of the rows that were prepared, and gives all rows.
/// The batches are those of its direct load, if that is to be used.
pub type Commit<'a> = &'a dyn Fn(&Publication, u64, Option<Batches>) -> Result<u64, Problem>;

pub struct Publisher<'a> {
    log: &'a StepLogger<'a>,
    cancel: &'a Cancel,
    step: &'a StepState,
    connection: &'a PlatformConnection<'a>,
    work_tables: &'a WorkTables<'a>,
    queries: &'a QueryRunner<'a>,
    loader: &'a BulkLoader<'a>,
}

/// The change's table, as it is afterwards.
pub fn written_table(change: &Change) -> Table {
    Table { kind: TableKind::Table, schema_exists: true, ..change.table.clone() }
}

impl<'a> Publisher<'a> {
    pub fn new(
        SessionParts { log, cancel, step, connection, work_tables, queries, loader, .. }: SessionParts<'a>,
    ) -> Publisher<'a> {
        Publisher { log, cancel, step, connection, work_tables, queries, loader }
    }

    /// The change must fill no generated column.
    pub fn publish(&self, mut change: Change, commit: Commit) -> Result<Published, Problem> {
        let dialect = self.connection.dialect();
        let (only_inserts, content) = (change.only_appends(), written_table(&change).relation());
        self.step.published.set(Some((change.table.name.clone(), content.clone())));
        if only_inserts && change.insert.is_none() && change.old_columns.is_none() && change.table.exists() {
            return Ok(Published { inserted: 0, content });
        }
        if let Some(rows) = change.insert.clone() {
            let (query, features) = (self.queries.render(&rows)?, dialect.features());
            let reads_what_goes = features.writes_in_place
                && !only_inserts
                && change.table.exists()
                && query.may_read(&change.table.name);
            if reads_what_goes || (features.inserts_serially && query.is_heavy) {
                change.insert = Some(self.queries.stage(&rows, Lifetime::Step)?.rows);
            }
        }
        if self.connection.connects && change.table.exists() && change.changes_columns() {
            self.connection.with_driver(|driver| driver.prepare_change(&mut change))?;
        }
        let write = |is_narrow: bool| {
            let aside = TableName { name: self.work_tables.new_name(), ..change.table.name.clone() };
            let publication =
                self.queries.with_renderer(is_narrow, |renderer| dialect.publish(&change, renderer, &aside))?;
            // After an exchange it may have other writers' rows, so only the driver drops it.
            if publication.works_aside() && publication.exchange.is_none() {
                self.work_tables.adopt(aside);
            }
            self.switch(&publication, commit)
        };
        let inserted = change
            .insert
            .as_ref()
            .map_or_else(|| write(false), |rows| self.queries.computing(rows, |query| write(query.may_overflow)));
        let inserted = inserted.map_err(|problem| explain(self.queries, problem, change.insert.as_ref().as_slice()))?;
        Ok(Published { inserted, content })
    }

    fn switch(&self, publication: &Publication, commit: Commit) -> Result<u64, Problem> {
        let has_transactions = !publication.works_aside();
        let prepared = publication.before.iter().map(|statement| self.prepare(statement)).sum::<Result<u64, _>>()?;
        publication.switched.iter().flat_map(|switched| &switched.keeping).for_each(|sql| self.log.sql(sql));
        if let Some(exchange) = &publication.exchange {
            self.log
                .remark("The snapshot shares the table's files. Partitions that do not change are linked, not copied.");
            exchange
                .touched
                .iter()
                .chain(exchange.fill.iter().map(|statement| &statement.sql))
                .for_each(|sql| self.log.sql(sql));
        }
        let direct = self.connection.deferred.take_direct(publication).zip(publication.direct_load.as_ref());
        publication.atomic.iter().try_for_each(|statement| self.connection.load_for(&statement.sql))?;
        has_transactions.then(|| self.log.sql("BEGIN"));
        let outcome = match direct {
            Some((mut load, direct)) => {
                let batches = &mut |sink: BatchSink| match load.shows_progress {
                    true => self.log.with_progress(sink, |sink| load.read_for(direct, sink)),
                    false => load.read_for(direct, sink),
                };
                commit(publication, prepared, Some(batches))
            }
            None => commit(publication, prepared, None),
        };
        let is_undone = outcome.as_ref().is_err_and(|problem| !problem.is_in_doubt);
        has_transactions.then(|| self.log.sql(if is_undone { "ROLLBACK" } else { "COMMIT" }));
        outcome
    }

    /// Of two writes that create one schema at once, one fails, and then finds it there.
    fn prepare(&self, statement: &Statement) -> Result<u64, Problem> {
        let attempt = || self.connection.execute(std::slice::from_ref(statement));
        let retries = if statement.sql.starts_with("CREATE SCHEMA") { 0..4 } else { 0..0 };
        retries.fold(attempt(), |outcome, _| {
            outcome.or_else(|_| self.cancel.pause(Duration::from_millis(100)).and_then(|()| attempt()))
        })
    }

    pub fn replace_view(
        &self,
        view: &Table,
        rows: &Relation,
        is_temporary: &dyn Fn(&TableName) -> bool,
    ) -> Result<(), Problem> {
        let statements = view_statements(self.queries, view, rows, is_temporary)?;
        statements.into_iter().try_for_each(|sql| self.prepare(&sql.into()).map(drop)).map_err(Problem::outside)
    }

    /// See [`tutti_steps::TableOps::restage`].
    pub fn restage(&self, staged: &Staged, command: LoadCommand) -> Result<Staged, Problem> {
        let (dialect, columns) = (self.connection.dialect(), &staged.rows.columns);
        let Body::Table { name, .. } = &staged.rows.body else {
            return Ok(Staged { rows: staged.rows.clone(), ..*staged });
        };
        let table = self.loader.create(columns, Lifetime::Step, false)?;
        self.connection.execute(&[command(&dialect.table(name), &dialect.table(&table)).into()])?;
        let rows = Relation::table(table, columns.clone());
        check_count(staged.count, self.queries.count(&rows)?)?;
        Ok(Staged { rows, ..*staged })
    }

    /// The rows are in by now. To fail the step would invite a retry that writes them twice.
    pub fn maintain(&self, table: &Table, statistics: bool, vacuum: bool) {
        for sql in self.connection.dialect().maintain(&table.name, statistics, vacuum) {
            if let Err(problem) = self.connection.execute(&[sql.into()]) {
                self.log.warn(format!("The rows are written, but the table's upkeep failed: {problem}"));
            }
        }
    }

    /// Gives `write` the rows that go to another database.
    pub fn send_rows(
        &self,
        rows: &RowWrite,
        write: impl FnOnce(Batches) -> Result<u64, Problem>,
    ) -> Result<u64, Problem> {
        let query = self.queries.render(&rows.rows)?.text;
        self.log.remark(&format!("These rows are written to {} on {}:", rows.table.name, rows.connection));
        let written = self.connection.send(&query, |driver| {
            write(&mut |sink| self.log.with_progress(sink, |sink| driver.stream(&query, &rows.rows.columns, sink)))
        });
        written.map_err(|problem| explain(self.queries, problem, &[&rows.rows]))
    }
}
