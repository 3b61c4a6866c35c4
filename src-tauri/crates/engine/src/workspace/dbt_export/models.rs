//! The files of each model, with `ref` and `source` in the place of tables' names.

use std::cell::RefCell;

use indexmap::IndexSet;
use serde_json::{Value, json};
use tutti_model::{Rows, TableName, names};
use tutti_sql::{Platform, Vendor};

use super::outline::{DAY, Kind, Model, Outline, Query, TIME, Test};

pub struct Names {
    pub platform: Platform,
    default_schema: Option<String>,
    models: Vec<(TableName, String)>,
    /// The tables that are read, and that no model makes.
    pub sources: RefCell<IndexSet<TableName>>,
    tests: RefCell<IndexSet<String>>,
}

/// So that Jinja leaves it as it is.
pub fn plain(text: &str) -> String {
    let mut out = String::new();
    for (at, letter) in text.char_indices() {
        let opens = letter == '{' && text[at + 1..].starts_with(['{', '%', '#']);
        out.push_str(&if opens { "{{ '{' }}".into() } else { letter.to_string() });
    }
    out
}

fn config(settings: &Value) -> String {
    let set = settings.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    format!("{{{{ config({}) }}}}\n", Vec::from_iter(set.map(|(key, value)| format!("{key}={value}"))).join(", "))
}

fn csv(rows: &Rows) -> String {
    let cell = |text: &str| {
        if text.contains([',', '"', '\n', '\r']) {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text.to_owned()
        }
    };
    let line = |cells: Vec<String>| cells.join(",") + "\n";
    let lines =
        rows.rows.iter().map(|row| line(row.iter().map(|own| cell(own.as_deref().unwrap_or_default())).collect()));
    [line(rows.columns.iter().map(|column| cell(&column.name)).collect())].into_iter().chain(lines).collect()
}

pub fn source_name(table: &TableName) -> String {
    Vec::from_iter(table.catalog.iter().chain(&table.schema).map(|part| tutti_import::step_id(part))).join("_")
}

impl Names {
    pub fn new(platform: Platform, outline: &Outline) -> Names {
        let mut models = Vec::<(TableName, String)>::new();
        for Model { table, .. } in &outline.models {
            let is_taken = |name: &str| models.iter().any(|(_, other)| other == name);
            let name = tutti_import::step_id(&table.name);
            let name =
                if is_taken(&name) { names::unique(&format!("{}_{name}", source_name(table)), is_taken) } else { name };
            models.push((table.clone(), name));
        }
        Names {
            platform,
            default_schema: outline.default_schema.clone(),
            models,
            sources: RefCell::default(),
            tests: RefCell::default(),
        }
    }

    pub fn of(&self, table: &TableName) -> Option<&String> {
        self.models.iter().find(|(own, _)| own.may_be(table)).map(|(_, name)| name)
    }

    fn reference(&self, table: &TableName, own: Option<&TableName>) -> String {
        let table = TableName { schema: table.schema.clone().or(self.default_schema.clone()), ..table.clone() };
        match self.of(&table) {
            _ if own.is_some_and(|own| own.may_be(&table)) => "{{ this }}".into(),
            Some(name) => format!("{{{{ ref('{name}') }}}}"),
            None => {
                let call = format!("{{{{ source('{}', {}) }}}}", source_name(&table), json!(table.name));
                self.sources.borrow_mut().insert(table);
                call
            }
        }
    }

    fn sql(&self, query: &Query, own: &TableName) -> String {
        let mut text = plain(&query.text)
            .replace(TIME, "{{ run_started_at.strftime('%Y-%m-%d %H:%M:%S') }}")
            .replace(DAY, "{{ run_started_at.strftime('%Y-%m-%d') }}");
        for table in &query.tables {
            text = text.replace(&plain(&self.platform.dialect().table(table)), &self.reference(table, Some(own)));
        }
        text
    }

    /// The settings that put a node where its table is.
    pub fn place(&self, table: &TableName) -> Value {
        json!({"database": table.catalog, "schema": table.schema, "alias": Some(&table.name).filter(|name| self.of(table) != Some(name))})
    }

    /// A snapshot, and a view of it with the columns of Tutti's dimension.
    fn history(
        &self,
        table: &TableName,
        name: &str,
        (settings, columns, query): (&Value, &[String], &Query),
    ) -> Vec<(String, String)> {
        let (quote, time) = (|name: &str| self.platform.dialect().quote(name), &settings["as_of_column"]);
        let is_listed =
            |key: &str, name: &String| settings[key].as_array().is_some_and(|all| all.contains(&json!(name)));
        let others =
            columns.iter().filter(|name| !is_listed("match", name) && !is_listed("ignore", name) && time != *name);
        let checked =
            if settings["change"] == json!([]) { json!(Vec::from_iter(others)) } else { settings["change"].clone() };
        let is_timed = checked == json!([time]);
        let keys = &settings["match"];
        let own = json!({
            "target_schema": table.schema, "unique_key": if keys[1].is_null() { &keys[0] } else { keys },
            "strategy": if is_timed { "timestamp" } else { "check" }, "check_cols": Some(checked).filter(|_| !is_timed), "updated_at": time,
            "invalidate_hard_deletes": Some(true).filter(|_| settings["close_missing"] == true),
        });
        let snapshot = format!(
            "{{% snapshot {name}_snapshot %}}\n{}\n{}\n{{% endsnapshot %}}\n",
            config(&own),
            self.sql(query, &table.beside(""))
        );
        let named = |key: &str, usual: &str| quote(settings[key].as_str().unwrap_or(usual));
        let (mut place, listed) =
            (self.place(table), plain(&Vec::from_iter(columns.iter().map(|name| quote(name))).join(",\n  ")));
        (place["materialized"], place["pre_hook"]) = (json!("view"), json!("{{ keep_history() }}"));
        let view = format!(
            "{}\nSELECT\n  row_number() OVER (ORDER BY dbt_valid_from, dbt_scd_id) AS {},\n  {listed},\n  CAST(dbt_valid_from AS TIMESTAMP) AS {},\n  \
             coalesce(CAST(dbt_valid_to AS TIMESTAMP), CAST('9999-12-31 00:00:00' AS TIMESTAMP)) AS {}\nFROM {{{{ ref('{name}_snapshot') }}}}\n",
            config(&place),
            named("id_column", "dim_id"),
            named("effective_column", "eff_ts"),
            named("expiry_column", "exp_ts"),
        );
        vec![(format!("snapshots/{name}_snapshot.sql"), snapshot), (format!("models/{name}.sql"), view)]
    }

    pub fn files_of(&self, Model { table, kind, .. }: &Model) -> Vec<(String, String)> {
        let name = self.of(table).cloned().unwrap_or_default();
        match kind {
            Kind::Seed(rows) => vec![(format!("seeds/{name}.csv"), csv(rows))],
            Kind::History { settings, columns, query } => self.history(table, &name, (settings, columns, query)),
            Kind::Model { config: own, query, first } => {
                let (mut settings, later) = (own.clone(), self.sql(query, table));
                self.place(table)
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(key, value)| settings[key] = value.clone());
                let sql = first.as_ref().map_or(later.clone(), |first| {
                    format!(
                        "{{% if is_incremental() %}}\n{later}\n{{% else %}}\n{}\n{{% endif %}}",
                        self.sql(first, table)
                    )
                });
                // dbt looks for what a model reads before it knows whether the run is incremental.
                let read = query.tables.iter().filter(|other| first.is_some() && !other.may_be(table));
                let hints =
                    String::from_iter(read.map(|other| format!("-- depends_on: {}\n", self.reference(other, None))));
                vec![(format!("models/{name}.sql"), format!("{}{hints}\n{sql}\n", config(&settings)))]
            }
        }
    }

    pub fn test_file(&self, test: &Test) -> (String, String) {
        let name = names::unique(&test.name, |name| {
            self.tests.borrow().contains(name) || self.models.iter().any(|(_, other)| other == name)
        });
        self.tests.borrow_mut().insert(name.clone());
        // The references are put in afterwards, since the text around them is escaped.
        let tables = RefCell::new(Vec::new());
        let marked = tutti_sql::rename_tables(&test.sql, Vendor::Platform(self.platform), &|table| {
            tables.borrow_mut().push(self.reference(table, None));
            Some(format!("\0{}\0", tables.borrow().len() - 1))
        });
        let part = |(index, part): (usize, &str)| {
            part.parse().ok().filter(|_| index % 2 == 1).map_or(plain(part), |at: usize| tables.borrow()[at].clone())
        };
        let sql = String::from_iter(marked.as_deref().unwrap_or(&test.sql).split('\0').enumerate().map(part));
        let severity = if test.is_warning { config(&json!({"severity": "warn"})) } else { String::new() };
        (format!("tests/{name}.sql"), format!("{severity}{sql}\n"))
    }
}
