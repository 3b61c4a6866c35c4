//! A fresh database of any kind, as the project's connection `src`.

use std::sync::atomic::{AtomicUsize, Ordering};

use tutti_sql::Vendor;

use super::{Project, lines, servers};

pub const SOURCES: [Vendor; 5] = [Vendor::POSTGRES, Vendor::MySql, Vendor::Sqlite, Vendor::DUCKDB, Vendor::CLICKHOUSE];

pub struct Source<'a> {
    project: &'a Project,
    pub vendor: Vendor,
    pub database: String,
    port: u16,
}

/// A source with these settings, into the table `t` with those.
pub fn copy(source: &str, target: &str) -> String {
    format!(
        "{{id: src, type: DATABASE_SOURCE, connection: src, {source}}}, {{id: dst, type: DATABASE_TARGET, from: [src], table: t, {target}}}"
    )
}

impl Project {
    pub fn source(&self, vendor: Vendor) -> Source<'_> {
        static DATABASES: AtomicUsize = AtomicUsize::new(0);
        let port = match vendor {
            Vendor::POSTGRES => servers::postgres_port(),
            Vendor::CLICKHOUSE => servers::CLICKHOUSE.port,
            Vendor::MySql => servers::mysql_port(),
            _ => 0,
        };
        let mut source = Source { project: self, vendor, database: String::new(), port };
        let database = format!("source{}", DATABASES.fetch_add(1, Ordering::Relaxed));
        if !vendor.is_file() {
            self.connect("src", &source.url(source.port()));
            source.sql(&format!("CREATE DATABASE {database}"));
        }
        source.database = database;
        self.connect("src", &source.url(source.port()));
        // The tests' own way in, which stays when `src` is led through a proxy.
        self.connect("direct", &source.url(source.port()));
        source
    }
}

impl Source<'_> {
    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self, port: u16) -> String {
        let database = &self.database;
        match self.vendor {
            Vendor::POSTGRES => format!("postgres://postgres@127.0.0.1:{port}/{database}?sslmode=disable"),
            Vendor::MySql => format!("mysql://root@127.0.0.1:{port}/{database}?sslmode=disable"),
            Vendor::CLICKHOUSE => format!("clickhouse://127.0.0.1:{port}/{database}?secure=false"),
            file => format!("{0}:{database}.{0}", file.name()),
        }
    }

    /// The rows of the last of some statements, which are parted by `; `.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> Vec<String> {
        let connection = if self.database.is_empty() { "src" } else { "direct" };
        let run = |sql| lines(&self.project.query(connection, sql).unwrap());
        statements.split("; ").map(run).collect::<Vec<_>>().pop().unwrap()
    }

    #[track_caller]
    pub fn sorted(&self, query: &str) -> Vec<String> {
        let mut rows = self.sql(query);
        rows.sort();
        rows
    }

    /// Creates a table whose columns can all be NULL. `TIMESTAMP` has microseconds and no zone.
    #[track_caller]
    pub fn create(&self, table: &str, columns: &str) {
        self.sql(&match self.vendor {
            Vendor::CLICKHOUSE => {
                let columns = columns.replace("TIMESTAMP", "DateTime64(6, 'UTC') COMMENT 'TIMESTAMP'").replace("DATE", "Date32");
                format!("CREATE TABLE {table} ({columns}) ENGINE = MergeTree ORDER BY () SETTINGS data_type_default_nullable = 1")
            }
            Vendor::MySql => format!("CREATE TABLE {table} ({}) CHARSET utf8mb4", columns.replace("TIMESTAMP", "DATETIME(6)")),
            _ => format!("CREATE TABLE {table} ({columns})"),
        });
    }
}
