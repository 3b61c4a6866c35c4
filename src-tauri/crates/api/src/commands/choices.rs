//! What a setting's widget offers. The editor knows widgets, and never step types or SQL.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_engine::analysis::{Purpose, analyze, known_tables};
use tutti_model::variables::{self, built_in};
use tutti_model::{DataType, Job, Problem, names};
use tutti_sql::bind::reference;
use tutti_sql::{Source, TableKind, catalog};
use tutti_steps::references;

use super::remote_choices::Picker;
use crate::{Api, ConnectionInfo, Reply};

#[derive(Deserialize, TS)]
pub struct ChoicesRequest {
    pub job: Job,
    pub step: String,
    pub widget: String,
    /// Its path, such as `tables[2].keys`.
    #[serde(default)]
    #[ts(optional)]
    pub setting: Option<String>,
}

#[derive(Clone, Copy, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ChoiceKind {
    Column,
    Function,
    Variable,
    Input,
    Schema,
    Table,
    Type,
    Connection,
    Job,
    Step,
    Program,
    Topic,
    Model,
    Test,
    Metric,
}

#[derive(Serialize, TS)]
pub struct Choice {
    pub kind: ChoiceKind,
    /// The exact text to store or insert.
    pub value: String,
    pub label: String,
    /// A type, a signature or a value.
    pub detail: Option<String>,
    pub help: Option<String>,
    /// The input that a column comes from.
    pub group: Option<String>,
}

pub(super) fn choice(kind: ChoiceKind, value: impl Into<String>) -> Choice {
    let value = value.into();
    Choice { kind, label: value.clone(), value, detail: None, help: None, group: None }
}

fn columns(sources: &[Source], value: impl Fn(&Source, &str) -> String) -> Vec<Choice> {
    let all = sources.iter().flat_map(|source| source.relation.columns.iter().map(move |column| (source, column)));
    all.map(|(source, column)| Choice {
        value: value(source, &column.name),
        detail: column.data_type.map(String::from),
        group: Some(source.alias.to_string()),
        ..choice(ChoiceKind::Column, &column.name)
    })
    .collect()
}

/// For a setting that says when a row changed, the columns that are most likely to.
fn times_first(mut columns: Vec<Choice>, setting: &str) -> Vec<Choice> {
    if ["delta_column", "watermark", "as_of_column"].iter().any(|name| setting.ends_with(name)) {
        let has = |text: &str, parts: &[&str]| parts.iter().any(|part| text.to_lowercase().contains(part));
        let is_dated = |column: &Choice| column.detail.as_ref().is_some_and(|kind| has(kind, &["timestamp", "date"]));
        columns.sort_by_key(|column| (!is_dated(column), !has(&column.value, &["updat", "modif", "chang"])));
    }
    columns
}

impl Api {
    pub fn choices(&self, ChoicesRequest { job, step, widget, setting }: ChoicesRequest) -> Reply<Vec<Choice>> {
        let project = self.project()?;
        match widget.as_str() {
            "type" => {
                return Ok(DataType::EXAMPLES.into_iter().map(|example| choice(ChoiceKind::Type, example)).collect());
            }
            "connection" | "host" | "store" | "any_connection" | "web_connection" => {
                let fits = |known: &ConnectionInfo| match widget.as_str() {
                    "host" => known.kind == "ssh",
                    "web_connection" => known.kind == "https",
                    _ if known.kind == "https" => false,
                    "any_connection" => true,
                    "store" => known.has_folders,
                    _ => !known.is_store,
                };
                let offered = |known: ConnectionInfo| Choice {
                    detail: Some(known.kind),
                    ..choice(ChoiceKind::Connection, known.name)
                };
                return Ok(project.connections().list()?.into_iter().filter(fits).map(offered).collect());
            }
            "job" => {
                let others = project.store.jobs()?.into_iter().filter(|other| other.name != job.name);
                return Ok(others
                    .map(|other| Choice { help: other.description, ..choice(ChoiceKind::Job, other.name) })
                    .collect());
            }
            "control_test" => {
                let tests = project.store.catalogs()?.control_tests;
                let groups: indexmap::IndexSet<&str> =
                    tests.values().filter_map(|test| test.get("group")?.as_str()).collect();
                let groups = groups
                    .into_iter()
                    .map(|name| Choice { detail: Some("group".into()), ..choice(ChoiceKind::Test, name) });
                return Ok(groups.chain(tests.keys().map(|name| choice(ChoiceKind::Test, name))).collect());
            }
            "metric" => {
                let all: indexmap::IndexMap<_, _> =
                    tutti_steps::built_in_metrics().into_iter().chain(project.store.catalogs()?.metrics).collect();
                let help = |metric: &tutti_model::Settings| Some(metric.get("description")?.as_str()?.to_owned());
                return Ok(all
                    .iter()
                    .map(|(name, metric)| Choice { help: help(metric), ..choice(ChoiceKind::Metric, name) })
                    .collect());
            }
            "follower" => {
                let followers = job.steps.iter().filter(|other| other.after.contains(&step));
                return Ok(followers.map(|other| choice(ChoiceKind::Step, &other.id)).collect());
            }
            "interpreter" => {
                let usual = [
                    "bash -e -o pipefail",
                    "bash -euo pipefail",
                    "bash",
                    "sh",
                    "python3",
                    "perl",
                    "powershell",
                    "pwsh",
                    "cmd",
                ];
                return Ok(usual.into_iter().map(|program| choice(ChoiceKind::Program, program)).collect());
            }
            _ => {}
        }
        let (analysis, step) = (analyze(&project, &job, Purpose::Editing)?, &job.steps[job.position(&step)?]);
        let (inputs, bare) = (analysis.inputs(step), |_: &Source, name: &str| name.to_owned());
        let picker = Picker {
            project: &project,
            job: &job,
            step,
            variables: &analysis.variables,
            setting: setting.as_deref().unwrap_or_default(),
        };
        let is_per_item = picker.setting.starts_with("actions[");
        let declared = step
            .settings
            .get("declarations")
            .and_then(|names| names.as_object())
            .into_iter()
            .flat_map(|names| names.keys());
        let later = declared.map(String::as_str).chain(["ITEM"]).filter(|_| is_per_item);
        let later = later.chain(analysis.variables.pending().iter().map(String::as_str));
        let unsaved = built_in::SAVED.iter().map(|(_, name)| *name);
        let unset = later
            .chain(unsaved)
            .filter(|name| analysis.variables.get(name).is_none())
            .map(|name| (name, "no value yet"));
        let variables = unset.chain(analysis.variables.iter()).map(|(name, value)| Choice {
            detail: Some(if variables::is_secret(name) { "secret" } else { value }.into()),
            ..choice(ChoiceKind::Variable, format!("${name}"))
        });
        Ok(match widget.as_str() {
            "schema" | "job_schema" | "catalog" | "job_catalog" => picker.schemas(&widget),
            "schema_table" | "job_table" => picker.tables(&widget),
            "table" if references::connection(step).is_some() => picker.tables(&widget),
            "table" | "view" => {
                let tables = known_tables(&project, &job)?.into_iter();
                let tables = tables.filter(|(_, kind)| (*kind == TableKind::View) == (widget == "view"));
                tables.map(|(name, _)| choice(ChoiceKind::Table, name.to_string())).collect()
            }
            "topic" | "model" => picker.trained(&widget),
            "source_column" => times_first(picker.source_columns(), picker.setting),
            "statements" | "script" | "value" => variables.collect(),
            "native_sql" => {
                let own: &[&str] = match picker.setting.rsplit('.').next() {
                    Some("sql") => &["$EXTRACT_CONDITION"],
                    Some("watermark_sql") => &["$COLUMN", "$TARGET"],
                    Some("load_command") => &["$TARGET", "$STAGE", "$COLUMNS"],
                    _ => &[],
                };
                own.iter().map(|name| choice(ChoiceKind::Variable, *name)).chain(variables).collect()
            }
            "input" => inputs.iter().map(|input| choice(ChoiceKind::Input, &*input.alias)).collect(),
            // Their choices come from `json_tree`.
            "json_array" | "json_fields" => Vec::new(),
            "own_column" if !tutti_steps::registry::find(&step.step_type)?.has_output => picker.source_columns(),
            "own_column" => columns(analysis.outputs.get(&step.id).map(|own| own.aliased(&step.id)).as_slice(), bare),
            "column" | "mapping" => {
                let mut seen = std::collections::HashSet::new();
                let distinct = columns(&inputs, bare).into_iter().filter(|column| seen.insert(column.value.clone()));
                times_first(distinct.collect(), picker.setting)
            }
            "expression" | "sql" => {
                let is_qualified = inputs.len() > 1 && widget == "expression";
                let named = inputs
                    .iter()
                    .filter(|_| widget == "sql")
                    .map(|input| choice(ChoiceKind::Input, format!("${}", input.alias)));
                let functions = catalog::functions().map(|function| Choice {
                    detail: Some(function.signature.into()),
                    help: Some(format!("{} Example: {}", function.help, function.example.0)),
                    ..choice(ChoiceKind::Function, function.name)
                });
                let columns = columns(&inputs, |source, name| reference(is_qualified.then_some(&source.alias), name));
                columns.into_iter().chain(named).chain(functions).chain(variables).collect()
            }
            other => return Err(Problem::error(format!("There is no widget {}.", names::show(other))).into()),
        })
    }
}
