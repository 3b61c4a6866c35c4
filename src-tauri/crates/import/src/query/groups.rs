//! `GROUP BY` and aggregates as an Aggregate step.

use serde_json::json;
use sqlparser::ast::{self, Expr as Ast};
use tutti_model::Problem;

use super::scope::{Item, Scope};
use super::select::ordinal;
use super::stage::{Slot, Stage, all_of, bare, fresh_name, has, is_subquery, is_window, rewrite, slots};
use crate::builder::Builder;
use crate::unfit;

#[derive(Default)]
pub struct Grouping {
    pub keys: Vec<Ast>,
    /// The clause's items and the words after them, if it has totals.
    totals: Option<(Vec<Ast>, String)>,
}

impl Grouping {
    pub fn by(keys: Vec<Ast>) -> Grouping {
        Grouping { keys, totals: None }
    }
}

/// The columns of an Aggregate step, and a slot for each.
struct Summary {
    items: Vec<Item>,
    slots: Vec<Slot>,
}

impl Summary {
    fn find(&self, value: &Ast) -> Option<Slot> {
        self.items.iter().position(|item| bare(&item.value) == bare(value)).map(|at| self.slots[at])
    }

    fn add(&mut self, value: &Ast, outputs: &[Item], stage: &Stage) -> Slot {
        if let Some(slot) = self.find(value) {
            return slot;
        }
        let column = slots(value).first().and_then(|slot| stage.name(*slot)).cloned();
        let usual = match (bare(value), column) {
            (Ast::Function(call), Some(column)) => format!("{}_{column}", call.name).to_lowercase(),
            (Ast::Function(call), None) => call.name.to_string().to_lowercase(),
            (_, column) => column.unwrap_or("group_key".into()),
        };
        let name = outputs.iter().find(|item| bare(&item.value) == bare(value)).map_or(&usual, |item| &item.name);
        self.items
            .push(Item { name: fresh_name(name, self.items.iter().map(|item| &item.name)), value: value.clone() });
        // A column that is grouped by stays the same column, for a subquery that reads it later.
        self.slots.push(Slot::of(value).unwrap_or_else(Slot::new));
        self.slots[self.slots.len() - 1]
    }
}

impl Builder<'_> {
    pub(super) fn grouping(
        &self,
        clause: &ast::GroupByExpr,
        outputs: &[Item],
        scope: &Scope,
    ) -> Result<Grouping, Problem> {
        let summarises = |value: &Ast| has(value, |part| self.language.is_aggregate(part) || is_window(part));
        let (mut given, modifiers) = match clause {
            ast::GroupByExpr::All(modifiers) if modifiers.is_empty() => {
                let keys = outputs.iter().map(|item| item.value.clone());
                return Ok(Grouping::by(keys.filter(|value| !summarises(value) && !slots(value).is_empty()).collect()));
            }
            ast::GroupByExpr::Expressions(keys, modifiers)
                if modifiers
                    .iter()
                    .all(|word| matches!(word, ast::GroupByWithModifier::Rollup | ast::GroupByWithModifier::Cube)) =>
            {
                (keys.clone(), String::from_iter(modifiers.iter().map(|word| format!(" {word}"))))
            }
            other => return unfit(other),
        };
        let (mut keys, mut has_totals) = (Vec::new(), !modifiers.is_empty());
        for item in &mut given {
            let own: Vec<&mut Ast> = match item {
                Ast::Rollup(sets) | Ast::Cube(sets) | Ast::GroupingSets(sets) => {
                    has_totals = true;
                    sets.iter_mut().flatten().collect()
                }
                Ast::Function(call) if ["rollup", "cube"].contains(&call.name.to_string().to_lowercase().as_str()) => {
                    return unfit(call);
                }
                Ast::Tuple(values) => values.iter_mut().collect(),
                key => vec![key],
            };
            for key in own {
                *key = if let Ast::Value(_) = key {
                    outputs[ordinal(key, outputs)?].value.clone()
                } else {
                    scope.resolve(key, outputs)?
                };
                keys.push(key.clone());
            }
        }
        let all = keys.len();
        keys.retain(|key| {
            !slots(key).is_empty() || has(key, |part| is_subquery(part) || matches!(part, Ast::Function(_)))
        });
        if keys.len() < all && (keys.is_empty() || has_totals) {
            return unfit("groups by a constant");
        }
        Ok(Grouping { keys, totals: has_totals.then_some((given, modifiers)) })
    }

    /// Afterwards the outputs and the conditions read the stage that it gives. `having` is empty if that has applied it.
    pub(super) fn group(
        &mut self,
        stage: Stage,
        grouping: &Grouping,
        outputs: &mut [Item],
        [having, qualify]: [&mut Vec<Ast>; 2],
        name: &str,
    ) -> Result<Stage, Problem> {
        let (name, language, from) = (format!("{name}_grouped"), self.language, std::slice::from_ref(&stage.step));
        let values = || outputs.iter().map(|item| &item.value);
        let is_direct = grouping.totals.is_none()
            && qualify.is_empty()
            && grouping.keys.iter().all(|key| values().any(|value| bare(value) == bare(key)))
            && values().any(|value| has(value, |part| language.is_aggregate(part)))
            && !values().chain(&*having).any(|value| has(value, |part| is_window(part) || is_subquery(part)));
        if !is_direct {
            let values = outputs.to_vec();
            return self.summarise(
                stage,
                grouping,
                &values,
                outputs.iter_mut().map(|item| &mut item.value).chain(having).chain(qualify),
                &name,
            );
        }
        let condition =
            all_of(&std::mem::take(having)).map(|condition| stage.text(&condition, language)).transpose()?;
        let id = self.add(
            &name,
            "SUMMARIZE",
            from,
            json!({"columns": self.output_columns(&stage, outputs)?, "having": condition}),
        )?;
        let grouped = self.new_stage(id)?;
        outputs.iter_mut().zip(&grouped.columns).for_each(|(item, (slot, _))| item.value = slot.value());
        Ok(grouped)
    }

    /// A step with just the keys and the aggregates in `values`, which then read its columns. It takes names from `outputs`.
    pub(super) fn summarise<'v>(
        &mut self,
        stage: Stage,
        grouping: &Grouping,
        outputs: &[Item],
        values: impl Iterator<Item = &'v mut Ast>,
        name: &str,
    ) -> Result<Stage, Problem> {
        let (mut summary, language) = (Summary { items: Vec::new(), slots: Vec::new() }, self.language);
        for key in &grouping.keys {
            summary.add(key, outputs, &stage);
        }
        let keys = summary.items.len();
        for value in values {
            rewrite(value, |part| {
                let slot = if language.is_aggregate(part) {
                    Some(summary.add(part, outputs, &stage))
                } else {
                    summary.find(part)
                };
                slot.into_iter().for_each(|slot| *part = slot.value());
                Ok(())
            })?;
        }
        let from = std::slice::from_ref(&stage.step);
        let id = match &grouping.totals {
            Some((given, words)) => {
                let item = |item: &Item| {
                    Ok(format!("{} AS {}", stage.text(&item.value, language)?, language.reference(&item.name)))
                };
                let items = summary.items.iter().map(item).collect::<Result<Vec<_>, Problem>>()?.join(",\n  ");
                let keys = given.iter().map(|key| stage.text(key, language)).collect::<Result<Vec<_>, _>>()?.join(", ");
                self.add_sql_query(
                    name,
                    from,
                    &format!("SELECT\n  {items}\nFROM ${}\nGROUP BY {keys}{words}", stage.step),
                    "No step has totals.",
                )?
            }
            None if summary.items.len() == keys => {
                let keys = self.project(stage, &summary.items, name)?;
                self.add(name, "DEDUPE", &[keys.step], json!({}))?
            }
            None => {
                self.add(name, "SUMMARIZE", from, json!({"columns": self.output_columns(&stage, &summary.items)?}))?
            }
        };
        Ok(self.stage(id, summary.slots))
    }
}
