//! Splitting a query in two, so that the inner one computes a part and the outer one reads that as a column.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tutti_model::names;

use crate::walk::Replacer;
use crate::{Expr, Op, Output, Select, Source, Window};

/// Names that are made up stay below every platform's limit.
const NAME_BYTES: usize = 50;

/// The columns of an inner query, gathered as the outer one needs them.
pub(crate) struct Layer {
    alias: Arc<str>,
    outputs: Vec<Output>,
    columns: HashMap<Expr, Expr>,
    /// In lower case, since most platforms ignore it.
    taken: HashSet<String>,
    /// What the user calls a value.
    known: HashMap<Expr, String>,
}

impl Layer {
    pub fn new(alias: &str) -> Layer {
        let (outputs, columns, taken, known) = Default::default();
        Layer { alias: alias.into(), outputs, columns, taken, known }
    }

    /// One that takes the place of this query's sources.
    pub fn under(select: &Select) -> Layer {
        let alias = select.from.as_ref().filter(|_| select.joins.is_empty()).map_or("rows", |from| &from.alias);
        let known = select.outputs.iter().rev().map(|output| (output.expr.clone(), output.name.clone())).collect();
        Layer { known, ..Layer::new(alias) }
    }

    /// A column under a new name, which is not yet one of the inner query's.
    pub fn reserve(&mut self, value: &Expr) -> (String, Expr) {
        let wanted = match (&value.op, self.known.get(value)) {
            (Op::Column { name, .. }, _) | (_, Some(name)) => name.as_str(),
            (Op::Aggregate { name, .. }, _) => name,
            _ => "value",
        };
        let wanted = &wanted[..wanted.floor_char_boundary(NAME_BYTES)];
        let name = names::unique(wanted, |name| self.taken.contains(&name.to_lowercase()));
        self.taken.insert(name.to_lowercase());
        let op = Op::Column { source: self.alias.clone(), name: name.clone() };
        (name, Expr::with_traits(op, Vec::new(), value.data_type, value.traits.clone()))
    }

    /// The column that holds a value which the inner query computes.
    pub fn column(&mut self, value: &Expr) -> Expr {
        if let Some(column) = self.columns.get(value) {
            return column.clone();
        }
        let (name, column) = self.reserve(value);
        self.outputs.push(Output::new(name, value.clone()));
        self.columns.insert(value.clone(), column.clone());
        column
    }

    /// Has the inner query give a value under exactly this name, which no other has yet.
    pub fn keep(&mut self, value: &Expr, name: &str) {
        self.taken.insert(name.to_lowercase());
        self.outputs.push(Output::new(name, value.clone()));
    }

    /// Leaves columns, and the parts that `is_inner` chooses, to the inner query.
    pub fn lifter(&mut self, is_inner: impl Fn(&Expr) -> bool) -> Replacer<impl FnMut(&Expr) -> Option<Expr>> {
        Replacer::new(move |part: &Expr| {
            (matches!(part.op, Op::Column { .. }) || is_inner(part)).then(|| self.column(part))
        })
    }

    pub fn into_outputs(self) -> Vec<Output> {
        self.outputs
    }

    pub fn finish(self, inner: Select) -> Source {
        // No outputs would stand for all columns.
        let outputs = if self.outputs.is_empty() { vec![Output::new("one", Expr::integer(1))] } else { self.outputs };
        Select { outputs, ..inner }.finish().aliased(&self.alias)
    }
}

impl Select {
    /// With its outputs listed. `None` if only the platform knows them.
    pub(crate) fn listed(&self) -> Option<Select> {
        match &self.from {
            Some(from) if self.outputs.is_empty() || self.keeps_all => {
                let outputs = [from.outputs(), self.outputs.clone()].concat();
                (!from.relation.columns.is_empty()).then(|| Select { outputs, keeps_all: false, ..self.clone() })
            }
            _ => Some(self.clone()),
        }
    }

    /// Its sources and joins alone.
    pub(crate) fn rows(&self) -> Select {
        Select { from: self.from.clone(), joins: self.joins.clone(), ..Select::default() }
    }

    fn without_rows(&self) -> Select {
        Select { from: None, joins: Vec::new(), filter: None, ..self.clone() }
    }
}

pub(crate) fn all_of(conditions: impl IntoIterator<Item = Expr>) -> Option<Expr> {
    let conditions = Vec::from_iter(conditions);
    (!conditions.is_empty()).then(|| Expr::all(conditions))
}

/// Joins in an inner query, which also applies the conditions that `is_early` chooses and computes the parts that
/// `is_inner` does.
pub(crate) fn split_rows(
    select: &Select,
    is_early: impl Fn(&Expr) -> bool,
    is_inner: impl Fn(&Expr) -> bool,
) -> Select {
    let conditions = select.filter.iter().flat_map(Expr::conjuncts).cloned();
    let (early, late): (Vec<Expr>, Vec<Expr>) = conditions.partition(is_early);
    let (mut layer, outer) = (Layer::under(select), Select { filter: all_of(late), ..select.without_rows() });
    let outer = {
        let mut lifter = layer.lifter(is_inner);
        outer.map_exprs(|expr| lifter.apply(expr))
    };
    Select { from: Some(layer.finish(Select { filter: all_of(early), ..select.rows() })), ..outer }
}

/// Makes the first `count` joins in an inner query, which also computes the parts that `is_inner` chooses.
pub(crate) fn split_joins(select: &Select, count: usize, is_inner: &[Expr]) -> Select {
    let inner = Select { joins: select.joins[..count].to_vec(), ..select.rows() };
    let is_taken =
        |name: &str| select.joins[count..].iter().any(|join| names::same_ignoring_case(&join.source.alias, name));
    let mut layer = Layer::new(&names::unique(&Layer::under(&inner).alias, is_taken));
    let outer = Select { joins: select.joins[count..].to_vec(), ..select.clone() }.replaced(|part| {
        let is_own = matches!(&part.op, Op::Column { source, .. } if inner.sources().any(|own| own.alias == *source));
        (is_own || is_inner.contains(part)).then(|| layer.column(part))
    });
    Select { from: Some(layer.finish(inner)), ..outer }
}

/// Groups in an inner query, which gives only keys and aggregates.
pub(crate) fn split_groups(select: &Select) -> Select {
    let mut layer = Layer::under(select);
    let outer = Select { filter: select.having.clone(), having: None, ..select.without_rows() };
    let outer = {
        let mut lifter =
            layer.lifter(|part| part.op.is_aggregate() || (select.group_by.contains(part) && !part.is_constant));
        Select { group_by: Vec::new(), grouping_sets: Vec::new(), ..outer }.map_exprs(|expr| lifter.apply(expr))
    };
    if layer.outputs.is_empty() {
        layer.column(&Expr::count_rows());
    }
    let Select { filter, group_by, grouping_sets, .. } = select.clone();
    Select { from: Some(layer.finish(Select { filter, group_by, grouping_sets, ..select.rows() })), ..outer }
}

/// Computes the innermost windows in an inner query. The query must not group.
pub(crate) fn split_windows(select: &Select) -> Select {
    split_rows(
        select,
        |_| true,
        |part| Window::of(part).is_some() && part.operands().all(|operand| !operand.has_window),
    )
}

/// The query inside another, which has its order, its limits and this filter on its results.
pub(crate) fn sorted_outside(mut inner: Select, qualify: Option<Expr>) -> Select {
    let names: Vec<String> = inner.outputs.iter().map(|output| output.name.clone()).collect();
    let (order, limit, offset) = (std::mem::take(&mut inner.order_by), inner.limit.take(), inner.offset.take());
    let distinct = qualify.is_some() && std::mem::take(&mut inner.distinct);
    let mut carried = |value: &Expr| match inner.outputs.iter().find(|output| output.expr == *value) {
        Some(output) => output.name.clone(),
        None => {
            let name = names::unique("value", |name| {
                inner.outputs.iter().any(|output| names::same_ignoring_case(&output.name, name))
            });
            inner.outputs.push(Output::new(&name, value.clone()));
            name
        }
    };
    let kept = qualify.as_ref().map(&mut carried);
    let keys: Vec<(&Expr, String)> = order.iter().map(|key| (key, carried(&key.args[0]))).collect();
    let rows = inner.finish().aliased("rows");
    let order_by = keys.into_iter().map(|(key, name)| key.with_args(vec![rows.column(&name)])).collect();
    let filter = kept.map(|name| rows.column(&name));
    Select { distinct, filter, order_by, limit, offset, ..rows.select(rows.outputs_named(&names)) }
}
