//! A step's columns, as the expressions of one `SELECT` refer to them.
//!
//! Each column of a query gets a slot, which stays the same while steps pass it on under other names.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use sqlparser::ast::{self, BinaryOperator, Expr as Ast, Visit, VisitMut, Visitor, VisitorMut};
use tutti_model::{Problem, names};

use crate::builder::Builder;
use crate::language::Language;
use crate::unfit;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot(usize);

impl Slot {
    pub fn new() -> Slot {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Slot(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// No user's name starts so.
    pub fn value(self) -> Ast {
        Ast::Identifier(ast::Ident::new(format!("\0{}", self.0)))
    }

    pub fn of(value: &Ast) -> Option<Slot> {
        let Ast::Identifier(name) = bare(value) else { return None };
        name.value.strip_prefix('\0')?.parse().ok().map(Slot)
    }
}

#[derive(Clone)]
pub struct Stage {
    pub step: String,
    /// All of the step's columns, in their order.
    pub columns: Vec<(Slot, String)>,
}

pub fn bare(mut value: &Ast) -> &Ast {
    while let Ast::Nested(inner) = value {
        value = inner;
    }
    value
}

/// So that it stays one operand wherever it is put.
pub fn operand(value: Ast) -> Ast {
    if matches!(value, Ast::Identifier(_) | Ast::Function(_) | Ast::Nested(_) | Ast::Value(_)) {
        value
    } else {
        Ast::Nested(Box::new(value))
    }
}

pub fn binary(left: Ast, op: BinaryOperator, right: Ast) -> Ast {
    Ast::BinaryOp { left: Box::new(left), op, right: Box::new(right) }
}

pub fn conjuncts(condition: &Ast) -> Vec<Ast> {
    let (mut found, mut open) = (Vec::new(), vec![condition]);
    while let Some(part) = open.pop() {
        match bare(part) {
            Ast::BinaryOp { left, op: BinaryOperator::And, right } => open.extend([&**right, &**left]),
            other => found.push(other.clone()),
        }
    }
    found
}

pub fn all_of(conditions: &[Ast]) -> Option<Ast> {
    let part = |condition: &Ast| match condition {
        Ast::BinaryOp { op: BinaryOperator::Or | BinaryOperator::Xor, .. } if conditions.len() > 1 => {
            operand(condition.clone())
        }
        other => other.clone(),
    };
    conditions.iter().map(part).reduce(|left, right| binary(left, BinaryOperator::And, right))
}

pub fn is_subquery(value: &Ast) -> bool {
    matches!(value, Ast::Subquery(_) | Ast::Exists { .. } | Ast::In { target: ast::InTarget::Subquery(_), .. })
}

pub fn is_window(value: &Ast) -> bool {
    matches!(value, Ast::Function(ast::Function { over: Some(_), .. }))
}

/// Goes through an expression from the outside in, and not into its subqueries.
struct Outside<F> {
    work: F,
    depth: usize,
}

macro_rules! outside {
    ($visitor:ident, $($mutable:ident)?) => {
        impl<F: FnMut(&$($mutable)? Ast) -> Result<(), Problem>> $visitor for Outside<F> {
            type Break = Problem;

            fn pre_visit_query(&mut self, _: &$($mutable)? ast::Query) -> ControlFlow<Problem> {
                self.depth += 1;
                ControlFlow::Continue(())
            }

            fn post_visit_query(&mut self, _: &$($mutable)? ast::Query) -> ControlFlow<Problem> {
                self.depth -= 1;
                ControlFlow::Continue(())
            }

            fn pre_visit_expr(&mut self, value: &$($mutable)? Ast) -> ControlFlow<Problem> {
                let outcome = if self.depth == 0 { (self.work)(value) } else { Ok(()) };
                outcome.map_or_else(ControlFlow::Break, ControlFlow::Continue)
            }
        }
    };
}

outside!(Visitor,);
outside!(VisitorMut, mut);

pub fn rewrite(value: &mut Ast, work: impl FnMut(&mut Ast) -> Result<(), Problem>) -> Result<(), Problem> {
    VisitMut::visit(value, &mut Outside { work, depth: 0 }).break_value().map_or(Ok(()), Err)
}

pub fn has(value: &Ast, mut test: impl FnMut(&Ast) -> bool) -> bool {
    let mut is_found = false;
    let work = |part: &Ast| {
        is_found |= test(part);
        Ok(())
    };
    let _ = Visit::visit(value, &mut Outside { work, depth: 0 });
    is_found
}

pub fn slots(value: &Ast) -> Vec<Slot> {
    let mut found = Vec::new();
    has(value, |part| {
        found.extend(Slot::of(part));
        false
    });
    found
}

/// As a setting's text, with each column as `spell` has it.
pub fn text(value: &Ast, spell: impl Fn(Slot) -> Option<String>) -> Result<String, Problem> {
    let mut value = bare(value).clone();
    rewrite(&mut value, |part| match part {
        _ if is_subquery(part) => unfit("a subquery in this place"),
        Ast::Identifier(_) if let Some(slot) = Slot::of(part) => {
            *part = Ast::Identifier(ast::Ident::new(
                spell(slot).map_or_else(|| unfit("a column that is not grouped by"), Ok)?,
            ));
            Ok(())
        }
        _ => Ok(()),
    })?;
    Ok(value.to_string())
}

impl Stage {
    pub fn name(&self, slot: Slot) -> Option<&String> {
        self.columns.iter().find(|(own, _)| *own == slot).map(|(_, name)| name)
    }

    /// The name of a value that is just one of its columns.
    pub fn column(&self, value: &Ast) -> Option<&String> {
        self.name(Slot::of(value)?)
    }

    pub fn has(&self, slot: &Slot) -> bool {
        self.name(*slot).is_some()
    }

    pub fn text(&self, value: &Ast, language: Language) -> Result<String, Problem> {
        text(value, |slot| Some(language.reference(self.name(slot)?)))
    }

    pub fn order_text(&self, keys: &[ast::OrderByExpr], language: Language) -> Result<String, Problem> {
        let key = |key: &ast::OrderByExpr| {
            Ok(ast::OrderByExpr {
                expr: Ast::Identifier(ast::Ident::new(self.text(&key.expr, language)?)),
                ..key.clone()
            }
            .to_string())
        };
        Ok(keys.iter().map(key).collect::<Result<Vec<_>, Problem>>()?.join(", "))
    }
}

pub fn fresh_name<'n>(name: &str, taken: impl Iterator<Item = &'n String> + Clone) -> String {
    names::unique(name, |name| taken.clone().any(|other| names::same_ignoring_case(other, name)))
}

impl Builder<'_> {
    /// A step whose columns have these slots.
    pub(super) fn stage(&self, step: String, slots: impl IntoIterator<Item = Slot>) -> Stage {
        Stage { columns: slots.into_iter().zip(self.columns(&step)).collect(), step }
    }

    pub(super) fn new_stage(&self, step: String) -> Result<Stage, Problem> {
        if self.rows(&step).open {
            return unfit("a way to read columns that are not known");
        }
        Ok(self.stage(step, std::iter::repeat_with(Slot::new)))
    }

    /// Adds a step after a stage, which has its columns first and then those of `more`.
    pub(super) fn extend(
        &mut self,
        stage: &Stage,
        name: &str,
        step_type: &str,
        settings: serde_json::Value,
        more: &[Slot],
    ) -> Result<Stage, Problem> {
        let id = self.add(name, step_type, std::slice::from_ref(&stage.step), settings)?;
        Ok(self.stage(id, stage.columns.iter().map(|(slot, _)| *slot).chain(more.iter().copied())))
    }

    pub(super) fn filter(&mut self, stage: Stage, conditions: &[Ast], name: &str) -> Result<Stage, Problem> {
        let Some(condition) = all_of(conditions) else { return Ok(stage) };
        let settings = serde_json::json!({"condition": stage.text(&condition, self.language)?});
        self.extend(&stage, &format!("{name}_filtered"), "FILTER", settings, &[])
    }
}
