//! Merging a load by its keys, and finding the rows that the source has deleted.

use tutti_model::Problem;
use tutti_sql::extraction::{Extraction, Mark};
use tutti_sql::{Change, Expr, JoinKind, KeyedRows, Output, Relation, Removal, Select, SetKind, Source};

use super::plan::Plan;
use super::settings::Deletes;
use crate::write::{self, Differences, RowChanges};
use crate::{Done, Lifetime, Queries, SourceOps, Staged, StepContext};

/// Which of the table's rows the source has deleted, of those that a load has not read.
pub(super) enum Absent {
    /// None has to be looked for.
    Kept,
    All,
    /// Those whose keys are not among these.
    Except(Staged),
    Among(Staged),
}

/// A table that was loaded without keys may have several versions of a row, and an update would overwrite them all.
fn several_versions(key: &str) -> Problem {
    Problem::error(format!("The table has several rows with the source's key {key}. Nothing was written."))
        .cure("Set keys to an empty list to keep every version, or run once as a full refresh (--full-refresh) to keep only the latest.")
        .at("keys")
        .outside()
}

impl Plan {
    /// Of rows with one key the newest stays. With no delta to tell, they fail the load.
    pub(super) fn one_for_each_key(&self, queries: &dyn Queries, read: Staged) -> Result<Staged, Problem> {
        let rows = read.rows.aliased("input");
        if self.keys.is_empty() || self.has_unique_keys() {
            return Ok(read);
        }
        let Some(watermark) = &self.watermark else {
            return write::refuse_duplicates(queries, &rows, &self.keys).map(|()| read);
        };
        if write::repeated_key(queries, &rows, &self.keys)?.is_none() {
            return Ok(read);
        }
        queries.stage(
            &write::first_of_each(&rows, &self.keys, vec![rows.column(&watermark.column).descending()]),
            Lifetime::Step,
        )
    }

    fn leaves_rows_out(&self, bound: Option<&Mark>) -> bool {
        self.stream.as_ref().is_some_and(|stream| bound.is_some() || stream.filter.is_some())
    }

    /// One row for each key. After the table has gained a column, its old rows are read again too, for their values.
    fn input(&mut self, context: &StepContext, bound: Option<&Mark>) -> Result<Staged, Problem> {
        let read = self.read(context, bound)?;
        let unfiltered = self.extraction(None).map(|stream| Extraction { filter: None, ..stream });
        let all = match unfiltered.filter(|_| self.leaves_rows_out(bound) && !self.write.record.unfilled.is_empty()) {
            Some(extraction) => context
                .sources
                .extract(&extraction, self.loaders, Lifetime::Step)
                .and_then(|all| self.take_in(context, all))
                .map(Some)?,
            None => None,
        };
        self.write.fills = true;
        let read =
            self.one_for_each_key(context.queries, Staged { rows: self.write.converted(&read.rows)?, ..read })?;
        let Some(all) = all else { return Ok(read) };
        let all = self
            .one_for_each_key(context.queries, Staged { rows: self.write.converted(&all.rows)?, ..all })?
            .rows
            .aliased("all");
        let (stored, newer) = (self.write.stored(), read.rows.aliased("newer"));
        let keyed = KeyedRows {
            rows: all.relation.clone(),
            keys: self.keys.clone(),
            has_null_keys: write::has_null(context.queries, &all, &self.keys)?,
        };
        let older =
            all.select_all().join(JoinKind::Semi, &stored, keyed.matching(&all, &stored)).finish().aliased("older");
        let older = older.select_all().join(JoinKind::Anti, &newer, keyed.matching(&older, &newer)).finish();
        context
            .queries
            .stage(&Relation::set(SetKind::Union, true, vec![newer.select_all().finish(), older]), Lifetime::Step)
    }

    pub(super) fn merge_keyed(&mut self, context: &StepContext, mut bound: Option<Mark>) -> Result<Done, Problem> {
        let mut read = self.input(context, bound.as_ref())?;
        let others = self.other_keys(context.sources, bound.as_ref())?;
        if let Some(earlier) = others
            .as_ref()
            .map(|others| self.least_missing(context.queries, others, bound.as_ref()))
            .transpose()?
            .flatten()
        {
            context.log.info(format!(
                "The source has rows from {} on that the table lacks, so they are read too.",
                earlier.text
            ));
            bound = Some(earlier);
            read = self.input(context, bound.as_ref())?;
        }
        let absent =
            if self.deletes == Deletes::Ignore { Absent::Kept } else { others.map_or(Absent::All, Absent::Except) };
        self.merge(context, read, absent)
    }

    /// `read` has one row for each key, in the table's types.
    pub(super) fn merge(&mut self, context: &StepContext, read: Staged, absent: Absent) -> Result<Done, Problem> {
        let (input, stored) = (read.rows.aliased("input"), self.write.stored());
        let changing =
            Vec::from_iter(input.relation.names().map(str::to_owned).filter(|name| !self.keys.contains(name)));
        let alike = match self.watermark.as_ref().filter(|watermark| !watermark.is_ignored) {
            Some(watermark) => watermark.as_new_as(context.queries, &stored, &input)?,
            None => stored.clone(),
        };
        let Differences { new, changed, mut keyed, matched } =
            write::differences(context, &input, [&stored, &alike], &self.keys, &changing)?;
        let mut changes =
            RowChanges { updated: changed.as_ref().map_or(0, |changed| changed.count), ..RowChanges::default() };
        let is_checked = changes.updated > 0 && (self.has_source_keys || self.write.reinserts_updates());
        let repeated =
            is_checked.then(|| write::repeated_key(context.queries, &matched, &self.keys)).transpose()?.flatten();
        if let Some(key) = repeated.as_ref().filter(|_| self.has_source_keys) {
            return Err(several_versions(key));
        }
        let mut updates: Vec<Staged> = changed.into_iter().collect();
        let mut change = Change { insert: new.may_have_rows().then_some(new.rows), ..self.write.change() };
        if !matches!(absent, Absent::Kept) {
            let is_listed = matches!(absent, Absent::Among(_));
            keyed.has_null_keys |= !is_listed && write::has_null(context.queries, &stored, &self.keys)?;
            let others = if let Absent::Except(keys) | Absent::Among(keys) = absent { Some(keys) } else { None };
            let unread = stored
                .select_all()
                .join(JoinKind::Anti, &input, keyed.matching(&stored, &input))
                .finish()
                .aliased("unread");
            let is_empty =
                !self.follows_log() && read.count == 0 && others.as_ref().is_none_or(|others| others.count == 0);
            let others = others.map(|others| self.keys_of(&others.rows)).transpose()?;
            let those = |is_at_source: bool, rows: Select| match &others {
                Some(others) => rows.join(
                    if is_at_source != is_listed { JoinKind::Semi } else { JoinKind::Anti },
                    others,
                    keyed.matching(&unread, others),
                ),
                None => rows.filter(Expr::boolean(!is_at_source)),
            };
            let verb = match &self.flag {
                None => {
                    let gone = context.queries.stage(
                        &those(false, unread.select(unread.outputs_named(&self.keys))).finish(),
                        Lifetime::Step,
                    )?;
                    changes.removed = gone.count;
                    if gone.may_have_rows() {
                        change.remove = Removal::Matching(KeyedRows { rows: gone.rows, ..keyed.clone() });
                    }
                    "remove"
                }
                Some(flag) => {
                    // A row that is back at the source loses its mark, and one from before there were marks gets its own.
                    for is_gone in [false, true].into_iter().filter(|is_gone| *is_gone || !is_listed) {
                        let value = |name: &String| {
                            Output::new(name, if name == flag { Expr::boolean(is_gone) } else { unread.column(name) })
                        };
                        let rows = unread.select(self.keys.iter().chain(&changing).map(value).collect());
                        let rows = those(
                            !is_gone,
                            rows.filter(Expr::test("differs", [unread.column(flag), Expr::boolean(is_gone)])),
                        );
                        let rows = context.queries.stage(
                            &write::first_of_each(&rows.finish().aliased("marked"), &self.keys, Vec::new()),
                            Lifetime::Step,
                        )?;
                        *if is_gone { &mut changes.marked } else { &mut changes.updated } += rows.count;
                        updates.push(rows);
                    }
                    "mark"
                }
            };
            let gone = changes.removed + changes.marked;
            if gone > 0 {
                context.log.info(format!("{gone} rows to {verb}, which the source no longer has."));
                let total = if self.limit.is_some() { write::count(context.queries, &stored.relation)? } else { gone };
                write::check_removal(self.limit, (gone, total), is_empty, verb)?;
            }
        }
        let mut parts: Vec<Relation> =
            updates.into_iter().filter(Staged::may_have_rows).map(|staged| staged.rows).collect();
        // Rows that only gain or lose a mark have not been checked.
        change.updates_single_rows = is_checked && repeated.is_none() && parts.len() == 1;
        let rows = if parts.len() > 1 { Some(Relation::set(SetKind::Union, true, parts)) } else { parts.pop() };
        change.update = rows.map(|rows| KeyedRows { rows, ..keyed });
        if self.follows_log() {
            let removed = if let Removal::Matching(removed) = &change.remove { Some(&removed.rows) } else { None };
            for rows in [change.insert.as_ref(), change.update.as_ref().map(|updated| &updated.rows), removed]
                .into_iter()
                .flatten()
            {
                self.written_keys.extend(super::fingerprint::sample(context.queries, rows, &self.keys)?);
            }
        }
        self.write.publish(context, change, changes)
    }

    /// The table's keys and its delta.
    fn key_outputs(&self) -> Result<Vec<Output>, Problem> {
        let is_delta = |name: &String| self.watermark.as_ref().is_some_and(|watermark| watermark.column == *name);
        Ok(self
            .write
            .stored_outputs()?
            .into_iter()
            .filter(|output| self.keys.contains(&output.name) || is_delta(&output.name))
            .collect())
    }

    fn keys_of(&self, others: &Relation) -> Result<Source, Problem> {
        Ok(others.aliased(&self.write.input.alias).select(self.key_outputs()?).finish().aliased("others"))
    }

    /// Every key of the source with its delta, if deletes are looked for and not every row has just been read. They are read
    /// after the rows, so a row that is deleted in between is found by the next load.
    fn other_keys(&self, sources: &dyn SourceOps, bound: Option<&Mark>) -> Result<Option<Staged>, Problem> {
        let Some(stream) =
            self.stream.as_ref().filter(|_| self.deletes != Deletes::Ignore && self.leaves_rows_out(bound))
        else {
            return Ok(None);
        };
        let outputs = self.key_outputs()?;
        let columns = indexmap::IndexSet::<String>::from_iter(
            outputs.iter().filter_map(|key| key.expr.first_column()).map(str::to_owned),
        );
        sources
            .extract(
                &Extraction { filter: None, ..stream.narrowed(&Vec::from_iter(columns)) },
                self.loaders,
                Lifetime::Step,
            )
            .map(Some)
    }

    /// The least delta before the bound of a row that the table lacks or has marked, as one that was deleted and restored.
    fn least_missing(
        &self,
        queries: &dyn Queries,
        others: &Staged,
        bound: Option<&Mark>,
    ) -> Result<Option<Mark>, Problem> {
        let Some((watermark, bound)) = self.watermark.as_ref().filter(|watermark| !watermark.is_ignored).zip(bound)
        else {
            return Ok(None);
        };
        let (others, stored) = (self.keys_of(&others.rows)?, self.write.stored());
        let is_present = self.flag.iter().map(|flag| Expr::test("differs", [stored.column(flag), Expr::boolean(true)]));
        let present =
            stored.select(stored.outputs_named(&self.keys)).filter(Expr::all(is_present)).finish().aliased("present");
        let keyed = KeyedRows {
            rows: others.relation.clone(),
            keys: self.keys.clone(),
            has_null_keys: write::has_null(queries, &others, &self.keys)?,
        };
        let delta = others.column(&watermark.column);
        let is_wanted = Expr::all([
            Expr::test("<", [delta.clone(), bound.expr()]),
            watermark.is_from(&others, watermark.start.as_ref()),
        ]);
        let least = others.select(vec![Output::new("least", Expr::aggregate("min", [delta.clone()], delta.data_type))]);
        let least = least.join(JoinKind::Anti, &present, keyed.matching(&others, &present)).filter(is_wanted);
        Ok(queries.fetch(&least.finish(), 1)?.rows.concat().pop().flatten().and_then(|text| watermark.mark(&text).ok()))
    }
}
