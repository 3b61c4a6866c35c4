//! Finds the delimiter and the header from the start of a file.

use std::cmp::Reverse;

use tutti_model::files::ReadOptions;

use super::record::{Parsed, Record};
use crate::values::looks_typed;

const DELIMITERS: [u8; 4] = *b",;\t|";
const SAMPLE_ROWS: usize = 200;
const MOST_TITLE_ROWS: usize = 30;

pub struct Layout {
    /// `None` for a file of one column.
    pub delimiter: Option<u8>,
    /// Records above the header.
    pub skipped: usize,
    /// Those that are a title, and not just empty.
    pub has_title: bool,
}

/// What one record looks like under one delimiter.
struct Shape {
    width: usize,
    filled: usize,
    /// Cells that read as a number or a date.
    typed: usize,
    starts_filled: bool,
    is_comment: bool,
}

fn shapes(mut head: &[u8], is_whole: bool, delimiter: Option<u8>) -> Vec<Shape> {
    let (mut record, mut shapes) = (Record::new(delimiter), Vec::new());
    while !head.is_empty() && shapes.len() < SAMPLE_ROWS && matches!(record.parse(head, is_whole), Parsed::Record) {
        let cells = || record.cells(head).map(|cell| cell.bytes.trim_ascii());
        shapes.push(Shape {
            width: record.width(),
            filled: cells().filter(|cell| !cell.is_empty()).count(),
            typed: if shapes.len() <= MOST_TITLE_ROWS + 1 {
                cells().filter(|cell| looks_typed(cell)).count()
            } else {
                0
            },
            starts_filled: cells().next().is_some_and(|cell| !cell.is_empty()),
            is_comment: head.starts_with(b"#"),
        });
        head = &head[record.length..];
    }
    shapes
}

/// The header's position: the first record, unless the ones at the top are plainly a title.
fn header_position(shapes: &[Shape], has_header: bool) -> Option<usize> {
    let first = shapes.iter().position(|shape| shape.filled > 0)?;
    let usual_width = |from: usize| {
        let widths = || shapes[from..].iter().filter(|shape| shape.filled > 0).map(|shape| shape.width);
        widths().max_by_key(|width| (widths().filter(|other| other == width).count(), *width))
    };
    let width = usual_width(first).filter(|width| *width > 1 && has_header).unwrap_or(0);
    let is_header = |shape: &Shape| {
        shape.width == width && shape.filled > 1 && shape.filled * 2 > width && shape.typed < shape.filled
    };
    let is_title = |index: usize, header: usize| {
        let (shape, names) = (&shapes[index], &shapes[header]);
        let stands_apart = shapes[index..header].iter().any(|between| between.filled == 0);
        let data_follows = names.typed == 0 && shapes.get(header + 1).is_some_and(|row| row.typed > 0);
        shape.filled == 0
            || (shape.is_comment && shape.width != width)
            || (shape.filled == 1 && shape.starts_filled && (names.typed == 0 || stands_apart || shape.width == 1))
            || (shape.filled < names.filled && names.typed == 0 && (stands_apart || data_follows))
    };
    let mut candidates = first..shapes.len().min(MOST_TITLE_ROWS + 1);
    let header = candidates.find(|&header| {
        let is_full = shapes[header].filled == width;
        let fuller_follows = !is_full && shapes.get(header + 1).is_some_and(|next| next.filled == 0);
        is_header(&shapes[header]) && !fuller_follows && (first..header).all(|index| is_title(index, header))
    });
    Some(header.unwrap_or(first))
}

pub fn detect(head: &[u8], is_whole: bool, options: &ReadOptions) -> Layout {
    // Excel reads a first line such as sep=; as the delimiter.
    let (announced, head) = match head {
        [b's', b'e', b'p', b'=', delimiter, b'\r', b'\n', rest @ ..]
        | [b's', b'e', b'p', b'=', delimiter, b'\n', rest @ ..] => (Some(*delimiter), rest),
        _ => (None, head),
    };
    let given = options.delimiter.or(announced);
    let finds_title = !options.no_header && options.skip_rows.is_none();
    let candidates = given.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
    let ranked = candidates
        .into_iter()
        .filter(|delimiter| given.is_some() || Some(*delimiter) != options.decimal)
        .filter_map(|delimiter| {
            let shapes = shapes(head, is_whole, Some(delimiter));
            let position = header_position(&shapes, finds_title)?;
            let (header, rows) = (&shapes[position], || shapes[position + 1..].iter().filter(|shape| shape.filled > 0));
            let (agreeing, count) = (rows().filter(|row| row.width == header.width).count(), rows().count());
            let has_title = shapes[..position].iter().any(|shape| shape.filled > 0);
            if header.width == 1 || (has_title && agreeing * 2 < count) {
                return None;
            }
            // Rows of bare delimiters at the top of a file with no header are rows of NULLs.
            let skipped = if options.no_header { 0 } else { position };
            let is_perfect = agreeing == count && (header.typed == 0 || options.no_header);
            let rank = (
                is_perfect,
                agreeing * 2 >= count,
                Reverse(position),
                agreeing * 100 / count.max(1),
                header.width,
                Reverse(DELIMITERS.iter().position(|known| *known == delimiter).map(|at| at == 0)),
            );
            Some((rank, Layout { delimiter: Some(delimiter), skipped, has_title }))
        });
    let mut layout = ranked.max_by_key(|(rank, _)| *rank).map(|(_, layout)| layout).unwrap_or_else(|| {
        let blank = shapes(head, is_whole, None).iter().take_while(|shape| shape.filled == 0).count();
        Layout { delimiter: given, skipped: if options.no_header { 0 } else { blank }, has_title: false }
    });
    layout.skipped += usize::from(announced.is_some());
    layout
}
