//! A connection's URL and options, and the secrets in them.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use tutti_model::{Connection, Problem, names};
use tutti_sql::Vendor;

use super::{System, Tunnel, jdbc};

pub fn is_secret_option(key: &str) -> bool {
    let key = key.to_lowercase();
    ["pwd", "passwd", "secret_key", "account_key", "sas", "connection_string", "api_key"].contains(&key.as_str())
        || ["password", "passphrase", "secret", "token"].iter().any(|ending| key.ends_with(ending))
}

/// Those that may name another connection.
const NAMING_OPTIONS: [&str; 2] = ["tunnel", "staging"];

/// Text that cannot be printed or serialized.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub(crate) fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(secret)")
    }
}

/// Where a connection leads, with everything read from the environment.
#[derive(Clone)]
pub struct Address {
    pub system: System,
    /// The SSH connection that it is reached through, and the tunnel once that is open.
    pub through: Option<String>,
    pub(crate) tunnel: Option<Arc<Tunnel>>,
    pub(crate) scheme: String,
    pub(crate) user: Option<String>,
    pub(crate) password: Option<Secret>,
    pub(crate) host: String,
    pub(crate) port: Option<u16>,
    /// A database's name, or the path of its file.
    pub database: Option<String>,
    /// Their keys in lower case.
    pub(crate) options: IndexMap<String, String>,
    /// The keys as they were written, for a JDBC driver.
    pub(crate) spellings: Vec<String>,
    /// One that goes to its driver as it is.
    pub(crate) jdbc_url: Option<String>,
    /// Stores an option's new value, where a service replaces a secret as it is used.
    pub keep_secret: Option<SecretKeeper>,
}

pub type SecretKeeper = Arc<dyn Fn(&str, &str) -> Result<(), Problem> + Send + Sync>;

/// A URL cut into its parts, each still as it was written.
pub(super) struct Parts<'a> {
    pub scheme: &'a str,
    pub user: Option<&'a str>,
    pub password: Option<&'a str>,
    pub place: &'a str,
    pub query: Vec<(&'a str, &'a str)>,
}

pub(super) fn is_from_environment(text: &str) -> bool {
    text.strip_prefix("${env:").and_then(|rest| rest.strip_suffix('}')).is_some_and(|name| !name.contains('}'))
}

/// Replaces each `${env:NAME}`, and passes the text between them through `plain`.
fn expand(mut text: &str, plain: impl Fn(&str) -> String) -> Result<String, Problem> {
    let mut out = String::new();
    while let Some((before, (name, after))) =
        text.split_once("${env:").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        let unset = |_| {
            Problem::error(format!("The environment variable {name} is not set."))
                .cure("Set it, and start Tutti again.")
                .outside()
        };
        out.extend([plain(before), std::env::var(name).map_err(unset)?]);
        text = after;
    }
    Ok(out + &plain(text))
}

/// With each `${env:NAME}` replaced.
pub(crate) fn from_environment(text: &str) -> Result<String, Problem> {
    expand(text, str::to_owned)
}

pub(crate) fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

pub(super) fn split_port(server: &str) -> (&str, Option<&str>) {
    let is_colon = |at: &usize| !server[..*at].ends_with("${env") && !server[*at..].contains([']', ',']);
    let colon = server.rmatch_indices(':').map(|(at, _)| at).find(is_colon);
    colon.map_or((server, None), |at| (&server[..at], Some(&server[at + 1..])))
}

impl<'a> Parts<'a> {
    pub(super) fn system(&self) -> Result<System, Problem> {
        System::of_scheme(self.scheme)
    }

    /// By hand, because a URL library refuses both `${env:NAME}` and the unescaped passwords that people paste.
    pub(super) fn new(url: &'a str) -> Result<Parts<'a>, Problem> {
        let url = url.trim();
        let url = url.strip_prefix("jdbc:").unwrap_or(url);
        let not_a_url = || {
            Problem::error("This is not a connection's URL.")
                .cure("Write it like postgres://user:password@host:5432/database.")
        };
        let (scheme, rest) = url
            .split_once(':')
            .filter(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+'))
            .ok_or_else(not_a_url)?;
        if ["duckdb", "sqlite"].contains(&scheme.to_lowercase().as_str()) {
            let place = rest.strip_prefix("//").filter(|_| scheme.eq_ignore_ascii_case("sqlite")).unwrap_or(rest);
            return Ok(Parts { scheme, user: None, password: None, place, query: Vec::new() });
        }
        let rest = rest.split_once("//").map(|(_, rest)| rest).unwrap_or(rest);
        // Spark Connect's parameters follow the path, each after a semicolon.
        if let Some((start, parameters)) = rest.split_once(';').filter(|_| scheme.eq_ignore_ascii_case("sc")) {
            let (user, place) = start.rsplit_once('@').map_or((None, start), |(user, place)| (Some(user), place));
            let query = parameters.split(';').filter_map(|pair| pair.split_once('=')).collect();
            return Ok(Parts { scheme, user, password: None, place, query });
        }
        let is_query = |(at, _): &(usize, &str)| {
            let key = rest[at + 1..].split_once('=').map(|(key, _)| key);
            key.is_some_and(|key| key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-'))
                && (rest[..*at].contains(['@', '/']) || !rest.contains('@'))
        };
        let (rest, query) =
            rest.match_indices('?').find(is_query).map_or((rest, ""), |(at, _)| (&rest[..at], &rest[at + 1..]));
        let (login, place) = rest.rsplit_once('@').map_or((None, rest), |(login, place)| (Some(login), place));
        let colon = login
            .and_then(|login| login.match_indices(':').map(|(at, _)| at).find(|at| !login[..*at].ends_with("${env")));
        let (user, password) =
            login.zip(colon).map_or((login, None), |(login, at)| (Some(&login[..at]), Some(&login[at + 1..])));
        Ok(Parts {
            scheme,
            user,
            password,
            place,
            query: query.split('&').filter_map(|pair| pair.split_once('=')).collect(),
        })
    }
}

/// Takes the secrets out of a connection as a user gave it. What reads the environment stays.
pub fn split_secrets(mut connection: Connection) -> Result<(Connection, IndexMap<String, String>), Problem> {
    let is_secret = |key: &str, value: &str| is_secret_option(key) && !is_from_environment(value);
    let (url, mut secrets) = (connection.url.trim().to_owned(), IndexMap::new());
    if bridged(&connection, &url).is_some() {
        (connection.url, secrets) = jdbc::without_secrets(&url);
        connection.options.extend(secrets.shift_remove_entry("user"));
    } else if !is_from_environment(&url) {
        let mut parts = Parts::new(&url)?;
        parts.system()?;
        let hidden = parts.query.extract_if(.., |(key, value)| is_secret(key, value));
        secrets.extend(
            hidden
                .chain(
                    parts
                        .password
                        .take_if(|password| is_secret("password", password))
                        .map(|password| ("password", password)),
                )
                .map(|(key, value)| (key.to_owned(), decoded(value))),
        );
        // Among the options they follow when those connections are renamed.
        let named: Vec<_> =
            parts.query.extract_if(.., |(key, _)| NAMING_OPTIONS.contains(&&*key.to_lowercase())).collect();
        connection.options.extend(named.iter().map(|(key, name)| (key.to_lowercase(), decoded(name))));
        if !secrets.is_empty() || !named.is_empty() {
            let login = parts.user.map(|user| {
                format!("{user}{}@", parts.password.map(|password| format!(":{password}")).unwrap_or_default())
            });
            let query = parts
                .query
                .iter()
                .enumerate()
                .map(|(index, (key, value))| format!("{}{key}={value}", if index == 0 { '?' } else { '&' }));
            let start = url.find("//").map_or(0, |at| at + 2);
            connection.url =
                format!("{}{}{}{}", &url[..start], login.unwrap_or_default(), parts.place, query.collect::<String>());
        }
    }
    secrets.extend(connection.options.extract_if(.., |key, value| is_secret(key, value)));
    secrets.retain(|_, value| !value.is_empty());
    Ok((connection, secrets))
}

/// The kind of database, if its URL goes to a JDBC driver as it is.
pub(super) fn bridged(connection: &Connection, url: &str) -> Option<Vendor> {
    jdbc::vendor(url, connection.options.keys().any(|key| key.eq_ignore_ascii_case("driver")))
}

/// A connection's kind and database, which need none of its secrets.
pub fn describe(connection: &Connection) -> Result<(System, Option<String>), Problem> {
    let url = whole_url(connection)?;
    if let Some(vendor) = bridged(connection, &url) {
        return Ok((System::Database(vendor), None));
    }
    let parts = Parts::new(&url)?;
    let database = parts.place.split_once('/').and_then(|(_, database)| expand(database, decoded).ok());
    // Snowflake's may be followed by a schema.
    let is_own = |name: String| match parts.system() {
        Ok(System::Database(Vendor::SNOWFLAKE)) => name.split('/').next().unwrap_or_default().to_owned(),
        _ => name,
    };
    Ok((parts.system()?, database.map(is_own).filter(|name| !name.is_empty())))
}

pub(super) fn whole_url(connection: &Connection) -> Result<String, Problem> {
    if is_from_environment(&connection.url) {
        expand(&connection.url, str::to_owned)
    } else {
        Ok(connection.url.clone())
    }
}

impl Address {
    pub fn new(connection: &Connection, secrets: &IndexMap<String, String>) -> Result<Address, Problem> {
        let url = whole_url(connection)?;
        let vendor = bridged(connection, &url);
        // Secrets that come from the environment are taken out too, so that they are masked.
        let (jdbc_url, taken) =
            vendor.map(|_| expand(&url, str::to_owned)).transpose()?.map(|url| jdbc::without_secrets(&url)).unzip();
        let parts = if vendor.is_some() {
            let server = jdbc_url.as_deref().and_then(|url| url.get(jdbc::server(url)?));
            let place = server.filter(|server| split_port(server).1.is_none_or(|port| port.parse::<u16>().is_ok()));
            Parts { scheme: "jdbc", user: None, password: None, place: place.unwrap_or("driver"), query: Vec::new() }
        } else {
            Parts::new(&url)?
        };
        let given = taken.iter().flatten().chain(&connection.options).chain(secrets);
        let spellings = given
            .map(|(key, _)| key.as_str())
            .chain(parts.query.iter().map(|(key, _)| *key))
            .map(str::to_owned)
            .collect();
        let mut options: IndexMap<_, _> =
            taken.into_iter().flatten().map(|(key, value)| (key.to_lowercase(), value)).collect();
        for (key, value) in [("user", parts.user), ("password", parts.password)]
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .chain(parts.query.clone())
        {
            options.insert(key.to_lowercase(), expand(value, decoded)?);
        }
        for (key, value) in connection.options.iter().chain(secrets) {
            options.insert(key.to_lowercase(), expand(value, str::to_owned)?);
        }
        let (system, place) = (
            vendor.map_or_else(|| parts.system(), |vendor| Ok(System::Database(vendor)))?,
            expand(parts.place, str::to_owned)?,
        );
        let (server, database) = match system.is_file() {
            true => ("", place.clone()),
            false => place
                .split_once('/')
                .map_or((place.as_str(), String::new()), |(server, database)| (server, decoded(database))),
        };
        let (host, port) = split_port(server);
        let port = port
            .map(str::parse)
            .transpose()
            .map_err(|_| Problem::error("The URL's port is not a number from 0 to 65535."))?;
        if if system.is_file() { database.is_empty() } else { host.is_empty() } {
            return Err(Problem::error("The URL names no host or file."));
        }
        let is_https = url.contains(":https://");
        options.extend(url.contains("redshift:iam://").then(|| ("iam".to_owned(), "true".to_owned())));
        Ok(Address {
            system,
            through: (system.vendor().is_some() && !system.is_file()).then(|| options.shift_remove("tunnel")).flatten(),
            tunnel: None,
            scheme: if is_https { "clickhouses".into() } else { parts.scheme.to_lowercase() },
            user: options.shift_remove("user").filter(|user| !user.is_empty()),
            password: options.shift_remove("password").map(Secret),
            host: decoded(host),
            port,
            database: Some(database).filter(|name| !name.is_empty()),
            options,
            spellings,
            jdbc_url,
            keep_secret: None,
        })
    }

    pub(crate) fn is_bridged(&self) -> bool {
        self.jdbc_url.is_some() || self.system.vendor().is_some_and(Vendor::is_bridged)
    }

    /// What is sent to it crosses a network, and not inside a tunnel.
    pub(crate) fn is_exposed(&self) -> bool {
        self.through.is_none() && !is_loopback(&self.host)
    }

    pub fn needs_tunnel(&self) -> bool {
        self.through.is_some() && self.tunnel.is_none()
    }

    pub fn hide_secrets(&self, mask: &tutti_model::Mask) {
        let options = self.options.iter().filter(|(key, _)| is_secret_option(key));
        options
            .map(|(_, value)| value.as_str())
            .chain(self.password.iter().map(Secret::expose))
            .for_each(|secret| mask.add(secret));
    }

    /// Refuses an option that the driver would ignore.
    pub(crate) fn check_options(&self, known: &[&str]) -> Result<(), Problem> {
        let Some(unknown) = self.options.keys().find(|key| !known.contains(&key.as_str())) else { return Ok(()) };
        Err(Problem::error(format!("{} has no option {}.", self.system, names::show(unknown))).cure(names::suggest(
            unknown,
            known.iter().copied().chain(["user", "password"]),
            "options",
        )))
    }

    pub(crate) fn flag(&self, names: &[&str]) -> Option<bool> {
        self.option(names).map(|flag| !matches!(flag, "false" | "0"))
    }

    pub(crate) fn option(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.options.get(*name)).map(String::as_str)
    }
}

/// The schema that a connection's option gives to tables which name none.
pub fn default_schema(connection: &Connection) -> Option<String> {
    Some(Address::new(connection, &IndexMap::new()).ok()?.option(&["schema", "currentschema"])?.to_owned())
}

/// That of its server, without the port.
pub fn host(connection: &Connection) -> Option<String> {
    Some(Address::new(connection, &IndexMap::new()).ok()?.host).filter(|host| !host.is_empty())
}

/// Whether a host is this machine, or the folder of a Unix socket.
pub fn is_loopback(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']);
    host == "localhost" || host.starts_with('/') || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(url: &str) -> (String, Option<String>) {
        let (connection, secrets) = split_secrets(Connection { url: url.into(), ..Connection::default() }).unwrap();
        (connection.url, secrets.get("password").cloned())
    }

    #[test]
    fn passwords_leave_the_url_however_they_are_written() {
        for (url, kept, password) in [
            ("postgres://u:p%40ss@h:5/d?sslmode=require", "postgres://u@h:5/d?sslmode=require", Some("p@ss")),
            ("postgres://u:a@b/c:d#e?f@h/d", "postgres://u@h/d", Some("a@b/c:d#e?f")),
            ("jdbc:postgresql://h/d?user=me@x&password=s@1", "jdbc:postgresql://h/d?user=me@x", Some("s@1")),
            ("clickhouse://${env:U}:${env:P}@h", "clickhouse://${env:U}:${env:P}@h", None),
        ] {
            assert_eq!(split(url), (kept.into(), password.map(str::to_owned)));
        }
    }

    #[test]
    fn a_password_is_not_printed() {
        let address = Address::new(
            &Connection { url: "postgres://u:hunter2@[::1]:7/d".into(), ..Connection::default() },
            &IndexMap::new(),
        )
        .unwrap();
        assert_eq!((address.host.as_str(), address.port), ("[::1]", Some(7)));
        assert!(!format!("{:?}", address.password).contains("hunter2"));
    }
}
