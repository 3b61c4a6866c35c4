//! What a run has finished, and the writes whose outcome it does not know yet.

use rusqlite::{Transaction, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tutti_model::Problem;

use crate::{HERE, SCOPE, Store, from_json, to_json};

const NAMED: &str =
    "FROM checkpoints WHERE series = ?1 AND path > ?2 AND path < ?2 || '~' AND path LIKE '%/' || ?3 || '/'";

/// A place among the checkpoints of a series of runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub series: i64,
    /// Names of letters and digits, each followed by `/`.
    pub path: String,
}

/// A write that was being made final.
pub struct Receipt {
    /// Where it is noted once it has taken effect.
    pub checkpoint: Checkpoint,
    pub token: String,
    pub connection: String,
    /// Only its database's driver knows what this means.
    pub text: String,
}

impl Checkpoint {
    pub fn under(&self, name: &str) -> Checkpoint {
        Checkpoint { series: self.series, path: format!("{}{name}/", self.path) }
    }
}

pub(crate) fn put(transaction: &Transaction, at: &Checkpoint, value: &impl Serialize) -> rusqlite::Result<()> {
    let mut insert = transaction.prepare_cached("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?)")?;
    insert.execute(params![at.series, at.path, to_json(value)?]).map(drop)
}

/// With all that is under it.
pub(crate) fn forget(transaction: &Transaction, at: &Checkpoint) -> rusqlite::Result<()> {
    let mut delete =
        transaction.prepare_cached("DELETE FROM checkpoints WHERE series = ?1 AND path >= ?2 AND path < ?2 || '~'")?;
    delete.execute(params![at.series, at.path]).map(drop)
}

impl Store {
    pub fn checkpoint<T: DeserializeOwned>(&self, at: &Checkpoint) -> Result<Option<T>, Problem> {
        let sql = "SELECT value FROM checkpoints WHERE series = ? AND path = ?";
        Ok(self.rows(sql, params![at.series, at.path], |row| from_json(&row.get::<_, String>(0)?))?.pop())
    }

    pub fn put_checkpoint(&self, at: &Checkpoint, value: &impl Serialize) -> Result<(), Problem> {
        self.write_quickly(|transaction| put(transaction, at, value))
    }

    /// Puts one in the place of itself and all that is under it.
    pub fn replace_checkpoints(&self, at: &Checkpoint, value: &impl Serialize) -> Result<(), Problem> {
        self.write_quickly(|transaction| forget(transaction, at).and_then(|()| put(transaction, at, value)))
    }

    pub fn forget_checkpoints(&self, all: &[Checkpoint]) -> Result<(), Problem> {
        self.write_quickly(|transaction| all.iter().try_for_each(|at| forget(transaction, at)))
    }

    /// Those with this name, at any depth under a checkpoint.
    pub fn checkpoints_named<T: DeserializeOwned>(
        &self,
        at: &Checkpoint,
        name: &str,
    ) -> Result<Vec<(Checkpoint, T)>, Problem> {
        self.rows(&format!("SELECT path, value {NAMED}"), params![at.series, at.path, name], |row| {
            Ok((Checkpoint { series: at.series, path: row.get(0)? }, from_json(&row.get::<_, String>(1)?)?))
        })
    }

    pub fn forget_checkpoints_named(&self, at: &Checkpoint, name: &str) -> Result<(), Problem> {
        let values = params![at.series, at.path, name];
        self.write_quickly(|transaction| transaction.execute(&format!("DELETE {NAMED}"), values).map(drop))
    }

    /// The names directly under a checkpoint.
    pub fn checkpoints_under(&self, at: &Checkpoint) -> Result<Vec<String>, Problem> {
        let sql = "SELECT DISTINCT substr(rest, 1, instr(rest, '/') - 1) FROM (
                       SELECT substr(path, length(?2) + 1) AS rest FROM checkpoints WHERE series = ?1 AND path > ?2 AND path < ?2 || '~')";
        self.rows(sql, params![at.series, at.path], |row| row.get(0))
    }

    /// On disk before the write is made final.
    pub fn add_receipt(&self, Receipt { checkpoint, token, connection, text }: &Receipt) -> Result<(), Problem> {
        let values = params![checkpoint.series, checkpoint.path, token, connection, text];
        self.write(|transaction| {
            transaction
                .execute(&format!("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, ?, ?, {SCOPE})"), values)
                .map(drop)
        })
    }

    pub fn receipts(&self) -> Result<Vec<Receipt>, Problem> {
        self.rows(&format!("SELECT series, path, token, connection, receipt FROM receipts WHERE {HERE}"), [], |row| {
            let checkpoint = Checkpoint { series: row.get(0)?, path: row.get(1)? };
            Ok(Receipt { checkpoint, token: row.get(2)?, connection: row.get(3)?, text: row.get(4)? })
        })
    }

    /// Notes what became of a write, unless that is known already or its receipt is gone.
    pub fn note_outcome(&self, at: &Checkpoint, outcome: &impl Serialize) -> Result<(), Problem> {
        let sql =
            "INSERT OR IGNORE INTO checkpoints SELECT series, path, ? FROM receipts WHERE series = ? AND path = ?";
        self.write(|transaction| transaction.execute(sql, params![to_json(outcome)?, at.series, at.path]).map(drop))
    }

    pub fn forget_receipt(&self, at: &Checkpoint) -> Result<(), Problem> {
        let sql = "DELETE FROM receipts WHERE series = ? AND path = ?";
        self.write_quickly(|transaction| transaction.execute(sql, params![at.series, at.path]).map(drop))
    }
}
