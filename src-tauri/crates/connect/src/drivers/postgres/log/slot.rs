//! A replication slot, and the publication of the same name. The publication's comment is the log's epoch.

use std::time::Duration;

use tutti_model::Problem;

use super::{LSN_ZERO, oid_of};
use crate::drivers::postgres::{Postgres, dialect};
use crate::net::network;
use crate::traits::{Database, LogRequest, LogUsage};

pub struct Slot<'a> {
    pub postgres: &'a mut Postgres,
    /// Tutti has chosen it, so it needs no quotes.
    pub name: &'a str,
}

impl Slot<'_> {
    fn select(&mut self, values: &str) -> Result<Vec<String>, Problem> {
        let sql = format!(
            "SELECT {values} FROM pg_replication_slots AS s WHERE slot_name = '{}' AND database = current_database()",
            self.name
        );
        Ok(self.postgres.texts(&sql)?.concat())
    }

    /// A run that was killed may still have it for a moment.
    fn free(&mut self) -> Result<(), Problem> {
        let end = "(SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = active_pid AND starts_with(application_name, 'tutti'))";
        for _ in 0..500 {
            if self.select(&format!("active_pid, {end}"))?.first().is_none_or(String::is_empty) {
                return Ok(());
            }
            self.postgres.watchdog.cancel.pause(Duration::from_millis(20))?;
        }
        Err(Problem::error(format!("Another program is reading the slot {}.", self.name))
            .cure("Stop it, and run again.")
            .outage())
    }

    /// Its epoch and its position, unless it is missing or has lost some of its log.
    pub fn state(&mut self) -> Result<Option<(String, u64)>, Problem> {
        self.free()?;
        let epoch = format!(
            "(SELECT obj_description(oid, 'pg_publication') FROM pg_publication WHERE pubname = '{}')",
            self.name
        );
        let is_whole = "wal_status IS DISTINCT FROM 'lost' AND to_jsonb(s) ->> 'invalidation_reason' IS NULL";
        Ok(match &self.select(&format!("{epoch}, confirmed_flush_lsn - {LSN_ZERO}, {is_whole}"))?[..] {
            [epoch, position, is_whole] if !epoch.is_empty() && is_whole == "t" => {
                position.parse().ok().map(|position| (epoch.clone(), position))
            }
            _ => None,
        })
    }

    pub fn usage(&mut self) -> Result<Option<LogUsage>, Problem> {
        let row =
            self.select("pg_current_wal_lsn() - confirmed_flush_lsn, pg_current_wal_lsn() - restart_lsn, wal_status")?;
        let bytes = |index: usize| row.get(index)?.parse::<i64>().ok().map(|bytes| bytes.max(0) as u64);
        let usage = bytes(0).zip(bytes(1)).filter(|_| row[2] != "lost");
        Ok(usage.map(|(lag_bytes, retained)| LogUsage { lag_bytes, retained_bytes: Some(retained) }))
    }

    pub fn remove(&mut self) -> Result<(), Problem> {
        self.free()?;
        self.select("pg_drop_replication_slot(slot_name)")?;
        self.postgres.execute(&format!("DROP PUBLICATION IF EXISTS {}", self.name)).map(drop)
    }

    /// The publication comes first, since the slot could not read a log in which it is missing.
    pub fn create(&mut self, request: &LogRequest) -> Result<(String, u64), Problem> {
        self.remove()?;
        let (name, epoch) = (self.name, format!("Made by Tutti, {}", crate::batch::hex(&network::random::<8>()?)));
        self.postgres.execute(&format!(
            "CREATE PUBLICATION {name} WITH (publish_via_partition_root = true); COMMENT ON PUBLICATION {name} IS '{epoch}'"
        ))?;
        self.publish(request)?;
        (request.tell)(format!("Creating the slot {name}, which waits for the transactions that are writing."));
        let position = self
            .postgres
            .value(&format!("SELECT lsn - {LSN_ZERO} FROM pg_create_logical_replication_slot('{name}', 'pgoutput')"))?;
        Ok((epoch, position.parse().unwrap_or_default()))
    }

    /// Makes the publication have just the request's tables.
    pub fn publish(&mut self, request: &LogRequest) -> Result<(), Problem> {
        let wanted = Vec::from_iter(request.tables.iter().map(oid_of)).join(", ");
        let differences = self.postgres.texts(&format!(
            "SELECT CASE WHEN prrelid IS NULL THEN 'ADD' ELSE 'DROP' END, string_agg('ONLY ' || coalesce(prrelid, id)::regclass, ', ')
             FROM (SELECT prrelid FROM pg_publication_rel JOIN pg_publication AS p ON p.oid = prpubid WHERE pubname = {}) AS published
             FULL JOIN unnest(ARRAY[{wanted}]::oid[]) AS wanted (id) ON id = prrelid WHERE prrelid IS NULL OR id IS NULL GROUP BY 1",
            dialect().text(self.name)
        ))?;
        let alter = |row: &Vec<String>| {
            self.postgres.execute(&format!("ALTER PUBLICATION {} {} TABLE {}", self.name, row[0], row[1])).map(drop)
        };
        differences.iter().try_for_each(alter)
    }
}
