use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::Problem;
use tutti_sql::Select;
use tutti_sql::bind::Scope;

use crate::step::StepType;
use crate::{Binder, Bound, Info};

/// Keeps one row for each key.
///
/// Rows with NULL keys form one group. If rows tie in the sort order, the other columns break the tie, so every
/// platform and every run keeps the same row.
#[derive(Deserialize, JsonSchema)]
pub struct Dedupe {
    /// The columns that identify duplicates. If not set, all columns are compared.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column", "x-unset" = "All columns"))]
    keys: Vec<String>,
    /// The sort order, in SQL. The first row of each key is kept. NULLs sort last.
    #[serde(default)]
    #[schemars(extend("x-widget" = "expression", "x-example" = "seen DESC, id", "x-unset" = "By the other columns"))]
    order_by: String,
}

impl StepType for Dedupe {
    const INFO: Info = super::info("DEDUPE", "Dedupe", "copy-minus", super::ONE_INPUT);
    const KEYWORDS: &str = "duplicates, distinct, unique, deduplicate, latest";
    const SUBTITLE: &str = "keys";

    fn bind(self, binder: &mut Binder) -> Bound {
        let input = binder.input();
        let keys = binder.columns("keys", &input, &self.keys);
        let scope = Scope::of(std::slice::from_ref(&input));
        let order =
            binder.sql("order_by", "", &self.order_by, |context, text| context.order(&scope, text)).unwrap_or_default();
        if order.iter().any(|key| key.has_aggregate || key.has_window || key.is_constant) {
            binder.report(
                "order_by",
                Problem::error("The order must be made of the input's columns, with no aggregate or window."),
            );
        }
        if keys.is_empty() {
            return Select { distinct: true, ..input.select_all() }.finish().into();
        }
        crate::write::first_of_each(&input, &keys, order).into()
    }
}
