//! Writing files so that no reader sees half of one.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use tutti_model::{Column, Problem, Rows};

use crate::{Batches, batch};

/// A file that is written under a hidden name, and gets its own when it is whole.
pub struct AtomicFile {
    /// Always the same for one file, so that the next write replaces what a killed one left.
    pub draft: PathBuf,
    path: PathBuf,
}

impl AtomicFile {
    /// Creates the folder if need be.
    pub fn new(folder: &Path, name: &str) -> Result<AtomicFile, Problem> {
        fs::create_dir_all(folder).map_err(|error| Problem::io("create the folder", folder, &error))?;
        Ok(AtomicFile { draft: folder.join(format!(".{name}.partial")), path: folder.join(name) })
    }

    pub fn write(folder: &Path, name: &str, content: &[u8]) -> Result<(), Problem> {
        let file = AtomicFile::new(folder, name)?;
        fs::write(&file.draft, content).map_err(|error| Problem::io("write", &file.path, &error))?;
        file.publish()
    }

    pub fn publish(self) -> Result<(), Problem> {
        let synced = File::options().write(true).open(&self.draft).and_then(|draft| draft.sync_all());
        synced
            .and_then(|()| fs::rename(&self.draft, &self.path))
            .map_err(|error| Problem::io("write", &self.path, &error))
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.draft);
    }
}

/// Writes rows as JSON objects, in an array or one to a line. Gives their number.
pub fn write_json(path: &Path, columns: &[Column], in_array: bool, batches: Batches) -> Result<u64, Problem> {
    let unwritable = |error: std::io::Error| Problem::io("write", path, &error);
    let mut out = BufWriter::with_capacity(1 << 18, File::create(path).map_err(unwritable)?);
    let (header, mut count) = (Rows::new(columns.to_vec()), 0);
    let [start, between, end] = if in_array { ["[\n", ",\n", "\n]\n"] } else { ["", "\n", "\n"] };
    batches(&mut |batch| {
        for row in 0..batch.num_rows() {
            out.write_all(if count == 0 { start } else { between }.as_bytes()).map_err(unwritable)?;
            header.write_json_row(&batch::text_row(&batch, columns, row), &mut out).map_err(unwritable)?;
            count += 1;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    let end = if count > 0 {
        end
    } else if in_array {
        "[]\n"
    } else {
        ""
    };
    out.write_all(end.as_bytes()).and_then(|()| out.flush()).map_err(unwritable).map(|()| count)
}
