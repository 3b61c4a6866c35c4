//! The tables that SQL in a database's own words reads and writes.

use std::ops::ControlFlow;

use sqlparser::ast::{
    self, CopySource, FromTable, ObjectName, Statement, TableFactor, TableObject, TableWithJoins, Visit, Visitor,
};
use sqlparser::dialect::{self, Dialect, GenericDialect};
use sqlparser::parser::Parser;
use tutti_model::{TableName, limits};

use crate::Vendor;

#[derive(Debug, Default)]
pub struct NamedTables {
    /// Also those that it updates or deletes from.
    pub read: Vec<TableName>,
    /// Those that it gives rows or changes the rows of. To drop or to truncate a table is neither.
    pub written: Vec<TableName>,
    /// The names of its `WITH` queries, which are no tables.
    own: Vec<String>,
}

fn table_name(name: &ObjectName) -> Option<TableName> {
    TableName::from_parts(name.0.iter().map(|part| Some(part.as_ident()?.value.clone())).collect::<Option<_>>()?)
}

fn name_of(factor: &TableFactor) -> Option<&ObjectName> {
    if let TableFactor::Table { name, args: None, .. } = factor { Some(name) } else { None }
}

fn first_of(tables: &[TableWithJoins]) -> Option<&ObjectName> {
    name_of(&tables.first()?.relation)
}

impl Visitor for NamedTables {
    type Break = ();

    fn pre_visit_query(&mut self, query: &ast::Query) -> ControlFlow<()> {
        let named = query.with.iter().flat_map(|with| &with.cte_tables);
        self.own.extend(named.map(|cte| cte.alias.name.value.to_lowercase()));
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        let is_own = |name: &TableName| name.schema.is_none() && self.own.contains(&name.name.to_lowercase());
        let name = name_of(factor).and_then(table_name).filter(|name| !is_own(name));
        self.read.extend(name);
        ControlFlow::Continue(())
    }

    fn pre_visit_statement(&mut self, statement: &Statement) -> ControlFlow<()> {
        let written = match statement {
            Statement::Insert(ast::Insert { table: TableObject::TableName(name), .. }) => Some(name),
            Statement::Update(update) => name_of(&update.table.relation),
            Statement::Merge(merge) => name_of(&merge.table),
            Statement::Delete(ast::Delete {
                from: FromTable::WithFromKeyword(tables) | FromTable::WithoutKeyword(tables),
                ..
            }) => first_of(tables),
            Statement::CreateTable(create) => Some(&create.name),
            Statement::CreateView(create) => Some(&create.name),
            Statement::Copy { source: CopySource::Table { table_name: name, .. }, to, .. } => {
                self.read.extend(table_name(name).filter(|_| *to));
                (!to).then_some(name)
            }
            _ => None,
        };
        self.written.extend(written.and_then(table_name));
        ControlFlow::Continue(())
    }
}

impl NamedTables {
    /// Of one statement. There are none if it does not parse.
    pub fn of(statement: &str, vendor: Vendor) -> NamedTables {
        let own: &dyn Dialect = match vendor {
            Vendor::DUCKDB => &dialect::DuckDbDialect {},
            Vendor::POSTGRES => &dialect::PostgreSqlDialect {},
            Vendor::CLICKHOUSE => &dialect::ClickHouseDialect {},
            Vendor::REDSHIFT => &dialect::RedshiftSqlDialect {},
            Vendor::SNOWFLAKE => &dialect::SnowflakeDialect {},
            Vendor::SPARK => &dialect::DatabricksDialect {},
            Vendor::MySql => &dialect::MySqlDialect {},
            Vendor::Sqlite => &dialect::SQLiteDialect {},
            Vendor::SqlServer => &dialect::MsSqlDialect {},
            _ => &GenericDialect {},
        };
        let mut named = NamedTables::default();
        // A chain of operators is a tree as deep as it is long.
        if statement.split_whitespace().nth(limits::EXPRESSION_WORDS).is_none() {
            let parsed =
                [own, &GenericDialect {}].into_iter().find_map(|dialect| Parser::parse_sql(dialect, statement).ok());
            let _ = parsed.visit(&mut named);
        }
        named
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_writes_are_told_apart() {
        for (sql, read, written) in [
            ("WITH c AS (SELECT * FROM s.a) SELECT extract(day FROM d) FROM c, \"B\", range(3)", "s.a B", ""),
            ("INSERT INTO t SELECT * FROM a WHERE id IN (SELECT id FROM b)", "a b", "t"),
            ("UPDATE t SET v = 1", "t", "t"),
            ("CREATE OR REPLACE TABLE t AS SELECT 'FROM x' FROM a", "a", "t"),
            ("COPY t FROM 'in.csv'", "", "t"),
            ("DROP TABLE t", "", ""),
            ("no SQL FROM here at all", "", ""),
        ] {
            let named = NamedTables::of(sql, Vendor::DUCKDB);
            let shown = |names: &[TableName]| Vec::from_iter(names.iter().map(TableName::to_string)).join(" ");
            assert_eq!([shown(&named.read), shown(&named.written)], [read, written], "{sql}");
        }
    }
}
