//! A pasted URL or `curl` command, as a connection and a step's settings. Its secrets go to the connection.

use indexmap::IndexMap;
use serde_json::{Value, json};
use tutti_model::{Problem, Settings};

use crate::config::decoded;
use crate::net::http;

/// The options of `curl` that take a value, and say nothing that a step needs.
const SKIPPED: [&str; 12] = [
    "-o",
    "--output",
    "-m",
    "--max-time",
    "--connect-timeout",
    "--retry",
    "-w",
    "--write-out",
    "-A",
    "--user-agent",
    "-e",
    "--referer",
];

#[derive(Default)]
pub struct PastedRequest {
    /// The fields of the connection's form.
    pub connection: IndexMap<String, String>,
    pub settings: Settings,
    /// Each with the option that names its place, its name and its value.
    keys: Vec<(&'static str, String, String)>,
}

fn is_secret(name: &str) -> bool {
    const NAMES: [&str; 8] = ["authorization", "cookie", "key", "appid", "sig", "pwd", "pass", "sessionid"];
    const ENDINGS: [&str; 12] = [
        "apikey",
        "accesskey",
        "authkey",
        "secretkey",
        "privatekey",
        "subscriptionkey",
        "auth",
        "token",
        "secret",
        "password",
        "passwd",
        "signature",
    ];
    let name = name.to_lowercase().replace(['-', '_'], "");
    let is_paging = ["page", "next", "continu", "sync"].iter().any(|word| name.contains(word));
    NAMES.contains(&name.as_str()) || ENDINGS.iter().any(|ending| name.ends_with(ending)) && !is_paging
}

/// The name of a field that holds a secret, in JSON or in a form's fields.
fn secret_in(body: &str) -> Option<String> {
    fn within(value: &Value) -> Option<String> {
        match value {
            Value::Array(all) => all.iter().find_map(within),
            // In a body, `key` is far more often a filter's.
            Value::Object(all) => all.iter().find_map(|(name, value)| {
                if value.is_string() && name != "key" && is_secret(name) { Some(name.clone()) } else { within(value) }
            }),
            _ => None,
        }
    }
    let fields = || body.split('&').filter_map(|pair| pair.split_once('=')).map(|(name, value)| (decoded(name), value));
    within(&serde_json::from_str(body).unwrap_or_else(|_| Value::from_iter(fields())))
}

impl PastedRequest {
    fn put(&mut self, group: &str, name: &str, value: &str) {
        match value.strip_prefix("Bearer ").filter(|_| name.eq_ignore_ascii_case("authorization")) {
            Some(token) => drop(self.connection.insert("token".into(), token.into())),
            None if is_secret(name) => {
                let place = if group == "query" { "key_parameter" } else { "key_header" };
                self.keys.push((place, name.into(), value.into()));
            }
            None => self.settings.entry(group.to_owned()).or_insert(json!({}))[name] = value.into(),
        }
    }

    /// A connection holds one key. A browser adds its cookies to any request, so they give way to another secret.
    fn choose_key(&mut self) -> Result<(), Problem> {
        let mut keys = std::mem::take(&mut self.keys);
        if keys.len() > 1 || self.has_secret() {
            keys.retain(|(_, name, _)| !name.eq_ignore_ascii_case("cookie"));
        }
        if let [(_, first, _), (_, second, _), ..] = keys.as_slice() {
            return Err(Problem::error(format!(
                "Both {first} and {second} look like keys, and a connection holds one."
            ))
            .cure("Paste it with only the one that the API needs."));
        }
        for (place, name, value) in keys {
            self.connection.extend([("api_key".into(), value), (place.into(), name)]);
        }
        Ok(())
    }

    pub fn has_secret(&self) -> bool {
        ["token", "api_key", "password"].iter().any(|key| self.connection.contains_key(*key))
    }

    fn put_query(&mut self, query: &str) {
        for (name, value) in
            query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")))
        {
            let [name, value] = [name, value].map(|text| decoded(&text.replace('+', " ")));
            // The setting has one value for a name, so a further one stays in the path.
            if self.settings.get("query").is_some_and(|query| query.get(&name).is_some()) {
                let path = self.settings["path"].as_str().unwrap_or_default();
                let sign = if path.contains('?') { '&' } else { '?' };
                self.settings["path"] =
                    format!("{path}{sign}{}={}", super::call::encoded(&name), super::call::encoded(&value)).into();
            } else {
                self.put("query", &name, &value);
            }
        }
    }
}

pub fn read_pasted(text: &str) -> Result<PastedRequest, Problem> {
    let text = text.trim().trim_start_matches("$ ").replace("\\\r\n", " ").replace("\\\n", " ");
    let words = if text.starts_with("curl") { shlex::split(&text) } else { Some(vec![String::new(), text]) };
    let mut words =
        words.ok_or_else(|| Problem::error("The command has a quote that is never closed."))?.into_iter().skip(1);
    let mut pasted = PastedRequest::default();
    let (mut url, mut method, mut data, mut is_get) = (None, None, Vec::new(), false);
    while let Some(word) = words.next() {
        let (option, attached) = match word.split_at_checked(2) {
            Some(("--", _)) => {
                word.split_once('=').map_or((word.as_str(), None), |(option, value)| (option, Some(value)))
            }
            Some((option @ ("-X" | "-H" | "-d" | "-u"), value)) if !value.is_empty() => (option, Some(value)),
            _ => (word.as_str(), None),
        };
        let mut value = || attached.map(str::to_owned).or_else(|| words.next()).unwrap_or_default();
        match option {
            "-X" | "--request" => method = Some(value().to_lowercase()),
            "-G" | "--get" => is_get = true,
            "-H" | "--header" => value()
                .split_once(':')
                .into_iter()
                .for_each(|(name, value)| pasted.put("headers", name.trim(), value.trim())),
            "-b" | "--cookie" => pasted.put("headers", "Cookie", &value()),
            "--oauth2-bearer" => drop(pasted.connection.insert("token".into(), value())),
            "-u" | "--user" => {
                let login = value();
                let (user, password) = login.split_once(':').unwrap_or((&login, ""));
                // A key as the user, with no password, is a secret too.
                match password {
                    "" => pasted.put("headers", "Authorization", &super::sign_in::basic(user, "")),
                    _ => pasted.connection.extend([("user".into(), user.into()), ("password".into(), password.into())]),
                }
            }
            "-d" | "--data" | "--data-raw" | "--data-binary" | "--json" => data.push(value()),
            "--data-urlencode" => data
                .extend(value().split_once('=').map(|(name, value)| format!("{name}={}", super::call::encoded(value)))),
            "--url" => url = Some(value()),
            _ if SKIPPED.contains(&option) => drop(value()),
            _ if option.starts_with('-') => {}
            _ => url = url.or(Some(word)),
        }
    }
    let url = http::url("address", &url.unwrap_or_default())?;
    pasted.connection.insert("url".into(), url.origin().ascii_serialization());
    let login = [("user", Some(url.username()).filter(|user| !user.is_empty())), ("password", url.password())];
    pasted.connection.extend(login.into_iter().filter_map(|(key, value)| Some((key.into(), decoded(value?)))));
    pasted.settings.insert("path".into(), url.path().replace("%7B", "{").replace("%7D", "}").into());
    pasted.put_query(url.query().unwrap_or_default());
    if is_get {
        pasted.put_query(&std::mem::take(&mut data).join("&"));
    }
    let method = method.or((!data.is_empty()).then(|| "post".into())).filter(|method| method != "get");
    if let Some(other) = method.as_ref().filter(|method| *method != "post") {
        return Err(Problem::error(format!("The request is a {}, and a REST step only reads.", other.to_uppercase()))
            .cure("Paste a GET or a POST."));
    }
    if let Some(name) = secret_in(&data.join("&")) {
        return Err(Problem::error(format!(
            "The body's field {name} looks like a secret, which would be stored with the job."
        ))
        .cure("Take it out, and paste again. Give secrets to the connection, which also signs in by OAuth 2."));
    }
    pasted.choose_key()?;
    pasted.settings.extend(method.map(|method| ("method".to_owned(), Value::from(method))));
    pasted.settings.extend((!data.is_empty()).then(|| ("body".to_owned(), data.join("&").into())));
    Ok(pasted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_to_the_connection_and_the_rest_to_the_step() {
        let command = "curl -sS -X POST 'https://h.test/v1/a%20b?state=all&api_key=k1' \\\n -H 'Authorization: Bearer t1' -H 'X-Version: 2' --data-raw '{\"a\": 1}'";
        let PastedRequest { connection, settings, .. } = read_pasted(command).unwrap();
        assert_eq!(
            json!(connection),
            json!({"token": "t1", "url": "https://h.test", "api_key": "k1", "key_parameter": "api_key"})
        );
        assert_eq!(
            json!(settings),
            json!({"headers": {"X-Version": "2"}, "path": "/v1/a%20b", "query": {"state": "all"}, "method": "post", "body": "{\"a\": 1}"})
        );
        assert_eq!(
            json!(read_pasted("https://h.test/x?t=1&t=2").unwrap().settings),
            json!({"path": "/x?t=2", "query": {"t": "1"}})
        );
    }

    #[test]
    fn no_secret_stays_in_the_step() {
        for secret in ["-H 'X-Auth-Key: s3'", "-H 'X-Password: s3'", "-G -d access_key=s3", "-b a=b -H 'X-Auth: s3'"] {
            let pasted = read_pasted(&format!("curl https://h.test/x {secret}")).unwrap();
            assert_eq!((pasted.connection["api_key"].as_str(), json!(pasted.settings)), ("s3", json!({"path": "/x"})));
        }
        for (rest, cause) in [
            ("-d 'a=1&client_secret=s3'", "client_secret"),
            (r#"--json '{"login": {"password": "s3"}}'"#, "password"),
            ("-H 'X-Auth: a' -G -d sig=b", "X-Auth and sig"),
            ("-X DELETE", "DELETE"),
        ] {
            let problem = read_pasted(&format!("curl https://h.test/x {rest}")).err().unwrap();
            assert!(problem.cause.contains(cause), "{problem}");
        }
    }
}
