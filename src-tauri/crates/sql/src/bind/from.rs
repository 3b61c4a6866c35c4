//! The `FROM` of a query that a user wrote.

use sqlparser::ast::{self, JoinConstraint, JoinOperator, Spanned, TableFactor};
use tutti_model::{Problem, TableName, names};

use super::{Binder, Scope, compare, unsupported};
use crate::{Body, Expr, Join, JoinKind, Output, Relation, Source, convert};

#[derive(Default)]
pub(super) struct From {
    pub first: Option<Source>,
    pub joins: Vec<Join>,
    /// The sources whose columns can be used.
    pub visible: Vec<Source>,
    /// The columns that `USING` made one.
    pub merged: Vec<Output>,
}

impl From {
    pub fn scope<'s>(&'s self, outer: Option<&'s Scope<'s>>) -> Scope<'s> {
        Scope { sources: &self.visible, merged: &self.merged, outputs: &[], outer }
    }
}

impl Binder<'_> {
    pub(super) fn from(&mut self, tables: &[ast::TableWithJoins], outer: Option<&Scope>) -> Result<From, Problem> {
        let mut from = From::default();
        for table in tables {
            let source = self.source(&table.relation, outer, &from)?;
            from.visible.push(source.clone());
            match from.first {
                None => from.first = Some(source),
                Some(_) => from.joins.push(Join { kind: JoinKind::Cross, source, condition: None }),
            }
            for join in &table.joins {
                self.join(join, &mut from, outer)?;
            }
        }
        Ok(from)
    }

    fn join(&mut self, join: &ast::Join, from: &mut From, outer: Option<&Scope>) -> Result<(), Problem> {
        let (kind, constraint) = match &join.join_operator {
            JoinOperator::Join(on) | JoinOperator::Inner(on) => (JoinKind::Inner, on),
            JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => (JoinKind::Left, on),
            JoinOperator::Right(on) | JoinOperator::RightOuter(on) => (JoinKind::Right, on),
            JoinOperator::FullOuter(on) => (JoinKind::Full, on),
            JoinOperator::CrossJoin(on) => (JoinKind::Cross, on),
            JoinOperator::Semi(on) | JoinOperator::LeftSemi(on) => (JoinKind::Semi, on),
            JoinOperator::Anti(on) | JoinOperator::LeftAnti(on) => (JoinKind::Anti, on),
            _ => return Err(unsupported(join)),
        };
        let source = self.source(&join.relation, outer, from)?;
        let shared: Vec<String> = match constraint {
            JoinConstraint::Using(columns) => columns.iter().flat_map(name_parts).collect(),
            JoinConstraint::Natural => {
                let is_shared = |name: &&str| !matches!(from.scope(None).known(name), Ok(None));
                source.relation.names().filter(is_shared).map(str::to_owned).collect()
            }
            _ => Vec::new(),
        };
        let using = self.using(&shared, kind, &source, from)?;
        from.visible.push(source.clone());
        let condition = match constraint {
            JoinConstraint::On(condition) => Some(self.condition(condition, &from.scope(outer))?),
            JoinConstraint::None if kind == JoinKind::Cross => None,
            JoinConstraint::Using(_) | JoinConstraint::Natural => Some(using),
            _ => return Err(Problem::error("The join has no condition.").cure("Add ON, or write CROSS JOIN.")),
        };
        if !kind.adds_columns() {
            from.visible.pop();
        }
        from.joins.push(Join { kind, source, condition });
        Ok(())
    }

    fn using(&mut self, shared: &[String], kind: JoinKind, source: &Source, from: &mut From) -> Result<Expr, Problem> {
        let mut conditions = Vec::new();
        for name in shared {
            let left = from.scope(None).column(name)?.0;
            let right = Scope::of(std::slice::from_ref(source)).column(name)?.0;
            conditions.push(compare("=", left.clone(), right.clone(), self.place())?);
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
        Ok(Expr::all(conditions))
    }

    fn source(&mut self, factor: &TableFactor, outer: Option<&Scope>, from: &From) -> Result<Source, Problem> {
        let (relation, own_name, alias) = match factor {
            TableFactor::Table { name, alias, args: Some(args), .. } => {
                let body = Body::Native(self.native_table(name, &args.args)?);
                (Relation::unknown().with_body(body), name.to_string(), alias)
            }
            TableFactor::Table { name, alias, version: None, sample: None, .. } => {
                let parts = name_parts(name);
                let relation = self.table(&parts).map_err(|problem| self.located(problem, name.span()))?;
                (relation, parts.last().map(|last| last.trim_start_matches('$').to_owned()).unwrap_or_default(), alias)
            }
            TableFactor::Derived { lateral: false, subquery, alias, sample: None } => {
                (self.query(subquery, outer)?, format!("query_{}", from.joins.len() + from.first.iter().len()), alias)
            }
            other => return Err(unsupported(other)),
        };
        let Some(alias) = alias else { return unique_source(&relation, &own_name, from) };
        unique_source(&renamed(relation, alias)?, &alias.name.value, from)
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

fn unique_source(relation: &Relation, alias: &str, from: &From) -> Result<Source, Problem> {
    let mut taken = from.first.iter().chain(from.joins.iter().map(|join| &join.source));
    if taken.any(|source| names::same_ignoring_case(&source.alias, alias)) {
        return Err(Problem::error(format!("Two sources are named {}.", names::show(alias))).cure("Give one an alias."));
    }
    Ok(relation.aliased(alias))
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
