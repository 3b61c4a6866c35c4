//! The Test button: one script or query by itself. No variable or watermark is kept.

use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;
use tutti_connect::files::Extent;
use tutti_model::run::EventKind;
use tutti_model::{Cancel, Job, Problem};

use crate::Project;
use crate::session::{Mode, Session, Shared};
use crate::setup::Setup;
use crate::tasks::Task;

/// The end of the output is kept.
const OUTPUT_BYTES: usize = 64 << 10;

#[derive(Serialize, TS)]
pub struct StepTest {
    /// What it printed and logged.
    pub output: String,
    /// Why it would fail.
    pub problem: Option<Problem>,
}

impl Project {
    /// Whether to test a step runs a script, or a statement that is no query.
    pub fn test_may_write(&self, job: &Job, step: &str) -> Result<bool, Problem> {
        let step = &job.steps[job.position(step)?];
        let sql = step.settings.get("sql").and_then(serde_json::Value::as_str);
        let only_reads = |sql| self.only_reads(step.connection().unwrap_or(&job.connection), sql).unwrap_or(false);
        let runs_scripts = tutti_steps::registry::find(&step.step_type)?.conduct(step).runs_scripts;
        Ok(step.runs_program() || sql.map_or(runs_scripts, |sql| !only_reads(sql)))
    }

    pub fn test_step(&self, job: &Job, step: &str, cancel: &Cancel) -> Result<StepTest, Vec<Problem>> {
        let (setup, index) = (Setup::new(self, job, &Default::default())?, job.position(step)?);
        if !setup.entry(index).is_some_and(|entry| entry.can_test) {
            return Err(Problem::error("Only a script, a query or a scanner that is enabled can be tested.")
                .in_step(step)
                .into());
        }
        setup.hide_secrets()?;
        let ((steps, _), scratch, output) =
            (setup.analyze_up_to(step, cancel)?, self.new_scratch()?, Mutex::new(String::new()));
        let report = |mut event: EventKind| {
            self.hide_secrets(&mut event);
            let mut output = output.lock();
            match event {
                EventKind::Output { text, .. } => output.push_str(&text),
                EventKind::Log { message, .. } | EventKind::Warning { message, .. } => {
                    output.extend([message.as_str(), "\n"])
                }
                _ => {}
            }
            let surplus = output.floor_char_boundary(output.len().saturating_sub(OUTPUT_BYTES));
            output.drain(..surplus);
        };
        let mut shared = Shared::new(&setup, Mode::Preview(Extent::Whole), &scratch, Vec::new(), &report);
        let outcome = shared.find_variables(&steps, cancel).and_then(|()| {
            shared.mode = Mode::Test;
            Session::new(&shared, cancel, None).perform(&Task { steps, ..Task::default() })
        });
        shared.finish();
        cancel.check()?;
        let mut problem = outcome.err();
        problem.iter_mut().for_each(|problem| self.mask.hide_in(problem));
        Ok(StepTest { output: output.lock().clone(), problem })
    }
}
