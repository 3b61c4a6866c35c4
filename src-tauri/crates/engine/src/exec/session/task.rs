//! Binding a task's steps one after the other, and doing its work.

use std::collections::HashMap;

use tutti_model::files::FileList;
use tutti_model::{Cancel, Column, Problem};
use tutti_sql::{Body, Relation};
use tutti_steps::{Done, Lifetime, Queries, StepLog, Streams};

use super::Session;
use crate::exec::backend::SessionParts;
use crate::exec::platform::diagnose::evaluation;
use crate::exec::preview::Preview;
use crate::exec::state::execution::Execution;
use crate::exec::state::outputs::TaskOutputs;
use crate::exec::state::unsaved::note_append;
use crate::exec::state::variables::with_defaults;
use crate::plan::binding::{BindInputs, Binding};
use crate::plan::tasks::Task;

/// The rows that a step has written or counted, if it has.
type Count = Option<u64>;

struct TaskRunner<'a> {
    session: &'a Session<'a>,
    task: &'a Task,
    /// By the id of each step that is not staged: how often its SQL reads stored rows.
    readings: HashMap<&'a str, usize>,
}

/// Gives the rows that the task wrote or counted.
pub fn perform(session: &Session, task: &Task) -> Result<Option<u64>, Problem> {
    let SessionParts { execution, log, step, .. } = session.parts;
    let (plan, mut runner, mut count) = (execution.plan, TaskRunner { session, task, readings: HashMap::new() }, None);
    step.variables.replace(execution.variables.current());
    step.is_read.set(task.is_read || session.policy.wants_every_output);
    // Only the last step can change a table, so those before it may see theirs as they are now.
    let reads = task.steps.iter().filter(|index| **index != task.owner()).filter_map(|index| plan.own_reads.get(index));
    session.services.catalog.expect(reads.flatten().cloned().collect());
    for &index in &task.steps {
        let is_shared = index == task.owner() && task.is_read && execution.is_run();
        log.enter(index);
        step.lifetime.set(if is_shared { Lifetime::Run } else { Lifetime::Step });
        let output;
        (output, count) = runner.advance(index).map_err(|problem| problem.in_step(plan.id(index)))?;
        execution.relations.set(plan.id(index), output);
    }
    Ok(count)
}

/// Brings back the rows of a task that an earlier run has finished with these outputs.
pub fn recompute(session: &Session, task: &Task, outputs: &TaskOutputs) -> Result<(), Problem> {
    let SessionParts { execution, log, step, .. } = session.parts;
    log.enter(task.owner());
    if let Some(list) = outputs.files.as_ref().filter(|_| execution.plan.lists(task.owner()).are_its_rows()) {
        step.lifetime.set(Lifetime::Run);
        return session.lister().rows_of(list).map(|rows| execution.relations.set(log.step(), rows));
    }
    let Some((name, keys)) = &outputs.table else {
        log.outputs().mark.clone_from(&outputs.mark);
        return perform(session, task).map(drop);
    };
    let table = session.services.catalog.table(name)?;
    if !table.exists() {
        return Err(Problem::error(format!("The table {name} is gone since the earlier run."))
            .cure("Run the job from its start."));
    }
    let rows = table.relation();
    let columns =
        rows.columns.iter().map(|column| Column { key: keys.contains(&column.name), ..column.clone() }).collect();
    execution.relations.set(log.step(), Relation { columns, ..rows });
    Ok(())
}

/// Sets the variables that these steps use, for a preview, in which queries run and scripts do not.
pub fn find_variables(
    execution: &Execution,
    preview: &Preview,
    steps: &[usize],
    cancel: &Cancel,
) -> Result<(), Problem> {
    let set = |step| {
        super::SessionSpec::new(execution, cancel)
            .open(preview, |session| perform(session, &Task { steps: vec![step], ..Task::default() }).map(drop))
    };
    execution.plan.setters(steps).into_iter().try_for_each(set)
}

impl TaskRunner<'_> {
    fn advance(&mut self, index: usize) -> Result<(Relation, Count), Problem> {
        let SessionParts { execution, log, cancel, step, queries, .. } = self.session.parts;
        cancel.check()?;
        let Some(Binding { mut bound, problems, write_target }) = self.bind(index)? else {
            return Ok((Relation::nothing(), Some(0)));
        };
        log.report_problems(problems)?;
        if let Some(effect) = bound.effect {
            execution
                .relations
                .watchers
                .lock()
                .extend(bound.after_write.filter(|_| execution.is_run()).map(|bind| (index, bind)));
            let done = self.do_effect(index, effect, bound.only_appends)?;
            if bound.finds_columns && self.session.policy.connects {
                let found = done.output.columns.get(bound.output.columns.len()..).unwrap_or_default();
                execution.plan.project.metadata().remember_found(&execution.plan.job.name, log.step(), found);
            }
            execution.relations.define(log.step(), &done.output);
            if write_target.is_some() && !matches!(done.output.body, Body::Step(_)) {
                self.after_write(index, &done.output);
            }
            return Ok((
                if step.is_read.get() { self.for_readers(done.output)? } else { done.output },
                Some(done.rows),
            ));
        }
        if let Some(stream) = bound.stream {
            let is_copied = !self.task.streaming.contains(&index);
            let copy = is_copied
                .then(|| self.session.services.sources.extract(&stream, 1, step.lifetime.get()))
                .transpose()?;
            execution.relations.streams.lock().insert(index, (stream, is_copied));
            match copy {
                Some(copy) if !copy.is_counted => bound.output = copy.rows,
                Some(copy) => return Ok((copy.rows, Some(copy.count))),
                None => return Ok((bound.output, None)),
            }
        }
        let output = queries.typed(bound.output)?;
        execution.relations.define(log.step(), &output);
        if index == self.task.owner() { self.keep(output) } else { Ok((self.fused(output)?, None)) }
    }

    /// `None` for a step that has no files to work on.
    fn bind(&self, index: usize) -> Result<Option<Binding>, Problem> {
        let (SessionParts { execution, log, step, checkpoints, .. }, connects) =
            (self.session.parts, self.session.policy.connects);
        let plan = execution.plan;
        let mut inputs = plan.inputs(index, |id| execution.relations.get(id));
        let files = execution.files.reaching(plan, index)?;
        if execution.files.starves(plan, index, files.as_deref(), &mut inputs) && connects {
            execution.files.set_idle(index);
            if plan.lists(index).gives() {
                execution.files.give(log, FileList::default());
            }
            if !checkpoints.is_replay {
                log.info("There are no files, so there is nothing to do.".into());
            }
            return Ok(None);
        }
        let stream =
            plan.graph.inputs[index].first().and_then(|input| execution.relations.streams.lock().get(input).cloned());
        let stream = stream.filter(|(_, is_copied)| plan.streams(index) == Streams::Takes || !is_copied);
        if connects {
            step.variables.replace(with_defaults(&plan.job.steps[index], &step.variables())?);
        }
        let given = BindInputs {
            inputs: &inputs,
            stream: stream.as_ref().map(|(stream, _)| stream),
            files: files.as_deref().filter(|list| !list.files.is_empty()),
            variables: &step.variables(),
            catalog: &*self.session.services.catalog,
        };
        step.staging.replace(plan.staging_for(index, BindInputs { inputs: &[], ..given }));
        Ok(Some(plan.bind(index, given)))
    }

    fn do_effect(&self, index: usize, effect: tutti_steps::Effect, only_appends: bool) -> Result<Done, Problem> {
        let SessionParts { execution, log, step, checkpoints, .. } = self.session.parts;
        let place = checkpoints.current().filter(|_| only_appends);
        let note = place.map(|place| note_append(execution.plan, index, &place)).transpose()?.flatten();
        let done = self.session.with_context(effect).inspect_err(|problem| {
            drop(note.filter(|_| !problem.is_in_doubt).map(|note| checkpoints.store.forget_checkpoints(&[note])))
        })?;
        let keys = done.output.columns.iter().filter(|column| column.key).map(|key| key.name.clone());
        let written = step.published.take().filter(|(_, content)| content.body == done.output.body);
        log.outputs().table = written.map(|(name, _)| (name, keys.collect()));
        Ok(done)
    }

    /// Shows a written table to the steps that its rows have passed. The write has taken effect, so nothing here fails it.
    fn after_write(&self, writer: usize, content: &Relation) {
        let SessionParts { execution: Execution { plan, relations, .. }, log, checkpoints, .. } = self.session.parts;
        if checkpoints.is_replay || relations.watchers.lock().is_empty() {
            return;
        }
        let mut next = plan.graph.inputs[writer].clone();
        while let Some(step) = next.pop() {
            let watcher = relations.watchers.lock().get(&step).cloned();
            if let Some(bind) = watcher {
                log.enter(step);
                let measured = match content.columns.is_empty() {
                    true => Err(Problem::error("It is on another connection.")),
                    false => self.session.bind_and_do(Some(content.clone()), &*bind),
                };
                measured
                    .err()
                    .into_iter()
                    .for_each(|problem| log.info(format!("The target cannot be measured. {}", problem.cause)));
            }
            if !relations.writers.lock().contains(&step) && plan.graph.inputs[step].len() == 1 {
                next.push(plan.graph.inputs[step][0]);
            }
        }
        log.enter(writer);
        relations.writers.lock().insert(writer);
    }

    /// Naming the rows after their step lets an error in them be traced to it.
    fn named(&self, rows: &Relation) -> Relation {
        let SessionParts { execution, log, .. } = self.session.parts;
        execution.relations.set(log.step(), rows.clone());
        rows.with_body(Body::Step(log.step().into()))
    }

    /// The rows of the step that the task is for, as later tasks are to read them.
    fn keep(&self, output: Relation) -> Result<(Relation, Count), Problem> {
        let (SessionParts { execution, queries, .. }, own_rows) = (self.session.parts, self.named(&output));
        if !self.task.is_read {
            // A run computes them all the same, so that their errors and their number show.
            let count = execution.is_run().then(|| queries.fetch(&evaluation(&own_rows, |_| true), 1)).transpose()?;
            return Ok((output, count.and_then(|rows| rows.count())));
        }
        if output.is_stored() && !execution.relations.may_change(&output) && !self.task.is_awaited {
            return Ok((output, None));
        }
        queries.stage(&own_rows, Lifetime::Run).map(|staged| (staged.rows, Some(staged.count)))
    }

    /// The rows of a step that runs in a later step's statement. A platform that computes a CTE again wherever it is
    /// read gets a work table where that would give other rows each time, or double the work with every step.
    fn fused(&mut self, rows: Relation) -> Result<Relation, Problem> {
        const MOST_READINGS: usize = 32;
        let SessionParts { log, connection, queries, .. } = self.session.parts;
        if !connection.dialect().features().repeats_ctes {
            return Ok(rows);
        }
        let readings = rows.readings(&|id| self.readings.get(id).copied().unwrap_or(1));
        if (readings > MOST_READINGS && readings > rows.readings(&|_| 2)) || rows.is_unstable() {
            return Ok(queries.stage(&self.named(&rows), Lifetime::Step)?.rows);
        }
        self.readings.insert(log.step(), readings);
        Ok(rows)
    }

    /// A step that passes its input on may lean on work tables that end with this session, before its readers start.
    fn for_readers(&self, rows: Relation) -> Result<Relation, Problem> {
        let SessionParts { execution, work_tables, queries, .. } = self.session.parts;
        let rows = queries.typed(rows)?;
        let would_go = execution.is_run()
            && !work_tables.is_empty()
            && !rows.columns.is_empty()
            && queries.render(&rows).is_ok_and(|query| work_tables.are_read_by(&query));
        if would_go { Ok(queries.stage(&rows, Lifetime::Run)?.rows) } else { Ok(rows) }
    }
}
