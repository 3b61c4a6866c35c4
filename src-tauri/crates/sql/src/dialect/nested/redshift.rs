//! Only a column of `SUPER` has paths, so values are reached by its functions on text. Those give bare text, in which
//! `"[]"` is `[]` and `""` is missing. So each string gets an `s` in front.

use tutti_model::DataType;

use super::{JsonReading, List, MARK, Nested, TOKEN, Unnesting, literal};
use crate::dialect::redshift::Redshift;
use crate::{JsonField, JsonPath, JsonShape, PathPart};

fn at(node: &str, path: &JsonPath) -> String {
    path.0.iter().fold(node.to_owned(), |at, part| match part {
        PathPart::Key(key) => {
            format!("nullif(json_extract_path_text({at}, {}, true), '')", literal(&Redshift, &format!("s{key}")))
        }
        PathPart::Index(index) => format!("nullif(json_extract_array_element_text({at}, {index}, true), '')"),
    })
}

fn replaced(text: &str, pattern: &str, new: &str) -> String {
    format!("regexp_replace({text}, {}, '{new}', 1, 'p')", literal(&Redshift, pattern))
}

/// A value that is no string, as the JSON that it was.
fn restored(node: &str) -> String {
    let plain = replaced(node, r#"(")s((?:[^"\\]|\\.)*")|\s+"#, "$1$2");
    replaced(&plain, &format!(r#""{MARK}([^"]*)""#), "$1")
}

impl Nested for Redshift {
    fn json(&self, shape: &JsonShape, _is_stored: bool) -> JsonReading {
        let marked = format!(r#"replace({}, '"{MARK}"', '')"#, replaced("{0}", TOKEN, &format!(r#"$1"{MARK}$3""#)));
        let prefixed = replaced(&format!("json_serialize(json_parse({marked}))"), r#""((?:[^"\\]|\\.)*)""#, r#""s$1""#);
        let document = format!("nullif(json_extract_array_element_text('[' || {prefixed} || ']', 0, true), '')");
        let field = |JsonField { path, data_type }: &JsonField| {
            let node = format!("nullif({}, 'null')", at("{0}", path));
            let (number, string) = (format!("substring({node}, {})", MARK.len() + 2), format!("substring({node}, 2)"));
            let string = if *data_type == DataType::Json { self.json_string().replace("{0}", &string) } else { string };
            let other = restored(&node);
            format!(
                "CASE WHEN strpos({node}, 's{MARK}') = 1 THEN {number} WHEN left({node}, 1) = 's' THEN {string} ELSE {other} END"
            )
        };
        JsonReading {
            open: format!(
                "nullif({}, 'null')",
                shape.array.as_ref().map_or(document.clone(), |path| at(&document, path))
            ),
            is_broken: None,
            is_no_array: "(left({0}, 1) <> '[')".into(),
            shown: replaced(&restored("{0}"), &format!("^s({MARK})?"), ""),
            item: "{0}".into(),
            fields: shape.fields.iter().map(field).collect(),
        }
    }

    fn unnesting(&self, list: List, column: &str, keeps_empty: bool) -> Unnesting {
        let list = match list {
            List::Json { .. } => "json_parse({0})".into(),
            List::Text(separator) => format!("split_to_array({{0}}, {})", literal(self, separator)),
            List::Numbers => "split_to_array('x' || repeat(',x', CAST({0} AS INTEGER) - 1), ',')".into(),
        };
        let items = format!("{column} AS \"#item\" AT \"#at\"");
        let text = "CAST(\"#item\" AS VARCHAR(65535))";
        Unnesting {
            list,
            clause: if keeps_empty { format!("\nLEFT JOIN {items} ON true") } else { format!(", {items}") },
            position: "CAST(\"#at\" AS BIGINT) + 1".into(),
            value: format!("CASE json_typeof(\"#item\") WHEN 'string' THEN {text} ELSE json_serialize(\"#item\") END"),
        }
    }

    fn json_string(&self) -> &'static str {
        "json_serialize(CAST({0} AS SUPER))"
    }
}
