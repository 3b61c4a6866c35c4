//! One `SELECT`, clause by clause in the order in which SQL applies them.

use serde_json::json;
use sqlparser::ast::{self, Expr as Ast, SelectItem};
use tutti_model::{Problem, names};

use super::from::{JoinInputs, Joined};
use super::scope::{Item, Scope, items_of, mentions, position};
use super::stage::{Slot, Stage, bare, conjuncts, fresh_name, has, is_subquery, slots};
use crate::builder::Builder;
use crate::unfit;

/// The outputs, and after them the values that the rows are only sorted or told apart by.
struct Outputs {
    items: Vec<Item>,
    shown: usize,
}

impl Outputs {
    /// The position of a key of `ORDER BY`, where a bare name or a number means an output.
    fn key(&mut self, key: &Ast, scope: &Scope) -> Result<usize, Problem> {
        let shown = &self.items[..self.shown];
        let value = match key {
            Ast::Identifier(name) if let Some(found) = position(shown, &scope.language.name(name))? => {
                return Ok(found);
            }
            Ast::Value(_) => return ordinal(key, shown),
            _ => scope.resolve(key, shown)?,
        };
        Ok(self.items.iter().position(|item| bare(&item.value) == bare(&value)).unwrap_or_else(|| {
            let name = Slot::of(&value).and_then(|slot| scope.name(slot)).map_or("sort_key", String::as_str);
            self.items.push(Item { name: fresh_name(name, self.items.iter().map(|item| &item.name)), value });
            self.items.len() - 1
        }))
    }
}

pub fn ordinal(number: &Ast, items: &[Item]) -> Result<usize, Problem> {
    let found = number.to_string().parse::<usize>().ok().filter(|number| (1..=items.len()).contains(number));
    found.map_or_else(|| unfit(format!("the key {number}")), |number| Ok(number - 1))
}

fn count(value: Option<&Ast>) -> Result<Option<u64>, Problem> {
    value.map(|value| value.to_string().parse().or_else(|_| unfit(format!("the limit {value}")))).transpose()
}

fn limit_and_offset(query: &ast::Query) -> Result<(Option<u64>, Option<u64>), Problem> {
    let (limit, offset) = match &query.limit_clause {
        Some(ast::LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
            (limit.as_ref(), offset.as_ref())
        }
        Some(other) => return unfit(other),
        None => (None, None),
    };
    let limit = match &query.fetch {
        Some(fetch) if fetch.percent || fetch.with_ties => return unfit(fetch),
        Some(fetch) => count(fetch.quantity.as_ref())?.or(Some(1)),
        None => count(limit)?,
    };
    Ok((limit, count(offset.map(|offset| &offset.value))?))
}

/// With its aliases and named windows written out where they are used.
pub fn plain(select: &ast::Select, builder: &Builder) -> Result<ast::Select, Problem> {
    let has_more =
        select.top.is_some() || select.into.is_some() || select.exclude.is_some() || select.prewhere.is_some();
    let lists = [
        select.lateral_views.len(),
        select.connect_by.len(),
        select.cluster_by.len(),
        select.distribute_by.len(),
        select.sort_by.len(),
    ];
    if has_more || lists != [0; 5] {
        return unfit("one of its clauses");
    }
    let mut select = select.clone();
    if builder.language.0.is_some_and(|own| own.translation().prefers_aliases()) {
        tutti_sql::translation::inline_aliases(&mut select);
    }
    Ok(select)
}

fn wildcard(
    mut items: Vec<Item>,
    options: &ast::WildcardAdditionalOptions,
    scope: &Scope,
) -> Result<Vec<Item>, Problem> {
    let language = scope.language;
    let found =
        |items: &[Item], name: &str| position(items, name)?.map_or_else(|| unfit(format!("the column {name}")), Ok);
    let mut excluded = match &options.opt_exclude {
        Some(ast::ExcludeSelectItem::Single(name)) => language.parts(name),
        Some(ast::ExcludeSelectItem::Multiple(all)) => all.iter().flat_map(|name| language.parts(name)).collect(),
        None => Vec::new(),
    };
    let excepted = options
        .opt_except
        .iter()
        .flat_map(|except| [&except.first_element].into_iter().chain(&except.additional_elements));
    excluded.extend(excepted.map(|name| language.name(name)));
    for name in excluded {
        items.remove(found(&items, &name)?);
    }
    for replaced in options.opt_replace.iter().flat_map(|replace| &replace.items) {
        let at = found(&items, &language.name(&replaced.column_name))?;
        items[at].value = scope.resolve(&replaced.expr, &[])?;
    }
    let renamed = match &options.opt_rename {
        Some(ast::RenameSelectItem::Single(one)) => std::slice::from_ref(one),
        Some(ast::RenameSelectItem::Multiple(all)) => all,
        None => &[],
    };
    for ast::IdentWithAlias { ident, alias } in renamed {
        let at = found(&items, &language.name(ident))?;
        items[at].name = language.name(alias);
    }
    if options.opt_ilike.is_some() || options.opt_alias.is_some() { unfit(options) } else { Ok(items) }
}

fn usual_name(given: &Ast, value: &Ast, scope: &Scope) -> Option<String> {
    match given {
        Ast::Identifier(_) | Ast::CompoundIdentifier(_)
            if let Some(name) = Slot::of(value).and_then(|slot| scope.name(slot)) =>
        {
            Some(name.clone())
        }
        Ast::Identifier(name) => Some(scope.language.name(name)),
        Ast::Function(call) => Some(call.name.to_string().to_lowercase()),
        Ast::Nested(inner) | Ast::Cast { expr: inner, .. } => {
            usual_name(inner, &scope.resolve(inner, &[]).ok()?, scope)
        }
        _ => None,
    }
}

pub fn projection(given: &[SelectItem], scope: &Scope) -> Result<Vec<Item>, Problem> {
    let mut items = if given.is_empty() { scope.visible.clone() } else { Vec::new() };
    for item in given {
        let found = match item {
            SelectItem::ExprWithAlias { expr, alias } => {
                vec![Item { name: scope.language.name(alias), value: scope.resolve(expr, &items)? }]
            }
            SelectItem::UnnamedExpr(expr) => {
                let value = scope.resolve(expr, &items)?;
                vec![Item {
                    name: usual_name(expr, &value, scope).unwrap_or(format!("column{}", items.len() + 1)),
                    value,
                }]
            }
            SelectItem::Wildcard(options) => wildcard(scope.visible.clone(), options, scope)?,
            SelectItem::QualifiedWildcard(ast::SelectItemQualifiedWildcardKind::ObjectName(name), options)
                if let Some(stage) = scope.language.parts(name).last().and_then(|alias| scope.source(alias)) =>
            {
                wildcard(items_of(stage), options, scope)?
            }
            other => return unfit(other),
        };
        for item in found {
            items.push(Item { name: fresh_name(&item.name, items.iter().map(|item| &item.name)), ..item });
        }
    }
    Ok(items)
}

impl Builder<'_> {
    /// `FROM` and `WHERE`. The stage has the columns that the values in `later` need.
    pub(super) fn rows_of(
        &mut self,
        from: super::from::From,
        mut conditions: Vec<Ast>,
        later: Vec<&Ast>,
        scope: &Scope,
        name: &str,
    ) -> Result<(Stage, JoinInputs), Problem> {
        let sources = from.ordered(&mut conditions);
        let (mut used, mut named) = (Vec::new(), Vec::new());
        for value in later.into_iter().chain(&conditions) {
            used.extend(slots(value));
            mentions(value, &mut named);
        }
        // A subquery's names are resolved only later.
        let is_needed = |joined: &Joined, slot: Slot, column: &str| {
            let is_own = |alias: &String| names::same_ignoring_case(alias, &joined.alias);
            used.contains(&slot)
                || named
                    .iter()
                    .any(|(alias, name)| names::same_ignoring_case(name, column) && alias.as_ref().is_none_or(is_own))
        };
        let (stage, inputs) = self.join(sources, &is_needed, name)?;
        let inputs = if conditions.is_empty() { inputs } else { Vec::new() };
        Ok((self.keep(stage, conditions, scope, name)?, inputs))
    }

    pub(super) fn select(&mut self, select: &ast::Select, query: &ast::Query, name: &str) -> Result<String, Problem> {
        let (select, (limit, offset)) = (plain(select, self)?, limit_and_offset(query)?);
        let (scope, from) = self.from(&select.from, None, name)?;
        let shown = projection(&select.projection, &scope)?;
        let resolved = |clause: &Option<Ast>| {
            Ok::<_, Problem>(
                clause
                    .as_ref()
                    .map(|value| scope.resolve(value, &shown))
                    .transpose()?
                    .iter()
                    .flat_map(conjuncts)
                    .collect(),
            )
        };
        let (conditions, mut having, mut qualify): (Vec<Ast>, Vec<Ast>, Vec<Ast>) =
            (resolved(&select.selection)?, resolved(&select.having)?, resolved(&select.qualify)?);
        let grouping = self.grouping(&select.group_by, &shown, &scope)?;
        let mut outputs = Outputs { shown: shown.len(), items: shown };
        let order = match query.order_by.as_ref().map(|order| &order.kind) {
            Some(ast::OrderByKind::Expressions(keys)) if keys.iter().all(|key| key.with_fill.is_none()) => keys
                .iter()
                .map(|key| Ok((outputs.key(&key.expr, &scope)?, key.options.clone())))
                .collect::<Result<_, Problem>>()?,
            Some(ast::OrderByKind::All(options)) => (0..outputs.shown).map(|at| (at, options.clone())).collect(),
            Some(_) => return unfit("WITH FILL"),
            None => Vec::new(),
        };
        let distinct = match &select.distinct {
            Some(ast::Distinct::On(keys)) => {
                Some(keys.iter().map(|key| outputs.key(key, &scope)).collect::<Result<Vec<_>, _>>()?)
            }
            Some(ast::Distinct::Distinct) if outputs.items.len() > outputs.shown => {
                return unfit("an order by what DISTINCT does not select");
            }
            Some(ast::Distinct::Distinct) => Some(Vec::new()),
            _ => None,
        };
        let Outputs { mut items, shown } = outputs;
        let values = items.iter_mut().map(|item| &mut item.value).chain(&mut qualify);
        values.into_iter().try_for_each(|value| super::windows::write_out(value, &select.named_window, &scope))?;
        let later = items.iter().map(|item| &item.value).chain(&having).chain(&qualify).chain(&grouping.keys).collect();
        let (mut stage, join) = self.rows_of(from, conditions, later, &scope, name)?;
        let joined = stage.step.clone();
        let summarises = items
            .iter()
            .map(|item| &item.value)
            .chain(&having)
            .chain(&qualify)
            .any(|value| has(value, |part| self.language.is_aggregate(part)));
        if summarises || !grouping.keys.is_empty() {
            stage = self.group(stage, &grouping, &mut items, [&mut having, &mut qualify], name)?;
        }
        stage = self.keep(stage, having, &scope, name)?;
        for value in items.iter_mut().map(|item| &mut item.value).filter(|value| has(value, is_subquery)) {
            stage = self.lift(stage, value, &scope, name)?;
        }
        stage = self.windows(stage, &mut items, qualify, name)?;
        stage = if stage.step == joined && !join.is_empty() {
            self.project_in_join(&join, &items, name)?
        } else {
            self.project(stage, &items, name)?
        };
        let key = |(at, options): &(usize, ast::OrderByOptions)| ast::OrderByExpr {
            expr: stage.columns[*at].0.value(),
            options: options.clone(),
            with_fill: None,
        };
        let order_by = stage.order_text(&Vec::from_iter(order.iter().map(key)), self.language)?;
        let names = Vec::from_iter(stage.columns.iter().map(|(_, name)| name.clone()));
        if let Some(keys) = distinct {
            let settings = json!({"keys": Vec::from_iter(keys.iter().map(|at| &names[*at])), "order_by": Some(&order_by).filter(|_| !keys.is_empty())});
            stage = self.extend(&stage, &format!("{name}_distinct"), "DEDUPE", settings, &[])?;
        }
        if order.is_empty() && limit.is_none() && offset.is_none() {
            let all = items_of(&stage);
            return Ok(self.project(stage, &all[..shown], name)?.step);
        }
        let settings = json!({"order_by": order_by, "limit": limit, "offset": offset, "exclude": names[shown..]});
        self.add(&format!("{name}_sorted"), "SORT", &[stage.step], settings)
    }

    /// The last step is a Join, which can compute the outputs itself.
    fn project_in_join(&mut self, inputs: &JoinInputs, items: &[Item], name: &str) -> Result<Stage, Problem> {
        let column = |item: &Item| Ok(json!({"name": item.name, "expr": self.join_text(inputs, &item.value)?}));
        let columns = items.iter().map(column).collect::<Result<Vec<_>, Problem>>()?;
        let mut join = self.pop().unwrap_or_default();
        join.settings.insert("columns".into(), columns.into());
        let id = self.add(&format!("{name}_joined"), "JOIN", &join.from, join.settings.into())?;
        self.new_stage(id)
    }

    /// A stage with just these columns.
    pub(super) fn project(&mut self, stage: Stage, items: &[Item], name: &str) -> Result<Stage, Problem> {
        let is_passed_on =
            |(item, (slot, name)): (&Item, &(Slot, String))| item.name == *name && Slot::of(&item.value) == Some(*slot);
        let keeps_input = items.len() >= stage.columns.len() && items.iter().zip(&stage.columns).all(is_passed_on);
        let computed = &items[if keeps_input { stage.columns.len() } else { 0 }..];
        if computed.is_empty() {
            return Ok(stage);
        }
        let chosen = |item: &Item| {
            stage.column(&item.value).map(|old| {
                if *old == item.name { json!({"column": old}) } else { json!({"column": old, "name": item.name}) }
            })
        };
        let from = std::slice::from_ref(&stage.step);
        let id = match items.iter().map(chosen).collect::<Option<Vec<_>>>() {
            Some(columns) => self.add(&format!("{name}_columns"), "SELECT", from, json!({"columns": columns}))?,
            None => self.add(
                &format!("{name}_computed"),
                "FUNCTION",
                from,
                json!({"keep_input": keeps_input, "columns": self.output_columns(&stage, computed)?}),
            )?,
        };
        self.new_stage(id)
    }

    pub(super) fn output_columns(&self, stage: &Stage, items: &[Item]) -> Result<Vec<serde_json::Value>, Problem> {
        items
            .iter()
            .map(|item| Ok(json!({"name": item.name, "expr": stage.text(&item.value, self.language)?})))
            .collect()
    }
}
