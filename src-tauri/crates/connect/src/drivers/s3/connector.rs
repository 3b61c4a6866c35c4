//! How a connection to S3 is checked, filled in and opened.

use crate::config::fields::{ConnectionField, FieldWidget, SECRET_HELP, advanced, authority, field, flag, helped};
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: super::check,
    form: |_| Form { example: "s3://bucket", fields: fields() },
    port: None,
    open: Open::Store(|to| Ok(Box::new(super::S3::new(to.name, to.address, to.root, to.cancel)?))),
};

fn fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        field("host", "Bucket", Text, ""),
        field("region", "Region", Text, "us-east-1"),
        helped(
            field("access_key", "Access key", Text, ""),
            "If no keys are set, Tutti tries the environment, the AWS profile and the machine's role.",
        ),
        helped(field("secret_key", "Secret key", Secret, ""), SECRET_HELP),
        helped(
            field("endpoint", "Endpoint", Text, "https://host:9000"),
            "Set this for an S3-compatible store other than Amazon's.",
        ),
        advanced(field("database", "Folder", Text, ""), "Paths are relative to this folder."),
        advanced(
            field("profile", "Profile", Text, ""),
            "A profile in ~/.aws, including one from aws login. It overrides keys in the environment.",
        ),
        advanced(field("role_arn", "Role", Text, ""), "The ARN of a role to assume."),
        advanced(field("external_id", "External id", Text, ""), "Set this if the role requires an external id."),
        flag("anonymous", "Anonymous", "Connect without credentials, for a public bucket."),
        flag("path_style", "Bucket in the path", "Use path-style URLs. This is on by default when an endpoint is set."),
        authority("ca_cert"),
    ]
}
