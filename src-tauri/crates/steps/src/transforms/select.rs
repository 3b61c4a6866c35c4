use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tutti_model::Settings;
use tutti_sql::{Output, Source};

use crate::step::StepType;
use crate::{Binder, Bound, Info};

/// Chooses, renames, reorders and casts columns.
#[derive(Deserialize, JsonSchema)]
pub struct SelectStep {
    /// The output's columns, in order. If not set, the output has all of the input's columns.
    #[serde(default)]
    #[schemars(extend("x-widget" = "selected_columns"))]
    columns: Vec<Selected>,
}

#[derive(Deserialize, JsonSchema)]
struct Selected {
    /// A column of the input.
    #[schemars(extend("x-widget" = "column"))]
    column: String,
    /// The column's name in the output.
    #[schemars(extend("x-unset" = "The same"))]
    name: Option<String>,
    /// The type to cast the column to.
    #[serde(rename = "type")]
    #[schemars(extend("x-widget" = "type", "x-unset" = "The same"))]
    data_type: Option<String>,
}

impl StepType for SelectStep {
    const INFO: Info = super::info("SELECT", "Select", "columns-3", super::ONE_INPUT);
    const KEYWORDS: &str = "rename, cast, convert, type, choose, drop, remove, reorder, columns";
    const SUBTITLE: &str = "columns";

    fn complete(settings: &mut Settings, inputs: &[Source]) {
        let known = inputs.first().map(|input| &input.relation).filter(|rows| !rows.columns.is_empty());
        if let Some(rows) = known.filter(|_| settings.is_empty()) {
            settings.insert("columns".into(), rows.names().map(|name| json!({"column": name})).collect());
        }
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let (input, mut outputs) = (binder.input(), Vec::new());
        for (index, selected) in self.columns.iter().enumerate() {
            let at = |key: &str| format!("columns[{index}].{key}");
            let Some(column) = binder.column(&at("column"), &input, &selected.column) else { continue };
            let name = selected.name.as_ref().and_then(|name| binder.column_name(name)).unwrap_or(column.clone());
            let declared = binder.data_type(&at("type"), &selected.data_type);
            outputs.push(Output::new(&name, binder.cast(&at("type"), &name, input.column(&column), declared)));
        }
        input.select(outputs).finish().into()
    }
}
