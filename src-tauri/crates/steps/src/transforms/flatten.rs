use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tutti_model::{DataType, Problem, Settings};
use tutti_sql::{Flattening, JsonField, JsonPath, PathPart, Relation, Source, Wanted};

use crate::step::StepType;
use crate::{Binder, Bound, Info};

/// Extracts columns from JSON, and expands an array into one row per element.
///
/// The input's other columns pass through. Numbers keep every digit, and a value that does not fit its type fails the
/// step. A missing value or a JSON null becomes NULL. See [Nested data](modelling.md#nested-data).
#[derive(Deserialize, JsonSchema)]
pub struct Flatten {
    /// A JSON column, or a text column that contains JSON.
    #[schemars(extend("x-widget" = "column"))]
    column: String,
    /// The path of an array to expand into one row per element. $ is the column's whole value.
    #[schemars(title = "Array to expand", extend("x-widget" = "json_array", "x-example" = "$.items", "x-unset" = "None: no rows are added"))]
    expand: Option<String>,
    /// The columns to extract from each element, or from the whole value if no array is expanded.
    #[serde(default)]
    #[schemars(extend("x-widget" = "json_fields"))]
    columns: Vec<Field>,
    /// A column for the element's position, from 1.
    #[schemars(extend("x-example" = "line", "x-unset" = "None"))]
    index_column: Option<String>,
    /// Keep a row whose array is empty or missing, with NULL in the extracted columns.
    #[serde(default = "crate::step::yes")]
    #[schemars(title = "Keep rows with no elements")]
    keep_empty: bool,
    /// Keep the original column in the output.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    keep_column: bool,
    /// Split plain text at this separator, instead of expanding a JSON array. Each extracted column then gets the
    /// element.
    #[schemars(title = "Split text at", extend("x-advanced" = true, "x-example" = ","))]
    split: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Field {
    /// The column's name.
    name: String,
    /// The JSON path of the value. $ is the element itself.
    #[schemars(extend("x-example" = "$.price.amount", "x-unset" = "The key that has the column's name"))]
    path: Option<String>,
    /// The column's type. Read an object or an array as JSON or as text.
    #[serde(rename = "type")]
    #[schemars(extend("x-widget" = "type", "x-unset" = "VARCHAR"))]
    data_type: Option<String>,
}

impl StepType for Flatten {
    const INFO: Info = super::info("FLATTEN", "Flatten", "list-tree", super::ONE_INPUT);
    const KEYWORDS: &str = "json, nested, unnest, explode, array, parse, split to rows, document";
    const SUBTITLE: &str = "column";

    fn complete(settings: &mut Settings, inputs: &[Source]) {
        let columns = inputs.iter().flat_map(|input| input.relation.columns.iter());
        if let Some(first) = columns.into_iter().find(|column| column.data_type == Some(DataType::Json)) {
            settings.entry("column").or_insert(json!(first.name));
        }
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let (input, flattening) = (binder.input(), self.flattening(binder));
        let Some(column) = binder.column("column", &input, &self.column) else { return Bound::unknown() };
        let mut passed = input.outputs();
        passed.retain(|output| output.name != column || self.keep_column);
        if flattening.wanted.is_empty() {
            binder.report(
                "columns",
                Problem::error("No field of the JSON is chosen.").cure("Tick a field, or add a column with its path."),
            );
            return Relation { open: true, ..input.select_all().finish() }.into();
        }
        let rows = binder.ok("column", flattening.apply(input.select(passed), input.column(&column), binder.step));
        rows.map_or_else(Bound::unknown, |rows| Relation { open: input.relation.open, ..rows }.into())
    }
}

impl Flatten {
    fn flattening(&self, binder: &mut Binder) -> Flattening {
        let array = binder.optional_text("expand", &self.expand);
        let array = array.and_then(|text| binder.ok("expand", JsonPath::of_array(text.trim())));
        let separator = binder.optional_text("split", &self.split);
        if array.is_some() && separator.is_some() {
            binder.report("split", Problem::error("Only one of expand and split can be set."));
        }
        let index = self.index_column.as_ref().and_then(|name| binder.column_name(name));
        if index.is_some() && self.expand.is_none() && separator.is_none() {
            binder.report(
                "index_column",
                Problem::error(
                    "The setting index_column numbers an array's elements, and there are no elements to number.",
                )
                .cure("Set expand."),
            );
        }
        let mut wanted = Vec::from_iter(index.map(|name| Wanted { name, field: None }));
        for (index, Field { name, path, data_type }) in self.columns.iter().enumerate() {
            let at = |key: &str| format!("columns[{index}].{key}");
            let name = binder.column_name(name).unwrap_or_else(|| format!("column{}", index + 1));
            let path = binder
                .optional_text(&at("path"), path)
                .and_then(|text| binder.ok(&at("path"), text.trim().parse::<JsonPath>()));
            if separator.is_some() && path.as_ref().is_some_and(|path| !path.0.is_empty()) {
                binder.report(
                    &at("path"),
                    Problem::error("A part of a split text is not JSON, so it has no paths.")
                        .cure("Leave the path out."),
                );
            }
            let path = path.unwrap_or_else(|| JsonPath(vec![PathPart::Key(name.clone())]));
            let data_type = binder.data_type(&at("type"), data_type).unwrap_or(DataType::TEXT);
            wanted.push(Wanted { name, field: Some(JsonField { path, data_type }) });
        }
        Flattening { array, separator, keeps_empty: self.keep_empty, wanted }
    }
}
