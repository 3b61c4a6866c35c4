//! Noticing that a file has changed between the first look at it and the end of its load.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use tutti_model::Problem;
use tutti_model::files::still_being_written;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Stamp {
    path: PathBuf,
    pub bytes: u64,
    modified: Option<SystemTime>,
    /// A time that a copy cannot keep.
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Result<Stamp, Problem> {
        let file = path.metadata().map_err(|error| Problem::io("read", path, &error))?;
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (file.ctime(), file.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = (0, 0);
        Ok(Stamp { path: path.to_owned(), bytes: file.len(), modified: file.modified().ok(), changed })
    }

    /// A file that has gone has not changed.
    pub fn check(&self) -> Result<(), Problem> {
        match Stamp::of(&self.path) {
            Ok(now) if now != *self => Err(still_being_written(self.path.display()).at("path")),
            _ => Ok(()),
        }
    }
}

/// A step, and the files that it has looked at.
type Looked = (String, Arc<[Stamp]>);

/// The files that DuckDB reads where they are.
#[derive(Clone, Default)]
pub struct WatchedFiles(Arc<Mutex<Vec<Looked>>>);

impl WatchedFiles {
    pub fn add(&self, step: &str, stamps: Arc<[Stamp]>) {
        let mut all = self.0.lock();
        if !all.iter().any(|(_, known)| Arc::ptr_eq(known, &stamps)) {
            all.push((step.to_owned(), stamps));
        }
    }

    pub fn bytes(&self) -> u64 {
        self.0.lock().iter().flat_map(|(_, stamps)| stamps.iter()).map(|stamp| stamp.bytes).sum()
    }

    pub fn check(&self) -> Result<(), Problem> {
        let check =
            |(step, stamps): &Looked| stamps.iter().try_for_each(Stamp::check).map_err(|problem| problem.in_step(step));
        self.0.lock().iter().try_for_each(check)
    }
}
