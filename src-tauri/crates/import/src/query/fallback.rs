//! A SQL Query step, whose tables and inner queries are steps before it.

use std::ops::ControlFlow;

use serde_json::json;
use sqlparser::ast::{self, TableFactor, VisitMut, VisitorMut};
use tutti_model::{Problem, names};

use crate::builder::Builder;
use crate::unfit;

struct Inputs<'b, 'a> {
    builder: &'b mut Builder<'a>,
    name: &'b str,
    from: Vec<String>,
    /// For each query that it is in, the names of that one's `WITH`.
    inner: Vec<Vec<String>>,
}

impl Inputs<'_, '_> {
    /// The step that takes the place of a table or of an inner query, and the alias that it needs.
    fn input(&mut self, factor: &TableFactor) -> Result<Option<(String, ast::TableAlias)>, Problem> {
        let has_inner_names = self.inner.iter().any(|names| !names.is_empty());
        match factor {
            TableFactor::Table { name, alias, args: None, .. } => {
                let (parts, Some(last)) =
                    (self.builder.language.parts(name), name.0.last().and_then(|part| part.as_ident()))
                else {
                    return Ok(None);
                };
                let is_it = |known: &String| matches!(&parts[..], [only] if names::same_ignoring_case(only, known));
                if self.inner.iter().flatten().any(is_it) {
                    let is_hidden = self.builder.named.iter().any(|(known, _)| is_it(known));
                    return if is_hidden { unfit("two WITH queries of one name") } else { Ok(None) };
                }
                let own = ast::Ident { value: last.value.trim_start_matches('$').to_owned(), ..last.clone() };
                let alias = alias.clone().unwrap_or(ast::TableAlias {
                    explicit: true,
                    name: own,
                    columns: Vec::new(),
                    at: None,
                });
                Ok(Some((self.builder.named_rows(name)?, alias)))
            }
            TableFactor::Derived { lateral: false, subquery, alias: Some(alias), sample: None }
                if self.inner.len() == 1 && !has_inner_names && !matches!(*subquery.body, ast::SetExpr::Values(_)) =>
            {
                Ok(self
                    .builder
                    .query(subquery, &format!("{}_{}", self.name, alias.name.value))
                    .ok()
                    .map(|id| (id, alias.clone())))
            }
            _ => Ok(None),
        }
    }
}

impl VisitorMut for Inputs<'_, '_> {
    type Break = Problem;

    fn pre_visit_query(&mut self, query: &mut ast::Query) -> ControlFlow<Problem> {
        let own = query.with.iter().flat_map(|with| &with.cte_tables);
        self.inner.push(own.map(|cte| self.builder.language.name(&cte.alias.name)).collect());
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut ast::Query) -> ControlFlow<Problem> {
        self.inner.pop();
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<Problem> {
        let (id, own) = match self.input(factor) {
            Ok(Some(found)) => found,
            Ok(None) => return ControlFlow::Continue(()),
            Err(problem) => return ControlFlow::Break(problem),
        };
        if let (TableFactor::Derived { .. }, Ok(all)) = (&*factor, self.builder.language.query("SELECT * FROM t"))
            && let ast::SetExpr::Select(select) = *all.body
        {
            *factor = select.from[0].relation.clone();
        }
        if let TableFactor::Table { name, alias, .. } = factor {
            let is_needed = own.name.value != id || !own.columns.is_empty();
            (*name, *alias) = (ast::Ident::new(format!("${id}")).into(), Some(own).filter(|_| is_needed));
        }
        self.from.extend(Some(id).filter(|id| !self.from.contains(id)));
        ControlFlow::Continue(())
    }
}

impl Builder<'_> {
    /// `why` says what has no step.
    pub(super) fn sql_query(&mut self, query: &ast::Query, name: &str, why: &Problem) -> Result<String, Problem> {
        let (mut query, mut inputs) =
            (query.clone(), Inputs { builder: self, name, from: Vec::new(), inner: Vec::new() });
        query.visit(&mut inputs).break_value().map_or(Ok(()), Err)?;
        let from = inputs.from;
        self.add_sql_query(name, &from, &format!("{query:#}"), &why.cause)
    }

    pub fn add_sql_query(&mut self, name: &str, from: &[String], sql: &str, why: &str) -> Result<String, Problem> {
        let id = self.add(&format!("{name}_query"), "SQL_QUERY", from, json!({"sql": sql}))?;
        self.report.push(Problem::note(format!("This part stays SQL. {why}")).in_step(&id));
        Ok(id)
    }
}
