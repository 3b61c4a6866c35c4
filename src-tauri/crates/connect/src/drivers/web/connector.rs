//! How a connection to a web API is checked, filled in and opened.

use crate::config::fields::{ConnectionField, FieldWidget, SECRET_HELP, advanced, authority, field, flag, helped};
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: |address| super::client::Settings::of(address).map(drop),
    form: |_| Form { example: "https://api.example.com/v1", fields: fields() },
    port: None,
    open: Open::Source(|to| Ok(Box::new(super::Web(super::client::Client::new(to.address, to.root, to.cancel)?)))),
};

pub fn fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    let url = helped(field("url", "URL", Text, "https://api.example.com/v1"), "A step's path is added to it.");
    vec![
        ConnectionField { required: true, ..url },
        helped(field("token", "Bearer token", Secret, ""), SECRET_HELP),
        helped(field("api_key", "API key", Secret, ""), "It is sent in a header, or else in a parameter."),
        advanced(field("key_header", "Key's header", Text, "X-API-Key"), "The header that has the API key."),
        advanced(field("key_parameter", "Key's parameter", Text, ""), "In place of the header."),
        field("user", "User", Text, ""),
        field("password", "Password", Secret, ""),
        advanced(field("token_url", "OAuth 2 token URL", Text, ""), "Where access tokens are fetched and renewed."),
        advanced(field("client_id", "Client id", Text, ""), "For OAuth 2."),
        advanced(field("client_secret", "Client secret", Secret, ""), "For OAuth 2."),
        advanced(field("refresh_token", "Refresh token", Secret, ""), "Without it, the client signs in as itself."),
        advanced(field("scope", "Scope", Text, ""), "For OAuth 2, with spaces between several."),
        advanced(field("audience", "Audience", Text, ""), "For OAuth 2, where the provider asks for one."),
        advanced(
            field("rate_limit", "Requests a second", Number, ""),
            "Such as 5 or 0.5. By default there is no limit.",
        ),
        advanced(field("retries", "Retries", Number, "5"), "Of a request that gets 429, a server's error or no reply."),
        flag("allow_http", "Allow plain HTTP", "Secrets and rows then cross the network unencrypted."),
        authority("ca_cert"),
    ]
}
