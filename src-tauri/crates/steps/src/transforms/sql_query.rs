use schemars::JsonSchema;
use serde::Deserialize;

use crate::step::StepType;
use crate::{Binder, Bound, Info};

/// Runs a SELECT that you write.
///
/// Refer to the step's inputs as `$id`, and to tables by their names. As in the other steps, expressions mean the same
/// on every platform.
#[derive(Deserialize, JsonSchema)]
pub struct SqlQuery {
    /// One SELECT.
    #[schemars(title = "SQL", extend("x-widget" = "sql", "x-example" = "SELECT * FROM $orders"))]
    sql: String,
}

impl StepType for SqlQuery {
    const INFO: Info = super::info("SQL_QUERY", "SQL Query", "square-code", (0, None));
    const KEYWORDS: &str = "select, query, cte";
    const ALIASES: &[&str] = &["SQLQUERY"];
    const SUBTITLE: &str = "sql";

    fn bind(self, binder: &mut Binder) -> Bound {
        let rows = binder.sql("sql", "", &self.sql, |context, text| context.query(text));
        rows.map_or_else(Bound::unknown, |rows| Bound { is_row_by_row: false, ..rows.into() })
    }
}
