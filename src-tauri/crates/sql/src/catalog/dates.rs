use tutti_model::{DataType, NumberKind, Problem, names};

use super::Function;
use crate::Expr;

const UNITS: [&str; 8] = ["year", "quarter", "month", "week", "day", "hour", "minute", "second"];

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The unit that a word names, in the singular or the plural.
pub(crate) fn date_unit(word: &str) -> Result<&'static str, Problem> {
    let lower = word.to_lowercase();
    UNITS.into_iter().find(|unit| lower.strip_suffix('s').unwrap_or(&lower) == *unit).ok_or_else(|| {
        Problem::error(format!("{} is not a unit of time.", names::show(word))).cure(names::suggest(
            &lower,
            UNITS.into_iter(),
            "units",
        ))
    })
}

#[rustfmt::skip]
pub fn dates() -> Vec<Function> {
    let f = Function::new;
    vec![
        f("current_date() -> DATE", "The day on which the run started, in UTC.", "current_date > DATE '2020-01-01'", "true").means("DATE '$CURRENT_DATE'"),
        f("current_timestamp() -> TIMESTAMPTZ", "When the run started.", "current_timestamp >= current_date", "true").also(&["now"]).means("TIMESTAMPTZ '$CURRENT_TIMESTAMP'"),
        f("year(t date) -> INTEGER", "The year.", "year(DATE '2024-03-01')", "2024"),
        f("quarter(t date) -> INTEGER", "The quarter, 1 to 4.", "quarter(DATE '2024-04-01')", "2"),
        f("month(t date) -> INTEGER", "The month, 1 to 12.", "month(DATE '2024-03-01')", "3"),
        f("week(t date) -> INTEGER", "The ISO week, 1 to 53.", "week(DATE '2021-01-03')", "53").also(&["weekofyear"]),
        f("isoyear(t date) -> INTEGER", "The year that the date's ISO week belongs to.", "isoyear(DATE '2021-01-03')", "2020").also(&["iso_year"]).means("year(date_trunc('week', cast(t AS DATE)) + 3)"),
        f("day(t date) -> INTEGER", "The day of the month.", "day(DATE '2024-03-09')", "9").also(&["dayofmonth"]),
        f("day_of_week(t date) -> INTEGER", "The day of the week, from 1 for Monday to 7 for Sunday.", "day_of_week(DATE '2024-03-03')", "7").also(&["isodow"]),
        f("day_of_year(t date) -> INTEGER", "The day of the year, from 1.", "day_of_year(DATE '2024-03-01')", "61").also(&["dayofyear", "doy"]),
        f("hour(t time) -> INTEGER", "The hour, 0 to 23.", "hour(TIMESTAMP '2024-03-01 10:20:30')", "10"),
        f("minute(t time) -> INTEGER", "The minute.", "minute(TIME '10:20:30')", "20"),
        f("second(t time) -> INTEGER", "The second, without its fraction.", "second(TIMESTAMP '2024-03-01 10:20:30.9')", "30"),
        f("micros_of_second(t date) -> BIGINT", "The microseconds past the whole second.", "micros_of_second(TIMESTAMP '2024-03-01 10:20:30.25')", "250000").means("_micros_between(date_trunc('second', cast(t AS TIMESTAMP)), cast(t AS TIMESTAMP))"),
        f("month_name(t date) -> VARCHAR", "The month in English.", "month_name(DATE '2024-03-01')", "March").also(&["monthname"]).means("split_part('January February March April May June July August September October November December', ' ', month(t))"),
        f("day_name(t date) -> VARCHAR", "The weekday in English.", "day_name(DATE '2024-03-01')", "Friday").also(&["dayname"]).means("split_part('Monday Tuesday Wednesday Thursday Friday Saturday Sunday', ' ', day_of_week(t))"),
        f("date_part(part literal, t any) -> INTEGER", "The named part of a date or time, like extract(part FROM t).", "date_part('month', DATE '2024-03-01')", "3").also(&["datepart"]).chosen(date_part),
        f("date_trunc(unit unit, t date) -> same", "The start of the year, quarter, month, week (Monday), day, hour, minute or second that contains t.", "date_trunc('month', DATE '2024-03-09')", "2024-03-01").chosen(date_trunc),
        f("date_add(unit unit, n int, t date) -> same", "Adds n units to t. If the resulting month is too short, the result is its last day.", "date_add('month', 1, DATE '2024-01-31')", "2024-02-29").also(&["dateadd"]).chosen(date_add),
        f("date_diff(unit unit, a date, b date) -> BIGINT", "The number of unit boundaries that are crossed from a to b.", "date_diff('year', DATE '2023-12-31', DATE '2024-01-01')", "1").also(&["datediff"]).chosen(date_diff),
        f("last_day(t date) -> DATE", "The last day of the date's month.", "last_day(DATE '2024-02-10')", "2024-02-29").means("date_add('month', 1, date_trunc('month', cast(t AS DATE))) - 1"),
        f("make_date(y int, m int, d int) -> DATE", "A date from its parts; NULL if there is no such day.", "make_date(2024, 2, 29)", "2024-02-29").means("try_cast(CASE WHEN y < 10000 AND m < 100 AND d < 100 THEN lpad(y, 4, '0') || '-' || lpad(m, 2, '0') || '-' || lpad(d, 2, '0') END AS DATE)"),
        f("epoch(t date) -> BIGINT", "The number of whole seconds since 1970-01-01 00:00:00 UTC.", "epoch(TIMESTAMP '1970-01-02 00:00:01')", "86401").means("_epoch(date_trunc('second', cast(t AS TIMESTAMP)))"),
        f("from_epoch(seconds number) -> TIMESTAMP", "The timestamp that is this many seconds after 1970-01-01 00:00:00 UTC.", "from_epoch(86401)", "1970-01-02T00:00:01").means("_add_seconds(TIMESTAMP '1970-01-01 00:00:00', cast(seconds AS BIGINT))"),
        f("format_date(t date, format literal) -> VARCHAR", "Formats a date or timestamp as text. The format can use %Y %y %m %d %H %M %S %j %B %b %A %a.", "format_date(DATE '2024-03-01', '%d %b %Y')", "01 Mar 2024").chosen(format_date),
        f("parse_date(s text, format literal) -> DATE", "Parses a date from text; NULL if it does not match. The format can use %Y %m %b %B %d.", "parse_date('1/3/2024', '%d/%m/%Y')", "2024-03-01").chosen(|args| parse(args, DataType::Date)),
        f("parse_timestamp(s text, format literal) -> TIMESTAMP", "Parses a timestamp from text; NULL if it does not match. The format can use %Y %m %b %B %d %H %M %S.", "parse_timestamp('01.03.2024 9:05', '%d.%m.%Y %H:%M')", "2024-03-01T09:05:00").chosen(|args| parse(args, DataType::Timestamp)),
        Function::hidden("_date_trunc(unit unit, t date) -> same"),
        Function::hidden("_add_months(t date, n int) -> same"),
        Function::hidden("_add_days(t date, n int) -> same"),
        Function::hidden("_add_seconds(t date, n any) -> same"),
        Function::hidden("_add_micros(t date, n any) -> same"),
        Function::hidden("_micros_between(a date, b date) -> BIGINT"),
        Function::hidden("_seconds_of(t any) -> same").built(|args| Ok(args[0].of_kind(NumberKind::Exact))),
        Function::hidden("_untyped(t any) -> same").built(|args| Ok(Expr::call("_key", args, None))),
        Function::hidden("_days_between(a date, b date) -> BIGINT"),
        Function::hidden("_epoch(t date) -> BIGINT"),
    ]
}

fn word(args: &[Expr], index: usize) -> &str {
    args[index].as_literal().unwrap_or_default()
}

pub(crate) fn seconds_in(unit: &str) -> Option<u32> {
    [("hour", 3_600), ("minute", 60), ("second", 1)].into_iter().find(|(name, _)| *name == unit).map(|(_, n)| n)
}

fn date_part(args: &[Expr]) -> Result<String, Problem> {
    let part = word(args, 0).to_lowercase();
    if args[1].is_duration() {
        let whole = "cast(trunc(_seconds_of(t)) AS BIGINT)";
        return Ok(match if part == "epoch" { "epoch" } else { date_unit(&part)? } {
            "epoch" => "_seconds_of(t)".into(),
            "day" => format!("div({whole}, 86400)"),
            "hour" => format!("div({whole}, 3600) % 24"),
            "minute" => format!("div({whole}, 60) % 60"),
            "second" => format!("{whole} % 60"),
            _ => return Err(Problem::error("A duration has only the parts epoch, day, hour, minute and second.")),
        });
    }
    Ok(match part.as_str() {
        "dow" | "dayofweek" => "day_of_week(t) % 7".into(),
        named @ ("isodow" | "isoyear" | "doy" | "dayofyear" | "epoch") => format!("{named}(t)"),
        unit => format!("{}(t)", date_unit(unit)?),
    })
}

fn date_trunc(args: &[Expr]) -> Result<String, Problem> {
    let is_cut_already = args[1].data_type == Some(DataType::Date) && seconds_in(word(args, 0)).is_some();
    Ok(if is_cut_already { "t".into() } else { format!("_date_trunc(unit, {})", typed(&args[1])) })
}

/// What a platform's own function gives is taken for a timestamp.
fn typed(moment: &Expr) -> &'static str {
    if moment.data_type.is_some() { "t" } else { "cast(t AS TIMESTAMP)" }
}

fn date_add(args: &[Expr]) -> Result<String, Problem> {
    let t = typed(&args[2]);
    let moment = if args[2].data_type == Some(DataType::Date) { "cast(t AS TIMESTAMP)" } else { t };
    let times = |factor: i64| args[1].as_integer().map_or(format!("n * {factor}"), |n| (n * factor).to_string());
    Ok(match word(args, 0) {
        "year" => format!("_add_months({t}, {})", times(12)),
        "quarter" => format!("_add_months({t}, {})", times(3)),
        "month" => format!("_add_months({t}, n)"),
        "week" => format!("_add_days({t}, {})", times(7)),
        "day" => format!("_add_days({t}, n)"),
        unit => format!("_add_seconds({moment}, {})", times(seconds_in(unit).unwrap_or(1).into())),
    })
}

fn date_diff(args: &[Expr]) -> Result<String, Problem> {
    let start = |unit: &str, name: &str| format!("date_trunc('{unit}', {name})");
    let days = |a: &str, b: &str| format!("_days_between(cast({a} AS DATE), cast({b} AS DATE))");
    Ok(match word(args, 0) {
        "year" => "year(b) - year(a)".into(),
        "quarter" => "(year(b) - year(a)) * 4 + quarter(b) - quarter(a)".into(),
        "month" => "(year(b) - year(a)) * 12 + month(b) - month(a)".into(),
        "week" => format!("div({}, 7)", days(&start("week", "a"), &start("week", "b"))),
        "day" => days("a", "b"),
        unit => {
            format!("div(epoch({}) - epoch({}), {})", start(unit, "b"), start(unit, "a"), seconds_in(unit).unwrap_or(1))
        }
    })
}

enum Piece {
    Field(char),
    Plain(char),
}

fn pieces(format: &str, fields: &str) -> Result<Vec<Piece>, Problem> {
    let (mut pieces, mut letters) = (Vec::new(), format.chars());
    while let Some(letter) = letters.next() {
        pieces.push(match (letter == '%').then(|| letters.next()) {
            None => Piece::Plain(letter),
            Some(Some('%')) => Piece::Plain('%'),
            Some(Some(field)) if fields.contains(field) => Piece::Field(field),
            Some(_) => {
                let known: Vec<String> = fields.chars().map(|field| format!("%{field}")).collect();
                return Err(Problem::error(format!("The format {} has an unknown field.", names::show(format)))
                    .cure(format!("Use {}.", known.join(" "))));
            }
        });
    }
    Ok(pieces)
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn format_date(args: &[Expr]) -> Result<String, Problem> {
    let parts = pieces(word(args, 1), "YymdHMSjBbAa")?.into_iter().map(|piece| match piece {
        Piece::Plain(letter) => quoted(&letter.to_string()),
        Piece::Field(field) => String::from(match field {
            'Y' => "substring(10000 + year(t), 2)",
            'y' => "substring(10000 + year(t), 4)",
            'm' => "substring(100 + month(t), 2)",
            'd' => "substring(100 + day(t), 2)",
            'H' => "substring(100 + hour(t), 2)",
            'M' => "substring(100 + minute(t), 2)",
            'S' => "substring(100 + second(t), 2)",
            'j' => "substring(1000 + day_of_year(t), 2)",
            'B' => "month_name(t)",
            'b' => "left(month_name(t), 3)",
            'A' => "day_name(t)",
            _ => "left(day_name(t), 3)",
        }),
    });
    Ok(std::iter::once("''".to_owned()).chain(parts).collect::<Vec<_>>().join(" || "))
}

/// Rearranges the text into ISO order, pads its single digits, and casts that.
fn parse(args: &[Expr], to: DataType) -> Result<String, Problem> {
    let (mut pattern, mut fields, mut text) = (String::from("^"), Vec::new(), String::from("s"));
    for piece in pieces(word(args, 1), if to == DataType::Date { "YmbBd" } else { "YmbBdHMS" })? {
        match piece {
            Piece::Field('b' | 'B') => {
                pattern.push_str("<([0-9]{2})>");
                fields.push('m');
                text = MONTHS.iter().zip(1..).fold(text, |text, (name, number)| {
                    format!("regexp_replace({text}, '{}({})?', '<{number:02}>', 'i')", &name[..3], &name[3..])
                        .replace("()?", "")
                });
            }
            Piece::Plain(letter) if letter.is_ascii_punctuation() => pattern.extend(['\\', letter]),
            Piece::Plain(letter) => pattern.push(letter),
            Piece::Field(field) => {
                pattern.push_str(if field == 'Y' { "([0-9]{4})" } else { "([0-9]{1,2})" });
                fields.push(field);
            }
        }
    }
    if !fields.contains(&'Y') || (fields.contains(&'d') && !fields.contains(&'m')) || fields.len() > 9 {
        return Err(Problem::error("The format needs %Y, and a month if it has a day."));
    }
    let group = |field| {
        fields
            .iter()
            .position(|given| *given == field)
            .map_or(if "md".contains(field) { "01" } else { "00" }.into(), |at| format!("\\{}", at + 1))
    };
    let iso = format!("{}--{}--{}  {}::{}::{}", group('Y'), group('m'), group('d'), group('H'), group('M'), group('S'));
    let pattern = quoted(&(pattern + "$"));
    let ordered =
        format!("regexp_replace(CASE WHEN regexp_like({text}, {pattern}) THEN {text} END, {pattern}, '{iso}:')");
    // Each separator is doubled, so that the matches around neighbouring digits do not overlap.
    let padded = format!("regexp_replace({ordered}, '([- :])([0-9][- :])', '\\10\\2')");
    Ok(format!("try_cast(left(regexp_replace({padded}, '([- :])[- :]', '\\1'), 19) AS {to})"))
}
