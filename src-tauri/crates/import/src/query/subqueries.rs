//! Subqueries as joins.

use sqlparser::ast::{self, BinaryOperator, Expr as Ast, SetExpr};
use tutti_model::Problem;

use super::from::{From, Joined};
use super::groups::Grouping;
use super::scope::{Item, Scope, items_of};
use super::select::{plain, projection};
use super::stage::{Slot, Stage, bare, binary, conjuncts, has, is_subquery, is_window, operand, rewrite, slots};
use crate::builder::Builder;
use crate::unfit;

/// A subquery that is only `SELECT`, `FROM` and `WHERE`.
struct Simple {
    scope: Scope,
    from: From,
    items: Vec<Item>,
    own: Vec<Ast>,
    /// The conditions that read the query around it.
    correlated: Vec<Ast>,
}

fn is_inner(value: &Ast, scope: &Scope) -> bool {
    slots(value).iter().all(|slot| scope.name(*slot).is_some())
}

impl Builder<'_> {
    fn simple(&mut self, query: &ast::Query, outer: &Scope, name: &str) -> Result<Simple, Problem> {
        let select = match &*query.body {
            SetExpr::Select(select) if *query == super::query_of((*query.body).clone()) => plain(select, self)?,
            _ => return unfit("this subquery"),
        };
        let is_grouped = !matches!(&select.group_by, ast::GroupByExpr::Expressions(keys, _) if keys.is_empty());
        if is_grouped
            || select.having.is_some()
            || select.qualify.is_some()
            || matches!(select.distinct, Some(ast::Distinct::On(_)))
        {
            return unfit("this subquery");
        }
        let (scope, from) = self.from(&select.from, Some(outer), name)?;
        let condition = select.selection.as_ref().map(|condition| scope.resolve(condition, &[])).transpose()?;
        let (own, correlated) = condition.iter().flat_map(conjuncts).partition(|condition| is_inner(condition, &scope));
        let items = projection(&select.projection, &scope)?;
        if items.iter().any(|item| has(&item.value, is_window)) {
            unfit("a window in a subquery")
        } else {
            Ok(Simple { scope, from, items, own, correlated })
        }
    }

    fn attach(&mut self, stage: Stage, other: Joined, name: &str) -> Result<Stage, Problem> {
        Ok(self.join(vec![Joined::new(stage, "inner", Vec::new()), other], &|_, _, _| true, name)?.0)
    }

    /// The rows of `EXISTS` or `IN`, their values, and the conditions that tie them to the query around.
    fn matches(
        &mut self,
        query: &ast::Query,
        scope: &Scope,
        name: &str,
    ) -> Result<(Stage, Vec<Ast>, Vec<Ast>), Problem> {
        let correlated = self.attempt(|builder| {
            let Simple { scope, from, items, own, correlated } = builder.simple(query, scope, name)?;
            if correlated.is_empty()
                || items.iter().any(|item| has(&item.value, |part| builder.language.is_aggregate(part)))
            {
                return unfit("this subquery");
            }
            let values = Vec::from_iter(items.into_iter().map(|item| item.value));
            let (stage, _) = builder.rows_of(from, own, values.iter().chain(&correlated).collect(), &scope, name)?;
            Ok((stage, values, correlated))
        });
        correlated.or_else(|_| {
            let id = self.query(query, name)?;
            let stage = self.new_stage(id)?;
            let values = items_of(&stage).into_iter().map(|item| item.value).collect();
            Ok((stage, values, Vec::new()))
        })
    }

    /// A condition that is one `EXISTS` or `IN`, as a semi or an anti join.
    fn as_join(&mut self, condition: &Ast, scope: &Scope, name: &str) -> Result<Option<Joined>, Problem> {
        let (test, is_inverted) = match condition {
            Ast::UnaryOp { op: ast::UnaryOperator::Not, expr } => (bare(expr), true),
            other => (other, false),
        };
        let (query, sought, is_negated) = match test {
            Ast::Exists { subquery, negated } => (subquery, Vec::new(), *negated != is_inverted),
            Ast::In { expr, target: ast::InTarget::Subquery(query), negated, .. } => (
                query,
                if let Ast::Tuple(all) = &**expr { all.clone() } else { vec![(**expr).clone()] },
                *negated != is_inverted,
            ),
            _ => return Ok(None),
        };
        let (rows, values, mut conditions) = self.matches(query, scope, &format!("{name}_matches"))?;
        if !sought.is_empty() && sought.len() != values.len() {
            return unfit("IN with another number of columns");
        }
        // NOT IN is not true where a NULL leaves the answer open.
        let test = if is_negated { "first = second OR first IS NULL OR second IS NULL" } else { "first = second" };
        for pair in sought.into_iter().zip(values) {
            conditions.push(self.call(test, &[pair.0, pair.1])?);
        }
        Ok(Some(Joined::new(rows, if is_negated { "anti" } else { "semi" }, conditions)))
    }

    /// The rows for which all these conditions are true.
    pub(super) fn keep(
        &mut self,
        stage: Stage,
        conditions: Vec<Ast>,
        scope: &Scope,
        name: &str,
    ) -> Result<Stage, Problem> {
        let (nested, plain): (Vec<Ast>, Vec<Ast>) =
            conditions.into_iter().partition(|condition| has(condition, is_subquery));
        let (mut stage, mut rest) = (self.filter(stage, &plain, name)?, Vec::new());
        for mut condition in nested {
            stage = match self.as_join(&condition, scope, name)? {
                Some(joined) => self.attach(stage, joined, name)?,
                None => {
                    let stage = self.lift(stage, &mut condition, scope, name)?;
                    rest.push(condition);
                    stage
                }
            };
        }
        self.filter(stage, &rest, name)
    }

    /// Joins each subquery of a value to the stage, and has the value read it there.
    pub(super) fn lift(
        &mut self,
        mut stage: Stage,
        value: &mut Ast,
        scope: &Scope,
        name: &str,
    ) -> Result<Stage, Problem> {
        let own = format!("{name}_value");
        rewrite(value, |part| {
            let (joined, value) = match &*part {
                Ast::Subquery(query) => self
                    .attempt(|builder| builder.aggregated(query, None, scope, &own))
                    .or_else(|_| self.only_value(query, &own))?,
                Ast::Exists { subquery, negated } => self.aggregated(
                    subquery,
                    Some(if *negated { "count(*) = 0" } else { "count(*) > 0" }),
                    scope,
                    &own,
                )?,
                Ast::In { target: ast::InTarget::Subquery(_), .. } | Ast::AnyOp { .. } | Ast::AllOp { .. } => {
                    return unfit("IN, ANY or ALL inside another condition");
                }
                _ => return Ok(()),
            };
            (stage, *part) = (self.attach(stage.clone(), joined, name)?, operand(value));
            Ok(())
        })?;
        Ok(stage)
    }

    /// A subquery that summarises its rows, by the values that tie it to the query around. `instead` replaces its output.
    fn aggregated(
        &mut self,
        query: &ast::Query,
        instead: Option<&str>,
        outer: &Scope,
        name: &str,
    ) -> Result<(Joined, Ast), Problem> {
        let (Simple { scope, from, items, own, correlated }, language) =
            (self.simple(query, outer, name)?, self.language);
        let summarises = |item: &Item| has(&item.value, |part| language.is_aggregate(part));
        let mut value = match (instead, &items[..]) {
            (Some(sql), _) if !items.iter().any(summarises) => self.call(sql, &[])?,
            (None, [only]) if summarises(only) && !has(&only.value, is_subquery) => only.value.clone(),
            _ => return unfit("this subquery"),
        };
        let sides = |condition: &Ast| {
            let Ast::BinaryOp { left, op: BinaryOperator::Eq, right } = condition else { return None };
            let is_key = |own: &Ast, other: &Ast| {
                is_inner(own, &scope)
                    && !slots(own).is_empty()
                    && slots(other).iter().all(|slot| scope.name(*slot).is_none())
            };
            [(left, right), (right, left)]
                .into_iter()
                .find(|(own, other)| is_key(own, other))
                .map(|(own, other)| ((**own).clone(), (**other).clone()))
        };
        let Some((mut keys, sought)) = correlated.iter().map(sides).collect::<Option<(Vec<Ast>, Vec<Ast>)>>() else {
            return unfit("a subquery that is tied by more than equalities");
        };
        let (stage, _) = self.rows_of(from, own, keys.iter().chain([&value]).collect(), &scope, name)?;
        // A key that has no rows has no group, and its count must still be 0.
        let mut counts = Vec::new();
        let mut is_null_for_none = true;
        has(&value, |part| {
            if let Ast::Function(call) = part
                && language.is_aggregate(part)
            {
                let function = call.name.to_string().to_lowercase();
                counts.extend((function == "count").then(|| part.clone()));
                is_null_for_none &=
                    ["count", "sum", "avg", "min", "max", "stddev_samp", "var_samp"].contains(&function.as_str());
            }
            false
        });
        if !keys.is_empty() && !is_null_for_none {
            return unfit("this aggregate in a subquery");
        }
        let grouping = Grouping::by(keys.clone());
        let rows =
            self.summarise(stage, &grouping, &[], keys.iter_mut().chain([&mut value]).chain(&mut counts), name)?;
        if keys.is_empty() {
            return Ok((Joined::new(rows, "inner", Vec::new()), value));
        }
        for count in counts {
            let (stand_in, zero) =
                (Slot::new().value(), self.call("coalesce(first, 0)", std::slice::from_ref(&count))?);
            // In two passes, since a replacement is looked into again.
            for (old, new) in [(&count, &stand_in), (&stand_in, &zero)] {
                rewrite(&mut value, |part| {
                    Some(new.clone()).filter(|_| part == old).into_iter().for_each(|new| *part = new);
                    Ok(())
                })?;
            }
        }
        let conditions = sought.into_iter().zip(keys).map(|(sought, key)| binary(sought, BinaryOperator::Eq, key));
        Ok((Joined::new(rows, "left", conditions.collect()), value))
    }

    /// A subquery of any other kind, which must fail if it has several rows.
    fn only_value(&mut self, query: &ast::Query, name: &str) -> Result<(Joined, Ast), Problem> {
        let rows = self.query(query, &format!("{name}s"))?;
        let [column] = &self.columns(&rows)[..] else { return unfit("a subquery of several columns") };
        let sql = format!("SELECT (SELECT {0} FROM ${rows}) AS {0}", self.language.reference(column));
        let id = self.add_sql_query(name, &[rows], &sql, "No step fails on a second row.")?;
        let stage = self.new_stage(id)?;
        let value = stage.columns[0].0.value();
        Ok((Joined::new(stage, "inner", Vec::new()), value))
    }
}
