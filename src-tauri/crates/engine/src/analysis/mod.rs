//! Every step's columns and problems, also for a half-built job. Analysis is advice, and needs no network.

pub mod expression_preview;
pub mod lineage;
pub mod offline;
pub mod pass;
pub mod selection;

use std::collections::{HashMap, HashSet};

use tutti_connect::files::Extent;
use tutti_model::files::Detected;
use tutti_model::{Cancel, Job, Problem, Step, TableName, Variables};
use tutti_sql::{Relation, Source, TableKind};
use tutti_steps::{TableCopy, WriteTarget};

use self::offline::{Offline, SAMPLE_ROWS};
use self::pass::Pass;
use crate::plan::Plan;
use crate::plan::binding::Relations;
use crate::plan::implied_order::ImpliedArrow;
use crate::project::Project;
use crate::project::link::Link;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Called on every edit, so it looks only at the start of large files.
    Editing,
    /// An error that may come from seeing only part of a file is confirmed on the whole.
    Checking,
    /// The same, and stored metadata is not used: it may be stale, and the run sees the real thing.
    Running,
}

#[derive(Default)]
pub struct Analysis {
    pub outputs: Relations,
    pub problems: Vec<Problem>,
    pub implied: Vec<ImpliedArrow>,
    /// With those that its steps set.
    pub variables: Variables,
    /// The ids of the steps that have no rows to give because one is disabled, and of those that give a stream.
    pub skipped: HashSet<String>,
    pub streaming: HashSet<String>,
    /// By the id of each step that writes a table.
    pub write_targets: HashMap<String, WriteTarget>,
    /// By the id of each step that reads files.
    pub detected: HashMap<String, Vec<Detected>>,
    /// By the id of each step that copies whole tables.
    pub(crate) copies: HashMap<String, Vec<TableCopy>>,
    /// By step and column: what a source's own SQL computes it from.
    pub(crate) queried: HashMap<(String, String), Vec<lineage::Parent>>,
    /// The tables that the job writes.
    pub(crate) written: Vec<TableName>,
    pub(crate) is_row_by_row: bool,
    pub(crate) uses_tables: bool,
    pub(crate) has_sampled: bool,
}

impl Analysis {
    /// A step's inputs, in order.
    pub fn inputs(&self, step: &Step) -> Vec<Source> {
        let source = |id: &String| match Step::is_open(id) {
            true => Some(Relation::unknown().aliased(Step::alias_of(id))),
            false => Some(self.outputs.get(id)?.aliased(id)),
        };
        step.from.iter().filter_map(source).collect()
    }

    /// The errors in the job itself. Those that lie outside it are left for the run to meet, at their step.
    pub(crate) fn refuse_invalid(&self) -> Result<(), Vec<Problem>> {
        let is_invalid = self.problems.iter().any(|problem| problem.is_error() && !problem.outside);
        if is_invalid {
            Err(self.problems.iter().filter(|problem| problem.is_error()).cloned().collect())
        } else {
            Ok(())
        }
    }
}

/// Analyses these steps, which must be in order.
pub fn analyze_steps(plan: &Plan, steps: &[usize], purpose: Purpose, cancel: &Cancel) -> Analysis {
    let pass = |extent| analyze_with(plan, steps, &Offline::new(plan, extent, purpose != Purpose::Running, cancel));
    let sampled = pass(Extent::AtLeast(SAMPLE_ROWS));
    let is_doubtful = purpose != Purpose::Editing
        && sampled.has_sampled
        && sampled.refuse_invalid().is_err()
        && !plan.problems.iter().any(Problem::is_error);
    if is_doubtful { pass(Extent::Whole) } else { sampled }
}

pub fn analyze_with(plan: &Plan, steps: &[usize], catalog: &Offline) -> Analysis {
    let mut pass = Pass::new(plan, catalog);
    steps.iter().for_each(|&index| pass.advance(index));
    pass.finish(steps)
}

/// Analyses what feeds one step, and refuses if that is invalid. Gives the steps too.
pub fn analyze_up_to(plan: &Plan, step: &str, cancel: &Cancel) -> Result<(Vec<usize>, Analysis), Vec<Problem>> {
    let index = plan.job.position(step)?;
    if plan.without_rows().contains(&index) {
        let problem = Problem::error("The step is disabled, or needs the rows of a step that is disabled.");
        return Err(problem.cure("Enable that step.").in_step(step).into());
    }
    let steps = plan.feeding(index);
    let mut analysis = analyze_steps(plan, &plan.graph.up_to(index), Purpose::Running, cancel);
    // The rest of the job may be half built. A step in a cycle is in no order, and must still be reported.
    let is_whole = steps.contains(&index)
        && steps.iter().all(|&index| plan.graph.inputs[index].iter().all(|input| steps.contains(input)));
    let concerns = |id: &String| !is_whole || steps.iter().any(|&index| plan.id(index) == id);
    analysis.problems.retain(|problem| problem.step.as_ref().is_none_or(concerns));
    analysis.refuse_invalid().map(|()| (steps, analysis))
}

pub fn analyze(project: &Project, job: &Job, purpose: Purpose) -> Result<Analysis, Problem> {
    let plan = Plan::new(project, job, &Default::default())?;
    let mut analysis = analyze_steps(&plan, &plan.graph.order, purpose, &Cancel::default());
    if !plan.catalogs.personal.is_empty() {
        analysis.problems.extend(lineage::Graph::new(job, &analysis).exposures(&plan.catalogs.personal));
    }
    Ok(analysis)
}

/// Keeps the built-in warehouse open while `work` looks at many jobs.
pub fn with_local_open<T>(project: &Project, work: impl FnOnce() -> T) -> T {
    let link = Link::new(project, tutti_model::LOCAL_CONNECTION).ok().filter(|link| !link.is_missing_file());
    link.iter().for_each(|link| drop(link.pin()));
    work()
}

/// The tables and views that a step of this job could name.
pub fn known_tables(project: &Project, job: &Job) -> Result<Vec<(TableName, TableKind)>, Problem> {
    let (plan, cancel) = (Plan::new(project, job, &Default::default())?, Cancel::default());
    Ok(Offline::for_editing(&plan, &cancel).known_tables())
}
