//! Which of the jobs' steps become models, seeds, snapshots and tests, and the SQL of each.

use std::collections::HashSet;

use serde_json::{Value, json};
use tutti_model::flow::Path;
use tutti_model::{Cancel, Column, Job, Problem, Rows, Step, TableName, names};
use tutti_sql::{Body, Output, Relation, Renderer, Select};
use tutti_steps::registry;

use crate::analysis::offline::Offline;
use crate::analysis::{Analysis, analyze_with};
use crate::plan::Plan;
use crate::project::Project;
use crate::project::link::Link;
use crate::tools::preview::preview_step;

/// The run's day and time stand in the SQL as these, to be replaced by dbt's.
pub const DAY: &str = "2098-07-06";
pub const TIME: &str = "2098-07-06 05:04:03";
const SEED_ROWS: usize = 100_000;

pub struct Query {
    pub text: String,
    pub tables: Vec<TableName>,
}

pub enum Kind {
    Seed(Rows),
    /// With the query of its first run, if that is another.
    Model {
        config: Value,
        query: Query,
        first: Option<Query>,
    },
    History {
        settings: Value,
        columns: Vec<String>,
        query: Query,
    },
}

pub struct Model {
    pub table: TableName,
    pub description: Option<String>,
    pub kind: Kind,
}

pub struct Test {
    pub name: String,
    pub sql: String,
    pub is_warning: bool,
}

#[derive(Default)]
pub struct Outline {
    pub models: Vec<Model>,
    pub tests: Vec<Test>,
    pub default_schema: Option<String>,
}

fn text<'s>(step: &'s Step, key: &str) -> Option<&'s str> {
    step.settings.get(key)?.as_str()
}

fn is_set(step: &Step, key: &str) -> bool {
    step.settings.get(key).is_some_and(|value| ![json!(false), json!("false"), json!(""), json!([])].contains(value))
}

fn list(step: &Step, key: &str) -> Value {
    step.settings.get(key).map_or(json!([]), |value| if value.is_array() { value.clone() } else { json!([value]) })
}

struct JobOutline<'a> {
    plan: &'a Plan<'a>,
    analysis: Analysis,
    cancel: &'a Cancel,
    /// The steps that a model has taken in.
    used: HashSet<usize>,
}

impl JobOutline<'_> {
    fn step(&self, index: usize) -> &Step {
        &self.plan.job.steps[index]
    }

    fn is(&self, index: usize, step_types: &[&str]) -> bool {
        step_types.iter().any(|step_type| registry::is(self.step(index), step_type))
    }

    fn whole(&self, name: TableName) -> TableName {
        TableName {
            schema: name.schema.or(self.plan.variables.get("SYSTEM_DEFAULT_SCHEMA").map(str::to_owned)),
            ..name
        }
    }

    fn table(&self, index: usize) -> Result<TableName, Problem> {
        let name = text(self.step(index), "table").or(text(self.step(index), "view")).unwrap_or_default();
        Ok(self.whole(self.analysis.variables.expand_plain(name)?.parse()?))
    }

    fn seed(&self, index: usize, table: TableName) -> Result<Model, Problem> {
        let rows = preview_step(self.plan.project, self.plan.job, self.plan.id(index), SEED_ROWS, self.cancel, &|_| {})
            .map_err(|mut all| all.remove(0))?;
        if rows.more {
            return Err(Problem::error(format!("Its file has more than the {SEED_ROWS} rows that suit a seed.")));
        }
        Ok(Model { table, description: self.plan.job.description.clone(), kind: Kind::Seed(rows) })
    }

    /// The SQL of the rows that a step writes. Each file in it becomes a seed.
    fn query(&mut self, index: usize, seeds: &mut Vec<Model>) -> Result<Query, Problem> {
        let (mut open, mut stored) = (self.plan.graph.inputs[index].clone(), Vec::new());
        while let Some(input) = open.pop() {
            let (step, entry) = (self.step(input), self.plan.entry(input));
            let table = match entry {
                _ if self.is(input, &["TABLE", "VIEW", "SCD2", "SCD1"]) && !step.from.is_empty() && !step.disabled => {
                    Some(self.table(input)?)
                }
                _ if self.is(input, &["LOCAL_FILE"]) && step.from.is_empty() => {
                    let table = self.whole(TableName::new(
                        None,
                        &tutti_import::step_id(&format!("{}_{}", self.plan.job.name, step.id)),
                    ));
                    seeds.push(self.seed(input, table.clone())?);
                    Some(table)
                }
                Some(entry) if !entry.fits_component(step) && !self.is(input, &["CACHE"]) => {
                    return Err(Problem::error(format!(
                        "Its rows come from the {} step {}.",
                        entry.info.label, step.id
                    )));
                }
                _ => None,
            };
            open.extend(self.plan.graph.inputs[input].iter().filter(|_| table.is_none()));
            stored.extend(table.map(|table| (self.plan.id(input), table)));
            self.used.insert(input);
        }
        let (dialect, input) = (self.plan.dialect(), self.plan.id(self.plan.graph.inputs[index][0]));
        let steps = |id: &str| {
            let rows = self.analysis.outputs.get(id)?;
            let Some((_, name)) = stored.iter().find(|(own, _)| *own == id) else { return Some(rows.clone()) };
            let column = |column: &Column| Some(dialect.new_column(&column.name, column.data_type?));
            let table = tutti_sql::Table::new(name.clone(), tutti_sql::TableKind::Table);
            Some(tutti_sql::Table { columns: rows.columns.iter().filter_map(column).collect(), ..table }.relation())
        };
        let rows = steps(input).unwrap_or_else(Relation::unknown).with_body(Body::Step(input.into())).aliased(input);
        let outputs: Vec<Output> = self
            .analysis
            .write_targets
            .get(self.plan.id(index))
            .map_or(rows.outputs(), |target| target.outputs.clone());
        let is_mapped = is_set(self.step(index), "mapping") || is_set(self.step(index), "columns");
        let query = Renderer::new(dialect, &steps).query(
            &if is_mapped { rows.select(outputs) } else { Select { outputs: Vec::new(), ..rows.select_all() } }
                .finish(),
        )?;
        Ok(Query { tables: query.tables().cloned().collect(), text: query.text })
    }

    /// The Branch on whose path a step lies, and that path's answer.
    fn branch(&self, index: usize) -> Option<(usize, bool)> {
        let arrows = self
            .plan
            .feeding(index)
            .into_iter()
            .flat_map(|step| self.plan.graph.after[step].iter().map(move |earlier| (*earlier, step)));
        arrows.into_iter().find_map(|(earlier, step)| {
            if let Path::Answer(answer) = self.plan.path(earlier, step) { Some((earlier, answer)) } else { None }
        })
    }

    fn model(&mut self, index: usize, found: &mut Vec<Model>) -> Result<(), Problem> {
        let (step, table, input) = (self.step(index).clone(), self.table(index)?, self.plan.graph.inputs[index][0]);
        let mut first = None;
        if let Some((branch, answer)) = self.branch(index) {
            let exists = list(self.step(branch), "exists");
            let is_own = exists.as_array().is_some_and(|all| all.len() == 1)
                && exists[0].as_str().and_then(|name| name.parse().ok()).map(|name| self.whole(name))
                    == Some(table.clone());
            let is_first = |other: &usize| {
                self.is(*other, &["TABLE"])
                    && self.branch(*other) == Some((branch, false))
                    && self.table(*other).is_ok_and(|own| own == table)
                    && !self.step(*other).from.is_empty()
            };
            let other = (0..self.plan.job.steps.len()).find(is_first).filter(|_| is_own);
            let other = other.ok_or_else(|| Problem::error("It runs only on one path of a Branch."))?;
            if !answer {
                return Ok(());
            }
            first = Some(self.query(other, found)?);
            self.used.insert(branch);
        }
        if found.iter().any(|model| model.table.may_be(&table)) {
            return Err(Problem::error("Another step writes its table too."));
        }
        let config = match () {
            _ if self.is(index, &["VIEW"]) => json!({"materialized": "view"}),
            _ if is_set(&step, "truncate")
                && self.is(input, &["LOCAL_FILE"])
                && self.step(input).from.is_empty()
                && !is_set(&step, "mapping") =>
            {
                self.used.insert(input);
                return self.seed(input, table).map(|seed| found.push(seed));
            }
            _ if is_set(&step, "truncate") || text(&step, "construct") == Some("temp") => {
                json!({"materialized": "table"})
            }
            _ if is_set(&step, "replace_where") => return Err(Problem::error("dbt has no replace_where.")),
            _ if is_set(&step, "upsert") && !is_set(&step, "keys") => {
                return Err(Problem::error("It has no keys of its own."));
            }
            _ => {
                let keys = [("upsert", "keys"), ("replace_by", "replace_by"), ("match", "match")]
                    .into_iter()
                    .find(|(mode, _)| is_set(&step, mode));
                let strategy = if keys.is_some() { "delete+insert" } else { "append" };
                json!({"materialized": "incremental", "incremental_strategy": strategy, "unique_key": keys.map(|(_, key)| list(&step, key))})
            }
        };
        let (query, description) = (self.query(index, found)?, self.plan.job.description.clone());
        let kind = match self.is(index, &["SCD2"]) {
            true if ["overwrite", "first_effective", "as_of", "current_table", "mapping"]
                .iter()
                .any(|key| is_set(&step, key)) =>
            {
                return Err(Problem::error(
                    "A snapshot has no overwrite, first_effective, as_of, current_table or mapping.",
                ));
            }
            true => {
                let mut settings = Value::Object(step.settings.clone());
                ["match", "change", "ignore"].into_iter().for_each(|key| settings[key] = list(&step, key));
                Kind::History {
                    settings,
                    columns: self.analysis.outputs[self.plan.id(input)].names().map(str::to_owned).collect(),
                    query,
                }
            }
            false => Kind::Model { config, query, first },
        };
        found.push(Model { table, description, kind });
        Ok(())
    }

    fn test(&self, index: usize) -> Result<Test, Problem> {
        let step = self.step(index);
        let sql = |key: &str| {
            let query = step
                .settings
                .get(key)
                .filter(|query| query["connection"].is_null())
                .and_then(|query| query["sql"].as_str());
            let query =
                query.filter(|_| !["tests", "tolerance", "bound", "measure"].iter().any(|key| is_set(step, key)));
            let query = query
                .ok_or_else(|| Problem::error("A dbt test has no tolerance, no catalog and no other connection."))?;
            Ok::<_, Problem>(self.analysis.variables.expand_sql(query.trim().trim_end_matches(';'))?.text)
        };
        let sql = format!(
            "SELECT * FROM (\n{}\n) AS expected\nEXCEPT\nSELECT * FROM (\n{}\n) AS actual",
            sql("expected")?,
            sql("actual")?
        );
        Ok(Test { name: step.id.clone(), sql, is_warning: text(step, "on_miss") == Some("warn") })
    }
}

impl Outline {
    fn add(&mut self, plan: &Plan, written: &mut Vec<tutti_sql::Table>, cancel: &Cancel, report: &mut Vec<Problem>) {
        let catalog = Offline::for_editing(plan, cancel);
        catalog.written.replace(std::mem::take(written));
        let mut own = JobOutline {
            plan,
            analysis: analyze_with(plan, &plan.graph.order, &catalog),
            cancel,
            used: HashSet::new(),
        };
        *written = catalog.written.take();
        let mut left_out = Vec::new();
        for &index in plan.graph.order.iter().filter(|index| !plan.job.steps[**index].disabled) {
            let is_concerned = |problem: &&Problem| {
                problem.is_error()
                    && !problem.outside
                    && plan.feeding(index).iter().any(|step| problem.step.as_deref() == Some(plan.id(*step)))
            };
            let outcome = match own.analysis.problems.iter().find(is_concerned).cloned() {
                Some(problem) => Err(problem),
                None if own.is(index, &["TABLE", "VIEW", "SCD1", "SCD2"]) && !own.step(index).from.is_empty() => {
                    own.model(index, &mut self.models)
                }
                None if plan.id(index).starts_with(tutti_import::dbt::UNFINISHED) => {
                    Err(Problem::error("It stands for a part that was never imported, so that part is missing too."))
                }
                None if own.is(index, &["CONTROL_TEST"]) => own.test(index).map(|test| self.tests.push(test)),
                // dbt orders its models by what they read.
                None if own.is(index, &["JOB", "SYNC"])
                    || plan.entry(index).is_some_and(|entry| entry.fits_component(own.step(index))) =>
                {
                    Ok(())
                }
                None => Err(Problem::error(format!(
                    "dbt has no {} step.",
                    plan.entry(index).map_or("such", |entry| entry.info.label)
                ))),
            };
            left_out.extend(outcome.err().map(|why| (index, why)));
        }
        let about = |problem: Problem| problem.about(format_args!("Job {}", plan.job.name));
        for (index, why) in left_out
            .into_iter()
            .filter(|(index, _)| !own.used.contains(index) || !plan.job.steps[*index].from.is_empty())
        {
            report
                .push(about(Problem::warning(format!("The step is left out. {}", why.cause)).in_step(plan.id(index))));
        }
        let is_used =
            |name: &&String| plan.job.steps.iter().any(|step| step.possible_variables().contains(&name.as_str()));
        let fixed = Vec::from_iter(plan.job.variables.keys().filter(is_used).map(String::as_str));
        report.extend((!fixed.is_empty()).then(|| {
            about(Problem::warning(format!(
                "These variables have their present values in the SQL: {}.",
                names::show_all(fixed)
            )))
        }));
        report.extend(plan.job.schedule.as_ref().map(|_| about(Problem::warning("Its schedule is left out."))));
    }

    pub fn of(
        project: &Project,
        jobs: &[&Job],
        link: &Link,
        cancel: &Cancel,
        report: &mut Vec<Problem>,
    ) -> Result<Outline, Problem> {
        let (mut written, mut known) = (Vec::new(), usize::MAX);
        // A job may read what a later one writes, whose columns a further round knows.
        loop {
            let (mut outline, mut found) =
                (Outline { default_schema: link.default_schema(), ..Outline::default() }, Vec::new());
            for job in jobs {
                let mut job = (*job).clone();
                job.overrides.extend(
                    [("CURRENT_DATE", DAY), ("CURRENT_TIMESTAMP", TIME)]
                        .map(|(name, value)| (name.into(), value.into())),
                );
                let mut plan = Plan::new(project, &job, &Default::default())?;
                // A secret must not reach the files.
                let secrets = Vec::from_iter(
                    plan.variables
                        .iter()
                        .map(|(name, _)| name.to_owned())
                        .filter(|name| tutti_model::variables::is_secret(name)),
                );
                secrets.iter().for_each(|name| plan.variables.set(name, format!("the value of {name}")));
                outline.add(&plan, &mut written, cancel, &mut found);
            }
            cancel.check()?;
            written.reverse();
            let mut seen = HashSet::new();
            written.retain(|table| {
                table.columns.iter().any(|column| column.data_type.is_some()) && seen.insert(table.name.clone())
            });
            let typed =
                written.iter().flat_map(|table| &table.columns).filter(|column| column.data_type.is_some()).count();
            if known != usize::MAX && typed <= known {
                report.extend(found);
                return Ok(outline);
            }
            known = typed;
        }
    }
}
