//! What steps ask of file stores: finding files, and copying and moving them.

use std::fmt::Write as _;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tutti_connect::files::{AtomicFile, label, quoted};
use tutti_connect::stores::transfer::{Arrivals, Transfer, retrying};
use tutti_connect::stores::{Store, Upload, scan};
use tutti_model::files::{Entry, FileList, Folder, Found, TextParts, join, split};
use tutti_model::run::Progress;
use tutti_model::{Problem, limits, names};
use tutti_sql::{Body, FileScan, Relation};
use tutti_steps::{CleanUp, Done, Filing, FolderWrite, Scan};
use tutti_store::Seen;

use super::{Mode, Session};

/// Names in the output of a test.
const SHOWN_FILES: usize = 100;

pub(super) fn place(folder: &Folder) -> String {
    let path = if folder.path.is_empty() { "the top folder" } else { &folder.path };
    folder.store.as_ref().map_or(path.to_owned(), |store| format!("{path} on {store}"))
}

impl Session<'_> {
    pub(super) fn store_at(&self, name: &Option<String>) -> Result<Box<dyn Store>, Problem> {
        if self.offline.is_none() && self.is_own_cluster(name) {
            return self
                .with_spark(|spark| Ok(Box::new(tutti_connect::spark::Folders::new(spark.clone())) as Box<dyn Store>));
        }
        self.shared.setup.project.open_store(name.as_deref(), &self.cancel)
    }

    /// Whether files may be changed. Where SQL is only printed, it says what would be done.
    pub(super) fn changes_files(&self, action: impl FnOnce() -> String) -> bool {
        if self.shared.mode == Mode::Print {
            self.voice.get().remark(&action());
        }
        self.shared.mode == Mode::Run && !self.is_finished
    }

    pub(super) fn transfer(
        &self,
        list: &FileList,
        threads: usize,
        work: impl FnOnce(&Transfer) -> Arrivals,
    ) -> Result<Arrivals, Problem> {
        let (from, began, count) = (self.store_at(&list.store)?, Instant::now(), list.files.len());
        let size = list.files.iter().map(|file| file.entry.bytes).sum::<u64>().max(1) as f64;
        let progress = |files: usize, bytes: u64| {
            let (done, rate) = (bytes as f64 / 1e6, bytes as f64 / 1e6 / began.elapsed().as_secs_f64());
            let note = format!("{files} of {count} files, {done:.0} MB, {rate:.1} MB/s");
            self.voice.get().progress(Progress {
                note: Some(note),
                fraction: Some((bytes as f64 / size).min(1.0)),
                ..Progress::default()
            });
        };
        Ok(work(&Transfer { from: &*from, files: &list.files, threads, cancel: &self.cancel, progress: &progress }))
    }

    /// A file on this machine can be changed, and keep its size and its time.
    fn version(&self, list: &FileList, file: &Found) -> String {
        let local = list.store.is_none().then(|| scan::fingerprint(&self.shared.setup.project.root.join(&file.path)));
        file.entry.version() + &local.flatten().unwrap_or_default()
    }

    /// The rows that list files, on the platform.
    pub(super) fn list_rows(&self, list: &FileList) -> Result<Relation, Problem> {
        let (mut text, mut longest_row) = (String::from("path,name,bytes,modified\n"), 100);
        for Found { path, entry } in &list.files {
            let start = text.len();
            let _ = writeln!(
                text,
                "{},{},{},{}",
                quoted(path),
                quoted(&entry.name),
                entry.bytes,
                entry.modified_text().unwrap_or_default()
            );
            longest_row = longest_row.max(text.len() - start);
        }
        let (folder, name) = (&self.shared.scratch.folder, self.work_name() + ".csv");
        AtomicFile::write(folder, &name, text.as_bytes())?;
        let path = if self.shared.mode == Mode::Print { "the list of files".into() } else { folder.join(name) };
        let scan = FileScan::Csv { paths: vec![path], delimiter: ',', crlf: false, longest_row };
        self.on_platform(Relation::new(FileList::columns(), Body::Files(Arc::new(scan))), "the list of files")
    }

    pub(super) fn note_files(&self, list: FileList) {
        self.gains.lock().files = Some(list.clone());
        self.shared.set_files(self.step(), list);
    }

    pub(super) fn local_files(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<FileList, Problem> {
        let (root, store, mut files) = (&self.shared.setup.project.root, self.store_at(&None)?, Vec::new());
        for path in paths.into_iter().map(|path| label(root, &root.join(path))) {
            let missing = || Problem::error(format!("There is no file {}.", names::show(&path))).outside();
            let entry = Entry { name: split(&path).1.to_owned(), ..store.stat(&path)?.ok_or_else(missing)? };
            files.extend((!entry.is_folder).then_some(Found { path, entry }));
        }
        Ok(FileList { store: None, files })
    }
}

impl Filing for Session<'_> {
    fn scan(&mut self, wanted: &Scan) -> Result<Option<FileList>, Problem> {
        if let Some(offline) = self.offline {
            self.voice.get().remark(&format!("Files are looked for in {}.", place(&wanted.folder)));
            return Ok(Some(offline.foresee(wanted).unwrap_or_default()));
        }
        let (Folder { store: name, path }, find) =
            (&wanted.folder, if wanted.is_prefix { scan::find_by_prefix } else { scan::find });
        let store = self.store_at(name)?;
        let files = retrying(&self.cancel, || find(&*store, path, &wanted.pattern, wanted.is_recursive))?;
        let mut list = files.map(|files| FileList { store: name.clone(), files });
        for archive in self.shared.setup.archives_under(self.step(), &wanted.folder, &self.variables)? {
            list.iter_mut().for_each(|list| {
                list.files.retain(|file| !self.shared.setup.whole_path(name, &file.path).starts_with(&archive))
            });
        }
        Ok(list)
    }

    fn files_in(&mut self, folder: &Folder) -> Result<Option<Vec<Entry>>, Problem> {
        let entries = self.store_at(&folder.store)?.list(&folder.path)?;
        Ok(entries.map(|entries| entries.into_iter().filter(|entry| !entry.is_folder).collect()))
    }

    fn files_at(&mut self, paths: &[&str]) -> Result<FileList, Problem> {
        if paths.len() > limits::LISTED_FILES {
            return Err(Problem::error(format!("There are more files than the limit of {}.", limits::LISTED_FILES)));
        }
        let mut list =
            self.local_files(paths).map_err(|problem| problem.cure("Print only paths, one on each line."))?;
        let mut known = std::collections::HashSet::new();
        list.files.retain(|file| known.insert(file.path.clone()));
        Ok(list)
    }

    fn growing(&mut self, list: &FileList, quiet: Duration) -> Result<Vec<String>, Problem> {
        if list.files.is_empty() {
            Ok(Vec::new())
        } else {
            scan::growing(&*self.store_at(&list.store)?, &list.files, quiet, &self.cancel)
        }
    }

    fn keep_unseen(&mut self, name: &str, list: &mut FileList) -> Result<(), Problem> {
        let setup = self.shared.setup;
        let key = self.shared.run.map_or_else(|| setup.project.state_key(setup.job, ""), |run| run.key.clone());
        let (seen, mut files) = (setup.project.store.seen_files(&key, name)?, std::mem::take(&mut list.files));
        files.retain(|file| seen.get(&file.path).is_none_or(|version| *version != self.version(list, file)));
        list.files = files;
        Ok(())
    }

    fn mark_seen(&mut self, name: &str, list: &FileList) {
        if self.shared.mode == Mode::Run {
            let versions = list.files.iter().map(|file| (file.path.clone(), self.version(list, file))).collect();
            self.gains.lock().seen = Some(Seen { list: name.to_owned(), versions });
        }
    }

    fn copy(&mut self, list: &FileList, to: &Folder, threads: usize, clean: CleanUp) -> Result<FileList, Problem> {
        if !self.changes_files(|| format!("The files are copied to {}.", place(to))) || list.files.is_empty() {
            return Ok(list.clone());
        }
        let target = self.store_at(&to.store)?;
        let (files, outcome) =
            self.transfer(list, threads, |transfer| transfer.copy(&*target, &to.path, &self.shared.scratch.folder))?;
        let copies = FileList { store: to.store.clone(), files };
        self.clean_later(&copies, clean);
        outcome?;
        let bytes: u64 = copies.files.iter().map(|file| file.entry.bytes).sum();
        self.tell(format!("Files copied to {}: {}, of {bytes} bytes.", place(to), copies.files.len()));
        Ok(copies)
    }

    fn shift(&mut self, list: &FileList, to: Option<&str>) -> Result<FileList, Problem> {
        let action = to.map_or("deleted".into(), |folder| format!("moved to {folder}"));
        if !self.changes_files(|| format!("The files are {action}.")) {
            return Ok(list.clone());
        }
        let (files, outcome) = self.transfer(list, 8, |transfer| transfer.shift(to))?;
        self.tell(format!("Files {action}: {}.", files.len()));
        outcome.map(|()| FileList { store: list.store.clone(), files })
    }

    fn put_flag(&mut self, folder: &Folder, name: &str, clean: CleanUp) -> Result<(), Problem> {
        if !self.changes_files(|| format!("Then {name} is written there.")) {
            return Ok(());
        }
        let (scratch, empty, path) = (&self.shared.scratch.folder, self.work_name(), join(&folder.path, name));
        AtomicFile::write(scratch, &empty, &[])?;
        let store = self.store_at(&folder.store)?;
        retrying(&self.cancel, || store.put(&Upload::open(&scratch.join(&empty), &self.cancel, &|_| {})?, &path))?;
        let files = vec![Found { path, entry: Entry { name: name.to_owned(), ..Entry::default() } }];
        self.clean_later(&FileList { store: folder.store.clone(), files }, clean);
        Ok(())
    }

    fn remove_file(&mut self, folder: &Folder, name: &str) -> Result<(), Problem> {
        if self.shared.mode != Mode::Run {
            return Ok(());
        }
        let store = self.store_at(&folder.store)?;
        retrying(&self.cancel, || store.remove(&join(&folder.path, name)))
    }

    fn write_parts(
        &mut self,
        rows: &Relation,
        folder: &str,
        parts: &TextParts,
        clean: CleanUp,
    ) -> Result<(FileList, u64), Problem> {
        let (list, count) =
            self.write_text_parts(rows, folder, parts).map_err(|problem| self.explain(problem, &[rows]))?;
        self.clean_later(&list, clean);
        Ok((list, count))
    }

    fn write_folder(&mut self, write: &FolderWrite) -> Result<u64, Problem> {
        self.add_write(write).map_err(|problem| self.explain(problem, &[&write.rows]))
    }

    fn mirror(&mut self, from: &Folder, to: &Folder) -> Result<(), Problem> {
        self.mirror_writes(from, to)
    }

    fn give(&mut self, list: FileList) -> Result<Done, Problem> {
        if self.shared.mode == Mode::Test {
            list.files
                .iter()
                .take(SHOWN_FILES)
                .for_each(|file| self.tell(format!("{} ({} bytes)", file.path, file.entry.bytes)));
            self.tell(format!("Files that a run would take: {}.", list.files.len()));
        }
        let is_read = self.is_read.get() && self.shared.mode != Mode::Test;
        let (rows, output) =
            (list.files.len() as u64, if is_read { self.list_rows(&list)? } else { Relation::nothing() });
        self.note_files(list);
        Ok(Done { rows, output })
    }
}
