//! The arrows between a job's steps. Steps are known by their position in the job.

use std::collections::{HashMap, HashSet};

use petgraph::Direction;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed, Walker};

use crate::{Job, Problem, Step, names};

#[derive(Clone)]
pub struct Graph {
    arrows: DiGraph<(), ()>,
    /// The steps whose rows each step takes, in order.
    pub inputs: Vec<Vec<usize>>,
    /// The steps that each step waits for without taking their rows.
    pub after: Vec<Vec<usize>>,
    /// Those of them that no arrow is drawn from, each with the step that waits.
    implied: HashSet<(usize, usize)>,
    /// Every step that is not in a cycle, each after those that it depends on.
    pub order: Vec<usize>,
    pub problems: Vec<Problem>,
}

fn open_input(setting: &str, input: &str) -> Problem {
    let id = names::show(Step::alias_of(input));
    let problem = match setting {
        "from" => Problem::error(format!("The input that came from {id} is not connected.")),
        _ => Problem::error(format!("The step has waited for {id}, and that arrow is gone.")),
    };
    problem.cure("Draw an arrow into this step.")
}

impl Graph {
    pub fn new(job: &Job) -> Graph {
        let mut problems: Vec<Problem> = Job::check_size(job.steps.len()).err().into_iter().collect();
        let mut positions = HashMap::new();
        let mut arrows = DiGraph::new();
        for (index, step) in job.steps.iter().enumerate() {
            arrows.add_node(());
            problems.extend(Step::check_id(&step.id).err().map(|problem| problem.in_step(&step.id)));
            if positions.insert(step.id.as_str(), index).is_some() {
                problems.push(Problem::error("Two steps have this id.").cure("Rename one.").in_step(&step.id));
            }
        }
        let mut resolve = |index: usize, setting: &str, ids: &[String]| {
            let (mut sources, mut seen) = (Vec::new(), HashSet::new());
            for id in ids {
                let problem = match positions.get(id.as_str()) {
                    Some(&source) if seen.insert(source) => {
                        arrows.add_edge(NodeIndex::new(source), NodeIndex::new(index), ());
                        sources.push(source);
                        continue;
                    }
                    Some(_) => Problem::error(format!("{} is listed twice.", names::show(id)))
                        .cure("To use its rows twice, pass one copy through another step."),
                    None if Step::is_open(id) => open_input(setting, id),
                    // Suggestions search every step, so only the first few problems get one.
                    None if problems.len() < 100 => job.position(id).err().unwrap_or_else(|| Problem::error(id)),
                    None => Problem::error(format!("The job has no step {}.", names::show(id))),
                };
                problems.push(problem.in_step(&job.steps[index].id).at(setting));
            }
            sources
        };
        let (inputs, after) = (job.steps.iter().enumerate())
            .map(|(index, step)| (resolve(index, "from", &step.from), resolve(index, "after", &step.after)))
            .unzip();
        let mut graph = Graph { arrows, inputs, after, implied: HashSet::new(), order: Vec::new(), problems };
        graph.sort(job);
        graph
    }

    /// Has one step wait for another. The order holds again after [`Graph::sort`].
    pub fn imply(&mut self, earlier: usize, later: usize) {
        self.arrows.add_edge(NodeIndex::new(earlier), NodeIndex::new(later), ());
        self.after[later].push(earlier);
        self.implied.insert((earlier, later));
    }

    pub fn is_implied(&self, earlier: usize, later: usize) -> bool {
        self.implied.contains(&(earlier, later))
    }

    pub fn sort(&mut self, job: &Job) {
        self.order.clear();
        let mut placed = vec![false; job.steps.len()];
        for group in kosaraju_scc(&self.arrows) {
            if group.len() > 1 || self.arrows.contains_edge(group[0], group[0]) {
                group.iter().for_each(|node| placed[node.index()] = true);
                self.problems.push(self.cycle_problem(job, &group));
            }
        }
        // Depth first from each step in turn, so that the order follows the file wherever it can.
        for root in 0..job.steps.len() {
            let mut stack = vec![(root, false)];
            while let Some((step, is_ready)) = stack.pop() {
                if is_ready {
                    self.order.push(step);
                } else if !std::mem::replace(&mut placed[step], true) {
                    stack.push((step, true));
                    stack
                        .extend(self.inputs[step].iter().chain(&self.after[step]).rev().map(|&source| (source, false)));
                }
            }
        }
    }

    fn cycle_problem(&self, job: &Job, group: &[NodeIndex]) -> Problem {
        let members: HashSet<NodeIndex> = group.iter().copied().collect();
        let (mut path, mut visited) = (Vec::new(), HashMap::new());
        let mut node = group.iter().copied().min().unwrap_or_default();
        while !visited.contains_key(&node) {
            visited.insert(node, path.len());
            path.push(job.steps[node.index()].id.as_str());
            node = self.arrows.neighbors(node).find(|next| members.contains(next)).unwrap_or(node);
        }
        let cycle = &path[visited[&node]..];
        Problem::error(format!("The arrows form a cycle: {} → {}.", cycle.join(" → "), cycle[0]))
            .cure("Remove one of them.")
            .in_step(cycle[0])
            .at("from")
    }

    /// The steps that have an arrow of either kind from this one.
    pub fn followers(&self, step: usize) -> impl Iterator<Item = usize> {
        self.arrows.neighbors_directed(NodeIndex::new(step), Direction::Outgoing).map(NodeIndex::index)
    }

    /// These steps and all that come after them.
    pub fn downstream(&self, steps: &[usize]) -> HashSet<usize> {
        let reached =
            |&step: &usize| Dfs::new(&self.arrows, NodeIndex::new(step)).iter(&self.arrows).map(NodeIndex::index);
        steps.iter().flat_map(reached).collect()
    }

    /// This step and all that come before it by arrows of either kind, in order.
    pub fn up_to(&self, step: usize) -> Vec<usize> {
        let reversed = Reversed(&self.arrows);
        let found: HashSet<usize> =
            Dfs::new(reversed, NodeIndex::new(step)).iter(reversed).map(NodeIndex::index).collect();
        self.order.iter().copied().filter(|index| found.contains(index)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(steps: &str) -> Graph {
        Graph::new(&Job::from_yaml(&format!("steps: {steps}"), "j").unwrap())
    }

    #[test]
    fn steps_come_after_their_sources() {
        let graph = graph("[{id: c, from: [a], after: [b]}, {id: b, from: [a]}, {id: a}, {id: d}]");
        assert_eq!(graph.order, [2, 1, 0, 3]);
        assert_eq!(graph.up_to(1), [2, 1]);
    }

    #[test]
    fn a_cycle_is_shown_and_the_rest_is_ordered() {
        let graph = graph("[{id: a, from: [b]}, {id: b, after: [a]}, {id: c, from: [b]}]");
        assert_eq!(graph.problems[0].cause, "The arrows form a cycle: a → b → a.");
        assert_eq!(graph.order, [2]);
    }
}
