//! A job rewritten so that it reads only given rows, and writes only tables of the test's own.

use serde_json::{Value, json};
use tutti_model::{Job, Problem, Step, TableName, Variables, names};
use tutti_steps::references::{self, Reference};
use tutti_steps::registry;

use crate::project::locks::digest;

/// The connection that holds the given rows.
pub const GIVEN: &str = "tutti_given";
/// Steps with no output that do nothing outside the job's own connection. Any other is left out.
const KEPT: [&str; 7] = ["SYNC", "SWITCH", "BRANCH", "WATERMARK", "SET_VARIABLE", "SQL_SCRIPT", "CONTROL_TEST"];
/// Steps that write elsewhere. Their input is what a test can expect.
const PASSING: [&str; 4] = ["WRITE_TO_DATABASE", "EXPORT", "WRITE_FILES", "DATAFRAME"];

pub struct Isolation {
    pub connection: String,
    pub platform: tutti_sql::Platform,
    /// The project's.
    pub variables: indexmap::IndexMap<String, String>,
    /// On a server, the one schema for all the tables.
    pub schema: Option<String>,
    /// The steps that have been given rows.
    pub given: Vec<String>,
}

fn step(id: &str, step_type: &str, from: &[&str], settings: Value) -> Step {
    let (from, settings) =
        (from.iter().map(|id| (*id).to_owned()).collect(), settings.as_object().cloned().unwrap_or_default());
    Step { id: id.into(), step_type: step_type.into(), from, settings, ..Step::default() }
}

fn reading(id: &str, name: &str) -> Step {
    step(id, "DATABASE_SOURCE", &[], json!({"connection": GIVEN, "table": TableName::new(None, name).to_string()}))
}

/// It brings rows into the job, and something takes them.
pub fn is_source(job: &Job, index: usize) -> bool {
    let own = &job.steps[index];
    let gives_files = |id: &String| {
        job.position(id)
            .ok()
            .and_then(|input| registry::find(&job.steps[input].step_type).ok())
            .is_some_and(|entry| entry.lists.gives())
    };
    let entry =
        registry::find(&own.step_type).ok().filter(|entry| entry.has_output && !entry.lists.gives() && !own.disabled);
    entry.is_some_and(|entry| {
        (own.from.is_empty() && !entry.has_effect(own)) || (!own.from.is_empty() && own.from.iter().all(gives_files))
    })
}

impl Isolation {
    pub(super) fn table(&self, name: &str) -> String {
        let flat = |name: TableName| name.parts().collect::<Vec<_>>().join("_");
        self.schema
            .as_deref()
            .zip(name.parse().ok())
            .map_or(name.to_owned(), |(schema, name)| TableName::new(Some(schema), &flat(name)).to_string())
    }

    /// The table that gets the rows which leave a step.
    pub fn seen(&self, step: &str) -> String {
        self.table(&format!("seen_{}", digest(step)))
    }

    fn writing(id: &str, input: &str, table: String) -> Step {
        step(id, "TABLE", &[input], json!({"table": table, "construct": "create", "truncate": true}))
    }

    /// The job that fills a table with its given rows.
    pub fn filling(&self, name: &str) -> Job {
        let steps = vec![reading("given", name), Isolation::writing("table", "given", self.table(name))];
        Job { connection: self.connection.clone(), steps, ..Job::new("given rows") }
    }

    fn confine(&self, own: &mut Step, job: &Job, variables: &Variables) {
        let Ok(entry) = registry::find(&own.step_type) else { return };
        let (step_type, is_own) = (entry.info.step_type, |name: &str| names::same_ignoring_case(name, &job.connection));
        let is_set = own
            .settings
            .get("variable")
            .and_then(Value::as_str)
            .is_some_and(|name| job.overrides.contains_key(name.trim_start_matches('$')));
        // SQL as typed would reach a server's real tables.
        let is_typed = ["sql", "actual", "tests"].iter().any(|key| own.settings.contains_key(*key));
        let is_safe = KEPT.contains(&step_type)
            && !own.settings.contains_key("script")
            && references::named(own, Reference::Connection).all(is_own)
            && !(is_typed && self.schema.is_some());
        own.disabled |= if entry.has_output {
            entry.lists.gives() || PASSING.contains(&step_type) || own.settings.contains_key("tables")
        } else {
            !is_safe || is_set || own.settings.contains_key("tests")
        };
        (own.retries, own.timeout) = (None, None);
        own.settings.retain(|key, _| {
            ![
                "connection",
                "export",
                "load_command",
                "staging_connection",
                "iam_role",
                "upload_command",
                "clean_command",
            ]
            .contains(&key.as_str())
                || own.disabled
        });
        ["expected", "actual"].iter().for_each(|key| {
            drop(
                own.settings.get_mut(*key).and_then(Value::as_object_mut).map(|query| query.shift_remove("connection")),
            )
        });
        match step_type {
            "TABLE" if !own.from.is_empty() && own.settings.get("construct").is_none_or(|given| given != "temp") => {
                drop(own.settings.insert("construct".into(), json!("create")))
            }
            "DATABASE_TARGET" => {
                own.settings.retain(|key, _| !["path", "create"].contains(&key.as_str()));
                own.settings.entry("table").or_insert(json!(format!("folder_{}", own.id)));
            }
            _ => {}
        }
        for key in ["table", "current_table", "view"] {
            if let Some(Value::String(name)) = own.settings.get_mut(key).filter(|_| self.schema.is_some()) {
                *name = self.table(&variables.expand_plain(name).unwrap_or(name.clone()));
            }
        }
    }

    pub fn apply<'a>(&self, job: Job, expected: impl Iterator<Item = &'a String>) -> Result<Job, Problem> {
        let (mut variables, mut steps) = (Variables::default(), job.steps.clone());
        [&self.variables, &job.variables, &job.overrides].into_iter().for_each(|values| variables.set_all(values));
        let expected = expected.map(|id| job.position(id)).collect::<Result<Vec<_>, _>>()?;
        for own in &mut steps {
            if self.given.contains(&own.id) {
                let mut new = Step { after: own.after.clone(), ..reading(&own.id, &own.id) };
                new.settings.extend(
                    own.settings
                        .clone()
                        .into_iter()
                        .filter(|(key, _)| ["delta_column", "lookback"].contains(&key.as_str())),
                );
                *own = new;
            } else {
                self.confine(own, &job, &variables);
            }
        }
        let mut job = Job { connection: self.connection.clone(), schedule: None, alerts: None, steps, ..job };
        // Only what the expected rows need is run, if there are any.
        let graph = tutti_model::graph::Graph::new(&job);
        let needed: Vec<usize> = if expected.is_empty() {
            graph.order.clone()
        } else {
            expected.iter().flat_map(|index| graph.up_to(*index)).collect()
        };
        for index in 0..job.steps.len() {
            let (own, is_needed) = (&job.steps[index], needed.contains(&index));
            let reads_tables = ["TABLE", "VIEW", "SQL_QUERY", "SERIES"].iter().any(|name| registry::is(own, name));
            if is_needed && is_source(&job, index) && !reads_tables && !self.given.contains(&own.id) {
                return Err(Problem::error("The test gives it no rows.").cure("List it under given.").in_step(&own.id));
            }
            if !is_needed && !registry::is(own, "SWITCH") {
                job.steps[index] =
                    Step { after: own.after.clone(), disabled: true, ..step(&own.id, "SYNC", &[], json!({})) };
            }
        }
        for own in job.steps.iter_mut().filter(|own| self.schema.is_some() && !own.disabled) {
            self.confine_queries(own, &variables, tutti_sql::Vendor::Platform(self.platform))?;
        }
        for (number, index) in expected.into_iter().enumerate() {
            let id = job.steps[index].id.clone();
            job.steps.push(Isolation::writing(&format!("tutti_seen_{number}"), &id, self.seen(&id)));
        }
        Ok(job)
    }
}
