//! Keeping what the quality steps find, and measuring a table after its write.

use tutti_model::Problem;
use tutti_model::quality::Finding;
use tutti_sql::{Body, Relation};
use tutti_steps::Quality;

use super::Session;

/// Lines of drift in one log.
const TOLD_DRIFT: usize = 20;

impl Quality for Session<'_> {
    fn record(&mut self, subject: &str, mut findings: Vec<(String, Finding)>) -> Result<(), Problem> {
        // After a cancel, every query has failed.
        self.cancel.check()?;
        let (setup, Some(run)) = (self.shared.setup, self.shared.run.filter(|_| !self.is_finished)) else {
            return Ok(());
        };
        let personal = self.personal_columns()?;
        for (name, finding) in &mut findings {
            finding.forget_values(name, |column| {
                personal.iter().any(|own| tutti_model::names::same_ignoring_case(own, column))
            });
            if let Finding::Profile(profile) = finding
                && let Some(Finding::Profile(earlier)) = setup
                    .project
                    .store
                    .trend([&setup.job.name, self.step(), subject, name], 1)?
                    .pop()
                    .map(|last| last.finding)
            {
                profile.drift = profile.drift_from(&earlier);
                profile
                    .drift
                    .iter()
                    .take(TOLD_DRIFT)
                    .for_each(|change| self.tell(format!("Drift in {subject}: {change}")));
            }
        }
        setup.project.store.add_findings(run.id, [&setup.job.name, self.step(), subject], &findings)
    }

    fn is_stored(&self, rows: &Relation) -> bool {
        match &rows.body {
            Body::Step(id) => self.shared.relation(id).is_some_and(|rows| self.is_stored(&rows)),
            _ => rows.is_stored(),
        }
    }
}

impl Session<'_> {
    /// The step's columns that come from personal ones, and the names of all that are tagged in any table.
    fn personal_columns(&self) -> Result<Vec<String>, Problem> {
        let (setup, tags) = (self.shared.setup, &self.shared.setup.catalogs.personal);
        if tags.is_empty() {
            return Ok(Vec::new());
        }
        let analysis =
            setup.analyze(&setup.graph.up_to(setup.job.position(self.step())?), crate::Purpose::Running, &self.cancel);
        let traced = crate::lineage::Graph::new(setup.job, &analysis).personal_columns(tags).into_keys();
        let own = traced.filter(|(step, _)| *step == self.step()).map(|(_, column)| column.to_owned());
        Ok(own.chain(tags.values().flatten().cloned()).collect())
    }

    /// Shows a written table to the steps that its rows have passed. The write has taken effect, so nothing here fails it.
    pub(super) fn after_write(&mut self, writer: usize, content: &Relation) {
        let (setup, own, mut next) =
            (self.shared.setup, self.voice.get(), self.shared.setup.graph.inputs[writer].clone());
        while let Some(step) = next.pop() {
            let watcher = self.shared.watchers.lock().get(&step).cloned();
            if let Some(bind) = watcher {
                self.voice.set(super::Voice { step: setup.id(step), ..own });
                let measured = match content.columns.is_empty() {
                    true => Err(Problem::error("It is on another connection.")),
                    false => self.bind_and_do(Some(content.clone()), &*bind),
                };
                measured
                    .err()
                    .into_iter()
                    .for_each(|problem| self.tell(format!("The target cannot be measured. {}", problem.cause)));
            }
            if !self.shared.writers.lock().contains(&step) && setup.graph.inputs[step].len() == 1 {
                next.push(setup.graph.inputs[step][0]);
            }
        }
        self.voice.set(own);
        self.shared.writers.lock().insert(writer);
    }
}
