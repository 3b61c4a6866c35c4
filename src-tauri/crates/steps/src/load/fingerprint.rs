//! Telling whether a table is as a load left it, without reading all of it. One that was restored from a backup has
//! another count, or other values in the rows that were written last.

use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};
use tutti_model::{DataType, Problem};
use tutti_sql::convert::{self, Place};
use tutti_sql::{Expr, Relation};

use crate::{Queries, write};

/// Of each kind of change.
const SAMPLED_KEYS: usize = 8;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    rows: u64,
    pub keys: Vec<Vec<String>>,
    digest: String,
}

pub fn digest(value: &serde_json::Value) -> String {
    Md5::digest(value.to_string()).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A few of these rows' keys, as text.
pub fn sample(queries: &dyn Queries, rows: &Relation, keys: &[String]) -> Result<Vec<Vec<String>>, Problem> {
    let rows = rows.aliased("written");
    let found =
        queries.fetch(&rows.select(rows.outputs_named(keys)).limit(SAMPLED_KEYS as u64).finish(), SAMPLED_KEYS)?;
    Ok(found.rows.into_iter().filter_map(|row| row.into_iter().collect()).collect())
}

impl Fingerprint {
    /// Of a table's `columns`, in the rows that have the `sampled` values in `keys`.
    pub fn of(
        queries: &dyn Queries,
        table: &Relation,
        (keys, columns): (&[String], &[String]),
        sampled: Vec<Vec<String>>,
    ) -> Result<Fingerprint, Problem> {
        let stored = table.aliased("stored");
        let is = |(name, text): (&String, &String)| {
            let data_type = stored.column(name).data_type.filter(|data_type| *data_type != DataType::Binary)?;
            let value = convert::store(Expr::text(text), data_type, Place { step: "", column: Some(name) }).ok()?;
            Some(Expr::test("=", [stored.column(name), value]))
        };
        let tests = Vec::from_iter(
            sampled.iter().filter_map(|key| keys.iter().zip(key).map(is).collect::<Option<Vec<_>>>()).map(Expr::all),
        );
        let mut values = Vec::new();
        if !tests.is_empty() {
            let rows = stored.select(stored.outputs_named(columns)).filter(Expr::any(tests));
            values = queries.fetch(&rows.finish(), 2 * sampled.len())?.rows;
            values.sort();
        }
        Ok(Fingerprint {
            rows: write::count(queries, table)?,
            keys: sampled,
            digest: digest(&serde_json::json!(values)),
        })
    }
}
