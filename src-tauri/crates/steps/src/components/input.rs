use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::{DataType, Problem, Step, names};
use tutti_sql::{Expr, Output, Relation, Select, Source, convert};

use crate::binder::broken;
use crate::conform::Findings;
use crate::step::StepType;
use crate::{Binder, Bound, Info, registry};

/// Receives the rows that another job passes to a component.
///
/// A job that has one or more Input steps and ends in one step is a [component](modelling.md#components). Columns that
/// are not listed here pass through unchanged.
#[derive(Deserialize, JsonSchema)]
pub struct Input {
    /// The columns that the component needs.
    #[serde(default)]
    columns: Vec<Needed>,
}

#[derive(Deserialize, JsonSchema)]
struct Needed {
    /// The column's name.
    name: String,
    /// The column's type. The run fails if casting to this type would change a value.
    #[serde(rename = "type")]
    #[schemars(extend("x-widget" = "type", "x-unset" = "Any"))]
    data_type: Option<String>,
}

impl StepType for Input {
    const INFO: Info = super::info("INPUT", "Input", "log-in", (0, Some(0)));
    const KEYWORDS: &str = "component, parameter, mapping input, reusable";
    const SUBTITLE: &str = "columns";

    fn bind(self, binder: &mut Binder) -> Bound {
        if binder.catalog.is_live() {
            let problem = Problem::error("An Input step has rows only where its job is used as a component.");
            let cure = "Preview or run a job that uses it, or give it rows in a test.";
            binder.problems.push(problem.cure(cure).in_step(binder.step));
        }
        let output = |(name, data_type): (String, Option<DataType>)| {
            Output::new(name, data_type.map_or_else(broken, Expr::null))
        };
        let outputs = Vec::from_iter(self.needed(binder).into_iter().map(output));
        if outputs.is_empty() {
            return Bound::unknown();
        }
        Select { outputs, ..Select::default() }.filter(Expr::boolean(false)).finish().into()
    }
}

impl Input {
    pub(super) fn of(step: &Step) -> Option<Input> {
        let settings = Findings::default().object(&registry::find(&step.step_type).ok()?.schema, &step.settings, "");
        serde_json::from_value(settings.into()).ok()
    }

    pub(super) fn needed(&self, binder: &mut Binder) -> Vec<(String, Option<DataType>)> {
        let needed = |(index, column): (usize, &Needed)| {
            Some((
                binder.column_name(&column.name)?,
                binder.data_type(&format!("columns[{index}].type"), &column.data_type),
            ))
        };
        self.columns.iter().enumerate().filter_map(needed).collect()
    }
}

/// A Component step's input, with the `needed` columns of the Input step `id` under their names and in their types.
pub(super) fn fitted(
    binder: &mut Binder,
    (id, needed): (&str, &[(String, Option<DataType>)]),
    given: &Source,
    mapping: &IndexMap<String, String>,
) -> Relation {
    let (mut outputs, mut taken) = (given.outputs(), Vec::new());
    for (name, data_type) in needed {
        let find = |key: &str| mapping.iter().find(|(own, _)| names::same_ignoring_case(own, key));
        let (setting, source) = find(&format!("{id}.{name}"))
            .or(find(name))
            .map_or(("mapping".into(), name), |(key, source)| (format!("mapping.{key}"), source));
        let earlier = binder.problems.len();
        let source = binder.column(&setting, given, source);
        for problem in binder.problems[earlier..].iter_mut().filter(|problem| problem.is_error()) {
            *problem = problem.clone().about(format_args!("The component needs {}", names::show(name)));
        }
        let value = source.as_ref().map_or_else(broken, |source| given.column(source));
        let stored = data_type.map_or(Ok(value.clone()), |to| convert::store(value, to, binder.place(name)));
        let output = Output::new(name, binder.ok(&setting, stored).unwrap_or_else(broken));
        let position = given.relation.names().position(|own| Some(own) == source.as_deref());
        match position.filter(|position| !taken.contains(position)) {
            Some(position) => outputs[position] = output,
            None => outputs.push(output),
        }
        taken.extend(position);
    }
    for (name, _) in needed {
        let is_named = |output: &Output| names::same_ignoring_case(&output.name, name);
        let passed = outputs
            .iter()
            .enumerate()
            .position(|(at, output)| is_named(output) && at < given.relation.columns.len() && !taken.contains(&at));
        if let Some(passed) = passed.filter(|_| outputs.iter().filter(|output| is_named(output)).count() > 1) {
            let cause =
                format!("The input has a column {} of its own, which this mapping would replace.", names::show(name));
            let cure = "Rename or remove that column in a step before this one.";
            binder.report(&format!("mapping.{name}"), Problem::error(cause).cure(cure));
            outputs[passed].name = format!("{name} of the input");
        }
    }
    Relation { open: given.relation.open, ..given.select(outputs).finish() }
}
