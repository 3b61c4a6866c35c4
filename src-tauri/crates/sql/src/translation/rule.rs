//! One rule, and whether a call fits it. A parameter's name says what it takes.

use std::ops::Range;

use sqlparser::ast::Expr as Ast;
use sqlparser::tokenizer::Token;
use tutti_model::{DataType, Problem};

use super::literals::{self, integer_of, number_of, quoted, text_of};
use super::template::{self, Piece, Template};
use super::{Call, Translation};
use crate::bind::is_interval;
use crate::catalog::{self, Kind};
use crate::{Expr, JsonPath};

pub struct Rule {
    /// As the platform spells them.
    pub names: Vec<String>,
    pub is_operator: bool,
    pub params: Vec<&'static str>,
    /// The parameters that come once or more, together.
    pub repeated: Range<usize>,
    /// `None` where Tutti's function of that name means the same.
    pub meaning: Option<&'static str>,
}

pub(crate) enum Meaning {
    Same,
    Template(Template),
    /// It has no translation, though a later rule would take it.
    None,
}

pub(crate) enum Fit {
    No,
    /// It would fit if the arguments whose types are not known had the right ones.
    Unsure(Meaning),
    Yes(Meaning),
}

/// Binds the argument at a position.
pub(crate) type Values<'v> = dyn FnMut(usize) -> Result<Expr, Problem> + 'v;

fn kind(param: &str) -> &str {
    param.trim_end_matches(|letter: char| letter.is_ascii_digit())
}

/// `None` for a kind that takes any value.
fn accepts(kind: &str) -> Option<fn(DataType) -> bool> {
    Some(match kind {
        "text" | "printed" | "written" | "required" | "scalar" | "duration" => |_| true,
        "string" | "numeral" => DataType::is_text,
        "int" => DataType::is_integer,
        "whole" | "seconds" => |given| given.digits().is_some_and(|(_, scale)| scale == 0),
        "decimal" => |given| matches!(given, DataType::Decimal(..)),
        "exact" => |given| given.digits().is_some(),
        "float" => DataType::is_float,
        "number" => DataType::is_number,
        "bool" => |given| given == DataType::Boolean,
        "date" => |given| given == DataType::Date,
        "time" => |given| given == DataType::Time,
        "timestamp" => |given| given == DataType::Timestamp,
        "instant" => |given| given == DataType::TimestampTz,
        "moment" => |given| given.is_dated() || given.is_text(),
        "clock" => |given| given.is_dated() || given.is_text() || given == DataType::Time,
        "json" => |given| given == DataType::Json,
        _ => return None,
    })
}

impl Rule {
    pub(super) fn new(pattern: &'static str, meaning: Option<&'static str>) -> Rule {
        let (names, given): (Vec<String>, Vec<&str>) =
            match pattern.strip_suffix(')').and_then(|call| call.split_once('(')) {
                Some((names, params)) => (
                    names.split('|').map(String::from).collect(),
                    params.split(", ").filter(|param| !param.is_empty()).collect(),
                ),
                None => {
                    let operators = Vec::from_iter(pattern.split(' ').skip(1).step_by(2));
                    (vec![operators.join(" ")], pattern.split(' ').step_by(2).collect())
                }
            };
        let (start, end) = (
            given.iter().position(|param| param.starts_with('[')),
            given.iter().position(|param| param.ends_with(']')),
        );
        let repeated = start.zip(end).map_or(0..0, |(start, end)| start..end + 1);
        Rule {
            names,
            is_operator: !pattern.ends_with(')'),
            params: given.iter().map(|param| param.trim_matches(['[', ']'])).collect(),
            repeated,
            meaning,
        }
    }

    /// The kinds of the catalog's functions that it calls.
    fn kinds(&self) -> Vec<Kind> {
        let called = self.meaning.map(|meaning| {
            meaning
                .rsplit_terminator('(')
                .skip(1)
                .filter_map(|before| before.rsplit(|letter| !tutti_model::names::is_in_word(letter)).next())
        });
        let names =
            called.map_or_else(|| vec![self.names[0].to_lowercase()], |names| names.map(String::from).collect());
        names.iter().filter_map(|name| Some(catalog::find(name)?.kind)).collect()
    }

    pub fn is_aggregate(&self) -> bool {
        self.kinds().contains(&Kind::Aggregate)
    }

    pub fn is_window(&self) -> bool {
        self.kinds().contains(&Kind::Window)
    }

    /// The parameter of each of so many arguments.
    fn spread(&self, count: usize) -> Option<Vec<&'static str>> {
        let Range { start, end } = self.repeated;
        let further = count.checked_sub(self.params.len())?;
        let rounds = if further == 0 {
            1
        } else {
            further.checked_div(end - start).filter(|_| further % (end - start) == 0)? + 1
        };
        Some([&self.params[..start], &self.params[start..end].repeat(rounds), &self.params[end..]].concat())
    }

    pub(crate) fn fit(&self, own: &Translation, call: &Call, values: &mut Values) -> Result<Fit, Problem> {
        let Some(params) = self.spread(call.args.len()) else { return Ok(Fit::No) };
        let written = |position| own.written(call, &params, position);
        let Some(mut pieces) = (0..params.len()).map(written).collect::<Option<Vec<_>>>() else { return Ok(Fit::No) };
        if call.has_extras() && !self.is_aggregate() && !self.is_window() {
            return Ok(Fit::No);
        }
        let (mut is_unsure, mut is_converted, mut digits) = (false, false, vec![None; params.len()]);
        for (position, piece) in pieces.iter_mut().enumerate() {
            let kind = kind(piece.name);
            let Some(accepts) = accepts(kind).filter(|_| call.cast.is_none() || position + 1 < params.len()) else {
                continue;
            };
            let value = values(position)?;
            digits[position] = crate::convert::digits(&value).or(Some((0, 0)).filter(|_| value.is_blank()));
            match value.data_type {
                _ if value.is_blank() && kind != "duration" => continue,
                None => is_unsure = true,
                Some(given)
                    if !accepts(given) || (value.is_duration() != (kind == "duration") && given.is_number()) =>
                {
                    return Ok(Fit::No);
                }
                Some(_) if kind == "duration" && !value.is_duration() => return Ok(Fit::No),
                Some(given) => {
                    let Some(tokens) = own.converted(kind, given, (&call.args[position], &value), &piece.tokens)?
                    else {
                        return Ok(Fit::No);
                    };
                    is_converted |= tokens != piece.tokens;
                    piece.tokens = tokens;
                }
            }
        }
        let meaning = match self.meaning {
            Some("none") => Meaning::None,
            None if !is_converted
                && call
                    .function
                    .is_none_or(|function| function.parameters == sqlparser::ast::FunctionArguments::None) =>
            {
                Meaning::Same
            }
            given => Meaning::Template(template::fill(
                &given.map_or_else(|| self.itself(call), str::to_owned),
                pieces,
                call,
                &digits,
            )?),
        };
        Ok(if is_unsure { Fit::Unsure(meaning) } else { Fit::Yes(meaning) })
    }

    /// The call as a template.
    fn itself(&self, call: &Call) -> String {
        let mut params = Vec::from_iter(self.params.iter().copied().map(String::from));
        if !self.repeated.is_empty() {
            params[self.repeated.start].insert(0, '[');
            params[self.repeated.end - 1].push_str("; ,]");
        }
        match call.name.starts_with(char::is_alphabetic) {
            true => format!("{}({})", call.name, params.join(", ")),
            false => params.join(&format!(" {} ", call.name)),
        }
    }
}

impl Translation {
    /// The unit or the part of a date that a word or a literal names.
    fn unit(&self, given: &Ast) -> Option<&'static str> {
        let word = if let Ast::Identifier(word) = given { &word.value } else { text_of(given)? };
        self.units.get(word.to_lowercase().as_str()).copied()
    }

    /// What stands for an argument in a template. `None` if the way that it is written does not fit.
    fn written(&self, call: &Call, params: &[&'static str], position: usize) -> Option<Piece<'static>> {
        let (name, given): (_, &Ast) = (params[position], &call.args[position]);
        let (text, integer) = (text_of(given), integer_of(given));
        let sql = |sql: &str| Some(Piece::of(name, sql));
        let path = |path: JsonPath| sql(&quoted(&path.to_string()));
        let slot = |fits: bool| fits.then(|| Piece { name, tokens: vec![template::slot(position)], is_open: false });
        if call.cast.is_some() && position + 1 == params.len() {
            return Some(Piece::of("", "")).filter(|_| name == "any" || text == Some(name));
        }
        if let Some(word) = name.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
            return slot(text.is_some_and(|text| text.eq_ignore_ascii_case(word)) || self.unit(given) == Some(word));
        }
        match kind(name) {
            "" | "-" | "true" => slot(given.to_string().eq_ignore_ascii_case(name)),
            "unit" => sql(&quoted(catalog::date_unit(self.unit(given)?).ok()?)),
            "interval" => slot(is_interval(given)),
            "positive" => slot(number_of(given)?.parse::<f64>().ok()? > 0.0),
            "fraction" => slot(number_of(given).is_some()),
            "places" => sql(&integer?.to_string()),
            "group" | "digits" => sql(&integer.filter(|integer| *integer >= 0)?.to_string()),
            "literal" => slot(text.is_some()),
            "plain" => slot(!text?.is_empty()),
            "unpatterned" => slot(!text?.is_empty() && !text?.contains(|letter| r"\^$.|?*+()[{".contains(letter))),
            "flags" => slot(text?.chars().all(|flag| "gic".contains(flag))),
            "iso" => slot(text?.parse::<chrono::NaiveDate>().is_ok()),
            "regex" => sql(&quoted(&self.pattern(text?))),
            "dollars" => sql(&quoted(&literals::with_backslashes(text?))),
            "format" => Some(Piece { is_open: true, ..Piece::of(name, &self.showing(text?)?) }),
            "layout" => sql(&quoted(&self.reading(text?)?)),
            "path" => path(text?.parse().ok()?),
            "dotted" => path(
                format!("${}{}", if text?.starts_with('[') { "" } else { "." }, text?.replace(':', "."))
                    .parse()
                    .ok()?,
            ),
            "braces" => path(literals::path_in_braces(text?)?),
            "name" if text.is_none() => None,
            "key" | "name" => {
                let keys = call.args.iter().zip(params).filter(|(_, param)| **param == name);
                path(literals::path_of_keys(keys.map(|(key, _)| &**key))?)
            }
            // Only a platform's own function takes these.
            _ if matches!(given, Ast::Array(_) | Ast::Lambda(_) | Ast::Dictionary(_) | Ast::Map(_)) => None,
            other => slot(!is_interval(given) || matches!(other, "any" | "duration")),
        }
    }

    /// An argument as the platform converts it for a parameter. `None` if that has no translation.
    fn converted(
        &self,
        kind: &str,
        given: DataType,
        (arg, value): (&Ast, &Expr),
        slot: &[Token],
    ) -> Result<Option<Vec<Token>>, Problem> {
        let families: &[&str] = match kind {
            "moment" | "clock" if given.is_text() => &["timestamp"],
            "scalar" if given == DataType::Json => return Ok(Some(template::around("json_value(value, '$')", slot))),
            "printed" if !given.is_text() => &["printed", "string"],
            "text" | "written" | "required" if !given.is_text() => &["string"],
            _ => return Ok(Some(slot.to_vec())),
        };
        for call in families.iter().map(|family| Call::converting(arg, family)) {
            for rule in self.rules_of("::") {
                match rule.fit(self, &call, &mut |_| Ok(value.clone()))? {
                    Fit::Yes(Meaning::Template(template)) => return Ok(Some(template.with_first(slot))),
                    Fit::Yes(_) => return Ok(None),
                    _ => {}
                }
            }
        }
        if families == ["timestamp"] {
            return Ok(Some(template::around("cast(value AS TIMESTAMP)", slot)));
        }
        // Arrays and structures are read as JSON, and functions for text mean something else for them.
        Ok((!matches!(given, DataType::Json | DataType::Binary)).then(|| slot.to_vec()))
    }
}
