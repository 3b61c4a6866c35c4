//! The fields that the forms of connections are made of.

use serde::Serialize;
use ts_rs::TS;

pub(crate) const SECRET_HELP: &str =
    "It goes to the system's keychain. Write ${env:NAME} to read it from the environment instead.";

#[derive(Clone, Copy, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FieldWidget {
    Text,
    Number,
    Secret,
    Path,
    Choice,
    /// The name of an SSH connection.
    Tunnel,
    /// The name of an S3 or Azure connection, or an S3 URL.
    Stage,
    /// A fingerprint, which `host_key` finds and a user accepts.
    HostKey,
}

#[derive(Clone, Serialize, TS)]
pub struct ConnectionField {
    pub(crate) key: &'static str,
    pub(crate) label: &'static str,
    pub(crate) help: Option<&'static str>,
    pub(crate) widget: FieldWidget,
    pub(crate) choices: Vec<&'static str>,
    pub(crate) placeholder: Option<&'static str>,
    pub(crate) required: bool,
    pub(crate) advanced: bool,
}

#[derive(Serialize, TS)]
pub struct ConnectionKind {
    pub(crate) kind: &'static str,
    pub(crate) label: String,
    /// Jobs can run on it.
    pub(crate) is_platform: bool,
    /// It has tables.
    pub(crate) is_database: bool,
    /// It has files.
    pub(crate) is_store: bool,
    pub(crate) example: &'static str,
    pub(crate) fields: Vec<ConnectionField>,
}

pub(crate) fn field(
    key: &'static str,
    label: &'static str,
    widget: FieldWidget,
    placeholder: &'static str,
) -> ConnectionField {
    let (placeholder, required) = (Some(placeholder).filter(|text| !text.is_empty()), matches!(key, "host" | "path"));
    ConnectionField { key, label, help: None, widget, choices: Vec::new(), placeholder, required, advanced: false }
}

pub(crate) fn advanced(field: ConnectionField, help: &'static str) -> ConnectionField {
    ConnectionField { help: Some(help), advanced: true, ..field }
}

pub(crate) fn helped(field: ConnectionField, help: &'static str) -> ConnectionField {
    ConnectionField { help: Some(help), ..field }
}

pub(crate) fn authority(key: &'static str) -> ConnectionField {
    advanced(
        field(key, "Authority's certificate", FieldWidget::Path, ""),
        "A PEM file with the certificate of a private certificate authority.",
    )
}

pub(crate) fn flag(key: &'static str, label: &'static str, help: &'static str) -> ConnectionField {
    advanced(ConnectionField { choices: vec!["true", "false"], ..field(key, label, FieldWidget::Choice, "") }, help)
}

pub(crate) fn filtered_rows() -> ConnectionField {
    let help = "Read a table even if row-level security hides some of its rows. By default that fails.";
    flag(FILTERED_ROWS, "Filtered rows", help)
}

/// The connection's option that lets row-level security hide rows.
pub const FILTERED_ROWS: &str = "filtered_rows";

/// The one field of a database that is a file.
pub(crate) fn file_fields() -> Vec<ConnectionField> {
    vec![helped(field("path", "File", FieldWidget::Path, ""), "A relative path starts at the project's folder.")]
}

pub(crate) fn tunnel() -> ConnectionField {
    let help = "An SSH connection to tunnel through. Give the database's host as the SSH server sees it.";
    advanced(field("tunnel", "SSH tunnel", FieldWidget::Tunnel, ""), help)
}

/// Those of a database server that may lie behind a tunnel. `own` go in the middle.
pub(crate) fn server_fields(
    port: &'static str,
    own: impl IntoIterator<Item = ConnectionField>,
) -> Vec<ConnectionField> {
    use FieldWidget::*;
    let first = [
        field("host", "Host", Text, "localhost"),
        field("port", "Port", Number, port),
        field("database", "Database", Text, ""),
        field("user", "User", Text, ""),
        helped(field("password", "Password", Secret, ""), SECRET_HELP),
    ];
    let last = [
        tunnel(),
        advanced(
            field("read_timeout", "Read timeout", Text, "10s"),
            "If the server is silent for this long, Tutti checks that it is still at work. Write off to wait forever.",
        ),
    ];
    first.into_iter().chain(own).chain(last).collect()
}

/// The TLS options of PostgreSQL's and MySQL's protocols.
pub(crate) fn tls_fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    let choices = vec!["verify-full", "verify-ca", "no-verify", "prefer", "disable"];
    vec![
        advanced(
            ConnectionField { choices, ..field("sslmode", "TLS", Choice, "") },
            "By default, a remote server's certificate is verified if the server offers TLS.",
        ),
        authority("sslrootcert"),
        advanced(field("sslcert", "Client's certificate", Path, ""), "A PEM file."),
        advanced(field("sslkey", "Client's key", Path, ""), "A PEM file."),
    ]
}

pub(crate) fn default_schema() -> ConnectionField {
    advanced(
        field("schema", "Default schema", FieldWidget::Text, "public"),
        "The schema for table names that have no schema.",
    )
}
