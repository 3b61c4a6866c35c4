//! The steps of one model or seed, by its materialization.

use std::path::PathBuf;

use serde_json::{Value, json};
use tutti_model::{DataType, Problem, TableName, names};
use tutti_sql::{Platform, Relation};

use super::manifest::Node;
use super::{Importer, jinja};
use crate::builder::{Builder, Component};

/// Settings that shape a table or its rights, and have no step.
const NOT_CARRIED: [&str; 10] =
    ["grants", "partition_by", "cluster_by", "dist", "sort", "indexes", "engine", "order_by", "sql_header", "location"];

/// Settings that choose the rows or the columns which a later run changes.
const CHANGE_THE_MERGE: [&str; 10] = [
    "incremental_predicates",
    "predicates",
    "merge_update_columns",
    "merge_exclude_columns",
    "merge_update_condition",
    "merge_insert_condition",
    "merge_update_set_expressions",
    "merge_clauses",
    "matched_condition",
    "not_matched_condition",
];

fn asks_database(jinja: &str) -> bool {
    ["run_query(", "call statement(", "get_single_value("].iter().any(|call| jinja.contains(call))
}

impl Builder<'_> {
    /// A step that fails, so that the job is not taken for done.
    pub(super) fn blocked(&mut self, why: &str, cure: &str) -> String {
        let id = self.push(
            super::UNFINISHED,
            "CONTROL_TEST",
            &[],
            json!({"expected": {"sql": "SELECT 0"}, "actual": {"sql": "SELECT 'not imported: see the note on this step'"}}),
            Relation::nothing(),
        );
        self.note(&id, &format!("{why} {cure}"));
        self.tell(&id, format!("{why} The job fails at this step until it is replaced."), cure);
        id
    }

    /// The rows of a model's query. One that has no steps is sent as typed.
    pub(super) fn model_rows(&mut self, sql: &str, table: &TableName) -> String {
        self.start(sql);
        let outcome = self.attempt(|builder| builder.rows_for(&*builder.language.query(sql)?, table));
        let id = outcome.unwrap_or_else(|why| {
            let id = self.push(
                &format!("{}_rows", table.name),
                "DATABASE_SOURCE",
                &[],
                json!({"connection": self.environment.connection(), "sql": sql}),
                Relation::unknown(),
            );
            self.tell(&id, format!("The query goes to the platform as typed. {}", why.cause), "");
            self.start("");
            id
        });
        let comments = self.take_comments(None);
        self.note(&id, &comments);
        id
    }

    /// The stored names of the columns that a setting lists.
    pub(super) fn named_columns(&self, rows: &str, listed: &[String]) -> Option<Vec<String>> {
        let (all, is_open) = (self.columns(rows), self.rows(rows).open);
        let found = |name: &String| {
            let name = name.trim_matches(['"', '`']);
            let position = names::find(name, all.iter().map(String::as_str)).ok()?;
            position
                .map(|position| all[position].clone())
                .or((is_open && name.chars().all(names::is_in_word)).then(|| name.to_owned()))
        };
        listed.iter().map(found).collect()
    }

    /// A table or a view, which is made as dbt makes it where its query has no steps.
    fn rebuilt(&mut self, sql: &str, table: &TableName, kind: &str) -> String {
        self.start(sql);
        let outcome = self.attempt(|builder| {
            let query = builder.language.query(sql)?;
            if kind == "VIEW" {
                return builder.view(table, &query, &[]);
            }
            let rows = builder.rows_for(&query, table)?;
            builder.refuse_other_columns(table, &rows)?;
            Ok(builder.replace(table, rows, false, Vec::new()))
        });
        let id = outcome.unwrap_or_else(|why| {
            let (name, platform) = (self.language.table_reference(table), self.environment.platform());
            let schema = TableName {
                catalog: None,
                schema: table.catalog.clone(),
                name: table.schema.clone().unwrap_or_default(),
            };
            let container = if platform == Platform::ClickHouse { "DATABASE" } else { "SCHEMA" };
            let create = match (platform, kind) {
                (Platform::Postgres | Platform::Redshift, _) => {
                    format!("BEGIN;\nDROP {kind} IF EXISTS {name} CASCADE;\nCREATE {kind} {name} AS\n{sql}\n;\nCOMMIT")
                }
                (Platform::ClickHouse, "TABLE") => {
                    format!("CREATE OR REPLACE TABLE {name} ENGINE = MergeTree ORDER BY tuple() AS\n{sql}")
                }
                _ => format!("CREATE OR REPLACE {kind} {name} AS\n{sql}"),
            };
            let id = self.script(
                &table.name,
                &format!("CREATE {container} IF NOT EXISTS {};\n{create}", self.language.table_reference(&schema)),
            );
            self.tell(&id, format!("The model stays a script. {}", why.cause), "");
            self.note_native_table(table);
            self.start("");
            id
        });
        let comments = self.take_comments(None);
        self.note(&id, &comments);
        id
    }
}

impl Importer<'_> {
    /// Leaves the builder waiting for the node's last step.
    pub(super) fn build(
        &self,
        builder: &mut Builder,
        node: &Node,
        name: &str,
        files: &mut Vec<(PathBuf, String)>,
    ) -> Result<(), Problem> {
        if node.is_ephemeral() {
            return self.component(builder, node, name);
        }
        self.hooks(builder, node, "pre-hook");
        let table = self.table(node);
        let id = match (node.resource_type.as_str(), node.setting("materialized").unwrap_or("view")) {
            ("seed", _) => self.seed(builder, node, files)?,
            _ if node.language.as_deref() == Some("python") => {
                builder.blocked("The model is written in Python.", "Draw it as steps, or run it with a Shell script.")
            }
            ("snapshot", _) => self.snapshot(builder, node)?,
            (_, "incremental") => self.incremental(builder, node)?,
            (_, "view") => builder.rebuilt(&self.sql(node)?, &table, "VIEW"),
            (_, other) => {
                let id = builder.rebuilt(&self.sql(node)?, &table, "TABLE");
                if other != "table" {
                    builder.tell(
                        &id,
                        format!("The materialization {other} has become a table that each run replaces."),
                        "Check that this will do.",
                    );
                }
                id
            }
        };
        let described = node.columns.iter().filter(|(_, column)| !column.description.trim().is_empty());
        described.for_each(|(name, column)| builder.note(&id, &format!("{name}: {}", column.description.trim())));
        let mut lost = node.set_among(&NOT_CARRIED);
        lost.extend((node.config["contract"]["enforced"] == true).then_some("contract"));
        if !lost.is_empty() {
            builder.tell(
                &id,
                format!("These settings are not carried over: {}.", lost.join(", ")),
                "Set them on the step, or in a script after it.",
            );
        }
        if self.manifest.jinja_of(node).any(|(_, text)| asks_database(text)) {
            let cause =
                "A macro has queried the database while dbt compiled the model, and its answer stays as it was then.";
            builder.tell(&id, cause, "If the answer can change, compute it with a step.");
        }
        builder.after = vec![id];
        self.hooks(builder, node, "post-hook");
        Ok(())
    }

    fn hooks(&self, builder: &mut Builder, node: &Node, key: &str) {
        for sql in node.config[key].as_array().into_iter().flatten().filter_map(|hook| hook["sql"].as_str()) {
            let id = match jinja::render(sql, &|call| self.value(node, call)) {
                Some(sql) => builder.script(key, &sql),
                None => builder
                    .blocked(&format!("The {key} {} needs Jinja.", names::show(sql)), "Put a SQL script in its place."),
            };
            builder.after = vec![id];
        }
    }

    /// An ephemeral model, with an Input step for each table. Where that cannot be, each model that uses it has its steps.
    fn component(&self, builder: &mut Builder, node: &Node, name: &str) -> Result<(), Problem> {
        let sql = self.sql(node)?;
        builder.start(&sql);
        let _ = builder.attempt(|builder| {
            let last = builder.query(&*builder.language.query(&sql)?, name)?;
            let (comments, mut tables) = (builder.take_comments(None), Vec::new());
            builder.note(&last, &comments);
            for at in 0..builder.steps.len() {
                let (step, rows) = (&builder.steps[at], builder.rows(&builder.steps[at].id));
                if rows.open || (step.id != last && !builder.steps.iter().any(|other| other.from.contains(&step.id))) {
                    return crate::unfit("two ends");
                }
                if step.step_type == "TABLE" {
                    tables.push(step.settings["table"].as_str().unwrap_or_default().parse()?);
                    let columns = Vec::from_iter(rows.names().map(|name| json!({"name": name})));
                    (builder.steps[at].step_type, builder.steps[at].settings) =
                        ("INPUT".into(), [("columns".to_owned(), columns.into())].into_iter().collect());
                }
            }
            if tables.is_empty() {
                return crate::unfit("no input");
            }
            let component = Component { job: name.to_owned(), tables, output: builder.rows(&last).clone() };
            builder.known.components.insert(format!("__dbt__cte__{}", node.name), component);
            Ok(())
        });
        Ok(())
    }

    fn seed(&self, builder: &mut Builder, node: &Node, files: &mut Vec<(PathBuf, String)>) -> Result<String, Problem> {
        let (table, package) = (self.table(node), self.root.join("dbt_packages").join(&node.package_name));
        let is_own = self.manifest.metadata.project_name.as_ref().is_none_or(|own| *own == node.package_name);
        let file = if is_own { self.root } else { &package }.join(&node.original_file_path);
        // dbt's seeds are plain: a header, commas unless it is told otherwise, and no lines around the rows.
        let mut settings = json!({"path": file, "header": true, "delimiter": node.setting("delimiter").unwrap_or(",")});
        // dbt reads the word as NULL in any case.
        let text = builder.environment.file_text(&file).unwrap_or_default();
        let cells = text.split(['\n', '\r', ',', ';', '\t', '|']);
        let mut nulls =
            indexmap::IndexSet::<&str>::from_iter(cells.filter(|cell| cell.eq_ignore_ascii_case("null"))).into_iter();
        settings["null_text"] = json!(nulls.next());
        let read = builder.add(&format!("{}_file", node.name), "LOCAL_FILE", &[], settings.clone())?;
        let (found, stored) = (builder.rows(&read).clone(), builder.table(&table)?);
        builder.pop();
        let own_type = |name: &str| {
            let declared = node.config["column_types"][name].as_str();
            let declared = declared.and_then(|spelled| self.language.0?.type_name(spelled).parse::<DataType>().ok());
            declared.or_else(|| {
                stored.as_ref()?.columns.iter().find(|column| names::same_ignoring_case(&column.name, name))?.data_type
            })
        };
        let typed = |column: &tutti_model::Column| {
            // dbt takes a number with a fraction for a float.
            let usual = column
                .data_type
                .filter(|own| own.digits().is_some_and(|(_, scale)| scale > 0))
                .map(|_| DataType::Double);
            let wanted = own_type(&column.name).or(usual).filter(|wanted| Some(*wanted) != column.data_type)?;
            Some(json!({"name": column.name, "type": wanted.to_string()}))
        };
        settings["columns"] = found.columns.iter().filter_map(typed).collect();
        let read = builder.add(&format!("{}_file", node.name), "LOCAL_FILE", &[], settings)?;
        for other in nulls {
            builder.tell(
                &read,
                format!("The seed spells NULL in several ways, and {other} stays text."),
                "Leave those cells empty.",
            );
        }
        files.push((file, format!("seeds/{}.csv", crate::builder::step_id(&node.name))));
        builder.steps.last_mut().into_iter().for_each(|step| step.settings["path"] = json!(files[files.len() - 1].1));
        Ok(builder.replace(&table, read, false, Vec::new()))
    }

    /// How a later run writes its rows, as a Table step's settings.
    fn strategy(&self, node: &Node, keys: &[String]) -> Option<Value> {
        let usual = match self.language.0 {
            Some(Platform::Snowflake) => "merge",
            Some(Platform::Spark) if self.manifest.metadata.adapter_type.as_deref() == Some("spark") => "append",
            Some(Platform::Spark) => "merge",
            _ => "delete+insert",
        };
        let mut settings = json!({"table": "", "construct": "create"});
        match node.setting("incremental_strategy").filter(|own| !["default", "legacy"].contains(own)).unwrap_or(usual) {
            "append" => {}
            "merge" => (settings["upsert"], settings["keys"]) = (json!(!keys.is_empty()), json!(keys)),
            "delete+insert" | "delete_insert" => settings["replace_by"] = json!(keys),
            _ => return None,
        }
        Some(settings)
    }

    fn incremental(&self, builder: &mut Builder, node: &Node) -> Result<String, Problem> {
        let (table, sql) = (self.table(node), self.sql(node)?);
        let unmatched = node.set_among(&CHANGE_THE_MERGE);
        if !unmatched.is_empty() {
            let why = format!("No step has the model's {}.", unmatched.join(" and "));
            return Ok(builder
                .blocked(&why, "Draw the same with a Join and a Table step, or write the MERGE in a SQL script."));
        }
        let all = || self.manifest.jinja_of(node);
        if all().skip(1).any(|(_, text)| text.contains("is_incremental("))
            || all().any(|(is_own, text)| is_own && asks_database(text))
        {
            let why = "A macro or a query of the database chooses the model's new rows, so the compiled SQL is right for one run only.";
            return Ok(builder.blocked(
                why,
                "Write the filter in the model itself, as SQL under {% if is_incremental() %}, and import again.",
            ));
        }
        let Some([first, later]) = jinja::both_ways(&node.raw_code, &sql, &|call| self.value(node, call)) else {
            let cure = "Write it as a plain {% if is_incremental() %} block. If that calls a macro, compile the project where the model's table exists. Then import again.";
            return Ok(builder.blocked("The SQL under is_incremental() cannot be told from the compiled model.", cure));
        };
        let settings =
            json!({"exists": [table.to_string()], "unless_full_refresh": node.config["full_refresh"] != false});
        let branch =
            (first != later).then(|| builder.push("is_incremental", "BRANCH", &[], settings, Relation::nothing()));
        builder.after = branch.clone().map_or(builder.after.clone(), |branch| vec![branch]);
        let (mut paths, mut ends) = ([Vec::new(), Vec::new()], Vec::new());
        for (path, sql) in [&first, &later].into_iter().enumerate().skip(usize::from(branch.is_none())) {
            let (since, rows) = (builder.mark(), builder.model_rows(sql, &table));
            let keys = builder.named_columns(&rows, &node.names("unique_key"));
            ends.push(match keys.and_then(|keys| self.strategy(node, &keys)) {
                _ if path == 0 => builder.replace(&table, rows, false, Vec::new()),
                Some(settings) => builder.target("TABLE", &table, rows, settings),
                None => builder.blocked(
                    "No step has the model's incremental strategy, or a key that is computed.",
                    "Write the rows with a Table step.",
                ),
            });
            paths[path].extend(
                builder.steps[since.steps..].iter().filter(|step| step.from.is_empty()).map(|step| step.id.clone()),
            );
        }
        let Some(branch) = branch else {
            let id = ends.remove(0);
            builder.learn(&table, &id);
            return Ok(id);
        };
        for step in builder.steps.iter_mut().filter(|step| step.id == branch) {
            step.settings.extend([("then".to_owned(), json!(paths[1])), ("otherwise".to_owned(), json!(paths[0]))]);
        }
        builder.after = ends;
        Ok(builder.push("loaded", "SYNC", &[], json!({}), Relation::nothing()))
    }
}
