//! The project's connections.

use indexmap::IndexMap;
use tutti_connect::config::{self, Address, form};
use tutti_model::{Connection, Job, LOCAL_CONNECTION, Problem, names};
use tutti_steps::references::{self, Reference};
use tutti_store::keychain;

use super::connection_forms::{ConnectionDraft, ConnectionInfo};
use super::link::address_of;
use super::stores::{has_folders, is_store};
use super::{Project, locks};

pub(crate) type Secrets = IndexMap<String, String>;

pub(crate) fn local(warehouse: &std::path::Path) -> Connection {
    let url = format!("duckdb:{}", warehouse.to_string_lossy().replace('\\', "/"));
    Connection { name: LOCAL_CONNECTION.into(), url, ..Connection::default() }
}

/// The connection is gone either way, so a keychain that cannot be reached is only logged.
pub(crate) fn forget_secrets(connection: Option<Connection>) {
    if let Some(Err(problem)) =
        connection.and_then(|connection| connection.keychain_entry).map(|entry| keychain::remove(&entry))
    {
        tracing::warn!("The old password stays in the keychain. {}", problem.cause);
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
        return Err(
            Problem::error("That cannot be a connection's name.").cure("Give a short name first, and then the URL.")
        );
    }
    let (connection, secrets) =
        config::split_secrets(given).map_err(|problem| problem.about(format_args!("Connection {name}")))?;
    match Address::new(&connection, &secrets).and_then(|address| tutti_connect::registry::check(&address)) {
        // The environment may differ by the time that it is used.
        Err(problem) if !problem.outside => Err(problem.about(format_args!("Connection {name}"))),
        _ => Ok((connection, secrets)),
    }
}

/// The same for one from a file, which must have no secret.
pub fn vet_filed_connection(given: Connection) -> Result<Connection, Problem> {
    let (connection, secrets) = vet_connection(given)?;
    let exposed = || {
        Problem::error(format!("The connection {} has a secret in the file.", names::show(&connection.name)))
            .cure("Write ${env:NAME} in its place.")
    };
    if secrets.is_empty() { Ok(connection) } else { Err(exposed()) }
}

/// With those of the environment in use in the place of the project's own.
pub struct Connections<'a> {
    pub(super) project: &'a Project,
}

impl Connections<'_> {
    /// With those of the environment in the place of the project's own.
    pub(crate) fn all(&self) -> Result<Vec<Connection>, Problem> {
        let all = [
            vec![local(&self.project.environments().warehouse()?)],
            self.project.store.project_file()?.connections,
            self.project.environments().current()?.connections,
        ]
        .concat();
        Ok(all
            .into_iter()
            .map(|own| (own.name.to_lowercase(), own))
            .collect::<IndexMap<_, _>>()
            .into_values()
            .collect())
    }

    pub fn list(&self) -> Result<Vec<ConnectionInfo>, Problem> {
        let overridden = self.project.environments().current()?.connections;
        let info = |connection: Connection| {
            let kind = config::describe(&connection).map_or("unknown", |(vendor, _)| vendor.name());
            ConnectionInfo {
                is_overridden: overridden.contains(&connection),
                is_store: is_store(&connection),
                has_folders: has_folders(&connection),
                name: connection.name,
                kind: kind.into(),
                url: connection.url,
            }
        };
        Ok(self.all()?.into_iter().map(info).collect())
    }

    pub fn get(&self, name: &str) -> Result<Connection, Problem> {
        let mut all = self.all()?;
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

    pub fn add(&self, given: Connection, replace: bool) -> Result<(), Problem> {
        let (mut connection, secrets) = vet_connection(given)?;
        let is_first_override = self.project.environment_name.is_some()
            && self
                .project
                .environments()
                .current()?
                .connections
                .iter()
                .all(|own| !names::same_ignoring_case(&own.name, &connection.name));
        let old = self.get(&connection.name).ok().filter(|_| replace || is_first_override);
        connection.name = old.as_ref().map_or(connection.name, |old| old.name.clone());
        self.put(connection, &secrets, old).map(drop)
    }

    /// Takes the place of `old`, also in the stored jobs, and gives those that have changed.
    fn put(
        &self,
        mut connection: Connection,
        secrets: &Secrets,
        old: Option<Connection>,
    ) -> Result<Vec<String>, Problem> {
        let old_name = old.as_ref().map(|old| old.name.as_str());
        if let Some(taken) = self.get(&connection.name).ok().filter(|taken| Some(taken.name.as_str()) != old_name) {
            let problem = Problem::error(format!("There is already a connection {}.", names::show(&taken.name)));
            return Err(problem.cure("Choose another name, or replace it (--replace).").at("name"));
        }
        if self.project.environment_name.is_some() && old_name.is_some_and(|old| old != connection.name) {
            return Err(Problem::error("A connection has one name in every environment.")
                .cure("Rename it with no environment in use (without --env).")
                .at("name"));
        }
        // An environment's connection has its own copy, which outlives a change to the project's.
        let inherited = connection
            .keychain_entry
            .as_deref()
            .filter(|_| self.project.environment_name.is_some() && secrets.is_empty())
            .map(keychain::get)
            .transpose()?;
        let secrets = inherited.as_ref().unwrap_or(secrets);
        if !secrets.is_empty() {
            let entry = format!("{} {}", connection.name, locks::new_token());
            keychain::put(connection.keychain_entry.insert(entry), secrets)?;
        }
        if self.project.environment_name.is_some() {
            forget_secrets(
                self.project.environments().override_connection(&connection.name.clone(), Some(connection))?,
            );
            return Ok(Vec::new());
        }
        let place = |connection: &Connection| {
            let (vendor, values) = form::to_form(connection).ok()?;
            Some((vendor, ["url", "host", "port", "database", "path"].map(|key| values.get(key).cloned())))
        };
        let is_same_place = old.as_ref().is_some_and(|old| place(old) == place(&connection));
        let follow = |job: &mut Job, old: &str, new: &str| references::rename(job, Reference::Connection, old, new);
        let changed =
            self.project.store.put_connection(&connection, old_name.map(|old| (old, &follow as _)), is_same_place)?;
        forget_secrets(old.filter(|old| old.keychain_entry != connection.keychain_entry));
        Ok(changed)
    }

    fn changeable(&self, name: &str) -> Result<Connection, Problem> {
        let built_in = || Problem::error("The connection local is built in, and cannot be changed or removed.");
        Some(self.get(name)?).filter(|connection| connection.name != LOCAL_CONNECTION).ok_or_else(built_in)
    }

    /// A draft's connection, its new secrets, and what it was.
    pub(crate) fn read_draft(
        &self,
        draft: ConnectionDraft,
    ) -> Result<(Connection, Secrets, Option<Connection>), Problem> {
        let old = draft.original.map(|name| self.changeable(&name)).transpose()?;
        let keeps_secret = !draft.values.keys().any(|key| config::is_secret_option(key));
        let (mut connection, secrets) =
            vet_connection(form::from_form(draft.name.trim(), draft.kind.parse()?, draft.values))?;
        connection.keychain_entry = old.as_ref().filter(|_| keeps_secret).and_then(|old| old.keychain_entry.clone());
        Ok((connection, secrets, old))
    }

    /// Adds, changes or renames a connection. Gives the stored jobs that have changed with its name.
    pub fn save(&self, draft: ConnectionDraft) -> Result<Vec<String>, Problem> {
        let (connection, secrets, old) = self.read_draft(draft)?;
        self.put(connection, &secrets, old)
    }

    pub fn rename(&self, name: &str, new_name: &str) -> Result<Vec<String>, Problem> {
        let old = self.changeable(name)?;
        let (connection, secrets) = vet_connection(Connection { name: new_name.to_owned(), ..old.clone() })?;
        self.put(connection, &secrets, Some(old))
    }

    pub fn duplicate(&self, name: &str, new_name: &str) -> Result<(), Problem> {
        let (mut copy, _) = vet_connection(Connection { name: new_name.to_owned(), ..self.get(name)? })?;
        let secrets = copy.keychain_entry.take().as_deref().map(keychain::get).transpose()?.unwrap_or_default();
        self.put(copy, &secrets, None).map(drop)
    }

    pub fn remove(&self, name: &str) -> Result<(), Problem> {
        let connection = self.changeable(name)?;
        if self.project.environment_name.is_some() {
            let shared = || {
                Problem::error("This connection is the project's, and not this environment's.")
                    .cure("Remove it with no environment in use (without --env).")
            };
            return self
                .project
                .environments()
                .override_connection(name, None)?
                .map(|own| forget_secrets(Some(own)))
                .ok_or_else(shared);
        }
        self.project.store.remove_connection(&connection.name)?;
        forget_secrets(Some(connection));
        Ok(())
    }

    /// With the secrets that are `given`, or else with its stored ones.
    pub(crate) fn address(
        &self,
        connection: &Connection,
        given: &IndexMap<String, String>,
    ) -> Result<Address, Problem> {
        if given.is_empty() { address_of(connection, &self.project.mask) } else { Address::new(connection, given) }
    }
}
