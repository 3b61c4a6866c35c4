//! Reading the rows that a log names. A table's position says that it has every change before that, so reading some twice
//! does no harm.

use std::collections::HashMap;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use tutti_model::{Cancel, Problem, TableName};
use tutti_sql::Table;
use tutti_sql::extraction::{Changes, Conditions, Extraction, LogPart, Origin};

use super::{Stop, clean};
use crate::batch::{BatchSink, Feed};
use crate::traits::{ChangeLog, Definition, LogRequest, Window};

#[derive(Serialize, Deserialize)]
struct Position {
    epoch: String,
    at: u64,
    definition: Definition,
}

struct Followed {
    /// Among the window's tables.
    index: usize,
    table: Table,
    definition: Definition,
    /// Partitions that have come since its last load, whose earlier rows are in no log.
    new_parts: Vec<String>,
    is_loaded: bool,
}

pub struct Follower {
    log: Box<dyn ChangeLog>,
    slot: String,
    window: Window,
    tables: HashMap<TableName, Result<Followed, Problem>>,
    /// A read has failed, and may have taken the moment with it.
    is_broken: bool,
}

impl Follower {
    /// It fails, and leaves the server as it is, if no table can be followed. `before_opening` is called otherwise.
    pub fn open(
        mut log: Box<dyn ChangeLog>,
        request: LogRequest,
        before_opening: impl FnOnce() -> Result<(), Problem>,
    ) -> Result<Follower, Problem> {
        let (mut tables, mut accepted) = (HashMap::new(), Vec::new());
        for table in request.tables {
            let followed = match log.refuse_table(table)? {
                Some(refusal) => Err(refusal),
                None => Ok(Followed {
                    index: accepted.len(),
                    table: table.clone(),
                    definition: Definition::default(),
                    new_parts: Vec::new(),
                    is_loaded: false,
                }),
            };
            accepted.extend(followed.is_ok().then(|| table.clone()));
            tables.insert(table.name.clone(), followed);
        }
        // A slot that is there must still let go of a table that can no longer be followed.
        let refusal = tables.values().find_map(|table| table.as_ref().err().cloned()).filter(|_| accepted.is_empty());
        if let Some(problem) =
            refusal.filter(|_| request.acknowledged.is_none()).or(log.missing(Some(request.slot))?.into_iter().next())
        {
            return Err(problem);
        }
        before_opening()?;
        let window = log.open(&LogRequest { tables: &accepted, ..request })?;
        Ok(Follower { log, slot: request.slot.to_owned(), window, tables, is_broken: false })
    }

    /// What has happened to a table since `known`, which is the position of its last load.
    pub fn changes(
        &mut self,
        name: &TableName,
        known: Option<&str>,
        cancel: &Cancel,
        tell: &dyn Fn(String),
    ) -> Result<Changes, Problem> {
        let gone =
            || Problem::error(format!("The table {name} has appeared while the step ran.")).cure("Run again.").outage();
        let followed = self.tables.get_mut(name).ok_or_else(gone)?.as_mut().map_err(|refusal| refusal.clone())?;
        let (window, known) = (&self.window, known.and_then(|text| serde_json::from_str::<Position>(text).ok()));
        self.log.set_cancel(cancel.clone());
        let (definition, changes) = (self.log.definition(&followed.table)?, &window.tables[followed.index]);
        let known = known.map(|known| {
            (known.epoch == window.epoch && (window.start..=window.end).contains(&known.at), known.definition)
        });
        let reload = match &known {
            None => Some("It has no position in the log yet"),
            Some((false, _)) => {
                Some(window.gap.as_deref().unwrap_or("The log no longer reaches back to its last load"))
            }
            Some((_, old)) if old.membership != definition.membership => Some("It was not in the log all the time"),
            Some((_, old)) if old.columns != definition.columns => Some("Its columns have changed"),
            Some((_, old)) if old.parts.keys().any(|part| !definition.parts.contains_key(part)) => {
                Some("It was truncated or rewritten, or has lost a partition")
            }
            _ if self.is_broken && changes.touched.count > 0 => Some("Another table's read has failed"),
            _ => changes.reload,
        };
        if known.as_ref().is_none_or(|(is_valid, old)| !is_valid || old.membership != definition.membership) {
            self.log.await_writers(&followed.table, tell)?;
        }
        let is_new = |part: &String| known.as_ref().is_some_and(|(_, old)| !old.parts.contains_key(part));
        followed.new_parts =
            definition.parts.iter().filter(|(part, _)| is_new(part)).map(|(_, name)| name.clone()).collect();
        followed.definition = definition.clone();
        Ok(Changes {
            position: serde_json::json!(Position { epoch: window.epoch.clone(), at: window.next, definition })
                .to_string(),
            reload: reload.map(str::to_owned),
            has_rows: changes.touched.count > 0 || !followed.new_parts.is_empty(),
            has_vacated_keys: changes.vacated.count > 0,
        })
    }

    /// Gives the number of queries. Several may give one row.
    fn send(&mut self, extraction: &Extraction, part: LogPart, sink: BatchSink) -> Result<u64, Problem> {
        let Some(Ok(Followed { index, table, definition, new_parts, .. })) =
            self.tables.get(&extraction.described.name)
        else {
            return Err(Problem::error("The table is not followed."));
        };
        let (changes, log) = (&self.window.tables[*index], &mut *self.log);
        let mut read = |log: &mut dyn ChangeLog, sql: String| {
            let own = Extraction { origin: Origin::Query { sql, typed: String::new() }, ..extraction.clone() };
            let sink = &mut |batch| sink(clean::clean(batch, extraction)?);
            log.database().stream(&own.query(&Conditions::default()), &own.columns, sink)
        };
        let size = log.batch_size();
        let queries = match part {
            LogPart::VacatedKeys => changes.vacated.batches(size, &mut |keys| {
                let sql = log.keys_query(table, keys);
                read(log, sql)
            })?,
            LogPart::Rows => {
                new_parts.iter().try_for_each(|part| read(log, format!("SELECT * FROM {part}")))?;
                new_parts.len() as u64
                    + changes.touched.batches(size, &mut |keys| {
                        let sql = log.rows_query(table, keys);
                        read(log, sql)
                    })?
            }
        };
        // A table that is truncated or rewritten looks empty from an earlier moment.
        let now = log.definition(table)?;
        if now.columns != definition.columns || definition.parts.keys().any(|part| !now.parts.contains_key(part)) {
            return Err(Problem::error(format!("The table {} was altered while it was read.", table.name))
                .cure("Run again.")
                .outage());
        }
        log.unlock().map(|()| queries)
    }

    /// Calls `consume` while a part of a table's changes is read. Also says whether a row may have come twice.
    pub fn read<T>(
        &mut self,
        (extraction, part): (&Extraction, LogPart),
        cancel: &Cancel,
        consume: impl FnOnce(&Feed) -> Result<T, Problem>,
    ) -> Result<(T, bool), Problem> {
        if self.is_broken {
            return Err(Problem::error("Another table's read has failed.").cure("Run again.").outage());
        }
        let ((feed, sender), cancel) = (Feed::new(&extraction.columns), cancel.child());
        self.log.set_cancel(cancel.clone());
        let (sent, consumed) = std::thread::scope(|scope| {
            let (feed, cancel, follower) = (&feed, &cancel, &mut *self);
            let reader = scope.spawn(move || {
                let unheard = |_| Problem::error("Nothing takes the rows.");
                let sent = follower.send(extraction, part, &mut |batch| {
                    sender.send(batch).map(ControlFlow::Continue).map_err(unheard)
                });
                sent.inspect(|_| feed.mark_whole()).map_err(|problem| (!cancel.is_cancelled()).then_some(problem))
            });
            let consumed = {
                let _stop = Stop(cancel, feed);
                consume(feed)
            };
            (reader.join().unwrap_or(Err(None)), consumed)
        });
        self.is_broken |= sent.is_err();
        match sent {
            Err(Some(problem)) => Err(problem.about(format_args!("Connection {}", extraction.connection)).outside()),
            sent => consumed.map(|consumed| (consumed, sent != Ok(1))),
        }
    }

    /// The table's rows and its position are final.
    pub fn note_loaded(&mut self, name: &TableName) {
        self.tables.get_mut(name).into_iter().flatten().for_each(|table| table.is_loaded = true);
    }

    pub fn has_loaded(&self) -> bool {
        self.tables.values().flatten().any(|table| table.is_loaded)
    }

    /// Lets the server forget what every table has. Gives what the next request is to bring.
    pub fn acknowledge(&mut self) -> Result<String, Problem> {
        let is_complete = self.tables.values().flatten().all(|table| table.is_loaded);
        self.log.set_cancel(Cancel::default());
        self.log.acknowledge(&self.slot, if is_complete { self.window.next } else { self.window.start })
    }
}
