//! Creating a view, or replacing one so that its grants stay.

use tutti_model::{Problem, names};

use super::clickhouse::ClickHouse;
use super::duckdb::DuckDb;
use super::postgres::Postgres;
use super::redshift::Redshift;
use super::snowflake::Snowflake;
use super::spark::Spark;
use super::transactional::as_written;
use super::{CLICKHOUSE_SETTINGS, Dialect, clickhouse, snowflake, spark};
use crate::render::parenthesised;
use crate::{Expr, Op, Output, Query, Relation, Renderer, Table, TableColumn};

pub trait Views {
    /// The statements that give `view` this query. Each takes effect by itself, and one makes the change.
    fn define(&self, view: &Table, query: &str) -> Vec<String>;

    fn create_schema(&self) -> &'static str {
        "CREATE SCHEMA"
    }
}

impl Renderer<'_> {
    /// The query of a view of these rows, and the statements that make the view.
    pub fn view(&self, view: &Table, rows: &Relation) -> Result<(Query, Vec<String>), Problem> {
        let (dialect, source) = (self.dialect, rows.aliased("rows"));
        // Those who read the view see the types that the platform computes.
        let declared = |Output { name, expr }| match expr.data_type.filter(|own| own.is_number()) {
            Some(own) => Output::new(name, Expr::new(Op::Cast, vec![expr], own)),
            None => Output { name, expr },
        };
        let typed = source.select(source.outputs().into_iter().map(declared).collect()).finish();
        let query = self.query(&as_written(view, &typed))?;
        let schema = view.name.schema.as_ref().filter(|_| !view.exists() && !view.schema_exists).map(|schema| {
            let parts = Vec::from_iter(view.name.catalog.iter().chain([schema]).map(|part| dialect.quote(part)));
            format!("{} IF NOT EXISTS {}", dialect.views().create_schema(), parts.join("."))
        });
        let statements = schema.into_iter().chain(dialect.views().define(view, &query.text)).collect();
        Ok((query, statements))
    }
}

/// The columns in brackets, with a space before them. Comments keep the types that the platform lacks.
fn listed(view: &Table, definition: impl Fn(&TableColumn) -> String) -> String {
    let columns = Vec::from_iter(view.columns.iter().map(definition));
    if columns.is_empty() { String::new() } else { format!(" {}", parenthesised(&columns.join(",\n"))) }
}

fn noted(dialect: &dyn Dialect, column: &TableColumn, note: Option<String>) -> String {
    dialect.quote(&column.name) + &note.map(|note| format!(" COMMENT '{note}'")).unwrap_or_default()
}

impl Views for DuckDb {
    fn define(&self, view: &Table, query: &str) -> Vec<String> {
        vec![format!("CREATE OR REPLACE VIEW {} AS\n{query}", self.table(&view.name))]
    }
}

impl Views for Postgres {
    /// To replace a view forgets its options, and only adds columns. To drop it forgets its grants too.
    fn define(&self, view: &Table, query: &str) -> Vec<String> {
        let name = self.table(&view.name);
        if !view.exists() {
            return vec![format!("CREATE VIEW {name} AS\n{query}")];
        }
        let [outer, inner] = ["block", "view"]
            .map(|tag| names::unique(tag, |tag| [query, &name].iter().any(|text| text.contains(&format!("${tag}$")))));
        let kept = Vec::from_iter(view.names().map(|name| self.text(name)).chain(["''".to_owned()])).join(", ");
        vec![format!(
            "DO ${outer}$
DECLARE
  definition text := ${inner}$CREATE OR REPLACE VIEW {name} AS
{query}${inner}$;
  id regclass := {text};
  name text := id;
  old pg_class := (SELECT pg_class FROM pg_class WHERE oid = id);
  again text := format('ALTER VIEW %s OWNER TO %s; COMMENT ON VIEW %1$s IS %3$L;', name, CAST(old.relowner AS regrole), obj_description(id, 'pg_class')) || (
    SELECT coalesce(string_agg(format('GRANT %s %s ON %s TO %s %s;', privilege_type, part, name,
      CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END, CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), ''), '')
    FROM (SELECT '' AS part, old.relacl AS acl UNION ALL
      SELECT format('(%I)', attname), attacl FROM pg_attribute WHERE attrelid = id AND attname IN ({kept})) AS lists, aclexplode(acl));
BEGIN
  BEGIN
    EXECUTE definition;
  EXCEPTION WHEN invalid_table_definition THEN
    EXECUTE 'DROP VIEW ' || name || ';' || definition || ';' || again;
  END;
  IF old.reloptions IS NOT NULL THEN
    EXECUTE format('ALTER VIEW %s SET (%s)', name, array_to_string(old.reloptions, ', '));
  END IF;
END ${outer}$",
            text = self.text(&name)
        )]
    }
}

impl Views for ClickHouse {
    /// Its readers' settings would change what its SQL means. Grants go by names.
    fn define(&self, view: &Table, query: &str) -> Vec<String> {
        let of_queries = CLICKHOUSE_SETTINGS
            .iter()
            .filter(|(name, _)| !["insert", "input", "analyzer"].iter().any(|word| name.contains(word)));
        let settings = Vec::from_iter(of_queries.map(|(name, value)| format!("{name} = '{value}'"))).join(", ");
        let columns = listed(view, clickhouse::definition);
        vec![format!("CREATE OR REPLACE VIEW {}{columns} AS\n{query}\nSETTINGS {settings}", self.table(&view.name))]
    }

    fn create_schema(&self) -> &'static str {
        "CREATE DATABASE"
    }
}

impl Views for Spark {
    fn define(&self, view: &Table, query: &str) -> Vec<String> {
        let columns = listed(view, |column| noted(self, column, spark::note(column)));
        vec![format!("CREATE OR REPLACE VIEW {}{columns} AS\n{query}", self.table(&view.name))]
    }
}

impl Views for Snowflake {
    fn define(&self, view: &Table, query: &str) -> Vec<String> {
        let columns = listed(view, |column| noted(self, column, snowflake::note(column)));
        vec![format!("CREATE OR REPLACE VIEW {}{columns} COPY GRANTS AS\n{query}", self.table(&view.name))]
    }
}

impl Views for Redshift {
    /// A view that is not bound to its tables may change its columns, and lets them change theirs.
    fn define(&self, view: &Table, query: &str) -> Vec<String> {
        vec![format!("CREATE OR REPLACE VIEW {} AS\n{query}\nWITH NO SCHEMA BINDING", self.table(&view.name))]
    }
}
