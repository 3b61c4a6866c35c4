//! The first pass over text files: their columns, and types that hold every value.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, WINDOWS_1252};
use tutti_model::files::{FileFormat, ReadOptions};
use tutti_model::{Column, Problem, limits, names};

use crate::csv::{self, Findings};
use crate::input::{self, Input, Stop, Watch};
use crate::values::{Evidence, Marks, Reading, Rules};
use crate::{Cell, Sink, json};

pub struct Profile {
    /// In the types that the values have, which a declared type may still narrow.
    pub columns: Vec<Column>,
    pub warnings: Vec<Problem>,
    /// Set if DuckDB can read the files as they are, as far as they were read.
    pub clean: Option<CleanLayout>,
    pub rows: u64,
    /// Reading stopped at the limit, so there may be more rows.
    pub is_sample: bool,
    pub longest_row: usize,
    pub(crate) files: Vec<TextFile>,
    /// For each column that the files have, dropped ones included: its name, and how it is read if it is kept.
    pub(crate) readings: Vec<(String, Option<Reading>)>,
    pub(crate) options: ReadOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CleanLayout {
    pub delimiter: char,
    pub crlf: bool,
}

pub(crate) struct TextFile {
    pub path: PathBuf,
    is_json: bool,
    encoding: Option<&'static Encoding>,
    footer_line: u64,
}

impl TextFile {
    pub fn read(&self, options: &ReadOptions, sink: &mut impl Sink, watch: Watch) -> Result<Findings, Stop> {
        let input = Input::open(&self.path, self.encoding, watch)?;
        match self.is_json {
            true => Ok(Findings { longest_row: json::read(input, sink)?, is_irregular: true, ..Findings::default() }),
            false => csv::read(input, options, self.footer_line, sink),
        }
    }

    pub fn explain(&self, stop: Stop) -> Problem {
        about_file(
            &self.path,
            match stop {
                Stop::Problem(problem) => problem,
                Stop::NotUtf8(line) => input::wrong_encoding(line),
            },
        )
    }
}

fn about_file(path: &Path, problem: Problem) -> Problem {
    problem.about(path.display()).at("path").outside()
}

struct Profiler<'a> {
    options: &'a ReadOptions,
    rules: Rules,
    columns: Vec<(String, Evidence)>,
    /// By lower-case name: several files are matched by name, without regard to case.
    positions: HashMap<String, usize>,
    rows: u64,
    most_rows: u64,
}

impl Sink for Profiler<'_> {
    fn column(&mut self, name: &str) -> Result<usize, Problem> {
        let next = self.columns.len();
        let position = *self.positions.entry(name.to_lowercase()).or_insert(next);
        if position == limits::COLUMNS {
            return Err(Problem::error(format!("It has too many columns: the limit is {}.", limits::COLUMNS)));
        }
        if position == next {
            let declared = self.options.declared.iter().find(|(declared, _)| names::same_ignoring_case(declared, name));
            self.columns.push((name.to_owned(), Evidence::new(declared.map(|(_, data_type)| *data_type), &self.rules)));
        }
        Ok(position)
    }

    #[inline]
    fn cell(&mut self, column: usize, cell: Cell) -> Result<(), Problem> {
        let (name, evidence) = &mut self.columns[column];
        evidence.observe(cell, &self.rules).map_err(|misfit| {
            Problem::error(format!("The column {} {misfit}.", names::show(name)))
                .cure("Mend the value, set null_text, or declare another type.")
        })
    }

    fn end_row(&mut self) -> Result<ControlFlow<()>, Problem> {
        self.rows += 1;
        Ok(if self.rows < self.most_rows { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    }
}

impl Profiler<'_> {
    fn file(&mut self, file: &mut TextFile, watch: Watch) -> Result<Findings, Stop> {
        if self.options.skip_footer > 0 && !file.is_json {
            let input = Input::open(&file.path, file.encoding, Watch { advanced: &|_| {}, ..watch })?;
            file.footer_line = csv::footer_line(input, self.options, self.most_rows)?;
        }
        file.read(self.options, self, watch)
    }

    /// Text that is not UTF-8 is most often Windows-1252, and is read again as that.
    fn file_in_any_encoding(&mut self, file: &mut TextFile, watch: Watch) -> Result<Findings, Stop> {
        let rows = self.rows;
        match self.file(file, watch) {
            Err(Stop::NotUtf8(line)) if file.encoding.is_none() => {
                (file.encoding, self.rows) = (Some(WINDOWS_1252), rows);
                let mut findings = self.file(file, watch)?;
                let cause = format!("Line {line} is not UTF-8, so the file is read as Windows-1252.");
                findings.warnings.push(Problem::note(cause).cure("Set encoding if letters look wrong.").at("encoding"));
                Ok(findings)
            }
            outcome => outcome,
        }
    }
}

/// Reads CSV and JSON files up to `most_rows`, and at least a row of each for its columns.
pub fn profile(
    files: &[(PathBuf, FileFormat)],
    options: &ReadOptions,
    most_rows: u64,
    watch: Watch,
) -> Result<Profile, Problem> {
    let encoding = options.encoding.as_deref().map(input::encoding_named).transpose()?;
    let mut profiler = Profiler {
        options,
        rules: Rules::new(options)?,
        columns: Vec::new(),
        positions: HashMap::new(),
        rows: 0,
        most_rows,
    };
    let (mut read, mut found, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for (path, format) in files {
        let mut file =
            TextFile { path: path.clone(), is_json: *format != FileFormat::Csv, encoding, footer_line: u64::MAX };
        let mut findings = profiler.file_in_any_encoding(&mut file, watch).map_err(|stop| file.explain(stop))?;
        let room = 10_usize.saturating_sub(warnings.len());
        warnings.extend(findings.warnings.drain(..).take(room).map(|warning| about_file(path, warning)));
        read.push(file);
        found.push(findings);
    }
    let is_sample = profiler.rows >= most_rows;
    let mut marks =
        Marks { has_semicolons: found.iter().any(|findings| findings.delimiter == Some(b';')), ..Marks::default() };
    profiler.columns.iter().for_each(|(_, evidence)| evidence.testify(&mut marks));
    let (mut columns, mut readings, mut is_clean) = (Vec::new(), Vec::new(), options.file_column.is_none());
    for (index, (name, evidence)) in profiler.columns.iter().enumerate() {
        let verdict = evidence.verdict(name, marks, &profiler.rules);
        let blank = evidence.is_empty() && !evidence.has_empty_text && verdict.reading == Reading::Text;
        // A delimiter at the end of every line makes a column with no name and no values.
        let is_kept = !evidence.is_empty() || !found.iter().any(|findings| findings.unnamed.contains(&index));
        is_clean &= verdict.is_clean && is_kept;
        warnings.extend(verdict.warning);
        readings.push((name.clone(), is_kept.then_some(verdict.reading)));
        columns.extend(is_kept.then(|| Column { blank, ..Column::new(name, verdict.data_type) }));
    }
    if let Some(error) = warnings.iter().find(|warning| warning.is_error()) {
        return Err(error.clone().outside());
    }
    if columns.is_empty() {
        columns = options.declared.iter().map(|(name, data_type)| Column::new(name, *data_type)).collect();
        readings = columns.iter().map(|column| (column.name.clone(), Some(Reading::Text))).collect();
    }
    if let Some((path, _)) = files.first().filter(|_| columns.is_empty()) {
        return Err(about_file(
            path,
            Problem::error("It is empty, so its columns are not known.").cure("Declare them under columns."),
        ));
    }
    let layout = |findings: &Findings| {
        let is_whole = !findings.is_irregular && findings.columns.iter().copied().eq(0..columns.len());
        findings
            .delimiter
            .filter(|_| is_whole)
            .map(|delimiter| CleanLayout { delimiter: delimiter.into(), crlf: findings.crlf })
    };
    let clean = found
        .first()
        .and_then(layout)
        .filter(|first| is_clean && found.iter().all(|other| layout(other) == Some(*first)));
    let longest_row = found.iter().map(|findings| findings.longest_row).max().unwrap_or_default();
    Ok(Profile {
        columns,
        warnings,
        clean,
        rows: profiler.rows.min(most_rows),
        is_sample,
        longest_row,
        files: read,
        readings,
        options: options.clone(),
    })
}
