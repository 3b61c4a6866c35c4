//! Rows of another system that have not been read yet, and the queries that read them.

mod activity;
mod changes;
mod fields;
mod mark;
pub mod web;

pub use activity::{Clock, Visibility};
pub use changes::{Changes, LogPart};
pub use fields::{Fields, Since};
pub use mark::{Lookback, Mark, decimal_text};

/// The native type of SQL Server's `timestamp`, which is a counter.
pub const ROW_VERSION: &str = "rowversion";

use tutti_model::sql_text::{Nested, nest_for_sql_server};
use tutti_model::{Column, DataType, TableName};

use crate::staging::Staging;
use crate::{Table, TableColumn, Vendor};

/// What `$EXTRACT_CONDITION` becomes until the condition is known.
pub const CONDITION_SLOT: &str = "tutti_extract_condition";

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Table(TableName),
    /// `typed` is what the user wrote, by which its columns are remembered.
    Query {
        sql: String,
        typed: String,
    },
    /// Those of a collection that pass a filter.
    Documents {
        collection: String,
        filter: serde_json::Value,
        typed: String,
    },
    Web(std::sync::Arc<web::WebRequest>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Partitioning {
    #[default]
    Automatic,
    /// Cut wherever that is quickest.
    Sized(PieceSize),
    Column {
        column: String,
        size: PieceSize,
        reference: Option<TableName>,
    },
    Conditions(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PieceSize {
    Rows(u64),
    Count(u32),
}

impl PieceSize {
    pub fn pieces(self, all_rows: u64) -> u32 {
        match self {
            PieceSize::Rows(rows) => all_rows.div_ceil(rows.max(1)).min(tutti_model::limits::PARTITIONS.into()) as u32,
            PieceSize::Count(count) => count,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Delta {
    pub column: String,
    pub lookback: Option<Lookback>,
}

/// What is done to one text column on the way.
#[derive(Clone, Debug, PartialEq)]
pub enum Cleaning {
    Strip(Vec<char>),
    /// Values of digits alone get zeros in front, up to this length.
    Pad(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Extraction {
    pub connection: String,
    pub vendor: Vendor,
    pub origin: Origin,
    /// Every column of the origin, in the source's own types.
    pub described: Table,
    /// Those that are read.
    pub columns: Vec<Column>,
    /// A condition in the source's own SQL.
    pub filter: Option<String>,
    pub delta: Option<Delta>,
    /// Only rows whose delta is NULL, or at least this. A few earlier ones may come too.
    pub since: Option<Mark>,
    /// Also the rows of transactions that are still open. See [`Visibility::UncommittedRows`].
    pub uncommitted: bool,
    /// A load takes only the rows that the source's log names.
    pub follows_log: bool,
    /// The step that fails at nanoseconds, if one does. What only shows, measures or compares rows cuts them.
    pub refuses_nanoseconds: Option<String>,
    pub partitioning: Partitioning,
    pub threads: usize,
    pub cleanings: Vec<(String, Cleaning)>,
    pub staging: Staging,
}

impl Origin {
    /// The origin as it stands in a `FROM`, with this in the place of `$EXTRACT_CONDITION`.
    fn nested(&self, vendor: Vendor, condition: &str) -> Nested {
        let plain = |inner: String| Nested { before: String::new(), inner, after: String::new() };
        match self {
            Origin::Table(name) => plain(vendor.table(name)),
            Origin::Documents { .. } | Origin::Web(_) => plain(self.select_all(vendor)),
            Origin::Query { sql, .. } => {
                let sql = sql.replace(CONDITION_SLOT, &format!("({condition})"));
                let query = if vendor == Vendor::SqlServer { nest_for_sql_server(&sql) } else { plain(sql) };
                let (keyword, alias) = (if vendor.is_bridged() { "" } else { "AS " }, vendor.quote("source"));
                Nested { inner: format!("(\n{}\n) {keyword}{alias}", query.inner), ..query }
            }
        }
    }

    pub fn select_all(&self, vendor: Vendor) -> String {
        match self {
            Origin::Table(name) => format!("SELECT * FROM {}", vendor.table(name)),
            Origin::Query { sql, .. } => sql.replace(CONDITION_SLOT, "(1 = 1)"),
            Origin::Documents { collection, filter, .. } => {
                serde_json::json!({"collection": collection, "filter": filter}).to_string()
            }
            Origin::Web(request) => request.summary(),
        }
    }

    pub fn has_slot(&self) -> bool {
        matches!(self, Origin::Query { sql, .. } if sql.contains(CONDITION_SLOT))
    }
}

/// Where a query's conditions go.
#[derive(Clone, Debug, Default)]
pub struct Conditions {
    /// In the place of `$EXTRACT_CONDITION`.
    pub inner: Vec<String>,
    pub outer: Vec<String>,
}

fn all(conditions: &[String]) -> String {
    match conditions {
        [] => "1 = 1".into(),
        [only] => only.clone(),
        _ => conditions.iter().map(|condition| format!("({condition})")).collect::<Vec<_>>().join(" AND "),
    }
}

/// SQL that a user typed, which may end in a comment.
pub fn enclosed(typed: &str) -> String {
    format!("({typed}{})", if typed.contains(['-', '#']) { "\n" } else { "" })
}

impl Extraction {
    /// Every row and column of what was described.
    pub fn of(connection: &str, vendor: Vendor, origin: Origin, described: Table) -> Extraction {
        Extraction {
            connection: connection.to_owned(),
            vendor,
            origin: if let Origin::Table(_) = origin { Origin::Table(described.name.clone()) } else { origin },
            columns: described.columns.iter().map(TableColumn::column).collect(),
            described,
            filter: None,
            delta: None,
            since: None,
            uncommitted: false,
            follows_log: false,
            refuses_nanoseconds: None,
            partitioning: Partitioning::Automatic,
            threads: 1,
            cleanings: Vec::new(),
            staging: Staging::default(),
        }
    }

    /// The same rows with only these columns.
    pub fn narrowed(&self, names: &[String]) -> Extraction {
        let column = |name: &String| self.columns.iter().find(|column| column.name == *name).cloned();
        let delta = self.delta.clone().filter(|_| self.since.is_some());
        Extraction { columns: names.iter().filter_map(column).collect(), delta, ..self.clone() }
    }

    /// None if one of its columns is not read.
    pub fn primary_key(&self) -> Vec<String> {
        let keys = self.described.primary_key();
        let is_read = keys.iter().all(|key| self.columns.iter().any(|column| column.name == *key));
        if is_read { keys } else { Vec::new() }
    }

    /// Whether the source itself keeps two rows from agreeing in these columns.
    pub fn is_unique_in(&self, names: &[String]) -> bool {
        let mut keys = self.described.columns.iter().filter(|column| column.flags.key).peekable();
        // A date that does not exist arrives as NULL, and in SQLite 1 and '1' are two keys.
        let arrives_as_it_is = |key: &TableColumn| {
            key.data_type.is_some_and(|kind| kind.is_integer() || (self.vendor != Vendor::Sqlite && !kind.is_dated()))
                && self.cleanings.iter().all(|(name, _)| *name != key.name)
        };
        // A source with no snapshots may give a row again that has changed meanwhile.
        self.vendor.has_sql()
            && keys.peek().is_some()
            && !self.described.has_trait(Table::LOOSE_KEY)
            && keys.all(|key| names.contains(&key.name) && arrives_as_it_is(key))
    }

    /// A column, as the source's SQL names it.
    pub fn quote(&self, name: &str) -> String {
        self.vendor.quote(self.described.stored_name(name))
    }

    /// A column's value, in Tutti's type.
    pub fn value(&self, name: &str) -> String {
        let (quoted, read) = (self.quote(name), self.described.column(name).and_then(|c| c.read.as_ref()));
        read.map_or(quoted.clone(), |read| read.replace("{0}", &quoted))
    }

    /// Outputs are named by their position, because on ClickHouse an output's name hides the column.
    pub fn select(&self, values: impl IntoIterator<Item = String>, conditions: &Conditions) -> String {
        let values = values.into_iter().enumerate().map(|(index, value)| format!("{value} AS tutti_{index}"));
        let (values, Nested { before, inner, after }) =
            (values.collect::<Vec<_>>().join(", "), self.origin.nested(self.vendor, &all(&conditions.inner)));
        let outer: Vec<String> =
            self.filter.iter().map(|filter| enclosed(filter)).chain(conditions.outer.clone()).collect();
        let filter = if outer.is_empty() { String::new() } else { format!("\nWHERE {}", all(&outer)) };
        format!("{before}SELECT {values}\nFROM {inner}{filter}{after}")
    }

    pub fn query(&self, conditions: &Conditions) -> String {
        if !self.vendor.has_sql() {
            return self.summary();
        }
        // Not every query of an unknown database can stand inside another.
        let is_as_typed = self.filter.is_none()
            && conditions.inner.is_empty()
            && conditions.outer.is_empty()
            && self.columns.len() == self.described.columns.len()
            && self.described.columns.iter().all(|column| column.read.is_none());
        if is_as_typed && self.vendor.is_bridged() && matches!(self.origin, Origin::Query { .. }) {
            return self.origin.select_all(self.vendor);
        }
        let sql = self.select(self.columns.iter().map(|column| self.value(&column.name)), conditions);
        if self.vendor != Vendor::CLICKHOUSE {
            return sql;
        }
        let named = |(index, column): (usize, &Column)| format!("tutti_{index} AS {}", self.vendor.quote(&column.name));
        format!(
            "SELECT {}\nFROM (\n{sql}\n)",
            self.columns.iter().enumerate().map(named).collect::<Vec<_>>().join(", ")
        )
    }

    /// The query with no delta and no partitions.
    pub fn select_every_row(&self) -> String {
        self.query(&Conditions::default())
    }

    pub fn delta_type(&self) -> Option<DataType> {
        self.described.column(&self.delta.as_ref()?.column)?.data_type
    }

    /// Keeps a watermark below the row versions of transactions that are still open.
    pub fn delta_ceiling(&self) -> Option<String> {
        let column = self.described.column(&self.delta.as_ref()?.column)?;
        (column.native.as_deref() == Some(ROW_VERSION))
            .then(|| format!("{} < MIN_ACTIVE_ROWVERSION()", self.quote(&column.name)))
    }

    /// The condition for [`Extraction::since`]. It lets an index work where the source's order is Tutti's.
    pub fn delta_condition(&self) -> Option<String> {
        let (name, mark) = (&self.delta.as_ref()?.column, self.since.as_ref()?);
        let (column, bound) = (self.quote(name), self.vendor.literal(&mark.text, mark.data_type));
        let native = self.described.column(name).and_then(|column| column.native.as_deref()).unwrap_or_default();
        let is_later = match (self.vendor, mark.data_type) {
            // Its order of text is not known.
            (vendor, DataType::Varchar(_)) if vendor.is_bridged() => return None,
            (_, DataType::BigInt) if native == ROW_VERSION => {
                format!("{column} >= CAST(CAST({bound} AS BIGINT) AS BINARY(8))")
            }
            // Its .007 is compared as .00666…
            (Vendor::SqlServer, DataType::Timestamp) => format!("{column} >= DATEADD(millisecond, -4, {bound})"),
            // Beside a timestamp, a DATE's index would not be used.
            (Vendor::Oracle, DataType::Timestamp) if native == "date" => {
                format!("{column} >= TO_DATE('{}', 'YYYY-MM-DD HH24:MI:SS')", mark.text.get(..19)?)
            }
            (Vendor::POSTGRES, DataType::Varchar(_)) => format!("{} COLLATE \"C\" >= {bound}", self.value(name)),
            (Vendor::MySql, DataType::Varchar(_)) => {
                format!("CAST(CONVERT({column} USING utf8mb4) AS BINARY) >= CAST({bound} AS BINARY)")
            }
            (Vendor::Sqlite, DataType::Varchar(_)) => format!("CAST({column} AS TEXT) COLLATE BINARY >= {bound}"),
            (_, DataType::Varchar(_)) => format!("{} >= {bound}", self.value(name)),
            // A date that does not exist arrives as NULL.
            (Vendor::MySql, dated) if dated.is_dated() => {
                return Some(format!("{column} >= {bound} OR ({column} + INTERVAL 0 DAY) IS NULL"));
            }
            // Its dates are text in several spellings, which it reads to the millisecond.
            (Vendor::Sqlite, dated) if dated.is_dated() => {
                return Some(format!("coalesce(julianday({column}) >= julianday({bound}) - 1e-6, 1)"));
            }
            (Vendor::Sqlite, DataType::Decimal(..)) => {
                format!("CAST({column} AS REAL) >= {bound} - abs({bound}) * 1e-14")
            }
            (Vendor::CLICKHOUSE, _) | (Vendor::POSTGRES, DataType::Decimal(..)) => {
                format!("{} >= {bound}", self.value(name))
            }
            _ => format!("{column} >= {bound}"),
        };
        // On ClickHouse a NaN is not even greater than a number.
        let is_nan =
            (self.vendor == Vendor::CLICKHOUSE && mark.data_type.is_float()).then(|| format!(" OR isNaN({column})"));
        Some(format!("{is_later} OR {column} IS NULL{}", is_nan.unwrap_or_default()))
    }

    /// Conditions that take every row once, whatever the bounds: the first and last are open, and one has NULL.
    pub fn ranges(&self, column: &str, bounds: &[Mark]) -> Vec<String> {
        let column = self.quote(column);
        let bounds: Vec<String> = bounds.iter().map(|mark| self.vendor.literal(&mark.text, mark.data_type)).collect();
        let Some((first, last)) = bounds.first().zip(bounds.last()) else { return Vec::new() };
        let between = bounds.windows(2).map(|pair| format!("{column} >= {} AND {column} < {}", pair[0], pair[1]));
        [format!("{column} < {first} OR {column} IS NULL")]
            .into_iter()
            .chain(between)
            .chain([format!("{column} >= {last}")])
            .collect()
    }
}
