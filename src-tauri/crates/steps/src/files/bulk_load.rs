use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::files::{Folder, join};
use tutti_model::{Problem, Step, names};
use tutti_sql::Relation;
use tutti_sql::staging::Staging;

use super::reading::FileSettings;
use crate::load::{Format, StageRequest};
use crate::step::StepType;
use crate::systems::group::SchemaLoader;
use crate::{Binder, Bound, FileSet, Info, Layer, Lists, registry};

/// Bulk loads files into the platform, for a Table step to write.
///
/// The input is a step that finds files, a Local File step, or a Schema loader that writes folders. On Redshift and
/// Snowflake the rows are staged and loaded with `COPY`, and the SQL tab shows the command. On other platforms the
/// staging settings have no effect. See [Redshift and Snowflake](warehouses.md).
#[derive(Deserialize, JsonSchema)]
pub struct FileLoader {
    /// A file, a folder, or a pattern such as data/*.csv. Use this when the step has no input.
    #[schemars(extend("x-widget" = "path", "x-example" = "data/orders.csv"))]
    path: Option<String>,
    /// The table whose folder is loaded. Use this when the input is a Schema loader.
    #[schemars(title = "Schema loader's table", extend("x-advanced" = true))]
    table: Option<String>,
    #[serde(flatten)]
    stage: StageSettings,
    #[serde(flatten)]
    reading: FileSettings,
}

#[derive(Deserialize, JsonSchema)]
struct StageSettings {
    /// The S3 or Azure connection to stage files through. If not set, the platform's own staging is used.
    #[schemars(title = "Staging connection", extend("x-widget" = "store", "x-unset" = "The platform's own"))]
    connection: Option<String>,
    /// The IAM role with which Redshift reads the files, if it is not the connection's role. Write keys to use the S3
    /// connection's keys instead.
    #[schemars(title = "IAM role", extend("x-advanced" = true, "x-unset" = "The connection's", "x-platforms" = ["redshift"]))]
    iam_role: Option<String>,
    /// The format of the staged files.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Parquet"))]
    staging: Option<Format>,
    /// Text columns that are encoded as Base64 in delimited staging files.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true, "x-widget" = "own_column"))]
    encode: Vec<String>,
    /// A COPY command that replaces the generated command. It must load from $STAGEPATH into the staging table $TARGET,
    /// and can use $CREDENTIALS, $FORMAT and $COLUMNS.
    #[schemars(extend("x-advanced" = true, "x-widget" = "native_sql", "x-unset" = "The generated command"))]
    load_command: Option<String>,
    /// A bash script that replaces Tutti's own upload. It must copy $LOCALFILE to the URL $STAGEPATH.
    #[schemars(extend("x-advanced" = true, "x-widget" = "script", "x-unset" = "Tutti's own upload"))]
    upload_command: Option<String>,
    /// A bash script that cleans the folder $STAGEPATH after the load. Tutti removes any files that the script leaves.
    #[schemars(extend("x-advanced" = true, "x-widget" = "script"))]
    clean_command: Option<String>,
}

impl StageSettings {
    fn bind(&self, binder: &mut Binder) -> Staging {
        let Some(peer) = binder.peer(None) else { return Staging::default() };
        let (store, iam_role) = (("connection", &self.connection), &self.iam_role);
        let (upload, clean) = (&self.upload_command, &self.clean_command);
        let (staging, other) = StageRequest { store, iam_role, command: &self.load_command, upload, clean }.bind(
            binder,
            peer.vendor,
            None,
        );
        if other.is_some() {
            binder.report(
                "load_command",
                Problem::error("The command does not read $STAGEPATH.").cure("Write a COPY from there."),
            );
        }
        Staging {
            delimiter: (self.staging == Some(Format::Delimited)).then_some('|'),
            encoded: self.encode.clone(),
            ..staging
        }
    }
}

/// How a step wants rows staged, if it is a File loader. That holds for the step that feeds it too.
pub fn staging_of(step: &Step, binder: &mut Binder) -> Option<Staging> {
    registry::find(&step.step_type).ok().filter(|entry| entry.lists == Lists::MayRead && !step.disabled)?;
    Some(serde_json::from_value::<StageSettings>(step.settings.clone().into()).ok()?.bind(binder))
}

impl StepType for FileLoader {
    const INFO: Info = super::info("FILE_LOADER", "File loader", Layer::Bronze, "file-up", (0, 1));
    const KEYWORDS: &str = "bulk, copy, stage, csv, parquet";
    const SUBTITLE: &str = "path";
    const ALIASES: &[&str] = &["FILELOADER", "REDSHIFTSTAGE"];
    const LISTS: Lists = Lists::MayRead;

    fn bind(self, binder: &mut Binder) -> Bound {
        self.stage.bind(binder);
        let path = binder.optional_text("path", &self.path);
        let upstream = binder.upstream.and_then(|step| Some((step, registry::find(&step.step_type).ok()?)));
        if path.is_some() != binder.inputs.is_empty() {
            binder.report(
                "path",
                Problem::error("The step needs either a path or an input.").cure("Give exactly one of them."),
            );
        }
        let rows = match upstream {
            None => self.reading.read(binder, path.as_deref().map(FileSet::Path)),
            Some((_, entry)) if entry.lists.gives() => self.reading.read(binder, binder.files.map(FileSet::List)),
            Some((group, entry)) if entry.info.step_type == SchemaLoader::INFO.step_type => {
                self.read_group(binder, group)
            }
            Some((step, entry)) if !entry.has_output => {
                let problem =
                    Problem::error(format!("The step {} gives neither files nor rows.", names::show(&step.id)));
                binder.report("from", problem.cure("List it under after."));
                Relation::unknown()
            }
            Some(_) => binder.input().select_all().finish(),
        };
        binder.columns("encode", &rows.aliased("rows"), &self.stage.encode);
        rows.into()
    }
}

impl FileLoader {
    fn read_group(&self, binder: &mut Binder, group: &Step) -> Relation {
        let setting = |key: &str| group.settings.get(key).and_then(|value| value.as_str());
        let only = group.settings.get("tables").and_then(|tables| tables.as_array()).filter(|tables| tables.len() == 1);
        let table = binder.optional_text("table", &self.table).or_else(|| Some(only?[0]["name"].as_str()?.to_owned()));
        let (Some(path), Some(table)) = (setting("path"), table) else {
            let problem = Problem::error("There is no way to tell which of the Schema loader's files are meant.");
            binder.report(
                "table",
                problem.cure("Give the Schema loader a Parquet folder as its path, and name one of its tables here."),
            );
            return Relation::unknown();
        };
        let all = binder.folder(("from", setting("target_connection")), ("from", path));
        let folder = Folder { path: join(&all.path, &super::folder_load::folder_name(&table)), ..all };
        let stored = binder.catalog.stored_files(&folder, None, false);
        let files =
            binder.ok("table", stored).flatten().map(|stored| stored.earlier).filter(|list| !list.files.is_empty());
        if files.is_none() && binder.catalog.is_live() {
            let problem = Problem::error(format!("There are no files in {}.", names::show(&folder.path)));
            binder.report(
                "table",
                problem.cure("Spell the table as its source does, and run the Schema loader.").outside(),
            );
        }
        self.reading.read(binder, files.as_ref().map(FileSet::List))
    }
}
