//! From a REST step's settings to its request. Variables and input columns become values, and never part of its syntax.

use indexmap::IndexMap;
use serde_json::Value;
use tutti_model::{Problem, names, variables};
use tutti_sql::Source;
use tutti_sql::extraction::web::{Piece, RequestBody, Template, is_graphql};

use crate::Binder;

/// Stands around a variable's name until its value takes its place.
const VARIABLE: char = '\u{1}';
const SECRET_HEADERS: [&str; 5] = ["authorization", "cookie", "x-api-key", "api-key", "x-auth-token"];

pub struct Templates<'a, 'b> {
    pub binder: &'a mut Binder<'b>,
    pub input: Option<&'a Source>,
    /// The input columns that have been named so far.
    pub columns: Vec<String>,
}

/// The text before the next `{name}`, the name, and the rest.
fn placeholder(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('{').filter(|(at, _)| !text[..*at].ends_with('$')).find_map(|(at, _)| {
        let (name, rest) = text[at + 1..].split_once('}')?;
        let is_name = name.trim() == name
            && !name.is_empty()
            && name.chars().all(|letter| names::is_in_word(letter) || " -.".contains(letter));
        is_name.then_some((&text[..at], name, rest))
    })
}

impl Templates<'_, '_> {
    pub fn text(&mut self, setting: &str, mut text: &str) -> Template {
        let mut pieces = Vec::new();
        while let Some((before, name, rest)) = placeholder(text).filter(|_| self.input.is_some() || setting == "path") {
            pieces.extend(self.with_variables(setting, before));
            let column = match self.input {
                Some(input) => self.binder.column(setting, input, name),
                None => {
                    let problem = Problem::error(format!("{{{name}}} stands for a column, and the step has no input."));
                    self.binder.report(setting, problem.cure("Draw an arrow to it, or write a value or a $VARIABLE."));
                    None
                }
            };
            if let Some(column) = column {
                let known = self.columns.iter().position(|known| *known == column);
                pieces.push(Piece::Column(known.unwrap_or(self.columns.len())));
                self.columns.extend(known.is_none().then_some(column));
            }
            text = rest;
        }
        pieces.extend(self.with_variables(setting, text));
        Template(pieces)
    }

    fn with_variables(&mut self, setting: &str, text: &str) -> Vec<Piece> {
        let (known, mut marked) = (self.binder.variables, self.binder.variables.clone());
        let used = variables::possible_names(text).filter(|name| known.get(name).is_some());
        used.for_each(|name| marked.set(name, format!("{VARIABLE}{name}{VARIABLE}")));
        let expanded = self.binder.ok(setting, marked.expand_plain(&text.replace(VARIABLE, ""))).unwrap_or_default();
        let piece = |(index, part): (usize, &str)| match index % 2 {
            0 => Piece::Text(part.to_owned()),
            _ => Piece::Value(known.get(part).unwrap_or_default().to_owned()),
        };
        expanded.split(VARIABLE).enumerate().map(piece).collect()
    }

    pub fn pairs(&mut self, group: &str, given: &IndexMap<String, String>) -> Vec<(String, Template)> {
        let pair = |(name, value): (&String, &String)| {
            let (setting, name) = (format!("{group}.{name}"), name.trim());
            let template = self.text(&setting, value);
            let is_typed = template.0.iter().all(|piece| matches!(piece, Piece::Text(_)));
            if is_typed && group == "headers" && SECRET_HEADERS.contains(&name.to_lowercase().as_str()) {
                let problem = Problem::error("This header is a secret, which would be stored with the job.");
                self.binder.report(
                    &setting,
                    problem.cure("Give it to the connection, as token or as api_key and key_header."),
                );
            }
            (name.to_owned(), template)
        };
        given.iter().map(pair).collect()
    }

    /// `media_type` is the step's own header, if it has one.
    pub fn body(&mut self, text: &str, media_type: Option<&str>) -> Option<RequestBody> {
        let looks_like_json = text.trim_start().starts_with(['{', '[']);
        if media_type.map_or(!looks_like_json, |given| given.contains("x-www-form-urlencoded")) {
            return Some(RequestBody::Form(self.text("body", text.trim())));
        }
        if media_type.is_some_and(|given| !given.contains("json")) {
            return Some(RequestBody::Text(text.to_owned()));
        }
        let unreadable = |error| {
            Problem::error(format!("This is not JSON: {error}."))
                .cure("Put every key and every text in double quotes, also a {column} or a $VARIABLE.")
        };
        let json: Value = self.binder.ok("body", serde_json::from_str(text).map_err(unreadable))?;
        let (mut templates, mut waiting) = (Vec::new(), vec![(String::new(), &json)]);
        while let Some((pointer, value)) = waiting.pop() {
            let under = |key: &str| format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
            match value {
                Value::String(_) if pointer == "/query" && is_graphql(&json) => {}
                Value::String(text) => templates.push((pointer, self.text("body", text))),
                Value::Array(all) => {
                    waiting.extend(all.iter().enumerate().map(|(index, value)| (under(&index.to_string()), value)))
                }
                Value::Object(all) => waiting.extend(all.iter().map(|(key, value)| (under(key), value))),
                _ => {}
            }
        }
        Some(RequestBody::Json(json, templates))
    }
}
