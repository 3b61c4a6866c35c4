use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tutti_connect::files::FileCache;
use tutti_model::run::{EventKind, Progress};
use tutti_model::{Mask, Problem, variables};
use tutti_store::Store;

use crate::offline::TableCache;

/// Changes whenever a stored job does.
type JobsState = (i64, i64);

/// An open project: its folder, its store, and what is remembered of its files and tables.
pub struct Project {
    pub root: PathBuf,
    pub store: Store,
    /// The one in use.
    pub environment_name: Option<String>,
    /// The tables that each stored job writes, as they were at one state of the jobs.
    pub(crate) written: Mutex<Option<(JobsState, Arc<Writers>)>>,
    pub(crate) jobs: crate::censor::StoredJobs,
    pub(crate) mask: Arc<Mask>,
    pub(crate) files: FileCache,
    /// By job and step: what a step's files on a store have last been seen to hold. Analysis cannot look there.
    pub(crate) far_reads: Mutex<HashMap<(String, String), FarRead>>,
    pub(crate) tables: Mutex<HashMap<PathBuf, TableCache>>,
}

impl Project {
    /// Makes the project and its folder, unless they are there.
    pub fn create(folder: &Path) -> Result<Project, Problem> {
        std::fs::create_dir_all(folder).map_err(|error| Problem::io("create", folder, &error))?;
        Store::create(&folder.join(Store::FILE_NAME))?;
        Project::open(folder)
    }

    pub fn open(folder: &Path) -> Result<Project, Problem> {
        if !Project::exists(folder) {
            let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
            return Err(Problem::error(format!("There is no project in {}.", folder.display()))
                .cure("Create one with tutti init, or choose another folder."));
        }
        let root = dunce::canonicalize(folder).map_err(|error| Problem::io("open", folder, &error))?;
        // A fresh clone has only the files.
        let project = Project {
            store: Store::create(&root.join(Store::FILE_NAME))?,
            root,
            environment_name: None,
            written: Mutex::default(),
            jobs: Default::default(),
            mask: Arc::default(),
            files: FileCache::default(),
            far_reads: Mutex::default(),
            tables: Mutex::default(),
        };
        project.sync_files().map(|_| project)
    }

    pub fn exists(folder: &Path) -> bool {
        folder.join(Store::FILE_NAME).is_file() || Project::is_git_folder(folder)
    }

    pub(crate) fn keep_secret(&self, variable: &str, value: &str) {
        if variables::is_secret(variable) {
            self.mask.add(value);
        }
    }

    pub(crate) fn hide_secrets(&self, event: &mut EventKind) {
        match event {
            EventKind::Log { message: text, .. }
            | EventKind::Warning { message: text, .. }
            | EventKind::Output { text, .. }
            | EventKind::Sql { sql: text, .. }
            | EventKind::StepProgress { progress: Progress { note: Some(text), .. }, .. } => self.mask.hide(text),
            EventKind::StepEnded { problem: Some(problem), .. }
            | EventKind::PartEnded { problem: Some(problem), .. } => {
                self.mask.hide_in(problem);
            }
            _ => {}
        }
    }

    /// Locks and work files live here. It can be deleted whenever nothing is running.
    pub(crate) fn private_folder(&self, name: &str) -> Result<PathBuf, Problem> {
        let folder = self.root.join(".tutti").join(name);
        std::fs::create_dir_all(&folder).map_err(|error| Problem::io("create", &folder, &error)).map(|()| folder)
    }
}

pub(crate) type Writers = Vec<(String, tutti_model::TableName)>;
pub(crate) type FarRead = (tutti_sql::Relation, Vec<tutti_model::files::Detected>);
