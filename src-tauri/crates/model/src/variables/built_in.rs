//! The variables that every job has, and the cycle that cuts its load window.

use std::str::FromStr;

use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveDateTime, NaiveTime, SubsecRound, TimeDelta};
use indexmap::IndexMap;

use crate::{Problem, duration, names};

pub const JOB_LAST_SUCCESS: &str = "JOB_LAST_SUCCESS_RUN_TS";
pub const BATCH_LAST_SUCCESS: &str = "BATCH_LAST_SUCCESS_RUN_TS";
pub const WINDOW_START: &str = "BATCH_START_DATA_VALIDITY_TIMESTAMP";
pub const WINDOW_END: &str = "BATCH_END_DATA_VALIDITY_TIMESTAMP";
pub const RUN_NUMBER: &str = "BATCH_RUN_NUMBER";
pub const HASH_TEMPLATE: &str = "HASH_TEMPLATE";
pub const HASH_RETURNS: &str = "HASH_RETURNS";
pub const USUAL_HASH: &str = "sha256($COLUMN)";

/// Those that a step may use without naming them.
pub const IMPLICIT: [&str; 4] = [HASH_TEMPLATE, HASH_RETURNS, "CURRENT_DATE", "CURRENT_TIMESTAMP"];

/// What is kept from one run to the next, each with its short name.
pub const SAVED: [(&str, &str); 7] = [
    ("high", "JOB_HIGH_WATERMARK_VALUE"),
    ("low", "JOB_LOW_WATERMARK_VALUE"),
    ("batch_high", "BATCH_HIGH_WATERMARK_VALUE"),
    ("batch_low", "BATCH_LOW_WATERMARK_VALUE"),
    ("last_success", JOB_LAST_SUCCESS),
    ("batch_last_success", BATCH_LAST_SUCCESS),
    ("window", WINDOW_START),
];

const NEVER: NaiveDateTime = DateTime::UNIX_EPOCH.naive_utc();

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Cycle {
    Minutes(i64),
    #[default]
    Day,
    Week,
    Months(u32),
}

const UNITS: [(&str, Cycle); 6] = [
    ("HOUR", Cycle::Minutes(60)),
    ("DAY", Cycle::Day),
    ("WEEK", Cycle::Week),
    ("MONTH", Cycle::Months(1)),
    ("QUARTER", Cycle::Months(3)),
    ("YEAR", Cycle::Months(12)),
];

impl FromStr for Cycle {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Cycle, Problem> {
        let mut named = UNITS.into_iter().chain([("MINUTE", Cycle::Minutes(1)), ("MINUTES", Cycle::Minutes(1))]);
        let seconds = duration::parse(text).map_or(0, |length| length.as_secs() as i64);
        let counted =
            (seconds > 0 && seconds % 60 == 0 && 86_400 % seconds == 0).then_some(Cycle::Minutes(seconds / 60));
        named.find(|(name, _)| name.eq_ignore_ascii_case(text.trim())).map(|(_, cycle)| cycle).or(counted).ok_or_else(
            || {
                Problem::error(format!("{} is not a cycle.", names::show(text)))
                    .cure("Write hour, day, week, month, quarter or year, or minutes that divide a day, such as 15m.")
            },
        )
    }
}

impl Cycle {
    /// The start of the period that a time is in.
    fn cut(self, time: NaiveDateTime) -> NaiveDateTime {
        let midnight = time.date().and_time(NaiveTime::MIN);
        match self {
            Cycle::Minutes(length) => midnight + TimeDelta::minutes((time - midnight).num_minutes() / length * length),
            Cycle::Day => midnight,
            Cycle::Week => midnight - TimeDelta::days(time.weekday().num_days_from_monday().into()),
            Cycle::Months(length) => {
                midnight - TimeDelta::days(time.day0().into()) - Months::new(time.month0() % length)
            }
        }
    }

    fn before(self, time: NaiveDateTime) -> NaiveDateTime {
        match self {
            Cycle::Minutes(length) => time - TimeDelta::minutes(length),
            Cycle::Day => time - TimeDelta::days(1),
            Cycle::Week => time - TimeDelta::weeks(1),
            Cycle::Months(length) => time - Months::new(length),
        }
    }
}

/// A date, or a timestamp in UTC.
pub fn parse_time(text: &str) -> Result<NaiveDateTime, Problem> {
    let plain = text.trim().trim_end_matches('Z').replace(' ', "T");
    let time = plain.parse().or_else(|_| plain.parse().map(|day: NaiveDate| day.and_time(NaiveTime::MIN)));
    time.ok().filter(|time| (1..=9999).contains(&time.year())).ok_or_else(|| {
        Problem::error(format!("{} is not a time.", names::show(text))).cure("Write it like 2024-03-01 10:00:00.")
    })
}

pub fn spelled(time: NaiveDateTime) -> String {
    time.trunc_subsecs(0).to_string()
}

pub fn is_time(name: &str) -> bool {
    [JOB_LAST_SUCCESS, BATCH_LAST_SUCCESS, WINDOW_START].contains(&name)
}

/// Whether its value comes from an earlier run.
pub fn is_watermark(name: &str) -> bool {
    SAVED.iter().any(|(_, saved)| *saved == name) || (name.contains("_CUTOFF_") && name.ends_with("_START_TS"))
}

/// Whether a job has its own, where a sub-job inherits every other.
pub fn is_per_job(name: &str) -> bool {
    name == "JOB_NAME" || name.starts_with("JOB_CUTOFF_") || (name.starts_with("JOB_") && is_watermark(name))
}

/// The `JOB_` or `BATCH_` variables of a job that starts `now`. `known` gives a saved value, or one in its place.
pub fn of_scope(
    scope: &str,
    job: &str,
    now: NaiveDateTime,
    known: impl Fn(&str) -> Option<String>,
) -> IndexMap<String, String> {
    let last_name = format!("{scope}_LAST_SUCCESS_RUN_TS");
    let last = known(&last_name).and_then(|text| parse_time(&text).ok()).unwrap_or(NEVER);
    let mut values = IndexMap::from([(format!("{scope}_NAME"), job.to_owned()), (last_name, spelled(last))]);
    for (unit, cycle) in UNITS {
        values.insert(format!("{scope}_CUTOFF_{unit}_START_TS"), spelled(cycle.before(cycle.cut(last))));
        values.insert(format!("{scope}_CUTOFF_{unit}_END_TS"), spelled(cycle.cut(now)));
    }
    values
}

/// Those that only a top-level job settles. The window starts here until one has been saved.
pub fn of_batch(cycle: Cycle, now: NaiveDateTime, number: i64) -> IndexMap<String, String> {
    let values = [
        (RUN_NUMBER, number.to_string()),
        (WINDOW_START, spelled(NEVER)),
        (WINDOW_END, spelled(cycle.cut(now))),
        ("BATCH_HIGHDATE", "9999-12-31".into()),
    ];
    values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutoffs_reach_one_unit_behind_the_last_success() {
        let values =
            of_scope("JOB", "j", parse_time("2024-03-01 10:20:30.5").unwrap(), |_| Some("2024-01-07 00:59:00".into()));
        for (unit, start, end) in [
            ("HOUR", "2024-01-06 23:00:00", "2024-03-01 10:00:00"),
            ("DAY", "2024-01-06 00:00:00", "2024-03-01 00:00:00"),
            ("WEEK", "2023-12-25 00:00:00", "2024-02-26 00:00:00"),
            ("MONTH", "2023-12-01 00:00:00", "2024-03-01 00:00:00"),
            ("QUARTER", "2023-10-01 00:00:00", "2024-01-01 00:00:00"),
            ("YEAR", "2023-01-01 00:00:00", "2024-01-01 00:00:00"),
        ] {
            let value = |end| values[&format!("JOB_CUTOFF_{unit}_{end}_TS")].as_str();
            assert_eq!((value("START"), value("END")), (start, end));
        }
    }

    #[test]
    fn the_window_ends_where_the_current_period_starts() {
        let end = |cycle: &str| {
            Ok::<_, Problem>(of_batch(cycle.parse()?, parse_time("2024-05-31 10:29:59")?, 1)[WINDOW_END].clone())
        };
        assert_eq!(end("15m").unwrap(), "2024-05-31 10:15:00");
        assert_eq!(end("Quarter").unwrap(), "2024-04-01 00:00:00");
        assert!(["7m", "0m", "30s", "2d", "daily"].iter().all(|cycle| end(cycle).is_err()));
    }
}
