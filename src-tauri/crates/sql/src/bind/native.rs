//! What the catalog lacks goes to the platform as typed, with its columns still checked.

use sqlparser::ast::{self, Expr as Ast};
use tutti_model::{DataType, Problem, names};

use super::{Binder, Scope, unsupported};
use crate::{Expr, Op, catalog};

/// SQL under construction, with a slot for each bound argument.
#[derive(Default)]
struct Template {
    args: Vec<Expr>,
}

impl Template {
    fn slot(&mut self, value: Expr) -> String {
        self.args.push(value);
        format!("{{{}}}", self.args.len() - 1)
    }

    fn slots(&mut self, values: Vec<Expr>) -> String {
        values.into_iter().map(|value| self.slot(value)).collect::<Vec<_>>().join(", ")
    }
}

impl Binder<'_> {
    pub(super) fn not_portable(&mut self, what: &str) {
        self.problems.push(Problem::note(format!("{what} goes to the platform as typed, so it is not portable.")));
    }

    pub(super) fn native_call(&mut self, call: &ast::Function, scope: &Scope) -> Result<Expr, Problem> {
        let name = call.name.to_string();
        let lower = name.to_lowercase();
        self.not_portable(&format!("The function {name}"));
        if let Some(mut note) = self.problems.pop() {
            let nearest = names::nearest(&lower, catalog::functions().map(|function| function.name));
            note.cure = nearest.filter(|nearest| *nearest != lower).map(|nearest| format!("Did you mean {nearest}?"));
            self.problems.push(self.located(note, ast::Spanned::span(&call.name)));
        }
        let (mut template, mut text) = (Template::default(), name);
        let mut is_aggregate = catalog::is_native_aggregate(&lower)
            || catalog::find(&lower).is_some_and(|function| function.kind != catalog::Kind::Scalar);
        for arguments in [&call.parameters, &call.args] {
            match arguments {
                ast::FunctionArguments::None => {}
                ast::FunctionArguments::Subquery(query) => return Err(unsupported(query)),
                ast::FunctionArguments::List(list) => {
                    is_aggregate |= list.duplicate_treatment.is_some() || !list.clauses.is_empty();
                    text += &format!("({})", self.native_arguments(list, &mut template, scope)?);
                }
            }
        }
        if !call.within_group.is_empty() {
            text += &format!(" WITHIN GROUP (ORDER BY {})", template.slots(self.sort_keys(&call.within_group, scope)?));
        }
        if let Some(filter) = &call.filter {
            text += &format!(" FILTER (WHERE {})", template.slot(self.condition(filter, scope)?));
        }
        text.extend(call.null_treatment.map(|treatment| format!(" {treatment}")));
        is_aggregate |= call.over.is_some() || call.filter.is_some() || !call.within_group.is_empty();
        Ok(Expr::new(Op::Native { template: text, is_aggregate }, template.args, None))
    }

    pub(super) fn native_table(&mut self, name: &ast::ObjectName, args: &[ast::FunctionArg]) -> Result<Expr, Problem> {
        self.not_portable(&format!("The function {name}"));
        let mut template = Template::default();
        let list = ast::FunctionArgumentList { duplicate_treatment: None, args: args.to_vec(), clauses: Vec::new() };
        let text = format!("{name}({})", self.native_arguments(&list, &mut template, &Scope::default())?);
        Ok(Expr::native(text, template.args, None))
    }

    fn native_arguments(
        &mut self,
        list: &ast::FunctionArgumentList,
        template: &mut Template,
        scope: &Scope,
    ) -> Result<String, Problem> {
        let mut parts = Vec::new();
        for arg in &list.args {
            let (label, value) = match arg {
                ast::FunctionArg::Unnamed(value) => (String::new(), value),
                ast::FunctionArg::Named { name, arg, operator } => (format!("{name} {operator} "), arg),
                other => return Err(unsupported(other)),
            };
            parts.push(match value {
                // Some platforms take a bare unit, as in last_day(d, month).
                ast::FunctionArgExpr::Expr(Ast::Identifier(word))
                    if catalog::date_unit(&word.value).is_ok() && scope.known(&word.value)?.is_none() =>
                {
                    label + &word.value
                }
                ast::FunctionArgExpr::Expr(value) => label + &template.slot(self.expr(value, scope)?),
                ast::FunctionArgExpr::Wildcard => label + "*",
                other => return Err(unsupported(other)),
            });
        }
        let mut text = list.duplicate_treatment.map(|word| format!("{word} ")).unwrap_or_default() + &parts.join(", ");
        for clause in &list.clauses {
            text += &match clause {
                ast::FunctionArgumentClause::OrderBy(keys) => {
                    format!(" ORDER BY {}", template.slots(self.sort_keys(keys, scope)?))
                }
                ast::FunctionArgumentClause::IgnoreOrRespectNulls(treatment) => format!(" {treatment}"),
                other => return Err(unsupported(other)),
            };
        }
        Ok(text)
    }

    /// Syntax that only some platforms have.
    pub(super) fn native_form(&mut self, parsed: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        let (mut template, mut data_type) = (Template::default(), None);
        let (what, text) = match parsed {
            Ast::Array(array) => {
                let keyword = if array.named { "ARRAY" } else { "" };
                ("An array", format!("{keyword}[{}]", template.slots(self.exprs(&array.elem, scope)?)))
            }
            Ast::Tuple(items) => ("A row of values", format!("({})", template.slots(self.exprs(items, scope)?))),
            Ast::Interval(interval) if interval.last_field.is_none() => {
                let unit = interval.leading_field.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
                (
                    "An interval by itself",
                    format!("INTERVAL {}{unit}", template.slot(self.expr(&interval.value, scope)?)),
                )
            }
            Ast::AtTimeZone { timestamp, time_zone } => {
                template.args = self.exprs([&**timestamp, time_zone], scope)?;
                ("AT TIME ZONE", "{0} AT TIME ZONE {1}".to_owned())
            }
            Ast::SimilarTo { negated, expr, pattern, escape_char: None } => {
                (template.args, data_type) = (self.exprs([&**expr, pattern], scope)?, Some(DataType::Boolean));
                ("SIMILAR TO", format!("{{0}} {}SIMILAR TO {{1}}", if *negated { "NOT " } else { "" }))
            }
            Ast::Collate { expr, collation } => {
                ("COLLATE", format!("{} COLLATE {collation}", template.slot(self.expr(expr, scope)?)))
            }
            Ast::CompoundFieldAccess { root, access_chain }
                if let [ast::AccessExpr::Subscript(ast::Subscript::Index { index })] = access_chain.as_slice() =>
            {
                template.args = self.exprs([&**root, index], scope)?;
                ("A subscript", "({0})[{1}]".to_owned())
            }
            Ast::Lambda(lambda) => ("A lambda", self.lambda(lambda, &mut template, scope)?),
            Ast::Rollup(sets) | Ast::Cube(sets) | Ast::GroupingSets(sets) => {
                let keyword = parsed.to_string().split('(').next().unwrap_or_default().to_owned();
                let mut lists = Vec::new();
                for set in sets {
                    let slots = template.slots(self.exprs(set, scope)?);
                    lists.push(if set.len() == 1 { slots } else { format!("({slots})") });
                }
                ("A grouping set", format!("{keyword}({})", lists.join(", ")))
            }
            other => return Err(unsupported(other)),
        };
        self.not_portable(what);
        Ok(Expr::native(text, template.args, data_type))
    }

    fn lambda(
        &mut self,
        lambda: &ast::LambdaFunction,
        template: &mut Template,
        scope: &Scope,
    ) -> Result<String, Problem> {
        let outer = self.locals.len();
        let parameters = lambda.params.iter().map(|param| param.to_string());
        self.locals.extend(parameters.map(|name| (name.clone(), Expr::native(name, Vec::new(), None))));
        let body = self.expr(&lambda.body, scope);
        self.locals.truncate(outer);
        Ok(format!("{} -> {}", lambda.params, template.slot(body?)))
    }
}
