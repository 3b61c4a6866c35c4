//! Lists of output columns, which several steps have.

use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::{DataType, names};
use tutti_sql::bind::{Scope, marked_aggregate};
use tutti_sql::{Output, Relation, Source};

use crate::Binder;
use crate::binder::broken;

#[derive(Deserialize, JsonSchema)]
pub struct OutputColumn {
    /// The column's name.
    name: String,
    /// The SQL expression that computes the column.
    #[schemars(title = "Expression", extend("x-widget" = "expression"))]
    expr: String,
    /// A type to cast the column to. If not set, the type is inferred.
    #[serde(rename = "type")]
    #[schemars(extend("x-widget" = "type", "x-unset" = "Inferred"))]
    data_type: Option<String>,
    /// Treat the expression as an aggregate. Set this for a platform's own aggregate function that Tutti does not
    /// recognise.
    #[serde(default)]
    aggregate: bool,
}

/// One output for each column, in order. A later one can use an earlier one's name, unless an input has that name.
pub fn bind(binder: &mut Binder, columns: &[OutputColumn], sources: &[Source]) -> Vec<Output> {
    let mut outputs = Vec::with_capacity(columns.len());
    for (index, column) in columns.iter().enumerate() {
        let at = |key: &str| format!("columns[{index}].{key}");
        let name = binder.column_name(&column.name).unwrap_or_else(|| format!("column{}", index + 1));
        let value = binder.expression(&at("expr"), &name, &Scope::of(sources).with_outputs(&outputs), &column.expr);
        let is_marked = column.aggregate && value != broken();
        let marked = is_marked.then(|| binder.ok(&at("aggregate"), marked_aggregate(&value))).flatten();
        let value = marked.unwrap_or(value);
        let declared = binder.data_type(&at("type"), &column.data_type);
        let value = binder.cast(&at("type"), &name, value, declared);
        outputs.push(Output::new(name, value));
    }
    outputs
}

/// Puts an output in the place of the one that has its name, or else at the end.
pub fn replace_or_add(outputs: &mut Vec<Output>, replaceable: &mut Vec<usize>, output: Output) {
    let found = names::find(&output.name, replaceable.iter().map(|index| outputs[*index].name.as_str()));
    match found.ok().flatten() {
        Some(position) => outputs[replaceable.remove(position)] = output,
        None => outputs.push(output),
    }
}

/// The rows with some columns cast. Each entry of `declared` is a setting's path, a column and its type.
pub fn with_types(binder: &mut Binder, rows: &Source, declared: &[(String, String, DataType)]) -> Relation {
    let mut outputs = rows.outputs();
    for (setting, name, to) in declared {
        let Some(name) = binder.column(&format!("{setting}.name"), rows, name) else { continue };
        if let Some(output) = outputs.iter_mut().find(|output| output.name == name) {
            output.expr = binder.cast(&format!("{setting}.type"), &name, output.expr.clone(), Some(*to));
        }
    }
    if outputs == rows.outputs() {
        rows.relation.clone()
    } else {
        Relation { open: rows.relation.open, ..rows.select(outputs).finish() }
    }
}
