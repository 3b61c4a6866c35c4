//! What each kind of request is about, for its authorization and the audit log. A command does not compile without it.

use tutti_model::{Catalogs, Job};

use crate::*;

#[derive(Default)]
pub struct Scope<'a> {
    /// A name or a number. Never SQL, rows or a URL, which may hold a secret.
    pub subject: String,
    /// The jobs that it carries, which may be any.
    pub jobs: Vec<&'a Job>,
    /// It would have a stored job do what only a designer may decide.
    pub designs: bool,
}

pub trait Request {
    fn scope(&self) -> Scope<'_>;
}

fn about(subject: &impl ToString) -> Scope<'static> {
    Scope { subject: subject.to_string(), ..Scope::default() }
}

fn carrying(job: &Job) -> Scope<'_> {
    Scope { jobs: vec![job], ..about(&job.name) }
}

fn of_jobs(all: &[JobToRun]) -> Scope<'_> {
    let name = |job: &JobToRun| match job {
        JobToRun::Stored(name) => name.clone(),
        JobToRun::Given(job) => job.name.clone(),
    };
    let given = all.iter().filter_map(|job| if let JobToRun::Given(job) = job { Some(&**job) } else { None });
    Scope { jobs: given.collect(), ..about(&Vec::from_iter(all.iter().map(name)).join(", ")) }
}

/// A script gets its variables as its environment, where these decide which programs and libraries run.
fn steers_programs(variable: &str) -> bool {
    const NAMES: [&str; 9] =
        ["PATH", "CDPATH", "IFS", "HOME", "SHELL", "SHELLOPTS", "PS4", "CLASSPATH", "NODE_OPTIONS"];
    const STARTS: [&str; 8] = ["BASH", "LD_", "DYLD_", "PYTHON", "PERL5", "RUBY", "JAVA_", "GIT_"];
    NAMES.contains(&variable) || STARTS.iter().any(|start| variable.starts_with(start))
}

fn of_run(run: &StartRun) -> Scope<'_> {
    let designs = run.on.is_some() || run.variables.keys().any(|name| steers_programs(name));
    Scope { designs, ..of_jobs(std::slice::from_ref(&run.job)) }
}

macro_rules! requests {
    ($($($request:ty),+ => |$own:pat_param| $scope:expr;)*) => {$($(
        impl Request for $request {
            fn scope(&self) -> Scope<'_> {
                let $own = self;
                $scope
            }
        }
    )+)*};
}

requests! {
    Nothing, ListSteps, ListRuns, ListSlots, ListWatermarks, DescribeSchedule, TrendRequest, Limited, CancelPreview, PastedUrl,
        ProjectVariables, Catalogs, BackUp, CreateProject, OpenProject, ImportFiles, ImportBundle, ExportProject, CopyFile,
        ImportDbt, ExportDbt
        => |_| Scope::default();
    Named, GetRevision, CreateJob, RenameJob, DeleteJob, RollBack, JobTests, RemoveTest, TestAlert, AddUser, EnvironmentInfo,
        AddConnection, ConnectionDraft, NewConnectionName, TrustHost, VerifyConnection, StoreFile, SaveEngine, ImportSql
        => |own| about(&own.name);
    WholeJob, StepOfJob, JobSql, LineageRequest, NewStep, SaveJob, Preview, CountRows, TestStep, SampleJob, RunTests, RefreshJob,
        StepForTable, StepForFiles, StepForFile, StepForSchema, ListTrainings, EditJob, CopySteps, PasteSteps, TryExpression,
        SuggestJoins, PlatformGaps, ChoicesRequest, DdlRequest, ExportJob, StepForComponent, MakeComponent, FindJsonTree,
        PasteSql
        => |own| carrying(&own.job);
    BrowsePath, SearchTables, PreviewTable, QueryRequest, IncidentRows => |own| about(&own.connection);
    OneRun, RunEventsRequest => |own| about(&own.run);
    MakeBundle, MoveJobs, ExportBundle => |own| of_jobs(&own.jobs);
    StartRun => |own| of_run(own);
    DryRun => |own| of_run(&own.run);
    // A variable may name any file.
    CheckAll => |own| Scope { designs: own.on.is_some() || !own.variables.is_empty(), ..Scope::default() };
    OneWatermark => |own| about(&own.key.job);
    ChangeWatermark => |own| about(&own.watermark.key.job);
    ApplyBundle => |own| about(&Vec::from_iter(own.bundle.jobs.keys().cloned()).join(", "));
    DiffTables => |own| about(&format!("{}, {}", own.diff.old.connection, own.diff.new.connection));
    TryConnection => |own| about(&own.draft.name);
    DismissAlert => |own| about(&own.id);
    UseEnvironment => |own| about(&own.name.clone().unwrap_or_default());
    CallEngine => |own| about(&own.command);
}
