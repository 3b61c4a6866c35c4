//! Batches on their way from readers to a statement, under back-pressure.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

use parking_lot::Mutex;
use tutti_model::{Column, Problem};

use crate::batch::arrow::record_batch::RecordBatch;
use crate::batch::{self, BatchSink};

const WAITING_BATCHES: usize = 8;

/// A server closes a request that stays empty for long.
const HEARTBEAT: Duration = Duration::from_secs(5);

/// It ends well only if it is told that it is whole. So a reader that fails or vanishes fails whoever takes from it.
#[derive(Clone)]
pub struct Feed(Arc<Shared>);

struct Shared {
    name: String,
    columns: Vec<Column>,
    receiver: Mutex<Option<Receiver<RecordBatch>>>,
    is_whole: AtomicBool,
    taken: AtomicU64,
    taken_bytes: AtomicU64,
}

impl Feed {
    pub(crate) fn new(columns: &[Column]) -> (Feed, SyncSender<RecordBatch>) {
        static FEEDS: AtomicU64 = AtomicU64::new(0);
        let (sender, receiver) = mpsc::sync_channel(WAITING_BATCHES);
        let shared = Shared {
            name: format!("tutti_stream_{}_rows", FEEDS.fetch_add(1, Ordering::Relaxed)),
            columns: columns.to_vec(),
            receiver: Mutex::new(Some(receiver)),
            is_whole: false.into(),
            taken: 0.into(),
            taken_bytes: 0.into(),
        };
        (Feed(Arc::new(shared)), sender)
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn columns(&self) -> &[Column] {
        &self.0.columns
    }

    pub fn taken(&self) -> u64 {
        self.0.taken.load(Ordering::Relaxed)
    }

    /// About as many as those rows have.
    pub(crate) fn taken_bytes(&self) -> u64 {
        self.0.taken_bytes.load(Ordering::Relaxed)
    }

    /// Must be said before the last sender goes.
    pub(crate) fn mark_whole(&self) {
        self.0.is_whole.store(true, Ordering::SeqCst);
    }

    /// Frees the readers that wait for room.
    pub(crate) fn close(&self) {
        *self.0.receiver.lock() = None;
    }

    /// The next batch, which is empty if none has come for a while.
    pub(crate) fn next(&self) -> Result<Option<RecordBatch>, Problem> {
        let received = self.0.receiver.lock().as_ref().map(|receiver| receiver.recv_timeout(HEARTBEAT));
        match received {
            Some(Ok(batch)) => {
                self.0.taken.fetch_add(batch.num_rows() as u64, Ordering::Relaxed);
                self.0.taken_bytes.fetch_add(batch.get_array_memory_size() as u64, Ordering::Relaxed);
                Ok(Some(batch))
            }
            Some(Err(RecvTimeoutError::Timeout)) => Ok(Some(RecordBatch::new_empty(batch::schema(self.columns())))),
            Some(Err(RecvTimeoutError::Disconnected)) if self.0.is_whole.load(Ordering::SeqCst) => Ok(None),
            _ => Err(Problem::error("The source's rows broke off.").outside()),
        }
    }

    pub fn drain(&self, sink: BatchSink) -> Result<(), Problem> {
        while let Some(batch) = self.next()? {
            if sink(batch)? == ControlFlow::Break(()) {
                break;
            }
        }
        Ok(())
    }
}
