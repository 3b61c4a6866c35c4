//! A translated text as Tutti's own SQL.

use std::ops::ControlFlow;

use sqlparser::ast::{self, Expr as Ast, Spanned, VisitMut, VisitorMut};
use sqlparser::tokenizer::Span;
use tutti_model::Problem;

use super::template::is_operation;
use super::{Call, Template, substitute};

/// What a setting's text parses to.
pub(crate) trait Parsed: VisitMut + Clone + PartialEq {
    fn text(&self) -> String;
}

impl Parsed for Ast {
    fn text(&self) -> String {
        self.to_string()
    }
}

impl Parsed for Vec<ast::OrderByExpr> {
    fn text(&self) -> String {
        Vec::from_iter(self.iter().map(ToString::to_string)).join(", ")
    }
}

impl Parsed for Box<ast::Query> {
    fn text(&self) -> String {
        format!("{self:#}")
    }
}

/// The templates that binding has chosen. The same words elsewhere in a query may have other types.
#[derive(Default)]
pub(crate) struct Replacements {
    chosen: Vec<(Ast, Span, Template)>,
    /// A rule was chosen without knowing a type.
    pub is_guessed: bool,
}

struct Printer<'p> {
    chosen: &'p [(Ast, Span, Template)],
    /// The text of a name or a literal as it was typed, if a variable has given it its value.
    typed: &'p dyn Fn(Span) -> Option<String>,
    /// For each expression that it is in: its template, and whether it is an operation.
    open: Vec<(Option<&'p Template>, bool)>,
}

impl Replacements {
    pub fn add(&mut self, call: &Ast, template: &Template) {
        self.chosen.push((call.clone(), call.span(), template.clone()));
    }

    pub fn apply(&self, parsed: &mut impl Parsed, typed: &dyn Fn(Span) -> Option<String>) -> Result<(), Problem> {
        parsed.visit(&mut Printer { chosen: &self.chosen, typed, open: Vec::new() }).break_value().map_or(Ok(()), Err)
    }
}

fn filled(template: &Template, value: &Ast) -> Result<Ast, Problem> {
    let call = Call::of(value).ok_or_else(|| Problem::error("It has a call that cannot be rewritten."))?;
    let mut parsed = template.parsed(&call)?;
    substitute(&mut parsed, |position| {
        let mut argument: &Ast = &call.args[position];
        while let Ast::Nested(inner) = argument {
            argument = inner;
        }
        Ok(argument.clone())
    })?;
    Ok(if let Ast::Nested(inner) = parsed { *inner } else { parsed })
}

impl VisitorMut for Printer<'_> {
    type Break = Problem;

    fn pre_visit_select(&mut self, select: &mut ast::Select) -> ControlFlow<Problem> {
        // A column with no name of its own has its function's.
        for item in &mut select.projection {
            if let ast::SelectItem::UnnamedExpr(expr @ Ast::Function(_)) = item
                && self.chosen.iter().any(|(call, ..)| call == expr)
                && let Some(call) = Call::of(expr)
            {
                *item = ast::SelectItem::ExprWithAlias {
                    alias: ast::Ident::with_quote('"', call.name),
                    expr: expr.clone(),
                };
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, value: &mut Ast) -> ControlFlow<Problem> {
        let found = self.chosen.iter().find(|(call, span, _)| call == value && *span == value.span());
        self.open.push((found.map(|(.., template)| template), is_operation(value) && found.is_none()));
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, value: &mut Ast) -> ControlFlow<Problem> {
        // Platforms rank `||` differently among the other operators.
        if let Ast::BinaryOp { left, op: ast::BinaryOperator::StringConcat, right } = value {
            let is_other =
                |side: &Ast| matches!(side, Ast::BinaryOp { op, .. } if *op != ast::BinaryOperator::StringConcat);
            [left, right].into_iter().filter(|side| is_other(side)).for_each(|side| **side = Ast::Nested(side.clone()));
        }
        if let Some((Some(template), _)) = self.open.pop() {
            let is_operand = self.open.last().is_some_and(|(_, is_operation)| *is_operation);
            match filled(template, value) {
                Ok(new) if is_operand && is_operation(&new) => *value = Ast::Nested(Box::new(new)),
                Ok(new) => *value = new,
                Err(problem) => return ControlFlow::Break(problem),
            }
        }
        ControlFlow::Continue(())
    }

    fn post_visit_ident(&mut self, name: &mut ast::Ident) -> ControlFlow<Problem> {
        if let Some(typed) = (self.typed)(name.span) {
            (name.value, name.quote_style) = (typed, None);
        }
        ControlFlow::Continue(())
    }

    fn post_visit_value(&mut self, literal: &mut ast::ValueWithSpan) -> ControlFlow<Problem> {
        // The printer would take two quotes, or one after a backslash, for escaped already.
        let quoted = match &literal.value {
            ast::Value::SingleQuotedString(text) if text.contains("''") || text.contains("\\'") => {
                Some(super::literals::quoted(text))
            }
            _ => None,
        };
        if let Some(text) = (self.typed)(literal.span).or(quoted) {
            literal.value = ast::Value::Placeholder(text);
        }
        ControlFlow::Continue(())
    }
}
