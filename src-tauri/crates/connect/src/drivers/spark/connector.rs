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
        helped(field("host", "Host", Text, "localhost"), "The host on which Spark Connect listens."),
        field("port", "Port", Number, "15002"),
        helped(field("token", "Token", Secret, ""), SECRET_HELP),
        field("schema", "Default schema", Text, "default"),
        advanced(
            field("catalog", "Catalog", Text, "spark_catalog"),
            "The catalog for table names that have no catalog.",
        ),
        advanced(field("user_id", "User", Text, "tutti"), "The user that the Spark sessions belong to."),
        advanced(
            field("x-databricks-cluster-id", "Databricks cluster", Text, ""),
            "The Databricks cluster's id. Set the port to 443 too.",
        ),
        advanced(
            field("models", "Folder of topics", Text, "tutti_models in the warehouse"),
            "The folder on the cluster in which trained models are saved.",
        ),
        flag("use_ssl", "TLS", "TLS is on by default when a token or a certificate is set."),
        authority("ca_cert"),
        flag(
            "allow_non_atomic",
            "Allow writes that can tear",
            "Allow rewriting partitioned or external Parquet tables and changing a table's columns. A crash can leave such a write half done.",
        ),
    ]
}
