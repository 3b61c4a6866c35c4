//! A plan rebuilt, with the same meaning, into one that a platform can run, runs right and plans quickly.
//!
//! Each rule takes a query and gives another, or nothing if it does not apply. The rules are tried until none does,
//! and then on the queries inside the result.

pub(crate) mod distinct;
mod expansions;
mod fence;
mod groups;
mod joins;
mod layer;
pub(crate) mod membership;
mod naming;
pub(crate) mod percentiles;
pub(crate) mod sets;
mod subqueries;
pub(crate) mod windows;

use std::collections::HashMap;
use std::sync::Arc;

pub use joins::check_as_of;
pub(crate) use joins::{filtered_first, is_key};
pub(crate) use layer::{Layer, all_of, sorted_outside};
use layer::{split_groups, split_rows, split_windows};
use naming::{Naming, is_risky};
use tutti_model::{Problem, limits};

use crate::dialect::Correlation;
use crate::render::Spelling;
use crate::walk::outermost;
use crate::{Body, Expansion, Expr, NativeKind, Op, Relation, Select, SetOperation, Window, With};

/// Queries in one statement, and rules applied to them. A statement with more would be too long anyway.
const MOST_WORK: usize = limits::STATEMENT_BYTES / 64;

/// A relation that needs no further rule.
#[derive(Clone)]
pub(crate) struct Lowered {
    pub rows: Relation,
    /// For each column, its nodes once the platform has written out those that it comes from. Missing ones are 1.
    sizes: Arc<HashMap<String, usize>>,
}

pub(crate) struct Lowering<'a> {
    spelling: Spelling<'a>,
    steps: &'a dyn Fn(&str) -> Option<Relation>,
    done: HashMap<Arc<str>, Lowered>,
    /// The CTEs in reach.
    named: Vec<(String, Lowered)>,
    work: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(spelling: Spelling<'a>, steps: &'a dyn Fn(&str) -> Option<Relation>) -> Lowering<'a> {
        Lowering { spelling, steps, done: HashMap::new(), named: Vec::new(), work: 0 }
    }

    pub fn step(&mut self, id: &Arc<str>) -> Result<Lowered, Problem> {
        if let Some(known) = self.done.get(id) {
            return Ok(known.clone());
        }
        let rows = (self.steps)(id).unwrap_or_else(Relation::unknown);
        let lowered = self.relation(&rows).map_err(|problem| problem.in_step(id))?;
        self.done.insert(id.clone(), lowered.clone());
        Ok(lowered)
    }

    pub fn relation(&mut self, rows: &Relation) -> Result<Lowered, Problem> {
        let mut rows = rows.clone();
        loop {
            self.work += 1;
            if self.work > MOST_WORK {
                return Err(crate::render::too_long());
            }
            let own = match &rows.body {
                Body::Select(select) => self.rewritten(select)?,
                Body::Expansion(expansion) => expansions::unnested(expansion, &rows, self.spelling.dialect, self.steps),
                _ => None,
            };
            let Some(select) = own.or_else(|| self.spelling.dialect.rewritten(&rows)) else { break };
            rows = rows.with_body(Body::Select(select.into()));
        }
        let (body, sizes) = match &rows.body {
            Body::Step(id) => (rows.body.clone(), self.step(id)?.sizes),
            Body::Named(name) => {
                let found = self.named.iter().rfind(|(known, _)| known == name);
                (rows.body.clone(), found.map(|(_, named)| named.sizes.clone()).unwrap_or_default())
            }
            Body::Select(select) => {
                let (select, sizes) = self.within(select)?;
                (Body::Select(select.into()), sizes)
            }
            Body::Set(set) => {
                let parts = set.parts.iter().map(|part| self.relation(part)).collect::<Result<Vec<_>, _>>()?;
                let sizes = fence::largest(&parts);
                let parts = parts.into_iter().map(|part| part.rows).collect();
                (Body::Set(Arc::new(SetOperation { parts, ..**set })), sizes)
            }
            Body::With(with) => {
                let outer = self.named.len();
                for (name, named) in &with.named {
                    let lowered = self.relation(named)?;
                    self.named.push((name.clone(), lowered));
                }
                let Lowered { rows: body, sizes } = self.relation(&with.body)?;
                let named = self.named.drain(outer..).map(|(name, named)| (name, named.rows)).collect();
                (Body::With(Arc::new(With { named, body, ..**with })), sizes)
            }
            Body::Expansion(expansion) => {
                let inner = self.relation(&expansion.rows)?.rows;
                (Body::Expansion(Arc::new(Expansion { rows: inner, ..Expansion::clone(expansion) })), Arc::default())
            }
            stored => (stored.clone(), Arc::default()),
        };
        Ok(Lowered { rows: rows.with_body(body), sizes })
    }

    /// Lowers a query's sources and subqueries.
    fn within(&mut self, select: &Select) -> Result<(Select, Arc<HashMap<String, usize>>), Problem> {
        let (mut select, mut subqueries, mut found) = (select.clone(), HashMap::new(), Vec::new());
        crate::walk::visit(select.exprs(), |part| {
            found.extend(matches!(part.op, Op::Subquery { .. }).then(|| part.clone()));
            part.has_subquery
        });
        // The smaller first, since one may be an argument of another.
        found.sort_by_key(|subquery| subquery.size);
        for subquery in found {
            let Op::Subquery { rows, kind } = &subquery.op else { continue };
            let args = subquery.args.iter().map(|arg| arg.replaced(|part| subqueries.get(part).cloned())).collect();
            let lowered = subquery.with_op(Op::Subquery { rows: self.relation(rows)?.rows, kind: *kind }, args);
            subqueries.insert(subquery, lowered);
        }
        if !subqueries.is_empty() {
            select = select.replaced(|part| subqueries.get(part).cloned());
        }
        let sources = select.sources().map(|source| self.relation(&source.relation)).collect::<Result<_, _>>()?;
        Ok(fence::fenced(select, sources, self.spelling))
    }

    fn rewritten(&self, select: &Select) -> Result<Option<Select>, Problem> {
        let dialect = self.spelling.dialect;
        let is_plain = select.joins.is_empty()
            && select.grouping_sets.is_empty()
            && select.exprs().all(|expr| matches!(unsorted(expr).op, Op::Column { .. }));
        if is_plain {
            return Ok(None);
        }
        if let Some(simpler) = membership::simplified(select, dialect).or_else(|| windows::respelled(select, dialect)) {
            return Ok(Some(simpler));
        }
        // A `*` over unknown columns would also stand for those that a rule adds.
        let Some(select) = select.listed() else { return subqueries::refuse_unlisted(select, dialect) };
        let found = groups::constant_keys(&select)
            .or_else(|| groups::grouping_sets(&select, dialect))
            .or_else(|| joins::as_of(&select, dialect))
            .or_else(|| joins::connected(&select, dialect));
        if found.is_some() {
            return Ok(found);
        }
        if let Some(found) = self.in_conditions(&select)?.or_else(|| self.after_rows(&select)) {
            return Ok(Some(found));
        }
        if let Some(found) = windows::joined(&select, dialect)? {
            return Ok(Some(found));
        }
        if select.exprs().any(|expr| subqueries::needs_join(expr, dialect)) {
            return subqueries::joined(&select, dialect).map(Some);
        }
        Ok(self.in_filter(&select).or_else(|| self.in_rows(&select)))
    }

    fn needs_names(&self, roots: &[Expr], is_whole: &dyn Fn(&Expr) -> bool) -> bool {
        roots.iter().any(|root| !root.args.is_empty() || root.is_volatile || root.has_subquery)
            && Naming::new(roots, self.spelling, is_whole).is_needed()
    }

    /// A join's condition has no place for a name, nor everywhere for a subquery that reads the rows.
    fn in_conditions(&self, select: &Select) -> Result<Option<Select>, Problem> {
        let is_large = |part: &Expr| self.needs_names(std::slice::from_ref(part), &|_| false);
        joins::simpler_conditions(select, &|part| part.has_correlated() || is_large(part), self.spelling.dialect)
    }

    /// Turns the results of groups and windows into plain columns, where what is computed from them needs that.
    fn after_rows(&self, select: &Select) -> Option<Select> {
        let (is_grouped, dialect) = (select.is_grouped(), self.spelling.dialect);
        if !is_grouped && !select.results().any(|result| result.has_window) {
            return None;
        }
        let is_key = |part: &Expr| part.op.is_aggregate() || select.group_by.contains(part);
        let is_window = |part: &Expr| matches!(part.op, Op::Window { .. });
        let windows = outermost(select.results(), is_window);
        let operands = Vec::from_iter(windows.iter().flat_map(Expr::operands).cloned());
        let are_nested = operands.iter().any(|operand| operand.has_window);
        let is_joined = windows.iter().filter_map(Window::of).any(|window| windows::needs_join(&window, dialect));
        let results = results(select);
        if is_grouped {
            let has_subquery =
                outermost(select.results(), |part| is_key(part) || matches!(part.op, Op::Subquery { .. })).iter().any(
                    |part| {
                        !is_key(part) && (!part.args.is_empty() || dialect.features().correlation == Correlation::None)
                    },
                );
            let is_whole = |part: &Expr| is_key(part) || is_window(part);
            let is_needed = has_subquery || are_nested || is_joined || self.needs_names(&results, &is_whole);
            return (is_needed || self.needs_names(&operands, &is_key)).then(|| split_groups(select));
        }
        let reads_window = |part: &Expr| matches!(part.op, Op::Subquery { .. }) && part.has_window;
        let is_needed = are_nested
            || select.results().any(|result| result.has_subquery && result.contains(reads_window))
            || (!is_joined && self.needs_names(&results, &is_window));
        is_needed.then(|| split_windows(select))
    }

    fn in_filter(&self, select: &Select) -> Option<Select> {
        let filter = select.filter.as_ref()?;
        self.needs_names(std::slice::from_ref(filter), &|_| false).then_some(())?;
        // Conditions that need no name stay with the joins, unless an earlier one may be there to guard them.
        let (mut early, mut late) = (Vec::new(), Vec::new());
        for test in filter.conjuncts() {
            let is_early = (late.is_empty() || !test.contains(is_risky))
                && !test.is_volatile
                && !self.needs_names(std::slice::from_ref(test), &|_| false);
            if is_early { &mut early } else { &mut late }.push(test.clone());
        }
        let late = all_of(late)?;
        let naming = Naming::new(std::slice::from_ref(&late), self.spelling, &|_| false);
        naming.is_needed().then(|| naming.layered(&Select { filter: Some(late), ..select.clone() }, all_of(early)))
    }

    /// Names values among those that are computed for each row.
    fn in_rows(&self, select: &Select) -> Option<Select> {
        let is_grouped = select.is_grouped();
        let roots = if is_grouped || select.results().any(|result| result.has_window) {
            let is_end = |part: &Expr| {
                if is_grouped { part.op.is_aggregate() } else { matches!(part.op, Op::Window { .. }) }
            };
            // The arguments of a platform's own aggregate may hold another one that nothing marks.
            let is_known = |end: &&Expr| !matches!(end.op, Op::Native { kind: NativeKind::Aggregate, .. });
            let ends = outermost(select.results(), is_end);
            let operands = ends.iter().filter(is_known).flat_map(Expr::operands).map(unsorted);
            let roots = select.group_by.iter().chain(operands).cloned();
            Vec::from_iter(roots.collect::<indexmap::IndexSet<_>>())
        } else {
            results(select)
        };
        // Platforms take a subquery only in a plain list of columns.
        let is_sorted = select.order_by.iter().any(|key| key.has_subquery)
            && self.spelling.dialect.features().correlation == Correlation::None;
        let is_misplaced = (is_grouped || is_sorted || select.results().any(|result| result.has_window))
            && roots.iter().any(|root| root.has_subquery);
        (is_misplaced || self.needs_names(&roots, &|_| false)).then_some(())?;
        // What is computed for each row must not be taken for the same expression over the groups.
        let is_key = |part: &Expr| part.op.is_aggregate() || select.group_by.contains(part);
        let is_root = |part: &Expr| (part.size > 1 || part.has_subquery) && roots.contains(part);
        if is_grouped && !outermost(select.results(), |part| is_key(part) || is_root(part)).iter().all(is_key) {
            return Some(split_groups(select));
        }
        if is_misplaced {
            return Some(split_rows(select, |_| true, |part| part.has_subquery && roots.contains(part)));
        }
        let naming = Naming::new(&roots, self.spelling, &|_| false);
        Some(naming.layered(&Select { filter: None, ..select.clone() }, select.filter.clone()))
    }
}

fn unsorted(key: &Expr) -> &Expr {
    if matches!(key.op, Op::Sort { .. }) { &key.args[0] } else { key }
}

/// A key that repeats an output is left out, since platforms compute the two once.
fn results(select: &Select) -> Vec<Expr> {
    let outputs = || select.outputs.iter().map(|output| &output.expr);
    let keys =
        select.order_by.iter().map(unsorted).filter(|key| key.is_volatile || outputs().all(|output| output != *key));
    outputs().chain(&select.having).chain(keys).cloned().collect()
}
