use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tutti_model::run::Reload;
use tutti_model::{Column, Problem, Settings};
use tutti_sql::bind::Scope;
use tutti_sql::{Change, ColumnFlags, Expr, Relation, Removal, Source, TableColumn};

use super::replacing;
use crate::step::StepType;
use crate::write::{self, Declared, OnMissingColumn, RemovalLimit, RowChanges, Rules, TableWrite, Target};
use crate::{Binder, Bound, Done, Info, Layer, Lifetime, StepContext, outputs};

/// Reads a table, or writes its input to a table.
///
/// Without an input, the step reads the table. With an input, it appends the rows unless `truncate`, `upsert`,
/// `replace_by` or `replace_where` is set, and then outputs the table's rows. A write commits completely or not at all.
/// Columns are matched by name. If a column cannot store a value unchanged, the step fails. If the step may create the
/// table, it also [updates the table's columns](loading.md#columns-that-change) to match the input.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-modes" = [
    {"title": "Append", "description": "Each run adds its rows to those that the table has."},
    {"key": "truncate"},
    {"key": "upsert"},
    {"key": "replace_by"},
    {"key": "replace_where"},
]))]
pub struct TableStep {
    /// The table, as name or schema.name.
    #[schemars(extend("x-widget" = "table"))]
    table: String,
    /// Whether the step may create the table.
    #[serde(default)]
    #[schemars(title = "If the table is missing", extend("x-needs-input" = true))]
    construct: Construct,
    /// Replace all of the table's rows.
    #[serde(default)]
    #[schemars(title = "Replace", extend("x-needs-input" = true))]
    truncate: bool,
    /// Update the rows whose keys match, and insert the others.
    #[serde(default)]
    #[schemars(title = "Update by key", extend("x-needs-input" = true))]
    upsert: bool,
    /// The columns that identify a row. A NULL key equals a NULL key.
    #[serde(default)]
    #[schemars(extend("x-widget" = "own_column"))]
    keys: Vec<String>,
    /// Before inserting, delete the rows whose values in these columns occur in the input. Use this to reload a day,
    /// for example.
    #[serde(default)]
    #[schemars(extend("x-widget" = "own_column", "x-needs-input" = true, "x-advanced" = true))]
    replace_by: Vec<String>,
    /// Before inserting, delete the rows that meet this SQL condition, even if the input is empty. An input row that
    /// does not meet the condition fails the step.
    #[serde(default)]
    #[schemars(extend("x-widget" = "expression", "x-needs-input" = true, "x-advanced" = true, "x-example" = "day = DATE '$DAY'"))]
    replace_where: String,
    /// Fail if the table would shrink by more than this: a number of rows, or a percentage such as 20%.
    #[schemars(extend("x-needs-input" = true, "x-advanced" = true, "x-unset" = "No limit"))]
    max_removed: Option<String>,
    /// What happens when the input no longer has a column that this step wrote before. By default the step fails, but
    /// with truncate the column is left empty.
    #[schemars(extend("x-needs-input" = true, "x-advanced" = true, "x-unset" = "Fail, or leave it empty in a replace"))]
    on_missing_column: Option<OnMissingColumn>,
    /// Maps a column of the table to the input column that fills it.
    #[serde(default)]
    #[schemars(extend("x-widget" = "mapping", "x-needs-input" = true, "x-advanced" = true))]
    mapping: IndexMap<String, String>,
    /// Types and flags for some of the columns. The flags apply when the table is created.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    columns: Vec<ColumnSettings>,
    /// Refresh the table's statistics afterwards.
    #[serde(default)]
    #[schemars(extend("x-needs-input" = true, "x-advanced" = true))]
    statistics: bool,
    /// Reclaim the table's unused space afterwards.
    #[serde(default)]
    #[schemars(extend("x-needs-input" = true, "x-advanced" = true))]
    vacuum: bool,
    /// When reading, truncate nanoseconds to microseconds. If not set, a value with nanoseconds fails the run.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    cut_nanoseconds: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Construct {
    /// The table must already exist, and its columns are never changed.
    #[default]
    #[schemars(title = "Fail")]
    Existing,
    /// The table and its schema are created if they are missing. New columns are added, and types are widened.
    #[schemars(title = "Create it")]
    Create,
    /// The table is temporary: it is created, and dropped after the run.
    #[schemars(title = "Create it for this run")]
    Temp,
}

#[derive(Deserialize, JsonSchema)]
struct ColumnSettings {
    /// A column of the table.
    #[schemars(extend("x-widget" = "own_column"))]
    name: String,
    /// The type to cast the column to.
    #[serde(rename = "type")]
    #[schemars(extend("x-widget" = "type", "x-unset" = "The input's"))]
    data_type: Option<String>,
    /// The column is part of the key.
    #[serde(default)]
    key: bool,
    /// Cluster the rows by this column: the sorting key on ClickHouse, or an index on PostgreSQL.
    #[serde(default)]
    cluster: bool,
    /// Sort the rows by this column, after the cluster columns.
    #[serde(default)]
    sort: bool,
    /// Use this column as the distribution key, on platforms that have one.
    #[serde(default)]
    dist: bool,
    /// Number new rows automatically in this column, unless the input has the column.
    #[serde(default)]
    identity: bool,
}

enum Mode {
    Append,
    Truncate,
    Upsert(Vec<String>),
    ReplaceBy(Vec<String>),
    /// Over the written columns, under the alias of the stored rows.
    ReplaceWhere(Expr),
}

impl StepType for TableStep {
    const INFO: Info = Info {
        step_type: "TABLE",
        label: "Table",
        category: super::CATEGORY,
        layer: Layer::Gold,
        icon: "table-2",
        inputs: (0, Some(1)),
    };
    const KEYWORDS: &str = "read, write, insert, append, upsert, merge, update, replace, truncate, output";
    const SUBTITLE: &str = "table";

    fn has_effect(inputs: usize) -> bool {
        inputs > 0
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let declare = |(index, column): (usize, &ColumnSettings)| {
            let &ColumnSettings { key, cluster, sort, dist, identity, .. } = column;
            let setting = format!("columns[{index}]");
            let data_type = binder.data_type(&format!("{setting}.type"), &column.data_type);
            Declared {
                setting,
                name: column.name.clone(),
                data_type,
                flags: ColumnFlags { key, cluster, sort, dist, identity, ..ColumnFlags::default() },
            }
        };
        let declared: Vec<Declared> = self.columns.iter().enumerate().map(declare).collect();
        let flagged = declared.iter().filter(|column| column.flags.key).map(|column| column.name.clone());
        let keys: Vec<String> = self.keys.iter().cloned().chain(flagged).collect();
        if binder.inputs.is_empty() {
            self.read(binder, &declared, &keys).into()
        } else {
            self.write(binder, &declared, &keys)
        }
    }

    /// A table that an arrow is drawn into is most often one that the job makes, and makes again on each run.
    fn complete(settings: &mut Settings, inputs: &[Source]) {
        if !inputs.is_empty() && settings.is_empty() {
            settings.insert("construct".into(), json!(Construct::Create));
        }
    }
}

impl TableStep {
    fn modes(&self) -> [bool; 4] {
        [self.truncate, self.upsert, !self.replace_by.is_empty(), !self.replace_where.trim().is_empty()]
    }

    fn read(&self, binder: &mut Binder, declared: &[Declared], keys: &[String]) -> Relation {
        if self.modes().contains(&true) {
            binder.report(
                "from",
                Problem::warning("With no input the step only reads, so it changes nothing.")
                    .cure("Draw an arrow into it to write."),
            );
        }
        let change = if self.cut_nanoseconds { TableColumn::cut_nanoseconds } else { |_: &mut TableColumn| {} };
        let table = binder.read_table_with("table", &self.table, change).aliased("stored");
        let types: Vec<_> = declared
            .iter()
            .filter_map(|column| Some((column.setting.clone(), column.name.clone(), column.data_type?)))
            .collect();
        let rows = outputs::with_types(binder, &table, &types);
        with_keys(rows, &binder.columns("keys", &table, keys))
    }

    fn write(&self, binder: &mut Binder, declared: &[Declared], keys: &[String]) -> Bound {
        let limit = RemovalLimit::bind(binder, &self.max_removed);
        let request = write::Request {
            table: &self.table,
            may_create: self.construct != Construct::Existing,
            mapping: &self.mapping,
            declared,
            rules: Rules {
                follows: self.construct != Construct::Existing,
                on_missing: self.on_missing_column,
                replaces: self.truncate,
                refreshes: self.truncate && *binder.reload == Reload::Everything,
                own: declared.iter().filter(|column| column.flags.identity).map(|column| column.name.clone()).collect(),
                ..Rules::default()
            },
        };
        let Some(mut target) = Target::bind(binder, &binder.input(), request) else { return Bound::unknown() };
        let keys = if self.upsert {
            target.columns(binder, "keys", keys)
        } else {
            binder.columns("keys", &target.table.relation().aliased("table"), keys)
        };
        let mode = self.mode(binder, &target, &keys);
        target.write.rules.keys.clone_from(&keys);
        let (is_temporary, statistics, vacuum) = (self.construct == Construct::Temp, self.statistics, self.vacuum);
        let is_row_by_row = matches!(mode, Mode::Append | Mode::Truncate) && limit.is_none();
        let (marked, only_appends) = (keys.clone(), matches!(mode, Mode::Append) && !is_temporary);
        let bound = Bound::writing(target.table.clone(), move |context| {
            if is_temporary {
                context.tables.make_temporary(&target.table)?;
            }
            let done = run(context, &mut target.write, mode, limit)?;
            context.tables.maintain(&target.table, statistics, vacuum);
            Ok(Done { output: with_keys(done.output, &keys), ..done })
        });
        Bound { output: with_keys(bound.output, &marked), is_row_by_row, only_appends, ..bound }
    }

    fn mode(&self, binder: &mut Binder, target: &Target, keys: &[String]) -> Mode {
        let replace_by = target.columns(binder, "replace_by", &self.replace_by);
        let stored = [target.rows.aliased("stored")];
        let condition = binder.row_condition("replace_where", &Scope::of(&stored), &self.replace_where);
        if condition.as_ref().is_some_and(|condition| condition.is_volatile) {
            binder.report(
                "replace_where",
                Problem::error("The condition must give the same result each time that it is computed."),
            );
        }
        if self.modes().into_iter().filter(|is_set| *is_set).count() > 1 {
            binder.report(
                "truncate",
                Problem::error("Only one of truncate, upsert, replace_by and replace_where can be set."),
            );
        }
        if self.upsert && keys.is_empty() && self.keys.is_empty() {
            let own = target.table.primary_key();
            if own.is_empty() {
                binder.report(
                    "keys",
                    Problem::error("An upsert needs keys.").cure("Choose the columns that identify a row."),
                );
            }
            return Mode::Upsert(target.columns(binder, "keys", &own));
        }
        match self {
            TableStep { truncate: true, .. } => Mode::Truncate,
            TableStep { upsert: true, .. } => Mode::Upsert(keys.to_vec()),
            _ if !replace_by.is_empty() => Mode::ReplaceBy(replace_by),
            _ => condition.map_or(Mode::Append, Mode::ReplaceWhere),
        }
    }
}

/// Marks the keys for the steps that follow.
fn with_keys(rows: Relation, keys: &[String]) -> Relation {
    let marked = |column: &Column| Column { key: keys.contains(&column.name), ..column.clone() };
    if keys.is_empty() { rows } else { Relation { columns: rows.columns.iter().map(marked).collect(), ..rows } }
}

fn run(
    context: &StepContext,
    write: &mut TableWrite,
    mode: Mode,
    limit: Option<RemovalLimit>,
) -> Result<Done, Problem> {
    if let Some(rows) = context.tables.already_written()? {
        return Ok(Done { rows, output: write.old_rows() });
    }
    write.open(context)?;
    if let Mode::Upsert(keys) = &mode {
        let changing =
            Vec::from_iter(write.outputs.iter().map(|output| output.name.clone()).filter(|name| !keys.contains(name)));
        return write::upsert(context, write, keys, &changing);
    }
    let (mut rows, mut changes) = (write.fit(context.queries, &write.input.relation.clone())?, RowChanges::default());
    let remove = match mode {
        Mode::ReplaceBy(keys) if write.table.exists() => {
            let staged = context.queries.stage(&rows, Lifetime::Step)?;
            rows = staged.rows.clone();
            replacing::by_values(context, &staged, keys)?.removal(context, write, &staged, limit, &mut changes)?
        }
        Mode::ReplaceWhere(condition) => {
            let staged = context.queries.stage(&rows, Lifetime::Step)?;
            rows = staged.rows.clone();
            match replacing::by_condition(context, write, &staged, condition)? {
                Some(replaced) => replaced.removal(context, write, &staged, limit, &mut changes)?,
                None => Removal::Nothing,
            }
        }
        Mode::Truncate => {
            if let Some(limit) = limit.filter(|_| write.table.exists()) {
                let (staged, before) =
                    (context.queries.stage(&rows, Lifetime::Step)?, write::count(context.queries, &write.old_rows())?);
                limit.check(before.saturating_sub(staged.count), before, "remove")?;
                rows = staged.rows;
            }
            Removal::Everything
        }
        _ => Removal::Nothing,
    };
    write.publish(context, Change { remove, insert: Some(rows), ..write.change() }, changes)
}
