//! From a job to its tasks. A [`Plan`] is what is settled before any step is bound: the arrows, the platform and the
//! variables.

pub mod binding;
pub mod file_flow;
pub mod flow;
pub mod implied_order;
pub mod options;
pub mod overrides;
pub mod placeholders;
pub mod samples;
pub mod skipping;
pub mod start_state;
pub mod tasks;

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tutti_connect::config::Address;
use tutti_model::graph::Graph;
use tutti_model::schedule::{Alert, Schedule};
use tutti_model::{Catalogs, Job, Problem, Step, Variables, limits, names, variables};
use tutti_sql::{Dialect, Platform, Vendor};
use tutti_steps::{Peer, Scheduling, Streams, registry};

use self::implied_order::ImpliedArrow;
use self::options::{Pinned, RunOptions};
use self::start_state::StartState;
use crate::project::Project;
use crate::project::link::Link;

pub struct Plan<'a> {
    pub project: &'a Project,
    pub job: &'a Job,
    pub graph: Graph,
    pub implied: Vec<ImpliedArrow>,
    /// By a step's position: the tables of the job's platform that it reads, if the job writes anything.
    pub own_reads: HashMap<usize, Vec<tutti_model::TableName>>,
    pub link: Arc<Link>,
    /// Every connection that has been named so far, the job's too.
    links: Mutex<Vec<Arc<Link>>>,
    /// The sub-jobs that have been named so far, as they were then.
    jobs: Mutex<HashMap<String, Job>>,
    pub options: RunOptions,
    pub catalogs: Catalogs,
    /// By each step's position.
    pub scheduling: Vec<Scheduling>,
    /// The connection's, unless SQL is printed for another.
    pub platform: Platform,
    /// The job's `dialect`.
    pub source: Option<Platform>,
    /// As the job starts.
    pub variables: Variables,
    /// Those that every job has for itself: the project's, the time's and the connection's.
    pub ambient: IndexMap<String, String>,
    pub moment: StartState,
    started_at: String,
    /// What is wrong with the job as a whole.
    pub problems: Vec<Problem>,
}

/// A View step's, whose input needs this step.
pub fn passing_rows(step: &str) -> Problem {
    Problem::error(format!(
        "A view cannot have the rows of the step {}, which come from a file or are in a work table.",
        names::show(step)
    ))
    .cure("Write the rows to a table first, and make the view of that table.")
}

fn within(key: &str, mut problem: Problem) -> Problem {
    problem.setting = Some(problem.setting.as_ref().map_or(key.to_owned(), |setting| format!("{key}.{setting}")));
    problem.outside()
}

impl<'a> Plan<'a> {
    pub fn new(project: &'a Project, job: &'a Job, options: &RunOptions) -> Result<Plan<'a>, Problem> {
        Plan::at(project, job, options, StartState::present(project, &project.state_key(job, ""))?)
    }

    pub fn at(
        project: &'a Project,
        job: &'a Job,
        options: &RunOptions,
        moment: StartState,
    ) -> Result<Plan<'a>, Problem> {
        let mut graph = Graph::new(job);
        let mut problems = std::mem::take(&mut graph.problems);
        let given = job.variables.keys().chain(job.overrides.keys());
        problems.extend(given.filter_map(|name| Some(variables::check_name(name).err()?.at("variables"))));
        // Neither stops a run by hand.
        problems.extend(
            job.schedule
                .iter()
                .filter_map(|given| Schedule::parse(given).err())
                .map(|problem| within("schedule", problem)),
        );
        problems.extend(
            job.alerts
                .iter()
                .flat_map(Alert::parse_all)
                .filter_map(Result::err)
                .map(|problem| within("alerts", problem)),
        );
        problems.extend(project.store.refuse_broken(tutti_model::ProjectFile::NAME).err());
        // The steps can still be checked against the built-in platform.
        let reach = |name: &str| Link::new(project, name).and_then(|link| Ok((link.platform()?, Arc::new(link))));
        let (platform, link) = reach(&job.connection).or_else(|problem| {
            problems.push(problem.at("connection"));
            reach(tutti_model::LOCAL_CONNECTION)
        })?;
        let source = tutti_steps::dialect_of(job).map_err(|problem| problems.push(problem)).unwrap_or_default();
        let cycle = job.cycle.as_deref().map(str::parse).transpose();
        let cycle = cycle
            .map_err(|problem: Problem| problems.push(problem.at("cycle")))
            .unwrap_or_default()
            .unwrap_or_default();
        if job.max_parallel.is_some_and(|most| !(1..=limits::PARALLEL).contains(&most)) {
            problems.push(
                Problem::error(format!("From 1 to {} steps can run at once.", limits::PARALLEL)).at("max_parallel"),
            );
        }
        let settings = project.store.project_file()?;
        let (variables, ambient) =
            moment.variables(job, cycle, &link, settings.variables, &project.environments().current()?.variables);
        let scheduling = |step: &Step| {
            registry::find(&step.step_type).ok().filter(|_| !step.disabled).map(|entry| entry.scheduling(step))
        };
        let mut plan = Plan {
            project,
            job,
            graph,
            implied: Vec::new(),
            own_reads: HashMap::new(),
            platform,
            source,
            links: Mutex::new(vec![link.clone()]),
            jobs: Mutex::default(),
            options: options.clone(),
            catalogs: options.pinned.as_ref().map_or(settings.catalogs, |pinned| pinned.catalogs.clone()),
            scheduling: job.steps.iter().map(|step| scheduling(step).unwrap_or_default()).collect(),
            link,
            variables,
            ambient,
            started_at: moment.now.to_string(),
            moment,
            problems,
        };
        plan.put_moves_last();
        plan.put_readers_after_writers();
        Ok(plan)
    }

    /// Has the job's secrets masked, and those in the environment, which its scripts inherit.
    pub fn hide_secrets(&self) -> Result<(), Problem> {
        self.variables.iter().for_each(|(name, value)| self.project.keep_secret(name, value));
        let connections = self.project.connections().all()?;
        let addresses = connections.iter().filter_map(|connection| Address::new(connection, &IndexMap::new()).ok());
        addresses.for_each(|address| address.hide_secrets(&self.project.mask));
        Ok(())
    }

    pub fn stored_job(&self, name: &str) -> Result<Job, Problem> {
        let (mut jobs, key) = (self.jobs.lock(), name.to_lowercase());
        if !jobs.contains_key(&key) {
            let pinned = self.options.pinned.as_ref().and_then(|pinned| pinned.jobs.get(&key).cloned());
            jobs.insert(key.clone(), pinned.map_or_else(|| self.project.store.job(name).map(|stored| stored.job), Ok)?);
        }
        Ok(jobs[&key].clone())
    }

    /// For a sub-job, so that the whole batch keeps the revisions that it has started with.
    pub fn pinned(&self) -> Arc<Pinned> {
        self.options
            .pinned
            .clone()
            .unwrap_or_else(|| Arc::new(Pinned { jobs: self.jobs.lock().clone(), catalogs: self.catalogs.clone() }))
    }

    pub fn dialect(&self) -> &'static dyn Dialect {
        self.platform.dialect()
    }

    /// Whether SQL is printed for another platform than the connection's.
    pub fn is_for_another_platform(&self) -> bool {
        self.link.vendor != Vendor::Platform(self.platform)
    }

    pub fn link_to(&self, name: &str) -> Result<Arc<Link>, Problem> {
        let mut links = self.links.lock();
        if let Some(known) = links.iter().find(|link| names::same_ignoring_case(&link.connection.name, name)) {
            return Ok(known.clone());
        }
        let link = Arc::new(Link::new(self.project, name)?);
        links.push(link.clone());
        Ok(link)
    }

    pub fn links(&self) -> Vec<Arc<Link>> {
        self.links.lock().clone()
    }

    /// A connection, as a step that is bound on `own` sees it.
    pub fn peer(&self, name: Option<&str>, own: &Link) -> Result<Peer, Problem> {
        let link = self.link_to(name.unwrap_or(&own.connection.name))?;
        Ok(Peer {
            name: link.connection.name.clone(),
            vendor: link.vendor,
            is_own: link.connection.name == own.connection.name,
        })
    }

    /// `None` for a step that is disabled, or of an unknown type.
    pub fn entry(&self, index: usize) -> Option<&'static registry::Entry> {
        let step = &self.job.steps[index];
        (!step.disabled).then(|| registry::find(&step.step_type).ok()).flatten()
    }

    pub fn streams(&self, step: usize) -> Streams {
        // A source that has an input needs the platform's rows.
        let entry =
            self.entry(step).filter(|entry| entry.streams != Streams::Gives || self.job.steps[step].from.is_empty());
        entry.map_or(Streams::Neither, |entry| entry.streams)
    }

    /// The steps that take this one's rows.
    pub fn readers(&self, step: usize) -> impl Iterator<Item = usize> {
        self.graph.followers(step).filter(move |&reader| self.graph.inputs[reader].contains(&step))
    }

    pub fn id(&self, step: usize) -> &'a str {
        &self.job.steps[step].id
    }

    /// The step and all whose rows reach it, in order.
    pub fn feeding(&self, step: usize) -> Vec<usize> {
        let mut is_needed = vec![false; self.job.steps.len()];
        is_needed[step] = true;
        for &index in self.graph.order.iter().rev() {
            if is_needed[index] {
                self.graph.inputs[index].iter().for_each(|&input| is_needed[input] = true);
            }
        }
        self.graph.order.iter().copied().filter(|&index| is_needed[index]).collect()
    }
}
