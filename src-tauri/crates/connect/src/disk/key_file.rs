//! Rows' keys, which wait on disk so that any number of them takes little memory.

use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;

use tutti_model::Problem;

/// A file is open only while this much is added, since a schema may have thousands.
const BUFFER_BYTES: usize = 64 << 10;
const BATCH_BYTES: usize = 16 << 20;

/// The values of a key's columns, with a NUL between them. No value of a key has one.
pub type Key = Box<str>;

pub struct KeyFile {
    path: PathBuf,
    buffer: Vec<u8>,
    is_on_disk: bool,
    pub count: u64,
}

impl KeyFile {
    pub fn new(path: PathBuf) -> KeyFile {
        KeyFile { path, buffer: Vec::new(), is_on_disk: false, count: 0 }
    }

    pub fn add(&mut self, key: &[u8]) -> Result<(), Problem> {
        self.buffer.extend((key.len() as u32).to_le_bytes());
        self.buffer.extend_from_slice(key);
        self.count += 1;
        if self.buffer.len() >= BUFFER_BYTES {
            let file = OpenOptions::new().append(true).create(true).open(&self.path);
            file.and_then(|mut file| file.write_all(&self.buffer))
                .map_err(|error| Problem::io("write", &self.path, &error))?;
            self.buffer.clear();
            self.is_on_disk = true;
        }
        Ok(())
    }

    /// Visits so many keys at a time, and gives the number of visits. No key is twice in one.
    pub fn batches(&self, size: usize, visit: &mut dyn FnMut(&[Key]) -> Result<(), Problem>) -> Result<u64, Problem> {
        let unreadable = |error: std::io::Error| Problem::io("read", &self.path, &error);
        let stored: Box<dyn Read> = if self.is_on_disk {
            Box::new(File::open(&self.path).map_err(unreadable)?)
        } else {
            Box::new(std::io::empty())
        };
        let (mut all, mut visits) = (BufReader::new(stored.chain(&self.buffer[..])), 0);
        loop {
            let (mut batch, mut bytes) = (Vec::<Key>::new(), 0);
            while batch.len() < size && bytes < BATCH_BYTES && !all.fill_buf().map_err(unreadable)?.is_empty() {
                let mut length = [0; 4];
                all.read_exact(&mut length).map_err(unreadable)?;
                let mut key = vec![0; u32::from_le_bytes(length) as usize];
                all.read_exact(&mut key).map_err(unreadable)?;
                bytes += key.len();
                batch.push(String::from_utf8(key).map_err(|error| unreadable(std::io::Error::other(error)))?.into());
            }
            if batch.is_empty() {
                return Ok(visits);
            }
            // Whole numbers then come in their own order, in which an index is quickest.
            batch.sort_unstable_by(|a, b| a.len().cmp(&b.len()).then_with(|| a.cmp(b)));
            batch.dedup();
            visit(&batch)?;
            visits += 1;
        }
    }
}

impl Drop for KeyFile {
    fn drop(&mut self) {
        if self.is_on_disk {
            drop(std::fs::remove_file(&self.path));
        }
    }
}
