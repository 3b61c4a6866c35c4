//! Binding one step of a plan. The same code serves analysis and runs.

use std::collections::HashMap;

use tutti_model::files::FileList;
use tutti_model::{Problem, Step, Variables, duration, names};
use tutti_sql::extraction::Extraction;
use tutti_sql::{Body, Relation, Source};
use tutti_steps::{Binder, Bound, Catalog, ColumnReferences, Streams, WriteTarget, registry};

use super::{Plan, placeholders};

pub struct Binding {
    pub bound: Bound,
    pub problems: Vec<Problem>,
    pub write_target: Option<WriteTarget>,
}

/// What a step is bound to. The same code binds it for analysis and for its run, and only this differs.
#[derive(Clone, Copy)]
pub struct BindInputs<'a> {
    pub inputs: &'a [Source],
    pub stream: Option<&'a Extraction>,
    pub files: Option<&'a FileList>,
    pub variables: &'a Variables,
    pub catalog: &'a dyn Catalog,
}

/// The relations that leave the steps so far, by step id.
pub type Relations = HashMap<String, Relation>;

impl Plan<'_> {
    /// A step's inputs, as its SQL refers to them. `find` gives the relation that leaves a step.
    pub fn inputs(&self, step: usize, find: impl Fn(&str) -> Option<Relation>) -> Vec<Source> {
        let (step, connected) = (&self.job.steps[step], &self.graph.inputs[step]);
        let mut connected = connected.iter().map(|&input| self.id(input)).peekable();
        let source = |input: &String| {
            // An open input keeps its place, with rows of which nothing is known.
            let id = if Step::is_open(input) { Step::alias_of(input) } else { connected.next_if(|id| id == input)? };
            let rows = (!Step::is_open(input)).then(|| find(id)).flatten();
            Some(rows.unwrap_or_else(Relation::unknown).with_body(Body::Step(id.into())).aliased(id))
        };
        step.from.iter().filter_map(source).collect()
    }

    pub fn binder<'b>(
        &'b self,
        step: &'b str,
        BindInputs { inputs, stream, files, variables, catalog }: BindInputs<'b>,
    ) -> Binder<'b> {
        Binder {
            job: &self.job.name,
            files,
            upstream: None,
            step,
            inputs,
            stream,
            reload: &self.options.reload,
            variables,
            timeout: None,
            started_at: &self.started_at,
            catalog,
            jobs: self,
            components: &[],
            dialect: self.dialect(),
            source: self.source,
            problems: Vec::new(),
            write_target: None,
            accesses: None,
            references: None,
        }
    }

    pub fn bind(&self, index: usize, given: BindInputs) -> Binding {
        match (&self.job.steps[index], given.inputs) {
            (Step { disabled: true, .. }, [input]) => {
                Binding { bound: input.select_all().finish().into(), problems: Vec::new(), write_target: None }
            }
            (step, _) => self.bind_as(index, step, given, None),
        }
    }

    /// Binds `step` in the place of the job's own.
    pub fn bind_as(
        &self,
        index: usize,
        step: &Step,
        given: BindInputs,
        references: Option<&ColumnReferences>,
    ) -> Binding {
        placeholders::bind(&self.used_variables(step), given.variables, |variables| {
            self.bind_once(index, step, BindInputs { variables, ..given }, references)
        })
    }

    fn bind_once(
        &self,
        index: usize,
        step: &Step,
        given: BindInputs,
        references: Option<&ColumnReferences>,
    ) -> Binding {
        let timeout = step.timeout.as_deref().and_then(|text| duration::parse(text).ok());
        let upstream = self.enabled_input(index).map(|input| &self.job.steps[input]);
        let mut binder = Binder { timeout, upstream, references, ..self.binder(&step.id, given) };
        let entry = registry::find(&step.step_type).map_err(|problem| binder.problems.push(problem.in_step(&step.id)));
        let bound = entry.map_or_else(|()| Relation::unknown().into(), |entry| entry.bind(step, &mut binder));
        let mut problems = binder.problems;
        problems.extend(self.file_source(index).err());
        // A File loader sees for itself what it can take.
        let needs_rows =
            |reader: &usize| self.entry(*reader).is_none_or(|reader| reader.lists != tutti_steps::Lists::MayRead);
        for reader in
            self.readers(index).filter(|reader| entry.is_ok_and(|entry| !entry.has_output) && needs_rows(reader))
        {
            let problem = Problem::error(format!("The step {} gives no rows.", names::show(&step.id)));
            problems.push(
                problem
                    .cure("To only wait for that step, list it under after. A Table step reads what it has written.")
                    .in_step(self.id(reader))
                    .at("from"),
            );
        }
        let has_delta = bound.stream.as_ref().is_some_and(|stream| stream.delta.is_some() || stream.follows_log);
        if let Some(reader) = self
            .readers(index)
            .find(|&reader| has_delta && !self.job.steps[reader].disabled && self.streams(reader) != Streams::Takes)
        {
            let problem = Problem::warning(format!(
                "The step {} has no watermark, so it gets every row on every run.",
                names::show(self.id(reader))
            ));
            problems.push(
                problem
                    .cure("Load the rows with a Database target first, and let the later steps go on from that target.")
                    .in_step(&step.id)
                    .at(if bound.follows.is_some() { "changes" } else { "delta_column" }),
            );
        }
        Binding { bound, problems, write_target: binder.write_target }
    }

    /// What a File loader asks for: this step, or one that it feeds.
    pub fn staging_for(&self, index: usize, given: BindInputs) -> Option<tutti_sql::staging::Staging> {
        let asked =
            |step: usize| tutti_steps::staging_of(&self.job.steps[step], &mut self.binder(self.id(step), given));
        [index].into_iter().chain(self.readers(index)).find_map(asked)
    }
}

impl tutti_steps::StoredJobs for Plan<'_> {
    fn job(&self, name: &str) -> Result<tutti_model::Job, Problem> {
        self.stored_job(name)
    }
}
