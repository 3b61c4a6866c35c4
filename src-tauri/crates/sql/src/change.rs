//! The one description of a write. Each dialect knows how to publish it all at once.

use tutti_model::{Column, DataType, names};

use crate::convert::{Place, widen};
use crate::{Expr, JoinKind, Output, Relation, Select, SetKind, Source, Table, TableColumn};

/// Rows are removed, then updated, then inserted. Every relation has the target's names and types.
#[derive(Clone, Debug)]
pub struct Change {
    /// With the columns that it has afterwards. One that does not exist is created.
    pub table: Table,
    /// The columns that it has now, if it gains, loses or retypes some. The others stay as they are.
    pub old_columns: Option<Vec<TableColumn>>,
    pub remove: Removal,
    /// Rows with these keys take the other columns from here. No key occurs twice.
    pub update: Option<KeyedRows>,
    /// Each of the update's keys is known to have just one row in the table.
    pub updates_single_rows: bool,
    /// Columns that it lacks get their defaults.
    pub insert: Option<Relation>,
}

#[derive(Clone, Debug)]
pub enum Removal {
    Nothing,
    Everything,
    Matching(KeyedRows),
    /// Every row goes, and the table changes its columns from these.
    Columns(Vec<TableColumn>),
}

#[derive(Clone, Debug)]
pub struct KeyedRows {
    pub rows: Relation,
    pub keys: Vec<String>,
    /// A NULL key equals a NULL key. Plain equality is faster, and is used when there is none.
    pub has_null_keys: bool,
}

/// A write to a database that is no platform. Its rows travel there in batches.
pub struct RowWrite {
    pub connection: String,
    /// One that does not exist is created.
    pub table: Table,
    /// On the job's platform, in the table's names and types.
    pub rows: Relation,
    pub truncate: bool,
    /// No key occurs twice.
    pub keys: Vec<String>,
    pub batch_rows: usize,
}

impl RowWrite {
    /// Those of a table that is created for it.
    pub fn new_columns(&self) -> Vec<Column> {
        let column = |column: &TableColumn| Column { key: self.keys.contains(&column.name), ..column.column() };
        self.table.columns.iter().map(column).collect()
    }

    /// A table that others refer to is replaced by its difference, so that the rows which stay are never deleted.
    pub fn merges(&self) -> bool {
        self.table.exists()
            && !self.keys.is_empty()
            && (!self.truncate || self.table.outer_references().next().is_some())
    }
}

/// For a column and a value: the condition under which the platform would store another value, and what to say then.
pub(crate) type Misfit<'a> = &'a dyn Fn(&TableColumn, &Expr) -> Option<(Expr, String)>;

impl KeyedRows {
    pub fn equal(&self, left: Expr, right: Expr) -> Expr {
        Expr::test(if self.has_null_keys { "same_key" } else { "=" }, [left, right])
    }

    pub fn matching(&self, left: &Source, right: &Source) -> Expr {
        Expr::all(self.keys.iter().map(|key| self.equal(left.column(key), right.column(key))))
    }

    pub fn is_key(&self, name: &str) -> bool {
        self.keys.iter().any(|key| key == name)
    }
}

impl Change {
    /// One that changes no row.
    pub fn keep(table: &Table) -> Change {
        Change {
            table: table.clone(),
            old_columns: None,
            remove: Removal::Nothing,
            update: None,
            updates_single_rows: false,
            insert: None,
        }
    }

    pub fn append(table: &Table, rows: Relation) -> Change {
        Change { insert: Some(rows), ..Change::keep(table) }
    }

    pub fn replace(table: &Table, rows: Relation) -> Change {
        Change { remove: Removal::Everything, ..Change::append(table, rows) }
    }

    pub fn keeps_rows(&self) -> bool {
        self.table.exists() && matches!(self.remove, Removal::Nothing | Removal::Matching(_))
    }

    pub fn changes_columns(&self) -> bool {
        self.old_columns.is_some() || matches!(self.remove, Removal::Columns(_))
    }

    pub fn only_appends(&self) -> bool {
        matches!(self.remove, Removal::Nothing) && self.update.is_none()
    }

    /// The table as it is now.
    pub fn old_table(&self) -> Table {
        let reshaped = if let Removal::Columns(old) = &self.remove { Some(old) } else { None };
        let columns = reshaped.or(self.old_columns.as_ref()).unwrap_or(&self.table.columns);
        Table { columns: columns.clone(), ..self.table.clone() }
    }

    /// The same change without the values that the platform computes itself.
    pub fn without_generated(&self) -> Change {
        let update = self
            .update
            .as_ref()
            .map(|update| KeyedRows { rows: writable(&self.table, &update.rows, &update.keys), ..update.clone() });
        Change {
            update: update.filter(|update| update.rows.names().any(|name| !update.is_key(name))),
            insert: self.insert.as_ref().map(|rows| writable(&self.table, rows, &[])),
            ..self.clone()
        }
    }

    /// The same change, which fails on a misfit.
    pub(crate) fn checked(&self, misfit: Misfit) -> Change {
        let checked = |rows: &Relation| {
            let source = rows.aliased("rows");
            let check = |Output { name, expr }| match self.table.column(&name).and_then(|column| misfit(column, &expr))
            {
                Some((condition, verdict)) => {
                    let place = Place { step: "", column: Some(&name) };
                    Output::new(&name, place.check(expr.clone(), condition, &expr, &verdict, false))
                }
                None => Output { name, expr },
            };
            let outputs: Vec<Output> = source.outputs().into_iter().map(check).collect();
            if outputs == source.outputs() { rows.clone() } else { source.select(outputs).finish() }
        };
        let update = self.update.as_ref().map(|update| KeyedRows { rows: checked(&update.rows), ..update.clone() });
        Change { update, insert: self.insert.as_ref().map(checked), ..self.clone() }
    }

    pub(crate) fn dropped(&self) -> impl Iterator<Item = &TableColumn> {
        self.old_columns.iter().flatten().filter(|old| self.table.column(&old.name).is_none())
    }

    /// The columns that are added or retyped, each with what it was.
    pub(crate) fn grown(&self) -> impl Iterator<Item = (&TableColumn, Option<&TableColumn>)> {
        let pairs = self.old_columns.iter().flat_map(|old| {
            self.table.columns.iter().map(|new| (new, old.iter().find(|column| column.name == new.name)))
        });
        pairs.filter(|(new, old)| old.is_none_or(|old| old.data_type != new.data_type))
    }

    /// The table's rows before the change, in its columns after it.
    pub fn content_before(&self) -> Relation {
        if self.old_columns.is_none() {
            return self.table.relation();
        }
        let old = self.old_table().relation().aliased("narrow");
        let grown = |column: &TableColumn| {
            let is_old = old.relation.names().any(|name| name == column.name);
            let value = if is_old { old.column(&column.name) } else { Expr::null(None) };
            Output::new(&column.name, column.data_type.into_iter().fold(value, widen))
        };
        old.select(self.table.columns.iter().map(grown).collect()).finish()
    }

    /// The old rows that stay, with the update applied to `content`. `written` turns a new value into content.
    pub(crate) fn kept_rows(&self, content: &Relation, written: impl Fn(&str, Expr) -> Expr) -> Option<Relation> {
        if !self.keeps_rows() {
            return None;
        }
        let old = content.aliased("old");
        let matching = |keyed: &KeyedRows, new: &Source| {
            Expr::all(keyed.keys.iter().map(|key| keyed.equal(old.column(key), written(key, new.column(key)))))
        };
        let mut kept = old.select(old.outputs());
        if let Removal::Matching(removed) = &self.remove {
            let source = removed.rows.aliased("removed");
            kept = kept.join(JoinKind::Anti, &source, matching(removed, &source));
        }
        if let Some(update) = &self.update {
            let (rows, mark) = (update.rows.aliased("rows"), unused_name(&update.rows, "is_updated"));
            let marked = [rows.outputs(), vec![Output::new(&mark, Expr::integer(1))]].concat();
            let new = rows.select(marked).finish().aliased("updated");
            for Output { name, expr } in &mut kept.outputs {
                if !update.is_key(name) && update.rows.names().any(|updated| updated == name) {
                    *expr = Expr::choose(new.column(&mark).is_null(), expr.clone(), written(name, new.column(name)));
                }
            }
            kept = kept.join(JoinKind::Left, &new, matching(update, &new));
        }
        Some(kept.finish())
    }

    /// What the table would hold afterwards, without writing it. Defaults show as NULL.
    pub fn outcome(&self) -> Relation {
        let content = self.content_before();
        let inserted = self.insert.as_ref().map(|rows| rows.aliased("inserted"));
        let outputs = content.columns.iter().map(|column| {
            let given = inserted.as_ref().filter(|rows| rows.relation.names().any(|name| name == column.name));
            let absent = || Expr::null(column.data_type.unwrap_or(DataType::Double));
            Output::new(&column.name, given.map_or_else(absent, |rows| rows.column(&column.name)))
        });
        let mut new = Select { outputs: outputs.collect(), from: inserted.clone(), ..Select::default() };
        if inserted.is_none() {
            new = new.filter(Expr::boolean(false));
        }
        let rows = match self.kept_rows(&content, |_, value| value) {
            Some(kept) => Relation::set(SetKind::Union, true, vec![kept, new.finish()]),
            None => new.finish(),
        };
        content.with_body(rows.body)
    }
}

/// The rows without the table's generated columns, but for these keys.
pub fn writable(table: &Table, rows: &Relation, keys: &[String]) -> Relation {
    let (source, is_kept) =
        (rows.aliased("rows"), |name: &str| !table.is_generated(name) || keys.iter().any(|key| key == name));
    if rows.names().all(is_kept) {
        return rows.clone();
    }
    source.select(source.outputs().into_iter().filter(|output| is_kept(&output.name)).collect()).finish()
}

fn unused_name(relation: &Relation, name: &str) -> String {
    names::unique(name, |candidate| relation.names().any(|taken| names::same_ignoring_case(taken, candidate)))
}
