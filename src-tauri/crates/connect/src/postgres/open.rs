//! Connecting, and what the server's errors mean.

use std::path::Path;

use sqlx::postgres::{PgConnectOptions, PgDatabaseError, PgSslMode};
use sqlx::{ConnectOptions, PgConnection};
use tutti_model::{Problem, names};

use crate::address::Address;
use crate::network::{CONNECT_TIMEOUT, causes};

const OPTIONS: [&str; 9] =
    ["sslmode", "ssl", "sslrootcert", "ca_cert", "sslcert", "sslkey", "schema", "currentschema", "application_name"];

/// Unlike in libpq, `require` verifies the certificate. `no-verify` is the way to say that it should not.
const MODES: [(&str, PgSslMode); 7] = [
    ("verify-full", PgSslMode::VerifyFull),
    ("verify-ca", PgSslMode::VerifyCa),
    ("require", PgSslMode::VerifyCa),
    ("no-verify", PgSslMode::Require),
    ("prefer", PgSslMode::Prefer),
    ("allow", PgSslMode::Allow),
    ("disable", PgSslMode::Disable),
];

fn given_mode(address: &Address) -> Result<Option<PgSslMode>, Problem> {
    let from_flag = address.option(&["ssl"]).map(|flag| if flag == "false" { "disable" } else { "verify-full" });
    let Some(given) = address.option(&["sslmode"]).or(from_flag) else { return Ok(None) };
    MODES.into_iter().find(|(name, _)| *name == given).map(|(_, mode)| Some(mode)).ok_or_else(|| {
        Problem::error(format!("There is no sslmode {}.", names::show(given))).cure(names::suggest(
            given,
            MODES.into_iter().map(|(name, _)| name),
            "modes",
        ))
    })
}

pub fn check(address: &Address) -> Result<(), Problem> {
    address.check_options(&OPTIONS).and(given_mode(address).map(drop))
}

#[derive(Clone)]
pub struct Server {
    options: PgConnectOptions,
    /// With no `sslmode`, a server that has no TLS at all is accepted.
    may_be_plain: bool,
    place: String,
}

impl Server {
    pub fn new(address: &Address, root: &Path, tag: &str) -> Result<Server, Problem> {
        let (host, port) = (address.host.trim_matches(['[', ']']), address.port.unwrap_or(5432));
        let authority = address.option(&["sslrootcert", "ca_cert"]);
        let is_local = host == "localhost"
            || host.starts_with('/')
            || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback());
        let (given, usual) = (
            given_mode(address)?,
            if is_local && authority.is_none() { PgSslMode::Prefer } else { PgSslMode::VerifyFull },
        );
        let mut options = PgConnectOptions::new_without_pgpass().host(host).port(port).ssl_mode(given.unwrap_or(usual));
        options = options.application_name(tag).statement_cache_capacity(0).disable_statement_logging();
        options = address.user.iter().fold(options, |options, user| options.username(user));
        options = address.password.iter().fold(options, |options, password| options.password(password.expose()));
        options = address.database.iter().fold(options, |options, database| options.database(database));
        let read =
            |path: &str| std::fs::read(root.join(path)).map_err(|error| Problem::io("read", &root.join(path), &error));
        options = authority.map(read).transpose()?.into_iter().fold(options, PgConnectOptions::ssl_root_cert_from_pem);
        options = address
            .option(&["sslcert"])
            .map(read)
            .transpose()?
            .into_iter()
            .fold(options, PgConnectOptions::ssl_client_cert_from_pem);
        options = address
            .option(&["sslkey"])
            .map(read)
            .transpose()?
            .into_iter()
            .fold(options, PgConnectOptions::ssl_client_key_from_pem);
        Ok(Server { options, may_be_plain: given.is_none() && authority.is_none(), place: format!("{host}:{port}") })
    }

    pub async fn connect(&self) -> Result<PgConnection, Problem> {
        let attempts = async {
            match self.options.connect().await {
                Err(sqlx::Error::Tls(error))
                    if self.may_be_plain && error.to_string().contains("does not support TLS") =>
                {
                    self.options.clone().ssl_mode(PgSslMode::Disable).connect().await
                }
                outcome => outcome,
            }
        };
        let unreachable = |why: String| {
            let cure = match why.contains("certificate") {
                true => "Give its authority's certificate with the option sslrootcert, or set sslmode=no-verify.",
                false => "Check the host, the port and sslmode, and that the server is running.",
            };
            Problem::error(format!("Cannot connect to PostgreSQL at {}: {why}.", self.place)).cure(cure).outside()
        };
        match tokio::time::timeout(CONNECT_TIMEOUT, attempts).await {
            Ok(Err(refusal @ sqlx::Error::Database(_))) => {
                Err(problem(refusal).cure("Check the user, the password and the database.").outside())
            }
            Ok(outcome) => outcome.map_err(|error| unreachable(causes(&error))),
            Err(_) => Err(unreachable(format!("no answer in {} s", CONNECT_TIMEOUT.as_secs()))),
        }
    }
}

pub fn problem(error: sqlx::Error) -> Problem {
    let Some(said) = error.as_database_error().and_then(|error| error.try_downcast_ref::<PgDatabaseError>()) else {
        return lost(&causes(&error));
    };
    if said.code().starts_with("57P") || said.code().starts_with("08") {
        return lost(said.message());
    }
    let place = said.r#where().filter(|place| place.starts_with("COPY"));
    let parts =
        [Some(said.message()), said.detail(), place].into_iter().flatten().map(|part| part.trim_end_matches('.'));
    let mut problem = Problem::error(format!("{}.", parts.collect::<Vec<_>>().join(". ")));
    problem.cure = said.hint().map(str::to_owned);
    // Data exceptions, unsupported features and errors in the SQL are the statement's own.
    let is_own = ["21", "22", "0A", "42"].iter().any(|class| said.code().starts_with(class)) && said.code() != "42501";
    if is_own { problem } else { problem.outside() }
}

fn lost(why: &str) -> Problem {
    Problem::error(format!("The connection to PostgreSQL was lost: {why}."))
        .cure("Check the server and the network, and run again.")
        .outside()
}
