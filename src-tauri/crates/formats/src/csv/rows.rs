//! The rows below the header: each goes to the sink, is left out, or fails the file.

use std::ops::ControlFlow;

use indexmap::IndexMap;
use tutti_model::Problem;
use tutti_model::files::{NonDataRows, ReadOptions};

use super::Findings;
use super::layout::{FirstRow, Layout, is_dashes};
use super::reader::Reader;
use super::record::Ending;
use super::refusals::{self, Suspect};
use super::review::{Doubt, Oddity, Review};
use super::skim::{Ordinary, repeats_header};
use crate::sheet::marks;
use crate::{Cell, CellKind, Sink};

/// So many rows are looked through, to say how long a footer is.
const MOST_FOOTER_ROWS: u64 = 100_000;

pub struct Rows<'r, S> {
    options: &'r ReadOptions,
    layout: &'r Layout,
    sink: &'r mut S,
    findings: &'r mut Findings,
    /// The header's fields, if there is one.
    header: Vec<Vec<u8>>,
    width: usize,
    /// A row needs no field for the columns after these, which have no name.
    named: usize,
    ending: Ending,
    /// In "a, b, c" the space belongs to the delimiter.
    is_spaced: bool,
    review: Review<'r>,
    /// Of the first row that was taken for data.
    first: Option<(u64, String)>,
    /// It fails the file, unless data follows it.
    suspect: Option<Suspect>,
    follows_gap: bool,
    /// Rows of bare delimiters, which count only once a real row follows them.
    empty_rows: u64,
    to_skip: u64,
    /// For each kind of row that is left out: the first one's line, and their number.
    left_out: IndexMap<&'static str, (u64, u64)>,
}

impl<'r, S: Sink> Rows<'r, S> {
    /// The reader is at the first row.
    pub fn new(
        (reader, layout): (&Reader, &'r Layout),
        names: &[String],
        options: &'r ReadOptions,
        sink: &'r mut S,
        findings: &'r mut Findings,
    ) -> Rows<'r, S> {
        let (width, has_header) = (names.len(), layout.first_row != FirstRow::Data);
        let name =
            |at: usize| at.checked_sub(layout.has_row_names.into()).map_or(Vec::new(), |at| reader.field(at).to_vec());
        let header = Vec::from_iter((0..width).filter(|_| has_header).map(name));
        let is_spaced =
            width > 1 && reader.cells().skip(1).all(|cell| cell.bytes.starts_with(b" ") && cell.kind == CellKind::Bare);
        findings.is_irregular |= is_spaced;
        Rows {
            named: header.iter().rposition(|name| !name.is_empty()).map_or(width, |last| last + 1),
            review: Review::new(names, options),
            ending: reader.record.ending,
            to_skip: options.skip_rows_after_header.unwrap_or(0),
            first: None,
            suspect: None,
            follows_gap: false,
            empty_rows: 0,
            left_out: IndexMap::new(),
            options,
            layout,
            sink,
            findings,
            header,
            width,
            is_spaced,
        }
    }

    pub fn take(&mut self, row: &mut Reader) -> Result<ControlFlow<()>, Problem> {
        let (record, options) = (&row.record, self.options);
        self.findings.longest_row = self.findings.longest_row.max(record.length);
        self.findings.is_irregular |= record.is_irregular
            || record.width() != self.width
            || (record.ending != self.ending && record.ending != Ending::None);
        if self.width > 1 && row.is_empty_row() && !(options.keeps_empty_rows && record.width() == self.width) {
            self.empty_rows += u64::from(record.width() == self.width);
            (self.follows_gap, self.findings.is_irregular) = (true, true);
            return Ok(ControlFlow::Continue(()));
        }
        let follows_gap = std::mem::take(&mut self.follows_gap);
        if self.to_skip > 0 {
            (self.to_skip, self.empty_rows, self.findings.is_irregular) = (self.to_skip - 1, 0, true);
        } else if let Some(problem) = row.broken.take() {
            self.sink.bad_row(row.line, row.text(), problem)?;
        } else if let Some(what) = self.surely_no_data(row)? {
            self.leave_out(what, row.line);
        } else if let Some(problem) = self.misshapen(row) {
            let problem = if options.quarantines { problem } else { self.with_cures(problem, row, follows_gap)? };
            self.sink.bad_row(row.line, row.text(), problem)?;
        } else if let Some(problem) = options.quarantines.then(|| self.misfit(row)).flatten() {
            self.sink.bad_row(row.line, row.text(), problem)?;
        } else if self.is_data(row, follows_gap)? {
            return self.send(row);
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Passes over the ordinary rows that come next, if the sink only profiles them. Gives their number.
    pub fn skim(&mut self, reader: &mut Reader) -> Result<u64, Problem> {
        let (dialect, keeps) = (self.layout.dialect(), self.options.non_data_rows == NonDataRows::Keep);
        let is_steady = (keeps || self.review.is_settled())
            && self.first.is_some()
            && self.suspect.is_none()
            && !self.follows_gap
            && self.empty_rows + self.to_skip == 0;
        let is_plain = dialect.is_standard()
            && matches!(self.ending, Ending::Lf | Ending::CrLf)
            && self.layout.short_width.is_none()
            && self.findings.footer_line == u64::MAX
            && !self.is_spaced
            && !reader.input.is_sheet();
        let Some((known, rules)) = self.sink.evidence().filter(|_| is_steady && is_plain) else { return Ok(0) };
        let column = |column: &usize| (known[*column].1.form(rules), &known[*column].1);
        let ordinary = Ordinary {
            dialect,
            ending: self.ending,
            is_irregular: self.findings.is_irregular,
            header: &self.header,
            review: (!keeps).then_some(&self.review),
            columns: self.findings.columns.iter().map(column).collect(),
            rules,
        };
        let passed = ordinary.pass(reader)?;
        self.findings.longest_row = self.findings.longest_row.max(passed.longest_row);
        self.sink.add_rows(passed.rows);
        Ok(passed.rows)
    }

    /// `is_whole` if the file has no more rows.
    pub fn finish(self, is_whole: bool) -> Result<(), Problem> {
        if let Some(suspect) = self.suspect.filter(|_| is_whole) {
            return Err(suspect.problem(true, self.options));
        }
        let is_unsettled = is_whole && self.options.skip_rows_after_header != Some(0);
        if let Some((line, text)) = self.first.filter(|_| is_unsettled && self.review.starts_with_totals()) {
            return Err(refusals::below_header(line, &text, "the totals of the rows below it", self.options));
        }
        for (what, (line, count)) in self.left_out {
            let more = match count - 1 {
                0 => String::new(),
                1 => " So is 1 more such line.".into(),
                more => format!(" So are {more} more such lines."),
            };
            let warning = Problem::warning(format!("Line {line} {what}, and is left out.{more}"));
            let warning = warning.cure("If it is data, set non_data_rows to keep.").at("non_data_rows");
            self.findings.warnings.push(warning.suggesting("non_data_rows", "keep"));
        }
        Ok(())
    }

    fn leave_out(&mut self, what: &'static str, line: u64) {
        self.left_out.entry(what).or_insert((line, 0)).1 += 1;
        (self.empty_rows, self.findings.is_irregular) = (0, true);
    }

    fn surely_no_data(&self, row: &Reader) -> Result<Option<&'static str>, Problem> {
        if self.options.non_data_rows == NonDataRows::Keep {
            return Ok(None);
        }
        let lead = row.field(0);

        let is_rule = |at: usize| {
            row.field(at).is_empty() == self.header.get(at).is_none_or(Vec::is_empty) && is_dashes(row.field(at))
        };
        let is_below_header = self.first.is_none() && !self.header.is_empty();
        Ok(match lead.first() {
            _ if repeats_header(&self.header, |at| row.field(at)) => match self.layout.first_row {
                FirstRow::Names if self.width > 1 || self.layout.table().is_some_and(|table| table.is_typed(0)) => {
                    Some("repeats the header")
                }
                _ if self.width == 1 => None,
                _ => return Err(refusals::repeated_first_row(row.line)),
            },
            Some(b'#') if row.input.is_sheet() => (lead == marks::TOTALS).then_some("is the table's row of totals"),
            Some(b'#')
                if (row.text().starts_with(b"# ") || self.review.starts_typed()) && self.misshapen(row).is_some() =>
            {
                Some("is a comment")
            }
            _ if is_below_header
                && (0..row.record.width()).any(|at| row.field(at).len() > 2)
                && (0..row.record.width()).all(is_rule) =>
            {
                Some("underlines the header")
            }
            _ => None,
        })
    }

    fn misshapen(&self, row: &Reader) -> Option<Problem> {
        let (width, has_header) = (row.record.width(), !self.header.is_empty());
        let least = self.layout.short_width.unwrap_or(self.named);
        let most = if self.options.pads_short_rows || least >= self.named { self.width } else { least };
        let is_short = width < least && !self.options.pads_short_rows;
        if !is_short && (most..width).all(|at| row.field(at).is_empty()) {
            return None;
        }
        Some(match self.layout.short_width.filter(|_| width <= self.width) {
            _ if !self.options.widths.is_empty() => refusals::too_long(row, self.options),
            Some(usual) => refusals::wrong_width(row, usual, "most rows have"),
            None => {
                refusals::wrong_width(row, self.width, if has_header { "the header has" } else { "the first row has" })
            }
        })
    }

    fn with_cures(&mut self, mut problem: Problem, row: &mut Reader, follows_gap: bool) -> Result<Problem, Problem> {
        let (line, width) = (row.line, row.record.width());
        let found = self.review.judge(row, follows_gap).filter(|_| self.first.is_some());

        if let Some((oddity, _)) = found {
            self.suspect(oddity, row);
            if let (suspect, true) = self.read_footer(row)? {
                let otherwise = "If it is data, mend it, or set pad_short_rows or on_bad_row.";
                problem = suspect.as_footer(problem, otherwise, self.options);
            }
        } else if self.first.is_none() {
            problem = problem.suggesting("skip_rows", line - 1);
        }
        let problem = if width <= self.width { problem.suggesting("pad_short_rows", true) } else { problem };
        Ok(problem.suggesting("on_bad_row", "quarantine"))
    }

    fn is_data(&mut self, row: &mut Reader, follows_gap: bool) -> Result<bool, Problem> {
        let rule = self.options.non_data_rows;
        if rule == NonDataRows::Keep {
            self.first.get_or_insert_default();
            return Ok(true);
        }
        if self.first.is_none() && self.layout.has_units {
            if rule == NonDataRows::Fail {
                return Err(refusals::below_header(
                    row.line,
                    &refusals::shown(row),
                    "units or a second header",
                    self.options,
                ));
            } else if !self.left_out.contains_key("has units") {
                self.leave_out("has units", row.line);
                return Ok(false);
            }
        }
        let stands_out = follows_gap || self.suspect.is_some() || self.review.stands_out(|at| row.field(at));
        match stands_out.then(|| self.review.judge(row, follows_gap || self.suspect.is_some())).flatten() {
            None => {
                self.suspect = None;
                self.first.get_or_insert_with(|| (row.line, refusals::shown(row)));
                if self.review.learn(row, stands_out) {
                    self.suspect(Oddity::Totals, row);
                }
            }
            Some((oddity @ (Oddity::Totals | Oddity::Note), Doubt::Anywhere | Doubt::Labelled))
                if rule == NonDataRows::Skip =>
            {
                self.leave_out(if oddity == Oddity::Note { "is a note" } else { "has totals" }, row.line);
                return Ok(false);
            }
            Some((oddity, Doubt::Anywhere)) => {
                self.suspect(oddity, row);
                let (suspect, is_footer) = self.read_footer(row)?;
                return Err(suspect.problem(is_footer, self.options));
            }
            Some((oddity, _)) => self.suspect(oddity, row),
        }
        Ok(true)
    }

    fn suspect(&mut self, oddity: Oddity, row: &Reader) {
        let new = || Suspect { oddity, line: row.line, text: refusals::shown(row), rows: 0 };
        let suspect = self.suspect.get_or_insert_with(new);
        suspect.rows += 1;
        if oddity == Oddity::Heading {
            suspect.oddity = oddity;
        }
    }

    /// Counts the rows from the suspect one on, and says whether none of them is data of its table.
    fn read_footer(&mut self, row: &mut Reader) -> Result<(Suspect, bool), Problem> {
        let mut is_footer = true;
        while is_footer && row.advance()? && row.line < self.findings.footer_line {
            let (oddity, rows) =
                self.suspect.as_ref().map_or((Oddity::Note, 0), |suspect| (suspect.oddity, suspect.rows));
            if row.is_empty_row() {
                continue;
            }
            let is_odd = oddity == Oddity::Heading || row.broken.is_some() || self.misshapen(row).is_some();
            let found = self.review.judge(row, true).map(|(found, _)| found);
            is_footer = (is_odd || found.is_some()) && rows < MOST_FOOTER_ROWS;
            self.suspect(found.unwrap_or(oddity), row);
        }
        let none = || Suspect { oddity: Oddity::Note, line: row.line, text: String::new(), rows: 0 };
        Ok((self.suspect.take().unwrap_or_else(none), is_footer))
    }

    fn cells<'c>(row: &'c Reader, is_spaced: bool) -> impl Iterator<Item = Cell<'c>> {
        let is_sheet = row.input.is_sheet();
        row.cells().map(move |cell| match cell.kind {
            CellKind::Bare if is_sheet => of_sheet(cell),
            CellKind::Bare if is_spaced => without_space(cell),
            _ => cell,
        })
    }

    fn misfit(&self, row: &Reader) -> Option<Problem> {
        let mut cells = Self::cells(row, self.is_spaced).zip(&self.findings.columns);
        cells.find_map(|(cell, &column)| self.sink.fits(column, cell).err())
    }

    fn send(&mut self, row: &Reader) -> Result<ControlFlow<()>, Problem> {
        if row.input.is_sheet() {
            row.cells().try_for_each(marks::check_computed)?;
        }
        for _ in 0..std::mem::take(&mut self.empty_rows) {
            if self.sink.end_row()?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        for (cell, &column) in Self::cells(row, self.is_spaced).zip(&self.findings.columns) {
            self.sink.cell(column, cell).map_err(|problem| problem.about(format_args!("Line {}", row.line)))?;
        }
        self.sink.end_row()
    }
}

/// A sheet's numbers have a point, whatever its text has.
fn of_sheet(cell: Cell) -> Cell {
    // Excel's own error value, which tells a row of NULLs from an empty one.
    if cell.bytes == b"#NULL!" {
        return Cell { kind: CellKind::Null, bytes: &[] };
    }
    let is_number = std::str::from_utf8(cell.bytes).is_ok_and(|text| text.parse::<f64>().is_ok());
    Cell { kind: if is_number { CellKind::Number } else { cell.kind }, ..cell }
}

fn without_space(cell: Cell) -> Cell {
    let bytes = cell.bytes.strip_prefix(b" ").unwrap_or(cell.bytes);
    Cell { kind: if bytes.is_empty() { CellKind::Null } else { cell.kind }, bytes }
}
