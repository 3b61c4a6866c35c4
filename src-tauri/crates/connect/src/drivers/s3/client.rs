//! From an S3 connection's options to a client with credentials.

use std::path::Path;

use aws_credential_types::provider::SharedCredentialsProvider;
use aws_sdk_s3::Client;
use aws_sdk_s3::config::{RequestChecksumCalculation, ResponseChecksumValidation};
use tutti_model::Problem;

use crate::config::Address;
use crate::net::{aws, http};

const OPTIONS: [&str; 11] = [
    "endpoint",
    "region",
    "access_key",
    "secret_key",
    "token",
    "profile",
    "role_arn",
    "external_id",
    "anonymous",
    "path_style",
    "ca_cert",
];

pub fn check(address: &Address) -> Result<(), Problem> {
    address.check_options(&OPTIONS)?;
    address.option(&["endpoint"]).map(|endpoint| http::url("endpoint", endpoint)).transpose()?;
    aws::keys(address).map(drop)
}

/// Gives the source of its keys too.
pub async fn new(address: &Address, root: &Path) -> Result<(Client, Option<SharedCredentialsProvider>), Problem> {
    let shared = aws::config(address, root).await?;
    // Many stores that are like S3 refuse the checksums that the SDK would add.
    let config = aws_sdk_s3::config::Builder::from(&shared)
        .force_path_style(address.flag(&["path_style"]).unwrap_or(address.option(&["endpoint"]).is_some()))
        .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
        .response_checksum_validation(ResponseChecksumValidation::WhenRequired);
    Ok((Client::from_conf(config.build()), shared.credentials_provider()))
}
