use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::flow::{Gate, Lane};

use crate::step::StepType;
use crate::{Binder, Bound, Info, Scheduling};

/// Takes one path if everything before it has succeeded, and another if anything has failed.
///
/// The other path is skipped. If the failure path succeeds, the run ends as recovered and sends the failure alert. No
/// watermark from before the Switch is saved, and the load window stays where it was.
#[derive(Deserialize, JsonSchema)]
pub struct Switch {
    /// The steps after it that run on success. One that is in neither list counts as here.
    #[serde(default)]
    #[schemars(extend("x-widget" = "follower", "x-path" = "success"))]
    on_success: Vec<String>,
    /// The steps after it that run on failure.
    #[serde(default)]
    #[schemars(extend("x-widget" = "follower", "x-path" = "failure"))]
    on_failure: Vec<String>,
    /// Fail the run after the failure path, as where that only tells someone.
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
