//! Joins that a platform lacks, refuses or plans badly.

use tutti_model::{Problem, names};

use super::layer::{Layer, all_of, split_joins};
use crate::dialect::Correlation;
use crate::walk::outermost;
use crate::{Dialect, Expr, Frame, Join, JoinKind, Op, Output, Relation, Select, SetKind, Source};

/// Whether a test equates something of the source `alias` with something of the others.
pub(crate) fn is_key(test: &Expr, alias: &str) -> bool {
    ["=", "same", "same_key"].iter().any(|name| test.is_call(name)) && sides(test, alias).is_some()
}

/// A comparison's side that reads other sources, the one that reads only `alias`, and whether they stand in that order.
fn sides(test: &Expr, alias: &str) -> Option<(Expr, Expr, bool)> {
    let is_own = |side: &Expr| side.has_column && side.reads_only_from(alias);
    let is_other = |side: &Expr| side.has_column && !side.reads_from(alias);
    match &test.args[..] {
        [other, own] if is_own(own) && is_other(other) => Some((other.clone(), own.clone(), true)),
        [own, other] if is_own(own) && is_other(other) => Some((other.clone(), own.clone(), false)),
        _ => None,
    }
}

/// The conditions that must all be true, with those that every branch of an `OR` has taken out of it.
pub(super) fn factored(condition: &Expr) -> Vec<Expr> {
    let of_test = |test: &Expr| {
        let [first, others @ ..] = (if test.is_call("or") { &test.args[..] } else { &[] }) else {
            return vec![test.clone()];
        };
        let is_common = |part: &&Expr| others.iter().all(|other| other.conjuncts().contains(part));
        let common = Vec::from_iter(first.conjuncts().iter().filter(is_common).cloned());
        let rest = |branch: &Expr| Expr::all(branch.conjuncts().iter().filter(|part| !common.contains(part)).cloned());
        let rest = Expr::any(test.args.iter().map(rest));
        [common, vec![rest]].concat()
    };
    condition.conjuncts().iter().flat_map(of_test).collect()
}

fn keeps_earlier_rows(joins: &[Join]) -> bool {
    joins.iter().all(|join| !matches!(join.kind, JoinKind::Right | JoinKind::Full))
}

/// Turns a list of tables with their equalities in `WHERE` into joins, each on a key, where the platform would
/// otherwise pair every row with every other.
pub(super) fn connected(select: &Select, dialect: &dyn Dialect) -> Option<Select> {
    let count = select.joins.iter().take_while(|join| matches!(join.kind, JoinKind::Cross | JoinKind::Inner)).count();
    let is_needed = !dialect.features().orders_joins
        && keeps_earlier_rows(&select.joins)
        && select.joins[..count].iter().any(|join| join.condition.is_none());
    let from = select.from.as_ref().filter(|_| is_needed)?;
    let conditions = select.joins[..count].iter().filter_map(|join| join.condition.as_ref()).chain(&select.filter);
    let mut tests: Vec<Expr> = conditions.flat_map(factored).collect();
    let mut waiting = Vec::from_iter(select.joins[..count].iter().map(|join| &join.source));
    let (mut placed, mut joins) = (vec![&from.alias], Vec::new());
    while !waiting.is_empty() {
        let joins_to = |test: &Expr, next: &Source| {
            let is_later = |part: &Expr| matches!(&part.op, Op::Column { source, .. } if *source != next.alias && !placed.contains(&source));
            test.is_call("=") && !test.has_subquery && is_key(test, &next.alias) && !test.contains(is_later)
        };
        let next = waiting.iter().position(|next| tests.iter().any(|test| joins_to(test, next)));
        let source = waiting.remove(next.unwrap_or(0));
        let condition = all_of(tests.extract_if(.., |test| joins_to(test, source)));
        let kind = if condition.is_some() { JoinKind::Inner } else { JoinKind::Cross };
        joins.push(Join { kind, source: source.clone(), condition });
        placed.push(&source.alias);
    }
    let crossed = |joins: &[Join]| joins.iter().filter(|join| join.condition.is_none()).count();
    (crossed(&joins) < crossed(&select.joins[..count])).then_some(())?;
    joins.extend(select.joins[count..].iter().cloned());
    Some(Select { joins, filter: all_of(tests), ..select.clone() })
}

/// Takes the parts that are `unfit` out of a join's condition: into `WHERE`, or into the side that they read.
pub(super) fn simpler_conditions(
    select: &Select,
    is_unfit: &dyn Fn(&Expr) -> bool,
    dialect: &dyn Dialect,
) -> Result<Option<Select>, Problem> {
    for (index, join) in select.joins.iter().enumerate() {
        let Some(condition) = join.condition.as_ref().filter(|condition| is_unfit(condition)) else { continue };
        let alias = &join.source.alias;
        let is_one_sided = |part: &Expr| {
            (part.reads_only_from(alias) || !part.reads_from(alias)) && !part.has_lambda && is_unfit(part)
        };
        let (own, earlier): (Vec<Expr>, Vec<Expr>) =
            outermost([condition], is_one_sided).into_iter().partition(|part| part.reads_from(alias));
        if !earlier.is_empty() && select.from.is_some() {
            return Ok(Some(computed_before(select, index, &earlier)));
        }
        if !own.is_empty() && !join.source.relation.open {
            return Ok(Some(computed_within(select, index, &own)));
        }
        let (late, kept): (Vec<Expr>, Vec<Expr>) = condition.conjuncts().iter().cloned().partition(is_unfit);
        if join.kind == JoinKind::Inner && !late.is_empty() {
            if !keeps_earlier_rows(&select.joins[index..]) {
                return Ok(Some(split_joins(select, index + 1, &[])));
            }
            let mut select = select.clone();
            select.joins[index].kind = if kept.is_empty() { JoinKind::Cross } else { JoinKind::Inner };
            select.joins[index].condition = all_of(kept);
            select.filter = all_of(late.into_iter().chain(select.filter));
            return Ok(Some(select));
        }
        if condition.has_correlated() && dialect.features().correlation != Correlation::Any {
            let cause = "A subquery in the condition of an outer join cannot read both sides of that join on";
            return Err(Problem::error(format!("{cause} {}.", dialect.features().title))
                .cure("Make an inner join in a step of its own, and join its result."));
        }
    }
    Ok(None)
}

/// Computes values of the rows before a join. Elsewhere the same expression may see the NULLs of that join.
fn computed_before(select: &Select, index: usize, values: &[Expr]) -> Select {
    let marked = |part: &Expr| values.contains(part).then(|| Expr::call("_key", [part.clone()], part.data_type));
    let mut select = select.clone();
    select.joins[index].condition = select.joins[index].condition.as_ref().map(|condition| condition.replaced(marked));
    split_joins(&select, index, &Vec::from_iter(values.iter().filter_map(marked)))
}

fn computed_within(select: &Select, index: usize, values: &[Expr]) -> Select {
    let (mut select, mut outputs) = (select.clone(), Vec::new());
    let Join { source, condition, .. } = &mut select.joins[index];
    for value in values {
        outputs.push(Output::new(unused_name(source, &outputs, "value"), value.clone()));
    }
    *source = Select { keeps_all: true, ..source.select(outputs.clone()) }.finish().aliased(&source.alias);
    let column =
        |part: &Expr| outputs.iter().find(|output| output.expr == *part).map(|output| source.column(&output.name));
    *condition = condition.as_ref().map(|condition| condition.replaced(column));
    select
}

fn unused_name(source: &Source, more: &[Output], wanted: &str) -> String {
    let taken = source.relation.names().chain(more.iter().map(|output| output.name.as_str()));
    names::unique(wanted, |name| taken.clone().any(|taken| names::same_ignoring_case(taken, name)))
}

/// Makes a first semi or anti join in a query of its own if a later join keeps unmatched rows, so that its `EXISTS`
/// can stand in a `WHERE`.
pub(crate) fn filtered_first(select: &Select) -> Option<Select> {
    let (from, (first, later)) = (select.from.as_ref()?, select.joins.split_first()?);
    let is_needed = !first.kind.adds_columns() && !keeps_earlier_rows(later);
    let filtered = is_needed.then(|| Select { joins: vec![first.clone()], ..from.select_all() })?;
    Some(Select { from: Some(filtered.finish().aliased(&from.alias)), joins: later.to_vec(), ..select.clone() })
}

/// The condition of an as-of join. Each pair is a value of the earlier rows and one of the joined source.
struct AsOf {
    keys: Vec<(Expr, Expr)>,
    times: (Expr, Expr),
    /// How the earlier rows' time compares to the match's.
    comparison: &'static str,
}

/// Whether a condition can be that of an as-of join with the source `alias`.
pub fn check_as_of(condition: &Expr, alias: &str) -> Result<(), Problem> {
    as_of_parts(condition, alias).map(drop)
}

fn as_of_parts(condition: &Expr, alias: &str) -> Result<AsOf, Problem> {
    let refusal = || {
        Problem::error(
            "An as-of join needs one <, <=, > or >= between its two sides, and otherwise only equalities between them.",
        )
        .cure("Write it like a.currency = b.currency AND a.day >= b.day, and filter in an earlier step.")
    };
    let (mut keys, mut times) = (Vec::new(), Vec::new());
    for test in condition.conjuncts() {
        let (Op::Call(name), Some((earlier, own, is_in_order))) = (&test.op, sides(test, alias)) else {
            return Err(refusal());
        };
        let turned = [("<", ">"), ("<=", ">="), (">", "<"), (">=", "<=")].into_iter().find(|(known, _)| known == name);
        match turned {
            Some((name, turned)) => times.push(((earlier, own), if is_in_order { name } else { turned })),
            None if *name == "=" => keys.push((earlier, own)),
            None => return Err(refusal()),
        }
    }
    let [(times, comparison)] = <[_; 1]>::try_from(times).map_err(|_| refusal())?;
    Ok(AsOf { keys, times, comparison })
}

/// Marks the source of an as-of join once it has one row for each key and time.
const POSITION: &str = "#position";

/// Each row gets the time of its match from a window over both sides in one order, and is then joined on equalities.
pub(super) fn as_of(select: &Select, dialect: &dyn Dialect) -> Option<Select> {
    let is_due = |join: &Join| {
        matches!(join.kind, JoinKind::AsOf | JoinKind::AsOfLeft)
            && (!dialect.features().has_as_of || join.source.relation.names().all(|name| name != POSITION))
    };
    let index = select.joins.iter().position(is_due)?;
    let Join { kind, source, condition } = &select.joins[index];
    let parts = as_of_parts(condition.as_ref()?, &source.alias).ok()?;
    let own_keys = Vec::from_iter(parts.keys.iter().chain([&parts.times]).map(|(_, own)| own.clone()));
    let mut select = select.clone();
    if source.relation.names().all(|name| name != POSITION) {
        // Of rows with one key and time, the other columns choose, so that every platform takes the same.
        let ties = source.outputs().into_iter().filter(|output| !own_keys.contains(&output.expr));
        let position = Expr::row_number(own_keys.clone(), ties.map(|output| output.expr.ascending()).collect());
        let numbered = Select { keeps_all: true, ..source.select(vec![Output::new(POSITION, position)]) };
        let numbered = numbered.finish().aliased(&source.alias);
        let is_first = Expr::test("=", [numbered.column(POSITION), Expr::integer(1)]);
        let first = Select { keeps_all: true, ..numbered.select_all() }.filter(is_first);
        select.joins[index].source = first.finish().aliased(&source.alias);
        return Some(select);
    }
    let is_flat = index == 0 && select.from.as_ref().is_some_and(|from| !from.relation.open);
    if !is_flat {
        return Some(split_joins(&select, index, &[]));
    }
    let from = select.from.clone()?;
    let time = unused_name(&from, &[], "matched");
    select.from = Some(with_matched_time(&from, source, &parts, &time));
    let matched = select.from.as_ref()?.column(&time);
    let pairs = parts
        .keys
        .iter()
        .cloned()
        .chain([(matched.clone(), crate::convert::widen_to(parts.times.1, matched.data_type))]);
    select.joins[0].condition = Some(Expr::all(pairs.map(|(earlier, own)| Expr::test("=", [earlier, own]))));
    select.joins[0].kind = if *kind == JoinKind::AsOf { JoinKind::Inner } else { JoinKind::Left };
    Some(select)
}

fn with_matched_time(from: &Source, joined: &Source, parts: &AsOf, name: &str) -> Source {
    let (mut earlier, mut own) = (from.outputs(), Vec::new());
    own.extend(earlier.iter().map(|output| Output::new(&output.name, null_like(&output.expr))));
    let mut names = Layer::new("both");
    earlier.iter().for_each(|output| drop(names.reserve(&output.expr)));
    let mut add = |(of_earlier, of_own): (Expr, Expr)| {
        let common = of_earlier.data_type.zip(of_own.data_type).and_then(|(a, b)| a.common(b));
        let [of_earlier, of_own] = [of_earlier, of_own].map(|value| crate::convert::widen_to(value, common));
        let (name, column) = names.reserve(&of_earlier);
        earlier.push(Output::new(&name, of_earlier));
        own.push(Output::new(name, of_own));
        column
    };
    let keys = Vec::from_iter(parts.keys.iter().cloned().map(&mut add));
    let (time, side) = (add(parts.times.clone()), add((Expr::integer(1), Expr::integer(0))));
    let sides = vec![from.select(earlier).finish(), joined.select(own).finish()];
    let both = Relation::set(SetKind::Union, true, sides).aliased("both");
    let sorted =
        |value: &Expr, descending| Expr::new(Op::Sort { descending, nulls_first: false }, vec![value.clone()], None);
    let (looks_back, is_strict) = (parts.comparison.starts_with('>'), parts.comparison.len() == 1);
    let candidate = time.clone().only_if(Expr::test("=", [side.clone(), Expr::integer(0)]));
    let nearest = Expr::aggregate(if looks_back { "max" } else { "min" }, [candidate], time.data_type);
    let nearest =
        nearest.over(keys, vec![sorted(&time, !looks_back), sorted(&side, is_strict)], Some(Frame::UP_TO_ROW));
    let is_earlier = Expr::test("=", [side, Expr::integer(1)]);
    let mut outputs = both.outputs_named(&Vec::from_iter(from.relation.names().map(str::to_owned)));
    outputs.push(Output::new(name, nearest.only_if(time.is_not_null())));
    super::sorted_outside(both.select(outputs), Some(is_earlier)).finish().aliased(&from.alias)
}

fn null_like(value: &Expr) -> Expr {
    value.data_type.map_or_else(|| Expr::native("NULL", Vec::new(), None), Expr::null)
}
