use schemars::JsonSchema;
use serde::Deserialize;

use super::Cleaning;
use crate::step::StepType;
use crate::{Binder, Bound, Info, Layer, Lists};

/// Downloads its input's files to this machine.
///
/// A file gets its final name only when its download is complete. Subfolders of the scanned folder are kept. The step
/// outputs the downloaded files. See [Moving files](stores.md).
#[derive(Deserialize, JsonSchema)]
pub struct PullFile {
    /// The folder to download to. It is created if it is missing.
    #[schemars(title = "Folder", extend("x-widget" = "folder", "x-example" = "downloads"))]
    directory: String,
    #[serde(flatten)]
    cleaning: Cleaning,
    /// The number of files to download at the same time.
    #[schemars(extend("x-advanced" = true, "x-unset" = "8"))]
    threads: Option<u32>,
}

impl StepType for PullFile {
    const INFO: Info = super::info("PULL_FILES", "Pull files", Layer::Bronze, "cloud-download", (1, 1));
    const KEYWORDS: &str = "download, s3, azure, gcs, sftp";
    const ALIASES: &[&str] = &["PULLFILE"];
    const SUBTITLE: &str = "directory";
    const LISTS: Lists = Lists::Copies;

    fn bind(self, binder: &mut Binder) -> Bound {
        let (files, folder) = (binder.taken_files(), binder.local_folder("directory", &self.directory));
        let threads = binder.threads(self.threads, super::TRANSFERS);
        let bound = super::listing(move |context| context.files.copy(&files, &folder, threads, self.cleaning.bind()));
        Bound { foreseen: binder.files.cloned(), ..bound }
    }
}
