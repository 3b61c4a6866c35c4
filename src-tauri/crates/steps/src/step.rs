//! What a step is, and what it can ask the engine to do.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use ts_rs::TS;
use tutti_model::files::FileList;
use tutti_model::{Problem, Settings, TableName, names};
use tutti_sql::extraction::Extraction;
use tutti_sql::{Relation, Source, Table};

use crate::{Binder, Lists, Scheduling, StepContext};

/// Where a step usually stands in a medallion pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Bronze,
    Silver,
    Gold,
    /// It wires the layers together.
    Control,
}

pub struct Info {
    pub step_type: &'static str,
    pub label: &'static str,
    pub category: &'static str,
    pub layer: Layer,
    /// The name of a Lucide icon.
    pub icon: &'static str,
    /// The least and the most arrows that may carry rows into it.
    pub inputs: (usize, Option<usize>),
}

/// What a step has to do with rows that are still in another system.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Streams {
    /// It needs them copied to the platform.
    Neither,
    Gives,
    /// It reads them itself, from its own watermark on.
    Takes,
    /// It reads them itself, unless they are copied anyway or its output is read.
    MayTake,
}

/// Implemented by a step's settings. Their doc comments are the step's help, its form and its reference.
pub(crate) trait StepType: DeserializeOwned + JsonSchema {
    const INFO: Info;

    /// The setting that says most about one such step, to show on the canvas.
    const SUBTITLE: &str;

    /// Other words that people search for it by, with commas between them.
    const KEYWORDS: &str;

    /// Other names for its type, such as ELTMaestro's.
    const ALIASES: &[&str] = &[];
    const STREAMS: Streams = Streams::Neither;
    const LISTS: Lists = Lists::Neither;
    /// It does nothing if any of its inputs has had no files, and not only if all have.
    const NEEDS_EVERY_INPUT: bool = true;
    /// Arrows from it can carry rows.
    const HAS_OUTPUT: bool = true;
    /// It changes the system that its setting `connection` names.
    const WRITES_ITS_CONNECTION: bool = false;
    /// A run's [`tutti_model::run::Reload`] means something to it.
    const IS_INCREMENTAL: bool = false;

    /// The editor can try it by itself.
    const CAN_TEST: bool = false;
    const NEEDS_MLLIB: bool = false;
    /// Its effect writes no rows, so it has none to count.
    const ONLY_MEASURES: bool = false;

    /// Whether [`StepType::bind`] gives an effect, which the runner must know before it binds.
    fn has_effect(_inputs: usize) -> bool {
        !Self::HAS_OUTPUT || Self::LISTS.gives()
    }

    /// Asked only of a step that has no output.
    fn scheduling(self) -> Scheduling {
        Scheduling { writes_rows: true, ..Scheduling::default() }
    }

    /// Works out the step's output and its effect. It reports what is wrong to the binder and goes on as far as
    /// it can, so that a half-built job still has columns. A missing required setting arrives empty.
    fn bind(self, binder: &mut Binder) -> Bound;

    /// The settings of a step that has just been added.
    fn new_settings() -> Settings {
        Settings::new()
    }

    /// Fills in what is still empty and follows from the inputs, after an arrow has been drawn or two have been swapped.
    fn complete(_settings: &mut Settings, _inputs: &[Source]) {}

    /// Removes what the settings say of an input that the user has given up. `first` is now the first input.
    fn forget_input(_settings: &mut Settings, _input: &str, _first: Option<&str>) {}

    /// For a step that matches its inputs' columns by name: changes `settings` so that the same ones match after some
    /// have got other names.
    fn keep_matched(self, _settings: &mut Settings, _before: &[Source], _after: &[Source]) {}
}

/// The default of a setting that is on unless it is turned off.
pub(crate) fn yes() -> bool {
    true
}

pub type Effect = Box<dyn FnOnce(&StepContext) -> Result<Done, Problem>>;

pub type AfterWrite = std::sync::Arc<dyn Fn(&mut Binder) -> Bound + Send + Sync>;

pub struct Bound {
    /// It is bound to each table that a later step writes the output to, once that has.
    pub after_write: Option<AfterWrite>,
    /// With an effect, this only foretells the columns.
    pub output: Relation,
    pub effect: Option<Effect>,
    /// The table that the effect writes, as it will be.
    pub writes: Option<Table>,
    /// The output is right for a sample of the input too.
    pub is_row_by_row: bool,
    /// Where the output's rows are, if they are still in another system.
    pub stream: Option<Extraction>,
    /// What the effect asks a web API for each input row.
    pub requests: Option<Extraction>,
    /// The connection whose log it follows, and the tables.
    pub follows: Option<(String, Vec<TableName>)>,
    /// The effect adds its rows whether or not the table has them.
    pub only_appends: bool,
    /// What the effect sets its variable to, if that is known already.
    pub value: Option<String>,
    /// Files like those that the effect will give, for the editor to take columns from.
    pub foreseen: Option<FileList>,
    /// The effect finds more columns than are foretold, which are kept for the editor.
    pub finds_columns: bool,

    /// For lineage: the tables that it copies as they are, if it has no output.
    pub copies: Vec<TableCopy>,
    /// The input columns that it finds by names which its settings do not hold. Its `mapping` can give others.
    pub needs: Vec<String>,
}

/// A table of the connection that the step names, and where its columns go.
#[derive(Clone)]
pub struct TableCopy {
    /// With [`crate::Access::ANY`] for a name, it stands for those of its schema that are not known yet.
    pub source: TableName,
    /// A table of the job's connection, or a folder.
    pub target: String,
    /// For a column of the target, the source's that fills it, if their names differ.
    pub mapping: indexmap::IndexMap<String, String>,
    pub excluded: Vec<String>,
}

impl TableCopy {
    /// The target's name for a column of the source. `None` if it is not copied.
    pub fn target_column<'c>(&'c self, source: &'c str) -> Option<&'c str> {
        let is_it = |name: &String| names::same_ignoring_case(name, source);
        let mapped = self.mapping.iter().find(|(_, from)| is_it(from)).map(|(to, _)| to.as_str());
        mapped.or((!self.mapping.keys().any(is_it)).then_some(source)).filter(|_| !self.excluded.iter().any(is_it))
    }
}

pub struct Done {
    /// Rows written.
    pub rows: u64,
    pub output: Relation,
}

impl From<Relation> for Bound {
    fn from(output: Relation) -> Bound {
        let is_row_by_row = output.is_row_by_row();
        Bound {
            is_row_by_row,
            output,
            effect: None,
            writes: None,
            stream: None,
            requests: None,
            follows: None,
            only_appends: false,
            value: None,
            foreseen: None,
            after_write: None,
            finds_columns: false,
            copies: Vec::new(),
            needs: Vec::new(),
        }
    }
}

impl Bound {
    pub(crate) fn unknown() -> Bound {
        Relation::unknown().into()
    }

    pub(crate) fn effect(
        output: Relation,
        effect: impl FnOnce(&StepContext) -> Result<Done, Problem> + 'static,
    ) -> Bound {
        Bound { effect: Some(Box::new(effect)), is_row_by_row: false, ..output.into() }
    }

    pub(crate) fn writing(table: Table, effect: impl FnOnce(&StepContext) -> Result<Done, Problem> + 'static) -> Bound {
        Bound { writes: Some(table.clone()), ..Bound::effect(table.relation(), effect) }
    }
}
