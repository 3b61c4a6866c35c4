//! From an address to its driver. A new kind of system is one more line in [`connector_of`].

use std::path::Path;

use tutti_model::{Cancel, Connection, Problem};
use tutti_sql::{Platform, Vendor};

use crate::config::fields::{ConnectionKind, FieldWidget};
use crate::config::form::{from_form, to_form};
use crate::config::{Address, System};
use crate::drivers;
use crate::net::ssh::{self, Host};
use crate::net::{network, watchdog};
use crate::traits::{ChangeLog, ConnectTo, Connector, Driver, Form, Open, RowWriter, Source, StageStore, Store};

pub use crate::drivers::spark::write_statement as cluster_write_statement;
pub use crate::drivers::web::{PastedRequest, read_pasted};

#[deny(clippy::wildcard_enum_match_arm)]
fn connector_of(system: System) -> Connector {
    match system {
        System::Database(Vendor::Platform(Platform::DuckDb)) => drivers::duckdb::CONNECTOR,
        System::Database(Vendor::Platform(Platform::Postgres)) => drivers::postgres::CONNECTOR,
        System::Database(Vendor::Platform(Platform::ClickHouse)) => drivers::clickhouse::CONNECTOR,
        System::Database(Vendor::Platform(Platform::Redshift)) => drivers::redshift::CONNECTOR,
        System::Database(Vendor::Platform(Platform::Snowflake)) => drivers::snowflake::CONNECTOR,
        System::Database(Vendor::Platform(Platform::Spark)) => drivers::spark::CONNECTOR,
        System::Database(Vendor::MySql) => drivers::mysql::CONNECTOR,
        System::Database(Vendor::Sqlite) => drivers::sqlite::CONNECTOR,
        System::Database(Vendor::SqlServer | Vendor::Oracle | Vendor::Db2 | Vendor::Hana | Vendor::Jdbc { .. }) => {
            drivers::jdbc::CONNECTOR
        }
        System::Database(Vendor::MongoDb) => drivers::mongo::CONNECTOR,
        System::Database(Vendor::Salesforce) => drivers::salesforce::CONNECTOR,
        System::Database(Vendor::Web) => drivers::web::CONNECTOR,
        System::Ssh => drivers::sftp::CONNECTOR,
        System::S3 => drivers::s3::CONNECTOR,
        System::Azure => drivers::azure::CONNECTOR,
        System::Gcs => drivers::gcs::CONNECTOR,
        System::Hdfs => drivers::hdfs::CONNECTOR,
    }
}

/// A URL with a jar goes to that, even where Tutti has a driver of its own.
fn connector_for(address: &Address) -> Connector {
    if address.is_bridged() { drivers::jdbc::CONNECTOR } else { connector_of(address.system) }
}

/// Finds what is wrong with an address, without connecting.
pub fn check(address: &Address) -> Result<(), Problem> {
    watchdog::read_timeout(address)?;
    (connector_for(address).check)(address)
}

fn checked(address: &Address) -> Result<Open, Problem> {
    check(address).map(|()| connector_for(address).open)
}

fn to<'a>(address: &'a Address, root: &'a Path, cancel: &'a Cancel) -> ConnectTo<'a> {
    ConnectTo { name: "", address, root, token: "", may_create: false, cancel }
}

/// Connects to a platform's server. Its statements are tagged with `token`, and relative paths start at `root`.
pub fn open_platform(address: &Address, root: &Path, token: &str, cancel: &Cancel) -> Result<Box<dyn Driver>, Problem> {
    let Open::Platform(open) = checked(address)? else {
        return Err(Problem::error(format!("{} is not a server on which jobs run.", address.system)));
    };
    open(&ConnectTo { token, ..to(address, root, cancel) })
}

/// Connects to a database that is no platform. A file that is missing is an error, unless it `may_create` it.
pub fn open_writer(
    address: &Address,
    root: &Path,
    may_create: bool,
    cancel: &Cancel,
) -> Result<Box<dyn RowWriter>, Problem> {
    let Open::Writer(open) = checked(address)? else {
        return Err(Problem::error(format!("Tutti has no driver for {}.", address.system)));
    };
    open(&ConnectTo { may_create, ..to(address, root, cancel) })
}

/// Connects to a source that has no SQL.
pub fn open_source(address: &Address, root: &Path, cancel: &Cancel) -> Result<Box<dyn Source>, Problem> {
    let Open::Source(open) = checked(address)? else {
        return Err(Problem::error(format!("Tutti has no driver for {}.", address.system)));
    };
    open(&to(address, root, cancel))
}

/// Connects to a database whose log of changes can be followed.
pub fn open_log(address: &Address, root: &Path, token: &str, cancel: &Cancel) -> Result<Box<dyn ChangeLog>, Problem> {
    let connect = match address.system.vendor().filter(|_| !address.is_bridged()) {
        Some(Vendor::POSTGRES) => drivers::postgres::log::connect,
        Some(Vendor::MySql) => drivers::mysql::log::connect,
        _ => return Err(Problem::error("Only Tutti's own drivers for PostgreSQL and MySQL can follow a log.")),
    };
    check(address).and_then(|()| connect(&ConnectTo { token, ..to(address, root, cancel) }))
}

/// A file store, or a cluster's folders in a session of their own.
pub fn open_store(name: &str, address: Address, root: &Path, cancel: &Cancel) -> Result<Box<dyn Store>, Problem> {
    let no_files = || Problem::error(format!("{} has no files.", address.system));
    let open = || match checked(&address)? {
        Open::Store(open) => open(&ConnectTo { name, ..to(&address, root, cancel) }),
        Open::Platform(open) => {
            let token = &crate::batch::hex(&network::random::<8>()?);
            let mut driver = open(&ConnectTo { token, ..to(&address, root, cancel) })?;
            driver.cluster_files().map(|files| files.store()).ok_or_else(no_files)
        }
        Open::Embedded | Open::Writer(_) | Open::Source(_) => Err(no_files()),
    };
    open().map_err(|problem| problem.about(format_args!("Connection {name}")).at("connection").outside())
}

/// A store that is opened when a load needs it.
pub fn stage_store(name: &str, address: Address, root: &Path) -> StageStore {
    StageStore { name: name.to_owned(), address, root: root.to_owned(), connect: open_store }
}

/// Makes a database's address lead through an SSH host.
pub fn open_tunnel(address: &mut Address, host: Host, cancel: &Cancel) -> Result<(), Problem> {
    let Some(port) = connector_for(address).port else {
        check(address)?;
        return Err(Problem::error(format!("{} cannot be reached through a tunnel.", address.system)));
    };
    ssh::open_tunnel(address, port(address), host, cancel)
}

/// Every kind of connection, with its form.
pub fn kinds() -> Vec<ConnectionKind> {
    let kind = |system: System| {
        let (Form { example, fields }, vendor) = ((connector_of(system).form)(system), system.vendor());
        ConnectionKind {
            kind: system.name(),
            label: if vendor == Some(Vendor::MySql) { "MySQL or MariaDB".into() } else { system.to_string() },
            is_platform: vendor.and_then(Vendor::platform).is_some(),
            is_database: vendor.is_some_and(|vendor| vendor != Vendor::Web),
            is_store: vendor.is_none(),
            example,
            fields,
        }
    };
    System::all().map(kind).collect()
}

/// The connection with each relative path among its options made to start at `root`.
pub fn rooted(connection: &Connection, root: &std::path::Path) -> Result<Connection, Problem> {
    let (system, mut values) = to_form(connection)?;
    let own = kinds().into_iter().filter(|kind| kind.kind == system.name()).flat_map(|kind| kind.fields);
    let paths = own.filter(|field| matches!(field.widget, FieldWidget::Path)).map(|field| field.key);
    for key in paths.chain(["ca_cert", "ssl-ca", "private_key_file"]) {
        if let Some(path) = values.get_mut(key).filter(|path| !path.starts_with(['~', '$'])) {
            *path = root.join(&path).to_string_lossy().into_owned();
        }
    }
    Ok(Connection { keychain_entry: connection.keychain_entry.clone(), ..from_form(&connection.name, system, values) })
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;

    use super::*;

    #[test]
    fn each_example_leads_to_its_own_kind() {
        for kind in kinds() {
            let connection = Connection { url: kind.example.into(), ..Connection::default() };
            assert_eq!(Address::new(&connection, &IndexMap::new()).unwrap().system.name(), kind.kind);
        }
    }

    #[test]
    fn a_system_is_opened_only_as_what_it_is() {
        let address = |url: &str| {
            Address::new(&Connection { url: url.into(), ..Connection::default() }, &IndexMap::new()).unwrap()
        };
        let (root, cancel) = (Path::new("."), &Cancel::default());
        let refusal = open_source(&address("sqlite:shop.sqlite"), root, cancel).err().unwrap();
        assert_eq!(refusal.cause, "Tutti has no driver for SQLite.");
        let refusal = open_platform(&address("hdfs://127.0.0.1"), root, "", cancel).err().unwrap();
        assert_eq!(refusal.cause, "HDFS is not a server on which jobs run.");
    }
}
