use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::{Problem, TableName};
use tutti_sql::{RowWrite, writable};

use crate::load::{Load, WriteSettings};
use crate::step::StepType;
use crate::write::{self, RemovalLimit, Rules, Target};
use crate::{Binder, Bound, Done, Info, Layer, Lifetime, Peer};

/// Writes its input to a table in another database, in one transaction.
///
/// The step appends rows unless `truncate` or `keys` is set. It never changes the table's columns. It outputs its input
/// unchanged.
#[derive(Deserialize, JsonSchema)]
pub struct WriteDatabase {
    /// The connection to write to.
    #[schemars(extend("x-widget" = "connection"))]
    connection: String,
    /// The table, as name or schema.name.
    #[schemars(extend("x-widget" = "table"))]
    table: String,
    /// Create the table from the DDL Template if it is missing.
    #[serde(default)]
    create: bool,
    /// Replace all of the table's rows.
    #[serde(default)]
    #[schemars(title = "Replace all rows")]
    truncate: bool,
    /// Upsert by these columns: update the rows that match, and insert the others.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column"))]
    keys: Vec<String>,
    /// Maps a column of the table to the input column that fills it.
    #[serde(default)]
    #[schemars(extend("x-widget" = "mapping", "x-advanced" = true))]
    mapping: IndexMap<String, String>,
    /// The maximum number of rows per statement, for databases without a bulk load.
    #[serde(default = "usual_batch")]
    #[schemars(extend("x-advanced" = true))]
    batch_rows: u32,
    /// Fail if the table would shrink by more than this: a number of rows, or a percentage such as 20%.
    #[schemars(extend("x-advanced" = true, "x-unset" = "No limit"))]
    max_removed: Option<String>,
    /// What happens when the input no longer has a column that this step wrote before.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    on_missing_column: write::OnMissing,
}

fn usual_batch() -> u32 {
    5_000
}

impl StepType for WriteDatabase {
    const INFO: Info = Info {
        step_type: "WRITE_TO_DATABASE",
        label: "Write to database",
        category: super::CATEGORY,
        layer: Layer::Gold,
        icon: "database-backup",
        inputs: (1, Some(1)),
    };
    const KEYWORDS: &str = "upsert, merge, reverse etl, postgres, postgresql, mysql, sql server, oracle, sqlite, jdbc";
    const ALIASES: &[&str] = &["WRITEJDBC"];
    const SUBTITLE: &str = "table";
    const WRITES_ITS_CONNECTION: bool = true;

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let input = binder.input().relation;
        if self.batch_rows == 0 {
            binder.report("batch_rows", Problem::error("A batch needs at least one row."));
        }
        let Some((peer, table)) = binder.peer(Some(&self.connection)).zip(binder.table_name("table", &self.table))
        else {
            return input.into();
        };
        if !peer.vendor.has_sql() {
            binder.report(
                "connection",
                Problem::error(format!("Tutti only reads {}.", peer.vendor)).cure("Choose a database's connection."),
            );
            return input.into();
        }
        let bound = if peer.vendor.platform().is_some() {
            let settings = WriteSettings {
                max_removed: self.max_removed,
                on_missing_column: self.on_missing_column.into(),
                ..WriteSettings::default()
            };
            let (keys, mapping) = (Some(self.keys), self.mapping);
            let load = Load::new(binder, table, settings);
            Load {
                may_create: self.create,
                truncate: self.truncate,
                keys,
                mapping,
                may_grow: false,
                gives_content: false,
                ..load
            }
            .bind_on(binder, peer)
        } else {
            self.row_by_row(binder, peer, &table)
        };
        let Some(effect) = bound.effect else { return input.into() };
        let passing =
            Bound::effect(input.clone(), move |context| Ok(Done { rows: effect(context)?.rows, output: input }));
        Bound { writes: bound.writes, is_row_by_row: bound.is_row_by_row, only_appends: bound.only_appends, ..passing }
    }
}

impl WriteDatabase {
    fn row_by_row(self, binder: &mut Binder, peer: Peer, name: &TableName) -> Bound {
        let (input, limit) = (binder.input(), RemovalLimit::bind(binder, &self.max_removed));
        let outputs = write::mapped(binder, &input, &self.mapping, &[]);
        let Some(mut table) = Target::look_up(binder, "table", Some(&peer), name, self.create) else {
            return Bound::unknown();
        };
        if !table.exists() {
            table.columns = write::new_columns(binder, &outputs, &[]);
            binder.ok("table", peer.vendor.check_columns(&table.relation().columns));
        }
        let rules = Rules {
            on_missing: self.on_missing_column.into(),
            connection: Some(peer.name.clone()),
            ..Rules::default()
        };
        let target = Target::fit(binder, &input, outputs, table, rules);
        let mut keys = target.keys(binder, &self.keys, &self.mapping);
        binder.write_target.iter_mut().for_each(|write_target| write_target.connection = Some(peer.name.clone()));
        let only_appends = !self.truncate && self.keys.is_empty();
        let bound = Bound::effect(input.relation, move |context| {
            let Target { table, mut rows, write: mut recorded } = target;
            if let Some(written) = context.tables.already_written()? {
                return Ok(Done { rows: written, output: rows });
            }
            recorded.open(context)?;
            if self.truncate && table.outer_references().next().is_some() {
                keys = table.identifying(&keys, &Vec::from_iter(rows.names().map(str::to_owned)));
            }
            if !keys.is_empty() {
                rows = context.queries.stage(&rows, Lifetime::Step)?.rows;
                write::refuse_duplicates(context.queries, &rows.aliased("input"), &keys)?;
            }
            let (truncate, batch_rows) = (self.truncate, self.batch_rows as usize);
            let mut write = RowWrite { connection: peer.name, table, rows, truncate, keys, batch_rows };
            write.rows = writable(&write.table, &write.rows, if write.merges() { &write.keys } else { &[] });
            let check = |going, total| limit.map_or(Ok(()), |limit| limit.check(going, total, "remove"));
            Ok(Done {
                rows: recorded.recorded(context, || context.tables.write_rows(&write, &check))?,
                output: write.rows,
            })
        });
        Bound { only_appends, ..bound }
    }
}
