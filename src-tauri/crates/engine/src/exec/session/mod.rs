//! One connection's work: its parts, the services that its back end makes of them, and effects that use those.

mod learning;
mod subtasks;
pub mod task;
#[cfg(test)]
mod tests;
mod variables;

use std::sync::Arc;

use tutti_model::files::Folder;
use tutti_model::{Cancel, Problem, Variables};
use tutti_sql::{Platform, Relation, Source};
use tutti_steps::{Binder, Bound, Done, StepContext};
use tutti_store::Checkpoint;

use self::learning::Learner;
use self::subtasks::SubTaskRunner;
use self::variables::VariableSetter;
use super::backend::{Backend, Services, SessionParts};
use super::extract::pool::SourcePool;
use super::files::listing::FileLister;
use super::files::stores::Stores;
use super::platform::connection::PlatformConnection;
use super::platform::loader::BulkLoader;
use super::platform::queries::QueryRunner;
use super::platform::work_tables::WorkTables;
use super::state::checkpoints::Checkpoints;
use super::state::execution::{Execution, Policy};
use super::state::logger::StepLogger;
use super::state::step::StepState;
use super::state::write_locks::{HeldLocks, WriteLocks};
use crate::plan::binding::BindInputs;
use crate::project::link::Link;

/// What a session starts from. It can go to another thread.
#[derive(Clone)]
pub struct SessionSpec<'a> {
    execution: &'a Execution<'a>,
    cancel: Cancel,
    log: StepLogger<'a>,
    variables: Arc<Variables>,
    /// Under which its work is noted for a resume.
    pub checkpoint: Option<Checkpoint>,
    /// Its task is finished, and only that one's rows are wanted.
    pub is_replay: bool,
    link: Arc<Link>,
    platform: Platform,
    folder: Option<Folder>,
}

pub struct Session<'a> {
    pub parts: SessionParts<'a>,
    pub services: Services<'a>,
    backend: &'a dyn Backend,
    policy: Policy,
}

impl<'a> SessionSpec<'a> {
    pub fn new(execution: &'a Execution<'a>, cancel: &Cancel) -> SessionSpec<'a> {
        let (plan, cancel) = (execution.plan, cancel.clone());
        let (log, link) = (StepLogger::new(&plan.job.steps, execution.report), plan.link.clone());
        SessionSpec {
            execution,
            cancel,
            log,
            variables: Arc::default(),
            checkpoint: None,
            is_replay: false,
            link,
            platform: plan.platform,
            folder: None,
        }
    }

    /// The session's work tables are dropped, and then its locks released, when `work` ends.
    pub fn open<T>(self, backend: &dyn Backend, work: impl FnOnce(&Session) -> T) -> T {
        self.open_holding(&HeldLocks::default(), backend, work)
    }

    fn open_holding<T>(self, held: &HeldLocks, backend: &dyn Backend, work: impl FnOnce(&Session) -> T) -> T {
        let (execution, plan, cancel, log, policy) =
            (self.execution, self.execution.plan, &self.cancel, &self.log, backend.policy());
        let step = &StepState::new(self.variables);
        let checkpoints = &Checkpoints::new(&plan.project.store, self.checkpoint, self.is_replay);
        let locks = &WriteLocks { plan, log, cancel, held };
        let pool = &SourcePool::new(execution, log, cancel);
        let connection = &PlatformConnection::new(execution, log, cancel, (self.link, self.platform), policy.connects);
        let work_tables = &WorkTables::new(execution, connection);
        let queries = &QueryRunner {
            relations: &execution.relations,
            log,
            cancel,
            connection,
            work_tables,
            has_one_session: policy.has_one_session,
        };
        let loader = &BulkLoader { execution, log, cancel, step, connection, work_tables, queries };
        let (stores, extent, folder) = (&Stores { plan, log, cancel, connection }, policy.extent, self.folder.as_ref());
        let parts = SessionParts {
            execution,
            log,
            cancel,
            step,
            checkpoints,
            locks,
            connection,
            work_tables,
            queries,
            loader,
            pool,
            stores,
            extent,
            folder,
        };
        work(&Session { parts, services: backend.services(parts), backend, policy })
    }
}

impl<'a> Session<'a> {
    /// For another session of the same step, with connections of its own.
    fn sibling(&self) -> SessionSpec<'a> {
        let SessionParts { execution, cancel, log, step, checkpoints, .. } = self.parts;
        let (variables, checkpoint, is_replay) = (step.variables(), checkpoints.current(), checkpoints.is_replay);
        SessionSpec { log: log.clone(), variables, checkpoint, is_replay, ..SessionSpec::new(execution, cancel) }
    }

    fn lister(&self) -> FileLister<'_> {
        let SessionParts { execution, log, cancel, step, stores, loader, .. } = self.parts;
        let offline = (!self.policy.connects).then_some(&*self.services.catalog);
        FileLister { execution, log, cancel, step, stores, loader, offline }
    }

    pub fn with_context<T>(&self, work: impl FnOnce(&StepContext) -> T) -> T {
        let (SessionParts { execution, log, step, connection, queries, .. }, services) = (self.parts, &self.services);
        work(&StepContext {
            mode: self.policy.mode,
            log,
            findings: &*services.findings,
            queries,
            sources: &*services.sources,
            logs: services.logs.as_deref(),
            tables: &*services.tables,
            listing: &self.lister(),
            files: &*services.files,
            exports: &*services.exports,
            scripts: &*services.scripts,
            variables: &VariableSetter { execution, log, step, mode: self.policy.mode },
            subtasks: &SubTaskRunner(self),
            learning: &Learner { execution, log, connection, keeps_models: services.keeps_models },
        })
    }

    /// Binds and does a part of the current step.
    fn bind_and_do(&self, input: Option<Relation>, bind: &dyn Fn(&mut Binder) -> Bound) -> Result<Done, Problem> {
        let SessionParts { execution, log, step, connection, .. } = self.parts;
        let (inputs, variables): (Vec<Source>, _) =
            (input.iter().map(|rows| rows.aliased("input")).collect(), step.variables());
        let given = BindInputs {
            inputs: &inputs,
            stream: None,
            files: None,
            variables: &variables,
            catalog: &*self.services.catalog,
        };
        let mut binder = Binder { dialect: connection.dialect(), ..execution.plan.binder(log.step(), given) };
        let bound = bind(&mut binder);
        log.report_problems(binder.problems)?;
        bound.effect.map_or(Ok(Done { rows: 0, output: bound.output }), |effect| self.with_context(effect))
    }
}
