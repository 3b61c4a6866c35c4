//! Works out what a batch of rows changes in a type 2 dimension.

use tutti_model::{DataType, Problem};
use tutti_sql::convert::{self, Place};
use tutti_sql::{Change, Expr, JoinKind, KeyedRows, Output, Relation, Select, SetKind, Source};

use crate::write::{self, RemovalLimit, RowChanges, TableWrite};
use crate::{Done, Lifetime, Queries, Staged, StepContext};

/// Helper columns, under names that no input is likely to have.
const IS_STORED: &str = "#is stored";
const IS_CHANGE: &str = "#is change";

pub struct History {
    /// Each row's time is written to the effective column.
    pub write: TableWrite,
    pub keys: Vec<String>,
    pub changing: Vec<String>,
    /// Type 1 columns.
    pub overwritten: Vec<String>,
    /// When a key's first version starts, if not at its own time.
    pub first: Option<Expr>,
    /// The column that keeps that own time then, if one does.
    pub seen_at: Option<String>,
    pub id: String,
    pub effective: String,
    pub expiry: String,
    /// The expiry of a current row.
    pub never: Expr,
    pub has_own_times: bool,
    /// When the current rows of missing keys end, if they do.
    pub closes_at: Option<Expr>,
    pub limit: Option<RemovalLimit>,
}

impl History {
    /// Tables that other tools filled mark a current row with NULL, or with the last day that their platform has.
    pub fn is_current(&self, stored: &Source) -> Expr {
        let expiry = stored.column(&self.expiry);
        let far = convert::widen(
            Expr::literal("2099-12-31", DataType::Date),
            expiry.data_type.unwrap_or(DataType::Timestamp),
        );
        Expr::any([expiry.clone().is_null(), Expr::test(">=", [expiry, far])])
    }

    fn current(&self) -> Source {
        let stored = self.write.stored();
        stored.select_all().filter(self.is_current(&stored)).finish().aliased("current")
    }

    /// When a version's values were first seen.
    pub(super) fn seen(&self, stored: &Source) -> Expr {
        let starts = stored.column(&self.effective);
        let own = self
            .seen_at
            .iter()
            .map(|name| convert::widen(stored.column(name), starts.data_type.unwrap_or(DataType::Timestamp)));
        own.fold(starts.clone(), |starts, own| Expr::call("greatest", [starts.clone(), own], starts.data_type))
    }

    /// The rows, with the first of each key that is new at the time of first versions.
    fn backdated(&self, rows: Source, keyed: &KeyedRows) -> Source {
        let Some(first) = &self.first else { return rows };
        let (time, stored) = (rows.column(&self.effective), self.write.stored());
        let (mut select, mut is_first) =
            (rows.select(rows.outputs()), vec![self.along(&rows, "lag", time.clone()).is_null()]);
        if self.write.table.exists() {
            let outputs = [stored.outputs_named(&self.keys), vec![Output::new(IS_STORED, Expr::integer(1))]].concat();
            let known = Select { distinct: true, ..stored.select(outputs) }.finish().aliased("known");
            is_first.push(known.column(IS_STORED).is_null());
            select = select.join(JoinKind::Left, &known, keyed.matching(&rows, &known));
        }
        is_first.push(Expr::test("<", [first.clone(), time.clone()]));
        let starts = Expr::choose(Expr::all(is_first), first.clone(), time);
        select
            .outputs
            .iter_mut()
            .filter(|output| output.name == self.effective)
            .for_each(|output| output.expr = starts.clone());
        select.finish().aliased("input")
    }

    fn with_time(&self) -> Vec<String> {
        [&self.keys[..], std::slice::from_ref(&self.effective)].concat()
    }

    pub fn write(&mut self, context: &StepContext) -> Result<Done, Problem> {
        self.write.open(context)?;
        let rows = self.write.fit(context.queries, &self.write.input.relation.clone())?;
        let staged = context.queries.stage(&rows, Lifetime::Step)?;
        let input = staged.rows.aliased("input");
        write::refuse_duplicates(
            context.queries,
            &input,
            &if self.has_own_times { self.with_time() } else { self.keys.clone() },
        )?;
        if self.has_own_times {
            let timeless =
                input.select(input.outputs_named(&self.keys)).filter(input.column(&self.effective).is_null());
            refuse(context, timeless, |key| format!("The row with the key {key} has no time"), "as_of_column")?;
        }
        let keyed = KeyedRows {
            rows: Relation::unknown(),
            keys: self.keys.clone(),
            has_null_keys: write::has_null(context.queries, &input, &self.keys)?,
        };
        let fresh = if self.write.table.exists() { self.fresh(context, &input, &keyed)? } else { input.clone() };
        let changes = if self.has_own_times { self.changes(&fresh, &keyed) } else { fresh };
        let latest = self.latest(context, &input, &keyed)?;
        let changes = self.with_latest(self.backdated(changes, &keyed), latest.as_ref(), &keyed);
        let versions = self.versions(context.queries, &changes)?;
        let (mut change, mut changes) =
            (Change { insert: Some(versions.clone()), ..self.write.change() }, RowChanges::default());
        if self.write.table.exists() {
            let versions = context.queries.stage(&versions, Lifetime::Step)?;
            let ended = context
                .queries
                .stage(&self.endings(versions.rows.aliased("versions"), &input, &keyed), Lifetime::Step)?;
            let closed = self.check_endings(context, &ended, &staged, &keyed)?;
            context.log.info(format!(
                "{} to add, {} to end.",
                tutti_model::names::counted(versions.count, "version"),
                ended.count
            ));
            changes.marked = closed;
            change.insert = versions.may_have_rows().then_some(versions.rows);
            let updated = match &latest {
                Some(latest) => context.queries.stage(&self.updates(&ended.rows, latest, &keyed), Lifetime::Step)?,
                None => ended,
            };
            changes.updated = updated.count.saturating_sub(closed);
            change.update = updated.may_have_rows().then(|| KeyedRows {
                rows: updated.rows,
                keys: vec![self.id.clone()],
                has_null_keys: false,
            });
        }
        self.write.publish(context, change, changes)
    }

    /// The input rows that come after all that the history knows of their key. The others must agree with it.
    fn fresh(&self, context: &StepContext, input: &Source, keyed: &KeyedRows) -> Result<Source, Problem> {
        let (current, stored) = (self.current(), self.write.stored());
        let agrees = |row: &Source, old: &Source| write::agree(keyed, row, old, &self.changing);
        // With one time for all, a row that equals its current version says nothing. That is nearly every row.
        let candidates = match self.has_own_times {
            true => input.clone(),
            false => context
                .queries
                .stage(
                    &input.select_all().join(JoinKind::Anti, &current, agrees(input, &current)).finish(),
                    Lifetime::Step,
                )?
                .rows
                .aliased("input"),
        };
        let (time, starts, ends) =
            (candidates.column(&self.effective), stored.column(&self.effective), stored.column(&self.expiry));
        let ends_later = Expr::test(">", [ends, time.clone()]);
        let reaches = Expr::any([
            Expr::test(">=", [self.seen(&stored), time.clone()]),
            Expr::all([self.is_current(&stored).negated(), ends_later.clone()]),
        ]);
        let is_covered = Expr::all([keyed.matching(&candidates, &stored), reaches]);
        // A version from before a column came has no value there.
        let (later, older): (Vec<String>, Vec<String>) =
            self.changing.iter().cloned().partition(|name| self.write.record.unfilled.contains(name));
        let may_agree = |name: &String| {
            Expr::any([
                stored.column(name).is_null(),
                Expr::test("same", [candidates.column(name), stored.column(name)]),
            ])
        };
        let held = Expr::all([
            write::agree(keyed, &candidates, &stored, &older),
            Expr::all(later.iter().map(may_agree)),
            Expr::test("<=", [starts, time]),
            Expr::any([self.is_current(&stored), ends_later]),
        ]);
        let late = candidates.select_all().join(JoinKind::Semi, &stored, is_covered.clone()).finish().aliased("input");
        let rewrites = late.select(late.outputs_named(&self.with_time())).join(JoinKind::Anti, &stored, held);
        let setting = if self.has_own_times { "as_of_column" } else { "as_of" };
        refuse(
            context,
            rewrites,
            |key| format!("The change for {key} is at or before the effective time of that key's latest version"),
            setting,
        )?;
        Ok(candidates.select_all().join(JoinKind::Anti, &stored, is_covered).finish().aliased("input"))
    }

    /// Of several rows for one key, those that differ from the row before them or from the current version.
    fn changes(&self, fresh: &Source, keyed: &KeyedRows) -> Source {
        let columns: Vec<String> = fresh.relation.names().map(str::to_owned).collect();
        let marked = |source: &Source, is_stored| {
            source.select(
                [source.outputs_named(&columns), vec![Output::new(IS_STORED, Expr::integer(is_stored))]].concat(),
            )
        };
        let current = self.current();
        let before = self
            .write
            .table
            .exists()
            .then(|| marked(&current, 1).join(JoinKind::Semi, fresh, keyed.matching(&current, fresh)).finish());
        let line = Relation::set(SetKind::Union, true, before.into_iter().chain([marked(fresh, 0).finish()]).collect())
            .aliased("timeline");
        let previous = |name: &str| self.along(&line, "lag", line.column(name));
        let differences = self.changing.iter().map(|name| Expr::test("differs", [line.column(name), previous(name)]));
        let is_change = Expr::any([previous(IS_STORED).is_null()].into_iter().chain(differences));
        let judged =
            line.select([line.outputs(), vec![Output::new(IS_CHANGE, is_change)]].concat()).finish().aliased("judged");
        let is_new =
            Expr::all([judged.column(IS_CHANGE), Expr::test("=", [judged.column(IS_STORED), Expr::integer(0)])]);
        judged.select(judged.outputs_named(&columns)).filter(is_new).finish().aliased("input")
    }

    /// `lag` or `lead` of a value, along its key's rows in time.
    fn along(&self, rows: &Source, function: &'static str, value: Expr) -> Expr {
        let data_type = value.data_type;
        Expr::aggregate(function, [value], data_type).over(
            rows.columns(&self.keys),
            vec![rows.column(&self.effective).ascending()],
            None,
        )
    }

    /// The rows to insert, numbered in the order of their keys so that every platform gives the same ids.
    fn versions(&self, queries: &dyn Queries, changes: &Source) -> Result<Relation, Problem> {
        let stored = self.write.stored();
        let (id, expiry_type) = (stored.column(&self.id), self.never.data_type.unwrap_or(DataType::Timestamp));
        let greatest =
            stored.select(vec![Output::new("greatest", Expr::aggregate("max", [id.clone()], id.data_type))]).finish();
        let greatest = if self.write.table.exists() { queries.fetch(&greatest, 1)?.count().unwrap_or(0) } else { 0 };
        let order = changes
            .columns(&self.with_time())
            .into_iter()
            .take(self.keys.len() + usize::from(self.has_own_times))
            .map(Expr::ascending);
        let position = Expr::aggregate("row_number", [], DataType::BigInt).over(Vec::new(), order.collect(), None);
        let number = Expr::call("+", [position, Expr::integer(greatest as i64)], DataType::BigInt);
        let number = convert::store(
            number,
            id.data_type.unwrap_or(DataType::BigInt),
            Place { step: "", column: Some(&self.id) },
        )?;
        let next = convert::widen(self.along(changes, "lead", changes.column(&self.effective)), expiry_type);
        let expiry = if self.has_own_times {
            Expr::call("coalesce", [next, self.never.clone()], expiry_type)
        } else {
            self.never.clone()
        };
        Ok(changes
            .select(
                [vec![Output::new(&self.id, number)], changes.outputs(), vec![Output::new(&self.expiry, expiry)]]
                    .concat(),
            )
            .finish())
    }

    /// The id of each current row that ends, with its expiry.
    fn endings(&self, versions: Source, input: &Source, keyed: &KeyedRows) -> Relation {
        let (current, time) = (self.current(), versions.column(&self.effective));
        let ending = |at: Expr| vec![Output::new(&self.id, current.column(&self.id)), Output::new(&self.expiry, at)];
        let first = convert::widen(
            Expr::aggregate("min", [time.clone()], time.data_type),
            self.never.data_type.unwrap_or(DataType::Timestamp),
        );
        let replaced = current
            .select(ending(first))
            .join(JoinKind::Inner, &versions, keyed.matching(&current, &versions))
            .group_by(vec![current.column(&self.id)]);
        let closed = self
            .closes_at
            .clone()
            .map(|at| current.select(ending(at)).join(JoinKind::Anti, input, keyed.matching(&current, input)).finish());
        Relation::set(SetKind::Union, true, [replaced.finish()].into_iter().chain(closed).collect())
    }

    /// Gives the number of rows that end because the input lacks their keys.
    fn check_endings(
        &self,
        context: &StepContext,
        ended: &Staged,
        staged: &Staged,
        keyed: &KeyedRows,
    ) -> Result<u64, Problem> {
        let (current, input, mut closed) = (self.current(), staged.rows.aliased("input"), 0);
        if let Some(at) = self.closes_at.clone().filter(|_| ended.may_have_rows()) {
            let missing = current.select(current.outputs_named(&self.with_time())).join(
                JoinKind::Anti,
                &input,
                keyed.matching(&current, &input),
            );
            let too_early = missing.clone().filter(Expr::test(">=", [current.column(&self.effective), at]));
            refuse(
                context,
                too_early,
                |key| format!("The missing row {key} would end at or before its effective time"),
                "as_of",
            )?;
            closed = write::count(context.queries, &missing.finish())?;
        }
        let total = if self.limit.is_some() { write::count(context.queries, &current.relation)? } else { ended.count };
        write::check_removal(self.limit, (ended.count, total), staged.count == 0, "expire").map(|()| closed)
    }
}

/// Fails if there is any such row.
fn refuse(context: &StepContext, rows: Select, cause: impl Fn(&str) -> String, setting: &str) -> Result<(), Problem> {
    // Sorted, so that the same row is shown everywhere, and no planner bets on finding one early.
    let order_by = rows.outputs.iter().map(|output| output.expr.clone().ascending()).collect();
    write::show_key(&context.queries.fetch(&Select { order_by, ..rows }.limit(1).finish(), 1)?).map_or(Ok(()), |key| {
        Err(Problem::error(format!("{}. Nothing was written.", cause(&key)))
            .cure("Give it a later time, or leave the row out.")
            .at(setting)
            .outside())
    })
}
