//! Each platform's own SQL in Tutti's functions, for a job that has a `dialect`. The rules are data, in `rules/`.

mod call;
mod file;
mod literals;
mod normalize;
mod printing;
mod rule;
mod syntax;
mod template;

use std::collections::HashMap;
use std::sync::OnceLock;

pub(crate) use self::call::Call;
pub use self::normalize::{inline_aliases, plain_clauses};
pub(crate) use self::printing::{Parsed, Replacements};
pub use self::rule::Rule;
pub(crate) use self::rule::{Fit, Meaning};
pub(crate) use self::template::{Template, substitute};
use crate::Platform;

#[derive(Default)]
pub struct Translation {
    /// Such as `nulls largest`.
    settings: Vec<(&'static str, &'static str)>,
    /// A type's name in upper case, with `(p)` for a size, and Tutti's name for it.
    types: HashMap<&'static str, &'static str>,
    /// Each word for a unit or a part of a date, and the one that the rules use.
    units: HashMap<&'static str, &'static str>,
    /// The longest first.
    fields: Vec<Field>,
    rules: Vec<Rule>,
    /// By a function's or an operator's name in lower case: the positions of its rules.
    by_name: HashMap<String, Vec<usize>>,
}

/// A field of a date's format.
struct Field {
    token: &'static str,
    /// Fields of `format_date`, or else an expression over `moment`.
    shown: &'static str,
    /// Its field for `parse_timestamp`, if it has one.
    read: Option<&'static str>,
}

impl Platform {
    pub fn translation(self) -> &'static Translation {
        static ALL: [OnceLock<Translation>; 6] = [const { OnceLock::new() }; 6];
        ALL[self as usize].get_or_init(|| {
            file::read(match self {
                Platform::DuckDb => include_str!("rules/duckdb.rules"),
                Platform::Postgres => include_str!("rules/postgres.rules"),
                Platform::ClickHouse => include_str!("rules/clickhouse.rules"),
                Platform::Redshift => include_str!("rules/redshift.rules"),
                Platform::Snowflake => include_str!("rules/snowflake.rules"),
                Platform::Spark => include_str!("rules/spark.rules"),
            })
        })
    }
}

impl Translation {
    fn has(&self, key: &str, value: &str) -> bool {
        self.settings.contains(&(key, value))
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// The tokens of its date formats.
    pub fn format_tokens(&self) -> impl Iterator<Item = &'static str> {
        self.fields.iter().map(|field| field.token)
    }

    pub(crate) fn rules_of(&self, name: &str) -> impl Iterator<Item = &Rule> {
        self.by_name.get(name).into_iter().flatten().map(|position| &self.rules[*position])
    }

    /// Whether the function with this lower-case name summarises rows.
    pub fn is_aggregate(&self, name: &str) -> bool {
        self.rules_of(name).any(Rule::is_aggregate) || crate::catalog::is_native_aggregate(name)
    }

    /// Whether NULLs come first in this direction, unless `ORDER BY` says otherwise.
    pub fn sorts_nulls_first(&self, is_descending: bool) -> bool {
        self.has("nulls", if is_descending { "largest" } else { "smallest" })
    }

    /// Whether an output's name hides an input column of that name.
    pub fn prefers_aliases(&self) -> bool {
        self.has("aliases", "first")
    }

    /// Whether a bare word can be a unit of time, as in `dateadd(day, 1, d)`, or a function, as `sysdate` is.
    pub fn is_word(&self, word: &str) -> bool {
        let word = word.to_lowercase();
        self.units.contains_key(word.as_str()) || self.has("word", &word)
    }
}
