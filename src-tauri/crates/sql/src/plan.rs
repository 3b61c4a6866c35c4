//! Relations: queries that have not run yet, in no platform's dialect.

use std::path::PathBuf;
use std::sync::Arc;

use tutti_model::{Column, DataType, NumberKind, TableName};

use crate::expr::Traits;
use crate::{Expr, Op};

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Relation {
    pub columns: Arc<[Column]>,
    /// There may be more columns than these.
    pub open: bool,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Body {
    /// The rows that leave a step. The renderer writes them as a CTE.
    Step(Arc<str>),
    /// A CTE of an enclosing [`With`].
    Named(String),
    Table {
        name: Arc<TableName>,
        is_view: bool,
    },
    Files(Arc<FileScan>),
    /// Batches that arrive under this name while the statement runs. They can be read once.
    Stream(Arc<str>),
    /// A table function of the platform.
    Native(Expr),
    Select(Arc<Select>),
    Set(Arc<SetOperation>),
    With(Arc<With>),
    Expansion(Arc<crate::Expansion>),
    /// The rows of a step that has an error.
    Unknown,
}

/// Files that DuckDB can read as they are.
#[derive(Debug, PartialEq, Hash)]
pub enum FileScan {
    Parquet {
        paths: Vec<PathBuf>,
        with_file_name: bool,
    },
    /// UTF-8, one header line, `\n` or `\r\n`, and every value in its type's canonical spelling.
    Csv {
        paths: Vec<PathBuf>,
        delimiter: char,
        crlf: bool,
        longest_row: usize,
    },
}

impl FileScan {
    /// The column that `with_file_name` adds.
    pub const FILE_NAME: &str = "tutti file name";
}

/// A relation under the name by which a query refers to it.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Source {
    pub alias: Arc<str>,
    pub relation: Relation,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Output {
    pub name: String,
    pub expr: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Cross,
    Semi,
    Anti,
    /// Each earlier row with its nearest match, by the condition's one inequality.
    AsOf,
    /// The same, and the earlier rows that have no match.
    AsOfLeft,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Join {
    pub kind: JoinKind,
    pub source: Source,
    pub condition: Option<Expr>,
}

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Select {
    pub distinct: bool,
    /// None stands for every column of `from`.
    pub outputs: Vec<Output>,
    /// Every column of `from` comes before the outputs.
    pub keeps_all: bool,
    pub from: Option<Source>,
    pub joins: Vec<Join>,
    pub filter: Option<Expr>,
    pub group_by: Vec<Expr>,
    /// Several groupings at once, each as positions in `group_by`.
    pub grouping_sets: Vec<Vec<usize>>,
    pub having: Option<Expr>,
    pub order_by: Vec<Expr>,
    pub limit: Option<u64>,
    pub offset: Option<u64>,
    /// The platform must not merge it into the query that reads it.
    pub is_fenced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SetKind {
    Union,
    Except,
    Intersect,
}

/// Its parts have the same columns, in the same order and of the same types.
#[derive(Debug, PartialEq, Hash)]
pub struct SetOperation {
    pub kind: SetKind,
    pub all: bool,
    pub parts: Vec<Relation>,
}

#[derive(Debug, PartialEq, Hash)]
pub struct With {
    pub recursive: bool,
    pub named: Vec<(String, Relation)>,
    pub body: Relation,
}

impl JoinKind {
    /// Whether the joined source's columns can be used afterwards.
    pub fn adds_columns(self) -> bool {
        !matches!(self, JoinKind::Semi | JoinKind::Anti)
    }
}

impl Relation {
    pub fn new(columns: impl Into<Arc<[Column]>>, body: Body) -> Relation {
        Relation { columns: columns.into(), open: false, body }
    }

    pub fn unknown() -> Relation {
        Relation { columns: Arc::new([]), open: true, body: Body::Unknown }
    }

    /// What leaves a step that gives no rows.
    pub fn nothing() -> Relation {
        Relation { open: false, ..Relation::unknown() }
    }

    pub fn table(name: TableName, columns: impl Into<Arc<[Column]>>) -> Relation {
        Relation::new(columns, Body::Table { name: Arc::new(name), is_view: false })
    }

    pub fn set(kind: SetKind, all: bool, parts: Vec<Relation>) -> Relation {
        let Some(first) = parts.first() else { return Relation::unknown() };
        let columns = first.columns.iter().enumerate().map(|(index, column)| {
            let all = || parts.iter().filter_map(move |part| part.columns.get(index));
            Column {
                blank: parts.iter().all(|part| part.columns.get(index).is_some_and(|column| column.blank)),
                inferred: all().any(|column| column.inferred),
                number: all().map(|column| column.number).find(|kind| *kind != NumberKind::Exact).unwrap_or_default(),
                restore: column.restore.clone().filter(|_| all().all(|other| other.restore == column.restore)),
                ..column.clone()
            }
        });
        Relation {
            columns: columns.collect(),
            open: parts.iter().any(|part| part.open),
            body: Body::Set(Arc::new(SetOperation { kind, all, parts })),
        }
    }

    pub fn with_body(&self, body: Body) -> Relation {
        Relation { body, ..self.clone() }
    }

    pub fn aliased(&self, alias: &str) -> Source {
        Source { alias: alias.into(), relation: self.clone() }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Whether each row follows from one row of its input alone, so that a sample of the input gives true rows.
    pub fn is_row_by_row(&self) -> bool {
        let select = match &self.body {
            Body::Select(select) => select,
            Body::Expansion(expansion) => return expansion.rows.is_row_by_row(),
            other => return !matches!(other, Body::Set(_) | Body::With(_)),
        };
        let mut exprs = select.outputs.iter().map(|output| &output.expr).chain(&select.filter);
        !select.summarises()
            && select.joins.is_empty()
            && select.order_by.is_empty()
            && exprs.all(|expr| !expr.has_window && !expr.has_subquery)
            && select.from.iter().all(|from| from.relation.is_row_by_row())
    }

    /// If these are all the rows of a table, unchanged: that table, and its column for each of these.
    pub(crate) fn copied_columns(&self, steps: &dyn Fn(&str) -> Option<Relation>) -> Option<(TableName, Vec<Column>)> {
        let select = match &self.body {
            _ if self.open => return None,
            Body::Table { name, is_view: false } => return Some(((**name).clone(), self.columns.to_vec())),
            Body::Step(id) => return steps(id).filter(|rows| rows.names().eq(self.names()))?.copied_columns(steps),
            Body::Select(select) => select,
            _ => return None,
        };
        let from = select.from.as_ref()?;
        (**select == from.select(select.outputs.clone())).then_some(())?;
        let (table, columns) = from.relation.copied_columns(steps)?;
        let picked = |output: &Output| {
            let Op::Column { name, .. } = &output.expr.op else { return None };
            from.relation.names().position(|own| own == name).map(|position| columns[position].clone())
        };
        let picked =
            if select.outputs.is_empty() { Some(columns.clone()) } else { select.outputs.iter().map(picked).collect() };
        Some((table, picked.filter(|picked: &Vec<Column>| picked.len() == self.columns.len())?))
    }

    /// Whether this only names stored data, so that reading it twice costs no more than copying it.
    pub fn is_stored(&self) -> bool {
        match &self.body {
            Body::Table { is_view, .. } => !is_view,
            Body::Files(scan) => matches!(**scan, FileScan::Parquet { .. }),
            _ => false,
        }
    }
}

impl Source {
    pub fn column_at(&self, index: usize) -> Expr {
        self.read(&self.relation.columns[index])
    }

    /// The column with exactly this name; one of unknown type if it is not listed.
    pub fn column(&self, name: &str) -> Expr {
        match self.relation.columns.iter().find(|column| column.name == name) {
            Some(column) => self.read(column),
            None => self.read(&Column::new(name, None)),
        }
    }

    pub fn columns(&self, names: &[String]) -> Vec<Expr> {
        names.iter().map(|name| self.column(name)).collect()
    }

    fn read(&self, column: &Column) -> Expr {
        let op = Op::Column { source: self.alias.clone(), name: column.name.clone() };
        Expr::with_traits(op, Vec::new(), column.data_type, Traits::of(column))
    }

    /// Every column, passed on as it is.
    pub fn outputs(&self) -> Vec<Output> {
        self.relation.columns.iter().map(|column| Output::new(&column.name, self.read(column))).collect()
    }

    pub fn outputs_named(&self, names: &[String]) -> Vec<Output> {
        names.iter().map(|name| Output::new(name, self.column(name))).collect()
    }

    pub fn select(&self, outputs: Vec<Output>) -> Select {
        Select { outputs, from: Some(self.clone()), ..Select::default() }
    }

    pub fn select_all(&self) -> Select {
        self.select(Vec::new())
    }
}

impl Output {
    pub fn new(name: impl Into<String>, expr: Expr) -> Output {
        Output { name: name.into(), expr }
    }
}

impl Select {
    pub fn join(mut self, kind: JoinKind, source: &Source, condition: Expr) -> Select {
        self.joins.push(Join { kind, source: source.clone(), condition: Some(condition) });
        self
    }

    pub fn filter(mut self, condition: Expr) -> Select {
        self.filter = Some(Expr::all(self.filter.into_iter().chain([condition])));
        self
    }

    pub fn group_by(self, group_by: Vec<Expr>) -> Select {
        Select { group_by, ..self }
    }

    pub fn limit(self, limit: u64) -> Select {
        Select { limit: Some(limit), ..self }
    }

    pub fn summarises(&self) -> bool {
        self.distinct || self.is_grouped()
    }

    /// It makes groups, or one row of all.
    pub fn is_grouped(&self) -> bool {
        !self.group_by.is_empty()
            || !self.grouping_sets.is_empty()
            || self.having.is_some()
            || self.results().any(|result| result.has_aggregate)
    }

    pub(crate) fn is_limited(&self) -> bool {
        self.limit.is_some() || self.offset.is_some()
    }

    pub fn finish(mut self) -> Relation {
        if let (Some(from), []) = (&self.from, self.outputs.as_slice()) {
            let Relation { columns, open, .. } = from.relation.clone();
            return Relation { columns, open, body: Body::Select(Arc::new(self)) };
        }
        let kept = self.from.as_ref().filter(|_| self.keeps_all).map(|from| from.relation.clone());
        let columns = (self.outputs.iter_mut()).map(|Output { name, expr }| {
            let blank = expr.is_blank();
            // A bare NULL has no type, and platforms disagree on the one that it gets.
            if blank && expr.data_type.is_none() {
                *expr = Expr::null(DataType::TEXT);
            }
            let Traits { key, inferred, number, restore, .. } = expr.traits.clone();
            Column { name: name.clone(), data_type: expr.data_type, key, blank, inferred, number, restore }
        });
        let columns = kept.iter().flat_map(|kept| kept.columns.iter().cloned()).chain(columns).collect();
        Relation { columns, open: kept.is_some_and(|kept| kept.open), body: Body::Select(Arc::new(self)) }
    }
}
