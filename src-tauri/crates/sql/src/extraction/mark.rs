//! Points on a column that rises: watermarks, and the bounds of partitions.

use std::cmp::Ordering;

use chrono::{DateTime, NaiveDate, NaiveDateTime};
use tutti_model::{DataType, Problem, duration, names};

use crate::{Expr, literal};

const DAY_MICROS: i128 = 86_400_000_000;
/// The start of the year 1.
const FIRST_MICROS: i128 = -719_162 * DAY_MICROS;

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// In its type's canonical spelling.
    pub text: String,
    pub data_type: DataType,
}

/// How far before the watermark a load starts again.
#[derive(Clone, Debug, PartialEq)]
pub enum Lookback {
    Micros(i128),
    Amount(String),
}

impl Lookback {
    pub fn parse(text: &str, delta: Option<DataType>) -> Result<Lookback, Problem> {
        let is_amount = literal::number(text).is_some() && !text.contains(['-', 'e', 'E']);
        match delta {
            Some(delta) if delta.is_text() => {
                Err(Problem::error("A lookback cannot be taken from text, and the watermark column is text.")
                    .cure("Remove the lookback, or cast the watermark column in the source's SQL."))
            }
            None if is_amount => Ok(Lookback::Amount(text.trim().to_owned())),
            Some(delta) if delta.is_number() => {
                is_amount.then(|| Lookback::Amount(text.trim().into())).ok_or_else(|| {
                    Problem::error(format!(
                        "The watermark column is {delta}, and {} is not a number.",
                        names::show(text)
                    ))
                    .cure("Write it like 1000.")
                })
            }
            _ if text.trim() == "0" => Ok(Lookback::Micros(0)),
            _ => Ok(Lookback::Micros(duration::parse(text)?.as_micros() as i128)),
        }
    }
}

/// A number's text as whole units of this scale, rounded down.
fn units(text: &str, scale: u8) -> Option<i128> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let (kept, dropped) = fraction.split_at(fraction.len().min(scale.into()));
    let units: i128 = format!("{whole}{kept:0<width$}", width = scale.into()).parse().ok()?;
    Some(units - i128::from(text.starts_with('-') && dropped.bytes().any(|digit| digit != b'0')))
}

pub fn decimal_text(unscaled: i128, scale: u8) -> String {
    let scale = usize::from(scale);
    let mut digits = format!("{:0width$}", unscaled.unsigned_abs(), width = scale + 1);
    if scale > 0 {
        digits.insert(digits.len() - scale, '.');
    }
    if unscaled < 0 { format!("-{digits}") } else { digits }
}

impl Mark {
    /// Reads a cell, or what a user typed. What lies between two values of the type becomes the earlier one.
    pub fn parse(text: &str, data_type: DataType) -> Result<Mark, Problem> {
        let value = literal::like(text, data_type)?;
        let mark = Mark { text: value.as_literal().unwrap_or_default().to_owned(), data_type };
        let exact = match data_type {
            _ if data_type.is_text() => Some(mark),
            _ if data_type.is_float() => mark.text.parse::<f64>().is_ok_and(f64::is_finite).then_some(mark),
            _ => mark.position().and_then(|position| Mark::at(position, data_type)),
        };
        exact.ok_or_else(|| Problem::error(format!("{} cannot be a bound of {data_type}.", names::show(text))))
    }

    /// Microseconds for what is dated, the type's smallest units for an exact number, and thousandths for a float.
    fn position(&self) -> Option<i128> {
        if let Some((_, scale)) = self.data_type.digits() {
            return units(&self.text, scale);
        }
        if self.data_type.is_float() {
            return Some((self.text.parse::<f64>().ok()? * 1_000.0) as i128);
        }
        let moment = NaiveDateTime::parse_from_str(&self.text, "%Y-%m-%d %H:%M:%S%.f").ok();
        let moment = moment.or_else(|| self.text.parse::<NaiveDate>().ok().map(NaiveDateTime::from))?;
        Some(moment.and_utc().timestamp_micros().into())
    }

    fn at(position: i128, data_type: DataType) -> Option<Mark> {
        let text = match data_type.digits() {
            Some((_, scale)) => decimal_text(position, scale),
            None if data_type.is_float() => decimal_text(position, 3),
            None => {
                let moment = DateTime::from_timestamp_micros(position.max(FIRST_MICROS).try_into().ok()?)?;
                let format = if data_type == DataType::Date { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M:%S%.6f" };
                moment.format(format).to_string()
            }
        };
        Some(Mark { text, data_type })
    }

    /// A dated bound, so many days later.
    pub fn days_on(&self, days: i128) -> Option<Mark> {
        self.back_by(&Lookback::Micros(-days * DAY_MICROS))
    }

    /// `None` if that is before every value.
    pub fn back_by(&self, lookback: &Lookback) -> Option<Mark> {
        let distance = match lookback {
            Lookback::Amount(amount) if self.data_type.is_float() => {
                let earlier = self.text.parse::<f64>().ok()? - amount.parse::<f64>().ok()?;
                return Some(Mark { text: format!("{earlier:e}"), ..self.clone() });
            }
            Lookback::Amount(amount) => -units(&format!("-{amount}"), self.data_type.digits()?.1)?,
            Lookback::Micros(micros) => *micros,
        };
        Mark::at(self.position()?.checked_sub(distance)?, self.data_type)
    }

    pub fn compare(&self, other: &Mark) -> Ordering {
        match self.data_type {
            DataType::Varchar(_) => self.text.cmp(&other.text),
            DataType::Real | DataType::Double => {
                self.text.parse::<f64>().ok().partial_cmp(&other.text.parse().ok()).unwrap_or(Ordering::Equal)
            }
            _ => self.position().cmp(&other.position()),
        }
    }

    /// Rising bounds that cut the span up to `last` into this many even pieces, or fewer.
    pub fn bounds_to(&self, last: &Mark, pieces: u32) -> Vec<Mark> {
        let Some((first, last)) = self.position().zip(last.position()) else { return Vec::new() };
        // Divided first, so that the widest span does not overflow.
        let pieces = i128::from(pieces.max(1));
        let (step, rest) = (last / pieces - first / pieces, last % pieces - first % pieces + 1);
        let bound = |piece: i128| first.checked_add(step.checked_mul(piece)? + rest * piece / pieces);
        let inner = (1..pieces).filter_map(bound).filter(|bound| (first + 1..=last).contains(bound));
        let mut bounds: Vec<Mark> = inner.filter_map(|bound| Mark::at(bound, self.data_type)).collect();
        bounds.sort_by(Mark::compare);
        bounds.dedup();
        bounds
    }

    pub fn expr(&self) -> Expr {
        // A bound may lie outside its column's type.
        let number = literal::number(&self.text).filter(|_| self.data_type.digits().is_some());
        number.unwrap_or_else(|| Expr::literal(&self.text, self.data_type))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn back(text: &str, data_type: DataType, by: &str) -> String {
        let lookback = Lookback::parse(by, Some(data_type)).unwrap();
        Mark::parse(text, data_type).unwrap().back_by(&lookback).unwrap().text
    }

    #[test]
    fn looking_back_keeps_every_digit_and_rounds_outwards() {
        assert_eq!(back("2031-01-02T03:04:05.000019Z", DataType::TimestampTz, "5m"), "2031-01-02 02:59:05.000019");
        assert_eq!(back("2031-03-01", DataType::Date, "1h"), "2031-02-28");
        assert_eq!(back("18446744073709551615", DataType::Decimal(20, 0), "0.5"), "18446744073709551614");
        assert_eq!(back("0.25", DataType::Decimal(5, 2), "1"), "-0.75");
    }

    #[test]
    fn bounds_rise_within_the_widest_span() {
        let mark = |text: &str| Mark::parse(text, DataType::Decimal(38, 0)).unwrap();
        let nines = "9".repeat(38);
        for (first, last, pieces, count) in [("1", "100", 4, 3), ("5", "6", 9, 1), (&format!("-{nines}"), &nines, 4, 3)]
        {
            let bounds = mark(first).bounds_to(&mark(last), pieces);
            assert_eq!(bounds.len(), count, "{bounds:?}");
            assert!([vec![mark(first)], bounds].concat().is_sorted_by(|a, b| a.compare(b).is_lt()));
        }
    }
}
