//! The schemas and tables that a source has.

use std::collections::BTreeSet;

use tutti_connect::traits::{Source, work_prefix};
use tutti_model::{Problem, TableName, names};
use tutti_sql::TableKind;

/// A schema as its database spells it, or else the default one.
pub(crate) fn find_schema(source: &mut dyn Source, wanted: Option<&str>) -> Result<String, Problem> {
    let mut schemas = source.schemas()?;
    let known = schemas.iter().map(String::as_str);
    let Some(wanted) = wanted else {
        return Ok(source.table(&TableName::new(None, "table"))?.name.schema.unwrap_or_default());
    };
    match names::find(wanted, known.clone())? {
        Some(index) => Ok(schemas.swap_remove(index)),
        None => Err(Problem::error(format!("There is no schema {}.", names::show(wanted)))
            .cure(names::suggest(wanted, known, "schemas"))
            .outside()),
    }
}

/// Every table and view but Tutti's own work tables.
pub(crate) fn users_tables(source: &mut dyn Source) -> Result<Vec<(TableName, TableKind)>, Problem> {
    let (mut tables, prefix) = (source.tables()?, work_prefix(""));
    tables.retain(|(table, _)| !table.name.starts_with(&prefix));
    Ok(tables)
}

/// Those besides its own.
pub(crate) fn catalogs(source: &mut dyn Source) -> Result<Vec<String>, Problem> {
    source.database().map_or(Ok(Vec::new()), |database| database.catalogs())
}

/// All of another catalog's, with that in their names. `None` if it is none of [`catalogs`].
pub(crate) fn tables_of(
    source: &mut dyn Source,
    catalog: &str,
) -> Result<Option<Vec<(TableName, TableKind)>>, Problem> {
    let all = catalogs(source)?;
    let found = names::find(catalog, all.iter().map(String::as_str))?.map(|index| &all[index]);
    let Some((catalog, database)) = found.zip(source.database()) else { return Ok(None) };
    let mut tables = database.tables_of(catalog)?;
    tables.retain(|(table, _)| !table.name.starts_with(&work_prefix("")));
    tables.iter_mut().for_each(|(table, _)| table.catalog = Some(catalog.clone()));
    tables.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(Some(tables))
}

/// Those of the schema that `beside` is in.
pub(crate) fn tables_in(source: &mut dyn Source, beside: &TableName) -> Result<Vec<(TableName, TableKind)>, Problem> {
    if let Some(mut tables) = beside.catalog.as_ref().map(|catalog| tables_of(source, catalog)).transpose()?.flatten() {
        let schemas: BTreeSet<String> = tables.iter().filter_map(|(table, _)| table.schema.clone()).collect();
        let (known, wanted) = (schemas.iter().map(String::as_str), beside.schema.as_deref().unwrap_or_default());
        let schema =
            names::find(wanted, known.clone())?.and_then(|index| schemas.iter().nth(index)).ok_or_else(|| {
                Problem::error(format!("The catalog has no tables in a schema {}.", names::show(wanted)))
                    .cure(names::suggest(wanted, known, "schemas"))
                    .outside()
            })?;
        tables.retain(|(table, _)| table.schema.as_ref() == Some(schema));
        return Ok(tables);
    }
    let (schema, mut tables) = (find_schema(source, beside.schema.as_deref())?, users_tables(source)?);
    tables.retain(|(table, _)| table.schema.as_ref() == Some(&schema));
    Ok(tables)
}
