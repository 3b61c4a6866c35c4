//! Calls, operators and casts in a platform's own SQL, bound by that platform's rules.

use std::borrow::Cow;

use sqlparser::ast::{self, Expr as Ast};
use tutti_model::Problem;

use super::interval::{Interval, is_interval};
use super::{Binder, Scope};
use crate::translation::{Call, Fit, Meaning, Template, substitute};
use crate::{Expr, Platform};

/// With operands of unknown types these mean what they do in standard SQL.
const STANDARD: [&str; 4] = ["+", "-", "||", "::"];

impl Binder<'_> {
    /// The platform whose SQL is being read.
    pub(super) fn source(&self) -> Option<Platform> {
        self.context.source.filter(|_| !self.in_definition && !self.in_template)
    }

    /// Whether the text is another platform's than the one that it runs on.
    pub(super) fn is_foreign(&self) -> bool {
        self.context
            .source
            .is_some_and(|source| source.dialect().features().title != self.context.dialect.features().title)
    }

    /// For the parts of a template that are the user's.
    pub(super) fn as_typed<T>(&mut self, bind: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::take(&mut self.in_template);
        let outcome = bind(self);
        self.in_template = before;
        outcome
    }

    pub(super) fn whole_interval(&mut self, parsed: &Ast, scope: &Scope) -> Result<Interval, Problem> {
        if self.has_typed_interval {
            self.as_typed(|binder| binder.interval(parsed, scope))
        } else {
            self.interval(parsed, scope)
        }
    }

    pub(super) fn translated(&mut self, source: Platform, parsed: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        let earlier = self.arguments.len();
        let outcome = self.by_rules(source, parsed, scope);
        self.arguments.truncate(earlier);
        outcome
    }

    /// Binds it only once, however many rules look at it.
    fn argument_of(&mut self, call: &Call, position: usize, scope: &Scope) -> Result<Expr, Problem> {
        let value = self.expr(&call.args[position], scope)?;
        if let Cow::Borrowed(given) = call.args[position] {
            self.arguments.push((std::ptr::from_ref(given), value.clone()));
        }
        Ok(value)
    }

    fn by_rules(&mut self, source: Platform, parsed: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        let (own, call) = (source.translation(), Call::of(parsed).filter(|_| !is_interval(parsed)));
        let Some(call) = call.filter(|call| own.rules_of(&call.name).next().is_some()) else {
            return self.untranslated(parsed, scope);
        };
        let is_bare = call.function.is_some_and(|function| function.args == ast::FunctionArguments::None);
        if is_bare && let Ok(Some(column)) = scope.known(&call.name) {
            return Ok(column);
        }
        let summarises = call.function.is_some_and(|function| function.over.is_none()) && own.is_aggregate(&call.name);
        let inner = &if summarises { scope.of_rows() } else { *scope };
        let (mut sure, mut guesses) = (None, Vec::new());
        for rule in own.rules_of(&call.name) {
            match rule.fit(own, &call, &mut |position| self.argument_of(&call, position, inner))? {
                Fit::No => continue,
                Fit::Unsure(meaning) => guesses.push(meaning),
                Fit::Yes(meaning) => sure = Some(meaning),
            }
            if sure.is_some() {
                break;
            }
        }
        // Only a platform's own function, or a table that has not been seen yet, gives a value of no known type.
        self.replacements.is_guessed |= guesses.iter().any(|meaning| !matches!(meaning, Meaning::Same));
        if STANDARD.contains(&call.name.as_str()) {
            guesses.clear();
        }
        if !guesses.is_empty() && !self.is_foreign() && matches!(parsed, Ast::Function(_) | Ast::BinaryOp { .. }) {
            let earlier = self.problems.len();
            let value = self.as_native(parsed, &call, scope);
            self.problems.truncate(earlier);
            return value;
        }
        let is_open = guesses.len() + usize::from(sure.is_some()) > 1;
        let value = match sure.or(guesses.into_iter().rfind(|meaning| !matches!(meaning, Meaning::None))) {
            Some(Meaning::Same) => self.form(parsed, scope)?,
            Some(Meaning::Template(template)) => {
                self.context.rewrite.iter().for_each(|_| self.replacements.add(parsed, &template));
                self.by_template(&template, &call, [inner, scope])?
            }
            None if call.cast.is_some() || matches!(parsed, Ast::BinaryOp { .. }) => self.form(parsed, scope)?,
            _ => self.as_native(parsed, &call, scope)?,
        };
        Ok(if is_open { value.typed(None) } else { value })
    }

    /// A function of the catalog's may mean something else than the platform's of that name.
    fn untranslated(&mut self, parsed: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        match parsed {
            Ast::Function(function) => self.call_of(None, function, scope),
            _ => self.form(parsed, scope),
        }
    }

    fn as_native(&mut self, parsed: &Ast, call: &Call, scope: &Scope) -> Result<Expr, Problem> {
        let (what, template) = match (parsed, &call.cast) {
            (Ast::Function(function), _) => return self.call_of(None, function, scope),
            (Ast::BinaryOp { left, op, right }, _) => return self.native_operator(left, op, right, scope),
            (Ast::CompoundFieldAccess { root, access_chain }, _) => return self.subscripts(root, access_chain, scope),
            (Ast::Extract { field, expr, .. }, _) => {
                self.not_portable(&format!("The part {field}"));
                return Ok(Expr::native(format!("EXTRACT({field} FROM {{0}})"), vec![self.expr(expr, scope)?], None));
            }
            (Ast::Cast { expr, .. }, Some((spelled, tries))) => {
                self.not_portable(&format!("This cast to {spelled}"));
                let template = format!("{}({{0}} AS {spelled})", if *tries { "TRY_CAST" } else { "CAST" });
                return Ok(Expr::native(template, vec![self.native_argument(expr, scope)?], spelled.parse().ok()));
            }
            (Ast::RLike { negated, regexp, .. }, _) => {
                let words =
                    format!("{}{}", if *negated { "NOT " } else { "" }, if *regexp { "REGEXP" } else { "RLIKE" });
                (format!("{words} with this pattern"), format!("{{0}} {words} {{1}}"))
            }
            (Ast::JsonAccess { .. }, _) => return Err(super::unsupported(parsed)),
            _ => {
                let slots = Vec::from_iter((0..call.args.len()).map(|position| format!("{{{position}}}")));
                (format!("The function {}", call.name), format!("{}({})", call.name, slots.join(", ")))
            }
        };
        self.not_portable(&what);
        let args = call.args.iter().map(|arg| self.native_argument(arg, scope)).collect::<Result<_, _>>()?;
        Ok(Expr::native(template, args, None))
    }

    fn by_template(&mut self, template: &Template, call: &Call, [inner, scope]: [&Scope; 2]) -> Result<Expr, Problem> {
        let (mut parsed, mut values) = (template.parsed(call)?, Vec::new());
        substitute(&mut parsed, |position| {
            if is_interval(&call.args[position]) {
                return Ok(call.args[position].clone().into_owned());
            }
            let name = format!("argument {position}");
            values.push((name.clone(), self.argument_of(call, position, inner)?));
            Ok(Ast::Identifier(ast::Ident::new(name)))
        })?;
        let (earlier, was) = (self.locals.len(), std::mem::replace(&mut self.in_template, true));
        let had = std::mem::replace(&mut self.has_typed_interval, call.args.iter().any(|arg| is_interval(arg)));
        self.locals.extend(values);
        let value = self.nested(|binder| binder.form(&parsed, scope));
        self.locals.truncate(earlier);
        (self.in_template, self.has_typed_interval) = (was, had);
        value
    }
}
