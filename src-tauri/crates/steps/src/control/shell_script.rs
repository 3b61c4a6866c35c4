use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tutti_model::flow::Lane;
use tutti_model::{Problem, names};

use crate::step::StepType;
use crate::{Binder, Bound, Info, Logged, Scheduling};

/// Runs a script, on this machine or over SSH.
///
/// The script gets the job's variables as environment variables, and its output goes to the run's log. If the run is
/// cancelled, the step times out or Tutti is killed, the script's child processes are ended too.
#[derive(Deserialize, JsonSchema)]
pub struct ShellScript {
    /// An SSH connection. If not set, the script runs on this machine, in the project's folder.
    #[schemars(extend("x-widget" = "host", "x-unset" = "This machine"))]
    connection: Option<String>,
    /// The script.
    #[schemars(extend("x-widget" = "script"))]
    script: String,
    /// The program that runs the script, with any options. The default is bash with -e -o pipefail, so the script stops
    /// at the first command that fails.
    #[schemars(extend("x-widget" = "interpreter", "x-unset" = "bash -e -o pipefail"))]
    interpreter: Option<String>,
    /// How Tutti decides whether the script succeeded.
    #[serde(default)]
    success: Success,
    /// The text to look for, on standard output and standard error.
    #[schemars(extend("x-when" = {"success": ["contains", "lacks"]}))]
    text: Option<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Success {
    /// The script succeeds if its exit code is 0.
    #[default]
    ExitCode,
    /// The script succeeds if its output contains the text, whatever its exit code.
    #[schemars(title = "Output contains")]
    Contains,
    /// The script succeeds if its output does not contain the text, whatever its exit code.
    #[schemars(title = "Output lacks")]
    Lacks,
}

impl StepType for ShellScript {
    const INFO: Info = super::info("SHELL_SCRIPT", "Shell script", super::SCRIPTS, "square-terminal");
    const KEYWORDS: &str = "bash, python, command, ssh";
    const ALIASES: &[&str] = &["SSH"];
    const SUBTITLE: &str = "script";
    const HAS_OUTPUT: bool = false;
    const CAN_TEST: bool = true;

    fn scheduling(self) -> Scheduling {
        Scheduling {
            lane: Lane::Script,
            runs_scripts: true,
            changes: Vec::from_iter(self.connection),
            ..Scheduling::default()
        }
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        // Where the output decides, a script that ended early would lack the very text that tells of its failure.
        let interpreter = self.interpreter.clone().or((self.success != Success::ExitCode).then(|| "bash".into()));
        let shell = binder.shell(&self.connection, &self.script, &interpreter);
        let sought = binder.optional_text("text", &self.text).filter(|_| self.success != Success::ExitCode);
        if self.success != Success::ExitCode && self.text.as_deref().is_none_or(str::is_empty) {
            binder.report(
                "text",
                Problem::error("There is no text to look for.")
                    .cure("Give the text, or decide success by the exit code."),
            );
        }
        super::doing(move |context| {
            if shell.is_left_out(context) {
                return Ok(());
            }
            // The text may straddle two pieces of output.
            let (mut is_found, mut carried) = (false, [String::new(), String::new()]);
            let mut search = |text: &str, is_error: bool| {
                if let Some(sought) = sought.as_deref().filter(|_| !is_found) {
                    let seen = &mut carried[usize::from(is_error)];
                    seen.push_str(text);
                    is_found = seen.contains(sought);
                    seen.drain(..seen.floor_char_boundary(seen.len().saturating_sub(sought.len())));
                }
                Ok(())
            };
            let exit = context
                .scripts
                .shell(&shell, &context.variables.all(), Logged::Everything, &mut search)
                .map_err(|problem| problem.at("script"))?;
            let shown = names::show(sought.as_deref().unwrap_or_default());
            match self.success {
                Success::ExitCode => exit.check(),
                Success::Contains if !is_found => Err(exit.problem(format!("The script's output lacks {shown}."))),
                Success::Lacks if is_found => Err(exit.problem(format!("The script's output has {shown}."))),
                _ => Ok(()),
            }
            .map_err(|problem| problem.at("script"))
        })
    }
}
