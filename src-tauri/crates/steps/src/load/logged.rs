//! A load that follows its source's log. Its position is stored after its rows and acknowledged after that, and taking a
//! change twice does no harm, so a crash at any moment only has some rows read again.

use serde::{Deserialize, Serialize};
use tutti_model::Problem;
use tutti_sql::Select;
use tutti_sql::extraction::{Changes, Extraction, LogPart};

use super::fingerprint::{Fingerprint, digest};
use super::keyed::Absent;
use super::plan::Plan;
use super::settings::Deletes;
use crate::{ChangeLogs, Done, Lifetime, Staged, StepContext};

/// Where a table stands in its source's log.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LogState {
    position: String,
    /// A digest of what the load takes from where.
    load: String,
    /// There is none while a write is under way.
    fingerprint: Option<Fingerprint>,
}

impl Plan {
    pub(super) fn follow(&mut self, context: &StepContext, stream: &Extraction) -> Result<Done, Problem> {
        let Some(logs) = context.logs else { return self.reload(context, false) };
        let tables = std::slice::from_ref(&stream.described.name);
        logs.follow(&stream.connection, tables, &mut || self.take_changes(context, logs, stream))
    }

    fn take_changes(
        &mut self,
        context: &StepContext,
        logs: &dyn ChangeLogs,
        stream: &Extraction,
    ) -> Result<Done, Problem> {
        let columns = Vec::from_iter(self.write.outputs.iter().map(|output| output.name.clone()));
        let sources = Vec::from_iter(self.write.outputs.iter().map(|output| output.expr.first_column()));
        let types = Vec::from_iter(stream.described.columns.iter().map(|column| &column.native));
        let options = format!("{:?}", (&stream.cleanings, self.deletes == Deletes::Ignore));
        let load = digest(&serde_json::json!([stream.described.name, types, sources, columns, self.keys, options]));
        let (stored, exists) = (self.write.old_rows(), self.write.table.exists());
        let known = self.write.recall(context)?.and_then(|record| record.log).filter(|_| exists);
        let changes = logs.changes(stream, known.as_ref().map(|known| known.position.as_str()))?;
        let keys = self.keys.clone();
        let take_fingerprint = |table, sampled| Fingerprint::of(context.queries, table, (&keys, &columns), sampled);
        let earlier = known.as_ref().and_then(|known| known.fingerprint.clone());
        let is_reshaped = known.as_ref().is_some_and(|known| known.load != load)
            || columns.iter().any(|name| stored.names().all(|own| own != name));
        let reason = match changes.reload.as_deref() {
            _ if !exists => Some("The target is new"),
            _ if self.reads_all => Some("The target's rows are to be replaced"),
            Some(reason) => Some(reason),
            _ if is_reshaped => Some("Its columns or the step's settings have changed"),
            _ if changes.has_rows && !self.has_log_keys => {
                Some("It has changed, and the target is not merged by its primary key")
            }
            _ if let Some(earlier) = &earlier
                && take_fingerprint(&stored, earlier.keys.clone())? != *earlier =>
            {
                Some("The target is not as the last load left it")
            }
            _ => None,
        };
        let Changes { position, has_rows, has_vacated_keys, .. } = &changes;
        context.tables.expect_reading();
        let mut done = Done { rows: 0, output: stored.clone() };
        if let Some(reason) = reason {
            context.log.info(format!("Taking a snapshot of {}. {reason}.", stream.described.name));
            done = self.reload(context, is_reshaped)?;
        } else if *has_rows {
            self.write.keep_log(context, known.map(|known| LogState { fingerprint: None, ..known }))?;
            done = self.apply(context, logs, stream, *has_vacated_keys)?;
        }
        let fingerprint = match (earlier, std::mem::take(&mut self.written_keys)) {
            (Some(earlier), _) if reason.is_none() && !has_rows => earlier,
            (Some(earlier), none) if none.is_empty() && !is_reshaped => take_fingerprint(&done.output, earlier.keys)?,
            (_, written) => take_fingerprint(&done.output, written)?,
        };
        self.write
            .keep_log(context, Some(LogState { position: position.clone(), load, fingerprint: Some(fingerprint) }))?;
        logs.note_loaded(stream);
        Ok(done)
    }

    /// Reads every row. Where a row's values may all be new, replacing the rows is quicker than comparing them.
    fn reload(&mut self, context: &StepContext, is_reshaped: bool) -> Result<Done, Problem> {
        self.write.rules.replaces |= self.keys.is_empty() || is_reshaped && self.deletes == Deletes::Remove;
        self.write.open(context)?;
        if self.is_merged(context)? { self.merge_keyed(context, None) } else { self.put(context, None) }
    }

    fn apply(
        &mut self,
        context: &StepContext,
        logs: &dyn ChangeLogs,
        stream: &Extraction,
        has_vacated_keys: bool,
    ) -> Result<Done, Problem> {
        self.write.open(context)?;
        let (mut read, may_repeat) = logs.extract(stream, LogPart::Rows)?;
        let all = read.rows.aliased("read");
        if may_repeat && crate::write::repeated_key(context.queries, &all, &stream.primary_key())?.is_some() {
            read = context
                .queries
                .stage(&Select { distinct: true, ..all.select(all.outputs()) }.finish(), Lifetime::Step)?;
        }
        let read = self.take_in(context, read)?;
        let read =
            self.one_for_each_key(context.queries, Staged { rows: self.write.converted(&read.rows)?, ..read })?;
        let vacated = (has_vacated_keys && self.deletes != Deletes::Ignore)
            .then(|| logs.extract(&stream.narrowed(&stream.primary_key()), LogPart::VacatedKeys));
        self.merge(context, read, vacated.transpose()?.map_or(Absent::Kept, |(keys, _)| Absent::Among(keys)))
    }
}
