use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::files::{FileList, split};

use super::scanning::{self, Choosing};
use crate::step::StepType;
use crate::{Binder, Bound, ExecutionMode, Info, Layer, Lists, Logged};

/// Finds files on this machine, for the steps that read, push or move them.
///
/// The step outputs one row per file. If it finds no files, it succeeds and the steps that it feeds do nothing. With
/// `only_new`, Tutti remembers each file's size, modification time and fingerprint, so it also finds changed files and
/// files that arrive with an old time. See [Moving files](stores.md).
#[derive(Deserialize, JsonSchema)]
pub struct FileScanner {
    /// The folder to look in. A relative path starts at the project's folder.
    #[schemars(title = "Folder", extend("x-widget" = "folder", "x-example" = "incoming"))]
    directory: Option<String>,
    /// Look in subfolders too.
    #[serde(default)]
    recursive: bool,
    #[serde(flatten)]
    choosing: Choosing,
    /// A bash script that prints one path per line. Use this instead of a folder.
    #[schemars(extend("x-widget" = "script", "x-advanced" = true))]
    command: Option<String>,
}

impl StepType for FileScanner {
    const INFO: Info = super::info("FILE_SCANNER", "File scanner", Layer::Bronze, "folder-search", (0, 0));
    const KEYWORDS: &str = "folder, directory, list files, new files";
    const ALIASES: &[&str] = &["FILESCANNER"];
    const SUBTITLE: &str = "directory";
    const LISTS: Lists = Lists::Gives;
    const IS_INCREMENTAL: bool = true;
    const CAN_TEST: bool = true;

    fn bind(self, binder: &mut Binder) -> Bound {
        binder.exactly_one(&[("directory", self.directory.is_some()), ("command", self.command.is_some())]);
        let choice = self.choosing.bind(binder);
        let Some(command) = self.command else {
            let scan =
                choice.scan(binder.local_folder("directory", &self.directory.unwrap_or_default()), self.recursive);
            let foreseen = binder.catalog.foresee(&scan);
            let bound = super::listing(move |context| {
                scanning::found(context.listing, &scan, "directory").and_then(|all| choice.choose(context, all))
            });
            return Bound { foreseen, ..bound };
        };
        let shell = binder.shell(&None, &command, &None);
        super::listing(move |context| {
            if shell.is_left_out(context) {
                if context.mode == ExecutionMode::Preview {
                    context.log.info("A preview runs no command, so it finds no files. Test the step instead.".into());
                }
                return Ok(FileList::default());
            }
            let variables = context.variables.all();
            let output =
                shell.output(context.scripts, &variables, Logged::Errors).map_err(|problem| problem.at("command"))?;
            let paths: Vec<&str> = output
                .split(['\n', '\r', '\0'])
                .filter(|path| choice.pattern.matches(split(path).1) && !path.is_empty())
                .collect();
            context
                .listing
                .files_at(&paths)
                .map_err(|problem| problem.at("command"))
                .and_then(|all| choice.choose(context, all))
        })
    }
}
