//! Doing a run's tasks: their retries, their timeouts, their checkpoints and their events.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError};

use parking_lot::Mutex;
use tutti_model::run::{EventKind, Status};
use tutti_model::{Cancel, Problem, duration, variables};

use super::identity::Identity;
use super::resume::{Finished, Todo};
use super::scheduler::{self, Outcome, TaskStatus};
use crate::exec::live::Live;
use crate::exec::session::{Session, SessionSpec, task};
use crate::exec::state::execution::Execution;
use crate::exec::state::outputs::TaskOutputs;
use crate::plan::tasks::Task;
use crate::project::metadata::with_wider_types;

pub struct TaskExecutor<'a> {
    pub execution: &'a Execution<'a>,
    pub live: &'a Live<'a>,
    pub tasks: &'a [Task],
    pub todos: Vec<Todo>,
    pub identities: &'a HashMap<usize, Identity>,
    pub cancel: &'a Cancel,
    /// By task, in the order in which they ended.
    pub outputs: Mutex<Vec<(usize, TaskOutputs)>>,
    pub failures: Mutex<Vec<(usize, Problem)>>,
}

impl scheduler::Executor for TaskExecutor<'_> {
    fn start(&self, task: usize) {
        for &step in &self.tasks[task].steps {
            (self.execution.report)(EventKind::StepStarted { step: self.execution.plan.id(step).into() });
        }
    }

    fn work(&self, position: usize) -> Outcome {
        let (task, id) = (&self.tasks[position], self.execution.plan.id(self.tasks[position].owner()));
        let (rows, outputs) = match &self.todos[position] {
            Todo::Perform => {
                let perform = |session: &Session| match self.execution.plan.scheduling[task.owner()].runs_scripts {
                    true => self.live.temporary.watching(session.parts, || task::perform(session, task)),
                    false => task::perform(session, task),
                };
                let (rows, outputs) = self.with_retries(task, false, &perform)?;
                let rows = rows.filter(|_| self.execution.plan.scheduling[task.owner()].writes_rows);
                self.note_finished(task, rows, &outputs);
                (rows, outputs)
            }
            Todo::Recompute(finished) => {
                self.restore_files(id, &finished.outputs);
                self.with_retries(task, true, &|session| {
                    task::recompute(session, task, &finished.outputs).map(|()| None)
                })?;
                (finished.rows, finished.outputs.clone())
            }
            Todo::Restore(Finished { rows, outputs, .. }) => {
                self.restore_files(id, outputs);
                outputs.variable.iter().for_each(|(name, value)| {
                    self.execution.variables.set(self.execution.plan.project, name, Some(value))
                });
                (*rows, outputs.clone())
            }
            Todo::StayFailed => {
                return Err(Problem::error(
                    "The step failed in the earlier run, and its failure path has already made up for that failure.",
                )
                .in_step(id));
            }
        };
        self.outputs.lock().push((position, outputs));
        Ok(rows)
    }

    /// A task's steps share its status. The problem goes to the step at fault, and to the one that the task is for.
    fn end(&self, position: usize, fate: TaskStatus, outcome: Outcome) {
        let (task, status) = match fate {
            TaskStatus::Succeeded => (&self.tasks[position], Status::Succeeded),
            TaskStatus::Failed => (&self.tasks[position], Status::Failed),
            TaskStatus::Cancelled => (&self.tasks[position], Status::Cancelled),
            TaskStatus::Blocked | TaskStatus::Bypassed => (&self.tasks[position], Status::Skipped),
        };
        let (rows, owner) = (outcome.as_ref().ok().copied().flatten(), self.execution.plan.id(task.owner()));
        let failure = outcome.err().filter(|_| fate == TaskStatus::Failed).map(|problem| problem.in_step(owner));
        for step in task.steps.iter().map(|&step| self.execution.plan.id(step).to_owned()) {
            let problem = failure.clone().filter(|problem| step == owner || problem.step.as_ref() == Some(&step));
            let outputs = self
                .outputs
                .lock()
                .iter()
                .rfind(|(task, _)| *task == position)
                .map(|(_, outputs)| (outputs.counts_of(&step, None), outputs.file.clone()));
            let (counts, file) = outputs.unwrap_or_default();
            (self.execution.report)(EventKind::StepEnded {
                problem,
                counts,
                file: file.filter(|_| step == owner),
                rows: rows.filter(|_| step == owner),
                is_kept: fate == TaskStatus::Succeeded
                    && matches!(self.todos[position], Todo::Restore(_) | Todo::Recompute(_)),
                step,
                status,
            });
        }
        self.failures.lock().extend(failure.map(|failure| (position, failure)));
    }

    fn answer(&self, position: usize) -> Option<bool> {
        self.outputs.lock().iter().rfind(|(task, _)| *task == position)?.1.answer
    }

    /// A script may well open the project's DuckDB file itself.
    fn idle(&self) {
        self.execution.plan.links().iter().for_each(|link| link.rest());
    }
}

type Attempt<'a> = &'a dyn Fn(&Session) -> Outcome;

impl TaskExecutor<'_> {
    fn log(&self, task: &Task, message: String) {
        (self.execution.report)(EventKind::Log { step: Some(self.execution.plan.id(task.owner()).into()), message });
    }

    /// Takes over from a step that an earlier run has finished.
    fn restore_files(&self, step: &str, outputs: &TaskOutputs) {
        outputs.files.iter().for_each(|list| self.execution.files.set(step, list.clone()));
        self.live.cleanup.restore(step, outputs);
    }

    /// A step that sets a secret is simply done again.
    fn note_finished(&self, task: &Task, rows: Option<u64>, outputs: &TaskOutputs) {
        let (Identity { checkpoint, stamp }, plan) = (&self.identities[&task.owner()], self.execution.plan);
        let finished =
            Finished { step: plan.id(task.owner()).into(), stamp: stamp.clone(), rows, outputs: outputs.clone() };
        if outputs.variable.as_ref().is_none_or(|(name, _)| !variables::is_secret(name))
            && let Err(problem) = plan.project.store.put_checkpoint(checkpoint, &finished)
        {
            self.log(task, format!("A resume will not know that this step is finished. {problem}"));
        }
    }

    fn with_retries(
        &self,
        task: &Task,
        is_replay: bool,
        attempt: Attempt,
    ) -> Result<(Option<u64>, TaskOutputs), Problem> {
        let step = task.step_with(self.execution.plan, |step| step.retries.is_some());
        let delay = step.retry_delay.as_deref().map(duration::parse).transpose()?.unwrap_or_default();
        let mut left = step.retries.unwrap_or(0);
        loop {
            match with_wider_types(|| self.with_timeout(task, is_replay, attempt)) {
                Err(problem) if left > 0 && !problem.is_in_doubt && !self.cancel.is_cancelled() => {
                    self.log(task, format!("{} Trying again; {left} left.", problem.cause));
                    self.cancel.pause(delay)?;
                    left -= 1;
                }
                outcome => return outcome,
            }
        }
    }

    fn with_timeout(
        &self,
        task: &Task,
        is_replay: bool,
        attempt: Attempt,
    ) -> Result<(Option<u64>, TaskOutputs), Problem> {
        let timeout = task.step_with(self.execution.plan, |step| step.timeout.is_some()).timeout.as_deref();
        let (limit, own) = (timeout.map(duration::parse).transpose()?, &self.cancel.child());
        let outcome = std::thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            if let Some(limit) = limit {
                scope
                    .spawn(move || (ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)).then(|| own.cancel()));
            }
            let mut spec = SessionSpec::new(self.execution, own);
            (spec.checkpoint, spec.is_replay) =
                ((!is_replay).then(|| self.identities[&task.owner()].checkpoint.clone()), is_replay);
            spec.open(self.live, |session| attempt(session).map(|rows| (rows, session.parts.log.outputs().clone())))
        });
        match (outcome, timeout) {
            (Err(problem), Some(timeout))
                if own.is_cancelled() && !self.cancel.is_cancelled() && !problem.is_in_doubt =>
            {
                if self.execution.plan.scheduling[task.owner()].succeeds_on_timeout {
                    self.log(task, format!("The timeout of {timeout} has passed, and the job goes on."));
                    return Ok(Default::default());
                }
                let cure = problem.cure.clone().unwrap_or("Raise its timeout, or give it less to do.".into());
                Err(Problem::error(format!("The step timed out after {timeout}.")).cure(cure).at("timeout"))
            }
            (outcome, _) => outcome,
        }
    }
}
