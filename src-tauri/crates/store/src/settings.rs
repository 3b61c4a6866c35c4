//! The project's variables, connections and stored metadata.

use rusqlite::Transaction;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tutti_model::{Connection, Problem, ProjectFile, TableName};

use crate::{Store, from_json, to_json};

/// Adds or replaces the variables and connections that `project` has.
pub(crate) fn put_project(transaction: &Transaction, project: &ProjectFile) -> rusqlite::Result<()> {
    for (name, value) in &project.variables {
        transaction.execute("INSERT OR REPLACE INTO variables VALUES (?, ?)", [name, value])?;
    }
    for connection in &project.connections {
        transaction
            .execute("INSERT OR REPLACE INTO connections VALUES (?, ?)", [&connection.name, &to_json(connection)?])?;
        transaction.execute("DELETE FROM metadata WHERE connection = ?", [&connection.name])?;
    }
    Ok(())
}

impl Store {
    pub fn project_file(&self) -> Result<ProjectFile, Problem> {
        let variables =
            self.rows("SELECT name, value FROM variables ORDER BY name", [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let connections = self
            .rows("SELECT definition FROM connections ORDER BY name", [], |row| from_json(&row.get::<_, String>(0)?))?;
        Ok(ProjectFile { variables: variables.into_iter().collect(), connections })
    }

    pub fn put_connection(&self, connection: Connection) -> Result<(), Problem> {
        self.import(&[], &ProjectFile { connections: vec![connection], ..ProjectFile::default() })
    }

    pub fn remove_connection(&self, name: &str) -> Result<(), Problem> {
        self.write(|transaction| {
            transaction.execute("DELETE FROM metadata WHERE connection = ?", [name])?;
            transaction.execute("DELETE FROM leftovers WHERE connection = ?", [name])?;
            transaction.execute("DELETE FROM connections WHERE name = ?", [name]).map(drop)
        })
    }

    /// What was last seen of every table on a connection, by the name that was asked for.
    pub fn metadata<T: DeserializeOwned>(&self, connection: &str) -> Result<Vec<(String, T)>, Problem> {
        let sql = "SELECT name, description FROM metadata WHERE connection = ? ORDER BY name";
        self.rows(sql, [connection], |row| Ok((row.get(0)?, from_json(&row.get::<_, String>(1)?)?)))
    }

    pub fn put_metadata(
        &self,
        connection: &str,
        name: &TableName,
        description: Option<&impl Serialize>,
    ) -> Result<(), Problem> {
        let name = name.to_string();
        self.write_quickly(|transaction| match description {
            Some(description) => transaction.execute(
                "INSERT OR REPLACE INTO metadata VALUES (?, ?, ?)",
                [connection, &name, &to_json(description)?],
            ),
            None => transaction.execute("DELETE FROM metadata WHERE connection = ? AND name = ?", [connection, &name]),
        })
        .map(drop)
    }
}
