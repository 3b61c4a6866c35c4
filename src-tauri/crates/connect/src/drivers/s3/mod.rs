//! S3, and the stores that are like it.

pub mod client;
mod connector;

pub use connector::CONNECTOR;
use std::path::Path;
use std::time::{Duration, SystemTime};

use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_sdk_s3::Client;
use aws_sdk_s3::config::http::HttpResponse;
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_s3::primitives::DateTime;
use aws_sdk_s3::types::{CompletedMultipartUpload, CompletedPart};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use md5::{Digest, Md5};
use tokio::runtime::Runtime;
use tutti_model::files::{Entry, Found, split};
use tutti_model::{Cancel, Problem};

use crate::batch::ByteSink;
use crate::config::Address;
use crate::net::{http, network};
use crate::stores::objects::{object_name, object_prefix};
use crate::traits::{Keys, Store, Upload};

pub use client::check;

/// One request copies up to 5 GB.
const COPIED_BYTES: u64 = 1 << 30;

pub struct S3 {
    client: Client,
    keys: Option<SharedCredentialsProvider>,
    runtime: Runtime,
    cancel: Cancel,
    /// The connection's.
    name: String,
    bucket: String,
    base: String,
}

fn entry(name: &str, bytes: Option<i64>, modified: Option<DateTime>, tag: Option<String>) -> Entry {
    let (is_folder, modified) = (name.ends_with('/'), modified.and_then(|time| SystemTime::try_from(time).ok()));
    Entry {
        name: name.strip_suffix('/').unwrap_or(name).into(),
        bytes: bytes.unwrap_or(0) as u64,
        modified,
        is_folder,
        tag,
    }
}

/// A bucket with Object Lock takes no bytes without a checksum, and this is the one that every store knows.
fn content_md5(bytes: &[u8]) -> String {
    STANDARD.encode(Md5::digest(bytes))
}

fn part(index: u64, tag: Option<String>) -> CompletedPart {
    CompletedPart::builder().part_number(index as i32 + 1).set_e_tag(tag).build()
}

impl S3 {
    pub fn new(name: &str, address: &Address, root: &Path, cancel: &Cancel) -> Result<S3, Problem> {
        let (runtime, base) = (network::shared_runtime()?, address.database.clone().unwrap_or_default());
        let (client, keys) = network::unless_cancelled(&runtime, cancel, Box::pin(client::new(address, root)))?;
        Ok(S3 {
            client,
            keys,
            runtime,
            cancel: cancel.clone(),
            name: name.to_owned(),
            bucket: address.host.clone(),
            base,
        })
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T, Problem>>) -> Result<T, Problem> {
        network::unless_cancelled(&self.runtime, &self.cancel, Box::pin(work))
    }

    fn problem<E: ProvideErrorMetadata + std::error::Error + 'static>(
        &self,
        action: &str,
        path: &str,
        error: SdkError<E, HttpResponse>,
    ) -> Problem {
        let SdkError::ServiceError(refused) = &error else {
            let why = network::causes(&error);
            return match why
                .split_once("credential")
                .filter(|_| !matches!(&error, SdkError::DispatchFailure(failure) if failure.is_io()))
            {
                Some(_) => Problem::error(format!(
                    "Connection {}: It has no credentials: {}.",
                    self.name,
                    why.trim_start_matches("dispatch failure: other: ")
                ))
                .cure("Give access_key and secret_key or a profile, and check any role.")
                .outside(),
                None => network::lost(&self.name, &why),
            };
        };
        let said = [error.code(), error.message()].into_iter().flatten().collect::<Vec<_>>().join(": ");
        let (status, region) = (refused.raw().status().as_u16(), refused.raw().headers().get("x-amz-bucket-region"));
        // An error may come in the body of an answer that began well.
        let problem = http::refusal(&self.name, action, path, if status == 200 { 500 } else { status }, &said);
        match region.filter(|region| self.client.config().region().is_some_and(|own| own.as_ref() != *region)) {
            Some(region) => problem.cure(format!("Set the connection's option region to {region}.")),
            None => problem,
        }
    }

    async fn pages(&self, folder: &str, delimiter: Option<&str>) -> Result<Option<Vec<Entry>>, Problem> {
        let (prefix, mut entries) = (object_prefix(&self.base, folder), Vec::new());
        let request =
            self.client.list_objects_v2().bucket(&self.bucket).prefix(&prefix).set_delimiter(delimiter.map(Into::into));
        let mut pages = request.into_paginator().send();
        while let Some(page) = pages.try_next().await.map_err(|error| self.problem("list", folder, error))? {
            let folders = page.common_prefixes.into_iter().flatten().map(|folder| (folder.prefix, None, None, None));
            let files =
                page.contents.into_iter().flatten().map(|file| (file.key, file.size, file.last_modified, file.e_tag));
            let named = |(key, bytes, modified, tag): (Option<String>, _, _, _)| {
                Some(entry(key?.strip_prefix(&prefix)?, bytes, modified, tag))
            };
            entries.extend(folders.chain(files).filter_map(named));
            crate::traits::check_listed(entries.len())?;
        }
        Ok(crate::stores::objects::of_objects(folder, entries, delimiter.is_some()))
    }

    async fn abort(&self, key: &str, id: &str) {
        let request = self.client.abort_multipart_upload().bucket(&self.bucket).key(key).upload_id(id);
        drop(tokio::time::timeout(Duration::from_secs(5), request.send()).await);
    }

    /// Parts are billed until their upload is completed or aborted, so those of a killed one are aborted first.
    fn in_parts(
        &self,
        path: &str,
        send: impl AsyncFnOnce(&str, &str) -> Result<Vec<CompletedPart>, Problem>,
    ) -> Result<(), Problem> {
        let (key, failed) = (&object_name(&self.base, path), "write");
        let id = self.wait(async {
            let earlier = self.client.list_multipart_uploads().bucket(&self.bucket).prefix(key).send().await;
            for upload in earlier.iter().flat_map(|listed| listed.uploads()).filter(|upload| upload.key() == Some(key))
            {
                self.abort(key, upload.upload_id().unwrap_or_default()).await;
            }
            let begun = self.client.create_multipart_upload().bucket(&self.bucket).key(key).send().await;
            Ok(begun.map_err(|error| self.problem(failed, path, error))?.upload_id.unwrap_or_default())
        })?;
        let outcome = self.wait(async {
            let parts = CompletedMultipartUpload::builder().set_parts(Some(send(key, &id).await?)).build();
            let request = self.client.complete_multipart_upload().bucket(&self.bucket).key(key).upload_id(&id);
            request.multipart_upload(parts).send().await.map(drop).map_err(|error| self.problem(failed, path, error))
        });
        outcome.inspect_err(|_| self.runtime.block_on(self.abort(key, &id)))
    }
}

impl Store for S3 {
    fn list(&self, folder: &str) -> Result<Option<Vec<Entry>>, Problem> {
        self.wait(self.pages(folder, Some("/")))
    }

    fn walk(&self, folder: &str) -> Result<Option<Vec<Entry>>, Problem> {
        self.wait(self.pages(folder, None))
    }

    fn stat(&self, path: &str) -> Result<Option<Entry>, Problem> {
        self.wait(async {
            match self.client.head_object().bucket(&self.bucket).key(object_name(&self.base, path)).send().await {
                Ok(head) => Ok(Some(entry(split(path).1, head.content_length, head.last_modified, head.e_tag))),
                Err(error) if error.as_service_error().is_some_and(|error| error.is_not_found()) => Ok(None),
                Err(error) => Err(self.problem("read", path, error)),
            }
        })
    }

    fn get(&self, Found { path, entry }: &Found, sink: ByteSink) -> Result<(), Problem> {
        self.wait(async {
            let request = self
                .client
                .get_object()
                .bucket(&self.bucket)
                .key(object_name(&self.base, path))
                .set_if_match(entry.tag.clone());
            let mut body = request.send().await.map_err(|error| self.problem("read", path, error))?.body;
            while let Some(piece) =
                body.try_next().await.map_err(|error| network::lost(&self.name, &network::causes(&error)))?
            {
                sink(&piece)?;
            }
            Ok(())
        })
    }

    /// A store takes a single request only with all the bytes that it announces.
    fn put(&self, upload: &Upload, path: &str) -> Result<(), Problem> {
        if !upload.has_parts() {
            let sent = upload.in_parts(async |_, whole| {
                let request = self.client.put_object().bucket(&self.bucket).key(object_name(&self.base, path));
                request
                    .content_md5(content_md5(&whole))
                    .body(whole.into())
                    .customize()
                    .disable_payload_signing()
                    .send()
                    .await
                    .map_err(|error| self.problem("write", path, error))
            });
            return self.wait(sent).map(drop);
        }
        self.in_parts(path, async |key, id| {
            let sent = upload.in_parts(async |index, piece| {
                let request =
                    self.client.upload_part().bucket(&self.bucket).key(key).upload_id(id).part_number(index as i32 + 1);
                let answer = request
                    .content_md5(content_md5(&piece))
                    .body(piece.into())
                    .customize()
                    .disable_payload_signing()
                    .send()
                    .await;
                Ok(part(index, answer.map_err(|error| self.problem("write", path, error))?.e_tag))
            });
            sent.await
        })?;
        upload.check_size(self.stat(path)?.map(|entry| entry.bytes))
    }

    fn rename(&self, Found { path, entry }: &Found, to: &str) -> Result<(), Problem> {
        let source = format!("{}/{}", self.bucket, http::encoded(&object_name(&self.base, path))?);
        if entry.bytes <= COPIED_BYTES {
            let request =
                self.client.copy_object().bucket(&self.bucket).key(object_name(&self.base, to)).copy_source(source);
            self.wait(async { request.send().await.map_err(|error| self.problem("move", path, error)) })?;
            return self.remove(path);
        }
        self.in_parts(to, async |key, id| {
            let mut parts = Vec::new();
            for index in 0..entry.bytes.div_ceil(COPIED_BYTES) {
                let range =
                    format!("bytes={}-{}", index * COPIED_BYTES, entry.bytes.min((index + 1) * COPIED_BYTES) - 1);
                let request = self
                    .client
                    .upload_part_copy()
                    .bucket(&self.bucket)
                    .key(key)
                    .upload_id(id)
                    .part_number(index as i32 + 1);
                let answer = request.copy_source(&source).copy_source_range(range).send().await;
                parts.push(part(
                    index,
                    answer
                        .map_err(|error| self.problem("move", path, error))?
                        .copy_part_result
                        .and_then(|done| done.e_tag),
                ));
            }
            Ok(parts)
        })?;
        self.remove(path)
    }

    fn remove(&self, path: &str) -> Result<(), Problem> {
        let request = self.client.delete_object().bucket(&self.bucket).key(object_name(&self.base, path));
        self.wait(async { request.send().await.map(drop).map_err(|error| self.problem("remove", path, error)) })
    }

    fn url(&self, path: &str) -> Option<String> {
        Some(format!("s3://{}/{}", self.bucket, object_name(&self.base, path)))
    }

    fn keys(&self) -> Result<Option<Keys>, Problem> {
        let Some(provider) = &self.keys else { return Ok(None) };
        Ok(self.wait(async { Ok(provider.provide_credentials().await.ok()) })?.map(|keys| Keys::Aws {
            id: keys.access_key_id().into(),
            secret: keys.secret_access_key().into(),
            token: keys.session_token().map(str::to_owned),
        }))
    }

    fn has_objects(&self) -> bool {
        true
    }
}
