use schemars::JsonSchema;
use serde::Deserialize;

use super::sensor::{self, Observation, Polling};
use crate::step::StepType;
use crate::{Binder, Bound, Info, Logged, Scheduling};

/// Repeats a script until it prints one of the expected values.
///
/// The script's whole standard output is trimmed and compared. If the script fails, the step keeps waiting. The step
/// fails only if the script has a syntax error or calls a command that cannot be run.
#[derive(Deserialize, JsonSchema)]
pub struct ScriptWatch {
    /// An SSH connection. If not set, the script runs on this machine, in the project's folder.
    #[schemars(extend("x-widget" = "host", "x-unset" = "This machine"))]
    connection: Option<String>,
    /// The script.
    #[schemars(extend("x-widget" = "script"))]
    script: String,
    /// The program that runs the script.
    #[schemars(extend("x-widget" = "interpreter", "x-unset" = "bash -e -o pipefail"))]
    interpreter: Option<String>,
    /// The values to wait for.
    #[serde(rename = "match")]
    values: Vec<String>,
    #[serde(flatten)]
    polling: Polling,
}

impl StepType for ScriptWatch {
    const INFO: Info = super::info("SCRIPT_WATCH", "Script watch", super::SENSORS, "scan-eye");
    const KEYWORDS: &str = "wait, sensor, poll";
    const ALIASES: &[&str] = &["SCRIPTWATCH"];
    const SUBTITLE: &str = "match";
    const HAS_OUTPUT: bool = false;
    const CAN_TEST: bool = true;

    fn scheduling(self) -> Scheduling {
        self.polling.scheduling()
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let shell = binder.shell(&self.connection, &self.script, &self.interpreter);
        let (awaited, interval) = (sensor::awaited(binder, &self.values), self.polling.interval(binder));
        super::doing(move |context| {
            sensor::watch(context, interval, |context, _| {
                let variables = context.variables.all();
                let (output, exit) = shell.output_and_exit(context.scripts, &variables, Logged::Nothing)?;
                let is_broken = matches!(exit.code, 126 | 127)
                    || ["syntax error", "SyntaxError", "unexpected EOF"]
                        .iter()
                        .any(|words| exit.last_words.contains(words));
                match exit.check() {
                    Err(problem) if is_broken => Ok(Observation::Broken(problem.at("script"))),
                    ended => ended.map(|()| sensor::compare("The script", [output.as_str()].into_iter(), &awaited)),
                }
            })
        })
    }
}
