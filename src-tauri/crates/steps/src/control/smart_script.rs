use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::flow::Lane;
use tutti_model::{Problem, Variables, limits, names};

use super::job::Passed;
use super::sql::{self, Sql};
use crate::step::StepType;
use crate::{Binder, Bound, ExecutionMode, Info, Logged, Scheduling, Shell, StepContext};

/// Items whose declarations a test shows.
const TESTED_ITEMS: usize = 5;

/// Runs scripts, SQL or jobs for each item of a list.
///
/// The current item is in the variable `$ITEM`. Every item is tried even if some fail, and the error lists the items
/// that failed. A retry or a resume repeats only the actions that did not finish.
#[derive(Deserialize, JsonSchema)]
pub struct SmartScript {
    /// Where the items come from.
    items: Items,
    /// More variables to set for each item, in order. Each has a script that runs on this machine, and the first line
    /// that the script prints is the value.
    #[serde(default)]
    #[schemars(extend("x-value-widget" = "script", "x-example" = "basename \"$ITEM\""))]
    declarations: IndexMap<String, String>,
    /// The actions to run for each item, in order.
    actions: Vec<Action>,
    /// The maximum number of items that run at the same time.
    #[serde(default = "one")]
    parallel: u32,
    /// The program that runs all of the step's scripts.
    #[schemars(extend("x-widget" = "interpreter", "x-unset" = "bash -e -o pipefail", "x-advanced" = true))]
    interpreter: Option<String>,
}

fn one() -> u32 {
    1
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-one-of" = ["shell", "sql"]))]
struct Items {
    /// A script that prints one item per line. Empty lines are ignored.
    #[schemars(extend("x-widget" = "script"))]
    shell: Option<String>,
    /// A query whose first column returns the items.
    #[schemars(title = "SQL", extend("x-widget" = "statements"))]
    sql: Option<String>,
    /// The query's connection, if it is not the job's. For a script, an SSH connection.
    #[schemars(extend("x-widget" = "any_connection"))]
    connection: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-one-of" = ["shell", "sql", "job"], "x-with" = {"connection": ["shell", "sql"], "variables": ["job"], "instance": ["job"]}))]
struct Action {
    /// A script.
    #[schemars(extend("x-widget" = "script"))]
    shell: Option<String>,
    /// Statements, in the database's own SQL.
    #[schemars(title = "SQL", extend("x-widget" = "statements"))]
    sql: Option<String>,
    /// A stored job. Its runs wait for each other unless each run has its own instance name.
    #[schemars(extend("x-widget" = "job"))]
    job: Option<String>,
    /// The statements' connection, if it is not the job's. For a script, an SSH connection.
    #[schemars(extend("x-widget" = "any_connection"))]
    connection: Option<String>,
    #[serde(flatten)]
    passed: Passed,
}

enum ItemAction {
    Shell(Shell),
    Sql(Sql),
    Job(String, Passed),
}

struct Plan {
    items: ItemAction,
    declarations: Vec<(String, Shell)>,
    actions: Vec<ItemAction>,
}

impl StepType for SmartScript {
    const INFO: Info = super::info("SMART_SCRIPT", "Smart script", super::SCRIPTS, "list-checks");
    const KEYWORDS: &str = "loop, for each, iterate";
    const ALIASES: &[&str] = &["SMARTSCRIPT"];
    const SUBTITLE: &str = "";
    const HAS_OUTPUT: bool = false;
    const CAN_TEST: bool = true;

    fn scheduling(self) -> Scheduling {
        let changes = self.actions.into_iter().filter_map(|action| action.connection).collect();
        Scheduling { lane: Lane::Script, changes, runs_scripts: true, has_pieces: true, ..Scheduling::default() }
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let SmartScript { items, declarations, actions, parallel, interpreter } = self;
        if !(1..=limits::PARALLEL).contains(&parallel) {
            binder.report("parallel", Problem::error(format!("From 1 to {} items can run at once.", limits::PARALLEL)));
        }
        let (mut source, mut bound, mut known) = (None, Vec::new(), binder.variables.clone());
        binder.under("items", |binder| {
            binder.exactly_one(&[("shell", items.shell.is_some()), ("sql", items.sql.is_some())]);
            let query = items.sql.and_then(|sql| binder.typed_query(&items.connection, &sql)).map(ItemAction::Sql);
            source = items
                .shell
                .map(|script| ItemAction::Shell(binder.shell(&items.connection, &script, &interpreter)))
                .or(query);
        });
        let declare = |(name, script): (String, String)| {
            (binder.variable_name("declarations", &name), binder.shell(&None, &script, &interpreter))
        };
        let declarations: Vec<_> = declarations.into_iter().map(declare).collect();
        declarations.iter().map(|(name, _)| name.as_str()).chain(["ITEM"]).for_each(|name| known.set(name, name));
        for (index, Action { shell, sql, job, connection, passed }) in actions.into_iter().enumerate() {
            binder.under(&format!("actions[{index}]"), |binder| {
                binder.exactly_one(&[("shell", shell.is_some()), ("sql", sql.is_some()), ("job", job.is_some())]);
                bound.extend(shell.map(|script| ItemAction::Shell(binder.shell(&connection, &script, &interpreter))));
                bound.extend(sql.and_then(|sql| binder.typed_sql(&connection, &sql, &known)).map(ItemAction::Sql));
                bound.extend(
                    job.filter(|job| binder.ok("job", passed.call(job, &known)).is_some())
                        .map(|job| ItemAction::Job(job, passed)),
                );
            });
        }
        let Some(items) = source else { return Bound::unknown() };
        let plan = Plan { items, declarations, actions: bound };
        super::doing(move |context| match context.mode {
            ExecutionMode::Run => plan.run(context, parallel as usize),
            ExecutionMode::Test => plan.show(context),
            _ => {
                context.log.remark("Actions run for each item of a list.");
                Ok(())
            }
        })
    }
}

impl Plan {
    fn list(&self, context: &StepContext) -> Result<Vec<String>, Problem> {
        let (items, has_more): (Vec<String>, _) = match &self.items {
            ItemAction::Shell(shell) => {
                let variables = context.variables.all();
                let output = shell.output(context.scripts, &variables, Logged::Errors)?;
                (
                    output
                        .lines()
                        .filter(|line| !line.trim().is_empty())
                        .take(limits::ITEMS + 1)
                        .map(str::to_owned)
                        .collect(),
                    false,
                )
            }
            ItemAction::Sql(query) => {
                let (cells, has_more) = query.first_column(context, limits::ITEMS)?;
                let null = || Problem::error("One of the items is NULL.").cure("Filter it out, or use coalesce.");
                (cells.into_iter().collect::<Option<_>>().ok_or_else(null)?, has_more)
            }
            ItemAction::Job(..) => Default::default(),
        };
        if has_more || items.len() > limits::ITEMS { Err(sql::too_many("items")) } else { Ok(items) }
    }

    /// The item's own variables, and all that its actions get.
    fn declare(&self, context: &StepContext, item: &str) -> Result<(IndexMap<String, String>, Variables), Problem> {
        let (mut own, mut all) =
            (IndexMap::from([("ITEM".to_owned(), item.to_owned())]), Variables::clone(&context.variables.all()));
        all.set_all(&own);
        for (name, shell) in &self.declarations {
            let value = shell
                .first_line(context.scripts, &all)
                .map_err(|problem| problem.about(format_args!("${name}")).at("declarations"))?;
            context.variables.keep_secret(name, &value);
            all.set(name, &value);
            own.insert(name.clone(), value);
        }
        Ok((own, all))
    }

    fn handle(&self, context: &StepContext, item: &str) -> Result<(), Problem> {
        let (own, variables) = self.declare(context, item)?;
        for (index, action) in self.actions.iter().enumerate() {
            let act = |context: &StepContext| match action {
                ItemAction::Shell(shell) => {
                    context.scripts.shell(shell, &variables, Logged::Everything, &mut |_, _| Ok(()))?.check()
                }
                ItemAction::Sql(sql) => {
                    context.scripts.statements(&sql.peer.name, &sql.statements(&variables)?, false).map(drop)
                }
                ItemAction::Job(job, passed) => {
                    let mut call = passed.call(job, &variables)?;
                    call.variables = own.clone().into_iter().chain(call.variables).collect();
                    context.scripts.run_job(&call)?
                }
            };
            context.subtasks.once(&index.to_string(), &act).map_err(|mut problem| {
                problem.setting = Some(format!("actions[{index}]"));
                problem
            })?;
        }
        Ok(())
    }

    fn run(&self, context: &StepContext, parallel: usize) -> Result<(), Problem> {
        let items = self.list(context).map_err(in_items)?;
        context.log.info(format!("There are {} items.", items.len()));
        let failures = context.subtasks.for_each(&items, parallel, &|item, context| self.handle(context, item))?;
        let Some((first, problem)) = failures.first().cloned() else { return Ok(()) };
        let failed = names::show_all(failures.iter().map(|(index, _)| items[*index].as_str()));
        let (count, first) = (failures.len(), names::show(&items[first]));
        Err(problem.about(format_args!("{count} of {} items failed: {failed}. Item {first}", items.len())))
    }

    fn show(&self, context: &StepContext) -> Result<(), Problem> {
        let items = self.list(context).map_err(in_items)?;
        context.log.info(format!("There are {} items. A test runs no action.", items.len()));
        for item in items.iter().take(TESTED_ITEMS) {
            let (own, _) = self.declare(context, item)?;
            context.log.info(
                own.iter()
                    .map(|(name, value)| format!("${name} is {}", names::show(value)))
                    .collect::<Vec<_>>()
                    .join(", "),
            );
        }
        Ok(())
    }
}

fn in_items(mut problem: Problem) -> Problem {
    problem.setting = Some("items".into());
    problem
}
