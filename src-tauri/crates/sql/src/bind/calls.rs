//! Calls of catalog functions: their arguments and definitions.

use sqlparser::ast::{self, Expr as Ast};
use tutti_model::{DataType, Problem, Variables};

use super::parse::Text;
use super::subquery::row_values;
use super::{Binder, Scope, unsupported};
use crate::catalog::{self, Accepts, Definition, Function, Kind, Returns};
use crate::{Expr, JsonPath, Op, convert, literal};

/// A call's parts, apart from its name and window.
#[derive(Default)]
pub(super) struct Arguments<'p> {
    pub list: &'p [ast::FunctionArg],
    pub distinct: bool,
    pub order: &'p [ast::OrderByExpr],
    pub ignores_nulls: bool,
    /// Every value in the list is a bare NULL.
    pub is_of_nulls: bool,
}

impl Binder<'_> {
    pub(super) fn function(&mut self, call: &ast::Function, scope: &Scope) -> Result<Expr, Problem> {
        let name = call.name.to_string().to_lowercase();
        self.call_of(catalog::find(&name).filter(|_| self.in_definition || !name.starts_with('_')), call, scope)
    }

    /// A function that is not `known` is the platform's own.
    pub(super) fn call_of(
        &mut self,
        known: Option<&'static Function>,
        call: &ast::Function,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        let name = call.name.to_string().to_lowercase();
        // The parser takes a bare `user` or `current_date` for a call, but a column of that name comes first.
        if call.args == ast::FunctionArguments::None
            && let Ok(Some(column)) = scope.known(&name)
        {
            return Ok(column);
        }
        let captured = scope.outer.map_or(0, |outer| outer.captured.borrow().len());
        let bound = match (known, plain_arguments(call)) {
            // With a seed, it is the platform's own.
            (Some(_), Some(arguments)) if name == "random" && !arguments.list.is_empty() => {
                self.native_call(call, scope)?
            }
            (Some(function), Some(arguments)) => self.catalog_call(function, call, arguments, scope)?,
            (None, Some(arguments)) if matches!(&*name, "grouping" | "grouping_id") => {
                let keys =
                    arguments.list.iter().map(|arg| self.expr(plain_value(arg)?, scope)).collect::<Result<_, _>>()?;
                self.grouping(keys)?
            }
            (Some(_), None) => return Err(unsupported(call)),
            (None, _) => self.native_call(call, scope)?,
        };
        match (&call.over, scope.outer) {
            (Some(over), _) => self.as_typed(|binder| binder.window(bound, over, scope)),
            // An aggregate of nothing but the outer query's columns is that query's.
            (None, Some(outer))
                if bound.has_aggregate
                    && bound.has_parameter
                    && !bound.has_column
                    && !scope.sources.iter().any(|source| source.relation.open)
                    && is_aggregate_call(&bound, known) =>
            {
                let value = bound.applied(&outer.captured.borrow());
                outer.captured.borrow_mut().truncate(captured);
                if value.has_column { Ok(outer.capture(value)) } else { Err(unsupported(call)) }
            }
            (None, _) => Ok(bound),
        }
    }

    fn catalog_call(
        &mut self,
        function: &'static Function,
        call: &ast::Function,
        mut arguments: Arguments,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        let name = function.name;
        let scope = &if function.kind == Kind::Aggregate && call.over.is_none() { scope.of_rows() } else { *scope };
        let mut args = Vec::new();
        for (index, arg) in arguments.list.iter().enumerate() {
            let is_word = function
                .params
                .get(index)
                .is_some_and(|param| matches!(param.name, "unit" | "part") && param.accepts != Accepts::Text);
            match arg {
                ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Wildcard) if name == "count" => {}
                ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(Ast::Identifier(word)))
                    if is_word && !self.in_definition =>
                {
                    args.push(Expr::text(&word.value));
                }
                _ if name == "count" && row_values(plain_value(arg)?).len() > 1 => {
                    args.push(self.row_as_text(plain_value(arg)?, scope)?);
                }
                _ => args.push(self.expr(plain_value(arg)?, scope)?),
            }
        }
        if arguments.ignores_nulls && !["first_value", "last_value", "nth_value", "lag", "lead"].contains(&name) {
            // Every aggregate does so anyway.
            arguments.ignores_nulls = false;
        }
        arguments.is_of_nulls = args.iter().all(Expr::is_blank);
        let has_extras = arguments.distinct || !arguments.order.is_empty() || call.filter.is_some();
        match function.kind {
            Kind::Scalar if has_extras || call.over.is_some() => {
                Err(Problem::error(format!("{name} is not an aggregate, so it takes no DISTINCT, FILTER or OVER.")))
            }
            Kind::Scalar if call.null_treatment.is_some() => {
                Err(Problem::error(format!("{name} is not a window function, so it takes no IGNORE NULLS.")))
            }
            Kind::Scalar => self.call(function, args),
            Kind::Window if has_extras || call.over.is_none() => {
                Err(Problem::error(format!("{name} needs a window, and takes no DISTINCT or FILTER."))
                    .cure(format!("Write it like {}.", function.example.0)))
            }
            Kind::Window | Kind::Aggregate => {
                self.as_typed(|binder| binder.aggregate(function, args, call, &arguments, scope))
            }
        }
    }

    /// Text that differs whenever one of a row's values does.
    fn row_as_text(&mut self, row: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        let values = self.exprs(row_values(row), scope)?.into_iter().map(|value| convert::widen(value, DataType::TEXT));
        let parts = values.map(|text| self.call_named("_with_length", vec![text])).collect::<Result<Vec<_>, _>>()?;
        Ok(Expr::call("||", parts, DataType::TEXT))
    }

    pub(super) fn call_parsed<'e>(
        &mut self,
        name: &str,
        args: impl IntoIterator<Item = &'e Ast>,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        let args = self.exprs(args, scope)?;
        self.call_named(name, args)
    }

    pub(super) fn call_named(&mut self, name: &str, args: Vec<Expr>) -> Result<Expr, Problem> {
        self.call(catalog::find(name).ok_or_else(|| unsupported(name))?, args)
    }

    fn call(&mut self, function: &'static Function, mut args: Vec<Expr>) -> Result<Expr, Problem> {
        if function.name == "convert_timezone" && args.len() == 2 {
            args.insert(0, Expr::text("UTC"));
        }
        let is_blank = match function.name {
            "nullif" => args.first().is_some_and(Expr::is_blank),
            _ => matches!(function.name, "coalesce" | "greatest" | "least") && args.iter().all(Expr::is_blank),
        };
        let (mut args, data_type) = self.arguments(function, args)?;
        let no_variables = Variables::default();
        // A chosen definition may quote the user's text, whose variables are replaced already.
        let (definition, variables) = match function.definition {
            Definition::Fixed(text) => (text.to_owned(), self.context.variables),
            Definition::Chosen(choose) => (choose(&args)?, &no_variables),
            Definition::Built(build) => return build(&args),
            Definition::Primitive if function.name == "require_value" => {
                let is_lost = Expr::all([args[0].clone().is_null(), args[1].clone().is_not_null()]);
                return Ok(self.place().check(args[0].clone(), is_lost, &args[1], "cannot be converted", false));
            }
            Definition::Primitive => {
                if function.name.ends_with("trim") && args.len() == 1 {
                    args.push(Expr::text(" "));
                }
                let value = Expr::call(function.name, args, data_type);
                return Ok(if is_blank { value.blank() } else { value });
            }
        };
        let is_untyped = matches!(function.name, "date_add" | "date_trunc") && data_type.is_none();
        let definition = if is_untyped { format!("_untyped({definition})") } else { definition };
        let text = Text::new(&definition, variables)?;
        let parsed = text.parse(|parser| parser.parse_expr())?;
        let mut inner = Binder::new(self.context, &text);
        inner.in_definition = true;
        inner.locals = function.params.iter().map(|param| param.name.to_owned()).zip(args).collect();
        inner.expr(&parsed, &Scope::default())
    }

    /// The arguments in the types that the function takes, and the type that it gives.
    pub(super) fn arguments(
        &mut self,
        function: &Function,
        given: Vec<Expr>,
    ) -> Result<(Vec<Expr>, Option<DataType>), Problem> {
        let params = &function.params;
        let least = params.iter().filter(|param| !param.is_optional).count();
        if given.len() < least || (given.len() > params.len() && !params.last().is_some_and(|param| param.repeats)) {
            return Err(Problem::error(format!("{} does not take {} arguments.", function.name, given.len()))
                .cure(format!("Its form is {}.", function.signature)));
        }
        let accepts = |index: usize| params[index.min(params.len() - 1)].accepts;
        let alike = given.iter().enumerate().filter(|(index, _)| accepts(*index) == Accepts::Same);
        let alike = Vec::from_iter(alike.map(|(_, value)| value));
        super::arithmetic::check_durations(alike.iter().copied())?;
        let common = convert::common_type(alike)?;
        let (mut args, mut leading) = (Vec::new(), None);
        for (index, value) in given.into_iter().enumerate() {
            match accepts(index) {
                Accepts::Path => {
                    let text = value.as_literal().ok_or_else(|| {
                        Problem::error("This is not a JSON path.").cure("Write it out, like '$.items[0].name'.")
                    })?;
                    args.extend(text.parse::<JsonPath>()?.literals());
                }
                Accepts::Literal
                    if let (Some(text), "pattern" | "separator" | "flags") =
                        (value.as_literal(), params[index].name) =>
                {
                    args.push(Expr::text(text));
                }
                Accepts::Same => {
                    args.push(convert::to_common(value, common, self.place())?);
                    leading.get_or_insert(common);
                }
                other => {
                    let value = self.argument(value, other, function.name)?;
                    if !matches!(other, Accepts::Unit | Accepts::Boolean | Accepts::Zone | Accepts::Int) {
                        leading.get_or_insert(value.data_type);
                    }
                    args.push(value);
                }
            }
        }
        let data_type = match (function.returns, leading.flatten()) {
            (Returns::Type(fixed), _) => Some(fixed),
            (Returns::Sum, Some(DataType::SmallInt | DataType::Integer)) => Some(DataType::BigInt),
            (Returns::Sum, Some(summed)) => {
                Some(summed.digits().map_or(DataType::Double, |(_, scale)| DataType::decimal(38, scale)))
            }
            (_, leading) => leading,
        };
        Ok((args, data_type))
    }

    fn argument(&mut self, value: Expr, accepts: Accepts, name: &str) -> Result<Expr, Problem> {
        let needs = |what: &str| Problem::error(format!("{name} needs {what} here."));
        match accepts {
            Accepts::Text => Ok(self.as_text(value)),
            Accepts::Boolean => self.as_condition(value),
            Accepts::Number => {
                let number = self.as_number(value, name)?;
                Ok(if number.is(DataType::is_float) { convert::widen(number, DataType::Double) } else { number })
            }
            Accepts::Double => Ok(convert::widen(self.as_number(value, name)?, DataType::Double)),
            Accepts::Int => match self.as_number(value, name)? {
                number if number.is(|given| given.digits().is_none_or(|(_, scale)| scale > 0)) => {
                    Err(needs("a whole number").cure("Convert it, as in cast(x AS INTEGER)."))
                }
                number => Ok(convert::widen(number, DataType::Integer)),
            },
            Accepts::Dated | Accepts::Clock => match (value.data_type, value.as_literal()) {
                _ if value.is_blank() => convert::cast(value, DataType::Timestamp, self.place()),
                (Some(DataType::Varchar(_)), Some(text)) => {
                    self.argument(literal::like(text, DataType::Date)?, accepts, name)
                }
                (Some(DataType::Date), _) if accepts == Accepts::Clock => {
                    Ok(convert::widen(value, DataType::Timestamp))
                }
                (Some(DataType::Time), _) if accepts == Accepts::Clock => Ok(value),
                (Some(other), _) if !other.is_dated() => {
                    Err(Problem::error(format!("{name} needs a date or timestamp, and this is {other}."))
                        .cure("Convert it with cast(x AS DATE) or parse_date(x, '%d/%m/%Y')."))
                }
                _ => Ok(value),
            },
            Accepts::Unit => {
                Ok(Expr::text(catalog::date_unit(value.as_literal().ok_or_else(|| needs("a unit such as 'day'"))?)?))
            }
            Accepts::Zone => catalog::zone(self.as_text(value), self.place()),
            Accepts::Literal if value.as_literal().is_none() => Err(needs("a value that is written out")),
            _ if value.op == Op::Null && value.data_type.is_none() => Ok(Expr::null(DataType::TEXT)),
            _ => Ok(value),
        }
    }
}

fn is_aggregate_call(bound: &Expr, known: Option<&Function>) -> bool {
    known.map_or(bound.op.is_aggregate(), |function| function.kind == Kind::Aggregate)
}

pub(super) fn plain_value(arg: &ast::FunctionArg) -> Result<&Ast, Problem> {
    match arg {
        ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(value)) => Ok(value),
        other => Err(unsupported(other)),
    }
}

/// `None` if the call uses syntax that only some platforms have.
fn plain_arguments(call: &ast::Function) -> Option<Arguments<'_>> {
    let (mut arguments, mut nulls) =
        (Arguments { order: &call.within_group, ..Arguments::default() }, call.null_treatment);
    if let ast::FunctionArguments::List(list) = &call.args {
        (arguments.list, arguments.distinct) =
            (&list.args, list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct));
        for clause in &list.clauses {
            match clause {
                ast::FunctionArgumentClause::OrderBy(order) => arguments.order = order,
                ast::FunctionArgumentClause::IgnoreOrRespectNulls(treatment) => nulls = Some(*treatment),
                _ => return None,
            }
        }
    }
    arguments.ignores_nulls = nulls == Some(ast::NullTreatment::IgnoreNulls);
    let is_plain =
        call.parameters == ast::FunctionArguments::None && !matches!(call.args, ast::FunctionArguments::Subquery(_));
    is_plain.then_some(arguments)
}
