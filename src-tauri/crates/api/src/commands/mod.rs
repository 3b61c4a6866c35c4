//! Every command, with its request and its reply. `ui/src/api/generated.ts` is made from this list.

mod assistance;
mod browsing;
mod choices;
mod clipboard;
mod connections;
mod data_files;
mod editing;
mod engines;
mod jobs;
mod migration;
mod modelling;
mod projects;
mod quality;
mod remote_choices;
mod runs;
mod serving;
mod sources;
mod targets;
mod team;
mod transfer;
mod typescript;
mod verification;
mod watermarks;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;
use tutti_engine::project::censor::Censor;
use tutti_model::job_test::JobTest;
use tutti_model::ml::Training;
use tutti_model::quality::Measurement;
use tutti_model::run::RunSummary;
use tutti_model::{Catalogs, Job, Problem, Rows, Step, Watermark};

use self::typescript::Declarations;
use crate::replies::Censored;
use crate::{
    Access, Api, ApiError, ApplyBundle, AuditEntry, BrowseNode, Bundle, BundlePlan, Client, CommandInfo,
    ConnectionDraft, ConnectionForm, ConnectionInfo, ConnectionKind, Delivery, Diff, Effect, EnvironmentInfo,
    ExpressionPreview, Fix, HostKey, JobSummary, JoinHint, Lineage, Listing, Overview, Pasted, Refreshed, Reply,
    Revision, RunDetails, RunVariable, SampledTable, StepTest, StoredJob, SyncPolicy, TestResult, User, Verification,
};

pub use assistance::*;
pub use browsing::*;
pub use choices::{Choice, ChoiceKind, ChoicesRequest};
pub use clipboard::*;
pub use connections::*;
pub use data_files::*;
pub use editing::*;
pub use engines::*;
pub use jobs::*;
pub use migration::*;
pub use modelling::*;
pub use projects::*;
pub use quality::*;
pub use runs::*;
pub use serving::*;
pub use sources::*;
pub use targets::*;
pub use team::*;
pub use transfer::*;
pub use verification::*;
pub use watermarks::*;

#[derive(Default, Serialize, Deserialize, TS)]
pub struct Nothing {}

/// Only the replies that viewers and operators can get need be [`Censored`].
macro_rules! censored {
    (Viewer, $api:expr, $reply:expr) => {
        $api.censored($reply)
    };
    (Operator, $api:expr, $reply:expr) => {
        $api.censored($reply)
    };
    ($other:ident, $api:expr, $reply:expr) => {
        Reply::Ok($reply)
    };
}

macro_rules! commands {
    ($($access:ident, $sync_policy:ident { $($name:ident($request:ty) -> $reply:ty;)* })*) => {
        pub const COMMANDS: &[CommandInfo] = &[$($(CommandInfo { name: stringify!($name), access: Access::$access, sync_policy: SyncPolicy::$sync_policy },)*)*];

        impl Api {
            pub(crate) fn dispatch(&self, command: &str, request: Value) -> Reply<Value> {
                let malformed = |error| ApiError::invalid(Problem::error(format!("The request for {command} is malformed: {error}.")));
                match command {
                    $($(stringify!($name) => {
                        let info = CommandInfo { name: stringify!($name), access: Access::$access, sync_policy: SyncPolicy::$sync_policy };
                        self.authorized(&info, serde_json::from_value(request).map_err(malformed), |request: $request| {
                            let reply: $reply = self.synced(SyncPolicy::$sync_policy, || self.$name(request))?;
                            serde_json::to_value(censored!($access, self, reply)?).map_err(malformed)
                        })
                    })*)*
                    _ => Err(ApiError::invalid(Problem::error(format!("There is no command {}.", tutti_model::names::show(command))))),
                }
            }
        }

        impl Client<'_> {
            // With a lifetime in them, the bounds need hold only for the commands that are used.
            $($(pub fn $name(&self, request: $request) -> Reply<$reply> where for<'a> $request: Serialize, for<'a> $reply: DeserializeOwned {
                match &self.engine {
                    Some(engine) => crate::client::send(engine, stringify!($name), &request, &Default::default()),
                    None => self.api.synced(SyncPolicy::$sync_policy, || self.api.$name(request)),
                }
            })*)*
        }

        /// The commands and all their types, as TypeScript.
        pub fn typescript() -> String {
            let mut declarations = Declarations::new();
            $($(declarations.command::<$request, $reply>(stringify!($name));)*)*
            declarations.finish::<ApiError>()
        }
    };
}

commands! {
    Viewer, Plain {
        app_state(Nothing) -> AppState;
        connection_kinds(Nothing) -> Vec<ConnectionKind>;
        list_revisions(Named) -> Vec<Revision>;
        get_revision(GetRevision) -> Job;
        list_steps(ListSteps) -> Vec<StepInfo>;
        list_functions(Nothing) -> Vec<FunctionInfo>;
        analyze(WholeJob) -> Analysis;
        step_sql(StepOfJob) -> Sql;
        job_sql(JobSql) -> Sql;
        ddl_kinds(Nothing) -> Vec<DdlKind>;
        list_runs(ListRuns) -> Vec<RunSummary>;
        get_run(OneRun) -> RunSummary;
        run_details(OneRun) -> RunDetails;
        run_events(RunEventsRequest) -> RunEvents;
        list_watermarks(ListWatermarks) -> Watermarks;
        watermark_history(OneWatermark) -> Vec<Watermark>;
        overview(Nothing) -> Overview;
        list_slots(ListSlots) -> Vec<LogSlot>;
        describe_schedule(DescribeSchedule) -> ScheduleInfo;
        quality(Nothing) -> QualityReport;
        trend(TrendRequest) -> Vec<Measurement>;
        lineage(LineageRequest) -> Lineage;
    }

    Viewer, Fresh {
        project_variables(Nothing) -> ProjectVariables;
        list_connections(Nothing) -> Vec<ConnectionInfo>;
        connection_users(Named) -> Vec<String>;
        list_jobs(Nothing) -> Vec<JobSummary>;
        get_job(Named) -> StoredJob;
        check(WholeJob) -> Vec<Problem>;
        check_all(CheckAll) -> Vec<JobCheck>;
        list_environments(Nothing) -> Environments;
        poll_files(Nothing) -> FilesState;
        make_bundle(MakeBundle) -> Bundle;
        get_catalogs(Nothing) -> CatalogsInfo;
        }
    Operator, Fresh {
        run_variables(StartRun) -> Vec<RunVariable>;
    }
    Operator, Acts {
        dismiss_alert(DismissAlert) -> ();
        start_run(StartRun) -> RunSummary;
        stop_run(OneRun) -> ();
    }

    Designer, Plain {
        browse(BrowsePath) -> Listing;
        search_tables(SearchTables) -> Vec<BrowseNode>;
        step_for_table(StepForTable) -> Step;
        step_for_schema(StepForSchema) -> Step;
        step_for_files(StepForFiles) -> Step;
        list_trainings(ListTrainings) -> Vec<Training>;
        step_for_component(StepForComponent) -> Step;
        new_step(NewStep) -> Step;
        read_request(PastedUrl) -> PastedStep;
        step_for_file(StepForFile) -> Step;
        edit_job(EditJob) -> Job;
        make_portable(WholeJob) -> Job;
        copy_steps(CopySteps) -> Copied;
        paste_steps(PasteSteps) -> Pasted;
        fixes(StepOfJob) -> Vec<Fix>;
        try_expression(TryExpression) -> ExpressionPreview;
        suggest_joins(SuggestJoins) -> Vec<JoinHint>;
        platform_gaps(PlatformGaps) -> Vec<Problem>;
        choices(ChoicesRequest) -> Vec<Choice>;
        ddl_template(DdlRequest) -> Ddl;
        column_mapping(StepOfJob) -> Mapping;
        cancel_preview(CancelPreview) -> ();
    }

    Designer, Fresh {
        list_components(Nothing) -> Vec<ComponentInfo>;
        get_tests(Named) -> JobTests;
        list_tests(Named) -> Vec<JobTest>;
    }
    Designer, Acts {
        test_alert(TestAlert) -> Vec<Delivery>;
        set_project_variables(ProjectVariables) -> ();
        test_connection(Named) -> ();
        query(QueryRequest) -> Rows;
        preview_table(PreviewTable) -> Rows;
        refresh_metadata(BrowsePath) -> Refreshed;
        refresh_job_metadata(RefreshJob) -> Refreshed;
        create_job(CreateJob) -> StoredJob;
        save_job(SaveJob) -> Saved;
        rename_job(RenameJob) -> StoredJob;
        delete_job(DeleteJob) -> ();
        preview(Preview) -> Rows;
        count_rows(CountRows) -> u64;
        json_tree(FindJsonTree) -> JsonTree;
        import_sql(ImportSql) -> Migrated;
        paste_sql(PasteSql) -> ConvertedSql;
        turn_into_steps(CountRows) -> ConvertedSql;
        first_reply(CountRows) -> FirstReply;
        drop_slot(Named) -> ();
        make_component(MakeComponent) -> Job;
        test_step(TestStep) -> StepTest;
        change_watermark(ChangeWatermark) -> ();
        roll_back(RollBack) -> Saved;
        sample_job(SampleJob) -> Vec<SampledTable>;
        apply_bundle(ApplyBundle) -> BundlePlan;
        set_catalogs(Catalogs) -> ();
        incident_rows(IncidentRows) -> Rows;
        dry_run(DryRun) -> Vec<Effect>;
        diff(DiffTables) -> Diff;
        save_tests(JobTests) -> ();
        remove_test(RemoveTest) -> ();
        run_tests(RunTests) -> Vec<TestResult>;
        capture_test(CountRows) -> JobTests;
    }

    Admin, Fresh {
        parse_connection_url(PastedUrl) -> ConnectionForm;
        get_connection(Named) -> ConnectionForm;
        list_users(Nothing) -> Vec<User>;
        audit_log(Limited) -> Vec<AuditEntry>;
    }

    Admin, Acts {
        add_connection(AddConnection) -> ();
        save_connection(ConnectionDraft) -> SavedConnection;
        rename_connection(NewConnectionName) -> SavedConnection;
        duplicate_connection(NewConnectionName) -> ();
        try_connection(TryConnection) -> ();
        draft_host_key(TryConnection) -> HostKey;
        host_key(Named) -> HostKey;
        trust_host(TrustHost) -> ();
        verify_connection(VerifyConnection) -> Verification;
        remove_connection(Named) -> ();
        save_environment(EnvironmentInfo) -> ();
        remove_environment(Named) -> ();
        add_user(AddUser) -> String;
        revoke_user(Named) -> ();
        back_up(BackUp) -> ();
    }

    Local, Plain {
        create_project(CreateProject) -> ProjectInfo;
        open_project(OpenProject) -> ProjectInfo;
        store_file(StoreFile) -> StoredFile;
        copy_file(CopyFile) -> StoredFile;
        list_engines(Nothing) -> Vec<EngineInfo>;
        save_engine(SaveEngine) -> ();
        remove_engine(Named) -> ();
        call_engine(CallEngine) -> Value;
    }

    Local, Acts {
        import_files(ImportFiles) -> Imported;
        import_dbt(ImportDbt) -> Migrated;
        export_dbt(ExportDbt) -> Migrated;
        export_job(ExportJob) -> ();
        export_project(ExportProject) -> Vec<String>;
        use_environment(UseEnvironment) -> ();
        keep_in_git(Nothing) -> ();
        push(MoveJobs) -> BundlePlan;
        pull(MoveJobs) -> BundlePlan;
        export_bundle(ExportBundle) -> Vec<String>;
        import_bundle(ImportBundle) -> BundlePlan;
    }
}

impl Api {
    fn synced<T>(&self, sync_policy: SyncPolicy, command: impl FnOnce() -> Reply<T>) -> Reply<T> {
        let sync =
            |is_due: bool| self.project().ok().filter(|_| is_due).map(|project| project.git().sync()).transpose();
        sync(sync_policy != SyncPolicy::Plain)?;
        let reply = command()?;
        // The change is stored, and the next command writes its files or says why it cannot.
        if let Err(problem) = sync(sync_policy == SyncPolicy::Acts) {
            (self.tell)(format!("That is done, but the project's files are not up to date. {problem}"));
        }
        Ok(reply)
    }

    fn censored<T: Censored>(&self, mut reply: T) -> Reply<T> {
        if crate::access::is_restricted() {
            reply.censor(&Censor::of(&*self.project()?)?);
        }
        Ok(reply)
    }

    /// Runs a command by its name, for the doors that carry JSON. It blocks until the command is done.
    pub fn call(&self, command: &str, request: Value) -> Reply<Value> {
        crate::guarded(|| self.dispatch(command, request))?
    }
}
