//! How a connection to an SSH host is checked, filled in and opened.

use crate::config::fields::{ConnectionField, FieldWidget, SECRET_HELP, advanced, field, helped};
use crate::net::ssh::Host;
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: crate::net::ssh::check,
    form: |_| Form { example: "ssh://user@host:22", fields: fields() },
    port: None,
    open: Open::Store(|to| {
        let host = Host { name: to.name.into(), address: to.address.clone(), root: to.root.into() };
        Ok(Box::new(super::Sftp::new(host, to.cancel)))
    }),
};

fn fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        field("host", "Host", Text, "localhost"),
        field("port", "Port", Number, "22"),
        field("user", "User", Text, ""),
        helped(field("key", "Private key", Path, ""), "If neither a key nor a password is set, the SSH agent is used."),
        helped(field("password", "Password or passphrase", Secret, ""), SECRET_HELP),
        helped(
            field("host_key", "Host key", HostKey, "SHA256:…"),
            "The server's fingerprint. Any other key is refused.",
        ),
        advanced(
            field("known_hosts", "Known hosts", Path, "~/.ssh/known_hosts"),
            "This file is checked if no host key is set.",
        ),
    ]
}
