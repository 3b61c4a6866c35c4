//! The files of this machine.

mod find;
mod read;
mod write;

pub use find::find;
pub use read::{Extent, FileCache, FileRead, FileSource};
pub use write::{AtomicFile, write_json};
