use tutti_model::DataType::{self, *};

use super::Redshift;
use crate::dialect::common::{ROUND_FLOAT, UPPER, decimal_digits, is_decimal, widest};
use crate::dialect::{Dialect, Template, warehouse};
use crate::{Expr, Op};

/// It is stored as text.
pub fn is_spelled(data_type: DataType) -> bool {
    matches!(data_type, Varchar(_) | Json | Uuid)
}

pub fn cast(from: Option<DataType>, to: DataType) -> Template {
    Template::Borrowed(match (from.unwrap_or(to), to) {
        (Boolean, Varchar(_)) => "CASE WHEN {0} THEN 'true' WHEN NOT {0} THEN 'false' END",
        (moment @ (Timestamp | TimestampTz), Varchar(_)) => {
            return warehouse::shortest("to_char(CAST({0} AS TIMESTAMP), 'YYYY-MM-DD HH24:MI:SS.US')", moment);
        }
        (Time, Varchar(_)) => return warehouse::shortest("to_char(DATE '2000-01-01' + {0}, 'HH24:MI:SS.US')", Time),
        (Binary, Varchar(_)) => "from_varbyte({0}, 'hex')",
        (Real | Double, _) if to.is_integer() => return format!("CAST({ROUND_FLOAT} AS {{type}})").into(),
        // A cast may cut where it should round.
        (Decimal(_, scale), _) if let Some((_, places)) = to.digits().filter(|(_, places)| *places < scale) => {
            return format!("CAST(round({{0}}, {places}) AS {{type}})").into();
        }
        (Varchar(_), Decimal(precision @ ..38, scale @ ..37)) => {
            let (more, wider) = (scale + 1, Decimal(precision + 1, scale + 1));
            let cut = format!(r"regexp_replace({{0}}, '([.][0-9]{{brace}}{more}}})[0-9]+$', '\\1')");
            return format!("CAST(round(CAST({cut} AS {wider}), {scale}) AS {{type}})").into();
        }
        (Varchar(_), Binary) => "to_varbyte({0}, 'utf8')",
        (Varchar(_), Uuid) => "lower({0})",
        (Varchar(_), Date) => "CAST(left({0}, 10) AS DATE)",
        // A plain timestamp would drop the offset.
        (Varchar(_), Timestamp) => "CAST(CAST({0} AS TIMESTAMPTZ) AS TIMESTAMP)",
        (TimestampTz, Time) => "CAST(CAST({0} AS TIMESTAMP) AS TIME)",
        _ => "CAST({0} AS {type})",
    })
}

pub fn spelling(name: &str, call: &Expr) -> Option<Template> {
    comparison(name, call)
        .or_else(|| text(name, call))
        .or_else(|| dates(name))
        .or_else(|| aggregates(name, call))
        .or_else(|| {
            Some(Template::Borrowed(match name {
                "%" if call.data_type.is_some() => "mod(CAST({0} AS {type}), CAST({1} AS {type}))",
                // A quotient that is capped at 38 digits keeps its whole ones. These types leave it `scale` places.
                "_divide" => {
                    let [places, own, below] =
                        [call, &call.args[0], &call.args[1]].map(|value| decimal_digits(value).1);
                    let scale = own.max(places + 1);
                    let dividend = DataType::Decimal((DataType::MAX_PRECISION - below).max(scale), scale);
                    let quotient = format!("CAST({{0}} AS {dividend}) / CAST({{1}} AS {})", widest(&call.args[1]));
                    return Some(format!("CAST(round({quotient}, {places}) AS {{type}})").into());
                }
                // Its result has no room for a carry.
                "_round" | "_floor" | "_ceil" if is_decimal(call) => {
                    let places = if call.args.len() > 1 { ", {1}" } else { "" };
                    return Some(format!("{}(CAST({{0}} AS {}){places})", &name[1..], widest(&call.args[0])).into());
                }
                "upper" => UPPER,
                // Its words also start after punctuation. There a mark takes the capital.
                "title_case" => {
                    "regexp_replace(initcap(regexp_replace({0}, '([[:punct:]])', '\\\\1zqxjzqxj')), '[Zz]qxjzqxj', '')"
                }
                "_div" => "({0} / {1})",
                "_log10" => "log({0})",
                "_round" if call.is(DataType::is_float) => ROUND_FLOAT,
                "is_nan" => "({0} = CAST('NaN' AS DOUBLE PRECISION))",
                "_is_json" => "can_json_parse({0})",
                "json_value" | "json_type" | "json_array_length" => return Some(json(name, call).into()),
                _ => return None,
            }))
        })
}

/// It has no `IS DISTINCT FROM`, and its comparisons ignore trailing spaces.
fn comparison(name: &str, call: &Expr) -> Option<Template> {
    let is_text = call.args.iter().any(|arg| arg.is(DataType::is_text));
    let equal = |left: &str, right: &str| match is_text {
        true => format!("{left} = {right} AND octet_length({left}) = octet_length({right})"),
        false => format!("{left} = {right}"),
    };
    let same = format!("coalesce({}, {{0}} IS NULL AND {{1}} IS NULL)", equal("{0}", "{1}"));
    Some(Template::Owned(match name {
        "=" if is_text => format!("({})", equal("{0}", "{1}")),
        "<>" if is_text => format!("(NOT ({}))", equal("{0}", "{1}")),
        "<" | "<=" | ">" | ">=" if is_text => {
            format!(
                "({{0}} {} {{1}} OR ({{0}} = {{1}} AND octet_length({{0}}) {name} octet_length({{1}})))",
                &name[..1]
            )
        }
        "in" if is_text => {
            let ended: Vec<String> = (1..call.args.len()).map(|index| format!("{{{index}}} || '.'")).collect();
            format!("({{0}} IN ({{rest}}) AND {{0}} || '.' IN ({}))", ended.join(", "))
        }
        "nullif" if is_text => format!("CASE WHEN {} THEN NULL ELSE {{0}} END", equal("{0}", "{1}")),
        // Equalities alone can be hashed, and an UPDATE needs one.
        "same_key" if let Some(filler) = call.args[0].data_type.map(any_value) => {
            let filled = |index: usize| format!("coalesce({{{index}}}, {filler})");
            format!("({} AND ({{0}} IS NULL) = ({{1}} IS NULL))", equal(&filled(0), &filled(1)))
        }
        "same" | "same_key" => same,
        "differs" => format!("(NOT {same})"),
        "always_equal" => "CASE WHEN {0} IS NULL THEN 1 ELSE 1 END = CASE WHEN {1} IS NULL THEN 1 ELSE 1 END".into(),
        _ => return None,
    }))
}

fn any_value(data_type: DataType) -> String {
    match data_type {
        Boolean => "false".into(),
        Time => Redshift.literal("00:00:00", Time),
        Binary => "to_varbyte('', 'utf8')".into(),
        _ if data_type.is_dated() => Redshift.literal("2000-01-01", data_type),
        _ if data_type.is_number() => "0".into(),
        _ => "''".into(),
    }
}

fn text(name: &str, call: &Expr) -> Option<Template> {
    // It wants a pattern written out, so a literal is put together here.
    let pattern = |before: &str, after: &str| match call.args[1].as_literal() {
        Some(pattern) => Redshift.text(&format!("(?s){before}{pattern}{after}")).replace('{', "{brace}"),
        None => format!("'(?s){before}' || {{1}} || '{after}'"),
    };
    let is_found = || format!("regexp_instr({{0}}, {}, 1, 1, 0, 'p') > 0", pattern("", ""));
    Some(Template::Owned(match name {
        "ilike" => "lower({0}) LIKE lower({1})".into(),
        // Its own knows only ASCII.
        "chr" if let Some(code @ 128..) = call.args[0].as_integer() => {
            Redshift.text(&char::from_u32(code as u32)?.to_string())
        }
        "trim" => "btrim({0}, {1})".into(),
        "concat" | "concat_ws" => return Some(warehouse::concatenation(name, call.args.len())),
        "starts_with" => "(strpos({0}, {1}) = 1)".into(),
        "_split_part" if call.args[2].as_integer().is_none_or(|position| position < 0) => {
            let backwards = "reverse(split_part(reverse({0}), reverse({1}), abs({2})))";
            format!("CASE WHEN {{2}} > 0 THEN split_part({{0}}, {{1}}, abs({{2}})) ELSE {backwards} END")
        }
        "regexp_like" => format!("({})", is_found()),
        "regexp_count" => format!("(regexp_count({{0}}, {}, 1, 'p'))", pattern("", "")),
        // Its own function gives no group but the first.
        "_regexp_group" => {
            let (whole, group) = (pattern("^.*?(", ").*$"), call.args[2].as_integer()? + 1);
            format!("(CASE WHEN {} THEN regexp_replace({{0}}, {whole}, '${group}', 1, 'p') END)", is_found())
        }
        "regexp_replace" | "_regexp_replace_first" => {
            let is_plain = call.args[2].as_literal().is_some_and(|new| !new.contains('$') && !new.contains("\\0"));
            let new = if is_plain { "{2}" } else { r"replace(replace({2}, '$', '\\$'), '\\0', '$&')" };
            // After \K, only what follows is replaced.
            let pattern = if name == "regexp_replace" { pattern("", "") } else { pattern(r"\A.*?\K(?:", ")") };
            format!("(regexp_replace({{0}}, {pattern}, {new}, 1, 'p'))")
        }
        "sha256" => "sha2({0}, 256)".into(),
        "text_to_hex" => "from_varbyte(to_varbyte({0}, 'utf8'), 'hex')".into(),
        "text_to_base64" => "from_varbyte(to_varbyte({0}, 'utf8'), 'base64')".into(),
        _ => return None,
    }))
}

/// Its functions take no timestamp with a zone, and give no date.
fn dates(name: &str) -> Option<Template> {
    let typed = |sql: &str| format!("CAST({sql} AS {{type}})");
    let later = |unit: &str| typed(&format!("dateadd({unit}, {{1}}, CAST({{0}} AS TIMESTAMP))"));
    Some(Template::Owned(match name {
        "year" | "quarter" | "month" | "week" | "day" | "hour" | "minute" => {
            typed(&format!("extract({name} FROM {{0}})"))
        }
        "second" => typed("floor(extract(second FROM {0}))"),
        "day_of_week" => "((CAST(extract(dow FROM {0}) AS INTEGER) + 6) % 7 + 1)".into(),
        "day_of_year" => typed("extract(doy FROM {0})"),
        "_date_trunc" => typed("date_trunc({0}, CAST({1} AS TIMESTAMP))"),
        "_add_months" => later("month"),
        "_add_days" => later("day"),
        "_add_seconds" => later("second"),
        "_add_micros" => typed(
            "dateadd(microsecond, CAST({1} % 1000000 AS INTEGER), dateadd(second, {1} / 1000000, CAST({0} AS TIMESTAMP)))",
        ),
        "_micros_between" => "datediff(microsecond, {0}, {1})".into(),
        "_to_local" => "convert_timezone('UTC', {1}, CAST({0} AS TIMESTAMP))".into(),
        "_from_local" => "{2}".into(),
        "_days_between" => typed("{1} - {0}"),
        "_epoch" => "datediff(second, TIMESTAMP '1970-01-01 00:00:00', {0})".into(),
        _ => return None,
    }))
}

fn aggregates(name: &str, call: &Expr) -> Option<Template> {
    let first = call.args.first().filter(|_| matches!(call.op, Op::Aggregate { .. }))?.data_type;
    // Few of them take a boolean.
    let (inside, after) = if matches!(name, "first_value" | "last_value") { ("{nulls}", "") } else { ("", "{nulls}") };
    let of_value = |function: &str, more: &str| match first {
        Some(Boolean) => format!("({function}(CAST({{0}} AS INTEGER){more}{inside}){after}{{over}} = 1)"),
        _ => format!("{function}({{0}}{more}{inside}){after}{{over}}"),
    };
    let step = if call.args.len() > 1 { ", {1}" } else { "" };
    Some(Template::Owned(match name {
        "count" if first.is_some_and(DataType::is_text) && matches!(call.op, Op::Aggregate { distinct: true, .. }) => {
            "count(DISTINCT {0} || '.')".into()
        }
        "sum" if first == Some(BigInt) => "sum({distinct}CAST({0} AS DECIMAL(38,0))){over}".into(),
        "avg" => "avg({distinct}CAST({0} AS DOUBLE PRECISION)){over}".into(),
        // It would skip an empty string.
        "string_agg" if matches!(call.op, Op::Aggregate { distinct: false, .. }) => {
            "substring(listagg({1} || {0}) WITHIN GROUP ({keys}), length({1}) + 1)".into()
        }
        "string_agg" => "listagg({distinct}{0}, {1}) WITHIN GROUP ({keys})".into(),
        "min" | "max" if first == Some(Binary) => {
            format!("to_varbyte({name}(from_varbyte({{0}}, 'hex')){{over}}, 'hex')")
        }
        "min" | "bool_and" => of_value("min", ""),
        "max" | "bool_or" => of_value("max", ""),
        // They take no default.
        "lag" | "lead" if call.args.len() > 2 && matches!(call.op, Op::Aggregate { ignores_nulls: true, .. }) => {
            format!("coalesce({}, {{2}})", of_value(name, step))
        }
        "lag" | "lead" if call.args.len() > 2 => {
            format!("CASE WHEN {name}(1, {{1}}){{over}} IS NULL THEN {{2}} ELSE {} END", of_value(name, step))
        }
        "lag" | "lead" | "first_value" | "last_value" | "nth_value" => of_value(name, step),
        _ => return None,
    }))
}

/// Its functions give bare text, in which `"1"` is `1` and null is missing. So each string first gets an `s` in front,
/// and null becomes the string `ns`.
fn json(name: &str, call: &Expr) -> String {
    let marked =
        r#"regexp_replace(json_serialize(json_parse({0})), '"((?:[^"\\\\]|\\\\.)*)"|(n)ull', '"$2s$1"', 1, 'p')"#;
    let step = |at: String, (index, part): (usize, &Expr)| match part.as_integer() {
        Some(position) => format!("nullif(json_extract_array_element_text({at}, {position}, true), '')"),
        None => format!("nullif(json_extract_path_text({at}, 's' || {{{index}}}, true), '')"),
    };
    let at = match call.args.len() {
        1 => format!("btrim({marked}, '\"')"),
        _ => call.args.iter().enumerate().skip(1).fold(marked.to_owned(), step),
    };
    match name {
        "json_value" => format!(
            "(CASE WHEN left({at}, 1) NOT IN ('{{brace}}', '[', 'n') THEN regexp_replace({at}, '^s(.*)', '$1', 1, 'p') END)"
        ),
        "json_array_length" => format!("(json_array_length({at}, true))"),
        _ => format!(
            "(CASE left({at}, 1) WHEN '{{brace}}' THEN 'object' WHEN '[' THEN 'array' WHEN 's' THEN 'string' WHEN 'n' THEN 'null' \
             WHEN 't' THEN 'boolean' WHEN 'f' THEN 'boolean' ELSE CASE WHEN {at} IS NOT NULL THEN 'number' END END)"
        ),
    }
}
