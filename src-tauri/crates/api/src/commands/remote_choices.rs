//! The widgets whose choices are in a connection. They ask it briefly, and else offer what is stored.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde_json::Value;
use tutti_engine::project::Project;
use tutti_engine::tools::browse::{
    BrowseNode, CATALOG_END, NodeKind, all_tables, browse_connection, default_schema, describe_origin, list_trainings,
};
use tutti_model::{Cancel, Job, Problem, Step, TableName, Variables, names};
use tutti_sql::extraction::{CONDITION_SLOT, Origin};

use super::choices::{Choice, ChoiceKind, choice};

const PATIENCE: Duration = Duration::from_secs(4);

pub struct Picker<'a> {
    pub project: &'a Project,
    pub job: &'a Job,
    pub step: &'a Step,
    pub variables: &'a Variables,
    /// The path of the setting, such as `tables[2].keys`.
    pub setting: &'a str,
}

/// No choices are better than a late answer or an error.
fn briefly<T: Default>(ask: impl FnOnce(&Cancel) -> Result<T, Problem>) -> T {
    let cancel = &Cancel::default();
    std::thread::scope(|scope| {
        let (_asking, ended) = mpsc::channel::<()>();
        scope.spawn(move || (ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout)).then(|| cancel.cancel()));
        ask(cancel).unwrap_or_default()
    })
}

impl Picker<'_> {
    fn text(&self, value: Option<&Value>) -> Option<String> {
        self.variables.expand_plain(value?.as_str()?).ok().filter(|text| !text.trim().is_empty())
    }

    fn setting(&self, key: &str) -> Option<String> {
        self.text(self.step.settings.get(key))
    }

    /// The step's, unless the widget is about the job's.
    fn connection(&self, widget: &str) -> String {
        let is_loop = tutti_steps::registry::is(self.step, "DELTA_LOOP");
        let own = if widget.starts_with("job_") {
            self.setting("target_connection").filter(|_| is_loop)
        } else {
            self.setting("connection")
        };
        own.unwrap_or(self.job.connection.clone())
    }

    /// The nodes of the catalog that the step has for a widget, or of one of its schemas.
    fn nodes(&self, widget: &str, schema: Option<String>) -> Vec<BrowseNode> {
        let catalog = self.setting(if widget.starts_with("job_") { "target_catalog" } else { "catalog" });
        let parts = catalog
            .filter(|_| !widget.ends_with("catalog"))
            .map(|catalog| [catalog].into_iter().chain(schema).collect());
        let path = parts.and_then(TableName::from_parts).map(|name| format!("{name}{CATALOG_END}"));
        briefly(|cancel| Ok(browse_connection(self.project, &self.connection(widget), path.as_deref(), cancel)?.nodes))
    }

    pub fn schemas(&self, widget: &str) -> Vec<Choice> {
        let kind = if widget.ends_with("catalog") { NodeKind::Catalog } else { NodeKind::Schema };
        self.nodes(widget, None)
            .into_iter()
            .filter(|node| node.kind == kind)
            .map(|schema| choice(ChoiceKind::Schema, schema.name))
            .collect()
    }

    pub fn tables(&self, widget: &str) -> Vec<Choice> {
        let connection = self.connection(widget);
        let usual = || briefly(|cancel| default_schema(self.project, &connection, cancel).map(Some));
        let schema = self.setting("schema").or_else(|| (widget == "schema_table").then(usual).flatten());
        let nodes = match self.setting("catalog").filter(|_| widget == "schema_table") {
            Some(_) => self.nodes(widget, schema.clone()),
            None => briefly(|cancel| all_tables(self.project, &connection, cancel)),
        };
        let is_in_schema = |path: &str| {
            let own = path.parse::<TableName>().ok().and_then(|name| name.schema);
            schema.as_ref().zip(own).is_none_or(|(wanted, own)| names::same_ignoring_case(wanted, &own))
        };
        let offered = nodes.into_iter().filter(|node| is_in_schema(&node.path)).map(|node| Choice {
            detail: (node.kind == NodeKind::View).then(|| "view".to_owned()),
            ..choice(ChoiceKind::Table, if widget == "schema_table" { node.name } else { node.path })
        });
        offered.collect()
    }

    /// The topics, or the models of the step's topic.
    pub fn trained(&self, widget: &str) -> Vec<Choice> {
        let topic = self.setting("topic").filter(|_| widget == "model");
        let trainings = briefly(|cancel| list_trainings(self.project, &self.job.connection, topic.as_deref(), cancel));
        if widget == "topic" {
            let topics: std::collections::BTreeSet<String> =
                trainings.into_iter().map(|training| training.topic).collect();
            return topics.into_iter().map(|topic| choice(ChoiceKind::Topic, topic)).collect();
        }
        let models = trainings.into_iter().take(usize::from(topic.is_some())).flat_map(|latest| latest.models);
        models.map(|model| Choice { detail: Some(model.algorithm), ..choice(ChoiceKind::Model, model.name) }).collect()
    }

    fn origin(&self) -> Option<Origin> {
        if let Some((index, _)) = self.setting.strip_prefix("tables[").and_then(|rest| rest.split_once(']')) {
            let name = self.text(self.step.settings.get("tables")?.get(index.parse::<usize>().ok()?)?.get("name"))?;
            return Some(Origin::Table(TableName {
                catalog: self.setting("catalog"),
                schema: self.setting("schema"),
                name,
            }));
        }
        let (mut variables, typed) = (
            self.variables.clone(),
            self.step.settings.get("sql").or(self.step.settings.get("soql")).and_then(Value::as_str),
        );
        variables.set("EXTRACT_CONDITION", CONDITION_SLOT);
        match ["source", "table", "collection", "object"].iter().find_map(|key| self.setting(key)) {
            Some(table) => table.parse().ok().map(Origin::Table),
            None => {
                let sql = variables.expand_sql(typed?).ok()?.text;
                Some(Origin::Query { sql: sql.trim_end().trim_end_matches(';').to_owned(), typed: typed?.to_owned() })
            }
        }
    }

    pub fn source_columns(&self) -> Vec<Choice> {
        let Some(origin) = self.origin() else { return Vec::new() };
        let columns =
            briefly(|cancel| Ok(describe_origin(self.project, &self.connection(""), &origin, cancel)?.columns));
        columns
            .iter()
            .map(|column| Choice { detail: column.shown_type(), ..choice(ChoiceKind::Column, &column.name) })
            .collect()
    }
}
