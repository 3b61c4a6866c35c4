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
            "With no keys, AWS's usual sources are asked: the environment, the profile, and the machine's role.",
        ),
        helped(field("secret_key", "Secret key", Secret, ""), SECRET_HELP),
        helped(field("endpoint", "Endpoint", Text, "https://host:9000"), "For a store other than Amazon's."),
        advanced(field("database", "Folder", Text, ""), "Paths start here."),
        advanced(
            field("profile", "Profile", Text, ""),
            "One of those in ~/.aws, also from aws login. It wins over the environment's keys.",
        ),
        advanced(field("role_arn", "Role", Text, ""), "The ARN of a role to assume."),
        advanced(field("external_id", "External id", Text, ""), "If the role asks for one."),
        flag("anonymous", "Anonymous", "For a public bucket."),
        flag("path_style", "Bucket in the path", "By default, with an endpoint."),
        authority("ca_cert"),
    ]
}
