use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tutti_model::Problem;
use tutti_model::flow::Lane;

use crate::step::StepType;
use crate::{Binder, Bound, Info, Scheduling};

/// Saves values for the next run, once the whole run has succeeded.
///
/// The next run reads the values as `$JOB_HIGH_WATERMARK_VALUE` and `$JOB_LOW_WATERMARK_VALUE`. With the batch scope,
/// the names start with `BATCH` instead of `JOB`. To set the value for the first run, declare a job variable with the
/// same name.
#[derive(Deserialize, JsonSchema)]
pub struct Watermark {
    /// Whether the values belong to this job or to the whole batch.
    #[serde(default)]
    scope: Scope,
    /// The high value, usually a variable.
    #[schemars(extend("x-widget" = "value", "x-example" = "$LATEST"))]
    high: Option<String>,
    /// The low value.
    #[schemars(extend("x-widget" = "value"))]
    low: Option<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Scope {
    /// The values belong to this job.
    #[default]
    Job,
    /// The values belong to the top-level job, and all of its sub-jobs read them. They are saved when the top-level job
    /// succeeds.
    Batch,
}

impl StepType for Watermark {
    const INFO: Info = super::info("WATERMARK", "Watermark", super::CONTROL, "bookmark");
    const KEYWORDS: &str = "incremental, checkpoint, high water mark";
    const SUBTITLE: &str = "high";
    const HAS_OUTPUT: bool = false;

    fn scheduling(self) -> Scheduling {
        Scheduling { lane: Lane::Instant, ..Scheduling::default() }
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let scope = if matches!(self.scope, Scope::Job) { "JOB" } else { "BATCH" };
        let given = [("high", &self.high), ("low", &self.low)];
        if given.iter().all(|(_, text)| text.as_deref().is_none_or(str::is_empty)) {
            binder.report("high", Problem::error("There is no value to save.").cure("Give high, low or both."));
        }
        let values: Vec<_> =
            given.into_iter().filter_map(|(end, text)| Some((end, binder.optional_text(end, text)?))).collect();
        super::doing(move |context| {
            for (end, value) in values {
                if value.trim().is_empty() {
                    let problem = Problem::error("The value is empty, and would replace the saved watermark.");
                    return Err(problem.cure("In the step where the variable is set, fall back on the saved value, for example with default.").at(end));
                }
                context.variables.set_watermark(&format!("{scope}_{}_WATERMARK_VALUE", end.to_uppercase()), value);
            }
            Ok(())
        })
    }
}
