//! Keeping secrets and the values of rows from those who may read only jobs and runs.

use std::sync::Arc;

use parking_lot::Mutex;
use tutti_model::redaction::Redactor;
use tutti_model::{Job, Mask, Problem, variables};

use crate::Project;

pub struct Censor {
    pub rows: Arc<Redactor>,
    pub secrets: Mask,
}

/// A value, with what it was made from.
type Cached<From, T> = Mutex<Option<(From, Arc<T>)>>;

/// The stored jobs at one of their states, and their words once those have been asked for.
#[derive(Default)]
pub(crate) struct StoredJobs {
    all: Cached<(i64, i64), [Job]>,
    words: Cached<Arc<[Job]>, Redactor>,
}

impl Censor {
    pub fn text(&self, text: &mut String) {
        self.secrets.hide(text);
        self.rows.text(text);
    }

    pub fn problem(&self, problem: &mut Problem) {
        self.secrets.hide_in(problem);
        self.rows.problem(problem);
    }
}

impl Project {
    /// Every job that can be read. They are read again only after a change.
    pub fn stored_jobs(&self) -> Result<Arc<[Job]>, Problem> {
        let (stamp, mut cached) = (self.store.jobs_stamp()?, self.jobs.all.lock());
        match &*cached {
            Some((known, jobs)) if *known == stamp => Ok(jobs.clone()),
            _ => Ok(cached.insert((stamp, self.store.all_jobs()?.into())).1.clone()),
        }
    }

    fn redactor(&self, jobs: &Arc<[Job]>) -> Arc<Redactor> {
        let mut cached = self.jobs.words.lock();
        if let Some((_, redactor)) = cached.as_ref().filter(|(known, _)| Arc::ptr_eq(known, jobs)) {
            return redactor.clone();
        }
        let mut redactor = Redactor::default();
        jobs.iter().for_each(|job| redactor.learn(&job.without_secrets().to_yaml()));
        cached.insert((jobs.clone(), redactor.into())).1.clone()
    }

    pub fn censor(&self) -> Result<Censor, Problem> {
        let (jobs, settings, secrets) = (self.stored_jobs()?, self.store.project_file()?, Mask::default());
        let of_environments = settings.environments.values().flat_map(|own| &own.variables);
        let all = settings.variables.iter().chain(of_environments);
        all.filter(|(name, _)| variables::is_secret(name)).for_each(|(_, value)| secrets.add(value));
        jobs.iter().flat_map(Job::secrets).for_each(|value| secrets.add(value));
        Ok(Censor { rows: self.redactor(&jobs), secrets })
    }
}
