//! The first pass over text files: their columns, and types that hold every value.

use std::collections::HashMap;
use std::ops::ControlFlow;

use tutti_model::files::{Detected, FileFormat, ReadOptions};
use tutti_model::{Column, DataType, Problem, limits, names};

use crate::csv::Findings;
use crate::input::Watch;
use crate::text_file::TextFile;
use crate::values::{Evidence, Marks, Reading, Rules};
use crate::{BadRow, Cell, Part, Sink, detected};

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
    /// Of the first file.
    pub detected: Vec<Detected>,
    pub bad_rows: Vec<BadRow>,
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

struct Profiler<'a> {
    options: &'a ReadOptions,
    rules: Rules,
    columns: Vec<(String, Evidence)>,
    /// By lower-case name: several files are matched by name, without regard to case.
    positions: HashMap<String, usize>,
    rows: u64,
    most_rows: u64,
    /// Those that were given. In JSON a key that is left out is none.
    cells: u64,
    /// The type of a column that has none declared, if its values do not decide.
    usual_type: Option<DataType>,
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
            self.columns.push((
                name.to_owned(),
                Evidence::new(declared.map(|(_, data_type)| *data_type).or(self.usual_type), &self.rules),
            ));
        }
        Ok(position)
    }

    #[inline]
    fn cell(&mut self, column: usize, cell: Cell) -> Result<(), Problem> {
        self.cells += 1;
        let (name, evidence) = &mut self.columns[column];
        evidence.observe(cell, &self.rules).map_err(|misfit| {
            Problem::error(format!("The column {} {misfit}.", names::show(name)))
                .cure("Mend the value, set null_text or on_bad_row, or declare another type.")
        })
    }

    fn end_row(&mut self) -> Result<ControlFlow<()>, Problem> {
        self.rows += 1;
        Ok(if self.rows < self.most_rows { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    }

    fn evidence(&self) -> Option<(&[(String, Evidence)], &Rules)> {
        (self.most_rows == u64::MAX).then_some((&self.columns, &self.rules))
    }

    fn add_rows(&mut self, rows: u64) {
        self.rows += rows;
    }
}

impl Profiler<'_> {
    fn file(&mut self, file: &mut TextFile, bad_rows: &mut Vec<BadRow>, watch: Watch) -> Result<Findings, Problem> {
        self.usual_type = (file.part.format == FileFormat::Text).then_some(DataType::TEXT);
        file.find_footer(self.options, self.most_rows, watch)?;
        let findings = file.read(self.options, self, bad_rows, watch)?;
        let (columns, is_json) = (self.columns.len(), matches!(file.part.format, FileFormat::Json | FileFormat::Jsonl));
        if is_json && columns > limits::SPARSE_COLUMNS && self.cells * 100 < self.rows * columns as u64 {
            let cause = format!(
                "Its rows have {columns} different keys, and each row has under 1% of them. As columns they would be nearly all NULL."
            );
            let cure = "Keep each row whole, as JSON. If each is on a line of its own, set format to text, and take the keys that you need with a Flatten step.";
            return Err(file.about(Problem::error(cause).cure(cure).suggesting("format", "text")));
        }
        Ok(findings)
    }
}

/// Reads text files and workbooks up to `most_rows`, and at least a row of each for its columns.
pub fn profile(files: &[Part], options: &ReadOptions, most_rows: u64, watch: Watch) -> Result<Profile, Problem> {
    let mut profiler = Profiler {
        options,
        rules: Rules::new(options)?,
        columns: Vec::new(),
        positions: HashMap::new(),
        rows: 0,
        cells: 0,
        most_rows,
        usual_type: None,
    };
    let (mut read, mut found, mut warnings, mut bad_rows) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for part in files {
        for mut file in TextFile::all(part, options, watch, &mut warnings)? {
            let mut findings = profiler.file(&mut file, &mut bad_rows, watch)?;
            warnings.extend(findings.warnings.drain(..).map(|warning| file.about(warning)));
            read.push(file);
            found.push(findings);
        }
        // Rows that are left out come before notes.
        warnings.sort_by_key(|warning| warning.severity);
        warnings.truncate(10);
    }
    let is_sample = profiler.rows >= most_rows;
    let mut marks =
        Marks { has_semicolons: found.iter().any(|findings| findings.delimiter() == Some(b';')), ..Marks::default() };
    profiler.columns.iter().for_each(|(_, evidence)| evidence.testify(&mut marks));
    let (mut columns, mut readings, mut is_clean) =
        (Vec::new(), Vec::new(), options.file_column.is_none() && bad_rows.is_empty());
    for (index, (name, evidence)) in profiler.columns.iter().enumerate() {
        let verdict = evidence.verdict(name, marks, &profiler.rules);
        let blank = evidence.is_empty() && !evidence.has_empty_text && verdict.reading == Reading::Text;
        // A delimiter at the end of every line makes a column with no name and no values.
        let is_kept = !evidence.is_empty() || !found.iter().any(|findings| findings.unnamed.contains(&index));
        is_clean &= verdict.is_clean && is_kept;
        warnings.extend(verdict.warning);
        readings.push((name.clone(), is_kept.then_some(verdict.reading)));
        let inferred = options.declared.iter().all(|(declared, _)| !names::same_ignoring_case(declared, name));
        columns.extend(is_kept.then(|| Column { blank, inferred, ..Column::new(name, verdict.data_type) }));
    }
    if let Some(error) = warnings.iter().find(|warning| warning.is_error()) {
        return Err(error.clone().outside());
    }
    if columns.is_empty() {
        columns = options.declared.iter().map(|(name, data_type)| Column::new(name, *data_type)).collect();
        readings = columns.iter().map(|column| (column.name.clone(), Some(Reading::Text))).collect();
    }
    if let Some(file) = read.first().filter(|_| columns.is_empty()) {
        return Err(file
            .about(Problem::error("It is empty, so its columns are not known.").cure("Declare them under columns.")));
    }
    let layout = |findings: &Findings| {
        let is_whole = !findings.is_irregular && findings.columns.iter().copied().eq(0..columns.len());
        findings
            .delimiter()
            .filter(|_| is_whole)
            .map(|delimiter| CleanLayout { delimiter: delimiter.into(), crlf: findings.crlf })
    };
    let clean = found
        .first()
        .and_then(layout)
        .filter(|first| is_clean && found.iter().all(|other| layout(other) == Some(*first)));
    let longest_row = found.iter().map(|findings| findings.longest_row).max().unwrap_or_default();
    let first = read.first().zip(found.first());
    Ok(Profile {
        detected: first.map(|(file, findings)| detected::of_text(file, findings, &readings)).unwrap_or_default(),
        bad_rows,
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
