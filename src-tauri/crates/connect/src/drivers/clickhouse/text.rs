//! Results as tab-separated text.

use tutti_model::{Column, DataType, Rows};

use super::catalog;
use crate::net::network::respelled;

pub const FORMAT: &str = "TabSeparatedWithNamesAndTypes";

pub fn unescaped(field: &[u8]) -> String {
    let (mut out, mut bytes) = (Vec::with_capacity(field.len()), field.iter().copied());
    while let Some(byte) = bytes.next() {
        out.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            Some(b'n') => b'\n',
            Some(b't') => b'\t',
            Some(b'r') => b'\r',
            Some(b'b') => 8,
            Some(b'f') => 12,
            Some(b'0') => 0,
            other => other.unwrap_or(byte),
        });
    }
    String::from_utf8_lossy(&out).into_owned()
}

/// Times that are not `in_utc` come without their zone, and so stay text.
pub fn rows(body: &[u8], limit: usize, in_utc: bool) -> Rows {
    let mut lines = body
        .strip_suffix(b"\n")
        .into_iter()
        .flat_map(|body| body.split(|byte| *byte == b'\n'))
        .map(|line| line.split(|byte| *byte == b'\t'));
    let (Some(names), Some(types)) = (lines.next(), lines.next()) else { return Rows::default() };
    let column = |(name, native)| match catalog::column("", &unescaped(native), "").data_type {
        Some(DataType::TimestampTz) if !in_utc => Column::new(unescaped(name), DataType::TEXT),
        own => Column::new(unescaped(name), own),
    };
    let mut rows = Rows::new(names.zip(types).map(column).collect());
    for line in lines {
        let cell = |(field, column): (&[u8], &Column)| {
            (field != b"\\N").then(|| respelled(&unescaped(field), column.data_type))
        };
        let cells = line.chain(std::iter::repeat(&b"\\N"[..])).zip(&rows.columns).map(cell).collect();
        if !rows.push_within(limit, cells) {
            break;
        }
    }
    rows
}
