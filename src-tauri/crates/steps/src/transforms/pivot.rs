use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::run::RowCounts;
use tutti_model::{Column, DataType, Problem, names};
use tutti_sql::bind::{Scope, check_grouping};
use tutti_sql::convert::{self, Place};
use tutti_sql::{Change, Dialect, Expr, Output, Relation, Removal, Select, Source, Table};

use crate::step::StepType;
use crate::write::{self, Target};
use crate::{Binder, Bound, Done, ExecutionMode, Info, Lifetime, Queries, StepContext};

/// Turns the values of a column into columns.
///
/// The values are looked up on each run, and the new columns are in sorted order. Each column is named with the prefix
/// and the value. The column for NULL is named `null`, and a number is added to names that collide. A cell with no
/// input rows holds the aggregate's result for no rows, such as NULL for a sum or 0 for a count.
#[derive(Deserialize, JsonSchema)]
pub struct Pivot {
    /// The columns that identify an output row. If not set, the input's key columns are used.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column", "x-unset" = "The input's keys"))]
    keys: Vec<String>,
    /// The column or expression whose values become columns.
    #[schemars(extend("x-widget" = "expression"))]
    pivot: String,
    /// The column or expression that fills the cells.
    #[schemars(extend("x-widget" = "expression"))]
    value: String,
    /// An aggregate's name, or SQL in which $COLUMN is the value, such as count(DISTINCT $COLUMN).
    #[serde(default = "sum")]
    aggregate: String,
    /// Text put before each new column's name.
    prefix: Option<String>,
    /// A table to write the result to. Its rows and columns are replaced on each run.
    #[schemars(extend("x-widget" = "table"))]
    table: Option<String>,
    /// The maximum number of new columns. The step fails if there are more values.
    #[serde(default = "usual_limit")]
    #[schemars(extend("x-advanced" = true))]
    max_columns: u32,
}

fn sum() -> String {
    "sum".into()
}

fn usual_limit() -> u32 {
    256
}

/// Helper columns, under names that no key is likely to have.
const VALUE: &str = "#pivot value";
const SLOT: &str = "#pivot slot";
const CELL: &str = "#pivot cell";

struct Plan {
    keys: Vec<String>,
    /// One row for each cell that has input rows.
    cells: Relation,
    /// One row: the aggregate of no rows.
    empty: Relation,
    prefix: String,
    max_columns: usize,
    table: Option<Table>,
    dialect: &'static dyn Dialect,
}

impl StepType for Pivot {
    const INFO: Info = super::info("PIVOT", "Pivot", "table-properties", super::ONE_INPUT);
    const KEYWORDS: &str = "crosstab, transpose, wide, rows to columns";
    const SUBTITLE: &str = "pivot";

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let input = binder.input();
        let mut keys = binder.columns("keys", &input, &self.keys);
        if self.keys.is_empty() {
            keys.extend(input.relation.columns.iter().filter(|column| column.key).map(|column| column.name.clone()));
            if keys.is_empty() && !input.relation.open {
                binder.report(
                    "keys",
                    Problem::error("The pivot has no keys.")
                        .cure("Choose them here, or on the Table step that the rows come from."),
                );
            }
        }
        let (pivot, value) =
            (row_value(binder, "pivot", &input, &self.pivot), row_value(binder, "value", &input, &self.value));
        let is_name = self.aggregate.trim().chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let name = self.aggregate.trim();
        let cell = match is_name.then(|| format!("{name}($COLUMN)")) {
            Some(call) => binder.own_sql(|binder| binder.template("aggregate", "", value, &call)),
            None => binder.template("aggregate", "", value, &self.aggregate),
        };
        if cell.has_window || (!cell.has_aggregate && !binder.problems.iter().any(Problem::is_error)) {
            binder.report(
                "aggregate",
                Problem::error("This is not an aggregate.").cure("Write one such as sum or count($COLUMN)."),
            );
        }
        binder.ok("aggregate", check_grouping(&cell, &[]));
        let groups: Vec<Expr> =
            input.columns(&keys).into_iter().chain([pivot.clone()]).filter(|key| !key.is_constant).collect();
        let slot =
            Expr::aggregate("dense_rank", [], DataType::BigInt).over(Vec::new(), vec![pivot.clone().ascending()], None);
        let helpers = vec![Output::new(VALUE, pivot), Output::new(SLOT, slot), Output::new(CELL, cell.clone())];
        let plan = Plan {
            cells: input.select([input.outputs_named(&keys), helpers].concat()).group_by(groups).finish(),
            empty: input.select(vec![Output::new(CELL, cell)]).filter(Expr::boolean(false)).finish(),
            prefix: binder.optional_text("prefix", &self.prefix).unwrap_or_default(),
            max_columns: self.max_columns as usize,
            table: self.table.and_then(|table| Target::find(binder, "table", &table, true)),
            dialect: binder.dialect,
            keys,
        };
        let known: Vec<Column> =
            plan.keys.iter().map(|key| Column { key: true, ..Column::new(key, input.column(key).data_type) }).collect();
        let writes = plan.table.as_ref().map(|table| Table::new(table.name.clone(), tutti_sql::TableKind::Unknown));
        Bound {
            writes,
            finds_columns: true,
            ..Bound::effect(Relation { columns: known.into(), ..Relation::unknown() }, move |context| plan.run(context))
        }
    }
}

/// A column's bare name, however it is spelled, or else an expression.
fn row_value(binder: &mut Binder, setting: &str, input: &Source, text: &str) -> Expr {
    let name = binder.followed(setting, &input.relation, text);
    if input.relation.names().any(|known| known == name) {
        return input.column(&name);
    }
    let value = binder.expression(setting, "", &Scope::of(std::slice::from_ref(input)), text);
    if value.has_aggregate || value.has_window {
        binder.report(
            setting,
            Problem::error("This looks at one row at a time, so it cannot have an aggregate or a window."),
        );
    }
    value
}

impl Plan {
    fn run(self, context: &StepContext) -> Result<Done, Problem> {
        let cells = context.queries.stage(&self.cells, Lifetime::Step)?.rows.aliased("cells");
        let outputs = [cells.outputs_named(&self.keys), self.value_columns(context.queries, &cells)?].concat();
        let rows = cells.select(outputs).group_by(cells.columns(&self.keys)).finish();
        self.dialect.features().check_columns(&rows.columns).map_err(|problem| problem.at("pivot").outside())?;
        let Some(old) = self.table else {
            return context
                .queries
                .stage(&rows, Lifetime::Run)
                .map(|staged| Done { rows: staged.count, output: staged.rows });
        };
        let column =
            |column: &Column| self.dialect.new_column(&column.name, column.data_type.unwrap_or(DataType::TEXT));
        let table = Table { columns: rows.columns.iter().map(column).collect(), ..old.clone() };
        let is_same = table
            .relation()
            .columns
            .iter()
            .map(|new| (&new.name, new.data_type))
            .eq(old.columns.iter().map(|old| (&old.name, old.data_type)));
        let change = if is_same {
            Change::replace(&old, rows)
        } else {
            Change { remove: Removal::Columns(old.columns.clone()), ..Change::append(&table, rows) }
        };
        if let Some(other) = old.outer_references().next() {
            let cause = format!(
                "A foreign key of {} leads to {}, whose rows and columns a pivot replaces.",
                other.from, old.name
            );
            return Err(Problem::error(cause)
                .cure("Write the pivot's output with a Table step.")
                .at("table")
                .outside());
        }
        let removed = if old.exists() && context.mode == ExecutionMode::Run {
            write::count(context.queries, &old.relation())?
        } else {
            0
        };
        let published = context.tables.publish(change)?;
        context.log.add_counts(RowCounts::written(published.inserted, 0, removed));
        Ok(Done { rows: published.inserted, output: published.content })
    }

    fn value_columns(&self, queries: &dyn Queries, cells: &Source) -> Result<Vec<Output>, Problem> {
        let slot = cells.column(SLOT);
        let values = cells
            .select(vec![Output::new(VALUE, cells.column(VALUE))])
            .group_by(vec![slot.clone(), cells.column(VALUE)]);
        let values = Select { order_by: vec![slot.clone().ascending()], ..values.limit(self.max_columns as u64 + 1) };
        let values = queries.fetch(&values.finish(), self.max_columns)?;
        if values.more {
            return Err(Problem::error(format!("The pivot has more than {} values.", self.max_columns))
                .cure("Raise max_columns, or filter the input.")
                .at("max_columns")
                .outside());
        }
        let cell = cells.column(CELL);
        let empty = queries.fetch(&self.empty, 1)?.rows.pop().and_then(|mut row| row.pop()?);
        let empty = empty
            .zip(cell.data_type)
            .map(|(text, to)| convert::cast(Expr::text(text), to, Place { step: "", column: None }))
            .transpose()?;
        let mut taken: HashSet<String> = self.keys.iter().map(|key| key.to_lowercase()).collect();
        let column = |(index, row): (usize, &Vec<Option<String>>)| {
            let name = self.prefix.clone() + row[0].as_deref().unwrap_or("null");
            let name = names::unique(if name.is_empty() { "empty" } else { &name }, |candidate| {
                taken.contains(&candidate.to_lowercase())
            });
            taken.insert(name.to_lowercase());
            let is_here = Expr::test("=", [slot.clone(), Expr::integer(index as i64 + 1)]);
            let found = Expr::aggregate("max", [cell.clone().only_if(is_here.clone())], cell.data_type);
            let has_rows = Expr::aggregate("bool_or", [is_here], DataType::Boolean);
            Output::new(name, empty.clone().map_or(found.clone(), |empty| Expr::choose(has_rows, found, empty)))
        };
        Ok(values.rows.iter().enumerate().map(column).collect())
    }
}
