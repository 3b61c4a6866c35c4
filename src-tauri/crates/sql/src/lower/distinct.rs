//! `DISTINCT` aggregates as plain ones, for a platform that refuses them beside an aggregate that sorts.

use super::layer::split_rows;
use crate::{Expr, Op, Output, Relation, Select, SetKind};

/// Each value counts only in the first row of its group that has it.
pub(crate) fn by_first_row(select: &Select) -> Option<Select> {
    let calls = super::outermost(select.results(), |part| part.op.is_aggregate());
    let is_distinct = |call: &&Expr| matches!(call.op, Op::Aggregate { distinct: true, .. });
    let sorts = |call: &&Expr| call.is_percentile() || matches!(call.op, Op::Aggregate { name: "string_agg", .. });
    let distinct = Vec::from_iter(calls.iter().filter(is_distinct));
    calls.iter().filter(sorts).any(|call| distinct.iter().any(|other| *other != call)).then_some(())?;
    if !select.grouping_sets.is_empty() {
        return set_by_set(select);
    }
    let rank = |call: &Expr| {
        let value = &call.args[0];
        Expr::row_number([&select.group_by[..], std::slice::from_ref(value)].concat(), vec![value.clone().ascending()])
    };
    let ranks = Vec::from_iter(distinct.iter().map(|call| rank(call)));
    let select = select.replaced(|part| {
        let rank = &ranks[distinct.iter().position(|call| *call == part)?];
        let Op::Aggregate { name, ignores_nulls, .. } = part.op else { return None };
        let mut args = part.args.to_vec();
        args[0] = args[0].clone().only_if(Expr::test("=", [rank.clone(), Expr::integer(1)]));
        Some(Expr::new(Op::Aggregate { name, distinct: false, ignores_nulls }, args, part.data_type))
    });
    Some(split_rows(&select, |_| true, |part| ranks.contains(part)))
}

/// A value's first row is another in each grouping set, so each gets a query of its own. By now the query gives only
/// keys and aggregates.
fn set_by_set(select: &Select) -> Option<Select> {
    (select.having.is_none() && select.order_by.is_empty() && !select.distinct && !select.is_limited()).then_some(())?;
    let of_set = |set: &Vec<usize>| {
        let keys = Vec::from_iter(set.iter().map(|index| select.group_by[*index].clone()));
        let is_total = |key: &Expr| select.group_by.contains(key) && !keys.contains(key);
        let output = |Output { name, expr }: &Output| match expr.op {
            Op::Aggregate { name: "grouping", .. } => Output::new(name, Expr::integer(is_total(&expr.args[0]).into())),
            _ if is_total(expr) => Output::new(name, Expr::null(expr.data_type)),
            _ => Output::new(name, expr.clone()),
        };
        let outputs = select.outputs.iter().map(output).collect();
        Select { outputs, group_by: keys.clone(), grouping_sets: Vec::new(), ..select.clone() }.finish()
    };
    let is_bare = |output: &Output| output.expr.op.is_aggregate() || select.group_by.contains(&output.expr);
    let sets = select.outputs.iter().all(is_bare).then(|| select.grouping_sets.iter().map(of_set).collect())?;
    let all = Relation::set(SetKind::Union, true, sets).aliased("sets");
    Some(all.select(all.outputs()))
}
