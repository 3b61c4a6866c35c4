//! The parts of one step, in sessions of their own: on another connection, or side by side.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tutti_model::files::Folder;
use tutti_model::run::{EventKind, Status};
use tutti_model::{Cancel, LOCAL_CONNECTION, Problem, names};
use tutti_sql::Relation;
use tutti_steps::{Binder, Bound, Done, ItemHandler, Lifetime, PartBinder, StepContext, StepLog, SubTask, SubTasks};

use super::{Session, SessionSpec};
use crate::exec::backend::{Backend, SessionParts};
use crate::exec::state::write_locks::HeldLocks;
use crate::project::locks::digest;
use crate::project::metadata::with_wider_types;
use crate::threads;

type Outcome = Result<u64, Problem>;

pub struct SubTaskRunner<'a>(pub &'a Session<'a>);

/// Has so many threads each call `work`, which takes numbers below `count` and gives their outcomes.
fn in_parallel(
    count: usize,
    threads: usize,
    cancel: &Cancel,
    work: &(impl Fn(&mut dyn Iterator<Item = usize>) -> Vec<(usize, Outcome)> + Sync),
) -> Result<Vec<Outcome>, Problem> {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < count && !cancel.is_cancelled());
    let mut outcomes = std::thread::scope(|scope| {
        let workers = Vec::from_iter(
            (0..threads.min(count))
                .map(|_| threads::thread().spawn_scoped(scope, || work(&mut std::iter::from_fn(take)))),
        );
        let ends = Vec::from_iter(
            workers.into_iter().map(|worker| worker.map_err(threads::no_thread)?.join().map_err(threads::bug)),
        );
        ends.into_iter().collect::<Result<Vec<_>, Problem>>()
    })?
    .concat();
    if outcomes.len() < count {
        cancel.check()?;
    }
    outcomes.sort_by_key(|(index, _)| *index);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

/// Binds and does one table of a step that loads many, between the events that say so.
fn do_part<'a>(
    mut spec: SessionSpec<'a>,
    backend: &dyn Backend,
    name: &'a str,
    bind: &dyn Fn(&mut Binder) -> Bound,
) -> Outcome {
    spec.log.part = Some(name);
    let (report, step, part) = (spec.execution.report, spec.log.step().to_owned(), name.to_owned());
    report(EventKind::PartStarted { step: step.clone(), part: part.clone() });
    let outcome = with_wider_types(|| {
        spec.clone().open(backend, |session| {
            session.parts.checkpoints.once(&digest(name), || Ok(session.bind_and_do(None, bind)?.rows))
        })
    });
    let status = match &outcome {
        Ok(_) => Status::Succeeded,
        Err(problem) if spec.cancel.is_cancelled() && !problem.is_in_doubt => Status::Cancelled,
        Err(_) => Status::Failed,
    };
    let problem = outcome.clone().err().filter(|_| status == Status::Failed);
    let counts = spec.log.outputs().counts_of(&step, Some(name));
    report(EventKind::PartEnded { step, part, status, rows: outcome.clone().ok(), counts, problem });
    outcome
}

impl SubTasks for SubTaskRunner<'_> {
    fn delegate(&self, subtask: SubTask, bind: &dyn Fn(&mut Binder) -> Bound) -> Result<Done, Problem> {
        let (own, mut spec) = (self.0.parts, self.0.sibling());
        let on_connection = subtask.connection.as_ref().map(|connection| format!("a table on {connection}"));
        if let Some(place) =
            on_connection.or(subtask.folder.as_ref().map(Folder::title)).filter(|_| !self.0.policy.connects)
        {
            own.log.remark(&format!("The rows are loaded into {place}."));
            return Ok(Done {
                rows: 0,
                output: Relation::table(own.work_tables.reserve(Lifetime::Run, false)?, Vec::new()),
            });
        }
        // A cluster loads its own folders.
        let cluster = subtask.folder.as_ref().and_then(|folder| own.stores.cluster(&folder.store));
        let engine =
            subtask.folder.as_ref().map(|_| cluster.as_ref().map_or(LOCAL_CONNECTION, |link| &link.connection.name));
        if let Some(connection) = subtask.connection.as_deref().or(engine) {
            spec.link = own.execution.plan.link_to(connection)?;
            spec.platform = spec.link.platform()?;
        }
        let (is_read, is_folder, unshared) =
            (subtask.brings_output && own.step.is_read.get(), engine.is_some(), HeldLocks::default());
        spec.checkpoint.take_if(|_| subtask.is_repeated);
        (spec.log.is_quiet, spec.folder) = (subtask.is_quiet, subtask.folder);
        // A folder's lock lasts until it has been exported too.
        spec.open_holding(if is_folder { own.locks.held } else { &unshared }, self.0.backend, |other| {
            other.parts.step.is_read.set(is_folder && is_read);
            if is_folder && cluster.is_none() {
                other.parts.connection.use_file_engine()?;
            }
            let perform = |input: Option<Relation>| {
                // A loop's round binds its source anew.
                let attempt = || other.bind_and_do(input.clone(), bind);
                if subtask.is_repeated { with_wider_types(attempt) } else { attempt() }
            };
            let done = match &subtask.input {
                Some(rows) => other.parts.loader.with_rows_of(own.queries, rows, |rows| perform(Some(rows))),
                None => perform(None),
            }?;
            let output = match is_read {
                true => own.loader.load_from(
                    other.parts.queries,
                    &other.parts.queries.typed(done.output)?,
                    own.step.lifetime.get(),
                )?,
                false => Relation::nothing(),
            };
            Ok(Done { output, ..done })
        })
    }

    fn each(&self, parts: &[String], threads: usize, bind: PartBinder) -> Result<Vec<Outcome>, Problem> {
        let spec = self.0.sibling();
        let perform = |backend: &dyn Backend, index: usize| {
            do_part(spec.clone(), backend, &parts[index], &|binder| bind(index, binder))
        };
        match self.0.backend.for_threads() {
            Some(backend) => in_parallel(parts.len(), threads, &spec.cancel, &|indexes| {
                indexes.map(|index| (index, perform(backend, index))).collect()
            }),
            None => Ok((0..parts.len()).map(|index| perform(self.0.backend, index)).collect()),
        }
    }

    fn for_each(
        &self,
        items: &[String],
        threads: usize,
        handle: ItemHandler,
    ) -> Result<Vec<(usize, Problem)>, Problem> {
        let backend =
            self.0.backend.for_threads().ok_or_else(|| Problem::error("Only a run does a list's actions."))?;
        self.0.parts.pool.close_files();
        let mut twins = HashMap::new();
        let name =
            |item| format!("{}n{}", digest(item), twins.entry(item).and_modify(|count| *count += 1).or_insert(0));
        let (names, spec): (Vec<String>, _) = (items.iter().map(String::as_str).map(name).collect(), self.0.sibling());
        let (done, last_shown) = (AtomicUsize::new(0), Mutex::new(Instant::now()));
        let perform = |session: &Session, index: usize| {
            let (SessionParts { log, cancel, checkpoints, .. }, item) = (session.parts, &items[index]);
            let outcome =
                checkpoints.once(&names[index], || session.with_context(|context| handle(item, context)).map(|()| 0));
            if let Some(problem) = outcome.as_ref().err().filter(|_| !cancel.is_cancelled()) {
                log.info(format!("Item {}: {}", names::show(item), problem.cause));
            }
            let (done, mut last_shown) = (done.fetch_add(1, Ordering::Relaxed) + 1, last_shown.lock());
            if last_shown.elapsed() >= Duration::from_millis(200) {
                *last_shown = Instant::now();
                log.show_progress(format!("{done} of {} items", items.len()), Some(done as f64 / items.len() as f64));
            }
            (index, outcome)
        };
        // Each thread has one session for all the items that it takes.
        let outcomes = in_parallel(items.len(), threads, &spec.cancel, &|indexes| {
            spec.clone().open(backend, |session| indexes.map(|index| perform(session, index)).collect())
        })?;
        Ok(outcomes.into_iter().enumerate().filter_map(|(index, outcome)| Some((index, outcome.err()?))).collect())
    }

    fn once(&self, name: &str, piece: &dyn Fn(&StepContext) -> Result<(), Problem>) -> Result<(), Problem> {
        self.0.parts.checkpoints.once(name, || self.0.with_context(piece).map(|()| 0)).map(drop)
    }

    fn rounds_done(&self) -> Result<u64, Problem> {
        let checkpoints = self.0.parts.checkpoints;
        Ok(checkpoints
            .under("round")
            .map(|round| checkpoints.store.checkpoint(&round))
            .transpose()?
            .flatten()
            .unwrap_or(0))
    }

    fn next_round(&self, done: u64) -> Result<(), Problem> {
        let checkpoints = self.0.parts.checkpoints;
        checkpoints.under("round").map_or(Ok(()), |round| checkpoints.store.replace_checkpoints(&round, &done))
    }

    fn pause(&self, delay: Duration) -> Result<bool, Problem> {
        let SessionParts { execution, cancel, step, pool, .. } = self.0.parts;
        cancel.check()?;
        if !execution.is_run() {
            return Ok(false);
        }
        let until = Instant::now() + delay;
        step.has_paused.set(true);
        pool.close_readers();
        // A step beside this one may take a file again, and end meanwhile.
        while let Some(left) = until.checked_duration_since(Instant::now()) {
            execution.plan.links().iter().for_each(|link| link.rest());
            cancel.pause(left.min(Duration::from_secs(1)))?;
        }
        cancel.check().map(|()| true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outcomes_come_in_order_and_a_cancel_is_no_short_list() {
        let cancel = Cancel::default();
        let squares =
            in_parallel(50, 4, &cancel, &|indexes| indexes.map(|index| (index, Ok((index * index) as u64))).collect());
        assert!(squares.unwrap().into_iter().map(Result::unwrap).eq((0..50).map(|number| number * number)));
        let stopped = in_parallel(50, 4, &cancel, &|indexes| {
            indexes.inspect(|_| cancel.cancel()).map(|index| (index, Ok(0))).collect()
        });
        assert!(stopped.is_err());
    }
}
