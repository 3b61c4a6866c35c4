//! The commonest spellings of values, which are recognised faster than they are parsed.

use tutti_model::DataType;
use wide::u8x16;

use super::{DATES, DAY_FIRST, Evidence, FORMATTED, MONTH_FIRST, NUMBERS, POINT, Rules};

/// Values that are known to leave a column's verdict as it is.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    None,
    Any,
    /// With at most so many digits before a point and after it.
    Number {
        whole: u32,
        scale: u32,
    },
    /// ISO 8601. Times are covered without a zone, or in UTC, as the column's have been.
    Moment {
        is_local: bool,
        is_utc: bool,
    },
}

impl Evidence {
    pub fn form(&self, rules: &Rules) -> Form {
        let (point, comma) = (self.with_point.digits(), self.with_comma.digits());
        match self.possible {
            _ if !self.has_values || (rules.null_text.is_some() && !self.has_null_text && self.possible == 0) => {
                Form::None
            }
            0 if self.declared != Some(DataType::Binary) => Form::Any,
            // It might be spelled like a value.
            _ if rules.null_text.iter().flatten().any(u8::is_ascii_digit) => Form::None,
            _ if !self.has_typed || self.unit.is_some() => Form::None,
            POINT => Form::Number { whole: point.0, scale: if self.with_point.has_point() { point.1 } else { 0 } },
            NUMBERS => Form::Number { whole: point.0.min(comma.0), scale: 0 },
            open if open & !DATES == 0 && open & FORMATTED == 0 && open & (DAY_FIRST | MONTH_FIRST) != 0 => {
                Form::Moment { is_local: self.zones.1, is_utc: self.zones.0 && self.has_time }
            }
            _ => Form::None,
        }
    }
}

impl Form {
    /// The value is the first `length` bytes of `rest`.
    #[inline]
    pub fn covers(self, rest: &[u8], length: usize) -> bool {
        match self {
            Form::None => false,
            Form::Any => true,
            Form::Number { whole, scale } => is_number(rest, length, whole, scale),
            Form::Moment { is_local, is_utc } => match &rest[..length] {
                _ if length < 10 || !is_date(rest) => false,
                [_, _, _, _, _, _, _, _, _, _] => true,
                [moment @ .., b'Z'] => is_utc && is_time(&moment[10..]),
                moment => is_local && is_time(&moment[10..]),
            },
        }
    }
}

/// A bit for each byte that is not a digit.
#[inline]
fn non_digits(bytes: &[u8; 16]) -> u32 {
    let value = u8x16::from_array(*bytes) - u8x16::splat(b'0');
    !value.min(u8x16::splat(9)).simd_eq(value).to_bitmask()
}

/// Longer numbers may not fit a float, and a zero in front makes a code.
#[inline]
fn is_number(rest: &[u8], length: usize, most_whole: u32, most_scale: u32) -> bool {
    let sign = usize::from(rest.first() == Some(&b'-'));
    let (Some(bytes), 1..=15) = (rest[sign..].first_chunk(), length.wrapping_sub(sign)) else { return false };
    let length = (length - sign) as u32;
    let others = non_digits(bytes) & ((1 << length) - 1);
    let whole = (others | 1 << length).trailing_zeros();
    let has_fraction =
        (others == 1 << whole) & (bytes[whole as usize] == b'.') & (length - whole).wrapping_sub(2).lt(&most_scale);
    whole.wrapping_sub(1).lt(&most_whole) & ((bytes[0] != b'0') | (whole == 1)) & ((others == 0) | has_fraction)
}

#[inline]
fn pair(tens: u8, ones: u8) -> u8 {
    (tens & 15) * 10 + (ones & 15)
}

/// 29 February is left to the parser.
#[inline]
fn is_date(rest: &[u8]) -> bool {
    const DAYS: [u8; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let Some(bytes @ &[b'1'..=b'9', _, _, _, b'-', m1, m2, b'-', d1, d2, ..]) = rest.first_chunk::<16>() else {
        return false;
    };
    let days = DAYS.get(usize::from(pair(m1, m2))).copied().unwrap_or(0);
    (non_digits(bytes) & 0x3ff == 0x90) & (pair(d1, d2).wrapping_sub(1) < days)
}

/// What follows a date, to the microsecond.
#[inline]
fn is_time(bytes: &[u8]) -> bool {
    let &[b' ' | b'T', h1, h2, b':', m1, m2, b':', s1, s2, ref fraction @ ..] = bytes else { return false };
    let has_fraction = matches!(fraction, [b'.', digits @ ..] if (1..=6).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit));
    [h1, h2, m1, m2, s1, s2].iter().all(u8::is_ascii_digit)
        && pair(h1, h2) < 24
        && pair(m1, m2) < 60
        && pair(s1, s2) < 60
        && (fraction.is_empty() || has_fraction)
}
