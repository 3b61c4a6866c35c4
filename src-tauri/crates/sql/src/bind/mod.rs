//! From what a user typed to typed expressions and relations: variables, parsing, names, types.

mod aggregate;
mod arithmetic;
mod calls;
mod expression;
mod from;
mod grouping;
mod interval;
mod native;
mod operators;
mod parse;
mod patterns;
mod portable;
mod query;
mod references;
mod scope;
mod sets;
mod subquery;
mod table_functions;
mod translated;
mod types;
mod window;

use std::collections::HashSet;
use std::ops::Range;

pub use aggregate::marked_aggregate;
pub use grouping::check_grouping;
pub(crate) use interval::is_interval;
pub use operators::compare;
pub(crate) use parse::Portable;
pub use references::{Reference, Rewrite};
pub use scope::{Scope, reference};
use sqlparser::ast;
pub(crate) use subquery::over_rows;
use tutti_model::{DataType, Problem, TableName, Variables, limits};

use self::parse::Text;
use crate::convert::Place;
use crate::translation::{Parsed, Replacements};
use crate::{Dialect, Expr, Platform, Relation, Source};

/// What every expression of one step shares.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub place: Place<'a>,
    /// Only to report what the platform lacks or computes otherwise, and for its own functions.
    pub dialect: &'a dyn Dialect,
    /// The platform whose SQL the text is, if it is not Tutti's.
    pub source: Option<Platform>,
    pub variables: &'a Variables,
    /// What `$id` means in a `FROM`.
    pub inputs: &'a [Source],
    pub tables: &'a dyn Fn(&TableName) -> Result<Relation, Problem>,
    /// Only an edit has one.
    pub rewrite: Option<Rewrite<'a>>,
}

/// A result with everything that was found on the way. After an error there is no value.
pub struct Bound<T> {
    pub value: Option<T>,
    pub problems: Vec<Problem>,
    /// With a [`Rewrite`]: what the names mean, and the text if that has to change.
    pub references: Vec<Reference>,
    pub rewritten: Option<String>,
}

struct Binder<'a> {
    context: Context<'a>,
    text: &'a Text<'a>,
    problems: Vec<Problem>,
    /// The parameters of the definition or lambda that is being bound.
    locals: Vec<(String, Expr)>,
    /// The CTEs in reach, by the name that the user gave.
    named: Vec<(String, Relation)>,
    windows: Vec<ast::NamedWindowDefinition>,
    /// The parts that the dialect has been asked about.
    reviewed: HashSet<Expr>,
    in_definition: bool,
    /// What is being bound is a translation, and so Tutti's own SQL.
    in_template: bool,
    /// That translation has an interval of the user's, whose factors are not.
    has_typed_interval: bool,
    /// Those of the calls that are being translated, by their place in the parsed text.
    arguments: Vec<(*const ast::Expr, Expr)>,
    replacements: Replacements,
    depth: usize,
    /// How many sources have been given a number for a name.
    unnamed: usize,
    references: Vec<Reference>,
    edits: Vec<(Range<usize>, String)>,
}

impl Context<'_> {
    pub fn expression(self, scope: &Scope, sql: &str) -> Bound<Expr> {
        self.bind(sql, |parser| parser.parse_expr(), |binder, parsed| binder.expr(parsed, scope))
    }

    pub fn condition(self, scope: &Scope, sql: &str) -> Bound<Expr> {
        self.bind(sql, |parser| parser.parse_expr(), |binder, parsed| binder.condition(parsed, scope))
    }

    /// A list such as `seen DESC, id`.
    pub fn order(self, scope: &Scope, sql: &str) -> Bound<Vec<Expr>> {
        self.bind(
            sql,
            |parser| parser.parse_comma_separated(|parser| parser.parse_order_by_expr()),
            |binder, parsed| binder.sort_keys(parsed, scope),
        )
    }

    pub fn query(self, sql: &str) -> Bound<Relation> {
        self.bind(sql, |parser| parser.parse_query(), |binder, parsed| binder.query(parsed, None))
    }

    fn bind<P: Parsed, T>(
        self,
        sql: &str,
        parse: impl Fn(&mut sqlparser::parser::Parser) -> Result<P, sqlparser::parser::ParserError>,
        bind: impl FnOnce(&mut Binder, &P) -> Result<T, Problem>,
    ) -> Bound<T> {
        let (mut problems, mut references, mut edits) = (Vec::new(), Vec::new(), Vec::new());
        let outcome = Text::written_in(self.source, sql, self.variables).and_then(|mut text| {
            problems.append(&mut text.expanded.warnings);
            let mut parsed = text.parse(&parse)?;
            self.source.into_iter().for_each(|source| source.normalize(&mut parsed));
            let mut binder = Binder::new(self, &text);
            let outcome = bind(&mut binder, &parsed);
            problems.append(&mut binder.problems);
            (references, edits) = (binder.references, binder.edits);
            if matches!(self.rewrite, Some(Rewrite::Portable)) && self.source.is_some() && outcome.is_ok() {
                let portable = text.portable(parsed, &binder.replacements, &parse, self.variables)?;
                edits.extend(portable.map(|text| (0..sql.len(), text)));
            }
            outcome
        });
        let value = outcome.map_err(|problem| problems.push(problem)).ok();
        // Beside an error, doubts are mostly its effects.
        let has_error = problems.iter().any(Problem::is_error);
        let mut causes = HashSet::new();
        problems.retain(|problem| problem.is_error() == has_error && causes.insert(problem.cause.clone()));
        Bound { value: value.filter(|_| !has_error), problems, references, rewritten: references::edited(sql, edits) }
    }
}

impl<'a> Binder<'a> {
    fn new(context: Context<'a>, text: &'a Text<'a>) -> Binder<'a> {
        Binder {
            context,
            text,
            problems: Vec::new(),
            locals: Vec::new(),
            named: Vec::new(),
            windows: Vec::new(),
            reviewed: HashSet::new(),
            in_definition: false,
            in_template: false,
            has_typed_interval: false,
            arguments: Vec::new(),
            replacements: Replacements::default(),
            depth: 0,
            unnamed: 0,
            references: Vec::new(),
            edits: Vec::new(),
        }
    }

    fn place(&self) -> Place<'a> {
        self.context.place
    }

    /// Points a problem at a part of the text, unless it points at a smaller one already.
    fn located(&self, problem: Problem, span: sqlparser::tokenizer::Span) -> Problem {
        match self.text.bytes(span).filter(|_| problem.span.is_none() && !self.in_definition) {
            Some(bytes) => self.marked(problem, bytes),
            None => problem,
        }
    }

    fn at(&self, problem: Problem, part: &impl ast::Spanned) -> Problem {
        if problem.span.is_some() || self.in_definition { problem } else { self.located(problem, part.span()) }
    }

    fn marked(&self, problem: Problem, bytes: Range<usize>) -> Problem {
        problem.marking(self.text.typed, self.text.expanded.original_range(bytes))
    }

    fn condition(&mut self, parsed: &ast::Expr, scope: &Scope) -> Result<Expr, Problem> {
        let value = self.expr(parsed, scope)?;
        self.as_condition(value).map_err(|problem| self.at(problem, parsed))
    }

    /// The condition of a `clause` that looks at one row at a time.
    fn row_condition(&mut self, parsed: &ast::Expr, clause: &str, scope: &Scope) -> Result<Expr, Problem> {
        let condition = self.condition(parsed, &scope.of_rows())?;
        self.check_row_value(&condition, clause).map_err(|problem| self.at(problem, parsed)).map(|()| condition)
    }

    fn check_row_value(&self, value: &Expr, clause: &str) -> Result<(), Problem> {
        if value.has_aggregate || value.has_window {
            let cause = format!("{clause} looks at one row at a time, so it cannot have an aggregate or a window.");
            return Err(Problem::error(cause).cure("Use HAVING or QUALIFY, or compute the value in an inner query."));
        }
        Ok(())
    }

    fn as_condition(&self, value: Expr) -> Result<Expr, Problem> {
        match value.data_type {
            _ if value.is_blank() => crate::convert::cast(value, DataType::Boolean, self.place()),
            None | Some(DataType::Boolean) => Ok(value),
            Some(other) => Err(Problem::error(format!("A condition must be true or false, and this is {other}."))
                .cure("Compare it with something, as in x > 0 or x IS NOT NULL.")),
        }
    }

    /// Runs one level deeper, within the limits on nesting and size.
    fn nested<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T, Problem>) -> Result<T, Problem> {
        if self.depth >= limits::EXPRESSION_DEPTH {
            return Err(parse::too_deep());
        }
        self.depth += 1;
        let outcome = bind(self);
        self.depth -= 1;
        outcome
    }
}

fn unsupported(what: impl std::fmt::Display) -> Problem {
    Problem::error(format!("{} is not supported here.", tutti_model::names::show(&what.to_string())))
        .cure("Write it with functions, CASE or a join.")
}
