//! ClickHouse's HTTP interface, where status 200 does not mean success.

use std::cell::{Cell, OnceCell};
use std::path::Path;
use std::time::Duration;

use reqwest::header::HeaderValue;
use reqwest::{Body, Client, RequestBuilder, Response};
use tutti_model::Problem;

use super::greeting::Server;
use crate::config::{Address, TunnelEnd};
use crate::net::network::{built, causes, http_client};

const OPTIONS: [&str; 7] =
    ["secure", "ssl", "ca_cert", "sslrootcert", "database", "read_timeout", crate::config::FILTERED_ROWS];
/// Ends the id of a statement that makes a write final. To stop it could leave half of the write, so it is waited for.
pub const FINAL: &str = "_final";
/// The cure by which it is known that a statement's id is in use.
pub const STILL_RUNNING: &str = "Wait until that statement has ended.";
/// How long an idle Cloud service gets to wake.
pub const WAKING: Duration = Duration::from_secs(120);
/// The cure by which a load balancer's refusal is known.
pub const UNAVAILABLE: &str = "Check that the service is running, and run again.";
/// A statement's progress comes as headers, one every 25 seconds. These last for most of a day, and then fill hyper's
/// buffer, so more would not help.
const MOST_HEADERS: usize = 2_500;

/// The end of a body is kept this far back, to find an error that was appended to it.
const TAIL_BYTES: usize = 32 << 10;

pub fn check(address: &Address) -> Result<(), Problem> {
    address.check_options(&OPTIONS)
}

pub fn port(address: &Address) -> u16 {
    address.port.unwrap_or(if is_secure(address) { 8443 } else { 8123 })
}

fn is_secure(address: &Address) -> bool {
    let has_authority = address.option(&["ca_cert", "sslrootcert"]).is_some();
    let looks_secure = address.scheme == "clickhouses" || has_authority || matches!(address.port, Some(8443 | 443));
    address.flag(&["secure", "ssl"]).unwrap_or(looks_secure)
}

pub struct Http {
    client: Client,
    url: String,
    address: Address,
    /// Starts the id of every statement of this connection, by which it can be stopped.
    pub tag: String,
    statements: Cell<u64>,
    pub is_final: Cell<bool>,
    pub server: Server,
    /// The name of the node that answered first.
    node: OnceCell<Option<HeaderValue>>,
    pub has_many_nodes: Cell<bool>,
}

impl Http {
    pub fn new(address: &Address, root: &Path, tag: String) -> Result<Http, Problem> {
        let (authority, is_secure) = (address.option(&["ca_cert", "sslrootcert"]), is_secure(address));
        if !is_secure && address.is_exposed() && address.flag(&["secure", "ssl"]).is_none() {
            let problem = Problem::error("The password and the rows would cross the network in the clear.");
            return Err(problem
                .cure("Set secure=true with the server's HTTPS port, go through an SSH tunnel, or set secure=false.")
                .outside());
        }
        let mut server = format!("{}:{}", address.host, port(address));
        // A kept connection could be closed under a write.
        let mut client = http_client(authority.map(|path| root.join(path)), is_secure)?
            .pool_idle_timeout(Duration::from_secs(1))
            .http1_max_headers(MOST_HEADERS);
        // While a service wakes, its TLS handshake may wait too.
        client = if is_secure { client.connect_timeout(WAKING) } else { client };
        match address.tunnel.as_ref().map(|tunnel| &tunnel.end) {
            #[cfg(unix)]
            Some(TunnelEnd::Socket(path)) => client = client.unix_socket(path.as_path()).no_proxy(),
            Some(TunnelEnd::Port(port)) => (client, server) = (client.no_proxy(), format!("127.0.0.1:{port}")),
            _ => {}
        }
        let client = built(client)?;
        let url = format!("{}://{server}/", if is_secure { "https" } else { "http" });
        let (statements, is_final, server, node, has_many_nodes) = Default::default();
        Ok(Http { client, url, address: address.clone(), tag, statements, is_final, server, node, has_many_nodes })
    }

    pub fn bare(&self, body: impl Into<Body>) -> RequestBuilder {
        // Where Cloud routes by it, all of a run's requests go to one replica.
        let run = self.tag.rsplit_once('_').map_or(&*self.tag, |(run, _)| run);
        let request = self.client.post(&self.url).header("x-clickhouse-replica-tag", run).body(body);
        match (&self.address.user, &self.address.password) {
            (None, None) => request,
            (user, password) => request
                .basic_auth(user.as_deref().unwrap_or("default"), password.as_ref().map(|password| password.expose())),
        }
    }

    /// That of the latest statement.
    pub fn query_id(&self) -> String {
        match self.is_final.get() {
            true => format!("{}{FINAL}", self.tag),
            false => format!("{}_{}", self.tag, self.statements.get()),
        }
    }

    pub fn request(&self, body: impl Into<Body>, more: &[(&str, &str)]) -> RequestBuilder {
        self.statements.set(self.statements.get() + 1);
        let id = [("query_id", self.query_id())];
        let database =
            self.address.database.as_deref().or(self.address.option(&["database"])).map(|name| ("database", name));
        self.bare(body).query(&self.server.settings).query(&id).query(database.as_slice()).query(more)
    }
}

pub struct Answer {
    response: Response,
    tail: Vec<u8>,
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Result<Answer, Problem> {
        let response = request.send().await.map_err(transport)?;
        let code = response
            .headers()
            .get("x-clickhouse-exception-code")
            .map(|code| String::from_utf8_lossy(code.as_bytes()).into_owned());
        if response.status().is_success() && code.is_none() {
            return Ok(Answer { response, tail: Vec::new() });
        }
        let (status, body) = (response.status(), response.bytes().await.unwrap_or_default());
        let unexplained = || {
            let text = String::from_utf8_lossy(&body[..body.len().min(300)]);
            let what = code.map_or(format!("status {status}"), |code| format!("error code {code}"));
            let problem = Problem::error(format!("ClickHouse answered with {what}. {}", text.trim()));
            match status.as_u16() {
                502..=504 => problem.cure(UNAVAILABLE).outage(),
                _ => problem.cure("Check that the URL has its HTTP port, usually 8123 or 8443.").outside(),
            }
        };
        Err(exception(&body).unwrap_or_else(unexplained))
    }

    /// Notes which node it has come from.
    pub fn heard_by(self, http: &Http) -> Answer {
        let node = self.response.headers().get("x-clickhouse-server-display-name");
        http.has_many_nodes.update(|has| has || http.node.get_or_init(|| node.cloned()).as_ref() != node);
        self
    }

    /// The rows that the statement wrote, which the server reports only after `wait_end_of_query`.
    pub fn written_rows(&self) -> u64 {
        let summary = self
            .response
            .headers()
            .get("x-clickhouse-summary")
            .and_then(|header| serde_json::from_slice::<serde_json::Value>(header.as_bytes()).ok());
        summary.and_then(|summary| summary["written_rows"].as_str()?.parse().ok()).unwrap_or(0)
    }

    pub async fn chunk(&mut self) -> Result<Option<bytes::Bytes>, Problem> {
        let chunk =
            self.response.chunk().await.map_err(|error| self.appended_error().unwrap_or_else(|| transport(error)))?;
        if let Some(chunk) = &chunk {
            self.tail.extend_from_slice(&chunk[chunk.len().saturating_sub(TAIL_BYTES)..]);
            self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        }
        Ok(chunk)
    }

    /// Asked only of a body that is cut or malformed, because a value may look like an error.
    pub fn appended_error(&self) -> Option<Problem> {
        exception(&self.tail)
    }

    pub fn ends_with(&self, ending: &[u8]) -> bool {
        self.tail.ends_with(ending)
    }

    pub async fn whole(mut self) -> Result<Vec<u8>, Problem> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            body.extend_from_slice(&chunk);
        }
        // Newer servers mark an appended error, and announce that they do. On older ones it is just the last line.
        let last_line = body.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        let is_error = match self.response.headers().contains_key("x-clickhouse-exception-tag") {
            true => last_line == b"__exception__",
            false => last_line.starts_with(b"Code: "),
        };
        self.appended_error().filter(|_| is_error).map_or(Ok(body), Err)
    }
}

fn transport(error: reqwest::Error) -> Problem {
    let place = error
        .url()
        .and_then(|url| Some(format!(" at {}:{}", url.host_str()?, url.port_or_known_default()?)))
        .unwrap_or_default();
    let (is_connecting, why) = (error.is_connect(), causes(&error.without_url()));
    let (what, cure) = match is_connecting {
        true if why.contains("certificate") => {
            ("Cannot connect to ClickHouse", "Give its authority's certificate with the option ca_cert.")
        }
        true => (
            "Cannot connect to ClickHouse",
            "Check the host, the HTTP port and the option secure, and that the server is running.",
        ),
        false => ("The connection was lost to ClickHouse", "Check the server and the network, and run again."),
    };
    let problem = Problem::error(format!("{what}{place}: {why}.")).cure(cure);
    if why.contains("certificate") { problem.outside() } else { problem.outage() }
}

/// The error in a body, which reads `Code: 6. DB::Exception: what: while executing…. (NAME) (version…)`.
fn exception(body: &[u8]) -> Option<Problem> {
    let text = String::from_utf8_lossy(body);
    let (before, message) = text
        .split_once(". DB::Exception: ")
        .or_else(|| text.split_once(". DB::NetException: "))
        .or_else(|| text.split_once(". DB::ErrnoException: "))?;
    let code: u32 = before.rsplit("Code: ").next()?.parse().ok()?;
    // What follows quotes the SQL, whose literals could be taken for the message.
    let end = [": while executing", ": In scope", ". In scope", ": While ", " (version ", "\n__exception__"]
        .iter()
        .filter_map(|mark| message.find(mark))
        .min();
    let mut message = message[..end.unwrap_or(message.len())].trim().trim_end_matches('.').to_owned();
    if message.contains("<<tutti ") {
        message = super::text::unescaped(message.as_bytes());
    }
    let problem = Problem::error(format!("{}.", &message[..message.floor_char_boundary(2_000)]));
    Some(match code {
        216 => problem.cure(STILL_RUNNING).outside(),
        192..=194 | 516 => problem.cure("Check the user and the password.").outside(),
        // Timeouts, the network, memory, disk, cancels, constraints and privileges.
        159 | 164 | 202 | 209 | 210 | 241 | 243 | 252 | 394 | 469 | 497 => problem.outside(),
        _ => problem,
    })
}
