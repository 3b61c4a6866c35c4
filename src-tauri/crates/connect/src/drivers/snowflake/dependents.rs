//! What a change of a table's columns would break or lose. Snowflake itself refuses none of it.

use tutti_model::{Problem, names};
use tutti_sql::Change;
use tutti_sql::dialect::snowflake_names::stored;
use tutti_sql::dialect::{ColumnChanges, ViewUse, view_use};

use super::{Snowflake, dialect};

/// A question that the edition or the role does not allow has no rows.
fn unless_refused(rows: Result<Vec<Vec<String>>, Problem>) -> Result<Vec<Vec<String>>, Problem> {
    rows.or_else(|problem| if problem.is_outage { Err(problem) } else { Ok(Vec::new()) })
}

impl Snowflake {
    /// `SHOW` fails past 10,000 rows, and then the table's own database has to do.
    fn everywhere(&self, what: &str, database: &str, columns: &[&str]) -> Result<Vec<Vec<String>>, Problem> {
        let shown = |place: &str| self.pick(&format!("SHOW {what} IN {place}"), columns);
        unless_refused(shown("ACCOUNT").or_else(|_| shown(&format!("DATABASE {}", dialect().quote(database)))))
    }

    /// Only what the role can see is found.
    pub(super) fn refuse_breaking(&self, change: &Change) -> Result<(), Problem> {
        let (name, changes) = (&change.table.name, ColumnChanges::of(change));
        let database = name.catalog.clone().map_or_else(|| self.database(), Ok)?;
        let parts = [&*database, name.schema.as_deref().unwrap_or_default(), &name.name];
        let (own, whole) = (parts.map(stored), parts.map(|part| dialect().quote(part)).join("."));
        let refusal = |harm: String, cure: &str| {
            let cause = format!("The columns of {name} would have to change, and {harm}. Nothing was written.");
            Err(Problem::error(cause).cure(cure).outside())
        };
        let shown = ["database_name", "schema_name", "name", "text", "is_materialized"];
        let views =
            if changes.shifts || changes.resizes { self.everywhere("VIEWS", &database, &shown)? } else { Vec::new() };
        for view in views {
            let title = view[..3].join(".");
            match (view_use(&view[3], [&view[0], &view[1]], [&own[0], &own[1], &own[2]]), view[4] == "true") {
                (ViewUse::TakesAllColumns, false) if changes.shifts => {
                    let cure = "Name the view's columns in place of *. Or change the table yourself, and create the view again.";
                    return refusal(format!("the view {title} selects * from it, so it would fail from then on"), cure);
                }
                (ViewUse::TakesAllColumns | ViewUse::Reads, true) if changes.swaps || changes.resizes => {
                    let cure =
                        "Change the table yourself, and create the view again. Or cast the input to the table's types.";
                    return refusal(format!("that would suspend the materialized view {title} for good"), cure);
                }
                _ => {}
            }
        }
        let shown = ["database_name", "schema_name", "name", "table_name"];
        let streams = if changes.swaps { self.everywhere("STREAMS", &database, &shown)? } else { Vec::new() };
        if let Some(stream) = streams.iter().find(|stream| stream[3].replace('"', "") == own.join(".").replace('"', ""))
        {
            let cure = "Change the table yourself. Or cast the input to the table's types.";
            return refusal(format!("the stream {} would stay with the old table", stream[..3].join(".")), cure);
        }
        if changes.recreated.is_empty() {
            return Ok(());
        }
        // A tag can bring a masking policy that DESCRIBE does not show.
        let tags = format!(
            "SELECT column_name FROM TABLE({}.information_schema.tag_references_all_columns({}, 'table')) WHERE level = 'COLUMN'",
            dialect().quote(&database),
            dialect().text(&whole)
        );
        let tagged = unless_refused(self.pick(&tags, &["column_name"]))?.concat();
        for column in self.pick(&format!("DESCRIBE TABLE {whole}"), &["name", "policy name", "default", "null?"])? {
            let held = [
                (!column[1].is_empty(), "masking policy"),
                (tagged.contains(&column[0]), "tags"),
                (!column[2].is_empty(), "default"),
                (column[3] == "N", "NOT NULL"),
            ];
            let lost = Vec::from_iter(held.into_iter().filter(|(is_held, _)| *is_held).map(|(_, what)| what));
            if !lost.is_empty() && changes.recreated.iter().any(|name| stored(name) == column[0]) {
                let cure = "Give the column its new type yourself. Or cast the input to the column's type.";
                return refusal(
                    format!("the column {} would lose its {}", names::show(&column[0]), lost.join(" and ")),
                    cure,
                );
            }
        }
        Ok(())
    }
}
