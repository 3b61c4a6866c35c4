use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tutti_model::{Problem, Settings};
use tutti_sql::Source;

use crate::files::folder_load::{ExportSettings, FolderLoad};
use crate::load::{Load, WriteSettings};
use crate::step::{StepType, Streams};
use crate::write::Declared;
use crate::{Binder, Bound, Info, Layer};

/// Bulk loads its input into a table.
///
/// The step appends rows unless `truncate` or `keys` is set, or its source has a watermark column. A load commits
/// completely or not at all, and the table's columns are updated to match the source's. The step outputs the table's
/// rows. See [Loading](loading.md).
#[derive(Deserialize, JsonSchema)]
pub struct DatabaseTarget {
    /// The table's connection, if it is not the job's. For a folder, the file store, if the folder is not on this
    /// machine.
    #[schemars(extend("x-widget" = "any_connection", "x-unset" = "The job's, or this machine for a folder"))]
    connection: Option<String>,
    /// The table, as name or schema.name.
    #[schemars(extend("x-widget" = "table"))]
    table: Option<String>,
    /// A folder of Parquet files to load instead of a table.
    #[schemars(title = "Parquet folder", extend("x-widget" = "store_folder", "x-advanced" = true))]
    path: Option<String>,
    /// Where to copy the folder after each load.
    #[schemars(extend("x-advanced" = true))]
    export: Option<ExportSettings>,
    /// The columns that identify a row, for an upsert. Of several rows with the same key, the row with the greatest
    /// watermark is kept. If not set, a source with a watermark column is merged by its primary key. An empty list
    /// keeps every version of a row.
    #[schemars(extend("x-widget" = "own_column", "x-empty" = "Keep every version", "x-unset" = "None, or the source's primary key with a watermark"))]
    keys: Option<Vec<String>>,
    /// Replace all of the table's rows with all of the source's rows.
    #[serde(default)]
    #[schemars(title = "Replace all rows")]
    truncate: bool,
    /// Maps a column of the table to the input column that fills it.
    #[serde(default)]
    #[schemars(extend("x-widget" = "mapping"))]
    mapping: IndexMap<String, String>,
    #[serde(flatten)]
    writing: WriteSettings,
    /// Create the table if it is missing.
    #[serde(default = "crate::step::yes")]
    #[schemars(extend("x-advanced" = true))]
    create: bool,
    /// Types for some of the columns, which override the source's types.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    columns: Vec<Retyped>,
    /// The number of connections that load into a database server at the same time. DuckDB always uses every core.
    #[schemars(extend("x-advanced" = true, "x-unset" = "1", "x-platforms" = ["postgres", "clickhouse", "redshift", "snowflake", "spark"]))]
    threads: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Retyped {
    /// A column of the table.
    #[schemars(extend("x-widget" = "own_column"))]
    name: String,
    /// The type to cast the column to.
    #[serde(rename = "type")]
    #[schemars(extend("x-widget" = "type"))]
    data_type: String,
}

impl StepType for DatabaseTarget {
    const INFO: Info = Info {
        step_type: "DATABASE_TARGET",
        label: "Database target",
        category: super::CATEGORY,
        layer: Layer::Bronze,
        icon: "database-zap",
        inputs: (1, Some(1)),
    };
    const KEYWORDS: &str =
        "load, upsert, merge, incremental, postgres, postgresql, redshift, snowflake, clickhouse, parquet";
    const SUBTITLE: &str = "table";
    const ALIASES: &[&str] =
        &["JDBCTARGET", "JDBCTARGETREDSHIFT", "JDBCTARGETSNOWFLAKE", "JDBCTARGETCLICKHOUSE", "JDBCTARGETHDFS"];
    const STREAMS: Streams = Streams::Takes;
    const WRITES_ITS_CONNECTION: bool = true;
    const IS_INCREMENTAL: bool = true;

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let folder = FolderLoad::bind(binder, ("connection", self.connection.as_deref()), &self.path, &self.export);
        let named = self.table.unwrap_or_default();
        match (named.is_empty(), &folder) {
            (true, None) => binder.report(
                "table",
                Problem::error("The setting table is missing.").cure("Give a table, or a Parquet folder as path."),
            ),
            (false, Some(_)) => binder.report(
                "path",
                Problem::error("There is a table and a folder to load, and only one can be the target.")
                    .cure("Remove one."),
            ),
            _ => {}
        }
        let declare = |(index, column): (usize, Retyped)| {
            let setting = format!("columns[{index}]");
            let data_type = binder.data_type(&format!("{setting}.type"), &Some(column.data_type));
            Declared { setting, name: column.name, data_type, flags: Default::default() }
        };
        let declared = self.columns.into_iter().enumerate().map(declare).collect();
        let Some(table) = folder.as_ref().map(FolderLoad::table).or_else(|| binder.table_name("table", &named)) else {
            return Bound::unknown();
        };
        let load = Load {
            may_create: self.create,
            keys: self.keys,
            truncate: self.truncate,
            mapping: self.mapping,
            declared,
            loaders: binder.threads(self.threads, 1),
            ..Load::new(binder, table, self.writing)
        };
        if let Some(folder) = folder {
            let stream = binder.stream.cloned();
            return Load { setting: "path", ..load }.bind_into(binder, folder, stream);
        }
        let Some(peer) = binder.peer(self.connection.as_deref()) else { return Bound::unknown() };
        if peer.vendor.platform().is_none() {
            let problem = Problem::error(format!("{} is not a platform, so it has no bulk path.", peer.vendor));
            binder.report("connection", problem.cure("Use a Write to database step."));
        }
        load.bind_on(binder, peer)
    }

    fn complete(settings: &mut Settings, inputs: &[Source]) {
        let Some(input) = inputs.first().filter(|_| settings.is_empty()) else { return };
        let keys: Vec<&str> = input.relation.columns.iter().filter(|column| column.key).map(|key| &*key.name).collect();
        settings.insert("table".into(), json!(*input.alias));
        settings.extend((!keys.is_empty()).then(|| ("keys".to_owned(), json!(keys))));
    }
}
