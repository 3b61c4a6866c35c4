//! A step's example, which is the file `NAME.example.yaml` beside its code. The reference and the editor show it, and
//! `tests/integration/step_examples.rs` runs it.
//!
//! ```yaml
//! about: Keep the orders that have been paid.
//! given:
//!   - step: orders
//!     rows: |
//!       id | status
//!       1  | paid
//!       2  | NULL
//! steps: |
//!   - {id: paid, type: FILTER, from: [orders], condition: status = 'paid'}
//! gives:
//!   - step: paid
//!     rows: |
//!       id | status
//!       1  | paid
//! ```
//!
//! Each item of `given` and `gives` has an [`ExampleKind`] as a key, and `rows` or `text`. It may have a `connection`,
//! and `some_columns: true` if its rows leave columns out. `then` has the `about`, `given` and `gives` of a second run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_model::yaml;

#[derive(Serialize, TS)]
pub struct Example {
    /// The job's steps, in YAML.
    pub steps: String,
    pub runs: Vec<ExampleRun>,
}

#[derive(Serialize, TS)]
pub struct ExampleRun {
    pub about: String,
    pub given: Vec<ExampleItem>,
    pub gives: Vec<ExampleItem>,
}

#[derive(Serialize, TS)]
pub struct ExampleItem {
    pub kind: ExampleKind,
    pub name: String,
    pub connection: Option<String>,
    /// Backticks mark code in it.
    pub caption: String,
    pub columns: Vec<String>,
    pub some_columns: bool,
    pub rows: Vec<Vec<String>>,
    /// The content of an item that has no rows.
    pub text: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ExampleKind {
    /// The rows that leave a step. A given step is not among the example's own.
    Step,
    Table,
    View,
    File,
    /// The names in a folder, one on each line.
    Folder,
    /// MongoDB's documents, one on each line.
    Collection,
    /// What a web API answers for a path.
    Reply,
    /// The steps of another stored job.
    Job,
    Variable,
    /// The status of each step. Its name is the status of the run.
    Run,
    /// What a quality step has recorded.
    Quality,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    about: String,
    #[serde(default)]
    given: Vec<WrittenItem>,
    steps: String,
    gives: Vec<WrittenItem>,
    then: Option<WrittenRun>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRun {
    about: String,
    #[serde(default)]
    given: Vec<WrittenItem>,
    gives: Vec<WrittenItem>,
}

#[derive(Deserialize)]
struct WrittenItem {
    connection: Option<String>,
    #[serde(default)]
    some_columns: bool,
    rows: Option<String>,
    text: Option<String>,
    /// The kind, with the name as its value.
    #[serde(flatten)]
    subject: BTreeMap<String, String>,
}

impl Example {
    pub(crate) fn parse(text: &str) -> Result<Example, String> {
        let document = yaml::parse(text).map_err(|problem| problem.to_string())?;
        let Written { about, given, steps, gives, then } =
            serde_json::from_value(document).map_err(|error| error.to_string())?;
        let runs = std::iter::once(WrittenRun { about, given, gives }).chain(then).map(WrittenRun::read);
        Ok(Example { steps, runs: runs.collect::<Result<_, _>>()? })
    }
}

impl WrittenRun {
    fn read(self) -> Result<ExampleRun, String> {
        let read = |items: Vec<WrittenItem>| items.into_iter().map(WrittenItem::read).collect::<Result<Vec<_>, _>>();
        Ok(ExampleRun { about: self.about, given: read(self.given)?, gives: read(self.gives)? })
    }
}

impl WrittenItem {
    fn read(self) -> Result<ExampleItem, String> {
        let WrittenItem { connection, some_columns, rows, text, mut subject } = self;
        let (kind, name) = subject.pop_first().ok_or("An item has no kind.")?;
        if !subject.is_empty() || rows.is_some() == text.is_some() {
            return Err(format!("{name} needs exactly one kind, and either rows or text."));
        }
        let kind: ExampleKind = serde_json::from_value(kind.into()).map_err(|error| error.to_string())?;
        let table = rows.unwrap_or_default();
        let mut lines = table.lines().map(|line| Vec::from_iter(line.split('|').map(|cell| cell.trim().to_owned())));
        let columns = lines.next().unwrap_or_default();
        let rows = Vec::from_iter(lines);
        if rows.iter().any(|row| row.len() != columns.len()) {
            return Err(format!("A row of {name} does not have one cell for each column."));
        }
        let place = connection.as_ref().map(|connection| format!(" on the connection `{connection}`"));
        let part = if some_columns { " (some columns)" } else { "" };
        let caption = format!("{}{}{part}", kind.caption(&name), place.unwrap_or_default());
        Ok(ExampleItem { kind, name, connection, caption, columns, some_columns, rows, text })
    }
}

impl ExampleKind {
    fn caption(self, name: &str) -> String {
        let words = match self {
            ExampleKind::Step => "The rows of the step",
            ExampleKind::Table => "The table",
            ExampleKind::View => "The view",
            ExampleKind::File => "The file",
            ExampleKind::Folder => "The files in the folder",
            ExampleKind::Collection => "The collection",
            ExampleKind::Reply => "The reply to",
            ExampleKind::Job => "The steps of the stored job",
            ExampleKind::Variable => "The job's variable",
            ExampleKind::Run => "The run ends with the status",
            ExampleKind::Quality => "The quality results of the step",
        };
        format!("{words} `{name}`")
    }
}
