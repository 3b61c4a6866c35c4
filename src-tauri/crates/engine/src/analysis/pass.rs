//! One walk through a job's steps, in which each is bound to what those before it give.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use tutti_model::files::FileList;
use tutti_model::variables::built_in;
use tutti_model::{Problem, Severity, Step, duration, limits};
use tutti_sql::extraction::{Extraction, Origin};
use tutti_sql::{NativeColumns, Relation, Source};
use tutti_steps::{Bound, ColumnReferences, Lists, Streams};

use super::Analysis;
use super::lineage::{Parent, Place};
use super::offline::Offline;
use crate::plan::binding::{BindInputs, Binding};
use crate::plan::{Plan, passing_rows};
use crate::project::caches::BoundStep;

pub struct Pass<'a> {
    plan: &'a Plan<'a>,
    catalog: &'a Offline<'a>,
    found: Analysis,
    skipped: BTreeSet<usize>,
    /// All of these go by a step's position.
    streams: HashMap<usize, Extraction>,
    foreseen: HashMap<usize, FileList>,
    /// It writes, or comes after a step that may.
    comes_later: Vec<bool>,
    /// It has an error, or takes the rows of a step that has.
    is_broken: Vec<bool>,
    /// The step whose files or other system its rows come from, with no table between.
    passing: HashMap<usize, usize>,
}

fn check_timing(step: &Step) -> impl Iterator<Item = Problem> {
    let durations = [("timeout", &step.timeout), ("retry_delay", &step.retry_delay)];
    let unreadable =
        durations.into_iter().filter_map(|(setting, text)| Some(duration::parse(text.as_ref()?).err()?.at(setting)));
    let too_many = step.retries.filter(|retries| *retries > limits::RETRIES);
    let too_many = too_many.map(|_| Problem::error(format!("The limit is {} retries.", limits::RETRIES)).at("retries"));
    unreadable.chain(too_many).map(|problem| problem.in_step(&step.id))
}

impl<'a> Pass<'a> {
    pub fn new(plan: &'a Plan<'a>, catalog: &'a Offline<'a>) -> Pass<'a> {
        let found = Analysis {
            problems: plan.problems.clone(),
            implied: plan.implied.clone(),
            variables: plan.variables.clone(),
            is_row_by_row: true,
            ..Analysis::default()
        };
        Pass {
            plan,
            catalog,
            found,
            skipped: plan.without_rows(),
            streams: HashMap::new(),
            foreseen: HashMap::new(),
            passing: HashMap::new(),
            comes_later: vec![false; plan.job.steps.len()],
            is_broken: vec![false; plan.job.steps.len()],
        }
    }

    pub fn inputs(&self, index: usize) -> Vec<Source> {
        self.plan.inputs(index, |id| self.found.outputs.get(id).cloned())
    }

    pub fn output(&self, index: usize) -> Option<&Relation> {
        self.found.outputs.get(self.plan.id(index))
    }

    /// Has later steps see other rows from this one.
    pub fn set_output(&mut self, index: usize, rows: Relation) {
        self.found.outputs.insert(self.plan.id(index).to_owned(), rows);
    }

    fn is_after_writes(&self, index: usize) -> bool {
        let graph = &self.plan.graph;
        !graph.after[index].is_empty() || graph.inputs[index].iter().any(|&input| self.comes_later[input])
    }

    fn given<'s>(&'s self, index: usize, inputs: &'s [Source]) -> BindInputs<'s> {
        let first = self.plan.graph.inputs[index].first().filter(|_| self.plan.streams(index) == Streams::Takes);
        self.catalog.comes_later.set(self.is_after_writes(index));
        BindInputs {
            inputs,
            stream: first.and_then(|input| self.streams.get(input)),
            files: self.plan.file_source(index).ok().flatten().and_then(|source| self.foreseen.get(&source)),
            variables: &self.found.variables,
            catalog: self.catalog,
        }
    }

    /// Binds any step in the place of the job's own, also a disabled one. Later steps see nothing of it.
    pub fn bind(&self, index: usize, step: &Step, inputs: &[Source], references: Option<&ColumnReferences>) -> Binding {
        self.plan.bind_as(index, step, self.given(index, inputs), references)
    }

    /// Binds the job's own step, and goes on with that.
    pub fn advance(&mut self, index: usize) {
        let inputs = self.inputs(index);
        let (given, cache) = (self.given(index, &inputs), &self.plan.project.caches.bound_steps);
        let key = (self.plan.job.name.clone(), self.plan.id(index).to_owned());
        let digest = self.digest(index, &inputs);
        let known = digest.and_then(|digest| cache.lock().get(&key).filter(|known| known.digest == digest).cloned());
        let binding = known.map(recalled).unwrap_or_else(|| {
            let questions = self.catalog.questions.get();
            let binding = self.plan.bind(index, given);
            let (Bound { output, is_row_by_row, .. }, problems) = (&binding.bound, &binding.problems);
            if let Some(digest) = digest.filter(|_| problems.is_empty() && questions == self.catalog.questions.get()) {
                cache.lock().insert(key, BoundStep { digest, output: output.clone(), is_row_by_row: *is_row_by_row });
            }
            binding
        });
        self.take(index, binding);
    }

    /// Of all that a plain transform's binding follows from, unless it reads a table. `None` for any other step.
    fn digest(&self, index: usize, inputs: &[Source]) -> Option<u64> {
        let (step, entry, variables) = (&self.plan.job.steps[index], self.plan.entry(index)?, &self.found.variables);
        let is_plain = entry.fits_component(step) && entry.info.step_type != "COMPONENT";
        (is_plain && !inputs.is_empty() && self.catalog.uses_stored).then(|| {
            let mut hasher = DefaultHasher::new();
            let names = [step.possible_variables(), vec![built_in::HASH_TEMPLATE, built_in::HASH_RETURNS]].concat();
            let values =
                Vec::from_iter(names.iter().map(|name| (variables.get(name), variables.pending().contains(*name))));
            let settings = serde_json::to_string(&step.settings).unwrap_or_default();
            (&step.step_type, settings, &step.from, inputs, values, self.plan.platform, self.plan.source)
                .hash(&mut hasher);
            hasher.finish()
        })
    }

    /// Goes on with this binding of the step.
    pub fn take(&mut self, index: usize, Binding { mut bound, problems, write_target }: Binding) {
        let (plan, catalog, is_after_writes) = (self.plan, self.catalog, self.is_after_writes(index));
        let (step, inputs, lists) = (&plan.job.steps[index], &plan.graph.inputs[index], plan.lists(index));
        self.recall(index, &mut bound);
        let (found, id) = (&mut self.found, || step.id.clone());
        found.detected.extend(catalog.detected.take().filter(|_| lists == Lists::Reads).map(|all| (id(), all)));
        match (&plan.scheduling[index].sets, &bound.value) {
            (Some(name), Some(value)) => found.variables.set(name, value),
            (Some(name), None) => found.variables.set_pending(name),
            (None, _) => {}
        }
        found.write_targets.extend(write_target.map(|write_target| (id(), write_target)));
        if self.skipped.contains(&index) {
            return self.set_output(index, bound.output);
        }
        // After a step with an error, a column that is not known is most likely that step's.
        let follows_error = inputs.len() < step.from.len() || inputs.iter().any(|&input| self.is_broken[input]);
        self.is_broken[index] = follows_error || problems.iter().any(Problem::is_error);
        let is_effect = |problem: &Problem| follows_error && !problem.is_error() && problem.unknown.is_some();
        found.problems.extend(problems.into_iter().filter(|problem| !is_effect(problem)).chain(check_timing(step)));
        let inherited =
            inputs.iter().find_map(|input| self.passing.get(input).copied()).filter(|_| bound.effect.is_none());
        let is_passing = bound.stream.is_some() || lists == Lists::Reads;
        let source = inputs
            .iter()
            .find_map(|input| self.passing.get(input))
            .filter(|_| tutti_steps::registry::is(step, "VIEW") && !step.disabled);
        found.problems.extend(source.map(|source| passing_rows(plan.id(*source)).in_step(&step.id).at("from")));
        self.passing.extend(is_passing.then_some(index).or(inherited).map(|source| (index, source)));
        self.comes_later[index] = is_after_writes || bound.effect.is_some();
        found.is_row_by_row &= bound.is_row_by_row
            || plan.entry(index).is_some_and(|entry| {
                !entry.has_output || (entry.lists.are_its_rows() && (inputs.is_empty() || entry.lists.takes()))
            });
        found.copies.extend((!bound.copies.is_empty()).then(|| (id(), bound.copies)));
        self.foreseen.extend(bound.foreseen.map(|files| (index, files)));
        catalog.written.borrow_mut().extend(bound.writes);
        catalog.has_sampled.set(catalog.has_sampled.get() || bound.requests.is_some());
        if let Some(stream) = bound.stream {
            self.trace_query(&step.id, &stream);
            self.streams.insert(index, stream);
        }
        // What comes before a source may change its columns.
        let may_change = is_after_writes && !lists.gives() && (inputs.is_empty() || lists == Lists::Reads);
        self.set_output(index, Relation { open: bound.output.open || may_change, ..bound.output });
    }

    /// Adds the columns that only a run or a preview can find, as the last one has.
    fn recall(&self, index: usize, bound: &mut Bound) {
        let (plan, id) = (self.plan, self.plan.id(index));
        if !self.catalog.uses_stored {
            return;
        }
        if plan.lists(index) == Lists::Reads
            && !plan.graph.inputs[index].is_empty()
            && self.given(index, &[]).files.is_none()
            && let Some((rows, found)) =
                plan.project.caches.remote_reads.lock().get(&(plan.job.name.clone(), id.to_owned())).cloned()
        {
            bound.output = rows;
            self.catalog.detected.set(Some(found));
        }
        if bound.finds_columns {
            let mut found = plan.project.metadata().found_columns(&plan.job.name, id);
            found.retain(|column| !bound.output.names().any(|name| name.eq_ignore_ascii_case(&column.name)));
            bound.output.columns = bound.output.columns.iter().cloned().chain(found).collect();
        }
    }

    fn trace_query(&mut self, step: &str, stream: &Extraction) {
        let Origin::Query { .. } = &stream.origin else { return };
        let query = NativeColumns::of(&stream.origin.select_all(stream.vendor), stream.vendor);
        let tables = std::cell::RefCell::new(HashMap::new());
        let may_have = |table: &tutti_model::TableName, column: &str| {
            let mut tables = tables.borrow_mut();
            let known = tables.entry(table.clone()).or_insert_with(|| self.catalog.seen(&stream.connection, table));
            known.as_ref().is_none_or(|known| known.names().any(|name| name.eq_ignore_ascii_case(column)))
        };
        for column in &stream.columns {
            let parents = query.sources(&column.name, may_have).into_iter().map(|source| Parent {
                place: Place::Source(source.table),
                column: source.column,
                is_masked: source.is_hidden,
            });
            self.found.queried.insert((step.to_owned(), column.name.clone()), parents.collect());
        }
    }

    /// After these steps.
    pub fn finish(self, steps: &[usize]) -> Analysis {
        let Pass { plan, catalog, mut found, .. } = self;
        found.problems.extend(plan.check_flow(steps));
        let has_native_sql = found.problems.iter().any(|problem| problem.severity == Severity::Note);
        Analysis {
            skipped: self.skipped.iter().map(|&index| plan.id(index).to_owned()).collect(),
            streaming: self.streams.keys().map(|&index| plan.id(index).to_owned()).collect(),
            written: catalog.written.borrow().iter().map(|table| table.name.clone()).collect(),
            uses_tables: catalog.has_used_tables.get() || has_native_sql,
            has_sampled: catalog.has_sampled.get(),
            ..found
        }
    }
}

fn recalled(BoundStep { output, is_row_by_row, .. }: BoundStep) -> Binding {
    Binding { bound: Bound { is_row_by_row, ..output.into() }, problems: Vec::new(), write_target: None }
}
