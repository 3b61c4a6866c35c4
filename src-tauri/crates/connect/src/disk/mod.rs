//! Files of this machine: writing them so that they appear whole, and noticing that they have changed.

mod atomic;
mod key_file;
mod stamp;

pub use atomic::{AtomicFile, draft_name, finish_switches, switch};
pub use key_file::{Key, KeyFile};
pub use stamp::{Stamp, WatchedFiles};
