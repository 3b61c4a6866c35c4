//! Paths into JSON, such as `$.a."b c"[0]`.

use std::fmt;
use std::str::FromStr;

use tutti_model::{Problem, limits, names};

use crate::Expr;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct JsonPath(pub Vec<PathPart>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathPart {
    Key(String),
    /// From 0.
    Index(u16),
}

fn parts(mut rest: &str) -> Option<Vec<PathPart>> {
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let (part, tail) = if let Some(inner) = rest.strip_prefix('[') {
            let (index, tail) = inner.split_once(']')?;
            (PathPart::Index(index.parse().ok()?), tail)
        } else if let Some(inner) = rest.strip_prefix(".\"") {
            inner.split_once('"').map(|(key, tail)| (PathPart::Key(key.into()), tail))?
        } else {
            let inner = rest.strip_prefix('.')?;
            let (key, tail) = inner.split_at(inner.find(['.', '[']).unwrap_or(inner.len()));
            (PathPart::Key(Some(key).filter(|key| !key.is_empty() && !key.contains(['*', '"']))?.into()), tail)
        };
        parts.push(part);
        rest = tail;
    }
    Some(parts).filter(|parts| parts.len() <= limits::JSON_DEPTH)
}

impl FromStr for JsonPath {
    type Err = Problem;

    fn from_str(text: &str) -> Result<JsonPath, Problem> {
        text.strip_prefix('$').and_then(parts).map(JsonPath).ok_or_else(|| {
            Problem::error(format!("{} is not a JSON path.", names::show(text)))
                .cure("Write it like $.items[0].name or $.\"first name\".")
        })
    }
}

impl fmt::Display for JsonPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("$")?;
        self.0.iter().try_for_each(|part| match part {
            PathPart::Key(key) if !key.is_empty() && key.chars().all(names::is_in_word) => write!(f, ".{key}"),
            PathPart::Key(key) => write!(f, ".\"{key}\""),
            PathPart::Index(index) => write!(f, "[{index}]"),
        })
    }
}

impl JsonPath {
    /// That of an array, which may end in `[*]`.
    pub fn of_array(text: &str) -> Result<JsonPath, Problem> {
        text.strip_suffix("[*]").unwrap_or(text).parse()
    }

    pub fn then(&self, part: PathPart) -> JsonPath {
        JsonPath([self.0.clone(), vec![part]].concat())
    }

    /// As the arguments of a call, with a literal for each part.
    pub(crate) fn literals(&self) -> impl Iterator<Item = Expr> {
        self.0.iter().map(|part| match part {
            PathPart::Key(key) => Expr::text(key),
            PathPart::Index(index) => Expr::integer((*index).into()),
        })
    }

    pub(crate) fn of_literals(literals: &[Expr]) -> JsonPath {
        let part = |literal: &Expr| match literal.as_integer() {
            Some(index) => PathPart::Index(index as u16),
            None => PathPart::Key(literal.as_literal().unwrap_or_default().to_owned()),
        };
        JsonPath(literals.iter().map(part).collect())
    }
}
