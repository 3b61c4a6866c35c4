use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::{DataType, Problem};
use tutti_sql::{Expr, Op, Output, Relation, convert, repeated};

use crate::step::StepType;
use crate::{Binder, Bound, Info};

/// Turns columns into rows: one row per cell, with the column's name and the value.
///
/// The other columns are repeated in each row. The value column gets a type that fits all values, or text if no other
/// type fits.
#[derive(Deserialize, JsonSchema)]
pub struct Unpivot {
    /// The columns that become rows.
    #[schemars(extend("x-widget" = "column"))]
    columns: Vec<String>,
    /// The output column for the original column names.
    #[schemars(extend("default" = "name"))]
    name_column: Option<String>,
    /// The output column for the values.
    #[schemars(extend("default" = "value"))]
    value_column: Option<String>,
    /// Also output a row for a cell that is NULL.
    #[serde(default = "crate::step::yes")]
    keep_nulls: bool,
}

impl StepType for Unpivot {
    const INFO: Info = super::info("UNPIVOT", "Unpivot", "rows-3", super::ONE_INPUT);
    const KEYWORDS: &str = "melt, columns to rows, normalize, wide to long, stack";
    const SUBTITLE: &str = "columns";

    fn bind(self, binder: &mut Binder) -> Bound {
        let input = binder.input();
        let listed = binder.columns("columns", &input, &self.columns);
        let named = |given: &Option<String>, usual: &str| {
            given.as_ref().and_then(|name| binder.column_name(name)).unwrap_or(usual.into())
        };
        let (name, value) = (named(&self.name_column, "name"), named(&self.value_column, "value"));
        if listed.is_empty() {
            if self.columns.is_empty() && !binder.problems.iter().any(Problem::is_error) {
                binder.report("columns", Problem::error("No column is chosen."));
            }
            return Bound::unknown();
        }
        let cells = input.columns(&listed);
        let common = convert::common_type(&cells).unwrap_or(Some(DataType::TEXT));
        let mut outputs = Vec::new();
        for (column, cell) in listed.iter().zip(cells) {
            let stored = common.map_or(Ok(cell.clone()), |to| convert::store(cell, to, binder.place(column)));
            let Some(stored) = binder.ok("columns", stored) else { return Bound::unknown() };
            outputs.push(Output::new(column, stored));
        }
        outputs.extend(input.outputs().into_iter().filter(|output| !listed.contains(&output.name)));
        let rows = repeated(input.select(outputs), Expr::integer(listed.len() as i64));
        let by_position = |values: Vec<Expr>, data_type: Option<DataType>| {
            let case = |(value, position)| [Expr::test("=", [rows.column_at(0), Expr::integer(position)]), value];
            Expr::new(Op::Case, values.into_iter().zip(1..).flat_map(case).collect(), data_type)
        };
        let cell = by_position(rows.columns(&listed), common);
        let mut outputs = rows.outputs().split_off(1 + listed.len());
        outputs.push(Output::new(name, by_position(listed.iter().map(Expr::text).collect(), Some(DataType::TEXT))));
        outputs.push(Output::new(value, cell.clone()));
        let select =
            if self.keep_nulls { rows.select(outputs) } else { rows.select(outputs).filter(cell.is_not_null()) };
        Relation { open: input.relation.open, ..select.finish() }.into()
    }
}
