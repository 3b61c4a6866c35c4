//! A connection as the fields of a form.

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tutti_model::{Connection, Problem};
use tutti_sql::Vendor;

use super::System;
use super::address::{Parts, decoded, is_from_environment, split_port, whole_url};

/// A connection's kind and the values of its fields. What reads the environment stays as it is written.
pub fn to_form(connection: &Connection) -> Result<(System, IndexMap<String, String>), Problem> {
    let mut values = IndexMap::new();
    // A JDBC driver minds the case of its properties.
    let is_bridged = super::address::bridged(connection, &connection.url).is_some();
    let keeps_case = is_bridged
        || super::describe(connection).is_ok_and(|(system, _)| system.vendor().is_some_and(Vendor::is_bridged));
    let mut put = |key: &str, value: String| {
        values
            .extend((!value.is_empty()).then(|| (if keeps_case { key.to_owned() } else { key.to_lowercase() }, value)))
    };
    let system = if is_bridged {
        put("url", connection.url.clone());
        System::Database(Vendor::JDBC)
    } else if is_from_environment(&connection.url) {
        put("url", connection.url.clone());
        whole_url(connection).and_then(|url| Parts::new(&url)?.system()).unwrap_or(System::Database(Vendor::POSTGRES))
    } else {
        let parts = Parts::new(&connection.url)?;
        let (server, database) = parts.place.split_once('/').unwrap_or((parts.place, ""));
        let (host, port) = split_port(server);
        let own = [
            ("host", Some(host)),
            ("port", port),
            ("database", Some(database)),
            ("user", parts.user),
            ("password", parts.password),
        ];
        if parts.system()?.is_file() {
            put("path", parts.place.to_owned());
        } else if parts.system()? == System::Database(Vendor::Web) {
            put("url", format!("{}://{}", parts.scheme, parts.place));
            let login = own[3..].iter().filter_map(|(key, value)| Some((*key, (*value)?)));
            login.chain(parts.query.clone()).for_each(|(key, value)| put(key, decoded(value)));
        } else {
            let own = own.into_iter().filter_map(|(key, value)| Some((key, value?)));
            own.chain(parts.query.clone()).for_each(|(key, value)| put(key, decoded(value)));
        }
        if ["clickhouses", "swebhdfs"].contains(&parts.scheme.to_lowercase().as_str())
            || connection.url.contains(":https://")
        {
            put("secure", "true".into());
        }
        if connection.url.contains("redshift:iam://") {
            put("iam", "true".into());
        }
        if parts.scheme.ends_with("+srv") {
            put("srv", "true".into());
        }
        parts.system()?
    };
    connection.options.iter().for_each(|(key, value)| put(key, value.clone()));
    Ok((system, values))
}

/// The reverse. The password is among the options.
pub fn from_form(name: &str, system: System, mut values: IndexMap<String, String>) -> Connection {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    values.retain(|_, value| !value.trim().is_empty());
    let mut take = |key: &str| values.shift_remove(key).map(|value| value.trim().to_owned());
    let encoded = |text: String| match text.contains("${env:") || text.starts_with('[') {
        true => text,
        false => utf8_percent_encode(&text, RESERVED).to_string(),
    };
    let url = match take("url") {
        Some(url) => url,
        None if system.is_file() => format!("{}:{}", system.name(), take("path").unwrap_or_default()),
        None => format!(
            "{}://{}{}{}/{}",
            system.name(),
            take("user").map(|user| encoded(user) + "@").unwrap_or_default(),
            take("host").map(encoded).unwrap_or_default(),
            take("port").map(|port| format!(":{port}")).unwrap_or_default(),
            take("database").map(|path| encoded(path).replace("%2F", "/")).unwrap_or_default(),
        ),
    };
    Connection { name: name.to_owned(), url, options: values, keychain_entry: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_comes_back_from_its_form() {
        for url in ["postgres://a%40b@[::1]:7/my%20db", "mysql://${env:U}@${env:H}:${env:P}/d", "sqlite:a b/c%20.db"] {
            let (vendor, values) = to_form(&Connection { url: url.into(), ..Connection::default() }).unwrap();
            assert_eq!(from_form("c", vendor, values).url, url);
        }
    }
}
