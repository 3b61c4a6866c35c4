//! The transforms and the algorithms. An entry here is all that one needs: its form, its checks and its reference follow.

use schemars::{Schema, SchemaGenerator};
use tutti_model::{Problem, names};

use super::params::Type::*;
use super::params::{self, Parameter, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Any value, as text.
    Label,
    Text,
    Number,
    Words,
    Vector,
    /// As an output: a number for one number, and else a vector.
    Alike,
}

pub struct Transform {
    pub name: &'static str,
    pub class: &'static str,
    pub takes: Shape,
    pub gives: Shape,
    /// The class of its fit, if it learns from the rows.
    pub model: Option<&'static str>,
    pub help: &'static str,
    pub parameters: &'static [Parameter],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Classification,
    Regression,
    Clustering,
    Topics,
}

pub struct Algorithm {
    pub name: &'static str,
    pub task: Task,
    pub class: &'static str,
    pub model: &'static str,
    /// Those that it has of `seed`, `rawPrediction` and `probability`.
    pub has: &'static [&'static str],
    pub help: &'static str,
    pub parameters: &'static [Parameter],
}

const fn transform(
    (name, class, model): (&'static str, &'static str, Option<&'static str>),
    (takes, gives): (Shape, Shape),
    help: &'static str,
    parameters: &'static [Parameter],
) -> Transform {
    Transform { name, class, takes, gives, model, help, parameters }
}

const SCALES: (Shape, Shape) = (Shape::Vector, Shape::Alike);
const NUMBERS: (Shape, Shape) = (Shape::Number, Shape::Number);
const VECTORS: (Shape, Shape) = (Shape::Vector, Shape::Vector);
const WORDS: (Shape, Shape) = (Shape::Words, Shape::Words);
const BINARY: Parameter = Parameter("binary", Flag, "false", "Count each word once at most.");
const UNSEEN: Type = Choice(&[("keep", "The value gets an extra number of its own."), ("error", "The step fails.")]);

#[rustfmt::skip]
pub const TRANSFORMS: &[Transform] = &[
    transform(("string_indexer", "StringIndexer", Some("StringIndexerModel")), (Shape::Label, Shape::Number), "Numbers a column's values from 0.", &[
        Parameter("string_order_type", Choice(&[("frequencyDesc", "The most frequent first."), ("frequencyAsc", "The rarest first."), ("alphabetAsc", "In alphabetical order."), ("alphabetDesc", "In reverse alphabetical order.")]), "frequencyDesc", "The order of the numbers."),
        Parameter("handle_invalid", UNSEEN, "keep", "What happens to a value that was not seen in training."),
    ]),
    transform(("one_hot_encoder", "OneHotEncoder", Some("OneHotEncoderModel")), (Shape::Number, Shape::Vector), "Turns a category's number into a vector with a 1 at that position.", &[
        Parameter("drop_last", Flag, "true", "Drop the last position. With keep, that is the position of the unseen values."),
        Parameter("handle_invalid", UNSEEN, "keep", "What happens to a number that was not seen in training."),
    ]),
    transform(("standard_scaler", "StandardScaler", Some("StandardScalerModel")), SCALES, "Scales to a standard deviation of 1.", &[
        Parameter("with_mean", Flag, "false", "Subtract the mean first."),
        Parameter("with_std", Flag, "true", "Divide by the standard deviation."),
    ]),
    transform(("min_max_scaler", "MinMaxScaler", Some("MinMaxScalerModel")), SCALES, "Scales into a range.", &[
        Parameter("min", Number, "0", "What the least value becomes."),
        Parameter("max", Number, "1", "What the greatest value becomes."),
    ]),
    transform(("max_abs_scaler", "MaxAbsScaler", Some("MaxAbsScalerModel")), SCALES, "Divides by the greatest absolute value.", &[]),
    transform(("robust_scaler", "RobustScaler", Some("RobustScalerModel")), SCALES, "Divides by the range between two quantiles.", &[
        Parameter("lower", Number, "0.25", "The lower quantile."),
        Parameter("upper", Number, "0.75", "The upper quantile."),
        Parameter("with_centering", Flag, "false", "Subtract the median first."),
    ]),
    transform(("normalizer", "Normalizer", None), VECTORS, "Scales each row's vector to the length 1.", &[
        Parameter("p", Number, "2", "The norm."),
    ]),
    transform(("bucketizer", "Bucketizer", None), NUMBERS, "Gives the number of the range that a value is in.", &[
        Parameter("splits", Numbers, "", "Three or more rising bounds, such as -inf, 18, 65 and inf."),
    ]),
    transform(("quantile_discretizer", "QuantileDiscretizer", Some("Bucketizer")), NUMBERS, "The same as bucketizer, but with ranges that hold equal numbers of rows.", &[
        Parameter("num_buckets", Whole, "2", "The number of ranges."),
        Parameter("relative_error", Number, "0.001", "The relative error allowed in the quantiles."),
    ]),
    transform(("binarizer", "Binarizer", None), NUMBERS, "Gives 1 above a threshold, and else 0.", &[
        Parameter("threshold", Number, "0", "The greatest value that gives 0."),
    ]),
    transform((IMPUTER, "Imputer", Some("ImputerModel")), NUMBERS, "Fills in NULL and NaN.", &[
        Parameter("strategy", Choice(&[("mean", "The mean."), ("median", "The median."), ("mode", "The most frequent value.")]), "mean", "The value that replaces NULL and NaN."),
    ]),
    transform(("tokenizer", "Tokenizer", None), (Shape::Text, Shape::Words), "Splits text at spaces, into words in lower case.", &[]),
    transform(("regex_tokenizer", "RegexTokenizer", None), (Shape::Text, Shape::Words), "Splits text into words by a pattern.", &[
        Parameter("pattern", Text, "\\s+", "A Java regular expression."),
        Parameter("gaps", Flag, "true", "The pattern matches the gaps between words, not the words."),
        Parameter("min_token_length", Whole, "1", "Shorter words are left out."),
        Parameter("to_lowercase", Flag, "true", "Put the text in lower case first."),
    ]),
    transform(("stop_words_remover", "StopWordsRemover", None), WORDS, "Leaves common words out.", &[
        Parameter("stop_words", Words, "", "The words to remove. If not set, English stop words are used."),
        Parameter("case_sensitive", Flag, "false", "Match case."),
    ]),
    transform(("ngram", "NGram", None), WORDS, "Gives each sequence of n consecutive words.", &[
        Parameter("n", Whole, "2", "The number of words in a sequence."),
    ]),
    transform(("hashing_tf", "HashingTF", None), (Shape::Words, Shape::Vector), "Counts words by their hashes. With idf after it, that is TF-IDF.", &[
        Parameter("num_features", Whole, "1024", "The vector's length."), BINARY,
    ]),
    transform(("count_vectorizer", "CountVectorizer", Some("CountVectorizerModel")), (Shape::Words, Shape::Vector), "Counts the most frequent words.", &[
        Parameter("vocab_size", Whole, "1024", "The maximum number of different words to count."),
        Parameter("minDF", Number, "1", "The minimum number of rows that a word must occur in. A value below 1 is a fraction of the rows."), BINARY,
    ]),
    transform(("idf", "IDF", Some("IDFModel")), VECTORS, "Weighs the counts of words by how rare they are.", &[
        Parameter("min_doc_freq", Whole, "0", "A word that occurs in fewer rows gets the weight 0."),
    ]),
    transform(("pca", "PCA", Some("PCAModel")), VECTORS, "Gives the principal components.", &[
        Parameter("k", Whole, "2", "The number of components."),
    ]),
    transform(("polynomial_expansion", "PolynomialExpansion", None), VECTORS, "Adds the powers and the products of the values.", &[
        Parameter("degree", Whole, "2", "The highest power."),
    ]),
    transform(("vector_assembler", "", None), VECTORS, "Joins numbers and vectors into one vector.", &[]),
];

/// The one transform that takes rows whose input is missing.
pub const IMPUTER: &str = "imputer";

const fn rounds(default: &'static str) -> Parameter {
    Parameter("max_iter", Whole, default, "The maximum number of iterations.")
}

const fn groups(default: &'static str) -> Parameter {
    Parameter("k", Whole, default, "The number of groups.")
}

const PENALTY: Parameter = Parameter("reg_param", Number, "0", "The strength of the regularization.");
const INTERCEPT: Parameter = Parameter("fit_intercept", Flag, "true", "Fit an intercept.");
const LINEAR: &[Parameter] = &[
    rounds("100"),
    PENALTY,
    Parameter("elastic_net_param", Number, "0", "The share of L1 in the regularization, from 0 to 1."),
    INTERCEPT,
];
const DEPTH: Parameter = Parameter("max_depth", Whole, "5", "The maximum depth of a tree.");
const BINS: Parameter = Parameter("max_bins", Whole, "32", "The maximum number of bins that a feature is split into.");
const LEAF: Parameter = Parameter("min_instances_per_node", Whole, "1", "The minimum number of rows in a leaf.");
const SAMPLE: Parameter = Parameter("subsampling_rate", Number, "1", "The share of the rows for each tree.");
const TREE: &[Parameter] = &[DEPTH, BINS, LEAF];
const FOREST: &[Parameter] = &[Parameter("num_trees", Whole, "20", "The number of trees."), DEPTH, BINS, LEAF, SAMPLE];
const BOOSTING: &[Parameter] =
    &[rounds("20"), Parameter("step_size", Number, "0.1", "The weight of each tree."), DEPTH, BINS, LEAF, SAMPLE];
const DISTANCE: Parameter = Parameter(
    "distance_measure",
    Choice(&[("euclidean", "The straight-line distance."), ("cosine", "The angle.")]),
    "euclidean",
    "How the distance between two rows is measured.",
);
const ALL: &[&str] = &["seed", "rawPrediction", "probability"];
const SEED: &[&str] = &["seed"];

const fn algorithm(
    (name, class, model): (&'static str, &'static str, &'static str),
    (task, has): (Task, &'static [&'static str]),
    help: &'static str,
    parameters: &'static [Parameter],
) -> Algorithm {
    Algorithm { name, task, class, model, has, help, parameters }
}

#[rustfmt::skip]
pub const ALGORITHMS: &[Algorithm] = &[
    algorithm(("logistic_regression", "LogisticRegression", "LogisticRegressionModel"), (Task::Classification, &["rawPrediction", "probability"]), "Classifies by a weighted sum.", LINEAR),
    algorithm(("decision_tree_classifier", "DecisionTreeClassifier", "DecisionTreeClassificationModel"), (Task::Classification, ALL), "Classifies by one tree.", TREE),
    algorithm(("random_forest_classifier", "RandomForestClassifier", "RandomForestClassificationModel"), (Task::Classification, ALL), "Classifies by the votes of many trees.", FOREST),
    algorithm(("gbt_classifier", "GBTClassifier", "GBTClassificationModel"), (Task::Classification, ALL), "Tells two classes apart by boosted trees.", BOOSTING),
    algorithm(("linear_svc", "LinearSVC", "LinearSVCModel"), (Task::Classification, &["rawPrediction"]), "Tells two classes apart by the widest margin.", &[rounds("100"), PENALTY, INTERCEPT]),
    algorithm(("naive_bayes", "NaiveBayes", "NaiveBayesModel"), (Task::Classification, &["rawPrediction", "probability"]), "Classifies as if the features were independent.", &[
        Parameter("smoothing", Number, "1", "What is added to each count."),
        Parameter("model_type", Choice(&[("multinomial", "Counts."), ("bernoulli", "0 or 1."), ("complement", "Counts, of classes that differ in size."), ("gaussian", "Any numbers.")]), "multinomial", "What the features are."),
    ]),
    algorithm(("linear_regression", "LinearRegression", "LinearRegressionModel"), (Task::Regression, &[]), "Predicts a number by a weighted sum.", LINEAR),
    algorithm(("decision_tree_regressor", "DecisionTreeRegressor", "DecisionTreeRegressionModel"), (Task::Regression, SEED), "Predicts a number by one tree.", TREE),
    algorithm(("random_forest_regressor", "RandomForestRegressor", "RandomForestRegressionModel"), (Task::Regression, SEED), "Predicts a number by the mean of many trees.", FOREST),
    algorithm(("gbt_regressor", "GBTRegressor", "GBTRegressionModel"), (Task::Regression, SEED), "Predicts a number by boosted trees.", BOOSTING),
    algorithm(("k_means", "KMeans", "KMeansModel"), (Task::Clustering, SEED), "Groups rows around centres.", &[groups("2"), rounds("20"), DISTANCE]),
    algorithm(("bisecting_k_means", "BisectingKMeans", "BisectingKMeansModel"), (Task::Clustering, SEED), "Groups rows by halving groups.", &[groups("4"), rounds("20"), DISTANCE]),
    algorithm(("gaussian_mixture", "GaussianMixture", "GaussianMixtureModel"), (Task::Clustering, &["seed", "probability"]), "Groups rows, each with a probability.", &[groups("2"), rounds("100")]),
    algorithm(("lda", "LDA", "LocalLDAModel"), (Task::Topics, SEED), "Finds the subjects of texts, from the counts of their words.", &[Parameter("k", Whole, "10", "The number of subjects."), rounds("20")]),
];

impl Algorithm {
    /// The estimator's class or the model's, with its package.
    pub fn in_package(&self, class: &str) -> String {
        match self.task {
            Task::Classification => format!("classification.{class}"),
            Task::Regression => format!("regression.{class}"),
            Task::Clustering | Task::Topics => format!("clustering.{class}"),
        }
    }
}

/// A topic may have been trained by a later Tutti.
fn unknown(name: &str) -> Problem {
    Problem::error(format!("This Tutti does not know {}.", names::show(name)))
        .cure("Upgrade it, or train the topic again.")
}

pub fn find_transform(name: &str) -> Result<&'static Transform, Problem> {
    TRANSFORMS.iter().find(|known| known.name == name).ok_or_else(|| unknown(name))
}

pub fn find_algorithm(name: &str) -> Result<&'static Algorithm, Problem> {
    ALGORITHMS.iter().find(|known| known.name == name).ok_or_else(|| unknown(name))
}

pub fn transform_names(_: &mut SchemaGenerator) -> Schema {
    params::choices(TRANSFORMS.iter().map(|known| (known.name, known.help))).try_into().unwrap_or_default()
}

pub fn algorithm_names(_: &mut SchemaGenerator) -> Schema {
    params::choices(ALGORITHMS.iter().map(|known| (known.name, known.help))).try_into().unwrap_or_default()
}

pub fn transform_params(_: &mut SchemaGenerator) -> Schema {
    params::variants("transform", TRANSFORMS.iter().map(|known| (known.name, known.parameters)))
}

pub fn algorithm_params(_: &mut SchemaGenerator) -> Schema {
    params::variants("algorithm", ALGORITHMS.iter().map(|known| (known.name, known.parameters)))
}
