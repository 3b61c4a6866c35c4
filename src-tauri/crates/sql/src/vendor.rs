//! Databases that rows come from or go to. Only some are platforms, on which transforms run.

use std::fmt;
use std::str::FromStr;

use tutti_model::sql_text::Syntax;
use tutti_model::{Column, DataType, Problem, TableName, names};

use crate::Platform;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Platform(Platform),
    MySql,
    Sqlite,
    SqlServer,
    Oracle,
    Db2,
    Hana,
    /// Any other that has a JDBC driver.
    Jdbc {
        has_backticks: bool,
    },
    MongoDb,
    Salesforce,
    Web,
}

/// The name as a database stores it that takes one without quotes in upper case.
pub fn upper_if_plain(name: &str) -> String {
    if crate::dialect::snowflake_names::is_plain(name) { name.to_ascii_uppercase() } else { name.to_owned() }
}

impl Vendor {
    pub const DUCKDB: Vendor = Vendor::Platform(Platform::DuckDb);
    pub const POSTGRES: Vendor = Vendor::Platform(Platform::Postgres);
    pub const CLICKHOUSE: Vendor = Vendor::Platform(Platform::ClickHouse);

    pub const REDSHIFT: Vendor = Vendor::Platform(Platform::Redshift);
    pub const SNOWFLAKE: Vendor = Vendor::Platform(Platform::Snowflake);

    pub const SPARK: Vendor = Vendor::Platform(Platform::Spark);

    pub const JDBC: Vendor = Vendor::Jdbc { has_backticks: false };

    /// Those that have a DDL Template.
    pub fn all() -> impl Iterator<Item = Vendor> + Clone {
        let others = [Vendor::MySql, Vendor::Sqlite, Vendor::SqlServer, Vendor::Oracle, Vendor::Db2, Vendor::Hana];
        Platform::ALL.into_iter().map(Vendor::Platform).chain(others)
    }

    pub fn name(self) -> &'static str {
        match self {
            Vendor::Platform(platform) => platform.name(),
            Vendor::MySql => "mysql",
            Vendor::Sqlite => "sqlite",
            Vendor::SqlServer => "sqlserver",
            Vendor::Oracle => "oracle",
            Vendor::Db2 => "db2",
            Vendor::Hana => "hana",
            Vendor::Jdbc { .. } => "jdbc",
            Vendor::MongoDb => "mongodb",
            Vendor::Salesforce => "salesforce",
            Vendor::Web => "https",
        }
    }

    pub fn platform(self) -> Option<Platform> {
        if let Vendor::Platform(platform) = self { Some(platform) } else { None }
    }

    /// Its database is a file on this machine.
    pub fn is_file(self) -> bool {
        matches!(self, Vendor::DUCKDB | Vendor::Sqlite)
    }

    /// It is reached only through a JDBC driver.
    pub fn is_bridged(self) -> bool {
        matches!(self, Vendor::SqlServer | Vendor::Oracle | Vendor::Db2 | Vendor::Hana | Vendor::Jdbc { .. })
    }

    pub fn has_sql(self) -> bool {
        !matches!(self, Vendor::MongoDb | Vendor::Salesforce | Vendor::Web)
    }

    pub fn has_transactions(self) -> bool {
        self.has_sql() && self.platform().is_none_or(|platform| platform.dialect().features().writes_in_place)
    }

    /// Its transactions cover changes to tables' definitions too.
    pub fn rolls_back_everything(self) -> bool {
        self.has_transactions()
            && !self.is_bridged()
            && !matches!(self, Vendor::MySql | Vendor::REDSHIFT | Vendor::SNOWFLAKE)
    }

    /// Whether a statement that starts with these words, in upper case, commits an open transaction.
    pub fn commits_at(self, words: &[&str]) -> bool {
        const DEFINING: [&str; 8] = ["CREATE", "ALTER", "DROP", "UNDROP", "RENAME", "COMMENT", "GRANT", "REVOKE"];
        const TENDING: [&str; 14] = [
            "LOCK",
            "UNLOCK",
            "ANALYZE",
            "CHECK",
            "OPTIMIZE",
            "REPAIR",
            "CACHE",
            "FLUSH",
            "RESET",
            "INSTALL",
            "UNINSTALL",
            "START",
            "STOP",
            "CHANGE",
        ];
        match (self, words) {
            (Vendor::REDSHIFT, [verb, ..]) => *verb == "TRUNCATE",
            (Vendor::SNOWFLAKE, [verb, ..]) => DEFINING.contains(verb),
            (Vendor::Oracle | Vendor::Hana, [verb, ..]) => *verb == "TRUNCATE" || DEFINING.contains(verb),
            (
                Vendor::MySql,
                ["CREATE" | "DROP", "TEMPORARY", "TABLE", ..] | ["CREATE", "OR", "REPLACE", "TEMPORARY", ..],
            ) => false,
            (Vendor::MySql, ["LOAD", "INDEX", ..] | ["SET", "PASSWORD", ..]) => true,
            (Vendor::MySql, ["SET", rest @ ..]) => rest.iter().take(2).any(|word| *word == "AUTOCOMMIT"),
            (Vendor::MySql, [verb, ..]) => Vendor::Oracle.commits_at(words) || TENDING.contains(verb),
            _ => false,
        }
    }

    pub fn syntax(self) -> Syntax {
        match self {
            Vendor::CLICKHOUSE => Syntax::ClickHouse,
            Vendor::SPARK => Syntax::Spark,
            Vendor::REDSHIFT | Vendor::SNOWFLAKE => Syntax::Warehouse,
            Vendor::MySql => Syntax::MySql,
            Vendor::Sqlite => Syntax::Sqlite,
            Vendor::SqlServer => Syntax::SqlServer,
            Vendor::Oracle => Syntax::Oracle,
            Vendor::Jdbc { has_backticks: true } => Syntax::Spark,
            Vendor::MongoDb | Vendor::Salesforce => Syntax::Soql,
            _ => Syntax::Standard,
        }
    }

    pub fn quote(self, name: &str) -> String {
        match self {
            Vendor::Platform(platform) => platform.dialect().quote(name),
            // SQLite would take an unknown name in double quotes for text.
            Vendor::MySql | Vendor::Sqlite | Vendor::Jdbc { has_backticks: true } => {
                format!("`{}`", name.replace('`', "``"))
            }
            Vendor::SqlServer => format!("[{}]", name.replace(']', "]]")),
            _ => format!("\"{}\"", name.replace('"', "\"\"")),
        }
    }

    pub fn quote_all<'a>(self, names: impl IntoIterator<Item = &'a str>) -> String {
        names.into_iter().map(|name| self.quote(name)).collect::<Vec<_>>().join(", ")
    }

    pub fn table(self, name: &TableName) -> String {
        name.parts().map(|part| self.quote(part)).collect::<Vec<_>>().join(".")
    }

    pub fn text(self, text: &str) -> String {
        let text = if self.syntax().has_escapes() { text.replace('\\', "\\\\") } else { text.to_owned() };
        format!("{}'{}'", if self == Vendor::SqlServer { "N" } else { "" }, text.replace('\'', "''"))
    }

    /// A value in its canonical spelling.
    pub fn literal(self, text: &str, data_type: DataType) -> String {
        match self {
            Vendor::Platform(platform) => platform.dialect().literal(text, data_type),
            _ if data_type.is_number() => text.to_owned(),
            // Its datetime takes no literal with six places, and reads a date by the session's language.
            Vendor::SqlServer if data_type == DataType::TimestampTz => format!("'{}+00:00'", text.replace(' ', "T")),
            Vendor::SqlServer if data_type.is_dated() => {
                format!("CAST('{text}' AS {})", if data_type == DataType::Date { "DATE" } else { "DATETIME2" })
            }
            Vendor::Oracle if data_type == DataType::TimestampTz => format!("TIMESTAMP '{text} +00:00'"),
            Vendor::Oracle if data_type.is_dated() => format!("{data_type} '{text}'"),
            _ if self.is_bridged() && data_type.is_dated() => {
                format!("{{{} '{text}'}}", if data_type == DataType::Date { "d" } else { "ts" })
            }
            _ => self.text(text),
        }
    }

    /// Finds names that it would refuse, cut short or confuse.
    pub fn check_columns(self, columns: &[Column]) -> Result<(), Problem> {
        let most_letters = match self {
            Vendor::Platform(platform) => return platform.dialect().features().check_columns(columns),
            Vendor::MySql => 64,
            Vendor::SqlServer | Vendor::Oracle | Vendor::Db2 => 128,
            Vendor::Hana => 127,
            _ => usize::MAX,
        };
        let mut seen = std::collections::HashSet::new();
        for Column { name, .. } in columns {
            let cause = if name.chars().count() > most_letters {
                format!("The name {} is too long for {self}, whose limit is {most_letters} letters.", names::show(name))
            } else if self == Vendor::Oracle && name.contains('"') {
                format!("A name on Oracle cannot have a double quote, as {} does.", names::show(name))
            } else if !seen.insert(if self.folds_up() { upper_if_plain(name) } else { name.to_lowercase() }) {
                format!("{self} cannot tell {} from another column.", names::show(name))
            } else {
                continue;
            };
            return Err(Problem::error(cause).cure("Rename it in an earlier step."));
        }
        Ok(())
    }

    /// A plain name is created in upper case there, so that it needs no quotes.
    pub(crate) fn folds_up(self) -> bool {
        matches!(self, Vendor::Oracle | Vendor::Db2 | Vendor::Hana)
    }
}

impl FromStr for Vendor {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Vendor, Problem> {
        Vendor::all().find(|vendor| vendor.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let cure = names::suggest(name, Vendor::all().map(Vendor::name), "kinds");
            Problem::error(format!("There is no kind of database {}.", names::show(name))).cure(cure)
        })
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Vendor::Platform(platform) => platform.dialect().features().title,
            Vendor::MySql => "MySQL",
            Vendor::Sqlite => "SQLite",
            Vendor::SqlServer => "SQL Server",
            Vendor::Oracle => "Oracle",
            Vendor::Db2 => "DB2",
            Vendor::Hana => "SAP HANA",
            Vendor::Jdbc { .. } => "JDBC",
            Vendor::MongoDb => "MongoDB",
            Vendor::Salesforce => "Salesforce",
            Vendor::Web => "Web API",
        })
    }
}
