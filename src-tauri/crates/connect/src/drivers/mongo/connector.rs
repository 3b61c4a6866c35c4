//! How a connection to MongoDB is checked, filled in and opened.

use crate::config::fields::{ConnectionField, FieldWidget, SECRET_HELP, advanced, authority, field, flag, helped};
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: super::check,
    form: |_| Form { example: "mongodb://user:password@host:27017/database", fields: fields() },
    port: None,
    open: Open::Source(|to| Ok(Box::new(super::Mongo::connect(to.address, to.root, to.cancel)?))),
};

fn fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        helped(field("host", "Host", Text, "localhost"), "One host, or several as in a:27017,b:27017."),
        field("port", "Port", Number, "27017"),
        field("database", "Database", Text, "test"),
        field("user", "User", Text, ""),
        helped(field("password", "Password", Secret, ""), SECRET_HELP),
        advanced(
            field("authsource", "User's database", Text, ""),
            "The database in which the user is defined, often admin.",
        ),
        flag("srv", "Look the hosts up", "Look up the hosts in DNS, as mongodb+srv:// does. Atlas needs this."),
        flag("tls", "TLS", "TLS is on by default when the hosts are looked up in DNS."),
        authority("tlscafile"),
    ]
}
