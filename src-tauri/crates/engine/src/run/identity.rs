//! What makes a step the same step in a later run.

use std::collections::HashMap;

use serde_json::json;
use tutti_model::flow::Gate;
use tutti_model::{Job, Step, names, variables};
use tutti_store::Checkpoint;

use crate::plan::Plan;
use crate::project::locks::digest;

/// A step is known by what it does and by what comes before it, so a new id or label changes nothing.
pub struct Identity {
    pub checkpoint: Checkpoint,
    /// Also covers the jobs that it runs. Their own finished steps outlive a change to this.
    pub stamp: String,
}

fn mentioned_values<'s>(plan: &'s Plan, step: &'s Step) -> Vec<(&'s str, &'s str)> {
    let names = step.possible_variables().into_iter().filter(|name| !variables::is_secret(name));
    names.filter_map(|name| Some((name, plan.variables.get(name)?))).collect()
}

/// The same for two steps only if they would do the same.
fn fingerprint(plan: &Plan, step: &Step) -> String {
    let mut plain = step.clone();
    if let Ok(entry) = tutti_steps::registry::find(&step.step_type) {
        step.from
            .iter()
            .enumerate()
            .for_each(|(index, id)| entry.rename_input(&mut plain, id, &format!("input{index}")));
    }
    let mut settings = serde_json::Value::Object(plain.settings);
    settings.sort_all_objects();
    json!([step.step_type.to_uppercase(), step.disabled, settings, mentioned_values(plan, step)]).to_string()
        + plan.source.map_or("", |source| source.name())
}

fn job_fingerprint(plan: &Plan, job: &Job) -> String {
    let steps = job.steps.iter().map(|step| json!([fingerprint(plan, step), step.from, step.after]));
    let all = json!([job.connection, job.variables, steps.collect::<Vec<_>>()]);
    digest(&format!("{all}{}", job.dialect.as_deref().unwrap_or_default()))
}

/// By each step's position.
pub fn step_identities(plan: &Plan, root: &Checkpoint) -> HashMap<usize, Identity> {
    let (mut found, mut twins) = (HashMap::<usize, Identity>::new(), HashMap::new());
    for &index in &plan.graph.order {
        let stamps =
            |steps: &[usize]| steps.iter().filter_map(|step| Some(found.get(step)?.stamp.as_str())).collect::<Vec<_>>();
        let (step, mut after) = (&plan.job.steps[index], stamps(&plan.graph.after[index]));
        after.sort_unstable();
        // A Switch does nothing itself, so a step on its paths is unaffected by the others there.
        let own = if plan.scheduling[index].gate == Gate::Switch { String::new() } else { fingerprint(plan, step) };
        let name = digest(&json!([own, stamps(&plan.graph.inputs[index]), after]).to_string());
        let twin: &mut usize = twins.entry(name.clone()).or_default();
        let name = format!("{name}n{twin}");
        *twin += 1;
        let called: Vec<String> = plan.jobs_under(step).iter().map(|job| job_fingerprint(plan, job)).collect();
        found.insert(index, Identity { checkpoint: root.under(&name), stamp: digest(&(name + &called.concat())) });
    }
    found
}

/// Whether a step, or a job that it runs, may name a table: in its settings, or by a variable.
pub(super) fn may_name(plan: &Plan, index: usize, table: &str) -> bool {
    let step = &plan.job.steps[index];
    let is_set = |name: &&str| plan.scheduling.iter().any(|scheduling| scheduling.sets.as_deref() == Some(name));
    let text = json!([step.settings, mentioned_values(plan, step), plan.jobs_under(step)]).to_string().to_lowercase();
    let (text, table) = (text.replace("\\n", " ").replace("\\t", " "), table.to_lowercase());
    names::places_of(&table, &text).next().is_some() || step.possible_variables().iter().any(is_set)
}
