//! The way to a job's platform.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tutti_connect::Driver;
use tutti_connect::address::{self, Address};
use tutti_connect::duck::{Duck, Lease, Refusal};
use tutti_model::{Cancel, Connection, Problem};
use tutti_sql::Platform;
use tutti_store::keychain;

use crate::Project;
use crate::locks::{Scratch, wait_for};

pub struct Link {
    pub connection: Connection,
    pub platform: Platform,
    pub database: Option<String>,
    root: PathBuf,
    /// Read at the first use, so that analysis needs no secret.
    address: Mutex<Option<Address>>,
    /// Kept once taken, so that a DuckDB file stays open between a run's tasks.
    lease: Mutex<Option<Lease>>,
}

impl Link {
    pub fn new(project: &Project, name: &str) -> Result<Link, Problem> {
        let connection = project.connection(name)?;
        let (platform, database) =
            address::describe(&connection).map_err(|problem| problem.about(format_args!("Connection {name}")))?;
        Ok(Link {
            connection,
            platform,
            database,
            root: project.root.clone(),
            address: Mutex::default(),
            lease: Mutex::default(),
        })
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
        let secrets = self.connection.keychain_entry.as_deref().map(keychain::get).transpose()?.unwrap_or_default();
        Ok(address.insert(Address::new(&self.connection, &secrets)?).clone())
    }

    /// The file of a DuckDB connection, spelled the same however it is reached.
    pub fn file(&self) -> Option<PathBuf> {
        let address = (self.platform == Platform::DuckDb).then(|| self.address().ok())??;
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

    /// Lets other processes have the DuckDB file.
    pub fn release(&self) {
        *self.lease.lock() = None;
    }

    /// A new connection. `tell` hears why it has to wait, if it does.
    pub fn open(
        &self,
        scratch: Option<&Scratch>,
        cancel: &Cancel,
        tell: &dyn Fn(String),
    ) -> Result<Box<dyn Driver>, Problem> {
        let Some(file) = self.file() else {
            let token = scratch.map_or_else(crate::locks::new_token, |scratch| scratch.token.clone());
            let driver =
                self.address().and_then(|address| tutti_connect::connect(&address, &self.root, &token, cancel));
            return driver.map_err(|problem| {
                problem.about(format_args!("Connection {}", self.connection.name)).at("connection").outside()
            });
        };
        let waiting = || tell(format!("Waiting for another program to close {}.", file.display()));
        let duck =
            Duck::new(&wait_for(cancel, waiting, || self.try_lease(&file))?, cancel)?.reading_from(&self.root)?;
        Ok(Box::new(match scratch {
            Some(scratch) => duck.working_in(&scratch.token, &scratch.folder),
            None => duck,
        }))
    }
}
