//! Two sets of rows, in any order and by the position of their columns.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_model::Rows;

/// Platforms sum floats in any order, and give a quotient more or fewer places.
const TOLERANCE: f64 = 1e-9;
const SHOWN_ROWS: usize = 5;

type Row = Vec<Option<String>>;

#[derive(Serialize, Deserialize, TS)]
pub struct Comparison {
    /// A table's name, or a query's line.
    pub subject: String,
    /// The original's.
    pub rows: u64,
    pub is_same: bool,
    /// Some of the rows that only the original has, and that only the job has.
    pub missing: Rows,
    pub unexpected: Rows,
}

/// Numbers without their last zeros, and truth as 1 and 0, which is all that ClickHouse has.
fn plain(rows: &Rows) -> impl Iterator<Item = Row> {
    let cell = |(cell, (column, is_number)): (&Option<String>, (&tutti_model::Column, &bool))| {
        let text = cell.as_deref()?;
        Some(match column.data_type {
            _ if *is_number && text.contains('.') && !text.contains(['e', 'E']) => {
                text.trim_end_matches('0').trim_end_matches('.').to_owned()
            }
            Some(tutti_model::DataType::Boolean) => u8::from(text == "true").to_string(),
            Some(tutti_model::DataType::Json) => {
                text.parse::<serde_json::Value>().map_or(text.to_owned(), |mut value| {
                    value.sort_all_objects();
                    value.to_string()
                })
            }
            Some(tutti_model::DataType::TimestampTz) => {
                text.trim_end_matches("+00:00").trim_end_matches('Z').to_owned()
            }
            _ => text.to_owned(),
        })
    };
    rows.rows.iter().map(move |row| row.iter().zip(rows.columns.iter().zip(&rows.numeric)).map(cell).collect())
}

/// Takes out the rows that differ only in the last digits of their fractions.
fn remove_near(sides: &mut [Vec<Row>; 2], is_inexact: &[bool]) {
    let split = |row: &Row| {
        let number = |(cell, is_inexact): (&Option<String>, &bool)| {
            cell.as_ref().filter(|_| *is_inexact).and_then(|text| text.parse::<f64>().ok())
        };
        let numbers = Vec::from_iter(row.iter().zip(is_inexact).map(number));
        let exact =
            Vec::from_iter(row.iter().zip(&numbers).map(|(cell, number)| cell.clone().filter(|_| number.is_none())));
        (exact, Vec::from_iter(numbers.into_iter().map(|number| number.unwrap_or_default())))
    };
    let mut others = HashMap::<Row, Vec<(Vec<f64>, Row)>>::new();
    for row in std::mem::take(&mut sides[1]) {
        let (exact, numbers) = split(&row);
        others.entry(exact).or_default().push((numbers, row));
    }
    let is_near = |(one, other): (&f64, &f64)| one == other || (one - other).abs() <= TOLERANCE * one.abs().max(1e-3);
    sides[0].retain(|row| {
        let (exact, numbers) = split(row);
        let Some(group) = others.get_mut(&exact) else { return true };
        let found = group.iter().rposition(|(own, _)| own.iter().zip(&numbers).all(is_near));
        found.map(|position| group.remove(position)).is_none()
    });
    sides[1] = others.into_values().flatten().map(|(_, row)| row).collect();
}

pub(super) fn compare(subject: String, original: &Rows, job: &Rows) -> Comparison {
    let mut counts = indexmap::IndexMap::<Row, i64>::new();
    plain(original).for_each(|row| *counts.entry(row).or_default() += 1);
    plain(job).for_each(|row| *counts.entry(row).or_default() -= 1);
    counts.retain(|_, count| *count != 0);
    counts.sort_by(|one, _, other, _| other.cmp(one));
    let beyond = |sign: i64| {
        counts
            .iter()
            .flat_map(|(row, count)| std::iter::repeat_n(row.clone(), (count * sign).max(0) as usize))
            .collect::<Vec<Row>>()
    };
    let mut sides = [beyond(1), beyond(-1)];
    sides[0].reverse();
    // Money with a few places must be equal, however large it is.
    let is_inexact = |column: &tutti_model::Column| {
        column.data_type.is_some_and(|own| own.is_float() || own.digits().is_some_and(|(_, scale)| scale > 9))
    };
    remove_near(
        &mut sides,
        &Vec::from_iter(
            original.columns.iter().zip(&job.columns).map(|(one, other)| is_inexact(one) || is_inexact(other)),
        ),
    );
    let is_same = sides.iter().all(Vec::is_empty) && original.columns.len() == job.columns.len();
    let shown = |rows: &Rows, own: &[Row]| Rows {
        rows: own.iter().take(SHOWN_ROWS).cloned().collect(),
        more: own.len() > SHOWN_ROWS,
        ..Rows::new(rows.columns.clone())
    };
    Comparison {
        subject,
        rows: original.rows.len() as u64,
        is_same,
        missing: shown(original, &sides[0]),
        unexpected: shown(job, &sides[1]),
    }
}
