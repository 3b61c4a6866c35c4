//! How a connection to Google Cloud Storage is checked, filled in and opened.

use crate::config::fields::{ConnectionField, FieldWidget, SECRET_HELP, advanced, authority, field, flag, helped};
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: super::check,
    form: |_| Form { example: "gs://bucket", fields: fields() },
    port: None,
    open: Open::Store(super::open),
};

fn fields() -> Vec<ConnectionField> {
    use FieldWidget::*;

    vec![
        field("host", "Bucket", Text, ""),
        helped(
            field("key_file", "Service account's key", Path, ""),
            "The key's JSON file. If not set, Tutti tries the environment, gcloud and the machine's service account.",
        ),
        advanced(field("database", "Folder", Text, ""), "Paths are relative to this folder."),
        advanced(field("token", "Access token", Secret, ""), SECRET_HELP),
        flag("anonymous", "Anonymous", "Connect without credentials, for a public bucket."),
        advanced(
            field("endpoint", "Endpoint", Text, "https://storage.googleapis.com"),
            "Set this for a private endpoint or an emulator.",
        ),
        authority("ca_cert"),
    ]
}
