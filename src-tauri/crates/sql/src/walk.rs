//! Walks over expressions and queries. Each visits a shared part once, so its time follows the memory used.

use std::collections::{HashMap, HashSet};

use crate::{Body, Expr, Join, Op, Output, Relation, Select, Source};

/// Replaces the outermost parts of expressions for which `replace` gives something.
pub(crate) struct Replacer<F> {
    replace: F,
    done: HashMap<Expr, Expr>,
}

impl<F: FnMut(&Expr) -> Option<Expr>> Replacer<F> {
    pub fn new(replace: F) -> Replacer<F> {
        Replacer { replace, done: HashMap::new() }
    }

    pub fn apply(&mut self, expr: &Expr) -> Expr {
        if let Some(known) = self.done.get(expr) {
            return known.clone();
        }
        let new = match ((self.replace)(expr), &expr.op) {
            (Some(new), _) => new,
            // A window's function is no value by itself.
            (None, Op::Window { .. }) => {
                let function = self.within(&expr.args[0]);
                expr.with_args([function].into_iter().chain(expr.args[1..].iter().map(|key| self.apply(key))).collect())
            }
            (None, _) => self.within(expr),
        };
        self.done.insert(expr.clone(), new.clone());
        new
    }

    fn within(&mut self, expr: &Expr) -> Expr {
        expr.with_args(expr.args.iter().map(|arg| self.apply(arg)).collect())
    }
}

/// Calls `enter` for each part once, outer ones first, and looks inside those for which it is true.
pub(crate) fn visit<'e>(roots: impl IntoIterator<Item = &'e Expr>, mut enter: impl FnMut(&'e Expr) -> bool) {
    let (mut seen, mut next) = (HashSet::new(), Vec::from_iter(roots));
    next.reverse();
    while let Some(part) = next.pop() {
        if seen.insert(part) && enter(part) {
            let start = next.len();
            next.extend(part.operands());
            next[start..].reverse();
        }
    }
}

/// The outermost parts that pass a test.
pub(crate) fn outermost<'e>(roots: impl IntoIterator<Item = &'e Expr>, test: impl Fn(&Expr) -> bool) -> Vec<Expr> {
    let mut found = Vec::new();
    visit(roots, |part| {
        let passes = test(part);
        found.extend(passes.then(|| part.clone()));
        !passes
    });
    found
}

impl Expr {
    /// Its arguments, with those of a window's function in that function's place.
    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        let (function, rest) = self.args.split_at(usize::from(matches!(self.op, Op::Window { .. })));
        function.iter().flat_map(|function| &function.args).chain(rest)
    }

    /// The first answer for itself or for one of its parts.
    pub fn find_map<'e, T>(&'e self, mut ask: impl FnMut(&'e Expr) -> Option<T>) -> Option<T> {
        let mut answer = None;
        visit([self], |part| {
            answer = answer.take().or_else(|| ask(part));
            answer.is_none()
        });
        answer
    }

    pub fn contains(&self, test: impl Fn(&Expr) -> bool) -> bool {
        self.find_map(|part| test(part).then_some(())).is_some()
    }

    pub(crate) fn replaced(&self, replace: impl FnMut(&Expr) -> Option<Expr>) -> Expr {
        Replacer::new(replace).apply(self)
    }

    /// With these values in the place of its parameters.
    pub(crate) fn applied(&self, values: &[Expr]) -> Expr {
        self.replaced(|part| parameter_value(part, values))
    }

    /// The name of the first column that it reads.
    pub fn first_column(&self) -> Option<&str> {
        self.find_map(|part| if let Op::Column { name, .. } = &part.op { Some(name.as_str()) } else { None })
    }

    pub fn reads_from(&self, alias: &str) -> bool {
        self.contains(|part| matches!(&part.op, Op::Column { source, .. } if **source == *alias))
    }

    pub fn reads_only_from(&self, alias: &str) -> bool {
        !self.contains(|part| matches!(&part.op, Op::Column { source, .. } if **source != *alias))
    }

    pub(crate) fn has_correlated(&self) -> bool {
        self.has_subquery && self.contains(Expr::is_correlated)
    }

    /// The first column that is used outside both an aggregate and the grouping.
    pub fn ungrouped_column(&self, groups: &[Expr]) -> Option<&str> {
        let mut found = None;
        visit([self], |part| {
            let is_free = part.has_column && !part.op.is_aggregate() && !groups.contains(part);
            if let (Op::Column { name, .. }, true) = (&part.op, is_free) {
                found.get_or_insert(name.as_str());
            }
            is_free
        });
        found
    }
}

pub(crate) fn parameter_value(part: &Expr, values: &[Expr]) -> Option<Expr> {
    match part.op {
        Op::Parameter(index) => values.get(index).cloned(),
        _ => (!part.has_parameter).then(|| part.clone()),
    }
}

impl Select {
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.from.iter().chain(self.joins.iter().map(|join| &join.source))
    }

    /// What it computes after it has grouped its rows, or for each row if it does not group them.
    pub(crate) fn results(&self) -> impl Iterator<Item = &Expr> {
        self.outputs.iter().map(|output| &output.expr).chain(&self.having).chain(&self.order_by)
    }

    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let conditions = self.joins.iter().filter_map(|join| join.condition.as_ref());
        conditions.chain(&self.filter).chain(&self.group_by).chain(self.results())
    }

    pub(crate) fn map_exprs(&self, mut map: impl FnMut(&Expr) -> Expr) -> Select {
        let outputs = self.outputs.iter().map(|output| Output::new(&output.name, map(&output.expr))).collect();
        let join = |join: &Join| Join { condition: join.condition.as_ref().map(&mut map), ..join.clone() };
        Select {
            joins: self.joins.iter().map(join).collect(),
            filter: self.filter.as_ref().map(&mut map),
            group_by: self.group_by.iter().map(&mut map).collect(),
            having: self.having.as_ref().map(&mut map),
            order_by: self.order_by.iter().map(&mut map).collect(),
            from: self.from.clone(),
            grouping_sets: self.grouping_sets.clone(),
            outputs,
            ..*self
        }
    }

    pub(crate) fn replaced(&self, replace: impl FnMut(&Expr) -> Option<Expr>) -> Select {
        let mut replacer = Replacer::new(replace);
        self.map_exprs(|expr| replacer.apply(expr))
    }
}

impl Relation {
    /// The queries that it is made of, but for those in its expressions.
    pub fn parts(&self) -> Vec<&Relation> {
        match &self.body {
            Body::Select(select) => select.sources().map(|source| &source.relation).collect(),
            Body::Set(set) => set.parts.iter().collect(),
            Body::With(with) => with.named.iter().map(|(_, rows)| rows).chain([&with.body]).collect(),
            Body::Expansion(expansion) => vec![&expansion.rows],
            _ => Vec::new(),
        }
    }

    /// The same with the queries in its expressions.
    pub(crate) fn all_parts(&self) -> Vec<&Relation> {
        let mut parts = self.parts();
        if let Body::Select(select) = &self.body {
            visit(select.exprs().filter(|expr| expr.has_subquery), |part| {
                if let Op::Subquery { rows, .. } = &part.op {
                    parts.push(rows);
                }
                part.has_subquery
            });
        }
        parts
    }

    pub(crate) fn has_parameter(&self) -> bool {
        self.has_select(&|select| select.exprs().any(|expr| expr.has_parameter))
    }

    /// Those that it reads, each at its own position.
    pub(crate) fn parameters(&self) -> Vec<Expr> {
        let (mut found, mut next) = (Vec::new(), vec![self]);
        while let Some(rows) = next.pop() {
            next.extend(rows.parts());
            let Body::Select(select) = &rows.body else { continue };
            visit(select.exprs(), |part| {
                if let Op::Parameter(index) = part.op {
                    found.resize(found.len().max(index + 1), Expr::integer(0));
                    found[index] = part.clone();
                }
                part.has_parameter
            });
        }
        found
    }

    /// Whether it reads something whose columns are looked up only in a run.
    pub(crate) fn is_of_unknown_tables(&self) -> bool {
        (self.open && matches!(self.body, Body::Step(_) | Body::Table { .. } | Body::Named(_) | Body::Unknown))
            || self.parts().into_iter().any(Relation::is_of_unknown_tables)
    }

    /// Whether it names a file, a stream or one of these tables. It does not look into the steps that it reads.
    pub fn reads_passing(&self, is_passing: &dyn Fn(&tutti_model::TableName) -> bool) -> bool {
        match &self.body {
            Body::Files(_) | Body::Stream(_) => true,
            Body::Table { name, .. } => is_passing(name),
            _ => self.all_parts().into_iter().any(|part| part.reads_passing(is_passing)),
        }
    }

    pub fn is_volatile(&self) -> bool {
        self.has_select(&|select| select.exprs().any(|expr| expr.is_volatile))
    }

    /// Whether reading it twice may give other rows.
    pub fn is_unstable(&self) -> bool {
        self.is_volatile() || self.has_select(&Select::is_limited)
    }

    fn has_select(&self, test: &dyn Fn(&Select) -> bool) -> bool {
        matches!(&self.body, Body::Select(select) if test(select))
            || self.parts().iter().any(|part| part.has_select(test))
    }

    /// How often stored rows are read by a platform that writes each CTE out wherever it is used. `of_step` gives that
    /// for a step.
    pub fn readings(&self, of_step: &dyn Fn(&str) -> usize) -> usize {
        let parts = self.all_parts().into_iter().map(|part| part.readings(of_step)).fold(0, usize::saturating_add);
        match &self.body {
            Body::Step(id) => of_step(id),
            // Written as joins, these read their input again.
            Body::Select(select) if select.exprs().any(|expr| expr.has_correlated() || expr.has_joined_window()) => {
                parts.saturating_mul(2)
            }
            Body::Select(_) | Body::Set(_) | Body::With(_) | Body::Expansion(_) => parts.max(1),
            _ => 1,
        }
    }
}
