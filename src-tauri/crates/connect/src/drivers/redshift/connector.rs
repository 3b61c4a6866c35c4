//! How a connection to Redshift is checked, filled in and opened.

use crate::config::fields::{
    ConnectionField, FieldWidget, advanced, default_schema, field, helped, server_fields, tls_fields,
};
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: super::check,
    form: |_| Form { example: "redshift://user:password@host:5439/database", fields: fields() },
    port: Some(|address| address.port.unwrap_or(super::PORT)),
    open: Open::Platform(|to| Ok(Box::new(super::Redshift::connect(to.address, to.root, to.token, to.cancel)?))),
};

fn fields() -> Vec<ConnectionField> {
    use FieldWidget::*;

    let staging = [
        helped(
            field("staging", "Staging", Stage, "None"),
            "The S3 connection that rows are loaded through. Its bucket must be in the cluster's region.",
        ),
        helped(
            field("iam_role", "IAM role", Text, ""),
            "The ARN of a role by which Redshift reads there, or default. Without one, it is given the S3 connection's keys.",
        ),
    ];
    let iam = [
        helped(
            ConnectionField { choices: vec!["true", "false"], ..field("iam", "IAM sign-in", Choice, "false") },
            "With AWS credentials in place of a password. With no user, the one that is named after them.",
        ),
        advanced(field("profile", "AWS profile", Text, ""), "One of those in ~/.aws, for IAM sign-in."),
        advanced(field("cluster_id", "Cluster", Text, ""), "For IAM sign-in, if the host does not name it."),
        advanced(field("workgroup", "Serverless workgroup", Text, ""), "In place of a cluster."),
        advanced(field("region", "Region", Text, ""), "If the host does not name it."),
    ];
    server_fields("5439", iam.into_iter().chain(staging).chain(tls_fields()).chain([default_schema()]))
}
