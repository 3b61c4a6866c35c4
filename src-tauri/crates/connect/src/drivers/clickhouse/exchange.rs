//! The driver's part of an [`Exchange`]: the snapshot, and the rows that other writers have inserted since.
//!
//! The snapshot's comment says all that is needed to finish, and it goes last. So if this process dies after the
//! exchange, the next run finishes it.

use serde::{Deserialize, Serialize};
use tutti_model::{Problem, TableName};
use tutti_sql::dialect::{Exchange, Statement};

use super::{ClickHouse, dialect};
use crate::traits::{Database, execute_all};

/// No two parts are small enough to be merged, so each keeps its name and its checksum.
const NO_MERGES: &str =
    "MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 1, max_bytes_to_merge_at_min_space_in_pool = 1";
const ROW_HASH: &str = "sipHash128(toString(tuple(*)))";

/// The snapshot's comment.
#[derive(Serialize, Deserialize)]
struct Note {
    target: TableName,
    /// The target's, before the exchange.
    uuid: String,
    has_parts: bool,
    #[serde(default)]
    is_shared: bool,
    stops_merges: bool,
}

/// The condition on a system table. `column` has the table's name there.
fn named(table: &TableName, column: &str) -> String {
    let database = dialect().text(table.schema.as_deref().unwrap_or_default());
    format!("database = {database} AND {column} = {}", dialect().text(&table.name))
}

fn listed(texts: &[String]) -> String {
    let texts = texts.iter().map(|text| dialect().text(text));
    texts.chain(["''".to_owned()]).collect::<Vec<_>>().join(", ")
}

impl ClickHouse {
    fn alter(&mut self, table: &TableName, how: &str) -> Result<(), Problem> {
        let sql = format!("ALTER TABLE {} {how}", dialect().table(table));
        self.execute(&sql).map(drop).map_err(|problem| problem.with_sql(&sql))
    }

    /// Empty if there is no such table.
    fn uuid(&mut self, table: &TableName) -> Result<String, Problem> {
        self.value(&format!("SELECT uuid FROM system.tables WHERE {}", named(table, "name")))
    }

    /// From the table itself, since another replica's parts may not be listed yet.
    fn partitions(&mut self, table: &TableName) -> Result<Vec<String>, Problem> {
        let sql = format!("SELECT _partition_id FROM {} GROUP BY 1", dialect().table(table));
        Ok(self.texts(&sql)?.concat())
    }

    /// The target's uuid, its last mutation, and how many are unfinished.
    fn version(&mut self, target: &TableName) -> Result<Vec<String>, Problem> {
        let sql = format!(
            "SELECT (SELECT any(uuid) FROM system.tables WHERE {}), argMax(mutation_id, (create_time, length(mutation_id), mutation_id)), \
             countIf(NOT is_done) FROM system.mutations WHERE {}",
            named(target, "name"),
            named(target, "table")
        );
        Ok(self.texts(&sql)?.concat())
    }

    /// Fills the table aside, and gives the number of new rows.
    pub(super) fn prepare_exchange(&mut self, exchange: &Exchange) -> Result<u64, Problem> {
        let &Exchange { ref target, ref aside, has_parts, is_shared, stops_merges, .. } = exchange;
        // Only after the exchange are the parts looked at, when it is too late to find that the user may not.
        let parts = (has_parts && !is_shared).then(|| self.texts("SELECT name FROM system.parts LIMIT 0")).transpose();
        let version = parts.and_then(|_| self.version(target)).map_err(|problem| {
            match problem.cause.contains("ACCESS_DENIED") {
                true => problem.cure(
                    "To change some of a table's rows, the user needs SELECT on system.parts and system.mutations.",
                ),
                false => problem,
            }
        })?;
        let snapshot = Exchange::beside(aside, Exchange::SNAPSHOT);
        let (name, live) = (dialect().table(&snapshot), dialect().table(target));
        let note = Note { target: target.clone(), uuid: version[0].clone(), has_parts, is_shared, stops_merges };
        self.execute(&format!(
            "CREATE TABLE {name} AS {live} COMMENT {}",
            dialect().text(&serde_json::json!(note).to_string())
        ))?;
        if stops_merges {
            self.execute(&format!("SYSTEM STOP MERGES {live}"))?;
        }
        if has_parts {
            (!is_shared).then(|| self.alter(&snapshot, NO_MERGES)).transpose()?;
            self.alter(&snapshot, &format!("ATTACH PARTITION ALL FROM {live}"))?;
        } else {
            self.execute(&format!("INSERT INTO {name} SELECT * FROM {live}"))?;
        }
        let mut touched = Vec::new();
        if let Some(query) = &exchange.touched {
            touched = self.texts(query).map_err(|problem| problem.with_sql(query))?.concat();
            let others = self.partitions(&snapshot)?.into_iter().filter(|id| !touched.contains(id));
            let links =
                Vec::from_iter(others.map(|id| format!("ATTACH PARTITION ID {} FROM {name}", dialect().text(&id))));
            links.chunks(1_000).try_for_each(|links| self.alter(aside, &links.join(", ")))?;
        }
        let filled = |Statement { sql, counts }: &Statement| Statement {
            sql: sql.replace(Exchange::TOUCHED, &listed(&touched)),
            counts: *counts,
        };
        let rows = execute_all(self, &Vec::from_iter(exchange.fill.iter().map(filled)))?;
        if version[2] != "0" || self.version(target)? != version {
            let cause = format!(
                "Another program is changing or deleting rows of {target}, and this write would undo that. Nothing was written."
            );
            return Err(Problem::error(cause).cure("Run again once system.mutations shows that it is done.").outside());
        }
        Ok(rows)
    }

    /// Whether or not the exchange has happened, leaves the target with every row that others have inserted, and gives the
    /// tables that are then to be dropped, in order. It can be repeated after any failure.
    pub(super) fn finish_exchange(&mut self, aside: &TableName) -> Result<Vec<TableName>, Problem> {
        let (snapshot, late) = (Exchange::beside(aside, Exchange::SNAPSHOT), Exchange::beside(aside, "_late"));
        let comment = self.value(&format!("SELECT comment FROM system.tables WHERE {}", named(&snapshot, "name")))?;
        let mut finished = vec![snapshot.clone()];
        if let Ok(note) = serde_json::from_str::<Note>(&comment) {
            let is_there = !self.uuid(&note.target)?.is_empty();
            if let Some(old) = self.old_table(aside, &note.uuid)?.filter(|_| is_there) {
                if !self.uuid(&late)?.is_empty() || self.gather_late_rows(&note, &old, &snapshot, &late)? {
                    self.move_rows(&late, &note)?;
                    finished.push(late);
                }
                finished.extend((old != *aside).then_some(old));
            } else if is_there && note.stops_merges {
                self.execute(&format!("SYSTEM START MERGES {}", dialect().table(&note.target)))?;
            }
        }
        Ok([finished, vec![aside.clone()]].concat())
    }

    /// The table that was the target, if the exchange has happened.
    fn old_table(&mut self, aside: &TableName, uuid: &str) -> Result<Option<TableName>, Problem> {
        for name in Exchange::old_names(aside) {
            let mut own = self.uuid(&name)?;
            if own.is_empty()
                && self.value(&format!("SELECT 1 FROM system.detached_tables WHERE {}", named(&name, "table")))? == "1"
            {
                self.execute(&format!("ATTACH TABLE {}", dialect().table(&name)))?;
                own = self.uuid(&name)?;
            }
            if own == uuid {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// Waits for the inserts that are under way, where the table cannot be detached. Only those that the user may see count.
    fn await_inserts(&mut self, target: &TableName) -> Result<(), Problem> {
        let running = |list: &str| {
            format!(
                "SELECT query_id FROM {list} WHERE query_kind = 'Insert' AND position(query, {}) > 0",
                dialect().text(&target.name)
            )
        };
        let mut queries = self.http().process_lists().iter().map(|list| running(list));
        let (mut ids, running) =
            queries.find_map(|sql| Some((self.texts(&sql).ok()?.concat(), sql))).unwrap_or_default();
        while !ids.is_empty() {
            self.watchdog.cancel.pause(std::time::Duration::from_millis(20))?;
            ids = self.texts(&format!("{running} AND query_id IN ({})", listed(&ids)))?.concat();
        }
        Ok(())
    }

    /// Puts the rows that the old table has beyond the snapshot's in `late`, which appears whole. False if there are none.
    fn gather_late_rows(
        &mut self,
        note: &Note,
        old: &TableName,
        snapshot: &TableName,
        late: &TableName,
    ) -> Result<bool, Problem> {
        let [mut after, mut before] = [old, snapshot].map(|table| dialect().table(table));
        if note.has_parts && !note.is_shared {
            // An insert that began before the exchange still writes to the old table. Detaching waits for it.
            self.alter(old, NO_MERGES)?;
            self.execute(&format!("DETACH TABLE {after} SYNC"))?;
            self.execute(&format!("ATTACH TABLE {after}"))?;
            let (in_old, in_snapshot) = (named(old, "table"), named(snapshot, "table"));
            let differing = self.texts(&format!(
                "SELECT {in_old}, name FROM (SELECT *, sum(if({in_old}, 1, -1)) OVER (PARTITION BY partition_id, hash_of_all_files) AS surplus \
                 FROM system.parts WHERE active AND ({in_old} OR {in_snapshot})) WHERE surplus != 0"
            ))?;
            let parts = |is_old: &str| {
                Vec::from_iter(differing.iter().filter(|row| row[0] == is_old).map(|row| row[1].clone()))
            };
            if parts("1").is_empty() {
                return Ok(false);
            }
            after += &format!(" WHERE _part IN ({})", listed(&parts("1")));
            before += &format!(" WHERE _part IN ({})", listed(&parts("0")));
        } else {
            self.await_inserts(&note.target)?;
            let [is, was] = [old, snapshot].map(|table| self.texts(&dialect().checksum(table).unwrap_or_default()));
            if is? == was? {
                return Ok(false);
            }
        }
        let filling = Exchange::beside(late, "_filling");
        let (name, target) = (dialect().table(&filling), dialect().table(&note.target));
        // A merge may have mixed new rows with old ones, and a new row may equal an old one, so they are counted.
        let rows = format!(
            "SELECT * EXCEPT (tutti_hash, tutti_number, tutti_surplus) FROM (\
               SELECT *, row_number() OVER (PARTITION BY tutti_hash) AS tutti_number FROM (SELECT *, {ROW_HASH} AS tutti_hash FROM {after}) AS old \
               JOIN (SELECT tutti_hash, sum(sign) AS tutti_surplus FROM (\
                 SELECT {ROW_HASH} AS tutti_hash, 1 AS sign FROM {after} UNION ALL SELECT {ROW_HASH}, -1 FROM {before}\
               ) GROUP BY tutti_hash HAVING tutti_surplus > 0) AS new USING (tutti_hash)\
             ) WHERE tutti_number <= tutti_surplus"
        );
        let steps = [
            dialect().drop_table(&filling),
            format!("CREATE TABLE {name} AS {target}"),
            format!("INSERT INTO {name} {rows}"),
            format!("RENAME TABLE {name} TO {}", dialect().table(late)),
        ];
        execute_all(self, &steps.map(Statement::from)).map(|_| true)
    }

    /// A partition that has been moved is not there to be moved again.
    fn move_rows(&mut self, late: &TableName, note: &Note) -> Result<(), Problem> {
        let (name, target) = (dialect().table(late), dialect().table(&note.target));
        if !note.has_parts {
            self.execute(&format!("INSERT INTO {target} SELECT * FROM {name}"))?;
            return self.execute(&format!("TRUNCATE TABLE {name}")).map(drop);
        }
        let mut partitions = self.partitions(late)?.into_iter();
        partitions.try_for_each(|id| {
            self.alter(late, &format!("MOVE PARTITION ID {} TO TABLE {target}", dialect().text(&id)))
        })
    }
}
