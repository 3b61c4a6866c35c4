//! What a web API is asked, and how its further pages are found.

use serde_json::Value;
use tutti_model::{DataType, Problem, names};

use super::{Lookback, Mark};
use crate::JsonPath;

/// The index that `[-1]` is kept as.
pub const LAST: u16 = u16::MAX;

#[derive(Clone, Debug, PartialEq)]
pub struct WebRequest {
    pub is_post: bool,
    /// Its own text is URL-encoded already.
    pub path: Template,
    pub query: Vec<(String, Template)>,
    pub headers: Vec<(String, Template)>,
    pub body: Option<RequestBody>,
    /// `None` leaves it to the reply.
    pub rows: Option<JsonPath>,
    pub paging: Paging,
    /// The parameter that gets the watermark.
    pub delta_parameter: Option<String>,
    pub declared: Vec<(String, DataType)>,
    /// The input columns that [`Piece::Column`] counts.
    pub inputs: Vec<String>,
    /// The settings by which its columns are remembered.
    pub typed: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RequestBody {
    /// With the JSON pointers of the strings that are filled in.
    Json(Value, Vec<(String, Template)>),
    Form(Template),
    Text(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template(pub Vec<Piece>);

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    /// A variable's.
    Value(String),
    Column(usize),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paging {
    pub kind: PagingKind,
    /// Where a reply says whether there are more pages, if that is not left to its names.
    pub more: Option<ReplyField>,
    /// The same for the number of all rows. `Some(None)` says that it has none.
    pub total: Option<Option<ReplyField>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum PagingKind {
    /// A `Link` header or a next URL is followed, and any other sign of more rows fails.
    #[default]
    Automatic,
    None,
    Link,
    NextUrl(Option<ReplyField>),
    Cursor {
        next: ReplyField,
        parameter: String,
    },
    Page {
        parameter: String,
        start: u64,
    },
    Offset {
        parameter: String,
        start: u64,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum ReplyField {
    Body(JsonPath),
    Header(String),
}

impl ReplyField {
    pub fn parse(text: &str) -> Result<ReplyField, Problem> {
        match text.trim() {
            path if path.starts_with('$') => path.replace("[-1]", &format!("[{LAST}]")).parse().map(ReplyField::Body),
            name if !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-') => {
                Ok(ReplyField::Header(name.to_owned()))
            }
            other => Err(Problem::error(format!("{} is neither a JSON path nor a header.", names::show(other)))
                .cure("Write it like $.meta.next, $.data[-1].id or X-Next-Cursor.")),
        }
    }
}

impl std::fmt::Display for ReplyField {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            ReplyField::Body(path) => f.write_str(&path.to_string().replace(&format!("[{LAST}]"), "[-1]")),
            ReplyField::Header(name) => f.write_str(name),
        }
    }
}

impl Template {
    /// Its text, with each value passed through `encode`.
    pub fn fill(&self, row: &[String], encode: impl Fn(&str) -> String) -> String {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Value(value) => encode(value),
            Piece::Column(index) => encode(row.get(*index).map_or("", String::as_str)),
        };
        self.0.iter().map(text).collect()
    }
}

/// Whether a body's `query` is in GraphQL, whose braces and `$` are its own.
pub fn is_graphql(body: &Value) -> bool {
    body["query"].as_str().and_then(|query| query.split('}').next()).is_some_and(|start| {
        start.matches('{').count() > 1 || start.trim_start().starts_with("query") && start.contains('{')
    })
}

impl WebRequest {
    /// What a log shows. It has no value, since a variable may be secret.
    pub fn summary(&self) -> String {
        let names = Vec::from_iter(self.inputs.iter().map(|name| format!("{{{name}}}")));
        format!("{} {}", if self.is_post { "POST" } else { "GET" }, self.path.fill(&names, str::to_owned))
    }

    /// The delta parameter's value. It is a little before the bound, since many APIs leave out a row that equals it.
    pub fn since(&self, bound: Option<&Mark>) -> Option<String> {
        let bound = bound.filter(|_| self.delta_parameter.is_some())?;
        let moment = || Some(bound.back_by(&Lookback::Micros(1_000_000))?.text.get(..19)?.replace(' ', "T"));
        match bound.data_type {
            DataType::TimestampTz => moment().map(|moment| moment + "Z"),
            DataType::Timestamp => moment(),
            DataType::Date => bound.days_on(-1).map(|day| day.text),
            whole if whole.is_integer() && bound.text != "0" => {
                bound.back_by(&Lookback::Amount("1".into())).map(|less| less.text)
            }
            _ => Some(bound.text.clone()),
        }
    }
}
