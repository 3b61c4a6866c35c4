use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tutti_model::files::{FileFormat, FileList, Folder, ReadOptions, split};
use tutti_model::run::RowCounts;
use tutti_model::{Column, DataType, Problem, names, nanoseconds};
use tutti_sql::{Expr, JoinKind, KeyedRows, Output, Relation, SetKind, Source};

use crate::step::StepType;
use crate::{
    Binder, Bound, Done, ExecutionMode, FileSet, FolderWrite, Info, Layer, Lifetime, StepContext, Stored, TableOps,
    write,
};

/// Reads a folder of data files as a table, or writes its input to such a folder.
///
/// Each write adds one file, and the files' names record the order of the writes. A write therefore takes effect
/// completely or not at all, on any store. A resumed run does not write twice. See
/// [Folders as tables](files.md#folders-as-tables).
#[derive(Deserialize, JsonSchema)]
pub struct Dataframe {
    /// The folder. When reading, this can also be a single file.
    #[schemars(title = "Folder", extend("x-widget" = "store_folder", "x-example" = "lake/orders"))]
    path: String,
    /// A file store, or the job's Spark connection for a folder on the cluster. If not set, the folder is on this
    /// machine.
    #[schemars(extend("x-widget" = "store", "x-unset" = "This machine"))]
    connection: Option<String>,
    /// The files' format. By default the step writes Parquet, and detects the format when reading.
    #[schemars(extend("x-unset" = "Parquet, or detected when reading"))]
    format: Option<FileFormat>,
    /// How the input is written to the folder.
    #[serde(default)]
    write: WriteMode,
    /// Which rows the step outputs.
    #[serde(default)]
    output: OutputMode,
    /// The columns that identify a row.
    #[serde(default)]
    #[schemars(extend("x-widget" = "own_column"))]
    keys: Vec<String>,
    /// What happens when the input no longer has a column that this step wrote before.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    on_missing_column: write::OnMissing,
    /// Truncate nanoseconds to microseconds when reading files that other programs wrote.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    cut_nanoseconds: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum WriteMode {
    /// Replaces all existing rows.
    Truncate,
    /// Appends every input row.
    #[default]
    Append,
    /// Appends the rows that are new or that differ from the latest version of their key.
    UpsertAppend,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OutputMode {
    /// Every row in the folder.
    #[default]
    All,
    /// The rows that this run wrote. If the step has no input, the rows of the last write.
    Delta,
    /// The latest version of each key.
    Latest,
}

/// An added column, which sorts rows by the write that brought them.
const ORDER: &str = "tutti_write";

impl Dataframe {
    /// The rows of these files, with [`ORDER`] last. They have the `wanted` columns first, in those types.
    fn read(&self, binder: &mut Binder, files: &FileList, wanted: &[Column]) -> Option<Relation> {
        // Today's exact numbers may have fewer digits than earlier ones, or earlier ones may be codes.
        let is_exact = |data_type: DataType| data_type.digits().is_some();
        let typed = wanted.iter().filter_map(|column| Some((column.name.clone(), column.data_type?)));
        let declared = typed.filter(|(_, data_type)| !is_exact(*data_type)).collect();
        let are_own = files.files.iter().all(|file| split(&file.entry.name).1.starts_with("tutti-"));
        let options = ReadOptions {
            format: self.format,
            file_column: Some(ORDER.into()),
            cuts_nanoseconds: self.cut_nanoseconds,
            declared,
            ..if are_own { ReadOptions::exact() } else { ReadOptions::default() }
        };
        let (known, found) = (binder.problems.len(), binder.data_files("path", FileSet::List(files), &options));
        for problem in &mut binder.problems[known..] {
            if problem.suggestions.iter().any(|suggestion| suggestion.setting != nanoseconds::SETTING) {
                problem.cure.iter_mut().for_each(|cure| *cure += " Use a Local File step, which has these settings.");
                (problem.setting, problem.suggestions) = (Some("path".into()), Vec::new());
            }
        }
        let found = found?.aliased("stored");
        let mut outputs = Vec::new();
        for Column { name, data_type, .. } in wanted {
            let stored = found
                .relation
                .names()
                .find(|stored| names::same_ignoring_case(stored, name))
                .map(|stored| found.column(stored));
            // The files keep their own type where that is the wider one.
            let has_own_type = self.format.is_none_or(FileFormat::is_typed) || data_type.is_some_and(is_exact);
            let own =
                stored.as_ref().filter(|stored| has_own_type && !stored.is_blank()).and_then(|stored| stored.data_type);
            let to = own.zip(*data_type).map(|(own, given)| own.common(given).unwrap_or(DataType::TEXT)).or(*data_type);
            outputs
                .push(Output::new(name, stored.map_or(Expr::null(to), |stored| binder.cast("path", name, stored, to))));
        }
        let is_other = |output: &Output| {
            output.name != ORDER && !wanted.iter().any(|column| names::same_ignoring_case(&column.name, &output.name))
        };
        outputs.extend(found.outputs().into_iter().filter(is_other));
        // Tutti's files come after those of other programs.
        outputs.push(Output::new(
            ORDER,
            Expr::call("replace", [found.column(ORDER), Expr::text("tutti-"), Expr::text("~")], DataType::TEXT),
        ));
        Some(Relation { open: found.relation.open, ..found.select(outputs).finish() })
    }

    fn bind_read(&self, binder: &mut Binder, folder: &Folder, mut files: FileList) -> Option<Relation> {
        if files.files.is_empty() {
            let problem = Problem::error(format!("There are no data files at {}.", names::show(&folder.path)));
            let problem = problem.cure("Check the path, or run the job that writes them.").outside();
            binder.report("path", if binder.catalog.is_live() { problem } else { problem.into_warning() });
            return None;
        }
        if self.output == OutputMode::Delta {
            files.files.drain(..files.files.len() - 1);
        }
        let stored = self.read(binder, &files, &[])?.aliased("stored");
        let keys = binder.columns("keys", &stored, &self.keys);
        let rows = if self.output == OutputMode::Latest && !stored.relation.open {
            latest(&stored, &keys)
        } else {
            plain(&stored)
        };
        Some(Relation { open: stored.relation.open, ..rows })
    }

    fn bind_write(self, binder: &mut Binder, folder: Folder, Stored { earlier, own }: Stored) -> Bound {
        let input = binder.input();
        let (keys, columns) = (binder.columns("keys", &input, &self.keys), &input.relation.columns);
        let is_read = binder.catalog.is_output_read();
        let needs_earlier = self.write == WriteMode::UpsertAppend
            || (self.write == WriteMode::Append && self.output != OutputMode::Delta && is_read);
        let mut read = |files: &FileList, is_needed: bool| {
            (is_needed && !files.files.is_empty()).then(|| self.read(binder, files, columns))?
        };
        let (stored, written) = (read(&earlier, needs_earlier), read(&own, true));
        // The new rows take the columns and the types that the folder has with them.
        let shape = stored.as_ref().map(|stored| plain(&stored.aliased("stored")).columns).unwrap_or(columns.clone());
        let source = written.as_ref().map_or(input.clone(), |written| written.aliased("written"));
        let fit = |column: &Column| {
            let given = source.relation.names().any(|name| name == column.name).then(|| source.column(&column.name));
            Output::new(
                &column.name,
                given.map_or(Expr::null(column.data_type), |given| {
                    binder.cast("path", &column.name, given, column.data_type)
                }),
            )
        };
        let rows = source.select(shape.iter().map(fit).collect()).finish();
        let plan = Plan {
            write: FolderWrite {
                rows,
                folder,
                format: self.format.unwrap_or(FileFormat::Parquet),
                replaces: self.write == WriteMode::Truncate,
            },
            compared: (self.write == WriteMode::UpsertAppend).then(|| {
                input.relation.names().filter(|name| !keys.iter().any(|key| key == name)).map(str::to_owned).collect()
            }),
            columns: input.relation.names().map(str::to_owned).collect(),
            keeps_columns: self.on_missing_column == write::OnMissing::Fail && self.write != WriteMode::Truncate,
            is_written: written.is_some(),
            is_first: earlier.files.is_empty(),
            output: is_read.then_some(self.output),
            stored,
            keys,
        };
        let only_appends = self.write == WriteMode::Append;
        let output = Relation { open: input.relation.open, ..plan.write.rows.clone() };
        Bound { only_appends, ..Bound::effect(output, |context| plan.run(context)) }
    }
}

fn plain(ordered: &Source) -> Relation {
    ordered.select(ordered.outputs().into_iter().filter(|output| output.name != ORDER).collect()).finish()
}

fn latest(ordered: &Source, keys: &[String]) -> Relation {
    plain(&write::first_of_each(ordered, keys, vec![ordered.column(ORDER).descending()]).aliased("latest"))
}

struct Plan {
    write: FolderWrite,
    /// The rows before the write, if they are needed.
    stored: Option<Relation>,
    keys: Vec<String>,
    /// For an upsert: the columns in which a row may differ from its key's latest version.
    compared: Option<Vec<String>>,
    /// The input's.
    columns: Vec<String>,
    /// It must have all that the last write had.
    keeps_columns: bool,
    /// The rows are those that an earlier attempt has written.
    is_written: bool,
    is_first: bool,
    /// `None` if nothing reads it.
    output: Option<OutputMode>,
}

impl Plan {
    /// Fails if a column has gone since the last write, and remembers those of this one.
    fn follow_columns(&self, tables: &dyn TableOps) -> Result<(), Problem> {
        let name = tutti_model::TableName::new(None, &self.write.folder.path);
        let record = tables
            .write_record(self.write.folder.store.as_deref(), &name)?
            .filter(|_| self.keeps_columns && !self.is_first);
        let mut missing: Vec<String> = record.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        missing.retain(|old| !self.columns.iter().any(|new| names::same_ignoring_case(old, new)));
        if !missing.is_empty() {
            let (shown, folder) = (names::show_all(missing.iter().map(String::as_str)), &self.write.folder.path);
            let problem =
                Problem::error(format!("The input no longer has the column {shown} of {folder}. Nothing was written."));
            let cure =
                "If it was renamed, give it its old name in a step before. Otherwise set on_missing_column to keep.";
            return Err(problem.cure(cure).suggesting("on_missing_column", "keep").at("on_missing_column").outside());
        }
        tables.keep_write_record(
            self.write.folder.store.as_deref(),
            &name,
            &serde_json::json!(self.columns).to_string(),
        )
    }

    fn run(mut self, context: &StepContext) -> Result<Done, Problem> {
        (context.mode == ExecutionMode::Run).then(|| self.follow_columns(context.tables)).transpose()?;
        let (stored, mut count) = (self.stored.map(|stored| stored.aliased("stored")), None);
        if let Some(compared) = self.compared.filter(|_| !self.is_written) {
            let input = context.queries.stage(&self.write.rows, Lifetime::Step)?.rows.aliased("input");
            write::refuse_duplicates(context.queries, &input, &self.keys)?;
            let keyed = KeyedRows {
                rows: input.relation.clone(),
                keys: self.keys.clone(),
                has_null_keys: write::has_null(context.queries, &input, &self.keys)?,
            };
            self.write.rows = match stored.as_ref().map(|stored| latest(stored, &self.keys).aliased("current")) {
                Some(current) => input
                    .select_all()
                    .join(JoinKind::Anti, &current, write::agree(&keyed, &input, &current, &compared))
                    .finish(),
                None => input.relation,
            };
        }
        if self.output.is_some() || stored.is_some() || self.is_written {
            let staged = context
                .queries
                .stage(&self.write.rows, if self.output.is_some() { Lifetime::Run } else { Lifetime::Step })?;
            (count, self.write.rows) = (staged.is_counted.then_some(staged.count), staged.rows);
        }
        let changes_nothing = count == Some(0) && !self.write.replaces && !self.is_first;
        if self.is_written && context.mode == ExecutionMode::Run {
            context.log.info("An earlier attempt has written the rows, so they are not written again.".into());
        }
        let rows = if self.is_written || changes_nothing {
            count.unwrap_or(0)
        } else {
            context.exports.write_folder(&self.write)?
        };
        context.log.add_counts(RowCounts { inserted: Some(rows), ..RowCounts::default() });
        let new = self.write.rows.aliased("new");
        let newest = new.select([new.outputs(), vec![Output::new(ORDER, Expr::text(""))]].concat()).finish();
        let output = match (self.output, stored) {
            (Some(OutputMode::Latest), None) => latest(&newest.aliased("written"), &self.keys),
            (Some(OutputMode::Latest), Some(stored)) => {
                let keyed = KeyedRows {
                    rows: new.relation.clone(),
                    keys: self.keys.clone(),
                    has_null_keys: write::has_null(context.queries, &new, &self.keys)?,
                };
                let current = latest(&stored, &self.keys).aliased("current");
                let kept = current.select_all().join(JoinKind::Anti, &new, keyed.matching(&current, &new)).finish();
                Relation::set(SetKind::Union, true, vec![kept, latest(&newest.aliased("written"), &self.keys)])
            }
            (Some(OutputMode::All), Some(stored)) => {
                Relation::set(SetKind::Union, true, vec![plain(&stored), new.select_all().finish()])
            }
            _ => return Ok(Done { rows, output: new.relation }),
        };
        // A later write may take the files away before the rows are read.
        Ok(Done { rows, output: context.queries.stage(&output, Lifetime::Run)?.rows })
    }
}

impl StepType for Dataframe {
    const INFO: Info = super::info("DATAFRAME", "Dataframe", Layer::Silver, "folder-tree", (0, 1));
    const KEYWORDS: &str = "spark, parquet, lake, folder";
    const SUBTITLE: &str = "path";
    const WRITES_ITS_CONNECTION: bool = true;

    fn has_effect(inputs: usize) -> bool {
        inputs > 0
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let (folder, writes) = (
            binder.folder(("connection", self.connection.as_deref()), ("path", &self.path)),
            !binder.inputs.is_empty(),
        );
        if self.keys.is_empty()
            && (self.output == OutputMode::Latest || (writes && self.write == WriteMode::UpsertAppend))
        {
            let problem = Problem::error("The versions of a row are identified by its keys, and there are none.");
            binder.report("keys", problem.cure("Choose the columns that identify a row."));
        }
        if folder.path.is_empty() {
            return Bound::unknown();
        }
        binder.note_folder(&folder, writes);
        let stored = binder.catalog.stored_files(&folder, self.format, writes);
        match binder.ok("path", stored).flatten() {
            stored if writes => self.bind_write(binder, folder, stored.unwrap_or_default()),
            stored => stored
                .and_then(|stored| self.bind_read(binder, &folder, stored.earlier))
                .map_or_else(Bound::unknown, Bound::from),
        }
    }
}
