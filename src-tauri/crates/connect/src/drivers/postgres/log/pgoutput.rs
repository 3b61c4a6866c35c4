//! The keys in `pgoutput`'s messages, in version 1 of its protocol.

use std::collections::HashMap;

use bytes::Buf;
use tutti_model::Problem;

use crate::traits::TableChanges;

/// A table of the publication.
pub struct Published {
    /// Among the changes.
    pub index: usize,
    /// The columns of its primary key. There are none if the log does not have their old values.
    pub keys: Vec<String>,
    /// Their places in a message's rows, from the table's last Relation message.
    pub places: Option<Vec<usize>>,
}

/// The transactions that a moment sees, from `txid_current_snapshot`.
pub struct Visible {
    below: u32,
    except: Vec<u32>,
}

impl Visible {
    pub fn parse(snapshot: &str) -> Option<Visible> {
        let mut ids = snapshot
            .split([':', ','])
            .filter(|id| !id.is_empty())
            .skip(1)
            .map(|id| id.parse::<u64>().ok().map(|id| id as u32));
        Some(Visible { below: ids.next()??, except: ids.collect::<Option<_>>()? })
    }

    fn sees(&self, id: u32) -> bool {
        (id.wrapping_sub(self.below) as i32) < 0 && !self.except.contains(&id)
    }
}

pub struct Decoder<'a> {
    /// By their oids.
    pub tables: HashMap<u32, Published>,
    pub changes: &'a mut [TableChanges],
    pub visible: Visible,
    /// The first commit that the moment does not see.
    pub first_unseen: Option<u64>,
}

fn text<'m>(message: &mut &'m [u8]) -> Option<&'m [u8]> {
    let (text, rest) = message.split_at(message.iter().position(|byte| *byte == 0)?);
    *message = &rest[1..];
    Some(text)
}

/// A row's values. One that is NULL, or large and unchanged, is not there.
fn row<'m>(message: &mut &'m [u8]) -> Option<Vec<Option<&'m [u8]>>> {
    let count = message.try_get_u16().ok()?;
    let value = |_| match message.try_get_u8().ok()? {
        b't' => {
            let length = message.try_get_u32().ok()?;
            message.split_off(..length as usize).map(Some)
        }
        _ => Some(None),
    };
    (0..count).map(value).collect()
}

/// The names of a Relation message's columns.
fn columns<'m>(message: &mut &'m [u8]) -> Option<Vec<&'m [u8]>> {
    let (_schema, _name, _identity) = (text(message)?, text(message)?, message.try_get_u8().ok()?);
    let count = message.try_get_u16().ok()?;
    let column = |_| {
        let (_flags, name, _type) = (message.try_get_u8().ok()?, text(message)?, message.try_get_u64().ok()?);
        Some(name)
    };
    (0..count).map(column).collect()
}

/// A changed row's key before and after. `None` if the message lacks a part of one.
fn keys(mut message: &[u8], places: &[usize]) -> Option<[Option<Vec<u8>>; 2]> {
    let (mut old, mut new) = (None, None);
    while let Ok(kind) = message.try_get_u8() {
        *if kind == b'N' { &mut new } else { &mut old } = Some(row(&mut message)?);
    }
    let key = |row: &Option<Vec<Option<&[u8]>>>| {
        let Some(row) = row else { return Some(None) };
        let value = |place: &usize| (*row.get(*place)?).or_else(|| *old.as_ref()?.get(*place)?);
        Some(Some(places.iter().map(value).collect::<Option<Vec<_>>>()?.join(&0)))
    };
    Some([key(&old)?, key(&new)?])
}

impl Decoder<'_> {
    pub fn take(&mut self, mut message: &[u8]) -> Result<(), Problem> {
        let damaged = || Problem::error("The log has a message that is cut short.").outside();
        let kind = message.try_get_u8().map_err(|_| damaged())?;
        if kind == b'B' {
            let mut begin =
                || Some((message.try_get_u64().ok()?, message.try_get_u64().ok()?, message.try_get_u32().ok()?));
            let (commit, _time, id) = begin().ok_or_else(damaged)?;
            self.first_unseen = self.first_unseen.or((!self.visible.sees(id)).then_some(commit));
        } else if kind == b'T' {
            for oid in message.get(5..).ok_or_else(damaged)?.as_chunks().0 {
                let table = self.tables.get(&u32::from_be_bytes(*oid));
                table.into_iter().for_each(|table| self.changes[table.index].reload = Some("It was truncated"));
            }
        } else if b"RIUD".contains(&kind)
            && let Some(table) = self.tables.get_mut(&message.try_get_u32().map_err(|_| damaged())?)
        {
            let changes = &mut self.changes[table.index];
            if kind == b'R' {
                let names = columns(&mut message).ok_or_else(damaged)?;
                let places = table.keys.iter().map(|key| names.iter().position(|name| *name == key.as_bytes()));
                table.places = places.collect::<Option<_>>().filter(|_| !table.keys.is_empty());
            } else if changes.reload.is_none() {
                match table.places.as_ref().and_then(|places| keys(message, places)) {
                    Some([old, new]) => changes.note(old.as_deref(), new.as_deref())?,
                    None => changes.reload = Some("It has changed, and the log does not have its rows' primary keys"),
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Visible;

    #[test]
    fn a_moment_sees_what_ended_before_it_also_across_a_wraparound() {
        let visible = Visible::parse("4294967290:4294967300:4294967290,4294967299").unwrap();
        let seen = [4294967289, 4294967290, 4294967295, 3, 4, 5].map(|id| visible.sees(id));
        assert_eq!(seen, [true, false, true, false, false, false]);
    }
}
