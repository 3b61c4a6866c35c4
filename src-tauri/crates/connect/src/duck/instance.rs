//! DuckDB lets one process at a time open a file. So a process shares one instance, and closes it when idle.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};

use duckdb::{Config, Connection};
use parking_lot::Mutex;
use tutti_model::Problem;

use super::ration::{Ration, Rations};

/// Opened and closed under its lock: DuckDB's file lock does not keep one process from opening a file twice.
#[derive(Default)]
struct Slot {
    root: Option<Connection>,
    users: usize,
    rations: Rations,
    /// Where relative paths start, unless a connection says otherwise.
    folder: Option<PathBuf>,
}

static SLOTS: LazyLock<Mutex<HashMap<PathBuf, Arc<Mutex<Slot>>>>> = LazyLock::new(Mutex::default);

/// Keeps an instance open.
pub struct Lease(Arc<Mutex<Slot>>);

pub enum Refusal {
    /// Another process has the file.
    Busy,
    Failed(Problem),
}

/// glibc would give DuckDB's blocks back to the system as they are freed, and fault each in again a moment later.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn keep_freed_memory() {
    // SAFETY: these only set thresholds, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}

fn open(file: Option<&Path>, spill: &Path) -> duckdb::Result<Connection> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    keep_freed_memory();
    let config = Config::default()
        .with("autoinstall_known_extensions", "false")?
        .with("autoload_known_extensions", "false")?
        // A file is read once, so caching it only costs memory.
        .with("enable_external_file_cache", "false")?
        // A new file gets the format of DuckDB 1.4, which the 1.x of other tools can read. Older ones compress text slower.
        .with("storage_compatibility_version", "v1.4.0")?
        .with("temp_directory", spill.to_string_lossy())?;
    let root = match file {
        Some(file) => Connection::open_with_flags(file, config)?,
        None => Connection::open_in_memory_with_flags(config)?,
    };
    root.execute_batch(
        "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'; SET GLOBAL max_expression_depth = 10000",
    )?;
    // Jobs have lambdas such as `x -> x + 1`, which 2.0 takes only if it is asked to.
    root.execute_batch("SET GLOBAL lambda_syntax = 'ENABLE_SINGLE_ARROW'")?;
    // In 1.5.5 it can take two parts of a query for the same when they are not, and then gives wrong values.
    root.execute_batch("SET GLOBAL disabled_optimizers = 'common_subplan'")?;
    // As CTEs, each correlated subquery in a chain of steps would take four times as long to plan as the one before.
    root.execute_batch("SET GLOBAL delim_join_as_cte = false")?;
    root.register_table_function::<super::stream::Stream>("tutti_stream")?;
    Ok(root)
}

impl Slot {
    fn change_rations<T>(&mut self, change: impl FnOnce(&mut Rations) -> T) -> T {
        let outcome = change(&mut self.rations);
        self.root.iter().for_each(|root| self.rations.apply(root));
        outcome
    }
}

impl Lease {
    pub fn on_file(file: &Path) -> Result<Lease, Refusal> {
        let slot = SLOTS.lock().entry(file.to_owned()).or_default().clone();
        let mut held = slot.lock();
        if held.root.is_none() {
            held.root = Some(
                open(Some(file), &file.with_added_extension("tmp"))
                    .map_err(|error| refusal(file, &error.to_string()))?,
            );
        }
        held.users += 1;
        drop(held);
        Ok(Lease(slot))
    }

    /// An instance of its own, with no file. What does not fit in memory goes to the folder `spill`.
    pub fn in_memory(spill: &Path) -> Result<Lease, Problem> {
        let root =
            open(None, spill).map_err(|error| Problem::error(format!("DuckDB cannot start: {error}")).outside())?;
        Ok(Lease(Arc::new(Mutex::new(Slot { root: Some(root), users: 1, ..Slot::default() }))))
    }

    /// Runs a statement, with little memory if it has a ration.
    pub(super) fn running<T>(&self, ration: Option<Ration>, work: impl FnOnce() -> T) -> T {
        let id = self.0.lock().change_rations(|rations| rations.begin(ration));
        let outcome = match ration.map(|ration| ration.delay).filter(|delay| !delay.is_zero()) {
            None => work(),
            Some(delay) => std::thread::scope(|scope| {
                let (_working, ended) = mpsc::channel::<()>();
                scope.spawn(move || {
                    if ended.recv_timeout(delay) == Err(RecvTimeoutError::Timeout) {
                        self.0.lock().change_rations(|rations| rations.enforce(id));
                    }
                });
                work()
            }),
        };
        self.0.lock().change_rations(|rations| rations.end(id));
        outcome
    }

    /// The first to ask chooses the folder for all connections, which spares each of them a statement. Says whether it is this one.
    pub(super) fn shares_folder(&self, folder: &Path, literal: &str) -> bool {
        let mut slot = self.0.lock();
        let set = |root: &Connection| root.execute_batch(&format!("SET GLOBAL file_search_path = {literal}")).is_ok();
        if slot.folder.is_none() && slot.root.as_ref().is_some_and(set) {
            slot.folder = Some(folder.to_owned());
        }
        slot.folder.as_deref() == Some(folder)
    }

    pub(super) fn connect(&self) -> duckdb::Result<Connection> {
        self.0.lock().root.as_ref().ok_or(duckdb::Error::InvalidQuery)?.try_clone()
    }
}

fn refusal(file: &Path, message: &str) -> Refusal {
    if ["Could not set lock", "Conflicting lock", "used by another process", "already open"]
        .iter()
        .any(|words| message.contains(words))
    {
        return Refusal::Busy;
    }
    let problem = Problem::error(format!("Cannot open {}: {message}", file.display()));
    Refusal::Failed(problem.cure("Check the file, its permissions and the free disk space.").outside())
}

impl Clone for Lease {
    fn clone(&self) -> Lease {
        self.0.lock().users += 1;
        Lease(self.0.clone())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut slot = self.0.lock();
        slot.users -= 1;
        if slot.users == 0 {
            *slot = Slot::default();
        }
    }
}
