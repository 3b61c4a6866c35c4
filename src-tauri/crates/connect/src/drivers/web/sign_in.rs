//! The secrets that go with a request, and OAuth 2's access tokens.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parking_lot::Mutex;
use reqwest::Url;
use serde_json::Value;
use tutti_model::Problem;

use super::call::{Call, encoded};
use super::client::{Client, secure_url};
use crate::config::{Address, SecretKeeper};

/// A token is renewed this long before it ends, or at half its life.
const MARGIN: Duration = Duration::from_secs(60);

pub struct SignIn {
    /// Each with its whole value.
    headers: Vec<(String, String)>,
    pub parameter: Option<(String, String)>,
    oauth: Option<OAuth>,
    secrets: Vec<String>,
}

struct OAuth {
    url: Url,
    client: (String, Option<String>),
    form: Vec<(&'static str, String)>,
    tokens: Arc<Mutex<Tokens>>,
    keep_secret: Option<SecretKeeper>,
}

#[derive(Default)]
struct Tokens {
    access: Option<(String, Option<Instant>)>,
    /// The latest, since many providers accept each only once.
    refresh: Option<String>,
}

/// So that the steps of a run, and an engine's runs, sign in once.
static TOKENS: LazyLock<Mutex<HashMap<String, Arc<Mutex<Tokens>>>>> = LazyLock::new(Mutex::default);

pub fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

impl SignIn {
    pub fn of(address: &Address) -> Result<SignIn, Problem> {
        let option = |name: &str| address.option(&[name]).map(str::trim).filter(|value| !value.is_empty());
        let password = address.password.as_ref().map(|password| password.expose());
        let login = (address.user.is_some() || password.is_some())
            .then(|| basic(address.user.as_deref().unwrap_or_default(), password.unwrap_or_default()));
        let wants_oauth = ["token_url", "client_id", "client_secret", "refresh_token"].map(option) != [None; 4];
        if [login.is_some(), option("token").is_some(), wants_oauth].iter().filter(|is_given| **is_given).count() > 1 {
            return Err(Problem::error("It has more than one way to sign in.")
                .cure("Give a token, or a user and a password, or the options of OAuth 2."));
        }
        let authorization = option("token").map(|token| format!("Bearer {token}")).or(login);
        let mut headers = Vec::from_iter(authorization.map(|value| ("Authorization".to_owned(), value)));
        let key = option("api_key").map(str::to_owned);
        let parameter = option("key_parameter").map(str::to_owned).zip(key.clone());
        let header = option("key_header").unwrap_or("X-API-Key").to_owned();
        headers.extend(key.filter(|_| parameter.is_none()).map(|key| (header, key)));
        let given = ["token", "api_key", "client_secret", "refresh_token"].into_iter().filter_map(option);
        let secrets = given.chain(password).flat_map(|secret| [secret.to_owned(), encoded(secret)]);
        let secrets = secrets.chain(headers.iter().map(|(_, value)| value.clone())).collect();
        let oauth = match (option("token_url"), option("client_id")) {
            _ if !wants_oauth => None,
            (Some(url), Some(client)) => {
                let form = Vec::from_iter(
                    ["scope", "audience"].into_iter().filter_map(|key| Some((key, option(key)?.into()))),
                );
                let client = (client.to_owned(), option("client_secret").map(str::to_owned));
                let refresh = option("refresh_token").map(str::to_owned);
                let tokens = (TOKENS.lock().entry(format!("{:?}", (url, &client, &form, &refresh))))
                    .or_insert_with(|| Arc::new(Mutex::new(Tokens { access: None, refresh })))
                    .clone();
                let (url, keep_secret) = (secure_url("token_url", url, address)?, address.keep_secret.clone());
                Some(OAuth { url, client, form, tokens, keep_secret })
            }
            _ => return Err(Problem::error("OAuth 2 needs the options token_url and client_id.").cure("Give both.")),
        };
        Ok(SignIn { headers, parameter, oauth, secrets })
    }

    pub fn can_renew(&self) -> bool {
        self.oauth.is_some()
    }

    /// `refused` are those of a request that got 401, so that an access token among them is renewed.
    pub fn headers(&self, client: &Client, refused: &[(String, String)]) -> Result<Vec<(String, String)>, Problem> {
        let Some(oauth) = &self.oauth else { return Ok(self.headers.clone()) };
        let mut tokens = oauth.tokens.lock();
        let is_good = |(value, end): &(String, Option<Instant>)| {
            end.is_none_or(|end| Instant::now() < end) && refused.iter().all(|(_, old)| old != value)
        };
        let (value, _) = match tokens.access.clone().filter(is_good) {
            Some(access) => access,
            None => oauth.fetch(client, &mut tokens).map_err(|problem| problem.about("Signing in"))?,
        };
        Ok([vec![("Authorization".into(), value)], self.headers.clone()].concat())
    }

    /// A reply may repeat the request's secrets.
    pub fn hidden_in(&self, text: &str, sent: &[(String, String)]) -> String {
        let sent = sent.iter().filter_map(|(_, value)| value.rsplit(' ').next());
        let all = sent.chain(self.secrets.iter().map(String::as_str)).filter(|secret| secret.len() > 3);
        all.fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }
}

impl OAuth {
    fn fetch(&self, client: &Client, tokens: &mut Tokens) -> Result<(String, Option<Instant>), Problem> {
        let grant = match &tokens.refresh {
            Some(token) => vec![("grant_type", "refresh_token".to_owned()), ("refresh_token", token.clone())],
            None => vec![("grant_type", "client_credentials".to_owned())],
        };
        let ((id, secret), asked) = (&self.client, Instant::now());
        let ask = |in_header: bool| {
            let own = [("client_id", Some(id)), ("client_secret", secret.as_ref())].into_iter().filter(|_| !in_header);
            let pairs = grant.iter().chain(&self.form).map(|(key, value)| (*key, Some(value))).chain(own);
            let form = Vec::from_iter(pairs.filter_map(|(key, value)| Some(format!("{key}={}", encoded(value?)))));
            let login = secret.iter().filter(|_| in_header).map(|secret| basic(&encoded(id), &encoded(secret)));
            let mut headers = Vec::from_iter(login.map(|login| ("Authorization".to_owned(), login)));
            headers.push(("Content-Type".into(), "application/x-www-form-urlencoded".into()));
            client.retrying(&Call::posting(self.url.clone(), form.join("&")), &headers).map(|reply| (reply, headers))
        };
        // RFC 6749 has every server take the header, and some take only the form.
        let (reply, mut sent) = match ask(secret.is_some())? {
            (reply, _) if secret.is_some() && matches!(reply.status.as_u16(), 400 | 401) => ask(false)?,
            answered => answered,
        };
        let answer: Value = serde_json::from_str(&reply.text).unwrap_or_default();
        let Some(access) = answer["access_token"].as_str().filter(|_| reply.status.is_success()) else {
            sent.extend(tokens.refresh.clone().map(|token| (String::new(), token)));
            let said = serde_json::json!({"error": answer["error"], "description": answer["error_description"]});
            return Err(Problem::error(format!(
                "The token URL gave no access token (HTTP {}): {}",
                reply.status.as_u16(),
                client.settings.sign_in.hidden_in(&said.to_string(), &sent)
            ))
            .cure("Check token_url, client_id and the secrets. A refresh token that the provider replaces must be in the keychain, and not in the environment.")
            .outside());
        };
        if let Some(new) =
            answer["refresh_token"].as_str().filter(|new| tokens.refresh.as_ref().is_some_and(|old| old != new))
        {
            tokens.refresh = Some(new.to_owned());
            self.keep_secret.iter().try_for_each(|keep| keep("refresh_token", new))?;
        }
        let seconds = answer["expires_in"].as_u64().or_else(|| answer["expires_in"].as_str()?.parse().ok());
        let end = seconds.map(Duration::from_secs).and_then(|life| asked.checked_add(life - MARGIN.min(life / 2)));
        Ok(tokens.access.insert((format!("Bearer {access}"), end)).clone())
    }
}
