//! A file's statements with every table that they change under another name, so that running them harms nothing.

use std::ops::ControlFlow;

use sqlparser::ast::{self, ObjectName, Statement as Parsed, TableFactor, VisitMut, VisitorMut};
use tutti_model::sql_text::split;
use tutti_model::{Problem, TableName};
use tutti_sql::{NamedTables, Vendor};

use crate::Environment;
use crate::builder::{Builder, Known};
use crate::script::with_create;

pub struct Rehearsed {
    pub line: usize,
    pub sql: String,
    /// For a bare query, a table to keep its rows in.
    pub result: Option<TableName>,
}

/// A table that the statements change.
pub struct Changed {
    pub name: TableName,
    pub stand_in: TableName,
    /// The first statement about it needs its rows.
    pub needs_copy: bool,
}

#[derive(Default)]
pub struct Rehearsal {
    pub statements: Vec<Rehearsed>,
    pub tables: Vec<Changed>,
    /// The lines of the statements whose effects cannot be kept away from the real tables.
    pub skipped: Vec<usize>,
}

/// These change no row, and need not run.
fn is_harmless(words: &[String]) -> bool {
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    match words.first().map_or("", String::as_str) {
        "GRANT" | "REVOKE" | "COMMENT" | "ANALYZE" | "VACUUM" | "OPTIMIZE" | "BEGIN" | "START" | "COMMIT" | "END" => {
            true
        }
        "CREATE" => has(&["SCHEMA", "DATABASE", "INDEX"]) && !has(&["TABLE", "VIEW"]),
        _ => false,
    }
}

/// The tables that a statement changes, and whether it needs their rows. `None` if it may reach further.
fn changed(parsed: &mut Parsed, vendor: Vendor, builder: &Builder) -> Option<(Vec<ObjectName>, bool)> {
    let first = |from: &[ast::TableWithJoins]| match from {
        [ast::TableWithJoins { relation: TableFactor::Table { name, .. }, joins }] if joins.is_empty() => {
            Some(name.clone())
        }
        _ => None,
    };
    let inner = NamedTables::of(&parsed.to_string(), vendor).written.len();
    let (names, needs_rows) = match parsed {
        _ if inner > 1 => return None,
        Parsed::Query(query) if tutti_sql::only_reads(&query.to_string(), vendor) => (Vec::new(), false),
        Parsed::CreateTable(create)
            if create.location.is_none()
                && !create.external
                && create.partition_of.is_none()
                && create.inherits.is_none() =>
        {
            let words = ast::CreateTable { query: None, ..create.clone() }.to_string().to_uppercase();
            // Such a table lies outside, or holds on to another.
            if ["REFERENCES", "LOCATION", "PATH", "REPLICATED", "ON CLUSTER"]
                .iter()
                .any(|word| tutti_model::names::places_of(word, &words).next().is_some())
                || (words.contains("ENGINE") && !words.contains("MERGETREE") && !words.contains("MEMORY"))
            {
                return None;
            }
            create.temporary = false;
            (vec![create.name.clone()], create.if_not_exists)
        }
        Parsed::CreateView(create) if create.to.is_none() && !create.materialized => (vec![create.name.clone()], false),
        Parsed::Insert(ast::Insert {
            table: ast::TableObject::TableName(name), multi_table_insert_type: None, ..
        }) => (vec![name.clone()], true),
        Parsed::Update(update) => (vec![first(std::slice::from_ref(&update.table))?], true),
        Parsed::Delete(ast::Delete {
            from: ast::FromTable::WithFromKeyword(from) | ast::FromTable::WithoutKeyword(from),
            tables,
            ..
        }) if tables.is_empty() => (vec![first(from)?], true),
        Parsed::Merge(ast::Merge { table: TableFactor::Table { name, .. }, .. }) => (vec![name.clone()], true),
        Parsed::Truncate(truncate) if truncate.cascade.is_none() => {
            (truncate.table_names.iter().map(|table| table.name.clone()).collect(), true)
        }
        Parsed::AlterTable(alter) => {
            use ast::AlterTableOperation::{AddColumn, AlterColumn, DropColumn, RenameColumn};
            let is_own = alter.operations.iter().all(|change| {
                matches!(change, AddColumn { .. } | AlterColumn { .. } | DropColumn { .. } | RenameColumn { .. })
            });
            (vec![Some(alter.name.clone()).filter(|_| is_own)?], true)
        }
        Parsed::Drop { object_type: ast::ObjectType::Table | ast::ObjectType::View, names, if_exists, .. } => {
            *if_exists = true;
            (names.clone(), false)
        }
        _ => return None,
    };
    names.iter().all(|name| builder.written_table(name).is_ok()).then_some((names, needs_rows))
}

struct Renamer<'r> {
    builder: &'r Builder<'r>,
    tables: &'r [Changed],
    /// The `WITH` queries that are in reach, for each query that it is in.
    named: Vec<Vec<String>>,
}

impl Renamer<'_> {
    fn stand_in(&self, given: &ObjectName) -> Option<ObjectName> {
        let name = self.builder.written_table(given).ok()?;
        let is_named =
            given.0.len() == 1 && self.named.iter().flatten().any(|own| own.eq_ignore_ascii_case(&name.name));
        let found = self
            .tables
            .iter()
            .find(|table| self.builder.is_same_table(&table.name, &name))
            .map(|table| &table.stand_in);
        let name = found.or(self.builder.schema.as_ref().and(Some(&name))).filter(|_| !is_named)?;
        Some(Vec::from_iter(name.parts().map(|part| ast::Ident::new(self.builder.language.reference(part)))).into())
    }
}

impl VisitorMut for Renamer<'_> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &mut ast::Query) -> ControlFlow<()> {
        // Each `WITH` query sees only those before it. A second visit, with all in reach, finds nothing left to rename.
        self.named.push(Vec::new());
        for cte in query.with.iter_mut().flat_map(|with| &mut with.cte_tables) {
            cte.query.visit(self)?;
            self.named.last_mut().into_iter().for_each(|own| own.push(cte.alias.name.value.clone()));
        }
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut ast::Query) -> ControlFlow<()> {
        self.named.pop();
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { name, alias: alias @ None, args: None, .. } = factor
            && self.stand_in(name).is_some()
            && (!self.named.is_empty() || self.builder.language.0 != Some(tutti_sql::Platform::ClickHouse))
        {
            let own = name.0.last().and_then(|last| last.as_ident()).cloned();
            *alias = own.map(|name| ast::TableAlias { explicit: true, name, columns: Vec::new(), at: None });
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_relation(&mut self, name: &mut ObjectName) -> ControlFlow<()> {
        self.stand_in(name).into_iter().for_each(|new| *name = new);
        ControlFlow::Continue(())
    }
}

impl Rehearsal {
    /// The stand-ins lie in the default schema, and their names start with `prefix`.
    pub fn of(environment: &dyn Environment, sql: &str, prefix: &str) -> Result<Rehearsal, Problem> {
        let (mut builder, mut found) = (Builder::new(environment, Known::default()), Rehearsal::default());
        let (language, vendor) = (builder.language, Vendor::Platform(environment.platform()));
        let stand_in =
            |name: String| TableName::new(environment.default_schema().as_deref(), &format!("{prefix}_{name}"));
        for statement in split(sql, language.syntax()) {
            let (mut parsed, line) = (language.statement(statement.text).map(with_create).ok(), statement.line);
            if let Some(schema) = parsed.as_ref().and_then(|parsed| builder.chosen_schema(parsed)) {
                builder.schema = Some(schema);
                continue;
            }
            let Some(((own, needs_copy), mut parsed)) =
                parsed.as_mut().and_then(|parsed| changed(parsed, vendor, &builder)).zip(parsed)
            else {
                found.skipped.extend((!is_harmless(&statement.first_words(language.syntax()))).then_some(line));
                continue;
            };
            for name in own.iter().map(|name| builder.written_table(name)).collect::<Result<Vec<_>, _>>()? {
                if found.tables.iter().all(|table| !builder.is_same_table(&table.name, &name)) {
                    found.tables.push(Changed { stand_in: stand_in(found.tables.len().to_string()), name, needs_copy });
                }
            }
            let mut renamer = Renamer { builder: &builder, tables: &found.tables, named: Vec::new() };
            let _ = parsed.visit(&mut renamer);
            // The parser does not take these for tables everywhere. A stand-in's name is left as it is.
            let named = match &mut parsed {
                Parsed::Drop { names, .. } => names.iter_mut().collect(),
                Parsed::CreateView(create) => vec![&mut create.name],
                _ => Vec::new(),
            };
            let _ = named.into_iter().try_for_each(|name| renamer.pre_visit_relation(name));
            let after = changed(&mut parsed, vendor, &builder).map(|(names, _)| names).unwrap_or(own);
            if !after.iter().all(|name| name.to_string().to_lowercase().contains(prefix)) {
                return Err(Problem::error(format!(
                    "The statement at line {line} cannot be kept away from the real tables."
                )));
            }
            let result =
                matches!(parsed, Parsed::Query(_)).then(|| stand_in(format!("line_{line}_{}", found.statements.len())));
            found.statements.push(Rehearsed { line, sql: parsed.to_string(), result });
        }
        Ok(found)
    }
}
