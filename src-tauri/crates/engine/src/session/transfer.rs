//! What effects ask of other systems, and of sessions of their own.

use std::time::{Duration, Instant};

use tutti_connect::extract::{clock, least_delta, open_transactions};
use tutti_connect::{Filled, check_count, write_rows};
use tutti_model::run::{EventKind, RowCounts, Status};
use tutti_model::{Problem, Rows};
use tutti_sql::extraction::{Clock, Extraction, Insight, Mark};
use tutti_sql::{Body, Relation, RowWrite};
use tutti_steps::{Binder, Bound, Done, Errand, Lifetime, PartBinder, Staged, Taker, Transfer, Work};

use super::voice::Voice;
use super::{Mode, Session, counted};
use crate::locks::digest;
use crate::setup::Scene;

impl Transfer for Session<'_> {
    fn extract(&mut self, extraction: &Extraction, loaders: usize) -> Result<Staged, Problem> {
        self.copy_in(extraction, loaders, Lifetime::Step)
    }

    fn stream(&mut self, extraction: &Extraction, take: Taker) -> Result<Done, Problem> {
        self.stream_in(extraction, take)
    }

    fn least_delta(&mut self, extraction: &Extraction) -> Result<Option<Mark>, Problem> {
        if self.shared.mode == Mode::Print {
            return Ok(None);
        }
        self.with_source(&extraction.connection, |source| least_delta(extraction, source))
    }

    fn clock(&mut self, extraction: &Extraction) -> Result<Clock, Problem> {
        if self.shared.mode == Mode::Print {
            let now = tutti_model::variables::built_in::spelled(self.shared.setup.moment.now);
            return Ok(Clock { now, insight: Insight::CommitsInOrder, is_complete: true });
        }
        let clock = self.with_source(&extraction.connection, |source| clock(extraction, source))?;
        // Only a run keeps a hold, so nothing else looks at what is open.
        let is_needless = self.shared.mode != Mode::Run && clock.insight != Insight::CommitsInOrder;
        Ok(Clock { insight: if is_needless { Insight::Nothing } else { clock.insight }, ..clock })
    }

    fn open_transactions(
        &mut self,
        extraction: &Extraction,
        known: &[String],
    ) -> Result<(Option<Mark>, Vec<String>), Problem> {
        self.with_source(&extraction.connection, |source| open_transactions(extraction, known, source))
    }

    fn ask(&mut self, sql: &str) -> Result<Rows, Problem> {
        self.send(sql, |driver| driver.query(sql, 1))
    }

    fn restage(&mut self, staged: &Staged, command: &dyn Fn(&str, &str) -> String) -> Result<Staged, Problem> {
        let (dialect, columns) = (self.dialect(), &staged.rows.columns);
        // What a user's statement does cannot be known, so a preview leaves it out.
        let (Body::Table { name, .. }, Mode::Run | Mode::Print) = (&staged.rows.body, self.shared.mode) else {
            return Ok(Staged { rows: staged.rows.clone(), ..*staged });
        };
        let table = self.table_to_load(columns, Lifetime::Step, false)?;
        self.execute(&[command(&dialect.table(name), &dialect.table(&table)).into()])?;
        let rows = Relation::table(table, columns.clone());
        check_count(staged.count, self.fetch(&counted(&rows, Vec::new()), 1)?.count().unwrap_or(0))?;
        Ok(Staged { rows, ..*staged })
    }

    fn write_rows(
        &mut self,
        write: &RowWrite,
        check_removal: &dyn Fn(u64, u64) -> Result<(), Problem>,
    ) -> Result<u64, Problem> {
        if matches!(self.shared.mode, Mode::Preview(_)) {
            return self.foretell_rows(write).map(|()| 0);
        }
        let (link, query) = (self.shared.setup.link_to(&write.connection)?, self.render(&write.rows)?.text);
        self.remark(&format!("These rows are written to {} on {}:", write.table.name, write.connection));
        if self.shared.mode == Mode::Run {
            self.wait_for_turn(&write.connection, &write.table.name)?;
        }
        let written = self.send(&query, |driver| {
            let mut writer = link.open_other(true, &self.cancel)?;
            let batches = &mut |sink: tutti_connect::BatchSink| {
                self.with_progress(sink, |sink| driver.stream(&query, &write.rows.columns, sink))
            };
            let project = self.shared.setup.project;
            self.shared.settle_receipts(&write.connection, &mut *writer, &|token| Ok(!project.is_alive(token)?))?;
            self.witnessed(&write.connection, &mut *writer, |writer, witness| {
                let Filled { inserted, updated, removed } =
                    write_rows(writer, link.vendor, write, batches, check_removal, witness)?;
                self.gains.lock().count(self.step(), None, RowCounts::written(inserted, updated, removed));
                Ok(inserted + updated)
            })
        });
        written.map_err(|problem| self.explain(problem, &[&write.rows]))
    }

    fn delegate(&mut self, errand: Errand, bind: &dyn Fn(&mut Binder) -> Bound) -> Result<Done, Problem> {
        let mut other = self.siblings()();
        (other.offline, other.place) = (self.offline, self.place.clone().filter(|_| !errand.is_repeated));
        other.voice.set(Voice { is_quiet: errand.is_quiet, ..self.voice.get() });
        let on_connection = errand.connection.as_ref().map(|connection| format!("a table on {connection}"));
        if let Some(place) = on_connection
            .or(errand.folder.as_ref().map(super::filing::place))
            .filter(|_| self.shared.mode == Mode::Print)
        {
            self.remark(&format!("The rows are loaded into {place}."));
            return Ok(Done { rows: 0, output: Relation::table(self.work_table(Lifetime::Run, false)?, Vec::new()) });
        }
        // A cluster loads its own folders.
        let cluster = errand
            .folder
            .as_ref()
            .and_then(|folder| self.cluster_named(&folder.store))
            .map(|link| link.connection.name.clone());
        let engine = errand.folder.as_ref().map(|_| cluster.as_deref().unwrap_or(tutti_model::LOCAL_CONNECTION));
        if let Some(connection) = errand.connection.as_deref().or(engine) {
            other.link = self.shared.setup.link_to(connection)?;
            other.platform = other.link.platform()?;
        }
        let is_read = errand.brings_output && self.is_read.get();
        if let Some(folder) = errand.folder {
            // The turn lasts until the folder has been exported too.
            self.wait_for_folder(&folder)?;
            std::mem::swap(&mut self.turns, &mut other.turns);
            other.folder = Some(folder);
            if cluster.is_none() {
                other.driver.replace(Some(Box::new(self.file_engine()?)));
            }
            other.is_read.set(is_read);
        }
        let input = errand.input.map(|rows| other.copy_from(self, &rows, Lifetime::Step)).transpose()?;
        // A loop's round binds its source anew.
        let mut attempt = || other.bind_and_do(input.clone(), bind);
        let done = if errand.is_repeated { crate::metadata::with_wider_types(attempt) } else { attempt() }?;
        if other.folder.is_some() {
            std::mem::swap(&mut self.turns, &mut other.turns);
        }
        let output = if is_read {
            self.copy_from(&other, &other.typed(done.output)?, self.lifetime.get())?
        } else {
            Relation::nothing()
        };
        Ok(Done { output, ..done })
    }

    fn each(
        &mut self,
        parts: &[String],
        threads: usize,
        bind: PartBinder,
    ) -> Result<Vec<Result<u64, Problem>>, Problem> {
        let (shared, cancel, voice, sibling, gains) =
            (self.shared, &self.cancel, self.voice.get(), self.siblings(), &self.gains);
        let perform = |index: usize, offline| {
            let (step, part) = (voice.step.to_owned(), parts[index].clone());
            (shared.report)(EventKind::PartStarted { step: step.clone(), part: part.clone() });
            let outcome = crate::metadata::with_wider_types(|| {
                let mut session = sibling();
                session.offline = offline;
                session.voice.set(Voice { part: Some(&parts[index]), ..voice });
                session.within(&digest(&part), |session| {
                    Ok(session.bind_and_do(None, &|binder| bind(index, binder))?.rows)
                })
            });
            let status = match &outcome {
                Ok(_) => Status::Succeeded,
                Err(problem) if cancel.is_cancelled() && !problem.is_in_doubt => Status::Cancelled,
                Err(_) => Status::Failed,
            };
            let problem = outcome.clone().err().filter(|_| status == Status::Failed);
            let counts = gains.lock().counts_of(&step, Some(&part));
            (shared.report)(EventKind::PartEnded { step, part, status, rows: outcome.clone().ok(), counts, problem });
            outcome
        };
        if shared.mode != Mode::Run {
            return Ok((0..parts.len()).map(|index| perform(index, self.offline)).collect());
        }
        self.in_parallel(parts.len(), threads, &|_, index| perform(index, None))
    }

    fn rest(&mut self, delay: Duration) -> Result<bool, Problem> {
        self.cancel.check()?;
        if self.shared.mode != Mode::Run {
            return Ok(false);
        }
        let until = Instant::now() + delay;
        self.has_waited.set(true);
        self.sources.borrow_mut().clear();
        // A step beside this one may take a file again, and end meanwhile.
        while let Some(left) = until.checked_duration_since(Instant::now()) {
            self.shared.setup.links().iter().for_each(|link| link.rest());
            self.cancel.pause(left.min(Duration::from_secs(1)))?;
        }
        self.cancel.check().map(|()| true)
    }

    fn remark(&mut self, text: &str) {
        self.voice.get().remark(text);
    }
}

impl Session<'_> {
    pub(super) fn bind_and_do(
        &mut self,
        input: Option<Relation>,
        bind: &dyn Fn(&mut Binder) -> Bound,
    ) -> Result<Done, Problem> {
        let inputs: Vec<_> = input.iter().map(|rows| rows.aliased("input")).collect();
        let scene = Scene { inputs: &inputs, stream: None, files: None, variables: &self.variables, catalog: self };
        let mut binder = Binder { dialect: self.dialect(), ..self.shared.setup.binder(self.step(), scene) };
        let bound = bind(&mut binder);
        self.heed(binder.problems)?;
        bound.effect.map_or(Ok(Done { rows: 0, output: bound.output }), |effect| effect(self))
    }

    /// Copies rows from another session's platform to a work table on this one's.
    fn copy_from(&self, other: &Session, rows: &Relation, lifetime: Lifetime) -> Result<Relation, Problem> {
        if self.platform == tutti_sql::Platform::Spark && std::sync::Arc::ptr_eq(&self.link, &other.link) {
            // Both are in one session of the cluster, so no row need leave it.
            return Ok(self.stage_rows(rows, lifetime)?.rows);
        }
        let (table, query) = (self.table_to_load(&rows.columns, lifetime, false)?, other.render(rows)?.text);
        let loading = self.loading(&table, &rows.columns, &Default::default())?;
        let copied = other.send(&query, |reader| {
            let batches = &mut |sink: tutti_connect::BatchSink| {
                self.with_progress(sink, |sink| reader.stream(&query, &rows.columns, sink))
            };
            self.with_driver(|driver| driver.load(&table, &rows.columns, &loading, batches))
        });
        copied.map_err(|problem| other.explain(problem, &[rows]))?;
        Ok(Relation::table(table, rows.columns.clone()))
    }
}
