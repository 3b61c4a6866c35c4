use indexmap::IndexMap;
use serde::Deserialize;
use ts_rs::TS;
use tutti_model::{Connection, Problem, Rows, limits};

use super::{Named, Nothing};
use crate::{Api, ApiError, ConnectionInfo, Reply};

#[derive(Deserialize, TS)]
pub struct AddConnection {
    pub name: String,
    pub url: String,
    pub options: IndexMap<String, String>,
    pub replace: bool,
}

#[derive(Deserialize, TS)]
pub struct QueryRequest {
    pub connection: String,
    pub sql: String,
}

impl Api {
    pub fn list_connections(&self, _: Nothing) -> Reply<Vec<ConnectionInfo>> {
        Ok(self.project()?.connections()?)
    }

    pub fn add_connection(&self, AddConnection { name, url, options, replace }: AddConnection) -> Reply<()> {
        self.project()?
            .add_connection(Connection { name, url, options, keychain_entry: None }, replace)
            .map_err(ApiError::invalid)
    }

    pub fn test_connection(&self, Named { name }: Named) -> Reply<()> {
        self.query(QueryRequest { connection: name, sql: "SELECT 1".into() }).map(drop)
    }

    pub fn remove_connection(&self, Named { name }: Named) -> Reply<()> {
        Ok(self.project()?.remove_connection(&name)?)
    }

    pub fn query(&self, QueryRequest { connection, sql }: QueryRequest) -> Reply<Rows> {
        if sql.trim().is_empty() {
            return Err(Problem::error("The statement is empty.").into());
        }
        let rows = self.project()?.query(&connection, &sql, limits::PREVIEW_ROWS, &self.shutdown, &self.tell)?;
        if rows.more {
            return Err(Problem::error(format!("The result has more than {} rows.", limits::PREVIEW_ROWS))
                .cure("Add a LIMIT, or use an Export step.")
                .outside()
                .into());
        }
        Ok(rows)
    }
}
