//! How a connection to Spark is checked, filled in and opened.

use crate::config::fields::{ConnectionField, FieldWidget, SECRET_HELP, advanced, authority, field, flag, helped};
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: super::check,
    form: |_| Form { example: "sc://host:15002", fields: fields() },
    port: None,
    open: Open::Platform(|to| Ok(Box::new(super::Spark::connect(to.address, to.root, to.token, to.cancel)?))),
};

fn fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        helped(field("host", "Host", Text, "localhost"), "Where Spark Connect listens."),
        field("port", "Port", Number, "15002"),
        helped(field("token", "Token", Secret, ""), SECRET_HELP),
        field("schema", "Default schema", Text, "default"),
        advanced(field("catalog", "Catalog", Text, "spark_catalog"), "For tables that name none."),
        advanced(field("user_id", "User", Text, "tutti"), "Whose sessions these are."),
        advanced(field("x-databricks-cluster-id", "Databricks cluster", Text, ""), "Its id. The port is then 443."),
        advanced(field("models", "Folder of topics", Text, "tutti_models in the warehouse"), "On the cluster."),
        flag("use_ssl", "TLS", "By default, with a token or a certificate."),
        authority("ca_cert"),
        flag(
            "allow_non_atomic",
            "Allow writes that can tear",
            "Rewrite partitioned or external Parquet tables, and change a table's columns, though a crash may leave that half done.",
        ),
    ]
}
