//! Loading into a folder of Parquet files in the place of a table, and passing that on to a store.

use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::files::{Folder, check_inside, join};
use tutti_model::{Problem, TableName};
use tutti_sql::Relation;

use crate::{Binder, Bound, Logged, Shell, SubTask};

#[derive(Deserialize, JsonSchema)]
pub struct ExportSettings {
    /// The file store to copy the folder to.
    #[schemars(extend("x-widget" = "store"))]
    connection: Option<String>,
    /// The destination folder on that store.
    #[schemars(title = "Folder", extend("x-widget" = "store_folder"))]
    path: Option<String>,
    /// A bash script to run after the copy, or instead of a copy. `$FOLDER` is the folder that was loaded.
    #[schemars(extend("x-widget" = "script"))]
    command: Option<String>,
}

#[derive(Clone)]
pub struct FolderLoad {
    folder: Folder,
    copy: Option<Folder>,
    command: Option<Shell>,
}

/// The folder of one table of many.
pub fn folder_name(table: &str) -> String {
    table.replace(['/', '\\', ':'], "_")
}

impl FolderLoad {
    /// `None` where a table is loaded.
    pub fn bind(
        binder: &mut Binder,
        store: (&str, Option<&str>),
        path: &Option<String>,
        export: &Option<ExportSettings>,
    ) -> Option<FolderLoad> {
        let Some(path) = path.as_ref().filter(|path| !path.is_empty()) else {
            if export.is_some() {
                binder.report(
                    "export",
                    Problem::error("Only a folder can be exported.").cure("Give path, or remove export."),
                );
            }
            return None;
        };
        let mut load = FolderLoad { folder: binder.folder(store, ("path", path)), copy: None, command: None };
        binder.note_folder(&load.folder, true);
        if let Some(ExportSettings { connection, path, command }) = export {
            binder.under("export", |binder| {
                if connection.is_none() && path.is_none() && command.is_none() {
                    binder.report(
                        "connection",
                        Problem::error("The export has no destination, so it leads nowhere.")
                            .cure("Give a connection, a folder or a command."),
                    );
                }
                let (store, folder) =
                    (("connection", connection.as_deref()), ("path", path.as_deref().unwrap_or_default()));
                load.copy = (connection.is_some() || path.is_some()).then(|| binder.folder(store, folder));
                load.command = command.as_ref().map(|script| binder.shell(&None, script, &None));
            });
        }
        Some(load)
    }

    /// For one table of many.
    pub fn under(&self, name: &str) -> Result<FolderLoad, Problem> {
        let name = folder_name(name);
        check_inside(&name)?;
        let under = |folder: &Folder| Folder { path: join(&folder.path, &name), ..folder.clone() };
        Ok(FolderLoad {
            folder: under(&self.folder),
            copy: self.copy.as_ref().map(under),
            command: self.command.clone(),
        })
    }

    /// What stands for the folder while `load` is bound, and in its messages.
    pub fn table(&self) -> TableName {
        TableName::new(None, &self.folder.path)
    }

    /// `load` is bound in the run, on an engine where the folder is [`FolderLoad::table`].
    pub fn doing(self, subtask: SubTask, output: Relation, load: impl Fn(&mut Binder) -> Bound + 'static) -> Bound {
        Bound::effect(output, move |context| {
            let done = context.subtasks.delegate(SubTask { folder: Some(self.folder.clone()), ..subtask }, &load)?;
            self.copy
                .iter()
                .try_for_each(|copy| context.files.mirror(&self.folder, copy))
                .map_err(|problem| problem.about("The export"))?;
            if let Some(shell) = self.command.filter(|shell| !shell.is_left_out(context)) {
                let mut variables = (*context.variables.all()).clone();
                variables.set("FOLDER", &self.folder.path);
                let exit = context.scripts.shell(&shell, &variables, Logged::Everything, &mut |_, _| Ok(()))?;
                exit.check().map_err(|problem| problem.at("export.command"))?;
            }
            Ok(done)
        })
    }
}
