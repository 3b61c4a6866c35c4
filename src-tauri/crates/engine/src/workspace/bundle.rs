//! Jobs with all that they need, on their way to another project.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use ts_rs::TS;
use tutti_model::job_test::JobTest;
use tutti_model::{Cancel, Catalogs, FORMAT_VERSION, Job, Problem, ProjectFile, names, variables, yaml};
use tutti_steps::references::{self, Reference};
use tutti_steps::registry;
use tutti_store::Import;

use crate::analysis::{Purpose, analyze_steps};
use crate::plan::Plan;
use crate::plan::options::{Pinned, RunOptions};
use crate::project::Project;
use crate::project::locks::{digest, wait_for};

/// It has no connection and no secret.
#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Bundle {
    pub version: u64,
    /// By name, each job's file, and its file of tests.
    pub jobs: IndexMap<String, String>,
    pub tests: IndexMap<String, String>,
    pub catalogs: Catalogs,
}

/// By each entry of a bundle, a digest of what it was when the two projects last agreed on it.
pub type Bases = HashMap<String, String>;

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct BundleChange {
    /// Such as `job nightly` or `metric sum`.
    pub entry: String,
    /// `added`, `changed`, `unchanged`, or `conflict` if someone else has changed it.
    pub change: String,
    pub diff: String,
    /// Who has changed a job last.
    pub author: Option<String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct BundlePlan {
    pub changes: Vec<BundleChange>,
    /// What the jobs' checks have found there.
    pub problems: Vec<Problem>,
    pub applied: bool,
}

#[derive(Serialize, Deserialize, TS)]
pub struct ApplyBundle {
    pub bundle: Bundle,
    /// With none, whatever is there is replaced.
    pub bases: Option<Bases>,
    pub dry_run: bool,
}

fn catalog_entries(catalogs: &Catalogs) -> impl Iterator<Item = (String, String)> {
    let entry = |kind: &str, name: &String, settings: Value| {
        (format!("{kind} {name}"), yaml::emit(&Map::from_iter([(name.clone(), settings)])))
    };
    let tests = catalogs.control_tests.iter().map(move |(name, test)| entry("control test", name, json!(test)));
    tests.chain(catalogs.metrics.iter().map(move |(name, metric)| entry("metric", name, json!(metric))))
}

impl Bundle {
    fn entries(&self) -> impl Iterator<Item = (String, String)> {
        let files = [("job", &self.jobs), ("tests of", &self.tests)]
            .into_iter()
            .flat_map(|(kind, all)| all.iter().map(move |(name, text)| (format!("{kind} {name}"), text.clone())));
        files.chain(catalog_entries(&self.catalogs))
    }

    pub fn digests(&self) -> Bases {
        self.entries().map(|(entry, text)| (entry, digest(&text))).collect()
    }
}

/// These jobs with their sub-jobs, their tests and the catalog's entries that they name.
pub fn make_bundle(project: &Project, given: Vec<Job>) -> Result<Bundle, Problem> {
    let (mut jobs, mut next) = (IndexMap::<String, Job>::new(), Vec::from_iter(given.into_iter().rev()));
    while let Some(job) = next.pop() {
        let called = job.steps.iter().flat_map(|step| {
            references::named(step, Reference::Job).filter(|name| !step.disabled && !name.contains('$'))
        });
        for name in called
            .filter(|name| !jobs.contains_key(&name.to_lowercase()) && !jobs.contains_key(&job.name.to_lowercase()))
        {
            next.insert(0, project.store.job(name)?.job);
        }
        jobs.entry(job.name.to_lowercase()).or_insert(job);
    }
    let (mut catalogs, steps) = (project.store.catalogs()?, || jobs.values().flat_map(|job| &job.steps));
    let lists = |key: &str, name: &str| {
        let mut listed = steps()
            .filter_map(|step| step.settings.get(key))
            .flat_map(|list| list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice));
        listed.any(|own| own.as_str().is_some_and(|own| names::same_ignoring_case(own, name)))
    };
    let takes_all = steps().any(|step| registry::is(step, "SQL_METRICS") && !step.settings.contains_key("metrics"));
    catalogs.control_tests.retain(|name, test| {
        lists("tests", name) || test.get("group").and_then(Value::as_str).is_some_and(|group| lists("tests", group))
    });
    catalogs.metrics.retain(|name, _| takes_all || lists("metrics", name));
    catalogs.personal.clear();
    let tests = jobs
        .values()
        .filter_map(|job| project.store.tests(&job.name).map(|text| Some((job.name.clone(), text?))).transpose())
        .collect::<Result<_, _>>()?;
    Ok(Bundle {
        version: FORMAT_VERSION,
        jobs: jobs.values().map(|job| (job.name.clone(), job.to_shared_yaml())).collect(),
        tests,
        catalogs,
    })
}

/// `user` may replace their own change without having seen it.
fn compare_bundle(
    project: &Project,
    bundle: &Bundle,
    bases: Option<&Bases>,
    user: Option<&str>,
) -> Result<Vec<BundleChange>, Problem> {
    let (mut own, mut authors) =
        (HashMap::<String, String>::from_iter(catalog_entries(&project.store.catalogs()?)), HashMap::new());
    for name in bundle.jobs.keys() {
        if let Some(job) = project.store.find_job(name)? {
            own.insert(format!("job {name}"), job.to_shared_yaml());
            own.extend(project.store.tests(name)?.map(|text| (format!("tests of {name}"), text)));
            let author = project.store.revisions(name, 1)?.pop().and_then(|latest| latest.author);
            authors.extend(["job", "tests of"].map(|kind| (format!("{kind} {name}"), author.clone())));
        }
    }
    let change = |(entry, new): (String, String)| {
        let (old, author) = (own.get(&entry), authors.get(&entry).cloned().flatten());
        let change = match (old, bases.map(|bases| bases.get(&entry))) {
            (None, _) => "added",
            (Some(old), _) if *old == new => "unchanged",
            (Some(old), Some(Some(base))) if *base != digest(old) => "conflict",
            (_, Some(None)) if user.is_none() || author.as_deref() != user => "conflict",
            _ => "changed",
        };
        BundleChange {
            diff: yaml::difference(old.map_or("", String::as_str), &new),
            entry,
            change: change.into(),
            author,
        }
    };
    Ok(bundle.entries().map(change).collect())
}

/// Checks the jobs against this project's connections, and stores all of it or none. With `checks` off, what they
/// lack here does not matter.
pub fn apply_bundle(
    project: &Project,
    ApplyBundle { bundle, bases, dry_run }: &ApplyBundle,
    user: Option<&str>,
    checks: bool,
) -> Result<BundlePlan, Vec<Problem>> {
    if bundle.version > FORMAT_VERSION {
        return Err(Problem::error("The bundle is from a newer Tutti.")
            .cure("Upgrade this installation of Tutti.")
            .into());
    }
    let _turn = wait_for(&Cancel::default(), || {}, || project.locks.try_lock("bundle"))?;
    let (mut import, mut catalogs) = (
        Import {
            project: ProjectFile { catalogs: bundle.catalogs.clone(), ..ProjectFile::default() },
            ..Import::default()
        },
        project.store.catalogs()?,
    );
    for (name, text) in &bundle.jobs {
        let mut job = Job { name: name.clone(), ..Job::from_yaml(text, name)? };
        project
            .store
            .find_job(name)?
            .into_iter()
            .for_each(|old| variables::keep_secrets(&mut job.variables, &old.variables));
        import.jobs.push(job);
        import.tests.extend(
            bundle
                .tests
                .get(name)
                .map(|text| JobTest::from_yaml(text).map(|_| (name.clone(), Some(text.clone()))))
                .transpose()?,
        );
    }
    tutti_steps::check_catalogs(&bundle.catalogs)?;
    catalogs.merge(&bundle.catalogs);
    let pinned =
        Pinned { jobs: import.jobs.iter().map(|job| (job.name.to_lowercase(), job.clone())).collect(), catalogs };
    let (options, mut problems) = (RunOptions { pinned: Some(pinned.into()), ..RunOptions::default() }, Vec::new());
    for job in import.jobs.iter().filter(|_| checks) {
        // A sub-job may have its variables from its caller.
        let mut callers =
            import.jobs.iter().flat_map(|other| &other.steps).flat_map(|step| references::named(step, Reference::Job));
        let (is_called, plan) =
            (callers.any(|name| names::same_ignoring_case(name, &job.name)), Plan::new(project, job, &options)?);
        for mut problem in analyze_steps(&plan, &plan.graph.order, Purpose::Checking, &Cancel::default())
            .problems
            .into_iter()
            .filter(Problem::is_error)
        {
            let may_pass = (problem.outside && problem.step.is_some())
                || (is_called && problem.cause.starts_with("The variable $"));
            problem = problem.about(format_args!("Job {}", job.name));
            problems.push(if may_pass { problem.into_warning() } else { problem });
        }
    }
    let changes = compare_bundle(project, bundle, bases.as_ref(), user)?;
    for BundleChange { entry, author, .. } in changes.iter().filter(|change| change.change == "conflict") {
        let cause = format!(
            "The {entry} has been changed{} since you last had it.",
            author.as_ref().map(|author| format!(" by {author}")).unwrap_or_default()
        );
        problems.push(
            Problem::error(cause).cure("Look at the difference, and take that version or overwrite it (--force)."),
        );
    }
    let applied = !dry_run && !problems.iter().any(Problem::is_error);
    applied.then(|| project.store.import(&import)).transpose()?;
    Ok(BundlePlan { changes, problems, applied })
}
