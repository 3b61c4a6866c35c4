//! The connection that the server sends its binary log through, as it would to a replica.

use std::time::Duration;

use futures_util::StreamExt;
use mysql_async::binlog::events::Event;
use mysql_async::{BinlogStream, BinlogStreamRequest, ClientIdentity, Conn, DriverError, Error, OptsBuilder, SslOpts};
use tutti_model::Problem;

use crate::config::Address;
use crate::net::network::{self, CONNECT_TIMEOUT, KEEPALIVE, causes};
use crate::net::tls::{Mode, Tls};

/// The server has the log on its disk, so it is never silent for long.
const PATIENCE: Duration = Duration::from_secs(120);

pub enum DumpError {
    /// The server no longer has that place in its log.
    Gone,
    Denied,
    Other(Problem),
}

impl From<Error> for DumpError {
    fn from(error: Error) -> DumpError {
        match error {
            Error::Server(said) if said.code == 1236 => DumpError::Gone,
            Error::Server(said) if matches!(said.code, 1045 | 1227) => DumpError::Denied,
            other => DumpError::Other(network::lost("MySQL", &causes(&other))),
        }
    }
}

impl From<Problem> for DumpError {
    fn from(problem: Problem) -> DumpError {
        DumpError::Other(problem)
    }
}

fn silent<T>(_: T) -> DumpError {
    network::lost("MySQL", "it has stopped sending its log").into()
}

fn encryption(tls: &Tls) -> SslOpts {
    let system = rustls_native_certs::load_native_certs().certs.into_iter().map(|certificate| certificate.to_vec());
    let trusted = tls.authority.iter().cloned().chain(system).map(Into::into);
    let identity = tls.certificate.clone().zip(tls.key.clone());
    SslOpts::default()
        .with_root_certs(trusted.collect())
        .with_client_identity(identity.map(|(certificate, key)| ClientIdentity::new(certificate.into(), key.into())))
        .with_danger_accept_invalid_certs(matches!(tls.mode, Mode::NoVerify | Mode::Prefer))
        .with_danger_skip_domain_validation(tls.mode != Mode::VerifyFull)
        .with_danger_tls_hostname_override(Some(tls.host.clone()))
}

pub struct Dump(pub BinlogStream);

impl Dump {
    /// From a place in a file, to the log's present end.
    pub async fn start(address: &Address, tls: &Tls, file: &str, offset: u64) -> Result<Dump, DumpError> {
        let socket = tls.socket.as_ref().map(|path| path.to_string_lossy().into_owned());
        let options = OptsBuilder::default()
            .ip_or_hostname(if tls.local_port.is_some() { "127.0.0.1" } else { &tls.host })
            .tcp_port(tls.local_port.unwrap_or(tls.port))
            .socket(socket.or(Some(tls.host.clone()).filter(|host| host.starts_with('/'))))
            .prefer_socket(false)
            .tcp_keepalive(Some(KEEPALIVE))
            .max_allowed_packet(Some(1 << 30))
            .user(address.user.clone().or(Some("root".into())))
            .pass(address.password.as_ref().map(|password| password.expose()));
        let is_plain = tls.mode == Mode::Disable || tls.socket.is_some() || tls.host.starts_with('/');
        let connect = async {
            match Conn::new(options.clone().ssl_opts((!is_plain).then(|| encryption(tls)))).await {
                Err(Error::Driver(DriverError::NoClientSslFlagFromServer))
                    if tls.may_be_plain || tls.mode == Mode::Prefer =>
                {
                    Conn::new(options).await
                }
                outcome => outcome,
            }
        };
        let connection = tokio::time::timeout(CONNECT_TIMEOUT, connect).await.map_err(silent)??;
        // The server ends an earlier reader that has the same id.
        let id = u32::from_le_bytes(network::random()?) | 1 << 30;
        let request = BinlogStreamRequest::new(id).with_filename(file.as_bytes()).with_pos(offset).with_non_blocking();
        Ok(Dump(connection.get_binlog_stream(request).await?))
    }

    pub async fn next(&mut self) -> Result<Option<Event>, DumpError> {
        Ok(tokio::time::timeout(PATIENCE, self.0.next()).await.map_err(silent)?.transpose()?)
    }
}
