use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::limits;

use super::sensor::{self, Observation, Polling};
use crate::step::StepType;
use crate::{Binder, Bound, ExecutionMode, Info, Scheduling};

/// Repeats a query until its first column returns one of the expected values.
///
/// Values are compared as trimmed text, in any of the first 100,000 rows. The step keeps waiting while the server
/// cannot be reached or a table is missing. If the query fails three times in a row for any other reason, the step
/// fails.
#[derive(Deserialize, JsonSchema)]
pub struct DatabaseWatch {
    /// The connection, if it is not the job's.
    #[schemars(extend("x-widget" = "connection"))]
    connection: Option<String>,
    /// The query, in the database's own SQL.
    #[schemars(title = "SQL", extend("x-widget" = "statements"))]
    sql: String,
    /// The values to wait for.
    #[serde(rename = "match")]
    values: Vec<String>,
    #[serde(flatten)]
    polling: Polling,
}

impl StepType for DatabaseWatch {
    const INFO: Info = super::info("DATABASE_WATCH", "Database watch", super::SENSORS, "database-zap");
    const KEYWORDS: &str = "wait, sensor, poll";
    const ALIASES: &[&str] = &["JDBCWATCH"];
    const SUBTITLE: &str = "sql";
    const HAS_OUTPUT: bool = false;
    const CAN_TEST: bool = true;

    fn scheduling(self) -> Scheduling {
        self.polling.scheduling()
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let (awaited, interval) = (sensor::awaited(binder, &self.values), self.polling.interval(binder));
        let Some(sql) = binder.typed_query(&self.connection, &self.sql) else { return Bound::unknown() };
        super::doing(move |context| {
            let mut has_warned = false;
            sensor::watch(context, interval, |context, _| {
                let (cells, has_more) = match sql.first_column(context, limits::ITEMS) {
                    Err(problem) if !problem.is_outage => {
                        return match sql.missing_table(context) {
                            Ok(Some(name))
                                if !std::mem::replace(&mut has_warned, true) && context.mode == ExecutionMode::Run =>
                            {
                                context.log.warn(format!("There is no {name} yet, so the step waits for it."));
                                Err(problem)
                            }
                            Ok(Some(_)) => Err(problem),
                            Err(outage) if outage.is_outage => Err(outage),
                            _ => Ok(Observation::Broken(problem)),
                        };
                    }
                    found => found?,
                };
                match sensor::compare("The query", cells.iter().flatten().map(String::as_str), &awaited) {
                    Observation::NotYet(_) if has_more => Ok(Observation::Broken(super::sql::too_many("rows"))),
                    sight => Ok(sight),
                }
            })
        })
    }
}
