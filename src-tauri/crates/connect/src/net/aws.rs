//! From a connection's options to AWS's credentials and region.

use std::path::Path;

use aws_config::SdkConfig;
use aws_config::environment::EnvironmentVariableRegionProvider;
use aws_config::meta::region::RegionProviderChain;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileFileRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_credential_types::Credentials;
use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_sts::config::{Region, StalledStreamProtectionConfig};
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};
use tutti_model::Problem;

use super::http::PATIENCE;
use super::network::{self, CONNECT_TIMEOUT};
use crate::config::Address;

pub fn keys(address: &Address) -> Result<Option<Credentials>, Problem> {
    let secret = address.option(&["secret_key"]).or(address.password.as_ref().map(|password| password.expose()));
    match (address.option(&["access_key"]).or(address.user.as_deref()), secret) {
        (Some(id), Some(secret)) => {
            Ok(Some(Credentials::new(id, secret, address.option(&["token"]).map(str::to_owned), None, "Tutti")))
        }
        (None, None) => Ok(None),
        _ => Err(Problem::error("Only one of access_key and secret_key is given.")
            .cure("Give both, or neither.")
            .outside()),
    }
}

/// It takes the options of an S3 connection.
pub async fn config(address: &Address, root: &Path) -> Result<SdkConfig, Problem> {
    let (endpoint, keys, role) = (address.option(&["endpoint"]), keys(address)?, address.option(&["role_arn"]));
    let is_plain = endpoint.is_some_and(|endpoint| endpoint.starts_with("http:")) && keys.is_some() && role.is_none();
    let mut trusted = TrustStore::default();
    if let Some(path) = address.option(&["ca_cert"]) {
        trusted.add_pem_certificate(network::authorities(&root.join(path))?.0);
    }
    let tls = TlsContext::builder().with_trust_store(trusted).build();
    let tls = tls.map_err(|error| Problem::error(format!("TLS cannot be set up: {error}.")))?;
    let http = Builder::new().build_with_connector_fn(move |settings, components| {
        let mut connector = Connector::builder().proxy_config(ProxyConfig::from_env());
        connector.set_connector_settings(settings.cloned()).set_sleep_impl(components.and_then(|all| all.sleep_impl()));
        match is_plain {
            true => connector.build_http(),
            false => connector.tls_provider(Provider::Rustls(CryptoMode::Ring)).tls_context(tls.clone()).build(),
        }
    });
    // The usual chain would ask EC2's metadata service for a region, and wait for it on every other machine.
    let profile = address.option(&["profile"]);
    let of_profile =
        profile.into_iter().fold(ProfileFileRegionProvider::builder(), |builder, name| builder.profile_name(name));
    let region = RegionProviderChain::first_try(address.option(&["region"]).map(|name| Region::new(name.to_owned())))
        .or_else(EnvironmentVariableRegionProvider::new())
        .or_else(of_profile.build())
        .or_else("us-east-1");
    let region = region.region().await;
    let mut loader = aws_config::from_env()
        .http_client(http.clone())
        .region(region.clone())
        .retry_config(RetryConfig::standard().with_initial_backoff(std::time::Duration::from_millis(200)))
        .stalled_stream_protection(StalledStreamProtectionConfig::enabled().grace_period(PATIENCE).build())
        .timeout_config(TimeoutConfig::builder().connect_timeout(CONNECT_TIMEOUT).read_timeout(PATIENCE).build());
    if let Some(profile) = profile {
        loader = loader.profile_name(profile);
    }
    if let Some(endpoint) = endpoint {
        loader = loader.endpoint_url(endpoint.trim_end_matches('/'));
    }
    loader = match (keys, profile) {
        _ if address.flag(&["anonymous"]) == Some(true) => loader.no_credentials(),
        (Some(keys), _) => loader.credentials_provider(keys),
        // The usual chain would take the environment's keys first.
        (_, Some(profile)) => {
            let config = ProviderConfig::without_region().with_region(region).with_http_client(http);
            let provider = ProfileFileCredentialsProvider::builder().configure(&config).profile_name(profile);
            loader.credentials_provider(provider.build())
        }
        _ => loader,
    };
    let shared = loader.load().await;
    let Some(role) = role else { return Ok(shared) };
    let request = aws_sdk_sts::Client::new(&shared).assume_role().role_arn(role).role_session_name("tutti");
    let request = request.set_external_id(address.option(&["external_id"]).map(str::to_owned));
    let provider = SharedCredentialsProvider::new(provide_credentials_fn(move || assume(request.clone())));
    Ok(shared.into_builder().credentials_provider(provider).build())
}

/// The SDK's own provider needs an answer that names the account, which MinIO's does not.
async fn assume(
    request: aws_sdk_sts::operation::assume_role::builders::AssumeRoleFluentBuilder,
) -> Result<Credentials, CredentialsError> {
    let answer = request.send().await.map_err(CredentialsError::provider_error)?;
    let keys = answer.credentials.ok_or_else(|| CredentialsError::unhandled("the role comes with no keys"))?;
    Ok(Credentials::new(
        keys.access_key_id,
        keys.secret_access_key,
        Some(keys.session_token),
        keys.expiration.try_into().ok(),
        "Tutti",
    ))
}
