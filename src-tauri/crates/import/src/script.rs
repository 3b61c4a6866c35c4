//! A file of statements as steps, in their order. A statement that has no step is run as typed.

use serde_json::json;
use sqlparser::ast::{self, Statement as Parsed};
use tutti_model::sql_text::{Statement, split};
use tutti_model::{Column, Problem, Step, TableName, names};
use tutti_sql::{Body, Platform, Relation, Source};

use crate::builder::{Builder, Known};
use crate::{Environment, unfit};

#[derive(Default)]
pub struct Converted {
    pub steps: Vec<Step>,
    /// Warnings for what needs a person, and notes for what has stayed SQL.
    pub report: Vec<Problem>,
}

/// What earlier statements have set for those after them.
#[derive(Default)]
struct Session {
    /// Every later script starts with these, since it has a connection of its own.
    settings: Vec<String>,
    /// One of them is not understood, so steps might not mean the same as the statements.
    is_changed: bool,
}

fn opens_transaction(statement: &Statement) -> bool {
    matches!(statement.verb().as_str(), "BEGIN" | "START") && !statement.text.contains(';')
}

/// `SELECT … INTO t` as the `CREATE TABLE` that it is.
pub(crate) fn with_create(parsed: Parsed) -> Parsed {
    let Parsed::Query(mut query) = parsed else { return parsed };
    let into = if let ast::SetExpr::Select(select) = &mut *query.body {
        select.into.take_if(|into| into.targets.len() == 1)
    } else {
        None
    };
    let Some(into) = into else { return Parsed::Query(query) };
    let name = match &into.targets[0] {
        ast::Expr::CompoundIdentifier(parts) => parts.clone(),
        ast::Expr::Identifier(name) => vec![name.clone()],
        other => vec![ast::Ident::new(other.to_string())],
    };
    Parsed::CreateTable(
        ast::helpers::stmt_create_table::CreateTableBuilder::new(name.into())
            .temporary(into.temporary)
            .query(Some(query))
            .build(),
    )
}

impl Builder<'_> {
    /// The schema that a statement chooses for names that have none.
    pub fn chosen_schema(&self, parsed: &Parsed) -> Option<TableName> {
        let has_one_level = matches!(self.language.0, Some(Platform::ClickHouse | Platform::Spark));
        let mut parts = match parsed {
            Parsed::Use(ast::Use::Schema(name)) => self.language.parts(name),
            Parsed::Use(ast::Use::Object(name) | ast::Use::Database(name)) if has_one_level || name.0.len() == 2 => {
                self.language.parts(name)
            }
            Parsed::Set(ast::Set::SingleAssignment { variable, values, .. })
                if variable.to_string().eq_ignore_ascii_case("search_path") =>
            {
                match &values[..] {
                    [ast::Expr::Identifier(name)] => vec![self.language.name(name)],
                    [ast::Expr::Value(name)] => {
                        vec![name.value.clone().into_string().filter(|name| !name.contains([',', '.']))?]
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        parts.push("any".into());
        TableName::from_parts(parts)
    }

    /// Keeps up with what a statement that stays a script does to tables.
    fn follow(&mut self, statement: &Statement, parsed: Option<&Parsed>) {
        let column = |column: &ast::ColumnDef| {
            let spelled = self
                .language
                .0
                .map_or(column.data_type.to_string(), |own| own.type_name(&column.data_type.to_string()));
            Column::new(self.language.name(&column.name), spelled.parse().ok())
        };
        let (name, rows) = match parsed {
            Some(Parsed::CreateTable(create)) => {
                let is_listed = !create.columns.is_empty() && create.query.is_none() && create.inherits.is_none();
                (
                    &create.name,
                    is_listed.then(|| Relation::new(Vec::from_iter(create.columns.iter().map(column)), Body::Unknown)),
                )
            }
            Some(Parsed::CreateView(create)) => (&create.name, None),
            Some(Parsed::AlterTable(alter)) => (&alter.name, None),
            None if matches!(statement.verb().as_str(), "CREATE" | "ALTER") => {
                let words = Vec::from_iter(statement.words(self.language.syntax()).take(8));
                self.known.tables.extend(words.iter().map(|word| (TableName::new(None, word), None)));
                return;
            }
            _ => return,
        };
        let Ok(table) = self.written_table(name) else { return };
        let is_kept = matches!(parsed, Some(Parsed::CreateTable(create)) if create.if_not_exists)
            && self.table(&table).is_ok_and(|rows| rows.is_some());
        self.note_native_table(&table);
        self.known.tables.extend((!is_kept).then_some((table, rows)));
    }

    pub fn script(&mut self, name: &str, sql: &str) -> String {
        let id = self.push(name, "SQL_SCRIPT", &[], json!({"sql": sql}), Relation::nothing());
        if let Some(own) = self.language.0.filter(|own| *own != self.environment.platform()) {
            let cause = format!("This script is in {own}'s SQL, and goes to {} as typed.", self.environment.platform());
            self.tell(&id, cause, "Check that it means the same there.");
        }
        id
    }

    /// The last of a statement's steps, and whether later statements must wait for it.
    fn statement(
        &mut self,
        statement: &Statement,
        parsed: &Result<Parsed, Problem>,
        name: &str,
    ) -> Result<(String, bool), Problem> {
        let id = match parsed {
            Ok(Parsed::Query(query)) => return Ok((self.query(query, name)?, false)),
            Err(why) if matches!(statement.verb().as_str(), "SELECT" | "WITH" | "FROM") => {
                return Ok((self.add_sql_query(name, &[], statement.text, &why.cause)?, false));
            }
            Ok(Parsed::CreateTable(create)) => self.create_table(create)?,
            Ok(Parsed::CreateView(create)) => self.create_view(create)?,
            Ok(Parsed::Insert(insert)) => self.insert(insert)?,
            Ok(Parsed::Merge(merge)) => self.merge(merge)?,
            Ok(_) => return unfit("this kind of statement"),
            Err(why) => return Err(why.clone()),
        };
        Ok((id, true))
    }
}

/// What a script's step is called: its verb, and the first name after that.
fn script_name(statement: &Statement, builder: &Builder) -> String {
    const SKIPPED: &str =
        "OR REPLACE TABLE VIEW SCHEMA INDEX UNIQUE IF NOT EXISTS INTO FROM TEMP TEMPORARY MATERIALIZED";
    let mut words = statement.words(builder.language.syntax());
    let verb = words.next().unwrap_or_default();
    format!("{verb}_{}", words.find(|word| !SKIPPED.split(' ').any(|skipped| skipped == word)).unwrap_or_default())
}

/// `name` is that of the steps of a bare query. None gets an id in `taken`.
pub fn convert_script(
    environment: &dyn Environment,
    sql: &str,
    name: &str,
    taken: &[String],
) -> Result<Converted, Problem> {
    let (mut builder, mut session, mut end) = (Builder::new(environment, Known::default()), Session::default(), 0);
    taken.iter().for_each(|id| builder.declare(id, Relation::unknown()));
    let (statements, language) = (split(sql, builder.language.syntax()), builder.language);
    let between = |start: usize, end: usize| {
        Vec::from_iter(language.comments(&sql[start..end]).into_iter().map(|(_, text)| text)).join("\n")
    };
    let mut open = statements.iter();
    while let Some(statement) = open.next() {
        let parsed = language.statement(statement.text).map(with_create);
        if matches!(statement.verb().as_str(), "SET" | "USE" | "RESET")
            || statement.first_words(language.syntax()).starts_with(&["ALTER".into(), "SESSION".into()])
        {
            let schema = parsed.as_ref().ok().and_then(|parsed| builder.chosen_schema(parsed));
            // These choose who computes, and not what.
            session.is_changed |=
                schema.is_none() && !matches!(parsed, Ok(Parsed::Use(ast::Use::Warehouse(_) | ast::Use::Role(_))));
            builder.schema = schema.or(builder.schema.take());
            session.settings.push(format!("{};\n", statement.text));
            continue;
        }
        builder.start(statement.text);
        let (mut last, comments) = (statement, between(end, statement.offset));
        let outcome = match (opens_transaction(statement), session.is_changed) {
            (true, _) => unfit("a transaction of several statements"),
            (_, true) => unfit("the settings that an earlier statement makes"),
            _ => builder.attempt(|builder| builder.statement(statement, &parsed, name)),
        };
        let (id, has_effect) = outcome.unwrap_or_else(|why| {
            builder.follow(statement, parsed.as_ref().ok());
            while opens_transaction(statement)
                && !matches!(last.verb().as_str(), "COMMIT" | "END" | "ROLLBACK")
                && let Some(next) = open.next()
            {
                builder.follow(next, language.statement(next.text).ok().as_ref());
                last = next;
            }
            let text = session.settings.concat() + &sql[statement.offset..last.offset + last.text.len()];
            let id = builder.script(&script_name(statement, &builder), &text);
            if parsed.is_err() || statement.words(language.syntax()).any(|word| word == "SELECT") {
                builder.tell(
                    &id,
                    format!("The statement at line {} stays a script. {}", statement.line, why.cause),
                    "",
                );
            }
            if matches!(&parsed, Ok(Parsed::CreateTable(create)) if create.temporary) {
                builder.tell(
                    &id,
                    "A temporary table that a script makes is gone when its step ends.",
                    "Remove TEMP, and drop the table in a last script.",
                );
            }
            builder.start("");
            (id, true)
        });
        let inner = builder.take_comments(None);
        [comments, inner].iter().for_each(|text| builder.note(&id, text));
        builder.after = if has_effect { vec![id] } else { builder.after };
        end = last.offset + last.text.len();
    }
    let last = builder.steps.last().map(|step| step.id.clone());
    let last =
        last.ok_or_else(|| Problem::error(format!("{} has no statement that reads or writes.", names::show(name))))?;
    builder.note(&last, &between(end, sql.len()));
    if builder.steps.iter().all(|step| step.step_type != "SQL_SCRIPT")
        && session.settings.len() > usize::from(builder.schema.is_some())
    {
        builder.tell(
            &last,
            format!("No step has these statements: {}", session.settings.concat().trim().replace('\n', " ")),
            "Set the same in the connection.",
        );
    }
    Ok(Converted { steps: builder.steps, report: builder.report })
}

/// The steps that take the place of a SQL Query. The last has its id, and they read its `inputs`.
pub fn convert_query(
    environment: &dyn Environment,
    step: &Step,
    inputs: &[Source],
    taken: &[String],
) -> Result<Converted, Problem> {
    let (mut builder, sql) = (
        Builder::new(environment, Known::default()),
        step.settings.get("sql").and_then(|sql| sql.as_str()).unwrap_or_default(),
    );
    taken.iter().filter(|id| **id != step.id).for_each(|id| builder.declare(id, Relation::unknown()));
    for input in inputs {
        // A table that the job itself loads may gain columns, which matters only to a star.
        let open = input.relation.open && (input.relation.columns.is_empty() || sql.replace("(*)", "").contains('*'));
        builder.declare(&input.alias, Relation { open, ..input.relation.clone() });
        builder.named.push((format!("${}", input.alias), input.alias.to_string()));
    }
    builder.start(sql);
    builder.after.clone_from(&step.after);
    builder.declare(&step.id, Relation::unknown());
    let mut id = builder.query(&*builder.language.query(sql)?, &step.id)?;
    if builder.steps.last().is_none_or(|last| last.id != id) {
        id = builder.add(&step.id, "SELECT", &[id], json!({}))?;
    }
    let comments = builder.take_comments(None);
    builder.note(&id, &comments);
    if let ([only], Some(why)) = (&builder.steps[..], builder.report.last())
        && only.step_type == "SQL_QUERY"
    {
        return Err(Problem::error(why.cause.replace("This part stays SQL.", "The query has to stay SQL.")));
    }
    builder
        .report
        .iter_mut()
        .filter(|entry| entry.step.as_ref() == Some(&id))
        .for_each(|entry| entry.step = Some(step.id.clone()));
    for last in builder.steps.last_mut().into_iter() {
        let note =
            [step.note.clone(), last.note.take()].into_iter().flatten().reduce(|own, more| format!("{own}\n{more}"));
        let after = if last.after.is_empty() { step.after.clone() } else { last.after.clone() };
        *last = Step {
            step_type: last.step_type.clone(),
            from: last.from.clone(),
            settings: last.settings.clone(),
            after,
            note,
            ..step.clone()
        };
    }
    Ok(Converted { steps: builder.steps, report: builder.report })
}
