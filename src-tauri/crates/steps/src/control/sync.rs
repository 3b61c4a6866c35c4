use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::flow::{Gate, Lane};

use crate::step::StepType;
use crate::{Binder, Bound, Info, Scheduling};

/// Waits for all the steps that lead to it, and does no work itself.
///
/// It runs if at least one of those steps ran and none failed, so it can rejoin the paths of a Switch.
#[derive(Deserialize, JsonSchema)]
pub struct SyncStep {
    /// Continue even if an earlier step failed. The run still ends as failed.
    #[serde(default)]
    permissive: bool,
}

impl StepType for SyncStep {
    const INFO: Info = super::info("SYNC", "Sync", super::CONTROL, "merge");
    const KEYWORDS: &str = "wait, barrier, gather";
    const SUBTITLE: &str = "";
    const HAS_OUTPUT: bool = false;

    fn scheduling(self) -> Scheduling {
        let gate = if self.permissive { Gate::Permissive } else { Gate::Any };
        Scheduling { gate, lane: Lane::Instant, ..Scheduling::default() }
    }

    fn bind(self, _binder: &mut Binder) -> Bound {
        super::doing(|_| Ok(()))
    }
}
