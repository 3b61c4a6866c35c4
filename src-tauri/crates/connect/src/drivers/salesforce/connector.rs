//! How a connection to Salesforce is checked, filled in and opened.

use crate::config::fields::{ConnectionField, FieldWidget, SECRET_HELP, advanced, authority, field, helped};
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: super::check,
    form: |_| Form { example: "salesforce://name.my.salesforce.com?client_id=key", fields: fields() },
    port: None,
    open: Open::Source(|to| Ok(Box::new(super::Salesforce::connect(to.address, to.root, to.cancel)?))),
};

fn fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        field("host", "My Domain", Text, "name.my.salesforce.com"),
        ConnectionField {
            required: true,
            ..helped(
                field("client_id", "Consumer key", Text, ""),
                "The consumer key of an external client app, or of an older connected app.",
            )
        },
        helped(
            field("client_secret", "Consumer secret", Secret, ""),
            "For the client credentials flow. For the JWT flow, give a user and a private key instead.",
        ),
        field("user", "User", Text, ""),
        field("private_key", "Private key", Path, ""),
        advanced(field("passphrase", "Key's passphrase", Secret, ""), SECRET_HELP),
        advanced(
            field("audience", "Audience", Text, "https://login.salesforce.com"),
            "The audience of the JWT. For a sandbox, it is derived from the host.",
        ),
        advanced(
            field("api_version", "API version", Text, "62.0"),
            "The API version determines which fields are available.",
        ),
        advanced(
            field("max_api_usage", "Most API usage", Number, "95"),
            "Tutti stops when this percentage of the organization's daily API requests is used.",
        ),
        authority("ca_cert"),
    ]
}
