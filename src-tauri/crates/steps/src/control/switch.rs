use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::flow::{Gate, Lane};

use crate::step::StepType;
use crate::{Binder, Bound, Info, Scheduling};

/// Runs one path if all upstream steps succeeded, and another path if any failed.
///
/// The steps on the other path are skipped. If the failure path succeeds, the run ends as recovered and sends the
/// failure alert. In a recovered run, watermarks set upstream of the Switch are not saved and the load window does not
/// advance.
#[derive(Deserialize, JsonSchema)]
pub struct Switch {
    /// The next steps that run on success. A next step that is in neither list also runs on this path.
    #[serde(default)]
    #[schemars(extend("x-widget" = "follower", "x-path" = "success"))]
    on_success: Vec<String>,
    /// The next steps that run on failure.
    #[serde(default)]
    #[schemars(extend("x-widget" = "follower", "x-path" = "failure"))]
    on_failure: Vec<String>,
    /// Fail the run even if the failure path succeeds. Use this when that path only sends a notification.
    #[serde(default)]
    #[schemars(title = "Fail the run")]
    fail_run: bool,
}

impl StepType for Switch {
    const INFO: Info = super::info("SWITCH", "Switch", super::CONTROL, "split");
    const KEYWORDS: &str = "on failure, error handling, try, catch";
    const SUBTITLE: &str = "";
    const HAS_OUTPUT: bool = false;

    fn scheduling(self) -> Scheduling {
        let Switch { on_success, on_failure, fail_run: fails_run } = self;
        Scheduling {
            gate: Gate::Switch,
            lane: Lane::Instant,
            on_success,
            on_failure,
            fails_run,
            ..Scheduling::default()
        }
    }

    fn bind(self, _binder: &mut Binder) -> Bound {
        super::doing(|_| Ok(()))
    }
}
