use schemars::JsonSchema;
use serde::Deserialize;

use super::scanning::{self, Choosing};
use crate::step::StepType;
use crate::{Binder, Bound, Info, Layer, Lists, Scan};

/// Finds files on a file store, for the steps that read, pull or move them.
///
/// The step reads every page of the store's listing, and outputs one row per file. If it finds no files, it succeeds
/// and the steps that it feeds do nothing. See [Moving files](stores.md).
#[derive(Deserialize, JsonSchema)]
pub struct RemoteFileScanner {
    /// An S3, Azure, Google Cloud Storage, HDFS or SSH connection.
    #[schemars(extend("x-widget" = "store"))]
    connection: String,
    /// The folder to look in. If there is no such folder, the value is used as a prefix of the files' paths.
    #[schemars(extend("x-widget" = "store_folder", "x-example" = "incoming/", "x-unset" = "The store's top folder"))]
    prefix: Option<String>,
    /// Look in subfolders too.
    #[serde(default = "crate::step::yes")]
    recursive: bool,
    #[serde(flatten)]
    choosing: Choosing,
}

impl StepType for RemoteFileScanner {
    const INFO: Info = super::info("REMOTE_FILE_SCANNER", "Remote file scanner", Layer::Bronze, "cloud", (0, 0));
    const KEYWORDS: &str = "s3, azure, gcs, hdfs, bucket, list files";
    const ALIASES: &[&str] = &["REMOTEFILESCANNER"];
    const SUBTITLE: &str = "prefix";
    const LISTS: Lists = Lists::Gives;
    const IS_INCREMENTAL: bool = true;
    const CAN_TEST: bool = true;

    fn bind(self, binder: &mut Binder) -> Bound {
        let folder =
            binder.folder(("connection", Some(&self.connection)), ("prefix", &self.prefix.unwrap_or_default()));
        let choice = self.choosing.bind(binder);
        let scan = Scan { is_prefix: true, ..choice.scan(folder, self.recursive) };
        let foreseen = binder.catalog.foresee(&scan);
        let bound = super::listing(move |context| {
            scanning::found(context.listing, &scan, "prefix").and_then(|all| choice.choose(context, all))
        });
        Bound { foreseen, ..bound }
    }
}
