//! Finding the files that a step asks for, and giving their list as rows.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::sync::Arc;
use std::time::Duration;

use tutti_connect::disk::AtomicFile;
use tutti_connect::files::quoted;
use tutti_connect::stores::scan;
use tutti_connect::stores::transfer::retrying;
use tutti_model::files::{Entry, FileList, Folder, Found};
use tutti_model::{Cancel, Problem, limits};
use tutti_sql::{Body, FileScan, Relation};
use tutti_steps::{Catalog, Done, FileListing, Scan, StepLog};

use super::stores::Stores;
use crate::exec::platform::loader::BulkLoader;
use crate::exec::state::execution::Execution;
use crate::exec::state::logger::StepLogger;
use crate::exec::state::step::StepState;
use crate::plan::Plan;

pub struct FileLister<'a> {
    pub execution: &'a Execution<'a>,
    pub log: &'a StepLogger<'a>,
    pub cancel: &'a Cancel,
    pub step: &'a StepState,
    pub stores: &'a Stores<'a>,
    pub loader: &'a BulkLoader<'a>,
    /// Foresees the files while SQL is only printed.
    pub offline: Option<&'a dyn Catalog>,
}

impl FileLister<'_> {
    /// The rows that list files, on the platform.
    pub fn rows_of(&self, list: &FileList) -> Result<Relation, Problem> {
        let (mut text, mut longest_row) = (String::from("path,name,bytes,modified\n"), 100);
        for Found { path, entry } in &list.files {
            let (start, modified) = (text.len(), entry.modified_text().unwrap_or_default());
            let _ = writeln!(text, "{},{},{},{modified}", quoted(path), quoted(&entry.name), entry.bytes);
            longest_row = longest_row.max(text.len() - start);
        }
        let (folder, name) = (&self.execution.scratch.folder, self.execution.work_name() + ".csv");
        AtomicFile::write(folder, &name, text.as_bytes())?;
        let path = if self.offline.is_some() { "the list of files".into() } else { folder.join(name) };
        let scan = FileScan::Csv { paths: vec![path], delimiter: ',', crlf: false, longest_row };
        self.loader.load_files(Relation::new(FileList::columns(), Body::Files(Arc::new(scan))), "the list of files")
    }
}

impl FileListing for FileLister<'_> {
    fn scan(&self, wanted: &Scan) -> Result<Option<FileList>, Problem> {
        if let Some(offline) = self.offline {
            self.log.remark(&format!("Files are looked for in {}.", wanted.folder.title()));
            return Ok(Some(offline.foresee(wanted).unwrap_or_default()));
        }
        let (Folder { store: name, path }, find) =
            (&wanted.folder, if wanted.is_prefix { scan::find_by_prefix } else { scan::find });
        let (plan, store) = (self.execution.plan, self.stores.open(name)?);
        let files = retrying(self.cancel, || find(&*store, path, &wanted.pattern, wanted.is_recursive))?;
        let mut list = files.map(|files| FileList { store: name.clone(), files });
        for archive in plan.archives_under(self.log.step(), &wanted.folder, &self.step.variables())? {
            list.iter_mut()
                .for_each(|list| list.files.retain(|file| !plan.whole_path(name, &file.path).starts_with(&archive)));
        }
        Ok(list)
    }

    fn files_in(&self, folder: &Folder) -> Result<Option<Vec<Entry>>, Problem> {
        let entries = self.stores.open(&folder.store)?.list(&folder.path)?;
        Ok(entries.map(|entries| entries.into_iter().filter(|entry| !entry.is_folder).collect()))
    }

    fn files_at(&self, paths: &[&str]) -> Result<FileList, Problem> {
        if paths.len() > limits::LISTED_FILES {
            return Err(Problem::error(format!("There are more files than the limit of {}.", limits::LISTED_FILES)));
        }
        let mut list =
            self.stores.local_files(paths).map_err(|problem| problem.cure("Print only paths, one on each line."))?;
        let mut known = HashSet::new();
        list.files.retain(|file| known.insert(file.path.clone()));
        Ok(list)
    }

    fn growing(&self, list: &FileList, quiet: Duration) -> Result<Vec<String>, Problem> {
        if list.files.is_empty() {
            return Ok(Vec::new());
        }
        scan::growing(&*self.stores.open(&list.store)?, &list.files, quiet, self.cancel)
    }

    fn keep_unseen(&self, name: &str, list: &mut FileList) -> Result<(), Problem> {
        let Plan { project, job, .. } = self.execution.plan;
        let key = self.execution.run.map_or_else(|| project.state_key(job, ""), |run| run.key.clone());
        let (seen, mut files) = (project.store.seen_files(&key, name)?, std::mem::take(&mut list.files));
        files.retain(|file| seen.get(&file.path).is_none_or(|seen| !self.stores.is_as_seen(list, file, seen)));
        list.files = files;
        Ok(())
    }

    fn give(&self, list: FileList) -> Result<Done, Problem> {
        let output = if self.step.is_read.get() { self.rows_of(&list)? } else { Relation::nothing() };
        let rows = list.files.len() as u64;
        self.execution.files.give(self.log, list);
        Ok(Done { rows, output })
    }
}
