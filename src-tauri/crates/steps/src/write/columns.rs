//! Columns that a table's input gains and loses.

use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::{DataType, Problem, names};
use tutti_sql::{Expr, Output, TableColumn};

use super::TableWrite;
use crate::{Queries, StepContext};

/// How a step treats its table's columns.
#[derive(Clone, Default)]
pub struct Rules {
    /// Columns are added, and types widen.
    pub follows: bool,
    pub on_missing: Option<OnMissingColumn>,
    /// All rows go.
    pub replaces: bool,
    /// The run is a full refresh, too.
    pub refreshes: bool,
    /// A column becomes text rather than refuse a value.
    pub takes_anything: bool,
    /// Columns that are the step's own or that it declares, and so never missing.
    pub own: Vec<String>,
    /// The columns that identify a row, if the step has such.
    pub keys: Vec<String>,
    /// The table's, if the step is not bound on it.
    pub connection: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnMissingColumn {
    /// The step fails, and the error names the column.
    Fail,
    /// The column stays. Existing rows keep their values, and new rows get no value.
    Keep,
    /// The column is dropped from the table.
    Drop,
}

/// The same, where a column cannot be dropped.
#[derive(Clone, Copy, Default, PartialEq, serde::Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnMissing {
    /// The step fails, and the error names the column.
    #[default]
    Fail,
    /// The column stays. Existing rows keep their values, and new rows get no value.
    Keep,
}

impl From<OnMissing> for Option<OnMissingColumn> {
    fn from(choice: OnMissing) -> Self {
        Some(if choice == OnMissing::Fail { OnMissingColumn::Fail } else { OnMissingColumn::Keep })
    }
}

impl Rules {
    pub(super) fn is_own(&self, name: &str) -> bool {
        self.own.iter().any(|own| names::same_ignoring_case(own, name))
    }
}

impl TableWrite {
    /// Gives the output its column's name, and the table that column if it may gain one.
    pub(super) fn add_output(&mut self, Output { name, expr }: Output) {
        let name = match names::find(&name, self.table.names()) {
            Ok(Some(index)) => self.table.columns[index].name.clone(),
            Ok(None) if self.rules.follows => {
                self.table.columns.push(self.dialect.new_column(&name, expr.data_type.unwrap_or(DataType::TEXT)));
                name
            }
            _ => name,
        };
        self.outputs.push(Output { name, expr });
    }

    /// Deals with the columns that the step used to fill. With no record of those, it goes by how the table looks.
    pub(super) fn settle_missing(&mut self, context: &StepContext, has_record: bool) -> Result<(), Problem> {
        let is_missing = |column: &&TableColumn| {
            let is_the_tables = column.flags.has_default || column.flags.identity || column.flags.generated;
            self.outputs.iter().all(|output| output.name != column.name)
                && !self.rules.is_own(&column.name)
                && if has_record { self.record.columns.contains_key(&column.name) } else { !is_the_tables }
        };
        let mut missing = Vec::from_iter(self.old.columns.iter().filter(is_missing).map(|column| column.name.clone()));
        let added = Vec::from_iter(
            self.table.names().filter(|name| self.old.column(name).is_none() && !self.rules.is_own(name)),
        );
        let is_refreshed = self.rules.refreshes && self.rules.follows;
        if !has_record && !is_refreshed && self.rules.on_missing != Some(OnMissingColumn::Drop) {
            // Others may fill such a column. But one with values, beside one that is new, has most likely been renamed.
            let mut filled = Vec::new();
            for name in missing.into_iter().filter(|_| !added.is_empty()) {
                filled.extend(self.has_values(context.queries, &name)?.then_some(name));
            }
            missing = filled;
        }
        let shown = names::show_all(missing.iter().map(String::as_str));
        match self.rules.on_missing {
            _ if missing.is_empty() => {}
            Some(OnMissingColumn::Keep) => {}
            Some(OnMissingColumn::Drop) => self.table.columns.retain(|column| !missing.contains(&column.name)),
            _ if is_refreshed => self.table.columns.retain(|column| !missing.contains(&column.name)),
            None if self.rules.replaces => context.log.warn(format!(
                "The input no longer has {shown}, so {} has no values there. Set on_missing_column to keep or drop.",
                self.table.name
            )),
            _ => {
                let new = if added.is_empty() {
                    String::new()
                } else {
                    format!(" New in the input: {}.", names::show_all(added))
                };
                let cause = format!(
                    "The input no longer has the column {shown} of {}.{new} Nothing was written.",
                    self.table.name
                );
                let cure = "If it was renamed, map the new name to the old one. Otherwise set on_missing_column to keep or drop.";
                return Err(Problem::error(cause)
                    .cure(cure)
                    .suggesting("on_missing_column", "keep")
                    .at("on_missing_column")
                    .outside());
            }
        }
        Ok(())
    }

    pub(super) fn has_values(&self, queries: &dyn Queries, column: &str) -> Result<bool, Problem> {
        let stored = self.old_rows().aliased("stored");
        super::has_row(queries, &stored, Expr::is_not_null(stored.column(column)))
    }

    /// What the write does to the table's columns, in words.
    pub(super) fn alterations(&self) -> Vec<String> {
        let altered = |column: &TableColumn| {
            let name = names::show(&column.name);
            match self.old.column(&column.name).map(|old| old.data_type.zip(column.data_type)) {
                None => Some(format!("The column {name} is added.")),
                Some(Some((old, new))) if old != new => Some(format!("The column {name} changes from {old} to {new}.")),
                Some(_) => None,
            }
        };
        let dropped = self.old.names().filter(|name| self.table.column(name).is_none());
        let dropped = dropped.map(|name| format!("The column {} is dropped.", names::show(name)));
        self.table.columns.iter().filter_map(altered).chain(dropped).filter(|_| self.old.exists()).collect()
    }
}
