//! Putting rows that are at hand into DuckDB.

use tutti_model::{Cancel, Problem, Rows, TableName};
use tutti_sql::{Platform, Vendor};

use crate::project::Project;
use crate::project::link::Link;

/// Replaces a table of a DuckDB connection with these rows, all at once.
pub(crate) fn put_rows(
    project: &Project,
    connection: &str,
    name: &TableName,
    rows: &Rows,
    cancel: &Cancel,
) -> Result<(), Problem> {
    let (mut driver, dialect) =
        (Link::new(project, connection)?.open(None, cancel, &|_| {})?, Platform::DuckDb.dialect());
    let name = TableName {
        catalog: Some(driver.value("SELECT current_database()")?),
        schema: name.schema.clone().or(Some("main".into())),
        name: name.name.clone(),
    };
    let schema = format!("CREATE SCHEMA IF NOT EXISTS {}", dialect.quote(name.schema.as_deref().unwrap_or_default()));
    let statements = [
        vec!["BEGIN".into(), schema, dialect.drop_table(&name)],
        Vendor::DUCKDB.create_table(&name, &rows.columns, false)?,
    ]
    .concat();
    statements.iter().try_for_each(|sql| driver.execute(sql).map(drop))?;
    driver.load(&name, &rows.columns, &Default::default(), &mut |sink| {
        sink(tutti_connect::batch::batch_of(rows)?).map(drop)
    })?;
    driver.execute("COMMIT").map(drop)
}
