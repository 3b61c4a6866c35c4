use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::Problem;

use crate::load::{ChangeSource, Read, ReadSettings, streaming};
use crate::step::{StepType, Streams};
use crate::{Binder, Bound, Info, Layer};

/// Reads a table or a query from another database.
///
/// A large table is read in parallel partitions, all from the same snapshot. A Database target that is connected
/// directly gets the rows as a stream. If a watermark column is set, that target gets only new and changed rows. Any
/// other step gets a copy of all rows.
#[derive(Deserialize, JsonSchema)]
pub struct DatabaseSource {
    /// The connection to read from.
    #[schemars(extend("x-widget" = "connection"))]
    connection: String,
    /// The table or view, as name or schema.name.
    #[schemars(extend("x-widget" = "table"))]
    table: Option<String>,
    /// A query in the source's own SQL, to read instead of a table. Tutti replaces $EXTRACT_CONDITION with the
    /// condition that selects the rows to read.
    #[schemars(title = "SQL", extend("x-widget" = "native_sql", "x-example" = "SELECT * FROM orders WHERE $EXTRACT_CONDITION"))]
    sql: Option<String>,
    /// How changed rows are found. See [Change logs](change-logs.md).
    #[schemars(extend("x-unset" = "Query"))]
    changes: Option<ChangeSource>,
    /// The watermark column, which increases with every new or changed row. Only rows at or above the target's greatest
    /// value are read.
    #[schemars(title = "Watermark column", extend("x-widget" = "source_column", "x-unset" = "None: every row is read"))]
    delta_column: Option<String>,
    #[serde(flatten)]
    reading: ReadSettings,
}

impl StepType for DatabaseSource {
    const INFO: Info = Info {
        step_type: "DATABASE_SOURCE",
        label: "Database source",
        category: super::CATEGORY,
        layer: Layer::Bronze,
        icon: "database",
        inputs: (0, Some(0)),
    };
    const KEYWORDS: &str = "read, extract, incremental, watermark, cdc, binlog, replication, postgres, postgresql, mysql, mariadb, sql server, oracle, sqlite, jdbc";
    const ALIASES: &[&str] = &["JDBCSOURCE"];
    const SUBTITLE: &str = "table";
    const STREAMS: Streams = Streams::Gives;

    fn bind(self, binder: &mut Binder) -> Bound {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        let Some(peer) = binder.peer(Some(&self.connection)) else { return Bound::unknown() };
        let (setting, origin) = match (given(&self.table), given(&self.sql)) {
            (Some(table), None) => ("table", binder.origin_table("table", &table)),
            (None, Some(sql)) => ("sql", binder.origin_query(&peer, &sql)),
            (table, _) => {
                let cause =
                    if table.is_some() { "Both a table and SQL are given." } else { "There is nothing to read." };
                binder.report("table", Problem::error(cause).cure("Give either a table or SQL."));
                return Bound::unknown();
            }
        };
        let read = origin.map(|origin| Read {
            delta: ("delta_column", self.delta_column),
            changes: self.changes,
            ..Read::new(setting, origin)
        });
        read.and_then(|read| read.bind(binder, &peer, &self.reading)).map_or_else(Bound::unknown, streaming)
    }
}
