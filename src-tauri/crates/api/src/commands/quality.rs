//! The catalogs, and what the quality steps have found.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;
use tutti_model::quality::{CATALOG, Finding, Light, Measurement};
use tutti_model::{Catalogs, Job, Problem, Rows, Settings};

use super::{Nothing, Preview};
use crate::{Api, Reply};

const TREND_POINTS: u32 = 200;

#[derive(Serialize, TS)]
pub struct CatalogsInfo {
    pub catalogs: Catalogs,
    /// An entry of the same name takes the place of one.
    #[ts(as = "IndexMap<String, IndexMap<String, Value>>")]
    pub built_in_metrics: IndexMap<String, Settings>,
    pub control_test_schema: Value,
    pub metric_schema: Value,
}

#[derive(Serialize, Deserialize, TS)]
pub struct TestGroup {
    /// A test that is in no catalog's group is listed under its job.
    pub name: String,
    /// The worst of its tests'. One that has never run is amber.
    pub light: Light,
    pub tests: Vec<(String, Option<Measurement>)>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct QualityReport {
    pub groups: Vec<TestGroup>,
    /// The latest of every metric, profile and quarantine.
    pub others: Vec<Measurement>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct TrendRequest {
    pub job: String,
    pub step: String,
    pub subject: String,
    pub name: String,
    #[serde(default)]
    #[ts(optional)]
    pub limit: Option<u32>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct IncidentRows {
    pub connection: String,
    pub table: String,
    /// Only those with this `incident_run`.
    pub batch: Option<i64>,
    pub limit: usize,
    pub token: String,
}

impl Api {
    pub fn get_catalogs(&self, _: Nothing) -> Reply<CatalogsInfo> {
        let [control_test_schema, metric_schema] = tutti_steps::catalog_schemas();
        Ok(CatalogsInfo {
            catalogs: self.project()?.store.catalogs()?,
            built_in_metrics: tutti_steps::built_in_metrics(),
            control_test_schema,
            metric_schema,
        })
    }

    /// Replaces all of them.
    pub fn set_catalogs(&self, catalogs: Catalogs) -> Reply<()> {
        if catalogs.control_tests.keys().chain(catalogs.metrics.keys()).any(|name| name.trim().is_empty()) {
            return Err(Problem::error("An entry has no name.").into());
        }
        tutti_steps::check_catalogs(&catalogs)?;
        Ok(self.project()?.store.change_catalogs(|all| *all = catalogs)?)
    }

    pub fn quality(&self, _: Nothing) -> Reply<QualityReport> {
        let project = self.project()?;
        let (store, jobs, deleted) = (&project.store, project.stored_jobs()?, project.store.deleted_jobs()?);
        // A job file that was run directly has results too, and is not stored.
        let is_current = |own: &Measurement| match jobs.iter().find(|job| job.name == own.job) {
            Some(job) => job.steps.iter().any(|step| step.id == own.step),
            None => !deleted.contains(&own.job),
        };
        let (controls, others): (Vec<_>, _) = store
            .latest_measurements()?
            .into_iter()
            .filter(is_current)
            .partition(|latest| matches!(latest.finding, Finding::Control { .. }));
        let mut groups = IndexMap::<String, Vec<_>>::new();
        for (name, test) in store.catalogs()?.control_tests {
            let latest = controls
                .iter()
                .filter(|own| own.subject == CATALOG && own.name == name)
                .max_by_key(|own| own.id)
                .cloned();
            groups
                .entry(test.get("group").and_then(Value::as_str).unwrap_or("No group").to_owned())
                .or_default()
                .push((name, latest));
        }
        for own in controls.into_iter().filter(|own| own.subject != CATALOG) {
            groups.entry(own.job.clone()).or_default().push((own.name.clone(), Some(own)));
        }
        let light = |(_, latest): &(String, Option<Measurement>)| match latest {
            Some(Measurement { finding: Finding::Control { light, .. }, .. }) => *light,
            _ => Light::Amber,
        };
        let group = |(name, tests): (String, Vec<_>)| TestGroup {
            name,
            light: tests.iter().map(light).max().unwrap_or(Light::Amber),
            tests,
        };
        Ok(QualityReport { groups: groups.into_iter().map(group).collect(), others })
    }

    /// Newest first.
    pub fn trend(&self, TrendRequest { job, step, subject, name, limit }: TrendRequest) -> Reply<Vec<Measurement>> {
        Ok(self.project()?.store.trend([&job, &step, &subject, &name], limit.unwrap_or(TREND_POINTS))?)
    }

    pub fn incident_rows(&self, IncidentRows { connection, table, batch, limit, token }: IncidentRows) -> Reply<Rows> {
        let condition = batch.map_or("true".into(), |batch| format!("incident_run = {batch}"));
        let steps = serde_json::json!([{"id": "stored", "type": "TABLE", "table": table}, {"id": "rows", "type": "FILTER", "from": ["stored"], "condition": condition}]);
        let job =
            Job::from_yaml(&serde_json::json!({"connection": connection, "steps": steps}).to_string(), "incidents")?;
        self.preview(Preview { job, step: "rows".into(), limit, token })
    }
}
