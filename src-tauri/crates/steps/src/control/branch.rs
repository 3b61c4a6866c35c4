use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::run::Reload;
use tutti_model::{Problem, Rows, names};
use tutti_sql::bind::Scope;
use tutti_sql::{Expr, Output, Select};

use crate::step::StepType;
use crate::{Binder, Bound, ExecutionMode, Info, Scheduling};

/// Runs one of two paths, depending on whether a condition is true or false.
///
/// The steps on the other path are skipped. Neither path counts as a failure, so watermarks are saved. If the query
/// fails or does not return exactly one true or false value, the step fails and neither path runs. A resumed run takes
/// the same path as before.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-one-of" = ["condition", "sql", "exists"], "x-with" = {"connection": ["sql"], "missing": ["exists"], "unless_full_refresh": ["exists"]}))]
pub struct Branch {
    /// The condition, as an expression that means the same on every platform. It can use variables and subqueries.
    #[schemars(extend("x-widget" = "expression", "x-example" = "day_of_week(current_date) = 7"))]
    condition: Option<String>,
    /// The condition, as a query in the database's own SQL. It must return one row with true or false, or with 1 or 0.
    #[schemars(title = "SQL", extend("x-widget" = "statements"))]
    sql: Option<String>,
    /// The condition is true if all of these tables or views exist.
    #[serde(default)]
    #[schemars(title = "Tables that exist")]
    exists: Vec<String>,
    /// The condition is true only if none of these tables or views exists.
    #[serde(default)]
    #[schemars(title = "Tables that are missing", extend("x-advanced" = true))]
    missing: Vec<String>,
    /// Make the condition false when the run is a full refresh.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    unless_full_refresh: bool,
    /// The query's connection, if it is not the job's.
    #[schemars(extend("x-widget" = "connection", "x-unset" = "The job's"))]
    connection: Option<String>,
    /// The next steps that run if the condition is true. A next step that is in neither list also runs on this path.
    #[serde(default)]
    #[schemars(extend("x-widget" = "follower", "x-path" = "true"))]
    then: Vec<String>,
    /// The next steps that run if the condition is false.
    #[serde(default)]
    #[schemars(extend("x-widget" = "follower", "x-path" = "false"))]
    otherwise: Vec<String>,
}

fn answer(Rows { rows, more, .. }: Rows) -> Result<bool, Problem> {
    let found = match rows.first().and_then(|row| row.first()) {
        _ if more => "several rows".into(),
        None => "no row".into(),
        Some(None) => "NULL".into(),
        Some(Some(value)) => match value.to_lowercase().as_str() {
            "true" | "t" | "1" => return Ok(true),
            "false" | "f" | "0" => return Ok(false),
            _ => names::show(value),
        },
    };
    Err(Problem::error(format!("The answer is {found}, and not true or false."))
        .cure("Make it one comparison that is never NULL, as count(*) > 0 or coalesce(…, false) is.")
        .outside())
}

impl StepType for Branch {
    const INFO: Info = super::info("BRANCH", "Branch", super::CONTROL, "git-branch");
    const KEYWORDS: &str = "if, then, else, condition, decision, skip";
    const SUBTITLE: &str = "condition";
    const HAS_OUTPUT: bool = false;
    const CAN_TEST: bool = true;

    fn scheduling(self) -> Scheduling {
        Scheduling { branches: Some([self.then, self.otherwise]), ..Scheduling::default() }
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let [condition, sql] = [self.condition, self.sql].map(|text| text.filter(|text| !text.trim().is_empty()));
        binder.exactly_one(&[
            ("condition", condition.is_some()),
            ("sql", sql.is_some()),
            ("exists", !self.exists.is_empty()),
        ]);
        let mut is_there = |setting: &str, text: &String| {
            let name = binder.table_name(setting, text)?;
            binder.ok(setting, binder.catalog.table(&name)).map(|table| table.exists())
        };
        let found = [("exists", &self.exists, true), ("missing", &self.missing, false)]
            .map(|(setting, tables, wanted)| tables.iter().all(|table| is_there(setting, table) == Some(wanted)));
        let is_refreshed = self.unless_full_refresh && *binder.reload == Reload::Everything;
        let by_tables = (!self.exists.is_empty()).then(|| Expr::boolean(found == [true; 2] && !is_refreshed));
        let sql = sql.and_then(|sql| binder.typed_query(&self.connection, &sql));
        let condition =
            condition.and_then(|text| binder.row_condition("condition", &Scope::default(), &text)).or(by_tables);
        super::doing(move |context| {
            let (setting, rows) = match (sql, condition) {
                (Some(sql), _) => ("sql", sql.rows(context, 1)?),
                (_, condition) => {
                    let outputs = Vec::from_iter(condition.map(|value| Output::new("answer", value)));
                    ("condition", context.queries.fetch(&Select { outputs, ..Select::default() }.finish(), 1)?)
                }
            };
            if context.mode != ExecutionMode::Print {
                context.variables.choose_path(answer(rows).map_err(|problem| problem.at(setting))?);
            }
            Ok(())
        })
    }
}
