//! A cell as a field of clean CSV.

use super::moment::{self, Order};
use super::{Rules, boolean, is_nan, number, styled};
use crate::{Cell, CellKind};

/// How a column's cells become values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    Text,
    Json,
    Boolean,
    /// With this decimal mark.
    Number(u8),
    Date(Order),
    /// Dates that can be read in one way only.
    PlainDate,
    Formatted,
    Time,
    Hex,
}

impl Reading {
    pub fn decimal_mark(self) -> Option<u8> {
        if let Reading::Number(mark) = self { Some(mark) } else { None }
    }

    pub fn date_format(self) -> Option<&'static str> {
        let Reading::Date(order) = self else { return None };
        Some(if order == Order::DayFirst { "DD/MM/YYYY" } else { "MM/DD/YYYY" })
    }

    /// Writes a cell as a field of a clean CSV file. `None` if it is not what the profile found.
    pub fn write(self, cell: Cell, rules: &Rules, out: &mut Vec<u8>) -> Option<()> {
        let bytes = cell.bytes.trim_ascii();
        match self {
            _ if cell.kind == CellKind::Null || rules.is_null_text(cell) => {}
            Reading::Text | Reading::Json if is_nan(cell) => {}
            Reading::Json if cell.kind == CellKind::String => {
                quote(&serde_json::to_vec(std::str::from_utf8(cell.bytes).ok()?).ok()?, out)
            }
            Reading::Text | Reading::Json if cell.kind == CellKind::Quoted => {
                [b"\"", cell.bytes, b"\""].iter().for_each(|part| out.extend_from_slice(part))
            }
            Reading::Text | Reading::Json => quote(cell.bytes, out),
            Reading::Hex => quote_hex(bytes, out),
            _ if bytes.is_empty() => {}
            Reading::PlainDate => moment::parse(bytes, Order::DayFirst)?.write(out),
            Reading::Boolean => out.extend_from_slice(if boolean(bytes, true)? { b"true" } else { b"false" }),
            Reading::Number(mark) if let Some(styled) = styled::parse(bytes) => {
                let start = out.len();
                number::write(&styled.plain, mark, out);
                if styled.is_percentage() {
                    styled::write_as_share(out, start);
                }
            }
            Reading::Number(mark) => number::write(bytes, if cell.kind == CellKind::Number { b'.' } else { mark }, out),
            Reading::Date(order) => moment::parse(bytes, order)?.write(out),
            Reading::Formatted => rules.format.as_ref()?.parse(bytes)?.write(out),
            Reading::Time => moment::write_time(moment::parse_time(bytes)?.0, out),
        }
        Some(())
    }
}

/// Adds hex digits as the field that DuckDB reads as those bytes.
pub fn quote_hex(digits: &[u8], out: &mut Vec<u8>) {
    quote(&digits.chunks(2).flat_map(|pair| [b"\\x", pair].concat()).collect::<Vec<_>>(), out);
}

/// Adds text as a quoted field of CSV.
pub fn quote(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for part in text.split_inclusive(|byte| *byte == b'"') {
        out.extend_from_slice(part);
        out.extend(part.last().filter(|last| **last == b'"'));
    }
    out.push(b'"');
}
