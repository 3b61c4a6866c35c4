//! The kinds of system that a connection can lead to, and the schemes of their URLs.

use std::fmt;
use std::str::FromStr;

use tutti_model::{Problem, names};
use tutti_sql::Vendor;

/// What a connection leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Database(Vendor),
    Ssh,
    S3,
    Azure,
    Gcs,
    Hdfs,
}

/// The file stores, each with its name and its title.
const STORES: [(System, &str, &str); 5] = [
    (System::Ssh, "ssh", "SSH"),
    (System::S3, "s3", "S3"),
    (System::Azure, "azure", "Azure Blob"),
    (System::Gcs, "gcs", "Google Cloud Storage"),
    (System::Hdfs, "hdfs", "HDFS"),
];

impl System {
    /// In the order in which the editor offers them.
    pub fn all() -> impl Iterator<Item = System> {
        let vendors = [
            Vendor::POSTGRES,
            Vendor::MySql,
            Vendor::CLICKHOUSE,
            Vendor::REDSHIFT,
            Vendor::SNOWFLAKE,
            Vendor::SPARK,
            Vendor::SqlServer,
            Vendor::Oracle,
            Vendor::Db2,
            Vendor::Hana,
            Vendor::JDBC,
            Vendor::MongoDb,
            Vendor::Salesforce,
            Vendor::Web,
            Vendor::DUCKDB,
            Vendor::Sqlite,
        ];
        vendors.into_iter().map(System::Database).chain(STORES.map(|store| store.0))
    }

    pub(super) fn of_scheme(scheme: &str) -> Result<System, Problem> {
        match scheme.to_lowercase().as_str() {
            "postgres" | "postgresql" => Ok(System::Database(Vendor::POSTGRES)),
            "clickhouse" | "clickhouses" | "ch" => Ok(System::Database(Vendor::CLICKHOUSE)),
            "redshift" => Ok(System::Database(Vendor::REDSHIFT)),
"snowflake" => Ok(System::Database(Vendor::SNOWFLAKE)),
"sc" | "spark" => Ok(System::Database(Vendor::SPARK)),
"mysql" | "mariadb" => Ok(System::Database(Vendor::MySql)),
            "sqlserver" | "mssql" => Ok(System::Database(Vendor::SqlServer)),
            "oracle" => Ok(System::Database(Vendor::Oracle)),
            "db2" => Ok(System::Database(Vendor::Db2)),
            "hana" | "sap" => Ok(System::Database(Vendor::Hana)),
            "mongodb" | "mongodb+srv" => Ok(System::Database(Vendor::MongoDb)),
            "salesforce" => Ok(System::Database(Vendor::Salesforce)),
            "https" | "http" => Ok(System::Database(Vendor::Web)),
            "duckdb" => Ok(System::Database(Vendor::DUCKDB)),
            "sqlite" => Ok(System::Database(Vendor::Sqlite)),
            "ssh" | "sftp" => Ok(System::Ssh),
            "s3" | "s3a" => Ok(System::S3),
            "azure" => Ok(System::Azure),
"gs" | "gcs" => Ok(System::Gcs),
            "hdfs" | "webhdfs" | "swebhdfs" => Ok(System::Hdfs),
            other => Err(Problem::error(format!("Tutti has no driver for {}.", names::show(other)))
                .cure("The URL must start with postgres://, mysql://, clickhouse://, redshift://, snowflake://, sc://, duckdb:, sqlite:, sqlserver://, oracle://, db2://, hana://, jdbc:, mongodb://, salesforce://, https://, ssh://, s3://, azure://, gs:// or hdfs://.")),
        }
    }

    fn as_store(self) -> (&'static str, &'static str) {
        STORES.iter().find(|store| store.0 == self).map(|store| (store.1, store.2)).unwrap_or_default()
    }

    pub fn vendor(self) -> Option<Vendor> {
        if let System::Database(vendor) = self { Some(vendor) } else { None }
    }

    pub fn name(self) -> &'static str {
        self.vendor().map_or(self.as_store().0, Vendor::name)
    }

    pub(super) fn is_file(self) -> bool {
        self.vendor().is_some_and(Vendor::is_file)
    }
}

impl FromStr for System {
    type Err = Problem;

    fn from_str(name: &str) -> Result<System, Problem> {
        if let Some(vendor) = [Vendor::JDBC, Vendor::MongoDb, Vendor::Salesforce, Vendor::Web]
            .into_iter()
            .find(|vendor| vendor.name() == name)
        {
            return Ok(System::Database(vendor));
        }
        let store = STORES.iter().find(|store| name.eq_ignore_ascii_case(store.1));
        store.map_or_else(|| name.parse().map(System::Database), |store| Ok(store.0))
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.vendor().map_or(self.as_store().1.into(), |vendor| vendor.to_string()))
    }
}
