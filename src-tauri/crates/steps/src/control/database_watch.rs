use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::limits;

use super::sensor::{self, Polling, Sight};
use crate::step::Kind;
use crate::{Binder, Bound, Conduct, Effort, Info};

/// Runs a query again and again, until its first column has one of some values.
///
/// Values are compared as trimmed text, in any of the first 100,000 rows. A server that cannot be reached, or a table that
/// is not there, means "not yet". A query that fails three times in a row for any other reason fails the step.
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

impl Kind for DatabaseWatch {
    const INFO: Info = super::info("JDBCWATCH", "Database watch", super::SENSORS, "database-zap");
    const SUBTITLE: &str = "sql";
    const HAS_OUTPUT: bool = false;
    const CAN_TEST: bool = true;

    fn conduct(self) -> Conduct {
        self.polling.conduct()
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let (awaited, interval) = (sensor::awaited(binder, &self.values), self.polling.interval(binder));
        let Some(sql) = binder.typed_query(&self.connection, &self.sql) else { return Bound::unknown() };
        super::doing(move |work| {
            let mut has_warned = false;
            sensor::watch(work, interval, |work, _| {
                let (cells, has_more) = match sql.first_column(work, limits::ITEMS) {
                    Err(problem) if !problem.is_outage => {
                        return match sql.missing_table(work) {
                            Ok(Some(name))
                                if !std::mem::replace(&mut has_warned, true) && work.effort() == Effort::Run =>
                            {
                                work.warn(format!("There is no {name} yet, so the step waits for it."));
                                Err(problem)
                            }
                            Ok(Some(_)) => Err(problem),
                            Err(outage) if outage.is_outage => Err(outage),
                            _ => Ok(Sight::Broken(problem)),
                        };
                    }
                    found => found?,
                };
                match sensor::compare("The query", cells.iter().flatten().map(String::as_str), &awaited) {
                    Sight::NotYet(_) if has_more => Ok(Sight::Broken(super::sql::too_many("rows"))),
                    sight => Ok(sight),
                }
            })
        })
    }
}
