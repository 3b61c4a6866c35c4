//! Numbers as people write them.

use tutti_model::DataType;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Number {
    whole: usize,
    scale: usize,
    /// It has an exponent, or is NaN or an infinity.
    is_float: bool,
    has_point: bool,
    has_groups: bool,
    /// It is too large for BIGINT, or has more digits than a DOUBLE keeps.
    exceeds_bigint: bool,
    exceeds_double: bool,
}

/// The length of a thousands separator at the start of `bytes`.
fn group_mark(bytes: &[u8], point: u8) -> Option<usize> {
    match bytes {
        [mark @ (b',' | b'.' | b' ' | b'\''), ..] if *mark != point => Some(1),
        [0xc2, 0xa0, ..] => Some(2),
        [0xe2, 0x80, 0xaf | 0x99, ..] => Some(3),
        _ => None,
    }
}

fn digits(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// Reads a number with this decimal mark. Unless the user declared it one, `007` and `+4930123456` are not numbers.
pub fn parse(bytes: &[u8], point: u8, is_declared: bool) -> Option<Number> {
    let unsigned = bytes.strip_prefix(b"-").or_else(|| bytes.strip_prefix(b"+")).unwrap_or(bytes);
    let leading = digits(unsigned);
    let (mut number, mut rest) = (Number { whole: leading, ..Number::default() }, &unsigned[leading..]);
    if leading > 1 && unsigned[0] == b'0' {
        number.whole -=
            is_declared.then(|| unsigned[..leading - 1].iter().take_while(|byte| **byte == b'0').count())?;
    }
    while let Some(mark) = group_mark(rest, point) {
        if !(1..=3).contains(&leading) || unsigned[0] == b'0' || digits(&rest[mark..]) != 3 {
            return None;
        }
        (number.whole, number.has_groups, rest) = (number.whole + 3, true, &rest[mark + 3..]);
    }
    if let Some(fraction) = rest.strip_prefix(&[point]) {
        number.scale = Some(digits(fraction)).filter(|scale| *scale > 0)?;
        (number.has_point, rest) = (true, &fraction[number.scale..]);
    }
    if number.whole + number.scale == 0 {
        let is_special = [&b"nan"[..], b"inf", b"infinity"].iter().any(|word| word.eq_ignore_ascii_case(unsigned));
        return is_special.then_some(Number { is_float: true, ..number });
    }
    if let [b'e' | b'E', exponent @ ..] = rest {
        let unsigned = exponent.strip_prefix(b"-").or_else(|| exponent.strip_prefix(b"+"));
        // 12E3 is more likely a code than a number.
        let exponent = unsigned.or((number.has_point || is_declared || rest[0] == b'e').then_some(exponent))?;
        (number.is_float, rest) =
            (true, &exponent[Some(digits(exponent)).filter(|length| (1..=3).contains(length))?..]);
    }
    if !rest.is_empty() || (bytes[0] == b'+' && !is_declared && !number.has_point && number.whole > 6) {
        return None;
    }
    if number.is_float || number.whole + number.scale > 15 {
        let mut plain = Vec::new();
        write(bytes, point, &mut plain);
        let plain = std::str::from_utf8(&plain).ok()?;
        let float = plain.parse::<f64>().ok().filter(|float| float.is_finite())?;
        let significant = |text: &str| {
            text.split(['e', 'E']).next().unwrap_or_default().replace(['-', '.'], "").trim_matches('0').to_owned()
        };
        number.exceeds_bigint = plain.parse::<i64>().is_err() && number.scale == 0;
        number.exceeds_double = !number.is_float && significant(plain) != significant(&format!("{float:e}"));
    }
    Some(number)
}

/// Writes a number that [`parse`] accepts, with a point and no separators.
pub fn write(bytes: &[u8], point: u8, out: &mut Vec<u8>) {
    let kept = bytes.iter().enumerate().filter_map(|(at, &byte)| match byte {
        _ if byte == point => Some(b'.'),
        b'-' => Some(byte),
        b'+' if at > 0 => Some(byte),
        _ => byte.is_ascii_alphanumeric().then_some(byte),
    });
    out.extend(kept);
}

impl Number {
    pub fn whole(length: usize) -> Number {
        Number { whole: length, ..Number::default() }
    }

    pub fn as_share(self) -> Number {
        Number { whole: self.whole.saturating_sub(2).max(1), scale: self.scale + 2, ..self }
    }

    /// Widens this to hold `other` too.
    pub fn absorb(&mut self, other: Number) {
        self.whole = self.whole.max(other.whole);
        self.scale = self.scale.max(other.scale);
        self.is_float |= other.is_float;
        self.has_point |= other.has_point;
        self.has_groups |= other.has_groups;
        self.exceeds_bigint |= other.exceeds_bigint;
        self.exceeds_double |= other.exceeds_double;
    }

    /// The most before the decimal mark, and after it.
    pub fn digits(self) -> (u32, u32) {
        (self.whole as u32, self.scale as u32)
    }

    pub fn has_point(self) -> bool {
        self.has_point
    }

    pub fn has_groups(self) -> bool {
        self.has_groups
    }

    /// The type that holds every number exactly, if there is one.
    pub fn data_type(self) -> Option<DataType> {
        // So many places come from a program that printed its floats.
        let is_printed_float = self.scale > 10 && !self.exceeds_double;
        match self.whole + self.scale {
            // Only NaN: more likely a name than a number.
            0 => None,
            _ if self.is_float || is_printed_float => (!self.exceeds_double).then_some(DataType::Double),
            _ if self.scale == 0 && !self.exceeds_bigint => Some(DataType::BigInt),
            1..=18 => Some(DataType::Decimal(18, self.scale as u8)),
            19..=38 => Some(DataType::Decimal(38, self.scale as u8)),
            _ => None,
        }
    }
}
