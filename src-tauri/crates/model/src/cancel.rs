use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Problem;

/// A request to stop, shared between whoever asks and the work that obeys.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Flag>);

#[derive(Debug, Default)]
struct Flag {
    raised: AtomicBool,
    parent: Option<Cancel>,
}

impl Cancel {
    /// A token that stops with this one, and can also be stopped alone.
    pub fn child(&self) -> Cancel {
        Cancel(Arc::new(Flag { raised: AtomicBool::new(false), parent: Some(self.clone()) }))
    }

    pub fn cancel(&self) {
        self.0.raised.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.raised.load(Ordering::Relaxed) || self.0.parent.as_ref().is_some_and(Cancel::is_cancelled)
    }

    pub fn check(&self) -> Result<(), Problem> {
        if self.is_cancelled() { Err(Problem::error("The work was cancelled.").outside()) } else { Ok(()) }
    }
}
