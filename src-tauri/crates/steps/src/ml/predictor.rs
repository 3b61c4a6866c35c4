use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::ml::{Action, Request, Training, Transformer};
use tutti_model::{Column, DataType, Problem, names};
use tutti_sql::Relation;

use super::catalog::{Task, find_algorithm};
use super::trainer::model_path;
use super::{column_of, features, first_row, from, latest, learning, spark, vector, view};
use crate::conform::is_alike;
use crate::step::StepType;
use crate::{Binder, Bound, Done, Info, Lifetime, StepContext};

const VECTORS: [&str; 4] = ["features", "rawPrediction", "probability", "topicDistribution"];
const MOST_PARTS: u32 = 10_000;

/// Scores rows with the models from a topic's latest training.
///
/// The output has one row per input row and model, with the ID columns, `features`, `rawPrediction`, `probability`,
/// `topicDistribution`, `prediction`, `ml_model_name` and `ml_timestamp`. A result that the model does not produce is
/// NULL. All results are NULL for a row with a NULL feature. Features that the input lacks are computed as they were in
/// training. See [Machine learning](spark.md#machine-learning).
#[derive(Deserialize, JsonSchema)]
pub struct Predictor {
    /// The topic under which a Trainer saved the models, or the topic's folder.
    #[schemars(extend("x-widget" = "topic"))]
    topic: String,
    /// The models to use, by name. If not set, all of the topic's models are used.
    #[serde(default)]
    #[schemars(extend("x-widget" = "model", "x-unset" = "All"))]
    models: Vec<String>,
    /// The input columns to copy to the output.
    #[serde(default)]
    #[schemars(title = "IDs", extend("x-widget" = "column"))]
    ids: Vec<String>,
    /// The feature columns, in the same order as in training. If not set, the training's features are used.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column", "x-unset" = "As in training"))]
    features: Vec<String>,
    /// The name of an extra column that holds the predicted class as the label's original text.
    #[schemars(extend("x-unset" = "None"))]
    label_column: Option<String>,
    /// The number of files that the scored rows are written to.
    #[serde(default = "usual_parts")]
    #[schemars(extend("x-advanced" = true))]
    parts: u32,
}

fn usual_parts() -> u32 {
    4
}

/// The training's actions that make what the rows lack, in order.
fn lacking<'t>(training: &'t Training, rows: &Relation, features: &[String]) -> Vec<&'t Action> {
    let (mut wanted, mut actions) = (features.to_vec(), Vec::new());
    for action in training.actions.iter().rev().filter(|action| column_of(rows, &action.output).is_err()) {
        if wanted.extract_if(.., |name| names::same_ignoring_case(name, &action.output)).count() > 0 {
            wanted.extend(action.inputs.clone());
            actions.insert(0, action);
        }
    }
    actions
}

impl Predictor {
    /// The input with its features, and their names in the order of training.
    fn prepare(
        &self,
        context: &StepContext,
        input: &Relation,
        trained: &(Training, String),
    ) -> Result<(Relation, Vec<String>), Problem> {
        let training = &trained.0;
        if context
            .learning
            .earlier_features()
            .iter()
            .any(|feature| feature.version.as_ref().is_some_and(|version| *version != training.version))
        {
            return Err(Problem::error("The topic has been trained again since the features were made.")
                .cure("Have the Feature engineer wait for the Trainer, and run again."));
        }
        let is_known = |name: &String| training.features.iter().any(|known| names::same_ignoring_case(known, name));
        let are_those = self.features.is_empty()
            || (self.features.len() == training.features.len() && self.features.iter().all(is_known));
        let (features, mut rows) = (
            if are_those { &training.features } else { &self.features },
            context.queries.stage(input, Lifetime::Step)?.rows,
        );
        for action in lacking(training, input, features) {
            rows = features::as_trained(context.learning, action, trained)?.apply(context, &rows, Lifetime::Step)?.rows;
        }
        let (values, is_missing) =
            vector(&rows, features).map_err(|problem| problem.about("The topic's features").at("features"))?;
        let sql = format!(
            "SELECT count_if({is_missing}), max(CASE WHEN NOT {is_missing} THEN nullif(size({values}), {}) END) FROM {}",
            training.size,
            from(context.queries, &rows)?
        );
        match &first_row(context.queries, &sql)?[..] {
            [_, Some(size)] => {
                let problem =
                    Problem::error(format!("The models take {} numbers, and the features are {size}.", training.size));
                return Err(problem
                    .cure(format!(
                        "Give the features of the training: {}.",
                        names::show_all(training.features.iter().map(String::as_str))
                    ))
                    .at("features"));
            }
            [Some(count), _] if count != "0" => {
                context.log.info(format!("Rows with a NULL feature, whose predictions are NULL: {count}."))
            }
            _ => {}
        }
        Ok((rows, features.clone()))
    }

    fn chosen(&self, training: &Training) -> Result<Vec<usize>, Problem> {
        let known = training.models.iter().map(|model| model.name.as_str());
        let find = |name: &String| {
            let missing = || {
                Problem::error(format!("The topic {} has no model {}.", names::show(&self.topic), names::show(name)))
            };
            known
                .clone()
                .position(|known| is_alike(known, name))
                .ok_or_else(|| missing().cure(names::suggest(name, known.clone(), "models")).at("models"))
        };
        let chosen: indexmap::IndexSet<usize> = self.models.iter().map(find).collect::<Result<_, _>>()?;
        Ok(if chosen.is_empty() { (0..training.models.len()).collect() } else { chosen.into_iter().collect() })
    }

    fn run(
        &self,
        context: &StepContext,
        input: &Relation,
        columns: Vec<Column>,
        started_at: &str,
    ) -> Result<Done, Problem> {
        let trained = latest(context.learning, &self.topic).map_err(|problem| problem.at("topic"))?;
        let (chosen, (rows, features)) = (self.chosen(&trained.0)?, self.prepare(context, input, &trained)?);
        let ((training, folder), (values, is_missing), source) =
            (trained, vector(&rows, &features)?, from(context.queries, &rows)?);
        // The IDs travel under names that no model's column has.
        let ids: String = self
            .ids
            .iter()
            .enumerate()
            .map(|(index, id)| format!("{} AS tutti_id{index}, ", spark().quote(id)))
            .collect();
        let kept: String = (0..self.ids.len()).map(|index| format!("tutti_id{index}, ")).collect();
        let sql = &format!("SELECT {ids}{values} AS features FROM {source} WHERE NOT {is_missing}");
        let (given, mut parts) =
            (context.learning.learn(Request::View { sql, vectors: &["features".into()] })?, Vec::new());
        for position in chosen {
            let (model, algorithm) =
                (&training.models[position], find_algorithm(&training.models[position].algorithm)?);
            let loaded = context.learning.learn(Request::Load {
                class: &algorithm.in_package(algorithm.model),
                path: &model_path(&folder, position),
            })?;
            let has = |name: &&str| {
                *name == "features"
                    || algorithm.has.contains(name)
                    || (algorithm.task == Task::Topics && *name == "topicDistribution")
            };
            let arrays: Vec<&str> = VECTORS.into_iter().filter(has).collect();
            let scored = context.learning.learn(Request::Transform {
                transformer: &Transformer::Fitted(loaded),
                view: &given,
                arrays: &arrays,
            })?;
            let vectors = VECTORS
                .map(|name| if has(&name) { format!("to_json({name})") } else { "CAST(NULL AS STRING)".into() })
                .join(", ");
            let prediction =
                format!("CAST({} AS DOUBLE)", if algorithm.task == Task::Topics { "NULL" } else { "prediction" });
            let label = match training.labels.iter().map(|label| spark().text(label)).collect::<Vec<_>>().join(", ") {
                _ if algorithm.task != Task::Classification => "CAST(NULL AS STRING)".into(),
                none if none.is_empty() => "CAST(CAST(prediction AS INTEGER) AS STRING)".into(),
                labels => format!("array({labels})[CAST(prediction AS INTEGER)]"),
            };
            let (label, no_label) =
                if self.label_column.is_some() { (format!(", {label}"), ", NULL") } else { Default::default() };
            let signature =
                format!("{}, {}", spark().text(&model.name), spark().literal(started_at, DataType::Timestamp));
            parts.push(format!("SELECT {kept}{vectors}, {prediction}, {signature}{label} FROM {scored}"));
            parts.push(format!(
                "SELECT {ids}NULL, NULL, NULL, NULL, NULL, {signature}{no_label} FROM {source} WHERE {is_missing}"
            ));
        }
        let names = tutti_sql::Vendor::SPARK.quote_all(columns.iter().map(|column| column.name.as_str()));
        let sql = format!(
            "SELECT /*+ REPARTITION({}) */ * FROM ({}) AS scored ({names})",
            self.parts,
            parts.join(" UNION ALL ")
        );
        let scored = view(context.learning, &sql, columns)?;
        context.queries.stage(&scored, Lifetime::Run).map(|staged| Done { rows: staged.count, output: staged.rows })
    }
}

impl StepType for Predictor {
    const INFO: Info = super::info("PREDICTOR", "Predictor", "target");
    const KEYWORDS: &str = "machine learning, model, score, inference";
    const ALIASES: &[&str] = &["MLFEATUREPREDICTOR"];
    const SUBTITLE: &str = "topic";
    const NEEDS_MLLIB: bool = true;

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn bind(mut self, binder: &mut Binder) -> Bound {
        let (input, started_at) = (binder.input(), binder.started_at.to_owned());
        (self.topic, self.ids) = (binder.topic(&self.topic), binder.columns("ids", &input, &self.ids));
        // One that the input lacks may be made from the topic.
        let present: Vec<String> =
            self.features.iter().filter(|name| column_of(&input.relation, name).is_ok()).cloned().collect();
        binder.features(&input, &present);
        self.models = self.models.iter().filter_map(|name| binder.text("models", name)).collect();
        self.label_column = self.label_column.and_then(|name| binder.column_name(&name));
        if !(1..=MOST_PARTS).contains(&self.parts) {
            binder.report("parts", Problem::error(format!("There must be from 1 to {MOST_PARTS} parts.")));
        }
        let own = [
            ("prediction", DataType::Double),
            ("ml_model_name", DataType::TEXT),
            ("ml_timestamp", DataType::Timestamp),
        ];
        let added = VECTORS
            .map(|name| (name, DataType::Json))
            .into_iter()
            .chain(own)
            .chain(self.label_column.as_deref().map(|name| (name, DataType::TEXT)));
        let ids = self.ids.iter().map(|id| Column::new(id, input.column(id).data_type));
        let columns: Vec<Column> = ids.chain(added.map(|(name, kind)| Column::new(name, kind))).collect();
        learning((columns.clone(), false), "MLlib scores the rows.", move |context| {
            self.run(context, &input.relation, columns, &started_at)
        })
    }
}
