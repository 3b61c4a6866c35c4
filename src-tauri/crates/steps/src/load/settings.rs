//! The settings that the loading steps share. All are optional, so that one table can override those of its group.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::write::OnMissingColumn;

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct ReadSettings {
    /// How far before the watermark to read again: a duration such as 5m, or a number. Without it, a load waits for what
    /// is still open at the source, or else reads an hour or 10,000 values again.
    #[schemars(extend("x-advanced" = true, "x-unset" = "To what is still open, or else an hour or 10,000 values"))]
    pub lookback: Option<String>,
    /// How the rows are divided between connections. Without it, a large table is divided on its own.
    #[schemars(extend("x-advanced" = true))]
    pub partition: Option<Partition>,
    /// How many partitions, or tables, are read at once.
    #[schemars(extend("x-advanced" = true, "x-unset" = "4"))]
    pub threads: Option<u32>,
    /// The format of the files that are staged for Redshift and Snowflake. The other platforms take a stream.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Parquet", "x-platforms" = ["redshift", "snowflake"]))]
    pub staging: Option<Format>,
    /// Remove line breaks, double quotes and the delimiter from text.
    #[schemars(extend("x-advanced" = true, "x-unset" = "No"))]
    pub standardize: Option<bool>,
    /// The character that separates delimited fields.
    #[schemars(extend("x-advanced" = true, "x-unset" = "|"))]
    pub delimiter: Option<String>,
    /// Text columns that standardize leaves alone, and that lie in delimited files as Base64.
    #[schemars(extend("x-advanced" = true, "x-widget" = "source_column"))]
    pub encode: Option<Vec<String>>,
    /// For a text column, the length up to which a value of digits alone gets zeros in front, as SAP's keys have.
    #[schemars(extend("x-advanced" = true, "x-key-widget" = "source_column"))]
    pub zero_pad: Option<IndexMap<String, String>>,
    /// Drop the digits of a second past the sixth. Unless this is set, a time that has them fails the step.
    #[schemars(extend("x-advanced" = true, "x-unset" = "No"))]
    pub cut_nanoseconds: Option<bool>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Partition {
    /// A number, date or timestamp whose range is cut into even pieces.
    #[schemars(extend("x-widget" = "source_column", "x-unset" = "Chosen by Tutti"))]
    pub column: Option<String>,
    /// The rows in a piece, on average.
    #[schemars(extend("x-unset" = "1000000"))]
    pub rows: Option<u32>,
    /// The number of pieces, in place of their size.
    #[schemars(extend("x-unset" = "By their size"))]
    pub count: Option<u32>,
    /// A smaller table with the same column, whose range and size are used instead. Rows outside it are still read.
    #[schemars(extend("x-widget" = "table"))]
    pub reference_table: Option<String>,
    /// One condition in the source's own SQL for each piece, in place of a column. A row that meets none is not read.
    #[serde(default)]
    #[schemars(extend("x-widget" = "native_sql"))]
    pub conditions: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeSource {
    /// By a watermark column, or else every row is read.
    Query,
    /// By the log of PostgreSQL, MySQL or MariaDB, which also has the deletes.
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
    /// What happens to a column that the source has and the table lacks.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Add"))]
    pub on_new_column: Option<OnNewColumn>,
    /// What happens to a column that the step has filled before, and that the source no longer has. It fails unless set.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Fail"))]
    pub on_missing_column: Option<OnMissingColumn>,
    /// What happens to a row whose key the source no longer has.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Ignore, or remove where a log is followed"))]
    pub deletes: Option<Deletes>,
    /// The BOOLEAN column that marks such a row.
    #[schemars(extend("x-advanced" = true, "x-unset" = "_deleted"))]
    pub deleted_column: Option<String>,
    /// Fail if more rows than this would be removed or marked: a number of rows, or a share such as 20%. Without it,
    /// deletes refuses only a source that has no rows at all.
    #[schemars(extend("x-advanced" = true, "x-unset" = "No limit, but an empty source removes nothing"))]
    pub max_removed: Option<String>,
    /// The columns by which a new table is sorted: ClickHouse's and Redshift's sorting key, Snowflake's clustering key, or
    /// an index on PostgreSQL. Left out, a table on ClickHouse is sorted by its keys.
    #[schemars(extend("x-advanced" = true, "x-widget" = "own_column", "x-unset" = "Nothing, or the keys on ClickHouse", "x-platforms" = ["postgres", "clickhouse", "redshift", "snowflake"]))]
    pub sort_by: Option<Vec<String>>,
    /// The columns by which a new table is partitioned on ClickHouse and Spark. Elsewhere it is sorted by them first.
    #[schemars(extend("x-advanced" = true, "x-widget" = "own_column", "x-unset" = "No partitions", "x-platforms" = ["postgres", "clickhouse", "redshift", "snowflake", "spark"]))]
    pub partition_by: Option<Vec<String>>,
    /// The column by which Redshift spreads a new table's rows over its nodes.
    #[schemars(extend("x-advanced" = true, "x-widget" = "own_column", "x-unset" = "Chosen by Redshift", "x-platforms" = ["redshift"]))]
    pub distribute_by: Option<String>,
    /// The query, in the target's own SQL, that gives the watermark.
    #[schemars(title = "Watermark SQL", extend("x-advanced" = true, "x-widget" = "native_sql", "x-unset" = "SELECT MAX($COLUMN) FROM $TARGET"))]
    pub watermark_sql: Option<String>,
    /// A statement, in the target's own SQL, that moves every row from $STAGE to the work table $TARGET, which is then
    /// written as usual. On Redshift and Snowflake it may instead be a COPY from $STAGEPATH, with $CREDENTIALS and $FORMAT.
    #[schemars(extend("x-advanced" = true, "x-widget" = "native_sql", "x-example" = "INSERT INTO $TARGET SELECT $COLUMNS FROM $STAGE", "x-unset" = "The platform's bulk load"))]
    pub load_command: Option<String>,
    /// The S3 or Azure connection that files for a warehouse are staged through, if it is not the warehouse's own.
    #[schemars(extend("x-advanced" = true, "x-widget" = "store", "x-unset" = "The platform's own", "x-platforms" = ["redshift", "snowflake"]))]
    pub staging_connection: Option<String>,
    /// The role by which Redshift reads those files, if it is not its connection's; or keys, for those of the S3 connection.
    #[schemars(title = "IAM role", extend("x-advanced" = true, "x-unset" = "The connection's", "x-platforms" = ["redshift"]))]
    pub iam_role: Option<String>,
    /// A bash script that copies $LOCALFILE to the URL $STAGEPATH of that store, in the place of Tutti's own upload.
    #[schemars(extend("x-advanced" = true, "x-widget" = "script", "x-unset" = "Tutti's own upload", "x-platforms" = ["redshift", "snowflake"]))]
    pub upload_command: Option<String>,
    /// A bash script that clears the folder $STAGEPATH after the load. Tutti removes what it leaves.
    #[schemars(extend("x-advanced" = true, "x-widget" = "script", "x-platforms" = ["redshift", "snowflake"]))]
    pub clean_command: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnNewColumn {
    /// It is added to the table; the default.
    #[default]
    Add,
    /// It is left out.
    Ignore,
    /// The step fails.
    Fail,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Deletes {
    /// It stays.
    Ignore,
    /// It stays, with true in the deleted column.
    Mark,
    /// It is removed.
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
