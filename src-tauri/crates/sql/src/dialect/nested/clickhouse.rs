//! A value stays JSON text. Its functions give `''` for what is missing or broken, and take no NULL for an array.

use tutti_model::DataType;

use super::{JsonReading, List, MARK, MARKED, Nested, TOKEN, Unnesting, literal};
use crate::dialect::clickhouse::ClickHouse;
use crate::{JsonField, JsonPath, JsonShape, PathPart};

fn at(document: &str, path: &JsonPath) -> String {
    let part = |part: &PathPart| match part {
        PathPart::Key(key) => format!(", {}", literal(&ClickHouse, key)),
        PathPart::Index(index) => format!(", {}", u32::from(*index) + 1),
    };
    let raw = format!("JSONExtractRaw({document}{})", path.0.iter().map(part).collect::<String>());
    format!("nullIf(nullIf({raw}, ''), 'null')")
}

fn unmarked(text: &str) -> String {
    format!(r"replaceRegexpAll({text}, '{MARKED}', '\\1')")
}

impl Nested for ClickHouse {
    fn json(&self, shape: &JsonShape, _is_stored: bool) -> JsonReading {
        let token = literal(self, TOKEN);
        let marked = format!(r#"replaceAll(replaceRegexpAll({{0}}, {token}, '\\1"{MARK}\\3"'), '"{MARK}"', '')"#);
        let field = |JsonField { path, data_type }: &JsonField| match (at("{0}", path), data_type) {
            (raw, DataType::Json) => unmarked(&raw),
            (raw, _) => unmarked(&format!(r#"if(startsWith({raw}, '"'), JSONExtractString({raw}), {raw})"#)),
        };
        JsonReading {
            open: shape.array.as_ref().map_or(marked.clone(), |path| at(&marked, path)),
            is_broken: Some(format!("ifNull(NOT isValidJSON({marked}), false)")),
            is_no_array: "(NOT startsWith({0}, '['))".into(),
            shown: unmarked("{0}"),
            item: if shape.array.is_some() { "JSONExtractArrayRaw(ifNull({0}, '[]'))" } else { "{0}" }.into(),
            fields: shape.fields.iter().map(field).collect(),
        }
    }

    fn unnesting(&self, list: List, column: &str, keeps_empty: bool) -> Unnesting {
        let left = if keeps_empty { "LEFT " } else { "" };
        Unnesting {
            list: match list {
                List::Json { .. } => "{0}".into(),
                List::Text(separator) => {
                    format!("if(isNull({{0}}), [], splitByString({}, ifNull({{0}}, '')))", literal(self, separator))
                }
                List::Numbers => "range(toUInt16(ifNull({0}, 0)))".into(),
            },
            clause: format!("\n{left}ARRAY JOIN {column} AS \"#item\", arrayEnumerate({column}) AS \"#at\""),
            position: "nullIf(toInt64(\"#at\"), 0)".into(),
            value: "if(\"#at\" = 0, NULL, \"#item\")".into(),
        }
    }

    /// A setting decides whether it escapes a slash.
    fn json_string(&self) -> &'static str {
        r#"concat('"', arrayStringConcat(arrayMap(v -> substring(toJSONString(v), 2, -1), splitByChar('/', ifNull({0}, ''))), '/'), '"')"#
    }
}
