use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_engine::analysis::{analyze, with_local_open};
use tutti_engine::run::interrupted::mark_interrupted_runs;
use tutti_model::{Job, Problem, names};
use tutti_steps::references::{self, Reference};
use tutti_steps::registry;

use super::Nothing;
use crate::{Api, ApiError, ErrorCode, JobSummary, Reply, Revision, StoredJob};

/// The editor saves at every edit, so a job soon has more revisions than anyone looks through.
const LISTED_REVISIONS: u32 = 200;

#[derive(Serialize, Deserialize, TS)]
pub struct GetRevision {
    pub name: String,
    pub revision: u32,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Named {
    pub name: String,
}

#[derive(Deserialize, TS)]
pub struct CreateJob {
    pub name: String,
    pub copy_of: Option<String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct SaveJob {
    pub job: Job,
    /// The save is a conflict if the stored job is at another revision. Without it, the save overwrites.
    pub base_revision: Option<u32>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Saved {
    pub revision: u32,
}

#[derive(Deserialize, TS)]
pub struct DeleteJob {
    pub name: String,
    /// The user knows that other jobs run it.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub confirmed: bool,
    /// Whether its slots in change logs go too. A job that has one is not deleted until this is said.
    #[serde(default)]
    #[ts(optional)]
    pub drop_slots: Option<bool>,
}

#[derive(Deserialize, TS)]
pub struct RenameJob {
    pub name: String,
    pub new_name: String,
}

#[derive(Serialize, Deserialize, TS)]
pub struct RollBack {
    pub name: String,
    /// Left out, the one before the latest.
    pub revision: Option<u32>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct CheckAll {
    /// A connection in the place of each job's.
    pub on: Option<String>,
    pub variables: indexmap::IndexMap<String, String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct JobCheck {
    /// A job, or another file that cannot be read.
    pub name: String,
    pub problems: Vec<tutti_model::Problem>,
}

/// The job with its settings in their usual order.
pub(super) fn tidy(mut job: Job) -> Job {
    for step in &mut job.steps {
        registry::find(&step.step_type).into_iter().for_each(|entry| entry.sort_settings(step));
    }
    job
}

/// The stored jobs that run this one.
fn callers(store: &tutti_store::Store, name: &str) -> Result<Vec<String>, tutti_model::Problem> {
    let jobs = store.all_jobs()?.into_iter();
    Ok(jobs.filter(|job| references::refers_to(job, Reference::Job, name)).map(|job| job.name).collect())
}

impl Api {
    pub fn list_jobs(&self, _: Nothing) -> Reply<Vec<JobSummary>> {
        let project = self.project()?;
        mark_interrupted_runs(&project)?;
        Ok(project.store.jobs()?)
    }

    pub fn get_job(&self, Named { name }: Named) -> Reply<StoredJob> {
        Ok(self.project()?.store.job(&name)?)
    }

    pub fn create_job(&self, CreateJob { name, copy_of }: CreateJob) -> Reply<StoredJob> {
        let store = &self.project()?.store;
        let original = copy_of.map(|original| store.job(&original)).transpose()?;
        let job = Job { name: name.trim().to_owned(), ..original.map_or(Job::new(""), |stored| stored.job) };
        Ok(StoredJob { revision: store.save_job(&job, Some(0))?, job })
    }

    pub fn save_job(&self, SaveJob { job, base_revision }: SaveJob) -> Reply<Saved> {
        Ok(Saved { revision: self.project()?.store.save_job(&tidy(job), base_revision)? })
    }

    pub fn rename_job(&self, RenameJob { name, new_name }: RenameJob) -> Reply<StoredJob> {
        let project = self.project()?;
        mark_interrupted_runs(&project)?;
        // A run keeps its state, and its right to run alone, under the name that it started with.
        let (mut concerned, mut next) = (Vec::new(), vec![project.store.job(&name)?.job.name]);
        while let Some(job) = next.pop() {
            if !concerned.contains(&job) {
                next.extend(callers(&project.store, &job)?);
                concerned.push(job);
            }
        }
        for (id, _) in project.store.unfinished_runs()? {
            if let Some(run) = Some(project.store.run(id)?).filter(|run| concerned.contains(&run.job)) {
                let problem =
                    Problem::error(format!("The job cannot be renamed during run {id} of {}.", names::show(&run.job)));
                return Err(problem.cure("Wait for that run to end, or stop it.").outside().into());
            }
        }
        Ok(project
            .store
            .rename_job(&name, new_name.trim(), &|job, old, new| references::rename(job, Reference::Job, old, new))?)
    }

    /// The latest ones, newest first.
    pub fn list_revisions(&self, Named { name }: Named) -> Reply<Vec<Revision>> {
        Ok(self.project()?.store.revisions(&name, LISTED_REVISIONS)?)
    }

    pub fn get_revision(&self, GetRevision { name, revision }: GetRevision) -> Reply<Job> {
        Ok(self.project()?.store.revision(&name, revision)?)
    }

    /// Makes an earlier revision the latest again.
    pub fn roll_back(&self, RollBack { name, revision }: RollBack) -> Reply<Saved> {
        Ok(Saved { revision: self.project()?.store.roll_back(&name, revision)? })
    }

    pub fn check_all(&self, CheckAll { on, variables }: CheckAll) -> Reply<Vec<JobCheck>> {
        let project = self.project()?;
        let check = |name: String| {
            let job = project.store.job(&name).map(|stored| Job {
                connection: on.clone().unwrap_or(stored.job.connection),
                overrides: variables.clone(),
                ..stored.job
            });
            let problems = job.and_then(|job| {
                let problems = analyze(&project, &job, tutti_engine::analysis::Purpose::Checking)?.problems;
                Ok([problems, tutti_engine::tools::log_checks::log_problems(&project, &job, &Default::default())]
                    .concat())
            });
            JobCheck { name, problems: problems.unwrap_or_else(Vec::from) }
        };
        let others =
            project.store.broken_files()?.into_iter().filter(|(path, _)| !path.ends_with(tutti_store::JOB_ENDING));
        let (others, jobs) =
            (others.map(|(name, problem)| JobCheck { name, problems: problem.into() }), project.store.jobs()?);
        Ok(with_local_open(&project, || others.chain(jobs.into_iter().map(|job| check(job.name))).collect()))
    }

    pub fn delete_job(&self, DeleteJob { name, confirmed, drop_slots }: DeleteJob) -> Reply<()> {
        let project = self.project()?;
        let (store, slots) = (&project.store, project.log_slots().of_job(&name)?);
        let callers = callers(store, &name)?;
        if !callers.is_empty() && !confirmed {
            let cause = format!(
                "{} is run by {}, which would fail without it.",
                names::show(&name),
                names::show_all(callers.iter().map(String::as_str))
            );
            return Err(ApiError {
                code: ErrorCode::Unconfirmed,
                problems: Problem::error(cause).cure("Confirm that it is to be deleted.").into(),
            });
        }
        if !slots.is_empty() && drop_slots.is_none() {
            let cause = format!(
                "{} has a slot in a source's log, which that server would keep for ever unless the slot is dropped.",
                names::show(&name)
            );
            let problems = Problem::error(cause).cure("Say whether the slot is to be dropped.").at("drop_slots").into();
            return Err(ApiError { code: ErrorCode::Unconfirmed, problems });
        }
        for slot in slots.iter().filter(|_| drop_slots == Some(true)) {
            project.log_slots().remove(slot, &Default::default())?;
        }
        Ok(store.delete_job(&name)?)
    }
}
