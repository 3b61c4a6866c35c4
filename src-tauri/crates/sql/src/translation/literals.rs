//! Literals that each platform writes in a way of its own: patterns, formats of dates, and paths into JSON.

use sqlparser::ast::{self, Expr as Ast};

use super::Translation;
use crate::{JsonPath, PathPart};

pub(super) fn string(text: &str) -> Ast {
    Ast::value(ast::Value::SingleQuotedString(text.to_owned()))
}

pub(super) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub(super) fn text_of(value: &Ast) -> Option<&str> {
    match value {
        Ast::Value(ast::ValueWithSpan { value: ast::Value::SingleQuotedString(text), .. }) => Some(text),
        _ => None,
    }
}

pub(super) fn number_of(value: &Ast) -> Option<String> {
    match value {
        Ast::Value(ast::ValueWithSpan { value: ast::Value::Number(text, _), .. }) => Some(text.clone()),
        Ast::UnaryOp { op: ast::UnaryOperator::Minus, expr } => Some(format!("-{}", number_of(expr)?)),
        _ => None,
    }
}

pub(super) fn integer_of(value: &Ast) -> Option<i64> {
    number_of(value)?.parse().ok()
}

/// A pattern's characters, each with whether it has its special meaning there.
fn pattern_letters(pattern: &str) -> impl Iterator<Item = (usize, char, bool)> {
    let (mut is_escaped, mut depth) = (false, 0_usize);
    pattern.char_indices().map(move |(at, letter)| {
        let is_special = !is_escaped && depth == 0;
        match letter {
            '[' if !is_escaped && (depth == 0 || pattern[at..].starts_with("[:")) => depth += 1,
            ']' if !is_escaped && !pattern[..at].ends_with('[') && !pattern[..at].ends_with("[^") => {
                depth = depth.saturating_sub(1)
            }
            _ => {}
        }
        is_escaped = !is_escaped && letter == '\\';
        (at, letter, is_special)
    })
}

pub(super) fn has_group(pattern: &str) -> bool {
    pattern_letters(pattern)
        .any(|(at, letter, is_special)| is_special && letter == '(' && !pattern[at..].starts_with("(?"))
}

/// Java's replacement, in which `$1` is a group.
pub(super) fn with_backslashes(replacement: &str) -> String {
    let (mut out, mut letters) = (String::new(), replacement.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '$' => out.push('\\'),
            '\\' => out.push_str(&letters.next().map(String::from).unwrap_or_default().replace('\\', "\\\\")),
            plain => out.push(plain),
        }
    }
    out
}

/// From keys and positions. A key of digits could mean either, so it has none.
pub(super) fn path_of_keys<'k>(keys: impl Iterator<Item = &'k Ast>) -> Option<JsonPath> {
    let part = |key: &Ast| match text_of(key) {
        Some(key) if key.parse::<i64>().is_ok() || key.contains('"') || key.starts_with(['$', '/']) => None,
        Some(key) => Some(PathPart::Key(key.to_owned())),
        None => Some(PathPart::Index(integer_of(key)?.try_into().ok()?)),
    };
    keys.map(part).collect::<Option<_>>().map(JsonPath)
}

/// From `{a,0,b}`.
pub(super) fn path_in_braces(text: &str) -> Option<JsonPath> {
    let part = |key: &str| key.trim().parse().map_or_else(|_| PathPart::Key(key.trim().to_owned()), PathPart::Index);
    let keys = text.strip_prefix('{')?.strip_suffix('}').filter(|keys| !keys.contains(['"', '\\', '-']))?;
    Some(JsonPath(keys.split(',').map(part).collect()))
}

/// A part of a date's format.
enum Piece<'t> {
    Field(&'t super::Field),
    Plain(char),
}

impl Translation {
    /// In Tutti's patterns a dot matches a line break too.
    pub(super) fn pattern(&self, given: &str) -> String {
        let is_narrow = self.has("dot", "not-newline") && !given.starts_with("(?s)");
        let spelled = |(_, letter, is_special)| match letter {
            '.' if is_special && is_narrow => "[^\\n]".to_owned(),
            other => String::from(other),
        };
        pattern_letters(given.trim_start_matches("(?s)")).map(spelled).collect()
    }

    /// `None` if the format has a field that is not listed.
    fn pieces(&self, format: &str) -> Option<Vec<Piece<'_>>> {
        let (has_percents, has_words) = (self.has("formats", "percent"), self.has("formats", "words"));
        let quote = (!has_percents).then_some(if has_words { '"' } else { '\'' });
        let (mut pieces, mut rest, mut is_quoted) = (Vec::new(), format, false);
        while let Some(letter) = rest.chars().next() {
            let starts = |field: &&super::Field| {
                rest.get(..field.token.len())
                    .is_some_and(|start| start == field.token || (has_words && start.eq_ignore_ascii_case(field.token)))
            };
            let rank = |field: &&super::Field| (field.token.len(), rest.starts_with(field.token));
            let field = self.fields.iter().filter(starts).max_by_key(rank).filter(|_| !is_quoted);
            match field {
                Some(field) => pieces.push(Piece::Field(field)),
                None if Some(letter) == quote => is_quoted = !is_quoted,
                None if !is_quoted
                    && if has_percents { letter == '%' } else { letter.is_ascii_alphanumeric() || letter == '[' } =>
                {
                    return None;
                }
                None => pieces.push(Piece::Plain(letter)),
            }
            rest = &rest[field.map_or(letter.len_utf8(), |field| field.token.len())..];
        }
        Some(pieces)
    }

    /// An expression that shows `moment` in this format.
    pub(super) fn showing(&self, format: &str) -> Option<String> {
        let (mut parts, mut fields) = (Vec::new(), String::new());
        let flush = |fields: &mut String| match std::mem::take(fields) {
            none if none.is_empty() => None,
            plain if !plain.contains('%') => Some(quoted(&plain)),
            fields => Some(format!("format_date(moment, {})", quoted(&fields))),
        };
        for piece in self.pieces(format)? {
            match piece {
                Piece::Plain(letter) => fields.push_str(&String::from(letter).replace('%', "%%")),
                Piece::Field(field) if !field.shown.contains('(') => fields.push_str(field.shown),
                Piece::Field(field) => parts.extend(flush(&mut fields).into_iter().chain([field.shown.to_owned()])),
            }
        }
        parts.extend(flush(&mut fields));
        match &parts[..] {
            _ if !parts.iter().any(|part| part.contains("(moment")) => None,
            [only] if only.starts_with("format_date(") => Some(only.clone()),
            [only] => Some(format!("'' || {only}")),
            _ => Some(parts.join(" || ")),
        }
        .map(|text| {
            if parts.iter().any(|part| part.starts_with("if(")) {
                format!("CASE WHEN moment IS NOT NULL THEN {text} END")
            } else {
                text
            }
        })
    }

    /// The format for `parse_timestamp`.
    pub(super) fn reading(&self, format: &str) -> Option<String> {
        let read = |piece: Piece| match piece {
            Piece::Plain(letter) => Some(String::from(letter).replace('%', "%%")),
            Piece::Field(field) => field
                .read
                .filter(|read| !["%y", "%j", "%a", "%A"].iter().any(|other| read.contains(other)))
                .map(str::to_owned),
        };
        self.pieces(format)?.into_iter().map(read).collect::<Option<String>>().filter(|read| read.contains("%Y"))
    }
}
