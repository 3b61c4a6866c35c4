use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::Problem;
use tutti_model::flow::Lane;

use super::sql::Sql;
use crate::step::StepType;
use crate::{Binder, Bound, ExecutionMode, Info, Scheduling, StepContext};

/// Sets a variable for later steps, from a value, a query or a script.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-one-of" = ["value", "sql", "shell"], "x-with" = {"connection": ["sql", "shell"], "interpreter": ["shell"], "default": ["sql"]}))]
pub struct SetVariable {
    /// The variable's name, in upper case.
    #[schemars(extend("x-example" = "LATEST"))]
    variable: String,
    /// The value. It can contain other variables.
    #[schemars(extend("x-widget" = "value"))]
    value: Option<String>,
    /// A query whose first cell is the value. If it returns no row or NULL, the step fails unless a default is set.
    #[schemars(title = "SQL", extend("x-widget" = "statements"))]
    sql: Option<String>,
    /// The value to use if the query returns no row or NULL, as max() does on an empty table.
    #[schemars(extend("x-widget" = "value", "x-unset" = "None: the step fails"))]
    default: Option<String>,
    /// A script, whose first line of output is the value.
    #[schemars(extend("x-widget" = "script"))]
    shell: Option<String>,
    /// The query's connection, if it is not the job's. For a script, an SSH connection.
    #[schemars(extend("x-widget" = "any_connection"))]
    connection: Option<String>,
    /// The program that runs the script.
    #[schemars(extend("x-widget" = "interpreter", "x-unset" = "bash -e -o pipefail"))]
    interpreter: Option<String>,
}

fn first_cell(context: &StepContext, sql: &Sql, default: Option<String>) -> Result<Option<String>, Problem> {
    let (cells, has_more) = sql.first_column(context, 1)?;
    if has_more {
        context.log.info("The query gives several rows, and only the first counts.".into());
    }
    let cause = match cells.into_iter().next() {
        _ if context.mode == ExecutionMode::Print => return Ok(None),
        Some(Some(value)) => return Ok(Some(value)),
        _ if default.is_some() => return Ok(default),
        Some(None) => "The query gives NULL.",
        None => "The query gives no row.",
    };
    Err(Problem::error(cause).cure("Set default, or use coalesce.").at("sql").outside())
}

impl StepType for SetVariable {
    const INFO: Info = super::info("SET_VARIABLE", "Set variable", super::CONTROL, "variable");
    const KEYWORDS: &str = "parameter, assign";
    const ALIASES: &[&str] = &["SETVARIABLE"];
    const SUBTITLE: &str = "variable";
    const HAS_OUTPUT: bool = false;
    const CAN_TEST: bool = true;

    fn scheduling(self) -> Scheduling {
        let lane = self.sql.map(|_| Lane::Data).or(self.shell.map(|_| Lane::Script)).unwrap_or(Lane::Instant);
        Scheduling {
            lane,
            runs_scripts: lane != Lane::Instant,
            sets: Some(super::bare(&self.variable).to_owned()),
            ..Scheduling::default()
        }
    }

    fn bind(mut self, binder: &mut Binder) -> Bound {
        let name = binder.variable_name("variable", &self.variable);
        [&mut self.sql, &mut self.shell].into_iter().for_each(|text| drop(text.take_if(|text| text.trim().is_empty())));
        binder.exactly_one(&[
            ("value", self.value.is_some()),
            ("sql", self.sql.is_some()),
            ("shell", self.shell.is_some()),
        ]);
        let value = self.value.map(|value| binder.text("value", &value).unwrap_or_default());
        let sql = self.sql.and_then(|sql| binder.typed_query(&self.connection, &sql));
        let shell = self.shell.map(|script| binder.shell(&self.connection, &script, &self.interpreter));
        let default = self.default.map(|value| binder.text("default", &value).unwrap_or_default());
        if default.is_some() && (value.is_some() || shell.is_some()) {
            binder.report("default", Problem::error("Only a query has a default.").cure("Remove it."));
        }
        let known = value.clone();
        let bound = super::doing(move |context| {
            let value = match (sql, shell) {
                (Some(sql), _) => first_cell(context, &sql, default)?,
                (_, Some(shell)) if shell.is_left_out(context) => None,
                (_, Some(shell)) => {
                    let variables = context.variables.all();
                    Some(shell.first_line(context.scripts, &variables).map_err(|problem| problem.at("shell"))?)
                }
                _ => value,
            };
            context.variables.set(&name, value);
            Ok(())
        });
        Bound { value: known, ..bound }
    }
}
