//! The statements of a view, which may rest only on what outlasts the run.

use tutti_connect::traits::work_prefix;
use tutti_model::{Problem, TableName};
use tutti_sql::{Relation, Renderer, Table};

use super::queries::QueryRunner;
use crate::plan::passing_rows;

/// `is_temporary` tells the tables that go with the run.
pub fn view_statements(
    queries: &QueryRunner,
    view: &Table,
    rows: &Relation,
    is_temporary: &dyn Fn(&TableName) -> bool,
) -> Result<Vec<String>, Problem> {
    let steps = |id: &str| queries.relations.definition(id);
    let (query, statements) = Renderer::new(queries.connection.dialect(), &steps).view(view, rows)?;
    let is_passing = |table: &TableName| table.name.starts_with(&work_prefix("")) || is_temporary(table);
    if let Some(step) = query.steps.iter().find(|id| steps(id).is_some_and(|rows| rows.reads_passing(&is_passing))) {
        return Err(passing_rows(step).outside());
    }
    if query.tables().any(|table| table.may_be(&view.name)) {
        return Err(Problem::error(format!("The view {} would read itself.", view.name))
            .cure("Give it another name.")
            .outside());
    }
    Ok(statements)
}
