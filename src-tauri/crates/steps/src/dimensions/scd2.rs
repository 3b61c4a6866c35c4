use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::{DataType, Problem, names};
use tutti_sql::{Change, Expr, Output, Removal, Table, TableColumn};

use super::Roles;
use super::history::History;
use crate::step::StepType;
use crate::write::{self, OnMissingColumn, RemovalLimit, RowChanges, Rules, Target};
use crate::{Binder, Bound, Info};

/// Maintains a type 2 dimension: every version of each key, with the period in which it was valid.
///
/// When a value changes, including to or from NULL, the old version expires at exactly the new version's effective
/// time. Current rows expire at `9999-12-31 00:00:00`. Version ids are unique and never change. Input rows that match
/// the stored history are skipped, so running the step again changes nothing. An input row that would rewrite the
/// history fails the step.
#[derive(Deserialize, JsonSchema)]
pub struct Scd2 {
    /// The dimension's table, which is created if it is missing.
    #[schemars(extend("x-widget" = "table"))]
    table: String,
    #[serde(flatten)]
    roles: Roles,
    /// Type 1 columns. A change in them creates no new version, and the new value is written to every version of the
    /// key.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column"))]
    overwrite: Vec<String>,
    /// The effective time of each key's first version. Set an early date so that older facts join to it. If not set,
    /// the first version is dated like later versions.
    #[schemars(title = "First version starts", extend("x-widget" = "value", "x-example" = "1900-01-01", "x-unset" = "As for later versions"))]
    first_effective: Option<String>,
    /// The time at which the input's values took effect. If not set, the run's start time is used.
    #[schemars(extend("x-example" = "2024-03-01 00:00:00", "x-unset" = "When the run started"))]
    as_of: Option<String>,
    /// A column that holds each row's effective time. The input can then have several versions of one key.
    #[schemars(extend("x-widget" = "column"))]
    as_of_column: Option<String>,
    /// Expire the current rows whose keys are missing from the input. They expire at as_of.
    #[serde(default)]
    close_missing: bool,
    /// Fail if more current rows than this would expire: a number, or a percentage such as 20%. If not set,
    /// close_missing refuses only an empty input.
    #[schemars(extend("x-advanced" = true, "x-unset" = "No limit, but an empty input is refused"))]
    max_removed: Option<String>,
    /// A second table that holds only the current rows.
    #[schemars(extend("x-widget" = "table", "x-advanced" = true))]
    current_table: Option<String>,
    /// The column for each version's id (the surrogate key).
    #[schemars(extend("x-advanced" = true, "default" = "dim_id"))]
    id_column: Option<String>,
    /// The column for the time at which a version starts.
    #[schemars(extend("x-advanced" = true, "default" = "eff_ts"))]
    effective_column: Option<String>,
    /// The column for the time at which a version ends.
    #[schemars(extend("x-advanced" = true, "default" = "exp_ts"))]
    expiry_column: Option<String>,
    /// Maps a column of the table to the input column that fills it.
    #[serde(default)]
    #[schemars(extend("x-widget" = "mapping", "x-advanced" = true))]
    mapping: IndexMap<String, String>,
    /// What happens when the input no longer has a column that this step wrote before. By default the step fails.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Fail"))]
    on_missing_column: Option<OnMissingColumn>,
}

impl StepType for Scd2 {
    const INFO: Info = super::info("SCD2", "SCD Type 2", "history");
    const KEYWORDS: &str = "history, slowly changing dimension, snapshot, versions";
    const SUBTITLE: &str = "table";

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn complete(settings: &mut tutti_model::Settings, inputs: &[tutti_sql::Source]) {
        Roles::complete(settings, inputs);
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let Some((table, mut history)) = self.history(binder) else { return Bound::unknown() };
        let current = self.current_table.and_then(|name| current_table(binder, &name, &history));
        Bound::writing(table, move |context| {
            let done = history.write(context)?;
            if let Some(table) = current {
                let stored = done.output.aliased("stored");
                let rows = stored.select_all().filter(history.is_current(&stored)).finish();
                // It mirrors the history, whose own settings have decided which columns stay.
                let rules = Rules {
                    follows: true,
                    replaces: true,
                    on_missing: Some(OnMissingColumn::Keep),
                    ..Rules::default()
                };
                let mut write = history.write.beside(table, &rows.aliased("current"), rules);
                write.open(context)?;
                let rows = write.fit(context.queries, &rows)?;
                write.publish_quietly(
                    context,
                    Change { remove: Removal::Everything, insert: Some(rows), ..write.change() },
                    RowChanges::default(),
                )?;
            }
            Ok(done)
        })
    }
}

impl Scd2 {
    /// Also gives the table as it is expected to be.
    fn history(&self, binder: &mut Binder) -> Option<(Table, History)> {
        let input = binder.input();
        let mut named =
            |setting, given: &Option<String>, usual: &str| binder.optional_text(setting, given).unwrap_or(usual.into());
        let own = [
            named("id_column", &self.id_column, "dim_id"),
            named("effective_column", &self.effective_column, "eff_ts"),
            named("expiry_column", &self.expiry_column, "exp_ts"),
        ];
        let time_column = self.as_of_column.as_ref().and_then(|name| binder.column("as_of_column", &input, name));
        let as_of = binder.optional_text("as_of", &self.as_of).unwrap_or_else(|| binder.started_at.to_owned());
        let as_of = binder.cast("as_of", "", Expr::text(as_of), Some(DataType::Timestamp));
        let mut outputs = write::mapped(binder, &input, &self.mapping, &[]);
        // The time column may itself be the effective column.
        outputs.retain(|output| {
            !(time_column.as_ref() == Some(&output.name) && names::same_ignoring_case(&output.name, &own[1]))
        });
        if let Some(clash) =
            outputs.iter().find(|output| own.iter().any(|name| names::same_ignoring_case(name, &output.name)))
        {
            let problem = Problem::error(format!(
                "The input has a column {}, and the dimension needs that name.",
                names::show(&clash.name)
            ));
            binder.report(
                "table",
                problem.cure("Rename it in an earlier step, or set id_column, effective_column or expiry_column."),
            );
            return None;
        }
        let mut table = Target::find(binder, "table", &self.table, true)?;
        if !table.exists() {
            let column = |name: &str, data_type| binder.dialect.new_column(name, data_type);
            let times = [column(&own[1], DataType::Timestamp), column(&own[2], DataType::Timestamp)];
            table.columns =
                [vec![column(&own[0], DataType::BigInt)], write::new_columns(binder, &outputs, &[]), times.into()]
                    .concat();
        }
        let [id, effective, expiry] = own_columns(binder, &table, &own)?;
        let time = time_column.as_ref().map_or(as_of.clone(), |name| {
            binder.cast("as_of_column", name, input.column(name), Some(DataType::Timestamp))
        });
        outputs.push(Output::new(&effective.name, time));
        let rules = Rules { follows: true, on_missing: self.on_missing_column, own: own.to_vec(), ..Rules::default() };
        let Target { table, rows, write } = Target::fit(binder, &input, outputs, table, rules);
        let (keys, mut changing) = self.roles.bind(binder, &rows.aliased("input"));
        let is_time = |name: &String| time_column.as_ref().is_some_and(|time| names::same_ignoring_case(time, name));
        changing.retain(|name| *name != effective.name && !(is_time(name) && self.roles.change.is_empty()));
        let overwritten = binder.columns("overwrite", &rows.aliased("input"), &self.overwrite);
        let listed =
            [&self.roles.keys[..], &self.roles.change, &self.roles.ignore, std::slice::from_ref(&effective.name)]
                .concat();
        if let Some(twice) =
            overwritten.iter().find(|name| listed.iter().any(|other| names::same_ignoring_case(other, name)))
        {
            let problem = Problem::error(format!("The column {} has two roles.", names::show(twice)));
            binder.report("overwrite", problem.cure("List it under only one of match, change, ignore and overwrite."));
        }
        changing.retain(|name| !overwritten.contains(name));
        let first = binder.optional_text("first_effective", &self.first_effective).and_then(|text| {
            let time = binder.cast("first_effective", "", Expr::text(text), Some(DataType::Timestamp));
            binder.ok(
                "first_effective",
                tutti_sql::convert::store(time, effective.data_type?, binder.place(&effective.name)),
            )
        });
        let is_seen_at = |column: &&tutti_model::Column| {
            first.is_some()
                && is_time(&column.name)
                && column.name != effective.name
                && column.data_type.is_some_and(DataType::is_dated)
        };
        let seen_at = rows.columns.iter().find(is_seen_at).map(|column| column.name.clone());
        let closes_at = tutti_sql::convert::store(as_of, expiry.data_type?, binder.place(&expiry.name));
        let never = binder.dialect.end_of_time(&table, expiry.data_type?);
        if let Some(last) = never.as_literal().filter(|last| !last.starts_with("9999")).and_then(|last| last.get(..10))
        {
            let cause = format!("Current rows expire on {last}, where this server's dates end, and not on 9999-12-31.");
            binder.report("table", Problem::note(cause));
        }
        let history = History {
            closes_at: if self.close_missing { binder.ok("as_of", closes_at) } else { None },
            has_own_times: self.as_of_column.is_some(),
            limit: RemovalLimit::bind(binder, &self.max_removed),
            never,
            id: id.name,
            effective: effective.name,
            expiry: expiry.name,
            write,
            keys,
            changing,
            overwritten,
            first,
            seen_at,
        };
        Some((table, history))
    }
}

/// The table's id, effective and expiry columns.
fn own_columns(binder: &mut Binder, table: &Table, own: &[String; 3]) -> Option<[TableColumn; 3]> {
    let mut find = |index: usize, setting: &str, kind: &str, suits: fn(DataType) -> bool| {
        let found = names::find(&own[index], table.names()).ok().flatten().map(|position| &table.columns[position]);
        let cause = format!(
            "The table {} has no {kind} column {}.",
            names::show(&table.name.to_string()),
            names::show(&own[index])
        );
        let problem = Problem::error(cause).cure(format!("Set {setting}, or add the column.")).outside();
        binder.ok(setting, found.filter(|column| column.data_type.is_some_and(suits)).cloned().ok_or(problem))
    };
    let id = find(0, "id_column", "whole-number", |data_type| matches!(data_type.digits(), Some((_, 0))));
    let (effective, expiry) = (
        find(1, "effective_column", "timestamp", DataType::is_dated),
        find(2, "expiry_column", "timestamp", DataType::is_dated),
    );
    Some([id?, effective?, expiry?])
}

/// One that is missing gets its columns when it is written.
fn current_table(binder: &mut Binder, name: &str, history: &History) -> Option<Table> {
    let table = Target::find(binder, "current_table", name, true)?;
    if table.name == history.write.table.name {
        binder.report("current_table", Problem::error("The current rows need a table of their own."));
    }
    Some(table)
}
