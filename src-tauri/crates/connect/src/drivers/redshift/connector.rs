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
            "The ARN of the role with which Redshift reads staged files, or default. If not set, Redshift is given the S3 connection's keys.",
        ),
    ];
    let iam = [
        helped(
            ConnectionField { choices: vec!["true", "false"], ..field("iam", "IAM sign-in", Choice, "false") },
            "Sign in with AWS credentials instead of a password. If no user is set, the user is named after the AWS identity.",
        ),
        advanced(field("profile", "AWS profile", Text, ""), "A profile in ~/.aws, for IAM sign-in."),
        advanced(
            field("cluster_id", "Cluster", Text, ""),
            "The cluster's id for IAM sign-in, if it is not part of the host name.",
        ),
        advanced(
            field("workgroup", "Serverless workgroup", Text, ""),
            "For Redshift Serverless, set this instead of a cluster.",
        ),
        advanced(field("region", "Region", Text, ""), "The AWS region, if it is not part of the host name."),
    ];
    server_fields("5439", iam.into_iter().chain(staging).chain(tls_fields()).chain([default_schema()]))
}
