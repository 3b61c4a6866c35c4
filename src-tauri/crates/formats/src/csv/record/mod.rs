//! One record of delimited text. The csv crate cannot serve: it does not tell `""` from an empty field.

mod rewrite;

use memchr::{memchr, memchr2};
use tutti_model::files::Delimiter;
use wide::u8x32;

use super::dialect::Dialect;

use crate::{Cell, CellKind};

/// The bytes that are searched at once.
const BLOCK: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Lf,
    CrLf,
    Cr,
    /// The file ends without one.
    None,
}

#[derive(Clone, Copy)]
struct Field {
    start: usize,
    end: usize,
    kind: CellKind,
}

pub struct Record {
    fields: Vec<Field>,
    /// In bytes, with its ending.
    pub length: usize,
    /// Line breaks inside its quotes.
    pub inner_lines: u64,
    pub ending: Ending,
    /// It has quotes where strict readers refuse or misread them.
    pub is_irregular: bool,
    dialect: Dialect,
    is_standard: bool,
    /// What the fields are parts of, unless the dialect is standard.
    rewritten: Vec<u8>,
    delimiter: u8,
}

pub enum Parsed {
    Record,
    /// The bytes end before the record is known to.
    NeedsMore,
    Broken(&'static str),
}

impl Parsed {
    const UNCLOSED: Parsed = Parsed::Broken("has a quote that is never closed");
    const TEXT_AFTER_QUOTE: Parsed = Parsed::Broken("has text after a closing quote");
}

impl Record {
    pub fn new(dialect: Dialect) -> Record {
        let delimiter = if let Delimiter::Byte(byte) = dialect.delimiter { byte } else { b'\n' };
        Record {
            fields: Vec::new(),
            length: 0,
            inner_lines: 0,
            ending: Ending::None,
            is_irregular: false,
            is_standard: dialect.is_standard(),
            dialect,
            rewritten: Vec::new(),
            delimiter,
        }
    }

    /// One field past the limit is enough to refuse the record.
    #[inline]
    fn push(&mut self, field: Field) {
        if self.fields.len() <= tutti_model::limits::COLUMNS {
            self.fields.push(field);
        }
    }

    pub fn width(&self) -> usize {
        self.fields.len()
    }

    pub fn cells<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = Cell<'a>> {
        let bytes = if self.is_standard { bytes } else { &self.rewritten };
        self.fields.iter().map(|field| Cell { kind: field.kind, bytes: &bytes[field.start..field.end] })
    }

    /// Each cell of a standard record, with all the bytes from its start on.
    #[inline]
    pub fn cells_and_rests<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = (Cell<'a>, &'a [u8])> {
        self.fields
            .iter()
            .map(|field| (Cell { kind: field.kind, bytes: &bytes[field.start..field.end] }, &bytes[field.start..]))
    }

    /// Empty if the record has none at this position.
    #[inline]
    pub fn field<'a>(&'a self, bytes: &'a [u8], index: usize) -> &'a [u8] {
        let bytes = if self.is_standard { bytes } else { &self.rewritten };
        self.fields.get(index).map_or(&[], |field| &bytes[field.start..field.end])
    }

    /// Stands for a line of this length that is no record.
    pub fn pass_over(&mut self, length: usize) {
        self.fields.clear();
        (self.length, self.inner_lines) = (length, 0);
    }

    /// A line with nothing on it but spaces, or the end-of-file mark of DOS.
    pub fn is_blank(&self, bytes: &[u8]) -> bool {
        matches!(self.fields[..], [only] if only.kind != CellKind::Quoted && matches!(self.field(bytes, 0).trim_ascii(), b"" | b"\x1a"))
    }

    pub fn is_bare_delimiters(&self) -> bool {
        self.fields.iter().all(|field| field.kind == CellKind::Null)
    }

    /// Reads the record that `bytes` start with.
    pub fn parse(&mut self, bytes: &[u8], is_at_end: bool) -> Parsed {
        self.fields.clear();
        (self.inner_lines, self.is_irregular) = (0, false);
        if !self.is_standard {
            return self
                .rewrite(bytes, is_at_end)
                .map_or_else(|outcome| outcome, |end| self.end(bytes, end, is_at_end));
        }
        let (mut start, mut block) = (0, 0);
        let mut marks = self.marks(bytes);
        loop {
            while marks == 0 {
                block += BLOCK;
                marks = self.marks(&bytes[block..]);
            }
            let mut at = block + marks.trailing_zeros() as usize;
            marks &= marks - 1;
            if bytes.get(at) == Some(&b'"') {
                match self.with_quote(bytes, start, at, is_at_end) {
                    Ok(end) => at = end,
                    Err(outcome) => return outcome,
                }
                block = bytes.len().min(at + 1);
                marks = self.marks(&bytes[block..]);
            } else {
                self.push(Field { start, end: at, kind: if at == start { CellKind::Null } else { CellKind::Bare } });
            }
            if bytes.get(at).is_none_or(|byte| matches!(byte, b'\n' | b'\r')) {
                return self.end(bytes, at, is_at_end);
            }
            start = at + 1;
        }
    }

    /// A bit for each of the first bytes that is a delimiter, a line break or a quote, or lies past the end.
    #[inline]
    fn marks(&self, bytes: &[u8]) -> u32 {
        let block = u8x32::from_array(bytes.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [b'\n'; BLOCK];
            padded[..bytes.len()].copy_from_slice(bytes);
            padded
        }));
        let is = |byte: u8| block.simd_eq(u8x32::splat(byte));
        (is(self.delimiter) | is(b'\n') | is(b'\r') | is(b'"')).to_bitmask()
    }

    fn end(&mut self, bytes: &[u8], at: usize, is_at_end: bool) -> Parsed {
        (self.ending, self.length) = match bytes[at..] {
            [] | [b'\r'] | [b'\r', b'\r'] if !is_at_end => return Parsed::NeedsMore,
            [] => (Ending::None, at),
            [b'\r', b'\n', ..] => (Ending::CrLf, at + 2),
            // What a program writes that adds \r\n to a file in Windows' text mode. It counts as two lines.
            [b'\r', b'\r', b'\n', ..] => {
                self.inner_lines += 1;
                (Ending::Cr, at + 3)
            }
            [b'\r', ..] => (Ending::Cr, at + 1),
            _ => (Ending::Lf, at + 1),
        };
        Parsed::Record
    }

    /// Adds the field that starts at `start` and has a quote at `quote`. Gives the position after it.
    fn with_quote(&mut self, bytes: &[u8], start: usize, quote: usize, is_at_end: bool) -> Result<usize, Parsed> {
        let delimiter = self.delimiter;
        let is_end = |byte: &u8| *byte == delimiter || matches!(byte, b'\n' | b'\r');
        if bytes[start..quote].iter().all(|byte| *byte == b' ') {
            let Some(closing) = closing_quote(bytes, quote + 1) else {
                return Err(if is_at_end { Parsed::UNCLOSED } else { Parsed::NeedsMore });
            };
            let (inside, spaces) = (
                &bytes[quote + 1..closing],
                bytes[closing + 1..].iter().take_while(|byte| **byte == b' ' && delimiter != b' ').count(),
            );
            if bytes.get(closing + 1 + spaces).is_none_or(is_end) {
                if memchr2(b'\n', b'\r', inside).is_some() {
                    let count = |ending: u8| inside.iter().filter(|byte| **byte == ending).count() as u64;
                    self.inner_lines += count(b'\n').max(count(b'\r'));
                }
                self.is_irregular |= quote > start || spaces > 0;
                self.push(Field { start: quote + 1, end: closing, kind: CellKind::Quoted });
                return Ok(closing + 1 + spaces);
            }
            if inside.ends_with(b"\\") || inside.iter().any(is_end) {
                return Err(Parsed::TEXT_AFTER_QUOTE);
            }
        }
        // Not a quoted field, so its quotes are part of its text: 5" disk.
        let end = bytes[quote..].iter().position(is_end).map_or(bytes.len(), |length| quote + length);
        self.is_irregular = true;
        self.push(Field { start, end, kind: CellKind::Bare });
        Ok(end)
    }
}

fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}
