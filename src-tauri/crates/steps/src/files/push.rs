use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::Problem;
use tutti_model::files::check_inside;

use super::Cleaning;
use crate::step::StepType;
use crate::{Binder, Bound, Info, Layer, Lists};

/// Uploads its input's files to a file store.
///
/// A file gets its final name only when its upload is complete, and then replaces any file of that name. The step
/// outputs the uploaded files. See [Moving files](stores.md).
#[derive(Deserialize, JsonSchema)]
pub struct PushFile {
    /// An S3, Azure, Google Cloud Storage, HDFS or SSH connection.
    #[schemars(extend("x-widget" = "store"))]
    connection: String,
    /// The folder to upload to.
    #[schemars(title = "Folder", extend("x-widget" = "store_folder", "x-example" = "outgoing/", "x-unset" = "The store's top folder"))]
    path: Option<String>,
    /// The name of an empty flag file that is written after all other files are uploaded.
    #[schemars(extend("x-widget" = "value", "x-example" = "_SUCCESS"))]
    flag_file: Option<String>,
    #[serde(flatten)]
    cleaning: Cleaning,
    /// The number of files to upload at the same time.
    #[schemars(extend("x-advanced" = true, "x-unset" = "8"))]
    threads: Option<u32>,
}

impl StepType for PushFile {
    const INFO: Info = super::info("PUSH_FILES", "Push files", Layer::Gold, "cloud-upload", (1, 1));
    const KEYWORDS: &str = "upload, s3, azure, gcs, sftp";
    const ALIASES: &[&str] = &["PUSHFILE"];
    const SUBTITLE: &str = "path";
    const LISTS: Lists = Lists::Copies;
    const WRITES_ITS_CONNECTION: bool = true;

    fn bind(self, binder: &mut Binder) -> Bound {
        let folder = binder.folder(("connection", Some(&self.connection)), ("path", &self.path.unwrap_or_default()));
        let (files, threads, clean) =
            (binder.taken_files(), binder.threads(self.threads, super::TRANSFERS), self.cleaning.bind());
        let flag = binder.optional_text("flag_file", &self.flag_file);
        if let Some(Err(problem)) = flag.as_deref().map(check_inside) {
            binder.report("flag_file", Problem::error(&problem.cause).cure("Give a plain name, with no folder."));
        }
        let bound = super::listing(move |context| {
            if let Some(name) = flag.as_ref().filter(|name| files.files.iter().any(|file| file.entry.name == **name)) {
                let problem = Problem::error(format!("One of the files is named {name}, as the flag is."));
                return Err(problem.cure("Leave it out with the scanner's pattern.").at("flag_file"));
            }
            // An earlier run's flag would vouch for files that are still on their way.
            flag.iter().try_for_each(|name| context.files.remove_file(&folder, name))?;
            let pushed = context.files.copy(&files, &folder, threads, clean)?;
            flag.iter().try_for_each(|name| context.files.put_flag(&folder, name, clean)).map(|()| pushed)
        });
        Bound { foreseen: binder.files.cloned(), ..bound }
    }
}
