//! Passes over ordinary rows, on every core. A row is ordinary if reading it would change nothing that is known of its
//! file, so the outcome is that of reading each row in turn.

use std::sync::atomic::{AtomicUsize, Ordering};

use memchr::{memchr, memchr_iter};
use tutti_model::Problem;

use super::dialect::Dialect;
use super::reader::Reader;
use super::record::{Ending, Parsed, Record};
use super::review::Review;
use crate::values::{Evidence, Form, Rules};
use crate::{CellKind, input};

/// What a thread takes at a time.
const PIECE: usize = if cfg!(test) { 1 << 10 } else { 1 << 17 };
/// What is read ahead.
const WINDOW: usize = 32 * PIECE;

/// What a row must be like.
pub struct Ordinary<'a> {
    pub dialect: &'a Dialect,
    pub ending: Ending,
    /// The file is irregular already, so odd quotes tell nothing new.
    pub is_irregular: bool,
    pub header: &'a [Vec<u8>],
    /// `None` if every row is kept.
    pub review: Option<&'a Review<'a>>,
    pub columns: Vec<(Form, &'a Evidence)>,
    pub rules: &'a Rules,
}

/// Ordinary rows that follow each other.
#[derive(Clone, Copy, Default)]
pub struct Stretch {
    start: usize,
    end: usize,
    pub rows: u64,
    lines: u64,
    pub longest_row: usize,
}

impl Stretch {
    fn then(self, next: Stretch) -> Stretch {
        Stretch {
            start: self.start,
            end: next.end,
            rows: self.rows + next.rows,
            lines: self.lines + next.lines,
            longest_row: self.longest_row.max(next.longest_row),
        }
    }
}

/// Files that were joined keep their byte order marks.
#[inline]
pub fn repeats_header<'f>(header: &[Vec<u8>], field: impl Fn(usize) -> &'f [u8]) -> bool {
    let is_name = |(at, name): (usize, &Vec<u8>)| {
        field(at).strip_prefix("\u{feff}".as_bytes()).unwrap_or(field(at)).eq_ignore_ascii_case(name)
    };
    !header.is_empty() && header.iter().enumerate().all(is_name)
}

/// Where pieces start: after line breaks that an even number of quotes precede. That is a guess, which holds once the
/// piece before has ended there.
fn starts(bytes: &[u8], first: usize) -> Vec<usize> {
    let (mut starts, mut at, mut quotes) = (vec![first], first, 0);
    let mut wanted = first + PIECE;
    while let Some(length) = bytes.get(wanted..).and_then(|rest| memchr(b'\n', rest)) {
        let end = wanted + length + 1;
        quotes += memchr_iter(b'"', &bytes[at..end]).count();
        (at, wanted) = (end, end);
        if quotes % 2 == 0 {
            starts.push(end);
            wanted += PIECE;
        }
    }
    starts
}

impl Ordinary<'_> {
    /// Moves the reader past the ordinary rows that follow its current one.
    pub fn pass(&self, reader: &mut Reader) -> Result<Stretch, Problem> {
        reader.input.consume(std::mem::take(&mut reader.record.length));
        let mut all = Stretch::default();
        loop {
            if reader.input.bytes().len() < 2 * PIECE {
                reader.input.read_ahead(WINDOW, reader.next_line)?;
            }
            let stretch = self.stretch(reader.input.bytes(), reader.input.is_decoded());
            reader.input.consume(stretch.end);
            reader.next_line += stretch.lines;
            all = all.then(stretch);
            if stretch.rows == 0 || reader.input.bytes().len() >= 2 * PIECE {
                return Ok(all);
            }
        }
    }

    /// The ordinary rows that the bytes start with. Threads are worth starting only after a whole piece of them.
    fn stretch(&self, bytes: &[u8], is_decoded: bool) -> Stretch {
        let first = self.piece(bytes, 0..PIECE, is_decoded);
        if first.end < PIECE {
            return first;
        }
        let (starts, next) = (starts(bytes, first.end), AtomicUsize::new(0));
        let work = || {
            let take = || {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let range = *starts.get(index)?..starts.get(index + 1).copied().unwrap_or(bytes.len());
                let piece = self.piece(bytes, range.clone(), is_decoded);
                if piece.end != range.end {
                    next.store(starts.len(), Ordering::Relaxed);
                }
                Some(piece)
            };
            Vec::from_iter(std::iter::from_fn(take))
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(starts.len());
        let mut pieces = std::thread::scope(|scope| {
            // Pieces that a missing thread would have taken are left to the others.
            let others =
                Vec::from_iter((1..threads).flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, work)));
            let own = work();
            Vec::from_iter(others.into_iter().flat_map(|other| other.join().unwrap_or_default()).chain(own))
        });
        pieces.sort_by_key(|piece| piece.start);
        pieces.into_iter().fold(first, |all, piece| if piece.start == all.end { all.then(piece) } else { all })
    }

    /// The rows that start in this range, up to the first that is not ordinary.
    fn piece(&self, bytes: &[u8], range: std::ops::Range<usize>, is_decoded: bool) -> Stretch {
        let empty = Stretch { start: range.start, end: range.start, ..Stretch::default() };
        let (mut record, mut piece) = (Record::new(self.dialect.clone()), empty);
        while piece.end < range.end
            && let rest = &bytes[piece.end..]
            && matches!(record.parse(rest, false), Parsed::Record)
            && self.takes(&record, rest)
        {
            let (length, lines) = (record.length, 1 + record.inner_lines);
            piece =
                piece.then(Stretch { start: piece.end, end: piece.end + length, rows: 1, lines, longest_row: length });
        }
        if input::is_text(&bytes[piece.start..piece.end], is_decoded) { piece } else { empty }
    }

    #[inline]
    fn takes(&self, record: &Record, bytes: &[u8]) -> bool {
        let field = |at: usize| record.field(bytes, at).trim_ascii();
        record.width() == self.columns.len()
            && record.ending == self.ending
            && (self.is_irregular || !record.is_irregular)
            && !record.is_bare_delimiters()
            && !repeats_header(self.header, field)
            && !self.review.is_some_and(|review| review.stands_out(field))
            && record.cells_and_rests(bytes).zip(&self.columns).all(|((cell, rest), (form, evidence))| {
                form.covers(rest, cell.bytes.len()) || cell.kind == CellKind::Null || evidence.knows(cell, self.rules)
            })
    }
}
