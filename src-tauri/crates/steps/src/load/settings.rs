//! The settings that the loading steps share. All are optional, so that one table can override those of its group.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::write::OnMissingColumn;

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct ReadSettings {
    /// How far before the watermark to read again, to catch late rows: a duration such as 5m, or a number. If not set,
    /// the load tracks the source's open transactions where it can. Otherwise it rereads the last hour or the last
    /// 10,000 values.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Back to open transactions, or else an hour or 10,000 values"))]
    pub lookback: Option<String>,
    /// How the table is split into partitions that are read in parallel. If not set, a large table is split
    /// automatically.
    #[schemars(extend("x-advanced" = true))]
    pub partition: Option<Partition>,
    /// The number of partitions or tables to read at the same time.
    #[schemars(extend("x-advanced" = true, "x-unset" = "4"))]
    pub threads: Option<u32>,
    /// The format of the files that are staged for Redshift and Snowflake. Rows are streamed to the other platforms.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Parquet", "x-platforms" = ["redshift", "snowflake"]))]
    pub staging: Option<Format>,
    /// Remove line breaks, double quotes and the delimiter from text.
    #[schemars(extend("x-advanced" = true, "x-unset" = "No"))]
    pub standardize: Option<bool>,
    /// The character that separates delimited fields.
    #[schemars(extend("x-advanced" = true, "x-unset" = "|"))]
    pub delimiter: Option<String>,
    /// Text columns that standardize does not change. They are encoded as Base64 in delimited staging files.
    #[schemars(extend("x-advanced" = true, "x-widget" = "source_column"))]
    pub encode: Option<Vec<String>>,
    /// Maps a text column to a length. Values that consist only of digits are padded to that length with leading zeros,
    /// like SAP keys.
    #[schemars(extend("x-advanced" = true, "x-key-widget" = "source_column"))]
    pub zero_pad: Option<IndexMap<String, String>>,
    /// Truncate nanoseconds to microseconds. If not set, a value with nanoseconds fails the step.
    #[schemars(extend("x-advanced" = true, "x-unset" = "No"))]
    pub cut_nanoseconds: Option<bool>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Partition {
    /// A number, date or timestamp column whose range is split into equal partitions.
    #[schemars(extend("x-widget" = "source_column", "x-unset" = "Chosen by Tutti"))]
    pub column: Option<String>,
    /// The average number of rows in a partition.
    #[schemars(extend("x-unset" = "1000000"))]
    pub rows: Option<u32>,
    /// The number of partitions. Use this instead of a number of rows.
    #[schemars(extend("x-unset" = "By their size"))]
    pub count: Option<u32>,
    /// A smaller table with the same column. Its range and size are used to plan the partitions. Rows outside that
    /// range are still read.
    #[schemars(extend("x-widget" = "table"))]
    pub reference_table: Option<String>,
    /// One condition per partition, in the source's own SQL. Use this instead of a column. A row that meets no
    /// condition is not read.
    #[serde(default)]
    #[schemars(extend("x-widget" = "native_sql"))]
    pub conditions: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeSource {
    /// Query the source by a watermark column. Without a watermark column, every row is read.
    Query,
    /// Follow the change log of PostgreSQL, MySQL or MariaDB, which includes deletes.
    Log,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Typed and compressed; the default.
    Parquet,
    /// Text with a delimiter.
    Delimited,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct WriteSettings {
    /// What happens when the source has a column that the target table lacks.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Add"))]
    pub on_new_column: Option<OnNewColumn>,
    /// What happens when the source no longer has a column that this step wrote before. By default the step fails.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Fail"))]
    pub on_missing_column: Option<OnMissingColumn>,
    /// What happens to a target row whose key has been deleted from the source.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Ignore, or remove where a log is followed"))]
    pub deletes: Option<Deletes>,
    /// The BOOLEAN column that marks a deleted row.
    #[schemars(extend("x-advanced" = true, "x-unset" = "_deleted"))]
    pub deleted_column: Option<String>,
    /// Fail if more rows than this would be removed or marked as deleted: a number of rows, or a percentage such as
    /// 20%. If not set, deletes refuses only an empty source.
    #[schemars(extend("x-advanced" = true, "x-unset" = "No limit, but an empty source removes nothing"))]
    pub max_removed: Option<String>,
    /// The columns by which a new table is sorted: the sorting key on ClickHouse and Redshift, the clustering key on
    /// Snowflake, or an index on PostgreSQL. If not set, a ClickHouse table is sorted by its keys.
    #[schemars(extend("x-advanced" = true, "x-widget" = "own_column", "x-unset" = "Nothing, or the keys on ClickHouse", "x-platforms" = ["postgres", "clickhouse", "redshift", "snowflake"]))]
    pub sort_by: Option<Vec<String>>,
    /// The columns by which a new table is partitioned on ClickHouse and Spark. On other platforms they become the
    /// first sort columns.
    #[schemars(extend("x-advanced" = true, "x-widget" = "own_column", "x-unset" = "No partitions", "x-platforms" = ["postgres", "clickhouse", "redshift", "snowflake", "spark"]))]
    pub partition_by: Option<Vec<String>>,
    /// The distribution key of a new table on Redshift.
    #[schemars(extend("x-advanced" = true, "x-widget" = "own_column", "x-unset" = "Chosen by Redshift", "x-platforms" = ["redshift"]))]
    pub distribute_by: Option<String>,
    /// The query that returns the watermark, in the target's own SQL.
    #[schemars(title = "Watermark SQL", extend("x-advanced" = true, "x-widget" = "native_sql", "x-unset" = "SELECT MAX($COLUMN) FROM $TARGET"))]
    pub watermark_sql: Option<String>,
    /// A statement, in the target's own SQL, that copies every row from $STAGE to the staging table $TARGET. Tutti then
    /// writes those rows to the target table as usual. On Redshift and Snowflake it can instead be a COPY from
    /// $STAGEPATH, with $CREDENTIALS and $FORMAT.
    #[schemars(extend("x-advanced" = true, "x-widget" = "native_sql", "x-example" = "INSERT INTO $TARGET SELECT $COLUMNS FROM $STAGE", "x-unset" = "The platform's bulk load"))]
    pub load_command: Option<String>,
    /// The S3 or Azure connection to stage files through for Redshift or Snowflake. If not set, the platform's own
    /// staging is used.
    #[schemars(extend("x-advanced" = true, "x-widget" = "store", "x-unset" = "The platform's own", "x-platforms" = ["redshift", "snowflake"]))]
    pub staging_connection: Option<String>,
    /// The IAM role with which Redshift reads the staged files, if it is not the connection's role. Write keys to use
    /// the S3 connection's keys instead.
    #[schemars(title = "IAM role", extend("x-advanced" = true, "x-unset" = "The connection's", "x-platforms" = ["redshift"]))]
    pub iam_role: Option<String>,
    /// A bash script that replaces Tutti's own upload. It must copy $LOCALFILE to the URL $STAGEPATH.
    #[schemars(extend("x-advanced" = true, "x-widget" = "script", "x-unset" = "Tutti's own upload", "x-platforms" = ["redshift", "snowflake"]))]
    pub upload_command: Option<String>,
    /// A bash script that cleans the folder $STAGEPATH after the load. Tutti removes any files that the script leaves.
    #[schemars(extend("x-advanced" = true, "x-widget" = "script", "x-platforms" = ["redshift", "snowflake"]))]
    pub clean_command: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnNewColumn {
    /// The column is added to the table. This is the default.
    #[default]
    Add,
    /// The column is not loaded.
    Ignore,
    /// The step fails.
    Fail,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Deletes {
    /// The row stays in the table.
    Ignore,
    /// The row stays, and its deleted column is set to true.
    Mark,
    /// The row is deleted from the table.
    Remove,
}

/// Makes `or`, which takes each setting that is not given from another.
macro_rules! overridable {
    ($settings:ident: $($field:ident),*) => {
        impl $settings {
            pub fn or(&self, other: &$settings) -> $settings {
                $settings { $($field: self.$field.as_ref().or(other.$field.as_ref()).cloned()),* }
            }
        }
    };
}

overridable!(ReadSettings: lookback, partition, threads, staging, standardize, delimiter, encode, zero_pad, cut_nanoseconds);
overridable!(WriteSettings: on_new_column, on_missing_column, deletes, deleted_column, max_removed, sort_by, partition_by, distribute_by, watermark_sql, load_command, staging_connection, iam_role, upload_command, clean_command);
