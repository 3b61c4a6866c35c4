//! Sending one request: its secrets, its redirects, its retries and the rate limit.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode, Url};
use tutti_model::{Cancel, Problem, limits, names};

use super::call::{Call, set_parameter};
use super::sign_in::SignIn;
use crate::config::{Address, is_loopback};
use crate::net::http::{self, HttpSession};

const REDIRECTS: usize = 10;
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(900);
const SHOWN_BYTES: usize = 600;

/// By origin, when the next request may leave. Every step of this process keeps to it.
static NEXT_REQUEST: LazyLock<Mutex<HashMap<String, Instant>>> = LazyLock::new(Mutex::default);

pub struct Settings {
    pub base: Url,
    pub sign_in: SignIn,
    /// Between the starts of two requests.
    spacing: Duration,
    retries: u32,
}

pub struct Client {
    pub session: HttpSession,
    pub settings: Settings,
}

pub struct Reply {
    /// After any redirects, and without the key.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub text: String,
}

fn is_local(url: &Url) -> bool {
    url.host_str().is_some_and(is_loopback)
}

pub fn secure_url(setting: &str, text: &str, address: &Address) -> Result<Url, Problem> {
    let url = http::url(setting, text)?;
    if url.scheme() == "http" && !is_local(&url) && address.flag(&["allow_http"]) != Some(true) {
        return Err(Problem::error(format!("The {setting} is plain HTTP, which anyone on the way can read."))
            .cure("Use https://, or set the option allow_http to true."));
    }
    Ok(url)
}

impl Settings {
    pub fn of(address: &Address) -> Result<Settings, Problem> {
        address.check_options(&Vec::from_iter(super::connector::fields().iter().skip(1).map(|field| field.key)))?;
        let port = address.port.map(|port| format!(":{port}")).unwrap_or_default();
        let mut base = secure_url("URL", &format!("{}://{}{port}", address.scheme, address.host), address)?;
        base.set_path(address.database.as_deref().unwrap_or_default());
        let number = |name: &str, range: std::ops::RangeInclusive<f64>| {
            let parsed = |text: &str| {
                text.trim().parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
                    Problem::error(format!(
                        "The option {name} must be a number from {} to {}.",
                        range.start(),
                        range.end()
                    ))
                })
            };
            address.option(&[name]).map(parsed).transpose()
        };
        Ok(Settings {
            spacing: number("rate_limit", 0.001..=100_000.0)?
                .map_or(Duration::ZERO, |rate: f64| Duration::from_secs_f64(1.0 / rate)),
            retries: number("retries", 0.0..=limits::RETRIES.into())?.map_or(5, |retries| retries as u32),
            sign_in: SignIn::of(address)?,
            base,
        })
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }

    /// How long it asks its client to wait.
    fn asked_wait(&self) -> Option<Duration> {
        let until = |end: i64| Duration::from_secs((end - chrono::Utc::now().timestamp()).max(0) as u64 + 1);
        let Some(text) = self.header("retry-after") else {
            // GitHub's way, which many have copied.
            let reset = self.header("x-ratelimit-reset").filter(|_| self.header("x-ratelimit-remaining") == Some("0"));
            return reset?.parse().ok().filter(|end| (1_000_000_000..10_000_000_000).contains(end)).map(until);
        };
        let date = || chrono::DateTime::parse_from_rfc2822(text).ok().map(|end| until(end.timestamp()));
        text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(date)
    }

    fn is_passing(&self) -> bool {
        matches!(self.status.as_u16(), 408 | 429 | 500..) || self.status == 403 && self.asked_wait().is_some()
    }
}

fn too_large() -> Problem {
    Problem::error(format!("A reply is larger than the limit of {} MB.", limits::REPLY_BYTES >> 20))
        .cure("Ask for smaller pages, or download it as a file.")
        .outside()
}

impl Client {
    pub fn new(address: &Address, root: &Path, cancel: &Cancel) -> Result<Client, Problem> {
        Ok(Client {
            session: HttpSession::new(&address.host, address, root, cancel)?,
            settings: Settings::of(address)?,
        })
    }

    /// A reply with a status of success.
    pub fn send(&self, call: &Call) -> Result<Reply, Problem> {
        let (reply, secrets) = self.following(call)?;
        if reply.status.is_success() {
            return Ok(reply);
        }
        let problem = self.failure(&reply, &format!("HTTP {}", reply.status), &secrets);
        Err(match reply.status.as_u16() {
            _ if reply.is_passing() => problem.cure("Run again later, or lower the connection's rate_limit.").outage(),
            401 | 403 => problem.cure("Check the connection's secrets, and what they permit."),
            404 => problem.cure("Check the path, and the connection's URL."),
            _ => problem.cure("Check the step's query, headers and body against the API's manual."),
        })
    }

    /// A problem that shows the start of the reply.
    pub fn failure(&self, reply: &Reply, what: &str, sent: &[(String, String)]) -> Problem {
        let start = &reply.text[..reply.text.floor_char_boundary(20 * SHOWN_BYTES)];
        let start = Vec::from_iter(self.settings.sign_in.hidden_in(start, sent).split_whitespace().map(str::to_owned))
            .join(" ");
        let shown = &start[..start.floor_char_boundary(SHOWN_BYTES)];
        Problem::error(format!("{} gave {what}. Its reply: {}", reply.url.path(), names::show(shown))).outside()
    }

    /// The last reply whatever its status is, and the secret headers.
    pub fn following(&self, call: &Call) -> Result<(Reply, Vec<(String, String)>), Problem> {
        let (mut call, mut refused, Settings { base, sign_in, .. }) = (call.clone(), Vec::new(), &self.settings);
        for _ in 0..=REDIRECTS {
            let (is_own, mut sent) = (call.url.origin() == base.origin(), call.clone());
            if !is_own
                && (is_local(&call.url) && !is_local(base) || call.url.scheme() != "https" && !is_local(&call.url))
            {
                return Err(Problem::error(format!("The API leads on to {}, which is not safe to follow.", call.url.origin().ascii_serialization()))
                    .cure("If that is its real address, make it the connection's URL. Otherwise set paging to cursor, page or offset.")
                    .outside());
            }
            let secrets = if is_own { sign_in.headers(self, &refused)? } else { Vec::new() };
            if let Some((name, key)) = &sign_in.parameter {
                set_parameter(&mut sent.url, name, Some(key.as_str()).filter(|_| is_own));
            }
            if !is_own {
                // A step's headers and body may have secret variables.
                sent = Call { is_post: false, headers: Vec::new(), body: None, ..sent };
            }
            let reply = Reply { url: call.url.clone(), ..self.retrying(&sent, &secrets)? };
            match reply.header("location").and_then(|location| call.url.join(location).ok()) {
                Some(url) if matches!(reply.status.as_u16(), 301 | 302 | 307 | 308) => call.url = url,
                Some(url) if reply.status == 303 => call = Call { is_post: false, url, body: None, ..call },
                _ if reply.status == 401 && is_own && refused.is_empty() && sign_in.can_renew() => refused = secrets,
                _ => return Ok((reply, secrets)),
            }
        }
        Err(Problem::error(format!("The request is redirected more than {REDIRECTS} times."))
            .cure("Check the path.")
            .outside())
    }

    /// It follows no redirect.
    pub fn retrying(&self, call: &Call, secrets: &[(String, String)]) -> Result<Reply, Problem> {
        let (origin, mut attempts) = (call.url.origin().ascii_serialization(), 0);
        // Takes the next turn, and keeps the others back for so long.
        let turn = |wait: Duration, spacing: Duration| {
            let (mut all, now) = (NEXT_REQUEST.lock(), Instant::now());
            let next = all.entry(origin.clone()).or_insert(now);
            let start = (*next).max(now + wait);
            *next = start + spacing;
            start - now
        };
        let mut wait = Duration::ZERO;
        loop {
            self.session.cancel.pause(turn(wait, self.settings.spacing))?;
            let outcome = self.once(call, secrets);
            let asked = match &outcome {
                Ok(reply) if reply.is_passing() => reply.asked_wait(),
                Err(problem) if problem.is_outage => None,
                _ => return outcome,
            };
            wait = asked.unwrap_or(FIRST_WAIT * (1 << attempts.min(8)));
            if attempts == self.settings.retries || wait > LONGEST_WAIT {
                return outcome;
            }
            attempts += 1;
        }
    }

    fn once(&self, call: &Call, secrets: &[(String, String)]) -> Result<Reply, Problem> {
        let usual = [("Accept", "application/json"), ("User-Agent", concat!("Tutti/", env!("CARGO_PKG_VERSION")))];
        let given = call.headers.iter().chain(secrets).map(|(name, value)| (name.as_str(), value.as_str()));
        let mut headers = HeaderMap::new();
        for (name, value) in usual.into_iter().chain(given).chain([("Accept-Encoding", "gzip")]) {
            let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::from_bytes(value.as_bytes()).ok());
            let (name, value) = parsed.ok_or_else(|| {
                Problem::error(format!("The header {} has a character that no header may have.", names::show(name)))
                    .cure("Remove line breaks from its value, and spaces from its name.")
                    .at("headers")
            })?;
            headers.insert(name, value);
        }
        let method = if call.is_post { Method::POST } else { Method::GET };
        let request = self.session.client.request(method, call.url.clone()).headers(headers);
        let request = call.body_text().into_iter().fold(request, |request, body| request.body(body));
        let mut bytes = Vec::new();
        let (status, headers) = self.session.wait(async {
            let response = request.send().await.map_err(|error| self.unreachable(error))?;
            let head = (response.status(), response.headers().clone());
            let take = &mut |piece: &[u8]| {
                bytes.extend_from_slice(piece);
                if bytes.len() > limits::REPLY_BYTES { Err(too_large()) } else { Ok(()) }
            };
            self.session.pour(response, take).await.map(|()| head)
        })?;
        if headers.get("content-encoding").is_some_and(|encoding| encoding == "gzip") && !bytes.is_empty() {
            let packed = std::mem::take(&mut bytes);
            let mut unpacked = flate2::read::MultiGzDecoder::new(&packed[..]).take(limits::REPLY_BYTES as u64 + 1);
            if unpacked.read_to_end(&mut bytes).map_err(|error| self.session.garbled(error))? > limits::REPLY_BYTES {
                return Err(too_large());
            }
        }
        let media_type = headers.get("content-type").and_then(|value| value.to_str().ok()).unwrap_or_default();
        let label = media_type.split_once("charset=").map_or("", |(_, label)| label.trim_matches(['"', ';']));
        let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap_or(encoding_rs::UTF_8);
        match encoding.decode(&bytes) {
            (_, used, true) if status.is_success() => {
                Err(self.session.garbled(format_args!("it is not {}", used.name())))
            }
            (text, ..) => Ok(Reply { url: call.url.clone(), status, headers, text: text.into_owned() }),
        }
    }

    fn unreachable(&self, error: reqwest::Error) -> Problem {
        match self.session.lost(error) {
            lost if lost.cause.contains("certificate") => {
                Problem::error(&lost.cause).cure("Give its authority's certificate with the option ca_cert.").outside()
            }
            lost => lost,
        }
    }
}
