use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tutti_model::quality::{CATALOG, Finding, Light};
use tutti_model::{Problem, names};
use tutti_sql::Relation;

use crate::control::Sql;
use crate::step::StepType;
use crate::{Binder, Bound, Done, ExecutionMode, Info, Scheduling, StepContext};

/// Compares an actual value with an expected value, and fails if they differ by more than a tolerance.
///
/// Each of the two queries returns one row, and the rows are compared column by column. The test also misses if a query
/// returns no row, NULL or NaN. Every result is recorded. See [Data quality](quality.md).
#[derive(Deserialize, JsonSchema)]
pub struct ControlTest {
    /// Tests, or groups of tests, from the project's catalog.
    #[serde(default)]
    #[schemars(extend("x-widget" = "control_test"))]
    tests: Vec<String>,
    #[serde(flatten)]
    own: Test,
}

/// A test in the catalog.
#[derive(Deserialize, JsonSchema)]
pub struct Listed {
    /// The test's group. The tests of a group share one status light.
    #[serde(rename = "group")]
    _group: Option<String>,
    /// What the test checks.
    #[serde(rename = "description")]
    _description: Option<String>,
    #[serde(flatten)]
    test: Test,
}

#[derive(Deserialize, JsonSchema)]
struct Test {
    /// The query that returns the expected value.
    expected: Option<Query>,
    /// The query that returns the value to check.
    actual: Option<Query>,
    /// The allowed difference: an amount such as 5, or a percentage of the expected value such as 1%.
    #[schemars(extend("x-unset" = "0"))]
    tolerance: Option<String>,
    /// The direction in which a difference counts as a miss.
    #[serde(default)]
    bound: Side,
    /// Record the value without testing it.
    #[serde(default)]
    measure: bool,
    /// What happens when the test misses.
    #[serde(default)]
    on_miss: OnMiss,
}

#[derive(Deserialize, JsonSchema)]
struct Query {
    /// The connection, if it is not the job's.
    #[schemars(extend("x-widget" = "connection", "x-unset" = "The job's"))]
    connection: Option<String>,
    /// A query that returns one row, in the database's own SQL.
    #[schemars(title = "SQL", extend("x-widget" = "statements"))]
    sql: String,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Side {
    /// The test misses if the value is too low or too high.
    #[default]
    Both,
    /// The test misses only if the value is too low.
    Lower,
    /// The test misses only if the value is too high.
    Upper,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OnMiss {
    /// The step fails.
    #[default]
    Fail,
    /// A warning is logged, and the job continues.
    Warn,
}

/// A plain decimal as whole units, and its places.
fn exact(text: &str) -> Option<(i128, u32)> {
    let (whole, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
    let fraction = fraction.trim_end_matches('0');
    Some((format!("{whole}{fraction}").parse().ok()?, fraction.len() as u32))
}

struct Comparison {
    name: String,
    subject: &'static str,
    expected: Option<Sql>,
    actual: Sql,
    tolerance: String,
    test: Test,
}

impl Comparison {
    fn bind(binder: &mut Binder, name: String, subject: &'static str, test: Test) -> Option<Comparison> {
        let mut query = |setting: &str, given: &Option<Query>, is_needed: bool| {
            let mut bound = None;
            match given {
                Some(given) => {
                    binder.under(setting, |binder| bound = binder.typed_query(&given.connection, &given.sql))
                }
                None if is_needed => binder.report(
                    setting,
                    Problem::error(format!("There is no {setting} query."))
                        .cure("Give its SQL, or choose tests from the catalog."),
                ),
                None => {}
            }
            bound
        };
        let (expected, actual) =
            (query("expected", &test.expected, !test.measure), query("actual", &test.actual, true));
        let tolerance = binder.optional_text("tolerance", &test.tolerance).unwrap_or("0".into()).trim().to_owned();
        if exact(tolerance.trim_end_matches('%')).is_none_or(|(units, _)| units < 0) {
            binder.report(
                "tolerance",
                Problem::error(format!("{} is not a tolerance.", names::show(&tolerance)))
                    .cure("Write it like 5 or 1%."),
            );
        }
        Some(Comparison { name, subject, expected, actual: actual?, tolerance, test })
    }

    /// On which side of the tolerance the value lies. Numbers keep every digit where they can.
    fn compare(&self, expected: &str, actual: &str) -> Ordering {
        let (amount, is_share) = (self.tolerance.trim_end_matches('%'), self.tolerance.ends_with('%'));
        let exactly = || {
            let (expected, actual, amount) = (exact(expected)?, exact(actual)?, exact(amount)?);
            let room = if is_share {
                (amount.0.checked_mul(expected.0.checked_abs()?)?, amount.1 + expected.1 + 2)
            } else {
                amount
            };
            let units = |(units, places): (i128, u32)| {
                units.checked_mul(10_i128.checked_pow(expected.1.max(actual.1).max(room.1) - places)?)
            };
            let gap = units(actual)?.checked_sub(units(expected)?)?;
            Some(if gap.checked_abs()? <= units(room)? { Ordering::Equal } else { gap.cmp(&0) })
        };
        let roughly = || {
            let [expected, actual, amount] = [expected, actual, amount].map(|text| text.trim().parse::<f64>().ok());
            let room = if is_share { amount? * expected?.abs() / 100.0 } else { amount? };
            Some(if (actual? - expected?).abs() <= room { Ordering::Equal } else { actual?.total_cmp(&expected?) })
        };
        exactly().or_else(roughly).unwrap_or_else(|| actual.cmp(expected))
    }

    fn holds(&self, expected: &Option<String>, actual: &Option<String>) -> bool {
        let Some((expected, actual)) = expected.as_ref().zip(actual.as_ref()) else { return false };
        // No database spells a number with a zero in front, so that is a code.
        let is_code = |text: &str| {
            text.starts_with('0')
                && text[1..].starts_with(|next: char| next.is_ascii_digit())
                && text.parse::<f64>().is_ok()
        };
        if is_code(expected) || is_code(actual) {
            return expected == actual;
        }
        let [wanted, found] = [expected, actual].map(|text| text.trim().parse::<f64>().ok());
        // NaN and a word are neither below a number nor above it.
        if wanted.is_some() != found.is_some() || wanted.into_iter().chain(found).any(f64::is_nan) {
            return false;
        }
        matches!(
            (self.compare(expected, actual), self.test.bound),
            (Ordering::Equal, _) | (Ordering::Greater, Side::Lower) | (Ordering::Less, Side::Upper)
        )
    }

    fn run(&self, context: &StepContext) -> (Finding, Option<Problem>) {
        let row = |which: &str, query: &Sql| match query.rows(context, 1)? {
            found if found.more => Err(Problem::error(format!("The {which} query gives several rows."))
                .cure("Change the query so that it gives one row.")),
            found => Ok(found.rows.concat()),
        };
        let (expected, actual) = (
            self.expected.as_ref().map_or(Ok(Vec::new()), |query| row("expected", query)),
            row("actual", &self.actual),
        );
        let mut error = expected.as_ref().err().or(actual.as_ref().err()).cloned();
        let (expected, actual) = (expected.unwrap_or_default(), actual.unwrap_or_default());
        if !self.test.measure && !expected.is_empty() && !actual.is_empty() && expected.len() != actual.len() {
            let cause =
                format!("The expected query has {} columns, and the actual one {}.", expected.len(), actual.len());
            error = Some(Problem::error(cause).cure("Give both the same columns, in the same order."));
        }
        let missed = expected.iter().zip(&actual).position(|(expected, actual)| !self.holds(expected, actual));
        let misses = !self.test.measure && (missed.is_some() || expected.is_empty() || actual.is_empty());
        let miss = misses.then(|| {
            let shown = |row: &[Option<String>]| match row.get(missed.unwrap_or(0)).and_then(Option::as_deref) {
                Some(number) if number.parse::<f64>().is_ok() => number.to_owned(),
                text => text.map_or("nothing".into(), tutti_model::names::show),
            };
            let place = missed
                .filter(|_| actual.len() > 1)
                .map(|index| format!(" in column {}", index + 1))
                .unwrap_or_default();
            Problem::error(format!(
                "Expected {}{place} within {}, and got {}.",
                shown(&expected),
                self.tolerance,
                shown(&actual)
            ))
            .cure(if shown(&actual).parse::<f64>().is_ok() {
                "Look at the rows, or raise the tolerance."
            } else {
                "Look at the test's queries."
            })
        });
        let [expected, actual] = [expected, actual].map(|row| match row.len() {
            0 | 1 => row.into_iter().flatten().next(),
            _ => Some(Vec::from_iter(row.iter().map(|cell| cell.as_deref().unwrap_or("NULL"))).join(", ")),
        });
        let light = if error.is_some() || (misses && self.test.on_miss == OnMiss::Fail) {
            Light::Red
        } else if misses {
            Light::Amber
        } else {
            Light::Green
        };
        let problem = error.or(miss);
        (
            Finding::Control { light, expected, actual, miss: problem.as_ref().map(|problem| problem.cause.clone()) },
            problem.filter(|_| light == Light::Red),
        )
    }
}

impl StepType for ControlTest {
    const INFO: Info = super::info("CONTROL_TEST", "Control test", "scale", (0, 0));
    const KEYWORDS: &str = "validate, assert, check, reconcile, expectation, quality";
    const ALIASES: &[&str] = &["CONTROLTEST"];
    const SUBTITLE: &str = "tests";
    const HAS_OUTPUT: bool = false;
    const CAN_TEST: bool = true;

    fn scheduling(self) -> Scheduling {
        Scheduling::default()
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let (catalog, mut comparisons) = (binder.catalog.catalogs().control_tests.clone(), Vec::new());
        let in_group = |group: &String| {
            Vec::from_iter(
                catalog
                    .iter()
                    .filter(|(_, test)| test.get("group").is_some_and(|own| own == group))
                    .map(|(name, _)| name.clone()),
            )
        };
        let named = self.tests.iter().flat_map(|name| {
            Some(in_group(name))
                .filter(|names| !names.is_empty() && !catalog.contains_key(name))
                .unwrap_or(vec![name.clone()])
        });
        for name in named.collect::<indexmap::IndexSet<_>>() {
            let Some((name, Listed { test, .. })) = binder.listed("tests", &catalog, &name) else { continue };
            let earlier = binder.problems.len();
            comparisons.extend(Comparison::bind(binder, name.clone(), CATALOG, test));
            for problem in &mut binder.problems[earlier..] {
                (problem.cause, problem.setting) = (format!("Test {name}: {}", problem.cause), Some("tests".into()));
                problem.unmark();
            }
        }
        if self.tests.is_empty() || self.own.expected.is_some() || self.own.actual.is_some() {
            comparisons.extend(Comparison::bind(binder, binder.step.to_owned(), "", self.own));
        }
        Bound::effect(Relation::nothing(), move |context| {
            let mut failures = Vec::new();
            for comparison in &comparisons {
                let (finding, failure) = comparison.run(context);
                if let (Finding::Control { miss, actual, .. }, false) = (&finding, context.mode == ExecutionMode::Print)
                {
                    let said = format!(
                        "{}: {}",
                        comparison.name,
                        miss.clone().unwrap_or(format!("It is {}.", actual.as_deref().unwrap_or("nothing")))
                    );
                    if miss.is_some() && failure.is_none() {
                        context.log.warn(said)
                    } else {
                        context.log.info(said)
                    }
                    context.findings.record(comparison.subject, vec![(comparison.name.clone(), finding)])?;
                    failures.extend(failure.map(|failure| failure.about(format_args!("Test {}", comparison.name))));
                }
            }
            let causes: Vec<&str> = failures.iter().map(|failure| failure.cause.as_str()).collect();
            match failures.first().cloned() {
                Some(mut failure) => {
                    failure.cause = causes.join(" ");
                    Err(failure.outside())
                }
                None => Ok(Done { rows: 0, output: Relation::nothing() }),
            }
        })
    }
}
