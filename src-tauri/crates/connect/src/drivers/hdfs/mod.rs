//! Hadoop's file system, through WebHDFS.

mod connector;

pub use connector::CONNECTOR;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use reqwest::{Body, Method, RequestBuilder, Response, StatusCode, Url, header};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tutti_model::files::{Entry, Found, join, split};
use tutti_model::{Cancel, Problem};

use crate::batch::ByteSink;
use crate::config::Address;
use crate::disk::draft_name;
use crate::net::http::{self, HttpSession, PATIENCE};
use crate::net::network;
use crate::traits::{Store, Upload};

const PIECE_BYTES: u64 = 1 << 20;

pub fn check(address: &Address) -> Result<(), Problem> {
    if matches!(address.port, Some(8020)) {
        return Err(
            Problem::error("Port 8020 is for Hadoop's own protocol.").cure("Give the port of WebHDFS, usually 9870.")
        );
    }
    address.check_options(&["secure", "ca_cert", "token"])
}

pub struct Hdfs {
    http: HttpSession,
    server: Url,
    base: String,
    /// A user's name, or a delegation token.
    login: Option<(&'static str, String)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    path_suffix: String,
    length: u64,
    modification_time: u64,
    #[serde(rename = "type")]
    kind: String,
}

impl Status {
    fn entry(self) -> Entry {
        let modified = UNIX_EPOCH.checked_add(Duration::from_millis(self.modification_time));
        Entry { name: self.path_suffix, bytes: self.length, modified, is_folder: self.kind == "DIRECTORY", tag: None }
    }
}

type Query<'a> = &'a [(&'a str, &'a str)];

impl Hdfs {
    pub fn new(name: &str, address: &Address, root: &Path, cancel: &Cancel) -> Result<Hdfs, Problem> {
        let looks_secure =
            address.scheme == "swebhdfs" || address.option(&["ca_cert"]).is_some() || address.port == Some(9871);
        let is_secure = address.flag(&["secure"]).unwrap_or(looks_secure);
        let (scheme, port) = if is_secure { ("https", 9871) } else { ("http", 9870) };
        let token = address.option(&["token"]).map(|token| ("delegation", token.to_owned()));
        Ok(Hdfs {
            http: HttpSession::new(name, address, root, cancel)?,
            server: http::url("host", &format!("{scheme}://{}:{}", address.host, address.port.unwrap_or(port)))?,
            base: address.database.clone().unwrap_or_default(),
            login: token.or(address.user.clone().map(|user| ("user.name", user))),
        })
    }

    fn full(&self, path: &str) -> String {
        format!(
            "/{}",
            crate::stores::objects::object_name(if path.starts_with('/') { "" } else { &self.base }, path)
                .trim_end_matches('/')
        )
    }

    /// `None` for a path that is not there. Bytes travel to or from the data node that the name node points to.
    async fn call(
        &self,
        method: Method,
        action: &str,
        path: &str,
        query: Query<'_>,
        upload: Option<&Upload<'_>>,
    ) -> Result<Option<Response>, Problem> {
        let mut url = self.server.clone();
        url.set_path(&format!("/webhdfs/v1{}", http::encoded(&self.full(path))?));
        url.query_pairs_mut().extend_pairs(query).extend_pairs(&self.login);
        let send = async |url: Url, upload: Option<&Upload<'_>>| {
            let client = if upload.is_some() { &self.http.uploader } else { &self.http.client };
            let request = client.request(method.clone(), url).header(header::CONTENT_TYPE, "application/octet-stream");
            match upload {
                Some(upload) => self.stream(request, upload).await,
                None => request.body("").send().await.map_err(|error| self.http.lost(error)),
            }
        };
        let mut response = send(url, None).await?;
        if response.status() == StatusCode::TEMPORARY_REDIRECT {
            let location = response.headers().get(header::LOCATION).and_then(|value| value.to_str().ok());
            let location = location.and_then(|location| self.server.join(location).ok());
            let location = location.filter(|location| location.scheme() == "https" || self.server.scheme() == "http");
            response =
                send(location.ok_or_else(|| self.http.garbled("it points to no data node that is as secure"))?, upload)
                    .await?;
        }
        let status = response.status();
        if status.is_success() {
            return Ok(Some(response));
        }
        let answer: Value = serde_json::from_str(&self.http.text(response).await?).unwrap_or_default();
        let said = |key: &str| answer["RemoteException"][key].as_str();
        if said("exception") == Some("FileNotFoundException") {
            return Ok(None);
        }
        let message = said("message").or(status.canonical_reason()).unwrap_or_default();
        let problem = self.http.refusal(action, path, status.as_u16(), message);
        Err(match status {
            StatusCode::UNAUTHORIZED => {
                problem.cure("Give a user, or with Kerberos a delegation token as the option token.")
            }
            _ => problem,
        })
    }

    /// Sends a file in one request, however large it is: an erasure-coded folder refuses `APPEND`.
    async fn stream(&self, request: RequestBuilder, upload: &Upload<'_>) -> Result<Response, Problem> {
        let (sender, mut pieces) = tokio::sync::mpsc::channel::<std::io::Result<bytes::Bytes>>(2);
        let body = Body::wrap_stream(futures_util::stream::poll_fn(move |context| pieces.poll_recv(context)));
        let silent = || network::lost(&self.http.name, "it takes no more bytes");
        let feed = async move {
            for piece in upload.pieces(PIECE_BYTES) {
                // A send fails only if the request has, and then its answer says why.
                if tokio::time::timeout(PATIENCE, sender.send(Ok(piece?))).await.map_err(|_| silent())?.is_err() {
                    break;
                }
            }
            drop(sender);
            tokio::time::sleep(PATIENCE).await;
            Err(silent())
        };
        tokio::select! {
            answer = request.header(header::CONTENT_LENGTH, upload.bytes).body(body).send() => {
                answer.map_err(|error| self.http.lost(error))
            }
            failure = feed => failure,
        }
    }

    fn ask<T: DeserializeOwned>(
        &self,
        method: Method,
        action: &str,
        path: &str,
        query: Query,
        pointer: &str,
    ) -> Result<Option<T>, Problem> {
        self.http.wait(async {
            let Some(response) = self.call(method, action, path, query, None).await? else { return Ok(None) };
            let answer = serde_json::from_str::<Value>(&self.http.text(response).await?);
            let part = answer.and_then(|mut answer| {
                serde_json::from_value(answer.pointer_mut(pointer).map(Value::take).unwrap_or_default())
            });
            part.map(Some).map_err(|error| self.http.garbled(error))
        })
    }

    fn missing(&self, action: &str, path: &str) -> Problem {
        self.http.refusal(action, path, 404, "it is not there")
    }

    /// False if the file is gone, or the name is taken. A name node that has overwritten answers with no body.
    fn renames(&self, from: &str, to: &str, overwrites: bool) -> Result<bool, Problem> {
        let query = [("op", "RENAME"), ("destination", &self.full(to)), ("renameoptions", "OVERWRITE")];
        self.http.wait(async {
            let query = if overwrites { &query[..] } else { &query[..2] };
            let Some(response) = self.call(Method::PUT, "move", from, query, None).await? else { return Ok(false) };
            let answer = self.http.text(response).await?;
            let is_true = || serde_json::from_str::<Value>(&answer).map(|answer| answer["boolean"] == true);
            if overwrites && answer.is_empty() { Ok(true) } else { is_true().map_err(|error| self.http.garbled(error)) }
        })
    }

    fn write(&self, upload: &Upload, draft: &str, path: &str) -> Result<(), Problem> {
        let create = self.call(Method::PUT, "write", draft, &[("op", "CREATE"), ("overwrite", "true")], Some(upload));
        self.http.wait(create)?.ok_or_else(|| self.missing("write", draft))?;
        upload.check_size(self.stat(draft)?.map(|entry| entry.bytes))?;
        let refused = |why: &str| self.http.refusal("replace", path, 409, why);
        // HttpFS would move the file into it.
        if self.stat(path)?.is_some_and(|entry| entry.is_folder) {
            return Err(refused("it is a folder"));
        }
        if self.renames(draft, path, true)? {
            return Ok(());
        }
        // HttpFS cannot overwrite, so there the old file steps aside until the new one has its name.
        let old = join(split(path).0, &draft_name(&format!("{}.old", split(path).1)));
        self.remove(&old)?;
        let is_aside = self.renames(path, &old, false)?;
        match self.renames(draft, path, false) {
            Ok(true) => self.remove(&old),
            outcome => {
                drop(is_aside.then(|| self.renames(&old, path, false)));
                outcome.and(Err(refused("the new file cannot be given that name")))
            }
        }
    }
}

impl Store for Hdfs {
    fn list(&self, folder: &str) -> Result<Option<Vec<Entry>>, Problem> {
        let listed =
            self.ask::<Vec<Status>>(Method::GET, "list", folder, &[("op", "LISTSTATUS")], "/FileStatuses/FileStatus")?;
        crate::traits::check_listed(listed.as_ref().map_or(0, Vec::len))?;
        // A file is listed as itself, with no name.
        let listed = listed.filter(|listed| listed.iter().all(|status| !status.path_suffix.is_empty()));
        Ok(listed.map(|listed| listed.into_iter().map(Status::entry).collect()))
    }

    fn stat(&self, path: &str) -> Result<Option<Entry>, Problem> {
        let status = self.ask::<Status>(Method::GET, "read", path, &[("op", "GETFILESTATUS")], "/FileStatus")?;
        Ok(status.map(|status| Entry { name: split(path).1.into(), ..status.entry() }))
    }

    fn get(&self, Found { path, .. }: &Found, sink: ByteSink) -> Result<(), Problem> {
        self.http.wait(async {
            let response = self.call(Method::GET, "read", path, &[("op", "OPEN")], None).await?;
            self.http.pour(response.ok_or_else(|| self.missing("read", path))?, sink).await
        })
    }

    fn put(&self, upload: &Upload, path: &str) -> Result<(), Problem> {
        let draft = join(split(path).0, &draft_name(split(path).1));
        self.write(upload, &draft, path).inspect_err(|problem| drop((!problem.is_outage).then(|| self.remove(&draft))))
    }

    fn rename(&self, file: &Found, to: &str) -> Result<(), Problem> {
        self.ask::<bool>(Method::PUT, "create the folder", split(to).0, &[("op", "MKDIRS")], "/boolean")?;
        let refused = || self.http.refusal("move", &file.path, 409, "it is gone, or its new name is taken");
        self.renames(&file.path, to, false)?.then_some(()).ok_or_else(refused)
    }

    fn remove(&self, path: &str) -> Result<(), Problem> {
        self.ask::<bool>(Method::DELETE, "remove", path, &[("op", "DELETE")], "/boolean").map(drop)
    }
}
