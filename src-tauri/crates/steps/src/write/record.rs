//! What a step remembers of its last write to a table. Without it a write is still right, and only notices less.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::load::{Hold, LogState};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The columns that the step has filled.
    pub columns: IndexMap<String, Typing>,
    /// Those of them that its last input lacked.
    pub gone: Vec<String>,
    /// Those that older rows have no value in, because they came later.
    pub unfilled: Vec<String>,
    pub hold: Option<Hold>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<LogState>,
}

/// Where a column's type comes from.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Typing {
    /// The table had the column already.
    Table,
    Input,
    /// The input has had no value in it yet, so it is text for want of better.
    Guess,
}
