//! Appends whose rows were chosen by state that only a successful run saves: a watermark, or the files that are seen.
//! After a failure a new run would append the same rows again, so the failed run is finished first.

use serde_json::Value;
use tutti_model::run::Reload;
use tutti_model::variables::built_in;
use tutti_model::{Job, Problem, StateKey};

use tutti_store::Checkpoint;

use super::start::Start;
use crate::Project;
use crate::setup::{RunOptions, Setup};

/// The names of the checkpoints under such an append, by whose success saves its state. They hold its variables' names.
pub(super) const UNSAVED_BY_JOB: &str = "unsavedjob";
const UNSAVED_BY_BATCH: &str = "unsavedbatch";

impl Setup<'_> {
    /// Notes that a step is about to append, if such state chooses its rows. Gives the note.
    pub fn note_append(&self, step: usize, place: &Checkpoint) -> Result<Option<Checkpoint>, Problem> {
        let steps = |all: Vec<usize>| all.into_iter().map(|index| &self.job.steps[index]);
        let names = Vec::from_iter(steps(self.graph.up_to(step)).flat_map(|step| step.possible_variables()));
        let takes_new_files =
            steps(self.feeding(step)).any(|step| step.settings.get("only_new") == Some(&Value::Bool(true)));
        let watermarks = Vec::from_iter(names.iter().filter(|name| built_in::is_watermark(name)));
        if !takes_new_files && watermarks.is_empty() {
            return Ok(None);
        }
        let is_per_job = watermarks.iter().all(|name| built_in::is_per_job(name));
        let note = place.under(if is_per_job { UNSAVED_BY_JOB } else { UNSAVED_BY_BATCH });
        self.project.store.put_checkpoint(&note, &names).map(|()| Some(note))
    }
}

impl Project {
    /// The job's last run, if it has to be finished before another starts. The job then loses the variables from the
    /// call that would count as an edit of such an append.
    pub(super) fn to_finish_first(
        &self,
        key: &StateKey,
        job: &mut Job,
        options: &RunOptions,
    ) -> Result<Option<(Checkpoint, Start)>, Problem> {
        let is_plain = !options.restarts && options.reload == Reload::FromWatermark && options.up_to.is_none();
        let Some((root, start)) = is_plain.then(|| self.unfinished(key).ok()).flatten() else { return Ok(None) };
        let mut notes = self.store.checkpoints_named::<Vec<String>>(&root, UNSAVED_BY_JOB)?;
        notes.extend(self.store.checkpoints_named(&root, UNSAVED_BY_BATCH)?);
        // A job may take its failure path every night.
        if notes.is_empty() || self.store.run(start.run)?.status.is_success() {
            return Ok(None);
        }
        let (mut resumed, mut options) = (job.clone(), options.clone());
        let is_used = |name: &String| notes.iter().any(|(_, names)| names.contains(name));
        resumed.overrides.retain(|name, _| !is_used(name) || tutti_model::variables::is_secret(name));
        let moment = start.restore(&mut resumed, &mut options, root.series)?;
        let identities = Setup::at(self, &resumed, &options, moment)?.identities(&root);
        // An append that has been edited since is another.
        let is_current = |note: &Checkpoint| identities.values().any(|own| note.path.starts_with(&own.checkpoint.path));
        if options.up_to.is_some() || !notes.iter().any(|(note, _)| is_current(note)) {
            return Ok(None);
        }
        *job = resumed;
        Ok(Some((root, start)))
    }
}
