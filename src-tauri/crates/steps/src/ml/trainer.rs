use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::files::join;
use tutti_model::ml::{Operator, Param, Request, Score, TrainedModel, Training, Transformer};
use tutti_model::{Column, DataType, Problem, Settings, names};
use tutti_sql::{Expr, Output, Relation, Select, SetKind};

use super::catalog::{self, Algorithm, Task};
use super::{column_of, features, first_row, from, is_numeric, learning, params, spark, vector, view};
use crate::step::StepType;
use crate::{Binder, Bound, Done, Info, Lifetime, Queries, StepContext};

const MOST_MODELS: usize = 50;
const MOST_CLASSES: usize = 1_000;
/// Some algorithms draw by partition, so the partitions must follow from the rows alone.
const PARTITION_ROWS: u64 = 1_000_000;

/// Trains models, and saves them and their scores under a name called a topic.
///
/// Each model is scored on held-out rows, and then trained again on all rows. The same rows and the same seed give the
/// same model. A row with a NULL feature or label fails the step. The output has one row per score. See
/// [Machine learning](spark.md#machine-learning).
#[derive(Deserialize, JsonSchema)]
pub struct Trainer {
    /// The name under which the models are kept, or a folder on the cluster.
    #[schemars(extend("x-widget" = "topic"))]
    topic: String,
    /// The columns that identify a row. They determine the order of the rows and which rows are held out.
    #[serde(default)]
    #[schemars(title = "IDs", extend("x-widget" = "column"))]
    ids: Vec<String>,
    /// The number and vector columns to learn from.
    #[schemars(extend("x-widget" = "column"))]
    features: Vec<String>,
    /// The column to predict. Classes are text, or numbers from 0. Clustering and LDA need no label.
    #[schemars(extend("x-widget" = "column"))]
    label_column: Option<String>,
    /// The models to train.
    models: Vec<Model>,
    /// The random seed.
    #[serde(default = "usual_seed")]
    #[schemars(extend("x-advanced" = true))]
    seed: u32,
    /// The percentage of rows that are held out for scoring. With 0 there are no scores, and each model is trained
    /// once.
    #[serde(default = "usual_holdout")]
    #[schemars(extend("x-advanced" = true))]
    holdout: u32,
}

#[derive(Deserialize, JsonSchema)]
struct Model {
    /// The learning algorithm.
    #[schemars(schema_with = "catalog::algorithm_names")]
    algorithm: String,
    /// The algorithm's parameters.
    #[serde(default)]
    #[schemars(title = "Parameters", schema_with = "catalog::algorithm_params")]
    params: Settings,
    /// The model's name, if it is not its algorithm's.
    #[schemars(extend("x-advanced" = true, "x-unset" = "The algorithm's"))]
    name: Option<String>,
}

fn usual_seed() -> u32 {
    42
}

fn usual_holdout() -> u32 {
    20
}

struct Plan {
    settings: Trainer,
    input: Relation,
    models: Vec<(String, &'static Algorithm, Operator)>,
    started_at: String,
}

/// Where a training keeps its model at this position.
pub fn model_path(folder: &str, position: usize) -> String {
    join(folder, &format!("model{position}"))
}

fn columns() -> Vec<Column> {
    ["topic", "model", "algorithm", "metric"]
        .map(|name| Column::new(name, DataType::TEXT))
        .into_iter()
        .chain([Column::new("score", DataType::Double)])
        .collect()
}

fn scores(context: &StepContext, task: Task, model: &str, view: &str) -> Result<Vec<Score>, Problem> {
    let score = |metric: &str, is_higher_better, value: String| {
        value.parse().ok().filter(|value: &f64| value.is_finite()).map(|value| Score {
            metric: metric.into(),
            value,
            is_higher_better,
        })
    };
    let (class, metrics): (_, &[_]) = match task {
        Task::Classification => ("MulticlassClassification", &[("accuracy", true), ("f1", true)]),
        Task::Regression => ("Regression", &[("rmse", false), ("r2", true)]),
        Task::Clustering => ("Clustering", &[("silhouette", true)]),
        Task::Topics => {
            return Ok(Vec::from_iter(score(
                "log_perplexity",
                false,
                context.learning.learn(Request::Measure { model, method: "logPerplexity", view })?,
            )));
        }
    };
    let view = &context.learning.learn(Request::Transform {
        transformer: &Transformer::Fitted(model.into()),
        view,
        arrays: &[],
    })?;
    // One group has no silhouette.
    if task == Task::Clustering
        && first_row(context.queries, &format!("SELECT 1 FROM {view} HAVING count(DISTINCT prediction) > 1"))?
            .is_empty()
    {
        return Ok(Vec::new());
    }
    let evaluate = |&(metric, is_higher_better): &(&str, bool)| {
        let evaluator = &Operator {
            class: format!("evaluation.{class}Evaluator"),
            params: vec![("metricName".into(), Param::Text(metric.into()))],
        };
        context
            .learning
            .learn(Request::Evaluate { evaluator, view })
            .map(|value| score(metric, is_higher_better, value))
            .transpose()
    };
    metrics.iter().filter_map(evaluate).collect()
}

impl Plan {
    /// The label as a number, and the classes of one that is text.
    fn label(&self, context: &StepContext, rows: &Relation) -> Result<(String, Vec<String>), Problem> {
        let Some(name) = &self.settings.label_column else { return Ok(("0D".into(), Vec::new())) };
        let (column, source) = (spark().quote(name), from(context.queries, rows)?);
        if column_of(rows, name)?.data_type.is_none_or(is_numeric) {
            return Ok((format!("CAST({column} AS DOUBLE)"), Vec::new()));
        }
        let classes = view(
            context.learning,
            &format!("SELECT DISTINCT CAST({column} AS STRING) AS class FROM {source}"),
            vec![Column::new("class", DataType::TEXT)],
        )?;
        let found = context.queries.fetch(&classes, MOST_CLASSES)?;
        if found.more {
            let problem = Problem::error(format!(
                "The label {} has more classes than the limit of {MOST_CLASSES}.",
                names::show(name)
            ));
            return Err(problem.cure("Choose a column that holds a category.").at("label_column"));
        }
        let mut labels: Vec<String> = found.rows.into_iter().flatten().flatten().collect();
        labels.sort();
        let all = labels.iter().map(|label| spark().text(label)).collect::<Vec<_>>().join(", ");
        Ok((format!("CAST(array_position(array({all}), CAST({column} AS STRING)) - 1 AS DOUBLE)"), labels))
    }

    fn refuse_missing(&self, queries: &dyn Queries, rows: &Relation) -> Result<(), Problem> {
        let Trainer { features, label_column, .. } = &self.settings;
        let count = |name: &String| {
            format!(
                "count_if({})",
                vector(rows, std::slice::from_ref(name))
                    .map_or(format!("{} IS NULL", spark().quote(name)), |(_, is_missing)| is_missing)
            )
        };
        let names: Vec<&String> = features.iter().chain(label_column).collect();
        let sql = format!(
            "SELECT {} FROM {}",
            names.iter().map(|name| count(name)).collect::<Vec<_>>().join(", "),
            from(queries, rows)?
        );
        match names.iter().zip(first_row(queries, &sql)?.into_iter().flatten()).find(|(_, count)| count != "0") {
            Some((name, count)) => {
                Err(Problem::error(format!("The column {} is NULL or NaN in {count} of the rows.", names::show(name)))
                    .cure("Filter those rows out, or fill the column in with imputer in a Feature engineer."))
            }
            None => Ok(()),
        }
    }

    fn train(&self, context: &StepContext) -> Result<(Training, Vec<String>), Problem> {
        let (Trainer { topic, ids, features, seed, holdout, .. }, staged) =
            (&self.settings, context.queries.stage(&self.input, Lifetime::Step)?);
        if staged.count == 0 {
            return Err(Problem::error("There are no rows to learn from.")
                .cure("Check the steps before this one. The topic stays as it was."));
        }
        self.refuse_missing(context.queries, &staged.rows)?;
        let ((label, labels), (values, _), source) =
            (self.label(context, &staged.rows)?, vector(&staged.rows, features)?, from(context.queries, &staged.rows)?);
        let key = if ids.is_empty() {
            values.clone()
        } else {
            format!("struct({})", tutti_sql::Vendor::SPARK.quote_all(ids.iter().map(String::as_str)))
        };
        let all = format!(
            "(SELECT {key} AS row_key, pmod(xxhash64({key}, {seed}), 100) < {holdout} AS is_held, {values} AS features, {label} AS label FROM {source})"
        );
        let facts = first_row(
            context.queries,
            &format!("SELECT min(size(features)), max(size(features)), count_if(is_held) FROM {all}"),
        )?;
        let fact = |index: usize| facts.get(index).and_then(|text| text.as_ref()?.parse::<u64>().ok()).unwrap_or(0);
        if fact(0) != fact(1) {
            return Err(Problem::error(format!(
                "The features of one row are {} numbers, and of another {}.",
                fact(0),
                fact(1)
            ))
            .cure("Give vectors of one length.")
            .at("features"));
        }
        let part = |condition: &str| {
            let spread = format!(
                "SELECT /*+ REPARTITION({}, row_key) */ * FROM {all} WHERE {condition}",
                staged.count.div_ceil(PARTITION_ROWS)
            );
            let sql = &format!("SELECT features, label FROM ({spread}) SORT BY row_key, features, label");
            context.learning.learn(Request::View { sql, vectors: &["features".into()] })
        };
        let (whole, split) = (
            part("true")?,
            (1..staged.count)
                .contains(&fact(2))
                .then(|| Ok::<_, Problem>((part("NOT is_held")?, part("is_held")?)))
                .transpose()?,
        );
        if split.is_none() && *holdout > 0 {
            context.log.info("There are too few rows to hold some out, so the models have no scores.".into());
        }
        let (mut models, mut fitted) = (Vec::new(), Vec::new());
        for (name, algorithm, estimator) in &self.models {
            context.log.show_progress(format!("Training {name}"), Some(models.len() as f64 / self.models.len() as f64));
            let about = |problem: Problem| problem.about(format_args!("Model {name}"));
            let trial = |(taught, held): &(String, String)| {
                context
                    .learning
                    .learn(Request::Fit { estimator, view: taught })
                    .and_then(|trial| scores(context, algorithm.task, &trial, held))
            };
            let scores = split.as_ref().map(trial).transpose().map_err(about)?.unwrap_or_default();
            if context.learning.keeps_models() || split.is_none() {
                fitted.push(context.learning.learn(Request::Fit { estimator, view: &whole }).map_err(about)?);
            }
            models.push(TrainedModel { name: name.clone(), algorithm: algorithm.name.into(), scores });
        }
        let training = Training {
            topic: topic.clone(),
            version: format!("{:016}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros()),
            trained_at: self.started_at.clone(),
            rows: staged.count,
            features: features.clone(),
            size: fact(0),
            label_column: self.settings.label_column.clone(),
            labels,
            models,
            actions: context.learning.earlier_features().into_iter().map(|feature| feature.action).collect(),
        };
        Ok((training, fitted))
    }

    fn run(self, context: &StepContext) -> Result<Done, Problem> {
        let (training, fitted) = self.train(context)?;
        if context.learning.keeps_models() {
            let folder = join(&context.learning.learn(Request::Folder { topic: &training.topic })?, &training.version);
            let fits = context
                .learning
                .earlier_features()
                .into_iter()
                .enumerate()
                .filter_map(|(position, feature)| Some((feature.model?, features::fit_path(&folder, position))));
            for (model, path) in fits
                .chain(fitted.into_iter().enumerate().map(|(position, model)| (model, model_path(&folder, position))))
            {
                context.learning.learn(Request::Save { model: &model, path: &path })?;
            }
            context.learning.learn(Request::Record(&training))?;
            context.log.info(format!("The models are in {folder}."));
        }
        let row = |model: &TrainedModel, score: Option<&Score>| {
            let texts = [&training.topic, &model.name, &model.algorithm].map(Expr::text);
            let metric = score.map_or(Expr::null(DataType::TEXT), |score| Expr::text(&score.metric));
            let value = score.map_or(Expr::null(DataType::Double), |score| {
                Expr::literal(format!("{:e}", score.value), DataType::Double)
            });
            let outputs = columns()
                .into_iter()
                .zip(texts.into_iter().chain([metric, value]))
                .map(|(column, value)| Output::new(column.name, value));
            Select { outputs: outputs.collect(), ..Select::default() }.finish()
        };
        let of_model = |model: &TrainedModel| {
            (0..model.scores.len().max(1)).map(|index| row(model, model.scores.get(index))).collect::<Vec<_>>()
        };
        let rows: Vec<Relation> = training.models.iter().flat_map(of_model).collect();
        Ok(Done { rows: training.rows, output: Relation::set(SetKind::Union, true, rows) })
    }
}

impl StepType for Trainer {
    const INFO: Info = super::info("TRAINER", "Trainer", "graduation-cap");
    const KEYWORDS: &str = "machine learning, model, fit, regression, classification";
    const ALIASES: &[&str] = &["MLFEATURETRAINER"];
    const SUBTITLE: &str = "topic";
    const NEEDS_MLLIB: bool = true;

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn bind(mut self, binder: &mut Binder) -> Bound {
        let (input, is_labelled) = (binder.input(), self.label_column.as_ref().is_some_and(|name| !name.is_empty()));
        (self.topic, self.ids) = (binder.topic(&self.topic), binder.columns("ids", &input, &self.ids));
        self.features = binder.features(&input, &self.features);
        self.label_column = self.label_column.and_then(|name| binder.column("label_column", &input, &name));
        let label_type = self.label_column.as_ref().and_then(|name| input.column(name).data_type);
        if self.label_column.as_ref().is_some_and(|label| self.features.contains(label)) {
            binder.report(
                "features",
                Problem::warning("The label is among the features, so a model can simply read it.")
                    .cure("Remove the label from the features, where it is listed."),
            );
        }
        if self.holdout > 90 {
            binder.report("holdout", Problem::error("From 0 to 90 percent of the rows can be held out."));
        }
        if self.models.len() > MOST_MODELS {
            binder.report("models", Problem::error(format!("The limit is {MOST_MODELS} models in a topic.")));
        }
        let mut models: Vec<(String, &Algorithm, Operator)> = Vec::new();
        for (index, model) in self.models.iter().enumerate().take(MOST_MODELS) {
            let Ok(algorithm) = catalog::find_algorithm(&model.algorithm) else { continue };
            if matches!(algorithm.task, Task::Classification | Task::Regression) && !is_labelled {
                binder.report(
                    "label_column",
                    Problem::error(format!("{} learns from a label, and there is none.", algorithm.name))
                        .cure("Choose the column to predict."),
                );
            } else if let Some(other) =
                label_type.filter(|kind| algorithm.task == Task::Regression && !is_numeric(*kind))
            {
                binder.report(
                    "label_column",
                    Problem::error(format!("{} predicts a number, and the label is {other}.", algorithm.name))
                        .cure("Choose a classifier."),
                );
            }
            binder.under(&format!("models[{index}]"), |binder| {
                let mut params =
                    binder.ok("params", params::values(algorithm.parameters, &model.params)).unwrap_or_default();
                params.extend(
                    algorithm.has.contains(&"seed").then(|| ("seed".to_owned(), Param::Long(self.seed.into()))),
                );
                let name = binder.optional_text("name", &model.name).unwrap_or(algorithm.name.into());
                let name = names::unique(&name, |name| {
                    models.iter().any(|(other, ..)| names::same_ignoring_case(other, name))
                });
                models.push((name, algorithm, Operator { class: algorithm.in_package(algorithm.class), params }));
            });
        }
        let plan = Plan { settings: self, input: input.relation, models, started_at: binder.started_at.to_owned() };
        learning((columns(), false), "MLlib trains the models.", |context| plan.run(context))
    }
}
