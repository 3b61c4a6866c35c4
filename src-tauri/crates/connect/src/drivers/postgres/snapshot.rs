//! Reading one table through several connections.

use tutti_model::Problem;
use tutti_sql::{Table, TableKind};

use super::{Postgres, dialect};
use crate::traits::{Database, Snapshots};

const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ";

impl Snapshots for Postgres {
    fn estimate(&mut self, sql: &str) -> Result<Option<u64>, Problem> {
        let plan = serde_json::from_str::<serde_json::Value>(&self.value(&format!("EXPLAIN (FORMAT JSON) {sql}"))?);
        Ok(plan.ok().and_then(|plan| plan[0]["Plan"]["Plan Rows"].as_f64()).map(|rows| rows as u64))
    }

    /// Ranges of pages need no index and are never skewed. Before version 14 each would read the whole table.
    fn stored_ranges(&mut self, table: &Table, pieces: u32) -> Result<Vec<String>, Problem> {
        if table.kind != TableKind::Table {
            return Ok(Vec::new());
        }
        let name = format!("CAST({} AS regclass)", dialect().text(&dialect().table(&table.name)));
        if self.value("SELECT current_setting('server_version_num')::int < 140000")? == "t" {
            return Ok(Vec::new());
        }
        let pages = self.value(&format!(
            "SELECT max(pg_relation_size(oid)) / current_setting('block_size')::int FROM pg_class
             WHERE oid IN (SELECT relid FROM pg_partition_tree({name}) UNION SELECT {name})
             HAVING bool_and(relkind = 'p' OR relam = (SELECT oid FROM pg_am WHERE amname = 'heap'))"
        ))?;
        let (pages, pieces) = (pages.parse::<u64>().unwrap_or(0), u64::from(pieces));
        let bound = |test: &str, piece: u64| format!("ctid {test} '({},0)'", pages * piece / pieces);
        let range = |piece: u64| match piece + 1 < pieces {
            true => format!("{} AND {}", bound(">=", piece), bound("<", piece + 1)),
            false => bound(">=", piece),
        };
        Ok(if pages < pieces { Vec::new() } else { (0..pieces).map(range).collect() })
    }

    fn hold(&mut self, _origin: &Table) -> Result<Option<String>, Problem> {
        // Each reader would keep one of the pool's connections while it waits for the others to get one.
        if self.pooled.is_some() {
            return Ok(None);
        }
        match self.value(&format!("{BEGIN}; SELECT pg_export_snapshot()")) {
            Ok(id) => Ok(Some(format!("{BEGIN}; SET TRANSACTION SNAPSHOT {}", dialect().text(&id)))),
            // Some servers that speak its protocol lack the function.
            Err(_) => self.release().map(|()| None),
        }
    }

    fn release(&mut self) -> Result<(), Problem> {
        self.execute("ROLLBACK").map(drop)
    }
}
