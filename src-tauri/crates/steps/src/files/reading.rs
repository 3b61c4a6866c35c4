//! The settings by which data files are read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tutti_model::files::{Delimiter, Escape, FileFormat, NonDataRows, Quote, ReadOptions};
use tutti_model::{Problem, names};
use tutti_sql::Relation;

use crate::{Binder, FileSet, outputs};

#[derive(Deserialize, JsonSchema)]
pub struct FileSettings {
    /// The files' format.
    #[schemars(extend("x-unset" = "By the extension and the content"))]
    format: Option<FileFormat>,
    /// Types for some of the columns, by name. For fixed-width text, list every column in order, with its width.
    #[serde(default)]
    #[schemars(title = "Column types")]
    columns: Vec<TypedColumn>,
    /// The Excel sheet to read, by name or by position from 1. Write * to read every sheet that holds a table.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Detected"))]
    sheet: Option<String>,
    /// The character between fields. Write tab for a tab, whitespace for any run of spaces, or none to read a single
    /// column.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Detected"))]
    delimiter: Option<String>,
    /// The quote character around a field.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Detected"))]
    quote: Option<Quote>,
    /// How a quote inside a quoted field is escaped.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Detected"))]
    escape: Option<Escape>,
    /// Whether the first row holds the column names.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Detected"))]
    header: Option<bool>,
    /// The text's encoding, such as utf-8, utf-16 or windows-1252.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Detected"))]
    encoding: Option<String>,
    /// The number of lines to skip above the header.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Detected"))]
    skip_rows: Option<u32>,
    /// The number of rows to skip below the header, such as a row of units.
    #[schemars(extend("x-advanced" = true, "x-unset" = "0"))]
    skip_rows_after_header: Option<u32>,
    /// The number of rows to skip at the end, such as totals. With 0, every row is data, even an empty row.
    #[schemars(extend("x-advanced" = true, "x-unset" = "None"))]
    skip_footer: Option<u32>,
    /// What happens to a row that looks like totals, a note, units or a header.
    #[serde(default)]
    #[schemars(title = "If a row is no data", extend("x-advanced" = true))]
    non_data_rows: NonDataRows,
    /// Accept rows with too few fields, and fill the missing fields at the end with NULL.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    pad_short_rows: bool,
    /// The decimal mark: a point or a comma.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Detected"))]
    decimal: Option<String>,
    /// Read $1,200.50 as 1200.50, (45.00) as -45.00 and 12 % as 0.12.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    formatted_numbers: bool,
    /// How dates are written, such as %d/%m/%Y or DD/MM/YYYY.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Detected"))]
    date_format: Option<String>,
    /// Truncate nanoseconds to microseconds.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    cut_nanoseconds: bool,
    /// Text to read as NULL, such as N/A.
    #[schemars(extend("x-advanced" = true))]
    null_text: Option<String>,
    /// The name of an extra column that records which file each row came from.
    #[schemars(extend("x-advanced" = true))]
    file_column: Option<String>,
    /// What happens to a row that cannot be read.
    #[serde(default)]
    #[schemars(title = "If a row is bad", extend("x-advanced" = true))]
    on_bad_row: OnBadRow,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OnBadRow {
    /// The step fails, and names the file and the line.
    #[default]
    Fail,
    /// The row is written, with the reason, to a file in the project's quarantine folder.
    Quarantine,
}

#[derive(Deserialize, JsonSchema)]
struct TypedColumn {
    /// A column of the file.
    #[schemars(extend("x-widget" = "own_column"))]
    name: String,
    /// The type to read the column as.
    #[serde(rename = "type")]
    #[schemars(extend("x-widget" = "type", "x-unset" = "Detected"))]
    data_type: Option<String>,
    /// The column's width in characters, for fixed-width text.
    #[schemars(extend("x-advanced" = true))]
    #[schemars(extend("x-unset" = "Not fixed"))]
    width: Option<u32>,
}

fn delimiter(text: &str) -> Result<Delimiter, Problem> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(Delimiter::Byte(b'\t')),
        b"whitespace" => Ok(Delimiter::Whitespace),
        b"none" => Ok(Delimiter::None),
        [only] if !b"\"\r\n\0".contains(only) => Ok(Delimiter::Byte(*only)),
        _ => Err(Problem::error(format!("{} cannot be the delimiter.", names::show(text)))
            .cure("Give one ASCII character, or tab, whitespace or none.")),
    }
}

fn decimal(text: &str) -> Result<u8, Problem> {
    match text {
        "." | "point" => Ok(b'.'),
        "," | "comma" => Ok(b','),
        _ => Err(Problem::error(format!("{} cannot be the decimal mark.", names::show(text))).cure("Give . or ,")),
    }
}

impl FileSettings {
    /// Empty unless the text has fixed widths.
    fn widths(&self, binder: &mut Binder) -> Vec<(String, u32)> {
        let is_fixed = self.columns.iter().any(|column| column.width.is_some());
        let mut widths = Vec::new();
        for (index, column) in self.columns.iter().enumerate() {
            match column.width.filter(|width| *width > 0) {
                Some(width) => widths.push((column.name.clone(), width)),
                None if is_fixed => binder.report(
                    &format!("columns[{index}].width"),
                    Problem::error("In fixed-width text, every column needs a width of at least 1."),
                ),
                None if column.data_type.is_none() => binder.report(
                    &format!("columns[{index}].type"),
                    Problem::error("The column has no type.")
                        .cure("Give it one, or a width if the text has fixed widths."),
                ),
                None => {}
            }
        }
        if is_fixed
            && (self.delimiter.is_some() || !matches!(self.format, None | Some(FileFormat::Csv | FileFormat::Text)))
        {
            let problem = Problem::error("Widths are for text that has no delimiter.");
            binder.report("columns", problem.cure("Remove them, or remove format and delimiter."));
        }
        widths
    }
    /// The rows in these files. The settings are checked even if the files are not known.
    pub fn read(&self, binder: &mut Binder, files: Option<FileSet>) -> Relation {
        let declare = |(index, column): (usize, &TypedColumn)| {
            let setting = format!("columns[{index}]");
            let to = binder.data_type(&format!("{setting}.type"), &column.data_type)?;
            Some((setting, column.name.clone(), to))
        };
        let declared: Vec<_> = self.columns.iter().enumerate().filter_map(declare).collect();
        let options = ReadOptions {
            format: self.format,
            delimiter: binder
                .optional_text("delimiter", &self.delimiter)
                .and_then(|text| binder.ok("delimiter", delimiter(&text))),
            quote: self.quote,
            escape: self.escape,
            widths: self.widths(binder),
            header: self.header,
            encoding: binder.optional_text("encoding", &self.encoding),
            skip_rows: self.skip_rows.map(u64::from),
            skip_footer: self.skip_footer.unwrap_or(0).into(),
            skip_rows_after_header: self.skip_rows_after_header.map(u64::from),
            non_data_rows: match (self.non_data_rows, self.skip_footer) {
                (NonDataRows::Fail, Some(0)) => NonDataRows::Keep,
                (given, _) => given,
            },
            pads_short_rows: self.pad_short_rows,
            reads_formatted_numbers: self.formatted_numbers,
            cuts_nanoseconds: self.cut_nanoseconds,
            keeps_empty_rows: self.skip_footer == Some(0),
            decimal: binder
                .optional_text("decimal", &self.decimal)
                .and_then(|text| binder.ok("decimal", decimal(&text))),
            date_format: binder.optional_text("date_format", &self.date_format),
            null_text: binder.optional_text("null_text", &self.null_text),
            file_column: binder.optional_text("file_column", &self.file_column),
            sheet: binder.optional_text("sheet", &self.sheet),
            quarantines: self.on_bad_row == OnBadRow::Quarantine,
            declared: declared.iter().map(|(_, name, to)| (name.clone(), *to)).collect(),
        };
        let rows = files.and_then(|files| binder.data_files("path", files, &options));
        rows.map_or_else(Relation::unknown, |rows| outputs::with_types(binder, &rows.aliased("file"), &declared))
    }
}
