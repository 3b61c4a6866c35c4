//! One value as several rows or columns: a JSON document, the parts of a text, or the numbers up to a count.

use std::sync::Arc;

use tutti_model::{Column, DataType, Problem, limits, names};

use crate::convert::{self, Place};
use crate::dialect::Unnesting;
use crate::{Body, Expr, JsonPath, Output, Relation, Select, Source};

/// The most numbers that one [`Items::Numbers`] gives, since platforms make an array of them.
const CHUNK: i64 = 10_000;

/// Its columns are the item's position from 1, the item's values as text, and then the other columns of `rows`.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Expansion {
    pub rows: Relation,
    /// The column of `rows` that is taken apart.
    pub column: String,
    pub items: Items,
    /// A row with no items stays, with NULLs.
    pub keeps_empty: bool,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Items {
    Json(JsonShape),
    /// What stands between these separators.
    Text(String),
    /// As many as the column says, which is at least 1. They have no value.
    Numbers,
    /// Any of the others, in one platform's words.
    Unnested(Unnesting),
}

/// What is wanted of a document.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct JsonShape {
    /// With none, the document itself is the one item.
    pub array: Option<JsonPath>,
    pub fields: Vec<JsonField>,
    /// The one to blame for a value that is no array.
    pub step: String,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct JsonField {
    pub path: JsonPath,
    pub data_type: DataType,
}

impl Expansion {
    pub fn passed(&self) -> impl Iterator<Item = &Column> {
        self.rows.columns.iter().filter(|column| column.name != self.column)
    }

    /// `rows` has the outputs that pass on, and there are so many `values` in an item.
    pub(crate) fn of(mut rows: Select, value: Expr, items: Items, values: usize, keeps_empty: bool) -> Relation {
        let free = |name: &str| {
            names::unique(name, |name| rows.outputs.iter().any(|output| names::same_ignoring_case(&output.name, name)))
        };
        let (column, position) = (free("#whole"), Column::new(free("#position"), DataType::BigInt));
        let values = (1..=values).map(|number| Column::new(free(&format!("#part{number}")), DataType::TEXT));
        let own = Vec::from_iter([position].into_iter().chain(values));
        rows.outputs.push(Output::new(&column, value));
        Expansion { rows: rows.finish(), column, items, keeps_empty }.finish(&own)
    }

    /// `own` are the position and the values.
    pub(crate) fn finish(self, own: &[Column]) -> Relation {
        // A key no longer tells its rows apart.
        let repeats = !matches!(self.items, Items::Json(JsonShape { array: None, .. }));
        let passed = self.passed().map(|column| Column { key: column.key && !repeats, ..column.clone() });
        Relation::new(Vec::from_iter(own.iter().cloned().chain(passed)), Body::Expansion(Arc::new(self)))
    }

    /// The columns of `whole`, which has this body, that are not passed on.
    pub fn own<'r>(&self, whole: &'r Relation) -> &'r [Column] {
        &whole.columns[..whole.columns.len() + 1 - self.rows.columns.len()]
    }
}

/// A column to take out of each item. With no field, it is the item's position.
#[derive(Clone)]
pub struct Wanted {
    pub name: String,
    pub field: Option<JsonField>,
}

/// What a Flatten step or a table function asks for.
#[derive(Clone)]
pub struct Flattening {
    pub array: Option<JsonPath>,
    /// The value is text with these between its items, and not JSON.
    pub separator: Option<String>,
    pub keeps_empty: bool,
    pub wanted: Vec<Wanted>,
}

impl Flattening {
    /// The outputs of `rows`, and then the wanted columns of each item in `value`.
    pub fn apply(&self, rows: Select, value: Expr, step: &str) -> Result<Relation, Problem> {
        if let Some(other) = value.data_type.filter(|own| !own.is_text() && *own != DataType::Json && !value.is_blank())
        {
            return Err(Problem::error(format!("Only JSON or text can be taken apart, and this is {other}."))
                .cure("Choose another column, or cast it to VARCHAR."));
        }
        let fields = Vec::from_iter(self.wanted.iter().filter_map(|wanted| wanted.field.clone()));
        let (value, items, count) = match &self.separator {
            Some(separator) => {
                let text = [convert::widen(value, DataType::TEXT), Expr::text("")];
                (Expr::call("nullif", text, DataType::TEXT), Items::Text(separator.clone()), 1)
            }
            None => {
                let (count, is_json) = (fields.len(), value.data_type == Some(DataType::Json));
                let value = if is_json { value } else { convert::widen(value, DataType::TEXT) };
                (value, Items::Json(JsonShape { array: self.array.clone(), fields, step: step.to_owned() }), count)
            }
        };
        let items = Expansion::of(rows, value, items, count, self.keeps_empty).aliased("items");
        let (mut outputs, mut number) = (items.outputs().split_off(1 + count), 0);
        for Wanted { name, field } in &self.wanted {
            let place = Place { step, column: Some(name) };
            let value = match field {
                None => items.column_at(0),
                Some(field) if self.separator.is_some() => convert::read(items.column_at(1), field.data_type, place)?,
                Some(field) => {
                    number += 1;
                    match field.data_type {
                        DataType::Json => items.column_at(number).typed(DataType::Json),
                        other => convert::read(items.column_at(number), other, place)?,
                    }
                }
            };
            outputs.push(Output::new(name, value));
        }
        Ok(items.select(outputs).finish())
    }
}

/// Each row of `rows` so many times, with its number from 1 in the first column.
pub fn repeated(rows: Select, times: Expr) -> Source {
    Expansion::of(rows, times, Items::Numbers, 0, false).aliased("repeated")
}

/// The same for a count that may be large, or below 1. The number is from 0.
pub fn counted(mut rows: Select, count: Expr, step: &str) -> Source {
    let call = |name, args: [Expr; 2]| Expr::call(name, args, DataType::BigInt);
    let is_over = Expr::test(">", [count.clone(), Expr::integer(limits::SERIES_ROWS)]);
    let limit = format!(" rows, and the limit is {}", limits::SERIES_ROWS);
    let count = convert::fails_if(count.clone(), is_over, &count, step, ["The series would have ", &limit], false);
    rows.outputs.insert(0, Output::new("#count", count));
    let sized = rows.finish().aliased("sized");
    let (count, chunk) = (sized.column_at(0), Expr::integer(CHUNK));
    let some = sized.select(sized.outputs()).filter(Expr::test(">", [count.clone(), Expr::integer(0)]));
    let chunks = repeated(some, call("_div", [call("+", [count, Expr::integer(CHUNK - 1)]), chunk.clone()]));
    let before = call("*", [call("-", [chunks.column_at(0), Expr::integer(1)]), chunk.clone()]);
    let size = call("least", [call("-", [chunks.column_at(1), before.clone()]), chunk]);
    let kept = [vec![Output::new("#before", before)], chunks.outputs().split_off(2)].concat();
    let all = repeated(chunks.select(kept), size);
    let number = call("-", [call("+", [all.column_at(1), all.column_at(0)]), Expr::integer(1)]);
    all.select([vec![Output::new("#number", number)], all.outputs().split_off(2)].concat()).finish().aliased("counted")
}
