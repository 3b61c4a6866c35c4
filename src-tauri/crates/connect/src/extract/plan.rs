//! Cutting an extraction into queries that take every row once.

use tutti_model::{DataType, Problem};
use tutti_sql::TableColumn;
use tutti_sql::extraction::{Conditions, Extraction, Mark, Origin, Partitioning, enclosed};

use crate::traits::Database;

/// Below this, another connection costs more than it saves.
const AUTOMATIC_ROWS: u64 = 100_000;

pub struct Plan {
    /// One query for all of it.
    pub whole: Conditions,
    /// The same rows in pieces, or none if it is not worth cutting.
    pub pieces: Vec<Conditions>,
    pub estimate: Option<u64>,
}

/// The conditions of the delta. In the place of `$EXTRACT_CONDITION` its column may have another name, or two meanings.
pub fn of_delta(extraction: &Extraction, source: &mut dyn Database) -> Conditions {
    let outer: Vec<String> = extraction.delta_condition().into_iter().chain(extraction.delta_ceiling()).collect();
    let within = Conditions { inner: outer.clone(), outer: outer.clone() };
    let fits = !outer.is_empty() && extraction.origin.has_slot() && source.declared(&extraction.query(&within)).is_ok();
    if fits { within } else { Conditions { inner: Vec::new(), outer } }
}

pub fn plan(extraction: &Extraction, source: &mut dyn Database) -> Result<Plan, Problem> {
    let conditions = of_delta(extraction, source);
    let with = |condition: String, is_typed: bool| {
        let mut conditions = conditions.clone();
        let is_inner = is_typed && extraction.origin.has_slot();
        if is_inner { &mut conditions.inner } else { &mut conditions.outer }.push(condition);
        conditions
    };
    let any = |typed: &[String]| typed.iter().map(|typed| enclosed(typed)).collect::<Vec<_>>().join(" OR ");
    let whole = match &extraction.partitioning {
        Partitioning::Conditions(typed) => with(any(typed), true),
        _ => conditions.clone(),
    };
    let sql = extraction.query(&whole);
    let Some(snapshots) = source.snapshots() else {
        // These count a whole table quickly.
        let is_whole_table =
            sql == extraction.select_every_row() && extraction.described.kind == tutti_sql::TableKind::Table;
        let count = is_whole_table.then(|| source.value(&extraction.select(["count(*)".to_owned()], &conditions)));
        return Ok(Plan {
            whole,
            pieces: Vec::new(),
            estimate: count.transpose()?.and_then(|count| count.parse().ok()),
        });
    };
    let estimate = snapshots.estimate(&sql).map_err(|problem| problem.with_sql(&sql))?;
    let ranges = match &extraction.partitioning {
        // A row that meets two conditions belongs to the first.
        Partitioning::Conditions(typed) => {
            let only = |index: usize| match index {
                0 => enclosed(&typed[0]),
                _ => {
                    format!("{} AND CASE WHEN {} THEN 1 ELSE 0 END = 0", enclosed(&typed[index]), any(&typed[..index]))
                }
            };
            return Ok(Plan {
                pieces: (0..typed.len()).map(|index| with(only(index), true)).collect(),
                whole,
                estimate,
            });
        }
        Partitioning::Column { column, size, reference } => {
            let measured = match reference.as_ref().map(|name| source.table(name)).transpose()? {
                Some(table) => {
                    let origin = Origin::Table(table.name.clone());
                    &Extraction::of(&extraction.connection, extraction.vendor, origin, table)
                }
                None => extraction,
            };
            let conditions = if reference.is_some() { &Conditions::default() } else { &conditions };
            let data_type = extraction.described.column(column).and_then(|column| column.data_type);
            let span = span(measured, column, data_type, conditions, true, source)
                .map_err(|problem| problem.at("partition"))?;
            span.map_or(Vec::new(), |(first, last, count)| {
                let pieces = size.pieces(count);
                extraction.ranges(column, &first.bounds_to(&last, pieces))
            })
        }
        Partitioning::Sized(size) => match size.pieces(estimate.unwrap_or(0)) {
            ..2 => Vec::new(),
            pieces => automatic(extraction, pieces, source)?,
        },
        Partitioning::Automatic => {
            let pieces = (estimate.unwrap_or(0) / AUTOMATIC_ROWS).min(4 * extraction.threads as u64) as u32;
            if pieces < 2 || extraction.threads < 2 { Vec::new() } else { automatic(extraction, pieces, source)? }
        }
    };
    Ok(Plan { pieces: ranges.into_iter().map(|range| with(range, false)).collect(), whole, estimate })
}

fn automatic(extraction: &Extraction, pieces: u32, source: &mut dyn Database) -> Result<Vec<String>, Problem> {
    let table = &extraction.described;
    let stored = source.snapshots().map(|snapshots| snapshots.stored_ranges(table, pieces)).transpose()?;
    let key = table.columns.iter().find(|column| column.flags.key && column.data_type.is_some_and(DataType::is_number));
    match (stored.filter(|ranges| !ranges.is_empty()), key) {
        (Some(ranges), _) => Ok(ranges),
        (None, Some(TableColumn { name, data_type, .. })) => {
            let span = span(extraction, name, *data_type, &Conditions::default(), false, source)?;
            Ok(span.map_or(Vec::new(), |(first, last, _)| extraction.ranges(name, &first.bounds_to(&last, pieces))))
        }
        (None, None) => Ok(Vec::new()),
    }
}

/// A column's least and greatest value and, if it `counts`, the number of rows. `None` if it has no finite bounds.
fn span(
    extraction: &Extraction,
    column: &str,
    data_type: Option<DataType>,
    conditions: &Conditions,
    counts: bool,
    source: &mut dyn Database,
) -> Result<Option<(Mark, Mark, u64)>, Problem> {
    let (name, count) = (extraction.quote(column), if counts { "count(*)" } else { "0" });
    let sql = extraction.select([format!("min({name})"), format!("max({name})"), count.into()], conditions);
    let row = source.texts(&sql).map_err(|problem| problem.with_sql(&sql))?.concat();
    let mark = |index: usize| Mark::parse(row.get(index)?, data_type?).ok();
    Ok(mark(0).zip(mark(1)).map(|(first, last)| (first, last, row[2].parse().unwrap_or(0))))
}
