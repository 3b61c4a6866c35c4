//! What an import asks of the project: its tables as they are now, and whether a step binds.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use tutti_connect::traits::Source as Connection;
use tutti_import::Environment;
use tutti_model::{Cancel, DataType, Job, Problem, Step, TableName};
use tutti_sql::{Platform, Relation, Source, Table, TableColumn};
use tutti_steps::registry;

use crate::analysis::offline::Offline;
use crate::plan::Plan;
use crate::plan::binding::BindInputs;
use crate::project::Project;

struct Live<'a> {
    plan: &'a Plan<'a>,
    catalog: Offline<'a>,
    cancel: &'a Cancel,
    /// It is opened for the first table.
    connection: RefCell<Option<Box<dyn Connection>>>,
    tables: RefCell<HashMap<TableName, Option<Table>>>,
    /// The first failure to reach it. An import would take that for a part that has no step.
    failure: RefCell<Option<Problem>>,
}

impl Live<'_> {
    fn look_up(&self, name: &TableName) -> Result<Option<Table>, Problem> {
        self.failure.borrow().clone().map_or(Ok(()), Err)?;
        if let Some(known) = self.tables.borrow().get(name) {
            return Ok(known.clone());
        }
        let mut open = self.connection.borrow_mut();
        let connection = match &mut *open {
            Some(connection) => connection,
            none => none.insert(
                self.plan
                    .link
                    .read(self.cancel, &|_| {})
                    .inspect_err(|problem| *self.failure.borrow_mut() = Some(problem.clone()))?,
            ),
        };
        // A name that the platform refuses is that of no table.
        let found = connection.table(name).ok().filter(Table::exists);
        self.tables.borrow_mut().insert(name.clone(), found.clone());
        Ok(found)
    }
}

impl Environment for Live<'_> {
    fn connection(&self) -> &str {
        &self.plan.link.connection.name
    }

    fn platform(&self) -> Platform {
        self.plan.platform
    }

    fn dialect(&self) -> Option<Platform> {
        self.plan.source
    }

    fn default_schema(&self) -> Option<String> {
        self.plan.variables.get("SYSTEM_DEFAULT_SCHEMA").map(str::to_owned)
    }

    fn table(&self, name: &TableName) -> Result<Option<Relation>, Problem> {
        Ok(self.look_up(name)?.map(|table| table.relation()))
    }

    fn converted_columns(&self, name: &TableName) -> Result<Vec<TableColumn>, Problem> {
        let is_converted = |column: &TableColumn| {
            column.read.is_some() && matches!(column.data_type, Some(DataType::Json | DataType::TEXT))
        };
        Ok(self.look_up(name)?.into_iter().flat_map(|table| table.columns).filter(is_converted).collect())
    }

    fn file_text(&self, path: &Path) -> Option<String> {
        std::fs::read_to_string(path).ok()
    }

    fn bind(&self, step: &Step, inputs: &[Source]) -> Result<Relation, Problem> {
        self.cancel.check()?;
        let given =
            BindInputs { inputs, stream: None, files: None, variables: &self.plan.variables, catalog: &self.catalog };
        let mut binder = self.plan.binder(&step.id, given);
        let bound = registry::find(&step.step_type)?.bind(step, &mut binder);
        // What has no translation is the step's problem afterwards, as in any job. A script would only hide it.
        let is_fatal = |problem: &&Problem| problem.is_error() && !problem.cause.contains("has no translation");
        binder.problems.iter().find(is_fatal).cloned().map_or(Ok(bound.output), Err)
    }
}

/// `job` gives the connection, the dialect and the variables.
pub(super) fn with_environment<T>(
    project: &Project,
    job: &Job,
    cancel: &Cancel,
    work: impl FnOnce(&dyn Environment) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let plan = Plan::new(project, job, &Default::default())?;
    let live = Live {
        plan: &plan,
        catalog: Offline::for_editing(&plan, cancel),
        cancel,
        connection: RefCell::default(),
        tables: RefCell::default(),
        failure: RefCell::default(),
    };
    let outcome = work(&live);
    cancel.check()?;
    live.failure.take().map_or(outcome, Err)
}
