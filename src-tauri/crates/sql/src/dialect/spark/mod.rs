//! Spark SQL 4.

mod functions;
mod publish;

pub(super) use self::publish::note;
use tutti_model::{Column, DataType, Problem, TableName};

use super::common::with_ligatures;
use super::{Dialect, Features, Fence, Publication, SemiJoins, Statement, Template};
use crate::lower::{sorted_outside, windows};
use crate::render::parenthesised;
use crate::{Body, Change, Expr, Relation, Renderer, Select, Table, TableColumn, Window};

pub struct Spark;

/// The SQL of this dialect is right only under these settings.
pub const SETTINGS: [(&str, &str); 10] = [
    ("spark.sql.ansi.enabled", "true"),
    ("spark.sql.session.timeZone", "UTC"),
    ("spark.sql.timestampType", "TIMESTAMP_LTZ"),
    ("spark.sql.caseSensitive", "false"),
    ("spark.sql.decimalOperations.allowPrecisionLoss", "false"),
    // Each inner query takes a few rounds.
    ("spark.sql.analyzer.maxIterations", "10000"),
    ("spark.sql.variable.substitute", "false"),
    ("spark.sql.parser.escapedStringLiterals", "false"),
    ("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS"),
    ("spark.sql.sources.partitionOverwriteMode", "static"),
];

/// Its writes give no count, so a query with a column of this name gives it.
pub const COUNT: &str = "tutti_rows";
/// Stands for the folder of a table aside, which the driver looks up.
pub const NEW_FOLDER: &str = "'the folder of the table aside'";

/// What the driver notes in [`Table::traits`].
pub mod traits {
    /// Its format has `MERGE`, and overwrites all at once.
    pub const MERGES: &str = "merges";
    /// It is partitioned, or its folder is not Spark's to move.
    pub const FIXED: &str = "fixed";
    /// The connection has `allow_non_atomic`.
    pub const MAY_TEAR: &str = "may_tear";
}

fn count_of(from: &str) -> Statement {
    Statement { sql: format!("SELECT count(*) AS {COUNT} FROM {from}"), counts: true }
}

/// Spark moves no filter below a column that it cannot foresee.
fn fenced(query: &str) -> String {
    let marked = format!("SELECT *, spark_partition_id() AS tutti_fence\nFROM {}", parenthesised(query));
    format!("SELECT * EXCEPT (tutti_fence)\nFROM {}\nWHERE tutti_fence >= 0", parenthesised(&marked))
}

impl Dialect for Spark {
    fn features(&self) -> &'static Features {
        &Features {
            title: "Spark",
            default_schema: "default",
            stored_name: |name| name.to_lowercase().into(),
            semi_joins: SemiJoins::Keywords("LEFT SEMI JOIN", "LEFT ANTI JOIN"),
            check: "CASE WHEN {1} THEN raise_error({2}) ELSE {0} END",
            writes_in_place: false,
            in_tells_unknown: false,
            fence: Some(Fence { around: fenced, most_repeated: 300 }),
            rewrites_partitions: false,
            has_mllib: true,
            ..Features::STANDARD
        }
    }

    fn settings(&self) -> Vec<String> {
        SETTINGS.map(|(name, value)| format!("SET {name} = {value}")).into()
    }

    fn quote(&self, name: &str) -> String {
        format!("`{}`", name.replace('`', "``"))
    }

    /// Two quotes in a row once meant two literals.
    fn text(&self, text: &str) -> String {
        format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n"))
    }

    fn literal(&self, text: &str, data_type: DataType) -> String {
        match data_type {
            DataType::Uuid | DataType::Json | DataType::Time => self.text(text),
            _ => super::standard_literal(self, text, data_type),
        }
    }

    fn type_name(&self, data_type: DataType) -> String {
        String::from(match data_type {
            // A time is text with all six decimals, so that it sorts.
            DataType::Varchar(_) | DataType::Uuid | DataType::Json | DataType::Time => "STRING",
            DataType::Real => "FLOAT",
            DataType::Timestamp => "TIMESTAMP_NTZ",
            DataType::TimestampTz => "TIMESTAMP",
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
        with_ligatures(node, "Spark")
    }

    fn window_as(&self, window: &Window) -> Option<Expr> {
        windows::groups_as_range(window)
    }

    /// After `HAVING` or a window, its `ORDER BY` does not find a computed value again.
    fn rewritten(&self, rows: &Relation) -> Option<Select> {
        let Body::Select(select) = &rows.body else { return None };
        let is_later = select.having.is_some() || select.results().any(|result| result.has_window);
        (is_later && !select.order_by.is_empty()).then(|| sorted_outside(Select::clone(select), None))
    }

    fn window(&self, window: &mut Window) {
        windows::give_order(window);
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
        let table = self.table(name);
        match query {
            Some(query) => vec![format!("CREATE TABLE {table} USING parquet AS\n{query}").into(), count_of(&table)],
            None => vec![publish::create(name, &columns).into()],
        }
    }

    fn cache(&self, table: &TableName, level: &str) -> Option<String> {
        Some(format!("CACHE TABLE {} OPTIONS ('storageLevel' = {})", self.table(table), self.text(level)))
    }

    fn publish(&self, change: &Change, renderer: &Renderer, aside: &TableName) -> Result<Publication, Problem> {
        publish::publish(change, renderer, aside)
    }

    fn retypes_freely(&self, _table: &Table) -> bool {
        false
    }

    fn checksum(&self, table: &TableName) -> Option<String> {
        Some(format!(
            "SELECT count(*), sum(CAST(xxhash64(to_json(struct(*))) AS DECIMAL(38,0))) FROM {}",
            self.table(table)
        ))
    }

    fn maintain(&self, table: &TableName, statistics: bool, _vacuum: bool) -> Vec<String> {
        statistics.then(|| format!("ANALYZE TABLE {} COMPUTE STATISTICS", self.table(table))).into_iter().collect()
    }
}
