//! The rows that leave a step. Nothing is written but work tables.

use tutti_connect::files::Extent;
use tutti_model::run::EventKind;
use tutti_model::{Cancel, Job, Problem, Rows, limits};
use tutti_sql::{Body, Platform, Relation};
use tutti_steps::{Work, registry};

use crate::metadata::with_wider_types;
use crate::offline::SAMPLE_ROWS;
use crate::session::{Mode, Session, Shared, counted};
use crate::setup::Setup;
use crate::{Project, tasks};

impl Project {
    /// `tell` hears of warnings, and of why it has to wait.
    pub fn preview(
        &self,
        job: &Job,
        step: &str,
        limit: usize,
        cancel: &Cancel,
        tell: &(dyn Fn(String) + Sync),
    ) -> Result<Rows, Vec<Problem>> {
        if limit > limits::PREVIEW_ROWS {
            return Err(Problem::error(format!("A preview's limit is {} rows.", limits::PREVIEW_ROWS))
                .cure("Export the rows instead.")
                .into());
        }
        self.look_at(job, step, Some(limit), cancel, tell)
    }

    /// The number of rows that leave a step.
    pub fn count_rows(&self, job: &Job, step: &str, cancel: &Cancel) -> Result<u64, Vec<Problem>> {
        Ok(self.look_at(job, step, None, cancel, &|_| {})?.count().unwrap_or(0))
    }

    /// The first rows, or with no limit their count.
    fn look_at(
        &self,
        job: &Job,
        step: &str,
        limit: Option<usize>,
        cancel: &Cancel,
        tell: &(dyn Fn(String) + Sync),
    ) -> Result<Rows, Vec<Problem>> {
        let setup = Setup::new(self, job, &Default::default())?;
        let (steps, analysis) = setup.analyze_up_to(step, cancel)?;
        if registry::find(&job.steps[job.position(step)?].step_type).is_ok_and(|entry| !entry.has_output) {
            return Err(Problem::error("The step gives no rows.")
                .cure("Preview what it writes under Connections, or with tutti browse.")
                .in_step(step)
                .into());
        }
        let (tasks, scratch) = (tasks::plan(&setup, &steps, false), self.new_scratch()?);
        let report = |event| match event {
            EventKind::Log { step, message } => tell(format!("step {}: {message}", step.unwrap_or_default())),
            EventKind::Warning { step, message } => tell(format!("step {step}: {message}")),
            _ => {}
        };
        let attempt = |extent| {
            let shared = Shared::new(&setup, Mode::Preview(extent), &scratch, Vec::new(), &report);
            shared.find_variables(&steps, cancel)?;
            if setup.platform == Platform::DuckDb && !analysis.uses_tables {
                setup.link.use_memory(&scratch)?;
            }
            let mut session = Session::new(&shared, cancel, None);
            let rows = tasks.iter().try_for_each(|task| session.perform(task).map(drop)).and_then(|()| {
                if shared.is_idle(job.position(step)?) {
                    return Ok(Rows::default());
                }
                let rows = shared.relation(step).unwrap_or_else(Relation::unknown).with_body(Body::Step(step.into()));
                match limit {
                    Some(limit) => {
                        session.fetch(&rows.aliased(step).select_all().limit(limit as u64 + 1).finish(), limit)
                    }
                    None => session.fetch(&counted(&rows, Vec::new()), 1),
                }
            });
            drop(session);
            shared.finish();
            rows.map_err(|problem| problem.in_step(step).outside())
        };
        // Where each row stands by itself, the start of a large file is enough, if it gives enough rows.
        if let Some(limit) = limit.filter(|_| analysis.is_row_by_row && analysis.has_sampled) {
            match with_wider_types(|| attempt(Extent::Only(SAMPLE_ROWS.max(limit as u64 + 1)))) {
                Ok(rows) if rows.more => return Ok(rows),
                _ => cancel.check()?,
            }
        }
        Ok(with_wider_types(|| attempt(Extent::Whole))?)
    }
}
