//! A `SELECT` that a user wrote, as a relation.

use std::ops::ControlFlow;
use std::sync::Arc;

use sqlparser::ast::{self, Expr as Ast, SelectItem, SetExpr};
use tutti_model::{Problem, names};

use super::expression::sort_key;
use super::from::{From, idents, name_parts, renamed};
use super::grouping::grouped_value;
use super::scope::Outer;
use super::sets::{by_position, converted};
use super::{Binder, Scope, unsupported};
use crate::lower::sorted_outside;
use crate::{Body, Expr, Op, Output, Relation, Select, SetKind, Source, With};

impl Binder<'_> {
    pub(super) fn query(&mut self, query: &ast::Query, outer: Option<&Outer>) -> Result<Relation, Problem> {
        if !query.locks.is_empty()
            || query.for_clause.is_some()
            || query.settings.is_some()
            || query.format_clause.is_some()
        {
            return Err(self.at(unsupported("FOR, SETTINGS or FORMAT").cure("Remove it."), query));
        }
        let known = self.named.len();
        let outcome = self.nested(|binder| {
            let Some(with) = &query.with else { return binder.ordered(query, outer) };
            let named =
                with.cte_tables.iter().map(|cte| binder.cte(cte, with.recursive, outer)).collect::<Result<_, _>>()?;
            let body = binder.ordered(query, outer)?;
            Ok(body.with_body(Body::With(Arc::new(With { recursive: with.recursive, named, body: body.clone() }))))
        });
        self.named.truncate(known);
        outcome.map_err(|problem| self.at(problem, query))
    }

    fn cte(&mut self, cte: &ast::Cte, recursive: bool, outer: Option<&Outer>) -> Result<(String, Relation), Problem> {
        let given = &cte.alias.name.value;
        // No step id has a #, so this name cannot hide an input.
        let name = format!("{}#{}", &given[..given.floor_char_boundary(50)], self.named.len() + 1);
        let relation = match &*cte.query.body {
            SetExpr::SetOperation { left, op: ast::SetOperator::Union, set_quantifier, right }
                if recursive && mentions(right, given) =>
            {
                let start = renamed(self.body(left, outer)?, &cte.alias)?;
                let start = converted(&start, &start, true, self.place())?;
                self.named.push((given.clone(), start.with_body(Body::Named(name.clone()))));
                let rest = self.body(right, outer);
                self.named.pop();
                let rest = converted(&rest?, &start, true, self.place())?;
                Relation::set(SetKind::Union, *set_quantifier == ast::SetQuantifier::All, vec![start, rest])
            }
            _ => renamed(self.query(&cte.query, outer)?, &cte.alias)?,
        };
        self.named.push((given.clone(), relation.with_body(Body::Named(name.clone()))));
        Ok((name, relation))
    }

    fn ordered(&mut self, query: &ast::Query, outer: Option<&Outer>) -> Result<Relation, Problem> {
        if let SetExpr::Select(select) = &*query.body {
            return self.select(select, Some(query), outer);
        }
        let rows = self.body(&query.body, outer)?;
        if query.order_by.is_none() && query.limit_clause.is_none() && query.fetch.is_none() {
            return Ok(rows);
        }
        let sources = [rows.aliased("rows")];
        let mut select = sources[0].select(sources[0].outputs());
        let outputs = select.outputs.clone();
        self.order_and_limit(&mut select, query, &Scope { outer, ..Scope::of(&sources) }.with_outputs(&outputs))?;
        Ok(select.finish())
    }

    fn body(&mut self, body: &SetExpr, outer: Option<&Outer>) -> Result<Relation, Problem> {
        match body {
            SetExpr::Select(select) => self.select(select, None, outer),
            SetExpr::Query(query) => self.query(query, outer),
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let kind = match op {
                    ast::SetOperator::Union => SetKind::Union,
                    ast::SetOperator::Intersect => SetKind::Intersect,
                    ast::SetOperator::Except | ast::SetOperator::Minus => SetKind::Except,
                };
                let all = match set_quantifier {
                    ast::SetQuantifier::All => true,
                    ast::SetQuantifier::Distinct | ast::SetQuantifier::None => false,
                    by_name => return Err(unsupported(by_name).cure("Use a Union step, which matches by name.")),
                };
                let parts = self.nested(|binder| Ok(vec![binder.body(left, outer)?, binder.body(right, outer)?]))?;
                by_position(kind, all, parts, self.place()).map_err(|problem| self.at(problem, &**right))
            }
            SetExpr::Values(values) => {
                let mut parts = Vec::new();
                for row in &values.rows {
                    let cells = self.exprs(row.iter(), &Scope { outer, ..Scope::default() })?.into_iter().enumerate();
                    let outputs =
                        cells.map(|(index, cell)| Output::new(format!("column{}", index + 1), cell)).collect();
                    parts.push(Select { outputs, ..Select::default() }.finish());
                }
                by_position(SetKind::Union, true, parts, self.place())
            }
            _ => Err(Problem::error("Only a SELECT can be used here.")),
        }
    }

    fn select(
        &mut self,
        parsed: &ast::Select,
        query: Option<&ast::Query>,
        outer: Option<&Outer>,
    ) -> Result<Relation, Problem> {
        let others = [
            ("INTO", parsed.into.is_some()),
            ("TOP", parsed.top.is_some()),
            ("PREWHERE", parsed.prewhere.is_some()),
            ("LATERAL VIEW", !parsed.lateral_views.is_empty()),
            ("CONNECT BY", !parsed.connect_by.is_empty()),
            ("SORT BY", !parsed.sort_by.is_empty()),
            ("CLUSTER BY", !parsed.cluster_by.is_empty()),
            ("DISTRIBUTE BY", !parsed.distribute_by.is_empty()),
        ];
        if let Some((clause, _)) = others.into_iter().find(|(_, is_there)| *is_there) {
            return Err(unsupported(clause));
        }
        let from = self.from(&parsed.from, outer)?;
        let windows = std::mem::replace(&mut self.windows, parsed.named_window.clone());
        let (outputs, open) = self.projection(&parsed.projection, &from, outer)?;
        let scope = from.scope(outer).with_outputs(&outputs);
        let mut select = Select {
            from: from.first.clone(),
            joins: from.joins.clone(),
            outputs: outputs.clone(),
            ..Select::default()
        };
        select.filter =
            parsed.selection.as_ref().map(|filter| self.row_condition(filter, "WHERE", &scope)).transpose()?;
        select.having = parsed.having.as_ref().map(|having| self.condition(having, &scope)).transpose()?;
        if let Some(having) = parsed.having.as_ref().filter(|_| select.having.iter().any(|having| having.has_window)) {
            return Err(self.at(Problem::error("HAVING cannot use a window.").cure("Use QUALIFY."), having));
        }
        self.group_by(&parsed.group_by, &mut select, &scope)?;
        let mut qualify = parsed.qualify.as_ref().map(|qualify| self.condition(qualify, &scope)).transpose()?;
        query.iter().try_for_each(|query| self.order_and_limit(&mut select, query, &scope))?;
        match &parsed.distinct {
            Some(ast::Distinct::Distinct) => select.distinct = true,
            Some(ast::Distinct::On(keys)) => {
                let keys = keys.iter().map(|key| self.sort_value(key, &scope)).collect::<Result<_, _>>()?;
                qualify = Some(first_of_each(&select, keys, qualify));
            }
            _ => {}
        }
        self.windows = windows;
        // Carried as an output, a condition is checked and rewritten with the others.
        select.outputs.extend(qualify.clone().map(|qualify| Output::new("", qualify)));
        // Until a table's columns are known, two spellings of one may look like two.
        let is_sure =
            !from.visible.iter().any(|source| source.relation.is_of_unknown_tables() && from.visible.len() > 1);
        if select.is_grouped() && is_sure {
            select = self.grouped(select, parsed, query)?;
        }
        select = from.joined(select)?;
        qualify = qualify.and_then(|_| select.outputs.pop()).map(|qualify| qualify.expr);
        let is_layered = qualify.is_some() || (select.distinct && !select.order_by.is_empty());
        // Only the platform knows a table function's columns, so `*` has to reach it.
        let is_bare = matches!(&parsed.projection[..], [SelectItem::Wildcard(_)])
            && from.visible.iter().all(|source| source.outputs() == outputs);
        if open && from.joins.is_empty() && is_bare && !is_layered {
            select.outputs.clear();
        }
        if !is_sure && select.distinct {
            let is_output = |key: &Expr| select.outputs.iter().any(|output| output.expr == key.args[0]);
            select.order_by = select.order_by.iter().filter(|key| is_output(key)).cloned().collect();
        }
        let select =
            layered(select, qualify).map_err(|problem| match query.and_then(|query| query.order_by.as_ref()) {
                Some(order) => self.at(problem, order),
                None => problem,
            })?;
        Ok(Relation { open, ..select.finish() })
    }

    /// Checks the results of a query that groups.
    fn grouped(&self, mut select: Select, parsed: &ast::Select, query: Option<&ast::Query>) -> Result<Select, Problem> {
        let keys = Select { outputs: Vec::new(), order_by: Vec::new(), ..select.clone() };
        let is_one_each = parsed
            .projection
            .iter()
            .all(|item| matches!(item, SelectItem::UnnamedExpr(_) | SelectItem::ExprWithAlias { .. }));
        for (index, output) in select.outputs.iter_mut().enumerate() {
            output.expr = grouped_value(&output.expr, &keys).map_err(|problem| match parsed.projection.get(index) {
                Some(item) if is_one_each => self.at(problem, item),
                _ => problem,
            })?;
        }
        for (having, text) in select.having.iter_mut().zip(&parsed.having) {
            *having = grouped_value(having, &keys).map_err(|problem| self.at(problem, text))?;
        }
        if let Some(text) = query.and_then(|query| query.order_by.as_ref()) {
            let order =
                select.order_by.iter().map(|key| grouped_value(key, &keys).map_err(|problem| self.at(problem, text)));
            select.order_by =
                order.filter(|key| !key.as_ref().is_ok_and(|key| key.is_constant)).collect::<Result<_, _>>()?;
        }
        Ok(select)
    }

    /// The output columns, and whether a `*` may stand for more.
    fn projection(
        &mut self,
        items: &[SelectItem],
        from: &From,
        outer: Option<&Outer>,
    ) -> Result<(Vec<Output>, bool), Problem> {
        let (mut outputs, mut open) = (Vec::<Output>::new(), false);
        if items.is_empty() {
            (outputs, open) = wildcard(from, None)?;
        }
        for item in items {
            let scope = from.scope(outer).with_outputs(&outputs);
            let (found, may_be_more) = match item {
                SelectItem::ExprWithAlias { expr, alias } => {
                    (vec![Output::new(&alias.value, self.expr(expr, &scope)?)], false)
                }
                SelectItem::UnnamedExpr(expr) => {
                    let value = self.expr(expr, &scope)?;
                    (vec![Output::new(default_name(expr, &value, outputs.len()), value)], false)
                }
                SelectItem::Wildcard(options) => self.wildcard(from, None, options)?,
                SelectItem::QualifiedWildcard(ast::SelectItemQualifiedWildcardKind::ObjectName(name), options) => {
                    self.wildcard(from, name_parts(name).last().map(String::as_str), options)?
                }
                other => return Err(unsupported(other)),
            };
            open |= may_be_more;
            found.into_iter().for_each(|output| add_output(&mut outputs, output));
        }
        let has_native =
            from.visible.iter().any(|source| source.relation.open && matches!(source.relation.body, Body::Native(_)));
        if open && has_native && (items.len() > 1 || !from.joins.is_empty()) {
            return Err(Problem::error("The columns of a table function are not known, so * must stand alone.")
                .cure("Name them."));
        }
        Ok((outputs, open))
    }

    fn wildcard(
        &mut self,
        from: &From,
        qualifier: Option<&str>,
        options: &ast::WildcardAdditionalOptions,
    ) -> Result<(Vec<Output>, bool), Problem> {
        if options.opt_replace.is_some() || options.opt_rename.is_some() || options.opt_ilike.is_some() {
            return Err(unsupported(options));
        }
        let ((mut outputs, open), (sources, merged)) = (wildcard(from, qualifier)?, starred(from, qualifier)?);
        let mut excluded: Vec<&ast::Ident> = match &options.opt_exclude {
            Some(ast::ExcludeSelectItem::Single(name)) => idents(name).collect(),
            Some(ast::ExcludeSelectItem::Multiple(all)) => all.iter().flat_map(idents).collect(),
            None => Vec::new(),
        };
        if let Some(except) = &options.opt_except {
            excluded.extend([&except.first_element].into_iter().chain(&except.additional_elements));
        }
        let scope = Scope { merged, ..Scope::of(sources) };
        for name in excluded {
            let name = self.listed_name(name, &scope);
            // A misspelt name must not let the column through.
            scope.column(&name)?;
            outputs.retain(|output| !names::same_ignoring_case(&output.name, &name));
        }
        Ok((outputs, open))
    }

    /// A key of `ORDER BY`. As in standard SQL, a bare name here means the output column first.
    fn sort_value(&mut self, key: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        match key {
            Ast::Identifier(name)
                if let Some(output) = Scope::default().with_outputs(scope.outputs).known(&name.value)? =>
            {
                Ok(self.referred(std::slice::from_ref(name), scope, Some(&output)).map_or(output, |(_, meant)| meant))
            }
            _ => self.key(key, scope),
        }
    }

    /// A key of `GROUP BY` or `ORDER BY`, where a number means an output column.
    pub(super) fn key(&mut self, key: &Ast, scope: &Scope) -> Result<Expr, Problem> {
        if let Ast::Identifier(name) = key
            && let Ok(Some(own)) = (Scope { outer: None, ..*scope }).known(&name.value)
        {
            return Ok(self.referred(std::slice::from_ref(name), scope, Some(&own)).map_or(own, |(_, meant)| meant));
        }
        let value = self.expr(key, scope)?;
        let Some(position) = value.as_integer().filter(|_| matches!(key, Ast::Value(_))) else { return Ok(value) };
        let output = usize::try_from(position - 1).ok().and_then(|index| scope.outputs.get(index));
        output
            .map(|output| output.expr.clone())
            .ok_or_else(|| self.at(Problem::error(format!("There is no column number {position}.")), key))
    }

    fn order_and_limit(&mut self, select: &mut Select, query: &ast::Query, scope: &Scope) -> Result<(), Problem> {
        match query.order_by.as_ref().map(|order| &order.kind) {
            Some(ast::OrderByKind::All(options)) => {
                select.order_by = select.outputs.iter().map(|output| sort_key(output.expr.clone(), options)).collect();
            }
            Some(ast::OrderByKind::Expressions(keys)) => {
                for key in keys {
                    select.order_by.push(sort_key(self.sort_value(&key.expr, scope)?, &key.options));
                }
            }
            None => {}
        }
        select.order_by.retain(|key| !key.is_constant || !select.grouping_sets.is_empty());
        let count = |value: &Ast| {
            value.to_string().parse().map_err(|_| Problem::error("LIMIT and OFFSET take a whole number."))
        };
        match &query.limit_clause {
            Some(ast::LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                select.limit = limit.as_ref().map(count).transpose()?;
                select.offset = offset.as_ref().map(|offset| count(&offset.value)).transpose()?;
            }
            Some(other) => return Err(unsupported(other)),
            None => {}
        }
        match &query.fetch {
            Some(fetch) if fetch.percent || fetch.with_ties => return Err(unsupported(fetch)),
            Some(fetch) => select.limit = Some(fetch.quantity.as_ref().map_or(Ok(1), count)?),
            None => {}
        }
        Ok(())
    }
}

fn default_name(parsed: &Ast, value: &Expr, index: usize) -> String {
    match (parsed, &value.op) {
        (Ast::Identifier(_) | Ast::CompoundIdentifier(_), Op::Column { name, .. }) => name.clone(),
        (Ast::Identifier(name), _) => name.value.clone(),
        (Ast::Function(call), _) => call.name.to_string().to_lowercase(),
        (Ast::Cast { expr, .. }, _) if let Ast::Identifier(name) = &**expr => name.value.clone(),
        _ => format!("column{}", index + 1),
    }
}

/// Joins in brackets that have an alias.
pub(super) fn all_columns(from: &From) -> Result<Relation, Problem> {
    let (found, open) = wildcard(from, None)?;
    let mut select = Select { from: from.first.clone(), joins: from.joins.clone(), ..Select::default() };
    found.into_iter().for_each(|output| add_output(&mut select.outputs, output));
    Ok(Relation { open, ..from.joined(select)?.finish() })
}

/// A name that comes again gets a number.
fn add_output(outputs: &mut Vec<Output>, mut output: Output) {
    output.name = names::unique(&output.name, |name| outputs.iter().any(|taken| taken.name == name));
    outputs.push(output);
}

fn starred<'f>(from: &'f From, qualifier: Option<&str>) -> Result<(&'f [Source], &'f [Output]), Problem> {
    Ok(match qualifier {
        Some(qualifier) => (std::slice::from_ref(Scope::of(&from.visible).source(qualifier)?), &[][..]),
        None => (&from.visible[..], &from.merged[..]),
    })
}

/// The columns of a `*`, and whether there may be more.
fn wildcard(from: &From, qualifier: Option<&str>) -> Result<(Vec<Output>, bool), Problem> {
    let (sources, merged) = starred(from, qualifier)?;
    let is_merged = |output: &Output| merged.iter().any(|merged| names::same_ignoring_case(&merged.name, &output.name));
    let own = sources.iter().flat_map(|source| source.outputs()).filter(|output| !is_merged(output));
    Ok((merged.iter().cloned().chain(own).collect(), sources.iter().any(|source| source.relation.open)))
}

/// Whether a query may read the table of this name.
fn mentions(query: &SetExpr, name: &str) -> bool {
    let is_it =
        |table: &ast::ObjectName| matches!(&name_parts(table)[..], [only] if names::same_ignoring_case(only, name));
    ast::visit_relations(query, |table| if is_it(table) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        .is_break()
}

/// The condition of `DISTINCT ON`. The outputs settle a tie, so that every platform keeps the same row.
fn first_of_each(select: &Select, mut keys: Vec<Expr>, qualify: Option<Expr>) -> Expr {
    let is_new = |value: &&Expr| {
        value.has_column
            && value.data_type.is_some()
            && !keys.contains(value)
            && select.order_by.iter().all(|key| key.args[0] != **value)
    };
    let ties = select.outputs.iter().map(|output| &output.expr).filter(is_new).cloned().map(Expr::ascending);
    let order = select.order_by.iter().cloned().chain(ties).collect();
    keys.extend(qualify.clone());
    keys.retain(|key| !key.is_constant);
    Expr::all(qualify.into_iter().chain([Expr::test("=", [Expr::row_number(keys, order), Expr::integer(1)])]))
}

/// Moves `QUALIFY`, and the order of a `DISTINCT`, into outer queries: not every platform has them.
fn layered(mut inner: Select, qualify: Option<Expr>) -> Result<Select, Problem> {
    if !inner.distinct || inner.order_by.is_empty() {
        return Ok(if qualify.is_some() { sorted_outside(inner, qualify) } else { inner });
    }
    let (order, limit, offset) = (std::mem::take(&mut inner.order_by), inner.limit.take(), inner.offset.take());
    let (outputs, rows) = (inner.outputs.clone(), layered(inner, qualify)?.finish().aliased("rows"));
    let mut is_hidden = false;
    let mut column = |part: &Expr| {
        let found = outputs.iter().position(|output| output.expr == *part);
        is_hidden |=
            found.is_none() && (part.op.is_aggregate() || matches!(part.op, Op::Column { .. } | Op::Window { .. }));
        found.map(|index| rows.column_at(index))
    };
    let order_by = order.iter().map(|key| key.replaced(&mut column)).collect();
    if is_hidden {
        return Err(Problem::error("With DISTINCT, the rows can only be ordered by their own columns.")
            .cure("Select the value too, or use GROUP BY."));
    }
    Ok(Select { order_by, limit, offset, ..rows.select(rows.outputs()) })
}
