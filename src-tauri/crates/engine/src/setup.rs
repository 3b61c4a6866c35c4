//! What is settled before any step is bound: the arrows, the platform and the variables.

use std::collections::HashMap;

use chrono::{SubsecRound, Utc};
use indexmap::IndexMap;
use tutti_model::graph::Graph;
use tutti_model::{Job, Problem, Variables, variables};
use tutti_sql::{Body, Dialect, Platform, Relation, Source};
use tutti_steps::{Binder, Bound, Catalog, registry};

use crate::Project;
use crate::link::Link;

pub struct Setup<'a> {
    pub project: &'a Project,
    pub job: &'a Job,
    pub graph: Graph,
    pub link: Link,
    /// The connection's, unless SQL is printed for another.
    pub platform: Platform,
    pub variables: Variables,
    started_at: String,
    /// What is wrong with the job as a whole.
    pub problems: Vec<Problem>,
}

/// The relations that leave the steps so far, by step id.
pub type Relations = HashMap<String, Relation>;

impl<'a> Setup<'a> {
    pub fn new(project: &'a Project, job: &'a Job, overrides: &IndexMap<String, String>) -> Result<Setup<'a>, Problem> {
        let mut graph = Graph::new(job);
        let mut problems = std::mem::take(&mut graph.problems);
        let given = job.variables.keys().chain(overrides.keys());
        problems.extend(given.filter_map(|name| Some(variables::check_name(name).err()?.at("variables"))));
        for (key, _) in
            [("schedule", &job.schedule), ("alerts", &job.alerts)].into_iter().filter(|(_, value)| value.is_some())
        {
            let problem = Problem::warning("This is kept with the job, but this Tutti does not act on it.");
            problems.push(
                problem.cure("Start tutti run from cron or a task scheduler, and watch its exit status.").at(key),
            );
        }
        // The steps can still be checked against the built-in platform.
        let link = Link::new(project, &job.connection).or_else(|problem| {
            problems.push(problem.at("connection"));
            Link::new(project, tutti_model::LOCAL_CONNECTION)
        })?;
        let now = Utc::now().naive_utc().trunc_subsecs(6);
        let last_success = project
            .store
            .last_success(&job.name)?
            .map_or("1970-01-01 00:00:00".into(), |at| at[..19.min(at.len())].replace('T', " "));
        let file_stem = link.file().and_then(|file| Some(file.file_stem()?.to_string_lossy().into_owned()));
        let default_schema = link
            .database
            .as_deref()
            .filter(|_| link.platform == Platform::ClickHouse)
            .unwrap_or(link.platform.dialect().features().default_schema);
        let mut variables = Variables::default();
        for (name, value) in [
            ("JOB_NAME", job.name.clone()),
            ("BATCH_NAME", job.name.clone()),
            ("CURRENT_DATE", now.date().to_string()),
            ("CURRENT_TIMESTAMP", now.trunc_subsecs(0).to_string()),
            ("JOB_LAST_SUCCESS_RUN_TS", last_success.clone()),
            ("BATCH_LAST_SUCCESS_RUN_TS", last_success),
            ("BATCH_HIGHDATE", "9999-12-31".into()),
            ("BATCH_RUN_NUMBER", "0".into()),
            ("SYSTEM_DEFAULT_DATABASE", file_stem.or(link.database.clone()).unwrap_or(default_schema.into())),
            ("SYSTEM_DEFAULT_SCHEMA", default_schema.into()),
        ] {
            variables.set(name, value);
        }
        [&project.store.project_file()?.variables, &job.variables, overrides]
            .into_iter()
            .for_each(|values| variables.set_all(values));
        Ok(Setup {
            project,
            job,
            graph,
            platform: link.platform,
            link,
            variables,
            started_at: now.to_string(),
            problems,
        })
    }

    pub fn dialect(&self) -> &'static dyn Dialect {
        self.platform.dialect()
    }

    pub fn id(&self, step: usize) -> &'a str {
        &self.job.steps[step].id
    }

    /// A step's inputs, as its SQL refers to them. `find` gives the relation that leaves a step.
    pub fn inputs(&self, step: usize, find: impl Fn(&str) -> Option<Relation>) -> Vec<Source> {
        let source = |&input: &usize| {
            let id = self.id(input);
            find(id).unwrap_or_else(Relation::unknown).with_body(Body::Step(id.into())).aliased(id)
        };
        self.graph.inputs[step].iter().map(source).collect()
    }

    /// The same code binds a step for analysis and for its run. Only the catalog differs.
    pub fn bind(&self, index: usize, inputs: &[Source], catalog: &dyn Catalog) -> (Bound, Vec<Problem>) {
        let step = &self.job.steps[index];
        let mut binder = Binder {
            step: &step.id,
            inputs,
            variables: &self.variables,
            started_at: &self.started_at,
            catalog,
            dialect: self.dialect(),
            problems: Vec::new(),
        };
        match registry::find(&step.step_type) {
            Ok(entry) => (entry.bind(step, &mut binder), binder.problems),
            Err(problem) => (Relation::unknown().into(), vec![problem.in_step(&step.id)]),
        }
    }

    /// The step and all whose rows reach it, in order.
    pub fn feeding(&self, step: usize) -> Vec<usize> {
        let mut is_needed = vec![false; self.job.steps.len()];
        is_needed[step] = true;
        for &index in self.graph.order.iter().rev() {
            if is_needed[index] {
                self.graph.inputs[index].iter().for_each(|&input| is_needed[input] = true);
            }
        }
        self.graph.order.iter().copied().filter(|&index| is_needed[index]).collect()
    }
}
