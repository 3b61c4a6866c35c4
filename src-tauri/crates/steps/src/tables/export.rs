use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::files::{FileFormat, Folder, split};
use tutti_model::{Problem, names};
use tutti_sql::{Expr, Select};

use crate::step::StepType;
use crate::{Binder, Bound, Done, Export, Info, Layer, Lists, Streams};

/// A path with one of these is surely meant as a file.
const OTHER_EXTENSIONS: [&str; 10] = ["avro", "dat", "gz", "ndjson", "ods", "psv", "tsv", "xls", "xml", "zip"];

/// Writes the rows to a file.
///
/// The path is a file or a folder. In a folder, the file is named `JOB.STEP.FORMAT`. The file appears only when it is
/// complete, and replaces any earlier file. CSV has a header, and writes NULL as an empty field and the empty string as
/// `""`. In a spreadsheet, text stays text. The rows pass on to the next step. If that step pushes or moves files, it
/// gets the file.
#[derive(Deserialize, JsonSchema)]
pub struct ExportStep {
    /// A file such as out/orders.xlsx, or a folder. Missing folders are created.
    #[schemars(title = "File or folder", extend("x-widget" = "folder", "x-example" = "exports/orders.csv"))]
    path: String,
    /// The file's format. If not set, the path's extension decides, and the fallback is Parquet.
    #[schemars(extend("x-unset" = "By the extension, or Parquet"))]
    format: Option<FileFormat>,
    /// The columns that the rows are sorted by.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column"))]
    keys: Vec<String>,
    /// In CSV, put a ' before text that a spreadsheet would run as a formula. Turn it off where a program reads the file.
    #[serde(default = "crate::step::yes")]
    #[schemars(extend("x-advanced" = true))]
    guard_formulas: bool,
}

impl ExportStep {
    /// The format, and whether the path names a file.
    fn format_of(&self, path: &str) -> Result<(FileFormat, bool), Problem> {
        let extension = split(path).1.rsplit_once('.').map_or("", |(_, extension)| extension).to_lowercase();
        let as_folder = "For a folder of this name, end the path with /.";
        match (FileFormat::of_extension(&extension), self.format) {
            (Some(FileFormat::Text), Some(given @ (FileFormat::Csv | FileFormat::Jsonl))) => Ok((given, true)),
            (Some(FileFormat::Json), Some(FileFormat::Jsonl)) => Ok((FileFormat::Jsonl, true)),
            (Some(named), Some(given)) if named != given => {
                let cause = format!("The path ends in .{extension}, and the format is {}.", given.name());
                Err(Problem::error(cause)
                    .cure(format!("Change one of them. {as_folder}"))
                    .suggesting("format", named.name()))
            }
            (Some(named), _) => Ok((named, true)),
            (None, Some(given @ (FileFormat::Csv | FileFormat::Text))) if extension == "dat" => Ok((given, true)),
            (None, None | Some(FileFormat::Jsonl)) if extension == "ndjson" => Ok((FileFormat::Jsonl, true)),
            (None, _) if OTHER_EXTENSIONS.contains(&&*extension) => {
                let cause = format!("Export cannot write a file such as {}.", names::show(split(path).1));
                let cure = "It writes .parquet, .csv, .json, .jsonl, .orc, .xlsx and .txt. Write files has other delimiters and gzip.";
                Err(Problem::error(cause).cure(format!("{cure} {as_folder}")))
            }
            (None, given) => Ok((given.unwrap_or(FileFormat::Parquet), false)),
        }
    }
}

impl StepType for ExportStep {
    const INFO: Info = Info {
        step_type: "EXPORT",
        label: "Export",
        category: super::CATEGORY,
        layer: Layer::Gold,
        icon: "file-output",
        inputs: (1, Some(1)),
    };
    const KEYWORDS: &str = "write, save, output, csv, excel, xlsx, parquet, json";
    const SUBTITLE: &str = "path";
    const STREAMS: Streams = Streams::MayTake;

    const LISTS: Lists = Lists::AlsoGives;

    fn bind(self, binder: &mut Binder) -> Bound {
        let input = binder.input();
        let path = binder.text("path", &self.path).unwrap_or_default().replace(std::path::MAIN_SEPARATOR, "/");
        let (format, names_file) = binder.ok("path", self.format_of(&path)).unwrap_or((FileFormat::Parquet, false));
        // A pattern or a folder may lead to the file too.
        for written in [&*path].into_iter().chain(names_file.then_some(split(&path).0)) {
            binder.note_folder(&Folder { store: None, path: written.to_owned() }, true);
        }
        let order_by =
            input.columns(&binder.columns("keys", &input, &self.keys)).into_iter().map(Expr::ascending).collect();
        let export = Export {
            rows: Select { order_by, ..input.select_all() }.finish(),
            path,
            names_file,
            format,
            guards_formulas: self.guard_formulas && format == FileFormat::Csv,
            stream: binder.stream.map(|stream| (input.alias.to_string(), stream.clone())),
        };
        let output = input.relation.clone();
        let bound =
            Bound::effect(output.clone(), move |context| Ok(Done { rows: context.exports.export(export)?, output }));
        Bound { is_row_by_row: true, ..bound }
    }
}
