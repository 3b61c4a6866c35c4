//! Moving some of a job's steps into a component.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};
use tutti_model::{Column, DataType, Job, Problem, Step, names, variables};
use tutti_steps::registry;

use super::arrows::{entry, replace};
use crate::analysis::{Purpose, analyze};
use crate::project::Project;

fn step(id: &str, step_type: &str, settings: Value) -> Step {
    Step {
        id: id.into(),
        step_type: step_type.into(),
        settings: settings.as_object().cloned().unwrap_or_default(),
        ..Step::default()
    }
}

/// The one step among `inner` whose rows leave them.
fn last_step(inner: &[Step], others: &[Step]) -> Result<String, Problem> {
    let is_unfit =
        |step: &&Step| registry::is(step, "INPUT") || entry(step).is_none_or(|entry| !entry.fits_component(step));
    if let Some(step) = inner.iter().find(is_unfit) {
        return Err(Problem::error(format!(
            "The step {} cannot be part of a component, which only computes rows.",
            names::show(&step.id)
        ))
        .cure("Select only transforms, and steps that read a table."));
    }
    if let Some(step) = inner.iter().find(|step| step.from.iter().any(|input| Step::is_open(input))) {
        return Err(
            Problem::error(format!("The step {} lacks an input.", names::show(&step.id))).cure("Draw the arrow first.")
        );
    }
    let is_read = |steps: &[Step], id: &String| steps.iter().any(|step| step.from.contains(id));
    match &Vec::from_iter(inner.iter().map(|step| &step.id).filter(|id| is_read(others, id) || !is_read(inner, id)))[..]
    {
        [only] => Ok((*only).clone()),
        [] => Err(Problem::error("No step is selected.")),
        several => Err(Problem::error(format!(
            "A component ends in one step, and these end in {}.",
            names::show_all(several.iter().map(|id| id.as_str()))
        ))
        .cure("Select steps whose rows all lead to one last step.")),
    }
}

/// A column as an Input step lists it. What a file's values have decided may differ for the next file.
fn needed(column: &Column) -> Value {
    match column.data_type.filter(|_| !column.inferred && !column.blank) {
        Some(own) => json!({"name": column.name, "type": if own.is_text() { DataType::TEXT } else { own }.to_string()}),
        None => json!({"name": column.name}),
    }
}

/// Gives the job with one Component step in the place of these, and the component.
pub fn make_component(project: &Project, mut job: Job, ids: &[String], name: &str) -> Result<(Job, Job), Problem> {
    Job::check_name(name)?;
    let analysis = analyze(project, &job, Purpose::Editing)?;
    let position = ids.iter().map(|id| job.position(id)).collect::<Result<Vec<_>, _>>()?.into_iter().min();
    let mut inner: Vec<Step> = job.steps.extract_if(.., |step| ids.contains(&step.id)).collect();
    let last = last_step(&inner, &job.steps)?;
    let outside = |arrows: fn(&Step) -> &Vec<String>| {
        inner.iter().flat_map(arrows).filter(|id| !ids.contains(id)).cloned().collect::<IndexSet<_>>()
    };
    let (from, after) = (outside(|step| &step.from), outside(|step| &step.after));
    if from.is_empty() {
        return Err(Problem::error("No rows come into these steps, and a component needs an input.")
            .cure("Leave their source out of the selection."));
    }
    let text =
        json!(Vec::from_iter(inner.iter().map(|step| &step.settings))).to_string().replace("\\n", " ").to_lowercase();
    let input = |id: &String| {
        let columns = analysis.outputs.get(id).into_iter().flat_map(|rows| rows.columns.iter());
        let used = columns.filter(|column| names::places_of(&column.name.to_lowercase(), &text).next().is_some());
        step(id, "INPUT", json!({"columns": Vec::from_iter(used.map(needed))}))
    };
    // The component inherits them anyway. Its own values let it be checked by itself.
    let used: IndexSet<&str> = inner.iter().flat_map(Step::possible_variables).collect();
    let is_used = |(name, _): &(&String, &String)| used.contains(name.as_str());
    let own =
        IndexMap::from_iter(job.variables.iter().filter(is_used).map(|(name, value)| (name.clone(), value.clone())));
    inner.iter_mut().for_each(|step| step.after.clear());
    let component = Job {
        connection: job.connection.clone(),
        dialect: job.dialect.clone(),
        variables: variables::without_secrets(&own),
        layout: job.layout.clone().into_iter().filter(|(id, _)| ids.contains(id) || from.contains(id)).collect(),
        steps: from.iter().map(input).chain(inner).collect(),
        ..Job::new(name)
    };
    for id in ids.iter().filter(|id| **id != last) {
        for other in &mut job.steps {
            replace(&mut other.after, id, &last);
            other.after = other.after.iter().cloned().collect::<IndexSet<_>>().into_iter().collect();
            entry(other).into_iter().for_each(|entry| entry.rename_follower(other, id, &last));
        }
        job.layout.shift_remove(id);
        job.groups.iter_mut().for_each(|group| group.steps.retain(|member| member != id));
    }
    let own = Step {
        from: from.into_iter().collect(),
        after: after.into_iter().collect(),
        ..step(&last, "COMPONENT", json!({"job": name}))
    };
    job.steps.insert(position.unwrap_or_default(), own);
    match tutti_model::graph::Graph::new(&job).order.len() == job.steps.len() {
        true => Ok((job, component)),
        false => Err(Problem::error("Another step runs between these.").cure("Select it too, or remove its arrows.")),
    }
}
