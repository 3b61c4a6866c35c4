//! The project's connections.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_connect::address::{self, Address, System, form};
use tutti_connect::ssh::HostKey;
use tutti_model::{Cancel, Connection, LOCAL_CONNECTION, Problem, Rows, names};
use tutti_store::keychain;

use tutti_sql::Vendor;

use crate::link::Link;
use crate::{Project, locks};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ConnectionInfo {
    /// It belongs to the environment in use.
    pub is_overridden: bool,
    pub name: String,
    /// Its kind of database or of file store.
    pub kind: String,
    /// Without its secrets.
    pub url: String,
    /// It keeps files, and not tables.
    pub is_store: bool,
    /// It is a store, or a cluster with folders of its own.
    pub has_folders: bool,
}

#[derive(Serialize, TS)]
pub struct ConnectionForm {
    pub kind: String,
    pub values: IndexMap<String, String>,
    /// The keychain holds one.
    pub has_secret: bool,
}

impl ConnectionForm {
    pub fn of(connection: &Connection) -> Result<ConnectionForm, Problem> {
        let (vendor, values) = form::to_form(connection)?;
        Ok(ConnectionForm { kind: vendor.name().into(), values, has_secret: connection.keychain_entry.is_some() })
    }
}

/// A form as a user has filled it in. With no password among its values it keeps the stored one.
#[derive(Deserialize, TS)]
pub struct ConnectionDraft {
    pub name: String,
    pub kind: String,
    pub values: IndexMap<String, String>,
    /// The stored connection that is being edited.
    pub original: Option<String>,
}

type Secrets = IndexMap<String, String>;

pub(crate) fn local(warehouse: &std::path::Path) -> Connection {
    let url = format!("duckdb:{}", warehouse.to_string_lossy().replace('\\', "/"));
    Connection { name: LOCAL_CONNECTION.into(), url, ..Connection::default() }
}

impl Project {
    /// With those of the environment in the place of the project's own.
    pub(crate) fn all_connections(&self) -> Result<Vec<Connection>, Problem> {
        let all =
            [vec![local(&self.warehouse()?)], self.store.project_file()?.connections, self.environment()?.connections]
                .concat();
        Ok(all
            .into_iter()
            .map(|own| (own.name.to_lowercase(), own))
            .collect::<IndexMap<_, _>>()
            .into_values()
            .collect())
    }

    pub fn connections(&self) -> Result<Vec<ConnectionInfo>, Problem> {
        let overridden = self.environment()?.connections;
        let info = |connection: Connection| {
            let kind = address::describe(&connection).map_or("unknown", |(vendor, _)| vendor.name());
            ConnectionInfo {
                is_overridden: overridden.contains(&connection),
                is_store: crate::stores::is_store(&connection),
                has_folders: crate::stores::has_folders(&connection),
                name: connection.name,
                kind: kind.into(),
                url: connection.url,
            }
        };
        Ok(self.all_connections()?.into_iter().map(info).collect())
    }

    pub fn connection(&self, name: &str) -> Result<Connection, Problem> {
        let mut all = self.all_connections()?;
        let known = all.iter().map(|connection| connection.name.as_str());
        match names::find(name, known.clone())? {
            Some(index) => Ok(all.swap_remove(index)),
            None => Err(Problem::error(format!("There is no connection {}.", names::show(name))).cure(names::suggest(
                name,
                known,
                "connections",
            ))),
        }
    }

    /// Checks a connection that a user gave, and takes its secrets out.
    pub fn vet_connection(given: Connection) -> Result<(Connection, IndexMap<String, String>), Problem> {
        let name = given.name.clone();
        if name.eq_ignore_ascii_case(LOCAL_CONNECTION) {
            return Err(Problem::error("The connection local is built in, and cannot be changed."));
        }
        if !(1..=100).contains(&name.len())
            || name.trim() != name
            || name.contains(char::is_control)
            || name.contains("://")
        {
            return Err(Problem::error("That cannot be a connection's name.")
                .cure("Give a short name first, and then the URL."));
        }
        let (connection, secrets) =
            address::split_secrets(given).map_err(|problem| problem.about(format_args!("Connection {name}")))?;
        match Address::new(&connection, &secrets).and_then(|address| tutti_connect::check(&address)) {
            // The environment may differ by the time that it is used.
            Err(problem) if !problem.outside => Err(problem.about(format_args!("Connection {name}"))),
            _ => Ok((connection, secrets)),
        }
    }

    /// The same for one from a file, which must have no secret.
    pub fn vet_filed_connection(given: Connection) -> Result<Connection, Problem> {
        let (connection, secrets) = Project::vet_connection(given)?;
        let exposed = || {
            Problem::error(format!("The connection {} has a secret in the file.", names::show(&connection.name)))
                .cure("Write ${env:NAME} in its place.")
        };
        if secrets.is_empty() { Ok(connection) } else { Err(exposed()) }
    }

    pub fn add_connection(&self, given: Connection, replace: bool) -> Result<(), Problem> {
        let (mut connection, secrets) = Project::vet_connection(given)?;
        let is_first_override = self.environment_name.is_some()
            && self
                .environment()?
                .connections
                .iter()
                .all(|own| !names::same_ignoring_case(&own.name, &connection.name));
        let old = self.connection(&connection.name).ok().filter(|_| replace || is_first_override);
        connection.name = old.as_ref().map_or(connection.name, |old| old.name.clone());
        self.put_connection(connection, &secrets, old).map(drop)
    }

    /// Takes the place of `old`, also in the stored jobs, and gives those that have changed.
    fn put_connection(
        &self,
        mut connection: Connection,
        secrets: &Secrets,
        old: Option<Connection>,
    ) -> Result<Vec<String>, Problem> {
        let old_name = old.as_ref().map(|old| old.name.as_str());
        if let Some(taken) =
            self.connection(&connection.name).ok().filter(|taken| Some(taken.name.as_str()) != old_name)
        {
            let problem = Problem::error(format!("There is already a connection {}.", names::show(&taken.name)));
            return Err(problem.cure("Choose another name, or pass --replace.").at("name"));
        }
        if self.environment_name.is_some() && old_name.is_some_and(|old| old != connection.name) {
            return Err(Problem::error("A connection has one name in every environment.")
                .cure("Rename it with no environment in use.")
                .at("name"));
        }
        // An environment's connection has its own copy, which outlives a change to the project's.
        let inherited = connection
            .keychain_entry
            .as_deref()
            .filter(|_| self.environment_name.is_some() && secrets.is_empty())
            .map(keychain::get)
            .transpose()?;
        let secrets = inherited.as_ref().unwrap_or(secrets);
        if !secrets.is_empty() {
            let entry = format!("{} {}", connection.name, locks::new_token());
            keychain::put(connection.keychain_entry.insert(entry), secrets)?;
        }
        if self.environment_name.is_some() {
            forget_secrets(self.override_connection(&connection.name.clone(), Some(connection))?);
            return Ok(Vec::new());
        }
        let place = |connection: &Connection| {
            let (vendor, values) = form::to_form(connection).ok()?;
            Some((vendor, ["url", "host", "port", "database", "path"].map(|key| values.get(key).cloned())))
        };
        let is_same_place = old.as_ref().is_some_and(|old| place(old) == place(&connection));
        let changed = self.store.put_connection(&connection, old_name, is_same_place)?;
        forget_secrets(old.filter(|old| old.keychain_entry != connection.keychain_entry));
        Ok(changed)
    }

    fn changeable(&self, name: &str) -> Result<Connection, Problem> {
        let built_in = || Problem::error("The connection local is built in, and cannot be changed or removed.");
        Some(self.connection(name)?).filter(|connection| connection.name != LOCAL_CONNECTION).ok_or_else(built_in)
    }

    /// A draft's connection, its new secrets, and what it was.
    fn read_draft(&self, draft: ConnectionDraft) -> Result<(Connection, Secrets, Option<Connection>), Problem> {
        let old = draft.original.map(|name| self.changeable(&name)).transpose()?;
        let keeps_secret = !draft.values.keys().any(|key| address::is_secret_option(key));
        let (mut connection, secrets) =
            Project::vet_connection(form::from_form(draft.name.trim(), draft.kind.parse()?, draft.values))?;
        connection.keychain_entry = old.as_ref().filter(|_| keeps_secret).and_then(|old| old.keychain_entry.clone());
        Ok((connection, secrets, old))
    }

    /// Adds, changes or renames a connection. Gives the stored jobs that have changed with its name.
    pub fn save_connection(&self, draft: ConnectionDraft) -> Result<Vec<String>, Problem> {
        let (connection, secrets, old) = self.read_draft(draft)?;
        self.put_connection(connection, &secrets, old)
    }

    /// A draft that need not have a name yet.
    fn read_trial(&self, draft: ConnectionDraft) -> Result<(Connection, Secrets), Problem> {
        let name = Some(draft.name.trim()).filter(|name| !name.is_empty()).unwrap_or("new").to_owned();
        self.read_draft(ConnectionDraft { name, ..draft }).map(|(connection, secrets, _)| (connection, secrets))
    }

    /// Connects, and stores nothing.
    pub fn try_connection(&self, draft: ConnectionDraft, cancel: &Cancel) -> Result<(), Problem> {
        let (connection, secrets) = self.read_trial(draft)?;
        self.test(connection, &secrets, cancel, &|_| {})
    }

    pub fn draft_host_key(&self, draft: ConnectionDraft, cancel: &Cancel) -> Result<HostKey, Problem> {
        let (connection, secrets) = self.read_trial(draft)?;
        if address::describe(&connection)?.0 != System::Ssh {
            return Err(Problem::error("Only an SSH connection has a host key."));
        }
        self.host_of(&connection, &secrets)?.key(cancel)
    }

    pub fn test_connection(&self, name: &str, cancel: &Cancel, tell: &dyn Fn(String)) -> Result<(), Problem> {
        self.test(self.connection(name)?, &Secrets::new(), cancel, tell)
    }

    /// A DuckDB file is made when it is first used, and a SQLite file that is missing is far more often a mistake.
    fn test(
        &self,
        connection: Connection,
        secrets: &Secrets,
        cancel: &Cancel,
        tell: &dyn Fn(String),
    ) -> Result<(), Problem> {
        if address::describe(&connection).is_ok_and(|(system, _)| system == System::Ssh) {
            return self.host_of(&connection, secrets)?.connect(cancel).map(drop);
        }
        if crate::stores::is_store(&connection) {
            return self.store_of(&connection, secrets, cancel)?.list("").map(drop).map_err(Problem::outside);
        }
        let link = Link::to(self, connection)?;
        let link = if secrets.is_empty() { link } else { link.with_secrets(secrets)? };
        let source =
            if link.vendor.platform().is_some() { link.open_any(cancel, tell) } else { link.read(cancel, tell) };
        source.and_then(|mut source| source.schemas()).map(drop).map_err(Problem::outside)
    }

    pub fn rename_connection(&self, name: &str, new_name: &str) -> Result<Vec<String>, Problem> {
        let old = self.changeable(name)?;
        let (connection, secrets) = Project::vet_connection(Connection { name: new_name.to_owned(), ..old.clone() })?;
        self.put_connection(connection, &secrets, Some(old))
    }

    pub fn duplicate_connection(&self, name: &str, new_name: &str) -> Result<(), Problem> {
        let (mut copy, _) =
            Project::vet_connection(Connection { name: new_name.to_owned(), ..self.connection(name)? })?;
        let secrets = copy.keychain_entry.take().as_deref().map(keychain::get).transpose()?.unwrap_or_default();
        self.put_connection(copy, &secrets, None).map(drop)
    }

    pub fn remove_connection(&self, name: &str) -> Result<(), Problem> {
        let connection = self.changeable(name)?;
        if self.environment_name.is_some() {
            let shared = || {
                Problem::error("This connection is the project's, and not this environment's.")
                    .cure("Remove it with no environment in use.")
            };
            return self.override_connection(name, None)?.map(|own| forget_secrets(Some(own))).ok_or_else(shared);
        }
        self.store.remove_connection(&connection.name)?;
        forget_secrets(Some(connection));
        Ok(())
    }

    /// Whether a statement, or a command for MongoDB, looks like one that changes nothing.
    pub fn only_reads(&self, connection: &str, sql: &str) -> Result<bool, Problem> {
        let vendor = Link::new(self, connection)?.vendor;
        if vendor.has_sql() {
            return Ok(tutti_sql::only_reads(sql, vendor));
        }
        let command = serde_json::from_str::<IndexMap<String, serde_json::Value>>(sql).unwrap_or_default();
        let is_reading = |name: &String| {
            ["find", "count", "distinct", "aggregate"].contains(&name.as_str()) || name.starts_with("list")
        };
        Ok(command.keys().next().is_none_or(is_reading) && !sql.contains("$out") && !sql.contains("$merge"))
    }

    /// Runs one statement as typed. With `must_read`, a database that can is told to refuse a write, as by a function.
    /// `tell` hears why it has to wait, if it does.
    pub fn query(
        &self,
        connection: &str,
        (sql, must_read): (&str, bool),
        limit: usize,
        cancel: &Cancel,
        tell: &dyn Fn(String),
    ) -> Result<Rows, Vec<Problem>> {
        let link = Link::new(self, connection)?;
        let guard = match link.vendor {
            Vendor::POSTGRES | Vendor::DUCKDB => Some("BEGIN TRANSACTION READ ONLY"),
            Vendor::MySql => Some("START TRANSACTION READ ONLY"),
            Vendor::Sqlite => Some("PRAGMA query_only = true"),
            _ => None,
        };
        let rows = link.open_any(cancel, tell).and_then(|mut driver| {
            guard.filter(|_| must_read).map(|guard| driver.execute(guard)).transpose()?;
            driver.query(sql, limit)
        });
        Ok(rows.map_err(Problem::outside)?)
    }
}

/// The connection is gone either way, so a keychain that cannot be reached is only logged.
pub(crate) fn forget_secrets(connection: Option<Connection>) {
    if let Some(Err(problem)) =
        connection.and_then(|connection| connection.keychain_entry).map(|entry| keychain::remove(&entry))
    {
        tracing::warn!("The old password stays in the keychain. {}", problem.cause);
    }
}
