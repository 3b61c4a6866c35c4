//! Reading an [`Extraction`] into a [`Feed`], through several connections where all can see one moment.

mod activity;
mod changes;
mod clean;
mod plan;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tutti_model::run::Progress;
use tutti_model::{Cancel, Problem, names, nanoseconds};
use tutti_sql::extraction::{Conditions, Extraction, Partitioning};

use crate::batch::Feed;
use crate::batch::arrow::record_batch::RecordBatch;
use crate::traits::{Database, ReadRequest, Source};

pub use activity::{clock, least_delta, open_transactions};
pub use changes::Follower;

/// What a read needs from whoever runs it.
pub struct Reading<'a> {
    pub extraction: &'a Extraction,
    /// Only the first rows are wanted.
    pub limit: Option<u64>,
    pub cancel: &'a Cancel,
    pub connect: &'a dyn Fn() -> Result<Box<dyn Source>, Problem>,
    pub show_sql: &'a dyn Fn(&str),
    pub tell: &'a dyn Fn(String),
    pub warn: &'a dyn Fn(String),
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

struct Readers<'a> {
    extraction: &'a Extraction,
    requests: Vec<ReadRequest<'a>>,
    /// Stops them all, as soon as one fails or nobody listens.
    cancel: Cancel,
    next_request: AtomicUsize,
    done: AtomicU32,
    rows: AtomicU64,
    false_dates: Mutex<Vec<u64>>,
    failure: Mutex<Option<Problem>>,
}

impl Reading<'_> {
    /// Calls `consume` while the rows are being read. If the source fails, that is the problem that is given.
    pub fn run<T>(
        &self,
        mut source: Box<dyn Source>,
        consume: impl FnOnce(&Feed) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let (whole, shared, estimate) = match source.database().filter(|_| self.limit.is_none()) {
            None => (Conditions::default(), None, None),
            Some(database) if self.extraction.uncommitted => {
                database.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED")?;
                let plan = plan::plan(self.extraction, database)?;
                (plan.whole, None, plan.estimate)
            }
            Some(database) => {
                let plan = plan::plan(self.extraction, database)?;
                database.refuse_filtered(&self.extraction.query(&plan.whole))?;
                let sources = self.share(database, plan.pieces.len())?;
                if let Some(snapshots) = database.snapshots().filter(|_| sources.is_empty()) {
                    snapshots.isolate(&self.extraction.described)?.into_iter().for_each(self.warn);
                }
                (plan.whole, (!sources.is_empty()).then_some((sources, plan.pieces)), plan.estimate)
            }
        };
        let (sources, pieces) = shared.unwrap_or_else(|| (vec![source], vec![whole]));
        let request = |conditions| ReadRequest { conditions, limit: self.limit, ..ReadRequest::all(self.extraction) };
        let requests = Vec::from_iter(pieces.into_iter().map(request));
        (self.show_sql)(&match requests.len() {
            1 => requests[0].text(),
            count => format!("/* The first of {count} partitions. */\n{}", requests[0].text()),
        });
        let (next_request, done, rows, false_dates, failure) = Default::default();
        let (extraction, cancel) = (self.extraction, self.cancel.child());
        let readers = &Readers { extraction, requests, cancel, next_request, done, rows, false_dates, failure };
        let (feed, sender) = Feed::new(&extraction.columns);
        let outcome = std::thread::scope(|scope| {
            let (_consuming, ended) = mpsc::channel::<()>();
            let (progress, began, feed) = (self.progress, Instant::now(), &feed);
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_millis(250)) == Err(RecvTimeoutError::Timeout) {
                    progress(readers.progress(estimate, began.elapsed()));
                }
            });
            for source in sources {
                let sender = sender.clone();
                scope.spawn(move || readers.read(source, &sender, feed));
            }
            drop(sender);
            // Also if it panics, or the readers would wait for ever.
            let _stop = Stop(&readers.cancel, feed);
            consume(feed)
        });
        if let Some(failure) = readers.failure.lock().take().filter(|_| outcome.is_err()) {
            let failure = extraction
                .refuses_nanoseconds
                .iter()
                .fold(failure, |failure, step| nanoseconds::of_step(failure, step));
            return Err(failure.about(format_args!("Connection {}", extraction.connection)).outside());
        }
        for (column, count) in
            extraction.columns.iter().zip(&*readers.false_dates.lock()).filter(|(_, count)| **count > 0)
        {
            let name = names::show(&column.name);
            (self.warn)(format!(
                "{count} dates in column {name} do not exist, such as 0000-00-00, and are read as NULL."
            ));
        }
        outcome
    }

    /// Connections that all see one moment. None if one query has to read it all.
    fn share(&self, source: &mut dyn Database, pieces: usize) -> Result<Vec<Box<dyn Source>>, Problem> {
        let is_asked_for = self.extraction.partitioning != Partitioning::Automatic;
        let (mut readers, mut join) = (Vec::new(), None);
        if let Some(snapshots) = source.snapshots() {
            if pieces < 2 {
                return Ok(readers);
            }
            // A server that has few connections to spare is read through those.
            readers.extend((0..pieces.min(self.extraction.threads)).map_while(|_| (self.connect)().ok()));
            join = if readers.is_empty() { None } else { snapshots.hold(&self.extraction.described)? };
            if let Some(join) = &join {
                let joined = readers.iter_mut().try_for_each(|reader| reader.execute(join).map(drop));
                snapshots.release().and(joined)?;
            }
        }
        if join.is_none() && is_asked_for {
            (self.tell)("The partitions are read in one query, since several could not see the same moment.".into());
        }
        Ok(join.map(|_| readers).unwrap_or_default())
    }
}

struct Stop<'a>(&'a Cancel, &'a Feed);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.cancel();
        self.1.close();
    }
}

impl Readers<'_> {
    fn read(&self, mut source: Box<dyn Source>, sender: &SyncSender<RecordBatch>, feed: &Feed) {
        source.set_cancel(self.cancel.clone());

        while let Some(request) = self.requests.get(self.next_request.fetch_add(1, Ordering::Relaxed)) {
            let outcome = source.read(request, &mut |batch| {
                self.rows.fetch_add(batch.num_rows() as u64, Ordering::Relaxed);
                let unheard = |_| Problem::error("Nothing takes the rows.").outside();
                sender.send(clean::clean(batch, self.extraction)?).map(ControlFlow::Continue).map_err(unheard)
            });
            let found = match outcome {
                Ok(end) => end.false_dates,
                Err(problem) => {
                    let mut failure = self.failure.lock();
                    if !self.cancel.is_cancelled() {
                        *failure = Some(problem.with_sql(&request.text()));
                    }
                    return self.cancel.cancel();
                }
            };
            let mut counts = self.false_dates.lock();
            counts.resize(found.len(), 0);
            counts.iter_mut().zip(found).for_each(|(count, more)| *count += more);
            if self.done.fetch_add(1, Ordering::SeqCst) as usize + 1 == self.requests.len() {
                feed.mark_whole();
            }
        }
    }

    fn progress(&self, estimate: Option<u64>, elapsed: Duration) -> Progress {
        let (rows, done, all) =
            (self.rows.load(Ordering::Relaxed), self.done.load(Ordering::Relaxed), self.requests.len() as u32);
        let by_partitions = (all > 1 || done > 0).then(|| f64::from(done) / f64::from(all));
        let by_rows = estimate.filter(|estimate| *estimate > rows).map(|estimate| rows as f64 / estimate as f64);
        let fraction = by_rows.into_iter().chain(by_partitions).reduce(f64::max);
        let seconds = elapsed.as_secs_f64();
        Progress {
            note: None,
            part: None,
            rows: Some(rows),
            fraction,
            partitions: (all > 1).then_some((done, all)),
            rate: Some(rows as f64 / seconds),
            seconds_left: fraction
                .filter(|share| (0.01..1.0).contains(share))
                .map(|share| seconds * (1.0 - share) / share),
        }
    }
}
