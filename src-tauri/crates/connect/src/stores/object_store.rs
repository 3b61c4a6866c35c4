//! A store that the library `object_store` speaks to: Azure's or Google's.

use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use http::{Method, Request};
use object_store::client::{HttpRequest, HttpRequestBody, HttpService};
use object_store::multipart::MultipartStore;
use object_store::path::Path;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tutti_model::files::{Entry, Found, split};
use tutti_model::{Problem, names};

use super::object_transport::{AsStored, AwaitsCopy, Failure};
use super::objects::{object_name, object_prefix, of_objects};
use crate::batch::ByteSink;
use crate::net::http::{HttpSession, encoded};
use crate::net::network;
use crate::traits::{Keys, Store, Upload, check_listed};

pub use super::object_transport::Transport;

/// A whole transfer is tried again instead, as for every store.
pub fn no_retries() -> RetryConfig {
    RetryConfig { max_retries: 0, ..RetryConfig::default() }
}

/// What Tutti sends by itself. The library's listing drops the objects that stand for folders, and fails whole at a
/// name such as `a//b`. It deletes on Azure in batches, which hide why one was refused.
pub trait Bucket: Send + Sync {
    type Client: ObjectStore + MultipartStore;
    /// The query that asks for a listing, and the key in it that continues one.
    const LISTING: &str;
    const MARKER: &str;

    fn client(&self) -> &Self::Client;

    fn page(xml: &str) -> Result<Page, quick_xml::DeError>;

    fn sign(&self, request: &mut HttpRequest) -> impl Future<Output = object_store::Result<()>>;
}

pub struct Page {
    /// Under their whole names.
    pub entries: Vec<Entry>,
    /// Empty on the last one.
    pub marker: String,
}

pub struct Objects<B> {
    pub bucket: B,
    pub url: String,
    pub is_anonymous: bool,
    pub http: HttpSession,
    /// The folder that paths start at.
    pub base: String,
    /// Where a warehouse finds the top folder, and the signature that lets it in.
    pub warehouse_url: Option<String>,
    pub signature: Option<String>,
}

fn entry(name: &str, object: &ObjectMeta) -> Entry {
    let tag = object.e_tag.as_ref().map(|tag| tag.trim_matches('"').to_owned());
    Entry {
        name: name.to_owned(),
        bytes: object.size,
        modified: Some(object.last_modified.into()),
        is_folder: false,
        tag,
    }
}

/// A missing container or bucket is not the same: that is a mistake in the connection.
fn is_missing(error: &object_store::Error) -> bool {
    match Failure::of(error) {
        Some(Failure::Refused { status, code, .. }) => {
            *status == 404 && matches!(code.as_str(), "BlobNotFound" | "NoSuchKey" | "")
        }
        Some(_) => false,
        None => matches!(error, object_store::Error::NotFound { .. }),
    }
}

impl<B: Bucket> Objects<B> {
    fn location(&self, path: &str) -> Result<Path, Problem> {
        Path::parse(object_name(&self.base, path)).map_err(|_| {
            Problem::error(format!("The path {} has ., .., // or a control character in it.", names::show(path)))
                .cure("Write the path without them.")
                .outside()
        })
    }

    fn problem(&self, action: &str, path: &str, error: object_store::Error) -> Problem {
        match Failure::of(&error) {
            Some(Failure::Lost(why)) => network::lost(&self.http.name, why),
            Some(refusal @ Failure::Refused { status, .. }) => {
                self.http.refusal(action, path, *status, &refusal.to_string())
            }
            Some(Failure::SignIn { status, message }) => self.http.refusal("sign in to reach", path, *status, message),
            Some(none @ Failure::NoCredentials) => Problem::error(format!("Connection {}: {none}", self.http.name))
                .cure("Give it a key_file or a token, or sign in with gcloud auth application-default login.")
                .outside(),
            None => self.http.garbled(error),
        }
    }

    async fn head(&self, path: &str) -> Result<Option<ObjectMeta>, Problem> {
        match self.bucket.client().head(&self.location(path)?).await {
            Err(error) if is_missing(&error) => Ok(None),
            found => found.map(Some).map_err(|error| self.problem("read", path, error)),
        }
    }

    /// `rest` follows the bucket's URL.
    async fn send(&self, method: Method, rest: &str) -> object_store::Result<Bytes> {
        let failed = |source| object_store::Error::Generic { store: "bucket", source };
        let request =
            Request::builder().method(method).uri(format!("{}{rest}", self.url)).body(HttpRequestBody::empty());
        let mut request = request.map_err(|error| failed(error.into()))?;
        if !self.is_anonymous {
            self.bucket.sign(&mut request).await?;
        }
        let answered = async { Transport(self.http.client.clone()).call(request).await?.into_body().bytes().await };
        answered.await.map_err(|error| failed(error.into()))
    }

    async fn entries(&self, folder: &str, is_recursive: bool) -> Result<Option<Vec<Entry>>, Problem> {
        let (prefix, mut marker, mut entries) = (object_prefix(&self.base, folder), String::new(), Vec::new());
        loop {
            let mut query = format!("?{}", B::LISTING);
            for (key, value) in
                [("prefix", &*prefix), (B::MARKER, &marker), ("delimiter", if is_recursive { "" } else { "/" })]
            {
                if !value.is_empty() {
                    query += &format!("&{key}={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
                }
            }
            let xml = self.send(Method::GET, &query).await.map_err(|error| self.problem("list", folder, error))?;
            let page = B::page(String::from_utf8_lossy(&xml).trim_start_matches('\u{feff}'))
                .map_err(|error| self.http.garbled(error))?;
            entries.extend(page.entries.into_iter().filter_map(|entry| {
                let name = entry.name.strip_prefix(&prefix)?;
                let is_folder = entry.is_folder || name.ends_with('/');
                Some(Entry { name: name.strip_suffix('/').unwrap_or(name).to_owned(), is_folder, ..entry })
            }));
            check_listed(entries.len())?;
            if page.marker.is_empty() {
                return Ok(of_objects(folder, entries, !is_recursive));
            }
            marker = page.marker;
        }
    }

    /// Parts show nowhere until they are put together.
    async fn put_parts(&self, upload: &Upload<'_>, path: &str) -> Result<(), Problem> {
        let (location, unwritten) = (self.location(path)?, |error| self.problem("write", path, error));
        let id = self.bucket.client().create_multipart(&location).await.map_err(unwritten)?;
        let send = async |index, piece: Bytes| {
            self.bucket.client().put_part(&location, &id, index as usize, piece.into()).await.map_err(unwritten)
        };
        let parts = upload.in_parts(send).await;
        if parts.is_err() {
            drop(self.bucket.client().abort_multipart(&location, &id).await);
        }
        self.bucket.client().complete_multipart(&location, &id, parts?).await.map_err(unwritten)?;
        upload.check_size(self.head(path).await?.map(|object| object.size))
    }

    /// Azure may answer before the copy is made.
    async fn copy(&self, from: &str, to: &str) -> Result<(), Problem> {
        let (target, unmoved) = (self.location(to)?, |error| self.problem("move", from, error));
        self.bucket.client().copy_if_not_exists(&self.location(from)?, &target).await.map_err(unmoved)?;
        loop {
            let mut options = GetOptions { head: true, ..GetOptions::default() };
            options.extensions.insert(AwaitsCopy);
            match self.bucket.client().get_opts(&target, options).await {
                Err(error) if matches!(Failure::of(&error), Some(Failure::Refused { status: 202, .. })) => {
                    tokio::time::sleep(Duration::from_millis(250)).await;
                }
                outcome => return outcome.map(drop).map_err(unmoved),
            }
        }
    }
}

impl<B: Bucket> Store for Objects<B> {
    fn list(&self, folder: &str) -> Result<Option<Vec<Entry>>, Problem> {
        self.http.wait(self.entries(folder, false))
    }

    fn walk(&self, folder: &str) -> Result<Option<Vec<Entry>>, Problem> {
        self.http.wait(self.entries(folder, true))
    }

    fn stat(&self, path: &str) -> Result<Option<Entry>, Problem> {
        // The library would take a folder's path for that of an object.
        if object_name(&self.base, path).ends_with('/') || object_name(&self.base, path).is_empty() {
            return Ok(None);
        }
        Ok(self.http.wait(self.head(path))?.map(|object| entry(split(path).1, &object)))
    }

    fn get(&self, Found { path, entry }: &Found, sink: ByteSink) -> Result<(), Problem> {
        let mut options =
            GetOptions { if_match: entry.tag.as_ref().map(|tag| format!("\"{tag}\"")), ..GetOptions::default() };
        options.extensions.insert(AsStored);
        let unread = |error| self.problem("read", path, error);
        self.http.wait(async {
            let mut pieces =
                self.bucket.client().get_opts(&self.location(path)?, options).await.map_err(unread)?.into_stream();
            while let Some(piece) = pieces.try_next().await.map_err(unread)? {
                sink(&piece)?;
            }
            Ok(())
        })
    }

    fn put(&self, upload: &Upload, path: &str) -> Result<(), Problem> {
        if upload.has_parts() {
            return self.http.wait(self.put_parts(upload, path));
        }
        let (location, unwritten) = (self.location(path)?, |error| self.problem("write", path, error));
        let send = async |_, whole: Bytes| self.bucket.client().put(&location, whole.into()).await.map_err(unwritten);
        self.http.wait(upload.in_parts(send)).map(drop)
    }

    fn rename(&self, file: &Found, to: &str) -> Result<(), Problem> {
        self.http.wait(self.copy(&file.path, to))?;
        self.remove(&file.path)
    }

    fn remove(&self, path: &str) -> Result<(), Problem> {
        self.http.wait(async {
            match self.send(Method::DELETE, &format!("/{}", encoded(&object_name(&self.base, path))?)).await {
                Err(error) if !is_missing(&error) => Err(self.problem("remove", path, error)),
                _ => Ok(()),
            }
        })
    }

    fn url(&self, path: &str) -> Option<String> {
        Some(format!("{}/{}", self.warehouse_url.as_ref()?, object_name(&self.base, path)))
    }

    fn keys(&self) -> Result<Option<Keys>, Problem> {
        Ok(self.signature.clone().map(Keys::Signature))
    }

    fn has_objects(&self) -> bool {
        true
    }
}
