//! What differs between platforms: capabilities with defaults, function spellings, and how a write is published.

mod aside;
mod clickhouse;
mod common;
mod duckdb;
mod nested;
mod postgres;
mod redshift;
mod snowflake;
pub mod spark;
mod transactional;
mod views;
mod warehouse;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use tutti_model::{Column, DataType, Problem, TableName, names};

pub use self::clickhouse::{
    Exchange, LAST_BLOCK, SETTINGS as CLICKHOUSE_SETTINGS, carrier as clickhouse_carrier, traits as clickhouse_traits,
};
pub(crate) use self::common::standard_spelling;
pub use self::duckdb::{FileCopy, describe_parquet};
pub use self::nested::{JsonReading, List, Nested, Unnesting};
pub(crate) use self::nested::{json_query, plain_number_test};
pub use self::postgres::traits as postgres_traits;
pub use self::redshift::{column_type as redshift_column_type, is_resized as redshift_resized};
pub use self::snowflake::{
    ColumnChanges, SETTINGS as SNOWFLAKE_SETTINGS, ViewUse, names as snowflake_names, traits as snowflake_traits,
    view_use,
};
pub use self::views::Views;
use crate::staging::Copying;
use crate::{Change, Expr, FileScan, JoinKind, Relation, Renderer, Select, Table, TableColumn, Window};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Platform {
    DuckDb,
    Postgres,
    ClickHouse,
    Redshift,
    Snowflake,
    Spark,
}

impl Platform {
    pub const ALL: [Platform; 6] = [
        Platform::DuckDb,
        Platform::Postgres,
        Platform::ClickHouse,
        Platform::Redshift,
        Platform::Snowflake,
        Platform::Spark,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Platform::DuckDb => "duckdb",
            Platform::Postgres => "postgres",
            Platform::ClickHouse => "clickhouse",
            Platform::Redshift => "redshift",
            Platform::Snowflake => "snowflake",
            Platform::Spark => "spark",
        }
    }

    pub fn dialect(self) -> &'static dyn Dialect {
        match self {
            Platform::DuckDb => &duckdb::DuckDb,
            Platform::Postgres => &postgres::Postgres,
            Platform::ClickHouse => &clickhouse::ClickHouse,
            Platform::Redshift => &redshift::Redshift,
            Platform::Snowflake => &snowflake::Snowflake,
            Platform::Spark => &spark::Spark,
        }
    }
}

impl FromStr for Platform {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Platform, Problem> {
        Platform::ALL.into_iter().find(|platform| platform.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            Problem::error(format!("There is no platform {}.", names::show(name))).cure(names::suggest(
                name,
                Platform::ALL.into_iter().map(Platform::name),
                "platforms",
            ))
        })
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.dialect().features().title)
    }
}

#[derive(Clone, Copy)]
pub enum SemiJoins {
    /// The keywords of a semi and of an anti join.
    Keywords(&'static str, &'static str),
    /// The same, but with anything but equalities in its condition such a join compares every pair of rows.
    KeywordsForEqualities(&'static str, &'static str),
    Exists,
}

/// Which subqueries that read the query around them a platform can be trusted with.
#[derive(Clone, Copy, PartialEq)]
pub enum Correlation {
    Any,
    WithoutOuterJoins,
    None,
}

/// How a platform's grouping sets differ from the standard.
#[derive(Clone, Copy)]
pub enum Totals {
    Standard,
    /// A total's key may be 0 or `''`, and not NULL.
    DefaultKeys,
    /// No rows may have no grand total.
    NoneOfNoRows,
}

/// What keeps a platform's planner from merging a query into the one that reads it.
#[derive(Clone, Copy)]
pub struct Fence {
    /// Puts it around a query that has no limit.
    pub around: fn(&str) -> String,
    /// How many nodes the planner may repeat before one is needed.
    pub most_repeated: usize,
}

pub struct Features {
    pub title: &'static str,
    pub default_schema: &'static str,
    /// Longer names would be cut or refused.
    pub name_bytes: usize,
    pub most_columns: usize,
    /// The places of a decimal.
    pub most_scale: u8,
    /// What must stand before an `OFFSET` that has no `LIMIT`.
    pub no_limit: &'static str,
    /// Of one value.
    pub text_bytes: usize,
    /// The names of its own hidden columns.
    pub barred_columns: &'static [&'static str],
    /// Two names for which this gives the same are one name.
    pub stored_name: fn(&str) -> Cow<'_, str>,
    /// A `WITH` may stand inside another.
    pub nests_with: bool,
    /// `a.b` means a column named "a.b" if there is one, even when `a` is an alias.
    pub dotted_names_hide_aliases: bool,
    pub semi_joins: SemiJoins,
    /// Joins that are refused unless their condition has an equality.
    pub keyed_joins: &'static [JoinKind],
    /// It finds a good order for a list of tables whose equalities are in `WHERE`.
    pub orders_joins: bool,
    /// A condition may be a column or a subquery alone, and one that is NULL for every row is not taken for true.
    pub takes_bare_conditions: bool,

    pub has_as_of: bool,
    pub correlation: Correlation,
    /// `IN` with a query gives NULL where it should.
    pub in_tells_unknown: bool,
    pub totals: Totals,
    /// A CTE is computed again wherever it is read.
    pub repeats_ctes: bool,
    pub fence: Option<Fence>,
    /// What `try_cast` to `JSON` needs, if not every server has it.
    pub tries_json: Option<&'static str>,
    /// Turns JSON text into its own type for that, if its functions need one.
    pub json: Option<&'static str>,
    /// What follows `UNION` to make it distinct.
    pub distinct_sets: &'static str,
    /// The template of an [`Op::Check`].
    pub check: &'static str,
    /// A cast refuses a number that is too large, and shows it.
    pub casts_check_range: bool,
    /// A statement in a transaction sees what earlier ones removed.
    pub writes_in_place: bool,
    /// `INSERT … SELECT` runs on one core where `CREATE TABLE … AS` runs on several.
    pub inserts_serially: bool,
    /// Its bulk path works inside a transaction, so rows can go into a table without a work table. See [`DirectLoad`].
    pub loads_directly: bool,
    /// An update rewrites every block of a column that it touches, so it is quicker to delete rows and insert them.
    pub reinserts_updates: bool,
    /// Steps in one statement, past which a work table keeps its planner quick.
    pub most_fused_steps: usize,
    /// It would take a field out of its document again wherever that is read.
    pub inlines_json: bool,
    /// A table with partitions can have rows replaced, and not only added.
    pub rewrites_partitions: bool,
    pub has_mllib: bool,
}

impl Features {
    const STANDARD: Features = Features {
        title: "",
        default_schema: "public",
        name_bytes: usize::MAX,
        most_columns: tutti_model::limits::COLUMNS,
        most_scale: DataType::MAX_PRECISION,
        no_limit: "",
        text_bytes: usize::MAX,
        barred_columns: &[],
        stored_name: |name| name.into(),
        nests_with: true,
        dotted_names_hide_aliases: false,
        semi_joins: SemiJoins::Exists,
        keyed_joins: &[],
        orders_joins: true,
        takes_bare_conditions: true,

        has_as_of: false,
        correlation: Correlation::None,
        in_tells_unknown: true,
        totals: Totals::NoneOfNoRows,
        repeats_ctes: true,
        fence: None,
        tries_json: None,
        json: None,
        distinct_sets: "",
        check: "",
        casts_check_range: false,
        writes_in_place: true,
        inserts_serially: false,
        loads_directly: false,
        reinserts_updates: false,
        most_fused_steps: 40,
        inlines_json: false,
        rewrites_partitions: true,
        has_mllib: false,
    };

    pub fn check_name(&self, name: &str) -> Result<(), Problem> {
        if name.is_empty() || name.contains('\0') {
            return Err(Problem::error(format!("{} cannot be a name.", names::show(name))));
        }
        if name.len() > self.name_bytes {
            return Err(Problem::error(format!(
                "The name {} is too long for {}, whose limit is {} bytes.",
                names::show(name),
                self.title,
                self.name_bytes
            ))
            .cure("Give it a shorter one."));
        }
        Ok(())
    }

    /// Finds names that the platform would refuse, cut short or confuse.
    pub fn check_columns(&self, columns: &[Column]) -> Result<(), Problem> {
        if columns.len() > self.most_columns {
            let (count, Features { title, most_columns, .. }) = (columns.len(), self);
            return Err(Problem::error(format!(
                "There are {count} columns, and the limit on {title} is {most_columns}."
            )));
        }
        let mut seen = HashMap::with_capacity(columns.len());
        for Column { name, data_type, .. } in columns {
            self.check_name(name)?;
            if let Some(DataType::Decimal(_, scale)) = data_type
                && *scale > self.most_scale
            {
                let cause = format!(
                    "The column {} has {scale} places, and the limit on {} is {}.",
                    names::show(name),
                    self.title,
                    self.most_scale
                );
                return Err(Problem::error(cause).cure("Round it, or cast it to DOUBLE or to text."));
            }
            if self.barred_columns.contains(&name.as_str()) {
                let cause = format!("{} keeps the name {} for a column of its own.", self.title, names::show(name));
                return Err(Problem::error(cause).cure("Rename it in an earlier step."));
            }
            if let Some(earlier) = seen.insert((self.stored_name)(name), name) {
                let cause = match earlier == name {
                    true => format!("Two columns are named {}.", names::show(name)),
                    false => format!("{} cannot tell {} from {}.", self.title, names::show(earlier), names::show(name)),
                };
                return Err(Problem::error(cause).cure("Rename one of them."));
            }
        }
        Ok(())
    }
}

/// The statements of one write.
#[derive(Debug, Default)]
pub struct Publication {
    /// These change nothing that a reader of the table can see.
    pub before: Vec<Statement>,
    /// These take effect together or not at all: in a transaction, or as the platform's one atomic statement.
    pub atomic: Vec<Statement>,
    pub proof: Option<Proof>,
    pub switched: Option<Switched>,
    /// What the driver does between `before` and `atomic`, and after both, to keep the rows of other writers.
    pub exchange: Option<Exchange>,
    /// Set, to their number of columns, if rows only stream in and so need little memory.
    pub plain_load: Option<usize>,
    pub direct_load: Option<DirectLoad>,
}

/// An insert that only copies a table's columns. If that is a work table which is still to be loaded, its rows can go
/// straight into the target instead.
#[derive(Debug)]
pub struct DirectLoad {
    pub from: TableName,
    /// Those of `from`, in the order in which `sql` takes them.
    pub columns: Vec<Column>,
    /// It takes the place of the atomic statement that counts.
    pub sql: String,
    /// Readers of the target wait until the transaction ends.
    pub blocks_readers: bool,
}

impl Publication {
    /// It has no transaction, and may make a table aside.
    pub fn works_aside(&self) -> bool {
        self.proof.is_some() || self.switched.is_some()
    }
}

/// The tables of a write that the driver itself watches over.
#[derive(Debug)]
pub struct Switched {
    pub target: TableName,
    pub aside: TableName,
    /// The statement that puts the rows which stay aside. Others must not write to the target meanwhile.
    pub keeping: Option<String>,
}

/// How to tell whether a write took effect, where there is no transaction to ask about.
#[derive(Debug)]
pub struct Proof {
    /// Its answer changes when the write takes effect. It is empty if nothing can tell.
    pub query: String,
    /// Gives the value of [`LAST_BLOCK`] in that, before the write.
    pub last_block: Option<String>,
    /// Makes the write fail if it is still on its way, so that the answer is final.
    pub fence: String,
    /// Removes what the fence left.
    pub tidy: String,
}

#[derive(Debug)]
pub struct Statement {
    pub sql: String,
    /// Its row count is the number of rows inserted.
    pub counts: bool,
}

impl From<String> for Statement {
    fn from(sql: String) -> Statement {
        Statement { sql, counts: false }
    }
}

pub type Template = Cow<'static, str>;

pub trait Dialect: Sync {
    fn features(&self) -> &'static Features;

    /// The statements that a session needs before this dialect's SQL is right.
    fn settings(&self) -> Vec<String> {
        Vec::new()
    }

    fn quote(&self, name: &str) -> String {
        format!("\"{}\"", name.replace('"', "\"\""))
    }

    fn table(&self, name: &TableName) -> String {
        name.parts().map(|part| self.quote(part)).collect::<Vec<_>>().join(".")
    }

    fn text(&self, text: &str) -> String {
        format!("'{}'", text.replace('\'', "''"))
    }

    fn literal(&self, text: &str, data_type: DataType) -> String {
        standard_literal(self, text, data_type)
    }

    fn null(&self, data_type: DataType) -> String {
        format!("CAST(NULL AS {})", self.type_name(data_type))
    }

    /// The type of a value inside a query.
    fn type_name(&self, data_type: DataType) -> String;

    /// A column that the platform would create for this type.
    fn new_column(&self, name: &str, data_type: DataType) -> TableColumn {
        TableColumn::new(name, data_type)
    }

    /// The template of a conversion. A number is rounded half away from zero.
    fn cast(&self, from: Option<DataType>, to: DataType) -> Template;

    /// Whether its own cast from text refuses a bad value, and shows it.
    fn parses_strictly(&self, to: Option<DataType>) -> bool;

    /// The template that makes a value sort by code point, where it does not already.
    fn ordered(&self, _data_type: DataType) -> Option<&'static str> {
        None
    }

    /// The template of a function or operator, where it is not the standard one.
    fn spelling(&self, name: &str, call: &Expr) -> Option<Template>;

    /// A faster template that fails on large values. See [`Renderer::is_narrow`].
    fn narrow_spelling(&self, _name: &str, _call: &Expr) -> Option<Template> {
        None
    }

    /// The templates of the values that a sort key sorts by.
    fn sort_keys(&self, _key: &Expr) -> &'static [&'static str] {
        &["{0<}"]
    }

    /// An error if it cannot compute this one node of an expression, or a note if its result may differ from others'.
    fn remark(&self, _node: &Expr) -> Option<Problem> {
        None
    }

    /// A query for the same rows, where these cannot be asked for directly. That one is asked about in turn.
    fn rewritten(&self, _rows: &Relation) -> Option<Select> {
        None
    }

    /// Other windows for the same value, where it lacks this one. Those are asked about in turn.
    fn window_as(&self, _window: &Window) -> Option<Expr> {
        None
    }

    /// Whether only a join can give it the rows of this window's frame.
    fn lacks_frame(&self, _window: &Window) -> bool {
        false
    }

    /// Adapts a window's clauses as it is written.
    fn window(&self, _window: &mut Window) {}

    fn nested(&self) -> &dyn Nested;

    fn views(&self) -> &dyn Views;

    /// How it loads staged files, if that is its bulk path.
    fn copying(&self) -> Option<&dyn Copying> {
        None
    }

    fn files(&self, _scan: &FileScan, _columns: &[Column]) -> Result<String, Problem> {
        Err(Problem::error(format!("{} cannot read files from this machine.", self.features().title)))
    }

    /// A query of the batches that the driver sends under this name, where a statement can read them as they come.
    fn stream(&self, _name: &str, _columns: &[Column]) -> Option<String> {
        None
    }

    fn create_table(&self, table: &Table) -> Vec<String>;

    /// Makes a table for intermediate rows: from a query, or else empty. A private one may be seen by this
    /// connection alone.
    fn create_work_table(
        &self,
        name: &TableName,
        columns: &[Column],
        query: Option<&str>,
        is_private: bool,
    ) -> Vec<Statement>;

    /// The statement that keeps a work table at a storage level, where there are such.
    fn cache(&self, _table: &TableName, _level: &str) -> Option<String> {
        None
    }

    /// The statements that create a schema, and that drop it with all that it holds.
    fn schema_statements(&self, name: &str) -> [String; 2] {
        [format!("CREATE SCHEMA {}", self.quote(name)), format!("DROP SCHEMA {} CASCADE", self.quote(name))]
    }

    fn drop_table(&self, name: &TableName) -> String {
        format!("DROP TABLE IF EXISTS {}", self.table(name))
    }

    /// `aside` names a work table that the dialect may create, and that the caller drops.
    fn publish(&self, change: &Change, renderer: &Renderer, aside: &TableName) -> Result<Publication, Problem>;

    /// Whether a column of the table can be given another type with no risk that the platform refuses.
    fn retypes_freely(&self, _table: &Table) -> bool {
        true
    }

    /// A query whose answer changes with the table's rows, where the platform has a quick hash.
    fn checksum(&self, _table: &TableName) -> Option<String> {
        None
    }

    /// The expiry of a dimension's current rows.
    fn end_of_time(&self, _table: &Table, data_type: DataType) -> Expr {
        crate::convert::widen(Expr::literal("9999-12-31", DataType::Date), data_type)
    }

    /// Statements that refresh a table's statistics, or give back its unused space.
    fn maintain(&self, table: &TableName, statistics: bool, vacuum: bool) -> Vec<String>;
}

fn standard_literal(dialect: &(impl Dialect + ?Sized), text: &str, data_type: DataType) -> String {
    match data_type {
        DataType::Varchar(_) => dialect.text(text),
        DataType::Boolean => text.to_owned(),
        _ if data_type.digits().is_some() => text.to_owned(),
        _ if data_type.is_dated() => format!("{} {}", dialect.type_name(data_type), dialect.text(text)),
        _ => format!("CAST({} AS {})", dialect.text(text), dialect.type_name(data_type)),
    }
}
