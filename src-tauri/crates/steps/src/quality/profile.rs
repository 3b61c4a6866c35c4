use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::quality::{ColumnProfile, Finding, Profile};
use tutti_model::{DataType, Problem};
use tutti_sql::convert::widen;
use tutti_sql::extraction::{Extraction, Mark};
use tutti_sql::{Expr, Output, Relation, Select, SetKind, Source};

use super::measure::{halving, measure_in_little_memory};
use crate::load::{Read, ReadSettings, rows_of};
use crate::step::StepType;
use crate::{Binder, Bound, Done, ExecutionMode, Info, Lifetime, Queries, StepContext, SubTask};

const BARS: u32 = 10;
const COMMONEST: u64 = 5;
/// Past this, grouping a column again costs more than all the rest.
const MOST_DISTINCT: u64 = 100_000;
const COLUMNS_AT_ONCE: usize = 40;
const SHOWN_BYTES: usize = 200;

/// Records each column's type, NULLs, distinct values, range, mean, most common values and histogram.
///
/// The step profiles its input and passes the rows on, or profiles the listed tables. The log shows what has changed
/// since the previous run. See [Data quality](quality.md).
#[derive(Deserialize, JsonSchema)]
pub struct ProfileStep {
    /// The connection of the tables, if it is not the job's.
    #[schemars(extend("x-widget" = "connection", "x-unset" = "The job's"))]
    connection: Option<String>,
    /// The tables to profile, if the step has no input.
    #[serde(default)]
    #[schemars(extend("x-widget" = "table"))]
    tables: Vec<String>,
    /// The columns to profile. If not set, all columns are profiled.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column", "x-unset" = "All"))]
    columns: Vec<String>,
}

fn shortened(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(SHOWN_BYTES));
    text
}

/// Counts, range and mean, in one pass.
fn summarise(queries: &dyn Queries, rows: &Source, names: &[String]) -> Result<Profile, Problem> {
    let aggregates = |value: Expr| {
        let is_ordered =
            value.is(|kind| kind.is_number() || kind.is_dated() || kind.is_text() || kind == DataType::Time);
        let of = |name, argument: Expr, data_type| Expr::aggregate(name, [argument], data_type);
        [
            Some(of("count", value.clone(), Some(DataType::BigInt))),
            (!value.is(|kind| kind == DataType::Json)).then(|| Expr::count_distinct(value.clone())),
            is_ordered.then(|| of("min", value.clone(), value.data_type)),
            is_ordered.then(|| of("max", value.clone(), value.data_type)),
            value
                .is(DataType::is_number)
                .then(|| of("avg", widen(value.clone(), DataType::Double), Some(DataType::Double))),
        ]
    };
    let wanted: Vec<[Option<Expr>; 5]> = rows.columns(names).into_iter().map(aggregates).collect();
    let all: Vec<Expr> = [Expr::count_rows()].into_iter().chain(wanted.iter().flatten().flatten().cloned()).collect();
    let mut measured = measure_in_little_memory(queries, rows, &all)?.into_iter();
    let total = measured
        .next()
        .unwrap_or(Ok(None))
        .map_err(|why| Problem::error(why).outside())?
        .and_then(|count| count.parse().ok())
        .unwrap_or(0);
    let column = |(name, wanted): (&String, [Option<Expr>; 5])| {
        let mut error = None;
        let [count, distinct, minimum, maximum, mean] =
            wanted.map(|wanted| wanted.and_then(|_| measured.next()?.map_err(|why| error = Some(why)).ok()?));
        ColumnProfile {
            name: name.clone(),
            data_type: rows.column(name).data_type.map(String::from).unwrap_or_default(),
            nulls: count.and_then(|count| count.parse().ok()).map(|count: u64| u64::saturating_sub(total, count)),
            distinct: distinct.and_then(|count| count.parse().ok()),
            minimum: minimum.map(shortened),
            maximum: maximum.map(shortened),
            mean: mean.and_then(|mean| mean.parse().ok()).filter(|mean: &f64| mean.is_finite()),
            error,
            ..ColumnProfile::default()
        }
    };
    Ok(Profile { rows: total, columns: names.iter().zip(wanted).map(column).collect(), drift: Vec::new() })
}

/// In one pass, as the rows from each bar's edge on.
fn add_histograms(queries: &dyn Queries, rows: &Source, profile: &mut Profile) -> Result<(), Problem> {
    let edges = |column: &ColumnProfile| {
        let data_type = rows.column(&column.name).data_type.filter(|kind| kind.is_number() || kind.is_dated())?;
        let [first, last] = [&column.minimum, &column.maximum].map(|text| Mark::parse(text.as_ref()?, data_type).ok());
        let inner = first
            .as_ref()?
            .bounds_to(&last?, BARS)
            .into_iter()
            .filter(|edge| first.as_ref().is_some_and(|first| edge.compare(first).is_gt()));
        Some(inner.collect::<Vec<Mark>>())
    };
    let all: Vec<Option<Vec<Mark>>> = profile.columns.iter().map(edges).collect();
    let from = |column: &ColumnProfile, edge: &Mark| {
        Expr::aggregate(
            "count",
            [Expr::integer(1).only_if(Expr::test(">=", [rows.column(&column.name), edge.expr()]))],
            DataType::BigInt,
        )
    };
    let counts: Vec<Expr> = profile
        .columns
        .iter()
        .zip(&all)
        .flat_map(|(column, edges)| edges.iter().flatten().map(move |edge| from(column, edge)))
        .collect();
    let mut measured = measure_in_little_memory(queries, rows, &counts)?.into_iter();
    for (column, edges) in profile.columns.iter_mut().zip(all).filter_map(|(column, edges)| Some((column, edges?))) {
        let counts: Vec<Option<u64>> =
            measured.by_ref().take(edges.len()).map(|count| count.ok()??.parse().ok()).collect();
        let counts: Option<Vec<u64>> =
            [column.nulls.map(|nulls| profile.rows - nulls)].into_iter().chain(counts).chain([Some(0)]).collect();
        let labels = column.minimum.clone().into_iter().chain(edges.into_iter().map(|edge| edge.text));
        column.histogram =
            labels.zip(counts.unwrap_or_default().windows(2).map(|pair| pair[0].saturating_sub(pair[1]))).collect();
    }
    Ok(())
}

fn add_commonest(queries: &dyn Queries, rows: &Source, profile: &mut Profile) -> Result<(), Problem> {
    let (total, is_binary) =
        (profile.rows, |column: &ColumnProfile| rows.column(&column.name).data_type == Some(DataType::Binary));
    let repeats = |column: &&mut ColumnProfile| {
        !is_binary(column)
            && column
                .distinct
                .zip(column.nulls)
                .is_some_and(|(distinct, nulls)| distinct <= MOST_DISTINCT && distinct + nulls < total)
    };
    let mut columns: Vec<&mut ColumnProfile> = profile.columns.iter_mut().filter(repeats).collect();
    let top = |(position, name): (usize, &String)| {
        let value = rows.column(name);
        let outputs = [
            ("position", Expr::integer(position as i64)),
            ("value", widen(value.clone(), DataType::TEXT)),
            ("rows", Expr::count_rows()),
        ];
        let groups = rows
            .select(outputs.map(|(name, expr)| Output::new(name, expr)).into())
            .filter(value.clone().is_not_null())
            .group_by(vec![value])
            .finish()
            .aliased("groups");
        Select {
            order_by: vec![groups.column("rows").descending(), groups.column("value").ascending()],
            ..groups.select_all().limit(COMMONEST)
        }
        .finish()
    };
    let ask = &mut |names: &[String]| {
        let mut found = vec![Vec::new(); names.len()];
        for row in queries
            .fetch_in_little_memory(
                &Relation::set(SetKind::Union, true, names.iter().enumerate().map(top).collect()),
                usize::MAX,
            )?
            .rows
        {
            let number = |index: usize| row[index].as_ref().and_then(|text| text.parse::<u64>().ok()).unwrap_or(0);
            found[number(0) as usize].push((shortened(row[1].clone().unwrap_or_default()), number(2)));
        }
        found.iter_mut().for_each(|values| values.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0))));
        Ok(found)
    };
    for some in columns.chunks_mut(COLUMNS_AT_ONCE) {
        let found = halving(&Vec::from_iter(some.iter().map(|column| column.name.clone())), ask)?;
        some.iter_mut().zip(found).for_each(|(column, values)| {
            column.commonest = values.map_err(|why| column.error = Some(why)).unwrap_or_default()
        });
    }
    Ok(())
}

/// A column that the rows lack is left out, since it may be meant for another table.
fn run(context: &StepContext, subject: &str, rows: &Relation, wanted: &[String]) -> Result<(), Problem> {
    let is_wanted =
        |name: &&str| wanted.is_empty() || wanted.iter().any(|own| tutti_model::names::same_ignoring_case(own, name));
    let (names, rows) = (Vec::from_iter(rows.names().filter(is_wanted).map(str::to_owned)), rows.aliased("profiled"));
    let mut profile = summarise(context.queries, &rows, &names)?;
    add_histograms(context.queries, &rows, &mut profile)?;
    add_commonest(context.queries, &rows, &mut profile)?;
    context.findings.record(subject, vec![("profile".into(), Finding::Profile(profile))])
}

/// A table on a platform is profiled there. Any other is copied to the job's.
fn of_table(context: &StepContext, table: &Extraction, columns: &[String]) -> Result<(), Problem> {
    let subject = format!("{}: {}", table.connection, table.described.name);
    if table.vendor.platform().is_none() {
        let copy = context.sources.extract(table, 1, Lifetime::Step)?.rows;
        return run(context, &subject, &copy, columns);
    }
    let bind = |binder: &mut Binder| {
        let rows = binder
            .ok("tables", binder.catalog.table(&table.described.name))
            .map_or_else(Relation::unknown, |found| found.relation());
        let (subject, columns) = (subject.clone(), columns.to_vec());
        Bound::effect(Relation::nothing(), move |context| {
            run(context, &subject, &rows, &columns).map(|()| Done { rows: 0, output: Relation::nothing() })
        })
    };
    context
        .subtasks
        .delegate(SubTask { connection: Some(table.connection.clone()), ..SubTask::default() }, &bind)
        .map(drop)
}

impl StepType for ProfileStep {
    const INFO: Info = super::info("PROFILE", "Profile", "chart-column", (0, 1));
    const KEYWORDS: &str = "statistics, summary, distribution, nulls, explore";
    const ALIASES: &[&str] = &["METAPROFILE"];
    const SUBTITLE: &str = "tables";
    const ONLY_MEASURES: bool = true;

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        binder.exactly_one(&[("from", !binder.inputs.is_empty()), ("tables", !self.tables.is_empty())]);
        let (input, peer) = (binder.inputs.first().cloned(), binder.peer(self.connection.as_deref()));
        let mut table = |name: &String| {
            Read::new("tables", binder.origin_table("tables", name)?).bind(
                binder,
                peer.as_ref()?,
                &ReadSettings { cut_nanoseconds: Some(true), ..ReadSettings::default() },
            )
        };
        let tables: Vec<Extraction> = self.tables.iter().filter_map(&mut table).collect();
        let every = Relation {
            open: tables.iter().any(|table| rows_of(table).open),
            columns: tables
                .iter()
                .flat_map(|table| table.columns.clone())
                .map(|column| (column.name.clone(), column))
                .collect::<indexmap::IndexMap<_, _>>()
                .into_values()
                .collect(),
            ..Relation::unknown()
        };
        let columns = binder.columns("columns", &input.clone().unwrap_or(every.aliased("tables")), &self.columns);
        let output = input.map_or_else(Relation::nothing, |input| input.relation);
        let bound = Bound::effect(output.clone(), move |context| {
            let output = match context.mode {
                ExecutionMode::Preview => output,
                _ if tables.is_empty() => super::settled(context.queries, &output)
                    .and_then(|rows| run(context, "input", &rows, &columns).map(|()| rows))?,
                _ => tables.iter().try_for_each(|table| of_table(context, table, &columns)).map(|()| output)?,
            };
            Ok(Done { rows: 0, output })
        });
        Bound { is_row_by_row: true, ..bound }
    }
}
