//! Data files on this machine: finding, reading and writing them.

mod delimited;
pub mod documents;
mod find;
mod formulas;
mod json;
mod orc;
mod parquet;
mod read;
mod xlsx;

use std::path::Path;

use tutti_model::files::FileFormat;
use tutti_model::{Column, Problem};

use crate::batch::Batches;

pub use delimited::{WrittenParts, part_name, write_parts};
pub use find::{find, label, names_below};
pub use formulas::guarded;
pub use read::{Extent, FileCache, FileRead, FileSource};
pub use tutti_formats::BadRow;
pub use tutti_formats::detected::unsettled;

/// Writes a file, and gives the number of rows.
pub type Writer = fn(&Path, &[Column], Batches) -> Result<u64, Problem>;

/// `None` for the formats that DuckDB writes. Its own JSON has NaN, and timestamps that are not ISO 8601.
pub fn writer(format: FileFormat) -> Option<Writer> {
    Some(match format {
        FileFormat::Parquet | FileFormat::Csv => return None,
        FileFormat::Json => |path, columns, batches| json::write_json(path, columns, true, batches),
        FileFormat::Jsonl => |path, columns, batches| json::write_json(path, columns, false, batches),
        FileFormat::Orc => orc::write_orc,
        FileFormat::Xlsx => xlsx::write_xlsx,
        FileFormat::Text => delimited::write_lines,
    })
}

/// A field of CSV that is text whatever it looks like.
pub fn quoted(text: &str) -> String {
    let mut field = Vec::new();
    tutti_formats::quote(text.as_bytes(), &mut field);
    String::from_utf8_lossy(&field).into_owned()
}
