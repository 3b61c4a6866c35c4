use tutti_model::DataType::{self, *};

use crate::dialect::common::{LOWER, QUOTED_NUMBERS, decimal_digits, is_decimal, widest};
use crate::dialect::{Template, warehouse};
use crate::{Expr, convert};

pub fn cast(from: Option<DataType>, to: DataType) -> Template {
    Template::Borrowed(match (from.unwrap_or(to), to) {
        // Its own spelling of a float has only ten digits.
        (Real | Double, Varchar(_)) => {
            "CASE WHEN CAST(CAST({0} AS VARCHAR) AS DOUBLE) = {0} THEN CAST({0} AS VARCHAR) ELSE to_varchar({0}, 'TME') END"
        }
        // A literal such as 1.50 loses its last zero.
        (Decimal(_, scale), Varchar(_)) => {
            return format!("CAST(CAST({{0}} AS DECIMAL(38,{scale})) AS VARCHAR)").into();
        }
        (moment @ (Timestamp | TimestampTz), Varchar(_)) => {
            return warehouse::shortest("to_char({0}, 'YYYY-MM-DD HH24:MI:SS.FF6')", moment);
        }
        (Time, Varchar(_)) => return warehouse::shortest("to_char({0}, 'HH24:MI:SS.FF6')", Time),
        (Binary, Varchar(_)) => "lower(hex_encode({0}))",
        (Real | Double, _) if to.is_integer() => "CAST(round({0}) AS {type})",
        (Varchar(_), Binary) => "to_binary({0}, 'UTF-8')",
        (Varchar(_), Uuid) => "lower({0})",
        (Varchar(_), Date) => "CAST(left({0}, 10) AS DATE)",
        // A plain timestamp would drop the offset.
        (Varchar(_), Timestamp) => "CAST(CAST({0} AS TIMESTAMP_LTZ) AS TIMESTAMP_NTZ)",
        _ => "CAST({0} AS {type})",
    })
}

pub fn spelling(name: &str, call: &Expr) -> Option<Template> {
    patterns(name, call).or_else(|| {
        Some(Template::Borrowed(match name {
            // A product keeps no more than 12 places, unless a factor has them.
            "*" if is_decimal(call) && convert::digits(call).is_some_and(|(_, scale)| scale > 12) => {
                return Some(format!("CAST(CAST({{0}} AS {}) * {{1}} AS {{type}})", widest(call)).into());
            }
            // A quotient has the places of its dividend, if those are 12 or more.
            "_divide" => {
                let wide = DataType::decimal(
                    DataType::MAX_PRECISION,
                    decimal_digits(call).1.max(decimal_digits(&call.args[0]).1),
                );
                return Some(format!("CAST(CAST({{0}} AS {wide}) / {{1}} AS {{type}})").into());
            }
            "random" => "(bitand(random(), 9007199254740991) / 9007199254740992e0)",
            "lower" => LOWER,
            "title_case" => "initcap({0}, ' ')",
            "_div" => "CAST(({0} - {0} % {1}) / {1} AS BIGINT)",
            "_log10" => "log(10, {0})",
            "is_nan" => "({0} = CAST('NaN' AS DOUBLE))",
            "greatest" => "greatest_ignore_nulls({args})",
            "least" => "least_ignore_nulls({args})",
            "coalesce" if call.args.len() == 1 => "{0}",

            "like" => r"{0} LIKE {1} ESCAPE '\\'",
            "ilike" => r"{0} ILIKE {1} ESCAPE '\\'",
            "concat" | "concat_ws" => return Some(warehouse::concatenation(name, call.args.len())),
            "strpos" => "charindex({1}, {0})",
            "starts_with" => "startswith({0}, {1})",
            "ascii" => "unicode({0})",
            "sha256" => "sha2({0}, 256)",
            "text_to_hex" => "lower(hex_encode({0}))",
            "text_to_base64" => "base64_encode({0})",

            "week" => "weekiso({0})",
            "day_of_week" => "dayofweekiso({0})",
            "day_of_year" => "dayofyear({0})",
            "_date_trunc" => "CAST(date_trunc({0}, {1}) AS {type})",
            "_add_months" => "CAST(dateadd(month, {1}, {0}) AS {type})",
            "_add_days" => "CAST(dateadd(day, {1}, {0}) AS {type})",
            "_add_seconds" => "dateadd(second, {1}, {0})",
            "_add_micros" => "dateadd(microsecond, {1}, {0})",
            "_micros_between" => "datediff(microsecond, {0}, {1})",
            "_to_local" => "convert_timezone('UTC', {1}, CAST({0} AS TIMESTAMP_NTZ))",
            "_from_local" => "{2}",
            "_days_between" => "datediff(day, {0}, {1})",
            "_epoch" => "date_part(epoch_second, {0})",

            "_is_json" => "(check_json({0}) IS NULL AND trim({0}) <> '')",
            "json_value" | "json_type" | "json_array_length" => return Some(json(name, call).into()),

            // The mean of exact numbers would be rounded to six more places.
            "avg" => "avg({distinct}CAST({0} AS DOUBLE)){over}",
            "bool_and" => "min({0}){over}",
            "bool_or" => "max({0}){over}",
            "string_agg" => "CASE WHEN count({0}) > 0 THEN listagg({distinct}{0}, {1}) WITHIN GROUP ({keys}) END",
            _ => return None,
        }))
    })
}

/// Its patterns have no flags of their own, and its `regexp_like` matches only the whole text.
fn patterns(name: &str, call: &Expr) -> Option<Template> {
    let ignores_case = call.args.get(1)?.as_literal().is_some_and(|pattern| pattern.starts_with("(?i)"));
    let (pattern, flags) = if ignores_case { ("substring({1}, 5)", "is") } else { ("{1}", "s") };
    Some(Template::Owned(match name {
        "regexp_like" => format!("(regexp_instr({{0}}, {pattern}, 1, 1, 0, '{flags}') > 0)"),
        "_regexp_group" if call.args[2].as_integer() == Some(0) => {
            format!("regexp_substr({{0}}, {pattern}, 1, 1, '{flags}')")
        }
        "_regexp_group" => format!("regexp_substr({{0}}, {pattern}, 1, 1, '{flags}e', {{2}})"),
        "regexp_replace" => format!("regexp_replace({{0}}, {pattern}, {{2}}, 1, 0, '{flags}')"),
        "_regexp_replace_first" => format!("regexp_replace({{0}}, {pattern}, {{2}}, 1, 1, '{flags}')"),
        "regexp_count" => format!("regexp_count({{0}}, {pattern}, 1, '{flags}')"),
        _ => return None,
    }))
}

fn json(name: &str, call: &Expr) -> String {
    let quoted = format!(r#"regexp_replace({{0}}, '{}', '"\\1\\3"', 1, 0, 's')"#, QUOTED_NUMBERS.replace('\\', r"\\"));
    let document = format!("parse_json({}, 'd')", if name == "json_value" { &quoted } else { "{0}" });
    let at = (1..call.args.len()).fold(document, |at, index| format!("get({at}, {{{index}}})"));
    match name {
        "json_value" => {
            format!("CASE WHEN typeof({at}) NOT IN ('OBJECT', 'ARRAY', 'NULL_VALUE') THEN CAST({at} AS VARCHAR) END")
        }
        "json_array_length" => format!("CASE WHEN typeof({at}) = 'ARRAY' THEN array_size({at}) END"),
        _ => format!(
            "CASE typeof({at}) WHEN 'OBJECT' THEN 'object' WHEN 'ARRAY' THEN 'array' WHEN 'VARCHAR' THEN 'string' \
             WHEN 'BOOLEAN' THEN 'boolean' WHEN 'NULL_VALUE' THEN 'null' WHEN 'INTEGER' THEN 'number' \
             WHEN 'DECIMAL' THEN 'number' WHEN 'DOUBLE' THEN 'number' END"
        ),
    }
}
