use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::{Group, Note, Problem, limits, names};

/// The connection that every project has: embedded DuckDB.
pub const LOCAL_CONNECTION: &str = "local";

/// A step's own settings, as written. Only its type's schema gives them meaning.
pub type Settings = serde_json::Map<String, Value>;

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
    /// The platform in whose SQL its expressions and queries are written, if they are not in Tutti's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub dialect: Option<String>,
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
    /// Arrows that carry rows, in order. Either list may have [open inputs](Step::open_input).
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
            dialect: None,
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
    /// What holds the place of an arrow from `id` that has been removed. The step's settings go on saying `$id`.
    pub fn open_input(id: &str) -> String {
        format!("?{id}")
    }

    pub fn is_open(input: &str) -> bool {
        input.starts_with('?')
    }

    /// The name by which the settings refer to an entry of `from`.
    pub fn alias_of(input: &str) -> &str {
        input.strip_prefix('?').unwrap_or(input)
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
