//! A step's slot through one load: opened, read by each table, and acknowledged or dropped.

use std::sync::Arc;

use parking_lot::Mutex;
use tutti_connect::extract::Follower;
use tutti_connect::traits::LogRequest;
use tutti_model::{Cancel, Problem, TableName};
use tutti_sql::Table;
use tutti_sql::extraction::{Changes, Extraction, LogPart};
use tutti_steps::{ChangeLogs, Done, Lifetime, LogWork, Staged, StepLog};
use tutti_store::WriteKey;

use crate::exec::backend::SessionParts;
use crate::project::log_slots::{self, SlotRecord};

pub struct LiveLogs<'a>(pub SessionParts<'a>);

impl LiveLogs<'_> {
    fn follower(&self) -> Option<Arc<Mutex<Follower>>> {
        self.0.execution.logs.lock().get(&self.0.log.position()).cloned()
    }

    fn with_follower<T>(&self, work: impl FnOnce(&mut Follower) -> Result<T, Problem>) -> Result<T, Problem> {
        work(&mut self.follower().ok_or_else(|| Problem::error("The log is not open."))?.lock())
    }

    fn open(&self, key: &WriteKey, record: &SlotRecord, tables: &[TableName]) -> Result<Follower, Problem> {
        let SessionParts { execution, log, cancel, .. } = self.0;
        let (plan, tell) = (execution.plan, &|message| log.info(message));
        let is_orphan = |job: &str, step: &str, _: &str| job == plan.job.name && plan.job.position(step).is_err();
        match plan.project.log_slots().drop_where(is_orphan, cancel) {
            Ok(dropped) => {
                dropped.iter().for_each(|slot| tell(format!("The slot {slot} is dropped, since its step is gone.")))
            }
            Err(problem) => log.warn(format!("The slot of a step that is gone cannot be dropped. {}", problem.cause)),
        }
        let mut source = plan.link_to(&record.connection)?.open_log(&execution.scratch.token, cancel)?;
        let mut tables = tables.iter().map(|name| source.database().table(name)).collect::<Result<Vec<_>, _>>()?;
        tables.retain(Table::exists);
        let (slot, acknowledged) = (&record.name, record.acknowledged.as_deref());
        let request = LogRequest { slot, acknowledged, tables: &tables, folder: &execution.scratch.folder, tell };
        // The record comes first, so that a slot is known of even if the run is killed.
        let keep = || if acknowledged.is_none() { plan.project.log_slots().keep(key, record) } else { Ok(()) };
        Follower::open(source, request, keep)
            .map_err(|problem| problem.about(format_args!("Connection {}", record.connection)).outside())
    }
}

impl ChangeLogs for LiveLogs<'_> {
    fn follow(&self, connection: &str, tables: &[TableName], work: LogWork) -> Result<Done, Problem> {
        if self.follower().is_some() {
            return work();
        }
        let SessionParts { execution, log, cancel, .. } = self.0;
        let (plan, slots) = (execution.plan, execution.plan.project.log_slots());
        let key = execution.write_key(log.step(), log_slots::target(&plan.link.connection.name));
        let mut record = slots.of_step(&key, &*plan.link_to(connection)?)?;
        let drop_own = |name: &str, cancel: &Cancel| slots.drop_where(|_, _, own| own == name, cancel);
        if record.connection != connection {
            drop_own(&record.name, cancel)
                .err()
                .into_iter()
                .for_each(|problem| log.warn(format!("The slot {} is left behind. {}", record.name, problem.cause)));
            record = SlotRecord { connection: connection.to_owned(), acknowledged: None, ..record };
        }
        let outcome = self.open(&key, &record, tables).and_then(|follower| {
            let follower = Arc::new(Mutex::new(follower));
            execution.logs.lock().insert(log.position(), follower.clone());
            let outcome = work();
            execution.logs.lock().remove(&log.position());
            let mut follower = follower.lock();
            if follower.has_loaded() {
                record.loaded_at = Some(tutti_store::now());
                // The rows are in, and the next load only reads more of the log.
                let kept = follower.acknowledge().and_then(|acknowledged| {
                    record.acknowledged = Some(acknowledged);
                    slots.keep(&key, &record)
                });
                kept.err().into_iter().for_each(|problem| {
                    log.warn(format!("The slot {} has not advanced. {}", record.name, problem.cause))
                });
            }
            outcome
        });
        if record.loaded_at.is_none()
            && let Err(problem) = drop_own(&record.name, &Cancel::default())
        {
            log.warn(format!(
                "The slot {} is left behind. Drop it with tutti slot drop. {}",
                record.name, problem.cause
            ));
        }
        outcome
    }

    fn changes(&self, extraction: &Extraction, known: Option<&str>) -> Result<Changes, Problem> {
        let SessionParts { log, cancel, .. } = self.0;
        self.with_follower(|follower| {
            follower.changes(&extraction.described.name, known, cancel, &|message| log.info(message))
        })
    }

    fn extract(&self, extraction: &Extraction, part: LogPart) -> Result<(Staged, bool), Problem> {
        let mut may_repeat = false;
        let staged = self.0.extractor().load(extraction, (1, Lifetime::Step), |consume| {
            let count;
            (count, may_repeat) =
                self.with_follower(|follower| follower.read((extraction, part), self.0.cancel, consume))?;
            Ok(count)
        })?;
        Ok((staged, may_repeat))
    }

    fn note_loaded(&self, extraction: &Extraction) {
        self.follower().into_iter().for_each(|follower| follower.lock().note_loaded(&extraction.described.name));
    }
}
