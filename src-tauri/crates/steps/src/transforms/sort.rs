use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::Problem;
use tutti_sql::bind::Scope;
use tutti_sql::{Expr, Select};

use crate::step::StepType;
use crate::{Binder, Bound, Info};

/// Sorts rows, and can keep only the first rows.
///
/// If rows tie at the limit, the other columns break the tie, so every platform and every run keeps the same rows. A
/// preview and an export keep the order. A table or a later step may not keep it.
#[derive(Deserialize, JsonSchema)]
pub struct Sort {
    /// SQL that sorts the rows. NULLs sort last.
    #[serde(default)]
    #[schemars(extend("x-widget" = "expression", "x-example" = "amount DESC, id", "x-unset" = "By all columns"))]
    order_by: String,
    /// The maximum number of rows to output.
    #[schemars(extend("x-unset" = "All"))]
    limit: Option<u64>,
    /// The number of rows to skip first.
    #[schemars(extend("x-advanced" = true, "x-unset" = "0"))]
    offset: Option<u64>,
    /// Columns that are used for sorting but left out of the output.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column", "x-advanced" = true))]
    exclude: Vec<String>,
}

impl StepType for Sort {
    const INFO: Info = super::info("SORT", "Sort", "arrow-down-wide-narrow", super::ONE_INPUT);
    const KEYWORDS: &str = "order by, limit, top, first rows, offset";
    const SUBTITLE: &str = "order_by";

    fn bind(self, binder: &mut Binder) -> Bound {
        let input = binder.input();
        let scope = Scope::of(std::slice::from_ref(&input));
        let mut order_by =
            binder.sql("order_by", "", &self.order_by, |context, text| context.order(&scope, text)).unwrap_or_default();
        if order_by.iter().any(|key| key.has_aggregate || key.has_window || key.is_constant) {
            let problem = Problem::error("The order must be made of the input's columns, with no aggregate or window.");
            binder.report("order_by", problem);
        }
        let (excluded, mut outputs) = (binder.columns("exclude", &input, &self.exclude), input.outputs());
        outputs.retain(|output| !excluded.contains(&output.name));
        if outputs.is_empty() && !excluded.is_empty() {
            binder.report("exclude", Problem::error("No column is left.").cure("Exclude fewer."));
        }
        let is_cut = self.limit.is_some() || self.offset.is_some();
        if is_cut || order_by.is_empty() {
            let is_new = |value: &Expr| order_by.iter().all(|key| key.args[0] != *value);
            let ties = Vec::from_iter(outputs.iter().map(|output| output.expr.clone()).filter(is_new));
            order_by.extend(ties.into_iter().map(Expr::ascending));
        }
        let rows = if excluded.is_empty() { input.select_all() } else { input.select(outputs) };
        let sorted = Select { order_by, limit: self.limit, offset: self.offset, ..rows }.finish();
        Bound { is_row_by_row: false, ..tutti_sql::Relation { open: input.relation.open, ..sorted }.into() }
    }
}
