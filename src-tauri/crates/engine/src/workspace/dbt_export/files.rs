//! A dbt project's settings.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use tutti_model::{Problem, yaml};
use tutti_sql::Platform;

use super::models::{Names, plain, source_name};
use super::outline::{Kind, Model};
use crate::project::Project;
use crate::project::files::file_name;
use crate::project::link::Link;

/// dbt would put the profile's schema before a model's own.
const SCHEMA_MACRO: &str = "{% macro generate_schema_name(custom_schema_name, node) -%}
  {{ custom_schema_name or target.schema }}
{%- endmacro %}
";

/// dbt drops a table to put a view in its place, and a dimension's history cannot be computed again.
const HISTORY_MACRO: &str = "{% macro keep_history() -%}
  {%- set old = load_relation(this) if execute else none -%}
  {%- if old is not none and old.is_table -%}
    CREATE TABLE {{ this.incorporate(path={'identifier': this.identifier ~ '_before_dbt'}) }} AS SELECT * FROM {{ this }}
  {%- endif -%}
{%- endmacro %}
";

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(all) => all
            .into_iter()
            .filter(|(_, value)| !value.is_null() && *value != json!([]))
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        Value::Array(all) => all.into_iter().map(without_nulls).collect(),
        other => other,
    }
}

fn text(document: Value) -> String {
    yaml::emit(without_nulls(document).as_object().unwrap_or(&Map::new()))
}

pub fn settings(
    project: &Project,
    link: &Link,
    names: &Names,
    models: &[&Model],
) -> Result<Vec<(String, String)>, Problem> {
    let (name, dialect) = (tutti_import::step_id(&file_name(&project.root)), link.platform()?.dialect());
    let (mut described, mut seeds, mut sources) = (Vec::new(), Vec::new(), IndexMap::<String, Value>::new());
    for Model { table, description, kind } in models {
        let mut entry = json!({"name": names.of(table), "description": description.as_deref().map(plain)});
        let Kind::Seed(rows) = kind else {
            described.push(entry);
            continue;
        };
        let types = rows
            .columns
            .iter()
            .filter_map(|column| Some((column.name.clone(), json!(dialect.type_name(column.data_type?)))));
        entry["config"] = names.place(table);
        (entry["config"]["column_types"], entry["config"]["quote_columns"]) =
            (types.collect(), json!(names.platform != Platform::Snowflake));
        seeds.push(entry);
    }
    for table in names.sources.borrow().iter() {
        let source = sources.entry(source_name(table)).or_insert(
            json!({"name": source_name(table), "database": table.catalog, "schema": table.schema, "tables": []}),
        );
        source["tables"].as_array_mut().into_iter().for_each(|all| all.push(json!({"name": table.name})));
    }
    // The SQL counts on the settings that Tutti makes in each session.
    let own = match names.platform {
        Platform::ClickHouse => {
            json!({"+query_settings": Map::from_iter(tutti_sql::dialect::CLICKHOUSE_SETTINGS.map(|(key, value)| (key.to_owned(), json!(value))))})
        }
        _ => json!({"+pre-hook": dialect.settings()}),
    };
    let mut files = vec![
        (
            "dbt_project.yml".into(),
            text(
                json!({"name": name, "version": "1.0.0", "config-version": 2, "profile": name, "models": {&name: without_nulls(own)}}),
            ),
        ),
        (
            "models/schema.yml".into(),
            text(
                json!({"version": 2, "models": described, "seeds": seeds, "sources": Vec::from_iter(sources.into_values())}),
            ),
        ),
        ("macros/generate_schema_name.sql".into(), SCHEMA_MACRO.to_owned()),
    ];
    let has_history = models.iter().any(|model| matches!(model.kind, Kind::History { .. }));
    files.extend(has_history.then(|| ("macros/keep_history.sql".into(), HISTORY_MACRO.to_owned())));
    // Any other profile needs secrets.
    let output = |file| json!({&name: {"target": "dev", "outputs": {"dev": {"type": "duckdb", "path": file, "settings": {"TimeZone": "UTC"}}}}});
    files.extend(link.file().map(|file| ("profiles.yml".into(), text(output(file)))));
    Ok(files)
}
