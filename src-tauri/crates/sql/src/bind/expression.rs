//! Each form of expression, bound.

use sqlparser::ast::{self, Expr as Ast};
use tutti_model::{Problem, names};

use super::interval::{duration, is_interval};
use super::operators::{comparable, compare};
use super::subquery::row_values;
use super::{Binder, Scope, unsupported};
use crate::{Expr, Op, convert, literal};

impl Binder<'_> {
    pub(super) fn expr(&mut self, parsed: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        if let Some((_, value)) = self.arguments.iter().rfind(|(known, _)| std::ptr::eq(*known, parsed)) {
            return Ok(value.clone());
        }
        let value = self.nested(|binder| match binder.source() {
            Some(source) => binder.translated(source, parsed, scope),
            None => binder.form(parsed, scope),
        });
        let value = value.map_err(|problem| self.at(problem, parsed))?;
        if !self.in_definition {
            let (dialect, mut remarks) = (self.context.dialect, Vec::new());
            crate::walk::visit([&value], |part| {
                let is_new = !part.args.is_empty() && self.reviewed.insert(part.clone());
                remarks.extend(is_new.then(|| dialect.remark(part)).flatten());
                is_new
            });
            for remark in remarks {
                self.problems.push(self.at(remark, parsed));
            }
        }
        Ok(value)
    }

    pub(super) fn exprs<'e>(
        &mut self,
        parsed: impl IntoIterator<Item = &'e Ast>,
        scope: &Scope,
    ) -> Result<Vec<Expr>, Problem> {
        parsed.into_iter().map(|parsed| self.expr(parsed, scope)).collect()
    }

    pub(super) fn form(&mut self, parsed: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        let not_if = |negated: &bool, test: Expr| if *negated { test.negated() } else { test };
        Ok(match parsed {
            Ast::Nested(inner) => self.expr(inner, scope)?,
            _ if is_interval(parsed) => duration(self.whole_interval(parsed, scope)?.all_micros()?)?,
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
                let value = self.exprs(row_values(expr), scope)?;
                let (low, high) = (self.exprs(row_values(low), scope)?, self.exprs(row_values(high), scope)?);
                not_if(
                    negated,
                    Expr::all([self.compare_rows(">=", &value, &low)?, self.compare_rows("<=", &value, &high)?]),
                )
            }
            Ast::In { expr, target: ast::InTarget::List(list), negated, .. } => {
                not_if(negated, self.in_list(expr, list, scope)?)
            }
            Ast::In { expr, target: ast::InTarget::Subquery(query), negated, .. } => {
                not_if(negated, self.with_any_row("=", expr, query, scope)?)
            }
            Ast::AnyOp { left, compare_op, right, .. } => self.quantified((left, compare_op, right), false, scope)?,
            Ast::AllOp { left, compare_op, right } => self.quantified((left, compare_op, right), true, scope)?,
            Ast::Exists { subquery, negated } => not_if(negated, self.exists(subquery, scope)?),
            Ast::Subquery(query) => self.scalar(query, scope)?,
            Ast::SimilarTo { negated, expr, pattern, escape_char } => {
                not_if(negated, self.similar_to([expr, pattern], escape_char.as_deref(), scope)?)
            }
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
            Ast::Overlay { expr, overlay_what, overlay_from, overlay_for } => self.call_parsed(
                "_overlay",
                [expr, overlay_what, overlay_from].into_iter().chain(overlay_for).map(|arg| &**arg),
                scope,
            ),
            Ast::AtTimeZone { timestamp, time_zone } => {
                self.call_parsed("_at_time_zone", [&**timestamp, time_zone], scope)
            }
            Ast::Collate { expr, collation } => match collation.to_string().to_lowercase().trim_matches('"') {
                "c" | "posix" | "binary" | "ucs_basic" => self.expr(expr, scope),
                _ => Err(Problem::error("Collations differ between platforms, so text always compares by code point.")
                    .cure("To ignore case, compare or order by lower(x).")),
            },
            Ast::CompoundFieldAccess { root, access_chain } => self.subscripts(root, access_chain, scope),
            Ast::Tuple(_) => {
                Err(Problem::error("A row of values can only be compared.")
                    .cure("Give each value a column of its own."))
            }
            Ast::Array(_) => Err(Problem::error(
                "Arrays differ between platforms, so one can only be given to a platform's own function.",
            )
            .cure("For a list to look in, write IN. For a column, write JSON.")),
            other => Err(unsupported(other)),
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
        if let Some((_, meant)) = self.referred(parts, scope, resolved.as_ref().ok().map(|(value, _)| value)) {
            return meant;
        }
        let (value, problem) =
            resolved.unwrap_or_else(|problem| (Expr::native("NULL", Vec::new(), None), Some(problem)));
        if let Some(problem) = problem.filter(|_| self.problems.len() < 50) {
            let span = sqlparser::tokenizer::Span::union_iter(parts.iter().map(|part| part.span));
            self.problems.push(self.located(problem, span));
        }
        value
    }

    fn in_list(&mut self, value: &Ast, list: &[Ast], scope: &Scope) -> Result<Expr, Problem> {
        let values = self.exprs(row_values(value), scope)?;
        if values.len() == 1 {
            return Ok(among(comparable([values, self.exprs(list, scope)?].concat(), self.place())?));
        }
        let mut tests = Vec::new();
        for row in list {
            let row = self.exprs(row_values(row), scope)?;
            tests.push(self.compare_rows("=", &values, &row)?);
        }
        Ok(Expr::any(tests))
    }

    fn is_exactly(&mut self, value: &Ast, wanted: bool, scope: &Scope) -> Result<Expr, Problem> {
        Ok(Expr::test("same", [self.condition(value, scope)?, Expr::boolean(wanted)]))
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
        super::arithmetic::check_durations(&results)?;
        let is_blank = results.iter().all(Expr::is_blank);
        let (results, data_type) = convert::unify(results, self.place())?;
        let mut args = Vec::new();
        for (index, result) in results.into_iter().enumerate() {
            match (whens.get(index), &operand) {
                (Some(when), Some(operand)) => {
                    let test = compare("=", operand.clone(), self.expr(&when.condition, scope)?, self.place());
                    args.push(test.map_err(|problem| self.at(problem, &when.condition))?);
                }
                (Some(when), None) => args.push(self.condition(&when.condition, scope)?),
                (None, _) => {}
            }
            args.push(result);
        }
        let value = Expr::new(Op::Case, args, data_type);
        Ok(if is_blank { value.blank() } else { value })
    }

    pub(super) fn sort_keys(&mut self, keys: &[ast::OrderByExpr], scope: &Scope) -> Result<Vec<Expr>, Problem> {
        keys.iter().map(|key| Ok(sort_key(self.expr(&key.expr, scope)?, &key.options))).collect()
    }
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
