//! Looking into connections, and keeping what was seen.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;
use tutti_engine::analysis::analyze;
use tutti_engine::tools::browse::{all_tables, browse_connection, describe_origin, list_trainings, preview_table};
use tutti_engine::tools::refresh::{refresh_job_metadata, refresh_metadata};
use tutti_model::{Job, Rows, Step, limits, names};
use tutti_sql::TableKind;
use tutti_sql::extraction::Origin;

use crate::{Api, BrowseNode, Listing, Refreshed, Reply};

const MOST_FOUND: usize = 500;

#[derive(Serialize, Deserialize, TS)]
pub struct BrowsePath {
    pub connection: String,
    /// A node's, or else the top.
    pub path: Option<String>,
    pub token: String,
}

#[derive(Deserialize, TS)]
pub struct ListTrainings {
    pub job: Job,
    /// As a step has it, with its variables.
    pub topic: String,
    pub token: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct SearchTables {
    pub connection: String,
    pub text: String,
    pub token: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct PreviewTable {
    pub connection: String,
    pub table: String,
    pub limit: usize,
    pub token: String,
}

#[derive(Deserialize, TS)]
pub struct StepForTable {
    pub job: Job,
    pub connection: String,
    pub table: String,
}

#[derive(Deserialize, TS)]
pub struct StepForSchema {
    pub job: Job,
    pub connection: String,
    pub schema: String,
    /// If it is not the connection's own.
    #[serde(default)]
    #[ts(optional)]
    pub catalog: Option<String>,
}

#[derive(Deserialize, TS)]
pub struct StepForFiles {
    pub job: Job,
    pub connection: String,
    pub path: String,
    pub is_folder: bool,
}

#[derive(Deserialize, TS)]
pub struct RefreshJob {
    pub job: Job,
    /// Only this step and those that feed it.
    pub step: Option<String>,
    pub token: String,
}

/// `OrderLines` as `order_lines`.
fn step_id(table: &str) -> String {
    let mut id = String::new();
    for (letter, before) in table.chars().zip([' '].into_iter().chain(table.chars())) {
        let starts_word = !before.is_ascii_alphanumeric() || (letter.is_uppercase() && before.is_lowercase());
        if letter.is_ascii_alphanumeric() && id.len() < limits::STEP_ID_BYTES - 8 {
            id.extend((starts_word && !id.is_empty()).then_some('_').into_iter().chain([letter.to_ascii_lowercase()]));
        }
    }
    if id.is_empty() { "source".into() } else { id }
}

/// A new step that is named after the table or file that it reads.
pub(super) fn reading_step(job: &Job, name: &str, step_type: &str, settings: Value) -> Step {
    let id = names::unique(&step_id(name), |id| job.steps.iter().any(|step| step.id == id));
    Step {
        id,
        step_type: step_type.into(),
        settings: settings.as_object().cloned().unwrap_or_default(),
        ..Step::default()
    }
}

impl Api {
    pub fn browse(&self, BrowsePath { connection, path, token }: BrowsePath) -> Reply<Listing> {
        self.cancellable(&token, |project, cancel| browse_connection(project, &connection, path.as_deref(), cancel))
    }

    /// From the latest on.
    pub fn list_trainings(
        &self,
        ListTrainings { job, topic, token }: ListTrainings,
    ) -> Reply<Vec<tutti_model::ml::Training>> {
        let topic = analyze(&*self.project()?, &job, tutti_engine::analysis::Purpose::Editing)?
            .variables
            .expand_plain(&topic)?;
        self.cancellable(&token, |project, cancel| list_trainings(project, &job.connection, Some(&topic), cancel))
    }

    pub fn search_tables(&self, SearchTables { connection, text, token }: SearchTables) -> Reply<Vec<BrowseNode>> {
        let (all, text) = (
            self.cancellable(&token, |project, cancel| all_tables(project, &connection, cancel))?,
            text.trim().to_lowercase(),
        );
        Ok(all.into_iter().filter(|table| table.path.to_lowercase().contains(&text)).take(MOST_FOUND).collect())
    }

    pub fn preview_table(&self, PreviewTable { connection, table, limit, token }: PreviewTable) -> Reply<Rows> {
        self.cancellable(&token, |project, cancel| preview_table(project, &connection, &table.parse()?, limit, cancel))
    }

    /// A step that reads the table.
    pub fn step_for_table(&self, StepForTable { job, connection, table }: StepForTable) -> Reply<Step> {
        let found = describe_origin(&*self.project()?, &connection, &Origin::Table(table.parse()?), &self.shutdown)?;

        let kind = self
            .project()?
            .connections()
            .list()?
            .into_iter()
            .find(|own| names::same_ignoring_case(&own.name, &connection))
            .map(|own| own.kind);
        let (step_type, settings) = match (names::same_ignoring_case(&connection, &job.connection), found.kind) {
            _ if kind.as_deref() == Some("mongodb") => {
                ("DATA_SOURCE", json!({"connection": connection, "collection": table}))
            }
            _ if kind.as_deref() == Some("salesforce") => {
                ("DATA_SOURCE", json!({"connection": connection, "object": found.name.name}))
            }
            (true, TableKind::View) => ("VIEW", json!({"view": table})),
            (true, _) => ("TABLE", json!({"table": table})),
            (false, _) => ("DATABASE_SOURCE", json!({"connection": connection, "table": table})),
        };
        Ok(reading_step(&job, &found.name.name, step_type, settings))
    }

    /// A step that loads all of the schema's tables.
    pub fn step_for_schema(&self, StepForSchema { job, connection, schema, catalog }: StepForSchema) -> Reply<Step> {
        let name = format!("load {connection} {schema}");
        let mut step = reading_step(&job, &name, "SCHEMA_LOADER", json!({"connection": connection, "schema": schema}));
        step.settings.extend(catalog.map(|catalog| ("catalog".into(), catalog.into())));
        Ok(step)
    }

    /// A scanner that finds the file, or the files in the folder. The connection `.` is this machine.
    pub fn step_for_files(&self, StepForFiles { job, connection, path, is_folder }: StepForFiles) -> Reply<Step> {
        let (folder, name) = tutti_model::files::split(&path);
        let (step_type, settings) = match (connection.as_str(), is_folder) {
            (".", false) => ("LOCAL_FILE", json!({"path": path})),
            (".", true) => ("FILE_SCANNER", json!({"directory": path})),
            _ if self.project()?.connections().list()?.iter().any(|own| own.name == connection && !own.is_store) => {
                ("DATAFRAME", json!({"connection": connection, "path": path}))
            }
            (_, false) => (
                "REMOTE_FILE_SCANNER",
                json!({"connection": connection, "prefix": folder, "pattern": name, "recursive": false}),
            ),
            (_, true) => ("REMOTE_FILE_SCANNER", json!({"connection": connection, "prefix": format!("{path}/")})),
        };
        Ok(reading_step(&job, name.split('.').next().unwrap_or_default(), step_type, settings))
    }

    pub fn refresh_metadata(&self, BrowsePath { connection, path, token }: BrowsePath) -> Reply<Refreshed> {
        self.cancellable(&token, |project, cancel| refresh_metadata(project, &connection, path.as_deref(), cancel))
    }

    pub fn refresh_job_metadata(&self, RefreshJob { job, step, token }: RefreshJob) -> Reply<Refreshed> {
        self.cancellable(&token, |project, cancel| refresh_job_metadata(project, &job, step.as_deref(), cancel))
    }
}
