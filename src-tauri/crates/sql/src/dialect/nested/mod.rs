//! How each platform opens JSON, and makes rows of a list. Every template here has one slot, `{0}`.
//!
//! Most parsers read a number as a float. There each number first becomes a string that starts with [`MARK`].

mod clickhouse;
mod duckdb;
mod postgres;
mod redshift;
mod snowflake;
mod spark;

use tutti_model::DataType;

use super::Dialect;
use crate::{Expr, JsonField, JsonPath, JsonShape};

const MARK: &str = "~n7f3a~";
/// A string as group 1, or a number as group 3.
const TOKEN: &str = r#"("([^"\\]|\\.)*")|(-?(0|[1-9][0-9]*)([.][0-9]+)?([eE][+-]?[0-9]+)?)"#;
/// A marked number in a document as group 1, or the mark that starts a number by itself.
const MARKED: &str = r#""~n7f3a~([^"]*)"|^~n7f3a~"#;

pub enum List<'a> {
    /// What [`JsonReading::item`] gives.
    Json {
        is_stored: bool,
    },
    /// The parts between these separators.
    Text(&'a str),
    Numbers,
}

/// The SQL of a query that has a row for each item of a list.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Unnesting {
    /// The template that makes the list of a value.
    pub list: String,
    /// What follows the source in `FROM`.
    pub clause: String,
    pub position: String,
    pub value: String,
}

impl Unnesting {
    /// The alias of its source.
    pub const ROWS: &str = "#rows";
}

pub struct JsonReading {
    /// From a document to the platform's own form of the array in it, or else of all of it.
    pub open: String,
    /// Of a document, if `open` would not refuse one that is no JSON.
    pub is_broken: Option<String>,
    /// These three take what `open` gives. Nothing and JSON's null count as an array.
    pub is_no_array: String,
    pub shown: String,
    /// The list of items, or else the one item.
    pub item: String,
    /// From an item to each field's text, which is NULL for JSON's null. An object or an array has no spaces.
    pub fields: Vec<String>,
}

pub trait Nested {
    /// Whether [`Nested::json`] can take a column that is stored by this template as it is.
    fn reads_stored(&self, _write: Option<&str>) -> bool {
        false
    }

    fn json(&self, shape: &JsonShape, is_stored: bool) -> JsonReading;

    /// `column` holds the list.
    fn unnesting(&self, list: List, column: &str, keeps_empty: bool) -> Unnesting;

    /// A quicker test than [`plain_number_test`]. It may also pass text that [`Nested::plain_number`] refuses and shows.
    fn is_plain_number(&self, _whole: usize, _places: usize) -> Option<String> {
        None
    }

    /// A quicker cast for such text than the usual one.
    fn plain_number(&self) -> Option<&'static str> {
        None
    }

    /// The same field, for when [`JsonReading::fields`] has given text that starts like an object or an array.
    fn exact_text(&self, _path: &JsonPath, _is_stored: bool) -> Option<String> {
        None
    }

    /// From text that is not NULL to a JSON string.
    fn json_string(&self) -> &'static str;
}

/// Text as a literal in a template.
fn literal(dialect: &dyn Dialect, text: &str) -> String {
    dialect.text(text).replace('{', "{brace}")
}

/// Whether text is a number with no exponent, and with at most so many digits before and after its point.
pub(crate) fn plain_number_test(dialect: &dyn Dialect, whole: usize, places: usize) -> String {
    let whole = if whole == 0 { "0".into() } else { format!("[0-9]{{1,{whole}}}") };
    let fraction = if places == 0 { String::new() } else { format!("([.][0-9]{{1,{places}}})?") };
    let pattern = format!("^-?{whole}{fraction}$");
    let call = Expr::test("regexp_like", [Expr::null(DataType::TEXT), Expr::text(&pattern)]);
    let template =
        dialect.spelling("regexp_like", &call).unwrap_or_else(|| super::standard_spelling("regexp_like", &call));
    template.replace("{1}", &literal(dialect, &pattern))
}

pub(crate) fn json_query(dialect: &dyn Dialect, path: &JsonPath) -> String {
    let fields = vec![JsonField { path: path.clone(), data_type: DataType::Json }];
    let reading = dialect.nested().json(&JsonShape { array: None, fields, step: String::new() }, false);
    let value = reading.fields[0].replace("{0}", &reading.item.replace("{0}", &reading.open));
    match reading.is_broken {
        Some(is_broken) => {
            let cause = dialect.text(&crate::convert::raised("json_query has been given text that is not JSON"));
            // By way of the text, since a platform may raise a constant for no row at all.
            let message = format!("concat({cause}, left({{0}}, 0))");
            let check = dialect.features().check.replace("{0}", "{value}");
            check.replace("{1}", &is_broken).replace("{2}", &message).replace("{value}", &value)
        }
        None => format!("({value})"),
    }
}
