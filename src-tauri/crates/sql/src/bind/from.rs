//! The `FROM` of a query that a user wrote.

use std::sync::Arc;

use sqlparser::ast::{self, JoinConstraint, JoinOperator, Spanned, TableFactor};
use tutti_model::{Problem, TableName, names};

use super::scope::Outer;
use super::table_functions::TableFunction;
use super::{Binder, Scope, compare, unsupported};
use crate::lower::Layer;
use crate::{Body, Expr, Join, JoinKind, Op, Output, Relation, Select, Source, check_as_of, convert};

#[derive(Default)]
pub(super) struct From {
    pub first: Option<Source>,
    pub joins: Vec<Join>,
    /// The sources whose columns can be used.
    pub visible: Vec<Source>,
    /// The columns that `USING` made one.
    pub merged: Vec<Output>,
    /// Joins in brackets, each with the alias of the join that is to read it.
    nested: Vec<(Arc<str>, From)>,
    functions: Vec<TableFunction>,
}

impl From {
    pub fn scope<'s>(&'s self, outer: Option<&'s Outer<'s>>) -> Scope<'s> {
        Scope { sources: &self.visible, merged: &self.merged, outer, ..Scope::default() }
    }

    fn has_alias(&self, alias: &str) -> bool {
        let mut own = self.first.iter().chain(self.joins.iter().map(|join| &join.source));
        own.any(|source| names::same_ignoring_case(&source.alias, alias))
            || self.nested.iter().any(|(_, nested)| nested.has_alias(alias))
    }

    /// The query over these sources, with each join in brackets as an inner query of the columns that are used.
    pub fn joined(&self, mut select: Select) -> Result<Select, Problem> {
        for (alias, nested) in &self.nested {
            let mut layer = Layer::new(alias);
            let is_nested = |part: &Expr| matches!(&part.op, Op::Column { source, .. } if nested.has_alias(source));
            select = select.replaced(|part| is_nested(part).then(|| layer.column(part)));
            let Body::Select(inner) = layer
                .finish(Select { from: nested.first.clone(), joins: nested.joins.clone(), ..Select::default() })
                .relation
                .body
            else {
                continue;
            };
            let source = nested.joined(Select::clone(&inner))?.finish().aliased(alias);
            select
                .joins
                .iter_mut()
                .filter(|join| join.source.alias == *alias)
                .for_each(|join| join.source = source.clone());
        }
        self.functions.iter().try_fold(select, |select, function| function.expanded(select))
    }

    fn add_function(&mut self, (function, value): (TableFunction, Expr)) -> Result<(), Problem> {
        let source = function.source.clone();
        if self.has_alias(&source.alias) {
            return Err(taken_alias(&source.alias));
        }
        self.visible.push(source.clone());
        self.joins.push(Join { kind: JoinKind::Inner, source, condition: Some(value) });
        self.functions.push(function);
        Ok(())
    }

    /// Takes in what is to be joined next, and gives its source. Its columns are not visible yet.
    fn source_of(&mut self, mut other: From, at: usize) -> Result<(Source, From), Problem> {
        if let Some(taken) = other.visible.iter().find(|source| self.has_alias(&source.alias)) {
            return Err(taken_alias(&taken.alias));
        }
        let names = From {
            visible: std::mem::take(&mut other.visible),
            merged: std::mem::take(&mut other.merged),
            ..From::default()
        };
        if let (Some(only), []) = (&other.first, &other.joins[..]) {
            return Ok((only.clone(), names));
        }
        let alias = names::unique(&format!("joined_{at}"), |name| self.has_alias(name) || other.has_alias(name));
        self.nested.push((alias.as_str().into(), other));
        Ok((Relation::nothing().aliased(&alias), names))
    }
}

impl Binder<'_> {
    pub(super) fn from(&mut self, tables: &[ast::TableWithJoins], outer: Option<&Outer>) -> Result<From, Problem> {
        let Some((first, others)) = tables.split_first() else { return Ok(From::default()) };
        let mut from = self.joins(first, outer)?;
        for table in others {
            let function = self.table_function(&table.relation, &from.scope(outer));
            if let Some(function) = function.map_err(|problem| self.at(problem, &table.relation))? {
                from.add_function(function)?;
                table.joins.iter().try_for_each(|join| self.join(join, &mut from, outer))?;
                continue;
            }
            // A comma joins last. That shows only beside a join that keeps its own rows or looks for shared names.
            let is_apart = table.joins.iter().any(|join| {
                matches!(
                    join_parts(join),
                    Ok((JoinKind::Right | JoinKind::Full, _) | (_, JoinConstraint::Using(_) | JoinConstraint::Natural))
                )
            });
            let other = if is_apart { self.joins(table, outer)? } else { self.factor(&table.relation, outer)? };
            let (source, names) =
                from.source_of(other, self.queries()).map_err(|problem| self.at(problem, &table.relation))?;
            from.visible.extend(names.visible);
            from.merged.extend(names.merged);
            from.joins.push(Join { kind: JoinKind::Cross, source, condition: None });
            table.joins.iter().filter(|_| !is_apart).try_for_each(|join| self.join(join, &mut from, outer))?;
        }
        Ok(from)
    }

    /// A number for a source that has no name.
    fn queries(&mut self) -> usize {
        self.unnamed += 1;
        self.unnamed
    }

    fn joins(&mut self, table: &ast::TableWithJoins, outer: Option<&Outer>) -> Result<From, Problem> {
        let mut from = self.factor(&table.relation, outer)?;
        table.joins.iter().try_for_each(|join| self.join(join, &mut from, outer)).map(|()| from)
    }

    fn join(&mut self, join: &ast::Join, from: &mut From, outer: Option<&Outer>) -> Result<(), Problem> {
        self.join_unlocated(join, from, outer).map_err(|problem| self.at(problem, join))
    }

    fn join_unlocated(&mut self, join: &ast::Join, from: &mut From, outer: Option<&Outer>) -> Result<(), Problem> {
        if let Some((mut function, value)) = self.table_function(&join.relation, &from.scope(outer))? {
            let (kind, constraint) = join_parts(join)?;
            let is_plain = match constraint {
                JoinConstraint::On(condition) => condition.to_string().eq_ignore_ascii_case("true"),
                other => *other == JoinConstraint::None,
            };
            if !is_plain || !matches!(kind, JoinKind::Cross | JoinKind::Inner | JoinKind::Left) {
                return Err(Problem::error("A table function follows a comma, CROSS JOIN, or LEFT JOIN with ON true.")
                    .cure("Put the condition in WHERE."));
            }
            function.flattening.keeps_empty = kind == JoinKind::Left;
            return from.add_function((function, value));
        }
        let ((kind, constraint), other) = (join_parts(join)?, self.factor(&join.relation, outer)?);
        let (source, names) = from.source_of(other, self.queries())?;
        let shared: Vec<String> = match constraint {
            JoinConstraint::Using(columns) => {
                columns.iter().flat_map(idents).map(|name| self.listed_name(name, &from.scope(None))).collect()
            }
            JoinConstraint::Natural => {
                let is_shared = |name: &&str| !matches!(from.scope(None).known(name), Ok(None));
                let all = names.visible.iter().flat_map(|source| source.relation.names());
                all.filter(is_shared).map(str::to_owned).collect::<indexmap::IndexSet<_>>().into_iter().collect()
            }
            _ => Vec::new(),
        };
        let (earlier, merged) = (from.visible.len(), from.merged.clone());
        let mut tests = self.using(&shared, kind, &names, from)?;
        from.visible.extend(names.visible);
        from.merged.extend(
            names
                .merged
                .into_iter()
                .filter(|own| !shared.iter().any(|name| names::same_ignoring_case(name, &own.name))),
        );
        let mut conditions =
            Vec::from_iter(if let JoinConstraint::On(condition) = constraint { Some(condition) } else { None });
        if let JoinOperator::AsOf { match_condition, .. } = &join.join_operator {
            conditions.push(match_condition);
        }
        for condition in &conditions {
            tests.push(self.row_condition(condition, "ON", &from.scope(outer))?);
        }
        let condition = match constraint {
            JoinConstraint::None if kind == JoinKind::Cross => None,
            JoinConstraint::None if conditions.is_empty() => {
                return Err(Problem::error("The join has no condition.").cure("Add ON, or write CROSS JOIN."));
            }
            _ => Some(Expr::all(tests)),
        };
        if let (JoinKind::AsOf | JoinKind::AsOfLeft, Some(condition)) = (kind, &condition)
            && !from.visible.iter().any(|source| source.relation.is_of_unknown_tables())
        {
            check_as_of(condition, &source.alias)?;
        }
        if !kind.adds_columns() {
            from.visible.truncate(earlier);
            from.merged = merged;
        }
        from.joins.push(Join { kind, source, condition });
        Ok(())
    }

    fn using(
        &mut self,
        shared: &[String],
        kind: JoinKind,
        joined: &From,
        from: &mut From,
    ) -> Result<Vec<Expr>, Problem> {
        let mut conditions = Vec::new();
        for (index, name) in shared.iter().enumerate() {
            let (left, right) = (from.scope(None).column(name)?.0, joined.scope(None).column(name)?.0);
            let is_time = matches!(kind, JoinKind::AsOf | JoinKind::AsOfLeft) && index + 1 == shared.len();
            conditions.push(compare(if is_time { ">=" } else { "=" }, left.clone(), right.clone(), self.place())?);
            let value = match kind {
                JoinKind::Right => right,
                JoinKind::Full => {
                    let (sides, data_type) = convert::unify(vec![left, right], self.place())?;
                    Expr::call("coalesce", sides, data_type)
                }
                _ => left,
            };
            from.merged.retain(|merged| !names::same_ignoring_case(&merged.name, name));
            from.merged.push(Output::new(name, value));
        }
        Ok(conditions)
    }

    /// One source, or joins in brackets.
    fn factor(&mut self, factor: &TableFactor, outer: Option<&Outer>) -> Result<From, Problem> {
        let function = self.table_function(factor, &Scope { outer, ..Scope::default() });
        if let Some(function) = function.map_err(|problem| self.at(problem, factor))? {
            let one = Select { outputs: vec![Output::new("one", Expr::integer(1))], ..Select::default() };
            let mut from =
                From { first: Some(one.finish().aliased(&format!("one_{}", self.queries()))), ..From::default() };
            return from.add_function(function).map(|()| from);
        }
        let (relation, own_name, alias) = match factor {
            TableFactor::Table { name, alias, args: Some(args), with_ordinality: false, .. } => {
                let body = Body::Native(self.native_table(name, &args.args)?);
                (Relation::unknown().with_body(body), name.to_string(), alias)
            }
            TableFactor::Table { name, alias, args: None, version: None, sample: None, .. } => {
                let parts = name_parts(name);
                let relation = self.table(&parts).map_err(|problem| self.located(problem, name.span()))?;
                (relation, parts.last().map(|last| last.trim_start_matches('$').to_owned()).unwrap_or_default(), alias)
            }
            TableFactor::Derived { lateral: false, subquery, alias, sample: None } => {
                (self.query(subquery, outer)?, format!("query_{}", self.queries()), alias)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let inner = self.nested(|binder| binder.joins(table_with_joins, outer))?;
                if alias.is_none() {
                    return Ok(inner);
                }
                (super::query::all_columns(&inner)?, String::new(), alias)
            }
            other => return Err(self.at(unsupported(other), other)),
        };
        let source = match alias {
            Some(alias) => renamed(relation, alias)?.aliased(&alias.name.value),
            None => relation.aliased(&own_name),
        };
        Ok(From { first: Some(source.clone()), visible: vec![source], ..From::default() })
    }

    fn table(&mut self, parts: &[String]) -> Result<Relation, Problem> {
        if let [only] = parts {
            if only.starts_with('$') {
                return Ok(Scope::of(self.context.inputs).source(only)?.relation.clone());
            }
            if let Some((_, named)) = self.named.iter().rfind(|(name, _)| names::same_ignoring_case(name, only)) {
                return Ok(named.clone());
            }
        }
        let name = TableName::from_parts(parts.to_vec()).ok_or_else(|| unsupported(parts.join(".")))?;
        (self.context.tables)(&name).map_err(|problem| match Scope::of(self.context.inputs).source(&name.name) {
            Ok(input) => problem.cure(format!("To read the input, write ${}.", input.alias)),
            Err(_) => problem,
        })
    }
}

fn taken_alias(alias: &str) -> Problem {
    Problem::error(format!("Two sources are named {}.", names::show(alias))).cure("Give one an alias.")
}

fn join_parts(join: &ast::Join) -> Result<(JoinKind, &JoinConstraint), Problem> {
    // See `parse::mark_as_of_joins` for `global`.
    Ok(match (&join.join_operator, join.global) {
        (JoinOperator::Join(on) | JoinOperator::Inner(on), true) => (JoinKind::AsOf, on),
        (JoinOperator::Left(on) | JoinOperator::LeftOuter(on), true) => (JoinKind::AsOfLeft, on),
        (_, true) => return Err(Problem::error("An as-of join must be an inner or a left join.")),
        (JoinOperator::AsOf { constraint, .. }, _) => (JoinKind::AsOfLeft, constraint),
        (JoinOperator::Join(on) | JoinOperator::Inner(on), _) => (JoinKind::Inner, on),
        (JoinOperator::Left(on) | JoinOperator::LeftOuter(on), _) => (JoinKind::Left, on),
        (JoinOperator::Right(on) | JoinOperator::RightOuter(on), _) => (JoinKind::Right, on),
        (JoinOperator::FullOuter(on), _) => (JoinKind::Full, on),
        (JoinOperator::CrossJoin(on), _) => (JoinKind::Cross, on),
        (JoinOperator::Semi(on) | JoinOperator::LeftSemi(on), _) => (JoinKind::Semi, on),
        (JoinOperator::Anti(on) | JoinOperator::LeftAnti(on), _) => (JoinKind::Anti, on),
        _ => return Err(unsupported(join)),
    })
}

pub(super) fn idents(name: &ast::ObjectName) -> impl Iterator<Item = &ast::Ident> {
    name.0.iter().filter_map(ast::ObjectNamePart::as_ident)
}

pub(super) fn name_parts(name: &ast::ObjectName) -> Vec<String> {
    name.0.iter().map(|part| part.as_ident().map_or_else(|| part.to_string(), |ident| ident.value.clone())).collect()
}

/// The relation with the column names of `AS t(a, b)`.
pub(super) fn renamed(relation: Relation, alias: &ast::TableAlias) -> Result<Relation, Problem> {
    if alias.columns.is_empty() {
        return Ok(relation);
    }
    if let Body::Native(_) = relation.body {
        let columns: Vec<_> =
            alias.columns.iter().map(|column| tutti_model::Column::new(&column.name.value, None)).collect();
        return Ok(Relation::new(columns, relation.body));
    }
    if alias.columns.len() > relation.columns.len() && !relation.open {
        return Err(Problem::error(format!("{} names more columns than there are.", names::show(&alias.name.value))));
    }
    let source = relation.aliased("renamed");
    let mut outputs = source.outputs();
    outputs.iter_mut().zip(&alias.columns).for_each(|(output, column)| output.name.clone_from(&column.name.value));
    Ok(Relation { open: relation.open, ..source.select(outputs).finish() })
}
