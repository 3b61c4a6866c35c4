//! Subqueries that read the query around them, as joins.
//!
//! The subquery is computed for all values of its parameters at once, with those as further columns: its keys. If it
//! only equates its parameters with its own values, those are the keys. Otherwise it is joined to the distinct values
//! of the parameters, which are its domain.

use std::sync::Arc;

use tutti_model::{DataType, Problem, names};

use super::joins::factored;
use super::layer::{all_of, sorted_outside, split_groups, split_rows};
use crate::convert;
use crate::dialect::{Correlation, SemiJoins};
use crate::walk::{outermost, parameter_value};
use crate::{
    Body, Dialect, Expansion, Expr, Join, JoinKind, Op, Output, Relation, Select, Source, SubqueryKind, Window, With,
};

fn refusal(what: &str) -> Problem {
    Problem::error(format!("On this platform, a subquery that reads the query around it cannot {what}."))
        .cure("Compute it for all rows in a step of its own, and join that.")
}

/// Whether an expression has a subquery that the platform cannot be given as it is.
pub(super) fn needs_join(expr: &Expr, dialect: &dyn Dialect) -> bool {
    let is_lacking = |part: &Expr| match (dialect.features().correlation, &part.op) {
        (Correlation::WithoutOuterJoins, Op::Subquery { rows, .. }) => has_outer_join(rows),
        (correlation, _) => correlation == Correlation::None,
    };
    expr.has_subquery && expr.contains(|part| part.is_correlated() && is_lacking(part))
}

fn has_outer_join(rows: &Relation) -> bool {
    let is_own = |select: &Select| {
        select.joins.iter().any(|join| !matches!(join.kind, JoinKind::Inner | JoinKind::Cross))
            || select.results().any(Expr::has_joined_window)
    };
    matches!(&rows.body, Body::Select(select) if is_own(select)) || rows.all_parts().into_iter().any(has_outer_join)
}

pub(super) fn refuse_unlisted(select: &Select, dialect: &dyn Dialect) -> Result<Option<Select>, Problem> {
    if select.exprs().any(|expr| needs_join(expr, dialect)) {
        return Err(refusal("stand beside a * whose columns are not known"));
    }
    Ok(None)
}

/// Joins the subqueries of a query, whose results after any grouping have none.
pub(super) fn joined(select: &Select, dialect: &dyn Dialect) -> Result<Select, Problem> {
    let tests = Vec::from_iter(select.filter.iter().flat_map(Expr::conjuncts));
    let is_plain = select.joins.is_empty() && tests.iter().all(|test| test.has_correlated());
    let Some(from) = select.from.as_ref().filter(|_| is_plain) else {
        return Ok(split_rows(select, |test| !test.has_correlated(), |_| false));
    };
    let mut select = Select { filter: None, ..select.clone() };
    let has_keywords = matches!(dialect.features().semi_joins, SemiJoins::Keywords(..));
    let mut kept = Vec::new();
    for test in tests {
        match semi_join(test, &new_alias(&select)).filter(|_| has_keywords) {
            Some(join) => select.joins.push(join),
            None => kept.push(test.clone()),
        }
    }
    select.filter = all_of(kept);
    let is_innermost = |part: &Expr| part.is_correlated() && !part.args.iter().any(Expr::has_correlated);
    let (found, mut values) = (outermost(select.exprs(), is_innermost), Vec::new());
    for subquery in &found {
        let (join, value) = left_join(subquery, from, &new_alias(&select))?;
        select.joins.push(join);
        values.push(value);
    }
    Ok(select.replaced(|part| found.iter().position(|subquery| subquery == part).map(|index| values[index].clone())))
}

fn new_alias(select: &Select) -> String {
    names::unique("subquery", |name| select.sources().any(|source| names::same_ignoring_case(&source.alias, name)))
}

/// The query inside any `WITH`s that have no parameter, and a function that puts those around another.
fn unwrapped(rows: &Relation) -> (&Relation, impl Fn(Relation) -> Relation) {
    let (mut withs, mut inner) = (Vec::new(), rows);
    while let Body::With(with) = &inner.body
        && !with.named.iter().any(|(_, named)| named.has_parameter())
    {
        withs.push(with);
        inner = &with.body;
    }
    let wrap = move |body: Relation| {
        withs.iter().rev().fold(body, |body, with| {
            body.with_body(Body::With(Arc::new(With { named: with.named.clone(), body: body.clone(), ..***with })))
        })
    };
    (inner, wrap)
}

/// A query whose parameters are all in its `WHERE`: without the conditions that have them, and those.
fn detached(rows: &Relation) -> Option<(Select, Vec<Expr>)> {
    let Body::Select(select) = &rows.body else { return None };
    let (outer, own): (Vec<Expr>, Vec<Expr>) =
        select.filter.iter().flat_map(factored).partition(|test| test.has_parameter);
    let select = Select { filter: all_of(own), ..select.listed()? };
    let is_free = select.exprs().all(|expr| !expr.has_parameter)
        && select.sources().all(|source| !source.relation.has_parameter())
        && select.grouping_sets.is_empty();
    (is_free && outer.iter().all(|test| !test.has_subquery)).then_some((select, outer))
}

/// `EXISTS` or `NOT EXISTS`, where the subquery only filters.
fn semi_join(test: &Expr, alias: &str) -> Option<Join> {
    let (kind, subquery) = if test.is_call("not") { (JoinKind::Anti, &test.args[0]) } else { (JoinKind::Semi, test) };
    let Op::Subquery { rows, kind: SubqueryKind::Exists } = &subquery.op else { return None };
    let (rows, wrap) = unwrapped(rows);
    let is_simple = |select: &Select| {
        !select.is_grouped() && !select.is_limited() && !subquery.args.iter().any(|arg| arg.has_subquery)
    };
    let (select, tests) = detached(rows).filter(|(select, _)| is_simple(select))?;
    let mut layer = super::Layer::new(alias);
    let condition = layer.lifter(|_| false).apply(&Expr::all(tests)).applied(&subquery.args);
    let source = layer.finish(Select { filter: select.filter.clone(), ..select.rows() });
    Some(Join { kind, source: wrap(source.relation).aliased(alias), condition: Some(condition) })
}

/// A query's rows for all values of its parameters.
struct Keyed {
    /// The keys are its last columns.
    rows: Relation,
    /// For each key, how it is compared, and with what expression of the parameters.
    matches: Vec<(&'static str, Expr)>,
    /// Conditions on the parameters alone.
    tests: Vec<Expr>,
}

fn key_name(index: usize) -> String {
    format!("#key{}", index + 1)
}

fn keys_of(source: &Source, count: usize) -> Vec<Expr> {
    (source.relation.columns.len() - count..source.relation.columns.len())
        .map(|index| source.column_at(index))
        .collect()
}

fn key_outputs(keys: &[Expr], taken: &[Output]) -> Vec<Output> {
    let name = |index| names::unique(&key_name(index), |name| taken.iter().any(|output| output.name == name));
    keys.iter().enumerate().map(|(index, key)| Output::new(name(index), key.clone())).collect()
}

fn same_keys(left: &[Expr], right: &[Expr]) -> Expr {
    Expr::all(left.iter().zip(right).map(|(left, right)| Expr::test("same_key", [left.clone(), right.clone()])))
}

/// `None` unless each condition with a parameter has nothing else, or equates it with a value of the rows.
fn by_equalities(rows: &Relation) -> Option<Keyed> {
    let ((select, outer), mut keys) = (detached(rows)?, Vec::new());
    let mut keyed = Keyed { rows: Relation::unknown(), matches: Vec::new(), tests: Vec::new() };
    for test in outer {
        let is_pair = |own: &Expr, outer: &Expr| !own.has_parameter && !outer.has_column;
        match (&test.op, &test.args[..]) {
            _ if !test.has_column => keyed.tests.push(test),
            (Op::Call(name @ ("=" | "same" | "same_key")), [a, b]) if is_pair(a, b) || is_pair(b, a) => {
                let (own, outer) = if is_pair(a, b) { (a, b) } else { (b, a) };
                keys.push(own.clone());
                keyed.matches.push((if *name == "=" { "=" } else { "same_key" }, outer.clone()));
            }
            _ => return None,
        }
    }
    Some(Keyed { rows: per_key(select, &keys), ..keyed })
}

fn partitioned(expr: &Expr, keys: &[Expr]) -> Expr {
    expr.replaced(|part| {
        let Some(window) = Window::of(part) else { return (!part.has_window).then(|| part.clone()) };
        let within = |all: &[Expr]| Vec::from_iter(all.iter().map(|one| partitioned(one, keys)));
        let (partitions, order) = ([keys.to_vec(), within(&window.partitions)].concat(), within(&window.order));
        Some(Window { partitions, order, ..window }.finish())
    })
}

/// What a query does for all its rows, done for those of each key. An aggregate of no rows gives none.
fn per_key(mut select: Select, keys: &[Expr]) -> Relation {
    let is_grouped = select.is_grouped();
    select = select.map_exprs(|expr| partitioned(expr, keys));
    select.group_by.extend(keys.iter().filter(|_| is_grouped).cloned());
    select.outputs.extend(key_outputs(keys, &select.outputs));
    if !select.is_limited() {
        return Select { order_by: Vec::new(), ..select }.finish();
    }
    let mut outer = sorted_outside(select, None);
    let keys = outer.outputs[outer.outputs.len() - keys.len()..].iter().map(|key| key.expr.clone()).collect();
    let position = Expr::row_number(keys, std::mem::take(&mut outer.order_by));
    let number = |number: u64| Expr::integer(number.min(i64::MAX as u64) as i64);
    let (limit, offset) = (outer.limit.take(), outer.offset.take().unwrap_or(0));
    let tests = [(offset > 0).then_some((">", offset)), limit.map(|limit| ("<=", offset.saturating_add(limit)))];
    let tests = tests.into_iter().flatten().map(|(name, bound)| Expr::test(name, [position.clone(), number(bound)]));
    sorted_outside(outer, all_of(tests)).finish()
}

/// An aggregate's value, from a column that is NULL where it had no rows.
fn or_of_no_rows(aggregate: &Expr, column: Expr) -> Result<Expr, Problem> {
    match aggregate.op {
        Op::Aggregate { name: "count", .. } => Ok(Expr::call("coalesce", [column, Expr::integer(0)], DataType::BigInt)),
        Op::Native { .. } => Err(refusal("have an aggregate of the platform's own without GROUP BY")),
        _ => Ok(column),
    }
}

fn has_one_row(select: &Select) -> bool {
    select.is_grouped() && select.group_by.is_empty() && select.grouping_sets.is_empty()
}

/// The distinct values of a subquery's parameters.
struct Domain(Relation);

impl Domain {
    fn count(&self) -> usize {
        self.0.columns.len()
    }

    /// The rows for each value of the domain, with that in their last columns.
    fn rows(&self, rows: &Relation) -> Result<Relation, Problem> {
        let (rows, wrap) = unwrapped(rows);
        let all = || {
            rows.aliased("rows").select_all().listed().ok_or_else(|| refusal("have a * whose columns are not known"))
        };
        Ok(wrap(match &rows.body {
            _ if !rows.has_parameter() => self.select(all()?)?,
            Body::Select(select) => self.select(select.listed().map_or_else(all, Ok)?)?,
            Body::Set(set) => Relation::set(
                set.kind,
                set.all,
                set.parts.iter().map(|part| self.rows(part)).collect::<Result<_, _>>()?,
            ),
            Body::Expansion(expansion) => {
                Expansion { rows: self.rows(&expansion.rows)?, ..Expansion::clone(expansion) }
                    .finish(expansion.own(rows))
            }
            _ => return Err(refusal("do so in a WITH")),
        }))
    }

    fn select(&self, select: Select) -> Result<Relation, Problem> {
        if !has_one_row(&select) {
            return self.groups(select);
        }
        let is_bare = select.outputs.iter().all(|output| output.expr.op.is_aggregate());
        if !is_bare || select.having.is_some() || select.is_limited() {
            return self.groups(split_groups(&select));
        }
        let (domain, groups) = (self.0.aliased("domain"), self.groups(select.clone())?.aliased("groups"));
        let (keys, mut outputs) = (keys_of(&domain, self.count()), Vec::new());
        for Output { name, expr } in &select.outputs {
            outputs.push(Output::new(name, or_of_no_rows(expr, groups.column(name))?));
        }
        outputs.extend(key_outputs(&keys, &outputs));
        Ok(domain
            .select(outputs)
            .join(JoinKind::Left, &groups, same_keys(&keys, &keys_of(&groups, self.count())))
            .finish())
    }

    /// As [`Domain::select`], but an aggregate of no rows gives none.
    fn groups(&self, mut select: Select) -> Result<Relation, Problem> {
        if !select.grouping_sets.is_empty() {
            return Err(refusal("have grouping sets"));
        }
        let is_taken = |name: &str| select.sources().any(|source| names::same_ignoring_case(&source.alias, name));
        let domain = self.0.aliased(&names::unique("domain", is_taken));
        let mut keys = keys_of(&domain, self.count());
        let first = select.from.replace(domain).map(|source| Join { kind: JoinKind::Cross, source, condition: None });
        let mut joins = Vec::new();
        for mut join in first.into_iter().chain(std::mem::take(&mut select.joins)) {
            join.condition = join.condition.map(|condition| condition.applied(&keys));
            let keeps_own_rows = matches!(join.kind, JoinKind::Right | JoinKind::Full);
            if keeps_own_rows || join.source.relation.has_parameter() {
                if matches!(join.kind, JoinKind::AsOf | JoinKind::AsOfLeft) {
                    return Err(refusal("do so in the source of an as-of join"));
                }
                join.source.relation = self.rows(&join.source.relation)?;
                let own = keys_of(&join.source, self.count());
                join.condition = all_of([same_keys(&keys, &own)].into_iter().chain(join.condition));
                join.kind = if join.kind == JoinKind::Cross { JoinKind::Inner } else { join.kind };
                let either = |(key, own): (&Expr, Expr)| Expr::call("coalesce", [key.clone(), own], key.data_type);
                keys = if keeps_own_rows { keys.iter().zip(own).map(either).collect() } else { keys };
            }
            joins.push(join);
        }
        let select = select.replaced(|part| parameter_value(part, &keys));
        Ok(per_key(Select { joins, ..select }, &keys))
    }
}

/// A join that gives each row of `from` at most one row, and the subquery's value from that.
fn left_join(subquery: &Expr, from: &Source, alias: &str) -> Result<(Join, Expr), Problem> {
    let Op::Subquery { rows, kind } = &subquery.op else { return Err(refusal("stand here")) };
    let (rows, wrap) = unwrapped(rows);
    // What is computed from the aggregates of a query without groups is left to the query around it.
    let (rows, after) = match &rows.body {
        Body::Select(select)
            if has_one_row(select) && !select.is_limited() && !select.results().any(|result| result.has_window) =>
        {
            let outer = split_groups(select);
            (outer.from.as_ref().map_or(rows.clone(), |from| from.relation.clone()), Some(outer))
        }
        _ => (rows.clone(), None),
    };
    let is_one_row = matches!(&rows.body, Body::Select(select) if has_one_row(select));
    let keyed = match by_equalities(&rows).filter(|_| after.is_some() || !is_one_row) {
        Some(keyed) => keyed,
        None => by_domain(&rows, subquery, from, after.is_some())?,
    };
    let source = wrap(keyed.rows).aliased(alias);
    let count = keyed.matches.len();
    let (source, value) = match (after, &rows.body) {
        (Some(after), Body::Select(aggregates)) => {
            let mut columns = Vec::new();
            for Output { name, expr } in &aggregates.outputs {
                columns.push((name, or_of_no_rows(expr, source.column(name))?));
            }
            let value = match kind {
                SubqueryKind::Scalar => after.filter.into_iter().fold(after.outputs[0].expr.clone(), Expr::only_if),
                _ => Expr::test("same", [Expr::all(after.filter), Expr::boolean(true)]),
            };
            let column = |part: &Expr| match &part.op {
                Op::Column { name, .. } => {
                    columns.iter().find(|(known, _)| *known == name).map(|(_, value)| value.clone())
                }
                _ => None,
            };
            (source, value.replaced(column).applied(&subquery.args))
        }
        _ => summarised(&source, count, *kind),
    };
    let matches = keyed.matches.iter().zip(keys_of(&source, count));
    let matches = matches.map(|((name, outer), key)| Expr::test(name, [outer.applied(&subquery.args), key]));
    let condition = Expr::all(matches.chain(keyed.tests.iter().map(|test| test.applied(&subquery.args))));
    Ok((Join { kind: JoinKind::Left, source, condition: Some(condition) }, value))
}

fn by_domain(rows: &Relation, subquery: &Expr, from: &Source, may_lack_rows: bool) -> Result<Keyed, Problem> {
    if from.relation.is_volatile() || subquery.args.iter().any(|arg| arg.is_volatile) {
        return Err(refusal("read rows that have random values"));
    }
    let domain = Domain(Select { distinct: true, ..from.select(key_outputs(&subquery.args, &[])) }.finish());
    let rows = match &rows.body {
        Body::Select(select) if may_lack_rows => domain.groups(Select::clone(select))?,
        _ => domain.rows(rows)?,
    };
    let parameter =
        |(index, arg): (usize, &Expr)| ("same_key", Expr::new(Op::Parameter(index), Vec::new(), arg.data_type));
    Ok(Keyed { rows, matches: subquery.args.iter().enumerate().map(parameter).collect(), tests: Vec::new() })
}

/// One row for each key, and the subquery's value from it.
fn summarised(rows: &Source, keys: usize, kind: SubqueryKind) -> (Source, Expr) {
    let (keys, first) = (keys_of(rows, keys), rows.column_at(0));
    let mut outputs = vec![Output::new("found", Expr::count_rows())];
    let least = Expr::aggregate("min", [first.clone()], first.data_type);
    outputs.extend((kind == SubqueryKind::Scalar).then(|| Output::new("value", least)));
    outputs.extend(key_outputs(&keys, &[]));
    let source = rows.select(outputs).group_by(keys).finish().aliased(&rows.alias);
    let count = Expr::call("coalesce", [source.column("found"), Expr::integer(0)], DataType::BigInt);
    let has_more = |than| Expr::test(">", [count.clone(), Expr::integer(than)]);
    if kind != SubqueryKind::Scalar {
        return (source, has_more(0));
    }
    let message = ["A query that stands for one value has given ", " rows"];
    let value = convert::fails_if(source.column("value"), has_more(1), &count, "", message, false);
    (source, value)
}
