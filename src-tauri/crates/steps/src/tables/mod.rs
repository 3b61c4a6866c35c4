//! Steps that read and write tables and files.

pub mod export;
pub mod local_file;
pub mod table;
pub mod view;

const CATEGORY: &str = "Tables and files";
