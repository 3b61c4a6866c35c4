use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::files::{TextParts, check_inside};
use tutti_model::{Problem, names};
use tutti_sql::Relation;

use super::Cleaning;
use crate::step::StepType;
use crate::{Binder, Bound, Done, Info, Layer, Lists};

/// Writes its input, or a query's rows, to delimited text files of a limited size.
///
/// The files are named `PREFIX_00001.psv` and so on. A row is never split across files, and each file has the header.
/// The files appear together once all are complete, and replace earlier files with the same prefix. The step outputs
/// the files.
#[derive(Deserialize, JsonSchema)]
pub struct WriteFile {
    /// A query whose rows are written instead of the input's rows.
    #[schemars(title = "SQL", extend("x-widget" = "sql", "x-unset" = "The input's rows"))]
    sql: Option<String>,
    /// The folder, which is created if it is missing.
    #[schemars(title = "Folder", extend("x-widget" = "folder", "x-example" = "outgoing"))]
    directory: String,
    /// The prefix of the file names.
    #[schemars(extend("x-widget" = "value", "x-unset" = "The job's name and the step's id"))]
    prefix: Option<String>,
    /// The extension of the file names.
    #[schemars(extend("x-unset" = ".psv"))]
    extension: Option<String>,
    /// The text between fields. Write tab for a tab.
    #[schemars(extend("x-unset" = "|"))]
    delimiter: Option<String>,
    /// Start each file with the column names.
    #[serde(default = "crate::step::yes")]
    header: bool,
    /// The maximum size of a file in megabytes, before compression.
    #[schemars(title = "Largest file, in MB", extend("x-unset" = "128"))]
    max_file_mb: Option<f64>,
    /// Compress the files, and add .gz to their names.
    #[serde(default)]
    gzip: bool,
    /// Remove line breaks, quotes and the delimiter from text, for a reader that does not support quoting.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    sanitize: bool,
    /// Put a ' before text that a spreadsheet would run as a formula.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    guard_formulas: bool,
    #[serde(flatten)]
    cleaning: Cleaning,
}

impl WriteFile {
    fn parts(&self, binder: &mut Binder) -> TextParts {
        let prefix = binder.optional_text("prefix", &self.prefix).unwrap_or(format!("{}.{}", binder.job, binder.step));
        let extension = binder.optional_text("extension", &self.extension).unwrap_or("psv".into());
        for (setting, piece) in [("prefix", &prefix), ("extension", &extension)] {
            if piece.contains(['/', '\\']) || check_inside(piece).is_err() {
                let problem = Problem::error(format!("{} cannot be part of a file's name.", names::show(piece)));
                binder.report(setting, problem.cure("Put the folders in the setting directory."));
            }
        }
        let delimiter = binder.optional_text("delimiter", &self.delimiter).unwrap_or("|".into());
        if delimiter.contains(['"', '\r', '\n']) {
            binder.report(
                "delimiter",
                Problem::error("The delimiter cannot have a quote or a line break in it.")
                    .cure("Give another delimiter, or write tab for a tab."),
            );
        }
        let megabytes = self.max_file_mb.unwrap_or(128.0);
        if megabytes <= 0.0 {
            binder.report("max_file_mb", Problem::error("The size must be above 0."));
        }
        let extension = extension.trim_start_matches('.');
        TextParts {
            prefix,
            extension: format!(".{}", extension.strip_suffix(".gz").filter(|_| self.gzip).unwrap_or(extension)),
            delimiter: if matches!(delimiter.as_str(), "tab" | "\\t") { "\t".into() } else { delimiter },
            header: self.header,
            most_bytes: (megabytes * 1e6) as u64,
            gzip: self.gzip,
            sanitize: self.sanitize,
            guards_formulas: self.guard_formulas,
        }
    }
}

impl StepType for WriteFile {
    const INFO: Info = super::info("WRITE_FILES", "Write files", Layer::Gold, "files", (0, 1));
    const KEYWORDS: &str = "unload, output, csv, gzip, parquet, split";
    const ALIASES: &[&str] = &["WRITEFILE"];
    const SUBTITLE: &str = "directory";
    const LISTS: Lists = Lists::Gives;

    fn bind(self, binder: &mut Binder) -> Bound {
        let (folder, parts) = (binder.local_folder("directory", &self.directory), self.parts(binder));
        let rows = match self.sql.as_deref().filter(|sql| !sql.trim().is_empty()) {
            Some(sql) => {
                binder.sql("sql", "", sql, |context, text| context.query(text)).unwrap_or_else(Relation::unknown)
            }
            None => {
                if binder.inputs.is_empty() {
                    binder.report(
                        "sql",
                        Problem::error("There are no rows to write.")
                            .cure("Give a query, or draw an arrow into the step."),
                    );
                }
                binder.input().select_all().finish()
            }
        };

        Bound::effect(super::list_rows(), move |context| {
            let (files, rows) = context.exports.write_parts(&rows, &folder.path, &parts, self.cleaning.bind())?;
            Ok(Done { rows, ..context.listing.give(files)? })
        })
    }
}
