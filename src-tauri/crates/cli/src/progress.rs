//! A run's events on standard error: bars on a terminal, and plain lines anywhere else.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, MultiProgress, ProgressBar, ProgressStyle};
use tutti_api::model::run::{EventKind, Status};

use crate::output::{describe, printable, say};

/// More bars than this would not fit on a screen.
const MOST_BARS: usize = 12;

pub struct Progress {
    bars: MultiProgress,
    overall: ProgressBar,
    running: HashMap<String, (Instant, Option<ProgressBar>)>,
    started: Instant,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("━╸─")
}

impl Progress {
    pub fn new(job: &str, steps: usize) -> Progress {
        let bars = MultiProgress::new();
        let overall = bars
            .add(ProgressBar::new(steps as u64))
            .with_style(style("{prefix:.bold} {bar:30.cyan} {pos}/{len} steps, {elapsed}"))
            .with_prefix(printable(job));
        Progress { bars, overall, running: HashMap::new(), started: Instant::now() }
    }

    fn line(&self, text: &str) {
        self.bars.suspend(|| say(text));
    }

    pub fn show(&mut self, event: &EventKind) {
        match event {
            EventKind::StepStarted { step } => {
                let bar = (!self.bars.is_hidden() && self.running.len() < MOST_BARS).then(|| {
                    let bar = self.bars.insert_before(
                        &self.overall,
                        ProgressBar::new(1_000)
                            .with_style(style("{spinner:.cyan} {prefix} {elapsed:.dim} {msg}"))
                            .with_prefix(step.clone()),
                    );
                    [&bar, &self.overall]
                        .into_iter()
                        .for_each(|bar| bar.enable_steady_tick(Duration::from_millis(100)));
                    bar
                });
                self.running.insert(step.clone(), (Instant::now(), bar));
            }
            EventKind::StepProgress { step, rows, fraction } => {
                let Some((_, Some(bar))) = self.running.get(step) else { return };
                bar.set_message(rows.map(|rows| format!("{} rows", HumanCount(rows))).unwrap_or_default());
                if let Some(fraction) = fraction {
                    bar.set_style(style("{spinner:.cyan} {prefix} {bar:20.cyan} {percent}% read {msg}"));
                    bar.set_position((fraction * 1_000.0) as u64);
                }
            }
            EventKind::StepEnded { step, status, rows, problem } => {
                let (started, bar) = self.running.remove(step).unwrap_or((Instant::now(), None));
                bar.inspect(|bar| self.bars.remove(bar));
                self.overall.inc(1);
                let rows =
                    rows.map(|rows| format!(": {} rows in {:.2} s", HumanCount(rows), started.elapsed().as_secs_f64()));
                self.line(&format!("{:<9} {step}{}", status.to_string(), rows.unwrap_or_default()));
                problem
                    .iter()
                    .filter(|problem| problem.step.as_ref() == Some(step))
                    .for_each(|problem| self.line(&describe(problem)));
            }
            EventKind::Log { step: Some(step), message } => self.line(&format!("step {step}: {message}")),
            EventKind::Log { step: None, message } => self.line(message),
            EventKind::Sql { .. } => {}
            EventKind::RunEnded { status } => {
                self.overall.finish_and_clear();
                let verb = if *status == Status::Cancelled { "was cancelled".into() } else { status.to_string() };
                self.line(&format!(
                    "{} {verb} after {:.2} s.",
                    self.overall.prefix(),
                    self.started.elapsed().as_secs_f64()
                ));
            }
        }
    }
}
