//! A file of this machine on its way to a store.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tutti_model::files::still_being_written;
use tutti_model::{Cancel, Problem};

use crate::batch::ByteSink;

/// A larger file goes in parts of this size, or in as many as S3 takes.
const PART_BYTES: u64 = 8 << 20;
const MOST_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 4;
/// For the parts of all uploads.
const ROOM_MEGABYTES: u64 = 64;
static ROOM: Semaphore = Semaphore::const_new(ROOM_MEGABYTES as usize);

pub struct Upload<'a> {
    file: Mutex<File>,
    path: &'a Path,
    opened: std::fs::Metadata,
    pub bytes: u64,
    cancel: &'a Cancel,
    /// Told of each further stretch that has been sent.
    advanced: &'a (dyn Fn(u64) + Sync),
}

impl<'a> Upload<'a> {
    pub fn open(path: &'a Path, cancel: &'a Cancel, advanced: &'a (dyn Fn(u64) + Sync)) -> Result<Upload<'a>, Problem> {
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?, file)));
        let (opened, file) = opened.map_err(|error| Problem::io("read", path, &error))?;
        Ok(Upload { file: Mutex::new(file), path, bytes: opened.len(), opened, cancel, advanced })
    }

    /// With the last piece it is known that the file has not changed meanwhile.
    fn piece(&self, offset: u64, most: u64) -> Result<Bytes, Problem> {
        self.cancel.check()?;
        let (mut file, length) = (self.file.lock(), most.min(self.bytes - offset));
        let mut piece = Vec::with_capacity(length as usize);
        let read = file.seek(SeekFrom::Start(offset)).and_then(|_| (&*file).take(length).read_to_end(&mut piece));
        match read.and_then(|_| file.metadata()) {
            Ok(now) if (now.len(), now.modified().ok()) == (self.bytes, self.opened.modified().ok()) => {
                Ok(piece.into())
            }
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => Err(Problem::io("read", self.path, &error)),
            _ => Err(still_being_written(self.path.display())),
        }
    }

    pub(crate) fn pour(&self, piece_bytes: u64, sink: ByteSink) -> Result<(), Problem> {
        self.pieces(piece_bytes).try_for_each(|piece| sink(&piece?))
    }

    /// Each counts as sent once it is taken.
    pub(crate) fn pieces(&self, piece_bytes: u64) -> impl Iterator<Item = Result<Bytes, Problem>> {
        let piece = move |offset| self.piece(offset, piece_bytes).inspect(|piece| (self.advanced)(piece.len() as u64));
        (0..self.bytes).step_by(piece_bytes as usize).map(piece)
    }

    pub(crate) fn has_parts(&self) -> bool {
        self.bytes > PART_BYTES
    }

    /// Sends the parts, at least one and a few at a time. Gives the answers in order.
    pub(crate) async fn in_parts<T>(
        &self,
        send: impl AsyncFn(u64, Bytes) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        let part_bytes = PART_BYTES.max(self.bytes.div_ceil(MOST_PARTS));
        let part = async |index: u64| {
            let _room =
                ROOM.acquire_many(part_bytes.min(self.bytes).div_ceil(1 << 20).min(ROOM_MEGABYTES) as u32).await;
            let piece = self.piece(index * part_bytes, part_bytes)?;
            let length = piece.len() as u64;
            send(index, piece).await.map(|answer| ((self.advanced)(length), (index, answer)).1)
        };
        let parts = stream::iter(0..self.bytes.div_ceil(part_bytes).max(1)).map(&part);
        let mut answers: Vec<(u64, T)> = parts.buffer_unordered(PARTS_AT_ONCE).try_collect().await?;
        answers.sort_by_key(|(index, _)| *index);
        Ok(answers.into_iter().map(|(_, answer)| answer).collect())
    }

    /// `stored` is the size that the store reports.
    pub(crate) fn check_size(&self, stored: Option<u64>) -> Result<(), Problem> {
        if stored == Some(self.bytes) {
            return Ok(());
        }
        let cause =
            format!("{} has {} bytes, and {} have arrived.", self.path.display(), self.bytes, stored.unwrap_or(0));
        Err(Problem::error(cause).cure("Check the store's free space, and run again.").outage())
    }
}
