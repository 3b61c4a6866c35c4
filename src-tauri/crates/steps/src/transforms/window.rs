use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tutti_model::Problem;
use tutti_sql::bind::Scope;
use tutti_sql::{Output, Relation, Source};

use crate::step::StepType;
use crate::{Binder, Bound, Info};

/// Adds ranks, running totals, moving averages and values of other rows.
///
/// The step outputs every input row, with a new column for each function. NULL keys form one partition, and NULLs sort
/// last. Rank and Dense rank give tied rows the same number. For the other functions the remaining columns break ties,
/// so every platform and every run gives the same rows.
#[derive(Deserialize, JsonSchema)]
pub struct Window {
    /// The columns that divide the rows into partitions. If not set, all rows form one partition.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column"))]
    partition_by: Vec<String>,
    /// The order of the rows in a partition.
    #[serde(default)]
    order_by: Vec<SortKey>,
    /// The rows that Sum, Avg, Min, Max and Count are computed over.
    #[schemars(extend("x-unset" = "Running, or the whole partition if there is no order"))]
    frame: Option<Frame>,
    /// The number of rows before the current row in a moving frame.
    #[serde(default)]
    #[schemars(title = "Rows before", extend("x-when" = {"frame": ["moving"]}))]
    preceding: u32,
    /// The number of rows after the current row in a moving frame.
    #[serde(default)]
    #[schemars(title = "Rows after", extend("x-when" = {"frame": ["moving"]}))]
    following: u32,
    /// What to compute for each row.
    functions: Vec<Computed>,
}

#[derive(Deserialize, JsonSchema)]
struct SortKey {
    /// A column of the input.
    #[schemars(extend("x-widget" = "column"))]
    column: String,
    /// Sort in descending order.
    #[serde(default)]
    descending: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Frame {
    /// From the partition's first row to the current row.
    Running,
    /// The current row, and a number of rows before and after it.
    Moving,
    /// All rows of the partition.
    #[schemars(title = "Whole partition")]
    Partition,
}

#[derive(Deserialize, JsonSchema)]
struct Computed {
    /// The window function.
    function: Function,
    /// The column that the function reads. Without a column, Count counts rows.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column", "x-when" = {"function": ["sum", "avg", "min", "max", "count", "lag", "lead", "first", "last"]}))]
    column: String,
    /// The offset in rows for Lag and Lead, or the number of groups for Ntile.
    #[schemars(title = "Number", extend("x-unset" = "1 row, or 4 groups", "x-when" = {"function": ["lag", "lead", "ntile"]}))]
    n: Option<u32>,
    /// The new column's name.
    #[schemars(extend("x-unset" = "Named after the function and the column"))]
    name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Function {
    /// The row's position, from 1.
    RowNumber,
    /// The position, shared by ties, with gaps after them.
    Rank,
    /// The position, shared by ties, with no gaps.
    DenseRank,
    /// The number of the row's group, when the rows are split into equal groups.
    Ntile,
    /// The total in the frame.
    Sum,
    /// The mean in the frame.
    Avg,
    /// The least value in the frame.
    Min,
    /// The greatest value in the frame.
    Max,
    /// The number of values in the frame that are not NULL.
    Count,
    /// The value in an earlier row.
    Lag,
    /// The value in a later row.
    Lead,
    /// The value in the partition's first row.
    First,
    /// The value in the partition's last row.
    Last,
}

const WHOLE: &str = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";

/// The columns that the window's SQL reads, under names that need no quotes and hold no variable.
struct Columns<'a> {
    input: &'a Source,
    named: Vec<Output>,
}

impl Columns<'_> {
    fn sql(&mut self, column: &str) -> String {
        let name = format!("column_{}", self.named.len());
        self.named.push(Output::new(&name, self.input.column(column)));
        name
    }
}

fn clause(words: &str, keys: &[String]) -> String {
    if keys.is_empty() { String::new() } else { format!("{words} {}", keys.join(", ")) }
}

impl StepType for Window {
    const INFO: Info = super::info("WINDOW", "Window", "panel-top", super::ONE_INPUT);
    const KEYWORDS: &str = "rank, row number, running total, moving average, lag, lead, over";
    const SUBTITLE: &str = "functions";

    fn bind(self, binder: &mut Binder) -> Bound {
        let input = binder.input();
        let (mut columns, mut outputs) = (Columns { input: &input, named: Vec::new() }, input.outputs());
        let mut keys = binder.columns("partition_by", &input, &self.partition_by);
        let partition = clause("PARTITION BY", &Vec::from_iter(keys.iter().map(|key| columns.sql(key))));
        let mut order = Vec::new();
        for (index, key) in self.order_by.iter().enumerate() {
            let Some(name) = binder.column(&format!("order_by[{index}].column"), &input, &key.column) else { continue };
            order.push(columns.sql(&name) + if key.descending { " DESC" } else { "" });
            keys.push(name);
        }
        let ties = input.relation.names().filter(|name| !keys.iter().any(|key| key == name));
        let strict = Vec::from_iter(order.iter().cloned().chain(ties.map(|name| columns.sql(name))));
        let (order, strict, frame) = (clause("ORDER BY", &order), clause("ORDER BY", &strict), self.frame(binder));
        let mut is_ordered = false;
        for (index, computed) in self.functions.iter().enumerate() {
            use Function::*;
            let at = |key: &str| format!("functions[{index}].{key}");
            let function = json!(computed.function).as_str().unwrap_or_default().to_owned();
            let column = match (computed.function, computed.column.as_str()) {
                (RowNumber | Rank | DenseRank | Ntile, _) | (Count, "" | "*") => None,
                (_, "") => {
                    binder.report(&at("column"), Problem::error(format!("{function} needs a column.")));
                    continue;
                }
                (_, named) => match binder.column(&at("column"), &input, named) {
                    None => continue,
                    found => found,
                },
            };
            let value = column.as_ref().map_or("*".into(), |column| columns.sql(column));
            let (call, window) = match computed.function {
                Rank | DenseRank => (format!("{function}()"), Some(order.clone())),
                RowNumber => (format!("{function}()"), Some(strict.clone())),
                Ntile => (format!("ntile({})", computed.n.unwrap_or(4)), Some(strict.clone())),
                Lag | Lead => (format!("{function}({value}, {})", computed.n.unwrap_or(1)), Some(strict.clone())),
                First | Last => (format!("{function}_value({value})"), Some(format!("{strict} {WHOLE}"))),
                _ => (format!("{function}({value})"), frame.as_ref().map(|frame| format!("{strict} {frame}"))),
            };
            is_ordered |= window.is_some();
            let usual = column.map_or(function.clone(), |column| format!("{function}_{column}"));
            let name = computed.name.as_ref().and_then(|name| binder.column_name(name)).unwrap_or(usual);
            let sql = format!("{call} OVER ({partition} {})", window.unwrap_or_default());
            let scope = Scope { merged: &columns.named, ..Scope::of(std::slice::from_ref(&input)) };
            outputs.push(Output::new(
                &name,
                binder.own_sql(|binder| binder.expression(&at("function"), &name, &scope, &sql)),
            ));
        }
        // The marks point into SQL that the user never typed.
        binder.problems.iter_mut().for_each(Problem::unmark);
        if is_ordered && self.order_by.is_empty() {
            let problem = Problem::error("The result depends on the order of the rows, and none is given.");
            binder.report("order_by", problem.cure("Add a column to order by."));
        }
        Relation { open: input.relation.open, ..input.select(outputs).finish() }.into()
    }
}

impl Window {
    /// The frame's SQL. `None` for the whole partition, which needs no order.
    fn frame(&self, binder: &mut Binder) -> Option<String> {
        let Window { preceding, following, .. } = self;
        let usual = if self.order_by.is_empty() { Frame::Partition } else { Frame::Running };
        let frame = self.frame.unwrap_or(usual);
        match (frame == Frame::Moving, *preceding > 0 || *following > 0) {
            (true, false) => {
                let problem = Problem::error("The moving frame has only the row itself.");
                binder.report("preceding", problem.cure("Set preceding or following."));
            }
            (false, true) => {
                let problem = Problem::error("Only a moving frame has a number of rows.");
                binder.report("frame", problem.cure("Set frame to moving.").suggesting("frame", "moving"));
            }
            _ => {}
        }
        match frame {
            Frame::Running => Some("ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW".into()),
            Frame::Moving => Some(format!("ROWS BETWEEN {preceding} PRECEDING AND {following} FOLLOWING")),
            Frame::Partition => None,
        }
    }
}
