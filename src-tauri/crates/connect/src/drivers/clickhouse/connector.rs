//! How a connection to ClickHouse is checked, filled in and opened.

use crate::config::fields::{ConnectionField, authority, filtered_rows, flag, server_fields};
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: super::http::check,
    form: |_| Form { example: "clickhouse://user:password@host:8123/database", fields: fields() },
    port: Some(super::http::port),
    open: Open::Platform(|to| Ok(Box::new(super::ClickHouse::connect(to.address, to.root, to.token, to.cancel)?))),
};

fn fields() -> Vec<ConnectionField> {
    server_fields(
        "8123",
        [
            flag("secure", "HTTPS", "HTTPS is on by default for the ports 8443 and 443."),
            authority("ca_cert"),
            filtered_rows(),
        ],
    )
}
