//! The file stores that a session reaches, among them its own cluster's folders.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use tutti_connect::files::label;
use tutti_connect::stores::scan;
use tutti_connect::stores::transfer::{Transfer, Transferred};
use tutti_connect::traits::{ClusterFiles, Store};
use tutti_model::files::{Entry, FileList, Found, ReadOptions, split};
use tutti_model::{Cancel, Problem, TableName, names};
use tutti_sql::{Body, Relation, TableColumn, Vendor};
use tutti_steps::StepLog;

use crate::exec::platform::connection::PlatformConnection;
use crate::exec::state::logger::StepLogger;
use crate::plan::Plan;
use crate::project::link::Link;

pub struct Stores<'a> {
    pub plan: &'a Plan<'a>,
    pub log: &'a StepLogger<'a>,
    pub cancel: &'a Cancel,
    pub connection: &'a PlatformConnection<'a>,
}

impl Stores<'_> {
    /// `None` is this machine.
    pub fn open(&self, name: &Option<String>) -> Result<Box<dyn Store>, Problem> {
        if self.connection.connects
            && self.cluster(name).is_some_and(|link| link.connection.name == self.connection.name())
        {
            return self.with_cluster(|files| Ok(files.store()));
        }
        self.plan.project.file_stores().open(name.as_deref(), self.cancel)
    }

    /// The link of a store that is a cluster.
    pub fn cluster(&self, store: &Option<String>) -> Option<Arc<Link>> {
        self.plan.link_to(store.as_ref()?).ok().filter(|link| link.vendor == Vendor::SPARK)
    }

    /// Whether a store is the cluster that this session works on. Another cluster's folders are refused.
    pub fn is_cluster(&self, store: &Option<String>) -> Result<bool, Problem> {
        match self.cluster(store).map(|link| link.connection.name.clone()) {
            Some(name) if name != self.connection.name() => {
                Err(Problem::error(format!("The folders of {name} are read and written only by jobs that run on it."))
                    .cure("Run the job there.")
                    .outside())
            }
            own => Ok(own.is_some()),
        }
    }

    fn with_cluster<T>(&self, work: impl FnOnce(&mut dyn ClusterFiles) -> Result<T, Problem>) -> Result<T, Problem> {
        self.connection
            .with_driver(|driver| work(driver.cluster_files().ok_or_else(|| Problem::error("This needs Spark."))?))
    }

    /// A temporary view of some of the cluster's files, and its columns.
    pub fn cluster_view(
        &self,
        files: &[Found],
        options: &ReadOptions,
    ) -> Result<(TableName, Vec<TableColumn>), Problem> {
        self.with_cluster(|cluster| cluster.files_view(files, options)).map_err(Problem::outside)
    }

    pub fn cluster_rows(&self, files: &[Found], options: &ReadOptions) -> Result<Relation, Problem> {
        let (name, columns) = self.cluster_view(files, options)?;
        Ok(TableColumn::read_all(&columns, Body::Table { name: Arc::new(name), is_view: true }, "files"))
    }

    /// Has `work` copy or move these files, and reports its progress.
    pub fn transfer(
        &self,
        list: &FileList,
        threads: usize,
        work: impl FnOnce(&Transfer) -> Transferred,
    ) -> Result<Transferred, Problem> {
        let (from, began, count) = (self.open(&list.store)?, Instant::now(), list.files.len());
        let size = list.files.iter().map(|file| file.entry.bytes).sum::<u64>().max(1) as f64;
        let progress = |files: usize, bytes: u64| {
            let (done, rate) = (bytes as f64 / 1e6, bytes as f64 / 1e6 / began.elapsed().as_secs_f64());
            let note = format!("{files} of {count} files, {done:.0} MB, {rate:.1} MB/s");
            self.log.show_progress(note, Some((bytes as f64 / size).min(1.0)));
        };
        Ok(work(&Transfer { from: &*from, files: &list.files, threads, cancel: self.cancel, progress: &progress }))
    }

    /// The files among these paths of this machine, as they are now.
    pub fn local_files(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<FileList, Problem> {
        let (root, store, mut files) = (&self.plan.project.root, self.open(&None)?, Vec::new());
        for path in paths.into_iter().map(|path| label(root, &root.join(path))) {
            let missing = || Problem::error(format!("There is no file {}.", names::show(&path))).outside();
            let entry = Entry { name: split(&path).1.to_owned(), ..store.stat(&path)?.ok_or_else(missing)? };
            files.extend((!entry.is_folder).then_some(Found { path, entry }));
        }
        Ok(FileList { store: None, files })
    }

    /// What is remembered of a file that has been processed: its version, and on a second line its content.
    pub fn seen_as(&self, list: &FileList, file: &Found) -> String {
        let content = self.content(list, file).map(|content| format!("\n{} {content}", file.entry.bytes));
        self.version(list, file) + &content.unwrap_or_default()
    }

    /// A file that was only touched, or delivered again as it was, has no new rows.
    pub fn is_as_seen(&self, list: &FileList, file: &Found, seen: &str) -> bool {
        let (version, content) = seen.split_once('\n').unwrap_or((seen, ""));
        let of_this_size = content.strip_prefix(&format!("{} ", file.entry.bytes));
        version == self.version(list, file)
            || of_this_size.is_some_and(|seen| self.content(list, file).is_some_and(|now| now == seen))
    }

    /// An empty file is a signal, and only its time can tell that it has come again.
    fn content(&self, list: &FileList, file: &Found) -> Option<String> {
        match list.store {
            _ if file.entry.bytes == 0 => None,
            None => scan::digest(&self.plan.project.root.join(&file.path), self.cancel),
            Some(_) => file.entry.tag.clone(),
        }
    }

    /// A file on this machine can be changed, and keep its size and its time.
    fn version(&self, list: &FileList, file: &Found) -> String {
        let local = list.store.is_none().then(|| scan::fingerprint(&self.plan.project.root.join(&file.path)));
        file.entry.version() + &local.flatten().unwrap_or_default()
    }
}
