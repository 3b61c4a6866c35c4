//! One connection's work for a run, a preview or a printed script: binding steps to what is really there, and
//! doing what they ask.

mod catalog;
mod cleanup;
mod diagnose;
mod export;
mod statements;
mod work;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::Mutex;
use tutti_connect::Driver;
use tutti_connect::files::Extent;
use tutti_model::run::EventKind;
use tutti_model::{Cancel, Problem, TableName};
use tutti_sql::{Body, Expr, Output, Relation, TableColumn};
use tutti_steps::{Catalog, Lifetime, Work};

use crate::locks::{Lock, Scratch};
use crate::setup::{Relations, Setup};
use crate::tasks::Task;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Run,
    /// Writes are only rehearsed, and text files are read this far.
    Preview(Extent),
    /// Statements are reported and not sent.
    Print,
}

/// What all the sessions of one run share.
pub struct Shared<'a> {
    pub setup: &'a Setup<'a>,
    pub mode: Mode,
    pub scratch: &'a Scratch,
    pub report: &'a (dyn Fn(EventKind) + Sync),
    /// The tables that the job writes.
    written: Vec<TableName>,
    relations: Mutex<Relations>,
    work_tables: AtomicUsize,
    temporary_tables: Mutex<HashSet<TableName>>,
    has_connected: Mutex<bool>,
    /// Something may be on the platform that no session has removed: a shared table, or the remains of a failure.
    needs_cleaning: AtomicBool,
}

impl<'a> Shared<'a> {
    pub fn new(
        setup: &'a Setup<'a>,
        mode: Mode,
        scratch: &'a Scratch,
        written: Vec<TableName>,
        report: &'a (dyn Fn(EventKind) + Sync),
    ) -> Shared<'a> {
        let (relations, work_tables, temporary_tables, has_connected, needs_cleaning) = Default::default();
        Shared {
            setup,
            mode,
            scratch,
            report,
            written,
            relations,
            work_tables,
            temporary_tables,
            has_connected,
            needs_cleaning,
        }
    }

    fn leave_something(&self) {
        self.needs_cleaning.store(true, Ordering::Relaxed);
    }

    pub fn relation(&self, id: &str) -> Option<Relation> {
        self.relations.lock().get(id).cloned()
    }
}

pub struct Session<'a> {
    shared: &'a Shared<'a>,
    cancel: Cancel,
    /// Where tables and files are looked up while SQL is only printed.
    offline: Option<&'a dyn Catalog>,
    driver: RefCell<Option<Box<dyn Driver>>>,
    /// The step that is being bound or run, and how long what it stages must last.
    step: Cell<(&'a str, Lifetime)>,
    /// Work tables that go when the session ends.
    own_tables: RefCell<Vec<TableName>>,
    turns: RefCell<HashMap<String, Lock>>,
}

impl<'a> Session<'a> {
    pub fn new(shared: &'a Shared<'a>, cancel: &Cancel, offline: Option<&'a dyn Catalog>) -> Session<'a> {
        let (driver, own_tables, turns) = Default::default();
        Session {
            shared,
            cancel: cancel.clone(),
            offline,
            driver,
            step: Cell::new(("", Lifetime::Step)),
            own_tables,
            turns,
        }
    }

    fn step(&self) -> &'a str {
        self.step.get().0
    }

    fn tell(&self, message: String) {
        (self.shared.report)(EventKind::Log { step: Some(self.step().to_owned()), message });
    }

    fn with_driver<T>(&self, work: impl FnOnce(&mut dyn Driver) -> Result<T, Problem>) -> Result<T, Problem> {
        let mut slot = self.driver.borrow_mut();
        let driver = match &mut *slot {
            Some(driver) => driver,
            None => {
                let mut driver = self
                    .shared
                    .setup
                    .link
                    .open(Some(self.shared.scratch), &self.cancel, &|message| self.tell(message))?;
                self.shared.prepare(&mut *driver)?;
                slot.insert(driver)
            }
        };
        work(&mut **driver).inspect_err(|_| self.shared.leave_something())
    }

    /// Binds a task's steps and does its work. Gives the rows that it wrote or counted.
    pub fn perform(&mut self, task: &Task) -> Result<Option<u64>, Problem> {
        let mut rows = None;
        for &index in &task.steps {
            let id = self.shared.setup.id(index);
            let is_shared = index == task.owner() && task.is_read && self.shared.mode == Mode::Run;
            self.step.set((id, if is_shared { Lifetime::Run } else { Lifetime::Step }));
            let output;
            (output, rows) = self.advance(index, task).map_err(|problem| problem.in_step(id))?;
            self.shared.relations.lock().insert(id.to_owned(), output);
        }
        Ok(rows)
    }

    fn advance(&mut self, index: usize, task: &Task) -> Result<(Relation, Option<u64>), Problem> {
        let setup = self.shared.setup;
        self.cancel.check()?;
        let (bound, problems) = setup.bind(index, &setup.inputs(index, |id| self.shared.relation(id)), self);
        let (mut errors, doubts): (Vec<Problem>, Vec<Problem>) = problems.into_iter().partition(Problem::is_error);
        if !errors.is_empty() {
            return Err(errors.swap_remove(0));
        }
        doubts.into_iter().for_each(|doubt| {
            self.tell(
                [Some(doubt.cause.as_str()), doubt.cure.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" "),
            )
        });
        if let Some(effect) = bound.effect {
            let done = effect(self)?;
            let is_read = task.is_read || self.shared.mode != Mode::Run;
            return Ok((if is_read { self.typed(done.output)? } else { done.output }, Some(done.rows)));
        }
        let output = self.typed(bound.output)?;
        if index != task.owner() {
            return Ok((output, None));
        }
        // Naming the rows after their step lets an error in them be traced to it.
        self.shared.relations.lock().insert(self.step().to_owned(), output.clone());
        let own_rows = output.with_body(Body::Step(self.step().into()));
        if !task.is_read {
            let rows = if self.shared.mode == Mode::Run { self.drain(&own_rows)? } else { None };
            return Ok((output, rows));
        }
        let may_change = matches!(&output.body, Body::Table { name, .. } if self.shared.written.iter().any(|written| written.may_be(name)));
        if output.is_stored() && !may_change && !task.is_awaited {
            return Ok((output, None));
        }
        self.stage(&own_rows, Lifetime::Run).map(|staged| (staged.rows, Some(staged.count)))
    }

    /// Computes rows that nothing reads, so that their errors and their number show.
    fn drain(&mut self, rows: &Relation) -> Result<Option<u64>, Problem> {
        Ok(self.fetch(&diagnose::evaluation(rows, |_| true), 1)?.count())
    }

    /// Asks the platform for the types that only it knows.
    fn typed(&self, rows: Relation) -> Result<Relation, Problem> {
        if self.shared.mode == Mode::Print
            || (!rows.open && rows.columns.iter().all(|column| column.data_type.is_some()))
        {
            return Ok(rows);
        }
        let query = self.render(&rows)?;
        let described = self
            .with_driver(|driver| driver.describe(&query.text, &rows.columns))
            .map_err(|problem| problem.with_sql(&query.text))?;
        let keep_known = |described: TableColumn| match rows.columns.iter().find(|known| known.name == described.name) {
            Some(known) if known.data_type.is_some() => TableColumn {
                flags: tutti_sql::ColumnFlags { key: known.key, ..described.flags },
                ..TableColumn::new(&known.name, known.data_type)
            },
            _ => described,
        };
        // As a query of its own, because a table function can be named only in a FROM.
        let body = Relation { open: true, ..rows.clone() }.aliased("untyped").select_all().finish().body;
        Ok(TableColumn::read_all(&described.into_iter().map(keep_known).collect::<Vec<_>>(), body, "untyped"))
    }
}

fn counted(rows: &Relation, more: Vec<Output>) -> Relation {
    rows.aliased("rows").select([vec![Output::new("rows", Expr::count_rows())], more].concat()).finish()
}
