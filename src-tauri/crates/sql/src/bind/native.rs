//! A platform's own functions and operators go to it as typed, with their columns still checked.

use sqlparser::ast::{self, Expr as Ast};
use tutti_model::{DataType, Problem, names};

use super::{Binder, Scope, unsupported};
use crate::{Expr, NativeKind, Op, catalog};

/// Standard SQL, which the parser takes for functions, and whose values depend on the platform.
const STANDARD_WORDS: [(&str, &str); 4] = [
    ("current_time", "Write cast(current_timestamp AS TIME)."),
    ("localtime", "Write cast(current_timestamp AS TIME)."),
    ("localtimestamp", "Write cast(current_timestamp AS TIMESTAMP)."),
    ("row", "A row of values can only be compared."),
];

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
        self.problems.push(match self.context.source.filter(|_| self.is_foreign()) {
            Some(source) => {
                Problem::error(format!("{what}, as it is used here, has no translation from {source}'s SQL."))
                    .cure(format!("Write it with other functions, or run the job on {source}."))
            }
            None => Problem::note(format!("{what} goes to the platform as typed, so it is not portable.")),
        });
    }

    pub(super) fn native_call(&mut self, call: &ast::Function, scope: &Scope) -> Result<Expr, Problem> {
        let name = call.name.to_string();
        let lower = name.to_lowercase();
        if let Some((_, cure)) = STANDARD_WORDS.iter().find(|(word, _)| *word == lower) {
            return Err(unsupported(&name).cure(*cure));
        }
        self.not_portable(&format!("The function {name}"));
        if let Some(mut note) = self.problems.pop() {
            let nearest = names::nearest(&lower, catalog::functions().map(|function| function.name));
            let nearest = nearest.filter(|nearest| *nearest != lower && self.context.source.is_none());
            note.cure = nearest.map(|nearest| format!("Did you mean {nearest}?")).or(note.cure.take());
            self.problems.push(self.located(note, ast::Spanned::span(&call.name)));
        }
        let (mut template, mut text) = (Template::default(), name);
        let mut is_aggregate = catalog::is_native_aggregate(&lower)
            || self.context.source.is_some_and(|source| source.translation().is_aggregate(&lower));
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
        let kind = match template.args.iter().all(|arg| arg.is_constant) {
            _ if is_aggregate => NativeKind::Aggregate,
            true => NativeKind::Volatile,
            false => NativeKind::Scalar,
        };
        Ok(Expr::new(Op::Native { template: text, kind }, template.args, None))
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
                    if (catalog::date_unit(&word.value).is_ok()
                        || self.source().is_some_and(|source| source.translation().is_word(&word.value)))
                        && scope.known(&word.value)?.is_none() =>
                {
                    label + &word.value
                }
                ast::FunctionArgExpr::Expr(value) => label + &template.slot(self.native_argument(value, scope)?),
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

    pub(super) fn native_operator(
        &mut self,
        left: &Ast,
        op: &ast::BinaryOperator,
        right: &Ast,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        self.not_portable(&format!("The operator {op}"));
        let args = vec![self.native_argument(left, scope)?, self.native_argument(right, scope)?];
        Ok(Expr::native(format!("{{0}} {op} {{1}}"), args, None))
    }

    /// `x[1]`, of a value in a type of the platform's own.
    pub(super) fn subscripts(&mut self, root: &Ast, chain: &[ast::AccessExpr], scope: &Scope) -> Result<Expr, Problem> {
        let names = chain.iter().map_while(|access| match access {
            ast::AccessExpr::Dot(Ast::Identifier(name)) => Some(name.clone()),
            _ => None,
        });
        let (mut value, chain) = match (root, Vec::from_iter(names)) {
            (Ast::Identifier(first), names) => {
                let (count, name) = (names.len(), Ast::CompoundIdentifier([vec![first.clone()], names].concat()));
                (self.native_argument(&name, scope)?, &chain[count..])
            }
            _ => (self.native_argument(root, scope)?, chain),
        };
        if let Some(portable) = value.data_type.filter(|known| *known != DataType::Json) {
            return Err(Problem::error(format!("{portable} takes no subscript.")).cure("Use substring or json_value."));
        }
        self.not_portable("A subscript");
        for access in chain {
            let ast::AccessExpr::Subscript(ast::Subscript::Index { index }) = access else {
                return Err(unsupported(access));
            };
            value = Expr::native("({0})[{1}]", vec![value, self.expr(index, scope)?], None);
        }
        Ok(value)
    }

    /// A value in the type that the platform has for it, or in a form that only its own functions take.
    pub(super) fn native_argument(&mut self, parsed: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        let mut template = Template::default();
        let mut items = |binder: &mut Self, items: &[Ast]| -> Result<String, Problem> {
            let values = items.iter().map(|item| binder.nested(|binder| binder.native_argument(item, scope)));
            Ok(template.slots(values.collect::<Result<_, _>>()?))
        };
        let text = match parsed {
            Ast::Array(array) => format!("{}[{}]", if array.named { "ARRAY" } else { "" }, items(self, &array.elem)?),
            Ast::Tuple(values) => format!("({})", items(self, values)?),
            Ast::Interval(interval) if interval.last_field.is_none() => {
                let unit = interval.leading_field.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
                format!("INTERVAL {}{unit}", items(self, std::slice::from_ref(&interval.value))?)
            }
            _ if let Some((parameters, body)) =
                as_lambda(parsed, scope).filter(|(names, _)| !self.is_local(names, parsed)) =>
            {
                let text = self.lambda(&parameters, body, &mut template, scope)?;
                return Ok(Expr::new(Op::Native { template: text, kind: NativeKind::Lambda }, template.args, None));
            }
            _ => {
                let value = self.expr(parsed, scope)?;
                let json = self.context.dialect.features().json.filter(|_| value.data_type == Some(DataType::Json));
                return Ok(match value.traits.restore.clone().as_deref().or(json) {
                    Some(restore) => Expr::native(restore, vec![value], None),
                    None => value,
                });
            }
        };
        Ok(Expr::native(text, template.args, None))
    }

    /// Whether an arrow is the operator, on the variable of a lambda around it.
    fn is_local(&self, names: &[String], parsed: &Ast) -> bool {
        !matches!(parsed, Ast::Lambda(_)) && self.locals.iter().any(|(local, _)| names.contains(local))
    }

    fn lambda(
        &mut self,
        parameters: &[String],
        body: &Ast,
        template: &mut Template,
        scope: &Scope,
    ) -> Result<String, Problem> {
        let outer = self.locals.len();
        self.locals.extend(parameters.iter().cloned().map(|name| {
            (name.clone(), Expr::new(Op::Native { template: name, kind: NativeKind::Lambda }, Vec::new(), None))
        }));
        let body = self.nested(|binder| binder.native_argument(body, scope));
        self.locals.truncate(outer);
        let parameters = if let [one] = parameters { one.clone() } else { format!("({})", parameters.join(", ")) };
        Ok(format!("{parameters} -> {}", template.slot(body?)))
    }
}

/// A lambda's variables and body. One that does not read its variable has been parsed as an operator.
fn as_lambda<'a>(parsed: &'a Ast, scope: &Scope) -> Option<(Vec<String>, &'a Ast)> {
    match parsed {
        Ast::Lambda(lambda) => Some((lambda.params.iter().map(ToString::to_string).collect(), &lambda.body)),
        Ast::BinaryOp { left, op: ast::BinaryOperator::Arrow, right } => match &**left {
            Ast::Identifier(name) if scope.known(&name.value).is_ok_and(|column| column.is_none()) => {
                Some((vec![name.to_string()], right))
            }
            _ => None,
        },
        _ => None,
    }
}
