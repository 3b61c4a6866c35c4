use sqlparser::ast::{self, BinaryOperator as Binary, Expr as Ast, UnaryOperator as Unary};
use tutti_model::{DataType, Problem};

use super::{Binder, Scope, unsupported};
use crate::convert::{self, Place};
use crate::{Expr, Op, catalog, literal};

/// A comparison such as `<`, with both sides in types that every platform compares alike.
pub fn compare(name: &'static str, left: Expr, right: Expr, place: Place) -> Result<Expr, Problem> {
    Ok(Expr::test(name, comparable(vec![left, right], place)?))
}

/// Exact numbers compare as they are: a cast could overflow, and would hide an index.
pub(super) fn comparable(values: Vec<Expr>, place: Place) -> Result<Vec<Expr>, Problem> {
    let common = convert::common_type(&values)?;
    let is_exact = |data_type: DataType| data_type.digits().is_some();
    let convert = |value: Expr| match common {
        Some(common) if is_exact(common) && value.is(is_exact) => Ok(value),
        Some(common) if common.is_text() && value.is(DataType::is_text) => Ok(value),
        _ => convert::to_common(value, common, place),
    };
    values.into_iter().map(convert).collect()
}

impl Binder<'_> {
    pub(super) fn unary(&mut self, op: Unary, operand: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        match op {
            Unary::Not => Ok(self.condition(operand, scope)?.negated()),
            Unary::Plus | Unary::Minus => {
                let value = self.expr(operand, scope)?;
                let value = self.as_number(value, "A sign")?;
                let folded =
                    |text: &str| literal::number(&text.strip_prefix('-').map_or(format!("-{text}"), str::to_owned));
                match value.as_literal().and_then(folded) {
                    _ if op == Unary::Plus => Ok(value),
                    Some(negative) => Ok(negative),
                    None => self.arithmetic("-", Expr::integer(0), value),
                }
            }
            other => Err(unsupported(other)),
        }
    }

    pub(super) fn comparison(
        &mut self,
        name: &'static str,
        left: &Ast,
        right: &Ast,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        compare(name, self.expr(left, scope)?, self.expr(right, scope)?, self.place())
    }

    pub(super) fn binary(&mut self, left: &Ast, op: &Binary, right: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        let name = match op {
            Binary::And | Binary::Or | Binary::StringConcat => return self.chain(left, op, right, scope),
            Binary::Eq => return self.comparison("=", left, right, scope),
            Binary::NotEq => return self.comparison("<>", left, right, scope),
            Binary::Lt => return self.comparison("<", left, right, scope),
            Binary::LtEq => return self.comparison("<=", left, right, scope),
            Binary::Gt => return self.comparison(">", left, right, scope),
            Binary::GtEq => return self.comparison(">=", left, right, scope),
            Binary::Spaceship => return self.comparison("same", left, right, scope),
            Binary::Plus => "+",
            Binary::Minus => "-",
            Binary::Multiply => "*",
            Binary::Divide => "/",
            Binary::Modulo => "%",
            other => {
                self.not_portable(&format!("The operator {other}"));
                return Ok(Expr::native(format!("{{0}} {other} {{1}}"), self.exprs([left, right], scope)?, None));
            }
        };
        match (name, left, right) {
            ("+" | "-", moment, Ast::Interval(interval)) | ("+", Ast::Interval(interval), moment) => {
                let moment = self.expr(moment, scope)?;
                self.add_interval(moment, name, interval, scope)
            }
            _ => {
                let (left, right) = (self.expr(left, scope)?, self.expr(right, scope)?);
                self.arithmetic(name, left, right)
            }
        }
    }

    /// A run of one operator becomes one node, so that its length does not count as depth.
    fn chain(&mut self, mut first: &Ast, op: &Binary, last: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        let mut operands = vec![last];
        while let Ast::BinaryOp { left, op: inner, right } = first
            && inner == op
        {
            operands.push(right);
            first = left;
        }
        let operands = self.exprs(operands.into_iter().chain([first]).rev(), scope)?;
        if *op == Binary::StringConcat {
            let parts: Vec<Expr> = operands.into_iter().map(|value| self.as_text(value)).collect();
            return Ok(Expr::call("||", parts, DataType::TEXT));
        }
        let conditions: Result<Vec<Expr>, _> = operands.into_iter().map(|value| self.as_condition(value)).collect();
        Ok(if *op == Binary::And { Expr::all(conditions?) } else { Expr::any(conditions?) })
    }

    pub(super) fn as_text(&mut self, value: Expr) -> Expr {
        if value.is(DataType::is_float) && !self.in_definition {
            self.problems.push(super::expression::float_as_text());
        }
        if value.is(DataType::is_text) { value } else { convert::widen(value, DataType::TEXT) }
    }

    /// `user` names what needs the number, for the message.
    pub(super) fn as_number(&self, value: Expr, user: &str) -> Result<Expr, Problem> {
        match (value.data_type, value.as_literal()) {
            _ if value.is_blank() => convert::cast(value, DataType::BigInt, self.place()),
            (Some(DataType::Varchar(_)), Some(text)) => literal::like(text, DataType::BigInt),
            (Some(other), _) if !other.is_number() => {
                Err(Problem::error(format!("{user} needs a number, and this is {other}."))
                    .cure("Convert it, as in cast(x AS DECIMAL(18,2))."))
            }
            _ => Ok(value),
        }
    }

    fn arithmetic(&mut self, name: &'static str, left: Expr, right: Expr) -> Result<Expr, Problem> {
        if left.is(DataType::is_dated) || right.is(DataType::is_dated) {
            return self.date_arithmetic(name, left, right);
        }
        let user = format!("The operator {name}");
        let (mut left, mut right) = (self.as_number(left, &user)?, self.as_number(right, &user)?);
        let is_float = name == "/" || left.is(DataType::is_float) || right.is(DataType::is_float);
        let data_type = match (convert::digits(&left), convert::digits(&right)) {
            _ if is_float => {
                (left, right) = (convert::widen(left, DataType::Double), convert::widen(right, DataType::Double));
                Some(DataType::Double)
            }
            _ if left.is(DataType::is_integer) && right.is(DataType::is_integer) => {
                if right.data_type != Some(DataType::BigInt) {
                    left = convert::widen(left, DataType::BigInt);
                }
                Some(DataType::BigInt)
            }
            (Some(a), Some(b)) => Some(decimal_result(name, a, b)?),
            _ => None,
        };
        if matches!(name, "/" | "%") && !is_plainly_nonzero(&right) {
            let divisor_type = right.data_type;
            right = Expr::call("nullif", [right, Expr::integer(0)], divisor_type);
        }
        if name == "%" && is_float {
            let whole = Expr::call("_trunc", [Expr::call("/", [left.clone(), right.clone()], data_type)], data_type);
            return Ok(Expr::call("-", [left, Expr::call("*", [right, whole], data_type)], data_type));
        }
        Ok(Expr::call(name, [left, right], data_type))
    }

    fn date_arithmetic(&mut self, name: &str, left: Expr, right: Expr) -> Result<Expr, Problem> {
        let is_date = |value: &Expr| value.data_type == Some(DataType::Date);
        let is_count = |value: &Expr| value.is(DataType::is_integer) || value.is_blank();
        let is_literal_text = |value: &Expr| value.as_literal().is_some() && value.is(DataType::is_text);
        let day = Expr::text("day");
        match name {
            "+" if is_date(&left) && is_count(&right) => self.call_named("date_add", vec![day, right, left]),
            "+" if is_count(&left) && is_date(&right) => self.call_named("date_add", vec![day, left, right]),
            "-" if is_date(&left) && is_count(&right) => {
                let back = self.negative(right)?;
                self.call_named("date_add", vec![day, back, left])
            }
            "-" if [&left, &right].into_iter().all(|value| is_date(value) || is_literal_text(value)) => {
                self.call_named("date_diff", vec![day, right, left])
            }
            _ => Err(Problem::error(format!("The operator {name} does not work on these dates or timestamps."))
                .cure("Use date_add('hour', n, t), date_diff('second', a, b) or t + INTERVAL '1 day'.")),
        }
    }

    fn negative(&mut self, count: Expr) -> Result<Expr, Problem> {
        match count.as_integer().and_then(i64::checked_neg) {
            Some(negative) => Ok(Expr::integer(negative)),
            None => self.arithmetic("-", Expr::integer(0), count),
        }
    }

    /// `INTERVAL n DAY`, `INTERVAL '3' DAY` and `INTERVAL '1 month 2 days'`.
    fn add_interval(
        &mut self,
        mut moment: Expr,
        sign: &str,
        interval: &ast::Interval,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        let amount = self.expr(&interval.value, scope)?;
        let parts = match (&interval.leading_field, amount.as_literal()) {
            (Some(unit), _) if interval.last_field.is_none() => vec![(amount.clone(), unit.to_string())],
            (None, Some(text)) if text.split_whitespace().count() % 2 == 0 => {
                let words: Vec<&str> = text.split_whitespace().collect();
                words.chunks(2).map(|pair| (Expr::text(pair[0]), pair[1].to_owned())).collect()
            }
            _ => return Err(Problem::error("This interval cannot be read.").cure("Write it like INTERVAL '3 days'.")),
        };
        for (count, unit) in parts {
            let count = self.as_number(count, "An interval")?;
            let count = if sign == "-" { self.negative(count)? } else { count };
            moment = self.call_named("date_add", vec![Expr::text(catalog::date_unit(&unit)?), count, moment])?;
        }
        Ok(moment)
    }
}

fn is_plainly_nonzero(value: &Expr) -> bool {
    let value = if value.op == Op::Cast { &value.args[0] } else { value };
    value.as_literal().and_then(|text| text.parse::<f64>().ok()).is_some_and(|number| number.abs() >= 1.0)
}

fn decimal_result(name: &str, (whole_a, scale_a): (u8, u8), (whole_b, scale_b): (u8, u8)) -> Result<DataType, Problem> {
    match name {
        "*" if scale_a + scale_b > DataType::MAX_PRECISION => Err(Problem::error(format!(
            "The product would have {} decimal places, and the limit is 38.",
            scale_a + scale_b
        ))
        .cure("Round a factor first, or cast it to DOUBLE.")),
        "*" => Ok(DataType::decimal(whole_a + whole_b, scale_a + scale_b)),
        "%" => Ok(DataType::decimal(whole_a.max(whole_b), scale_a.max(scale_b))),
        _ => Ok(DataType::decimal(whole_a.max(whole_b) + 1, scale_a.max(scale_b))),
    }
}
