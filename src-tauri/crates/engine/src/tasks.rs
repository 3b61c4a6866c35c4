//! Steps grouped into tasks. A task is one step that has to run, with the relations that it alone pulls.

use std::collections::BTreeSet;

use tutti_steps::registry;

use crate::setup::Setup;

#[derive(Debug, Default)]
pub struct Task {
    /// In order. The last is the one that the task is for.
    pub steps: Vec<usize>,
    /// The tasks that must succeed first.
    pub needs: BTreeSet<usize>,
    /// Other tasks read its rows.
    pub is_read: bool,
    /// Its rows must be as they were when it ran, because a step waits for it.
    pub is_awaited: bool,
}

impl Task {
    pub fn owner(&self) -> usize {
        self.steps[self.steps.len() - 1]
    }
}

/// Groups these steps, which must be in order. Each task comes after those that it needs.
pub fn plan(setup: &Setup, steps: &[usize]) -> Vec<Task> {
    let (graph, count) = (&setup.graph, setup.job.steps.len());
    let (mut readers, mut is_awaited) = (vec![Vec::new(); count], vec![false; count]);
    for &step in steps {
        graph.inputs[step].iter().for_each(|&input| readers[input].push(step));
        graph.after[step].iter().for_each(|&earlier| is_awaited[earlier] = true);
    }
    let (mut tasks, mut task_of): (Vec<Task>, Vec<Option<usize>>) = (Vec::new(), vec![None; count]);
    for &index in steps.iter().rev() {
        let step = &setup.job.steps[index];
        let pulling: BTreeSet<usize> = readers[index].iter().filter_map(|&reader| task_of[reader]).collect();
        let stands_alone = is_awaited[index]
            || step.retries.is_some()
            || step.timeout.is_some()
            || registry::find(&step.step_type).is_ok_and(|entry| entry.has_effect(step));
        let has_room = |task: &usize| tasks[*task].steps.len() < setup.dialect().features().most_fused_steps;
        let task = pulling
            .first()
            .copied()
            .filter(|task| pulling.len() == 1 && !stands_alone && has_room(task))
            .unwrap_or_else(|| {
                tasks.push(Task { is_read: !pulling.is_empty(), is_awaited: is_awaited[index], ..Task::default() });
                tasks.len() - 1
            });
        tasks[task].steps.push(index);
        task_of[index] = Some(task);
    }
    // Built from the end, so everything is turned around.
    let last = tasks.len().saturating_sub(1);
    for (position, task) in tasks.iter_mut().enumerate() {
        task.steps.reverse();
        let earlier = task.steps.iter().flat_map(|&step| graph.inputs[step].iter().chain(&graph.after[step]));
        task.needs = earlier
            .filter_map(|&step| task_of[step])
            .filter(|other| *other != position)
            .map(|other| last - other)
            .collect();
    }
    tasks.reverse();
    tasks
}
