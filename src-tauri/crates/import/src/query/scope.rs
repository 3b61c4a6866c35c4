//! Which column each name in a `SELECT` means.

use std::ops::ControlFlow;

use sqlparser::ast::{self, Expr as Ast, FunctionArg, FunctionArgExpr, Visit};
use tutti_model::{Problem, names};

use super::stage::{Slot, Stage, operand, rewrite};
use crate::language::Language;
use crate::unfit;

/// A column with its value.
#[derive(Clone)]
pub struct Item {
    pub name: String,
    pub value: Ast,
}

#[derive(Clone)]
pub struct Scope {
    pub language: Language,
    /// Each source with its alias.
    pub sources: Vec<(String, Stage)>,
    /// What `*` stands for, and what a name with no source can mean.
    pub visible: Vec<Item>,
    pub outer: Option<Box<Scope>>,
}

pub fn items_of(stage: &Stage) -> Vec<Item> {
    stage.columns.iter().map(|(slot, name)| Item { name: name.clone(), value: slot.value() }).collect()
}

/// The position of the one item that has this name.
pub fn position(items: &[Item], name: &str) -> Result<Option<usize>, Problem> {
    let found = |is_it: &dyn Fn(&str) -> bool| Vec::from_iter((0..items.len()).filter(|at| is_it(&items[*at].name)));
    let exact = found(&|own| own == name);
    match if exact.is_empty() { found(&|own| names::same_ignoring_case(own, name)) } else { exact }[..] {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        _ => unfit(format!("a way to tell which {name} is meant")),
    }
}

fn find(items: &[Item], name: &str) -> Result<Option<Ast>, Problem> {
    Ok(position(items, name)?.map(|at| items[at].value.clone()))
}

/// Every name in a part of a query, also in its subqueries, with the name before it.
pub fn mentions(part: &impl Visit, found: &mut Vec<(Option<String>, String)>) {
    let _ = ast::visit_expressions(part, |value| {
        match value {
            Ast::Identifier(name) => found.push((None, name.value.clone())),
            Ast::CompoundIdentifier(parts) if let [.., source, name] = &parts[..] => {
                found.push((Some(source.value.trim_start_matches('$').to_owned()), name.value.clone()))
            }
            _ => {}
        }
        ControlFlow::<()>::Continue(())
    });
}

impl Scope {
    pub fn source(&self, alias: &str) -> Option<&Stage> {
        self.sources
            .iter()
            .find(|(own, _)| names::same_ignoring_case(own, alias.trim_start_matches('$')))
            .map(|(_, stage)| stage)
    }

    /// The name that a column has in its source.
    pub fn name(&self, slot: Slot) -> Option<&String> {
        self.sources.iter().find_map(|(_, stage)| stage.name(slot))
    }

    pub fn column(&self, parts: &[ast::Ident]) -> Result<Option<Ast>, Problem> {
        let own = match parts {
            [name] => find(&self.visible, &self.language.name(name))?,
            [.., source, name] if let Some(stage) = self.source(&source.value) => {
                return find(&items_of(stage), &self.language.name(name));
            }
            _ => None,
        };
        match (own, &self.outer) {
            (None, Some(outer)) => outer.column(parts),
            (own, _) => Ok(own),
        }
    }

    fn keep_units(&self, call: &mut ast::Function) {
        let ast::FunctionArguments::List(list) = &mut call.args else { return };
        let count = list.args.len();
        for (position, arg) in list.args.iter_mut().enumerate() {
            if let FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) = arg
                && let Ast::Identifier(word) = value
                && self.language.is_unit(&call.name.to_string(), (position, count), &word.value)
            {
                *value = Ast::value(ast::Value::Placeholder(word.value.clone()));
            }
        }
    }

    /// The expression with a slot for each column outside its subqueries. A name that is no column may be an output's.
    pub fn resolve(&self, value: &Ast, outputs: &[Item]) -> Result<Ast, Problem> {
        let mut value = value.clone();
        rewrite(&mut value, |part| {
            let parts = match part {
                Ast::Identifier(name) if !name.value.starts_with('\0') => std::slice::from_ref(name),
                Ast::CompoundIdentifier(parts) => parts,
                Ast::Function(call) if call.args != ast::FunctionArguments::None => {
                    self.keep_units(call);
                    return Ok(());
                }
                // The parser takes a bare `user` for a call.
                Ast::Function(call) => {
                    let column = find(&self.visible, &call.name.to_string())?;
                    column.into_iter().for_each(|column| *part = operand(column));
                    return Ok(());
                }
                Ast::Lambda(_) => return unfit("a lambda"),
                Ast::CompoundFieldAccess { access_chain, .. }
                    if access_chain.iter().any(|access| matches!(access, ast::AccessExpr::Dot(_))) =>
                {
                    return unfit("a field of a structure");
                }
                _ => return Ok(()),
            };
            let found = match (self.column(parts)?, parts) {
                (None, [name]) => find(outputs, &self.language.name(name))?,
                (found, _) => found,
            };
            match (found, parts) {
                (Some(found), _) => *part = operand(found),
                (None, [name]) if self.language.is_value(name) => {}
                _ => return Err(Problem::error(format!("There is no column {}.", names::show(&part.to_string())))),
            }
            Ok(())
        })?;
        Ok(value)
    }
}
