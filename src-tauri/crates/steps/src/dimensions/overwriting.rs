//! The type 1 columns of a type 2 dimension, which have one value in all versions of a key.

use tutti_model::Problem;
use tutti_sql::{Expr, JoinKind, KeyedRows, Output, Relation, Source};

use super::history::History;
use crate::{Lifetime, StepContext, write};

const IS_GIVEN: &str = "#is given";

impl History {
    /// Each key's values from its last input row, unless the history knows of a later time. `None` with no such columns.
    pub(super) fn latest(
        &self,
        context: &StepContext,
        input: &Source,
        keyed: &KeyedRows,
    ) -> Result<Option<Source>, Problem> {
        if self.overwritten.is_empty() {
            return Ok(None);
        }
        let last = match self.has_own_times {
            true => write::first_of_each(input, &self.keys, vec![input.column(&self.effective).descending()])
                .aliased("input"),
            false => input.clone(),
        };
        let values = last.outputs_named(&[&self.keys[..], &self.overwritten].concat());
        let mut select = last.select([values, vec![Output::new(IS_GIVEN, Expr::integer(1))]].concat());
        if self.write.table.exists() {
            let stored = self.write.stored();
            let is_later = Expr::test(">", [self.seen(&stored), last.column(&self.effective)]);
            select = select.join(JoinKind::Anti, &stored, Expr::all([keyed.matching(&last, &stored), is_later]));
        }
        Ok(Some(context.queries.stage(&select.finish(), Lifetime::Step)?.rows.aliased("latest")))
    }

    fn overwrite(&self, outputs: &mut [Output], latest: &Source) {
        for Output { name, expr } in outputs.iter_mut().filter(|output| self.overwritten.contains(&output.name)) {
            *expr = Expr::choose(latest.column(IS_GIVEN).is_null(), expr.clone(), latest.column(name));
        }
    }

    /// New versions, with their keys' latest values.
    pub(super) fn with_latest(&self, rows: Source, latest: Option<&Source>, keyed: &KeyedRows) -> Source {
        let Some(latest) = latest.filter(|_| self.has_own_times) else { return rows };
        let mut select = rows.select(rows.outputs()).join(JoinKind::Left, latest, keyed.matching(&rows, latest));
        self.overwrite(&mut select.outputs, latest);
        select.finish().aliased("input")
    }

    /// By their ids, the stored versions that end or that get other values.
    pub(super) fn updates(&self, ended: &Relation, latest: &Source, keyed: &KeyedRows) -> Relation {
        let (stored, ended) = (self.write.stored(), ended.aliased("ended"));
        let goes_on = ended.column(&self.id).is_null();
        let expiry = Expr::choose(goes_on.clone(), stored.column(&self.expiry), ended.column(&self.expiry));
        let mut outputs = vec![Output::new(&self.id, stored.column(&self.id)), Output::new(&self.expiry, expiry)];
        outputs.extend(stored.outputs_named(&self.overwritten));
        self.overwrite(&mut outputs, latest);
        let differs =
            self.overwritten.iter().map(|name| Expr::test("differs", [stored.column(name), latest.column(name)]));
        let is_overwritten = Expr::all([latest.column(IS_GIVEN).is_not_null(), Expr::any(differs)]);
        stored
            .select(outputs)
            .join(JoinKind::Left, &ended, Expr::test("=", [stored.column(&self.id), ended.column(&self.id)]))
            .join(JoinKind::Left, latest, keyed.matching(&stored, latest))
            .filter(Expr::any([goes_on.negated(), is_overwritten]))
            .finish()
    }
}
