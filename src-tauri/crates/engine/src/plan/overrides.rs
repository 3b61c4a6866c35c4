//! Refusing a variable from the call that nothing would use, which is most often a slip of the hand.

use std::collections::BTreeSet;

use tutti_model::variables::{built_in, possible_names};
use tutti_model::{Job, Problem, names};
use tutti_steps::references::{self, Reference};

use super::Plan;
use crate::project::Project;

pub fn refuse_unused_overrides(project: &Project, job: &Job) -> Result<(), Problem> {
    if job.overrides.is_empty() {
        return Ok(());
    }
    let plain = Job { overrides: Default::default(), ..job.clone() };
    let plan = Plan::new(project, &plain, &Default::default())?;
    let mut jobs = Vec::from_iter(job.steps.iter().flat_map(|step| plan.jobs_under(step)).chain([plain.clone()]));
    // A job that only a run can name may be any.
    if jobs
        .iter()
        .flat_map(|job| &job.steps)
        .flat_map(|step| references::named(step, Reference::Job))
        .any(|name| name.contains('$'))
    {
        jobs.extend(project.store.all_jobs()?);
    }
    let steps = || jobs.iter().flat_map(|job| &job.steps);
    let passed =
        steps().filter_map(|step| step.settings.get("variables")?.as_object()).flat_map(|passed| passed.keys());
    let declared =
        jobs.iter().flat_map(|job| job.variables.keys()).chain(passed).map(|name| name.trim_start_matches('$'));
    let declared = BTreeSet::from_iter(
        declared.chain(plan.variables.iter().map(|(name, _)| name)).chain(built_in::SAVED.map(|(_, name)| name)),
    );
    let listed = serde_json::json!([plan.catalogs.control_tests, plan.catalogs.metrics]).to_string();
    let mentioned =
        BTreeSet::from_iter(steps().flat_map(|step| step.possible_variables()).chain(possible_names(&listed)));
    // A name that no variable can have is refused with that reason.
    let mut given = job.overrides.keys().filter(|name| tutti_model::variables::check_name(name).is_ok());
    let Some(unused) = given.find(|name| !declared.contains(name.as_str()) && !mentioned.contains(name.as_str()))
    else {
        return Ok(());
    };
    let nearest =
        names::nearest(unused, declared.iter().chain(&mentioned).copied()).map(|name| format!("Did you mean {name}? "));
    Err(Problem::error(format!("Nothing in the job or its sub-jobs declares or mentions the variable {unused}."))
        .cure(
            nearest.unwrap_or_default()
                + "If a program that a script starts reads the variable, declare it under the job's variables.",
        )
        .at("variables"))
}
