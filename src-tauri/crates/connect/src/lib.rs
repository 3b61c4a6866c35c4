//! Outside systems: one module for each kind of database, file stores, and the formats of files.

pub mod address;
mod batch;
mod cells;
mod clickhouse;
mod driver;
pub mod duck;
pub mod extract;
mod feed;
pub mod files;
mod inference;
mod jdbc;
mod jwt;
mod line;
mod mongo;
mod mysql;
mod network;
mod notes;
mod postgres;
mod redshift;
pub mod remote;
mod row_writer;
mod salesforce;
pub mod shell;
mod snowflake;
pub mod spark;
mod sqlite;
pub mod ssh;
pub mod staging;
pub mod stores;
mod tls;

use std::path::Path;

pub use cells::{batch_of, respelled};
pub use driver::{BatchSink, Batches, Common, Database, Driver, Snapshots, Witness, check_count, work_prefix};
pub use duckdb::arrow;
pub use feed::Feed;
pub use notes::{Note, Notes};
pub use row_writer::{Filled, RowWriter, write_rows};
use tutti_model::{Cancel, Problem};
use tutti_sql::Vendor;

use self::address::Address;

/// Finds what is wrong with an address, without connecting.
pub fn check(address: &Address) -> Result<(), Problem> {
    line::read_timeout(address)?;
    let Some(vendor) = address.system.vendor() else { return stores::check(address) };
    match vendor {
        _ if address.is_bridged() => jdbc::check(address),
        Vendor::MongoDb => mongo::check(address),
        Vendor::Salesforce => salesforce::check(address),
        Vendor::POSTGRES => postgres::check(address),
        Vendor::CLICKHOUSE => clickhouse::check(address),
        Vendor::REDSHIFT => redshift::check(address),
        Vendor::SNOWFLAKE => snowflake::check(address),
        Vendor::SPARK => spark::check(address),
        Vendor::MySql => mysql::check(address),
        _ => address.check_options(&[]),
    }
}

/// A database server's port, given or usual.
fn port_of(address: &Address) -> u16 {
    address.port.unwrap_or(match address.system.vendor() {
        Some(Vendor::CLICKHOUSE) => {
            if clickhouse::is_secure(address) {
                8443
            } else {
                8123
            }
        }
        Some(Vendor::MySql) => 3306,
        Some(Vendor::REDSHIFT) => 5439,
        _ => 5432,
    })
}

/// Connects to a platform's server. Its statements are tagged with `token`, and relative paths start at `root`.
pub fn connect(address: &Address, root: &Path, token: &str, cancel: &Cancel) -> Result<Box<dyn Driver>, Problem> {
    check(address)?;
    match address.system.vendor() {
        Some(Vendor::POSTGRES) => Ok(Box::new(postgres::Postgres::connect(address, root, token, cancel)?)),
        Some(Vendor::CLICKHOUSE) => Ok(Box::new(clickhouse::ClickHouse::connect(address, root, token, cancel)?)),
        Some(Vendor::SPARK) => Ok(Box::new(spark::Spark::connect(address, root, token, cancel)?)),
        Some(Vendor::REDSHIFT) => Ok(Box::new(redshift::Redshift::connect(address, root, token, cancel)?)),
        Some(Vendor::SNOWFLAKE) => Ok(Box::new(snowflake::Snowflake::connect(address, root, token, cancel)?)),
        _ => Err(Problem::error(format!("{} is no server on which jobs run.", address.system))),
    }
}

/// Connects to a database that is no platform. A file that is missing is an error, unless it `may_create` it.
pub fn connect_other(
    address: &Address,
    root: &Path,
    may_create: bool,
    cancel: &Cancel,
) -> Result<Box<dyn RowWriter>, Problem> {
    check(address)?;
    match (address.system.vendor(), &address.database) {
        _ if address.is_bridged() => Ok(Box::new(jdbc::Jdbc::connect(address, root, cancel)?)),
        (Some(Vendor::MySql), _) => Ok(Box::new(mysql::MySql::connect(address, root, cancel)?)),
        (Some(Vendor::Sqlite), Some(file)) => Ok(Box::new(sqlite::Sqlite::open(&root.join(file), may_create, cancel)?)),
        _ => Err(Problem::error(format!("Tutti has no driver for {}.", address.system))),
    }
}

/// Connects to a source that has no SQL.
pub fn connect_source(address: &Address, root: &Path, cancel: &Cancel) -> Result<Box<dyn Database>, Problem> {
    check(address)?;
    Ok(match address.system.vendor() {
        Some(Vendor::MongoDb) => Box::new(mongo::Mongo::connect(address, root, cancel)?),
        _ => Box::new(salesforce::Salesforce::connect(address, root, cancel)?),
    })
}

/// Whether a host is this machine, or the folder of a Unix socket.
pub fn is_loopback(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']);
    host == "localhost" || host.starts_with('/') || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

impl address::Address {
    /// What is sent to it crosses a network, and not inside a tunnel.
    fn is_exposed(&self) -> bool {
        self.through.is_none() && !is_loopback(&self.host)
    }
}
