//! JDBC URLs that go to their driver as they are, but for their secrets.

use std::ops::Range;

use indexmap::IndexMap;
use tutti_sql::Vendor;

use super::address::{decoded, is_from_environment};
use super::is_secret_option;

/// Those that Tutti has a driver of its own for, unless a jar is given.
const BUILT_IN: [&str; 11] = [
    "postgresql",
    "postgres",
    "redshift",
    "snowflake",
    "mysql",
    "mariadb",
    "clickhouse",
    "ch",
    "duckdb",
    "sqlite",
    "mongodb",
];
const BACKTICKS: [&str; 7] = ["hive2", "spark", "databricks", "impala", "bigquery", "singlestore", "clickhouse"];

/// The kind of database, if the URL is one for the bridge.
pub fn vendor(url: &str, has_jar: bool) -> Option<Vendor> {
    let url = url.trim().to_lowercase();
    let kind = url.strip_prefix("jdbc:")?.split(':').next()?;
    Some(match kind {
        _ if BUILT_IN.contains(&kind) && !has_jar => return None,
        _ if url.starts_with("jdbc:jtds:sqlserver") || (kind == "h2" && url.contains(";mode=mssqlserver")) => {
            Vendor::SqlServer
        }
        "h2" if url.contains(";mode=oracle") => Vendor::Oracle,
        "sqlserver" => Vendor::SqlServer,
        "oracle" => Vendor::Oracle,
        "db2" | "as400" => Vendor::Db2,
        "sap" => Vendor::Hana,
        "mysql" | "mariadb" => Vendor::MySql,
        _ => Vendor::Jdbc { has_backticks: BACKTICKS.contains(&kind) },
    })
}

/// Where a URL names its one server, as `host` or `host:port`.
pub fn server(url: &str) -> Option<Range<usize>> {
    let start = url.find("//").map(|at| at + 2).or_else(|| Some(url.find('@')? + 1))?;
    let rest = url[start..].split(['/', ';', '?']).next()?;
    // Oracle's SID follows a second colon.
    let length = rest.match_indices(':').nth(1).filter(|_| !rest.starts_with('[')).map_or(rest.len(), |(at, _)| at);
    (length > 0 && !rest.contains([',', '(', '\\'])).then_some(start..start + length)
}

/// A property's value at the start of `text`, and its length there. SQL Server's may stand in braces.
fn value(text: &str, separator: char) -> (String, usize) {
    let braced = text.strip_prefix('{').and_then(|rest| rest.replace("}}", "  ").find('}'));
    let length = text.find(separator).unwrap_or(text.len());
    match braced {
        Some(end) => (text[1..=end].replace("}}", "}"), end + 2),
        None if separator == '&' => (decoded(&text[..length]), length),
        None => (text[..length].to_owned(), length),
    }
}

/// Takes the sign-in out of `//user:password@` or Oracle's `user/password@`.
fn take_login(url: &mut String) -> Option<(String, String)> {
    let (start, sign) = match url.to_lowercase().starts_with("jdbc:oracle:") {
        true => (url.match_indices(':').nth(2)?.0 + 1, '/'),
        false => (url.find("//")? + 2, ':'),
    };
    let end = start + url[start..].split([';', '?']).next()?.rfind('@')?;
    let (user, password) = url[start..end].split_once(sign).filter(|_| !url[start..end].contains("${env:"))?;
    let login = if sign == '/' {
        (user.to_owned(), password.trim_matches('"').to_owned())
    } else {
        (decoded(user), decoded(password))
    };
    url.drain(start..end + usize::from(sign == ':'));
    Some(login)
}

/// The URL without its secrets, and those as properties. What reads the environment stays.
pub fn without_secrets(url: &str) -> (String, IndexMap<String, String>) {
    let (mut url, mut taken, mut from) = (url.trim().to_owned(), IndexMap::new(), 0);
    taken.extend(
        take_login(&mut url)
            .into_iter()
            .flat_map(|(user, password)| [("user".to_owned(), user), ("password".to_owned(), password)]),
    );
    while let Some(equals) = url[from..].find('=').map(|at| from + at) {
        let before = url[..equals].rfind([';', '?', '&', ',', ':', '/', '(']).unwrap_or(0);
        let separator = match url.as_bytes()[before] {
            b'?' | b'&' => '&',
            b',' | b'/' => ',',
            b'(' => ')',
            _ => ';',
        };
        let (key, (text, length)) = (url[before + 1..equals].trim().to_owned(), value(&url[equals + 1..], separator));
        from = equals + 1;
        if is_secret_option(&key) && !is_from_environment(&text) {
            // One separator goes with it: the next if there is one, and else the one before.
            let end = equals + 1 + length;
            url.drain(if end < url.len() {
                before + 1..end + usize::from(url[end..].starts_with(separator))
            } else {
                before..end
            });
            taken.insert(if key.eq_ignore_ascii_case("password") { key.to_lowercase() } else { key }, text);
            from = before;
        }
    }
    (url, taken)
}
