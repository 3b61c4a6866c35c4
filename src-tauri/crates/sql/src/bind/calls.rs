//! Calls of catalog functions: arguments, definitions, aggregates and windows.

use sqlparser::ast::{self, Expr as Ast};
use tutti_model::{DataType, Problem, Variables, names};

use super::parse::Text;
use super::{Binder, Scope, unsupported};
use crate::catalog::{self, Accepts, Definition, Function, Kind, Returns};
use crate::{Expr, Op, convert, literal};

/// A call's parts, apart from its name and window.
#[derive(Default)]
pub(super) struct Arguments<'p> {
    pub list: &'p [ast::FunctionArg],
    pub distinct: bool,
    pub order: &'p [ast::OrderByExpr],
}

impl Binder<'_> {
    pub(super) fn function(&mut self, call: &ast::Function, scope: &Scope) -> Result<Expr, Problem> {
        let name = call.name.to_string().to_lowercase();
        // The parser takes a bare `user` or `current_date` for a call, but a column of that name comes first.
        if let (ast::FunctionArguments::None, Some(column)) = (&call.args, scope.known(&name).ok().flatten()) {
            return Ok(column);
        }
        let known = catalog::find(&name).filter(|_| self.in_definition || !name.starts_with('_'));
        let bound = match (known, plain_arguments(call)) {
            (Some(function), Some(arguments)) => self.catalog_call(function, call, &arguments, scope)?,
            _ => self.native_call(call, scope)?,
        };
        match &call.over {
            Some(over) => self.window(bound, over, scope),
            None => Ok(bound),
        }
    }

    fn catalog_call(
        &mut self,
        function: &'static Function,
        call: &ast::Function,
        arguments: &Arguments,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        let name = function.name;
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
                ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(value)) => args.push(self.expr(value, scope)?),
                other => return Err(unsupported(other)),
            }
        }
        let has_extras = arguments.distinct || !arguments.order.is_empty() || call.filter.is_some();
        match function.kind {
            Kind::Scalar if has_extras || call.over.is_some() => {
                Err(Problem::error(format!("{name} is not an aggregate, so it takes no DISTINCT, FILTER or OVER.")))
            }
            Kind::Scalar => self.call(function, args),
            Kind::Window if has_extras || call.over.is_none() => {
                Err(Problem::error(format!("{name} needs a window, and takes no DISTINCT or FILTER."))
                    .cure(format!("Write it like {}.", function.example.0)))
            }
            Kind::Window | Kind::Aggregate => self.aggregate(function, args, call, arguments, scope),
        }
    }

    fn aggregate(
        &mut self,
        function: &'static Function,
        args: Vec<Expr>,
        call: &ast::Function,
        arguments: &Arguments,
        scope: &Scope,
    ) -> Result<Expr, Problem> {
        let (mut args, data_type) = self.arguments(function, args)?;
        let mut name = function.name;
        if args.iter().any(|arg| arg.has_window || (arg.has_aggregate && call.over.is_none())) {
            return Err(Problem::error(format!("{name} cannot contain another aggregate or a window."))
                .cure("Compute the inner one in an earlier step."));
        }
        if name == "count_if" {
            (name, args) = ("count", vec![Expr::integer(1).only_if(args.remove(0))]);
        }
        // Every aggregate skips NULLs, so a filter is a CASE, which every platform has.
        if let Some(filter) = &call.filter {
            let value = if args.is_empty() { Expr::integer(1) } else { args.remove(0) };
            args.insert(0, value.only_if(self.condition(filter, scope)?));
        }
        if call.over.is_some() && (arguments.distinct || matches!(name, "median" | "string_agg")) {
            return Err(Problem::error("Not every platform has DISTINCT, median or string_agg over a window.")
                .cure("Aggregate in another step, and join the result."));
        }
        if name == "string_agg" {
            let order = self.sort_keys(arguments.order, scope)?;
            if arguments.distinct
                && order.iter().any(|key| convert::widen(key.args[0].clone(), DataType::TEXT) != args[0])
            {
                return Err(Problem::error("With DISTINCT, string_agg can only be ordered by its own values."));
            }
            let own_order = order
                .first()
                .map_or(args[0].clone().ascending(), |key| Expr::new(key.op.clone(), vec![args[0].clone()], None));
            // The values themselves break ties, so that the result is the same everywhere.
            args.extend(order.into_iter().filter(|_| !arguments.distinct).chain([own_order]));
        }
        Ok(Expr::new(Op::Aggregate { name, distinct: arguments.distinct }, args, data_type))
    }

    fn window(&mut self, function: Expr, over: &ast::WindowType, scope: &Scope) -> Result<Expr, Problem> {
        let spec = self.window_spec(over, self.windows.len())?;
        let partitions = self.exprs(&spec.partition_by, scope)?.into_iter().filter(|key| !key.is_constant).collect();
        let order = self.sort_keys(&spec.order_by, scope)?;
        let frame = spec.window_frame.as_ref().map(frame_text).transpose()?;
        Ok(function.over(partitions, order, frame))
    }

    /// A named window may build on those `before` it.
    fn window_spec(&self, over: &ast::WindowType, before: usize) -> Result<ast::WindowSpec, Problem> {
        let named = |name: &ast::Ident| {
            let found =
                self.windows[..before].iter().position(|window| window.0.value.eq_ignore_ascii_case(&name.value));
            let index =
                found.ok_or_else(|| Problem::error(format!("There is no window {}.", names::show(&name.value))))?;
            match &self.windows[index].1 {
                ast::NamedWindowExpr::WindowSpec(spec) => {
                    self.window_spec(&ast::WindowType::WindowSpec(spec.clone()), index)
                }
                ast::NamedWindowExpr::NamedWindow(other) => {
                    self.window_spec(&ast::WindowType::NamedWindow(other.clone()), index)
                }
            }
        };
        match over {
            ast::WindowType::NamedWindow(name) => named(name),
            ast::WindowType::WindowSpec(spec) => {
                let mut spec = spec.clone();
                if let Some(base) = spec.window_name.take().map(|name| named(&name)).transpose()? {
                    spec.partition_by = base.partition_by;
                    spec.order_by.splice(0..0, base.order_by);
                }
                Ok(spec)
            }
        }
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

    fn call(&mut self, function: &'static Function, args: Vec<Expr>) -> Result<Expr, Problem> {
        let (mut args, data_type) = self.arguments(function, args)?;
        let no_variables = Variables::default();
        // A chosen definition may quote the user's text, whose variables are replaced already.
        let (definition, variables) = match function.definition {
            Definition::Fixed(text) => (text.to_owned(), self.context.variables),
            Definition::Chosen(choose) => (choose(&args)?, &no_variables),
            Definition::Primitive => {
                if function.name.ends_with("trim") && args.len() == 1 {
                    args.push(Expr::text(" "));
                }
                return Ok(Expr::call(function.name, args, data_type));
            }
        };
        let text = Text::new(&definition, variables)?;
        let parsed = text.parse(|parser| parser.parse_expr())?;
        let mut inner = Binder::new(self.context, &text);
        inner.in_definition = true;
        inner.locals = function.params.iter().map(|param| param.name.to_owned()).zip(args).collect();
        inner.expr(&parsed, &Scope::default())
    }

    /// The arguments in the types that the function takes, and the type that it gives.
    fn arguments(&mut self, function: &Function, given: Vec<Expr>) -> Result<(Vec<Expr>, Option<DataType>), Problem> {
        let params = &function.params;
        let least = params.iter().filter(|param| !param.is_optional).count();
        if given.len() < least || (given.len() > params.len() && !params.last().is_some_and(|param| param.repeats)) {
            return Err(Problem::error(format!("{} does not take {} arguments.", function.name, given.len()))
                .cure(format!("Its form is {}.", function.signature)));
        }
        let accepts = |index: usize| params[index.min(params.len() - 1)].accepts;
        let alike = given.iter().enumerate().filter(|(index, _)| accepts(*index) == Accepts::Same);
        let common = convert::common_type(alike.map(|(_, value)| value))?;
        let (mut args, mut leading) = (Vec::new(), None);
        for (index, value) in given.into_iter().enumerate() {
            match accepts(index) {
                Accepts::Path => args.extend(json_path(&value)?),
                Accepts::Literal
                    if let (Some(text), "pattern" | "separator") = (value.as_literal(), params[index].name) =>
                {
                    args.push(Expr::text(text));
                }
                Accepts::Same => {
                    args.push(convert::to_common(value, common, self.place())?);
                    leading.get_or_insert(common);
                }
                other => {
                    let value = self.argument(value, other, function.name)?;
                    if !matches!(other, Accepts::Unit | Accepts::Boolean) {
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
            Accepts::Literal if value.as_literal().is_none() => Err(needs("a value that is written out")),
            _ if value.op == Op::Null && value.data_type.is_none() => Ok(Expr::null(DataType::TEXT)),
            _ => Ok(value),
        }
    }
}

/// `None` if the call uses syntax that only some platforms have.
fn plain_arguments(call: &ast::Function) -> Option<Arguments<'_>> {
    if call.null_treatment.is_some() || call.parameters != ast::FunctionArguments::None {
        return None;
    }
    let ast::FunctionArguments::List(list) = &call.args else { return Some(Arguments::default()) };
    let order = match list.clauses.as_slice() {
        [] => &call.within_group,
        [ast::FunctionArgumentClause::OrderBy(order)] => order,
        _ => return None,
    };
    let distinct = list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct);
    Some(Arguments { list: &list.args, distinct, order })
}

fn frame_text(frame: &ast::WindowFrame) -> Result<String, Problem> {
    use ast::WindowFrameBound::{CurrentRow, Following, Preceding};
    let end = frame.end_bound.as_ref().unwrap_or(&CurrentRow);
    for bound in [&frame.start_bound, end] {
        if let Preceding(Some(offset)) | Following(Some(offset)) = bound
            && offset.to_string().parse::<u32>().is_err()
        {
            return Err(Problem::error("A window frame's offset must be a whole number that is written out.")
                .cure("For a span of time, order by epoch(t) and give seconds."));
        }
    }
    Ok(format!("{} BETWEEN {} AND {end}", frame.units, frame.start_bound))
}

/// `$.a."b c"[0]` as the literals `'a'`, `'b c'` and `0`.
fn json_path(path: &Expr) -> Result<Vec<Expr>, Problem> {
    let read = |mut rest: &str| {
        let mut parts = Vec::new();
        while !rest.is_empty() {
            let (part, tail) = if let Some(inner) = rest.strip_prefix('[') {
                let (index, tail) = inner.split_once(']')?;
                (Expr::integer(index.parse::<u16>().ok()?.into()), tail)
            } else if let Some(inner) = rest.strip_prefix(".\"") {
                inner.split_once('"').map(|(key, tail)| (Expr::text(key), tail))?
            } else {
                let inner = rest.strip_prefix('.')?;
                let (key, tail) = inner.split_at(inner.find(['.', '[']).unwrap_or(inner.len()));
                (Expr::text(Some(key).filter(|key| !key.is_empty() && !key.contains(['*', '"']))?), tail)
            };
            parts.push(part);
            rest = tail;
        }
        Some(parts)
    };
    path.as_literal().and_then(|text| read(text.strip_prefix('$')?)).ok_or_else(|| {
        Problem::error("This is not a JSON path.").cure("Write it out, like '$.items[0].name' or '$.\"first name\"'.")
    })
}
