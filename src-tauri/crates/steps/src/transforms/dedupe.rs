use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::{DataType, Problem, names};
use tutti_sql::bind::Scope;
use tutti_sql::{Expr, Output, Relation, Select};

use crate::step::Kind;
use crate::{Binder, Bound, Info};

/// Keeps one row for each key.
///
/// NULL keys form one group. Where the order leaves a tie, the other columns break it, so that every platform and
/// every run keeps the same row.
#[derive(Deserialize, JsonSchema)]
pub struct Dedupe {
    /// The columns that make rows the same. Left out, all of them.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column"))]
    keys: Vec<String>,
    /// SQL that sorts the row to keep first. NULLs sort last.
    #[serde(default)]
    #[schemars(extend("x-widget" = "expression", "x-placeholder" = "seen DESC, id"))]
    order_by: String,
}

impl Kind for Dedupe {
    const INFO: Info = super::info("DEDUPE", "Dedupe", "copy-minus", super::ONE_INPUT);
    const SUBTITLE: &str = "keys";

    fn bind(self, binder: &mut Binder) -> Bound {
        let input = binder.input();
        let keys = binder.columns("keys", &input, &self.keys);
        let scope = Scope::of(std::slice::from_ref(&input));
        let mut order =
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
        let all: Vec<String> = input.relation.names().map(str::to_owned).collect();
        let others = all.iter().filter(|name| !keys.contains(name)).map(|name| input.column(name));
        order.extend(
            others
                .filter(|column| order.iter().all(|key| key.args[0] != *column))
                .map(Expr::ascending)
                .collect::<Vec<_>>(),
        );
        let position = names::unique("position", |name| all.iter().any(|taken| names::same_ignoring_case(taken, name)));
        let number = Expr::aggregate("row_number", [], DataType::BigInt).over(input.columns(&keys), order, None);
        let numbered =
            input.select([input.outputs(), vec![Output::new(&position, number)]].concat()).finish().aliased("numbered");
        let firsts = numbered
            .select(numbered.outputs_named(&all))
            .filter(Expr::test("=", [numbered.column(&position), Expr::integer(1)]));
        Relation { body: firsts.finish().body, ..input.relation }.into()
    }
}
