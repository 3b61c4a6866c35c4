use tutti_model::DataType::{self, *};

use super::numbers::{self, ROUND_FLOAT};
use crate::dialect::Template;
use crate::dialect::common::{QUOTED_NUMBERS, is_decimal, joined};
use crate::{Expr, Op};

/// SQL in which `v` stands for the first argument, so that a long argument is written once.
fn with_value(sql: &str) -> Template {
    format!("arrayMap(v -> {sql}, [{{0}}])[1]").into()
}

pub fn cast(from: Option<DataType>, to: DataType) -> Template {
    let scale = |number: DataType| number.digits().map_or(0, |(_, scale)| scale);
    let shortest = r"'[.]0+$|([.][0-9]*[1-9])0+$', '\\1'";
    let padded_time =
        "if(length(v) = 5, concat(v, ':00.000000'), rightPad(if(length(v) = 8, concat(v, '.'), v), 15, '0'))";
    Template::Owned(match (from.unwrap_or(to), to) {
        (Boolean, Varchar(_)) => "toString(toBool({0}))".into(),
        (Decimal(_, scale), Varchar(_)) => format!("toDecimalString({{0}}, {scale})"),
        (Timestamp | Time, Varchar(_)) => format!("replaceRegexpOne(toString({{0}}), {shortest})"),
        (TimestampTz, Varchar(_)) => format!("concat(replaceRegexpOne(toString({{0}}), {shortest}), '+00')"),
        (Binary, Varchar(_)) => "lower(hex({0}))".into(),
        (_, Varchar(_)) => "toString({0})".into(),
        // Its own casts cut where they should round.
        (Real | Double, _) if to.is_integer() => format!("CAST({ROUND_FLOAT} AS {{type}})"),
        // A cast also looks at the value that is hidden under a NULL, and that one may not fit.
        (Varchar(_), _) if to.digits().is_some() => {
            let rounded = format!("round(toDecimal256(ifNull({{0}}, '0'), 38), {})", scale(to));
            format!("if(isNull({{0}}), NULL, CAST({rounded} AS {{type}}))")
        }
        (from @ Decimal(..), _) if to.digits().is_some() && !to.holds(from) => {
            let rounded = format!("round(toDecimal256(ifNull({{0}}, 0), {}), {})", scale(from), scale(to));
            format!("if(isNull({{0}}), NULL, CAST({rounded} AS {{type}}))")
        }
        (Varchar(_), Date) => "toDate32(toDateTime64(substring({0}, 1, 10), 0, 'UTC'))".into(),
        (Varchar(_), Time) => return with_value(padded_time),
        (Varchar(_), Timestamp | TimestampTz) => {
            let local = "replaceRegexpOne(extract(v, '^.{10}(?:[ T][0-9:.]+)?'), '^(.{16})$', '\\\\1:00')";
            let field = |pattern: &str| format!("toInt32OrZero(extract(v, ':.*{pattern}$'))");
            let (hours, minutes) = (field("[+-]([0-9]{2})(?::?[0-9]{2})?"), field("[+-][0-9]{2}:?([0-9]{2})"));
            let offset = format!("({hours} * 60 + {minutes}) * if(match(v, ':.*-'), -1, 1)");
            return with_value(&format!("subtractMinutes(toDateTime64({local}, 6, 'UTC'), {offset})"));
        }
        (Timestamp | TimestampTz, Time) => "substring(toString({0}), 12)".into(),
        (_, Date) => "toDate32({0})".into(),
        (_, Timestamp | TimestampTz) => "toDateTime64({0}, 6, 'UTC')".into(),
        _ => "CAST({0} AS {type})".into(),
    })
}

pub fn spelling(name: &str, call: &Expr) -> Option<Template> {
    numbers::spelling(name, call)
        .or_else(|| text(name, call))
        .or_else(|| dates(name, call))
        .or_else(|| aggregates(name, call))
        .or_else(|| {
            let slot = |index| format!("{{{index}}}");
            Some(Template::Owned(match name {
                "same" | "same_key" => "isNotDistinctFrom({0}, {1})".into(),
                "differs" => "(NOT isNotDistinctFrom({0}, {1}))".into(),
                "_key" => "materialize({0})".into(),
                "always_equal" => "ignore({0}) = ignore({1})".into(),
                // A list must have the value's own type.
                "in" if call.args.iter().any(is_decimal) => {
                    format!(
                        "({})",
                        (1..call.args.len())
                            .map(|index| format!("{{0}} = {{{index}}}"))
                            .collect::<Vec<_>>()
                            .join(" OR ")
                    )
                }

                "greatest" | "least" if call.data_type == Some(Uuid) => format!("toUUID({name}({{args<}}))"),
                "||" => format!("concat({})", joined(call, slot, ", ")),
                "_is_json" => "isValidJSON({0})".into(),
                "json_value" | "json_type" | "json_array_length" => json(name, call),
                _ => return None,
            }))
        })
}

fn text(name: &str, call: &Expr) -> Option<Template> {
    let skipping_nulls = |from: usize| {
        format!("[{}]", (from..call.args.len()).map(|index| format!("{{{index}}}")).collect::<Vec<_>>().join(", "))
    };
    Some(Template::Borrowed(match name {
        "length" => "toInt64(lengthUTF8({0}))",
        "octet_length" => "toInt64(length({0}))",
        "lower" => "lowerUTF8(translateUTF8({0}, 'İΣ', 'iσ'))",
        "upper" => "upperUTF8({0})",
        "title_case" => {
            "if(isNull({0}), NULL, arrayStringConcat(arrayMap(word -> concat(upperUTF8(substringUTF8(word, 1, 1)), lowerUTF8(substringUTF8(word, 2))), splitByChar(' ', assumeNotNull({0}))), ' '))"
        }
        "trim" | "ltrim" | "rtrim" => return Some(trim(name, call)),
        "_substring" => "substringUTF8({args})",
        "replace" => "replaceAll({0}, {1}, {2})",
        "reverse" => "reverseUTF8({0})",
        "concat" => return Some(format!("arrayStringConcat({})", skipping_nulls(0)).into()),
        "concat_ws" if call.args[0].as_literal().is_some() => {
            return Some(format!("arrayStringConcat({}, {{0}})", skipping_nulls(1)).into());
        }
        "concat_ws" => {
            let parts = format!("arrayMap(v -> concat({{0}}, v), {})", skipping_nulls(1));
            return Some(format!("substring(arrayStringConcat({parts}), length({{0}}) + 1)").into());
        }
        "strpos" => "toInt64(positionUTF8({0}, {1}))",
        "starts_with" => "startsWith({0}, {1})",
        // A separator must be constant, so it is first replaced by a byte that UTF-8 never has.
        "_split_part" => {
            r"if(isNull({0}) OR isNull({1}) OR isNull({2}), NULL, splitByString('\xFF', ifNull(replaceAll({0}, {1}, '\xFF'), ''))[ifNull({2}, 1)])"
        }
        "ascii" => "toInt32(reinterpretAsUInt32(convertCharset(substringUTF8({0}, 1, 1), 'UTF-8', 'UTF-32LE')))",
        "chr" => "convertCharset(char({0} % 256, intDiv({0}, 256) % 256, intDiv({0}, 65536), 0), 'UTF-32LE', 'UTF-8')",
        "regexp_like" => "match({0}, {1})",
        "_regexp_group" => "regexpExtract({0}, {1}, {2})",
        // With a pattern that is plain text, it would not replace \0.
        "regexp_replace" => "replaceRegexpAll({0}, concat('(?:', {1}, ')'), {2})",
        "_regexp_replace_first" => "replaceRegexpOne({0}, concat('(?:', {1}, ')'), {2})",
        "regexp_count" => "toInt64(countMatches({0}, {1}))",
        "md5" => "lower(hex(MD5({0})))",
        "sha256" => "lower(hex(SHA256({0})))",
        "text_to_hex" => "lower(hex({0}))",
        "text_to_base64" => "base64Encode({0})",
        _ => return None,
    }))
}

/// Its own trim takes bytes, and only constant ones.
fn trim(name: &str, call: &Expr) -> Template {
    let (function, ends) = match name {
        "ltrim" => ("trimLeft", "'^', v"),
        "rtrim" => ("trimRight", "v, '$'"),
        _ => ("trimBoth", "'^', v, '|', v, '$'"),
    };
    if call.args[1].as_literal().is_some_and(|characters| characters.is_ascii() && !characters.is_empty()) {
        return format!("{function}({{0}}, {{1}})").into();
    }
    let class = r"concat('[^\\s\\S]|[', replaceRegexpAll({1}, '[[:punct:]]', '\\\\\\0'), '\\x00]')";
    format!("replaceRegexpAll({{0}}, arrayMap(v -> concat({ends}), [concat('(?:', {class}, ')+')])[1], '')").into()
}

fn dates(name: &str, call: &Expr) -> Option<Template> {
    let is_time = call.args.first()?.data_type == Some(Time);
    let part = |function: &str| Some(format!("toInt32({function}({{0}}))").into());
    Some(Template::Borrowed(match name {
        "hour" if is_time => "toInt32(substring({0}, 1, 2))",
        "minute" if is_time => "toInt32(substring({0}, 4, 2))",
        "second" if is_time => "toInt32(substring({0}, 7, 2))",
        "year" | "quarter" | "month" | "hour" | "minute" | "second" => {
            return part(&format!("to{}{}", name[..1].to_uppercase(), &name[1..]));
        }
        "week" => return part("toISOWeek"),
        "day" => return part("toDayOfMonth"),
        "day_of_week" => return part("toDayOfWeek"),
        "day_of_year" => return part("toDayOfYear"),
        "_date_trunc" => {
            let start = match call.args[0].as_literal()? {
                "week" => "toMonday({1})".to_owned(),
                "day" => "toDate32({1})".to_owned(),
                // Its own go the wrong way before 1970.
                unit @ ("hour" | "minute" | "second") => {
                    let seconds = crate::catalog::seconds_in(unit)?;
                    format!(
                        "subtractMicroseconds({{1}}, positiveModulo(toUnixTimestamp64Micro({{1}}), {seconds}000000))"
                    )
                }
                unit => format!("toStartOf{}{}({{1}})", unit[..1].to_uppercase(), &unit[1..]),
            };
            return Some(
                if call.data_type == Some(Date) { start } else { format!("toDateTime64({start}, 6, 'UTC')") }.into(),
            );
        }
        "_add_months" => "addMonths({0}, {1})",
        "_add_days" => "addDays({0}, {1})",
        "_add_seconds" => "addSeconds({0}, {1})",
        "_add_micros" => "fromUnixTimestamp64Micro(toUnixTimestamp64Micro({0}) + {1}, 'UTC')",
        "_micros_between" => "(toUnixTimestamp64Micro({1}) - toUnixTimestamp64Micro({0}))",
        // Only this function takes a zone from a column.
        "_to_local" => "toDateTime64(toString({0}, {1}), 6, 'UTC')",
        "_from_local" => "{2}",
        "_days_between" => "(toInt64(toInt32({1})) - toInt32({0}))",
        "_epoch" => "intDiv(toUnixTimestamp64Micro({0}), 1000000)",
        _ => return None,
    }))
}

/// Only over a Nullable value is the aggregate of no rows NULL.
fn aggregates(name: &str, call: &Expr) -> Option<Template> {
    if !matches!(call.op, Op::Aggregate { .. }) {
        return None;
    }
    let over_value = |function: &str| format!("{function}({{distinct}}toNullable({{0}})){{over}}");
    let scale = call.data_type.and_then(DataType::digits).map_or(0, |(_, scale)| scale);
    let summed_as = |bits: u32| format!("sum({{distinct}}toNullable(toDecimal{bits}({{0}}, {scale}))){{over}}");
    Some(Template::Owned(match name {
        "count" if call.args.is_empty() => "toInt64(count(){over})".into(),
        "count" | "grouping" | "row_number" | "rank" | "dense_rank" | "ntile" => {
            format!("toInt64({name}({{distinct}}{{args}}){{over}})")
        }
        "sum" => match call.args[0].data_type {
            Some(BigInt) => summed_as(128),
            Some(Decimal(29.., _)) => {
                format!("accurateCast({}, '{{type}}')", summed_as(256))
            }
            Some(SmallInt | Integer) => format!("toInt64({})", over_value("sum")),
            _ => over_value("sum"),
        },

        "avg" => "avg({distinct}toNullable(toFloat64({0}))){over}".into(),
        "min" | "max" if call.data_type == Some(Uuid) => format!("toUUID({name}(toNullable({{0<}})){{over}})"),
        // It passes over NaN, which is the greatest.
        "max" if call.is(DataType::is_float) => "if(max(isNaN({0})){over}, nan, max(toNullable({0})){over})".into(),
        "min" | "bool_and" => "min(toNullable({0})){over}".into(),
        "max" | "bool_or" => "max(toNullable({0})){over}".into(),
        "median" => over_value("quantileExactInclusive(0.5)"),
        "percentile_cont" => over_value(&format!("quantileExactInclusive({})", call.args[1].as_literal()?)),
        "percentile_disc" => {
            let position = format!("greatest(toInt64(ceil({} * count({{0}}))), 1)", call.args[1].as_literal()?);
            format!("arrayElementOrNull(arraySort(groupArray({{0}})), {position})")
        }
        "stddev_pop" => over_value("stddevPopStable"),
        "var_pop" => over_value("varPopStable"),
        // Of one value these are infinite.
        "stddev_samp" | "var_samp" => {
            let function = if name == "var_samp" { "varSampStable" } else { "stddevSampStable" };
            format!("if(count({{distinct}}{{0}}){{over}} > 1, {}, NULL)", over_value(function))
        }
        "string_agg" => return Some(string_agg(call).into()),
        "first_value" | "last_value" if matches!(call.op, Op::Aggregate { ignores_nulls: true, .. }) => {
            over_value(name)
        }
        "first_value" | "last_value" => format!("{name}(toNullable({{0}})) RESPECT NULLS{{over}}"),
        "nth_value" if call.args[1].as_literal().is_none() => {
            "nth_value(toNullable({0}), assumeNotNull({1})){over}".into()
        }
        "lag" | "lead" | "nth_value" => {
            let fallback =
                |index| if index == 2 { ", toNullable(CAST({2} AS {type}))".into() } else { format!(", {{{index}}}") };
            let value = if call.data_type.is_some() { "CAST({0} AS {type})" } else { "{0}" };
            format!("{name}(toNullable({value}){}){{over}}", (1..call.args.len()).map(fallback).collect::<String>())
        }
        _ => return None,
    }))
}

/// An aggregate takes no `ORDER BY`, so the values are gathered with their keys and sorted afterwards.
fn string_agg(call: &Expr) -> String {
    // Sorting by each key in turn, from the last, with the position so far to break ties.
    let keys: Vec<usize> = (2..call.args.len()).collect();
    let fields: String = keys.iter().map(|key| format!(", {{{key}^}}")).collect();
    let mut rows = format!("groupArrayIf({{distinct}}tuple({{0}}{fields}), isNotNull({{0}}))");
    for &key in keys.iter().rev() {
        let Op::Sort { descending, nulls_first } = call.args[key].op else { continue };
        let (function, position) = if descending { ("arrayReverseSort", "-i") } else { ("arraySort", "i") };
        let nulls = if nulls_first == descending { "isNull" } else { "isNotNull" };
        let sorted = format!("{function}((r, i) -> ({nulls}(r.{key}), r.{key}, {position}), a, arrayEnumerate(a))");
        rows = format!("arrayMap(a -> {sorted}, [{rows}])[1]");
    }
    format!("if(count({{0}}) = 0, NULL, arrayStringConcat(arrayMap(r -> r.1, {rows}), {{1}}))")
}

fn json(name: &str, call: &Expr) -> String {
    let part = |(index, part): (usize, &Expr)| {
        part.as_integer().map_or(format!(", {{{index}}}"), |position| format!(", {}", position + 1))
    };
    let path = call.args.iter().enumerate().skip(1).map(part).collect::<String>();
    let at = format!("{{0}}{path}");
    // Broken JSON would give an empty answer.
    let is_sound = "throwIf(ifNull(NOT isValidJSON({0}), false), 'The text is not JSON') = 0";
    let kind = format!("toString(JSONType({at}))");
    match name {
        "json_value" => {
            // Its parser also refuses a document that has an integer past 64 bits.
            let quoted = format!(r#"replaceRegexpAll({{0}}, '{}', '"\\1\\3"')"#, QUOTED_NUMBERS.replace('\\', r"\\"));
            let is_sound = is_sound.replace("isValidJSON({0})", "isValidJSON(v)");
            let is_plain = format!("toString(JSONType(v{path})) NOT IN ('Null', 'Object', 'Array')");
            let exact = format!(
                "arrayMap(v -> if({is_sound} AND {is_plain}, JSONExtractString(v{path}), NULL), [{quoted}])[1]"
            );
            format!(
                "multiIf(NOT isValidJSON({{0}}) OR {kind} = 'Double', {exact}, {kind} IN ('Null', 'Object', 'Array'), NULL, JSONExtractString({at}))"
            )
        }
        "json_array_length" => format!("if({is_sound} AND {kind} = 'Array', toInt64(JSONLength({at})), NULL)"),
        _ => {
            let is_there = if call.args.len() > 1 { format!("JSONHas({at})") } else { "true".into() };
            let named = format!(
                "transform({kind}, ['Int64', 'UInt64', 'Double', 'Bool'], ['number', 'number', 'number', 'boolean'], lower({kind}))"
            );
            format!("if({is_sound} AND {is_there}, {named}, NULL)")
        }
    }
}
