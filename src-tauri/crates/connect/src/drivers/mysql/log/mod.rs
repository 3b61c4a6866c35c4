//! MySQL's and MariaDB's binary log. The server keeps nothing for a reader, so Tutti keeps the position.

mod catalog;
mod dump;
mod events;
mod keys;

use std::collections::HashMap;
use std::time::Duration;

use md5::{Digest, Md5};
use mysql_async::binlog::events::EventData;
use serde::{Deserialize, Serialize};
use tutti_model::{Cancel, Problem};
use tutti_sql::{Table, TableKind};

use self::catalog::refusal;
use self::dump::{Dump, DumpError};
use self::events::Reader;
use super::{MySql, VENDOR};
use crate::batch::hex;
use crate::config::Address;
use crate::disk::Key;
use crate::net::network;
use crate::net::tls::Tls;
use crate::traits::{ChangeLog, ConnectTo, Database, Definition, LogRequest, LogUsage, TableChanges, Window};

/// MariaDB's numbers for events that it has compressed.
const COMPRESSED_EVENTS: std::ops::RangeInclusive<u8> = 165..=171;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Place {
    epoch: String,
    file: String,
    offset: u64,
    /// The server that began the file, and when. After a reset or a failover, another file may have its name.
    origin: (u32, u32),
}

fn position(file: &str, offset: u64) -> u64 {
    file.rsplit('.').next().and_then(|number| number.parse::<u64>().ok()).unwrap_or_default() << 36 | offset
}

impl Place {
    fn position(&self) -> u64 {
        position(&self.file, self.offset)
    }
}

pub struct MySqlLog {
    control: MySql,
    /// It holds the moment.
    reader: MySql,
    address: Address,
    tls: Tls,
    is_mariadb: bool,
    /// The start of the open window, and where the next one starts.
    places: Vec<Place>,
}

pub fn connect(to: &ConnectTo) -> Result<Box<dyn ChangeLog>, Problem> {
    let (mut control, reader) =
        (MySql::connect(to.address, to.root, to.cancel)?, MySql::connect(to.address, to.root, to.cancel)?);
    let (is_mariadb, tls) =
        (control.value("SELECT version()")?.contains("MariaDB"), Tls::new(to.address, super::PORT, to.root)?);
    Ok(Box::new(MySqlLog { control, reader, address: to.address.clone(), tls, is_mariadb, places: Vec::new() }))
}

impl MySqlLog {
    /// The last file, its length, and the databases that the log is limited to or leaves out.
    fn status(&mut self) -> Result<Vec<String>, Problem> {
        let status = match self.control.texts("SHOW BINARY LOG STATUS") {
            Err(unknown) if unknown.cause.contains("syntax") => self.control.texts("SHOW MASTER STATUS"),
            status => status,
        };
        Some(status?.concat())
            .filter(|row| row.len() >= 4)
            .ok_or_else(|| refusal("The server keeps no binary log.", "Start it with log_bin = binlog."))
    }

    fn end(&mut self) -> Result<Place, Problem> {
        self.status().map(|row| Place { file: row[0].clone(), offset: row[1].parse().unwrap_or(4), ..Place::default() })
    }

    /// Gives a place before which the moment sees every change, and one after which it sees none.
    fn hold_moment(&mut self) -> Result<(Place, Place), Problem> {
        const BEGIN: &str = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION WITH CONSISTENT SNAPSHOT; SAVEPOINT unlocked";
        if self.is_mariadb {
            self.reader.execute(BEGIN)?;
            let mut ask = |name: &str| {
                self.reader
                    .texts(&format!("SHOW STATUS LIKE 'binlog_snapshot_{name}'"))
                    .map(|rows| rows.concat().pop().unwrap_or_default())
            };
            let place = Place { file: ask("file")?, offset: ask("position")?.parse().unwrap_or(4), ..Place::default() };
            return Ok((place.clone(), place));
        }
        // MySQL writes a transaction to its log a moment before that is visible.
        let committing = "SELECT id FROM information_schema.processlist WHERE state = 'waiting for handler commit' OR state LIKE 'Waiting for semi-sync ACK%'";
        let (before, mut waiting) = (self.end()?, self.control.texts(committing)?);
        while !waiting.is_empty() {
            self.control.watchdog.cancel.pause(Duration::from_millis(2))?;
            let still = self.control.texts(committing)?;
            waiting.retain(|id| still.contains(id));
        }
        self.reader.execute(BEGIN)?;
        Ok((before, self.end()?))
    }

    /// Gives the origin of each file that it has met.
    fn read(
        &self,
        start: &Place,
        end: u64,
        mut reader: Option<&mut Reader>,
    ) -> Result<HashMap<String, (u32, u32)>, DumpError> {
        let read = async {
            let mut dump = Dump::start(&self.address, &self.tls, &start.file, start.offset).await?;
            let (mut file, mut origins) = (start.file.clone(), HashMap::new());
            while let Some(event) = dump.next().await? {
                let (header, is_begun) = (event.header(), origins.contains_key(&file));
                // A compressed transaction's events follow the one that has its position.
                if is_begun && position(&file, header.log_pos().saturating_sub(header.event_size()).into()) >= end {
                    break;
                }
                match (event.read_data(), &mut reader) {
                    (Ok(Some(EventData::FormatDescriptionEvent(_))), _) => {
                        origins.extend([(file.clone(), (header.server_id(), header.timestamp()))])
                    }
                    // The first one comes before its checksum is known of.
                    (Ok(Some(EventData::RotateEvent(next))), _) if !origins.is_empty() => {
                        file = next.name().into_owned()
                    }
                    (_, None) if is_begun => break,
                    (Ok(Some(EventData::QueryEvent(query))), Some(reader)) => {
                        reader.take_statement(&query.query(), &query.schema())
                    }
                    (Ok(Some(EventData::RowsEvent(rows))), Some(reader)) => match dump.0.get_tme(rows.table_id()) {
                        Some(map) => reader.take_rows(&rows, map)?,
                        None => reader.reload_all("The log has rows of a table that it does not name"),
                    },
                    (
                        Ok(Some(EventData::IncidentEvent(_) | EventData::ExecuteLoadQueryEvent(_))) | Err(_),
                        Some(reader),
                    ) => reader.reload_all("The log lacks some rows"),
                    (_, Some(reader)) if COMPRESSED_EVENTS.contains(&header.event_type_raw()) => {
                        reader.reload_all("A part of the log is compressed")
                    }
                    _ => {}
                }
            }
            Ok(origins)
        };
        let watchdog = &self.control.watchdog;
        network::unless_cancelled(&watchdog.runtime, &watchdog.cancel, async { Ok(read.await) })?
    }

    fn grant(&mut self, right: &str) -> Result<Problem, Problem> {
        let account = self.control.value("SELECT current_user()")?;
        let (user, host) = account.rsplit_once('@').unwrap_or((&account, "%"));
        Ok(refusal(
            format!("The user {user} lacks the right {right}."),
            format!("Run GRANT {right} ON *.* TO {}@{}.", VENDOR.text(user), VENDOR.text(host)),
        ))
    }

    fn explain(&mut self, error: DumpError) -> Problem {
        match error {
            DumpError::Other(problem) => problem,
            DumpError::Denied => self.grant("REPLICATION SLAVE").unwrap_or_else(|problem| problem),
            DumpError::Gone => {
                Problem::error("The binary log was reset while it was read.").cure("Run again.").outage()
            }
        }
    }
}

impl ChangeLog for MySqlLog {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.control.set_cancel(cancel.clone());
        self.reader.set_cancel(cancel);
    }

    fn database(&mut self) -> &mut dyn Database {
        &mut self.reader
    }

    fn missing(&mut self, slot: Option<&str>) -> Result<Vec<Problem>, Problem> {
        let (mut missing, is_denied) =
            (catalog::wrong_settings(&mut self.control)?, |problem: &Problem| problem.cause.contains("Access denied"));
        match self.end() {
            Err(problem) if is_denied(&problem) => missing.push(self.grant("REPLICATION CLIENT")?),
            Err(problem) if missing.is_empty() => return Err(problem),
            // A run finds that out as it reads.
            Ok(end) if slot.is_none() => {
                missing.extend(self.read(&end, 0, None).err().map(|error| self.explain(error)))
            }
            _ => {}
        }
        if !self.is_mariadb
            && self
                .control
                .texts("SELECT 1 FROM information_schema.innodb_trx LIMIT 1")
                .is_err_and(|problem| is_denied(&problem))
        {
            missing.push(self.grant("PROCESS")?);
        }
        Ok(missing)
    }

    fn refuse_table(&mut self, table: &Table) -> Result<Option<Problem>, Problem> {
        let (name, database) = (&table.name, table.name.schema.as_deref().unwrap_or_default());
        let lists = |list: &str| list.split(',').any(|listed| listed == database);
        Ok(match self.status() {
            _ if table.kind != TableKind::Table => Some(refusal(
                format!("{name} is a view, which has no log."),
                "Follow the tables that it reads, or use a watermark column.",
            )),
            Ok(status) if !status[2].is_empty() && !lists(&status[2]) || lists(&status[3]) => Some(refusal(
                format!("The binary log leaves out the database {database}."),
                "Change the server's binlog_do_db or binlog_ignore_db.",
            )),
            _ => None,
        })
    }

    fn open(&mut self, request: &LogRequest) -> Result<Window, Problem> {
        let ((mut next, end), mut changes) = (self.hold_moment()?, TableChanges::all(request));
        let known = request.acknowledged.and_then(|text| serde_json::from_str::<Place>(text).ok());
        let mut start = None;
        if let Some(known) = known.clone().filter(|known| known.position() <= next.position()) {
            let (tables, cascades, prepared) = Default::default();
            let ignores_case = self.control.value("SELECT @@lower_case_table_names")? != "0";
            let mut reader = Reader { changes: &mut changes, tables, cascades, ignores_case, prepared };
            catalog::describe(&mut self.control, request.tables, &mut reader)?;
            match self.read(&known, end.position(), Some(&mut reader)) {
                Ok(origins) if origins.get(&known.file) == Some(&known.origin) => {
                    (next.epoch, next.origin) =
                        (known.epoch.clone(), origins.get(&next.file).copied().unwrap_or_default());
                    start = Some(known);
                }
                Ok(_) | Err(DumpError::Gone) => {}
                Err(error) => return Err(self.explain(error)),
            }
        }
        let gap = known
            .filter(|_| start.is_none())
            .map(|known| format!("The server no longer has the binary log {}", known.file));
        if start.is_none() {
            let origins = self.read(&next, 0, None).map_err(|error| self.explain(error))?;
            (next.epoch, next.origin) =
                (hex(&network::random::<8>()?), origins.get(&next.file).copied().unwrap_or_default());
        }
        let start = start.unwrap_or(next.clone());
        let window = Window {
            epoch: next.epoch.clone(),
            start: start.position(),
            next: next.position(),
            end: end.position(),
            gap,
            tables: changes,
        };
        self.places = vec![start, next];
        Ok(window)
    }

    /// The log has every statement that alters a table, so the columns are enough.
    fn definition(&mut self, table: &Table) -> Result<Definition, Problem> {
        let sql = format!(
            "SELECT column_name, column_type, collation_name, column_key = 'PRI' FROM information_schema.columns WHERE {} ORDER BY ordinal_position",
            catalog::is_table(table)
        );
        Ok(Definition {
            columns: hex(&Md5::digest(self.control.texts(&sql)?.concat().join("\0"))),
            ..Definition::default()
        })
    }

    /// With many more, the server would give up on the index.
    fn batch_size(&self) -> usize {
        5_000
    }

    fn rows_query(&self, table: &Table, keys: &[Key]) -> String {
        let wanted = Vec::from_iter(keys.iter().map(|key| format!("({})", key.replace('\0', ", ")))).join(", ");
        let (columns, key) =
            (VENDOR.quote_all(table.names()), VENDOR.quote_all(table.primary_key().iter().map(String::as_str)));
        format!("SELECT {columns} FROM {} WHERE ({key}) IN ({wanted})", VENDOR.table(&table.name))
    }

    fn keys_query(&self, table: &Table, keys: &[Key]) -> String {
        let names = Vec::from_iter(table.primary_key().iter().map(|name| format!("NULL AS {}", VENDOR.quote(name))));
        let rows = keys.iter().map(|key| format!(" UNION ALL SELECT {}", key.replace('\0', ", ")));
        format!("SELECT {} FROM DUAL WHERE false{}", names.join(", "), String::from_iter(rows))
    }

    fn unlock(&mut self) -> Result<(), Problem> {
        self.reader.execute("ROLLBACK TO unlocked").map(drop)
    }

    fn acknowledge(&mut self, _slot: &str, position: u64) -> Result<String, Problem> {
        Ok(serde_json::json!(self.places.iter().rfind(|place| place.position() == position)).to_string())
    }

    fn usage(&mut self, _slot: &str, acknowledged: Option<&str>) -> Result<Option<LogUsage>, Problem> {
        let Some(place) = acknowledged.and_then(|text| serde_json::from_str::<Place>(text).ok()) else {
            return Ok(None);
        };
        let files = self.control.texts("SHOW BINARY LOGS")?;
        let from = files.iter().position(|row| row[0] == place.file);
        let bytes = from.map(|from| files[from..].iter().filter_map(|row| row[1].parse::<u64>().ok()).sum::<u64>());
        Ok(bytes.map(|bytes| LogUsage { lag_bytes: bytes.saturating_sub(place.offset), retained_bytes: None }))
    }

    fn drop_slot(&mut self, _slot: &str) -> Result<(), Problem> {
        Ok(())
    }
}
