//! A stored job as one step of a chain.

pub mod component;
pub mod input;

use tutti_model::{Job, Problem, Step};

use crate::{Info, Layer, registry};

const fn info(
    step_type: &'static str,
    label: &'static str,
    icon: &'static str,
    inputs: (usize, Option<usize>),
) -> Info {
    Info { step_type, label, category: "Components", layer: Layer::Silver, icon, inputs }
}

pub trait StoredJobs {
    fn job(&self, name: &str) -> Result<Job, Problem>;
}

/// A job's Input steps, in the order in which a Component step's inputs go to them.
pub fn inputs_of(job: &Job) -> impl Iterator<Item = &Step> {
    job.steps.iter().filter(|step| registry::is(step, "INPUT") && !step.disabled)
}
