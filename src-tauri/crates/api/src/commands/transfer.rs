//! A project's content as files.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_engine::AtomicFile;
use tutti_engine::project::connections::vet_filed_connection;
use tutti_engine::project::files::{self, JOB_ENDINGS, file_name, parse_file};
use tutti_engine::project::{Project, metadata_files};
use tutti_model::job_test::{self, JobTest};
use tutti_model::{Job, Problem, ProjectFile, names, variables};
use tutti_steps::registry;

use super::jobs::tidy;
use super::{JobToRun, MakeBundle};
use crate::{Api, ApiError, ApplyBundle, Bundle, BundlePlan, Reply};

#[derive(Serialize, Deserialize, TS)]
pub struct ImportFiles {
    /// Files, or folders of them.
    pub paths: Vec<PathBuf>,
    pub replace_connections: bool,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Imported {
    pub jobs: Vec<String>,
    pub warnings: Vec<Problem>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct ExportProject {
    pub folder: PathBuf,
}

#[derive(Deserialize, TS)]
pub struct ExportJob {
    pub job: Job,
    /// A relative one starts at the project's folder.
    pub path: PathBuf,
}

#[derive(Serialize, Deserialize, TS)]
pub struct ExportBundle {
    /// With none, all that are stored.
    pub jobs: Vec<JobToRun>,
    pub path: PathBuf,
}

#[derive(Serialize, Deserialize, TS)]
pub struct ImportBundle {
    pub path: PathBuf,
    pub dry_run: bool,
}

pub fn read_job_file(path: &Path) -> Reply<Job> {
    files::read_job(path).map_err(ApiError::invalid)
}

/// The text of the file of tests that lies beside a job's.
pub fn read_tests_beside(path: &Path) -> Result<Option<String>, Vec<Problem>> {
    let beside = path.with_file_name(format!("{}{}", files::stem(&file_name(path)), job_test::ENDING));
    beside.exists().then(|| parse_file(&beside, |text| JobTest::from_yaml(text).map(|_| text.to_owned()))).transpose()
}

pub fn read_bundle(path: &Path) -> Reply<Bundle> {
    let unreadable = |error| {
        Problem::error(format!("This file is not a bundle: {error}.")).cure("Make one with tutti bundle.").into()
    };
    parse_file(path, |text| serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(unreadable))
        .map_err(ApiError::invalid)
}

/// A half-built job can be imported. One with keys or values that mean nothing cannot.
fn read_for_import(path: &Path) -> Result<Job, Vec<Problem>> {
    let job = read_job_file(path).map_err(|error| error.problems)?;
    let malformed = |step: &tutti_model::Step| {
        registry::find(&step.step_type)
            .map_or_else(|unknown| vec![unknown.in_step(&step.id)], |entry| entry.malformed(step))
    };
    let problems: Vec<Problem> =
        job.steps.iter().flat_map(malformed).map(|problem| problem.about(path.display())).collect();
    if problems.is_empty() { Ok(tidy(job)) } else { Err(problems) }
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>, Problem> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path.read_dir().map_err(|error| Problem::io("read", path, &error))?;
    let is_wanted = |name: String| {
        !name.starts_with('.') && (name == ProjectFile::NAME || JOB_ENDINGS.iter().any(|ending| name.ends_with(ending)))
    };
    let mut files: Vec<PathBuf> =
        entries.flatten().map(|entry| entry.path()).filter(|file| is_wanted(file_name(file))).collect();
    files.extend(metadata_files::files_in(path));
    files.sort();
    if files.is_empty() {
        Err(Problem::error(format!("{} has no project.yaml and no NAME.job.yaml.", path.display())))
    } else {
        Ok(files)
    }
}

impl Api {
    /// Imports all of it, or none of it.
    pub fn import_files(&self, request: ImportFiles) -> Reply<Imported> {
        let project = self.project()?;
        let (mut jobs, mut settings, mut problems) = (Vec::<Job>::new(), ProjectFile::default(), Vec::new());
        let mut tests = Vec::new();
        for file in request
            .paths
            .iter()
            .map(|path| files_in(path))
            .collect::<Result<Vec<_>, _>>()
            .map_err(ApiError::invalid)?
            .concat()
        {
            if file_name(&file) == ProjectFile::NAME {
                let found = parse_file(&file, ProjectFile::from_yaml)
                    .map_err(|found| problems.extend(found))
                    .unwrap_or_default();
                settings.variables.extend(found.variables);
                settings.connections.extend(found.connections);
                settings.environments.extend(found.environments);
                settings.catalogs.merge(&found.catalogs);
                continue;
            }
            if metadata_files::is_one(&file) {
                settings.metadata.extend(metadata_files::read(&file).map_err(|problem| problems.push(problem)).ok());
                continue;
            }
            match read_for_import(&file) {
                Ok(job)
                    if jobs.iter().any(|other| names::same_ignoring_case(&other.name, &job.name) && *other != job) =>
                {
                    problems.push(
                        Problem::error(format!("Another file also has a job named {}.", names::show(&job.name)))
                            .about(file.display()),
                    );
                }
                Ok(mut job) => {
                    project
                        .store
                        .find_job(&job.name)?
                        .into_iter()
                        .for_each(|old| variables::keep_secrets(&mut job.variables, &old.variables));
                    tests.extend(
                        read_tests_beside(&file)
                            .map_err(|found| problems.extend(found))
                            .ok()
                            .flatten()
                            .map(|text| (job.name.clone(), Some(text))),
                    );
                    jobs.push(job);
                }
                Err(found) => problems.extend(found),
            }
        }
        let warnings = vet_connections(&project, &mut settings, request.replace_connections)
            .map_err(|problem| problems.push(problem))
            .unwrap_or_default();
        problems.extend(tutti_steps::check_catalogs(&settings.catalogs).err());
        if !problems.is_empty() {
            return Err(ApiError::invalid(problems));
        }
        let names = jobs.iter().map(|job| job.name.clone()).collect();
        project.store.import(&tutti_store::Import { jobs, tests, project: settings })?;
        Ok(Imported { jobs: names, warnings })
    }

    /// Gives the names of its jobs.
    pub fn export_bundle(&self, ExportBundle { jobs, path }: ExportBundle) -> Reply<Vec<String>> {
        let (bundle, path) = (self.make_bundle(MakeBundle { jobs })?, self.project()?.root.join(path));
        AtomicFile::write(
            path.parent().unwrap_or(&path),
            &file_name(&path),
            format!("{:#}\n", serde_json::json!(bundle)).as_bytes(),
        )?;
        Ok(bundle.jobs.into_keys().collect())
    }

    pub fn import_bundle(&self, ImportBundle { path, dry_run }: ImportBundle) -> Reply<BundlePlan> {
        self.apply_bundle(ApplyBundle { bundle: read_bundle(&self.project()?.root.join(path))?, bases: None, dry_run })
    }

    pub fn export_job(&self, ExportJob { job, path }: ExportJob) -> Reply<()> {
        let path = self.project()?.root.join(path);
        Ok(AtomicFile::write(path.parent().unwrap_or(&path), &file_name(&path), tidy(job).to_shared_yaml().as_bytes())?)
    }

    /// Gives the names of the files.
    pub fn export_project(&self, ExportProject { folder }: ExportProject) -> Reply<Vec<String>> {
        let project = self.project()?;
        let (store, settings) = (&project.store, ProjectFile { git: false, ..project.store.project_file()? });
        if settings != store.project_file()? && dunce::canonicalize(&folder).is_ok_and(|folder| folder == project.root)
        {
            return Err(Problem::error("The project is already kept as files in that folder.")
                .cure("Choose another.")
                .into());
        }
        let mut files = vec![(ProjectFile::NAME.to_owned(), Some(settings.to_yaml()))];
        for name in store.jobs()?.into_iter().map(|job| job.name) {
            files.push((format!("{name}{}", JOB_ENDINGS[0]), Some(store.job(&name)?.job.to_shared_yaml())));
            files.push((format!("{name}{}", job_test::ENDING), store.tests(&name)?));
        }
        for connection in &settings.connections {
            files.push(metadata_files::file(&project, &connection.name)?);
        }
        let write = |(name, text): (String, String)| {
            let path = folder.join(&name);
            AtomicFile::write(path.parent().unwrap_or(&folder), &file_name(&path), text.as_bytes()).map(|()| name)
        };
        Ok(files.into_iter().filter_map(|(name, text)| Some((name, text?))).map(write).collect::<Result<_, _>>()?)
    }
}

/// Leaves out the connections that must not change, and says so.
fn vet_connections(project: &Project, settings: &mut ProjectFile, replace: bool) -> Result<Vec<Problem>, Problem> {
    let (ProjectFile { connections: existing, environments, variables: own, .. }, mut warnings) =
        (project.store.project_file()?, Vec::new());
    variables::keep_secrets(&mut settings.variables, &own);
    for connection in settings.all_connections() {
        *connection = vet_filed_connection(connection.clone())?;
    }
    for (name, new) in &mut settings.environments {
        let Some(old) = environments.get(name) else { continue };
        variables::keep_secrets(&mut new.variables, &old.variables);
        new.connections.retain(|own| {
            old.connections
                .iter()
                .all(|old| old.name != own.name || (replace && (&old.url, &old.options) != (&own.url, &own.options)))
        });
        let kept: Vec<_> = old
            .connections
            .iter()
            .filter(|old| new.connections.iter().all(|own| own.name != old.name))
            .cloned()
            .collect();
        new.connections.extend(kept);
    }
    for mut connection in std::mem::take(&mut settings.connections) {
        let name = names::show(&connection.name);
        match existing.iter().find(|old| names::same_ignoring_case(&old.name, &connection.name)) {
            Some(old) if old.url == connection.url && old.options == connection.options => {}
            Some(_) if !replace => {
                let warning = Problem::warning(format!(
                    "The connection {name} differs from the project's, and was left as it is."
                ));
                warnings
                    .push(warning.cure("Have the import replace connections (--replace-connections) to change it."));
                settings.metadata.shift_remove(&connection.name);
            }
            // The old password is not kept: it must not be sent to a server that a file names.
            old => {
                connection.name = old.map_or(connection.name, |old| old.name.clone());
                settings.connections.push(connection);
            }
        }
    }
    Ok(warnings)
}
