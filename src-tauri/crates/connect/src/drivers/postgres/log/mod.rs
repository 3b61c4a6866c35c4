//! PostgreSQL's logical replication. It is read through SQL, so it needs no connection of another kind.

mod checks;
mod pgoutput;
mod slot;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::Duration;

use tutti_model::{Cancel, Column, DataType, Problem};
use tutti_sql::Table;

use self::pgoutput::{Decoder, Published, Visible};
use self::slot::Slot;
use super::{Postgres, dialect};
use crate::batch::arrow::array::AsArray;
use crate::disk::Key;
use crate::traits::{ChangeLog, ConnectTo, Database, Definition, LogRequest, LogUsage, TableChanges, Window};

/// A position less this is a number.
const LSN_ZERO: &str = "'0/0'::pg_lsn";

pub struct PostgresLog {
    /// For the slot and the catalog, as they are now.
    control: Postgres,
    /// It holds the moment.
    reader: Postgres,
    /// The name of the slot that is open.
    slot: String,
}

fn oid_of(table: &Table) -> String {
    format!("{}::regclass::oid", dialect().text(&dialect().table(&table.name)))
}

/// A query for the oids of a table and of its partitions.
fn parts_of(table: &Table) -> String {
    format!("SELECT relid::oid FROM pg_partition_tree({0}) UNION SELECT {0}", oid_of(table))
}

fn lsn(position: u64) -> String {
    format!("'{:X}/{:X}'", position >> 32, position as u32)
}

pub fn connect(to: &ConnectTo) -> Result<Box<dyn ChangeLog>, Problem> {
    let connect = || Postgres::connect(to.address, to.root, to.token, to.cancel);
    Ok(Box::new(PostgresLog { control: connect()?, reader: connect()?, slot: String::new() }))
}

impl PostgresLog {
    fn published(&mut self, tables: &[Table]) -> Result<HashMap<u32, Published>, Problem> {
        let one = |(index, table): (usize, &Table)| {
            // Under any other identity, an update of the primary key would not show its old value.
            let row = self.control.texts(&format!(
                "SELECT {}, bool_and(relreplident = 'f' OR EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary
                     AND indimmediate AND (relreplident = 'd' OR indisreplident))) FROM pg_class AS c WHERE oid IN ({})",
                oid_of(table),
                parts_of(table)
            ))?;
            let keys = if row[0][1] == "t" { table.primary_key() } else { Vec::new() };
            Ok((row[0][0].parse().unwrap_or_default(), Published { index, keys, places: None }))
        };
        tables.iter().enumerate().map(one).collect()
    }

    /// Only what is on disk can be read, and with `synchronous_commit` off a commit is visible sooner.
    fn flushed_end(&mut self) -> Result<u64, Problem> {
        self.control.execute(
            "SELECT set_config('synchronous_commit', 'local', true), pg_logical_emit_message(true, 'tutti', '')
             WHERE pg_current_wal_insert_lsn() > pg_current_wal_flush_lsn()",
        )?;
        let end = self.control.value(&format!("SELECT pg_current_wal_flush_lsn() - {LSN_ZERO}"))?;
        end.parse().map_err(|_| Problem::error("The server does not say where its log ends.").outside())
    }

    fn read(&mut self, request: &LogRequest, (epoch, start): (String, u64)) -> Result<Window, Problem> {
        let tables = self.published(request.tables)?;
        self.reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")?;
        let snapshot = self.reader.value("SELECT txid_current_snapshot(), set_config('jit', 'off', true)")?;
        self.reader.execute("SAVEPOINT unlocked")?;
        let visible = Visible::parse(&snapshot)
            .ok_or_else(|| Problem::error("The server's snapshot cannot be read.").outside())?;
        let (end, mut changes) = (self.flushed_end()?.max(start), TableChanges::all(request));
        let mut decoder = Decoder { tables, changes: &mut changes, visible, first_unseen: None };
        let peek = format!(
            "SELECT data FROM pg_logical_slot_peek_binary_changes('{0}', {1}, NULL, 'proto_version', '1', 'publication_names', '{0}')",
            request.slot,
            lsn(end)
        );
        if end > start {
            self.control.stream(&peek, &[Column::new("data", DataType::Binary)], &mut |batch| {
                let mut messages = batch.column(0).as_binary::<i32>().iter().flatten();
                messages.try_for_each(|message| decoder.take(message)).map(ControlFlow::Continue)
            })?;
        }
        let next = decoder.first_unseen.unwrap_or(end).max(start);
        Ok(Window { epoch, start, next, end, gap: None, tables: changes })
    }

    fn unnested(table: &Table, keys: &[Key]) -> String {
        let columns = Vec::from_iter(table.columns.iter().filter(|column| column.flags.key));
        let mut arrays = vec![String::new(); columns.len()];
        for (array, value) in keys.iter().flat_map(|key| key.split('\0').enumerate()) {
            let escaped =
                if value.contains(['\\', '"']) { &value.replace('\\', "\\\\").replace('"', "\\\"") } else { value };
            arrays[array].extend([",\"", escaped, "\""]);
        }
        let arrays = arrays.iter().map(|array| format!("{}::text[]", dialect().text(&format!("{{{}}}", &array[1..]))));
        let names = Vec::from_iter(columns.iter().map(|column| dialect().quote(&column.name)));
        let cast = |(column, name): (&&tutti_sql::TableColumn, &String)| {
            format!("CAST({name} AS {}) AS {name}", column.native.as_deref().unwrap_or("text"))
        };
        format!(
            "SELECT {} FROM unnest({}) AS keys ({})",
            Vec::from_iter(columns.iter().zip(&names).map(cast)).join(", "),
            Vec::from_iter(arrays).join(", "),
            names.join(", ")
        )
    }
}

impl ChangeLog for PostgresLog {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.control.set_cancel(cancel.clone());
        self.reader.set_cancel(cancel);
    }

    fn database(&mut self) -> &mut dyn Database {
        &mut self.reader
    }

    fn missing(&mut self, slot: Option<&str>) -> Result<Vec<Problem>, Problem> {
        checks::of_server(&mut self.control, slot)
    }

    fn refuse_table(&mut self, table: &Table) -> Result<Option<Problem>, Problem> {
        checks::of_table(&mut self.control, table)
    }

    fn open(&mut self, request: &LogRequest) -> Result<Window, Problem> {
        self.slot = request.slot.to_owned();
        let mut slot = Slot { postgres: &mut self.control, name: request.slot };
        if let Some(state) = slot.state()? {
            slot.publish(request)?;
            let is_gap = |problem: &Problem| {
                ["has already been removed", "can no longer", "publication"]
                    .iter()
                    .any(|words| problem.cause.contains(words))
            };
            match self.read(request, state) {
                Err(problem) if is_gap(&problem) => drop(self.reader.execute("ROLLBACK")?),
                outcome => return outcome,
            }
        }
        let (epoch, start) = Slot { postgres: &mut self.control, name: request.slot }.create(request)?;
        let gap = Some(format!("The slot {} was dropped, or the server has removed its log", request.slot));
        Ok(Window { epoch, start, next: start, end: start, gap, tables: TableChanges::all(request) })
    }

    fn definition(&mut self, table: &Table) -> Result<Definition, Problem> {
        // A partition that is detached and attached again has another row in pg_inherits.
        let rows = self.control.texts(&format!(
            "SELECT (SELECT string_agg(r.oid::text, ' ' ORDER BY r.oid) FROM pg_publication_rel AS r JOIN pg_publication AS p ON p.oid = prpubid
                     WHERE prrelid = {oid} AND pubname = {slot}),
                 (SELECT md5(string_agg(concat_ws(' ', attnum, attname, atttypid, atttypmod,
                     (SELECT string_agg(enumlabel, ',' ORDER BY e.oid) FROM pg_enum AS e WHERE enumtypid IN (atttypid, typelem, typbasetype)),
                     (SELECT string_agg(own.attname, ',' ORDER BY own.attnum) FROM pg_attribute AS own WHERE own.attrelid = typrelid)), ';' ORDER BY attnum))
                  FROM pg_attribute JOIN pg_type AS t ON t.oid = atttypid WHERE attrelid = {oid} AND attnum > 0),
                 concat_ws(' ', c.oid, relfilenode, (SELECT min(xmin::text) FROM pg_inherits WHERE inhrelid = c.oid)), c.oid::regclass
             FROM pg_class AS c WHERE c.oid IN ({}) AND (relkind = 'r' OR c.oid = {oid})",
            parts_of(table),
            oid = oid_of(table),
            slot = dialect().text(&self.slot),
        ))?;
        let [membership, columns] = [0, 1].map(|index| rows.first().map(|row| row[index].clone()).unwrap_or_default());
        Ok(Definition {
            membership,
            columns,
            parts: rows.into_iter().map(|row| (row[2].clone(), row[3].clone())).collect(),
        })
    }

    fn await_writers(&mut self, table: &Table, tell: &dyn Fn(String)) -> Result<(), Problem> {
        let sql = format!(
            "SELECT DISTINCT virtualtransaction FROM pg_locks WHERE granted AND mode = 'RowExclusiveLock' AND relation IN ({})
             AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
            parts_of(table)
        );
        let (mut writers, mut rounds) = (self.control.texts(&sql)?, 0);
        while !writers.is_empty() {
            if rounds == 20 {
                tell(format!("Waiting for the transactions that are writing {} to end.", table.name));
            }
            self.control.watchdog.cancel.pause(Duration::from_millis(50))?;
            let still = self.control.texts(&sql)?;
            writers.retain(|writer| still.contains(writer));
            rounds += 1;
        }
        Ok(())
    }

    fn batch_size(&self) -> usize {
        250_000
    }

    fn rows_query(&self, table: &Table, keys: &[Key]) -> String {
        let (name, wanted) = (dialect().table(&table.name), PostgresLog::unnested(table, keys));
        let mut columns = table.columns.iter().filter(|column| column.flags.key);
        match (columns.next(), columns.next()) {
            // This form always takes the index, in its order.
            (Some(only), None) if only.data_type != Some(DataType::Json) => {
                format!("SELECT * FROM {name} WHERE {} = ANY (ARRAY({wanted}))", dialect().quote(&only.name))
            }
            _ => format!(
                "SELECT * FROM {name} WHERE ({}) IN ({wanted})",
                tutti_sql::Vendor::POSTGRES.quote_all(table.primary_key().iter().map(String::as_str))
            ),
        }
    }

    fn keys_query(&self, table: &Table, keys: &[Key]) -> String {
        PostgresLog::unnested(table, keys)
    }

    fn unlock(&mut self) -> Result<(), Problem> {
        self.reader.execute("ROLLBACK TO unlocked").map(drop)
    }

    fn acknowledge(&mut self, slot: &str, position: u64) -> Result<String, Problem> {
        let advance = format!(
            "SELECT pg_replication_slot_advance(slot_name, {0}) FROM pg_replication_slots WHERE slot_name = '{slot}' AND confirmed_flush_lsn < {0}",
            lsn(position)
        );
        self.control.execute(&advance).map(|_| position.to_string())
    }

    fn usage(&mut self, slot: &str, _acknowledged: Option<&str>) -> Result<Option<LogUsage>, Problem> {
        Slot { postgres: &mut self.control, name: slot }.usage()
    }

    fn drop_slot(&mut self, slot: &str) -> Result<(), Problem> {
        Slot { postgres: &mut self.control, name: slot }.remove()
    }
}
