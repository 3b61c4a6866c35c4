//! The project's connections.

use indexmap::IndexMap;
use serde::Serialize;
use ts_rs::TS;
use tutti_connect::address::{self, Address};
use tutti_model::{Cancel, Connection, LOCAL_CONNECTION, Problem, Rows, names};
use tutti_store::keychain;

use crate::link::Link;
use crate::{Project, locks};

#[derive(Clone, Debug, Serialize, TS)]
pub struct ConnectionInfo {
    pub name: String,
    /// Its platform.
    pub kind: String,
    /// Without its secrets.
    pub url: String,
}

fn local() -> Connection {
    Connection { name: LOCAL_CONNECTION.into(), url: "duckdb:warehouse.duckdb".into(), ..Connection::default() }
}

impl Project {
    fn all_connections(&self) -> Result<Vec<Connection>, Problem> {
        Ok([vec![local()], self.store.project_file()?.connections].concat())
    }

    pub fn connections(&self) -> Result<Vec<ConnectionInfo>, Problem> {
        let info = |connection: Connection| {
            let kind = address::describe(&connection).map_or("unknown", |(platform, _)| platform.name());
            ConnectionInfo { name: connection.name, kind: kind.into(), url: connection.url }
        };
        Ok(self.all_connections()?.into_iter().map(info).collect())
    }

    pub(crate) fn connection(&self, name: &str) -> Result<Connection, Problem> {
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

    pub fn add_connection(&self, given: Connection, replace: bool) -> Result<(), Problem> {
        let (mut connection, secrets) = Project::vet_connection(given)?;
        let old = self.connection(&connection.name).ok();
        if let Some(old) = &old {
            if !replace {
                return Err(Problem::error(format!("There is already a connection {}.", names::show(&old.name)))
                    .cure("Choose another name, or pass --replace."));
            }
            connection.name.clone_from(&old.name);
        }
        if !secrets.is_empty() {
            let entry = format!("{} {}", connection.name, locks::new_token());
            keychain::put(connection.keychain_entry.insert(entry), &secrets)?;
        }
        self.store.put_connection(connection)?;
        forget_secrets(old);
        Ok(())
    }

    pub fn remove_connection(&self, name: &str) -> Result<(), Problem> {
        let connection = self.connection(name)?;
        if connection.name == LOCAL_CONNECTION {
            return Err(Problem::error("The connection local is built in, and cannot be removed."));
        }
        self.store.remove_connection(&connection.name)?;
        forget_secrets(Some(connection));
        Ok(())
    }

    /// Runs one statement as typed. `tell` hears why it has to wait, if it does.
    pub fn query(
        &self,
        connection: &str,
        sql: &str,
        limit: usize,
        cancel: &Cancel,
        tell: &dyn Fn(String),
    ) -> Result<Rows, Vec<Problem>> {
        let link = Link::new(self, connection)?;
        let rows = link.open(None, cancel, tell).and_then(|mut driver| driver.query(sql, limit));
        Ok(rows.map_err(Problem::outside)?)
    }
}

/// The connection is gone either way, so a keychain that cannot be reached is only logged.
fn forget_secrets(connection: Option<Connection>) {
    if let Some(Err(problem)) =
        connection.and_then(|connection| connection.keychain_entry).map(|entry| keychain::remove(&entry))
    {
        tracing::warn!("The old password stays in the keychain. {}", problem.cause);
    }
}
