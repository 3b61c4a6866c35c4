//! Asking the servers whose logs a job follows whether they are set up for that. It changes nothing there.

use tutti_model::{Cancel, Job, Problem, TableName};

use crate::analysis::offline::Offline;
use crate::plan::Plan;
use crate::plan::binding::BindInputs;
use crate::project::Project;
use crate::project::locks::new_token;

fn ask(plan: &Plan, connection: &str, tables: &[TableName], cancel: &Cancel) -> Result<Vec<Problem>, Problem> {
    let mut log = plan.link_to(connection)?.open_log(&new_token(), cancel)?;
    let mut problems = log.missing(None)?;
    for name in tables {
        let table = log.database().table(name)?;
        problems.extend(table.exists().then(|| log.refuse_table(&table)).transpose()?.flatten());
    }
    Ok(problems.into_iter().map(|problem| problem.about(format_args!("Connection {connection}"))).collect())
}

/// A server that cannot be asked gives a warning.
pub fn log_problems(project: &Project, job: &Job, cancel: &Cancel) -> Vec<Problem> {
    let has_log = |index: &usize| job.steps[*index].settings.contains_key("changes") && !job.steps[*index].disabled;
    let steps = Vec::from_iter((0..job.steps.len()).filter(has_log));
    let Some(Ok(plan)) = (!steps.is_empty()).then(|| Plan::new(project, job, &Default::default())) else {
        return Vec::new();
    };
    let catalog = &Offline::for_editing(&plan, cancel);
    let of_step = |index: usize| {
        let binding = plan
            .bind(index, BindInputs { inputs: &[], stream: None, files: None, variables: &plan.variables, catalog });
        let (connection, tables) = binding.bound.follows.filter(|_| !binding.problems.iter().any(Problem::is_error))?;
        let problems = ask(&plan, &connection, &tables, cancel).unwrap_or_else(|problem| vec![problem.into_warning()]);
        Some(Vec::from_iter(problems.into_iter().map(|problem| problem.in_step(plan.id(index)))))
    };
    steps.into_iter().filter_map(of_step).flatten().collect()
}
