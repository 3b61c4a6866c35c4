//! One call of `from_json` gives every field, so a document is parsed once.

use indexmap::IndexMap;
use tutti_model::DataType;

use super::{JsonReading, List, MARK, MARKED, Nested, TOKEN, Unnesting, literal};
use crate::dialect::duckdb::DuckDb;
use crate::{JsonField, JsonShape, PathPart};

/// Where a number can start.
const BEFORE: &str = r"(^|[:,\[])\s*";

fn path(parts: &[PathPart]) -> String {
    let part = |part: &PathPart| match part {
        PathPart::Key(key) => format!(".\"{}\"", key.replace('\\', r"\\")),
        PathPart::Index(index) => format!("[{index}]"),
    };
    literal(&DuckDb, &format!("${}", parts.iter().map(part).collect::<String>()))
}

/// Finds every document in which a float would change a wanted value, and few others. Marking is slow.
fn needs_marks(fields: &[JsonField]) -> String {
    let mut patterns = vec![format!("{BEFORE}-?[0-9]([0-9.]{{15}}|[0-9.]*[eE])")];
    for JsonField { path, data_type } in fields.iter().filter(|field| !field.data_type.is_number()) {
        // No writer escapes such a key.
        let is_plain = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_- ".contains(&byte));
        patterns.push(match path.0.last() {
            Some(PathPart::Key(key)) if is_plain(key) && *data_type != DataType::Json => {
                format!(r#""{key}"\s*:\s*(-0|-?[0-9]+[.]|[{{\[])"#)
            }
            _ => format!("{BEFORE}(-0|-?[0-9]+[.]([0-9]*0([^0-9]|$)|0000))"),
        });
    }
    patterns.sort();
    patterns.dedup();
    literal(&DuckDb, &patterns.join("|"))
}

/// The structure that has these fields, which share their first `depth` keys. Also fills in how each is reached.
fn structure(fields: &[(usize, &JsonField)], depth: usize, at: &str, reached: &mut [String]) -> String {
    let mut groups: IndexMap<&str, Vec<(usize, &JsonField)>> = IndexMap::new();
    for &(index, field) in fields {
        if let Some(PathPart::Key(key)) = field.path.0.get(depth).filter(|part| **part != PathPart::Key(String::new()))
        {
            groups.entry(key).or_default().push((index, field));
        }
    }
    // The names in a struct differ in more than their case.
    let is_struct = groups.values().map(Vec::len).sum::<usize>() == fields.len()
        && tutti_model::names::alike(groups.keys().copied(), str::to_lowercase).is_none()
        && !groups.is_empty();
    if is_struct {
        let member = |(key, group): (&&str, &Vec<(usize, &JsonField)>)| {
            let at = format!("struct_extract({at}, {})", literal(&DuckDb, key));
            format!("{}: {}", serde_json::json!(key), structure(group, depth + 1, &at, reached))
        };
        return format!("{{{}}}", groups.iter().map(member).collect::<Vec<_>>().join(", "));
    }
    let is_text = fields.iter().all(|(_, field)| field.path.0.len() == depth && field.data_type != DataType::Json);
    for (index, JsonField { path: whole, data_type }) in fields {
        reached[*index] = match (&whole.0[depth..], *data_type == DataType::Json) {
            ([], is_json) if is_text || is_json => at.to_owned(),
            (rest, true) => format!("nullif(CAST(json_extract({at}, {}) AS VARCHAR), 'null')", path(rest)),
            (rest, false) => format!("json_extract_string({at}, {})", path(rest)),
        };
    }
    if is_text { "\"VARCHAR\"" } else { "\"JSON\"" }.into()
}

fn unmarked(text: &str) -> String {
    format!(r"CASE WHEN contains({text}, '{MARK}') THEN regexp_replace({text}, '{MARKED}', '\1', 'g') ELSE {text} END")
}

impl Nested for DuckDb {
    fn json(&self, shape: &JsonShape, _is_stored: bool) -> JsonReading {
        let marked = format!(r#"replace(regexp_replace({{0}}, '{TOKEN}', '\1"{MARK}\3"', 'g'), '"{MARK}"', '')"#);
        let test = needs_marks(&shape.fields);
        let mut open = format!("CASE WHEN regexp_matches({{0}}, {test}) THEN {marked} ELSE CAST({{0}} AS VARCHAR) END");
        if let Some(array) = shape.array.as_ref().filter(|array| !array.0.is_empty()) {
            open = format!("CAST(json_extract({open}, {}) AS VARCHAR)", path(&array.0));
        }
        let mut reached = vec![String::new(); shape.fields.len()];
        let item = structure(&Vec::from_iter(shape.fields.iter().enumerate()), 0, "{0}", &mut reached);
        let item = if shape.array.is_some() { format!("[{item}]") } else { item };
        let field = |(text, field): (&String, &JsonField)| match field.data_type {
            DataType::Json => format!("CAST({} AS JSON)", unmarked(&format!("CAST({text} AS VARCHAR)"))),
            _ => unmarked(text),
        };
        JsonReading {
            open,
            is_broken: None,
            is_no_array: "CASE WHEN starts_with({0}, '[') THEN false ELSE json_type({0}) NOT IN ('ARRAY', 'NULL') END"
                .into(),
            shown: unmarked("{0}"),
            item: format!("from_json({{0}}, {})", literal(self, &item)),
            fields: reached.iter().zip(&shape.fields).map(field).collect(),
        }
    }

    /// Two lists are unnested side by side, and the shorter one gives NULLs.
    fn unnesting(&self, list: List, column: &str, keeps_empty: bool) -> Unnesting {
        let positions = format!("range(1, len({column}) + 1)");
        let or_one = format!("CASE WHEN len({column}) > 0 THEN {positions} ELSE [NULL] END");
        Unnesting {
            list: match list {
                List::Json { .. } => "{0}".into(),
                List::Text(separator) => format!("string_split({{0}}, {})", literal(self, separator)),
                List::Numbers => "range({0})".into(),
            },
            clause: String::new(),
            position: format!("unnest({})", if keeps_empty { or_one } else { positions }),
            value: format!("unnest({column})"),
        }
    }

    fn json_string(&self) -> &'static str {
        "CAST(to_json({0}) AS VARCHAR)"
    }
}
