use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tutti_model::flow::Lane;
use tutti_model::{Problem, Variables, duration};

use crate::step::StepType;
use crate::{Binder, Bound, ExecutionMode, Info, JobCall, Scheduling, StepContext};

/// Runs another job: once, until it succeeds, or in a loop.
///
/// The sub-job inherits this job's variables and keeps its own watermarks. A sub-job can run further jobs, but not in a
/// cycle. A retry or a resume continues inside the sub-job.
#[derive(Deserialize, JsonSchema)]
pub struct JobStep {
    /// The stored job to run.
    #[schemars(extend("x-widget" = "job"))]
    job: String,
    /// How often the sub-job runs.
    #[serde(default)]
    action: Action,
    /// The outcome after which the sub-job is no longer restarted.
    #[serde(default)]
    #[schemars(extend("x-when" = {"action": ["RESTART"]}))]
    until: Until,
    /// The maximum number of runs.
    #[serde(default = "usual_runs")]
    #[schemars(extend("x-when" = {"action": ["RESTART", "RUN_LIMIT_LOOP"]}))]
    max_runs: u32,
    /// The pause between two runs. By default there is no pause, or 1s in an endless loop.
    #[schemars(extend("x-when" = {"action": ["RESTART", "RUN_LIMIT_LOOP", "RUN_FOREVER"]}, "x-unset" = "None, or 1s in an endless loop"))]
    sleep: Option<String>,
    /// Restart from the failed steps instead of from the beginning, so that nothing is written twice.
    #[serde(default)]
    #[schemars(extend("x-when" = {"action": ["RESTART"]}))]
    resume: bool,
    #[serde(flatten)]
    passed: Passed,
}

fn usual_runs() -> u32 {
    3
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Action {
    /// Run the sub-job once.
    #[default]
    #[schemars(title = "Run once")]
    DoNothing,
    /// Restart the sub-job until it has the outcome set in `until`.
    #[schemars(title = "Restart")]
    Restart,
    /// Run the sub-job `max_runs` times. If a run fails, the loop continues and the step fails at the end.
    #[schemars(title = "Loop")]
    RunLimitLoop,
    /// Repeat the sub-job until this run is stopped, even if a round fails.
    #[schemars(title = "Loop for ever")]
    RunForever,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Until {
    /// The job has succeeded.
    #[default]
    Succeeded,
    /// The job has failed.
    Failed,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Passed {
    /// Variables for the sub-job. They override its own variables and inherited variables.
    #[serde(default)]
    variables: IndexMap<String, String>,
    /// An instance name. Each instance has its own watermarks, so several instances of one job can run at the same
    /// time.
    #[schemars(extend("x-widget" = "value"))]
    instance: Option<String>,
}

impl Passed {
    /// Each problem names its setting.
    pub fn call(&self, job: &str, variables: &Variables) -> Result<JobCall, Problem> {
        let expand = |setting: &str, text: &str| variables.expand_plain(text).map_err(|problem| problem.at(setting));
        let pass = |(name, value): (&String, &String)| {
            tutti_model::variables::check_name(super::bare(name)).map_err(|problem| problem.at("variables"))?;
            Ok((super::bare(name).to_owned(), expand("variables", value)?))
        };
        Ok(JobCall {
            job: expand("job", job)?,
            instance: self
                .instance
                .as_ref()
                .map(|name| expand("instance", name))
                .transpose()?
                .filter(|name| !name.is_empty()),
            variables: self.variables.iter().map(pass).collect::<Result<_, Problem>>()?,
            reloads: true,
        })
    }
}

impl StepType for JobStep {
    const INFO: Info = super::info("JOB", "Job", super::CONTROL, "workflow");
    const KEYWORDS: &str = "sub-job, call, run, orchestrate, batch";
    const ALIASES: &[&str] = &["JOBSTEP"];
    const SUBTITLE: &str = "job";
    const HAS_OUTPUT: bool = false;
    const IS_INCREMENTAL: bool = true;

    fn scheduling(self) -> Scheduling {
        Scheduling {
            lane: if self.action == Action::RunForever { Lane::Waiting } else { Lane::Script },
            runs_scripts: true,
            has_pieces: true,
            ..Scheduling::default()
        }
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let sleep =
            binder.optional_text("sleep", &self.sleep).and_then(|text| binder.ok("sleep", duration::parse(&text)));
        let sleep = sleep.unwrap_or(Duration::from_secs((self.action == Action::RunForever).into()));
        if self.max_runs == 0 {
            binder.report("max_runs", Problem::error("There must be at least one run."));
        }
        let Some(call) = binder.ok("job", self.passed.call(&self.job, binder.variables)) else {
            return Bound::unknown();
        };
        super::doing(move |context| match self.action {
            _ if context.mode != ExecutionMode::Run => {
                context.log.remark(&format!("The job {} runs.", call.job));
                Ok(())
            }
            Action::DoNothing => context.scripts.run_job(&call)?,
            Action::Restart => self.restart(context, &call, sleep),
            Action::RunLimitLoop => repeat(context, call, Some(self.max_runs.into()), sleep),
            Action::RunForever => repeat(context, call, None, sleep),
        })
    }
}

impl JobStep {
    fn restart(&self, context: &StepContext, call: &JobCall, sleep: Duration) -> Result<(), Problem> {
        for run in 1.. {
            context.log.show_progress(format!("Run {run} of up to {}", self.max_runs), None);
            let outcome = context.scripts.run_job(call)?;
            match &outcome {
                _ if outcome.is_ok() == (self.until == Until::Succeeded) => break,
                Err(failure) if failure.is_in_doubt => return outcome,
                Err(failure) if run >= self.max_runs => {
                    return Err(failure.clone().about(format_args!("After {run} runs")));
                }
                Ok(()) if run >= self.max_runs => {
                    return Err(Problem::error(format!("The job {} has not failed in {run} runs.", call.job))
                        .at("until")
                        .outside());
                }
                Err(failure) => context.log.info(format!("{} It is started again.", failure.cause)),
                Ok(()) => {}
            }
            if outcome.is_ok() || !self.resume {
                context.subtasks.next_round(0)?;
            }
            context.subtasks.pause(sleep)?;
        }
        Ok(())
    }
}

/// Only rounds that succeed are counted as done, so a resume makes up for the others.
fn repeat(context: &StepContext, mut call: JobCall, rounds: Option<u64>, sleep: Duration) -> Result<(), Problem> {
    let (mut done, mut failed, mut last_failure) = (context.subtasks.rounds_done()?, 0, None);
    let is_over = |tried: u64| rounds.is_some_and(|rounds| tried >= rounds);
    while !is_over(done + failed) {
        let round = done + failed + 1;
        context.log.show_progress(format!("Round {round}"), rounds.map(|rounds| (round - 1) as f64 / rounds as f64));
        call.reloads = done == 0;
        let outcome = context.scripts.run_job(&call)?;
        let has_succeeded = outcome.is_ok();
        match outcome {
            Ok(()) => done += 1,
            Err(failure) if failure.is_in_doubt => return Err(failure),
            Err(failure) => {
                context.log.info(format!("Round {round}: {}", failure.cause));
                (failed, last_failure) = (failed + 1, Some(failure));
            }
        }
        if has_succeeded || !is_over(round) {
            context.subtasks.next_round(done)?;
        }
        context.subtasks.pause(if is_over(round) { Duration::ZERO } else { sleep })?;
    }
    last_failure
        .map_or(Ok(()), |failure| Err(failure.about(format_args!("{failed} of {} rounds failed", done + failed))))
}
