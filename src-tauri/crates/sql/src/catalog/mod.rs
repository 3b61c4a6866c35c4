//! The functions that mean the same on every platform.
//!
//! A function is either a primitive, which each dialect spells, or is defined here by an expression over other
//! functions, so that a new dialect gets it for nothing. A name that starts with `_` is for definitions only.

mod aggregates;
mod dates;
mod general;
mod json;
mod numbers;
mod text;
mod zones;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use aggregates::is_native_aggregate;
pub(crate) use dates::{date_unit, seconds_in};
pub use general::OPERATORS;
pub use json::TABLE_FUNCTIONS;
pub(crate) use json::{joined_json, json_text};
use tutti_model::{DataType, Problem};
pub(crate) use zones::zone;

use crate::Expr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scalar,
    Aggregate,
    Window,
}

pub struct Function {
    pub name: &'static str,
    /// Such as `left(s text, n int) -> VARCHAR`. `?` marks an optional parameter and `...` a repeated one.
    pub signature: &'static str,
    pub aliases: &'static [&'static str],
    pub group: &'static str,
    pub kind: Kind,
    pub help: &'static str,
    /// An expression and its value. An aggregate's runs over a column `x` that holds 1, 2, 2 and NULL.
    pub example: (&'static str, &'static str),
    pub(crate) params: Vec<Param>,
    pub(crate) returns: Returns,
    pub(crate) definition: Definition,
}

pub(crate) enum Definition {
    Primitive,
    /// An expression in which the parameters are names.
    Fixed(&'static str),
    /// The same, chosen by looking at the arguments.
    Chosen(fn(&[Expr]) -> Result<String, Problem>),
    /// For what no expression can say.
    Built(fn(&[Expr]) -> Result<Expr, Problem>),
}

pub(crate) struct Param {
    pub name: &'static str,
    pub accepts: Accepts,
    pub is_optional: bool,
    pub repeats: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Accepts {
    Any,
    /// All such arguments meet in one type.
    Same,
    /// Any value, as its text.
    Text,
    Number,
    Double,
    Int,
    Boolean,
    Dated,
    /// A timestamp or a time of day.
    Clock,
    /// A literal such as `'month'`.
    Unit,
    /// The name of a time zone.
    Zone,
    /// A literal, read when the job is checked.
    Literal,
    /// A literal JSON path, passed on as one argument for each of its parts.
    Path,
}

#[derive(Clone, Copy)]
pub(crate) enum Returns {
    Type(DataType),
    /// The type of the first argument that is not a unit or a condition.
    Same,
    Sum,
}

impl Function {
    fn new(signature: &'static str, help: &'static str, example: &'static str, value: &'static str) -> Function {
        let parts = signature.split_once('(').and_then(|(name, rest)| Some((name, rest.split_once(") -> ")?)));
        let (name, (params, returns)) = parts.expect("a signature reads name(params) -> type");
        Function {
            name,
            signature,
            aliases: &[],
            group: "",
            kind: Kind::Scalar,
            help,
            example: (example, value),
            params: params.split(", ").filter(|param| !param.is_empty()).map(Param::new).collect(),
            returns: match returns {
                "same" => Returns::Same,
                "sum" => Returns::Sum,
                named => Returns::Type(named.parse().expect("a signature names a known type")),
            },
            definition: Definition::Primitive,
        }
    }

    fn hidden(signature: &'static str) -> Function {
        Function::new(signature, "", "", "")
    }

    fn also(self, aliases: &'static [&'static str]) -> Function {
        Function { aliases, ..self }
    }

    fn means(self, definition: &'static str) -> Function {
        Function { definition: Definition::Fixed(definition), ..self }
    }

    fn chosen(self, choose: fn(&[Expr]) -> Result<String, Problem>) -> Function {
        Function { definition: Definition::Chosen(choose), ..self }
    }

    fn built(self, build: fn(&[Expr]) -> Result<Expr, Problem>) -> Function {
        Function { definition: Definition::Built(build), ..self }
    }
}

impl Param {
    fn new(text: &'static str) -> Param {
        let (name, accepts) = text.split_once(' ').expect("a parameter reads name kind");
        Param {
            name: name.trim_end_matches(['?', '.']),
            is_optional: name.contains('?'),
            repeats: name.ends_with("..."),
            accepts: match accepts {
                "any" => Accepts::Any,
                "same" => Accepts::Same,
                "text" => Accepts::Text,
                "number" => Accepts::Number,
                "double" => Accepts::Double,
                "int" => Accepts::Int,
                "boolean" => Accepts::Boolean,
                "date" => Accepts::Dated,
                "time" => Accepts::Clock,
                "unit" => Accepts::Unit,
                "zone" => Accepts::Zone,
                "literal" => Accepts::Literal,
                "path" => Accepts::Path,
                other => unreachable!("no parameter kind {other}"),
            },
        }
    }
}

static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    let groups = [
        ("Text", Kind::Scalar, text::text()),
        ("Regular expressions", Kind::Scalar, text::patterns()),
        ("Hashes", Kind::Scalar, text::hashes()),
        ("Numbers", Kind::Scalar, numbers::numbers()),
        ("Dates", Kind::Scalar, dates::dates()),
        ("Time zones", Kind::Scalar, zones::zones()),
        ("Conditions", Kind::Scalar, general::conditions()),
        ("JSON", Kind::Scalar, json::json()),
        ("Aggregates", Kind::Aggregate, aggregates::aggregates()),
        ("Windows", Kind::Window, aggregates::windows()),
    ];
    let placed = |(group, kind, functions): (_, _, Vec<Function>)| {
        functions.into_iter().map(move |function| Function { group, kind, ..function })
    };
    groups.into_iter().flat_map(placed).collect()
});

/// The functions that users can call.
pub fn functions() -> impl Iterator<Item = &'static Function> + Clone {
    FUNCTIONS.iter().filter(|function| !function.name.starts_with('_'))
}

/// The function with this lower-case name or alias.
pub fn find(name: &str) -> Option<&'static Function> {
    static BY_NAME: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| {
        let names = |function: &'static Function| {
            function.aliases.iter().chain([&function.name]).map(move |name| (*name, function))
        };
        FUNCTIONS.iter().flat_map(names).collect()
    });
    BY_NAME.get(name).copied()
}

/// A parameter where it is sure to be at least `least`, else an expression that raises it to that.
fn at_least(name: &str, value: &Expr, least: i64) -> String {
    match value.as_integer() {
        Some(known) if known >= least => name.to_owned(),
        _ => format!("CASE WHEN {name} < {least} THEN {least} ELSE {name} END"),
    }
}
