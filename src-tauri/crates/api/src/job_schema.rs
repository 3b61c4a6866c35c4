//! The JSON Schema of job files, for other editors to complete and check them by.

use serde_json::{Value, json};
use tutti_steps::registry::{self, Entry};

/// A file is read more leniently than a form: a number can be text, and one name can stand for a list.
fn loosened(schema: &mut Value) {
    let Some(own) = schema.as_object_mut() else { return };
    let is_free = own.contains_key("x-json") || own.contains_key("x-variants");
    own.retain(|key, _| {
        !key.starts_with("x-")
            && key != "$schema"
            && !(is_free && ["type", "properties", "additionalProperties"].contains(&key.as_str()))
    });
    match own.get("type").and_then(Value::as_str) {
        Some("string") if !own.contains_key("oneOf") => own["type"] = json!(["string", "number", "boolean"]),
        Some("array") if own.get("items").is_some_and(|items| items["type"] == "string") => {
            own["type"] = json!(["array", "string"])
        }
        _ => {}
    }
    own.get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|properties| properties.values_mut())
        .for_each(loosened);
    ["items", "additionalProperties"].into_iter().for_each(|key| own.get_mut(key).into_iter().for_each(loosened));
}

fn names(entry: &Entry) -> Vec<&str> {
    [&[entry.info.step_type], entry.aliases].concat()
}

pub fn job_schema() -> Value {
    let (text, list) =
        (json!({"type": "string"}), json!({"type": ["array", "string"], "items": {"type": ["string", "integer"]}}));
    let common = json!({
        "id": {"type": ["string", "integer"], "pattern": "^[a-z0-9_]+$"},
        "type": {"enum": registry::all().iter().flat_map(names).collect::<Vec<_>>()},
        "from": list, "after": list, "label": text, "note": text, "retry_delay": text, "timeout": text,
        "retries": {"type": "integer", "minimum": 0},
        "disabled": {"type": "boolean"},
    });
    let of_type = |entry: &Entry| {
        let mut settings = (*entry.schema).clone();
        loosened(&mut settings);
        common.as_object().into_iter().flatten().for_each(|(key, _)| settings["properties"][key] = true.into());
        json!({"if": {"properties": {"type": {"enum": names(entry)}}}, "then": settings})
    };
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A Tutti job",
        "type": "object",
        "additionalProperties": false,
        "properties": {
            "version": {"const": tutti_model::FORMAT_VERSION},
            "name": text, "description": text, "connection": text, "cycle": text, "tags": list,
            "dialect": {"enum": tutti_sql::Platform::ALL.map(tutti_sql::Platform::name)},
            "schedule": {"type": ["string", "object"]},
            "alerts": {"type": ["array", "object"]},
            "max_parallel": {"type": "integer", "minimum": 1},
            "variables": {"type": "object", "propertyNames": {"pattern": "^[A-Z][A-Z0-9_]*$"}},
            "steps": {"type": "array", "items": {"type": "object", "required": ["id", "type"], "properties": common, "allOf": registry::all().iter().map(of_type).collect::<Vec<_>>()}},
            "layout": {"type": "object"}, "notes": {"type": "array"}, "groups": {"type": "array"},
        },
    })
}
