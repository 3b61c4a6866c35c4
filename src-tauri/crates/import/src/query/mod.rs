//! A query as steps. The smallest `SELECT` that has a part with no step becomes a SQL Query.

mod fallback;
mod from;
mod groups;
mod scope;
mod select;
mod sets;
mod stage;
mod subqueries;
mod windows;

use std::ops::ControlFlow;

use serde_json::json;
use sqlparser::ast::{self, SetExpr};
use tutti_model::{Problem, names};

pub use self::stage::conjuncts;
use crate::builder::{Builder, step_id};
use crate::unfit;

/// A query of this body alone.
fn query_of(body: SetExpr) -> ast::Query {
    let (with, order_by, limit_clause, fetch, locks, for_clause, settings, format_clause, pipe_operators) =
        Default::default();
    ast::Query {
        with,
        body: Box::new(body),
        order_by,
        limit_clause,
        fetch,
        locks,
        for_clause,
        settings,
        format_clause,
        pipe_operators,
    }
}

impl Builder<'_> {
    /// Gives the id of the step that has its rows. The ids of the steps start with `name`.
    pub fn query(&mut self, query: &ast::Query, name: &str) -> Result<String, Problem> {
        self.attempt(|builder| {
            if let Some(with) = &query.with {
                builder.reserved.extend(with.cte_tables.iter().map(|cte| step_id(&cte.alias.name.value)));
                with.cte_tables.iter().try_for_each(|cte| builder.cte(cte, with))?;
            }
            let mut own = ast::Query { with: None, ..query.clone() };
            tutti_sql::translation::plain_clauses(&mut own);
            let since = builder.mark();
            let id = builder
                .attempt(|builder| builder.in_steps(&own, name))
                .or_else(|why| builder.sql_query(&own, name, &why))?;
            Ok(builder.name_last(id, since, name))
        })
    }

    fn in_steps(&mut self, query: &ast::Query, name: &str) -> Result<String, Problem> {
        let plain = ast::Query {
            order_by: query.order_by.clone(),
            limit_clause: query.limit_clause.clone(),
            fetch: query.fetch.clone(),
            ..query_of((*query.body).clone())
        };
        let rows = match &*query.body {
            _ if plain != *query => return unfit("a lock, a format or settings"),
            SetExpr::Select(select) => return self.select(select, query, name),
            SetExpr::Query(inner) => self.query(inner, name)?,
            SetExpr::SetOperation { .. } => self.set_operation(&query.body, name)?,
            _ => return unfit("a list of values"),
        };
        if query.order_by.is_none() && query.limit_clause.is_none() && query.fetch.is_none() {
            return Ok(rows);
        }
        self.named.push(("$rows".into(), rows));
        self.in_steps(&ast::Query { body: self.language.query("SELECT * FROM $rows")?.body, ..plain }, name)
    }

    fn cte(&mut self, cte: &ast::Cte, with: &ast::With) -> Result<(), Problem> {
        let (name, since) = (self.language.name(&cte.alias.name), self.mark());
        let comments = self.take_comments(Some(cte.closing_paren_token.0.span.start));
        let is_itself = |table: &ast::ObjectName| matches!(&self.language.parts(table)[..], [only] if names::same_ignoring_case(only, &name));
        let search =
            |table: &ast::ObjectName| if is_itself(table) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let id = match self.known.components.get(&name).cloned() {
            Some(component) => {
                let mut inputs = Vec::new();
                for table in &component.tables {
                    let source = self.read(table)?;
                    inputs.push(self.apart_from(&inputs, &source, &table.name)?);
                }
                self.push(&component.job, "COMPONENT", &inputs, json!({"job": component.job}), component.output)
            }
            None if with.recursive && ast::visit_relations(&cte.query, search).is_break() => {
                let mut whole = self.language.query(&format!("SELECT * FROM {}", cte.alias.name))?;
                whole.with = Some(ast::With { cte_tables: vec![cte.clone()], ..with.clone() });
                let id = self.sql_query(&whole, &name, &Problem::error("No step has recursion."))?;
                self.name_last(id, since, &name)
            }
            None => {
                let id = self.query(&cte.query, &name)?;
                self.renamed(id, &cte.alias.columns, &name)?
            }
        };
        self.note(&id, &comments);
        self.named.push((name, id));
        Ok(())
    }

    /// The rows, with these names for their first columns.
    fn renamed(&mut self, id: String, columns: &[ast::TableAliasColumnDef], name: &str) -> Result<String, Problem> {
        let new = Vec::from_iter(columns.iter().map(|column| self.language.name(&column.name)));
        self.with_names(id, &new, name)
    }

    pub fn with_names(&mut self, id: String, new: &[String], name: &str) -> Result<String, Problem> {
        let old = self.columns(&id);
        if old.starts_with(new) {
            return Ok(id);
        }
        if old.len() < new.len() || self.rows(&id).open {
            return unfit("names for columns that are not known");
        }
        let column = |(position, old): (usize, &String)| match new.get(position).filter(|new| *new != old) {
            Some(new) => json!({"column": old, "name": new}),
            None => json!({"column": old}),
        };
        self.add(
            &format!("{name}_renamed"),
            "SELECT",
            &[id],
            json!({"columns": Vec::from_iter(old.iter().enumerate().map(column))}),
        )
    }

    /// The step behind a name in `FROM`.
    fn named_rows(&mut self, given: &ast::ObjectName) -> Result<String, Problem> {
        let name = self.language.table_name(given)?;
        match self
            .named
            .iter()
            .rfind(|(known, _)| name.schema.is_none() && names::same_ignoring_case(known, &name.name))
        {
            Some((_, id)) => Ok(id.clone()),
            None => self.read(&self.qualified(name)),
        }
    }
}
