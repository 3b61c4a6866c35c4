//! `FROM` as a Join step. A condition in `WHERE` that ties two sources becomes their join's.

use serde_json::{Value, json};
use sqlparser::ast::{self, BinaryOperator, Expr as Ast, JoinConstraint, JoinOperator, TableFactor};
use tutti_model::{Problem, names};
use tutti_sql::Platform;

use super::scope::{Item, Scope, items_of, position};
use super::stage::{Slot, Stage, all_of, binary, conjuncts, fresh_name, has, is_subquery, slots, text};
use crate::builder::Builder;
use crate::unfit;

pub struct Joined {
    pub alias: String,
    pub stage: Stage,
    /// A Join step's name for it.
    pub kind: &'static str,
    pub conditions: Vec<Ast>,
}

/// The items between the commas of `FROM`, each a source and those that are joined to it.
pub struct From(Vec<Vec<Joined>>);

/// The inputs of a Join step.
pub type JoinInputs = Vec<Stage>;

impl Joined {
    pub fn new(stage: Stage, kind: &'static str, conditions: Vec<Ast>) -> Joined {
        Joined { alias: stage.step.clone(), stage, kind, conditions }
    }

    fn adds_columns(&self) -> bool {
        !matches!(self.kind, "semi" | "anti")
    }
}

fn kind_of(operator: &JoinOperator) -> Result<(&'static str, &JoinConstraint), Problem> {
    use JoinOperator::*;
    Ok(match operator {
        Join(on) | Inner(on) | CrossJoin(on) => ("inner", on),
        Left(on) | LeftOuter(on) => ("left", on),
        Right(on) | RightOuter(on) => ("right", on),
        FullOuter(on) => ("full", on),
        Semi(on) | LeftSemi(on) => ("semi", on),
        Anti(on) | LeftAnti(on) => ("anti", on),
        _ => return unfit("this kind of join"),
    })
}

/// Whether the condition needs this source, and otherwise only those before it.
fn ties(condition: &Ast, own: &Stage, before: &[Joined]) -> bool {
    let (used, is_before) = (slots(condition), |slot: &Slot| before.iter().any(|joined| joined.stage.has(slot)));
    !has(condition, is_subquery)
        && used.iter().any(|slot| own.has(slot))
        && used.iter().any(is_before)
        && used.iter().all(|slot| own.has(slot) || is_before(slot))
}

impl From {
    /// In an order in which each source has a condition, where there is one. Takes those out of `conditions`.
    pub fn ordered(mut self, conditions: &mut Vec<Ast>) -> Vec<Joined> {
        let keeps_right = self.0.iter().flatten().any(|joined| matches!(joined.kind, "right" | "full"));
        let mut placed = Vec::new();
        while !self.0.is_empty() {
            let is_equality = |condition: &&Ast| matches!(condition, Ast::BinaryOp { op: BinaryOperator::Eq, .. });
            let is_tied = |item: &Vec<Joined>| {
                conditions.iter().filter(is_equality).any(|condition| ties(condition, &item[0].stage, &placed))
            };
            for mut joined in self.0.remove(self.0.iter().position(is_tied).unwrap_or(0)) {
                if joined.kind == "inner" && !keeps_right {
                    joined
                        .conditions
                        .extend(conditions.extract_if(.., |condition| ties(condition, &joined.stage, &placed)));
                }
                placed.push(joined);
            }
        }
        placed
    }
}

impl Builder<'_> {
    fn source(&mut self, factor: &TableFactor, name: &str) -> Result<(String, Stage), Problem> {
        let (id, alias, usual) = match factor {
            TableFactor::Table { name: table, alias, .. } => {
                let plain = alias.as_ref().map_or(table.to_string(), |alias| format!("{table} {alias}"));
                if factor.to_string() != plain {
                    return unfit(factor);
                }
                (self.named_rows(table)?, alias, self.language.parts(table).pop().unwrap_or_default())
            }
            TableFactor::Derived { lateral: false, subquery, alias, sample: None } => {
                let own = alias.as_ref().map(|alias| alias.name.value.clone()).filter(|alias| alias.len() > 2);
                (self.query(subquery, &own.unwrap_or(format!("{name}_rows")))?, alias, String::new())
            }
            _ => return unfit("this kind of source"),
        };
        let own =
            alias.as_ref().map_or(usual.trim_start_matches('$').to_owned(), |alias| self.language.name(&alias.name));
        let id = self.renamed(id, alias.as_ref().map_or(&[], |alias| &alias.columns), &own)?;
        Ok((own, self.new_stage(id)?))
    }

    /// The conditions of `USING`. Each of its columns is then there once.
    fn using(
        &self,
        left: &mut Vec<Item>,
        right: &mut Vec<Item>,
        columns: &[String],
        kind: &str,
    ) -> Result<Vec<Ast>, Problem> {
        let mut conditions = Vec::new();
        for (place, name) in columns.iter().enumerate() {
            let (Some(own), Some(other)) = (position(left, name)?, position(right, name)?) else {
                return unfit(format!("the column {name}"));
            };
            let (mut merged, other) = (left.remove(own), right.remove(other).value);
            conditions.push(binary(merged.value.clone(), BinaryOperator::Eq, other.clone()));
            merged.value = match kind {
                "right" => other,
                "full" => self.call("coalesce(first, second)", &[merged.value, other])?,
                _ => merged.value,
            };
            let stays = matches!(self.language.0, Some(Platform::DuckDb | Platform::ClickHouse));
            left.insert(if stays { own } else { place }, merged);
        }
        Ok(conditions)
    }

    /// An expression, with these values for the names `first` and `second`.
    pub(super) fn call(&self, sql: &str, values: &[Ast]) -> Result<Ast, Problem> {
        let visible = ["first", "second"]
            .iter()
            .zip(values)
            .map(|(name, value)| Item { name: (*name).into(), value: value.clone() });
        let scope = Scope { language: self.language, sources: Vec::new(), visible: visible.collect(), outer: None };
        match &*self.language.query(&format!("SELECT 1 WHERE {sql}"))?.body {
            ast::SetExpr::Select(select) if let Some(value) = &select.selection => scope.resolve(value, &[]),
            _ => unfit(sql),
        }
    }

    pub(super) fn from(
        &mut self,
        from: &[ast::TableWithJoins],
        outer: Option<&Scope>,
        name: &str,
    ) -> Result<(Scope, From), Problem> {
        let mut scope = Scope {
            language: self.language,
            sources: Vec::new(),
            visible: Vec::new(),
            outer: outer.cloned().map(Box::new),
        };
        let mut items = Vec::new();
        for item in from {
            let (alias, stage) = self.source(&item.relation, name)?;
            let before = std::mem::replace(&mut scope.visible, items_of(&stage));
            scope.sources.push((alias.clone(), stage.clone()));
            let mut all = vec![Joined { alias, stage, kind: "inner", conditions: Vec::new() }];
            for join in &item.joins {
                let ((kind, constraint), (alias, stage)) =
                    (kind_of(&join.join_operator)?, self.source(&join.relation, name)?);
                if matches!(kind, "right" | "full") && !items.is_empty() {
                    return unfit("an outer join after a comma");
                }
                let mut right = items_of(&stage);
                let is_shared =
                    |item: &&Item| right.iter().any(|other| names::same_ignoring_case(&item.name, &other.name));
                let shared = match constraint {
                    JoinConstraint::Using(columns) => {
                        columns.iter().flat_map(|column| self.language.parts(column)).collect()
                    }
                    JoinConstraint::Natural => {
                        scope.visible.iter().filter(is_shared).map(|item| item.name.clone()).collect()
                    }
                    JoinConstraint::UsingAlias(..) => return unfit("an alias of USING"),
                    _ => Vec::new(),
                };
                let (mut conditions, hidden) =
                    (self.using(&mut scope.visible, &mut right, &shared, kind)?, scope.visible.len());
                scope.visible.extend(right);
                scope.sources.push((alias.clone(), stage.clone()));
                if let JoinConstraint::On(condition) = constraint {
                    conditions = conjuncts(&scope.resolve(condition, &[])?);
                }
                let joined = Joined { alias, stage, kind, conditions };
                if !joined.adds_columns() {
                    scope.visible.truncate(hidden);
                    scope.sources.pop();
                }
                all.push(joined);
            }
            scope.visible.splice(0..0, before);
            items.push(all);
        }
        if items.is_empty() { unfit("a query of no table") } else { Ok((scope, From(items))) }
    }

    /// A value as a Join step with these inputs has it.
    pub(super) fn join_text(&self, inputs: &JoinInputs, value: &Ast) -> Result<String, Problem> {
        text(value, |slot| {
            inputs
                .iter()
                .find_map(|input| Some(format!("${}.{}", input.step, self.language.reference(input.name(slot)?))))
        })
    }

    /// One Join step for these sources, with the columns that are needed. It also gives the step's inputs, if it has added one.
    pub(super) fn join(
        &mut self,
        mut all: Vec<Joined>,
        is_needed: &dyn Fn(&Joined, Slot, &str) -> bool,
        name: &str,
    ) -> Result<(Stage, JoinInputs), Problem> {
        if all.len() == 1 {
            return Ok((all.remove(0).stage, Vec::new()));
        }
        let mut from = Vec::new();
        for joined in &mut all {
            joined.stage.step = self.apart_from(&from, &joined.stage.step, &joined.alias)?;
            from.push(joined.stage.step.clone());
        }
        let (inputs, mut joins) = (Vec::from_iter(all.iter().map(|joined| joined.stage.clone())), Vec::new());
        for Joined { stage, kind, conditions, .. } in &all[1..] {
            joins.push(match all_of(conditions) {
                Some(condition) => {
                    json!({"type": kind, "with": stage.step, "condition": self.join_text(&inputs, &condition)?})
                }
                None if *kind == "inner" => json!({"type": "cross", "with": stage.step}),
                None => json!({"type": kind, "with": stage.step, "condition": "true"}),
            });
        }
        let offered = all
            .iter()
            .filter(|joined| joined.adds_columns())
            .flat_map(|joined| joined.stage.columns.iter().map(move |(slot, name)| (joined, *slot, name)));
        let (mut kept, mut taken, mut columns) = (
            Vec::from_iter(offered.clone().filter(|(joined, slot, name)| is_needed(joined, *slot, name))),
            Vec::new(),
            Vec::<Value>::new(),
        );
        kept.extend(offered.clone().next().filter(|_| kept.is_empty()));
        for (joined, slot, name) in kept.iter().filter(|_| kept.len() < offered.clone().count()) {
            let is_taken = fresh_name(name, taken.iter()) != **name;
            taken.push(fresh_name(
                &if is_taken { format!("{}_{name}", joined.alias) } else { (*name).clone() },
                taken.iter(),
            ));
            columns.push(json!({"name": taken.last(), "expr": self.join_text(&inputs, &slot.value())?}));
        }
        let id = self.add(&format!("{name}_joined"), "JOIN", &from, json!({"joins": joins, "columns": columns}))?;
        if self.language.0 == Some(Platform::ClickHouse)
            && all.iter().any(|joined| matches!(joined.kind, "left" | "right" | "full"))
        {
            self.tell(
                &id,
                "A row with no match gets NULLs, where ClickHouse gives 0 or '' in a column that is not Nullable.",
                "Use coalesce if later steps count on that.",
            );
        }
        Ok((self.stage(id, kept.iter().map(|(_, slot, _)| *slot)), inputs))
    }
}
