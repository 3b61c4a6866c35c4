//! What a merge row by row cannot see for itself: the rows that the input lacks, and keys that are alike.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;

use tutti_model::{Column, DataType, Problem};
use tutti_sql::{RowWrite, Vendor};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Jdbc;
use crate::batch::{self, Batches};
use crate::row_writer::{keys_alike, refuse_referenced};
use crate::traits::Database;

type Key = Vec<Option<String>>;

fn key_columns(write: &RowWrite) -> Vec<Column> {
    write.rows.columns.iter().filter(|column| write.keys.contains(&column.name)).cloned().collect()
}

/// Reads the input again, for its keys.
fn each_key(write: &RowWrite, batches: Batches, mut take: impl FnMut(Key)) -> Result<(), Problem> {
    let all = &write.rows.columns;
    let positions = Vec::from_iter((0..all.len()).filter(|index| write.keys.contains(&all[*index].name)));
    let columns = key_columns(write);
    batches(&mut |rows| {
        let keys = rows.project(&positions).map_err(batch::arrow_problem)?;
        (0..keys.num_rows()).for_each(|row| take(batch::text_row(&keys, &columns, row)));
        Ok(ControlFlow::Continue(()))
    })
}

/// Without what collations commonly ignore: case, accents, width and spaces at the end.
fn folded(key: &Key) -> Key {
    let fold = |text: &String| {
        text.trim_end().nfkd().filter(|letter| !is_combining_mark(*letter)).collect::<String>().to_uppercase()
    };
    key.iter().map(|part| part.as_ref().map(fold)).collect()
}

impl Jdbc {
    /// The condition for the rows with this key, in the table that `prefix` leads to.
    fn has_key(&self, write: &RowWrite, prefix: &str, key: &Key) -> String {
        let test = |(column, value): (Column, &Option<String>)| {
            let name = format!("{prefix}{}", self.vendor.quote(write.table.stored_name(&column.name)));
            let data_type = column.data_type.unwrap_or(DataType::TEXT);
            let spelled = |text: &String| {
                if data_type.is_dated() { text.replace('T', " ").replace('Z', "") } else { text.clone() }
            };
            let native = write.table.column(&column.name).and_then(|column| column.native.as_deref());
            let is_datetime =
                self.vendor == Vendor::SqlServer && native.is_some_and(|own| own.starts_with("datetime("));
            match value.as_ref().map(|text| self.vendor.literal(&spelled(text), data_type)) {
                None => format!("{name} IS NULL"),
                // See `key_parameter`.
                Some(literal) if is_datetime => format!("{name} = CAST({literal} AS datetime)"),
                Some(literal) => format!("{name} = {literal}"),
            }
        };
        key_columns(write).into_iter().zip(key).map(test).collect::<Vec<_>>().join(" AND ")
    }

    /// Removes the rows whose keys the input lacks, unless another table refers to one.
    pub(super) fn remove_missing(&mut self, write: &RowWrite, batches: Batches) -> Result<u64, Problem> {
        let (columns, name) = (key_columns(write), self.vendor.table(&write.table.name));
        let names = self.vendor.quote_all(columns.iter().map(|column| write.table.stored_name(&column.name)));
        let mut gone =
            HashSet::<Key>::from_iter(self.rows(&format!("SELECT {names} FROM {name}"), &columns, usize::MAX)?.rows);
        each_key(write, batches, |key| _ = gone.remove(&key))?;
        let mut removed = 0;
        for keys in Vec::from_iter(gone).chunks(200) {
            let any = |jdbc: &Jdbc, prefix| {
                Vec::from_iter(keys.iter().map(|key| jdbc.has_key(write, prefix, key))).join(" OR ")
            };
            for reference in write.table.outer_references() {
                let (vendor, is_gone) = (self.vendor, any(self, "old."));
                refuse_referenced(self, vendor, &write.table, reference, &is_gone)?;
            }
            removed += self.execute(&format!("DELETE FROM {name} WHERE {}", any(self, "")))?;
        }
        Ok(removed)
    }

    /// After the merge: fails if two keys of the input have led to one row.
    pub(super) fn refuse_keys_alike(&mut self, write: &RowWrite, batches: Batches) -> Result<(), Problem> {
        if !key_columns(write).iter().any(|column| column.data_type.is_some_and(DataType::is_text)) {
            return Ok(());
        }
        let (hasher, mut seen, mut alike) = (RandomState::new(), HashSet::new(), HashMap::<u64, Vec<Key>>::new());
        each_key(write, batches, |key| {
            let hash = hasher.hash_one(folded(&key));
            alike.extend((!seen.insert(hash)).then_some((hash, Vec::new())));
        })?;
        if !alike.is_empty() {
            each_key(write, batches, |key| {
                alike.get_mut(&hasher.hash_one(folded(&key))).into_iter().for_each(|keys| keys.push(key.clone()))
            })?;
        }
        for keys in alike.values() {
            for (index, key) in keys.iter().enumerate().skip(1) {
                let earlier =
                    Vec::from_iter(keys[..index].iter().map(|other| self.has_key(write, "", other))).join(" OR ");
                let (table, own) = (self.vendor.table(&write.table.name), self.has_key(write, "", key));
                if self.value(&format!("SELECT count(*) FROM {table} WHERE {own} AND ({earlier})"))? != "0" {
                    let by_name = |name: &String| key_columns(write).iter().position(|column| column.name == *name);
                    let shown =
                        write.keys.iter().filter_map(by_name).map(|index| key[index].clone().unwrap_or_default());
                    return Err(keys_alike(write, &Vec::from_iter(shown)));
                }
            }
        }
        Ok(())
    }
}
