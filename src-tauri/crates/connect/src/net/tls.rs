//! The TLS options of PostgreSQL and MySQL, and connecting under them.

use std::path::{Path, PathBuf};

use tutti_model::{Problem, names};

use crate::config::{Address, System, TunnelEnd};
use crate::net::network::{CONNECT_TIMEOUT, causes};

pub const OPTIONS: [&str; 9] =
    ["sslmode", "ssl-mode", "ssl", "usessl", "sslrootcert", "ssl-ca", "ca_cert", "sslcert", "sslkey"];

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    VerifyFull,
    VerifyCa,
    NoVerify,
    Prefer,
    Disable,
}

/// Unlike in the vendors' own clients, `require` verifies the certificate. `no-verify` says that it should not.
const MODES: [(&str, Mode); 11] = [
    ("verify-full", Mode::VerifyFull),
    ("verify-ca", Mode::VerifyCa),
    ("require", Mode::VerifyCa),
    ("no-verify", Mode::NoVerify),
    ("prefer", Mode::Prefer),
    ("allow", Mode::Prefer),
    ("disable", Mode::Disable),
    ("verify-identity", Mode::VerifyFull),
    ("required", Mode::VerifyCa),
    ("preferred", Mode::Prefer),
    ("disabled", Mode::Disable),
];

pub fn given_mode(address: &Address) -> Result<Option<Mode>, Problem> {
    let flag = address.option(&["ssl", "usessl"]).map(|flag| if flag == "false" { "disable" } else { "verify-full" });
    let Some(given) = address.option(&["sslmode", "ssl-mode"]).or(flag) else { return Ok(None) };
    let found = MODES.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(&given.replace('_', "-")));
    let (_, mode) = found.ok_or_else(|| {
        let cure = names::suggest(given, MODES.into_iter().map(|(name, _)| name), "modes");
        Problem::error(format!("There is no sslmode {}.", names::show(given))).cure(cure)
    })?;
    // sqlx has no channel binding. Verifying the server's name keeps out the same man in the middle.
    match mode {
        _ if address.option(&["channel_binding"]) != Some("require") || !address.is_exposed() => Ok(Some(mode)),
        Mode::VerifyFull | Mode::VerifyCa | Mode::Prefer => Ok(Some(Mode::VerifyFull)),
        _ => Err(Problem::error(format!(
            "channel_binding=require asks to verify the server, and sslmode={given} does not."
        ))
        .cure("Remove one of the two.")),
    }
}

pub struct Tls {
    pub mode: Mode,
    pub authority: Option<Vec<u8>>,
    pub certificate: Option<Vec<u8>>,
    pub key: Option<Vec<u8>>,
    /// With no `sslmode`, a server at the end of a tunnel may have no TLS at all.
    pub may_be_plain: bool,
    pub host: String,
    pub port: u16,
    /// A tunnel's socket or its port on loopback, to connect to instead.
    pub socket: Option<PathBuf>,
    pub local_port: Option<u16>,
    system: System,
}

impl Tls {
    pub fn new(address: &Address, usual_port: u16, root: &Path) -> Result<Tls, Problem> {
        let read = |names: &[&str]| {
            let path = address.option(names).map(|path| root.join(path));
            path.map(|path| std::fs::read(&path).map_err(|error| Problem::io("read", &path, &error))).transpose()
        };
        let (host, authority) = (address.host.trim_matches(['[', ']']), read(&["sslrootcert", "ssl-ca", "ca_cert"])?);
        let (is_local, is_exposed) = (crate::config::is_loopback(host), address.is_exposed());
        // Whoever is in between could claim that the server has no TLS.
        let given =
            given_mode(address)?.map(|mode| if mode == Mode::Prefer && is_exposed { Mode::NoVerify } else { mode });
        let (socket, local_port) = match address.tunnel.as_ref().map(|tunnel| &tunnel.end) {
            Some(TunnelEnd::Socket(path)) => (Some(path.clone()), None),
            Some(TunnelEnd::Port(port)) => (None, Some(*port)),
            None => (None, None),
        };
        Ok(Tls {
            mode: given.unwrap_or(if is_local && authority.is_none() { Mode::Prefer } else { Mode::VerifyFull }),
            may_be_plain: !is_exposed
                && given.is_none()
                && authority.is_none()
                && address.system.vendor() != Some(tutti_sql::Vendor::REDSHIFT),
            authority,
            certificate: read(&["sslcert"])?,
            key: read(&["sslkey"])?,
            host: host.to_owned(),
            port: address.port.unwrap_or(usual_port),
            socket,
            local_port,
            system: address.system,
        })
    }

    pub fn is_tunnelled(&self) -> bool {
        self.socket.is_some() || self.local_port.is_some()
    }

    fn certificate_cure(&self, why: &str) -> &'static str {
        if why.contains("not valid for") {
            "Use the host name that its certificate has, or set sslmode=verify-ca to verify only the authority."
        } else if self.system.vendor() == Some(tutti_sql::Vendor::MySql) {
            "Give its authority's certificate with the option sslrootcert. If MySQL has made its own, that is ca.pem in its \
             data folder, and it names no host, so also set sslmode=verify-ca."
        } else {
            "Give its authority's certificate with the option sslrootcert, or set sslmode=no-verify."
        }
    }

    /// `problem` explains an error that the server itself has sent.
    pub async fn connect<C>(
        &self,
        attempt: impl AsyncFn(Mode) -> Result<C, sqlx::Error>,
        problem: fn(sqlx::Error) -> Problem,
    ) -> Result<C, Problem> {
        let attempts = async {
            match attempt(self.mode).await {
                Err(sqlx::Error::Tls(error)) if self.may_be_plain && error.to_string().contains("not support TLS") => {
                    attempt(Mode::Disable).await
                }
                outcome => outcome,
            }
        };
        let unreachable = |why: String| {
            let Tls { system, host, port, .. } = self;
            let problem = Problem::error(format!("Cannot connect to {system} at {host}:{port}: {why}."));
            if why.contains("not support TLS") {
                return problem.cure("Turn TLS on at the server, go through an SSH tunnel, or set sslmode=disable to send the password in the clear.").outside();
            }
            match why.contains("certificate") {
                true => problem.cure(self.certificate_cure(&why)).outside(),
                false => problem.cure("Check the host, the port and sslmode, and that the server is running.").outage(),
            }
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
