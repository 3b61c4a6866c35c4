//! A table as its platform describes it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tutti_model::{Column, DataType, Problem, TableName, names};

use crate::convert::Place;
use crate::{Body, Expr, Output, Relation};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// As the platform spells it, with its schema.
    pub name: TableName,
    pub kind: TableKind,
    pub columns: Vec<TableColumn>,
    pub schema_exists: bool,
    /// What limits how the platform can write it; see each dialect.
    #[serde(default)]
    pub traits: Vec<String>,
    /// The foreign keys that lead to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<Reference>,
}

/// A foreign key, as the table that it leads to sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// The table that has the key.
    pub from: TableName,
    /// Each of that table's columns, with the one that it refers to.
    pub columns: Vec<(String, String)>,
}

impl Reference {
    /// From a catalog's rows, in the order of each key's columns: its name, a schema, a table, a column and its target.
    pub fn all(rows: &[Vec<String>]) -> Vec<Reference> {
        let reference = |rows: &[Vec<String>]| Reference {
            from: TableName::new(Some(rows[0][1].as_str()).filter(|schema| !schema.is_empty()), &rows[0][2]),
            columns: rows.iter().map(|row| (row[3].clone(), row[4].clone())).collect(),
        };
        rows.chunk_by(|a, b| a[..3] == b[..3]).map(reference).collect()
    }

    pub fn referenced(&self) -> Vec<String> {
        self.columns.iter().map(|(_, referenced)| referenced.clone()).collect()
    }

    /// `key` is the row's, as it is shown.
    pub fn refusal(&self, table: &TableName, key: &str) -> Problem {
        Problem::error(format!(
            "The write would remove {key} from {table}, and rows of {} refer to it. Nothing was written.",
            self.from
        ))
        .cure(format!("Keep that row in the input, or first remove the rows of {} that refer to it.", self.from))
        .outside()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TableKind {
    Table,
    View,
    Missing,
    /// The platform could not be asked.
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TableColumn {
    pub name: String,
    /// `None` for a number with no declared size, whose values decide its type.
    pub data_type: Option<DataType>,
    /// The type as its database spells it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native: Option<String>,
    /// The name by which SQL reaches it, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored_name: Option<String>,
    /// Turns the platform's own type into `data_type`, where they differ. `{0}` is the column.
    pub read: Option<String>,
    /// If its times may have nanoseconds: the `read` that cuts them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut: Option<String>,
    /// The reverse of `read`.
    pub write: Option<String>,
    /// The platform's own type holds fewer values than `data_type`, so `write` may change one.
    #[serde(default)]
    pub is_narrower: bool,
    /// The sequence that numbers it, if that has to be moved past the values that are given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sequence: Option<String>,
    #[serde(default)]
    pub flags: ColumnFlags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ColumnFlags {
    pub key: bool,
    pub cluster: bool,
    pub dist: bool,
    pub sort: bool,
    /// Its place among the columns that have `cluster`, where that is not the table's order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank: Option<u16>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partition: bool,
    /// Writes match rows by it. A platform that must sort a table by something takes these.
    #[serde(skip)]
    pub matched: bool,
    /// Numbered on insert.
    pub identity: bool,
    /// Computed by the platform, and never written.
    pub generated: bool,
    /// The platform has a value for it, where a write has none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_default: bool,
    /// An identity column that takes a given value on insert only.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub always: bool,
    /// Its values decide its type, so that may have to grow.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inferred: bool,
    /// It has had no value yet, so its type is a guess.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub blank: bool,
}

impl TableColumn {
    pub fn new(name: &str, data_type: impl Into<Option<DataType>>) -> TableColumn {
        TableColumn { name: name.to_owned(), data_type: data_type.into(), ..TableColumn::default() }
    }

    pub fn declared_as(self, native: &str) -> TableColumn {
        TableColumn { native: Some(native.to_owned()), ..self }
    }

    pub fn cut_nanoseconds(&mut self) {
        self.read = self.cut.take().or(self.read.take());
    }

    pub fn stored_name(&self) -> &str {
        self.stored_name.as_ref().unwrap_or(&self.name)
    }

    /// Those that rows are sorted by, in order.
    pub(crate) fn sorting(columns: &[TableColumn]) -> impl Iterator<Item = &TableColumn> {
        let later =
            columns.iter().filter(|column| column.flags.sort && !column.flags.cluster && !column.flags.partition);
        TableColumn::clustering(columns).chain(later)
    }

    /// Those that keep rows together, in order. A platform that has no partitions starts with their columns.
    pub(crate) fn clustering(columns: &[TableColumn]) -> impl Iterator<Item = &TableColumn> {
        let mut found = Vec::from_iter(columns.iter().filter(|column| column.flags.cluster || column.flags.partition));
        found.sort_by_key(|column| column.flags.rank);
        found.into_iter()
    }

    /// Its type as users know it.
    pub fn shown_type(&self) -> Option<String> {
        self.native.clone().or(self.data_type.map(String::from))
    }

    pub fn column(&self) -> Column {
        Column { key: self.flags.key, blank: self.flags.blank, ..Column::new(&self.name, self.data_type) }
    }

    /// A stored value, as Tutti's type.
    pub fn reading(&self, value: Expr) -> Expr {
        self.read.iter().fold(value, |value, read| Expr::native(read, vec![value], self.data_type))
    }

    /// A value of Tutti's type, as it is stored.
    pub fn writing(&self, value: Expr) -> Expr {
        let Some(write) = &self.write else { return value };
        let stored = Expr::native(write, vec![value.clone()], self.data_type);
        if !self.is_narrower {
            return stored;
        }
        let is_changed = Expr::test("differs", [self.reading(stored.clone()), value.clone()]);
        let place = Place { step: "", column: Some(&self.name) };
        place.check(stored, is_changed, &value, "cannot be stored in the column's own type without changing it", false)
    }

    /// `stored`, which has these columns, with each in Tutti's type.
    pub fn read_all(columns: &[TableColumn], stored: Body, alias: &str) -> Relation {
        // Files are read by DuckDB, whatever the job's platform is.
        let is_platforms = !matches!(stored, Body::Files(_));
        let restorable = |column: &TableColumn| {
            let restore = column.write.as_deref().filter(|_| is_platforms && column.read.is_some());
            Column { restore: restore.map(Arc::from), ..column.column() }
        };
        let stored = Relation::new(columns.iter().map(restorable).collect::<Vec<_>>(), stored);
        if columns.iter().all(|column| column.read.is_none() && column.stored_name.is_none()) {
            return stored;
        }
        let as_stored = |column: &TableColumn| Column { name: column.stored_name().to_owned(), ..column.column() };
        let source = Relation { columns: columns.iter().map(as_stored).collect(), ..stored.clone() }.aliased(alias);
        let outputs = (columns.iter().enumerate())
            .map(|(index, column)| Output::new(&column.name, column.reading(source.column_at(index))));
        stored.with_body(source.select(outputs.collect()).finish().body)
    }
}

impl Table {
    /// In [`Table::traits`]: two rows may still share its primary key, as NULLs or in tables that inherit from it.
    pub const LOOSE_KEY: &str = "loose_key";

    pub fn new(name: TableName, kind: TableKind) -> Table {
        Table { name, kind, columns: Vec::new(), schema_exists: false, traits: Vec::new(), references: Vec::new() }
    }

    pub fn exists(&self) -> bool {
        matches!(self.kind, TableKind::Table | TableKind::View)
    }

    pub fn has_trait(&self, name: &str) -> bool {
        self.traits.iter().any(|held| held == name)
    }

    pub fn primary_key(&self) -> Vec<String> {
        self.columns.iter().filter(|column| column.flags.key).map(|key| key.name.clone()).collect()
    }

    /// The foreign keys of other tables that lead to it.
    pub fn outer_references(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(|reference| !reference.from.may_be(&self.name))
    }

    pub fn refers_to_itself(&self) -> bool {
        self.outer_references().count() < self.references.len()
    }

    /// The columns by which a row that others refer to is known again: of `given`, the primary key and a foreign key's
    /// target, the first that is all `written`. Or else every column that is.
    pub fn identifying(&self, given: &[String], written: &[String]) -> Vec<String> {
        let candidates =
            [given.to_vec(), self.primary_key()].into_iter().chain(self.references.iter().map(Reference::referenced));
        let mut whole = candidates.filter(|keys| !keys.is_empty() && keys.iter().all(|key| written.contains(key)));
        whole.next().unwrap_or(written.to_vec())
    }

    pub fn is_generated(&self, name: &str) -> bool {
        self.column(name).is_some_and(|column| column.flags.generated)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|column| column.name.as_str())
    }

    pub fn column(&self, name: &str) -> Option<&TableColumn> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// The name by which SQL reaches a column.
    pub fn stored_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.column(name).map_or(name, TableColumn::stored_name)
    }

    /// Widens its inferred columns to hold these too, which go by their stored names, and adds the others if it `may_add`.
    pub fn outgrow(&mut self, others: impl IntoIterator<Item = Column>, may_add: bool) {
        for Column { name, data_type, .. } in others {
            match self.columns.iter_mut().find(|own| own.stored_name() == name) {
                Some(own) if own.flags.inferred => {
                    own.data_type = own.data_type.into_iter().chain(data_type).reduce(DataType::or_wider)
                }
                None if may_add => {
                    // Few platforms tell names apart by their case.
                    let shown = names::unique(if name.is_empty() { "_" } else { &name }, |new| {
                        self.names().any(|old| names::same_ignoring_case(old, new))
                    });
                    let flags = ColumnFlags { inferred: true, ..ColumnFlags::default() };
                    self.columns.push(TableColumn {
                        stored_name: (shown != name).then_some(name),
                        flags,
                        ..TableColumn::new(&shown, data_type)
                    });
                }
                _ => {}
            }
        }
    }

    pub(crate) fn body(&self) -> Body {
        Body::Table { name: Arc::new(self.name.clone()), is_view: self.kind == TableKind::View }
    }

    /// The table's content.
    pub fn relation(&self) -> Relation {
        Relation { open: self.columns.is_empty(), ..TableColumn::read_all(&self.columns, self.body(), "stored") }
    }
}
