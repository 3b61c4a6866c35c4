//! Signing in to Salesforce, and requests that keep to its limits.

use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tutti_model::{Cancel, Problem};

use crate::config::Address;
use crate::net::http::{self, HttpSession};
use crate::net::jwt;

const OPTIONS: [&str; 9] = [
    "client_id",
    "client_secret",
    "private_key",
    "passphrase",
    "audience",
    "api_version",
    "max_api_usage",
    "secure",
    "ca_cert",
];
const ATTEMPTS: u32 = 6;
/// Salesforce refuses a longer one than 16,384 bytes with its headers.
const LONGEST_PATH: usize = 14_000;

pub fn check(address: &Address) -> Result<(), Problem> {
    address.check_options(&OPTIONS)?;
    let has = |option| address.option(&[option]).is_some();
    let is_version = |version: &str| version.trim_start_matches('v').parse::<f32>().is_ok_and(f32::is_finite);
    let (cause, cure) = match () {
        _ if address.through.is_some() => {
            ("Salesforce cannot be reached through a tunnel.", "Use a proxy instead, by setting HTTPS_PROXY.")
        }
        _ if !has("client_id") => (
            "There is no client_id.",
            "Create an external client app in Salesforce's Setup, and give its consumer key.",
        ),
        _ if has("private_key") && address.user.is_none() => {
            ("A private key needs a user.", "Give the name of the user to act as.")
        }
        _ if !address.option(&["api_version"]).is_none_or(is_version) => {
            ("That is not a valid api_version.", "Write it like 62.0.")
        }
        _ if usage_limit(address).is_none() => ("The option max_api_usage must be from 1 to 100.", "Write it like 90."),
        _ => return Ok(()),
    };
    Err(Problem::error(cause).cure(cure))
}

fn usage_limit(address: &Address) -> Option<u64> {
    address
        .option(&["max_api_usage"])
        .map_or(Some(95), |share| share.trim_end_matches('%').parse().ok().filter(|share| (1..=100).contains(share)))
}

fn sign_in_cure(refusal: &str) -> &'static str {
    let known = [
        (
            "no client credentials user",
            "In the external client app's policies, enable the client credentials flow and set its Run As user.",
        ),
        (
            "hasn't approved",
            "In the external client app's policies, pre-authorize the user's profile or permission set.",
        ),
        (
            "scope is required",
            "Give the external client app the scopes api and refresh_token, and pre-authorize the user.",
        ),
    ];
    known.iter().find(|(words, _)| refusal.contains(words)).map_or(
        "Check the host, which is the organization's My Domain, and the external client app's keys and policies.",
        |(_, cure)| cure,
    )
}

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

pub struct Session {
    address: Address,
    root: PathBuf,
    pub http: HttpSession,
    instance: String,
    token: String,
    /// The requests that the organization has made today, and may make.
    usage: Option<(u64, u64)>,
}

struct Answer {
    status: u16,
    body: Value,
    retry_after: Option<u64>,
}

impl Answer {
    fn said(&self, key: &str) -> &str {
        self.body[0][key].as_str().or(self.body[key].as_str()).unwrap_or_default()
    }

    /// The day's requests are not given back by waiting, while a place among those that run at once is.
    fn may_pass(&self) -> bool {
        matches!(self.status, 429 | 502..=504)
            || (self.said("errorCode") == "REQUEST_LIMIT_EXCEEDED" && self.said("message").contains("Concurrent"))
    }

    fn problem(&self) -> Problem {
        let (code, message) =
            (self.said("errorCode"), self.said("message").lines().last().unwrap_or_default().trim_end_matches('.'));
        let problem = Problem::error(format!("Salesforce says: {message} ({code}, HTTP {}).", self.status));
        match code {
            _ if self.may_pass() || self.status >= 500 => problem.cure("Run again later.").outage(),
            "REQUEST_LIMIT_EXCEEDED" => {
                problem.cure("The organization's requests for 24 hours are used up. Run again later.").outside()
            }
            "INVALID_QUERY_LOCATOR" => problem.cure("The query's rows have expired. Run again.").outside(),
            _ => problem.cure("Check the names, and what the user may read.").outside(),
        }
    }
}

impl Session {
    pub fn open(address: &Address, root: &Path, cancel: &Cancel) -> Result<Session, Problem> {
        let http = HttpSession::new("Salesforce", address, root, cancel)?;
        let mut session = Session {
            address: address.clone(),
            root: root.to_owned(),
            http,
            instance: String::new(),
            token: String::new(),
            usage: None,
        };
        session.sign_in().map(|()| session)
    }

    fn send(&mut self, request: RequestBuilder) -> Result<Answer, Problem> {
        let http = &self.http;
        let (answer, usage) = http.wait(async {
            let response = request.send().await.map_err(|error| http.lost(error))?;
            let header = |name: &str| response.headers().get(name)?.to_str().ok();
            let usage = header("sforce-limit-info").and_then(|info| {
                let (used, allowed) =
                    info.split([';', ',']).find_map(|part| part.trim().strip_prefix("api-usage="))?.split_once('/')?;
                used.parse().ok().zip(allowed.parse().ok())
            });
            let (status, retry_after) =
                (response.status().as_u16(), header("retry-after").and_then(|seconds| seconds.parse().ok()));
            let body = serde_json::from_str(&http.text(response).await?)
                .or_else(|error| if status == 200 { Err(http.garbled(error)) } else { Ok(Value::Null) })?;
            Ok((Answer { status, body, retry_after }, usage))
        })?;
        self.usage = usage.or(self.usage);
        Ok(answer)
    }

    fn sign_in(&mut self) -> Result<(), Problem> {
        let address = &self.address;
        let scheme = if address.flag(&["secure"]).unwrap_or(true) { "https" } else { "http" };
        let host = if address.host.contains('.') || address.port.is_some() {
            address.host.clone()
        } else {
            format!("{}.my.salesforce.com", address.host)
        };
        let server = format!("{scheme}://{host}{}", address.port.map(|port| format!(":{port}")).unwrap_or_default());
        let (client, password) = (
            address.option(&["client_id"]).unwrap_or_default(),
            address.password.as_ref().map(|password| password.expose()),
        );
        let form = match (address.option(&["private_key"]), address.option(&["client_secret"])) {
            (Some(path), _) => {
                let key = jwt::private_key(&self.root.join(path), address.option(&["passphrase"]).or(password))?;
                let is_sandbox = host.contains(".sandbox.") || host.starts_with("test.");
                let audience = address.option(&["audience"]).unwrap_or(if is_sandbox {
                    "https://test.salesforce.com"
                } else {
                    "https://login.salesforce.com"
                });
                let claims = json!({"iss": client, "sub": address.user, "aud": audience, "exp": chrono::Utc::now().timestamp() + 180});
                vec![
                    ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer".to_owned()),
                    ("assertion", jwt::sign(&key, &claims)?),
                ]
            }
            (_, Some(secret)) => vec![
                ("grant_type", "client_credentials".into()),
                ("client_id", client.into()),
                ("client_secret", secret.into()),
            ],
            _ => {
                return Err(Problem::error("There is nothing to sign in with.")
                    .cure("Give client_secret, or private_key and a user.")
                    .outside());
            }
        };
        let answer = self
            .send(self.http.client.post(http::url("host", &format!("{server}/services/oauth2/token"))?).form(&form))?;
        if answer.said("access_token").is_empty() {
            let why = Some(answer.said("error_description"))
                .filter(|why| !why.is_empty())
                .map_or(format!("HTTP {}", answer.status), str::to_owned);
            let problem =
                Problem::error(format!("Salesforce has refused the sign-in: {why}.")).cure(sign_in_cure(&why));
            return Err(if answer.status >= 500 { problem.outage() } else { problem.outside() });
        }
        // The token never goes out less protected than the sign-in did.
        self.instance = Some(answer.said("instance_url"))
            .filter(|url| url.starts_with(&format!("{scheme}://")))
            .unwrap_or(&server)
            .to_owned();
        self.token = answer.said("access_token").to_owned();
        Ok(())
    }

    pub fn path(&self, resource: &str) -> String {
        let version = self.address.option(&["api_version"]).unwrap_or("62.0").trim_start_matches('v');
        format!("/services/data/v{version}{}/{resource}", if version.contains('.') { "" } else { ".0" })
    }

    fn attempt(&mut self, path: &str) -> Result<Answer, Problem> {
        if path.len() <= LONGEST_PATH {
            return self.send(self.http.client.get(format!("{}{path}", self.instance)).bearer_auth(&self.token));
        }
        let body = json!({"compositeRequest": [{"method": "GET", "url": path, "referenceId": "rows"}]}).to_string();
        let request =
            self.http.client.post(format!("{}{}", self.instance, self.path("composite"))).bearer_auth(&self.token);
        let mut answer = self.send(request.header("content-type", "application/json").body(body))?;
        if let Some(inner) = answer.body.pointer_mut("/compositeResponse/0").map(Value::take) {
            (answer.status, answer.body) =
                (inner["httpStatusCode"].as_u64().unwrap_or(500) as u16, inner["body"].clone());
        }
        Ok(answer)
    }

    /// Only reads are sent, so each can be sent again.
    pub fn get(&mut self, path: &str) -> Result<Value, Problem> {
        if !path.starts_with("/services/") {
            return Err(self.http.garbled("it leads away from the API"));
        }
        let (mut attempts, mut is_renewed) = (0, false);
        loop {
            if let Some((used, allowed)) =
                self.usage.filter(|(used, allowed)| used * 100 >= allowed * usage_limit(&self.address).unwrap_or(100))
            {
                return Err(Problem::error(format!("The organization has made {used} of its {allowed} requests for 24 hours, and Tutti leaves the rest to others."))
                    .cure("Run again later, or raise the option max_api_usage.")
                    .outside());
            }
            attempts += 1;
            let seconds = match self.attempt(path) {
                Ok(answer) if answer.status == 200 => return Ok(answer.body),
                Ok(answer) if answer.status == 401 && !std::mem::replace(&mut is_renewed, true) => {
                    self.sign_in().map(|()| Some(0))?
                }
                Ok(answer) if answer.may_pass() && attempts < ATTEMPTS => answer.retry_after,
                Err(problem) if problem.is_outage && attempts < ATTEMPTS => None,
                outcome => return Err(outcome?.problem()),
            };
            self.http.cancel.pause(Duration::from_secs(seconds.unwrap_or(1 << (attempts - 1)).min(300)))?;
        }
    }
}
