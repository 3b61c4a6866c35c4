//! Outside systems: one module for each kind of database, and the files of this machine.

pub mod address;
mod batch;
mod clickhouse;
mod driver;
pub mod duck;
pub mod files;
mod network;
mod postgres;

use std::path::Path;

pub use driver::{BatchSink, Batches, Driver, work_prefix};
pub use duckdb::arrow;
use tutti_model::{Cancel, Problem};
use tutti_sql::Platform;

use self::address::Address;

/// Finds what is wrong with an address, without connecting.
pub fn check(address: &Address) -> Result<(), Problem> {
    match address.platform {
        Platform::DuckDb => address.check_options(&[]),
        Platform::Postgres => postgres::check(address),
        Platform::ClickHouse => clickhouse::check(address),
    }
}

/// Connects to a server. Its statements are tagged with `token`, and relative paths start at `root`.
pub fn connect(address: &Address, root: &Path, token: &str, cancel: &Cancel) -> Result<Box<dyn Driver>, Problem> {
    check(address)?;
    match address.platform {
        Platform::Postgres => Ok(Box::new(postgres::Postgres::connect(address, root, token, cancel)?)),
        Platform::ClickHouse => Ok(Box::new(clickhouse::ClickHouse::connect(address, root, token, cancel)?)),
        Platform::DuckDb => Err(Problem::error("A DuckDB connection needs the path of a file.")),
    }
}
