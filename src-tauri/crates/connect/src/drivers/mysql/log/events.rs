//! What the binary log's events say of the tables that are followed.

use std::collections::{HashMap, HashSet};

use mysql_async::binlog::events::{RowsEventData, TableMapEvent};
use mysql_async::binlog::row::BinlogRow;
use mysql_async::binlog::value::BinlogValue;
use tutti_model::{Problem, names};

use super::keys::KeyColumn;
use crate::traits::TableChanges;

/// A database and a table, in lower case where the server minds no case.
pub type Name = (String, String);

type Mentions<'a> = &'a dyn Fn(&str) -> bool;

/// A foreign key whose action changes a followed table. InnoDB writes none of that to the log.
pub struct Cascade {
    pub index: usize,
    pub on_delete: bool,
    /// The places of the columns whose update sets it off.
    pub on_update: Vec<usize>,
}

pub struct Reader<'a> {
    pub changes: &'a mut [TableChanges],
    /// With each one's place among the changes, and its key if the log's values of that can be spelled.
    pub tables: HashMap<Name, (usize, Option<Vec<KeyColumn>>)>,
    /// By the table that they refer to.
    pub cascades: HashMap<Name, Vec<Cascade>>,
    pub ignores_case: bool,
    /// The XA transactions whose rows have been seen.
    pub prepared: HashSet<String>,
}

/// A row has only those columns that its event lists.
struct Image<'r>(&'r Option<BinlogRow>, &'r [usize]);

impl<'r> Image<'r> {
    fn get(&self, place: usize) -> Option<&'r BinlogValue<'r>> {
        self.0.as_ref()?.as_ref(self.1.binary_search(&place).ok()?)
    }

    /// What an update leaves out has stayed as it was `before`.
    fn key(&self, columns: &[KeyColumn], before: &Image<'r>) -> Option<Option<String>> {
        let literal = |column: &KeyColumn| match self.get(column.place).or(before.get(column.place))? {
            BinlogValue::Value(value) => column.literal(value),
            _ => None,
        };
        match self.0 {
            Some(_) => Some(Some(columns.iter().map(literal).collect::<Option<Vec<_>>>()?.join("\0"))),
            None => Some(None),
        }
    }
}

impl Reader<'_> {
    pub fn name(&self, database: &str, table: &str) -> Name {
        let [database, table] =
            [database, table].map(|name| if self.ignores_case { name.to_lowercase() } else { name.to_owned() });
        (database, table)
    }

    pub fn reload_all(&mut self, why: &'static str) {
        self.changes.iter_mut().for_each(|changes| changes.reload = Some(why));
    }

    /// `current` is the database in which it names tables.
    pub fn take_statement(&mut self, statement: &str, current: &str) {
        let mut text = statement.trim_start().to_lowercase();
        while let Some((_, rest)) =
            text.strip_prefix("/*").filter(|rest| !rest.starts_with('!')).and_then(|rest| rest.split_once("*/"))
        {
            text = rest.trim_start().to_owned();
        }
        let id = || text.split_whitespace().nth(2).unwrap_or_default().to_owned();
        match Vec::from_iter(text.split(|letter| !names::is_in_word(letter)).filter(|word| !word.is_empty()).take(2))[..]
        {
            ["xa", "start" | "end"] => self.prepared.extend([id()]),
            ["xa", "commit"] if !self.prepared.remove(&id()) => {
                self.reload_all("An XA transaction has ended that began before the last load")
            }
            [
                "begin" | "commit" | "rollback" | "savepoint" | "release" | "xa" | "grant" | "revoke" | "analyze"
                | "flush" | "optimize",
                ..,
            ] => {}
            ["insert" | "update" | "delete" | "replace" | "load" | "select" | "with" | "do", ..] => {
                self.reload_all("The log has a statement in the place of its rows")
            }
            _ if text.starts_with('#') => {}
            [verb, object] if verb == "drop" && ["database", "schema"].contains(&object) => {
                self.reload_named(&text, &|(database, _), names| names(database))
            }
            _ => self.reload_named(&text, &|(database, table), names| {
                names(table) && (database.eq_ignore_ascii_case(current) || names(database))
            }),
        }
    }

    fn reload_named(&mut self, text: &str, is_meant: &dyn Fn(&Name, Mentions) -> bool) {
        let names = |name: &str| names::places_of(&name.to_lowercase().replace('`', "``"), text).next().is_some();
        for (name, (index, _)) in &self.tables {
            if is_meant(name, &names) {
                self.changes[*index].reload = Some("The log has a statement that alters or truncates it");
            }
        }
    }

    pub fn take_rows(&mut self, event: &RowsEventData, map: &TableMapEvent) -> Result<(), Problem> {
        let name = self.name(&map.database_name(), &map.table_name());
        let (own, cascades) = (self.tables.get(&name), self.cascades.get(&name).map_or(&[][..], Vec::as_slice));
        if own.is_none() && cascades.is_empty() {
            return Ok(());
        }
        let [before, after] = [event.columns_before_image(), event.columns_after_image()]
            .map(|listed| Vec::from_iter(listed.into_iter().flat_map(|listed| listed.iter_ones())));
        for row in event.rows(map) {
            let Ok((old, new)) = row else {
                let all = own.iter().map(|(index, _)| *index).chain(cascades.iter().map(|cascade| cascade.index));
                all.for_each(|index| {
                    self.changes[index].reload = Some("The log has rows of a kind that Tutti cannot read")
                });
                break;
            };
            let (old, new) = (Image(&old, &before), Image(&new, &after));
            for Cascade { index, on_delete, on_update } in cascades.iter().filter(|_| old.0.is_some()) {
                let is_updated = |place: &usize| new.get(*place).is_some_and(|value| old.get(*place) != Some(value));
                if *on_delete && new.0.is_none() || on_update.iter().any(is_updated) {
                    self.changes[*index].reload =
                        Some("A foreign key's action may have changed it, which the log does not show");
                }
            }
            let Some((index, columns)) = own.filter(|(index, _)| self.changes[*index].reload.is_none()) else {
                continue;
            };
            match columns.as_ref().and_then(|columns| old.key(columns, &old).zip(new.key(columns, &old))) {
                Some((old, new)) => {
                    self.changes[*index].note(old.as_ref().map(String::as_bytes), new.as_ref().map(String::as_bytes))?
                }
                None => {
                    self.changes[*index].reload =
                        Some("It has changed, and has no primary key that can be read from the log")
                }
            }
        }
        Ok(())
    }
}
