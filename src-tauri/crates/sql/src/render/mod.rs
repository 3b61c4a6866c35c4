//! A plan as SQL text. What differs between platforms is asked of the dialect.

mod expression;
mod select;
mod spelling;

use std::collections::HashSet;
use std::sync::Arc;

use tutti_model::{Problem, TableName, limits};

use self::expression::Piece;
pub(crate) use self::spelling::Spelling;
use crate::lower::Lowering;
use crate::{Body, Dialect, Expr, Relation};

/// Renders relations for one platform.
#[derive(Clone, Copy)]
pub struct Renderer<'a> {
    pub dialect: &'a dyn Dialect,
    /// The relation behind a [`Body::Step`].
    pub steps: &'a dyn Fn(&str) -> Option<Relation>,
    /// Decimals may be computed in fewer bits, which is much faster and fails on large values. Whoever sets this must
    /// send a query that [`Query::may_overflow`] again without it, if that fails.
    pub is_narrow: bool,
}

/// One query, with a CTE for each step that it reads.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub text: String,
    /// The steps in it, each after those that it reads.
    pub steps: Vec<Arc<str>>,
    tables: Vec<Arc<TableName>>,
    /// It reads a view or calls something outside the catalog, and so may read any table.
    is_opaque: bool,
    /// It joins, sorts or summarises.
    pub is_heavy: bool,
    /// It has a `LIMIT` or an `OFFSET`, so the order in which rows come may decide which are taken.
    pub is_limited: bool,
    /// See [`Renderer::is_narrow`].
    pub may_overflow: bool,
    /// It reads batches that come only once.
    pub reads_stream: bool,
}

impl Query {
    /// Its rows come from files or a stream, one after another.
    pub fn only_streams(&self) -> bool {
        !self.is_heavy && !self.is_opaque && self.tables.is_empty()
    }

    /// Those that it names itself.
    pub fn tables(&self) -> impl Iterator<Item = &TableName> {
        self.tables.iter().map(|name| &**name)
    }

    pub fn may_read(&self, table: &TableName) -> bool {
        self.is_opaque || self.tables.iter().any(|read| read.may_be(table))
    }
}

/// The state of one statement while it is written.
struct Writer<'a> {
    dialect: &'a dyn Dialect,
    spelling: Spelling<'a>,
    lowering: Lowering<'a>,
    query: Query,
    ctes: Vec<String>,
    written: HashSet<Arc<str>>,
    /// The aliases in reach, each with its spelling in the SQL.
    aliases: Vec<(Arc<str>, String)>,
    /// The values of the parameters in reach.
    parameters: Vec<Piece>,
    /// The spellings of the aliases that those read, which no source may hide.
    outer_aliases: Vec<String>,
    /// The calls of `random` so far.
    serial: usize,
    /// The CTEs that have been moved up to the statement's own `WITH`.
    lifted: Vec<(String, String)>,
    is_recursive: bool,
    /// How much text has been made, to stop a statement that grows without bound.
    spent: usize,
}

impl<'a> Renderer<'a> {
    pub fn new(dialect: &'a dyn Dialect, steps: &'a dyn Fn(&str) -> Option<Relation>) -> Renderer<'a> {
        Renderer { dialect, steps, is_narrow: false }
    }

    fn writer(&self) -> Writer<'a> {
        let spelling = Spelling { dialect: self.dialect, is_narrow: self.is_narrow };
        Writer {
            dialect: self.dialect,
            spelling,
            lowering: Lowering::new(spelling, self.steps),
            parameters: Vec::new(),
            outer_aliases: Vec::new(),
            serial: 0,
            query: Query::default(),
            ctes: Vec::new(),
            written: HashSet::new(),
            aliases: Vec::new(),
            lifted: Vec::new(),
            is_recursive: false,
            spent: 0,
        }
    }

    pub fn query(&self, relation: &Relation) -> Result<Query, Problem> {
        let mut writer = self.writer();
        let relation = &writer.lowering.relation(relation)?.rows;
        let mut body = writer.relation(relation)?;
        if !writer.ctes.is_empty() {
            if matches!(relation.body, Body::With(_)) && self.dialect.features().nests_with {
                body = format!("SELECT * FROM {} AS {}", parenthesised(&body), self.dialect.quote("rows"));
            }
            body = format!(
                "WITH {}{}\n{body}",
                if writer.is_recursive { "RECURSIVE " } else { "" },
                writer.ctes.join(",\n")
            );
        }
        Ok(Query { text: body, ..writer.query })
    }

    /// An expression that reads no step, for a statement that a dialect puts together.
    pub(crate) fn expr(&self, expr: &Expr) -> Result<String, Problem> {
        Ok(Renderer { is_narrow: false, ..*self }.writer().expr(expr)?.text)
    }
}

impl Writer<'_> {
    fn spend(&mut self, bytes: usize) -> Result<(), Problem> {
        self.spent += bytes;
        if self.spent <= limits::STATEMENT_BYTES { Ok(()) } else { Err(too_long()) }
    }

    /// Adds a step's CTE, after those that it reads.
    fn include(&mut self, id: &Arc<str>) -> Result<(), Problem> {
        if !self.written.insert(id.clone()) {
            return Ok(());
        }
        let relation = self.lowering.step(id)?.rows;
        let outer = (std::mem::take(&mut self.aliases), std::mem::take(&mut self.outer_aliases));
        let body = self.relation(&relation).map_err(|problem| problem.in_step(id))?;
        (self.aliases, self.outer_aliases) = outer;
        self.ctes.push(format!("{} AS {}", self.dialect.quote(id), parenthesised(&body)));
        self.query.steps.push(id.clone());
        Ok(())
    }
}

pub(crate) fn too_long() -> Problem {
    Problem::error(format!("The SQL is too long: the limit is {} MiB.", limits::STATEMENT_BYTES >> 20))
        .cure("Compute deeply nested expressions over several steps.")
}

/// A query in brackets, indented. Line breaks inside quotes are data, and are left alone.
pub(crate) fn parenthesised(query: &str) -> String {
    let mut out = String::with_capacity(query.len() + query.len() / 8 + 8);
    out.push_str("(\n  ");
    let mut quote = None;
    for letter in query.chars() {
        out.push(letter);
        match (letter, quote) {
            ('\'' | '"' | '`', None) => quote = Some(letter),
            (_, Some(open)) if letter == open => quote = None,
            ('\n', None) => out.push_str("  "),
            _ => {}
        }
    }
    out + "\n)"
}
