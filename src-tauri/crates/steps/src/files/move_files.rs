use schemars::JsonSchema;
use serde::Deserialize;

use crate::step::StepType;
use crate::{Binder, Bound, Info, Layer, Lists};

/// Archives or deletes its input's files, on the store where they are.
///
/// The step waits for every step that loads or copies the files. It never overwrites a file: if the name is taken, a
/// number is added. If a file has changed since it was found, the file is not moved and the step fails. See
/// [Moving files](stores.md).
#[derive(Deserialize, JsonSchema)]
pub struct MoveFile {
    /// The folder to move the files to. It is created if it is missing.
    #[schemars(title = "To folder", extend("x-widget" = "value", "x-example" = "archive"))]
    to: Option<String>,
    /// Delete the files instead of moving them.
    #[serde(default)]
    delete: bool,
}

impl StepType for MoveFile {
    const INFO: Info = super::info("MOVE_FILES", "Move files", Layer::Control, "archive", (1, 1));
    const KEYWORDS: &str = "archive, rename files";
    const ALIASES: &[&str] = &["MOVEFILE"];
    const SUBTITLE: &str = "to";
    const LISTS: Lists = Lists::Moves;

    fn bind(self, binder: &mut Binder) -> Bound {
        binder.exactly_one(&[("to", self.to.as_ref().is_some_and(|to| !to.is_empty())), ("delete", self.delete)]);
        let (files, to) = (binder.taken_files(), binder.optional_text("to", &self.to));
        // Only `delete` deletes, whatever a variable has made of the folder.
        let to = (!self.delete).then(|| to.unwrap_or_default());
        Bound {
            foreseen: binder.files.cloned(),
            ..super::listing(move |context| context.files.move_to(&files, to.as_deref()))
        }
    }
}
