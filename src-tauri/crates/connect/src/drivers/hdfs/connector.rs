//! How a connection to HDFS is checked, filled in and opened.

use crate::config::fields::{ConnectionField, FieldWidget, advanced, authority, field, flag};
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: super::check,
    form: |_| Form { example: "hdfs://user@host:9870", fields: fields() },
    port: None,
    open: Open::Store(|to| Ok(Box::new(super::Hdfs::new(to.name, to.address, to.root, to.cancel)?))),
};

fn fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        field("host", "Name node", Text, "localhost"),
        field("port", "WebHDFS port", Number, "9870"),
        field("user", "User", Text, ""),
        advanced(field("database", "Folder", Text, ""), "Relative paths start at this folder."),
        advanced(field("token", "Delegation token", Secret, ""), "For a cluster with Kerberos."),
        flag("secure", "HTTPS", "HTTPS is on by default for the port 9871."),
        authority("ca_cert"),
    ]
}
