//! What analysis checks of the order of work: a Switch's paths, sub-jobs, and variables that are set on the way.

use std::collections::{HashMap, HashSet};

use tutti_model::flow::{Gate, Path};
use tutti_model::{Job, Problem, Step, limits, names};
use tutti_steps::references::{self, Reference};
use tutti_steps::registry;

use super::Plan;

pub fn cycle(path: &[String]) -> Problem {
    Problem::error(format!("The jobs run each other in a cycle: {}.", path.join(" → ")))
        .cure("Remove one of those steps.")
        .at("job")
}

/// Refuses to run `job` under these.
pub fn check_lineage(lineage: &[String], job: &str) -> Result<(), Problem> {
    if let Some(first) = lineage.iter().position(|above| names::same_ignoring_case(above, job)) {
        return Err(cycle(&[&lineage[first..], &[job.to_owned()]].concat()));
    }
    if lineage.len() >= limits::JOB_DEPTH {
        return Err(Problem::error(format!("Jobs nest deeper than the limit of {}.", limits::JOB_DEPTH)).at("job"));
    }
    Ok(())
}

impl Plan<'_> {
    /// When the arrow from one step to another is followed.
    pub fn path(&self, from: usize, to: usize) -> Path {
        let (scheduling, is_listed) = (&self.scheduling[from], |ids: &[String]| ids.iter().any(|id| id == self.id(to)));
        if let Some([then, otherwise]) = scheduling.branches.as_ref().filter(|_| !self.graph.is_implied(from, to)) {
            return if is_listed(then) && is_listed(otherwise) {
                Path::Always
            } else {
                Path::Answer(!is_listed(otherwise))
            };
        }
        match (scheduling.gate, is_listed(&scheduling.on_success), is_listed(&scheduling.on_failure)) {
            _ if self.graph.is_implied(from, to) => Path::Implied,
            (Gate::Switch, false, true) => Path::Failure,
            (Gate::Switch, _, false) => Path::Success,
            _ => Path::Always,
        }
    }

    fn check_paths(&self, index: usize) -> Vec<Problem> {
        let (scheduling, mut problems) = (&self.scheduling[index], Vec::new());
        let branches = ["then", "otherwise"].into_iter().zip(scheduling.branches.iter().flatten());
        for (setting, ids) in
            [("on_success", &scheduling.on_success), ("on_failure", &scheduling.on_failure)].into_iter().chain(branches)
        {
            for id in ids.iter().filter(|id| !self.graph.followers(index).any(|follower| self.id(follower) == *id)) {
                let apart =
                    Problem::error(format!("The step {} does not come directly after this one.", names::show(id)));
                problems.push(
                    self.job
                        .position(id)
                        .err()
                        .unwrap_or(apart.cure("Draw an arrow to it, or take it off the list."))
                        .at(setting),
                );
            }
        }
        if scheduling.gate == Gate::Switch && self.graph.after[index].is_empty() {
            problems
                .push(Problem::warning("Nothing comes before it, so it always takes the success path.").at("after"));
        }
        problems
    }

    /// Visits the stored jobs that a step runs, at any depth. A name that only a run can know is passed over.
    fn walk(&self, step: &Step, lineage: &mut Vec<String>, found: &mut Vec<Job>) -> Result<(), Problem> {
        let names = references::named(step, Reference::Job).filter(|name| !step.disabled && !name.contains('$'));
        for name in names {
            check_lineage(lineage, name)?;
            if found.iter().any(|job| names::same_ignoring_case(&job.name, name)) {
                continue;
            }
            let under = |problem: Problem| match &lineage[1..] {
                [] => problem,
                above => problem.about(format_args!("Job {}", above.join(" → "))),
            };
            let job = self.stored_job(name).map_err(under)?;
            lineage.push(job.name.clone());
            job.steps.iter().try_for_each(|step| self.walk(step, lineage, found))?;
            lineage.pop();
            found.push(job);
        }
        Ok(())
    }

    pub fn jobs_under(&self, step: &Step) -> Vec<Job> {
        let mut found = Vec::new();
        drop(self.walk(step, &mut vec![self.job.name.clone()], &mut found));
        found
    }

    /// The words that may be variables in a step's settings, and in those of the components that it uses.
    pub fn used_variables(&self, step: &Step) -> Vec<String> {
        let inner = if registry::is(step, "COMPONENT") { self.jobs_under(step) } else { Vec::new() };
        let steps = inner.iter().flat_map(|job| &job.steps).chain([step]);
        steps.flat_map(Step::possible_variables).map(str::to_owned).collect()
    }

    /// The steps before these that set a variable which they use, in order.
    pub fn setters(&self, steps: &[usize]) -> Vec<usize> {
        let Some(&last) = steps.last() else { return Vec::new() };
        let mut wanted: HashSet<String> =
            steps.iter().flat_map(|&step| self.used_variables(&self.job.steps[step])).collect();
        let mut found = self.graph.up_to(last);
        found.reverse();
        found.retain(|&step| {
            let is_wanted =
                step != last && self.scheduling[step].sets.as_deref().is_some_and(|name| wanted.contains(name));
            wanted.extend(is_wanted.then(|| self.used_variables(&self.job.steps[step])).into_iter().flatten());
            is_wanted
        });
        found.into_iter().rev().collect()
    }

    /// For steps that are in order.
    pub fn check_flow(&self, steps: &[usize]) -> Vec<Problem> {
        let (mut problems, mut sound_jobs, mut setters) = (Vec::new(), Vec::new(), HashMap::<&str, Vec<usize>>::new());
        for (index, scheduling) in self.scheduling.iter().enumerate() {
            scheduling.sets.iter().for_each(|name| setters.entry(name).or_default().push(index));
        }
        let mut after_setters = HashMap::new();
        for &index in steps.iter().filter(|&&index| !self.job.steps[index].disabled) {
            let (step, mut found) = (&self.job.steps[index], self.check_paths(index));
            // A component's step sees for itself.
            let walked = (!registry::is(step, "COMPONENT"))
                .then(|| self.walk(step, &mut vec![self.job.name.clone()], &mut sound_jobs));
            found.extend(walked.and_then(Result::err).map(|problem| problem.at("job")));
            let mut mentioned = self.used_variables(step);
            mentioned.sort_unstable();
            mentioned.dedup();
            for (name, setters) in mentioned.iter().filter_map(|name| setters.get_key_value(name.as_str())) {
                let is_near = |setter: &usize| *setter == index || self.graph.after[index].contains(setter);
                let is_ordered = self.variables.get(name).is_some()
                    || setters.iter().any(is_near)
                    || after_setters.entry(*name).or_insert_with(|| self.graph.downstream(setters)).contains(&index);
                found.extend((!is_ordered).then(|| {
                    let setter = names::show(self.id(setters[0]));
                    Problem::warning(format!("${name} is set by the step {setter}, which may not have run yet."))
                        .cure("Draw an arrow from that step.")
                        .at("after")
                }));
            }

            problems.extend(found.into_iter().map(|problem| problem.in_step(&step.id)));
        }
        problems
    }
}
