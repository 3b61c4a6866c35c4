//! What viewers and operators do not see of each kind of reply: secrets, and the values of rows. A command for them does
//! not compile without it.

use tutti_engine::project::censor::Censor;
use tutti_model::quality::{Finding, Measurement};
use tutti_model::redaction::HIDDEN;
use tutti_model::run::{EventKind, RunEvent, RunSummary};
use tutti_model::{Job, Problem, Watermark};
use tutti_steps::secrets;

use crate::*;

pub trait Censored {
    fn censor(&mut self, censor: &Censor);
}

impl<T: Censored> Censored for Vec<T> {
    fn censor(&mut self, censor: &Censor) {
        self.iter_mut().for_each(|item| item.censor(censor));
    }
}

impl<T: Censored> Censored for Option<T> {
    fn censor(&mut self, censor: &Censor) {
        self.iter_mut().for_each(|item| item.censor(censor));
    }
}

fn event(RunEvent { kind, .. }: &mut RunEvent, censor: &Censor) {
    match kind {
        EventKind::StepEnded { problem, .. } | EventKind::PartEnded { problem, .. } => problem.censor(censor),
        EventKind::Log { message, .. } | EventKind::Warning { message, .. } => censor.text(message),
        // A variable may have brought a row's value to any place in it.
        EventKind::Sql { sql, .. } => *sql = format!("{} {HIDDEN}", sql.split_whitespace().next().unwrap_or_default()),
        EventKind::StepProgress { progress, .. } => progress.note.iter_mut().for_each(|note| censor.secrets.hide(note)),
        // What a script prints is its designer's choice.
        EventKind::Output { text, .. } => censor.secrets.hide(text),
        EventKind::StepStarted { .. } | EventKind::PartStarted { .. } | EventKind::RunEnded { .. } => {}
    }
}

fn measurement(Measurement { name, finding, .. }: &mut Measurement, censor: &Censor) {
    finding.forget_values(name, |_| true);
    match finding {
        Finding::Control { expected, actual, miss, .. } => {
            let texts = [expected, actual].into_iter().flatten().filter(|value| value.parse::<f64>().is_err());
            texts.for_each(|value| *value = HIDDEN.into());
            miss.iter_mut().for_each(|miss| censor.text(miss));
        }
        Finding::Metric { error, .. } => error.iter_mut().for_each(|error| censor.text(error)),
        Finding::Profile(profile) => {
            profile.drift.retain(|change| !change.contains(": its mean "));
            profile.columns.iter_mut().flat_map(|column| &mut column.error).for_each(|error| censor.text(error));
        }
        Finding::Incidents { .. } | Finding::BadRows { .. } => {}
    }
}

macro_rules! replies {
    ($($($reply:ty),+ => |$own:pat_param, $censor:pat_param| $work:expr;)*) => {$($(
        impl Censored for $reply {
            fn censor(&mut self, $censor: &Censor) {
                let $own = self;
                $work
            }
        }
    )+)*};
}

replies! {
    // No one gets a project's or an environment's secrets over HTTP, and a connection's are not in its URL.
    (), String, AppState, ConnectionKind, ConnectionInfo, Revision, StepInfo, FunctionInfo, DdlKind, ScheduleInfo, Watermark,
        Watermarks, ProjectVariables, Environments, CatalogsInfo
        => |_, _| {};
    Problem => |own, censor| censor.problem(own);
    Job => |own, _| *own = secrets::hidden_in(own);
    StoredJob => |own, censor| own.job.censor(censor);
    LogSlot => |own, censor| own.warning.iter_mut().for_each(|warning| censor.secrets.hide(warning));
    JobSummary => |own, censor| own.problem.censor(censor);
    JobCheck => |own, censor| own.problems.censor(censor);
    FilesState => |own, censor| own.broken.iter_mut().for_each(|(_, problem)| problem.censor(censor));
    Bundle => |own, _| {
        // A captured test has real rows.
        own.tests.clear();
        own.jobs.iter_mut().for_each(|(name, text)| *text = Job::from_yaml(text, name).map(|job| secrets::hidden_in(&job).to_yaml()).unwrap_or_default());
    };
    Sql => |own, censor| censor.secrets.hide(&mut own.sql);
    Analysis => |own, censor| {
        own.problems.censor(censor);
        own.implied.iter_mut().for_each(|arrow| censor.secrets.hide(&mut arrow.table));
    };
    Lineage => |own, censor| {
        let all = [&mut own.sources, &mut own.targets, &mut own.upstream, &mut own.downstream].into_iter().flatten();
        all.flat_map(|column| &mut column.table).for_each(|table| censor.secrets.hide(table));
    };
    RunSummary => |own, censor| {
        own.cause.censor(censor);
        own.parent.into_iter().for_each(|_| censor.rows.value(&mut own.instance));
    };
    RunEvents => |own, censor| own.events.iter_mut().for_each(|own| event(own, censor));
    RunVariable => |own, censor| censor.secrets.hide(&mut own.value);
    // A sub-job may have been given a row's value.
    RunDetails => |own, censor| {
        let is_inherited = own.is_sub_job;
        own.variables.values_mut().for_each(|value| if is_inherited { censor.rows.value(value) } else { censor.secrets.hide(value) });
    };
    Overview => |own, censor| {
        let recent = own.recent.iter_mut().map(|recent| &mut recent.run);
        own.running.iter_mut().chain(&mut own.failed).chain(recent).for_each(|run| run.censor(censor));
    };
    Measurement => |own, censor| measurement(own, censor);
    QualityReport => |own, censor| {
        own.others.censor(censor);
        own.groups.iter_mut().flat_map(|group| &mut group.tests).for_each(|(_, latest)| latest.censor(censor));
    };
}
