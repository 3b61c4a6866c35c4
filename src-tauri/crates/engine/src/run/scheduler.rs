//! Starting each task once its arrows allow, and so many at a time. It knows nothing of what tasks do.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use tutti_model::flow::{Gate, Lane, Path};
use tutti_model::{Cancel, Problem};

use crate::threads;

/// With no `max_parallel`. A task on data holds a connection, and its platform spreads it over its cores anyway.
const DATA_TASKS: usize = 8;
const SCRIPTS: usize = 32;

pub type Outcome = Result<Option<u64>, Problem>;

pub struct Node {
    /// The arrows into it, each with its source.
    pub needs: Vec<(usize, Path)>,
    pub gate: Gate,
    pub lane: Lane,
    /// It is a Switch whose failure path makes up for nothing.
    pub fails_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskStatus {
    Succeeded,
    Failed,
    Cancelled,
    /// Skipped because of a failure or a cancel.
    Blocked,
    /// Skipped because a Switch or a Branch took its other path.
    Bypassed,
}

pub trait Executor: Sync {
    fn start(&self, task: usize);

    fn work(&self, task: usize) -> Outcome;

    fn end(&self, task: usize, status: TaskStatus, outcome: Outcome);
    /// That of a Branch which has succeeded.
    fn answer(&self, _task: usize) -> Option<bool> {
        None
    }

    /// Something is running, but nothing that works on data.
    fn idle(&self);
}

pub struct RunResult {
    pub statuses: Vec<TaskStatus>,
    /// The tasks before a Switch whose failure path has been followed.
    pub is_recovered: Vec<bool>,
}

impl RunResult {
    pub fn has_succeeded(&self, was_cancelled: bool) -> bool {
        let is_fine = |(status, is_recovered): (&TaskStatus, &bool)| match status {
            TaskStatus::Failed => *is_recovered,
            TaskStatus::Cancelled => false,
            TaskStatus::Blocked => !was_cancelled,
            TaskStatus::Succeeded | TaskStatus::Bypassed => true,
        };
        self.statuses.iter().zip(&self.is_recovered).all(is_fine)
    }
}

/// What has become of the tasks so far.
struct SchedulerState<'a> {
    nodes: &'a [Node],
    followers: Vec<Vec<(usize, Path)>>,
    waiting: Vec<usize>,
    statuses: Vec<Option<TaskStatus>>,
    /// A failure upstream, or its own, that no Switch has taken on.
    has_open_failure: Vec<bool>,
    /// It is a Switch that has sent the work down its failure path.
    took_failure_path: Vec<bool>,
    answers: Vec<Option<bool>>,
    /// Those whose arrows have all settled.
    due: Vec<usize>,
}

impl<'a> SchedulerState<'a> {
    fn new(nodes: &'a [Node]) -> SchedulerState<'a> {
        let (count, mut followers) = (nodes.len(), vec![Vec::new(); nodes.len()]);
        for (task, node) in nodes.iter().enumerate() {
            node.needs.iter().for_each(|&(need, path)| followers[need].push((task, path)));
        }
        let waiting: Vec<usize> = nodes.iter().map(|node| node.needs.len()).collect();
        let due = (0..count).rev().filter(|&task| waiting[task] == 0).collect();
        SchedulerState {
            nodes,
            followers,
            waiting,
            statuses: vec![None; count],
            has_open_failure: vec![false; count],
            took_failure_path: vec![false; count],
            answers: vec![None; count],
            due,
        }
    }

    fn arrow(&self, (source, path): (usize, Path)) -> TaskStatus {
        match (self.statuses[source], path) {
            (Some(TaskStatus::Succeeded), Path::Success) if self.took_failure_path[source] => TaskStatus::Bypassed,
            (Some(TaskStatus::Succeeded), Path::Success) if self.has_open_failure[source] => TaskStatus::Blocked,
            (Some(TaskStatus::Succeeded), Path::Failure) if !self.took_failure_path[source] => TaskStatus::Bypassed,
            (Some(TaskStatus::Succeeded), Path::Answer(own)) if self.answers[source] != Some(own) => {
                TaskStatus::Bypassed
            }
            (Some(TaskStatus::Bypassed), Path::Implied) => TaskStatus::Succeeded,
            (Some(status @ (TaskStatus::Succeeded | TaskStatus::Bypassed)), _) => status,
            _ => TaskStatus::Blocked,
        }
    }

    /// Why a task that is due must not run, if it must not.
    fn refusal(&self, task: usize) -> Option<TaskStatus> {
        let Node { needs, gate, .. } = &self.nodes[task];
        let count = |status| needs.iter().filter(|&&need| self.arrow(need) == status).count();
        match (gate, count(TaskStatus::Blocked), count(TaskStatus::Bypassed)) {
            (Gate::All | Gate::Any, 1.., _) => Some(TaskStatus::Blocked),
            (Gate::All, _, 1..) => Some(TaskStatus::Bypassed),
            (_, _, bypassed @ 1..) if bypassed == needs.len() => Some(TaskStatus::Bypassed),
            _ => None,
        }
    }

    fn settle(&mut self, task: usize, status: TaskStatus) {
        let has_failure = self.nodes[task].needs.iter().any(|&(need, _)| self.has_open_failure[need]);
        let has_failure_path = self.followers[task].iter().any(|(_, path)| *path != Path::Success);
        self.took_failure_path[task] =
            self.nodes[task].gate == Gate::Switch && status == TaskStatus::Succeeded && has_failure && has_failure_path;
        self.has_open_failure[task] = status == TaskStatus::Failed || (has_failure && !self.took_failure_path[task]);
        self.statuses[task] = Some(status);
        for &(follower, _) in self.followers[task].iter().rev() {
            self.waiting[follower] -= 1;
            self.due.extend((self.waiting[follower] == 0).then_some(follower));
        }
    }

    /// A step of the failure path that has failed counts as a failure of its own.
    fn result(self) -> RunResult {
        let statuses: Vec<TaskStatus> =
            self.statuses.iter().map(|status| status.unwrap_or(TaskStatus::Blocked)).collect();
        let has_run = |&(task, path): &(usize, Path)| {
            path == Path::Success || matches!(statuses[task], TaskStatus::Succeeded | TaskStatus::Failed)
        };
        let switches = (0..statuses.len()).filter(|&task| {
            self.took_failure_path[task] && !self.nodes[task].fails_run && self.followers[task].iter().all(has_run)
        });
        RunResult { is_recovered: upstream(self.nodes, switches), statuses }
    }
}

/// Marks all that these tasks come after.
pub fn upstream(nodes: &[Node], tasks: impl Iterator<Item = usize>) -> Vec<bool> {
    let (mut is_found, mut next) = (vec![false; nodes.len()], Vec::from_iter(tasks));
    while let Some(task) = next.pop() {
        next.extend(
            nodes[task].needs.iter().map(|need| need.0).filter(|&need| !std::mem::replace(&mut is_found[need], true)),
        );
    }
    is_found
}

/// When a task fails, what needs it is skipped and the other branches go on. The arrows must form no cycle.
pub fn run(nodes: &[Node], most_at_once: Option<usize>, cancel: &Cancel, executor: &impl Executor) -> RunResult {
    let (mut state, (finished, outcomes)) = (SchedulerState::new(nodes), mpsc::channel::<(usize, Outcome)>());
    let pool = |task: usize| match nodes[task].lane {
        Lane::Script if most_at_once.is_none() => 1,
        Lane::Data | Lane::Script => 0,
        Lane::Waiting | Lane::Instant => 2,
    };
    let (limits, mut queues) =
        ([most_at_once.unwrap_or(DATA_TASKS), SCRIPTS, usize::MAX], <[BTreeSet<usize>; 3]>::default());
    let (mut running, mut on_data) = ([0; 3], 0);
    let work =
        |task| catch_unwind(AssertUnwindSafe(|| executor.work(task))).unwrap_or_else(|panic| Err(threads::bug(panic)));
    std::thread::scope(|scope| {
        loop {
            while let Some(task) = state.due.pop() {
                match state.refusal(task) {
                    Some(status) => {
                        executor.end(task, status, Ok(None));
                        state.settle(task, status);
                    }
                    None => drop(queues[pool(task)].insert(task)),
                }
            }
            let has_room = |pool: &usize| running[*pool] < limits[*pool] && !cancel.is_cancelled();
            let next = (0..3).filter(has_room).find_map(|pool| queues[pool].pop_first());
            let (task, outcome) = match next {
                Some(task) => {
                    let lane = nodes[task].lane;
                    (running[pool(task)], on_data) =
                        (running[pool(task)] + 1, on_data + usize::from(lane == Lane::Data));
                    executor.start(task);
                    if lane == Lane::Instant {
                        (task, work(task))
                    } else {
                        if on_data == 0 {
                            executor.idle();
                        }
                        let finished = finished.clone();
                        match threads::thread().spawn_scoped(scope, move || drop(finished.send((task, work(task))))) {
                            Ok(_) => continue,
                            Err(error) => (task, Err(threads::no_thread(error))),
                        }
                    }
                }
                None if running == [0; 3] => break,
                None => {
                    if on_data == 0 {
                        executor.idle();
                    }
                    let Ok(ended) = outcomes.recv() else { break };
                    ended
                }
            };
            (running[pool(task)], on_data) =
                (running[pool(task)] - 1, on_data - usize::from(nodes[task].lane == Lane::Data));
            let status = match &outcome {
                Ok(_) => TaskStatus::Succeeded,
                Err(problem) if cancel.is_cancelled() && !problem.is_in_doubt => TaskStatus::Cancelled,
                Err(_) => TaskStatus::Failed,
            };
            state.answers[task] = executor.answer(task);
            executor.end(task, status, outcome);
            state.settle(task, status);
        }
    });
    (0..nodes.len())
        .filter(|&task| state.statuses[task].is_none())
        .for_each(|task| executor.end(task, TaskStatus::Blocked, Ok(None)));
    state.result()
}
