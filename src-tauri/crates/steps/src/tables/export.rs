use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::files::FileFormat;
use tutti_sql::{Expr, Select};

use crate::step::Kind;
use crate::{Binder, Bound, Done, Export, Info, Layer, Lists, Streams, outputs};

/// Writes the rows to a file in a folder.
///
/// The file is named `JOB.STEP.FORMAT`, and appears only when it is whole. It replaces this step's earlier file and no
/// other. CSV has a header, and writes NULL as nothing and the empty string as `""`. In a workbook, text stays text.
/// The rows go on to the next step, and so does the file, to one that pushes or moves files.
#[derive(Deserialize, JsonSchema)]
pub struct ExportStep {
    /// The folder, which is created if it is missing.
    #[schemars(title = "Folder", extend("x-widget" = "folder", "x-placeholder" = "exports"))]
    path: String,
    /// The file's format.
    #[serde(default = "parquet")]
    format: FileFormat,
    /// The columns that the rows are sorted by.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column"))]
    keys: Vec<String>,
    /// In CSV, put a ' before text that a spreadsheet would take for a formula.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    guard_formulas: bool,
}

fn parquet() -> FileFormat {
    FileFormat::Parquet
}

impl Kind for ExportStep {
    const INFO: Info = Info {
        step_type: "EXPORT",
        label: "Export",
        category: super::CATEGORY,
        layer: Layer::Gold,
        icon: "file-output",
        inputs: (1, Some(1)),
    };
    const SUBTITLE: &str = "path";
    const STREAMS: Streams = Streams::MayTake;

    const LISTS: Lists = Lists::AlsoGives;

    fn bind(self, binder: &mut Binder) -> Bound {
        let input = binder.input();
        let folder = binder.text("path", &self.path).unwrap_or_default();
        binder.note_folder(&tutti_model::files::Folder { store: None, path: folder.clone() }, true);
        let order_by =
            input.columns(&binder.columns("keys", &input, &self.keys)).into_iter().map(Expr::ascending).collect();
        let is_guarded = self.guard_formulas && self.format == FileFormat::Csv;
        let rows = if is_guarded { outputs::without_formulas(binder, &input) } else { input.select_all() };
        let export = Export {
            rows: Select { order_by, ..rows }.finish(),
            folder,
            format: self.format,
            stream: binder.stream.map(|stream| (input.alias.to_string(), stream.clone())),
        };
        let output = input.relation.clone();
        let bound = Bound::effect(output.clone(), move |work| Ok(Done { rows: work.export(export)?, output }));
        Bound { is_row_by_row: true, ..bound }
    }
}
