//! The steps that a run leaves out.

use std::collections::BTreeSet;

use tutti_model::{Cancel, Problem, Step, TableName, names};
use tutti_steps::Streams;

use crate::Purpose;
use crate::setup::Setup;

pub struct Selection {
    pub skipped: BTreeSet<usize>,
    /// Those of them that are part of a change to another system.
    pub outside: BTreeSet<usize>,
    /// The call has left steps out, so the run saves no watermark.
    pub is_partial: bool,
}

impl Setup<'_> {
    /// Refuses if the steps that are to run are invalid. Also gives the tables that they write.
    pub fn select(&self, cancel: &Cancel) -> Result<(Selection, Vec<TableName>), Vec<Problem>> {
        let last = self.options.up_to.as_ref().map(|last| self.job.position(last)).transpose()?;
        let wanted = last.map(|last| self.graph.up_to(last));
        let mut analysis = self.analyze(wanted.as_ref().unwrap_or(&self.graph.order), Purpose::Running, cancel);
        let outside = if self.options.skips_outside { self.changing_outside() } else { Default::default() };
        let (mut skipped, is_partial) =
            (self.with_idle(&self.without_rows() | &outside), last.is_some() || !outside.is_empty());
        if let Some(wanted) = wanted.map(BTreeSet::from_iter) {
            skipped.extend(self.order_without(&wanted));
            // The rest of the job may be half built.
            let is_left_out = |id: &String| {
                self.job.position(id).is_ok_and(|index| self.graph.order.contains(&index) && !wanted.contains(&index))
            };
            analysis.problems.retain(|problem| !problem.step.as_ref().is_some_and(is_left_out));
        }
        analysis.refuse_invalid()?;
        Ok((Selection { skipped, outside, is_partial }, analysis.written))
    }

    /// The steps for which this holds, and all that need their rows.
    pub fn with_readers(&self, holds: impl Fn(usize, &Step) -> bool) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        for &index in &self.graph.order {
            if holds(index, &self.job.steps[index])
                || self.graph.inputs[index].iter().any(|input| found.contains(input))
            {
                found.insert(index);
            }
        }
        found
    }

    /// A disabled step with one input passes that on. Any other has no rows to give.
    pub fn without_rows(&self) -> BTreeSet<usize> {
        self.with_readers(|_, step| step.disabled && step.from.len() != 1)
    }

    /// Those that would change another system than the job's platform, and all that need their rows.
    fn changing_outside(&self) -> BTreeSet<usize> {
        let is_own = |name: &str| {
            self.variables
                .expand_plain(name)
                .is_ok_and(|name| names::same_ignoring_case(&name, &self.link.connection.name))
        };
        let changes_other =
            |index: usize| self.conduct[index].changes.iter().any(|name| !name.is_empty() && !is_own(name));
        // There is no telling what a shell script reaches.
        self.with_readers(|index, step| changes_other(index) || (step.runs_program() && !step.disabled))
    }

    pub fn order_without(&self, skipped: &BTreeSet<usize>) -> Vec<usize> {
        self.graph.order.iter().copied().filter(|index| !skipped.contains(index)).collect()
    }

    /// Adds the sources and the disabled steps that would work for nobody.
    pub fn with_idle(&self, mut skipped: BTreeSet<usize>) -> BTreeSet<usize> {
        for &index in self.graph.order.iter().rev() {
            let (readers, is_disabled) = (self.readers(index).collect::<Vec<_>>(), self.job.steps[index].disabled);
            let only_serves = is_disabled || (self.streams(index) == Streams::Gives && !readers.is_empty());
            if only_serves && readers.iter().all(|reader| skipped.contains(reader)) {
                skipped.insert(index);
            }
        }
        skipped
    }
}
