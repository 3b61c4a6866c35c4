use sqlparser::ast::{BinaryOperator as Binary, Expr as Ast, UnaryOperator as Unary};
use tutti_model::{DataType, Problem};

use super::arithmetic::check_durations;
use super::interval::is_interval;
use super::subquery::row_values;

use super::{Binder, Scope, unsupported};
use crate::Expr;
use crate::convert::{self, Place};

pub(super) fn comparison_name(op: &Binary) -> Option<&'static str> {
    Some(match op {
        Binary::Eq => "=",
        Binary::NotEq => "<>",
        Binary::Lt => "<",
        Binary::LtEq => "<=",
        Binary::Gt => ">",
        Binary::GtEq => ">=",
        Binary::Spaceship => "same",
        _ => return None,
    })
}

/// A comparison such as `<`, with both sides in types that every platform compares alike.
pub fn compare(name: &'static str, left: Expr, right: Expr, place: Place) -> Result<Expr, Problem> {
    Ok(Expr::test(name, comparable(vec![left, right], place)?))
}

/// Exact numbers compare as they are: a cast could overflow, and would hide an index.
pub(super) fn comparable(values: Vec<Expr>, place: Place) -> Result<Vec<Expr>, Problem> {
    check_durations(&values)?;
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
                if op == Unary::Plus { Ok(value) } else { self.negative(value) }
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
        let mut sides = [self.exprs(row_values(left), scope), self.exprs(row_values(right), scope)];
        // Only the platform knows what its own function's interval is.
        for (own, other, parsed) in [(0, 1, left), (1, 0, right)] {
            let is_unknown =
                |values: &Vec<Expr>| values.iter().all(|value| value.data_type.is_none() && !value.is_blank());
            if matches!(parsed, Ast::Interval(_)) && sides[other].as_ref().is_ok_and(is_unknown) {
                sides[own] = self.native_argument(parsed, scope).map(|interval| vec![interval]);
            }
        }
        let [left, right] = sides;
        self.compare_rows(name, &left?, &right?)
    }

    pub(super) fn binary(&mut self, left: &Ast, op: &Binary, right: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        let name = match op {
            Binary::And | Binary::Or | Binary::StringConcat => return self.chain(left, op, right, scope),
            _ if let Some(name) = comparison_name(op) => return self.comparison(name, left, right, scope),
            Binary::Plus => "+",
            Binary::Minus => "-",
            Binary::Multiply => "*",
            Binary::Divide => "/",
            Binary::Modulo => "%",
            Binary::Overlaps => return Err(unsupported("OVERLAPS").cure("Write start1 < end2 AND start2 < end1.")),
            other => return self.native_operator(left, other, right, scope),
        };
        let (value, interval) = match name {
            "+" | "-" if is_interval(right) => (self.expr(left, scope)?, right),
            "+" if is_interval(left) => (self.expr(right, scope)?, left),
            _ => {
                let (left, right) = (self.expr(left, scope)?, self.expr(right, scope)?);
                return self.arithmetic(name, left, right);
            }
        };
        if value.is_duration() {
            let duration = self.expr(interval, scope)?;
            return self.arithmetic(name, value, duration);
        }
        let interval = self.whole_interval(interval, scope)?;
        self.moved(value, name, interval)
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
        let operands = operands.into_iter().chain([first]).rev();
        if *op == Binary::StringConcat {
            let parts: Vec<Expr> = self.exprs(operands, scope)?.into_iter().map(|value| self.as_text(value)).collect();
            return Ok(Expr::call("||", parts, DataType::TEXT));
        }
        let conditions: Result<Vec<Expr>, _> = operands.map(|operand| self.condition(operand, scope)).collect();
        Ok(if *op == Binary::And { Expr::all(conditions?) } else { Expr::any(conditions?) })
    }

    pub(super) fn as_text(&mut self, value: Expr) -> Expr {
        if value.is(DataType::is_float) && !self.in_definition {
            self.problems.push(super::types::float_as_text());
        }
        if value.is(DataType::is_text) { value } else { convert::widen(value, DataType::TEXT) }
    }
}
