use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::ml::{Action, Training};
use tutti_model::{Problem, Settings, Step, names};
use tutti_sql::Relation;

use super::predictor::Predictor;
use super::trainer::Trainer;
use super::{Engineered, catalog, features, latest, learning};
use crate::step::StepType;
use crate::{Binder, Bound, Done, Info, Lifetime, StepContext};

const MOST_ACTIONS: usize = 200;

/// Adds feature columns with MLlib transforms.
///
/// If the step feeds a Trainer, the fitted transforms are saved with the Trainer's topic. If it feeds only a Predictor,
/// the saved transforms are reused. A NULL input gives a NULL output. See
/// [Machine learning](spark.md#machine-learning).
#[derive(Deserialize, JsonSchema)]
pub struct Engineer {
    /// The transforms, in order. A transform can read the output of an earlier transform.
    actions: Vec<OneAction>,
}

#[derive(Deserialize, JsonSchema)]
struct OneAction {
    /// The transform to apply.
    #[schemars(schema_with = "catalog::transform_names")]
    transform: String,
    /// The input column. A transform that works on vectors accepts several columns and combines them into one vector.
    #[schemars(extend("x-widget" = "own_column"))]
    input: Vec<String>,
    /// The new column's name.
    output: String,
    /// The transform's parameters.
    #[serde(default)]
    #[schemars(title = "Parameters", schema_with = "catalog::transform_params")]
    params: Settings,
}

/// Applies one MLlib transform to several columns.
///
/// With one output per input, each column is fitted separately. With a single output, the columns are combined into one
/// vector. Otherwise the step works like a Feature engineer.
#[derive(Deserialize, JsonSchema)]
pub struct PolyEngineer {
    /// The transform to apply.
    #[schemars(schema_with = "catalog::transform_names")]
    transform: String,
    /// The input columns.
    #[schemars(extend("x-widget" = "column"))]
    inputs: Vec<String>,
    /// The new columns' names: one per input, or a single name for all inputs. If not set, each name combines the
    /// input's name and the transform's name.
    #[serde(default)]
    #[schemars(extend("x-unset" = "Named after the input and the transform"))]
    outputs: Vec<String>,
    /// The transform's parameters.
    #[serde(default)]
    #[schemars(title = "Parameters", schema_with = "catalog::transform_params")]
    params: Settings,
}

/// The training whose fits are to be used: that of the Predictors which the rows reach, unless they reach a Trainer.
fn scored_with(context: &StepContext) -> Result<Option<(Training, String)>, Problem> {
    let (later, variables) = (context.learning.later_steps(), context.variables.all());
    let of_type = |info: Info| later.iter().filter(move |step| crate::registry::is(step, info.step_type));
    let topic =
        |step: &Step| Some(variables.expand_plain(&tutti_model::yaml::scalar_text(step.settings.get("topic")?)?));
    let topics = of_type(Predictor::INFO).filter_map(topic).collect::<Result<indexmap::IndexSet<_>, _>>()?;
    match topics.first() {
        _ if of_type(Trainer::INFO).next().is_some() => Ok(None),
        Some(_) if topics.len() > 1 => Err(Problem::error(format!(
            "Its rows are scored with several topics, each of which has its own fitted transforms: {}.",
            names::show_all(topics.iter().map(String::as_str))
        ))
        .cure("Remove this step: a Predictor makes the features that its input lacks.")),
        topic => topic.map(|topic| latest(context.learning, topic)).transpose(),
    }
}

/// `place` gives the path of the setting that an action's problem is at.
fn bind(binder: &mut Binder, given: Vec<Action>, place: impl Fn(usize, &str) -> String) -> Bound {
    let input = binder.input().relation;
    let (mut rows, mut actions) = (input.clone(), Vec::new());
    if given.len() > MOST_ACTIONS {
        binder.report(
            "type",
            Problem::error(format!("The limit is {MOST_ACTIONS} transforms in a step.")).cure("Use several steps."),
        );
    }
    for (index, action) in given.into_iter().enumerate().take(MOST_ACTIONS) {
        let Some(output) = binder.column_name(&action.output) else { continue };
        let action = Action {
            inputs: binder.columns(&place(index, "input"), &rows.aliased("input"), &action.inputs),
            output,
            ..action
        };
        match features::check(&action, &rows) {
            Ok(added) => rows = Relation { columns: [&rows.columns[..], &[added]].concat().into(), ..rows },
            Err(mut problem) => {
                binder.report(&place(index, &problem.setting.take().unwrap_or("transform".into())), problem)
            }
        }
        actions.push(action);
    }
    learning((rows.columns.to_vec(), rows.open), "MLlib adds the features.", move |context| {
        let (trained, mut done) = (scored_with(context)?, Vec::new());
        // A fit reads the rows several times.
        let mut staged = context.queries.stage(&input, Lifetime::Step)?;
        for (number, action) in (1..).zip(&actions) {
            let mut feature = trained.as_ref().map_or(Ok(Engineered::unfitted(action)), |trained| {
                features::as_trained(context.learning, action, trained)
            })?;
            staged = feature.apply(
                context,
                &staged.rows,
                if number == actions.len() { Lifetime::Run } else { Lifetime::Step },
            )?;
            done.push(feature);
        }
        context.learning.note_features(done);
        Ok(Done { rows: staged.count, output: staged.rows })
    })
}

impl StepType for Engineer {
    const INFO: Info = super::info("FEATURE_ENGINEER", "Feature engineer", "wand-sparkles");
    const KEYWORDS: &str = "machine learning, encode, scale, mllib";
    const ALIASES: &[&str] = &["MLFEATUREENGINEER"];
    const SUBTITLE: &str = "actions";
    const NEEDS_MLLIB: bool = true;

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let action =
            |OneAction { transform, input, output, params }| Action { transform, inputs: input, output, params };
        bind(binder, self.actions.into_iter().map(action).collect(), |index, key| format!("actions[{index}].{key}"))
    }
}

impl StepType for PolyEngineer {
    const INFO: Info = super::info("POLY_FEATURE_ENGINEER", "Poly feature engineer", "layers");
    const KEYWORDS: &str = "machine learning, encode, scale, mllib";
    const ALIASES: &[&str] = &["MLPOLYFEATUREENGINEER"];
    const SUBTITLE: &str = "transform";
    const NEEDS_MLLIB: bool = true;

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let PolyEngineer { transform, inputs, outputs, params } = self;
        let action = |inputs: &[String], output: &str| Action {
            transform: transform.clone(),
            inputs: inputs.to_vec(),
            output: output.into(),
            params: params.clone(),
        };
        let actions = match &outputs[..] {
            [] => inputs.chunks(1).map(|input| action(input, &format!("{}_{transform}", input[0]))).collect(),
            [only] => vec![action(&inputs, only)],
            _ => inputs.chunks(1).zip(&outputs).map(|(input, output)| action(input, output)).collect(),
        };
        if outputs.len() > 1 && outputs.len() != inputs.len() {
            let problem = Problem::error(format!("There are {} inputs and {} outputs.", inputs.len(), outputs.len()));
            binder.report("outputs", problem.cure("Give one name for each input, or one for all."));
        }
        bind(binder, actions, |_, key| if key.ends_with("put") { format!("{key}s") } else { key.to_owned() })
    }
}
