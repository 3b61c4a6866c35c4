//! A platform with the tables, and an open connection to it.

use std::cell::RefCell;
use std::collections::HashMap;

use tutti_api::model::{Cancel, Connection, Problem, Rows, TableName, Variables};
use tutti_connect::config::{Address, split_secrets};
use tutti_connect::duck::{Duck, Lease};
use tutti_connect::traits::Database;
use tutti_sql::bind::Context;
use tutti_sql::convert::Place;
use tutti_sql::{Body, Query, Relation, Renderer, Source};

use super::generator::{COLUMNS, TABLES};
use crate::support::{Platform, Project};

pub struct Target {
    pub project: Project,
    database: RefCell<Box<dyn Database>>,
    tables: HashMap<&'static str, Relation>,
    /// A reference's rows, as SQL.
    given: Vec<String>,
}

pub fn declared() -> String {
    COLUMNS.map(|(name, _, kind)| format!("{name} {kind}")).join(", ")
}

fn connect(project: &Project, database: &str) -> Box<dyn Database> {
    if project.platform == Platform::DuckDb {
        return Box::new(Duck::new(&Lease::in_memory(&project.path("spill")).unwrap(), &Cancel::default()).unwrap());
    }
    let url = project.url(project.port(), database);
    let (connection, secrets) = split_secrets(Connection { url, ..Connection::default() }).unwrap();
    let address = Address::new(&connection, &secrets).unwrap();
    tutti_connect::registry::open_platform(&address, &project.path(""), "random", &Cancel::default()).unwrap()
}

fn create_by_hand(database: &mut dyn Database, tables: &[String]) {
    for (name, rows) in TABLES.iter().zip(tables) {
        let insert = if rows.is_empty() { String::new() } else { format!("INSERT INTO {name} VALUES {rows}") };
        database.query(&format!("CREATE TABLE {name} ({}); {insert}", declared()), 1).unwrap();
    }
}

impl Target {
    /// PostgreSQL's compares text by code point.
    pub fn reference(platform: Platform, tables: &[String]) -> Target {
        let project = Project::on(platform);
        let name = format!("{}_reference", project.database);
        if platform == Platform::Postgres {
            project.sql(&format!("CREATE DATABASE {name} TEMPLATE template0 LOCALE_PROVIDER libc LOCALE 'C.UTF-8'"));
        }
        let mut database = connect(&project, &name);
        create_by_hand(&mut *database, tables);
        database.query("ANALYZE", 1).unwrap();
        Target { project, database: database.into(), tables: HashMap::new(), given: tables.to_vec() }
    }

    pub fn new(platform: Platform, tables: &[String]) -> Target {
        let project = Project::on(platform);
        for (name, rows) in TABLES.iter().zip(tables) {
            let source = project.given("given", &declared(), rows);
            let write = format!("{{id: write, type: TABLE, from: [given], table: {name}, construct: create}}");
            project.run(&format!("{source}, {write}")).unwrap();
        }
        let mut database = connect(&project, &project.database);
        match platform {
            Platform::DuckDb => create_by_hand(&mut *database, tables),
            // With no statistics it would take the tables for large ones, and compile each query to machine code.
            Platform::Postgres => drop(database.execute("ANALYZE").unwrap()),
            _ => {}
        }
        let tables = TABLES.map(|name| (name, database.table(&name.parse().unwrap()).unwrap().relation())).into();
        Target { project, database: database.into(), tables, given: Vec::new() }
    }

    pub fn as_typed(&self, sql: &str) -> Option<Rows> {
        let mut database = self.database.borrow_mut();
        let outcome = database.query(sql, 10_000);
        // After an internal error, DuckDB refuses every statement.
        if let Err(problem) = &outcome
            && self.project.platform == Platform::DuckDb
            && database.query("SELECT 1", 1).is_err()
        {
            println!("The reference is started again: {}", problem.cause.lines().next().unwrap_or_default());
            *database = connect(&self.project, "");
            create_by_hand(&mut **database, &self.given);
        }
        outcome.ok().filter(|rows| !rows.more)
    }

    /// The last of these steps, and its SQL.
    pub fn sql_for(
        &self,
        platform: Platform,
        queries: &[String],
        is_narrow: bool,
    ) -> Result<(Relation, Query), String> {
        let (dialect, mut inputs, mut steps) = (platform.dialect(), Vec::<Source>::new(), HashMap::new());
        let tables = |name: &TableName| Ok(self.tables[name.name.as_str()].clone());
        for (index, sql) in queries.iter().enumerate() {
            let id = format!("q{index}");
            let place = Place { step: &id, column: None };
            let bound = Context {
                place,
                dialect,
                variables: &Variables::default(),
                inputs: &inputs,
                tables: &tables,
                source: None,
                rewrite: None,
            }
            .query(sql);
            let rows = bound.value.ok_or_else(|| bound.problems[0].to_string())?;
            inputs.push(rows.with_body(Body::Step(id.as_str().into())).aliased(&id));
            steps.insert(id, rows);
        }
        let rows = &inputs[inputs.len() - 1].relation;
        let query = Renderer { dialect, steps: &|id| steps.get(id).cloned(), is_narrow }
            .query(rows)
            .map_err(|problem| problem.to_string())?;
        Ok((rows.clone(), query))
    }

    /// The rows of the last of these steps, without the engine around the compiler. That is many times quicker.
    pub fn compiled(&self, queries: &[String], is_narrow: bool) -> Result<Rows, String> {
        let (rows, query) = self.sql_for(self.project.platform, queries, is_narrow)?;
        match self.database.borrow_mut().rows(&query.text, &rows.columns, 100_000) {
            Err(_) if query.may_overflow => {}
            outcome => return outcome.map_err(|problem: Problem| format!("{problem}\n{}", query.text)),
        }
        self.compiled(queries, false)
    }
}
