use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::Problem;
use tutti_model::files::{FileList, Folder};

use super::Cleaning;
use super::scanning::{self, Choosing};
use crate::step::StepType;
use crate::{Binder, Bound, ExecutionMode, Info, Layer, Lists};

/// Downloads files from an SFTP server.
///
/// The step outputs the downloaded files, folder by folder and sorted by name. If it finds no files, it succeeds and
/// the steps that it feeds do nothing. See [Moving files](stores.md).
#[derive(Deserialize, JsonSchema)]
pub struct Sftp {
    /// An SSH connection.
    #[schemars(extend("x-widget" = "host"))]
    connection: String,
    /// The server's folders to look in.
    #[schemars(title = "Folders", extend("x-widget" = "store_folder"))]
    directories: Vec<String>,
    /// The folder on this machine to download to.
    #[schemars(title = "Target folder", extend("x-widget" = "folder", "x-example" = "downloads"))]
    target: String,
    #[serde(flatten)]
    choosing: Choosing,
    /// Create the target folder if it is missing.
    #[serde(default = "crate::step::yes")]
    #[schemars(extend("x-advanced" = true))]
    create: bool,
    #[serde(flatten)]
    cleaning: Cleaning,
    /// The number of files to download at the same time.
    #[schemars(extend("x-advanced" = true, "x-unset" = "4"))]
    threads: Option<u32>,
}

impl StepType for Sftp {
    const INFO: Info = super::info("SFTP", "SFTP", Layer::Bronze, "hard-drive-download", (0, 0));
    const KEYWORDS: &str = "ftp, ssh, download";
    const SUBTITLE: &str = "directories";
    const LISTS: Lists = Lists::Gives;
    const IS_INCREMENTAL: bool = true;
    const CAN_TEST: bool = true;

    fn bind(self, binder: &mut Binder) -> Bound {
        let (store, choice) = (binder.host(&Some(self.connection)), self.choosing.bind(binder));
        let paths = self.directories.iter().filter_map(|path| binder.text("directories", path));
        let scans: Vec<_> = paths.map(|path| choice.scan(Folder { store: store.clone(), path }, false)).collect();
        let (target, threads) = (binder.local_folder("target", &self.target), binder.threads(self.threads, 4));
        let foreseen = binder.catalog.foresee(&choice.scan(target.clone(), false));
        let bound = super::listing(move |context| {
            if !self.create && context.mode == ExecutionMode::Run && context.listing.files_in(&target)?.is_none() {
                return Err(Problem::error(format!("There is no folder {}.", target.path))
                    .cure("Create it, or set create.")
                    .suggesting("create", true)
                    .at("target"));
            }
            let (mut all, mut paths) = (FileList { store, files: Vec::new() }, HashSet::new());
            for scan in &scans {
                all.files.extend(
                    scanning::found(context.listing, scan, "directories")?
                        .files
                        .into_iter()
                        .filter(|file| paths.insert(file.path.clone())),
                );
            }
            choice
                .choose(context, all)
                .and_then(|chosen| context.files.copy(&chosen, &target, threads, self.cleaning.bind()))
        });
        Bound { foreseen, ..bound }
    }
}
