//! A session in the protocol of Snowflake's own drivers, where status 200 does not mean success.
//!
//! Its SQL API has no `PUT`, and no temporary table that outlives a request.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER};
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use tutti_model::Problem;
use tutti_sql::dialect::SNOWFLAKE_SETTINGS;

use super::{browser, sign_in};
use crate::config::Address;
use crate::net::network::{self, causes};

const TITLE: &str = "Snowflake";
/// The server chooses its result format and its kind of stage by the driver. This is the one whose protocol is spoken.
const DRIVER: (&str, &str) = ("Go", "1.17.0");
const ATTEMPTS: u32 = 8;
/// It answers a request within 45 s, if only to say that the statement is still running.
const PATIENCE: Duration = Duration::from_secs(120);
const STILL_RUNNING: [&str; 2] = ["333333", "333334"];
const TOKEN_EXPIRED: &str = "390112";
const ID_TOKEN_EXPIRED: &str = "390195";

pub struct Session {
    pub client: Client,
    /// Without the other's limit on silence, which would also end an upload that is merely slow.
    pub uploader: Client,
    pub server: String,
    /// The option `ca_cert`, for uploads too.
    pub authority: Option<PathBuf>,
    /// The session's own token, and the one that renews it.
    tokens: Mutex<(String, String)>,
    sequence: AtomicU64,
    /// The request that has not been answered yet.
    running: Mutex<Option<String>>,
    /// The server's id for the last statement.
    pub query_id: Mutex<Option<String>>,
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn new_id() -> Result<String, Problem> {
    Ok(crate::net::network::uuid(&crate::net::network::random::<16>()?))
}

/// The body of a request that is safe to repeat, tried again after throttling and after faults that may pass.
/// `request` is given the number of attempts so far.
pub async fn persist(
    attempts: u32,
    request: impl Fn(u32) -> Result<RequestBuilder, Problem>,
) -> Result<Bytes, Problem> {
    let mut attempt = 0;
    loop {
        let (failure, asked) = match request(attempt)?.send().await {
            Ok(response) if response.status().is_success() => match response.bytes().await {
                Ok(body) => return Ok(body),
                Err(error) => (transport(error), None),
            },
            Ok(response) => {
                let asked =
                    response.headers().get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse::<u64>().ok());
                let (status, body) = (response.status(), response.bytes().await.unwrap_or_default());
                let said = serde_json::from_slice::<Value>(&body)
                    .map(|body| format!(" {}", text(&body["message"])))
                    .unwrap_or_default();
                let problem = Problem::error(format!("Snowflake answered with status {status}.{said}"));
                match status.as_u16() {
                    // A redirect that was not followed comes of a moment's rerouting.
                    307 | 308 | 408 | 429 | 500.. => (problem.cure("Run again later.").outage(), asked),
                    _ => {
                        return Err(problem
                            .cure("Check the account's name, and that its network policy lets this machine in.")
                            .outside());
                    }
                }
            }
            Err(error) => (transport(error), None),
        };
        attempt += 1;
        if attempt >= attempts || !failure.is_outage {
            return Err(failure);
        }
        tokio::time::sleep(
            asked.map_or(Duration::from_millis(100 << attempt), |seconds| Duration::from_secs(seconds.min(60))),
        )
        .await;
    }
}

/// Only those that keep the request as it is, and lead to the same server.
fn redirect(attempt: Attempt) -> Action {
    let is_near = attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
    let follows = matches!(attempt.status().as_u16(), 307 | 308) && is_near && attempt.previous().len() < 4;
    if follows { attempt.follow() } else { attempt.stop() }
}

/// Without its URL, which may hold a signature.
fn transport(error: reqwest::Error) -> Problem {
    match causes(&error.without_url()) {
        why if why.contains("certificate") => Problem::error(format!("Cannot connect to Snowflake: {why}."))
            .cure("Check the account's name. Behind a proxy with a private authority, give the option ca_cert.")
            .outside(),
        why => network::lost(TITLE, &why),
    }
}

/// The data of an answer, or its error.
fn opened(mut answer: Value) -> Result<Value, Problem> {
    if answer["success"] == true {
        return Ok(answer["data"].take());
    }
    let (code, state) = (text(&answer["code"]), text(&answer["data"]["sqlState"]));
    let message = text(&answer["message"]).trim().trim_end_matches('.').replace(":\n", ": ");
    let problem = Problem::error(format!("{} ({code}).", &message[..message.floor_char_boundary(2_000)]));
    Err(match code {
        "390111" | "390113" | "390114" | "390115" | "390104" | TOKEN_EXPIRED => {
            problem.cure("The session has ended. Run again.").outage()
        }
        _ if code.starts_with("39") => {
            problem.cure("Check the account, the user, the role, and the key or token.").outside()
        }
        "000606" => problem.cure("Set the connection's option warehouse to one that the role may use.").outside(),
        "090105" | "090106" => {
            problem.cure("Give the connection a database and a schema that the role may use.").outside()
        }
        // Data exceptions, unsupported features and errors in the SQL are the statement's own.
        _ if ["02", "0A", "21", "22", "42"].iter().any(|class| state.starts_with(class)) && state != "42501" => problem,
        _ => problem.outside(),
    })
}

impl Session {
    /// Gives what the server says of the session too.
    pub async fn open(address: &Address, root: &Path, tag: &str) -> Result<(Session, Value), Problem> {
        let authority = address.option(&["ca_cert"]).map(|path| root.join(path));
        let client = |is_patient: bool| {
            let client = network::http_client(authority.clone(), address.flag(&["secure", "ssl"]).unwrap_or(true))?
                .redirect(Policy::custom(redirect))
                .user_agent(format!("{}/{} Tutti/{}", DRIVER.0, DRIVER.1, env!("CARGO_PKG_VERSION")));
            network::built(if is_patient { client.timeout(15 * PATIENCE) } else { client.read_timeout(PATIENCE) })
        };
        let (client, uploader) = (client(false)?, client(true)?);
        let (tokens, sequence, running, query_id) = Default::default();
        let session = Session {
            client,
            uploader,
            server: sign_in::server(address),
            authority,
            tokens,
            sequence,
            running,
            query_id,
        };

        let value = |sql: &str| serde_json::from_str(sql).unwrap_or_else(|_| json!(sql.trim_matches('\'')));
        let mut data = sign_in::identity(address, root)?;
        data["SESSION_PARAMETERS"] = SNOWFLAKE_SETTINGS.iter().map(|(name, sql)| (*name, value(sql))).collect();
        data["SESSION_PARAMETERS"]["QUERY_TAG"] = tag.into();
        data["SESSION_PARAMETERS"]["ABORT_DETACHED_QUERY"] = true.into();
        // So that a role, a warehouse or a database that is not there is an error.
        data["SESSION_PARAMETERS"]["CLIENT_VALIDATE_DEFAULT_PARAMETERS"] = true.into();
        (data["CLIENT_APP_ID"], data["CLIENT_APP_VERSION"]) = (DRIVER.0.into(), DRIVER.1.into());
        data["CLIENT_ENVIRONMENT"] = json!({"APPLICATION": "Tutti", "OS": std::env::consts::OS});
        let mut granted = match sign_in::uses_browser(address) {
            true => session.log_in_by_browser(address, data).await?,
            false => session.log_in(address, &data).await?,
        };
        *session.tokens.lock() = (text(&granted["token"]).into(), text(&granted["masterToken"]).into());
        Ok((session, granted["sessionInfo"].take()))
    }

    async fn log_in(&self, address: &Address, data: &Value) -> Result<Value, Problem> {
        let id = new_id()?;
        let query = [sign_in::context(address), vec![("requestId", &id)]].concat();
        let answer = self.send("/session/v1/login-request", &query, Some(&json!({"data": data})), None, 3).await?;
        // These are about a role, a warehouse or a database, and so come after the password was taken.
        let is_about_password = data["PASSWORD"].is_string() && !["390189", "390201"].contains(&text(&answer["code"]));
        opened(answer).map_err(|problem| if is_about_password { problem.cure(sign_in::NO_PASSWORDS) } else { problem })
    }

    async fn log_in_by_browser(&self, address: &Address, mut data: Value) -> Result<Value, Problem> {
        let (mut id_tokens, user) =
            (browser::ID_TOKENS.lock().await, (self.server.clone(), text(&data["LOGIN_NAME"]).to_owned()));
        data["SESSION_PARAMETERS"]["CLIENT_STORE_TEMPORARY_CREDENTIAL"] = true.into();
        if let Some(token) = id_tokens.get(&user) {
            let mut again = data.clone();
            (again["AUTHENTICATOR"], again["TOKEN"]) = ("ID_TOKEN".into(), token.as_str().into());
            match self.log_in(address, &again).await {
                Err(problem) if problem.cause.contains(ID_TOKEN_EXPIRED) => drop(id_tokens.remove(&user)),
                outcome => return outcome,
            }
        }
        let ((listener, port), mut asking) = (browser::listen().await?, data.clone());
        asking["BROWSER_MODE_REDIRECT_PORT"] = port.to_string().into();
        let page =
            opened(self.send("/session/authenticator-request", &[], Some(&json!({"data": asking})), None, 3).await?)?;
        data["TOKEN"] = browser::token(listener, text(&page["ssoUrl"])).await?.into();
        data["PROOF_KEY"] = page["proofKey"].clone();
        let granted = self.log_in(address, &data).await?;
        id_tokens
            .extend(granted["idToken"].as_str().filter(|token| !token.is_empty()).map(|token| (user, token.into())));
        Ok(granted)
    }

    /// Every attempt has the same `requestId`, by which the server knows not to run a statement twice.
    async fn send(
        &self,
        path: &str,
        query: &[(&str, &str)],
        body: Option<&Value>,
        token: Option<&str>,
        attempts: u32,
    ) -> Result<Value, Problem> {
        let request = |attempt: u32| {
            let url = format!("{}{path}", self.server);
            let mut request =
                body.map_or_else(|| self.client.get(&url), |body| self.client.post(&url).body(body.to_string()));

            let accepted = if token.is_some() && path.starts_with("/queries") {
                "application/snowflake"
            } else {
                "application/json"
            };
            request = request
                .header(CONTENT_TYPE, "application/json")
                .header(ACCEPT, accepted)
                .query(query)
                .query(&[("request_guid", new_id()?)]);
            request = if attempt > 0 { request.query(&[("retryCount", attempt)]) } else { request };
            Ok(token
                .into_iter()
                .fold(request, |request, token| request.header(AUTHORIZATION, format!("Snowflake Token=\"{token}\""))))
        };
        let answer = serde_json::from_slice::<Value>(&persist(attempts, request).await?)
            .ok()
            .filter(|answer| answer["success"].is_boolean());
        answer.ok_or_else(|| {
            Problem::error("What answers there is not Snowflake.")
                .cure("Check the account's name, and any proxy.")
                .outside()
        })
    }

    /// The same in the session, whose token lasts an hour and is then renewed.
    async fn ask(
        &self,
        path: &str,
        query: &[(&str, &str)],
        body: Option<&Value>,
        attempts: u32,
    ) -> Result<Value, Problem> {
        let (token, master) = self.tokens.lock().clone();
        let answer = self.send(path, query, body, Some(&token), attempts).await?;
        if answer["code"] != TOKEN_EXPIRED {
            return Ok(answer);
        }
        let (id, renewal) = (new_id()?, json!({"oldSessionToken": token, "requestType": "RENEW"}));
        let granted = opened(
            self.send("/session/token-request", &[("requestId", &id)], Some(&renewal), Some(&master), attempts).await?,
        )?;
        let token = text(&granted["sessionToken"]);
        *self.tokens.lock() = (token.into(), granted["masterToken"].as_str().map_or(master, str::to_owned));
        self.send(path, query, body, Some(token), attempts).await
    }

    /// Runs one statement to its end, or only describes it.
    pub async fn run(&self, sql: &str, tag: &str, only_describes: bool) -> Result<Value, Problem> {
        let (id, sequence) = (new_id()?, self.sequence.fetch_add(1, Ordering::Relaxed) + 1);
        let body = json!({"sqlText": sql, "asyncExec": false, "sequenceId": sequence, "describeOnly": only_describes, "parameters": {"QUERY_TAG": tag}});
        *self.running.lock() = Some(id.clone());
        let mut answer = self.ask("/queries/v1/query-request", &[("requestId", &id)], Some(&body), ATTEMPTS).await?;
        let mut result = String::new();
        loop {
            answer["data"]["queryId"].as_str().into_iter().for_each(|id| *self.query_id.lock() = Some(id.to_owned()));
            if !STILL_RUNNING.contains(&text(&answer["code"])) {
                *self.running.lock() = None;
                return opened(answer);
            }
            // Only a path, so that the token goes to no other host.
            result = answer["data"]["getResultUrl"]
                .as_str()
                .filter(|path| path.starts_with('/'))
                .map_or(result, str::to_owned);
            tokio::time::sleep(Duration::from_millis(100)).await;
            answer = self.ask(&result, &[], None, ATTEMPTS).await?;
        }
    }

    /// Stops the statement that has not been answered, if there is one.
    pub async fn abort(&self) {
        let running = self.running.lock().clone();
        if let (Some(running), Ok(id)) = (running, new_id()) {
            let _ = self
                .ask("/queries/v1/abort-request", &[("requestId", &id)], Some(&json!({"requestId": running})), 1)
                .await;
        }
    }

    /// This rolls back what is open, and drops the temporary tables and stages.
    pub async fn close(&self) {
        self.abort().await;
        let _ = self.ask("/session", &[("delete", "true")], Some(&json!({})), 1).await;
    }
}
