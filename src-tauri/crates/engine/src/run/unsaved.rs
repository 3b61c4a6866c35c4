//! Appends whose rows were chosen by state that only a successful run saves: a watermark, or the files that are seen.
//! After a failure a new run would append the same rows again, so the failed run is finished first.

use tutti_model::run::{Reload, Status};
use tutti_model::variables::built_in::{self, BATCH_LAST_SUCCESS, JOB_LAST_SUCCESS};
use tutti_model::{Job, Problem, StateKey};
use tutti_store::Checkpoint;

use super::identity::step_identities;
use super::start::{Start, unfinished_series};
use crate::exec::state::unsaved::{UNSAVED_BY_BATCH, UNSAVED_BY_JOB};
use crate::plan::Plan;
use crate::plan::options::RunOptions;
use crate::plan::start_state::Values;
use crate::project::Project;

/// The job's last run, if it has to be finished before another starts. The job then loses the variables from the
/// call that would count as an edit of such an append.
pub(super) fn to_finish_first(
    project: &Project,
    key: &StateKey,
    job: &mut Job,
    options: &RunOptions,
) -> Result<Option<(Checkpoint, Start)>, Problem> {
    let is_plain = !options.restarts && options.reload == Reload::FromWatermark && options.up_to.is_none();
    let Some((root, start)) = is_plain.then(|| unfinished_series(project, key).ok()).flatten() else {
        return Ok(None);
    };
    let mut notes = project.store.checkpoints_named::<Vec<String>>(&root, UNSAVED_BY_JOB)?;
    notes.extend(project.store.checkpoints_named(&root, UNSAVED_BY_BATCH)?);
    if notes.is_empty() || project.store.run(start.run)?.status == Status::Succeeded {
        return Ok(None);
    }
    let (mut resumed, mut options) = (job.clone(), options.clone());
    let is_used = |name: &String| notes.iter().any(|(_, names)| names.contains(name));
    resumed.overrides.retain(|name, _| !is_used(name) || tutti_model::variables::is_secret(name));
    let moment = start.restore(&mut resumed, &mut options, root.series)?;
    let identities = step_identities(&Plan::at(project, &resumed, &options, moment)?, &root);
    // An append that has been edited since is another.
    let is_current = |note: &Checkpoint| identities.values().any(|own| note.path.starts_with(&own.checkpoint.path));
    if options.up_to.is_some() || !notes.iter().any(|(note, _)| is_current(note)) {
        return Ok(None);
    }
    *job = resumed;
    Ok(Some((root, start)))
}

/// After a run that took a failure path: forgets the notes of this kind whose state has been saved all the same. A job
/// may take that path every night, and must then still go on to new rows.
pub(super) fn forget_saved(
    project: &Project,
    root: &Checkpoint,
    kind: &str,
    saved: &Values,
    has_unseen_files: bool,
) -> Result<(), Problem> {
    let is_saved = |name: &String| match name.split_once("_CUTOFF_") {
        _ if !built_in::is_watermark(name) => true,
        Some((scope, _)) => saved.contains_key(if scope == "JOB" { JOB_LAST_SUCCESS } else { BATCH_LAST_SUCCESS }),
        None => saved.contains_key(name),
    };
    let notes = project.store.checkpoints_named::<Vec<String>>(root, kind)?;
    let settled = notes.into_iter().filter(|(_, names)| !has_unseen_files && names.iter().all(is_saved));
    project.store.forget_checkpoints(&Vec::from_iter(settled.map(|(note, _)| note)))
}
