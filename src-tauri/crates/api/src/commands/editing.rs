//! What the editor asks about a job that it holds, saved or not.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;
use tutti_engine::analysis::expression_preview::ColumnMark;
use tutti_engine::analysis::{Purpose, analyze};
use tutti_engine::plan::overrides::refuse_unused_overrides;
use tutti_engine::tools::print::print_sql;
use tutti_model::{Column, Job, Problem, Step, names};
use tutti_sql::{Body, Platform};
use tutti_steps::{Example, Layer, registry};

use crate::{Api, Reply};

#[derive(Serialize, Deserialize, TS)]
pub struct ListSteps {
    pub platform: Option<String>,
}

#[derive(Serialize, TS)]
pub struct InputCount {
    pub min: usize,
    pub max: Option<usize>,
}

#[derive(Serialize, TS)]
pub struct StepInfo {
    #[serde(rename = "type")]
    pub step_type: String,
    pub aliases: Vec<String>,
    pub label: String,
    pub summary: String,
    /// Other words that people search for it by.
    pub keywords: Vec<String>,
    pub category: String,
    /// Its place among the steps that most jobs are made of, if it is one.
    pub common: Option<usize>,
    pub layer: Layer,
    pub icon: String,
    pub platforms: Vec<String>,
    pub inputs: InputCount,
    /// Whether arrows from it can carry rows.
    pub output: bool,
    /// Its rows list the files that it gives.
    pub lists_files: bool,
    /// Its input, if it has one, must be such a list.
    pub reads_files: bool,
    /// A run's `full_refresh` and `since` mean something to it.
    pub is_incremental: bool,
    /// `test_step` can try it by itself.
    pub can_test: bool,
    pub schema: Value,
    pub example: Example,
}

#[derive(Serialize, Deserialize, TS)]
pub struct WholeJob {
    pub job: Job,
}

#[derive(Deserialize, TS)]
pub struct StepOfJob {
    pub job: Job,
    pub step: String,
}

#[derive(Deserialize, TS)]
pub struct NewStep {
    pub job: Job,
    #[serde(rename = "type")]
    pub step_type: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct JobSql {
    pub job: Job,
    pub platform: Option<String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Sql {
    pub sql: String,
}

#[derive(Serialize, TS)]
pub struct StepAnalysis {
    pub id: String,
    pub subtitle: Option<String>,
    pub columns: Vec<Column>,
    /// There may be more columns than these.
    pub open: bool,
    pub keys: Vec<String>,
    /// For each column that the step computes.
    pub marks: IndexMap<String, ColumnMark>,
    /// The columns that form its groups, if it summarises its input.
    pub groups: Option<Vec<String>>,
    /// The table that it writes, if that is known.
    pub target: Option<WrittenTable>,
    pub gives: Gives,
    /// What was found out about the files that it reads.
    pub detected: Vec<tutti_model::files::Detected>,
    /// It has no rows, because it or a step before it is disabled.
    pub is_skipped: bool,
}

#[derive(Serialize, TS)]
pub struct WrittenTable {
    pub connection: String,
    pub table: String,
    /// The step gives the table's rows, and not its input.
    pub is_output: bool,
}

/// What the arrows from a step carry.
#[derive(Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Gives {
    Rows,
    Stream,
    Files,
    Nothing,
}

#[derive(Serialize, TS)]
pub struct Analysis {
    pub steps: Vec<StepAnalysis>,
    pub problems: Vec<Problem>,
    /// The order that the steps' tables imply, beyond their arrows.
    pub implied: Vec<tutti_engine::plan::implied_order::ImpliedArrow>,
}

impl Api {
    pub fn list_steps(&self, ListSteps { platform }: ListSteps) -> Reply<Vec<StepInfo>> {
        let platform = platform.map(|name| name.parse::<Platform>()).transpose()?;
        let info = |entry: &registry::Entry| StepInfo {
            step_type: entry.info.step_type.into(),
            aliases: entry.aliases.iter().map(|&alias| alias.into()).collect(),
            label: entry.info.label.into(),
            summary: entry.summary().into(),
            keywords: entry.keywords.split(", ").map(str::to_owned).collect(),
            category: entry.info.category.into(),
            common: registry::COMMON.iter().position(|common| *common == entry.info.step_type),
            layer: entry.info.layer,
            icon: entry.info.icon.into(),
            platforms: Platform::ALL
                .iter()
                .filter(|platform| entry.runs_on(platform.dialect()))
                .map(|platform| platform.name().into())
                .collect(),
            inputs: InputCount { min: entry.info.inputs.0, max: entry.info.inputs.1 },
            output: entry.has_output,
            lists_files: entry.lists.are_its_rows(),
            reads_files: matches!(entry.lists, tutti_steps::Lists::Reads | tutti_steps::Lists::MayRead),
            is_incremental: entry.is_incremental,
            can_test: entry.can_test,
            schema: (*entry.schema).clone(),
            example: entry.example(),
        };
        Ok(registry::all()
            .iter()
            .filter(|entry| platform.is_none_or(|platform| entry.runs_on(platform.dialect())))
            .map(info)
            .collect())
    }

    pub fn new_step(&self, NewStep { job, step_type }: NewStep) -> Reply<Step> {
        let registry::Entry { info, new_settings, .. } = registry::find(&step_type)?;
        let id = names::unique(&info.label.to_lowercase().replace(' ', "_"), |id| {
            job.steps.iter().any(|step| step.id == id)
        });
        Ok(Step { id, step_type: info.step_type.into(), settings: new_settings(), ..Step::default() })
    }

    pub fn analyze(&self, WholeJob { job }: WholeJob) -> Reply<Analysis> {
        let analysis = analyze(&*self.project()?, &job, Purpose::Editing)?;
        let of_step = |step: &Step| {
            let (output, entry) = (analysis.outputs.get(&step.id), registry::find(&step.step_type).ok());
            let write_target = analysis.write_targets.get(&step.id);
            let select = match output.map(|rows| &rows.body) {
                Some(Body::Select(select)) if !step.from.is_empty() && write_target.is_none() => Some(select),
                _ => None,
            };
            let computed = select.map_or(&[][..], |select| &select.outputs);
            StepAnalysis {
                id: step.id.clone(),
                keys: output
                    .iter()
                    .flat_map(|rows| rows.columns.iter())
                    .filter(|column| column.key)
                    .map(|key| key.name.clone())
                    .collect(),
                marks: computed
                    .iter()
                    .filter_map(|output| Some((output.name.clone(), ColumnMark::of(&output.expr)?)))
                    .collect(),
                groups: select.filter(|select| select.is_grouped()).map(|select| {
                    let keys = computed.iter().filter(|output| select.group_by.contains(&output.expr));
                    keys.map(|output| output.name.clone()).collect()
                }),
                target: write_target.map(|own| WrittenTable {
                    connection: own.connection.clone().unwrap_or(job.connection.clone()),
                    table: own.table.name.to_string(),
                    is_output: output.is_some_and(|rows| matches!(rows.body, Body::Table { .. })),
                }),
                gives: match entry {
                    Some(entry) if !entry.has_output => Gives::Nothing,
                    Some(entry) if entry.lists.are_its_rows() => Gives::Files,
                    _ if analysis.streaming.contains(&step.id) => Gives::Stream,
                    _ => Gives::Rows,
                },
                detected: analysis.detected.get(&step.id).cloned().unwrap_or_default(),
                is_skipped: analysis.skipped.contains(&step.id),
                subtitle: entry.and_then(|entry| entry.subtitle(step)),
                columns: output.map(|rows| rows.columns.to_vec()).unwrap_or_default(),
                open: output.is_none_or(|rows| rows.open),
            }
        };
        Ok(Analysis {
            steps: job.steps.iter().map(of_step).collect(),
            problems: analysis.problems,
            implied: analysis.implied,
        })
    }

    /// Like `analyze`, but it reads whole files where a sample leaves doubt.
    pub fn check(&self, WholeJob { job }: WholeJob) -> Reply<Vec<Problem>> {
        let project = self.project()?;
        let problems = analyze(&project, &job, Purpose::Checking)?.problems;
        let of_logs = tutti_engine::tools::log_checks::log_problems(&project, &job, &Default::default());
        Ok(problems.into_iter().chain(of_logs).chain(refuse_unused_overrides(&project, &job).err()).collect())
    }

    pub fn step_sql(&self, StepOfJob { job, step }: StepOfJob) -> Reply<Sql> {
        Ok(Sql { sql: print_sql(&*self.project()?, &job, Some(&step), None)? })
    }

    pub fn job_sql(&self, JobSql { job, platform }: JobSql) -> Reply<Sql> {
        let platform = platform.map(|name| name.parse()).transpose()?;
        refuse_unused_overrides(&*self.project()?, &job)?;
        Ok(Sql { sql: print_sql(&*self.project()?, &job, None, platform).map_err(crate::ApiError::invalid)? })
    }
}
