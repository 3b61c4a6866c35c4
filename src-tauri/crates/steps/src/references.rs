//! The connections, jobs and scripts that a step's settings name. Its schema's widgets say which settings those are.

use serde_json::Value;
use tutti_model::{Job, Step, names};

use crate::registry;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reference {
    Connection,
    Job,
}

impl Reference {
    fn widgets(self) -> &'static [&'static str] {
        match self {
            Reference::Connection => &["connection", "any_connection", "web_connection", "store", "host"],
            Reference::Job => &["job"],
        }
    }
}

/// The texts that are not empty, of the settings that have one of these widgets, at any depth.
fn texts<'s>(step: &'s Step, widgets: &[&str]) -> Vec<&'s str> {
    let Ok(entry) = registry::find(&step.step_type) else { return Vec::new() };
    let mut next = Vec::from_iter(step.settings.iter().map(|(key, value)| (&entry.schema["properties"][key], value)));
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(&(schema, value)) = next.get(at) {
        match value {
            Value::String(text) if widgets.iter().any(|widget| schema["x-widget"] == *widget) => {
                found.push(text.as_str())
            }
            // A list of one may be written without its brackets.
            Value::Object(_) if schema["type"] == "array" => next.push((&schema["items"], value)),
            Value::Array(items) => next.extend(items.iter().map(|item| (&schema["items"], item))),
            Value::Object(entries) if widgets.iter().any(|widget| schema["x-value-widget"] == *widget) => {
                found.extend(entries.values().filter_map(Value::as_str))
            }
            Value::Object(entries) => {
                next.extend(entries.iter().map(|(key, entry)| (&schema["properties"][key], entry)))
            }
            _ => {}
        }
        at += 1;
    }
    found.retain(|text| !text.trim().is_empty());
    found
}

/// Every connection or every job that the step names, as written.
pub fn named(step: &Step, reference: Reference) -> impl Iterator<Item = &str> {
    texts(step, reference.widgets()).into_iter()
}

/// The one that the step itself works on, as written.
pub fn connection(step: &Step) -> Option<&str> {
    step.settings.get("connection")?.as_str().filter(|name| !name.is_empty())
}

/// Whether it has a shell script of its own. Those that stage a warehouse's files are part of the load.
pub fn runs_program(step: &Step) -> bool {
    let mut own = step.clone();
    own.settings.retain(|key, _| !key.ends_with("_command") && key != "tables");
    !texts(&own, &["script"]).is_empty()
}

/// Whether the job runs on this connection or one of its steps names it, or else whether it runs this job.
pub fn refers_to(job: &Job, reference: Reference, name: &str) -> bool {
    let own = (reference == Reference::Connection).then_some(job.connection.as_str());
    let mut all = job.steps.iter().flat_map(|step| named(step, reference)).chain(own);
    all.any(|other| names::same_ignoring_case(other, name))
}

/// Follows the new name of a connection or a job, and says whether anything has changed.
pub fn rename(job: &mut Job, reference: Reference, old: &str, new: &str) -> bool {
    let is_changed = refers_to(job, reference, old);
    let follow = |name: &str| if names::same_ignoring_case(name, old) { new } else { name }.to_owned();
    if reference == Reference::Connection {
        job.connection = follow(&job.connection);
    }
    for step in &mut job.steps {
        registry::find(&step.step_type).into_iter().for_each(|entry| entry.edit(step, reference.widgets(), &follow));
    }
    is_changed
}

/// Whether it has SQL whose meaning depends on the job's dialect.
pub fn has_expressions(step: &Step) -> bool {
    !texts(step, &["expression", "sql"]).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(steps: &str) -> Job {
        Job::from_yaml(&format!("{{connection: lake, steps: [{steps}]}}"), "job").unwrap()
    }

    #[test]
    fn a_rename_reaches_every_setting_that_names_the_connection_and_no_other() {
        let steps = "{id: a, type: SCHEMA_LOADER, connection: shop, schema: NAME, target_connection: NAME, export: {connection: NAME},
                      tables: [{name: NAME, staging_connection: NAME}]},
                     {id: b, type: SMARTSCRIPT, items: {sql: NAME, connection: NAME}, actions: [{sql: x, connection: NAME}, {job: lake}]}";
        let mut renamed = job(&steps.replace("NAME", "lake"));
        assert!(rename(&mut renamed, Reference::Connection, "LAKE", "pond"));
        let expected = job(&steps.replace("connection: NAME", "connection: pond").replace("NAME", "lake"));
        assert_eq!((renamed.connection.as_str(), &renamed.steps), ("pond", &expected.steps));
        assert!(refers_to(&renamed, Reference::Job, "lake") && !refers_to(&renamed, Reference::Connection, "lake"));
    }

    #[test]
    fn a_script_is_found_at_any_depth() {
        let steps = "{id: a, type: SMART_SCRIPT, actions: [{shell: ls}]}, {id: b, type: SHELL_SCRIPT, script: ' '}, {id: c, type: FILE_LOADER, upload_command: cp},
                     {id: d, type: SMART_SCRIPT, declarations: {X: ls}, actions: [{sql: SELECT 1}]}";
        assert_eq!(Vec::from_iter(job(steps).steps.iter().map(runs_program)), [true, false, false, true]);
    }
}
