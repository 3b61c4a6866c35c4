//! The rows of a table whose place an input takes.

use tutti_model::Problem;
use tutti_sql::{Expr, JoinKind, KeyedRows, Op, Removal, Select};

use crate::write::{self, RemovalLimit, RowChanges, TableWrite};
use crate::{Lifetime, Staged, StepContext};

/// The values by which those rows are known.
pub struct Replaced(KeyedRows);

/// Those that have one of the input's values in these columns.
pub fn by_values(context: &StepContext, input: &Staged, keys: Vec<String>) -> Result<Replaced, Problem> {
    let input = input.rows.aliased("input");
    let rows = Select { distinct: true, ..input.select(input.outputs_named(&keys)) }.finish();
    Ok(Replaced(KeyedRows { has_null_keys: write::has_null(context.queries, &input, &keys)?, rows, keys }))
}

/// Those that meet a condition. `None` if there is no table yet.
pub fn by_condition(
    context: &StepContext,
    write: &TableWrite,
    input: &Staged,
    condition: Expr,
) -> Result<Option<Replaced>, Problem> {
    let (new, stored) = (input.rows.aliased("stored"), write.stored());
    let is_read =
        |name: &&str| condition.contains(|part| matches!(&part.op, Op::Column { name: own, .. } if own == name));
    let mut keys = Vec::from_iter(new.relation.names().filter(is_read).map(str::to_owned));
    keys.extend(new.relation.names().next().filter(|_| keys.is_empty()).map(str::to_owned));
    // The next run would not remove such a row, and so double it.
    let outside =
        new.select(new.outputs_named(&keys)).filter(Expr::test("differs", [condition.clone(), Expr::boolean(true)]));
    let order_by = new.columns(&keys).into_iter().map(Expr::ascending).collect();
    if let Some(row) = write::show_key(&context.queries.fetch(&Select { order_by, ..outside }.limit(1).finish(), 1)?) {
        return Err(Problem::error(format!(
            "The input has a row with {row}, which does not meet the condition. Nothing was written."
        ))
        .cure("Filter the input by the same condition, or widen the condition.")
        .at("replace_where")
        .outside());
    }
    if !write.table.exists() {
        return Ok(None);
    }
    let values = Select { distinct: true, ..stored.select(stored.outputs_named(&keys)) }.filter(condition);
    by_values(context, &context.queries.stage(&values.finish(), Lifetime::Step)?, keys).map(Some)
}

impl Replaced {
    /// Counts the rows, and fails if the table would shrink past its limit.
    pub fn removal(
        self,
        context: &StepContext,
        write: &TableWrite,
        input: &Staged,
        limit: Option<RemovalLimit>,
        changes: &mut RowChanges,
    ) -> Result<Removal, Problem> {
        let (stored, values) = (write.stored(), self.0.rows.aliased("removed"));
        let going = stored.select_all().join(JoinKind::Semi, &values, self.0.matching(&stored, &values));
        changes.removed = write::count(context.queries, &going.finish())?;
        if let Some(limit) = limit {
            let before = write::count(context.queries, &write.old_rows())?;
            limit.check(changes.removed.saturating_sub(input.count), before, "remove")?;
        }
        Ok(if changes.removed > 0 || !input.is_counted { Removal::Matching(self.0) } else { Removal::Nothing })
    }
}
