//! What the three sensors share: looking again and again.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tutti_model::flow::Lane;
use tutti_model::{Problem, duration, names};

use crate::{Binder, ExecutionMode, Scheduling, StepContext};

/// A shorter interval would only keep a core and a server busy.
const SHORTEST: Duration = Duration::from_millis(10);

/// A look may also fail on a lock or a deadlock, so it is tried this often, with this pause at most.
const BROKEN_LOOKS: (u32, Duration) = (3, Duration::from_secs(1));

#[derive(Deserialize, JsonSchema)]
pub struct Polling {
    /// The pause between two checks.
    #[serde(default = "usual_interval")]
    interval: String,
    /// What happens when the step's `timeout` has passed. Without a timeout, the step waits forever.
    #[serde(default)]
    #[schemars(extend("x-timeout" = true))]
    on_timeout: OnTimeout,
}

fn usual_interval() -> String {
    "30s".into()
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OnTimeout {
    /// The step fails.
    #[default]
    Fail,
    /// The step succeeds, and the job continues.
    Succeed,
}

/// What one look has found, in words.
pub enum Observation {
    There(String),
    NotYet(String),
    /// It may be there, and is worth another look after this long.
    Soon(String, Duration),
    /// The look itself is at fault, so waiting will not help.
    Broken(Problem),
}

impl Polling {
    pub fn scheduling(&self) -> Scheduling {
        Scheduling {
            lane: Lane::Waiting,
            succeeds_on_timeout: self.on_timeout == OnTimeout::Succeed,
            ..Scheduling::default()
        }
    }

    pub fn interval(&self, binder: &mut Binder) -> Duration {
        let text = binder.text("interval", &self.interval).unwrap_or_else(usual_interval);
        binder.ok("interval", duration::parse(&text)).unwrap_or_default().max(SHORTEST)
    }
}

/// A look that fails means "not yet", unless it is broken. Each new finding is logged once. `look` hears how long it has been waited.
pub fn watch(
    context: &StepContext,
    interval: Duration,
    mut look: impl FnMut(&StepContext, Duration) -> Result<Observation, Problem>,
) -> Result<(), Problem> {
    if matches!(context.mode, ExecutionMode::Preview | ExecutionMode::Print) {
        context.log.remark("The job waits here.");
        return Ok(());
    }
    let (mut last, mut waited, mut broken) = (String::new(), Duration::ZERO, 0);
    loop {
        let sight = look(context, waited);
        // Also where a cancel has ended the look.
        let goes_on = context.subtasks.pause(Duration::ZERO);
        broken = if matches!(sight, Ok(Observation::Broken(_))) { broken + 1 } else { 0 };
        let (found, pause) = match sight {
            Ok(Observation::Broken(_)) if goes_on.is_err() => (last.clone(), interval),
            Ok(Observation::Broken(problem)) if broken == BROKEN_LOOKS.0 || goes_on == Ok(false) => {
                return Err(problem);
            }
            Ok(Observation::Broken(problem)) => (problem.cause.clone(), interval.min(BROKEN_LOOKS.1)),
            Ok(Observation::There(found)) => break context.log.info(found),
            Ok(Observation::NotYet(found)) => (found, interval),
            Ok(Observation::Soon(found, pause)) => (found, pause.min(interval)),
            Err(_) if goes_on.is_err() => (last.clone(), interval),
            Err(problem) if goes_on == Ok(false) => return Err(problem),
            Err(problem) => (
                [Some(problem.cause.clone()), problem.cure.clone()].into_iter().flatten().collect::<Vec<_>>().join(" "),
                interval,
            ),
        };
        if found != last {
            context.log.info(format!("Not yet. {found}"));
            context.log.show_progress(found.clone(), None);
        }
        let last_sight =
            |stop: Problem| if found.is_empty() { stop } else { stop.cure(format!("At the last look: {found}")) };
        if !context.subtasks.pause(pause).map_err(last_sight)? {
            break;
        }
        (last, waited) = (found, waited + pause);
    }
    Ok(())
}

/// The values to wait for, trimmed.
pub fn awaited(binder: &mut Binder, values: &[String]) -> Vec<String> {
    values.iter().map(|value| binder.text("match", value).unwrap_or_default().trim().to_owned()).collect()
}

/// `source` is what has given the values, such as "The query".
pub fn compare<'v>(source: &str, mut values: impl Iterator<Item = &'v str> + Clone, awaited: &[String]) -> Observation {
    let first = values.clone().next().map_or("no value".into(), |first| names::show(first.trim()));
    match values.find(|value| awaited.iter().any(|awaited| awaited == value.trim())) {
        Some(found) => Observation::There(format!("{source} gives {}.", names::show(found.trim()))),
        None => Observation::NotYet(format!("{source} gives {first}.")),
    }
}
