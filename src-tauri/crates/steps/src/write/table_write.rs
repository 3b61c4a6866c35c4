//! One write to a table, from the table as it is to the change that is published.

use tutti_model::run::RowCounts;
use tutti_model::{Problem, names};
use tutti_sql::convert::{self, Place};
use tutti_sql::{Change, Dialect, Output, Relation, Removal, Source, Table};

use super::record::{Record, Typing};
use super::{Rules, count, referenced};
use crate::load::{Hold, LogState};
use crate::{Done, ExecutionMode, Published, Queries, StepContext};

#[derive(Clone)]
pub struct TableWrite {
    pub rules: Rules,
    /// With the columns that it will have, as far as they are settled.
    pub table: Table,
    pub input: Source,
    /// Under the table's names, and still in the input's types.
    pub outputs: Vec<Output>,
    /// What is stored before the write is made final, and so holds whether or not that takes effect.
    pub record: Record,
    /// The record's, once it has.
    pub next_hold: Option<Hold>,
    /// The write gives old rows their values in the unfilled columns.
    pub fills: bool,
    pub(super) old: Table,
    pub(super) step: String,
    pub(super) dialect: &'static dyn Dialect,
    /// The record as it is stored.
    pub(super) saved: Option<Record>,
}

/// What a change does to the table's old rows.
#[derive(Clone, Copy, Default)]
pub struct RowChanges {
    pub updated: u64,
    /// Updated to say that they are gone.
    pub marked: u64,
    pub removed: u64,
}

impl TableWrite {
    /// `table` is as it is now, or as it is to be created. A new column is added if the rules allow that.
    pub fn new(
        table: Table,
        input: &Source,
        outputs: Vec<Output>,
        rules: Rules,
        (step, dialect): (&str, &'static dyn Dialect),
    ) -> TableWrite {
        let mut write = TableWrite {
            rules,
            old: table.clone(),
            table,
            input: input.clone(),
            outputs: Vec::new(),
            record: Record::default(),
            next_hold: None,
            fills: false,
            step: step.to_owned(),
            dialect,
            saved: None,
        };
        outputs.into_iter().for_each(|output| write.add_output(output));
        write
    }

    /// The same step's write to another table, at a time when no binder is at hand.
    pub fn beside(&self, table: Table, input: &Source, rules: Rules) -> TableWrite {
        TableWrite::new(table, input, input.outputs(), rules, (&self.step, self.dialect))
    }

    /// The record of the step's last write.
    pub fn recall(&self, context: &StepContext) -> Result<Option<Record>, Problem> {
        let text = context.tables.write_record(self.rules.connection.as_deref(), &self.table.name)?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }

    fn keep(&self, context: &StepContext, record: &Record) -> Result<(), Problem> {
        let text = serde_json::json!(record).to_string();
        context.tables.keep_write_record(self.rules.connection.as_deref(), &self.table.name, &text)
    }

    /// Changes only that part of the record.
    pub fn keep_log(&self, context: &StepContext, log: Option<LogState>) -> Result<(), Problem> {
        let record = self.recall(context)?.unwrap_or_default();
        if record.log == log { Ok(()) } else { self.keep(context, &Record { log, ..record }) }
    }

    /// Recalls the step's last write, and settles what needs no look at the input's rows.
    pub fn open(&mut self, context: &StepContext) -> Result<(), Problem> {
        self.saved = self.recall(context)?;
        let known = self.saved.clone().filter(|_| self.old.exists());
        self.record = known.clone().unwrap_or_default();
        self.record.columns.retain(|name, _| self.old.column(name).is_some());
        if self.old.exists() && !self.input.relation.open {
            self.settle_missing(context, known.is_some())?;
            self.take_types(context.queries)?;
        }
        for Output { name, expr } in self.outputs.iter().filter(|output| !self.rules.is_own(&output.name)) {
            let is_new = !self.old.exists() || self.old.column(name).is_none();
            let is_back =
                known.as_ref().is_some_and(|known| !known.columns.contains_key(name) || known.gone.contains(name));
            if self.old.exists() && (is_new || is_back) && !self.record.unfilled.contains(name) {
                self.record.unfilled.push(name.clone());
            }
            let made = if expr.is_blank() { Typing::Guess } else { Typing::Input };
            self.record.columns.entry(name.clone()).or_insert(if is_new { made } else { Typing::Table });
        }
        self.record.unfilled.retain(|name| self.outputs.iter().any(|output| output.name == *name));
        Ok(())
    }

    /// The platform is quicker if it knows that each updated key has one row.
    pub fn reinserts_updates(&self) -> bool {
        self.dialect.features().reinserts_updates
    }

    /// The table's rows before the write, as they are.
    pub fn old_rows(&self) -> Relation {
        self.old.relation()
    }

    /// One that changes the columns, and no row yet.
    pub fn change(&self) -> Change {
        let is_altered = self.old.exists() && self.old.columns != self.table.columns;
        Change { old_columns: is_altered.then(|| self.old.columns.clone()), ..Change::keep(&self.table) }
    }

    /// The table's rows before the write, in its columns after it.
    pub fn stored(&self) -> Source {
        self.change().content_before().aliased("stored")
    }

    /// An output in its column's type. No value is changed on the way.
    pub(super) fn stored_output(&self, Output { name, expr }: &Output) -> Result<Output, Problem> {
        let (to, place) = (
            self.table.column(name).and_then(|column| column.data_type),
            Place { step: &self.step, column: Some(name) },
        );
        let stored = to.map_or(Ok(expr.clone()), |to| convert::store(expr.clone(), to, place));
        let about =
            |problem: Problem| problem.about(format_args!("Column {}", names::show(name))).at("table").outside();
        Ok(Output::new(name, stored.map_err(about)?))
    }

    pub fn stored_outputs(&self) -> Result<Vec<Output>, Problem> {
        self.outputs.iter().map(|output| self.stored_output(output)).collect()
    }

    /// Rows that have the input's columns, in the table's names and types.
    pub fn converted(&self, rows: &Relation) -> Result<Relation, Problem> {
        let (source, outputs) = (rows.aliased(&self.input.alias), self.stored_outputs()?);
        let select = if outputs == source.outputs() { source.select_all() } else { source.select(outputs) };
        Ok(Relation { open: rows.open, ..select.finish() })
    }

    /// Makes the table's types hold these rows, and gives them in those.
    pub fn fit(&mut self, queries: &dyn Queries, rows: &Relation) -> Result<Relation, Problem> {
        let rows = if self.needs_look() && !queries.is_stored(rows) {
            queries.stage(rows, crate::Lifetime::Step)?.rows
        } else {
            rows.clone()
        };
        self.look_at(queries, &rows)?;
        self.converted(&rows)
    }

    pub fn publish(&self, context: &StepContext, change: Change, changes: RowChanges) -> Result<Done, Problem> {
        let (Published { inserted, content }, RowChanges { updated, marked, removed }) =
            self.publish_quietly(context, change, changes)?;
        context.log.add_counts(RowCounts::written(inserted, updated, removed + marked));
        Ok(Done { rows: inserted + updated + marked, output: content })
    }

    /// The same for a table whose rows the step does not count as its own.
    pub fn publish_quietly(
        &self,
        context: &StepContext,
        mut change: Change,
        mut changes: RowChanges,
    ) -> Result<(Published, RowChanges), Problem> {
        if let Some(kept) = referenced::by_difference(context, &change, &self.rules.keys)? {
            (change, changes) = (
                kept.0,
                RowChanges {
                    marked: changes.marked,
                    updated: changes.updated + kept.1.updated,
                    removed: kept.1.removed,
                },
            );
        } else if !change.keeps_rows() && self.old.exists() && context.mode == ExecutionMode::Run {
            changes.removed = count(context.queries, &self.old_rows())?;
            // To replace no rows is to append, which more kinds of tables allow.
            if changes.removed == 0 && change.old_columns.is_none() && matches!(change.remove, Removal::Everything) {
                change.remove = Removal::Nothing;
            }
        }
        referenced::refuse_changed(context.queries, &change)?;
        context.tables.expect_counts(
            changes.updated + changes.marked,
            RowCounts::written(0, changes.updated, changes.removed + changes.marked),
        );
        let published = self.recorded(context, || context.tables.publish(change))?;
        self.alterations().into_iter().for_each(|alteration| context.log.info(alteration));
        Ok((published, changes))
    }

    /// Makes the write between the record that holds either way and the one that holds after it.
    pub fn recorded<T>(&self, context: &StepContext, write: impl FnOnce() -> Result<T, Problem>) -> Result<T, Problem> {
        let keep = |record: &Record| self.keep(context, record);
        if self.saved.as_ref() != Some(&self.record) {
            keep(&self.record)?;
        }
        let written = write()?;
        let mut next = Record { hold: self.next_hold.clone(), ..self.record.clone() };
        next.columns.retain(|name, _| self.table.column(name).is_some());
        next.gone = next
            .columns
            .keys()
            .filter(|name| self.outputs.iter().all(|output| output.name != **name))
            .cloned()
            .collect();
        next.unfilled.retain(|_| !self.fills && !self.rules.replaces);
        for output in self.outputs.iter().filter(|output| !output.expr.is_blank()) {
            next.columns
                .get_mut(&output.name)
                .filter(|typing| **typing == Typing::Guess)
                .into_iter()
                .for_each(|typing| *typing = Typing::Input);
        }
        // The rows are in by now, and the earlier record only has more of them read again.
        if let Some(Err(problem)) = (next != self.record).then(|| keep(&next)) {
            context.log.info(format!("The next load may read more than it needs. {problem}"));
        }
        Ok(written)
    }
}
