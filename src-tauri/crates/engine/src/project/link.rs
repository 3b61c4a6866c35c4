//! The way to one connection's database.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tutti_connect::config::{self, Address, System};
use tutti_connect::duck::{Duck, Lease, Refusal};
use tutti_connect::net::ssh::Host;
use tutti_connect::registry;
use tutti_connect::staging::{OwnStage, own_stage};
use tutti_connect::traits::{ChangeLog, Driver, RowWriter, SharedSession, Source, SqlSource, StageStore};
use tutti_model::{Cancel, Connection, LOCAL_CONNECTION, Mask, Problem, names};
use tutti_sql::{Platform, Vendor};
use tutti_store::keychain;

use super::Project;
use super::locks::{Scratch, digest, new_token, wait_for};
use super::stores::is_store;

pub struct Link {
    pub connection: Connection,
    pub vendor: Vendor,
    pub database: Option<String>,
    root: PathBuf,
    mask: Arc<Mask>,
    /// The project's connections, of which one may be its tunnel.
    others: Vec<Connection>,
    /// Read at the first use, so that analysis needs no secret.
    address: Mutex<Option<Address>>,
    /// Kept once taken, so that a DuckDB file stays open between a run's tasks.
    lease: Mutex<Option<Lease>>,
    /// The same, once the instance has work tables that later tasks read.
    pinned: Mutex<Option<Lease>>,
    /// What its connections work through, so that it lasts from one to the next.
    session: Mutex<Option<SharedSession>>,
}

/// Reads its secrets from the keychain, and has them masked.
pub fn address_of(connection: &Connection, mask: &Mask) -> Result<Address, Problem> {
    let secrets = connection.keychain_entry.as_deref().map(keychain::get).transpose()?.unwrap_or_default();
    let mut address = Address::new(connection, &secrets).inspect(|address| address.hide_secrets(mask))?;
    if let Some(entry) = connection.keychain_entry.clone() {
        address.keep_secret = Some(Arc::new(move |key, value| {
            let mut secrets = keychain::get(&entry)?;
            let is_kept = secrets.get_mut(key).map(|old| *old = value.to_owned()).is_some();
            if is_kept { keychain::put(&entry, &secrets) } else { Ok(()) }
        }));
    }
    Ok(address)
}

impl Link {
    pub fn new(project: &Project, name: &str) -> Result<Link, Problem> {
        Link::to(project, project.connections().get(name)?)
    }

    pub fn to(project: &Project, connection: Connection) -> Result<Link, Problem> {
        let about = |problem: Problem| problem.about(format_args!("Connection {}", connection.name));
        let (system, database) = config::describe(&connection).map_err(about)?;
        let vendor = system.vendor().ok_or_else(|| {
            Problem::error(format!("The connection {} is {system}, and not a database.", names::show(&connection.name)))
                .cure("Choose a database's connection. It can go through this one with the option tunnel.")
        })?;
        let others = if vendor.is_file() { Vec::new() } else { project.connections().all()? };
        let ((address, lease, pinned, session), root, mask) =
            (Default::default(), project.root.clone(), project.mask.clone());
        Ok(Link { connection, vendor, database, root, mask, others, address, lease, pinned, session })
    }

    /// Takes secrets that are not in the keychain.
    pub fn with_secrets(self, secrets: &IndexMap<String, String>) -> Result<Link, Problem> {
        Ok(Link { address: Mutex::new(Some(Address::new(&self.connection, secrets)?)), ..self })
    }

    pub fn platform(&self) -> Result<Platform, Problem> {
        self.vendor.platform().ok_or_else(|| {
            Problem::error(format!(
                "The connection {} is to {}, on which jobs cannot run.",
                self.connection.name, self.vendor
            ))
            .cure("Run the job on local, and read that connection with a Database source step.")
        })
    }

    /// For tables that name none, as far as that is known without asking.
    pub fn default_schema(&self) -> Option<String> {
        let is_database = matches!(self.vendor, Vendor::MySql | Vendor::CLICKHOUSE | Vendor::SPARK);
        let usual = self.vendor.platform().map(|platform| platform.dialect().features().default_schema.to_owned());
        config::default_schema(&self.connection).or(self.database.clone().filter(|_| is_database)).or(usual)
    }

    /// Leaves the DuckDB file alone, for work that reads none of its tables.
    pub fn use_memory(&self, scratch: &Scratch) -> Result<(), Problem> {
        *self.lease.lock() = Some(Lease::in_memory(&scratch.folder.join("spill"))?);
        Ok(())
    }

    fn address(&self) -> Result<Address, Problem> {
        let mut address = self.address.lock();
        if let Some(known) = &*address {
            return Ok(known.clone());
        }
        Ok(address.insert(address_of(&self.connection, &self.mask)?).clone())
    }

    /// The same with its tunnel open, which all of the link's connections then share.
    fn route(&self, cancel: &Cancel) -> Result<Address, Problem> {
        let known = self.address()?;
        let mut slot = self.address.lock();
        let address = slot.get_or_insert(known);
        if let Some(name) = address.through.clone().filter(|_| address.needs_tunnel()) {
            let is_it = |other: &&Connection| {
                names::same_ignoring_case(&other.name, &name)
                    && config::describe(other).is_ok_and(|(system, _)| system == System::Ssh)
            };
            let ssh = self.others.iter().find(is_it).ok_or_else(|| {
                Problem::error(format!("There is no SSH connection {}.", names::show(&name)))
                    .cure("Add it, or change the option tunnel.")
            })?;
            let host = Host { name: ssh.name.clone(), address: address_of(ssh, &self.mask)?, root: self.root.clone() };
            registry::open_tunnel(address, host, cancel)?;
        }
        Ok(address.clone())
    }

    /// The store that files are staged through: the one with this name, or else its own if it has one. Its own URL goes by
    /// its own name.
    pub fn stage_store(&self, name: Option<&str>) -> Result<Option<StageStore>, Problem> {
        let store = |name: &str, address| registry::stage_store(name, address, &self.root);
        let name = match (name.filter(|name| *name != self.connection.name), own_stage(&self.address()?)?) {
            (Some(name), _) => name.to_owned(),
            (None, Some(OwnStage::Connection(name))) => name,
            (None, Some(OwnStage::Url(address))) => return Ok(Some(store(&self.connection.name, *address))),
            (None, None) => return Ok(None),
        };
        let is_it = |other: &&Connection| names::same_ignoring_case(&other.name, &name) && is_store(other);
        let found = self.others.iter().find(is_it).ok_or_else(|| {
            self.about(
                Problem::error(format!("There is no file store {}.", names::show(&name)))
                    .cure("Add it, or change the option staging."),
            )
        })?;
        Ok(Some(store(&found.name, address_of(found, &self.mask)?)))
    }

    /// The file of a DuckDB connection, spelled the same however it is reached.
    pub fn file(&self) -> Option<PathBuf> {
        let address = (self.vendor == Vendor::DUCKDB).then(|| self.address().ok())??;
        let path = self.root.join(address.database?);
        let by_folder = || Some(dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
        Some(dunce::canonicalize(&path).ok().or_else(by_folder).unwrap_or(path.clone()))
    }

    /// The DuckDB file's instance, unless another process has it.
    pub fn try_lease(&self, file: &Path) -> Result<Option<Lease>, Problem> {
        let mut lease = self.lease.lock();
        if lease.is_none() {
            match Lease::on_file(file) {
                Ok(taken) => *lease = Some(taken),
                Err(Refusal::Busy) => {}
                Err(Refusal::Failed(problem)) => return Err(problem),
            }
        }
        Ok(lease.clone())
    }

    /// Keeps the DuckDB file open until [`Link::release`].
    pub fn pin(&self) -> Result<(), Problem> {
        let lease = self.file().map(|file| self.try_lease(&file)).transpose()?.flatten();
        *self.pinned.lock() = lease;
        Ok(())
    }

    /// Lets other processes have the DuckDB file, unless it is pinned or in use.
    pub fn rest(&self) {
        *self.lease.lock() = None;
    }

    pub fn release(&self) {
        (*self.pinned.lock(), *self.session.lock()) = (None, None);
        self.rest();
    }

    fn about(&self, problem: Problem) -> Problem {
        problem.about(format_args!("Connection {}", self.connection.name)).at("connection").outside()
    }

    /// A new connection to a database that is no platform.
    pub fn open_other(&self, may_create: bool, cancel: &Cancel) -> Result<Box<dyn RowWriter>, Problem> {
        let writer =
            self.route(cancel).and_then(|address| registry::open_writer(&address, &self.root, may_create, cancel));
        let writer = writer.map_err(|problem| self.about(problem))?;
        *self.session.lock() = writer.shared();
        Ok(writer)
    }

    /// A new connection of any kind, which creates the database's file if that is missing.
    pub fn open_any(&self, cancel: &Cancel, tell: &dyn Fn(String)) -> Result<Box<dyn Source>, Problem> {
        Ok(match self.vendor.platform() {
            Some(_) => SqlSource::boxed(self.open(None, cancel, tell)?, self.vendor),
            None if self.vendor.has_sql() => SqlSource::boxed(self.open_other(true, cancel)?, self.vendor),
            None => self
                .address()
                .and_then(|address| registry::open_source(&address, &self.root, cancel))
                .map_err(|problem| self.about(problem))?,
        })
    }

    /// New connections to its log of changes. `token` tags their statements.
    pub fn open_log(&self, token: &str, cancel: &Cancel) -> Result<Box<dyn ChangeLog>, Problem> {
        let log = self.route(cancel).and_then(|address| registry::open_log(&address, &self.root, token, cancel));
        log.map_err(|problem| self.about(problem))
    }

    pub fn is_missing_file(&self) -> bool {
        self.vendor.is_file()
            && self.address().is_ok_and(|address| !self.root.join(address.database.unwrap_or_default()).exists())
    }

    /// A new connection to read from, for which a missing file is a mistake.
    pub fn read(&self, cancel: &Cancel, tell: &dyn Fn(String)) -> Result<Box<dyn Source>, Problem> {
        if self.connection.name != LOCAL_CONNECTION && self.is_missing_file() {
            let file = self.root.join(self.address()?.database.unwrap_or_default());
            return Err(
                self.about(Problem::error(format!("There is no file {}.", file.display())).cure("Check the path."))
            );
        }
        self.open_any(cancel, tell)
    }

    /// A new connection to a platform. `tell` hears why it has to wait, if it does.
    pub fn open(
        &self,
        scratch: Option<&Scratch>,
        cancel: &Cancel,
        tell: &dyn Fn(String),
    ) -> Result<Box<dyn Driver>, Problem> {
        let Some(file) = self.file() else {
            let token = scratch.map_or_else(new_token, |scratch| scratch.token.clone());
            let driver =
                self.route(cancel).and_then(|address| registry::open_platform(&address, &self.root, &token, cancel));
            let driver = driver.map_err(|problem| self.about(problem))?;
            if scratch.is_some() {
                *self.session.lock() = driver.shared();
            }
            return Ok(driver);
        };
        let waiting = || tell(format!("Waiting for another program to close {}.", file.display()));
        let duck =
            Duck::new(&wait_for(cancel, waiting, || self.try_lease(&file))?, cancel)?.reading_from(&self.root)?;
        Ok(Box::new(match scratch {
            Some(scratch) => {
                duck.working_in(&scratch.token, &scratch.folder.join(digest(&file.to_string_lossy()) + ".duckdb"))
            }
            None => duck,
        }))
    }
}
