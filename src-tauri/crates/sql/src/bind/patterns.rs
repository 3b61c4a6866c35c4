//! `LIKE` and `SIMILAR TO`.

use sqlparser::ast::Expr as Ast;
use tutti_model::{DataType, Problem};

use super::{Binder, Scope};
use crate::{Expr, convert};

impl Binder<'_> {
    /// The value and the pattern as text, and the escape character.
    fn pattern_parts(
        &mut self,
        operands: [&Ast; 2],
        escape: Option<&Ast>,
        scope: &Scope,
    ) -> Result<(Expr, Expr, Option<char>), Problem> {
        let text = |value| convert::widen(value, DataType::TEXT);
        let (value, pattern) = (text(self.expr(operands[0], scope)?), text(self.expr(operands[1], scope)?));
        let Some(escape) = escape else { return Ok((value, pattern, None)) };
        match (pattern.as_literal(), self.expr(escape, scope)?.as_literal().and_then(|text| text.parse().ok())) {
            (Some(_), Some(escape)) | (None, Some(escape @ '\\')) => Ok((value, pattern, Some(escape))),
            _ => Err(Problem::error(
                "ESCAPE needs one character, and for any character but a backslash the pattern must be written as a literal.",
            )),
        }
    }

    /// The pattern reaches the dialect with backslash as its escape character.
    pub(super) fn like(
        &mut self,
        name: &'static str,
        operands: [&Ast; 2],
        escape: Option<&Ast>,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        let (value, pattern, escape) = self.pattern_parts(operands, escape, scope)?;
        let pattern = match pattern.as_literal() {
            Some(pattern) => Expr::text(escaped_pattern(pattern, escape)),
            None if escape.is_some() => pattern,
            None => Expr::call("replace", [pattern, Expr::text("\\"), Expr::text("\\\\")], DataType::TEXT),
        };
        // Beyond ASCII, each platform has its own idea of which letters are the same.
        if name == "ilike" && !pattern.as_literal().is_some_and(str::is_ascii) {
            return Ok(Expr::test("like", [value, pattern].map(|text| Expr::call("lower", [text], DataType::TEXT))));
        }
        Ok(Expr::test(name, [value, pattern]))
    }

    pub(super) fn similar_to(
        &mut self,
        operands: [&Ast; 2],
        escape: Option<&Ast>,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        let (value, pattern, escape) = self.pattern_parts(operands, escape, scope)?;
        let pattern = pattern.as_literal().and_then(|pattern| similar_pattern(pattern, escape)).ok_or_else(|| {
            Problem::error(
                "SIMILAR TO needs a pattern that is written out, and platforms disagree on . ^ $ and \\ in one.",
            )
            .cure("Use regexp_like.")
        })?;
        Ok(Expr::test("regexp_like", [value, Expr::text(pattern)]))
    }
}

fn escaped_pattern(pattern: &str, escape: Option<char>) -> String {
    let (mut out, mut letters) = (String::new(), pattern.chars());
    while let Some(letter) = letters.next() {
        let escaped = if Some(letter) == escape { letters.next() } else { None };
        match escaped.unwrap_or(letter) {
            '\\' => out.push_str("\\\\"),
            wildcard @ ('%' | '_') if escaped.is_some() => out.extend(['\\', wildcard]),
            plain => out.push(plain),
        }
    }
    out
}

/// As a regular expression. `None` if it could be meant as one already.
fn similar_pattern(pattern: &str, escape: Option<char>) -> Option<String> {
    let (mut out, mut letters, mut is_in_class) = (String::new(), pattern.chars(), false);
    let is_standard = pattern.contains('%');
    while let Some(letter) = letters.next() {
        let escaped = if Some(letter) == escape { Some(letters.next()?) } else { None };
        match (escaped, letter) {
            (Some(plain), _) if plain.is_ascii_punctuation() => out.extend(['\\', plain]),
            (Some(plain), _) => out.push(plain),
            (None, '\\') => return None,
            (None, _) if is_in_class => out.push(letter),
            (None, '%') => out.push_str(".*"),
            (None, '_') => out.push('.'),
            (None, '.' | '^' | '$') => is_standard.then(|| out.extend(['\\', letter]))?,
            (None, _) => out.push(letter),
        }
        is_in_class = if escaped.is_some() { is_in_class } else { letter == '[' || (is_in_class && letter != ']') };
    }
    Some(format!("^({out})$"))
}
