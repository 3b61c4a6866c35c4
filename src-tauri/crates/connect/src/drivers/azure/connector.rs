//! How a connection to Azure is checked, filled in and opened.

use crate::config::fields::{ConnectionField, FieldWidget, SECRET_HELP, advanced, authority, field, helped};
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: |address| super::Account::new(address).map(drop),
    form: |_| Form { example: "azure://account/container", fields: fields() },
    port: None,
    open: Open::Store(super::open),
};

fn fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        field("host", "Account", Text, ""),
        ConnectionField {
            required: true,
            ..helped(
                field("database", "Container", Text, ""),
                "The container's name. You can add a folder, as in data/landing.",
            )
        },
        helped(
            field("account_key", "Account key", Secret, ""),
            "Give an account key or a shared access signature, or set a service principal under Advanced.",
        ),
        helped(field("sas", "Shared access signature", Secret, ""), SECRET_HELP),
        advanced(field("tenant", "Tenant", Text, ""), "The service principal's directory (tenant) id."),
        advanced(field("client_id", "Client id", Text, ""), "The service principal's application (client) id."),
        advanced(field("client_secret", "Client secret", Secret, ""), SECRET_HELP),
        advanced(
            field("endpoint", "Endpoint", Text, "https://ACCOUNT.blob.core.windows.net"),
            "Set this for another Azure cloud, or for an emulator.",
        ),
        advanced(
            field("authority", "Sign-in server", Text, "https://login.microsoftonline.com"),
            "Set this for another Azure cloud.",
        ),
        authority("ca_cert"),
    ]
}
