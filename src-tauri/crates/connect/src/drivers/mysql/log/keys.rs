//! A key's values in the binary log, as SQL literals.

use mysql_async::Value;

use crate::batch::hex;

#[derive(Clone)]
pub struct KeyColumn {
    /// Among the table's columns, from 0.
    pub place: usize,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    /// The log's values do not always have their sign.
    Integer {
        bits: u32,
        is_unsigned: bool,
    },
    Decimal,
    Text {
        character_set: String,
        collation: String,
    },
    /// The log leaves out the zeros at the end of one with a fixed length.
    Binary {
        length: usize,
    },
    Date,
    DateTime,
    Timestamp,
}

impl KeyColumn {
    /// From its place, type, whole type, character set and collation. `None` if the log's values cannot be spelled.
    pub fn of(row: &[String]) -> Option<KeyColumn> {
        let [place, family, native, character_set, collation] = row else { return None };
        let integer = |bits: u32| Kind::Integer { bits, is_unsigned: native.contains("unsigned") };
        let kind = match family.as_str() {
            "tinyint" => integer(8),
            "smallint" => integer(16),
            "mediumint" => integer(24),
            "int" => integer(32),
            "bigint" => integer(64),
            "decimal" => Kind::Decimal,
            "char" | "varchar" => Kind::Text { character_set: character_set.clone(), collation: collation.clone() },
            "binary" => Kind::Binary { length: native.split(['(', ')']).nth(1)?.parse().ok()? },
            "varbinary" => Kind::Binary { length: 0 },
            "date" => Kind::Date,
            "datetime" => Kind::DateTime,
            "timestamp" => Kind::Timestamp,
            _ => return None,
        };
        Some(KeyColumn { place: place.parse::<usize>().ok()?.checked_sub(1)?, kind })
    }

    pub fn literal(&self, value: &Value) -> Option<String> {
        Some(match (&self.kind, value) {
            (Kind::Integer { bits, is_unsigned }, Value::Int(number)) => match (number << (64 - bits), 64 - bits) {
                (high, spare) if *is_unsigned => (high as u64 >> spare).to_string(),
                (high, spare) => (high >> spare).to_string(),
            },
            (Kind::Integer { .. }, Value::UInt(number)) => number.to_string(),
            (Kind::Decimal, Value::Bytes(digits)) if digits.iter().all(|byte| b"-.0123456789".contains(byte)) => {
                String::from_utf8_lossy(digits).into()
            }
            (Kind::Text { character_set, collation }, Value::Bytes(bytes)) => {
                format!("_{character_set} x'{}' COLLATE {collation}", hex(bytes))
            }
            (Kind::Binary { length }, Value::Bytes(bytes)) => format!("x'{:0<width$}'", hex(bytes), width = 2 * length),
            (Kind::Date, Value::Date(year, month, day, ..)) => format!("'{year:04}-{month:02}-{day:02}'"),
            (Kind::DateTime, Value::Date(year, month, day, hour, minute, second, micros)) => {
                format!("'{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{micros:06}'")
            }
            (Kind::Timestamp, Value::Bytes(seconds)) => {
                let text = std::str::from_utf8(seconds).ok()?;
                let (seconds, micros) = text.split_once('.').unwrap_or((text, "0"));
                let moment = chrono::DateTime::from_timestamp(seconds.parse().ok().filter(|seconds| *seconds > 0)?, 0)?;
                format!("'{}.{micros}'", moment.format("%Y-%m-%d %H:%M:%S"))
            }
            _ => return None,
        })
    }
}
