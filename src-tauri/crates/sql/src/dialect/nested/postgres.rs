//! Its `json` keeps a document's text, and its `jsonb` every digit.

use tutti_model::DataType;

use super::{JsonReading, List, Nested, Unnesting, literal};
use crate::dialect::postgres::Postgres;
use crate::{JsonField, JsonPath, JsonShape, PathPart};

fn at(path: &JsonPath, last: &str) -> String {
    let step = |(index, part): (usize, &PathPart)| {
        let operator = if index + 1 == path.0.len() { last } else { "->" };
        match part {
            PathPart::Key(key) => format!(" {operator} {}", literal(&Postgres, key)),
            PathPart::Index(index) => format!(" {operator} {index}"),
        }
    };
    match path.0.iter().enumerate().map(step).collect::<String>() {
        none if none.is_empty() && last == "->>" => "({0} #>> '{}')".into(),
        steps => format!("({{0}}{steps})"),
    }
}

fn compact(path: &JsonPath) -> String {
    format!(r#"regexp_replace(CAST({} AS TEXT), '("(?:[^"\\]|\\.)*")|\s+', '\1', 'g')"#, at(path, "->"))
}

fn family(is_stored: bool) -> &'static str {
    if is_stored { "jsonb" } else { "json" }
}

impl Nested for Postgres {
    fn reads_stored(&self, write: Option<&str>) -> bool {
        write.is_some_and(|write| write.eq_ignore_ascii_case("CAST({0} AS jsonb)"))
    }

    fn json(&self, shape: &JsonShape, is_stored: bool) -> JsonReading {
        let json = family(is_stored);
        let field = |JsonField { path, data_type }: &JsonField| match data_type {
            DataType::Json => format!("nullif({}, 'null')", compact(path)),
            _ => at(path, "->>"),
        };
        let document = format!("CAST({{0}} AS {})", json.to_uppercase());
        JsonReading {
            open: shape.array.as_ref().map_or(document.clone(), |path| at(path, "->").replace("{0}", &document)),
            is_broken: None,
            is_no_array: format!("({json}_typeof({{0}}) NOT IN ('array', 'null'))"),
            shown: "CAST({0} AS TEXT)".into(),
            item: match shape.array {
                Some(_) => format!("CASE WHEN {json}_typeof({{0}}) = 'array' THEN {{0}} END"),
                None => "{0}".into(),
            },
            fields: shape.fields.iter().map(field).collect(),
        }
    }

    fn unnesting(&self, list: List, column: &str, keeps_empty: bool) -> Unnesting {
        let (list, call) = match list {
            List::Json { is_stored } => ("{0}".into(), format!("{}_array_elements({column})", family(is_stored))),
            List::Text(separator) => {
                (format!("string_to_array({{0}}, {})", literal(self, separator)), format!("unnest({column})"))
            }
            List::Numbers => ("{0}".into(), format!("generate_series(1, {column})")),
        };
        let join = if keeps_empty { "LEFT JOIN" } else { "JOIN" };
        Unnesting {
            list,
            clause: format!("\n{join} LATERAL {call} WITH ORDINALITY AS item(value, position) ON true"),
            position: "item.position".into(),
            value: "item.value".into(),
        }
    }

    /// A regular expression would take longer than all the rest.
    fn is_plain_number(&self, whole: usize, places: usize) -> Option<String> {
        let (fraction, bare) = ("_".repeat(places), "{0} COLLATE \"C\"");
        let size = match places {
            0 => format!("{bare} NOT LIKE '%.%' AND octet_length({{0}}) <= {whole}"),
            _ => format!(
                "{bare} NOT LIKE '%.{fraction}_%' AND (octet_length({{0}}) <= {whole} OR (octet_length({{0}}) <= {} AND {bare} LIKE '%.{fraction}'))",
                whole + 1 + places
            ),
        };
        Some(format!("({size} AND {bare} < ':' AND {bare} NOT LIKE '%e%' AND {bare} NOT LIKE '%E%')"))
    }

    fn plain_number(&self) -> Option<&'static str> {
        Some("CAST({0} AS {type})")
    }

    fn exact_text(&self, path: &JsonPath, is_stored: bool) -> Option<String> {
        let (node, text) = (at(path, "->"), at(path, "->>"));
        Some(format!(
            "CASE WHEN {}_typeof({node}) = 'string' THEN {text} ELSE {} END",
            family(is_stored),
            compact(path)
        ))
    }

    fn json_string(&self) -> &'static str {
        "CAST(to_json(CAST({0} AS TEXT)) AS TEXT)"
    }
}
