use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tutti_model::quality::Finding;
use tutti_model::{DataType, Problem, Settings};
use tutti_sql::{Expr, Output, Source};

use super::measure::measure;
use crate::step::{StepType, yes};
use crate::{Binder, Bound, Done, Info, StepContext};

/// Records metrics for its input, and for the table that those rows are written to.
///
/// The input passes through unchanged. A metric that cannot be computed is recorded as such and does not fail the step.
/// See [Data quality](quality.md).
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Metrics {
    /// Metrics from the project's catalog. If not set, all metrics are computed.
    #[serde(default)]
    #[schemars(extend("x-widget" = "metric", "x-unset" = "All"))]
    metrics: Vec<String>,
    /// The columns to measure. If not set, each metric measures every column that it applies to.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column", "x-unset" = "All that a metric applies to"))]
    columns: Vec<String>,
    /// The columns that identify a row, for the duplicate_keys metric. If not set, the input's keys are used.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column", "x-unset" = "The input's keys"))]
    keys: Vec<String>,
    /// Measure the input.
    #[serde(default = "yes")]
    run_source: bool,
    /// Measure the table that a later step writes these rows to, after that write.
    #[serde(default)]
    run_target: bool,
}

/// A metric in the catalog.
#[derive(Deserialize, JsonSchema)]
pub struct Metric {
    /// What the metric measures.
    #[serde(rename = "description")]
    _description: Option<String>,
    /// An aggregate expression. If it uses $COLUMN, it is computed for each column. $NOW is the run's start time.
    #[schemars(extend("x-widget" = "multiline", "x-example" = "count(CASE WHEN $COLUMN < 0 THEN 1 END)"))]
    expression: String,
    /// The columns that the metric applies to.
    #[serde(default)]
    applies_to: Suits,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Suits {
    /// Every column.
    #[default]
    All,
    /// Numbers, dates, timestamps and text.
    Ordered,
    /// Numbers.
    Numbers,
    /// Dates and timestamps.
    Dates,
    /// Text.
    Text,
    /// The metric is computed over the distinct keys, and $COLUMN is the number of rows with each key.
    Keys,
}

/// The metrics that every catalog starts with.
pub fn built_in_metrics() -> IndexMap<String, Settings> {
    let all = [
        ("row_count", "The rows.", "count(*)", "all"),
        ("null_count", "The NULLs.", "count(*) - count($COLUMN)", "all"),
        ("distinct_count", "The different values.", "count(DISTINCT $COLUMN)", "ordered"),
        ("duplicate_keys", "The rows whose key an earlier row has.", "coalesce(sum($COLUMN - 1), 0)", "keys"),
        ("minimum", "The least value.", "min($COLUMN)", "ordered"),
        ("maximum", "The greatest value.", "max($COLUMN)", "ordered"),
        ("sum", "The total.", "sum($COLUMN)", "numbers"),
        (
            "freshness",
            "The seconds since the latest value.",
            "date_diff('second', CAST(max($COLUMN) AS TIMESTAMP), CAST('$NOW' AS TIMESTAMP))",
            "dates",
        ),
    ];
    let entry = |(name, description, expression, applies_to): (&str, &str, &str, &str)| {
        let settings = [("description", description), ("expression", expression), ("applies_to", applies_to)];
        (name.to_owned(), settings.into_iter().map(|(key, value)| (key.to_owned(), json!(value))).collect())
    };
    all.into_iter().map(entry).collect()
}

/// Aggregates of some rows, by their names. One that cannot be bound has the reason.
type Pass = (Source, Vec<(String, Result<Expr, String>)>);

fn aggregate(binder: &Binder, rows: &Source, column: Expr, metric: &Metric) -> Result<Expr, String> {
    let (inputs, mut variables) = ([rows.clone()], binder.variables.clone());
    variables.set("NOW", binder.started_at);
    let mut own = Binder {
        inputs: &inputs,
        variables: &variables,
        problems: Vec::new(),
        write_target: None,
        accesses: None,
        references: None,
        ..*binder
    };
    let value = own.template("metrics", "", column, &metric.expression);
    match own.problems.iter().find(|problem| problem.is_error()) {
        Some(problem) => Err(problem.cause.clone()),
        None if !value.has_aggregate || value.ungrouped_column(&[]).is_some() => {
            Err("The expression is not an aggregate of all the rows.".into())
        }
        None if value.data_type.is_none() => Ok(tutti_sql::convert::widen(value, DataType::TEXT)),
        None => Ok(value),
    }
}

impl Metrics {
    fn passes(&self, binder: &mut Binder) -> [Pass; 2] {
        let (rows, mut catalog) = (binder.input(), built_in_metrics());
        catalog.extend(binder.catalog.catalogs().metrics.clone());
        let own = |is_wanted: fn(&tutti_model::Column) -> bool| {
            Vec::from_iter(
                rows.relation.columns.iter().filter(|column| is_wanted(column)).map(|column| column.name.clone()),
            )
        };
        let columns =
            if self.columns.is_empty() { own(|_| true) } else { binder.columns("columns", &rows, &self.columns) };
        let keys =
            if self.keys.is_empty() { own(|column| column.key) } else { binder.columns("keys", &rows, &self.keys) };
        let groups = rows
            .select(vec![Output::new("rows", Expr::count_rows())])
            .group_by(rows.columns(&keys))
            .finish()
            .aliased("keys");
        let (mut of_rows, mut of_keys) = (Vec::new(), Vec::new());
        for name in if self.metrics.is_empty() { catalog.keys().cloned().collect() } else { self.metrics.clone() } {
            let Some((name, metric)) = binder.listed::<Metric>("metrics", &catalog, &name) else { continue };
            let suits = |column: &&String| {
                rows.column(column).is(|kind| match metric.applies_to {
                    Suits::Ordered => kind.is_number() || kind.is_dated() || kind.is_text(),
                    Suits::Numbers => kind.is_number(),
                    Suits::Dates => kind.is_dated(),
                    Suits::Text => kind.is_text(),
                    Suits::All | Suits::Keys => true,
                })
            };
            match metric.applies_to {
                Suits::Keys if keys.is_empty() && self.metrics.is_empty() => {}
                Suits::Keys if keys.is_empty() => of_keys.push((name, Err("The rows have no keys. Set keys.".into()))),
                Suits::Keys => of_keys.push((name, aggregate(binder, &groups, groups.column("rows"), &metric))),
                _ if !metric.expression.contains("COLUMN") => {
                    of_rows.push((name, aggregate(binder, &rows, Expr::null(None), &metric)))
                }
                _ => of_rows.extend(columns.iter().filter(suits).map(|column| {
                    (format!("{name}({column})"), aggregate(binder, &rows, rows.column(column), &metric))
                })),
            }
        }
        let unbound = of_rows
            .iter()
            .chain(&of_keys)
            .filter_map(|(name, value)| Some(format!("{name} cannot be computed. {}", value.as_ref().err()?)));
        unbound
            .take(5)
            .filter(|_| !rows.relation.open)
            .for_each(|cause| binder.report("metrics", Problem::warning(cause)));
        [(rows, of_rows), (groups, of_keys)]
    }
}

fn run(context: &StepContext, subject: &str, passes: &[Pass]) -> Result<(), Problem> {
    let mut findings = Vec::new();
    for (rows, metrics) in passes {
        let mut measured = measure(
            context.queries,
            rows,
            &Vec::from_iter(metrics.iter().filter_map(|(_, value)| value.clone().ok())),
        )?
        .into_iter();
        for (name, value) in metrics {
            let outcome = value.clone().and_then(|_| measured.next().unwrap_or(Ok(None)));
            if let Err(why) = &outcome {
                context.log.info(format!("{name} of the {subject} cannot be computed. {why}"));
            }
            findings.push((
                name.clone(),
                Finding::Metric { error: outcome.clone().err(), value: outcome.unwrap_or_default() },
            ));
        }
    }
    context.findings.record(subject, findings)
}

impl StepType for Metrics {
    const INFO: Info = super::info("SQL_METRICS", "SQL metrics", "gauge", (1, 1));
    const KEYWORDS: &str = "measure, monitor, trend, anomaly, quality";
    const ALIASES: &[&str] = &["SQLMETRICS"];
    const SUBTITLE: &str = "metrics";
    const ONLY_MEASURES: bool = true;

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        if !self.run_source && !self.run_target {
            binder.report("run_source", Problem::error("Nothing is measured.").cure("Set run_source or run_target."));
        }
        let (input, passes, run_source) = (binder.input().relation, self.passes(binder), self.run_source);
        let bound = Bound::effect(input.clone(), move |context| {
            if run_source && context.mode != crate::ExecutionMode::Preview {
                run(context, "source", &passes)?;
            }
            Ok(Done { rows: 0, output: input })
        });
        let of_target = self.run_target.then_some(move |binder: &mut Binder| {
            // The table may have other names.
            let table = binder.input().relation;
            let present = |names: &[String]| {
                Vec::from_iter(
                    names
                        .iter()
                        .filter(|name| table.names().any(|own| tutti_model::names::same_ignoring_case(own, name)))
                        .cloned(),
                )
            };
            let passes =
                Metrics { columns: present(&self.columns), keys: present(&self.keys), ..self.clone() }.passes(binder);
            Bound::effect(table.clone(), move |context| {
                run(context, "target", &passes).map(|()| Done { rows: 0, output: table })
            })
        });
        Bound { after_write: of_target.map(|bind| Arc::new(bind) as _), is_row_by_row: true, ..bound }
    }
}
