//! Connecting, and what the server's errors mean.

use std::path::Path;

use sqlx::mysql::{MySqlConnectOptions, MySqlDatabaseError, MySqlSslMode};
use sqlx::{ConnectOptions, Connection, MySqlConnection};
use tutti_model::Problem;

use super::raw;
use crate::config::Address;
use crate::net::network;
use crate::net::tls::{self, Mode, Tls};
use crate::net::watchdog::Remote;

/// Pasted JDBC URLs often have these. They steer how Java reads values, which here are always exact and in UTC.
const JAVA_OPTIONS: [&str; 8] = [
    "allowpublickeyretrieval",
    "autoreconnect",
    "characterencoding",
    "rewritebatchedstatements",
    "servertimezone",
    "tinyint1isbit",
    "useunicode",
    "zerodatetimebehavior",
];

pub fn check(address: &Address) -> Result<(), Problem> {
    address.check_options(&[&["read_timeout"][..], &tls::OPTIONS, &JAVA_OPTIONS].concat())?;
    tls::given_mode(address).map(drop)
}

pub struct Server {
    options: MySqlConnectOptions,
    tls: Tls,
    /// The server's id for the connection.
    pub process: String,
}

impl Server {
    pub fn new(address: &Address, root: &Path) -> Result<Server, Problem> {
        let tls = Tls::new(address, super::PORT, root)?;
        let mut options = MySqlConnectOptions::new().host(&tls.host).port(tls.port).pipes_as_concat(false);
        options = options.statement_cache_capacity(0).disable_statement_logging();
        options = tls.host.starts_with('/').then_some(&tls.host).into_iter().fold(options, MySqlConnectOptions::socket);
        options = tls.socket.iter().fold(options, MySqlConnectOptions::socket);
        options = tls.local_port.iter().fold(options, |options, port| options.host("127.0.0.1").port(*port));
        options = address.user.iter().fold(options, |options, user| options.username(user));
        options = address.password.iter().fold(options, |options, password| options.password(password.expose()));
        options = address.database.iter().fold(options, |options, database| options.database(database));
        options = tls.authority.iter().cloned().fold(options, MySqlConnectOptions::ssl_ca_from_pem);
        options = tls.certificate.iter().fold(options, MySqlConnectOptions::ssl_client_cert_from_pem);
        options = tls.key.iter().fold(options, MySqlConnectOptions::ssl_client_key_from_pem);
        Ok(Server { options, tls, process: "0".into() })
    }

    pub async fn connect(&self) -> Result<MySqlConnection, Problem> {
        let attempt = async |mode| {
            let mode = match mode {
                Mode::VerifyFull => MySqlSslMode::VerifyIdentity,
                Mode::VerifyCa => MySqlSslMode::VerifyCa,
                Mode::NoVerify => MySqlSslMode::Required,
                Mode::Prefer => MySqlSslMode::Preferred,
                Mode::Disable => MySqlSslMode::Disabled,
            };
            self.options.clone().ssl_mode(mode).connect().await
        };
        self.tls.connect(attempt, problem).await
    }

    /// Whether a statement gives a row, on a connection of its own.
    async fn aside(&self, sql: &str) -> Result<bool, Problem> {
        let mut connection = self.connect().await?;
        let rows = raw(sql).fetch_all(&mut connection).await.map_err(problem)?;
        let _ = connection.close().await;
        Ok(!rows.is_empty())
    }
}

impl Remote for Server {
    const TITLE: &str = "MySQL";

    async fn stop(&self) {
        let _ = self.aside(&format!("KILL QUERY {}", self.process)).await;
    }

    async fn is_working(&self) -> Result<bool, Problem> {
        let states = "'Writing to net', 'Reading from net', 'Sending to client', 'Receiving from client'";
        let sql = format!(
            "SELECT id FROM information_schema.processlist WHERE id = {} AND command <> 'Sleep' AND coalesce(state, '') NOT IN ({states})",
            self.process
        );
        self.aside(&sql).await
    }
}

pub fn problem(error: sqlx::Error) -> Problem {
    let Some(said) = error.as_database_error().and_then(|error| error.try_downcast_ref::<MySqlDatabaseError>()) else {
        return network::driver_problem(Server::TITLE, &error);
    };
    let problem = Problem::error(format!("{}.", said.message().trim_end_matches('.')));
    match (said.number(), said.code().unwrap_or_default().get(..2)) {
        // A shutdown, and a connection that was killed.
        (1053 | 1927, _) => network::lost(Server::TITLE, said.message()),
        (1399, _) => Problem::error("The statement would commit the script's transaction on MySQL.")
            .cure("Move it to a script of its own.")
            .outside(),
        (1044 | 1142 | 1143, _) => problem.cure("Ask the database's administrator for the privilege.").outside(),
        (_, Some("21" | "22" | "42")) => problem,
        _ => problem.outside(),
    }
}
