//! Starting each task once its arrows allow, and so many at a time. It knows nothing of what tasks do.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use tutti_model::flow::{Gate, Lane, Path};
use tutti_model::{Cancel, Problem};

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
pub enum Fate {
    Succeeded,
    Failed,
    Cancelled,
    /// Skipped because of a failure or a cancel.
    Blocked,
    /// Skipped because a Switch took its other path.
    Bypassed,
}

pub trait Crew: Sync {
    fn start(&self, task: usize);

    fn work(&self, task: usize) -> Outcome;

    fn end(&self, task: usize, fate: Fate, outcome: Outcome);

    /// Something is running, but nothing that works on data.
    fn idle(&self);
}

pub struct Verdict {
    pub fates: Vec<Fate>,
    /// The tasks before a Switch whose failure path has been followed.
    pub is_recovered: Vec<bool>,
}

impl Verdict {
    pub fn has_succeeded(&self, was_cancelled: bool) -> bool {
        let is_fine = |(fate, is_recovered): (&Fate, &bool)| match fate {
            Fate::Failed => *is_recovered,
            Fate::Cancelled => false,
            Fate::Blocked => !was_cancelled,
            Fate::Succeeded | Fate::Bypassed => true,
        };
        self.fates.iter().zip(&self.is_recovered).all(is_fine)
    }
}

/// What has become of the tasks so far.
struct Board<'a> {
    nodes: &'a [Node],
    followers: Vec<Vec<(usize, Path)>>,
    waiting: Vec<usize>,
    fates: Vec<Option<Fate>>,
    /// A failure upstream, or its own, that no Switch has taken on.
    is_troubled: Vec<bool>,
    /// It is a Switch that has sent the work down its failure path.
    has_turned: Vec<bool>,
    /// Those whose arrows have all settled.
    due: Vec<usize>,
}

impl<'a> Board<'a> {
    fn new(nodes: &'a [Node]) -> Board<'a> {
        let (count, mut followers) = (nodes.len(), vec![Vec::new(); nodes.len()]);
        for (task, node) in nodes.iter().enumerate() {
            node.needs.iter().for_each(|&(need, path)| followers[need].push((task, path)));
        }
        let waiting: Vec<usize> = nodes.iter().map(|node| node.needs.len()).collect();
        let due = (0..count).rev().filter(|&task| waiting[task] == 0).collect();
        Board {
            nodes,
            followers,
            waiting,
            fates: vec![None; count],
            is_troubled: vec![false; count],
            has_turned: vec![false; count],
            due,
        }
    }

    fn arrow(&self, (source, path): (usize, Path)) -> Fate {
        match (self.fates[source], path) {
            (Some(Fate::Succeeded), Path::Success) if self.has_turned[source] => Fate::Bypassed,
            (Some(Fate::Succeeded), Path::Success) if self.is_troubled[source] => Fate::Blocked,
            (Some(Fate::Succeeded), Path::Failure) if !self.has_turned[source] => Fate::Bypassed,
            (Some(Fate::Bypassed), Path::Implied) => Fate::Succeeded,
            (Some(fate @ (Fate::Succeeded | Fate::Bypassed)), _) => fate,
            _ => Fate::Blocked,
        }
    }

    /// Why a task that is due must not run, if it must not.
    fn refusal(&self, task: usize) -> Option<Fate> {
        let Node { needs, gate, .. } = &self.nodes[task];
        let count = |fate| needs.iter().filter(|&&need| self.arrow(need) == fate).count();
        match (gate, count(Fate::Blocked), count(Fate::Bypassed)) {
            (Gate::All | Gate::Any, 1.., _) => Some(Fate::Blocked),
            (Gate::All, _, 1..) => Some(Fate::Bypassed),
            (_, _, bypassed @ 1..) if bypassed == needs.len() => Some(Fate::Bypassed),
            _ => None,
        }
    }

    fn settle(&mut self, task: usize, fate: Fate) {
        let has_trouble = self.nodes[task].needs.iter().any(|&(need, _)| self.is_troubled[need]);
        let has_failure_path = self.followers[task].iter().any(|(_, path)| *path != Path::Success);
        self.has_turned[task] =
            self.nodes[task].gate == Gate::Switch && fate == Fate::Succeeded && has_trouble && has_failure_path;
        self.is_troubled[task] = fate == Fate::Failed || (has_trouble && !self.has_turned[task]);
        self.fates[task] = Some(fate);
        for &(follower, _) in self.followers[task].iter().rev() {
            self.waiting[follower] -= 1;
            self.due.extend((self.waiting[follower] == 0).then_some(follower));
        }
    }

    /// A step of the failure path that has failed counts as a failure of its own.
    fn verdict(self) -> Verdict {
        let fates: Vec<Fate> = self.fates.iter().map(|fate| fate.unwrap_or(Fate::Blocked)).collect();
        let has_run = |&(task, path): &(usize, Path)| {
            path == Path::Success || matches!(fates[task], Fate::Succeeded | Fate::Failed)
        };
        let switches = (0..fates.len()).filter(|&task| {
            self.has_turned[task] && !self.nodes[task].fails_run && self.followers[task].iter().all(has_run)
        });
        Verdict { is_recovered: upstream(self.nodes, switches), fates }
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
pub fn run(nodes: &[Node], most_at_once: Option<usize>, cancel: &Cancel, crew: &impl Crew) -> Verdict {
    let (mut board, (finished, outcomes)) = (Board::new(nodes), mpsc::channel::<(usize, Outcome)>());
    let pool = |task: usize| match nodes[task].lane {
        Lane::Script if most_at_once.is_none() => 1,
        Lane::Data | Lane::Script => 0,
        Lane::Waiting | Lane::Instant => 2,
    };
    let (limits, mut queues) =
        ([most_at_once.unwrap_or(DATA_TASKS), SCRIPTS, usize::MAX], <[BTreeSet<usize>; 3]>::default());
    let (mut running, mut on_data) = ([0; 3], 0);
    let work = |task| catch_unwind(AssertUnwindSafe(|| crew.work(task))).unwrap_or_else(|panic| Err(crate::bug(panic)));
    std::thread::scope(|scope| {
        loop {
            while let Some(task) = board.due.pop() {
                match board.refusal(task) {
                    Some(fate) => {
                        crew.end(task, fate, Ok(None));
                        board.settle(task, fate);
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
                    crew.start(task);
                    if lane == Lane::Instant {
                        (task, work(task))
                    } else {
                        if on_data == 0 {
                            crew.idle();
                        }
                        let finished = finished.clone();
                        match crate::thread().spawn_scoped(scope, move || drop(finished.send((task, work(task))))) {
                            Ok(_) => continue,
                            Err(error) => (task, Err(crate::no_thread(error))),
                        }
                    }
                }
                None if running == [0; 3] => break,
                None => {
                    if on_data == 0 {
                        crew.idle();
                    }
                    let Ok(ended) = outcomes.recv() else { break };
                    ended
                }
            };
            (running[pool(task)], on_data) =
                (running[pool(task)] - 1, on_data - usize::from(nodes[task].lane == Lane::Data));
            let fate = match &outcome {
                Ok(_) => Fate::Succeeded,
                Err(problem) if cancel.is_cancelled() && !problem.is_in_doubt => Fate::Cancelled,
                Err(_) => Fate::Failed,
            };
            crew.end(task, fate, outcome);
            board.settle(task, fate);
        }
    });
    (0..nodes.len())
        .filter(|&task| board.fates[task].is_none())
        .for_each(|task| crew.end(task, Fate::Blocked, Ok(None)));
    board.verdict()
}
