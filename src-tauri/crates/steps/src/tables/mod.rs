//! Steps that read and write tables and files.

pub mod export;
pub mod local_file;
mod replacing;
pub mod table;
pub mod view;

const CATEGORY: &str = "Tables and files";
