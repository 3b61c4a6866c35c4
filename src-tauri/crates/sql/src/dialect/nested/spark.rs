//! A value is a `VARIANT`.

use tutti_model::DataType;

use super::{JsonReading, List, MARK, MARKED, Nested, TOKEN, Unnesting, literal};
use crate::dialect::spark::Spark;
use crate::{JsonField, JsonPath, JsonShape, PathPart};

fn at(node: &str, path: &JsonPath) -> String {
    let part = |part: &PathPart| match part {
        PathPart::Key(key) => format!("[\"{key}\"]"),
        PathPart::Index(index) => format!("[{index}]"),
    };
    format!("variant_get({node}, {})", literal(&Spark, &format!("${}", path.0.iter().map(part).collect::<String>())))
}

fn unmarked(text: &str) -> String {
    format!("regexp_replace({text}, '{MARKED}', '$1')")
}

impl Nested for Spark {
    fn json(&self, shape: &JsonShape, _is_stored: bool) -> JsonReading {
        // Java would need a frame of its stack for each character of a string.
        let token = literal(self, &TOKEN.replace(")*\"", ")*+\""));
        let document =
            format!(r#"parse_json(replace(regexp_replace({{0}}, {token}, '$1"{MARK}$3"'), '"{MARK}"', ''))"#);
        let field = |JsonField { path, data_type }: &JsonField| match data_type {
            DataType::Json => unmarked(&format!("nullif(to_json({}), 'null')", at("{0}", path))),
            _ => unmarked(&format!("CAST({} AS STRING)", at("{0}", path))),
        };
        JsonReading {
            open: shape.array.as_ref().map_or(document.clone(), |path| at(&document, path)),
            is_broken: None,
            is_no_array: "(NOT is_variant_null({0}) AND {0} IS NOT NULL AND try_cast({0} AS ARRAY<VARIANT>) IS NULL)"
                .into(),
            shown: unmarked("to_json({0})"),
            item: if shape.array.is_some() { "CAST({0} AS ARRAY<VARIANT>)" } else { "{0}" }.into(),
            fields: shape.fields.iter().map(field).collect(),
        }
    }

    fn unnesting(&self, list: List, column: &str, keeps_empty: bool) -> Unnesting {
        let outer = if keeps_empty { "OUTER " } else { "" };
        Unnesting {
            list: match list {
                List::Json { .. } => "{0}".into(),
                List::Text(separator) => {
                    let pattern: String =
                        separator.chars().map(|letter| format!(r"\x{{{:x}}}", letter as u32)).collect();
                    format!("split({{0}}, {}, -1)", literal(self, &pattern))
                }
                List::Numbers => "array_repeat(true, CAST({0} AS INTEGER))".into(),
            },
            clause: format!("\nLATERAL VIEW {outer}posexplode({column}) item AS `#at`, `#item`"),
            position: "CAST(item.`#at` + 1 AS BIGINT)".into(),
            value: "item.`#item`".into(),
        }
    }

    fn json_string(&self) -> &'static str {
        "to_json(CAST({0} AS VARIANT))"
    }
}
