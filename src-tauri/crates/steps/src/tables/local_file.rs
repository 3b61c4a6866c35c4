use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::Problem;

use crate::files::reading::FileSettings;
use crate::step::StepType;
use crate::{Binder, Bound, FileSet, Info, Layer, Lists};

/// Reads CSV, JSON, Parquet, ORC, Excel or text files, from a path or from a step that finds files.
///
/// Tutti detects every setting that you leave empty. A run reads the whole file to choose types that fit every value,
/// so `007` stays text and an `8.6` near the end is never rounded. The columns of several files are matched by name,
/// and folder names such as `region=east` become columns. See [Reading and writing files](files.md).
#[derive(Deserialize, JsonSchema)]
pub struct LocalFile {
    /// A file, a folder, or a pattern such as data/*.csv. A relative path starts at the project's folder. Leave it
    /// empty if the step has an input.
    #[schemars(extend("x-widget" = "path", "x-example" = "data/orders.csv"))]
    path: Option<String>,
    #[serde(flatten)]
    reading: FileSettings,
}

impl StepType for LocalFile {
    const INFO: Info = Info {
        step_type: "LOCAL_FILE",
        label: "Local File",
        category: super::CATEGORY,
        layer: Layer::Bronze,
        icon: "file-input",
        inputs: (0, Some(1)),
    };
    const KEYWORDS: &str = "read, import, input, csv, excel, xlsx, parquet, json, spreadsheet";
    const SUBTITLE: &str = "path";
    const LISTS: Lists = Lists::Reads;

    fn bind(self, binder: &mut Binder) -> Bound {
        let (has_path, has_input) =
            (self.path.as_ref().is_some_and(|path| !path.is_empty()), !binder.inputs.is_empty());
        if has_path == has_input {
            let problem = match has_path {
                true => Problem::error("There is a path, and an input that gives files too.")
                    .cure("Remove one. An arrow that only orders the work goes under after."),
                false => {
                    Problem::error("The setting path is missing.").cure("Give a path, or draw an arrow from a scanner.")
                }
            };
            binder.report("path", problem);
        }
        let path = binder.optional_text("path", &self.path);
        let files = path.as_deref().map(FileSet::Path).or(binder.files.map(FileSet::List));
        self.reading.read(binder, files).into()
    }
}
