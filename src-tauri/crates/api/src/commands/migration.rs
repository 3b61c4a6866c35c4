//! Moving in from SQL and dbt, and out to dbt.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_engine::AtomicFile;
use tutti_engine::analysis::{Purpose, analyze};
use tutti_engine::editing::portable::make_portable;
use tutti_engine::project::Project;
use tutti_engine::project::files::file_name;
use tutti_engine::workspace::dbt_export::export_dbt;
pub use tutti_engine::workspace::import::Comparison;
use tutti_engine::workspace::import::{add_sql, dbt_jobs, empty_job, turn_into_steps, verify};
use tutti_model::{Cancel, Job, Problem};

use super::jobs::tidy;
use super::{CountRows, WholeJob};
use crate::{Api, Reply};

#[derive(Serialize, Deserialize, TS)]
pub struct ImportSql {
    /// That of the job.
    pub name: String,
    pub sql: String,
    pub connection: String,
    /// The connection's, if there is none.
    pub dialect: Option<String>,
    pub verify: bool,
    pub token: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct ImportDbt {
    /// That of `manifest.json`.
    pub path: PathBuf,
    pub connection: String,
    /// The manifest's, if there is none.
    pub dialect: Option<String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct ExportDbt {
    pub folder: PathBuf,
    /// The one that most jobs run on, if there is none.
    pub connection: Option<String>,
}

#[derive(Default, Serialize, Deserialize, TS)]
pub struct Migrated {
    /// Of the jobs that are stored, or of the files that are written.
    pub names: Vec<String>,
    /// What needs a person, and in notes what has stayed SQL.
    pub report: Vec<Problem>,
    pub comparisons: Vec<Comparison>,
}

#[derive(Deserialize, TS)]
pub struct PasteSql {
    pub job: Job,
    pub sql: String,
    pub token: String,
}

#[derive(Serialize, TS)]
pub struct ConvertedSql {
    /// It is not saved, and its layout lacks the new steps.
    pub job: Job,
    pub steps: Vec<String>,
    pub report: Vec<Problem>,
}

pub fn read_sql_file(path: &std::path::Path) -> Reply<String> {
    tutti_engine::project::files::read_text(path).map_err(crate::ApiError::invalid)
}

fn converted(before: &Job, (job, report): (Job, Vec<Problem>)) -> ConvertedSql {
    let steps = job.steps.iter().filter(|step| !before.steps.contains(step)).map(|step| step.id.clone()).collect();
    ConvertedSql { job: tidy(job), steps, report }
}

/// Stores all of them or none, and adds their own errors to the report.
fn store(project: &Project, jobs: Vec<Job>, mut report: Vec<Problem>) -> Result<Migrated, Problem> {
    let jobs = Vec::from_iter(jobs.into_iter().map(tidy));
    project.store.import(&tutti_store::Import {
        jobs: jobs.clone(),
        tests: Vec::new(),
        project: Default::default(),
    })?;
    for job in &jobs {
        let errors = analyze(project, job, Purpose::Editing)?
            .problems
            .into_iter()
            .filter(|problem| problem.is_error() && !problem.outside);
        report.extend(errors.map(|problem| problem.into_warning().about(format_args!("Job {}", job.name))));
    }
    Ok(Migrated { names: jobs.into_iter().map(|job| job.name).collect(), report, ..Migrated::default() })
}

impl Api {
    /// The job is stored also if its rows differ from the original's, so that it can be looked at.
    pub fn import_sql(&self, request: ImportSql) -> Reply<Migrated> {
        self.cancellable(&request.token, |project, cancel| {
            let blank = empty_job(project, &request.name, &request.connection, request.dialect.as_deref())?;
            let (job, mut report) = add_sql(project, blank.clone(), &request.sql, cancel)?;
            let (comparisons, skipped) =
                request.verify.then(|| verify(project, &blank, &request.sql, cancel)).transpose()?.unwrap_or_default();
            report.extend(skipped);
            Ok::<_, Vec<Problem>>(Migrated { comparisons, ..store(project, vec![job], report)? })
        })
    }

    pub fn import_dbt(&self, ImportDbt { path, connection, dialect }: ImportDbt) -> Reply<Migrated> {
        let project = self.project()?;
        let (jobs, report) = dbt_jobs(&project, &path, &connection, dialect.as_deref(), &Cancel::default())?;
        Ok(store(&project, jobs, report)?)
    }

    pub fn export_dbt(&self, ExportDbt { folder, connection }: ExportDbt) -> Reply<Migrated> {
        let found = export_dbt(&*self.project()?, connection.as_deref(), &Cancel::default())?;
        // dbt would build whatever else lies there too, and the files might be someone's own.
        if folder
            .read_dir()
            .is_ok_and(|mut entries| entries.any(|entry| entry.is_ok_and(|entry| entry.file_name() != ".git")))
        {
            return Err(Problem::error(format!("{} is not empty.", folder.display()))
                .cure("Choose a new folder.")
                .into());
        }
        for (name, text) in &found.files {
            let path = folder.join(name);
            AtomicFile::write(path.parent().unwrap_or(&folder), &file_name(&path), text.as_bytes())?;
        }
        Ok(Migrated { names: found.files.into_keys().collect(), report: found.report, ..Migrated::default() })
    }

    /// It asks the job's connection for the columns of the tables.
    pub fn paste_sql(&self, PasteSql { job, sql, token }: PasteSql) -> Reply<ConvertedSql> {
        self.cancellable(&token, |project, cancel| {
            add_sql(project, job.clone(), &sql, cancel).map(|found| converted(&job, found))
        })
    }

    /// The last of the new steps has the SQL Query's id.
    pub fn turn_into_steps(&self, CountRows { job, step, token }: CountRows) -> Reply<ConvertedSql> {
        self.cancellable(&token, |project, cancel| {
            turn_into_steps(project, job.clone(), &step, cancel).map(|found| converted(&job, found))
        })
    }

    /// The job without its dialect. It is not saved.
    pub fn make_portable(&self, WholeJob { job }: WholeJob) -> Reply<Job> {
        Ok(make_portable(&*self.project()?, &job)?)
    }
}
