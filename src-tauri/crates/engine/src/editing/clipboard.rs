//! Copying steps as the text of a job file, and adding such steps to a job.

use std::collections::HashSet;

use serde::Serialize;
use ts_rs::TS;
use tutti_model::{Job, Problem, Step, limits, names, variables};

use super::arrows::{Editor, entry, replace};
use crate::project::Project;

#[derive(Serialize, TS)]
pub struct Pasted {
    /// With the new steps last. Its layout has them where they were copied from.
    pub job: Job,
    pub steps: Vec<String>,
    /// Those that the steps use, and that this job has with another value.
    pub other_variables: Vec<String>,
}

/// A job file with these steps alone, and with the job's variables that they use. A secret stays behind.
pub fn copy_steps(mut job: Job, ids: &[String]) -> String {
    let left: Vec<Step> = job.steps.extract_if(.., |step| !ids.contains(&step.id)).collect();
    for step in &mut job.steps {
        let followers = Vec::from_iter(left.iter().filter(|other| other.after.contains(&step.id)));
        entry(step)
            .into_iter()
            .for_each(|entry| followers.iter().for_each(|other| entry.set_paths(step, &other.id, &[])));
    }
    let used: HashSet<&str> = job.steps.iter().flat_map(Step::possible_variables).collect();
    job.variables.retain(|name, _| used.contains(name.as_str()) && !variables::is_secret(name));
    Job { steps: job.steps, layout: job.layout, variables: job.variables, dialect: job.dialect, ..Job::new("copied") }
        .to_yaml()
}

fn has(job: &Job, id: &str) -> bool {
    job.steps.iter().any(|step| step.id == id)
}

fn fresh_id(id: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = id.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(id, |(stem, _)| stem);
    names::unique(&stem[..stem.floor_char_boundary(limits::STEP_ID_BYTES - 6)], |id| id.is_empty() || is_taken(id))
}

/// `origin` is this job as it was when the text was copied from it. Steps from anywhere else come unattached, since an
/// id here may be any other step's.
pub fn paste_steps(project: &Project, mut job: Job, text: &str, origin: Option<&Job>) -> Result<Pasted, Problem> {
    let no_steps = || Problem::error("The clipboard holds no steps.").cure("Copy steps, or the text of a job file.");
    let mut copied = Job::from_yaml(text, "copied").ok().filter(|own| !own.steps.is_empty()).ok_or_else(no_steps)?;
    if job.steps.is_empty() {
        job.dialect.clone_from(&copied.dialect);
    }
    if copied.dialect != job.dialect && copied.steps.iter().any(tutti_steps::references::has_expressions) {
        let sql = |job: &Job| tutti_steps::dialect_of(job).map(|own| own.map_or("Tutti".into(), |own| own.to_string()));
        let cause = format!("The steps are written in {}'s SQL, and this job in {}'s.", sql(&copied)?, sql(&job)?);
        return Err(Problem::error(cause).cure("Choose Make portable in the settings of each job that has a dialect."));
    }
    let ids = Vec::from_iter(copied.steps.iter().map(|step| step.id.clone()));
    let is_kept = |id: &String| ids.contains(id) || (origin.is_some() && has(&job, id));
    for step in &mut copied.steps {
        step.after.retain(|id| origin.is_some() || is_kept(id));
        let lost = step.from.iter_mut().chain(&mut step.after).filter(|id| !is_kept(id));
        lost.for_each(|id| *id = Step::open_input(Step::alias_of(id)));
    }
    let mut editor = Editor::new(project, copied);
    for id in ids.iter().filter(|id| has(&job, id)) {
        let fresh = fresh_id(id, |id| has(&job, id) || has(&editor.job, id));
        editor.rename(id, &fresh);
    }
    let Job { steps, layout, variables, .. } = editor.job.clone();
    let new_ids = Vec::from_iter(steps.iter().map(|step| step.id.clone()));
    // Steps that were cut go back into their places.
    for (id, _) in ids.iter().zip(&new_ids).filter(|(id, new)| origin.is_some() && id == new) {
        let lists = job.steps.iter_mut().flat_map(|step| [&mut step.from, &mut step.after]);
        lists.for_each(|list| replace(list, &Step::open_input(id), id));
    }
    let differs = |(name, value): &(&String, &String)| job.variables.get(*name).is_some_and(|own| own != *value);
    let other_variables = variables.iter().filter(differs).map(|(name, _)| name.clone()).collect();
    for (name, value) in variables {
        job.variables.entry(name).or_insert(value);
    }
    job.layout.extend(layout.into_iter().filter(|(id, _)| new_ids.contains(id)));
    job.steps.extend(steps);
    editor.job = job;
    origin.into_iter().for_each(|origin| restore_paths(&mut editor, origin, &ids, &new_ids));
    Ok(Pasted { job: editor.finish(false)?, steps: new_ids, other_variables })
}

/// Puts each arrow between a pasted step and another on the paths that it was on in `origin`.
fn restore_paths(editor: &mut Editor, origin: &Job, ids: &[String], new_ids: &[String]) {
    let original = |id: &String| new_ids.iter().position(|new| new == id).map_or(id, |at| &ids[at]).clone();
    let ends =
        editor.job.steps.iter().flat_map(|step| step.after.iter().map(|source| (source.clone(), step.id.clone())));
    for (source, target) in Vec::from_iter(ends.filter(|(one, other)| new_ids.contains(one) != new_ids.contains(other)))
    {
        let was = origin.steps.iter().find(|step| step.id == original(&source));
        let paths = was.and_then(|was| Some(entry(was)?.paths_to(was, &original(&target))));
        editor.set_paths(&source, &target, &paths.unwrap_or_default());
    }
}
