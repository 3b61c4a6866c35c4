//! A function's call, an operator or a cast, as a name and its arguments.

use std::borrow::Cow;

use sqlparser::ast::{self, Expr as Ast, FunctionArg, FunctionArgExpr, FunctionArguments};
use tutti_model::DataType;

use super::literals::{integer_of, string, text_of};
use crate::{JsonPath, PathPart};

pub(crate) struct Call<'p> {
    /// In lower case. A cast's is `::`, and its last argument is the family of its type.
    pub name: String,
    pub args: Vec<Cow<'p, Ast>>,
    /// For its `DISTINCT`, `FILTER`, order and window.
    pub function: Option<&'p ast::Function>,
    /// A cast's type, and whether it only tries.
    pub cast: Option<(String, bool)>,
    pub is_negated: bool,
}

fn family(spelled: &str) -> String {
    let Ok(known) = spelled.parse::<DataType>() else { return spelled.to_lowercase() };
    String::from(match known {
        DataType::Varchar(None) => "string",
        DataType::Varchar(_) => "varchar",
        DataType::Decimal(..) => "decimal",
        DataType::TimestampTz => "instant",
        DataType::Boolean => "bool",
        _ if known.is_integer() => "int",
        _ if known.is_float() => "float",
        _ => return known.to_string().to_lowercase(),
    })
}

fn path_of(parts: &[ast::JsonPathElem]) -> Option<Ast> {
    let part = |part: &ast::JsonPathElem| match part {
        ast::JsonPathElem::Dot { key, .. } => Some(PathPart::Key(key.clone())),
        ast::JsonPathElem::Bracket { key } | ast::JsonPathElem::ColonBracket { key } => match text_of(key) {
            Some(key) => Some(PathPart::Key(key.to_owned())),
            None => Some(PathPart::Index(integer_of(key)?.try_into().ok()?)),
        },
    };
    Some(string(&JsonPath(parts.iter().map(part).collect::<Option<_>>()?).to_string()))
}

impl<'p> Call<'p> {
    fn new(name: &str, args: impl IntoIterator<Item = &'p Ast>) -> Call<'p> {
        let args = args.into_iter().map(Cow::Borrowed).collect();
        Call { name: name.to_lowercase(), args, function: None, cast: None, is_negated: false }
    }

    fn with(mut self, position: usize, arg: Ast) -> Call<'p> {
        self.args.insert(position.min(self.args.len()), Cow::Owned(arg));
        self
    }

    /// The conversion of a value to a timestamp, or to a family of text.
    pub(super) fn converting(value: &'p Ast, family: &str) -> Call<'p> {
        let spelled = if family == "timestamp" { "TIMESTAMP" } else { "VARCHAR" };
        Call { cast: Some((spelled.into(), false)), ..Call::new("::", [value]).with(1, string(family)) }
    }

    fn of_function(function: &'p ast::Function) -> Option<Call<'p>> {
        let mut args = Vec::new();
        for given in [&function.parameters, &function.args] {
            let list = match given {
                FunctionArguments::None => continue,
                FunctionArguments::Subquery(_) => return None,
                FunctionArguments::List(list) => list,
            };
            for arg in &list.args {
                match arg {
                    FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => args.push(value),
                    FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if list.args.len() == 1 => {}
                    _ => return None,
                }
            }
        }
        let name = function.name.to_string();
        // Any other star stands for all columns.
        let has_star = matches!(&function.args, FunctionArguments::List(list) if list.args.len() > args.len());
        (!has_star || name.eq_ignore_ascii_case("count"))
            .then(|| Call { function: Some(function), ..Call::new(&name, args) })
    }

    /// One element of the array that a function gives.
    fn of_element(array: &'p Ast, index: &'p Ast) -> Option<Call<'p>> {
        let Ast::Function(function) = array else { return None };
        let mut call = Call::of_function(function)?;
        call.args.push(Cow::Borrowed(index));
        Some(Call { name: call.name + "[]", function: None, ..call })
    }

    pub fn of(parsed: &'p Ast) -> Option<Call<'p>> {
        use ast::CeilFloorKind::{DateTimeField, Scale};
        Some(match parsed {
            Ast::Function(function) => Call::of_function(function)?,
            Ast::BinaryOp { left, op, right } => Call::new(&op.to_string(), [&**left, right]),
            Ast::RLike { negated, expr, pattern, .. } => {
                Call { is_negated: *negated, ..Call::new("rlike", [&**expr, pattern]) }
            }
            Ast::Extract { field, expr, .. } => {
                Call::new("extract", [&**expr]).with(0, string(&field.to_string().replace('\'', "")))
            }
            Ast::Ceil { expr, field } | Ast::Floor { expr, field } => {
                let call = Call::new(if matches!(parsed, Ast::Ceil { .. }) { "ceil" } else { "floor" }, [&**expr]);
                match field {
                    DateTimeField(ast::DateTimeField::NoDateTime) => call,
                    Scale(places) => call.with(1, Ast::Value(places.clone())),
                    DateTimeField(_) => return None,
                }
            }
            Ast::Substring { expr, substring_from: Some(start), substring_for, .. } => {
                Call::new("substring", [&**expr, start].into_iter().chain(substring_for.as_deref()))
            }
            Ast::Trim { expr, trim_where: None, trim_what: None, trim_characters } => {
                Call::new("trim", [&**expr].into_iter().chain(trim_characters.iter().flatten()))
            }
            Ast::CompoundFieldAccess { root, access_chain } => match &access_chain[..] {
                [ast::AccessExpr::Subscript(ast::Subscript::Index { index })] => Call::of_element(root, index)?,
                _ => return None,
            },
            Ast::JsonAccess { value, path } => match (&**value, &path.path[..]) {
                (Ast::Function(function), [ast::JsonPathElem::Bracket { key }])
                    if function.name.to_string().eq_ignore_ascii_case("split") =>
                {
                    Call::of_element(value, key)?
                }
                (_, parts) => Call::new(":", [&**value]).with(1, path_of(parts)?),
            },
            Ast::Cast { kind, expr, data_type, format: None } => {
                let (spelled, tries) =
                    (data_type.to_string(), matches!(kind, ast::CastKind::TryCast | ast::CastKind::SafeCast));
                let access = matches!(**expr, Ast::JsonAccess { .. }).then(|| Call::of(expr)).flatten();
                let call = match access.filter(|access| access.name == ":") {
                    Some(access) => Call { name: ": ::".into(), ..access },
                    None => Call::new("::", [&**expr]),
                };
                let family = string(&family(&spelled));
                Call { cast: Some((spelled, tries)), ..call.with(usize::MAX, family) }
            }
            _ => return None,
        })
    }

    /// Whether it has what only an aggregate or a window function takes.
    pub(super) fn has_extras(&self) -> bool {
        self.function.is_some_and(|function| {
            let has_words = matches!(&function.args, FunctionArguments::List(list) if list.duplicate_treatment.is_some() || !list.clauses.is_empty());
            has_words || function.over.is_some() || function.filter.is_some() || !function.within_group.is_empty()
        })
    }
}
