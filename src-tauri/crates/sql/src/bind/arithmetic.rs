//! `+`, `-`, `*`, `/` and `%` on numbers, dates and durations.

use tutti_model::{DataType, NumberKind, Problem};

use super::Binder;
use super::interval::{Interval, duration};
use crate::{Expr, arithmetic, convert, literal};

/// A number beside a duration could mean days as well as seconds.
pub(super) fn check_durations<'e>(values: impl IntoIterator<Item = &'e Expr> + Clone) -> Result<(), Problem> {
    let is_plain = |value: &Expr| {
        !value.is_duration() && !value.is_blank() && value.as_integer() != Some(0) && value.data_type.is_some()
    };
    if values.clone().into_iter().any(Expr::is_duration) && values.into_iter().any(is_plain) {
        return Err(Problem::error("A duration can only be combined with another duration.")
            .cure("Write the other like INTERVAL '2 hours', or take its seconds with extract(epoch FROM x)."));
    }
    Ok(())
}

impl Binder<'_> {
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

    pub(super) fn arithmetic(&mut self, name: &'static str, left: Expr, right: Expr) -> Result<Expr, Problem> {
        if left.is(DataType::is_dated) || right.is(DataType::is_dated) {
            return self.date_arithmetic(name, left, right);
        }
        if matches!(name, "+" | "-" | "%") || (name == "/" && right.is_duration()) {
            check_durations([&left, &right])?;
        }
        let durations = [&left, &right].into_iter().filter(|value| value.is_duration()).count();
        let user = format!("The operator {name}");
        let value = arithmetic::operation(name, self.as_number(left, &user)?, self.as_number(right, &user)?)?;
        match (name, durations) {
            ("*", 2) => Err(Problem::error("Two durations cannot be multiplied.")
                .cure("Take their seconds with extract(epoch FROM x).")),
            ("/", 2) => Ok(value.of_kind(NumberKind::Quotient)),
            ("*" | "/", 1) => {
                Ok(convert::cast(value, DataType::decimal(19, 6), self.place())?.of_kind(NumberKind::Duration))
            }
            _ => Ok(value),
        }
    }

    fn date_arithmetic(&mut self, name: &str, left: Expr, right: Expr) -> Result<Expr, Problem> {
        let is_date = |value: &Expr| value.data_type == Some(DataType::Date);
        let is_count = |value: &Expr| value.is(DataType::is_integer) || value.is_blank();
        let is_literal_text = |value: &Expr| value.as_literal().is_some() && value.is(DataType::is_text);
        let are_both = |test: &dyn Fn(&Expr) -> bool| {
            [&left, &right].into_iter().all(|value| test(value) || is_literal_text(value))
        };
        let day = Expr::text("day");
        match name {
            // A table's columns may be unknown until the run.
            "+" | "-" if [&left, &right].iter().any(|value| value.data_type.is_none() && !value.is_blank()) => {
                Ok(Expr::native(format!("{{0}} {name} {{1}}"), vec![left, right], None))
            }
            "+" | "-" if right.is_duration() => self.moved(left, name, Interval::of_duration(right)?),
            "+" if left.is_duration() => self.moved(right, name, Interval::of_duration(left)?),
            "+" if is_date(&left) && is_count(&right) => self.call_named("date_add", vec![day, right, left]),
            "+" if is_count(&left) && is_date(&right) => self.call_named("date_add", vec![day, left, right]),
            "-" if is_date(&left) && is_count(&right) => {
                let back = self.negative(right)?;
                self.call_named("date_add", vec![day, back, left])
            }
            "-" if are_both(&is_date) => self.call_named("date_diff", vec![day, right, left]),
            "-" if are_both(&|value| value.is(DataType::is_dated) || value.is_blank()) => {
                let [start, end] = [right, left].map(|moment| convert::cast(moment, DataType::Timestamp, self.place()));
                duration(Expr::call("_micros_between", [start?, end?], DataType::BigInt))
            }
            _ => Err(Problem::error(format!("The operator {name} does not work on these dates or timestamps."))
                .cure("Use date_add('hour', n, t), date_diff('second', a, b) or t + INTERVAL '1 day'.")),
        }
    }

    pub(super) fn negative(&mut self, number: Expr) -> Result<Expr, Problem> {
        let folded = |text: &str| literal::number(&text.strip_prefix('-').map_or(format!("-{text}"), str::to_owned));
        match number.as_literal().and_then(folded) {
            Some(negative) => Ok(negative.of_kind(number.traits.number)),
            None => self.arithmetic("-", Expr::integer(0), number),
        }
    }
}
