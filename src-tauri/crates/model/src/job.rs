use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::{Group, Note, Problem, limits, names};

/// The connection that every project has: embedded DuckDB.
pub const LOCAL_CONNECTION: &str = "local";

/// A step's own settings, as written. Only its type's schema gives them meaning.
pub type Settings = serde_json::Map<String, Value>;

/// The settings whose own entries may name a connection or a job.
const PARTS: [&str; 6] = ["items", "actions", "ignore", "export", "expected", "actual"];

/// A job as drawn, which may be half built.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Job {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub description: Option<String>,
    pub tags: Vec<String>,
    /// Kept as written, like `alerts`. See [`crate::schedule`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub schedule: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub alerts: Option<Value>,
    pub connection: String,
    /// The period that the load window is cut to. By default a day.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub cycle: Option<String>,
    /// The most steps that run at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub max_parallel: Option<u32>,
    pub variables: IndexMap<String, String>,
    /// Variables for one call, as from `--var`. They win over saved watermarks, and are never part of the job's file.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[ts(as = "Option<IndexMap<String, String>>", optional)]
    pub overrides: IndexMap<String, String>,
    pub steps: Vec<Step>,
    pub layout: IndexMap<String, (f64, f64)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<Note>>", optional)]
    pub notes: Vec<Note>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<Group>>", optional)]
    pub groups: Vec<Group>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Step {
    pub id: String,
    #[serde(rename = "type")]
    pub step_type: String,
    /// Arrows that carry rows, in order.
    pub from: Vec<String>,
    /// Arrows that only order the work.
    pub after: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub label: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub retries: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub retry_delay: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub timeout: Option<String>,
    /// With exactly one input it passes that on. Any other is skipped, with all that need its rows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub disabled: bool,
    #[ts(as = "IndexMap<String, Value>")]
    pub settings: Settings,
}

impl Job {
    pub fn new(name: &str) -> Job {
        Job {
            name: name.to_owned(),
            description: None,
            tags: Vec::new(),
            schedule: None,
            alerts: None,
            connection: LOCAL_CONNECTION.to_owned(),
            cycle: None,
            max_parallel: None,
            variables: IndexMap::new(),
            overrides: IndexMap::new(),
            steps: Vec::new(),
            layout: IndexMap::new(),
            notes: Vec::new(),
            groups: Vec::new(),
        }
    }

    pub fn position(&self, id: &str) -> Result<usize, Problem> {
        self.steps.iter().position(|step| step.id == id).ok_or_else(|| {
            Problem::error(format!("The job has no step {}.", names::show(id))).cure(names::suggest(
                id,
                self.steps.iter().map(|step| step.id.as_str()),
                "steps",
            ))
        })
    }

    /// Whether it runs on this connection, or one of its steps names it.
    pub fn uses_connection(&self, name: &str) -> bool {
        let mut named = self.steps.iter().flat_map(|step| step.named("connection")).chain([self.connection.as_str()]);
        named.any(|other| names::same_ignoring_case(other, name))
    }

    /// Follows the new name of a `connection` or a `job`, and says whether anything has changed.
    pub fn rename(&mut self, key: &str, old: &str, new: &str) -> bool {
        let mut is_changed = false;
        let mut follow = |name: &mut String| {
            if names::same_ignoring_case(name, old) {
                (*name, is_changed) = (new.to_owned(), true);
            }
        };
        if key == "connection" {
            follow(&mut self.connection);
        }
        for (setting, value) in self.steps.iter_mut().flat_map(|step| &mut step.settings) {
            let values = match value {
                Value::Array(parts) if PARTS.contains(&setting.as_str()) => {
                    parts.iter_mut().filter_map(|part| part.get_mut(key)).collect()
                }
                part if PARTS.contains(&setting.as_str()) => Vec::from_iter(part.get_mut(key)),
                own => Vec::from_iter(ROLES.iter().any(|role| setting.strip_prefix(role) == Some(key)).then_some(own)),
            };
            for value in values {
                if let Value::String(name) = value {
                    follow(name);
                }
            }
        }
        is_changed
    }

    /// A job's name is also its file's name, so it must be one that every system accepts.
    pub fn check_name(name: &str) -> Result<(), Problem> {
        let stem = name.split('.').next().unwrap_or_default().to_ascii_uppercase();
        let is_device = matches!(stem.as_str(), "CON" | "PRN" | "AUX" | "NUL")
            || matches!(stem.as_bytes(), [b'C', b'O', b'M', b'1'..=b'9'] | [b'L', b'P', b'T', b'1'..=b'9']);
        let is_sound = (1..=limits::JOB_NAME_BYTES).contains(&name.len())
            && !name.contains(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c))
            && !name.starts_with(['.', ' ', '-'])
            && !name.ends_with(['.', ' '])
            && !is_device;
        if is_sound {
            return Ok(());
        }
        Err(Problem::error(format!("{} cannot be a job's name, because it also names a file.", names::show(name)))
            .cure(format!("Use up to {} letters, digits, spaces, _ and -.", limits::JOB_NAME_BYTES))
            .at("name"))
    }

    pub(crate) fn check_size(steps: usize) -> Result<(), Problem> {
        if steps <= limits::JOB_STEPS {
            return Ok(());
        }
        Err(Problem::error(format!("The job has {steps} steps, and the limit is {}.", limits::JOB_STEPS))
            .cure("Split it into several jobs."))
    }
}

impl Step {
    /// The connection that its settings name, as it is written.
    pub fn connection(&self) -> Option<&str> {
        self.settings.get("connection")?.as_str().filter(|name| !name.is_empty())
    }

    /// Every `connection` or every `job` that it names, as written.
    pub fn named<'s>(&'s self, key: &'s str) -> impl Iterator<Item = &'s str> {
        let parts = PARTS.iter().filter_map(|setting| self.settings.get(*setting));
        let parts = parts.flat_map(|part| part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice));
        let own = ROLES.iter().filter_map(move |role| self.settings.get(&format!("{role}{key}")));
        let values = own.chain(parts.filter_map(move |part| part.get(key)));
        values.filter_map(Value::as_str).filter(|name| !name.is_empty())
    }

    /// Whether it has a shell script, at any depth of its settings.
    pub fn runs_program(&self) -> bool {
        fn has_script((key, value): (&String, &Value)) -> bool {
            match value {
                Value::String(text) => {
                    ["script", "shell", "command"].contains(&key.as_str()) && !text.trim().is_empty()
                }
                Value::Array(items) => items.iter().filter_map(Value::as_object).flatten().any(has_script),
                // The keys of these are the user's own.
                Value::Object(_) if ["mapping", "variables"].contains(&key.as_str()) => false,
                Value::Object(entries) => {
                    (key == "declarations" && !entries.is_empty()) || entries.iter().any(has_script)
                }
                _ => false,
            }
        }
        self.settings.iter().any(has_script)
    }

    /// The words in its settings that could be the names of variables.
    pub fn possible_variables(&self) -> Vec<&str> {
        let (mut found, mut values) = (Vec::new(), Vec::from_iter(self.settings.values()));
        while let Some(value) = values.pop() {
            match value {
                Value::String(text) => found.extend(crate::variables::possible_names(text)),
                Value::Array(items) => values.extend(items),
                Value::Object(entries) => values.extend(entries.values()),
                _ => {}
            }
        }
        found
    }

    pub fn check_id(id: &str) -> Result<(), Problem> {
        let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_';
        if (1..=limits::STEP_ID_BYTES).contains(&id.len()) && id.bytes().all(is_allowed) {
            return Ok(());
        }
        Err(Problem::error(format!("{} cannot be a step's id.", names::show(id)))
            .cure(format!("Use up to {} lower-case letters, digits and _.", limits::STEP_ID_BYTES))
            .at("id"))
    }
}

/// What may stand before `connection` in a setting's name.
const ROLES: [&str; 3] = ["", "target_", "staging_"];
