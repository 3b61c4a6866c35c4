//! Rendering relations, and computing them on the platform.

use tutti_connect::duck::is_out_of_memory;
use tutti_connect::traits::Driver;
use tutti_model::{Cancel, Column, Problem, Rows};
use tutti_sql::convert::raised_problem;
use tutti_sql::{Body, Expr, Output, Query, Relation, Renderer, TableColumn};
use tutti_steps::{Lifetime, Queries, Staged, StepLog};

use super::connection::PlatformConnection;
use super::diagnose::explain;
use super::work_tables::WorkTables;
use crate::exec::state::logger::StepLogger;
use crate::exec::state::relations::StepRelations;

pub struct QueryRunner<'a> {
    pub relations: &'a StepRelations,
    pub log: &'a StepLogger<'a>,
    pub cancel: &'a Cancel,
    pub connection: &'a PlatformConnection<'a>,
    pub work_tables: &'a WorkTables<'a>,
    pub has_one_session: bool,
}

pub fn counted(rows: &Relation, more: Vec<Output>) -> Relation {
    rows.aliased("rows").select([vec![Output::new("rows", Expr::count_rows())], more].concat()).finish()
}

impl QueryRunner<'_> {
    pub fn with_renderer<T>(&self, is_narrow: bool, work: impl FnOnce(&Renderer) -> T) -> T {
        work(&Renderer { dialect: self.connection.dialect(), steps: &|id| self.relations.get(id), is_narrow })
    }

    pub fn render(&self, rows: &Relation) -> Result<Query, Problem> {
        self.render_as(rows, false)
    }

    pub fn render_as(&self, rows: &Relation, is_narrow: bool) -> Result<Query, Problem> {
        let query = self.with_renderer(is_narrow, |renderer| renderer.query(rows))?;
        for step in &query.steps {
            self.relations.stamps(step).into_iter().for_each(|stamps| self.connection.watched.add(step, stamps));
        }
        Ok(query)
    }

    /// Sends a statement with decimals in 64 bits where that is faster, and again with all their digits if that fails.
    /// `send` must leave nothing behind when it fails.
    pub fn computing<T>(&self, rows: &Relation, send: impl Fn(&Query) -> Result<T, Problem>) -> Result<T, Problem> {
        let query = self.render_as(rows, true)?;
        if !query.may_overflow {
            return send(&query);
        }
        if !query.reads_stream {
            match send(&query) {
                Err(problem)
                    if !problem.outside && raised_problem(&problem.cause).is_none() && !self.cancel.is_cancelled() =>
                {
                    self.log.info(
                        "A decimal may be too large for 64 bits, so the statement is sent again with all digits."
                            .into(),
                    );
                }
                outcome => return outcome,
            }
        }
        send(&self.render(rows)?)
    }

    pub fn count(&self, rows: &Relation) -> Result<u64, Problem> {
        Ok(self.fetch(&counted(rows, Vec::new()), 1)?.count().unwrap_or(0))
    }

    /// Asks the platform for the types that only it knows.
    pub fn typed(&self, rows: Relation) -> Result<Relation, Problem> {
        if !self.connection.connects || (!rows.open && rows.columns.iter().all(|column| column.data_type.is_some())) {
            return Ok(rows);
        }
        let query = self.render(&rows)?;
        self.connection.load_for(&query.text)?;
        let described = self
            .connection
            .with_driver(|driver| driver.describe(&query.text, &rows.columns))
            .map_err(|problem| problem.with_sql(&query.text))?;
        let stored = self.connection.dialect().features().stored_name;
        let is_it = |known: &Column, described: &TableColumn| stored(&known.name) == stored(described.stored_name());
        let keep_known = |described: TableColumn| match rows.columns.iter().find(|known| is_it(known, &described)) {
            Some(known) if known.data_type.is_some() => TableColumn {
                flags: tutti_sql::ColumnFlags { key: known.key, ..described.flags },
                ..TableColumn::new(&known.name, known.data_type)
            },
            Some(known) => TableColumn { name: known.name.clone(), ..described },
            None => described,
        };
        // As a query of its own, because a table function can be named only in a FROM.
        let body = Relation { open: true, ..rows.clone() }.aliased("untyped").select_all().finish().body;
        Ok(TableColumn::read_all(&described.into_iter().map(keep_known).collect::<Vec<_>>(), body, "untyped"))
    }
}

impl Queries for QueryRunner<'_> {
    fn stage(&self, rows: &Relation, lifetime: Lifetime) -> Result<Staged, Problem> {
        let is_private = lifetime == Lifetime::Step || self.has_one_session;
        let fill = |query: &Query| {
            let table = self.work_tables.reserve(lifetime, is_private)?;
            let statements =
                self.connection.dialect().create_work_table(&table, &rows.columns, Some(&query.text), is_private);
            self.connection.execute(&statements).map(|count| (table, count))
        };
        let (table, count) = self.computing(rows, fill).map_err(|problem| explain(self, problem, &[rows]))?;
        let rows = Relation { open: rows.open, ..Relation::table(table, rows.columns.clone()) };
        Ok(Staged { rows, count, is_counted: self.connection.connects })
    }

    fn fetch(&self, rows: &Relation, limit: usize) -> Result<Rows, Problem> {
        self.computing(rows, |Query { text, .. }| {
            self.connection.send(text, |driver| driver.rows(text, &rows.columns, limit))
        })
        .map_err(|problem| explain(self, problem, &[rows]))
    }

    fn fetch_in_little_memory(&self, rows: &Relation, limit: usize) -> Result<Rows, Problem> {
        let save = |is_on: bool| {
            let set = |driver: &mut (dyn Driver + 'static)| {
                driver.save_memory(is_on);
                Ok(())
            };
            self.connection.connects.then(|| self.connection.with_driver(set)).transpose()
        };
        save(true)?;
        let outcome = self.fetch(rows, limit);
        save(false)
            .and(outcome)
            .or_else(|problem| if is_out_of_memory(&problem) { self.fetch(rows, limit) } else { Err(problem) })
    }

    fn ask(&self, sql: &str) -> Result<Rows, Problem> {
        self.connection.send(sql, |driver| driver.query(sql, 1))
    }

    fn sql_of(&self, rows: &Relation) -> Result<String, Problem> {
        Ok(self.render(rows)?.text)
    }

    fn is_stored(&self, rows: &Relation) -> bool {
        match &rows.body {
            Body::Step(id) => self.relations.get(id).is_some_and(|rows| self.is_stored(&rows)),
            _ => rows.is_stored(),
        }
    }
}
