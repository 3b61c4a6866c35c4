//! The steps so far, with their ids, their columns and their notes.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use sqlparser::tokenizer::Location;
use tutti_model::{Problem, Step, TableName, limits, names};
use tutti_sql::Relation;

use crate::Environment;
use crate::language::{Comment, Language};

/// A stored job that takes the place of a `WITH` query of this name.
#[derive(Clone)]
pub struct Component {
    pub job: String,
    pub tables: Vec<TableName>,
    pub output: Relation,
}

/// What earlier statements and jobs have left.
#[derive(Clone, Default)]
pub struct Known {
    /// The last entry for a table counts. `None` if its columns are not known.
    pub tables: Vec<(TableName, Option<Relation>)>,
    pub components: HashMap<String, Component>,
    /// Those that may get columns of types which Tutti lacks.
    pub native_tables: Vec<TableName>,
}

pub struct Builder<'a> {
    pub environment: &'a dyn Environment,
    pub language: Language,
    pub steps: Vec<Step>,
    pub known: Known,
    /// What needs a person.
    pub report: Vec<Problem>,
    /// What the steps that start the present statement wait for.
    pub after: Vec<String>,
    /// The schema that a `USE` has chosen.
    pub schema: Option<TableName>,
    /// The `WITH` queries in reach, each with its step.
    pub named: Vec<(String, String)>,
    /// Ids that only a step which is given that name may have.
    pub reserved: HashSet<String>,
    /// The present one, in lower case.
    pub statement: String,
    pub uses_native_types: bool,
    outputs: HashMap<String, Relation>,
    /// Where the present statement's steps start.
    first: usize,
    comments: Vec<Comment>,
    noted: usize,
}

/// A state to go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    pub steps: usize,
    report: usize,
    noted: usize,
}

pub fn step_id(name: &str) -> String {
    let words = name.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let id = Some(words.trim_matches('_')).filter(|id| !id.is_empty()).unwrap_or("rows");
    // `$1st` would be no input in SQL.
    let id = if id.starts_with(|first: char| first.is_ascii_digit()) { format!("n{id}") } else { id.to_owned() };
    id[..id.len().min(limits::STEP_ID_BYTES - 6)].to_owned()
}

impl<'a> Builder<'a> {
    pub fn new(environment: &'a dyn Environment, known: Known) -> Builder<'a> {
        let (steps, report, after, schema, named, reserved, outputs, first, comments, noted) = Default::default();
        let language = Language(environment.dialect());
        Builder {
            environment,
            language,
            steps,
            known,
            report,
            after,
            schema,
            named,
            reserved,
            statement: String::new(),
            uses_native_types: false,
            outputs,
            first,
            comments,
            noted,
        }
    }

    /// Starts on another statement, whose tables are read again.
    pub fn start(&mut self, sql: &str) {
        (self.first, self.comments, self.noted) = (self.steps.len(), self.language.comments(sql), 0);
        (self.statement, self.uses_native_types) = (sql.to_lowercase(), false);
    }

    pub fn mark(&self) -> Mark {
        Mark { steps: self.steps.len(), report: self.report.len(), noted: self.noted }
    }

    /// Leaves nothing of an attempt that fails.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Problem>) -> Result<T, Problem> {
        let (mark, named) = (self.mark(), self.named.len());
        let outcome = work(self);
        self.named.truncate(named);
        if outcome.is_err() {
            while self.steps.len() > mark.steps {
                self.pop();
            }
            self.report.truncate(mark.report);
            self.noted = mark.noted;
        }
        outcome
    }

    pub fn pop(&mut self) -> Option<Step> {
        self.steps.pop().inspect(|step| drop(self.outputs.remove(&step.id)))
    }

    /// Has a step of the job that is being edited be read like one of these.
    pub fn declare(&mut self, id: &str, rows: Relation) {
        self.outputs.insert(id.to_owned(), rows);
    }

    pub fn rows(&self, id: &str) -> &Relation {
        &self.outputs[id]
    }

    pub fn columns(&self, id: &str) -> Vec<String> {
        self.rows(id).names().map(str::to_owned).collect()
    }

    fn fresh_id(&self, name: &str) -> String {
        names::unique(&step_id(name), |id| self.outputs.contains_key(id) || self.reserved.contains(id))
    }

    fn step(&self, name: &str, step_type: &str, from: &[String], settings: Value) -> Step {
        let mut settings = settings.as_object().cloned().unwrap_or_default();
        settings.retain(|_, value| ![json!(null), json!(false), json!(""), json!([]), json!({})].contains(value));
        let after = if from.is_empty() { self.after.clone() } else { Vec::new() };
        Step {
            id: self.fresh_id(name),
            step_type: step_type.into(),
            from: from.to_vec(),
            after,
            settings,
            ..Step::default()
        }
    }

    /// Adds a step that gives these rows, without binding it.
    pub fn push(&mut self, name: &str, step_type: &str, from: &[String], settings: Value, rows: Relation) -> String {
        let step = self.step(name, step_type, from, settings);
        self.outputs.insert(step.id.clone(), rows);
        self.steps.push(step);
        self.steps[self.steps.len() - 1].id.clone()
    }

    /// Adds a step, unless it has an error.
    pub fn add(&mut self, name: &str, step_type: &str, from: &[String], settings: Value) -> Result<String, Problem> {
        if self.steps.len() >= limits::JOB_STEPS {
            return crate::unfit(format!("room in a job of {} steps", limits::JOB_STEPS));
        }
        let inputs = Vec::from_iter(
            from.iter().map(|id| self.rows(id).with_body(tutti_sql::Body::Step(id.as_str().into())).aliased(id)),
        );
        let rows = self.environment.bind(&self.step(name, step_type, from, settings.clone()), &inputs)?;
        Ok(self.push(name, step_type, from, settings, rows))
    }

    /// Gives this name to the step `id`, if that is the last one and was added since the mark.
    pub fn name_last(&mut self, id: String, since: Mark, name: &str) -> String {
        let is_new = self.steps.len() > since.steps;
        let is_own = |step: &Step| step.id == id && is_new && (step.step_type != "TABLE" || !step.from.is_empty());
        if !self.steps.last().is_some_and(is_own) {
            return id;
        }
        self.reserved.remove(&step_id(name));
        let rows = self.outputs.remove(&id).unwrap_or_else(Relation::unknown);
        let new = self.fresh_id(name);
        self.outputs.insert(new.clone(), rows);
        self.report
            .iter_mut()
            .filter(|entry| entry.step.as_ref() == Some(&id))
            .for_each(|entry| entry.step = Some(new.clone()));
        self.steps.last_mut().into_iter().for_each(|step| step.id.clone_from(&new));
        new
    }

    /// An arrow leads from one step to another only once, so rows that come again pass through a step of their own.
    pub fn apart_from(&mut self, taken: &[String], id: &str, name: &str) -> Result<String, Problem> {
        if !taken.iter().any(|other| other == id) {
            return Ok(id.to_owned());
        }
        match self.steps.iter().find(|step| step.id == id && step.step_type == "TABLE" && step.from.is_empty()).cloned()
        {
            Some(source) => Ok(self.push(name, "TABLE", &[], source.settings.into(), self.rows(id).clone())),
            None => self.add(name, "SELECT", &[id.to_owned()], json!({})),
        }
    }

    pub fn note(&mut self, id: &str, text: &str) {
        for step in self.steps.iter_mut().filter(|step| step.id == id && !text.trim().is_empty()) {
            step.note =
                Some(step.note.take().map_or(text.trim().to_owned(), |earlier| format!("{earlier}\n{}", text.trim())));
        }
    }

    /// The comments that no step has yet, up to a place in the statement or else to its end.
    pub fn take_comments(&mut self, until: Option<Location>) -> String {
        let open = self.comments[self.noted..].iter().take_while(|(at, _)| until.is_none_or(|until| *at < until));
        let texts = Vec::from_iter(open.map(|(_, text)| text.as_str()));
        self.noted += texts.len();
        texts.join("\n")
    }

    pub fn tell(&mut self, step: &str, cause: impl Into<String>, cure: &str) {
        let entry = Problem::warning(cause.into()).in_step(step);
        self.report.push(if cure.is_empty() { entry } else { entry.cure(cure) });
    }

    pub fn is_same_table(&self, one: &TableName, other: &TableName) -> bool {
        let whole = |name: &TableName| TableName {
            schema: name.schema.clone().or(self.environment.default_schema()),
            ..name.clone()
        };
        whole(one).may_be(&whole(other))
    }

    /// In the schema that a `USE` has chosen.
    pub fn qualified(&self, name: TableName) -> TableName {
        match &self.schema {
            Some(chosen) if name.schema.is_none() => chosen.beside(&name.name),
            _ => name,
        }
    }

    /// A table's columns as the statements so far leave them. `None` if they are not known.
    pub fn table(&self, name: &TableName) -> Result<Option<Relation>, Problem> {
        match self.known.tables.iter().rfind(|(known, _)| self.is_same_table(known, name)) {
            Some((_, rows)) => Ok(rows.clone()),
            None => self.environment.table(name),
        }
    }

    /// The step that reads a table.
    pub fn read(&mut self, name: &TableName) -> Result<String, Problem> {
        let reads_it = |step: &&Step| {
            step.from.is_empty() && step.step_type == "TABLE" && step.settings["table"] == name.to_string()
        };
        if let Some(step) = self.steps[self.first..].iter().find(reads_it) {
            return Ok(step.id.clone());
        }
        self.refuse_native_input(name)?;
        let (rows, is_taken) = (self.table(name)?, self.reserved.contains(&step_id(&name.name)));
        let id = if is_taken {
            format!("{}_{}", name.schema.as_deref().unwrap_or("read"), name.name)
        } else {
            name.name.clone()
        };
        let id = self.push(
            &id,
            "TABLE",
            &[],
            json!({"table": name.to_string()}),
            rows.clone().unwrap_or_else(Relation::unknown),
        );
        if rows.is_none() {
            let cause = format!(
                "The columns of {} are not known, so the queries that read it stay SQL.",
                names::show(&name.to_string())
            );
            self.tell(&id, cause, "Create the table, and import again or choose Turn into steps.");
        }
        Ok(id)
    }
}
