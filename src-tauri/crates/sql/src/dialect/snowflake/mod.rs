//! Snowflake.

mod functions;
pub mod names;
mod tables;
mod views;

use tutti_model::{Column, DataType, Problem, TableName};

use super::common::{longest_alternative, with_ligatures};
use super::transactional::Transactional;
use super::{Dialect, Features, Publication, Statement, Template, warehouse};
use crate::lower::{self, sets, windows};
use crate::staging::{Copying, NULL_MARK, StagedFiles, Staging, slot};
use crate::{Body, Change, Expr, Relation, Renderer, Select, Table, Window};

pub use self::tables::ColumnChanges;
pub(super) use self::tables::note;
pub use self::views::{ViewUse, view_use};

pub struct Snowflake;

/// What the driver notes in [`Table::traits`].
pub mod traits {
    pub const TRANSIENT: &str = "transient";
    pub const RECLUSTERS: &str = "reclusters";
}

/// Text compares by code point, whatever the schema's own default is.
const NO_COLLATION: &str = "DEFAULT_DDL_COLLATION = ''";

/// The SQL of this dialect is right only under these settings, whatever the account's are.
pub const SETTINGS: [(&str, &str); 10] = [
    // A table that logs its errors would leave bad rows out, and the write would succeed.
    ("OPT_OUT_ERROR_LOGGING", "true"),
    ("TIMEZONE", "'UTC'"),
    ("WEEK_START", "1"),
    ("AUTOCOMMIT", "true"),
    ("QUOTED_IDENTIFIERS_IGNORE_CASE", "false"),
    ("DATE_INPUT_FORMAT", "'AUTO'"),
    ("TIME_INPUT_FORMAT", "'AUTO'"),
    ("TIMESTAMP_INPUT_FORMAT", "'AUTO'"),
    ("DATE_OUTPUT_FORMAT", "'YYYY-MM-DD'"),
    ("BINARY_INPUT_FORMAT", "'HEX'"),
];

impl Dialect for Snowflake {
    fn features(&self) -> &'static Features {
        &Features {
            title: "Snowflake",
            name_bytes: 255,
            text_bytes: 16 << 20,
            stored_name: names::stored,
            nests_with: false,
            most_scale: 37,
            json: Some("parse_json({0})"),
            no_limit: "\nLIMIT NULL",
            // There is no function that raises an error, but a failed cast shows its text.
            check: "CASE WHEN CAST(CASE WHEN {1} THEN {2} END AS INTEGER) IS NULL THEN {0} END",
            ..Features::STANDARD
        }
    }

    fn settings(&self) -> Vec<String> {
        SETTINGS.map(|(name, value)| format!("ALTER SESSION SET {name} = {value}")).into()
    }

    fn quote(&self, name: &str) -> String {
        format!("\"{}\"", names::stored(name).replace('"', "\"\""))
    }

    fn text(&self, text: &str) -> String {
        warehouse::text(text)
    }

    fn literal(&self, text: &str, data_type: DataType) -> String {
        match data_type {
            DataType::Uuid | DataType::Json => self.text(text),
            DataType::Timestamp | DataType::TimestampTz => {
                format!("CAST({} AS {})", self.text(text), self.type_name(data_type))
            }
            _ => super::standard_literal(self, text, data_type),
        }
    }

    fn type_name(&self, data_type: DataType) -> String {
        String::from(match data_type {
            DataType::Varchar(_) | DataType::Uuid | DataType::Json => "VARCHAR",
            DataType::Real => "DOUBLE",
            DataType::Timestamp => "TIMESTAMP_NTZ",
            // With TIMESTAMP_TZ, a value's hour would be that of its own offset.
            DataType::TimestampTz => "TIMESTAMP_LTZ",
            other => return other.to_string(),
        })
    }

    fn cast(&self, from: Option<DataType>, to: DataType) -> Template {
        functions::cast(from, to)
    }

    fn parses_strictly(&self, to: Option<DataType>) -> bool {
        to == Some(DataType::Binary)
    }

    fn spelling(&self, name: &str, call: &Expr) -> Option<Template> {
        functions::spelling(name, call)
    }

    fn remark(&self, node: &Expr) -> Option<Problem> {
        longest_alternative(node, "Snowflake").or_else(|| with_ligatures(node, "Snowflake"))
    }

    fn rewritten(&self, rows: &Relation) -> Option<Select> {
        if let Body::Select(select) = &rows.body { lower::filtered_first(select) } else { sets::numbered_set(rows) }
    }

    /// For `last_value` and `nth_value`, its default frame is the whole partition.
    fn window_as(&self, window: &Window) -> Option<Expr> {
        let needs_peers = matches!(window.name(), "last_value" | "nth_value")
            || (window.ignores_nulls() && window.name() == "first_value");
        windows::groups_as_range(window).or_else(|| windows::peers_by_rows(window).filter(|_| needs_peers))
    }

    fn lacks_frame(&self, window: &Window) -> bool {
        window.name() == "nth_value" && window.frame.as_ref().is_some_and(crate::Frame::has_range_offset)
    }

    fn window(&self, window: &mut Window) {
        windows::give_order(window);
    }

    fn copying(&self) -> Option<&dyn Copying> {
        Some(self)
    }

    fn nested(&self) -> &dyn super::Nested {
        self
    }

    fn views(&self) -> &dyn super::Views {
        self
    }

    fn create_table(&self, table: &Table) -> Vec<String> {
        self.create(table)
    }

    fn create_work_table(
        &self,
        name: &TableName,
        columns: &[Column],
        query: Option<&str>,
        is_private: bool,
    ) -> Vec<Statement> {
        let create = if is_private { "CREATE TEMPORARY TABLE" } else { "CREATE TRANSIENT TABLE" };
        let start = (create, name, &*format!(" DATA_RETENTION_TIME_IN_DAYS = 0 {NO_COLLATION}"));
        warehouse::work_table(self, start, columns, |data_type| self.type_name(data_type), query)
    }

    fn publish(&self, change: &Change, renderer: &Renderer, aside: &TableName) -> Result<Publication, Problem> {
        tables::publish(change, renderer, aside)
    }

    /// It keeps its statistics and its space by itself.
    fn checksum(&self, table: &TableName) -> Option<String> {
        Some(format!("SELECT count(*), HASH_AGG(*) FROM {}", self.table(table)))
    }

    fn maintain(&self, _table: &TableName, _statistics: bool, _vacuum: bool) -> Vec<String> {
        Vec::new()
    }
}

impl Copying for Snowflake {
    /// As text these depend on no setting, and on no version of its Parquet reader.
    fn carrier(&self, data_type: DataType) -> DataType {
        match data_type {
            DataType::Time | DataType::Binary => DataType::TEXT,
            DataType::TimestampTz => DataType::Timestamp,
            other => other,
        }
    }

    fn copy(&self, table: &TableName, columns: &[Column], staging: &Staging, files: &StagedFiles) -> Vec<Statement> {
        let restored = |(index, column): (usize, &Column)| {
            let own = column.data_type.unwrap_or(DataType::TEXT);
            let field = match staging.delimiter {
                Some(_) => format!("${}", index + 1),
                None => format!("$1:\"{}\"", staging.field(index, column).replace('"', "\"\"")),
            };
            let carried = format!("CAST({field} AS {})", self.type_name(self.carrier(own)));
            match own {
                _ if staging.encodes(column) => format!("to_varchar(to_binary({carried}, 'BASE64'), 'UTF-8')"),
                DataType::Binary => format!("to_binary({carried}, 'HEX')"),
                DataType::Time | DataType::TimestampTz => format!("CAST({carried} AS {})", self.type_name(own)),
                _ => carried,
            }
        };
        let values: Vec<String> = columns.iter().enumerate().map(restored).collect();
        // By default, each of these would change a value.
        let format = match staging.delimiter {
            None => {
                "FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE BINARY_AS_TEXT = FALSE NULL_IF = ())".to_owned()
            }
            Some(delimiter) => format!(
                "FILE_FORMAT = (TYPE = CSV COMPRESSION = GZIP FIELD_DELIMITER = {} FIELD_OPTIONALLY_ENCLOSED_BY = '\"' \
                 ESCAPE_UNENCLOSED_FIELD = NONE EMPTY_FIELD_AS_NULL = FALSE NULL_IF = ('{NULL_MARK}'))",
                self.text(&delimiter.to_string())
            ),
        };
        let usual = format!(
            "COPY INTO {} FROM (\n  SELECT {}\n  FROM {}\n)\n{} ON_ERROR = ABORT_STATEMENT",
            slot::TARGET,
            slot::COLUMNS,
            slot::STAGE_PATH,
            slot::FORMAT
        );
        vec![staging.filled(
            &usual,
            [
                (slot::TARGET, &self.table(table)),
                (slot::STAGE_PATH, &files.path),
                (slot::CREDENTIALS, &files.credentials),
                (slot::FORMAT, &format),
                (slot::COLUMNS, &values.join(", ")),
            ],
        )]
    }

    fn example(&self, table: &TableName) -> StagedFiles {
        StagedFiles { path: format!("@{}_stage", table.name), credentials: String::new() }
    }
}
