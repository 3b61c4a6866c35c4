//! What the runner must know of a step before it is bound, and what a step can ask of the run.

use std::sync::Arc;

use indexmap::IndexMap;

use tutti_model::flow::{Gate, Lane};
use tutti_model::{Problem, Rows, TableName, Variables};

use crate::Work;

#[derive(Default)]
pub struct Conduct {
    pub gate: Gate,
    pub lane: Lane,
    /// A Switch's steps, by id.
    pub on_success: Vec<String>,
    pub on_failure: Vec<String>,
    /// A Switch's failure path does not make up for the failure.
    pub fails_run: bool,
    pub succeeds_on_timeout: bool,
    /// Its count of rows is worth showing.
    pub writes_rows: bool,
    /// The variable that it sets.
    pub sets: Option<String>,
    /// It runs a user's statements or programs, which may change any table.
    pub runs_scripts: bool,
    /// An attempt goes on from the pieces that an earlier one has finished.
    pub has_pieces: bool,
    /// The connections that it changes, as they are written.
    pub changes: Vec<String>,
}

/// How far a step's work goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Run,
    /// The Test button: scripts and queries run once, and nothing is saved.
    Test,
    /// Only queries run.
    Preview,
    /// Statements are only shown.
    Print,
}

#[derive(Clone)]
pub struct Shell {
    /// An SSH connection, or else this machine.
    pub host: Option<String>,
    pub script: String,
    pub interpreter: Vec<String>,
}

/// What of a script's output goes to the log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logged {
    Everything,
    Errors,
    Nothing,
}

pub struct Exit {
    pub code: i32,
    /// The end of standard error, or else of what was logged.
    pub last_words: String,
}

pub struct SqlStatement {
    pub sql: String,
    /// Where it starts in its script.
    pub line: usize,
    /// What it reports is the number of rows that it wrote.
    pub writes_rows: bool,
    /// It runs statements that cannot be seen, as a procedure's.
    pub is_opaque: bool,
}
pub struct JobCall {
    pub job: String,
    pub instance: Option<String>,
    /// Beside those that it inherits.
    pub variables: IndexMap<String, String>,
    /// The run's `--since` or `--full-refresh` holds for it.
    pub reloads: bool,
}

/// Hears whole lines of a script's output, and whether they came on standard error.
pub type Hearer<'a> = &'a mut dyn FnMut(&str, bool) -> Result<(), Problem>;

pub trait Control {
    fn effort(&self) -> Effort;

    /// As they were when the step started.
    fn variables(&self) -> Arc<Variables>;

    /// With no value, it has one that only a run can find.
    fn set_variable(&mut self, name: &str, value: Option<String>);

    /// Has the value masked in logs, if the variable is named like a secret.
    fn keep_secret(&self, name: &str, value: &str);

    /// It is saved once the whole run has succeeded.
    fn set_watermark(&mut self, name: &str, value: String);

    fn shell(&mut self, shell: &Shell, variables: &Variables, logged: Logged, hearer: Hearer) -> Result<Exit, Problem>;

    /// Gives the rows that they wrote. A test rolls them back.
    fn statements(
        &mut self,
        connection: &str,
        statements: &[SqlStatement],
        in_transaction: bool,
    ) -> Result<u64, Problem>;

    fn query(&mut self, connection: &str, sql: &str, limit: usize) -> Result<Rows, Problem>;

    /// The name of the first of these tables that is not there, or that of the database's file if that is not.
    fn missing_table(&mut self, connection: &str, tables: &[TableName]) -> Result<Option<String>, Problem>;

    /// Runs a job, or goes on with it if it was left unfinished in this round. The inner error is that of a job that
    /// has run and failed.
    fn run_job(&mut self, call: &JobCall) -> Result<Result<(), Problem>, Problem>;

    /// The count that an earlier attempt gave to [`Control::next_round`].
    fn rounds_done(&self) -> Result<u64, Problem>;

    /// Makes the next job start afresh.
    fn next_round(&mut self, done: u64) -> Result<(), Problem>;

    /// Does a piece of the step, unless an earlier attempt has finished it.
    fn once(&mut self, name: &str, piece: &dyn Fn(&mut dyn Work) -> Result<(), Problem>) -> Result<(), Problem>;

    /// Does each item once, so many at a time. Gives those that failed.
    fn for_each(
        &mut self,
        items: &[String],
        threads: usize,
        handle: &(dyn Fn(&str, &mut dyn Work) -> Result<(), Problem> + Sync),
    ) -> Result<Vec<(usize, Problem)>, Problem>;

    /// Says what the step is doing, and leaves no trace in the history.
    fn show_progress(&mut self, note: String, fraction: Option<f64>);
}
