//! What an earlier run has finished, and what that leaves to do.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use tutti_model::flow::Path;
use tutti_model::{Problem, names};
use tutti_store::Checkpoint;

use super::identity::{Identity, may_name};
use super::scheduler::{Node, upstream};
use crate::exec::state::outputs::TaskOutputs;
use crate::exec::write::temporary::changed_tables;
use crate::plan::Plan;
use crate::plan::tasks::Task;

#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub step: String,
    pub stamp: String,
    pub rows: Option<u64>,
    #[serde(rename = "gains")]
    pub outputs: TaskOutputs,
}

pub enum Todo {
    Perform,
    /// It is finished, but its rows are needed again. Nothing is written.
    Recompute(Finished),
    Restore(Finished),
    /// It failed, and a Switch's failure path has made up for that.
    StayFailed,
}

pub struct Resume<'a> {
    pub plan: &'a Plan<'a>,
    pub tasks: &'a [Task],
    pub nodes: &'a [Node],
    pub identities: &'a HashMap<usize, Identity>,
    /// The earlier run has recovered, so its failed steps are all that is left to do.
    pub tries_again: bool,
}

impl Resume<'_> {
    /// What each task has to do, and the finished steps that an edit makes run again.
    pub fn plan(&self, root: &Checkpoint) -> Result<(Vec<Todo>, Vec<String>), Problem> {
        let store = &self.plan.project.store;
        let current: HashSet<&str> =
            self.identities.values().map(|identity| identity.checkpoint.path.as_str()).collect();
        let mut stale: Vec<Checkpoint> = store.checkpoints_under(root)?.iter().map(|name| root.under(name)).collect();
        stale.retain(|checkpoint| !current.contains(checkpoint.path.as_str()));
        let mut edited = Vec::new();
        for checkpoint in &stale {
            edited.extend(store.checkpoint::<Finished>(checkpoint)?.map(|finished| finished.step));
        }
        edited.retain(|id| self.plan.job.position(id).is_ok());
        let mut todos = Vec::new();
        for task in self.tasks {
            let Identity { checkpoint, stamp } = &self.identities[&task.owner()];
            let finished = store.checkpoint::<Finished>(checkpoint)?.filter(|finished| finished.stamp == *stamp);
            let finished = finished.filter(|finished| !self.tries_again || finished.outputs.recovered.is_none());
            todos.push(finished.map_or(Todo::Perform, Todo::Restore));
        }
        if !self.tries_again {
            self.keep_recovered_failures(&mut todos);
        }
        stale.extend(self.bring_back_rows(&mut todos)?);
        store.forget_checkpoints(&stale).map(|()| (todos, edited))
    }

    fn keep_recovered_failures(&self, todos: &mut [Todo]) {
        let mut followers = vec![Vec::new(); self.nodes.len()];
        for (task, node) in self.nodes.iter().enumerate() {
            node.needs.iter().for_each(|&(need, path)| followers[need].push((task, path)));
        }
        let reached = |switch: usize, by_failure: bool| {
            let firsts = followers[switch].iter().filter(|(_, path)| (*path == Path::Failure) == by_failure);
            let (mut found, mut next) = (HashSet::new(), Vec::from_iter(firsts.map(|first| first.0)));
            while let Some(task) = next.pop() {
                next.extend(
                    found.insert(task).then_some(&followers[task]).into_iter().flatten().map(|follower| follower.0),
                );
            }
            found
        };
        let is_finished = |task: &usize| matches!(todos[*task], Todo::Restore(_));
        let has_recovered = |&switch: &usize| {
            !self.nodes[switch].fails_run
                && followers[switch].iter().any(|(task, path)| *path == Path::Failure && is_finished(task))
                && (&reached(switch, true) - &reached(switch, false)).iter().all(is_finished)
        };
        let is_behind = upstream(self.nodes, (0..self.nodes.len()).filter(has_recovered));
        for (todo, _) in
            todos.iter_mut().zip(is_behind).filter(|(todo, is_behind)| *is_behind && matches!(todo, Todo::Perform))
        {
            *todo = Todo::StayFailed;
        }
    }

    /// Work tables and temporary tables went with the earlier run. Gives the checkpoints that no longer hold.
    fn bring_back_rows(&self, todos: &mut [Todo]) -> Result<Vec<Checkpoint>, Problem> {
        let (steps, mut undone) = (&self.plan.job.steps, Vec::new());
        let (mut is_read, mut named) = (vec![false; steps.len()], Vec::new());
        for (position, task) in self.tasks.iter().enumerate().rev() {
            let is_needed = is_read[task.owner()];
            todos[position] = match std::mem::replace(&mut todos[position], Todo::Perform) {
                Todo::Restore(Finished { outputs: TaskOutputs { temporary: Some(table), .. }, .. })
                    if is_needed || named.iter().any(|step| may_name(self.plan, *step, &table)) =>
                {
                    self.refuse_changed(todos, &table)?;
                    undone.push(self.identities[&task.owner()].checkpoint.clone());
                    Todo::Perform
                }
                Todo::Restore(finished) if is_needed => Todo::Recompute(finished),
                todo => todo,
            };
            let has_own_rows =
                |outputs: &TaskOutputs| outputs.table.is_some() || self.plan.lists(task.owner()).are_its_rows();
            if matches!(&todos[position], Todo::Perform)
                || matches!(&todos[position], Todo::Recompute(finished) if !has_own_rows(&finished.outputs))
            {
                task.steps
                    .iter()
                    .filter(|&&step| !self.plan.lists(step).takes())
                    .flat_map(|&step| &self.plan.graph.inputs[step])
                    .for_each(|&input| is_read[input] = true);
                named.extend(task.steps.iter().copied());
            }
        }
        Ok(undone)
    }

    /// What a script has done to the table is lost, unless the script runs again from its top.
    fn refuse_changed(&self, todos: &[Todo], table: &str) -> Result<(), Problem> {
        for (step, todo) in self.tasks.iter().map(Task::owner).zip(todos) {
            let (scheduling, at) = (&self.plan.scheduling[step], changed_tables(&self.identities[&step].checkpoint));
            let is_repeated = matches!(todo, Todo::Perform) && !scheduling.has_pieces;
            if scheduling.runs_scripts
                && !is_repeated
                && self
                    .plan
                    .project
                    .store
                    .checkpoint::<Vec<String>>(&at)?
                    .is_some_and(|changed| changed.iter().any(|name| name == table))
            {
                let cause = format!(
                    "It may have changed the temporary table {}, which ended with the earlier run.",
                    names::show(table)
                );
                let cure = "Run the job from its start, or set construct to create to keep that table.";
                return Err(Problem::error(cause).cure(cure).in_step(self.plan.id(step)));
            }
        }
        Ok(())
    }
}
