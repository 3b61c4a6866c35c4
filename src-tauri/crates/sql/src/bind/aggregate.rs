//! Calls of aggregates and window functions.

use sqlparser::ast;
use tutti_model::{DataType, NumberKind, Problem};

use super::calls::Arguments;
use super::{Binder, Scope};
use crate::catalog::{self, Function, Kind};
use crate::{Expr, NativeKind, Op, arithmetic, convert, literal};

impl Binder<'_> {
    pub(super) fn aggregate(
        &mut self,
        function: &'static Function,
        mut args: Vec<Expr>,
        call: &ast::Function,
        arguments: &Arguments,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        let (mut name, order) = (function.name, self.sort_keys(arguments.order, scope)?);
        let mut data_type;
        if name.starts_with("percentile_") {
            args = self.percentile(name, args, &order)?;
            data_type = args[0].data_type;
        } else {
            (args, data_type) = self.arguments(function, args)?;
        }
        if args.iter().chain(&order).any(|arg| arg.has_window || (arg.has_aggregate && call.over.is_none())) {
            return Err(Problem::error(format!("{name} cannot contain another aggregate or a window."))
                .cure("Compute the inner one in an earlier step."));
        }
        let least = i64::from(matches!(name, "ntile" | "nth_value"));
        let count =
            args.get(usize::from(name != "ntile")).filter(|_| matches!(name, "ntile" | "nth_value" | "lag" | "lead"));
        if count.is_some_and(|count| count.as_integer().is_none_or(|count| !(least..=i32::MAX.into()).contains(&count)))
        {
            return Err(Problem::error(format!("{name} needs a whole number from {least} on.")));
        }
        let ignores_nulls = arguments.ignores_nulls && count.and_then(Expr::as_integer) != Some(0);
        // A bare text has no type that such a function could give.
        if let Some(text) = args
            .first_mut()
            .filter(|arg| function.kind == Kind::Window && arg.as_literal().is_some() && arg.is(DataType::is_text))
        {
            *text = Expr::new(Op::Cast, vec![text.clone()], DataType::TEXT);
        }
        if name == "count_if" {
            (name, args) = ("count", vec![Expr::integer(1).only_if(args.remove(0))]);
        }
        // Every aggregate skips NULLs, so a filter is a CASE, which every platform has.
        if let Some(filter) = &call.filter {
            let value = if args.is_empty() { Expr::integer(1) } else { args.remove(0) };
            args.insert(0, value.only_if(self.condition(filter, scope)?));
        }
        if name == "json_array_agg" {
            let text = catalog::json_text(&args[0]);
            let order = match arguments.distinct {
                true if order.iter().any(|key| key.args[0] != args[0]) => {
                    return Err(Problem::error("With DISTINCT, json_array_agg can only be ordered by its own values."));
                }
                true => order.iter().map(|key| key.with_args(vec![text.clone()])).collect(),
                false => [order, vec![args[0].clone().ascending()]].concat(),
            };
            let order = string_order(&text, order, arguments.distinct)?;
            let op = Op::Aggregate { name: "string_agg", distinct: arguments.distinct, ignores_nulls };
            let items = Expr::new(op, [vec![text, Expr::text(",")], order].concat(), DataType::TEXT);
            return Ok(catalog::joined_json(vec![Expr::text("["), items, Expr::text("]")]));
        }
        if name == "string_agg" {
            args.extend(string_order(&args[0], order, arguments.distinct)?);
        }
        let distinct = arguments.distinct && !matches!(name, "min" | "max" | "bool_and" | "bool_or");
        let of = |name, data_type| Expr::new(Op::Aggregate { name, distinct, ignores_nulls }, args.clone(), data_type);
        match args.first().and_then(|arg| arg.data_type) {
            Some(DataType::Decimal(precision, scale)) if name == "avg" => {
                let total = of("sum", Some(DataType::decimal(DataType::MAX_PRECISION, scale)));
                let mean = arithmetic::operation("/", total, of("count", Some(DataType::BigInt)))?;
                let digits = convert::digits(&mean).unwrap_or_default();
                data_type =
                    Some(DataType::decimal(digits.0.min(precision - scale + u8::from(scale > digits.1)), digits.1));
                let kind = if args[0].is_duration() { NumberKind::Duration } else { NumberKind::Quotient };
                Ok(mean.typed(data_type).of_kind(kind))
            }
            _ if distinct && (name == "median" || name.starts_with("percentile_")) => {
                Err(Problem::error(format!("{name} takes no DISTINCT."))
                    .cure("Remove the repeated values in an earlier step."))
            }
            _ if matches!(name, "min" | "max") && args[0].op == Op::Null && arguments.is_of_nulls => {
                Ok(of(name, data_type).blank())
            }
            _ => Ok(of(name, data_type)),
        }
    }

    /// The value, and the fraction of the way up its ascending order.
    fn percentile(&mut self, name: &str, given: Vec<Expr>, order: &[Expr]) -> Result<Vec<Expr>, Problem> {
        let fraction = given.first().filter(|given| given.is(DataType::is_number)).and_then(Expr::as_literal);
        let fraction =
            fraction.and_then(|text| text.parse::<f64>().ok()).filter(|fraction| (0.0..=1.0).contains(fraction));
        let (Some(mut fraction), [key], 1) = (fraction, order, given.len()) else {
            return Err(Problem::error(format!(
                "{name} needs a fraction from 0 to 1 that is written out, and one value to order by."
            ))
            .cure(format!("Write it like {name}(0.9) WITHIN GROUP (ORDER BY x).")));
        };
        let (mut value, is_descending) = (key.args[0].clone(), matches!(key.op, Op::Sort { descending: true, .. }));
        fraction = if is_descending { 1.0 - fraction } else { fraction };
        if name == "percentile_cont" {
            value = convert::widen(self.as_number(value, name)?, DataType::Double);
        } else if is_descending || (fraction * 1024.0).fract() != 0.0 {
            // Platforms multiply in floats, in which 0.07 of 100 rows is just over 7.
            fraction = (fraction + if is_descending { 1e-12 } else { -1e-12 }).clamp(0.0, 1.0);
        }
        let text = format!("{fraction:.15}");
        Ok(vec![value, literal::number(text.trim_end_matches('0').trim_end_matches('.')).unwrap_or(Expr::integer(0))])
    }

    /// `grouping(a, b)` has a bit for each key that its row totals over.
    pub(super) fn grouping(&mut self, keys: Vec<Expr>) -> Result<Expr, Problem> {
        if !(1..=62).contains(&keys.len()) {
            return Err(Problem::error("grouping needs from 1 to 62 keys of GROUP BY."));
        }
        let mut bits = keys.into_iter().map(|key| Expr::aggregate("grouping", [key], DataType::BigInt));
        let first = bits.next().unwrap_or(Expr::integer(0));
        bits.try_fold(first, |number, bit| {
            arithmetic::operation("+", arithmetic::operation("*", number, Expr::integer(2))?, bit)
        })
    }
}

/// The values themselves break ties, so that the result is the same everywhere.
fn string_order(value: &Expr, order: Vec<Expr>, is_distinct: bool) -> Result<Vec<Expr>, Problem> {
    if is_distinct && order.iter().any(|key| convert::widen(key.args[0].clone(), DataType::TEXT) != *value) {
        return Err(Problem::error("With DISTINCT, string_agg can only be ordered by its own values."));
    }
    let own = order.first().map_or(value.clone().ascending(), |key| key.with_args(vec![value.clone()]));
    Ok(order.into_iter().filter(|key| !is_distinct && !key.is_constant).chain([own]).collect())
}

/// Takes the outermost calls of a platform's own functions for aggregates, where `is_one` says so.
pub(super) fn as_aggregates(value: &Expr, is_one: impl Fn(&Expr) -> bool) -> Expr {
    value.replaced(|part| match &part.op {
        _ if part.op.is_aggregate() => Some(part.clone()),
        Op::Native { template, kind: NativeKind::Scalar | NativeKind::Volatile }
            if !part.has_aggregate && is_one(part) =>
        {
            Some(
                part.with_op(Op::Native { template: template.clone(), kind: NativeKind::Aggregate }, part.args.clone()),
            )
        }
        _ => None,
    })
}

/// A value that its user has marked as an aggregate.
pub fn marked_aggregate(value: &Expr) -> Result<Expr, Problem> {
    let marked = as_aggregates(value, |_| true);
    if marked.has_aggregate {
        return Ok(marked);
    }
    Err(Problem::error("The column is marked as an aggregate, and it has none.")
        .cure("Remove the mark, or use a function such as sum()."))
}
