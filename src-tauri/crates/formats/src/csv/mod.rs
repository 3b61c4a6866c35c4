//! Delimited and fixed-width text, row by row.

mod dialect;
mod labels;
pub(crate) mod layout;
mod reader;
mod record;
mod refusals;
mod review;
mod rows;
mod skim;

use std::collections::HashSet;

use tutti_model::files::{Delimiter, ReadOptions};
use tutti_model::{Problem, names};

pub(crate) use self::dialect::Dialect;
use self::layout::{FirstRow, Layout};
pub(crate) use self::reader::{Reader, footer_line};
use self::record::Ending;
use self::rows::Rows;
use crate::input::{self, Input};
use crate::{CellKind, Sink, sheet};

/// What reading a file showed about it.
#[derive(Default)]
pub(crate) struct Findings {
    pub dialect: Option<Dialect>,
    pub crlf: bool,
    pub has_header: bool,
    /// A strict reader would give other rows, or none.
    pub is_irregular: bool,
    /// The sink's column for each field.
    pub columns: Vec<usize>,
    /// Columns whose header cell is empty.
    pub unnamed: Vec<usize>,
    pub longest_row: usize,
    pub warnings: Vec<Problem>,
    /// Above the header.
    pub skipped_lines: u64,
    /// No row from this line on is read.
    pub footer_line: u64,
    pub encoding: Option<&'static encoding_rs::Encoding>,
}

impl Findings {
    pub fn delimiter(&self) -> Option<u8> {
        if let Delimiter::Byte(byte) = self.dialect.as_ref()?.delimiter { Some(byte) } else { None }
    }
}

/// Gives the sink its columns, and returns their names. The reader is at the first row.
fn columns(
    (reader, layout): (&Reader, &Layout),
    options: &ReadOptions,
    sink: &mut impl Sink,
    findings: &mut Findings,
) -> Result<Vec<String>, Problem> {
    let spelled = |cell: crate::Cell| {
        let text = String::from_utf8_lossy(cell.bytes);
        let text = if cell.kind == CellKind::Quoted { text.replace("\"\"", "\"") } else { text.into_owned() };
        Some(text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').to_owned())
            .filter(|name| !name.is_empty() && findings.has_header)
    };
    let given: Vec<Option<String>> = match &options.widths[..] {
        [] => layout.has_row_names.then_some(None).into_iter().chain(reader.cells().map(spelled)).collect(),
        widths => widths.iter().map(|(name, _)| Some(name.clone())).collect(),
    };
    let (mut taken, mut all) = (HashSet::new(), Vec::new());
    for (index, given) in given.into_iter().enumerate() {
        let is_unnamed = given.is_none() && options.header != Some(false);
        let name = given.unwrap_or_else(|| format!("column{}", index + 1));
        let name = names::unique(&name, |candidate| taken.contains(&candidate.to_lowercase()));
        taken.insert(name.to_lowercase());
        let column = sink.column(&name)?;
        findings.columns.push(column);
        findings.unnamed.extend(is_unnamed.then_some(column));
        all.push(name);
    }
    Ok(all)
}

/// Refuses a first row that leaves the file's meaning open, and tells what is assumed.
fn check_start(reader: &Reader, layout: &Layout, options: &ReadOptions) -> Result<Vec<Problem>, Problem> {
    let (line, mut notes) = (reader.line, Vec::new());
    if options.encoding.is_none() {
        input::check_no_zeros(reader.input.bytes())?;
    }
    reader.broken.clone().map_or(Ok(()), Err)?;
    if reader.input.is_sheet() {
        reader.cells().try_for_each(sheet::marks::check_computed)?;
    }
    if let Some(delimiter) = layout.unused_delimiter {
        return Err(refusals::undivided(line, delimiter));
    } else if layout.may_be_title {
        return Err(refusals::doubtful_title(reader));
    } else if layout.first_row == FirstRow::Doubtful {
        return Err(refusals::doubtful_header(reader));
    }
    if layout.has_title {
        let note =
            Problem::note(format!("The table is taken to start on line {line}, and the lines above it are skipped."));
        notes.push(note.cure("Set skip_rows if that is wrong.").at("skip_rows"));
    }
    if layout.first_row == FirstRow::Data && options.header.is_none() && options.widths.is_empty() {
        let note = Problem::note(format!("Line {line} looks like data, so the file is taken to have no header."));
        notes.push(note.cure("Set header to true if it names the columns.").at("header").suggesting("header", true));
    }
    if layout.first_row != FirstRow::Data && options.header.is_none() && !options.widths.is_empty() {
        let note = Problem::note(format!("Line {line} is taken for a header, and is skipped."));
        notes.push(note.cure("Set header to false if it is data.").at("header").suggesting("header", false));
    }
    Ok(notes)
}

/// Sends the rows above `footer_line` to the sink, until it has had enough.
pub(crate) fn read(
    input: &mut Input,
    options: &ReadOptions,
    footer_line: u64,
    sink: &mut impl Sink,
) -> Result<Findings, Problem> {
    let (mut reader, layout) = Reader::new(input, options)?;
    let mut findings = Findings {
        dialect: Some(layout.dialect().clone()),
        has_header: layout.first_row != FirstRow::Data,
        skipped_lines: reader.next_line - 1,
        footer_line,
        is_irregular: true,
        ..Findings::default()
    };
    if !reader.advance()? {
        return Ok(findings);
    }
    findings.warnings = check_start(&reader, &layout, options)?;
    let names = columns((&reader, &layout), options, sink, &mut findings)?;
    (findings.crlf, findings.longest_row) = (reader.record.ending == Ending::CrLf, reader.record.length);
    findings.is_irregular = !findings.has_header
        || layout.has_row_names
        || findings.skipped_lines > 0
        || footer_line < u64::MAX
        || !layout.dialect().is_standard()
        || reader.record.ending == Ending::Cr
        || reader.record.is_irregular;
    let mut is_pending = !findings.has_header;
    let mut rows = Rows::new((&reader, &layout), &names, options, sink, &mut findings);
    // Where skimming gains little, more and more rows are read before it is tried again.
    let (mut is_whole, mut pause, mut paused) = (true, 1, 0);
    while is_whole && (std::mem::take(&mut is_pending) || reader.advance()?) && reader.line < footer_line {
        is_whole = rows.take(&mut reader)?.is_continue();
        paused += 1;
        if paused >= pause {
            (pause, paused) = (if rows.skim(&mut reader)? < 16 { (pause * 2).min(256) } else { 1 }, 0);
        }
    }
    rows.finish(is_whole).map(|()| findings)
}
