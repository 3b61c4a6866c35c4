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

pub struct PastedRequest {
    /// The fields of the connection's form.
    pub connection: IndexMap<String, String>,
    pub settings: Settings,
}

fn is_secret(name: &str) -> bool {
    let name = name.to_lowercase().replace(['-', '_'], "");
    ["authorization", "cookie", "key", "appid"].contains(&name.as_str())
        || ["apikey", "token", "secret", "subscriptionkey"].iter().any(|ending| name.ends_with(ending))
            && !name.contains("page")
            && !name.contains("next")
}

impl PastedRequest {
    fn put(&mut self, group: &str, name: &str, value: &str) {
        let mut set = |key: &str, value: &str| drop(self.connection.insert(key.into(), value.into()));
        match value.strip_prefix("Bearer ").filter(|_| name.eq_ignore_ascii_case("authorization")) {
            Some(token) => set("token", token),
            None if is_secret(name) => {
                set("api_key", value);
                set(if group == "query" { "key_parameter" } else { "key_header" }, name);
            }
            None => self.settings.entry(group.to_owned()).or_insert(json!({}))[name] = value.into(),
        }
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
    let mut pasted = PastedRequest { connection: IndexMap::new(), settings: Settings::new() };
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
        let PastedRequest { connection, settings } = read_pasted(command).unwrap();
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
}
