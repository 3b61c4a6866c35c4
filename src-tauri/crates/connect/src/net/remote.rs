//! JSON over HTTP, to an engine or a webhook.

use std::time::Duration;

use reqwest::{Client, Url};
use serde_json::Value;
use tokio::runtime::Runtime;
use tutti_model::{Cancel, Problem};

use crate::config::from_environment;
use crate::net::{http, network};

pub struct Remote {
    client: Client,
    runtime: Runtime,
    url: Url,
    token: String,
}

fn is_loopback(url: &Url) -> bool {
    url.host_str().is_some_and(crate::config::is_loopback)
}

fn client(url: &Url, authority: Option<String>) -> Result<Client, Problem> {
    let builder = network::http_client(authority.map(Into::into), url.scheme() == "https")?;
    network::built(if is_loopback(url) { builder.no_proxy() } else { builder })
}

impl Remote {
    /// The URL takes the options `ca_cert`, and `insecure=true` for plain HTTP to another machine.
    pub fn new(url: &str, token: &str) -> Result<Remote, Problem> {
        let mut url = http::url("engine", url)?;
        let option = |name: &str| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
        if url.scheme() == "http" && !is_loopback(&url) && option("insecure").is_none_or(|flag| flag != "true") {
            return Err(Problem::error("Over plain HTTP the token could be read on its way.")
                .cure("Use https://, or add ?insecure=true to the URL."));
        }
        let client = client(&url, option("ca_cert"))?;
        url.set_query(None);
        Ok(Remote {
            client,
            runtime: network::shared_runtime()?,
            url,
            token: from_environment(token)?.trim().to_owned(),
        })
    }

    /// Without its options.
    pub fn url(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    /// Gives the status and the answer.
    pub fn post(&self, path: &str, body: &Value, cancel: &Cancel) -> Result<(u16, Value), Problem> {
        let request = self
            .client
            .post(format!("{}{path}", self.url()))
            .bearer_auth(&self.token)
            .header("content-type", "application/json")
            .body(body.to_string());
        let lost = |error: reqwest::Error| network::lost(self.url(), &network::causes(&error.without_url()));
        network::unless_cancelled(&self.runtime, cancel, async {
            let response = request.send().await.map_err(lost)?;
            let (status, bytes) = (response.status().as_u16(), response.bytes().await.map_err(lost)?);
            let foreign = |_| {
                Problem::error(format!("{} does not answer as an engine does (HTTP {status}).", self.url()))
                    .cure("Check the URL.")
                    .outage()
            };
            Ok((status, serde_json::from_slice(&bytes).map_err(foreign)?))
        })
    }
}

/// No message shows the URL, which may be a secret.
pub fn call_webhook(url: &str, body: &Value, cancel: &Cancel) -> Result<(), Problem> {
    let url = http::url("webhook", &from_environment(url)?).map_err(|_| Problem::error("The webhook is not a URL."))?;
    let request = client(&url, None)?
        .post(url)
        .timeout(Duration::from_secs(20))
        .header("content-type", "application/json")
        .body(body.to_string());
    network::unless_cancelled(&network::runtime()?, cancel, async {
        let status = request
            .send()
            .await
            .map_err(|error| network::lost("the webhook", &network::causes(&error.without_url())))?
            .status();
        status.is_success().then_some(()).ok_or_else(|| Problem::error(format!("The webhook answered HTTP {status}.")))
    })
}
