//! When an engine starts a job, and whom it tells.

use std::time::Duration;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use croner::Cron;
use croner::parser::{CronParser, Seconds};
use serde_json::{Value, json};

use crate::yaml::Fields;
use crate::{Problem, duration, names};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AfterFailure {
    Restart,
    Resume,
    Hold,
}

#[derive(Clone, Debug)]
pub struct Schedule {
    cron: Cron,
    pub time_zone: Tz,
    pub paused: bool,
    /// One run makes up for the times at which the engine was down.
    pub makes_up: bool,
    /// A time at which the job is still running waits for it.
    pub waits: bool,
    pub after_failure: AfterFailure,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occasion {
    Failure,
    Success,
    Recovery,
    Slow,
    Missed,
}

const OCCASIONS: [(&str, Occasion); 5] = [
    ("failure", Occasion::Failure),
    ("success", Occasion::Success),
    ("recovery", Occasion::Recovery),
    ("slow", Occasion::Slow),
    ("missed", Occasion::Missed),
];

#[derive(Clone, Debug)]
pub struct Alert {
    pub when: Vec<Occasion>,
    pub longer_than: Option<Duration>,
    pub mail: Vec<String>,
    /// It may read the environment.
    pub webhook: Option<String>,
}

fn chosen<T: Copy>(given: &str, choices: &[(&str, T)]) -> Result<T, Problem> {
    let unknown = || {
        Problem::error(format!("{} is not one of the choices.", names::show(given))).cure(names::suggest(
            given,
            choices.iter().map(|choice| choice.0),
            "choices",
        ))
    };
    choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(given)).map(|choice| choice.1).ok_or_else(unknown)
}

/// The first choice is the usual one.
fn choice<T: Copy>(fields: &mut Fields, key: &str, choices: &[(&str, T)]) -> Result<T, Problem> {
    fields.text(key).map_or(Ok(choices[0].1), |given| chosen(&given, choices).map_err(|problem| problem.about(key)))
}

fn finish(fields: Fields, known: &[&str]) -> Result<(), Problem> {
    fields.finish(known).into_iter().next().map_or(Ok(()), Err)
}

/// A webhook's scheme and its host. The rest of its URL may be a secret.
pub fn webhook_server(url: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = url.split_once("://")?;
    Some((scheme, rest.split(['/', '?']).next()?.rsplit('@').next()?))
}

impl Occasion {
    pub fn name(self) -> &'static str {
        OCCASIONS[self as usize].0
    }
}

impl Schedule {
    /// A cron expression alone is in UTC.
    pub fn parse(value: &Value) -> Result<Schedule, Problem> {
        let mut fields =
            Fields::new(if value.is_string() { json!({"cron": value}) } else { value.clone() }, "A schedule")?;
        let (cron, zone) = (
            fields.text("cron").unwrap_or_default(),
            fields.text("time_zone").or(fields.text("timezone")).unwrap_or("UTC".into()),
        );
        let unreadable = |why: String| {
            Problem::error(format!("{} is no cron expression: {why}.", names::show(&cron)))
                .cure("Write minute, hour, day, month and weekday, like 30 2 * * MON-FRI.")
        };
        let zones = || chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name());
        let schedule = Schedule {
            cron: CronParser::builder()
                .seconds(Seconds::Optional)
                .build()
                .parse(&cron)
                .map_err(|error| unreadable(error.to_string().trim_end_matches('.').into()))?,
            time_zone: zone.parse().map_err(|_| {
                let cure = names::nearest(&zone, zones())
                    .map_or("Write it like Europe/Paris.".into(), |nearest| format!("Did you mean {nearest}?"));
                Problem::error(format!("There is no time zone {}.", names::show(&zone))).cure(cure)
            })?,
            paused: fields.flag("paused"),
            makes_up: choice(&mut fields, "missed", &[("run_once", true), ("skip", false)])?,
            waits: choice(&mut fields, "overlap", &[("skip", false), ("wait", true)])?,
            after_failure: choice(
                &mut fields,
                "after_failure",
                &[("restart", AfterFailure::Restart), ("resume", AfterFailure::Resume), ("hold", AfterFailure::Hold)],
            )?,
        };
        finish(fields, &["cron", "time_zone", "paused", "missed", "overlap", "after_failure"])?;
        schedule.next(DateTime::UNIX_EPOCH).map(|_| schedule).ok_or_else(|| unreadable("that time never comes".into()))
    }

    /// The first time after this one.
    pub fn next(&self, after: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let after = DateTime::from_timestamp(after.timestamp(), 0)?;
        // In the hour that comes twice, a fixed time is found again at its first coming.
        self.cron
            .iter_after(after.with_timezone(&self.time_zone))
            .map(|time| time.to_utc())
            .take(10_000)
            .find(|time| *time > after)
    }

    pub fn describe(&self) -> String {
        format!("{} ({})", self.cron.describe().trim_end_matches('.'), self.time_zone)
    }
}

impl Alert {
    /// Each by itself, so that one which is unfinished silences no other. One alone counts as a list.
    pub fn parse_all(value: &Value) -> impl Iterator<Item = Result<Alert, Problem>> {
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(Alert::parse)
    }

    pub fn parse(value: &Value) -> Result<Alert, Problem> {
        let mut fields = Fields::new(value.clone(), "An alert")?;
        let mut alert = Alert {
            when: [fields.texts("when"), fields.texts("on")]
                .concat()
                .iter()
                .map(|given| chosen(given, &OCCASIONS))
                .collect::<Result<_, _>>()?,
            longer_than: fields.text("longer_than").as_deref().map(duration::parse).transpose()?,
            mail: fields.texts("mail"),
            webhook: fields.text("webhook").filter(|url| !url.trim().is_empty()),
        };
        finish(fields, &["when", "longer_than", "mail", "webhook"])?;
        if alert.when.is_empty() {
            alert.when = vec![Occasion::Failure, Occasion::Recovery, Occasion::Slow, Occasion::Missed];
        } else if alert.when.contains(&Occasion::Slow) && alert.longer_than.is_none() {
            return Err(Problem::error("An alert of a slow run needs longer_than.").cure("Write it like 30m."));
        }
        let is_address = |text: &&String| {
            text.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty())
                && !text.contains(|letter: char| letter.is_whitespace() || ",;<>".contains(letter))
        };
        match (alert.mail.iter().find(|text| !is_address(text)), &alert.webhook) {
            (Some(wrong), _) => Err(Problem::error(format!("{} is no mail address.", names::show(wrong)))
                .cure("List each address by itself.")),
            (_, None) if alert.mail.is_empty() => {
                Err(Problem::error("An alert goes nowhere.").cure("Give mail or webhook."))
            }
            (_, Some(url)) if !["http://", "https://", "${env:"].iter().any(|start| url.starts_with(start)) => {
                Err(Problem::error("The webhook is not a URL.")
                    .cure("Write https://…, or ${env:NAME} if it holds a secret."))
            }
            _ => Ok(alert),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(cron: &str, from: &str) -> Vec<String> {
        let schedule = Schedule::parse(&json!({"cron": cron, "time_zone": "Europe/Paris"})).unwrap();
        std::iter::successors(from.parse().ok(), |time| schedule.next(*time))
            .skip(1)
            .take(3)
            .map(|time| time.format("%d %H:%M").to_string())
            .collect()
    }

    #[test]
    fn a_fixed_time_comes_once_when_the_clocks_change() {
        assert_eq!(times("30 2 * * *", "2031-03-29T00:00:00Z"), ["29 01:30", "30 01:00", "31 00:30"]);
        assert_eq!(times("30 2 * * *", "2031-10-25T00:00:00Z"), ["25 00:30", "26 00:30", "27 01:30"]);
        assert_eq!(times("30 2 * * *", "2031-10-26T01:10:00Z")[0], "27 01:30");
        assert_eq!(times("30 * * * *", "2031-10-26T00:00:00Z"), ["26 00:30", "26 01:30", "26 02:30"]);
    }
}
