use tutti_model::DataType::{self, *};

use crate::dialect::Template;
use crate::dialect::common::{LOWER, QUOTED_NUMBERS, decimal_digits, power_of_ten};
use crate::{Expr, Op};

pub fn cast(from: Option<DataType>, to: DataType) -> Template {
    Template::Borrowed(match (from.unwrap_or(to), to) {
        (TimestampTz, Varchar(_)) => "(CAST({0} AS STRING) || '+00')",
        (Time, Varchar(_)) => "trim(TRAILING '.' FROM trim(TRAILING '0' FROM {0}))",
        (Binary, Varchar(_)) => "lower(hex({0}))",
        // Its own casts cut where they should round.
        (Real | Double | Decimal(_, 1..), _) if to.is_integer() => "CAST(round({0}) AS {type})",
        (Varchar(_), Uuid) => "lower({0})",
        (Varchar(_), Date) => "CAST(left({0}, 10) AS DATE)",
        (Varchar(_), Time) => "date_format(CAST('2000-01-01 ' || {0} AS TIMESTAMP), 'HH:mm:ss.SSSSSS')",
        (Timestamp | TimestampTz, Time) => "date_format({0}, 'HH:mm:ss.SSSSSS')",
        // A plain timestamp would drop the offset.
        (Varchar(_), Timestamp) => "CAST(CAST({0} AS TIMESTAMP) AS TIMESTAMP_NTZ)",
        _ => "CAST({0} AS {type})",
    })
}

pub fn spelling(name: &str, call: &Expr) -> Option<Template> {
    numbers(name, call).or_else(|| text(name)).or_else(|| dates(name, call)).or_else(|| {
        let first = call.args.first().and_then(|arg| arg.data_type);
        Some(Template::Borrowed(match name {
            "same" | "same_key" => "{0} <=> {1}",
            "greatest" | "least" if call.args.len() == 1 => "{0}",
            "_is_json" => "(try_parse_json({0}) IS NOT NULL)",
            "json_value" | "json_type" | "json_array_length" => return Some(json(name, call).into()),
            "sum" if first == Some(BigInt) => "sum({distinct}CAST({0} AS DECIMAL(28,0))){over}",
            // The mean of decimals would be rounded to four more places.
            "avg" => "avg({distinct}CAST({0} AS DOUBLE)){over}",
            "string_agg" => "listagg({distinct}{0}, {1}) WITHIN GROUP ({keys})",
            "percentile_disc" => {
                "try_element_at(array_sort(collect_list({0})), CAST(greatest(ceil({1} * count({0})), 1) AS INTEGER))"
            }
            "lag" | "lead"
                if matches!(call.op, Op::Aggregate { .. }) && call.args.len() > 2 && call.data_type.is_some() =>
            {
                return Some(
                    format!("{name}(CAST({{0}} AS {{type}}), {{1}}, CAST({{2}} AS {{type}})){{nulls}}{{over}}").into(),
                );
            }
            _ => return None,
        }))
    })
}

fn numbers(name: &str, call: &Expr) -> Option<Template> {
    let places = if call.args.len() > 1 { "{1}" } else { "0" };
    let towards = |function: &str| match call.is(DataType::is_float) {
        // Its own gives a BIGINT, and larger floats are whole already.
        true => format!("CASE WHEN abs({{0}}) < 1e16 THEN CAST({function}({{0}}) AS DOUBLE) ELSE {{0}} END"),
        false => format!("{function}({{0}}, {places})"),
    };
    Some(Template::Owned(match name {
        "_floor" | "_ceil" => towards(&name[1..]),
        "_trunc" => format!("CASE WHEN {{0}} < 0 THEN {} ELSE {} END", towards("ceil"), towards("floor")),
        // Two decimals of 38 digits give 18 places, so the divisor is scaled for that to be the one rounding.
        "_divide" => {
            let wide = DataType::decimal(
                DataType::MAX_PRECISION,
                decimal_digits(&call.args[0]).1.max(decimal_digits(&call.args[1]).1),
            );
            let shift = power_of_ten(18 - i32::from(decimal_digits(call).1));
            format!("CAST(CAST({{0}} AS {wide}) / (CAST({{1}} AS {wide}) * {shift}) * {shift} AS {{type}})")
        }
        "_div" => "({0} div {1})".into(),
        "is_nan" => "CASE WHEN {0} IS NOT NULL THEN isnan({0}) END".into(),
        _ => return None,
    }))
}

fn text(name: &str) -> Option<Template> {
    Some(Template::Borrowed(match name {
        "lower" => LOWER,
        "title_case" => "initcap({0})",
        "trim" => "trim(BOTH {1} FROM {0})",
        "ltrim" => "trim(LEADING {1} FROM {0})",
        "rtrim" => "trim(TRAILING {1} FROM {0})",
        "concat" => "concat_ws('', {args})",
        "strpos" => "instr({0}, {1})",
        "starts_with" => "startswith({0}, {1})",
        // Its own ends at 255.
        "chr" => "decode(unhex(lpad(hex({0}), 8, '0')), 'UTF-32')",
        "regexp_like" => "regexp_like({0}, '(?su)' || {1})",
        "_regexp_group" => "regexp_extract({0}, '(?su)' || {1}, {2})",
        "regexp_count" => "regexp_count({0}, '(?su)' || {1})",
        // Java writes a group as $1.
        "regexp_replace" => {
            r"regexp_replace({0}, '(?su)' || {1}, regexp_replace(replace({2}, '$', '\\$'), '\\\\([0-9])', '\\$$1'))"
        }
        // It cannot stop after one match, so the pattern holds only where the first one starts.
        "_regexp_replace_first" => {
            r"regexp_replace({0}, '(?su)(?<=\\A.{brace}' || greatest(regexp_instr({0}, '(?su)' || {1}) - 1, 0) || '})(?:' || {1} || ')', regexp_replace(replace({2}, '$', '\\$'), '\\\\([0-9])', '\\$$1'))"
        }
        "sha256" => "sha2({0}, 256)",
        "text_to_hex" => "lower(hex({0}))",
        "text_to_base64" => r"replace(base64(CAST({0} AS BINARY)), '\r\n', '')",
        _ => return None,
    }))
}

fn dates(name: &str, call: &Expr) -> Option<Template> {
    let is_time = call.args.first()?.data_type == Some(Time);
    Some(Template::Borrowed(match name {
        "hour" if is_time => "CAST(substring({0}, 1, 2) AS INTEGER)",
        "minute" if is_time => "CAST(substring({0}, 4, 2) AS INTEGER)",
        "second" if is_time => "CAST(substring({0}, 7, 2) AS INTEGER)",
        "week" => "weekofyear({0})",
        "day_of_week" => "(weekday({0}) + 1)",
        "day_of_year" => "dayofyear({0})",
        "_date_trunc" => "CAST(date_trunc({0}, {1}) AS {type})",
        "_add_months" => "CAST(timestampadd(MONTH, {1}, {0}) AS {type})",
        "_add_days" => "CAST(timestampadd(DAY, {1}, {0}) AS {type})",
        "_add_seconds" => "timestampadd(SECOND, {1}, {0})",
        "_add_micros" => "timestampadd(MICROSECOND, {1}, {0})",
        "_micros_between" => "timestampdiff(MICROSECOND, {0}, {1})",
        "_to_local" => "convert_timezone('UTC', {1}, CAST({0} AS TIMESTAMP_NTZ))",
        "_from_local" => "{2}",
        "_days_between" => "datediff({1}, {0})",
        "_epoch" => "unix_seconds(CAST({0} AS TIMESTAMP))",
        _ => return None,
    }))
}

fn json(name: &str, call: &Expr) -> String {
    let part = |(index, part): (usize, &Expr)| match part.as_integer() {
        Some(position) => format!(" || '[{position}]'"),
        None => format!(" || '[\"' || {{{index}}} || '\"]'"),
    };
    let quoted =
        format!(r#"regexp_replace({{0}}, '{}', '"$1$3"')"#, QUOTED_NUMBERS.replace('\\', r"\\").replace(")*)", ")*+)"));
    let path = call.args.iter().enumerate().skip(1).map(part).collect::<String>();
    let [at, exact] = ["{0}", &quoted].map(|document| format!("variant_get(parse_json({document}), '$'{path})"));
    let kind = format!("left(schema_of_variant({at}), 4)");
    match name {
        "json_value" => format!(
            "CASE {kind} WHEN 'OBJE' THEN NULL WHEN 'ARRA' THEN NULL WHEN 'DECI' THEN CAST({exact} AS STRING) \
             WHEN 'DOUB' THEN CAST({exact} AS STRING) ELSE CAST({at} AS STRING) END"
        ),
        "json_array_length" => format!("CASE WHEN {kind} = 'ARRA' THEN json_array_length(to_json({at})) END"),
        _ => format!(
            "CASE coalesce({kind}, '') WHEN '' THEN NULL WHEN 'OBJE' THEN 'object' WHEN 'ARRA' THEN 'array' WHEN 'STRI' THEN 'string' \
             WHEN 'BOOL' THEN 'boolean' WHEN 'VOID' THEN 'null' ELSE 'number' END"
        ),
    }
}
