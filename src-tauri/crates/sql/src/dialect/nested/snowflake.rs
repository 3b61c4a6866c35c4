//! A value is a `VARIANT`.

use tutti_model::DataType;

use super::{JsonReading, List, MARK, MARKED, Nested, TOKEN, Unnesting, literal};
use crate::dialect::snowflake::Snowflake;
use crate::{JsonField, JsonPath, JsonShape, PathPart};

fn at(node: &str, path: &JsonPath) -> String {
    path.0.iter().fold(node.to_owned(), |at, part| match part {
        PathPart::Key(key) => format!("get({at}, {})", literal(&Snowflake, key)),
        PathPart::Index(index) => format!("get({at}, {index})"),
    })
}

fn unmarked(text: &str) -> String {
    format!(r"regexp_replace({text}, '{MARKED}', '\\1', 1, 0, 's')")
}

impl Nested for Snowflake {
    fn json(&self, shape: &JsonShape, _is_stored: bool) -> JsonReading {
        let marked = format!(r#"regexp_replace({{0}}, {}, '\\1"{MARK}\\3"', 1, 0, 's')"#, literal(self, TOKEN));
        let document = format!(r#"parse_json(replace({marked}, '"{MARK}"', ''), 'd')"#);
        let field = |JsonField { path, data_type }: &JsonField| match data_type {
            DataType::Json => unmarked(&format!("nullif(to_json({}), 'null')", at("{0}", path))),
            _ => unmarked(&format!("coalesce(as_varchar({0}), nullif(to_json({0}), 'null'))", at("{0}", path))),
        };
        JsonReading {
            open: shape.array.as_ref().map_or(document.clone(), |path| at(&document, path)),
            // It would take blank text for NULL.
            is_broken: Some("(trim({0}) = '')".into()),
            is_no_array: "(typeof({0}) NOT IN ('ARRAY', 'NULL_VALUE'))".into(),
            shown: unmarked("to_json({0})"),
            item: "{0}".into(),
            fields: shape.fields.iter().map(field).collect(),
        }
    }

    fn unnesting(&self, list: List, column: &str, keeps_empty: bool) -> Unnesting {
        let (list, value) = match list {
            List::Json { .. } => ("{0}".into(), "item.value"),
            List::Text(separator) => (format!("split({{0}}, {})", literal(self, separator)), "as_varchar(item.value)"),
            List::Numbers => ("array_generate_range(0, {0})".into(), "item.value"),
        };
        Unnesting {
            list,
            clause: format!(",\nLATERAL flatten(input => {column}, outer => {keeps_empty}, mode => 'ARRAY') AS item"),
            position: "item.index + 1".into(),
            value: value.into(),
        }
    }

    fn json_string(&self) -> &'static str {
        "to_json(to_variant({0}))"
    }
}
