//! A job's variables as it starts.

use chrono::{NaiveDateTime, SubsecRound, Utc};
use indexmap::IndexMap;
use tutti_model::variables::built_in::{self, Cycle, spelled};
use tutti_model::{Job, Problem, StateKey, Variables};

use super::Plan;
use crate::project::Project;
use crate::project::link::Link;

pub type Values = IndexMap<String, String>;

/// When a job starts, and what it has saved by then.
#[derive(Clone)]
pub struct StartState {
    pub now: NaiveDateTime,
    pub saved: Values,
    /// The batch's run, once there is one.
    pub number: i64,
}

impl StartState {
    pub fn present(project: &Project, key: &StateKey) -> Result<StartState, Problem> {
        Ok(StartState {
            now: Utc::now().naive_utc().trunc_subsecs(6),
            saved: project.store.saved_values(key)?,
            number: 0,
        })
    }

    /// All of a job's variables, and those of them that a sub-job finds for itself.
    pub fn variables(
        &self,
        job: &Job,
        cycle: Cycle,
        link: &Link,
        of_project: Values,
        of_environment: &Values,
    ) -> (Variables, Values) {
        let default_schema = link.default_schema().unwrap_or("main".into());
        let file_stem = link.file().and_then(|file| Some(file.file_stem()?.to_string_lossy().into_owned()));
        let own = [
            ("CURRENT_DATE", self.now.date().to_string()),
            ("CURRENT_TIMESTAMP", spelled(self.now)),
            ("SYSTEM_DEFAULT_DATABASE", file_stem.or(link.database.clone()).unwrap_or(default_schema.clone())),
            ("SYSTEM_DEFAULT_SCHEMA", default_schema),
            ("DELIMITER", "|".into()),
            (built_in::HASH_TEMPLATE, built_in::USUAL_HASH.into()),
            (built_in::HASH_RETURNS, "VARCHAR".into()),
        ];
        let host = link.file().map(|_| "localhost".into()).or_else(|| tutti_connect::config::host(&link.connection));
        let own: Values = own
            .into_iter()
            .chain(host.map(|host| ("MPP_HOST", host)))
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        let given = [&of_project, &job.variables, of_environment, &self.saved, &job.overrides];
        let known = |name: &str| given.iter().rev().find_map(|values| values.get(name).cloned());
        let [of_job, of_batch] = ["JOB", "BATCH"].map(|scope| built_in::of_scope(scope, &job.name, self.now, known));
        let mut variables = Variables::default();
        [&own, &of_job, &of_batch, &built_in::of_batch(cycle, self.now, self.number)]
            .into_iter()
            .chain(given)
            .for_each(|values| variables.set_all(values));
        let is_given = |name: &String| given[1..].iter().any(|values| values.contains_key(name));
        (variables, own.into_iter().chain(of_project.clone()).filter(|(name, _)| !is_given(name)).collect())
    }
}

impl Plan<'_> {
    /// What a sub-job inherits of a step's variables.
    pub fn inherited(&self, variables: &Variables) -> Values {
        let is_passed = |(name, value): &(&str, &str)| {
            !built_in::is_per_job(name) && self.ambient.get(*name).is_none_or(|usual| usual != value)
        };
        variables.iter().filter(is_passed).map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }
}
