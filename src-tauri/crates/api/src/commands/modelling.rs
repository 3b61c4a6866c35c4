//! Components, and what a Flatten step's form shows.

use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;
use tutti_engine::editing::components::make_component;
pub use tutti_engine::tools::json_tree::JsonTree;
use tutti_engine::tools::json_tree::json_tree;
use tutti_engine::tools::preview::preview_step;
use tutti_model::{Job, Problem, Step, names};
use tutti_sql::JsonPath;

use super::browsing::reading_step;
use super::jobs::tidy;
use crate::{Api, Nothing, Reply};

const SAMPLED_DOCUMENTS: usize = 500;

#[derive(Serialize, TS)]
pub struct ComponentInfo {
    pub name: String,
    pub description: Option<String>,
    pub inputs: usize,
}

#[derive(Deserialize, TS)]
pub struct StepForComponent {
    pub job: Job,
    pub name: String,
}

#[derive(Deserialize, TS)]
pub struct MakeComponent {
    pub job: Job,
    pub steps: Vec<String>,
    /// That of the new stored job.
    pub name: String,
}

#[derive(Deserialize, TS)]
pub struct FindJsonTree {
    pub job: Job,
    /// A Flatten step.
    pub step: String,
    pub token: String,
}

impl Api {
    /// The stored jobs that have an Input step.
    pub fn list_components(&self, _: Nothing) -> Reply<Vec<ComponentInfo>> {
        let info = |job: &Job| ComponentInfo {
            name: job.name.clone(),
            description: job.description.clone(),
            inputs: tutti_steps::inputs_of(job).count(),
        };
        Ok(self.project()?.store.all_jobs()?.iter().map(info).filter(|info| info.inputs > 0).collect())
    }

    pub fn step_for_component(&self, StepForComponent { job, name }: StepForComponent) -> Reply<Step> {
        Ok(reading_step(&job, &name, "COMPONENT", json!({"job": name})))
    }

    /// Stores the component. The job that it gives uses that, and is not saved.
    pub fn make_component(&self, MakeComponent { job, steps, name }: MakeComponent) -> Reply<Job> {
        let project = self.project()?;
        if names::same_ignoring_case(name.trim(), &job.name) {
            return Err(Problem::error("That is this job's own name.").cure("Choose another.").at("name").into());
        }
        let (job, component) = make_component(&project, job, &steps, name.trim())?;
        project.store.save_job(&tidy(component), Some(0))?;
        Ok(job)
    }

    /// From a preview of the step's input. It is empty until the step has an input and a column.
    pub fn json_tree(&self, FindJsonTree { job, step, token }: FindJsonTree) -> Reply<JsonTree> {
        let step = &job.steps[job.position(&step)?];
        let setting =
            |key: &str| step.settings.get(key).and_then(|value| value.as_str()).filter(|text| !text.trim().is_empty());
        let Some((input, column)) = step.from.first().filter(|input| !Step::is_open(input)).zip(setting("column"))
        else {
            return Ok(JsonTree::default());
        };
        let rows = self.cancellable(&token, |project, cancel| {
            preview_step(project, &job, input, SAMPLED_DOCUMENTS, cancel, &|_| {})
        })?;
        let position = names::find(column, rows.columns.iter().map(|column| column.name.as_str()))?;
        let documents = Vec::from_iter(rows.rows.into_iter().filter_map(|mut row| row.swap_remove(position?)));
        Ok(json_tree(&documents, setting("expand").and_then(|text| JsonPath::of_array(text.trim()).ok()).as_ref()))
    }
}
