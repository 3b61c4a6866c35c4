use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::{Problem, Settings};
use tutti_sql::bind::{Scope, check_grouping};
use tutti_sql::{Expr, Relation, Select};

use crate::outputs::{self, OutputColumn};
use crate::step::StepType;
use crate::{Binder, Bound, Info, Layer};

/// Computes columns with SQL expressions.
///
/// If any expression contains an aggregate, the rows are grouped by the expressions that do not. Window functions work
/// too.
#[derive(Deserialize, JsonSchema)]
pub struct Function {
    /// The columns to compute.
    #[serde(default)]
    #[schemars(extend("x-widget" = "output_columns"))]
    columns: Vec<OutputColumn>,
    /// Output the input's columns before the computed columns. A computed column with the same name replaces the input
    /// column, in the same position.
    #[serde(default)]
    #[schemars(title = "Keep the input's columns")]
    keep_input: bool,
    /// SQL that is true for the input rows to use.
    #[serde(default, rename = "where")]
    #[schemars(extend("x-widget" = "expression", "x-unset" = "All rows"))]
    filter: String,
    /// SQL that is true for the groups to keep.
    #[serde(default)]
    #[schemars(extend("x-widget" = "expression", "x-unset" = "All groups"))]
    having: String,
}

/// Summarises rows with aggregates such as sum(amount).
///
/// The rows are grouped by the columns that contain no aggregate. This step works exactly like Function.
#[derive(Deserialize, JsonSchema)]
pub struct Aggregate {
    #[serde(flatten)]
    function: Function,
}

impl StepType for Function {
    const INFO: Info = super::info("FUNCTION", "Function", "square-function", super::ONE_INPUT);
    const KEYWORDS: &str = "formula, expression, calculate, compute, derive, add column, case";
    const ALIASES: &[&str] = &["FUNCTION2"];
    const SUBTITLE: &str = "columns";

    fn new_settings() -> Settings {
        Settings::from_iter([("keep_input".into(), true.into())])
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let input = [binder.input()];
        let computed = outputs::bind(binder, &self.columns, &input);
        let scope = Scope::of(&input).with_outputs(&computed);
        let filter = binder.row_condition("where", &scope, &self.filter);
        let having = binder.sql("having", "", &self.having, |context, text| context.condition(&scope, text));
        let mut outputs = if self.keep_input { input[0].outputs() } else { Vec::new() };
        let mut replaceable = (0..outputs.len()).collect();
        computed.iter().for_each(|output| outputs::replace_or_add(&mut outputs, &mut replaceable, output.clone()));
        if outputs.is_empty() && !self.keep_input {
            let problem = Problem::error("The step has no columns.").cure("Add one, or set keep_input.");
            binder.report("columns", problem.suggesting("keep_input", true));
        }
        let mut select = Select { filter, having, ..input[0].select(outputs) };
        if self.keep_input && select.summarises() {
            let problem = Problem::warning("The input's columns are kept, so the rows are grouped by all of them.");
            let problem = problem.cure("List the columns that form the groups, and set keep_input to false.");
            binder.report("keep_input", problem.suggesting("keep_input", false));
        }
        if select.summarises() {
            let is_key = |value: &Expr| !value.has_aggregate && !value.has_window && value.has_column;
            select.group_by = select.outputs.iter().map(|output| output.expr.clone()).filter(is_key).collect();
            for (index, output) in computed.iter().enumerate() {
                binder.ok(&format!("columns[{index}].expr"), check_grouping(&output.expr, &select.group_by));
            }
            binder.ok("having", select.having.iter().try_for_each(|having| check_having(having, &select.group_by)));
        }
        Relation { open: self.keep_input && input[0].relation.open, ..select.finish() }.into()
    }
}

fn check_having(having: &Expr, groups: &[Expr]) -> Result<(), Problem> {
    if having.has_window {
        return Err(Problem::error("A condition on groups cannot use a window.").cure("Filter on it in a later step."));
    }
    check_grouping(having, groups)
}

impl StepType for Aggregate {
    const INFO: Info = Info { layer: Layer::Gold, ..super::info("SUMMARIZE", "Aggregate", "sigma", super::ONE_INPUT) };
    const KEYWORDS: &str = "group by, sum, count, total, summarize, rollup";
    const ALIASES: &[&str] = &["AGGREGATE2"];
    const SUBTITLE: &str = Function::SUBTITLE;

    fn bind(self, binder: &mut Binder) -> Bound {
        self.function.bind(binder)
    }
}
