//! What the stores that speak HTTP share.

use std::path::Path;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Client, Response, Url};
use tokio::runtime::Runtime;
use tutti_model::{Cancel, Problem, names};

use crate::batch::ByteSink;
use crate::config::Address;
use crate::net::network::{self, causes};

/// A server that is silent for this long counts as lost.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct HttpSession {
    pub client: Client,
    /// Without the other's limit on silence, which would also end an upload that is merely long.
    pub uploader: Client,
    runtime: Runtime,
    pub cancel: Cancel,
    /// The connection's.
    pub name: String,
}

pub fn encoded(path: &str) -> Result<String, Problem> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    // A URL would take them as steps between folders, however they are written.
    if path.split('/').any(|part| part == "." || part == "..") {
        return Err(Problem::error(format!("The path {} has . or .. in it.", names::show(path)))
            .cure("Write the path without them.")
            .outside());
    }
    Ok(utf8_percent_encode(path, RESERVED).to_string())
}

pub fn url(setting: &str, text: &str) -> Result<Url, Problem> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Problem::error(format!("The {setting} {} is not a URL.", names::show(text)))
            .cure("Write it like https://host:port.")
    })
}

impl HttpSession {
    pub fn new(name: &str, address: &Address, root: &Path, cancel: &Cancel) -> Result<HttpSession, Problem> {
        let builder = || network::http_client(address.option(&["ca_cert"]).map(|path| root.join(path)), true);
        let (client, uploader) = (network::built(builder()?.read_timeout(PATIENCE))?, network::built(builder()?)?);
        let (runtime, cancel) = (network::shared_runtime()?, cancel.clone());
        Ok(HttpSession { client, uploader, runtime, cancel, name: name.to_owned() })
    }

    pub fn wait<T>(&self, work: impl Future<Output = Result<T, Problem>>) -> Result<T, Problem> {
        network::unless_cancelled(&self.runtime, &self.cancel, work)
    }

    /// Without its URL, which may hold a secret.
    pub fn lost(&self, error: reqwest::Error) -> Problem {
        network::lost(&self.name, &causes(&error.without_url()))
    }

    pub async fn text(&self, response: Response) -> Result<String, Problem> {
        response.text().await.map_err(|error| self.lost(error))
    }

    pub async fn pour(&self, mut response: Response, sink: ByteSink<'_>) -> Result<(), Problem> {
        while let Some(piece) = response.chunk().await.map_err(|error| self.lost(error))? {
            sink(&piece)?;
        }
        Ok(())
    }

    pub fn garbled(&self, error: impl std::fmt::Display) -> Problem {
        Problem::error(format!("Connection {}: Its answer cannot be read: {error}.", self.name))
            .cure("Check its URL.")
            .outside()
    }

    pub fn refusal(&self, action: &str, path: &str, status: u16, message: &str) -> Problem {
        refusal(&self.name, action, path, status, message)
    }
}

pub fn refusal(connection: &str, action: &str, path: &str, status: u16, message: &str) -> Problem {
    let message = message.lines().next().unwrap_or_default().trim().trim_end_matches('.');
    let message = &message[..message.floor_char_boundary(500)];
    let path = if path.is_empty() { "its files".into() } else { names::show(path) };
    let problem =
        Problem::error(format!("Connection {connection}: Cannot {action} {path}: {message} (HTTP {status})."));
    match status {
        412 => tutti_model::files::still_being_written(path),
        401 | 403 => problem.cure("Check the connection's credentials, and what they permit.").outside(),
        404 => problem.cure("Check the path, and the connection's URL.").outside(),
        507 => problem.cure("Free some space there.").outside(),
        408 | 429 | 500.. => problem.cure("Run again later.").outage(),
        _ => problem.outside(),
    }
}
