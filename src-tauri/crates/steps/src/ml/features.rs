//! One action: what it needs of its input, and applying it to rows.

use tutti_model::files::join;
use tutti_model::ml::{Action, Operator, Param, Request, Training, Transformer};
use tutti_model::{Column, DataType, Problem, names};
use tutti_sql::Relation;

use super::catalog::{IMPUTER, Shape, Transform, find_transform};
use super::{Engineered, column_of, first_row, from, is_numeric, params, spark, vector, view};
use crate::{Learning, Lifetime, Staged, StepContext};

/// Every fit has these names, so that it can be used on any column.
const IN: &str = "tutti_in";
const OUT: &str = "tutti_out";
/// A vector is written out in full, zeros too.
const LONGEST_VECTOR: i32 = 65_536;

fn operator(action: &Action, transform: &Transform) -> Result<Operator, Problem> {
    let mut params = params::values(transform.parameters, &action.params)?;
    let is_too_long = |(name, value): &&(String, Param)| {
        ["numFeatures", "vocabSize"].contains(&name.as_str())
            && matches!(value, Param::Whole(size) if *size > LONGEST_VECTOR)
    };
    if params.iter().any(|param| is_too_long(&param)) {
        return Err(Problem::error(format!("A vector's limit is {LONGEST_VECTOR} numbers."))
            .cure("Ask for fewer.")
            .at("params"));
    }
    params.extend(
        [("inputCol", IN), ("outputCol", OUT)].map(|(name, column)| (name.to_owned(), Param::Text(column.into()))),
    );
    Ok(Operator { class: format!("feature.{}", transform.class), params })
}

/// The column that it adds, if it can be applied to these rows.
pub fn check(action: &Action, rows: &Relation) -> Result<Column, Problem> {
    let transform = find_transform(&action.transform)?;
    operator(action, transform)?;
    if names::find(&action.output, rows.names())?.is_some() {
        return Err(Problem::error(format!("There is already a column {}.", names::show(&action.output)))
            .cure("Choose a new name.")
            .at("output"));
    }
    let inputs: Vec<&Column> = action.inputs.iter().filter_map(|name| column_of(rows, name).ok()).collect();
    let (fits, wanted, cure): (fn(DataType) -> bool, _, _) = match transform.takes {
        Shape::Label => (|kind| kind != DataType::Binary, "text or a number", "Choose another column."),
        Shape::Text => (DataType::is_text, "text", "Cast it in an earlier step."),
        Shape::Words => (|kind| kind == DataType::Json, "a list of words", "Pass it through tokenizer first."),
        Shape::Number => (is_numeric, "a number", "Pass text through string_indexer first."),
        _ => (
            |kind| is_numeric(kind) || kind == DataType::Json,
            "numbers or vectors",
            "Pass text through string_indexer first.",
        ),
    };
    if let Some((name, kind)) =
        inputs.iter().find_map(|column| Some((&column.name, column.data_type.filter(|kind| !fits(*kind))?)))
    {
        return Err(Problem::error(format!(
            "{} takes {wanted}, and the column {} is {kind}.",
            transform.name,
            names::show(name)
        ))
        .cure(cure)
        .at("input"));
    }
    if action.inputs.len() > 1 && transform.takes != Shape::Vector {
        return Err(Problem::error(format!("{} takes one column.", transform.name))
            .cure("Give each column an output of its own.")
            .at("input"));
    }
    let is_one_number = matches!(inputs[..], [only] if only.data_type != Some(DataType::Json));
    let is_number = transform.gives == Shape::Number || (transform.gives == Shape::Alike && is_one_number);
    Ok(Column::new(&action.output, if is_number { DataType::Double } else { DataType::Json }))
}

/// Where a training keeps the fit of its action at this position.
pub fn fit_path(folder: &str, position: usize) -> String {
    join(folder, &format!("feature{position}"))
}

/// The action as a topic's training has applied it.
pub fn as_trained(
    learning: &dyn Learning,
    action: &Action,
    (training, folder): &(Training, String),
) -> Result<Engineered, Problem> {
    let is_it = |trained: &Action| {
        names::same_ignoring_case(&trained.output, &action.output) && trained.transform == action.transform
    };
    let (position, class) = (training.actions.iter().rposition(is_it), find_transform(&action.transform)?.model);
    let model = match (class, position) {
        (Some(class), Some(position)) => Some(
            learning.learn(Request::Load { class: &format!("feature.{class}"), path: &fit_path(folder, position) })?,
        ),
        (Some(_), None) => {
            let cause = format!(
                "The topic {} was trained without a {} for {}.",
                names::show(&training.topic),
                action.transform,
                names::show(&action.output)
            );
            return Err(
                Problem::error(cause).cure("Give the action the transform and the output that it had in training.")
            );
        }
        (None, _) => None,
    };
    let params = position.map_or(&action.params, |position| &training.actions[position].params).clone();
    Ok(Engineered { action: Action { params, ..action.clone() }, model, version: Some(training.version.clone()) })
}

impl Engineered {
    pub(super) fn unfitted(action: &Action) -> Engineered {
        Engineered { action: action.clone(), model: None, version: None }
    }

    /// The rows with the new column, which is NULL where the input is. It is fitted to them unless it has been.
    pub(super) fn apply(
        &mut self,
        context: &StepContext,
        rows: &Relation,
        lifetime: Lifetime,
    ) -> Result<Staged, Problem> {
        let about = format!("{} for {}", self.action.transform, names::show(&self.action.output));
        self.rows(context, rows)
            .and_then(|rows| context.queries.stage(&rows, lifetime))
            .map_err(|problem| problem.about(about))
    }

    fn rows(&mut self, context: &StepContext, rows: &Relation) -> Result<Relation, Problem> {
        let (action, source) = (&self.action, from(context.queries, rows)?);
        let (transform, added) = (find_transform(&action.transform)?, check(action, rows)?);
        let first = spark().quote(&column_of(rows, action.inputs.first().map_or("", String::as_str))?.name);
        let (value, is_missing) = match transform.takes {
            Shape::Label | Shape::Text => (format!("CAST({first} AS STRING)"), format!("{first} IS NULL")),
            Shape::Words => {
                (format!("from_json({first}, 'ARRAY<STRING>', map('mode', 'FAILFAST'))"), format!("{first} IS NULL"))
            }
            Shape::Number if transform.name == IMPUTER => (format!("CAST({first} AS DOUBLE)"), "false".into()),
            Shape::Number => (format!("CAST({first} AS DOUBLE)"), vector(rows, &action.inputs)?.1),
            _ => vector(rows, &action.inputs)?,
        };
        let (own, name) = (tutti_sql::Vendor::SPARK.quote_all(rows.names()), spark().quote(&added.name));
        let computed = if transform.class.is_empty() {
            format!("SELECT {own}, to_json({value}) AS {name} FROM {source} WHERE NOT {is_missing}")
        } else {
            let vectors = Vec::from_iter((transform.takes == Shape::Vector).then(|| IN.to_owned()));
            let given = context.learning.learn(Request::View {
                sql: &format!("SELECT {own}, {value} AS {IN} FROM {source} WHERE NOT {is_missing}"),
                vectors: &vectors,
            })?;
            let operator = operator(action, transform)?;
            if transform.model.is_some() && self.model.is_none() {
                if first_row(context.queries, &format!("SELECT 1 FROM {given} WHERE {IN} IS NOT NULL LIMIT 1"))?
                    .is_empty()
                {
                    return Err(Problem::error("There is no value to fit the transform to.")
                        .cure("Give it rows in which its input is not NULL."));
                }
                self.model = Some(context.learning.learn(Request::Fit { estimator: &operator, view: &given })?);
            }
            let transformer = self.model.clone().map_or(Transformer::Plain(operator), Transformer::Fitted);
            let arrays: &[&str] = if matches!(transform.gives, Shape::Vector | Shape::Alike) { &[OUT] } else { &[] };
            let result = match (added.data_type, transform.gives) {
                (Some(DataType::Json), _) => format!("to_json({OUT})"),
                (_, Shape::Alike) => format!("{OUT}[0]"),
                // Without MLlib's notes on the column, a later step treats it as it would after a table.
                _ => format!("{OUT} + 0"),
            };
            format!(
                "SELECT {own}, {result} AS {name} FROM {}",
                context.learning.learn(Request::Transform { transformer: &transformer, view: &given, arrays })?
            )
        };
        let sql = format!("{computed} UNION ALL SELECT {own}, NULL FROM {source} WHERE {is_missing}");
        view(context.learning, &sql, [&rows.columns[..], &[added]].concat())
    }
}
