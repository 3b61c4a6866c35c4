//! Files on their way into a warehouse, and the folder of a store that holds them meanwhile.

mod parts;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use tutti_model::files::join;
use tutti_model::{Cancel, Connection, Problem, TableName};

use crate::config::{Address, System};
use crate::shell::{self, Script};
use crate::traits::{Keys, Loading, StageStore, Store, Upload};

pub(crate) use parts::write_parts;

/// `staging` is a store's connection or an S3 URL. The others then say how to reach that URL.
pub(crate) const OPTIONS: [&str; 6] = ["staging", "endpoint", "region", "access_key", "secret_key", "profile"];

/// Where a warehouse's own options say that its files are staged.
pub enum OwnStage {
    Connection(String),
    Url(Box<Address>),
}

pub fn own_stage(warehouse: &Address) -> Result<Option<OwnStage>, Problem> {
    let Some(given) = warehouse.option(&["staging"]).filter(|given| !given.is_empty()) else { return Ok(None) };
    if !given.contains("://") {
        return Ok(Some(OwnStage::Connection(given.to_owned())));
    }
    let options = OPTIONS[1..]
        .iter()
        .chain(&["ca_cert"])
        .filter_map(|key| Some(((*key).to_owned(), warehouse.option(&[key])?.to_owned())));
    let address = Address::new(&Connection { url: given.to_owned(), ..Connection::default() }, &options.collect())?;
    if address.system != System::S3 || given.contains(['?', '@']) {
        return Err(Problem::error("The option staging is neither a connection's name nor a plain S3 URL.")
            .cure("Write it like s3://bucket/folder, and give access_key and secret_key as options of their own."));
    }
    Ok(Some(OwnStage::Url(Box::new(address))))
}

/// Sets one load apart from the others into the same work table.
pub(crate) fn load_name(table: &TableName) -> String {
    static LOADS: AtomicU64 = AtomicU64::new(0);
    format!("{}_load_{}", table.name, LOADS.fetch_add(1, Ordering::Relaxed))
}

/// One load's folder. A warehouse remembers the files that it has loaded, so no two loads share one.
pub(crate) struct StageFolder<'a> {
    store: Box<dyn Store>,
    path: String,
    pub url: String,
    cancel: &'a Cancel,
    loading: &'a Loading,
    root: &'a Path,
}

impl StageFolder<'_> {
    /// The folder is empty again afterwards, however `work` ends.
    pub fn with<T>(
        source: &StageStore,
        loading: &Loading,
        path: String,
        cancel: &Cancel,
        work: impl FnOnce(&StageFolder) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let store = source.open(cancel)?;
        let url = store.url(&path).ok_or_else(|| {
            Problem::error(format!(
                "No warehouse reads from {}, which the connection {} leads to.",
                source.address.system, source.name
            ))
            .cure("Stage through an S3 connection or, for Snowflake, an Azure one.")
            .outside()
        })?;
        let folder = StageFolder { store, path, url, cancel, loading, root: &source.root };
        let outcome = work(&folder);
        let tidied = loading
            .staging
            .clean
            .iter()
            .try_for_each(|script| folder.run("clean_command", script, &[("STAGEPATH", &folder.url)]));
        let cleaned = source.clean(&folder.path).map_err(|problem| problem.about("The staged files cannot be removed"));
        outcome.and_then(|done| tidied.and(cleaned).map(|()| done))
    }

    fn run(&self, setting: &str, text: &str, own: &[(&str, &str)]) -> Result<(), Problem> {
        let (mut variables, mut last_line) = (self.loading.variables.clone(), String::new());
        variables.set("OBJECTSTORAGE", self.store.url("").unwrap_or_default().trim_end_matches('/'));
        self.loading.staging.delimiter.into_iter().for_each(|sign| variables.set("DELIMITER", sign));
        own.iter().for_each(|(name, value)| variables.set(name, *value));
        let script = Script { text, interpreter: &tutti_model::STRICT_BASH.map(String::from), variables: &variables };
        let code = shell::run(&script, self.root, &self.loading.folder, self.cancel, &mut |line, _| {
            line.clone_into(&mut last_line);
            Ok(())
        })?;
        let failed = || Problem::error(format!("The script ended with {code}: {last_line}")).at(setting).outside();
        (code == 0).then_some(()).ok_or_else(failed)
    }

    /// Gives the file's size.
    pub fn put(&self, file: &Path, name: &str) -> Result<u64, Problem> {
        let upload = Upload::open(file, self.cancel, &|_| {})?;
        let sent = match &self.loading.staging.upload {
            None => self.store.put(&upload, &join(&self.path, name)),
            Some(script) => {
                let (from, to) = (file.to_string_lossy(), format!("{}/{name}", self.url));
                self.run("upload_command", script, &[("LOCALFILE", &from), ("STAGEPATH", &to)])
            }
        };
        sent.map(|()| upload.bytes)
    }

    pub fn keys(&self) -> Result<Keys, Problem> {
        self.store.keys()?.ok_or_else(|| {
    Problem::error("The staging store has no key that a warehouse could use.")
        .cure("Give it keys or, on Azure, a shared access signature; or give the warehouse iam_role or storage_integration.")
        .outside()
})
    }
}

/// How a warehouse gets into a store, as part of a statement.
pub(crate) struct Credentials {
    pub sql: String,
    secrets: Vec<String>,
}

impl Credentials {
    pub fn open(sql: String) -> Credentials {
        Credentials { sql, secrets: Vec::new() }
    }

    /// Each key as `NAME`, `between` and its value. No key has a character that needs escaping.
    pub fn of(keys: &[(&str, &str)], between: &str) -> Result<Credentials, Problem> {
        if keys.iter().any(|(_, key)| key.is_empty() || key.contains(['\'', '\\'])) {
            return Err(Problem::error("One of the store's keys is empty, or has a quote or a backslash.")
                .cure("Copy it again.")
                .outside());
        }
        let sql = keys.iter().map(|(name, key)| format!("{name}{between}'{key}'")).collect::<Vec<_>>().join(" ");
        Ok(Credentials { sql, secrets: keys.iter().map(|(_, key)| (*key).to_owned()).collect() })
    }

    pub fn hidden(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }

    /// A server may quote the statement in its error.
    pub fn hide_in(&self, mut problem: Problem, sql: &str) -> Problem {
        problem.cause = self.hidden(&problem.cause);
        problem.cure = problem.cure.as_deref().map(|cure| self.hidden(cure));
        problem.sql = Some(self.hidden(sql));
        problem.outside()
    }
}
