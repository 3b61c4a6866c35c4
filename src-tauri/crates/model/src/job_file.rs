//! A job as a YAML file.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::annotations::{point, point_value};
use crate::yaml::{self, Fields, without_empty};
use crate::{Group, Job, LOCAL_CONNECTION, Note, Problem, Step, names};

/// The `version` of job and project files that this release writes.
pub const FORMAT_VERSION: u64 = 1;

const JOB_KEYS: [&str; 15] = [
    "version",
    "name",
    "description",
    "tags",
    "schedule",
    "alerts",
    "connection",
    "dialect",
    "cycle",
    "max_parallel",
    "variables",
    "steps",
    "layout",
    "notes",
    "groups",
];

impl Job {
    /// Reads a job file. `fallback_name` serves a file that has no `name`.
    pub fn from_yaml(text: &str, fallback_name: &str) -> Result<Job, Vec<Problem>> {
        let mut fields = Fields::new(yaml::parse(text)?, "A job file")?;
        fields.check_version()?;
        let entries = fields.list("steps");
        Job::check_size(entries.len())?;
        let mut job = Job {
            name: fields.text("name").unwrap_or_else(|| fallback_name.to_owned()),
            description: fields.text("description"),
            tags: fields.texts("tags"),
            schedule: fields.any("schedule"),
            alerts: fields.any("alerts"),
            connection: fields.text("connection").unwrap_or_else(|| LOCAL_CONNECTION.to_owned()),
            dialect: fields.text("dialect"),
            cycle: fields.text("cycle"),
            max_parallel: fields.count("max_parallel"),
            variables: fields.variables("variables"),
            overrides: IndexMap::new(),
            steps: Vec::with_capacity(entries.len()),
            layout: read_layout(&mut fields),
            notes: Note::read_all(&mut fields),
            groups: Group::read_all(&mut fields),
        };
        let mut problems = fields.finish(&JOB_KEYS);
        problems.extend(Job::check_name(&job.name).err());
        let mut ids = HashSet::new();
        for (index, entry) in entries.into_iter().enumerate() {
            match read_step(entry, index) {
                Ok(step) if !ids.insert(step.id.clone()) => problems.push(
                    Problem::error("Two steps have this id.").cure("Rename one of them.").in_step(&step.id).at("id"),
                ),
                Ok(step) => job.steps.push(step),
                Err(found) => problems.extend(found),
            }
        }
        if problems.is_empty() { Ok(job) } else { Err(problems) }
    }

    /// The job's file for git, an export or an engine: without the values of secret variables.
    pub fn to_shared_yaml(&self) -> String {
        Job { variables: crate::variables::without_secrets(&self.variables), ..self.clone() }.to_yaml()
    }

    /// The job's file. Equal jobs give equal bytes.
    pub fn to_yaml(&self) -> String {
        let layout: Map<String, Value> = (self.steps.iter())
            .filter_map(|step| self.layout.get(&step.id).map(|place| (step.id.clone(), point_value(*place))))
            .collect();
        let document = json!({
            "version": FORMAT_VERSION,
            "name": self.name,
            "description": self.description,
            "tags": self.tags,
            "schedule": self.schedule,
            "alerts": self.alerts,
            "connection": self.connection,
            "dialect": self.dialect,
            "cycle": self.cycle,
            "max_parallel": self.max_parallel,
            "variables": self.variables,
            "steps": self.steps.iter().map(step_value).collect::<Vec<_>>(),
            "layout": layout,
            "notes": self.notes.iter().map(Note::value).collect::<Vec<_>>(),
            "groups": self.groups.iter().map(Group::value).collect::<Vec<_>>(),
        });
        yaml::emit(&without_empty(document))
    }
}

fn step_value(step: &Step) -> Value {
    let mut map = without_empty(json!({
        "id": step.id,
        "type": step.step_type,
        "label": step.label,
        "note": step.note,
        "disabled": step.disabled.then_some(true),
        "from": step.from,
        "after": step.after,
        "retries": step.retries,
        "retry_delay": step.retry_delay,
        "timeout": step.timeout,
    }));
    for (key, value) in &step.settings {
        map.entry(key).or_insert_with(|| value.clone());
    }
    Value::Object(map)
}

fn read_step(entry: Value, index: usize) -> Result<Step, Vec<Problem>> {
    let place = format!("steps[{index}]");
    let mut fields = Fields::new(entry, "A step").map_err(|problem| problem.at(&place))?;
    let Some(id) = fields.text("id") else {
        return Err(Problem::error("The step has no id.").cure("Add one, such as id: orders.").at(place).into());
    };
    let mut step = Step {
        step_type: fields.text("type").unwrap_or_default(),
        from: fields.texts("from"),
        after: fields.texts("after"),
        label: fields.text("label"),
        note: fields.text("note"),
        retries: fields.count("retries"),
        retry_delay: fields.text("retry_delay"),
        timeout: fields.text("timeout"),
        disabled: fields.flag("disabled"),
        id,
        ..Step::default()
    };
    let mut problems;
    (step.settings, problems) = fields.into_rest();
    problems.extend(Step::check_id(&step.id).err());
    if problems.is_empty() {
        Ok(step)
    } else {
        Err(problems.into_iter().map(|found| found.in_step(&step.id)).collect())
    }
}

fn read_layout(fields: &mut Fields) -> IndexMap<String, (f64, f64)> {
    let mut layout = IndexMap::new();
    for (id, position) in fields.map("layout") {
        match point(&position) {
            Ok(place) => drop(layout.insert(id, place)),
            Err(problem) => {
                fields.report(problem.about(format_args!("The position of {}", names::show(&id))).at("layout"))
            }
        }
    }
    layout
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(text: &str) -> String {
        Job::from_yaml(text, "j").unwrap_err().iter().map(Problem::to_string).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn writing_is_stable() {
        let text = "{name: j, schedule: 0 2 * * *, alerts: {on: [failure]}, variables: {ZIP: 007, RATE: 1.10}, layout: {4: [1.4, 2]},
            notes: [{text: 'a: b', at: [1, 2], color: yellow}], groups: [{label: '', steps: []}, {label: g, steps: [4]}],
            steps: [{type: FILTER, id: 4, disabled: true, from: 5, condition: \"a: 'b' # c\"}]}";
        let job = Job::from_yaml(text, "").unwrap();
        assert_eq!((job.variables["ZIP"].as_str(), job.variables["RATE"].as_str()), ("007", "1.10"));
        assert_eq!((job.steps[0].id.as_str(), job.steps[0].from[0].as_str()), ("4", "5"));
        assert_eq!(Job::from_yaml(&job.to_yaml(), ""), Ok(job));
    }

    #[test]
    fn mistakes_are_named() {
        assert!(said("stpes: []").contains("Did you mean \"steps\"?"));
        assert!(said("version: 2\nshiny: true").contains("version 2"));
        assert!(said("steps: [{id: a}, {id: a}]").contains("step a, id: Two steps"));
        assert!(said("steps: [{id: Big}]").contains("lower-case"));
        assert!(said("name: ../up").contains("names a file"));
        assert!(said("variables: {since: 1}").contains("upper case"));
        assert!(said("notes: [{at: 5}]").contains("notes[0].at: This is not two numbers"));
        assert!(said("- 1").contains("A job file"));
    }

    #[test]
    fn too_many_steps_are_refused() {
        assert!(said(&format!("steps: [{}]", "{},".repeat(10_001))).contains("limit is 10000"));
    }
}
