//! The project's transforms as a dbt project. What has no counterpart there is listed.

mod files;
mod models;
mod outline;

use indexmap::IndexMap;
use tutti_model::{Cancel, Job, Problem, names};

use self::models::Names;
use self::outline::{Model, Outline};
use crate::project::Project;
use crate::project::link::Link;

#[derive(Default)]
pub struct DbtProject {
    /// Each file's text, by its path.
    pub files: IndexMap<String, String>,
    pub report: Vec<Problem>,
}

/// A dbt project has one connection: this one, or else the one that most jobs run on.
pub fn export_dbt(project: &Project, connection: Option<&str>, cancel: &Cancel) -> Result<DbtProject, Problem> {
    let jobs = project.store.all_jobs()?;
    let users = |name: &str| jobs.iter().filter(|job| names::same_ignoring_case(&job.connection, name)).count();
    let commonest = jobs.iter().map(|job| job.connection.as_str()).max_by_key(|name| users(name));
    let link = Link::new(project, connection.or(commonest).ok_or_else(|| Problem::error("The project has no jobs."))?)?;
    let (own, others): (Vec<&Job>, Vec<&Job>) =
        jobs.iter().partition(|job| names::same_ignoring_case(&job.connection, &link.connection.name));
    let mut found = DbtProject::default();
    for job in others {
        let cause = format!("The job {} runs on {}, and is left out.", names::show(&job.name), job.connection);
        found
            .report
            .push(Problem::warning(cause).cure(format!("Export it by itself, with --connection {}.", job.connection)));
    }
    // A component is part of the models that use it.
    let own = Vec::from_iter(own.into_iter().filter(|job| tutti_steps::inputs_of(job).next().is_none()));
    let outline = Outline::of(project, &own, &link, cancel, &mut found.report)?;
    let names = Names::new(link.platform()?, &outline);
    for model in &outline.models {
        found.files.extend(names.files_of(model));
    }
    found.files.extend(outline.tests.iter().map(|test| names.test_file(test)));
    found.files.extend(files::settings(project, &link, &names, &outline.models.iter().collect::<Vec<&Model>>())?);
    Ok(found)
}
