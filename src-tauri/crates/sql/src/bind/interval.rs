//! Intervals. One is added to a moment in its parts. Anywhere else it is a duration: a number of seconds.

use sqlparser::ast::{self, BinaryOperator as Binary, Expr as Ast, UnaryOperator as Unary};
use tutti_model::{DataType, NumberKind, Problem, names};

use super::{Binder, Scope};
use crate::arithmetic::operation;
use crate::convert::{self, widen};
use crate::frame::{MICROS_IN_DAY, Offset};
use crate::{Expr, catalog, literal};

/// Whole numbers of each.
#[derive(Default)]
pub(super) struct Interval {
    months: Option<Expr>,
    days: Option<Expr>,
    micros: Option<Expr>,
}

/// Whether an expression is an interval by its form.
pub(crate) fn is_interval(parsed: &Ast) -> bool {
    match parsed {
        Ast::Interval(_) => true,
        Ast::Cast { expr, data_type: ast::DataType::Interval { .. }, .. } => matches!(**expr, Ast::Value(_)),
        Ast::Nested(inner) | Ast::UnaryOp { op: Unary::Plus | Unary::Minus, expr: inner } => is_interval(inner),
        Ast::BinaryOp { left, op: Binary::Plus | Binary::Minus, right } => is_interval(right) && is_interval(left),
        Ast::BinaryOp { left, op: Binary::Multiply, right } => is_interval(right) != is_interval(left),
        Ast::BinaryOp { left, op: Binary::Divide, right } => is_interval(left) && matches!(**right, Ast::Value(_)),
        _ => false,
    }
}

pub(super) fn duration(micros: Expr) -> Result<Expr, Problem> {
    let seconds = match micros.as_integer() {
        Some(micros) => {
            let (sign, micros) = (if micros < 0 { "-" } else { "" }, micros.unsigned_abs());
            literal::number(&format!("{sign}{}.{:06}", micros / 1_000_000, micros % 1_000_000))
        }
        None => None,
    };
    let millionth = Expr::literal("0.000001", DataType::decimal(0, 6));
    Ok(seconds.map_or_else(|| operation("*", micros, millionth), Ok)?.of_kind(NumberKind::Duration))
}

/// `+` or `*`, computed now if both are written out.
fn folded(name: &'static str, left: Expr, right: Expr) -> Result<Expr, Problem> {
    let fold = if name == "+" { i64::checked_add } else { i64::checked_mul };
    match (left.as_integer(), right.as_integer()) {
        (Some(a), Some(b)) => fold(a, b).map(Expr::integer).ok_or_else(|| Problem::error("The interval is too long.")),
        (Some(1), None) if name == "*" => Ok(right),
        (None, Some(1)) if name == "*" => Ok(left),
        _ => operation(name, left, right),
    }
}

fn sum(left: Option<Expr>, right: Option<Expr>) -> Result<Option<Expr>, Problem> {
    match (left, right) {
        (Some(left), Some(right)) => folded("+", left, right).map(Some),
        (left, right) => Ok(left.or(right)),
    }
}

fn unreadable() -> Problem {
    Problem::error("This interval cannot be read.")
        .cure("Write it like INTERVAL '3 days' or INTERVAL '1 day 02:30:00'.")
}

impl Interval {
    fn unit(word: &str) -> Result<Interval, Problem> {
        let (lower, mut unit) = (word.to_lowercase(), Interval::default());
        let (part, count) = match lower.strip_suffix('s').unwrap_or(&lower) {
            "mon" => (&mut unit.months, 1),
            "min" => (&mut unit.micros, 60_000_000),
            "sec" => (&mut unit.micros, 1_000_000),
            "millisecond" => (&mut unit.micros, 1_000),
            "microsecond" => (&mut unit.micros, 1),
            _ => match catalog::date_unit(word)? {
                "year" => (&mut unit.months, 12),
                "quarter" => (&mut unit.months, 3),
                "month" => (&mut unit.months, 1),
                "week" => (&mut unit.days, 7),
                "day" => (&mut unit.days, 1),
                other => (&mut unit.micros, i64::from(catalog::seconds_in(other).unwrap_or(1)) * 1_000_000),
            },
        };
        *part = Some(Expr::integer(count));
        Ok(unit)
    }

    pub fn of_duration(seconds: Expr) -> Result<Interval, Problem> {
        let micros = widen(operation("*", seconds, Expr::integer(1_000_000))?, DataType::BigInt);
        Ok(Interval { micros: Some(micros), ..Interval::default() })
    }

    fn plus(self, other: Interval) -> Result<Interval, Problem> {
        let (months, days) = (sum(self.months, other.months)?, sum(self.days, other.days)?);
        Ok(Interval { months, days, micros: sum(self.micros, other.micros)? })
    }

    fn times(self, factor: &Expr) -> Result<Interval, Problem> {
        let [months, days, micros] = [self.months, self.days, self.micros]
            .map(|part| part.map(|part| folded("*", part, factor.clone())).transpose());
        Ok(Interval { months: months?, days: days?, micros: micros? })
    }

    pub fn all_micros(self) -> Result<Expr, Problem> {
        if self.months.is_some() {
            return Err(Problem::error("Months and years have no fixed length, so this interval can only be added to a date, a whole number of times.")
                .cure("Write it in days, or compare like b > a + INTERVAL '1 month'."));
        }
        let days = self.days.map(|days| folded("*", days, Expr::integer(MICROS_IN_DAY))).transpose()?;
        Ok(sum(days, self.micros)?.unwrap_or(Expr::integer(0)))
    }

    /// `None` unless it is written out, not negative, and either of months or without them.
    pub fn offset(self) -> Option<Offset> {
        let count = |value: Expr| value.as_integer().filter(|count| *count >= 0);
        match self {
            Interval { months: Some(months), days: None, micros: None } => count(months).map(Offset::Months),
            other => count(other.all_micros().ok()?).map(Offset::Micros),
        }
    }
}

impl Binder<'_> {
    /// An expression for which [`is_interval`] holds.
    pub(super) fn interval(&mut self, parsed: &Ast, scope: &Scope) -> Result<Interval, Problem> {
        match parsed {
            Ast::Interval(ast::Interval { value, leading_field: Some(unit), last_field: None, .. }) => {
                let count = self.expr(value, scope)?;
                self.scaled(Interval::unit(&unit.to_string())?, "*", count)
            }
            Ast::Interval(ast::Interval { value, leading_field: None, .. }) | Ast::Cast { expr: value, .. } => {
                let text = self.expr(value, scope)?;
                self.interval_text(text.as_literal().ok_or_else(unreadable)?)
            }
            Ast::UnaryOp { op: Unary::Minus, expr } => self.interval(expr, scope)?.times(&Expr::integer(-1)),
            Ast::Nested(inner) | Ast::UnaryOp { expr: inner, .. } => self.interval(inner, scope),
            Ast::BinaryOp { left, op: op @ (Binary::Plus | Binary::Minus), right } => {
                let sign = Expr::integer(if *op == Binary::Plus { 1 } else { -1 });
                self.interval(left, scope)?.plus(self.interval(right, scope)?.times(&sign)?)
            }
            Ast::BinaryOp { left, op, right } => {
                let (interval, number) = if is_interval(left) { (left, right) } else { (right, left) };
                let (interval, number) = (self.interval(interval, scope)?, self.expr(number, scope)?);
                self.scaled(interval, if *op == Binary::Divide { "/" } else { "*" }, number)
            }
            _ => Err(unreadable()),
        }
    }

    /// Such as `1 month 2 days` or `1 day 02:30:00`.
    fn interval_text(&mut self, text: &str) -> Result<Interval, Problem> {
        let (mut words, mut counts) = (text.split_whitespace(), Vec::new());
        while let Some(word) = words.next() {
            match word.strip_prefix('-').map_or(("", word), |rest| ("-", rest)) {
                (sign, clock) if clock.contains(':') && clock.split(':').count() <= 3 => {
                    counts.extend(
                        clock.split(':').map(|count| format!("{sign}{count}")).zip(["hour", "minute", "second"]),
                    );
                }
                _ => counts.push((word.to_owned(), words.next().ok_or_else(unreadable)?)),
            }
        }
        let first = counts.first().map(|_| Interval::default()).ok_or_else(unreadable)?;
        counts.into_iter().try_fold(first, |total, (count, unit)| {
            let count = literal::number(&count)
                .ok_or_else(|| Problem::error(format!("{} is not a number.", names::show(&count))))?;
            total.plus(self.scaled(Interval::unit(unit)?, "*", count)?)
        })
    }

    fn scaled(&mut self, interval: Interval, name: &'static str, number: Expr) -> Result<Interval, Problem> {
        let number = self.as_number(number, "An interval")?;
        if name == "*" && number.data_type.is_none_or(|given| given.digits().is_some_and(|(_, scale)| scale == 0)) {
            return interval.times(&if number.is(DataType::is_integer) {
                number
            } else {
                convert::cast(number, DataType::BigInt, self.place())?
            });
        }
        let micros = interval.all_micros()?;
        let known = |value: &Expr| value.as_literal()?.parse::<f64>().ok();
        let result = known(&micros).zip(known(&number)).map(|(a, b)| if name == "*" { a * b } else { a / b });
        let micros = match result.filter(|result| result.abs() < 9e15) {
            Some(result) => Expr::integer(result.round() as i64),
            None => convert::cast(operation(name, micros, number)?, DataType::BigInt, self.place())?,
        };
        Ok(Interval { micros: Some(micros), ..Interval::default() })
    }

    /// A moment plus or minus an interval. A date stays one unless the interval has a time of day.
    pub(super) fn moved(&mut self, mut moment: Expr, sign: &str, interval: Interval) -> Result<Expr, Problem> {
        let Interval { months, days, micros } =
            if sign == "-" { interval.times(&Expr::integer(-1))? } else { interval };
        let seconds = micros.as_ref().and_then(Expr::as_integer).filter(|micros| micros % 1_000_000 == 0);
        let seconds = seconds
            .and_then(|micros| i32::try_from(micros / 1_000_000).ok())
            .map(|seconds| Expr::integer(seconds.into()));
        let micros = micros.filter(|_| seconds.is_none());
        for (unit, count) in [("month", months), ("day", days), ("second", seconds)] {
            if let Some(count) = count {
                moment = self.call_named("date_add", vec![Expr::text(unit), count, moment])?;
            }
        }
        let Some(micros) = micros else { return Ok(moment) };
        let is_zoned = moment.data_type == Some(DataType::TimestampTz);
        let is_untyped = moment.data_type.is_none() && !moment.is_blank();
        let moment =
            if is_zoned || moment.is(|given| !given.is_dated()) { moment } else { widen(moment, DataType::Timestamp) };
        let moved = self.call_named("_add_micros", vec![moment, micros])?;
        if is_untyped { self.call_named("_untyped", vec![moved]) } else { Ok(moved) }
    }
}
