//! Copying, moving and removing files.

use tutti_connect::disk::AtomicFile;
use tutti_connect::stores::dataset::Write;
use tutti_connect::stores::transfer::retrying;
use tutti_connect::traits::Upload;
use tutti_model::files::{Entry, FileFormat, FileList, Folder, Found, join};
use tutti_model::{Cancel, Problem};
use tutti_steps::{CleanUp, FileOps, StepLog};
use tutti_store::Seen;

use super::file_cleanup::FileCleanup;
use super::folders::dataset_in;
use crate::exec::backend::SessionParts;
use crate::exec::files::skipped::moved_or_deleted;
use crate::exec::files::stores::Stores;
use crate::exec::state::execution::Execution;
use crate::exec::state::logger::StepLogger;
use crate::project::datasets::listed;

pub struct LiveFileOps<'a> {
    execution: &'a Execution<'a>,
    log: &'a StepLogger<'a>,
    cancel: &'a Cancel,
    stores: &'a Stores<'a>,
    cleanup: &'a FileCleanup,
}

impl<'a> LiveFileOps<'a> {
    pub fn new(
        SessionParts { execution, log, cancel, stores, .. }: SessionParts<'a>,
        cleanup: &'a FileCleanup,
    ) -> LiveFileOps<'a> {
        LiveFileOps { execution, log, cancel, stores, cleanup }
    }
}

impl FileOps for LiveFileOps<'_> {
    fn mark_seen(&self, name: &str, list: &FileList) {
        let versions = list.files.iter().map(|file| (file.path.clone(), self.stores.seen_as(list, file))).collect();
        self.log.outputs().seen = Some(Seen { list: name.to_owned(), versions });
    }

    fn copy(&self, list: &FileList, to: &Folder, threads: usize, clean: CleanUp) -> Result<FileList, Problem> {
        if list.files.is_empty() {
            return Ok(list.clone());
        }
        let (target, scratch) = (self.stores.open(&to.store)?, &self.execution.scratch.folder);
        let (files, outcome) =
            self.stores.transfer(list, threads, |transfer| transfer.copy(&*target, &to.path, scratch))?;
        let copies = FileList { store: to.store.clone(), files };
        self.cleanup.add(self.log, &copies, clean);
        outcome?;
        let bytes: u64 = copies.files.iter().map(|file| file.entry.bytes).sum();
        self.log.info(format!("Files copied to {}: {}, of {bytes} bytes.", to.title(), copies.files.len()));
        Ok(copies)
    }

    fn move_to(&self, list: &FileList, to: Option<&str>) -> Result<FileList, Problem> {
        let (files, outcome) = self.stores.transfer(list, 8, |transfer| transfer.move_to(to))?;
        self.log.info(format!("Files {}: {}.", moved_or_deleted(to), files.len()));
        outcome.map(|()| FileList { store: list.store.clone(), files })
    }

    fn put_flag(&self, folder: &Folder, name: &str, clean: CleanUp) -> Result<(), Problem> {
        let (scratch, empty, path) =
            (&self.execution.scratch.folder, self.execution.work_name(), join(&folder.path, name));
        AtomicFile::write(scratch, &empty, &[])?;
        let store = self.stores.open(&folder.store)?;
        retrying(self.cancel, || store.put(&Upload::open(&scratch.join(&empty), self.cancel, &|_| {})?, &path))?;
        let files = vec![Found { path, entry: Entry { name: name.to_owned(), ..Entry::default() } }];
        self.cleanup.add(self.log, &FileList { store: folder.store.clone(), files }, clean);
        Ok(())
    }

    fn remove_file(&self, folder: &Folder, name: &str) -> Result<(), Problem> {
        let store = self.stores.open(&folder.store)?;
        retrying(self.cancel, || store.remove(&join(&folder.path, name)))
    }

    fn mirror(&self, from: &Folder, to: &Folder) -> Result<(), Problem> {
        let (source, target) = (self.stores.open(&from.store)?, self.stores.open(&to.store)?);
        let mut wanted = dataset_in(&*source, from, FileFormat::Parquet, self.cancel)?.files;
        let there = dataset_in(&*target, to, FileFormat::Parquet, self.cancel)?;
        let is_stale =
            |file: &&Entry| Write::of(&file.name).is_some() && wanted.iter().all(|other| other.name != file.name);
        let stale: Vec<&Entry> = there.superseded.iter().chain(&there.files).filter(is_stale).collect();
        wanted.retain(|file| there.files.iter().all(|other| (&other.name, other.bytes) != (&file.name, file.bytes)));
        // One at a time, so that the copy is always as the folder once was.
        self.copy(&listed(from, wanted), to, 1, CleanUp::default())?;
        stale.iter().try_for_each(|file| retrying(self.cancel, || target.remove(&join(&to.path, &file.name))))
    }
}
