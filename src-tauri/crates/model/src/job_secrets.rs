//! The secrets that can be typed into a job.

use serde_json::Value;

use crate::{Job, Step, variables};

/// A value that is just another variable only passes that on. A password may well have a `$` in it.
fn is_typed(name: &str, value: &Value) -> bool {
    let is_variable = |text: &str| {
        text.strip_prefix('$').is_some_and(|rest| variables::check_name(rest.trim_matches(['{', '}'])).is_ok())
    };
    variables::is_secret(name) && value.as_str().is_some_and(|text| !is_variable(text))
}

impl Step {
    /// The names of the secret variables that it passes on with a value. An empty one stands for the one that it sets.
    fn secret_places(&self) -> Vec<String> {
        let passed = self.settings.get("variables").and_then(Value::as_object).into_iter().flatten();
        let set = self.settings.get("variable").and_then(Value::as_str).zip(self.settings.get("value"));
        let passed = passed.filter(|(name, value)| is_typed(name, value)).map(|(name, _)| name.clone());
        passed.chain(set.filter(|(name, value)| is_typed(name, value)).map(|_| String::new())).collect()
    }
}

impl Job {
    pub const HIDDEN: &str = "***";

    /// The values of its secret variables, also of those that its steps set or pass on.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let own = self.variables.iter().filter(|(name, _)| variables::is_secret(name)).map(|(_, value)| value.as_str());
        let of_steps = self.steps.iter().flat_map(|step| {
            let value = |name: String| {
                if name.is_empty() { &step.settings["value"] } else { &step.settings["variables"][name] }
            };
            step.secret_places().into_iter().filter_map(move |name| value(name).as_str())
        });
        own.chain(of_steps).filter(|value| !value.is_empty())
    }

    /// Without those, and without the paths of its webhooks.
    pub fn without_secrets(&self) -> Job {
        let mut job = Job { variables: variables::without_secrets(&self.variables), ..self.clone() };
        for step in &mut job.steps {
            for name in step.secret_places() {
                *if name.is_empty() { &mut step.settings["value"] } else { &mut step.settings["variables"][name] } =
                    Job::HIDDEN.into();
            }
        }
        let alerts = match &mut job.alerts {
            Some(Value::Array(alerts)) => &mut alerts[..],
            one => one.as_mut_slice(),
        };
        for url in alerts.iter_mut().filter_map(|alert| alert.get_mut("webhook")) {
            if let Some((scheme, host)) = url.as_str().and_then(crate::schedule::webhook_server) {
                *url = format!("{scheme}://{host}/{}", Job::HIDDEN).into();
            }
        }
        job
    }
}
