//! Connecting, and what the server's errors mean.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgDatabaseError, PgSslMode};
use sqlx::{ConnectOptions, Connection, PgConnection};
use tutti_model::Problem;

use super::simple::{cell, raw};
use crate::config::{Address, FILTERED_ROWS};
use crate::net::tls::{self, Mode, Tls};
use crate::net::watchdog::Remote;
use crate::net::{keepalive, network};
use crate::traits::hidden_rows;

/// The cure by which that error is known.
pub const NEEDS_NO_TRANSACTION: &str = "Run it outside a transaction.";

pub fn check(address: &Address) -> Result<(), Problem> {
    // Supabase's URLs have the last two, and Neon's the one before.
    let own = [
        "schema",
        "currentschema",
        "application_name",
        "read_timeout",
        FILTERED_ROWS,
        "channel_binding",
        "pgbouncer",
        "supa",
    ];
    address.check_options(&[&own[..], &tls::OPTIONS].concat()).and(tls::given_mode(address).map(drop))
}

pub struct Server {
    options: PgConnectOptions,
    tls: Tls,
    /// Its `application_name`: the tag, and a number of its own.
    pub name: String,
    /// The server's id for the connection, unless a pooler stands in between.
    pub process: Option<String>,
}

impl Server {
    pub fn new(address: &Address, usual_port: u16, root: &Path, tag: &str) -> Result<Server, Problem> {
        let tls = Tls::new(address, usual_port, root)?;
        static CONNECTIONS: AtomicU64 = AtomicU64::new(0);
        let name = format!("{tag} {}", CONNECTIONS.fetch_add(1, Ordering::Relaxed));
        let mut options = PgConnectOptions::new_without_pgpass().host(&tls.host).port(tls.port);
        // A pooler refuses most settings at the start, and keeps no prepared statement.
        options = options.application_name(&name).extra_float_digits(None).statement_cache_capacity(0);
        options = options.disable_statement_logging();
        options = tls.local_port.iter().fold(options, |options, port| options.hostaddr([127, 0, 0, 1]).port(*port));
        options = tls.socket.iter().filter_map(|socket| socket.parent()).fold(options, PgConnectOptions::socket);
        options = address.user.iter().fold(options, |options, user| options.username(user));
        options = address.password.iter().fold(options, |options, password| options.password(password.expose()));
        options = address.database.iter().fold(options, |options, database| options.database(database));
        options = tls.authority.iter().cloned().fold(options, PgConnectOptions::ssl_root_cert_from_pem);
        options = tls.certificate.iter().fold(options, PgConnectOptions::ssl_client_cert_from_pem);
        options = tls.key.iter().fold(options, PgConnectOptions::ssl_client_key_from_pem);
        Ok(Server { options, tls, name, process: None })
    }

    pub async fn connect<R: Remote>(&self) -> Result<PgConnection, Problem> {
        self.connect_as::<R>(None, false).await
    }

    /// With another user and password, or with the TCP keepalive that sqlx lacks.
    pub async fn connect_as<R: Remote>(
        &self,
        login: Option<&(String, String)>,
        keeps_alive: bool,
    ) -> Result<PgConnection, Problem> {
        let attempt = async |mode| {
            let mode = match mode {
                Mode::VerifyFull => PgSslMode::VerifyFull,
                Mode::VerifyCa => PgSslMode::VerifyCa,
                Mode::NoVerify => PgSslMode::Require,
                Mode::Prefer => PgSslMode::Prefer,
                Mode::Disable => PgSslMode::Disable,
            };
            let mut options = self.options.clone().ssl_mode(mode);
            options = login.iter().fold(options, |options, (user, password)| options.username(user).password(password));
            if keeps_alive && !self.tls.is_tunnelled() {
                let relay = keepalive::relay(&self.tls.host, self.tls.port).await?;
                options = options.hostaddr(relay.ip()).port(relay.port());
            }
            options.connect().await
        };
        self.tls.connect(attempt, problem::<R>).await
    }

    /// One value, from a connection of its own.
    pub async fn aside<R: Remote>(&self, sql: &str) -> Result<Option<String>, Problem> {
        first_value::<R>(self.connect::<R>().await?, sql).await
    }

    /// What finds the connection in `pg_stat_activity`.
    fn condition(&self) -> String {
        match &self.process {
            Some(process) => format!("pid = {process}"),
            None => format!("application_name = '{}' AND pid <> pg_backend_pid() AND state <> 'idle'", self.name),
        }
    }
}

/// It closes the connection.
pub async fn first_value<R: Remote>(mut connection: PgConnection, sql: &str) -> Result<Option<String>, Problem> {
    let rows = raw(sql).fetch_all(&mut connection).await.map_err(problem::<R>)?;
    let _ = connection.close().await;
    Ok(rows.first().and_then(|row| cell(row, 0)).map(str::to_owned))
}

impl Remote for Server {
    const TITLE: &str = "PostgreSQL";

    async fn stop(&self) {
        let sql = format!("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE {}", self.condition());
        let _ = self.aside::<Server>(&sql).await;
    }

    async fn is_working(&self) -> Result<bool, Problem> {
        let sql = format!(
            "SELECT bool_or(state NOT LIKE 'idle%' AND wait_event_type IS DISTINCT FROM 'Client') FROM pg_stat_activity WHERE {}",
            self.condition()
        );
        let answer = first_value::<Server>(self.connect::<Server>().await?, &sql);
        if self.process.is_some() {
            return Ok(answer.await?.as_deref() == Some("t"));
        }
        // With the pool full, the statement may be waiting for a connection, and so may this question.
        let answer = tokio::time::timeout(Duration::from_secs(3), answer).await.unwrap_or(Ok(None));
        Ok(answer?.as_deref() != Some("f"))
    }
}

pub fn problem<R: Remote>(error: sqlx::Error) -> Problem {
    let Some(said) = error.as_database_error().and_then(|error| error.try_downcast_ref::<PgDatabaseError>()) else {
        return network::driver_problem(R::TITLE, &error);
    };
    if said.code().starts_with("57P") || said.code().starts_with("08") {
        return network::lost(R::TITLE, said.message());
    }
    if said.code() == "42501" && said.routine() == Some("check_enable_rls") {
        return hidden_rows(said.message());
    }
    let place = said.r#where().filter(|place| place.starts_with("COPY"));
    let parts =
        [Some(said.message()), said.detail(), place].into_iter().flatten().map(|part| part.trim_end_matches('.'));
    let mut problem = Problem::error(format!("{}.", parts.collect::<Vec<_>>().join(". ")));
    problem.cure = said.hint().map(str::to_owned);
    match said.code() {
        "25001" | "2D000" => problem = problem.cure(NEEDS_NO_TRANSACTION),
        "25006" => {
            problem.cure = Some("Nothing can be written there. If it is a replica, use it only as a source.".into())
        }
        "40001" if said.message().contains("conflict with recovery") => {
            return problem.cure("Run again, or turn on hot_standby_feedback on the replica.").outage();
        }
        _ => {}
    }
    // Data exceptions, unsupported features and errors in the SQL are the statement's own.
    let is_own = ["21", "22", "0A", "42"].iter().any(|class| said.code().starts_with(class)) && said.code() != "42501";
    // Redshift gives most errors in data this one code.
    if is_own || (said.code() == "XX000" && R::TITLE != Server::TITLE) { problem } else { problem.outside() }
}
