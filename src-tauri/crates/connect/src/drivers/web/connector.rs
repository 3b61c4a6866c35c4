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
    let url = helped(
        field("url", "URL", Text, "https://api.example.com/v1"),
        "The API's base URL. Each step's path is appended to it.",
    );
    vec![
        ConnectionField { required: true, ..url },
        helped(field("token", "Bearer token", Secret, ""), SECRET_HELP),
        helped(
            field("api_key", "API key", Secret, ""),
            "The key is sent in a header, or in a query parameter if one is set under Advanced.",
        ),
        advanced(field("key_header", "Key's header", Text, "X-API-Key"), "The header that has the API key."),
        advanced(
            field("key_parameter", "Key's parameter", Text, ""),
            "A query parameter in which to send the API key, instead of the header.",
        ),
        field("user", "User", Text, ""),
        field("password", "Password", Secret, ""),
        advanced(field("token_url", "OAuth 2 token URL", Text, ""), "Where access tokens are fetched and renewed."),
        advanced(field("client_id", "Client id", Text, ""), "For OAuth 2."),
        advanced(field("client_secret", "Client secret", Secret, ""), "For OAuth 2."),
        advanced(
            field("refresh_token", "Refresh token", Secret, ""),
            "If not set, the client credentials flow is used.",
        ),
        advanced(field("scope", "Scope", Text, ""), "The OAuth 2 scopes, separated by spaces."),
        advanced(field("audience", "Audience", Text, ""), "For OAuth 2, where the provider asks for one."),
        advanced(
            field("rate_limit", "Requests a second", Number, ""),
            "Such as 5 or 0.5. By default there is no limit.",
        ),
        advanced(
            field("retries", "Retries", Number, "5"),
            "How often to retry a request that gets HTTP 429, a server error or no reply.",
        ),
        flag("allow_http", "Allow plain HTTP", "Secrets and rows then cross the network unencrypted."),
        authority("ca_cert"),
    ]
}
