//! A bound load, and the order of its work: the watermark, the read, and one change.

use tutti_model::Problem;
use tutti_sql::extraction::{Clock, Extraction, Mark, Visibility};
use tutti_sql::staging::slot::{COLUMNS, STAGE, TARGET};
use tutti_sql::{Change, Expr, Op, Relation, Removal, Vendor};

use super::hold::Point;
use super::settings::Deletes;
use super::uncommitted::least_uncommitted;
use super::watermark::{Start, Watermark};
use crate::write::{self, RemovalLimit, RowChanges, TableWrite};
use crate::{Done, ExecutionMode, Lifetime, Staged, StepContext};

pub struct Plan {
    pub write: TableWrite,
    /// Where the input's rows come from, if they are not on the platform.
    pub stream: Option<Extraction>,
    pub keys: Vec<String>,
    /// The step names none, so they are the source's.
    pub has_source_keys: bool,
    /// No row is ever taken for an older version of another.
    pub keeps_versions: bool,
    pub watermark: Option<Watermark>,
    /// A full refresh reads every row, also where it merges them.
    pub reads_all: bool,
    pub deletes: Deletes,
    /// The column that marks a deleted row.
    pub flag: Option<String>,
    pub limit: Option<RemovalLimit>,
    pub loaders: usize,
    pub command: Option<String>,
    pub vendor: Vendor,
    /// The source's, once a load with a watermark has begun.
    pub clock: Option<Clock>,
    /// It is merged by the source's primary key, by which a log names rows.
    pub has_log_keys: bool,
    /// Some of those that a load from a log has changed.
    pub written_keys: Vec<Vec<String>>,
}

fn cannot_fail(value: &Expr) -> bool {
    !value.contains(|part| !matches!(part.op, Op::Column { .. } | Op::Literal(_) | Op::Cast))
}

impl Plan {
    pub fn run(mut self, context: &StepContext) -> Result<Done, Problem> {
        if self.write.input.relation.open && self.stream.is_some() {
            // In a run this is a web API that has never given a row.
            if context.mode == ExecutionMode::Run && self.write.rules.replaces && self.write.table.exists() {
                let change = Change { remove: Removal::Everything, ..Change::keep(&self.write.table) };
                return self.write.publish(context, change, RowChanges::default());
            }
            context.log.remark(&format!(
                "{} is loaded from a source whose columns are not stored yet.",
                self.write.table.name
            ));
            return Ok(Done { rows: 0, output: self.write.table.relation() });
        }
        if let Some(rows) = context.tables.already_written()? {
            return Ok(Done { rows, output: self.write.old_rows() });
        }
        if let Some(stream) = self.stream.clone().filter(|stream| stream.follows_log) {
            return self.follow(context, &stream);
        }
        self.write.open(context)?;
        let is_merged = self.is_merged(context)?;
        let bound = self.begin(context, is_merged)?;
        match self.watermark.clone().filter(|watermark| !watermark.is_ignored) {
            _ if !is_merged => self.put(context, bound.as_ref()),
            Some(watermark) if self.keys.is_empty() => self.merge_keyless(context, &watermark, bound.as_ref()),
            _ => self.merge_keyed(context, bound),
        }
    }

    pub(super) fn is_merged(&self, context: &StepContext) -> Result<bool, Problem> {
        Ok(!self.write.rules.replaces
            && self.write.table.exists()
            && (!self.keys.is_empty() || self.watermark.is_some())
            && write::has_row(context.queries, &self.write.old_rows().aliased("stored"), Expr::boolean(true))?)
    }

    /// Then a source with no rows is no accident.
    pub(super) fn follows_log(&self) -> bool {
        self.stream.as_ref().is_some_and(|stream| stream.follows_log)
    }

    /// Gives the least delta to read, and works out how far the watermark will be safe afterwards.
    fn begin(&mut self, context: &StepContext, is_merged: bool) -> Result<Option<Mark>, Problem> {
        let earlier = self.write.record.hold.take();
        let Some((watermark, stream)) = self.watermark.as_ref().zip(self.stream.as_ref()) else { return Ok(None) };
        if watermark.is_ignored {
            return Ok(watermark.start.clone());
        }
        let stored = (is_merged && !self.reads_all).then(|| self.write.old_rows().aliased("stored"));
        let exists = self.write.table.exists() && !self.reads_all;
        let Start { bound, clock, mut hold } =
            watermark.start(context, stream, stored.as_ref(), exists, earlier.clone())?;
        bound
            .iter()
            .for_each(|bound| context.log.info(format!("Reading from {} = {} on.", watermark.column, bound.text)));
        let (greatest, open) =
            match self.extraction(bound.as_ref()).filter(|_| clock.visibility == Visibility::OpenTransactions) {
                Some(extraction) => context.sources.open_transactions(&extraction, hold.open())?,
                None => Default::default(),
            };
        if !open.is_empty() {
            context
                .log
                .info("A transaction is open at the source, so these rows are read again until it has ended.".into());
        }
        self.write.next_hold =
            Some(hold.after(Point { clock: clock.now.clone(), greatest: greatest.map(|mark| mark.text) }, open));
        // A refresh that fails leaves the old rows, of which the old hold is still true.
        hold = earlier.filter(|_| self.reads_all).unwrap_or(hold);
        (self.write.record.hold, self.clock) = (Some(hold), Some(clock));
        Ok(bound)
    }

    pub(super) fn extraction(&self, bound: Option<&Mark>) -> Option<Extraction> {
        let since = self.watermark.as_ref().zip(bound).and_then(|(watermark, bound)| watermark.for_source(bound));
        self.stream.clone().map(|stream| Extraction { since, ..stream })
    }

    fn sees_uncommitted_rows(&self) -> bool {
        self.clock.as_ref().is_some_and(|clock| clock.visibility == Visibility::UncommittedRows)
    }

    /// The input from the bound on, in a work table and still in its own types. The table's are made to hold it.
    pub(super) fn read(&mut self, context: &StepContext, bound: Option<&Mark>) -> Result<Staged, Problem> {
        let Some(extraction) = self.extraction(bound) else {
            let staged = context.queries.stage(&self.write.input.relation, Lifetime::Step)?;
            return self.take_in(context, staged);
        };
        let staged = context.sources.extract(&extraction, self.loaders, Lifetime::Step)?;
        if self.sees_uncommitted_rows() {
            let least = least_uncommitted(context, &extraction, &staged.rows)?;
            self.write
                .next_hold
                .iter_mut()
                .flat_map(|hold| &mut hold.reached)
                .for_each(|point| point.greatest.clone_from(&least));
        }
        self.take_in(context, staged)
    }

    pub(super) fn take_in(&mut self, context: &StepContext, mut staged: Staged) -> Result<Staged, Problem> {
        if let Some(command) = &self.command {
            let command = command.replace(COLUMNS, &self.vendor.quote_all(staged.rows.names()));
            let fill = |stage: &str, target: &str| command.replace(STAGE, stage).replace(TARGET, target);
            staged = context.tables.restage(&staged, &fill).map_err(|problem| problem.at("load_command"))?;
        }
        self.write.look_at(context.queries, &staged.rows).map(|()| staged)
    }

    /// Whether the source itself keeps its keys apart.
    pub(super) fn has_unique_keys(&self) -> bool {
        let keys = self
            .write
            .stored_outputs()
            .unwrap_or_default()
            .into_iter()
            .filter(|output| self.keys.contains(&output.name));
        let columns =
            keys.filter(|key| cannot_fail(&key.expr)).filter_map(|key| key.expr.first_column().map(str::to_owned));
        let columns = Vec::from_iter(columns);
        self.command.is_none() && self.stream.as_ref().is_some_and(|stream| stream.is_unique_in(&columns))
    }

    /// Appends or replaces. Rows that need no look go straight from the source into the table.
    pub(super) fn put(&mut self, context: &StepContext, bound: Option<&Mark>) -> Result<Done, Problem> {
        let removes = self.write.rules.replaces && self.write.table.exists();
        self.write.fills = !self.keys.is_empty() || self.watermark.is_some();
        let publish = |write: &TableWrite, context: &StepContext, rows: Relation| {
            let remove = if write.rules.replaces { Removal::Everything } else { Removal::Nothing };
            write.publish(context, Change { remove, insert: Some(rows), ..write.change() }, RowChanges::default())
        };
        let counts_first = removes && (self.limit.is_some() || self.deletes != Deletes::Ignore && !self.follows_log());
        let needs_no_look = !counts_first
            && self.command.is_none()
            && !self.write.needs_look()
            && !self.sees_uncommitted_rows()
            && (self.keys.is_empty() || self.has_unique_keys());
        match self.extraction(bound) {
            None if needs_no_look => publish(&self.write, context, self.write.converted(&self.write.input.relation)?),
            Some(extraction)
                if needs_no_look
                    && self.loaders == 1
                    && self.write.stored_outputs()?.iter().all(|output| cannot_fail(&output.expr)) =>
            {
                context.sources.stream(&extraction, &|rows| publish(&self.write, context, self.write.converted(&rows)?))
            }
            _ => {
                let read = self.read(context, bound)?;
                let rows =
                    self.one_for_each_key(context.queries, Staged { rows: self.write.converted(&read.rows)?, ..read })?;
                if counts_first && rows.is_counted {
                    let before = write::count(context.queries, &self.write.old_rows())?;
                    write::check_removal(
                        self.limit,
                        (before.saturating_sub(rows.count), before),
                        rows.count == 0 && !self.follows_log(),
                        "remove",
                    )?;
                }
                publish(&self.write, context, rows.rows)
            }
        }
    }
}
