//! What the drivers of servers share.

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto};
use tutti_model::{Cancel, DataType, Problem};

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// The silence after which TCP probes a connection.
pub const KEEPALIVE: Duration = Duration::from_secs(30);

/// How long a server gets to act on a cancel, before the connection is given up.
const CANCEL_PATIENCE: Duration = Duration::from_secs(10);

/// Each connection has its own, on the thread that uses it.
pub fn runtime() -> Result<Runtime, Problem> {
    start(&mut Builder::new_current_thread())
}

/// One that goes on sending while its user prepares what comes next.
pub fn background_runtime() -> Result<Runtime, Problem> {
    start(Builder::new_multi_thread().worker_threads(1))
}

/// One that many threads wait on.
pub fn shared_runtime() -> Result<Runtime, Problem> {
    start(Builder::new_multi_thread().worker_threads(2))
}

/// A PEM file's text, and its certificates.
pub fn authorities(path: &Path) -> Result<(Vec<u8>, Vec<CertificateDer<'static>>), Problem> {
    let pem = std::fs::read(path).map_err(|error| Problem::io("read", path, &error))?;
    let certificates =
        CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>().ok().filter(|found| !found.is_empty());
    Ok((pem, certificates.ok_or_else(|| Problem::error(format!("{} holds no PEM certificate.", path.display())))?))
}

/// It follows no redirect, which would carry a request to another host. One that `uses_tls` trusts the system's
/// authorities, which take some milliseconds to read.
pub fn http_client(authority: Option<PathBuf>, uses_tls: bool) -> Result<reqwest::ClientBuilder, Problem> {
    static SYSTEM: LazyLock<Vec<CertificateDer>> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);
    let (mut trusted, own) = (RootCertStore::empty(), authority.map(|path| authorities(&path)).transpose()?);
    trusted.add_parsable_certificates(own.into_iter().flat_map(|(_, all)| all));
    trusted.add_parsable_certificates(uses_tls.then(|| SYSTEM.clone()).into_iter().flatten());
    #[expect(deprecated, reason = "every client here uses ring, and a second provider would make theirs ambiguous")]
    let tls = ClientConfig::builder_with_provider(crypto::ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(|error| Problem::error(format!("TLS cannot be set up: {error}.")))?;
    Ok(reqwest::Client::builder()
        .tls_backend_preconfigured(tls.with_root_certificates(trusted).with_no_client_auth())
        .connect_timeout(CONNECT_TIMEOUT)
        .tcp_keepalive(KEEPALIVE)
        .redirect(reqwest::redirect::Policy::none()))
}

pub fn built(client: reqwest::ClientBuilder) -> Result<reqwest::Client, Problem> {
    client.build().map_err(|error| Problem::error(format!("TLS cannot be set up: {}.", causes(&error))))
}

fn start(builder: &mut Builder) -> Result<Runtime, Problem> {
    let runtime = builder.enable_all().build();
    runtime.map_err(|error| Problem::error(format!("The network cannot be used: {error}.")).outside())
}

/// Waits for work that leaves nothing to stop on the server, as connecting does.
pub fn unless_cancelled<T>(
    runtime: &Runtime,
    cancel: &Cancel,
    work: impl Future<Output = Result<T, Problem>>,
) -> Result<T, Problem> {
    runtime.block_on(async {
        tokio::select! {
            outcome = work => outcome,
            problem = cancelled(cancel) => Err(problem),
        }
    })
}

async fn cancelled(cancel: &Cancel) -> Problem {
    loop {
        match cancel.check() {
            Ok(()) => tokio::time::sleep(Duration::from_millis(20)).await,
            Err(problem) => return problem,
        }
    }
}

/// Waits for `work`. After a cancel it keeps calling `stop`, since one call may come before the statement starts.
pub async fn with_cancel<T>(
    cancel: &Cancel,
    work: impl Future<Output = Result<T, Problem>>,
    stop: impl AsyncFn(),
) -> Result<T, Problem> {
    let watch = async {
        cancelled(cancel).await;
        let deadline = Instant::now() + CANCEL_PATIENCE;
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            let _ = tokio::time::timeout(left, stop()).await;
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    let outcome = tokio::select! {
        outcome = pin!(work) => outcome,
        () = watch => Err(Problem::error("The server did not answer the cancel.")),
    };
    outcome.or_else(|problem| cancel.check().and(Err(problem)))
}

pub fn random<const N: usize>() -> Result<[u8; N], Problem> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map(|()| bytes)
        .map_err(|error| Problem::error(format!("The system gives no random numbers: {error}.")).outside())
}

/// From 16 bytes or more.
pub fn uuid(bytes: &[u8]) -> String {
    let hex = crate::batch::hex(bytes);
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..32])
}

/// An error with its causes, which hold the useful part.
pub fn causes(error: &dyn std::error::Error) -> String {
    let mut messages: Vec<String> =
        std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
    messages.dedup_by(|later, earlier| earlier.contains(later.as_str()));
    messages.join(": ")
}

pub fn lost(server: &str, why: &str) -> Problem {
    let cause = match why.split_once("(Connect): ") {
        Some((_, why)) => format!("Cannot connect to {server}: {why}."),
        None => format!("The connection to {server} was lost: {why}."),
    };
    Problem::error(cause).cure("Check the server and the network, and run again.").outage()
}

/// An error of the driver's own, as opposed to one that the server has sent.
pub fn driver_problem(server: &str, error: &sqlx::Error) -> Problem {
    match error {
        sqlx::Error::ColumnDecode { .. } | sqlx::Error::Decode(_) => {
            Problem::error(format!("{server}'s answer cannot be read: {}.", causes(error))).outside()
        }
        _ => lost(server, &causes(error)),
    }
}

/// Asks a few times a second, for a few seconds, until there is an answer.
pub fn persistently<T>(mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + Duration::from_secs(5);
    loop {
        match ask() {
            None if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(250)),
            answer => return answer,
        }
    }
}

/// The connection broke while a write was being made final, and the server could not be asked about it.
pub fn in_doubt(mut problem: Problem) -> Problem {
    problem.cause += " The write was being made final (committed), and may have taken effect.";
    (problem.is_in_doubt, problem.is_outage) = (true, false);
    problem.cure("The table holds its old rows or all the new ones: look at the table before you run again.").outside()
}

pub fn untold() -> Problem {
    let mut problem = Problem::error("The database cannot tell whether an earlier attempt's write took effect.");
    problem.is_in_doubt = true;
    problem.cure("Look at the table, and then run the job from its start.").outside()
}

/// A value as a server spells it, in Tutti's spelling.
pub fn respelled(text: &str, data_type: Option<DataType>) -> String {
    let clock = |text: &str| match text.split_once('.').map(|(whole, fraction)| (whole, fraction.trim_end_matches('0')))
    {
        Some((whole, "")) => whole.to_owned(),
        Some((whole, fraction)) => format!("{whole}.{fraction:0<6}"),
        None => text.to_owned(),
    };
    match data_type {
        Some(DataType::Boolean) => text.starts_with('t').to_string(),
        Some(DataType::Binary) => text.trim_start_matches("\\x").to_owned(),
        Some(DataType::Real | DataType::Double) => {
            text.parse::<f64>().map_or(text.to_owned(), crate::batch::float_text)
        }
        Some(DataType::Time) => clock(text),
        Some(zoned @ (DataType::Timestamp | DataType::TimestampTz))
            if text.ends_with(|last: char| last.is_ascii_digit() || last == 'Z') =>
        {
            clock(text.strip_suffix("+00").unwrap_or(text).trim_end_matches('Z')).replacen(' ', "T", 1)
                + if zoned == DataType::TimestampTz { "Z" } else { "" }
        }
        _ => text.to_owned(),
    }
}
