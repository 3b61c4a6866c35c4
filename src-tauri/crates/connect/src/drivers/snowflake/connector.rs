//! How a connection to Snowflake is checked, filled in and opened.

use crate::config::fields::{ConnectionField, FieldWidget, SECRET_HELP, advanced, authority, field, flag, helped};
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: super::check,
    form: |_| Form { example: "snowflake://user@account/database?warehouse=name", fields: fields() },
    port: None,
    open: Open::Platform(|to| Ok(Box::new(super::Snowflake::connect(to.address, to.root, to.token, to.cancel)?))),
};

fn fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    let choices = vec!["externalbrowser", "oauth"];
    let authenticator =
        ConnectionField { choices, ..field("authenticator", "Sign-in", Choice, "By the key or the token") };
    vec![
        helped(field("host", "Account", Text, "organization-account"), "The account's identifier, or its whole host."),
        field("database", "Database", Text, ""),
        field("schema", "Default schema", Text, "public"),
        field("warehouse", "Warehouse", Text, "the user's default"),
        field("role", "Role", Text, "the user's default"),
        field("user", "User", Text, ""),
        helped(field("private_key", "Private key", Path, ""), "Sign in with a key's .p8 file, a token or a browser."),
        helped(field("passphrase", "Key's passphrase", Secret, ""), SECRET_HELP),
        helped(field("token", "Access token", Secret, ""), "A programmatic access token."),
        helped(
            authenticator,
            "Choose externalbrowser for single sign-on on this desktop, or oauth for a token from OAuth.",
        ),
        advanced(
            field("password", "Password", Secret, ""),
            "Since October 2026, only trial accounts accept a password alone.",
        ),
        advanced(
            field("staging", "External stage", Stage, "An internal stage"),
            "The S3 or Azure connection that files are staged through.",
        ),
        advanced(
            field("storage_integration", "Storage integration", Text, ""),
            "If not set, Snowflake is given the staging store's keys.",
        ),
        advanced(field("port", "Port", Number, "443"), "If a port is set, Account must be the full host name."),
        flag("secure", "HTTPS", "By default."),
        authority("ca_cert"),
    ]
}
