//! Which step's files reach a step, and what a step that moves them must wait for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tutti_model::files::Folder;
use tutti_model::graph::Graph;
use tutti_model::{Problem, Variables, names};
use tutti_steps::{Lists, references};

use super::Plan;

impl Plan<'_> {
    pub fn lists(&self, step: usize) -> Lists {
        let declared = |step: usize| self.entry(step).map_or(Lists::Neither, |entry| entry.lists);
        match declared(step) {
            Lists::MayRead if self.enabled_input(step).is_none_or(|input| declared(input).gives()) => Lists::Reads,
            Lists::MayRead => Lists::Neither,
            fixed => fixed,
        }
    }

    /// The first input, past those that are disabled.
    pub fn enabled_input(&self, step: usize) -> Option<usize> {
        let inputs = std::iter::successors(self.graph.inputs[step].first(), |input| self.graph.inputs[**input].first());
        inputs.take(self.job.steps.len()).copied().find(|input| !self.job.steps[*input].disabled)
    }

    /// The step whose files this one takes, if it takes any.
    pub fn file_source(&self, step: usize) -> Result<Option<usize>, Problem> {
        let own = self.lists(step);
        let Some(input) = self.enabled_input(step).filter(|_| own.takes()) else { return Ok(None) };
        let theirs = self.lists(input);
        // What is archived after an export is what was read.
        if theirs.are_its_rows() || (theirs.gives() && own != Lists::Moves) {
            return Ok(Some(input));
        }
        let readers =
            self.feeding(input).into_iter().filter(|reader| own != Lists::Reads && self.lists(*reader) == Lists::Reads);
        let sources = BTreeSet::from_iter(readers.filter_map(|reader| self.file_source(reader).ok().flatten()));
        let input_id = names::show(self.id(input));
        let problem = match sources.len() {
            0 if theirs.gives() => return Ok(Some(input)),
            1 => return Ok(sources.first().copied()),
            0 => Problem::error(format!("The step {input_id} gives no files."))
                .cure("Draw the arrow from a step that finds or writes files. A scanner's pattern and its ignore list choose among them."),
            _ => Problem::error(format!("The files of several steps reach {input_id}.")).cure("Draw the arrow from one of those steps."),
        };
        Err(problem.in_step(self.id(step)).at("from"))
    }

    /// A path under one spelling.
    pub fn whole_path(&self, store: &Option<String>, path: &str) -> PathBuf {
        let top = if store.is_none() { self.project.root.as_path() } else { Path::new("/") };
        top.join(path).components().collect()
    }

    /// The folders inside a scanner's own that its files are moved to. It would find them there anew. One whose name has a
    /// variable stands for all beside it.
    pub fn archives_under(
        &self,
        scanner: &str,
        folder: &Folder,
        variables: &Variables,
    ) -> Result<Vec<PathBuf>, Problem> {
        let (scanner, own) = (self.job.position(scanner)?, self.whole_path(&folder.store, &folder.path));
        let moves = (0..self.job.steps.len()).filter(|step| {
            self.lists(*step) == Lists::Moves && self.file_source(*step).is_ok_and(|source| source == Some(scanner))
        });
        let archive = |step: usize| {
            let to = self.job.steps[step].settings.get("to")?.as_str()?;
            let fixed = to.match_indices('$').map(|(at, _)| &to[..to[..at].rfind(['/', '\\']).unwrap_or(0)]);
            let paths = fixed.chain([to]).filter_map(|path| variables.expand_plain(path).ok());
            paths.map(|path| self.whole_path(&folder.store, &path)).find(|path| path.starts_with(&own) && *path != own)
        };
        Ok(moves.filter_map(archive).collect())
    }

    /// The step and all that its rows or its files reach.
    pub fn fed_by(&self, step: usize) -> BTreeSet<usize> {
        self.with_readers(|index, _| index == step)
    }

    /// Makes each step that moves files wait for the others that use them, which would otherwise race with it.
    pub fn put_moves_last(&mut self) {
        let moves: Vec<usize> =
            self.graph.order.iter().copied().filter(|step| self.lists(*step) == Lists::Moves).collect();
        if moves.is_empty() {
            return;
        }
        let mut job = self.job.clone();
        for &step in &moves {
            let Ok(Some(source)) = self.file_source(step) else { continue };
            // A step with a target has brought its files to this machine.
            let found_on = &self.job.steps[source];
            self.scheduling[step].changes.extend(
                references::connection(found_on)
                    .filter(|_| !found_on.settings.contains_key("target"))
                    .map(str::to_owned),
            );
            let (before, later, start) =
                (self.graph.up_to(step), self.graph.downstream(&[step]), self.graph.up_to(source));
            // One on a path may never run.
            let is_certain = |user: usize| {
                self.graph
                    .up_to(user)
                    .iter()
                    .all(|earlier| !self.scheduling[*earlier].has_paths() || start.contains(earlier))
            };
            let is_last_or_writes = |user: usize| {
                self.entry(user)
                    .is_some_and(|entry| entry.has_effect(&self.job.steps[user]) || self.readers(user).next().is_none())
            };
            let users = self
                .fed_by(source)
                .into_iter()
                .filter(|user| !moves.contains(user) && !before.contains(user) && !later.contains(user));
            job.steps[step].after.extend(
                users.filter(|user| is_last_or_writes(*user) && is_certain(*user)).map(|user| self.id(user).to_owned()),
            );
        }
        let graph = Graph::new(&job);
        if graph.order.len() == self.graph.order.len() {
            self.graph = graph;
        }
    }
}
