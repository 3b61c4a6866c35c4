//! ClickHouse gives many wrong answers without an error, so little here is the obvious spelling.

mod exchange;
mod frames;
mod functions;
mod numbers;
mod publish;

use tutti_model::{Column, DataType, Problem, TableName};

pub use self::exchange::Exchange;
pub use self::publish::LAST_BLOCK;
pub(super) use self::publish::definition;
use super::common::with_ligatures;
use super::{Dialect, Features, Fence, Publication, SemiJoins, Statement, Template, Totals};
use crate::lower::windows;
use crate::{Change, Expr, JoinKind, Op, Renderer, Table, TableColumn, Window};

pub struct ClickHouse;

/// The SQL of this dialect is right only under these settings.
pub const SETTINGS: [(&str, &str); 17] = [
    ("optimize_functions_to_subcolumns", "0"),
    ("group_by_use_nulls", "0"),
    ("join_use_nulls", "1"),
    ("cast_keep_nullable", "1"),
    ("session_timezone", "UTC"),
    ("enable_extended_results_for_datetime_functions", "1"),
    ("cast_string_to_date_time_mode", "basic"),
    ("precise_float_parsing", "1"),
    ("transform_null_in", "0"),
    ("decimal_check_overflow", "1"),
    ("short_circuit_function_evaluation", "enable"),
    ("insert_null_as_default", "0"),
    ("input_format_null_as_default", "0"),
    ("async_insert", "0"),
    ("insert_deduplicate", "0"),
    ("enable_analyzer", "1"),
    ("max_partitions_per_insert_block", "0"),
];

/// What the driver notes in [`crate::Table::traits`].
pub mod traits {
    pub const PARTITIONED: &str = "partitioned";
    /// Its engine is not of the MergeTree family, so it has no parts to move.
    pub const NO_PARTS: &str = "no_parts";
    /// Its rows live elsewhere, so a copy of the table would not be a table aside.
    pub const FOREIGN: &str = "foreign";
    /// The server's timestamps span only 1900 to 2299.
    pub const NARROW_TIMESTAMPS: &str = "narrow_timestamps";
    /// Its merges make new rows of old ones, as by summing them.
    pub const COMBINES_ROWS: &str = "combines_rows";
    /// It has replicas on servers of the user's own, where a switch would reach only one of them.
    pub const REPLICATED: &str = "replicated";
    /// It is ClickHouse Cloud's, where one replica's `system.parts` may lag and no replica can stop the others' merges.
    pub const SHARED: &str = "shared";
    /// Starts a trait for each column that it is sorted or partitioned by.
    pub const KEY: &str = "key ";
    /// Starts the one that has its engine with all clauses, if it has such columns.
    pub const ENGINE: &str = "engine ";
    /// Starts a trait for each materialized view that reads it. The view's name follows.
    pub const FEEDS_VIEW: &str = "feeds ";
}

/// The type in which a column travels, and the SQL that restores it from `{}`. Dates travel as plain numbers,
/// because the server would clamp them.
pub fn carrier(column: &Column) -> (DataType, &'static str) {
    match column.data_type.unwrap_or(DataType::TEXT) {
        DataType::Date => (DataType::Integer, "toDate32(fromUnixTimestamp64Micro({} * 86400000000, 'UTC'))"),
        DataType::Timestamp | DataType::TimestampTz => (DataType::BigInt, "fromUnixTimestamp64Micro({}, 'UTC')"),
        DataType::Time => (DataType::BigInt, "substring(toString(fromUnixTimestamp64Micro({}, 'UTC')), 12)"),
        DataType::Uuid => (DataType::TEXT, "toUUID({})"),
        other => (other, "{}"),
    }
}

impl Dialect for ClickHouse {
    fn features(&self) -> &'static Features {
        &Features {
            title: "ClickHouse",
            default_schema: "default",
            dotted_names_hide_aliases: true,
            semi_joins: SemiJoins::Keywords("LEFT SEMI JOIN", "LEFT ANTI JOIN"),
            keyed_joins: &[JoinKind::Left, JoinKind::Right, JoinKind::Full, JoinKind::Semi, JoinKind::Anti],

            orders_joins: false,
            takes_bare_conditions: false,
            totals: Totals::DefaultKeys,
            in_tells_unknown: false,
            fence: Some(Fence { around: |query| format!("{query}\nLIMIT {}", i64::MAX), most_repeated: 300 }),
            distinct_sets: " DISTINCT",
            // The message of throwIf must be constant, but a failed parse shows its text.
            check: "if(toUInt8(ifNull(if({1}, {2}, NULL), '0')) = 0, {0}, NULL)",
            writes_in_place: false,
            most_fused_steps: 20,
            ..Features::STANDARD
        }
    }

    fn settings(&self) -> Vec<String> {
        SETTINGS.map(|(name, value)| format!("SET {name} = '{value}'")).into()
    }

    fn quote(&self, name: &str) -> String {
        format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\"\""))
    }

    fn text(&self, text: &str) -> String {
        format!("'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
    }

    fn literal(&self, text: &str, data_type: DataType) -> String {
        match data_type {
            DataType::Varchar(_) | DataType::Json | DataType::Time => self.text(text),
            // A bare 0.1 is a float.
            DataType::Decimal(precision, scale) => {
                format!("toDecimal{}('{text}', {scale})", if precision > 18 { 128 } else { 64 })
            }
            // Text outside these years would be clamped.
            DataType::Date if !("1900".."2300").contains(&text) => {
                format!("toDate32(toDateTime64('{text}', 0, 'UTC'))")
            }
            DataType::Date => format!("toDate32('{text}')"),
            DataType::Timestamp | DataType::TimestampTz => format!("toDateTime64('{text}', 6, 'UTC')"),
            DataType::Real | DataType::Double | DataType::Uuid => format!("to{}('{text}')", self.type_name(data_type)),
            _ => text.to_owned(),
        }
    }

    fn null(&self, data_type: DataType) -> String {
        format!("CAST(NULL AS Nullable({}))", self.type_name(data_type))
    }

    fn type_name(&self, data_type: DataType) -> String {
        String::from(match data_type {
            DataType::Decimal(precision, scale) => return format!("Decimal({precision}, {scale})"),
            DataType::Boolean => "Bool",
            DataType::SmallInt => "Int16",
            DataType::Integer => "Int32",
            DataType::BigInt => "Int64",
            DataType::Real => "Float32",
            DataType::Double => "Float64",
            DataType::Date => "Date32",
            DataType::Timestamp | DataType::TimestampTz => "DateTime64(6, 'UTC')",
            DataType::Uuid => "UUID",
            // A time is text with all six decimals, so that it sorts.
            DataType::Varchar(_) | DataType::Binary | DataType::Json | DataType::Time => "String",
        })
    }

    fn cast(&self, from: Option<DataType>, to: DataType) -> Template {
        functions::cast(from, to)
    }

    fn parses_strictly(&self, to: Option<DataType>) -> bool {
        to == Some(DataType::Binary)
    }

    fn ordered(&self, data_type: DataType) -> Option<&'static str> {
        // A UUID sorts by its second half first.
        (data_type == DataType::Uuid).then_some("toString({0})")
    }

    fn spelling(&self, name: &str, call: &Expr) -> Option<Template> {
        functions::spelling(name, call)
    }

    fn narrow_spelling(&self, name: &str, call: &Expr) -> Option<Template> {
        numbers::narrow(name, call)
    }

    /// It puts NaN beside the NULLs.
    fn sort_keys(&self, key: &Expr) -> &'static [&'static str] {
        let is_usual = matches!(key.op, Op::Sort { descending, nulls_first } if descending == nulls_first);
        if key.args[0].is(DataType::is_float) && !is_usual { &["isNaN({0})", "{0}"] } else { &["{0<}"] }
    }

    fn remark(&self, node: &Expr) -> Option<Problem> {
        with_ligatures(node, "ClickHouse")
    }

    fn window_as(&self, window: &Window) -> Option<Expr> {
        let is_direct = matches!(window.name(), "first_value" | "last_value");
        (windows::groups_as_range(window).or_else(|| frames::in_integers(window)))
            .or_else(|| windows::counting_values(window).filter(|_| !is_direct && !self.lacks_frame(window)))
    }

    fn lacks_frame(&self, window: &Window) -> bool {
        window.frame.as_ref().is_some_and(|frame| frame.has_range_offset() && !frames::is_direct(window))
    }

    fn stream(&self, name: &str, columns: &[Column]) -> Option<String> {
        let piece = |(index, column): (usize, &Column)| {
            let ((carrier, restore), carried) = (carrier(column), format!("{name}_{index}"));
            let restored = format!("{} AS {}", restore.replace("{}", &carried), self.quote(&column.name));
            (restored, format!("{carried} Nullable({})", self.type_name(carrier)))
        };
        let (values, structure): (Vec<String>, Vec<String>) = columns.iter().enumerate().map(piece).unzip();
        Some(format!("SELECT {}\nFROM input({})", values.join(", "), self.text(&structure.join(", "))))
    }

    fn nested(&self) -> &dyn super::Nested {
        self
    }

    fn views(&self) -> &dyn super::Views {
        self
    }

    fn create_table(&self, table: &Table) -> Vec<String> {
        vec![publish::create(&table.name, &table.columns)]
    }

    fn create_work_table(
        &self,
        name: &TableName,
        columns: &[Column],
        query: Option<&str>,
        _is_private: bool,
    ) -> Vec<Statement> {
        let columns: Vec<TableColumn> =
            columns.iter().map(|column| TableColumn::new(&column.name, column.data_type)).collect();
        let insert =
            query.map(|query| Statement { sql: format!("INSERT INTO {}\n{query}", self.table(name)), counts: true });
        [publish::create(name, &columns).into()].into_iter().chain(insert).collect()
    }

    fn schema_statements(&self, name: &str) -> [String; 2] {
        [format!("CREATE DATABASE {}", self.quote(name)), format!("DROP DATABASE {} SYNC", self.quote(name))]
    }

    fn drop_table(&self, name: &TableName) -> String {
        format!("DROP TABLE IF EXISTS {} SYNC", self.table(name))
    }

    fn publish(&self, change: &Change, renderer: &Renderer, aside: &TableName) -> Result<Publication, Problem> {
        publish::publish(change, renderer, aside)
    }

    fn checksum(&self, table: &TableName) -> Option<String> {
        Some(format!("SELECT count(), sum(sipHash64(toString(tuple(*)))) FROM {}", self.table(table)))
    }

    fn end_of_time(&self, table: &Table, data_type: DataType) -> Expr {
        let is_narrow = data_type == DataType::Date || table.has_trait(traits::NARROW_TIMESTAMPS);
        crate::convert::widen(
            Expr::literal(if is_narrow { "2299-12-31" } else { "9999-12-31" }, DataType::Date),
            data_type,
        )
    }

    fn maintain(&self, table: &TableName, _statistics: bool, vacuum: bool) -> Vec<String> {
        vacuum.then(|| format!("OPTIMIZE TABLE {} FINAL", self.table(table))).into_iter().collect()
    }
}
