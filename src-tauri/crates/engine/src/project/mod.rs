//! An open project: its connections, environments, locks and stored state.

pub mod caches;
pub mod censor;
pub mod connection_forms;
pub mod connections;
pub mod datasets;
pub mod environments;
pub mod files;
pub mod git;
pub mod hosts;
pub mod link;
pub mod locks;
pub mod log_slots;
pub mod metadata;
pub mod metadata_files;
pub mod slots;
pub mod stores;
pub mod tables;
pub mod watermarks;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tutti_model::run::{EventKind, Progress};
use tutti_model::{Job, Mask, Problem, StateKey, names, variables};
use tutti_store::Store;

use self::caches::Caches;
use self::connections::Connections;
use self::environments::Environments;
use self::git::{GitFiles, is_git_folder};
use self::hosts::Hosts;
use self::locks::Locks;
use self::log_slots::LogSlots;
use self::metadata::Metadata;
use self::stores::FileStores;
use self::watermarks::Watermarks;

/// An open project: its folder, its store, and what is remembered of its files and tables.
pub struct Project {
    pub root: PathBuf,
    pub store: Store,
    /// The one in use.
    pub environment_name: Option<String>,
    pub(crate) mask: Arc<Mask>,
    pub(crate) locks: Locks,
    pub(crate) caches: Caches,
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
            locks: Locks::new(&root),
            root,
            environment_name: None,
            mask: Arc::default(),
            caches: Caches::default(),
        };
        project.git().sync().map(|_| project)
    }

    pub fn exists(folder: &Path) -> bool {
        folder.join(Store::FILE_NAME).is_file() || is_git_folder(folder)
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

    pub(crate) fn state_key(&self, job: &Job, instance: &str) -> StateKey {
        let connection = self.connections().get(&job.connection).map_or(job.connection.clone(), |found| found.name);
        StateKey { job: job.name.clone(), connection, instance: instance.to_owned() }
    }

    /// The same project, with this environment's variables, connections and state.
    pub fn in_environment(&self, name: Option<&str>) -> Result<Project, Problem> {
        let all = self.store.environments()?;
        let spelled = |name: &str| {
            let missing = || {
                Problem::error(format!("There is no environment {}.", names::show(name))).cure(names::suggest(
                    name,
                    all.keys().map(String::as_str),
                    "environments",
                ))
            };
            all.keys().find(|known| names::same_ignoring_case(known, name)).cloned().ok_or_else(missing)
        };
        let project = Project {
            environment_name: name.map(spelled).transpose()?,
            mask: self.mask.clone(),
            ..Project::open(&self.root)?
        };
        project.store.enter(project.environment_name.as_deref().unwrap_or_default())?;
        let folder = project.root.join(project.environments().warehouse()?).with_file_name("");
        std::fs::create_dir_all(&folder).map_err(|error| Problem::io("create", &folder, &error)).map(|()| project)
    }

    /// Every job that can be read.
    pub fn stored_jobs(&self) -> Result<Arc<[Job]>, Problem> {
        self.caches.jobs.get(&self.store, || Ok(self.store.all_jobs()?.into()))
    }

    pub fn connections(&self) -> Connections<'_> {
        Connections { project: self }
    }

    pub fn environments(&self) -> Environments<'_> {
        Environments { project: self }
    }

    pub fn hosts(&self) -> Hosts<'_> {
        Hosts { project: self }
    }

    pub fn file_stores(&self) -> FileStores<'_> {
        FileStores { project: self }
    }

    pub fn log_slots(&self) -> LogSlots<'_> {
        LogSlots { project: self }
    }

    pub fn metadata(&self) -> Metadata<'_> {
        Metadata { project: self }
    }

    pub fn watermarks(&self) -> Watermarks<'_> {
        Watermarks { project: self }
    }

    pub fn git(&self) -> GitFiles<'_> {
        GitFiles { project: self }
    }
}
