//! Where a Snowflake connection leads, and how it proves who it is.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pkcs8::der::Encode;
use pkcs8::der::asn1::{AnyRef, BitStringRef};
use pkcs8::{AlgorithmIdentifierRef, ObjectIdentifier, SubjectPublicKeyInfoRef};
use serde_json::{Value, json};
use tutti_model::Problem;

use crate::config::Address;
use crate::net::jwt;
use crate::staging;

const OPTIONS: [&str; 15] = [
    "account",
    "db",
    "database",
    "schema",
    "warehouse",
    "role",
    "private_key",
    "private_key_file",
    "passphrase",
    "token",
    "authenticator",
    "storage_integration",
    "secure",
    "ssl",
    "ca_cert",
];
const BROWSER: &str = "externalbrowser";
const WAYS: &str = "Give private_key or token, or set authenticator=externalbrowser.";
pub const NO_PASSWORDS: &str = "Since October 2026 Snowflake takes no password alone, except on trial accounts. \
    Give private_key or token, or set authenticator=externalbrowser.";
const RSA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");

pub fn check(address: &Address) -> Result<(), Problem> {
    address.check_options(&[&OPTIONS[..], &staging::OPTIONS].concat())?;
    let is_known = |given: &str| {
        ["snowflake", "snowflake_jwt", "oauth", "programmatic_access_token", BROWSER].contains(&&*given.to_lowercase())
    };
    if address.through.is_some() {
        return Err(Problem::error("Snowflake cannot be reached through a tunnel.")
            .cure("Use a proxy instead, by setting HTTPS_PROXY."));
    }
    if !address.option(&["authenticator"]).is_none_or(is_known) {
        return Err(Problem::error("Tutti cannot sign in to Snowflake with that authenticator.").cure(WAYS));
    }
    crate::staging::own_stage(address).map(drop)
}

/// The host may be just the account, as in `org-account` or `locator.region`.
pub fn server(address: &Address) -> String {
    let (host, is_secure) = (&address.host, address.flag(&["secure", "ssl"]).unwrap_or(true));
    let is_whole = host.contains(".snowflakecomputing.") || address.port.is_some();
    let host = if is_whole { host.clone() } else { format!("{}.snowflakecomputing.com", host.replace('_', "-")) };
    format!(
        "{}://{host}{}",
        if is_secure { "https" } else { "http" },
        address.port.map(|port| format!(":{port}")).unwrap_or_default()
    )
}

/// The database, the schema, the warehouse and the role, as the sign-in names them.
pub fn context(address: &Address) -> Vec<(&'static str, &str)> {
    let mut path =
        address.database.as_deref().into_iter().flat_map(|path| path.splitn(2, '/')).filter(|part| !part.is_empty());
    let (database, schema) = (path.next(), path.next());
    let given = [
        ("databaseName", database.or(address.option(&["db", "database"]))),
        ("schemaName", address.option(&["schema"]).or(schema)),
        ("warehouse", address.option(&["warehouse"])),
        ("roleName", address.option(&["role"])),
    ];
    given.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

pub fn uses_browser(address: &Address) -> bool {
    address.option(&["authenticator"]).is_some_and(|given| given.eq_ignore_ascii_case(BROWSER))
}

/// The fields of the sign-in that say who asks.
pub fn identity(address: &Address, root: &Path) -> Result<Value, Problem> {
    let account =
        address.option(&["account"]).unwrap_or(&address.host).split('.').next().unwrap_or_default().to_uppercase();
    let (user, password) =
        (address.user.as_deref().unwrap_or_default(), address.password.as_ref().map(|password| password.expose()));
    let mut fields = match (address.option(&["private_key", "private_key_file"]), address.option(&["token"]), password)
    {
        _ if uses_browser(address) => json!({"AUTHENTICATOR": "EXTERNALBROWSER"}),
        (Some(path), ..) => {
            let key = jwt::private_key(&root.join(path), address.option(&["passphrase"]).or(password))?;
            json!({"AUTHENTICATOR": "SNOWFLAKE_JWT", "TOKEN": signed_token(&key, &format!("{account}.{}", user.to_uppercase()))?})
        }
        (_, Some(token), _) => {
            let is_oauth = address.option(&["authenticator"]).is_some_and(|given| given.eq_ignore_ascii_case("oauth"));
            json!({"AUTHENTICATOR": if is_oauth { "OAUTH" } else { "PROGRAMMATIC_ACCESS_TOKEN" }, "TOKEN": token})
        }
        (.., Some(password)) => json!({"PASSWORD": password}),
        _ => {
            return Err(Problem::error("There is nothing to sign in with.").cure(WAYS).outside());
        }
    };
    (fields["ACCOUNT_NAME"], fields["LOGIN_NAME"]) = (account.into(), user.into());
    Ok(fields)
}

/// A JWT whose issuer names the public key by its fingerprint.
fn signed_token(key: &jwt::PrivateKey, subject: &str) -> Result<String, Problem> {
    let unusable = || Problem::error("The private key cannot sign.").outside();
    let algorithm = AlgorithmIdentifierRef { oid: RSA, parameters: Some(AnyRef::NULL) };
    let public = BitStringRef::from_bytes(&key.public)
        .and_then(|subject_public_key| SubjectPublicKeyInfoRef { algorithm, subject_public_key }.to_der())
        .map_err(|_| unusable())?;
    let (fingerprint, now) =
        (STANDARD.encode(ring::digest::digest(&ring::digest::SHA256, &public)), chrono::Utc::now().timestamp());
    let claims =
        json!({"iss": format!("{subject}.SHA256:{fingerprint}"), "sub": subject, "iat": now, "exp": now + 300});
    jwt::sign(key, &claims)
}
