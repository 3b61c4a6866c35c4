//! Each form of expression, bound.

use sqlparser::ast::{self, Expr as Ast, Spanned};
use tutti_model::{DataType, Problem, names};

use super::operators::{comparable, compare};
use super::{Binder, Scope, unsupported};
use crate::{Expr, Op, convert, literal};

/// Nodes that one expression may have once its definitions and output names are written out.
const MOST_NODES: usize = 1_000_000;

impl Binder<'_> {
    pub(super) fn expr(&mut self, parsed: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        match self.nested(|binder| binder.form(parsed, scope)) {
            Ok(bound) if bound.size > MOST_NODES => Err(Problem::error(format!(
                "The expression is too large once written out: the limit is {MOST_NODES} parts."
            ))
            .cure("Compute part of it in an earlier step.")),
            Err(problem) if problem.span.is_none() && !self.in_definition => Err(self.located(problem, parsed.span())),
            outcome => outcome,
        }
    }

    pub(super) fn exprs<'e>(
        &mut self,
        parsed: impl IntoIterator<Item = &'e Ast>,
        scope: &Scope,
    ) -> Result<Vec<Expr>, Problem> {
        parsed.into_iter().map(|parsed| self.expr(parsed, scope)).collect()
    }

    fn form(&mut self, parsed: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        let not_if = |negated: &bool, test: Expr| if *negated { test.negated() } else { test };
        Ok(match parsed {
            Ast::Nested(inner) => self.expr(inner, scope)?,
            Ast::Identifier(name) => self.column(std::slice::from_ref(name), scope),
            Ast::CompoundIdentifier(parts) => self.column(parts, scope),
            Ast::Value(value) => value_literal(&value.value)?,
            Ast::TypedString(typed) => self.cast(value_literal(&typed.value.value)?, &typed.data_type, false)?,
            Ast::Cast { kind, expr, data_type, format: None } => {
                let value = self.expr(expr, scope)?;
                self.cast(value, data_type, matches!(kind, ast::CastKind::TryCast | ast::CastKind::SafeCast))?
            }
            Ast::UnaryOp { op, expr } => self.unary(*op, expr, scope)?,
            Ast::BinaryOp { left, op, right } => self.binary(left, op, right, scope)?,
            Ast::IsNull(value) | Ast::IsUnknown(value) => self.expr(value, scope)?.is_null(),
            Ast::IsNotNull(value) | Ast::IsNotUnknown(value) => self.expr(value, scope)?.is_not_null(),
            Ast::IsTrue(value) => self.is_exactly(value, true, scope)?,
            Ast::IsFalse(value) => self.is_exactly(value, false, scope)?,
            Ast::IsNotTrue(value) => self.is_exactly(value, true, scope)?.negated(),
            Ast::IsNotFalse(value) => self.is_exactly(value, false, scope)?.negated(),
            Ast::IsDistinctFrom(left, right) => self.comparison("differs", left, right, scope)?,
            Ast::IsNotDistinctFrom(left, right) => self.comparison("same", left, right, scope)?,
            Ast::Between { expr, negated, low, high } => {
                let within = [self.comparison(">=", expr, low, scope)?, self.comparison("<=", expr, high, scope)?];
                not_if(negated, Expr::all(within))
            }
            Ast::In { expr, target: ast::InTarget::List(list), negated, .. } => {
                let values = self.exprs(std::iter::once(&**expr).chain(list), scope)?;
                not_if(negated, among(comparable(values, self.place())?))
            }
            Ast::In { expr, target: ast::InTarget::Subquery(query), negated, .. } => {
                let (value, rows) = (self.expr(expr, scope)?, self.single_column(query, scope)?);
                convert::common_type([&value, &rows])?;
                not_if(negated, Expr::test("in_query", [value, rows]))
            }
            Ast::Exists { subquery, negated } => {
                let rows = Expr::new(Op::Subquery(self.query(subquery, Some(scope))?), Vec::new(), None);
                not_if(negated, Expr::test("exists", [rows]))
            }
            Ast::Subquery(query) => self.single_column(query, scope)?,
            Ast::Like { negated, any: false, expr, pattern, escape_char } => {
                not_if(negated, self.like("like", [expr, pattern], escape_char.as_deref(), scope)?)
            }
            Ast::ILike { negated, any: false, expr, pattern, escape_char } => {
                not_if(negated, self.like("ilike", [expr, pattern], escape_char.as_deref(), scope)?)
            }
            Ast::RLike { negated, expr, pattern, .. } => {
                not_if(negated, self.call_parsed("regexp_like", [&**expr, pattern], scope)?)
            }
            Ast::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref(), scope)?
            }
            Ast::Function(function) => self.function(function, scope)?,
            _ => self.keyword_call(parsed, scope)?,
        })
    }

    /// Functions that SQL spells with keywords.
    fn keyword_call(&mut self, parsed: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        use ast::{CeilFloorKind::DateTimeField as Field, DateTimeField::NoDateTime, TrimWhereField as Side};
        match parsed {
            Ast::Extract { field, expr, .. } => {
                let args = vec![Expr::text(field.to_string().replace('\'', "")), self.expr(expr, scope)?];
                self.call_named("date_part", args)
            }
            Ast::Ceil { expr, field: Field(NoDateTime) } => self.call_parsed("ceil", [&**expr], scope),
            Ast::Floor { expr, field: Field(NoDateTime) } => self.call_parsed("floor", [&**expr], scope),
            Ast::Position { expr, r#in } => self.call_parsed("strpos", [&**r#in, expr], scope),
            Ast::Substring { expr, substring_from, substring_for, .. } => {
                let mut args =
                    self.exprs([expr].into_iter().chain(substring_from).chain(substring_for).map(|arg| &**arg), scope)?;
                if substring_from.is_none() && substring_for.is_some() {
                    args.insert(1, Expr::integer(1));
                }
                self.call_named("substring", args)
            }
            Ast::Trim { expr, trim_where, trim_what, trim_characters } => {
                let name = match trim_where {
                    Some(Side::Leading) => "ltrim",
                    Some(Side::Trailing) => "rtrim",
                    _ => "trim",
                };
                let characters = trim_what.as_deref().into_iter().chain(trim_characters.iter().flatten());
                self.call_parsed(name, std::iter::once(&**expr).chain(characters), scope)
            }
            _ => self.native_form(parsed, scope),
        }
    }

    /// A wrong name is recorded and binding goes on, so that one check finds them all.
    fn column(&mut self, parts: &[ast::Ident], scope: &Scope) -> Expr {
        let resolved = match parts {
            [name] if let Some((_, value)) = self.locals.iter().rfind(|(local, _)| *local == name.value) => {
                return value.clone();
            }
            [name] => scope.column(&name.value),
            [.., source, name] => scope.qualified(&source.value, &name.value),
            [] => Err(unsupported("An empty name")),
        };
        let (value, problem) =
            resolved.unwrap_or_else(|problem| (Expr::native("NULL", Vec::new(), None), Some(problem)));
        if let Some(problem) = problem.filter(|_| self.problems.len() < 50) {
            let span = sqlparser::tokenizer::Span::union_iter(parts.iter().map(|part| part.span));
            self.problems.push(self.located(problem, span));
        }
        value
    }

    fn cast(&mut self, value: Expr, named: &ast::DataType, is_try: bool) -> Result<Expr, Problem> {
        let spelled = named.to_string();
        let to = match spelled.parse::<DataType>() {
            Ok(to) => to,
            Err(unknown) if unknown.cure.as_ref().is_some_and(|cure| cure.starts_with("The types")) && !is_try => {
                self.not_portable(&format!("The type {spelled}"));
                return Ok(Expr::native(format!("CAST({{0}} AS {spelled})"), vec![value], None));
            }
            Err(problem) => return Err(problem),
        };
        if to.is_text() && value.is(DataType::is_float) && !self.in_definition {
            self.problems.push(float_as_text());
        }
        if is_try { convert::try_cast(value, to, self.place()) } else { convert::cast(value, to, self.place()) }
    }

    fn is_exactly(&mut self, value: &Ast, wanted: bool, scope: &Scope) -> Result<Expr, Problem> {
        Ok(Expr::test("same", [self.condition(value, scope)?, Expr::boolean(wanted)]))
    }

    /// The pattern reaches the dialect with backslash as its escape character.
    fn like(
        &mut self,
        name: &'static str,
        operands: [&Ast; 2],
        escape: Option<&Ast>,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        let text = |value| convert::widen(value, DataType::TEXT);
        let (value, pattern) = (text(self.expr(operands[0], scope)?), text(self.expr(operands[1], scope)?));
        let escape = escape.map(|escape| self.expr(escape, scope)).transpose()?;
        let pattern = match (pattern.as_literal(), escape.as_ref().map(|escape| escape.as_literal()?.parse().ok())) {
            (Some(pattern), None) => Expr::text(escaped_pattern(pattern, None)),
            (Some(pattern), Some(Some(escape))) => Expr::text(escaped_pattern(pattern, Some(escape))),
            (None, None) => Expr::call("replace", [pattern, Expr::text("\\"), Expr::text("\\\\")], DataType::TEXT),
            _ => return Err(Problem::error("ESCAPE needs one character, and a pattern that is written out.")),
        };
        Ok(Expr::test(name, [value, pattern]))
    }

    fn case(
        &mut self,
        operand: Option<&Ast>,
        whens: &[ast::CaseWhen],
        otherwise: Option<&Ast>,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        let operand = operand.map(|operand| self.expr(operand, scope)).transpose()?;
        let results = self.exprs(whens.iter().map(|when| &when.result).chain(otherwise), scope)?;
        let (results, data_type) = convert::unify(results, self.place())?;
        let mut args = Vec::new();
        for (index, result) in results.into_iter().enumerate() {
            match (whens.get(index), &operand) {
                (Some(when), Some(operand)) => {
                    args.push(compare("=", operand.clone(), self.expr(&when.condition, scope)?, self.place())?);
                }
                (Some(when), None) => args.push(self.condition(&when.condition, scope)?),
                (None, _) => {}
            }
            args.push(result);
        }
        Ok(Expr::new(Op::Case, args, data_type))
    }

    fn single_column(&mut self, query: &ast::Query, scope: &Scope) -> Result<Expr, Problem> {
        let rows = self.query(query, Some(scope))?;
        if rows.columns.len() > 1 {
            return Err(Problem::error("A query that stands for a value must have one column."));
        }
        let data_type = rows.columns.first().and_then(|column| column.data_type);
        Ok(Expr::new(Op::Subquery(rows), Vec::new(), data_type))
    }

    pub(super) fn sort_keys(&mut self, keys: &[ast::OrderByExpr], scope: &Scope) -> Result<Vec<Expr>, Problem> {
        keys.iter().map(|key| Ok(sort_key(self.expr(&key.expr, scope)?, &key.options))).collect()
    }
}

pub(super) fn float_as_text() -> Problem {
    Problem::warning("Platforms spell a REAL or DOUBLE differently as text.").cure("Cast it to a DECIMAL first.")
}

pub(super) fn sort_key(value: Expr, options: &ast::OrderByOptions) -> Expr {
    let descending = matches!(options.sort, Some(ast::OrderBySort::Desc));
    Expr::new(Op::Sort { descending, nulls_first: options.nulls_first == Some(true) }, vec![value], None)
}

/// Only literals go in a list: some platforms take nothing else, and mishandle a NULL there.
fn among(mut values: Vec<Expr>) -> Expr {
    let value = values.remove(0);
    let (listed, others): (Vec<Expr>, Vec<Expr>) = values.into_iter().partition(|item| item.as_literal().is_some());
    let list = (!listed.is_empty()).then(|| Expr::test("in", [vec![value.clone()], listed].concat()));
    Expr::any(list.into_iter().chain(others.into_iter().map(|other| Expr::test("=", [value.clone(), other]))))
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

fn value_literal(value: &ast::Value) -> Result<Expr, Problem> {
    match value {
        ast::Value::Number(text, _) => {
            literal::number(text).ok_or_else(|| Problem::error(format!("{} is too large a number.", names::show(text))))
        }
        ast::Value::SingleQuotedString(text) | ast::Value::NationalStringLiteral(text) => Ok(Expr::text(text)),
        ast::Value::Boolean(value) => Ok(Expr::boolean(*value)),
        ast::Value::Null => Ok(Expr::null(None)),
        other => Err(unsupported(other)),
    }
}
