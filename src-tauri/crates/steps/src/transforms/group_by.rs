use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tutti_model::Problem;
use tutti_sql::Output;

use crate::step::StepType;
use crate::{Binder, Bound, Info, Layer};

/// Summarises groups of rows, with no SQL to write.
#[derive(Deserialize, JsonSchema)]
pub struct GroupBy {
    /// The columns to group by. If not set, all rows form one group.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column"))]
    group_by: Vec<String>,
    /// What to compute for each group.
    #[serde(default)]
    aggregates: Vec<Summary>,
}

#[derive(Deserialize, JsonSchema)]
struct Summary {
    /// The aggregate function.
    function: Function,
    /// The column to summarise. Without a column, count counts rows.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column"))]
    column: String,
    /// The result's name.
    #[schemars(extend("x-unset" = "Named after the function and the column"))]
    name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Function {
    /// The total.
    Sum,
    /// The number of values that are not NULL.
    Count,
    /// The number of distinct values.
    CountDistinct,
    /// The mean.
    Avg,
    /// The least value.
    Min,
    /// The greatest value.
    Max,
    /// The middle value.
    Median,
    /// The standard deviation of a sample.
    Stddev,
    /// The variance of a sample.
    Variance,
}

impl StepType for GroupBy {
    const INFO: Info = Info { layer: Layer::Gold, ..super::info("GROUP_BY", "Group By", "group", super::ONE_INPUT) };
    const KEYWORDS: &str = "aggregate, sum, count, total";
    const ALIASES: &[&str] = &["AGGREGATE"];
    const SUBTITLE: &str = "group_by";

    fn bind(self, binder: &mut Binder) -> Bound {
        let input = binder.input();
        let groups = binder.columns("group_by", &input, &self.group_by);
        let mut outputs = input.outputs_named(&groups);
        for (index, summary) in self.aggregates.iter().enumerate() {
            let at = |key: &str| format!("aggregates[{index}].{key}");
            let function = json!(summary.function).as_str().unwrap_or_default().to_owned();
            let (column, sql) = match (summary.column.as_str(), summary.function) {
                ("" | "*", Function::Count) => (None, "count(*)".to_owned()),
                ("", _) => {
                    binder.report(&at("column"), Problem::error(format!("{function} needs a column.")));
                    continue;
                }
                (named, chosen) => {
                    let Some(column) = binder.column(&at("column"), &input, named) else { continue };
                    (
                        Some(column),
                        if chosen == Function::CountDistinct {
                            "count(DISTINCT $COLUMN)".into()
                        } else {
                            format!("{function}($COLUMN)")
                        },
                    )
                }
            };
            let default_name = column.as_ref().map_or(function.clone(), |column| format!("{function}_{column}"));
            let name = summary.name.as_ref().and_then(|name| binder.column_name(name)).unwrap_or(default_name);
            let values = input.column(&column.unwrap_or_default());
            let value = binder.own_sql(|binder| binder.template(&at("column"), &name, values, &sql));
            outputs.push(Output::new(name, value));
        }
        // The marks point into SQL that the user never typed.
        binder.problems.iter_mut().for_each(Problem::unmark);
        if self.group_by.is_empty() && self.aggregates.is_empty() {
            binder.report(
                "aggregates",
                Problem::error("The step has no columns.").cure("Choose columns to group by, or add an aggregate."),
            );
        }
        input.select(outputs).group_by(input.columns(&groups)).finish().into()
    }
}
