use tutti_model::{DataType, Problem, names};

use super::Function;
use crate::Expr;
use crate::convert::widen;

/// What can stand in a `FROM`: how it is written, what it does, and an example.
#[rustfmt::skip]
pub const TABLE_FUNCTIONS: [[&str; 3]; 2] = [
    ["JSON_TABLE(json, path COLUMNS (name type PATH path, name FOR ORDINALITY))", "Turns JSON into rows and columns, like a Flatten step. A path that ends in [*] gives a row for each element.", "SELECT o.id, i.sku FROM $orders o, JSON_TABLE(o.items, '$[*]' COLUMNS (sku VARCHAR PATH '$.sku')) i"],
    ["split_text(text, separator)", "A row for each part, with the columns value and position. Empty text has no parts.", "SELECT o.id, t.value FROM $orders o LEFT JOIN split_text(o.tags, ',') t ON true"],
];

#[rustfmt::skip]
pub fn json() -> Vec<Function> {
    let f = Function::new;
    vec![
        f("json_value(json text, path path) -> VARCHAR", "The string, number or boolean at a path, as text; NULL for anything else.", "json_value('{\"a\": [1, \"x\"]}', '$.a[1]')", "x"),
        f("json_query(json text, path path) -> JSON", "The value at a path, as JSON with no spaces; NULL if the value is missing or null.", "json_query('{\"a\": [1.50, {\"b\": true}]}', '$.a')", "[1.50,{\"b\":true}]"),
        f("json_object(pairs?... any) -> JSON", "Builds an object from alternating keys and values. The keys must be literals.", "json_object('id', 7, 'name', 'a', 'note', NULL)", "{\"id\":7,\"name\":\"a\",\"note\":null}").built(object),
        f("json_type(json text, path? path) -> VARCHAR", "The type of the value: object, array, string, number, boolean or null; NULL if the path does not exist.", "json_type('{\"a\": 1.5}', '$.a')", "number"),
        f("json_exists(json text, path literal) -> BOOLEAN", "Whether the path exists.", "json_exists('{\"a\": null}', '$.a')", "true").means("CASE WHEN json IS NOT NULL THEN json_type(json, path) IS NOT NULL END"),
        f("json_array_length(json text, path? path) -> BIGINT", "The length of an array; NULL for anything else.", "json_array_length('{\"a\": [1, 2]}', '$.a')", "2"),
    ]
}

/// A value's JSON text, which is NULL for NULL.
pub(crate) fn json_text(value: &Expr) -> Expr {
    let text = widen(value.clone(), DataType::TEXT);
    let string = Expr::call("_json_string", [text.clone()], DataType::TEXT).only_if(value.clone().is_not_null());
    match value.data_type {
        _ if value.is_blank() => Expr::null(DataType::TEXT),
        // JSON has no number for NaN or an infinity.
        Some(float) if float.is_float() => {
            Expr::choose(Expr::test("regexp_like", [text.clone(), Expr::text("[0-9]")]), text, string)
        }
        Some(bare) if bare.is_number() || matches!(bare, DataType::Boolean | DataType::Json) => text,
        _ => string,
    }
}

/// These texts joined, which are known to be JSON then.
pub(crate) fn joined_json(parts: Vec<Expr>) -> Expr {
    widen(Expr::call("||", parts, DataType::TEXT), DataType::Json)
}

fn object(args: &[Expr]) -> Result<Expr, Problem> {
    let (mut parts, mut keys) = (vec![Expr::text("{")], Vec::new());
    for pair in args.chunks(2) {
        let (Some(key), [_, value]) = (pair[0].as_literal(), pair) else {
            return Err(Problem::error("json_object takes pairs of a key that is written out and a value.")
                .cure("Write it like json_object('id', id, 'name', name)."));
        };
        if keys.contains(&key) {
            return Err(Problem::error(format!("The key {} comes twice.", names::show(key))));
        }
        parts.push(Expr::text(format!("{}{}:", if keys.is_empty() { "" } else { "," }, serde_json::json!(key))));
        parts.push(Expr::call("coalesce", [json_text(value), Expr::text("null")], DataType::TEXT));
        keys.push(key);
    }
    Ok(joined_json([parts, vec![Expr::text("}")]].concat()))
}
