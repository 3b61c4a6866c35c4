//! Signing in with AWS credentials, for which AWS gives a user and a short-lived password.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use aws_credential_types::provider::ProvideCredentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tutti_model::Problem;

use crate::config::Address;
use crate::net::network::{self, CONNECT_TIMEOUT, causes};
use crate::net::{aws, http};

pub const OPTIONS: [&str; 6] = ["iam", "cluster_id", "workgroup", "iam_endpoint", "role_arn", "external_id"];

/// A password lasts 15 minutes, and a second connection may be needed hours after the first.
const FRESH: Duration = Duration::from_secs(600);

enum Target {
    Cluster(String),
    Workgroup(String),
}

pub struct Iam {
    address: Address,
    root: PathBuf,
    target: Target,
    region: String,
    login: Mutex<Option<(Instant, (String, String))>>,
}

impl Iam {
    /// `None` unless the connection asks for it.
    pub fn new(address: &Address, root: &Path) -> Result<Option<Iam>, Problem> {
        if address.flag(&["iam"]) != Some(true) {
            return Ok(None);
        }
        let labels = Vec::from_iter(address.host.split('.'));
        let (target, region) = match labels[..] {
            [name, _, region, "redshift-serverless", "amazonaws", ..] => {
                (Some(Target::Workgroup(name.into())), Some(region))
            }
            [name, _, region, "redshift", "amazonaws", ..] | [name, _, "redshift", region, "amazonaws", ..] => {
                (Some(Target::Cluster(name.into())), Some(region))
            }
            _ => (None, None),
        };
        let given = address.option(&["workgroup"]).map(|name| Target::Workgroup(name.into()));
        let given = given.or(address.option(&["cluster_id"]).map(|name| Target::Cluster(name.into())));
        let (target, region) = given.or(target).zip(region.or(address.option(&["region"]))).ok_or_else(|| {
            Problem::error("IAM sign-in needs the cluster and its region, and the host does not name them.")
                .cure("Give the options region, and cluster_id or workgroup.")
        })?;
        let mut address = address.clone();
        // These two are the staging bucket's and the database's.
        (address.password, _) = (None, address.options.shift_remove("endpoint"));
        address.options.insert("region".into(), region.into());
        let region = region.to_owned();
        Ok(Some(Iam { address, root: root.to_owned(), target, region, login: Mutex::default() }))
    }

    /// The user and the password.
    pub async fn login(&self) -> Result<(String, String), Problem> {
        if let Some((_, login)) = self.login.lock().as_ref().filter(|(given, _)| given.elapsed() < FRESH) {
            return Ok(login.clone());
        }
        let login = Box::pin(self.ask()).await.map_err(|problem| problem.about("IAM sign-in"))?;
        Ok(self.login.lock().insert((Instant::now(), login)).1.clone())
    }

    async fn ask(&self) -> Result<(String, String), Problem> {
        let Iam { address, root, region, .. } = self;
        let service = if matches!(self.target, Target::Cluster(_)) { "redshift" } else { "redshift-serverless" };
        let usual =
            format!("https://{service}.{region}.amazonaws.com{}", if region.starts_with("cn-") { ".cn" } else { "" });
        let url = http::url("iam_endpoint", address.option(&["iam_endpoint"]).unwrap_or(&usual))?;
        let authority = address.option(&["ca_cert"]).map(|path| root.join(path));
        let client =
            network::built(network::http_client(authority, url.scheme() == "https")?.timeout(CONNECT_TIMEOUT))?;
        let (request, database) = (client.post(url), address.database.as_deref());
        let request = match &self.target {
            Target::Cluster(id) => {
                // With no user, the database's is named after the AWS identity.
                let action =
                    if address.user.is_some() { "GetClusterCredentials" } else { "GetClusterCredentialsWithIAM" };
                let form = [("Action", Some(action)), ("Version", Some("2012-12-01")), ("ClusterIdentifier", Some(id))];
                let form = form.into_iter().chain([("DbUser", address.user.as_deref()), ("DbName", database)]);
                request.form(&Vec::from_iter(form.filter_map(|(name, value)| Some((name, value?)))))
            }
            Target::Workgroup(name) => request
                .header("x-amz-target", "RedshiftServerless.GetCredentials")
                .header("content-type", "application/x-amz-json-1.1")
                .body(json!({"workgroupName": name, "dbName": database.unwrap_or("dev")}).to_string()),
        };
        let lost = |error: reqwest::Error| network::lost("AWS", &causes(&error));
        let response =
            client.execute(self.signed(request.build().map_err(lost)?, service).await?).await.map_err(lost)?;
        let (status, body) = (response.status(), response.text().await.map_err(lost)?);
        let field = |name: &str| field(&body, name);
        field("DbUser").zip(field("DbPassword")).ok_or_else(|| {
            let why = field("Message").unwrap_or_else(|| format!("HTTP {status}"));
            let problem = Problem::error(format!("AWS gives no password: {}.", why.trim_end_matches('.'))).cure(
                "Check the cluster's name, and allow redshift:GetClusterCredentials, redshift:GetClusterCredentialsWithIAM \
                 or redshift-serverless:GetCredentials.",
            );
            if status.is_server_error() || body.contains("Throttling") { problem.outage() } else { problem.outside() }
        })
    }

    async fn signed(&self, mut request: reqwest::Request, service: &str) -> Result<reqwest::Request, Problem> {
        let unsigned = |error: &dyn std::error::Error| {
            Problem::error(format!("There are no AWS credentials: {}.", causes(error)))
                .cure("Give a profile, or access_key and secret_key.")
                .outside()
        };
        let config = aws::config(&Address { user: None, ..self.address.clone() }, &self.root).await?;
        let provider = config.credentials_provider().ok_or_else(|| Problem::error("There are no AWS credentials."))?;
        let identity = provider.provide_credentials().await.map_err(|error| unsigned(&error))?.into();
        let params = v4::SigningParams::builder().identity(&identity).region(&self.region).name(service);
        let params = params.time(SystemTime::now()).settings(SigningSettings::default()).build();
        let headers = request.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let body = SignableBody::Bytes(request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default());
        let signable =
            SignableRequest::new("POST", request.url().as_str(), headers, body).map_err(|error| unsigned(&error))?;
        let signature =
            sign(signable, &params.map_err(|error| unsigned(&error))?.into()).map_err(|error| unsigned(&error))?;
        for header in signature.into_parts().0.into_parts().0 {
            request.headers_mut().insert(header.name(), header.value().parse().map_err(|error| unsigned(&error))?);
        }
        Ok(request)
    }
}

/// A field of an answer, which is XML from a cluster and JSON from a workgroup.
fn field(body: &str, name: &str) -> Option<String> {
    match serde_json::from_str::<Value>(body) {
        Ok(json) => {
            json.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str().map(Into::into)
        }
        Err(_) => {
            let (text, _) = body.split_once(&format!("<{name}>"))?.1.split_once("</")?;
            Some(quick_xml::escape::unescape(text).ok()?.into_owned())
        }
    }
}
