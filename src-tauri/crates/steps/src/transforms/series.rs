use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::variables::built_in;
use tutti_model::{DataType, Problem, names};
use tutti_sql::bind::Scope;
use tutti_sql::{Expr, Output, Select, Source, convert, counted};

use crate::binder::broken;
use crate::step::StepType;
use crate::{Binder, Bound, Info};

/// Generates one row for each number, date or timestamp from a start to an end, inclusive.
///
/// If the step has an input, the start and the end can use the columns of its single row. There are no rows if the end
/// comes before the start, or if either is NULL. Months are counted from the start, so January 31 is followed by the
/// last day of February and then March 31.
#[derive(Deserialize, JsonSchema)]
pub struct Series {
    /// The column's name.
    #[schemars(extend("default" = "value"))]
    column: Option<String>,
    /// The first value.
    #[schemars(extend("x-widget" = "expression", "x-example" = "DATE '2020-01-01'"))]
    start: String,
    /// The end of the range. No value goes past it.
    #[schemars(extend("x-widget" = "expression", "x-example" = "current_date"))]
    end: String,
    /// The increment: a number, or a whole number and a unit from second to year. A negative increment counts down.
    #[schemars(extend("x-widget" = "value", "x-example" = "15 minutes", "x-unset" = "1, or 1 day"))]
    every: Option<String>,
}

/// Each unit as so many of one whose boundaries can be counted.
const UNITS: [(&str, i64, &str); 8] = [
    ("second", 1, "second"),
    ("minute", 60, "second"),
    ("hour", 3_600, "second"),
    ("day", 1, "day"),
    ("week", 7, "day"),
    ("month", 1, "month"),
    ("quarter", 3, "month"),
    ("year", 12, "month"),
];

/// SQL over the ends `a` and `b`, and the number `k` of a row.
struct Formulas {
    /// There may be one row fewer.
    count: String,
    value: String,
    is_falling: bool,
}

fn of_numbers(every: &str) -> Result<Formulas, Problem> {
    let is_plain = every.trim_start_matches('-').chars().all(|letter| letter.is_ascii_digit() || letter == '.');
    let size = every.parse::<f64>().ok().filter(|size| is_plain && *size != 0.0).ok_or_else(|| {
        Problem::error(format!("Numbers cannot be {} apart.", names::show(every)))
            .cure("Write a number that is not 0, such as 5 or 0.25. For days, give ends such as DATE '2024-01-01'.")
    })?;
    let count = format!("cast((b - a - (b - a) % ({every})) / ({every}) AS BIGINT) + 1");
    Ok(Formulas { count, value: format!("a + k * ({every})"), is_falling: size < 0.0 })
}

fn of_times(every: &str) -> Result<Formulas, Problem> {
    let (number, word) = every.split_at(every.find(char::is_alphabetic).unwrap_or(every.len()));
    let (number, word) =
        (if number.is_empty() { Some(1) } else { number.trim().parse::<i32>().ok() }, word.to_lowercase());
    let unit = UNITS.into_iter().find(|(name, ..)| *name == word.strip_suffix('s').unwrap_or(&word));
    let (Some(number), Some((_, times, unit))) = (number.filter(|number| *number != 0), unit) else {
        return Err(Problem::error(format!("Dates and timestamps cannot be {} apart.", names::show(every)))
            .cure("Write a whole number and a unit, such as 1 day, 15 minutes or 3 months."));
    };
    let size = i64::from(number) * times;
    let count = format!("div(date_diff('{unit}', a, b), {size}) + 1");
    Ok(Formulas { count, value: format!("a + k * INTERVAL '{size} {unit}'"), is_falling: size < 0 })
}

fn end(binder: &mut Binder, setting: &str, text: &str) -> Expr {
    // As SQL, 2020-01-01 would be a subtraction.
    let plain = binder.variables.expand_plain(text).ok().filter(|plain| built_in::parse_time(plain).is_ok());
    let value = plain.map_or_else(|| binder.expression(setting, "", &Scope::of(binder.inputs), text), Expr::text);
    if value.has_aggregate || value.has_window {
        let problem =
            Problem::error("The start and the end each read one row, so they cannot have an aggregate or a window.");
        binder.report(setting, problem.cure("Compute it in an Aggregate step before this one."));
    }
    let Some(literal) = value.as_literal().filter(|_| value.is(DataType::is_text)) else { return value };
    let data_type = if literal.contains(':') { DataType::Timestamp } else { DataType::Date };
    binder.cast(setting, "", value, Some(data_type))
}

fn formula(binder: &mut Binder, rows: &Source, text: &str) -> Expr {
    let scope = Scope::of(std::slice::from_ref(rows));
    binder.own_sql(|binder| binder.expression("every", "", &scope, text))
}

impl StepType for Series {
    const INFO: Info = super::info("SERIES", "Series", "calendar-range", (0, Some(1)));
    const KEYWORDS: &str = "calendar, date dimension, date spine, generate, sequence, range, numbers";
    const SUBTITLE: &str = "column";

    fn bind(self, binder: &mut Binder) -> Bound {
        let name = self.column.and_then(|name| binder.column_name(&name)).unwrap_or("value".into());
        let (mut first, last) = (end(binder, "start", &self.start), end(binder, "end", &self.end));
        let every = binder.optional_text("every", &self.every).map(|text| text.trim().to_owned());
        let is_dated = [&first, &last].iter().any(|end| end.is(DataType::is_dated))
            || (first.data_type.is_none() && every.as_ref().is_some_and(|text| text.contains(char::is_alphabetic)));
        for (setting, end) in [("start", &first), ("end", &last)] {
            if let Some(other) = end
                .data_type
                .filter(|own| !end.is_blank() && if is_dated { !own.is_dated() } else { own.digits().is_none() })
            {
                let problem = Problem::error(format!(
                    "Both ends must be exact numbers, or both dates or timestamps. This is {other}."
                ));
                binder.report(setting, problem.cure("Cast it to DATE, TIMESTAMP, BIGINT or DECIMAL."));
            }
        }
        let formulas = if is_dated {
            of_times(every.as_deref().unwrap_or("day"))
        } else {
            of_numbers(every.as_deref().unwrap_or("1"))
        };
        let formulas = binder.ok("every", formulas).filter(|_| !binder.problems.iter().any(Problem::is_error));
        let Some(Formulas { count, value, is_falling }) = formulas else {
            return Select { outputs: vec![Output::new(name, broken())], ..Select::default() }.finish().into();
        };
        let usual = if is_dated { DataType::Date } else { DataType::BigInt };
        let typed = |end: Expr| if end.is_blank() { Expr::null(usual) } else { end };
        let from = binder.inputs.first().cloned();
        first = typed(first);
        if from.is_some() {
            let rows = Expr::count_rows().over(Vec::new(), Vec::new(), None);
            let has_several = Expr::test(">", [rows.clone(), Expr::integer(1)]);
            first = convert::refused_if(
                first,
                has_several,
                &rows,
                binder.step,
                ["The input has ", " rows, and a series reads one"],
            );
        }
        let outputs = vec![Output::new("a", first), Output::new("b", typed(last))];
        let ends = Select { outputs, from, ..Select::default() }.finish().aliased("ends");
        let numbers = counted(ends.select(ends.outputs()), formula(binder, &ends, &count), binder.step);
        let outputs = [vec![Output::new("k", numbers.column_at(0))], numbers.outputs().split_off(1)].concat();
        let rows = numbers.select(outputs).finish().aliased("numbers");
        let is_within = formula(binder, &rows, &format!("{value} {} b", if is_falling { ">=" } else { "<=" }));
        let series = rows.select(vec![Output::new(name, formula(binder, &rows, &value))]).filter(is_within).finish();
        Bound { is_row_by_row: binder.inputs.is_empty(), ..series.into() }
    }
}
