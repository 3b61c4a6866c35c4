//! `UNION`, `EXCEPT` and `INTERSECT`, which match columns by position where the steps match them by name.

use serde_json::{Map, Value, json};
use sqlparser::ast::{Expr as Ast, SetExpr, SetOperator, SetQuantifier};
use tutti_model::Problem;

use super::from::Joined;
use super::query_of;
use super::stage::Stage;
use crate::builder::Builder;
use crate::unfit;

impl Builder<'_> {
    pub(super) fn set_operation(&mut self, body: &SetExpr, name: &str) -> Result<String, Problem> {
        let SetExpr::SetOperation { left, op, set_quantifier: quantifier, right } = body else { return unfit(body) };
        let (mut first, mut parts) = (&**left, vec![&**right]);
        while let SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, right } = first
            && (op, quantifier) == (&SetOperator::Union, set_quantifier)
        {
            parts.push(right);
            first = left;
        }
        let (mut from, mut stages) = (Vec::new(), Vec::<Stage>::new());
        for (part, number) in parts.into_iter().chain([first]).rev().zip(1..) {
            let own = format!("{name}_{number}");
            let id = self.query(&query_of(part.clone()), &own)?;
            from.push(self.apart_from(&from, &id, &own)?);
            stages.push(self.new_stage(from[from.len() - 1].clone())?);
        }
        let (own, all) =
            (format!("{name}_combined"), matches!(quantifier, SetQuantifier::All | SetQuantifier::AllByName));
        let by_name = !matches!(quantifier, SetQuantifier::All | SetQuantifier::Distinct | SetQuantifier::None);
        if !by_name && stages.iter().any(|stage| stage.columns.len() != stages[0].columns.len()) {
            return unfit("parts with different numbers of columns");
        }
        // For a column of the first part, the others' columns in its place that have another name.
        let others = |position: usize| {
            let names =
                stages.iter().map(|stage| (stage.step.clone(), Value::from(stage.columns[position].1.as_str())));
            Map::from_iter(names.filter(|(_, other)| *other != stages[0].columns[position].1))
        };
        let columns = stages[0]
            .columns
            .iter()
            .enumerate()
            .filter(|_| !by_name)
            .map(|(position, (_, name))| (name, others(position)));
        match op {
            SetOperator::Union if columns.clone().all(|(_, from)| from.is_empty()) => {
                self.add(&own, "UNION", &from, json!({"all": all}))
            }
            SetOperator::Union => {
                let column = |(name, from): (&String, Map<String, Value>)| {
                    if from.is_empty() { json!({"name": name}) } else { json!({"name": name, "from": from}) }
                };
                self.add(&own, "UNION", &from, json!({"all": all, "columns": Vec::from_iter(columns.map(column))}))
            }
            _ if all || by_name => unfit(format!("{op} {quantifier}")),
            SetOperator::Except | SetOperator::Minus => {
                let compare =
                    Map::from_iter(columns.filter_map(|(name, from)| Some((name.clone(), from.into_values().next()?))));
                self.add(&own, "MINUS", &from, json!({"compare": compare}))
            }
            SetOperator::Intersect => {
                let pairs = stages[0].columns.iter().zip(&stages[1].columns);
                let conditions = pairs
                    .map(|(own, other)| Ast::IsNotDistinctFrom(Box::new(own.0.value()), Box::new(other.0.value())));
                let sides = vec![
                    Joined::new(stages[0].clone(), "inner", Vec::new()),
                    Joined::new(stages[1].clone(), "semi", conditions.collect()),
                ];
                let (both, _) = self.join(sides, &|_, _, _| true, name)?;
                self.add(&own, "DEDUPE", &[both.step], json!({}))
            }
        }
    }
}
