//! SQL and dbt projects as jobs of this project.

mod compare;
mod environment;
mod verify;

use std::path::Path;

use tutti_connect::disk::AtomicFile;
use tutti_import::dbt::{self, Manifest};
use tutti_import::{Converted, convert_query, convert_script};
use tutti_model::{Cancel, Job, Problem, Step, names};
use tutti_steps::references::has_expressions;

pub use self::compare::Comparison;
use self::environment::with_environment;
pub use self::verify::verify;
use crate::analysis::{Purpose, analyze};
use crate::editing::portable::make_portable;
use crate::project::Project;
use crate::project::files::read_text;
use crate::project::link::Link;
use crate::tools::refresh::refresh_job_metadata;

/// A job with no steps yet, in the SQL of `dialect` or else of its connection.
pub fn empty_job(project: &Project, name: &str, connection: &str, dialect: Option<&str>) -> Result<Job, Problem> {
    Job::check_name(name)?;
    let link = Link::new(project, connection)?;
    let dialect = dialect.map_or(link.platform(), str::parse)?;
    Ok(Job { connection: link.connection.name.clone(), dialect: Some(dialect.name().into()), ..Job::new(name) })
}

fn ids(job: &Job) -> Vec<String> {
    job.steps.iter().map(|step| step.id.clone()).collect()
}

/// The job with the statements' steps after its own, and what needs a person.
pub fn add_sql(
    project: &Project,
    mut job: Job,
    sql: &str,
    cancel: &Cancel,
) -> Result<(Job, Vec<Problem>), Vec<Problem>> {
    // Pasted SQL is the platform's. A job that already has Tutti's own gets it rewritten as that.
    let is_rewritten = job.dialect.is_none() && job.steps.iter().any(has_expressions);
    let blank = Job {
        variables: job.variables.clone(),
        ..empty_job(project, &job.name, &job.connection, job.dialect.as_deref())?
    };
    let Converted { steps, report } = with_environment(project, &blank, cancel, |environment| {
        convert_script(environment, sql, &job.name, &ids(&job))
    })?;
    let added = Job { steps, ..blank };
    refresh_job_metadata(project, &added, None, cancel)?;
    let added = if is_rewritten { make_portable(project, &added)? } else { added };
    job.dialect = added.dialect;
    job.steps.extend(added.steps);
    Ok((job, report))
}

/// The job with steps in the place of a SQL Query.
pub fn turn_into_steps(
    project: &Project,
    mut job: Job,
    id: &str,
    cancel: &Cancel,
) -> Result<(Job, Vec<Problem>), Vec<Problem>> {
    let (position, analysis) = (job.position(id)?, analyze(project, &job, Purpose::Editing)?);
    let step = &job.steps[position];
    let mut errors =
        analysis.problems.iter().filter(|problem| problem.is_error() && problem.step.as_deref() == Some(id));
    if !tutti_steps::registry::is(step, "SQL_QUERY")
        || step.disabled
        || step.from.iter().any(|input| Step::is_open(input))
    {
        return Err(Problem::error("Only a SQL Query that is enabled and has its inputs can be turned into steps.")
            .in_step(id)
            .into());
    }
    errors.next().map_or(Ok(()), |problem| Err(problem.clone()))?;
    let converted = with_environment(project, &job, cancel, |environment| {
        convert_query(environment, step, &analysis.inputs(step), &ids(&job))
    });
    let Converted { mut steps, report } = converted.map_err(|problem| problem.in_step(id))?;
    // Paths of a Branch or a Switch name the steps that follow it, so only this one keeps its arrows of order.
    steps
        .iter_mut()
        .filter(|other| other.id != id && has_paths(&job, &other.after))
        .for_each(|other| other.after.clear());
    job.steps.splice(position..=position, steps);
    refresh_job_metadata(project, &job, Some(id), cancel)?;
    let (old, new) = (&analysis.outputs[id], &analyze(project, &job, Purpose::Editing)?.outputs[id]);
    if !old.open && !old.names().eq(new.names()) {
        let cause = format!("Converted to steps, the query would give the columns {}.", names::show_all(new.names()));
        return Err(Problem::error(cause).cure("Give each column of the query a name of its own.").in_step(id).into());
    }
    Ok((job, report))
}

fn has_paths(job: &Job, ids: &[String]) -> bool {
    job.steps.iter().any(|step| {
        ids.contains(&step.id) && ["BRANCH", "SWITCH"].iter().any(|kind| tutti_steps::registry::is(step, kind))
    })
}

/// Copies the seeds into the project. The jobs are not stored yet, and the batch is last.
pub fn dbt_jobs(
    project: &Project,
    path: &Path,
    connection: &str,
    dialect: Option<&str>,
    cancel: &Cancel,
) -> Result<(Vec<Job>, Vec<Problem>), Problem> {
    let manifest = Manifest::read(&read_text(path)?).map_err(|problem| problem.about(path.display()))?;
    let own = if dialect.is_none() { manifest.dialect()?.map(|own| own.name()) } else { dialect };
    let (blank, path) =
        (empty_job(project, "dbt", connection, own)?, std::path::absolute(path).unwrap_or(path.to_owned()));
    let root = path
        .ancestors()
        .skip(1)
        .take(3)
        .find(|folder| folder.join("dbt_project.yml").exists())
        .or(path.ancestors().nth(2))
        .unwrap_or(&path);
    let found = with_environment(project, &blank, cancel, |environment| dbt::import(environment, &manifest, root))?;
    for (file, name) in &found.files {
        let (bytes, copy) =
            (std::fs::read(file).map_err(|error| Problem::io("read", file, &error))?, project.root.join(name));
        AtomicFile::write(copy.parent().unwrap_or(&copy), &crate::project::files::file_name(&copy), &bytes)?;
    }
    let placed = |job: Job| Job { connection: blank.connection.clone(), dialect: blank.dialect.clone(), ..job };
    let jobs = Vec::from_iter(found.jobs.into_iter().map(placed));
    jobs.iter().try_for_each(|job| refresh_job_metadata(project, job, None, cancel).map(drop))?;
    Ok((jobs, found.report))
}
