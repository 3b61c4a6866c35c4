//! A Spark Connect session. All the connections of one run share it, and its id follows from the run's token, so that
//! the next run can stop what a dead one has left in it.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Runtime;
use tonic::codec::{ProstCodec, Streaming};
use tonic::codegen::http::uri::PathAndQuery;
use tonic::metadata::{AsciiMetadataKey, MetadataMap};
use tonic::transport::{Certificate, Channel, ClientTlsConfig};
use tonic::{Code, Request, Status};
use tutti_model::{Cancel, Problem, TableName};
use tutti_sql::dialect::spark::SETTINGS;

use super::wire::{self, ExecuteResponse, Plan};
use crate::config::Address;
use crate::net::network::{self, CONNECT_TIMEOUT, causes};

/// The server ends each stream after two minutes, and the client attaches again.
const SILENCE: Duration = Duration::from_secs(180);
const REATTACHMENTS: u32 = 5;
const INTERRUPT_ALL: i32 = 1;
const INTERRUPT_ONE: i32 = 3;

static OPEN: LazyLock<Mutex<HashMap<String, Weak<Session>>>> = LazyLock::new(Mutex::default);

pub struct Session {
    pub runtime: Runtime,
    service: Service,
    pub id: String,
    /// The server's own id for it, by which a session that has been replaced is noticed.
    observed: String,
    /// The schemas in which it has made work tables, each as a table without a name.
    pub used_schemas: Mutex<BTreeSet<TableName>>,
}

#[derive(Clone)]
struct Service {
    channel: Channel,
    user: Option<wire::Text>,
    headers: MetadataMap,
}

/// The token, and the options that start with `x-`, by which Databricks chooses a cluster.
fn headers(address: &Address) -> Result<MetadataMap, Problem> {
    let token = address.option(&["token"]).map(|token| ("authorization", format!("Bearer {token}")));
    let own = address.options.iter().filter(|(key, _)| key.starts_with("x-"));
    let mut headers = MetadataMap::new();
    for (key, value) in token.into_iter().chain(own.map(|(key, value)| (key.as_str(), value.clone()))) {
        let unfit = || Problem::error(format!("The header {key} has a character that no header has.")).outside();
        headers.insert(key.parse::<AsciiMetadataKey>().map_err(|_| unfit())?, value.parse().map_err(|_| unfit())?);
    }
    Ok(headers)
}

pub fn check(address: &Address) -> Result<(), Problem> {
    let own =
        ["token", "use_ssl", "user_id", "user_agent", "ca_cert", "catalog", "schema", "allow_non_atomic", "models"];
    let sent = address.options.keys().map(String::as_str).filter(|key| key.starts_with("x-"));
    address.check_options(&Vec::from_iter(own.into_iter().chain(sent)))?;
    let is_local = crate::config::is_loopback(&address.host);
    match address.option(&["token"]) {
        _ if address.through.is_some() => {
            Err(Problem::error("Spark cannot be reached through a tunnel.").cure("Forward its port with ssh -L."))
        }
        Some(_) if !is_local && address.flag(&["use_ssl"]) == Some(false) => {
            Err(Problem::error("The token would cross the network in the clear.").cure("Remove use_ssl=false."))
        }
        _ => Ok(()),
    }
}

/// The session of the work with this token.
pub fn id_of(token: &str) -> String {
    network::uuid(ring::digest::digest(&ring::digest::SHA256, token.as_bytes()).as_ref())
}

/// Spark's error without its Java: the cause of the last failure, and no plan or stack.
fn problem(status: Status) -> Problem {
    let said = status.message();
    if matches!(status.code(), Code::Unauthenticated | Code::PermissionDenied) {
        return Problem::error(format!("Spark refuses the sign-in: {said}.")).cure("Check the option token.").outside();
    } else if is_transport(&status) {
        return network::lost("Spark", &std::error::Error::source(&status).map_or(said.to_owned(), causes));
    } else if status.code() == Code::Unimplemented {
        return Problem::error("What answers there is not Spark Connect 4.")
            .cure("Check the port, usually 15002.")
            .outside();
    }
    let cause = said
        .rsplit_once("most recent failure: ")
        .and_then(|(_, task)| task.split_once("): "))
        .map_or(said, |(_, cause)| cause);
    let cause =
        cause.split_once("Exception: ").filter(|(class, _)| !class.contains(' ')).map_or(cause, |(_, rest)| rest);
    let end = ["\n\tat ", "\nJVM stacktrace", "\n== ", "\nSearch path", " SQLSTATE: ", ";\n"]
        .iter()
        .filter_map(|mark| cause.find(mark))
        .min();
    let cause =
        cause[..end.unwrap_or(cause.len())].trim_start_matches("requirement failed: ").trim().trim_end_matches('.');
    let problem = Problem::error(format!("{}.", &cause[..cause.floor_char_boundary(2_000)]));
    match said.starts_with("[INVALID_HANDLE") {
        true => problem.about("The Spark session was lost").cure("Check the server, and run again.").outage(),
        false => problem,
    }
}

fn is_transport(status: &Status) -> bool {
    status.code() == Code::Unavailable || std::error::Error::source(status).is_some()
}

impl Service {
    async fn new(address: &Address, root: &Path) -> Result<Service, Problem> {
        let (token, authority) = (address.option(&["token"]), address.option(&["ca_cert"]));
        let is_secure = address.flag(&["use_ssl"]).unwrap_or(token.is_some() || authority.is_some());
        let place = format!("{}:{}", address.host, address.port.unwrap_or(15002));
        let unreachable = |error: &dyn std::error::Error| {
            let problem = Problem::error(format!("Cannot connect to Spark at {place}: {}.", causes(error)));
            match problem.cause.contains("certificate") {
                true => problem.cure("Give its authority's certificate with the option ca_cert.").outside(),
                false => problem
                    .cure("Check the host, the port and use_ssl, and that its Connect server is running.")
                    .outage(),
            }
        };
        let endpoint = Channel::from_shared(format!("{}://{place}", if is_secure { "https" } else { "http" }));
        let mut endpoint = endpoint
            .map_err(|error| unreachable(&error))?
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_keepalive(Some(network::KEEPALIVE));
        if is_secure {
            let own = authority
                .map(|path| network::authorities(&root.join(path)))
                .transpose()?
                .map(|(pem, _)| Certificate::from_pem(pem));
            endpoint = endpoint
                .tls_config(ClientTlsConfig::new().with_native_roots().ca_certificates(own))
                .map_err(|error| unreachable(&error))?;
        }
        if let Some(agent) = address.option(&["user_agent"]) {
            endpoint = endpoint.user_agent(agent).map_err(|error| unreachable(&error))?;
        }
        Ok(Service {
            headers: headers(address)?,
            user: wire::text(address.option(&["user_id"]).or(address.user.as_deref()).unwrap_or("tutti")),
            channel: endpoint
                .initial_stream_window_size(8 << 20)
                .initial_connection_window_size(64 << 20)
                .connect()
                .await
                .map_err(|error| unreachable(&error))?,
        })
    }

    /// Every method is called as one that streams, for a single answer is a stream of one.
    async fn open<Q: prost::Message + 'static, A: prost::Message + Default + 'static>(
        &self,
        method: &str,
        message: Q,
    ) -> Result<Streaming<A>, Status> {
        let (mut client, mut request) =
            (tonic::client::Grpc::new(self.channel.clone()).max_decoding_message_size(1 << 30), Request::new(message));
        *request.metadata_mut() = self.headers.clone();
        let path = PathAndQuery::try_from(format!("/spark.connect.SparkConnectService/{method}"))
            .map_err(|error| Status::internal(error.to_string()))?;
        client.ready().await.map_err(|error| Status::unavailable(causes(&error)))?;
        Ok(client.server_streaming(request, path, ProstCodec::default()).await?.into_inner())
    }

    async fn call<Q: prost::Message + 'static, A: prost::Message + Default + 'static>(
        &self,
        method: &str,
        message: Q,
    ) -> Result<A, Problem> {
        let answer = async { self.open(method, message).await?.message().await };
        let answer =
            tokio::time::timeout(SILENCE, answer).await.map_err(|_| network::lost("Spark", "it does not answer"))?;
        Ok(answer.map_err(problem)?.unwrap_or_default())
    }
}

impl Session {
    pub fn open(address: &Address, root: &Path, token: &str, cancel: &Cancel) -> Result<Arc<Session>, Problem> {
        // One Databricks host has many clusters.
        let compute = address.option(&["x-databricks-cluster-id", "x-databricks-session-id"]);
        let (key, id) = (format!("{token} {} {:?} {compute:?}", address.host, address.port), id_of(token));
        if let Some(open) = OPEN.lock().get(&key).and_then(Weak::upgrade) {
            return Ok(open);
        }
        let runtime = network::shared_runtime()?;
        let (service, configured) = network::unless_cancelled(&runtime, cancel, async {
            let service = Service::new(address, root).await?;
            let pairs = SETTINGS.map(|(key, value)| wire::Setting { key: key.into(), value: value.into() }).into();
            let operation = Some(wire::ConfigOperation { set: Some(wire::Settings { pairs }) });
            let request = wire::ConfigRequest { session: id.clone(), user: service.user.clone(), operation };
            service.call::<_, wire::ConfigResponse>("Config", request).await.map(|configured| (service, configured))
        })?;
        let mut open = OPEN.lock();
        open.retain(|_, session| session.strong_count() > 0);
        // Another thread may have been quicker.
        Ok(open.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let session = Arc::new(Session {
                runtime,
                service,
                id,
                observed: configured.server_session,
                used_schemas: Mutex::default(),
            });
            (open.insert(key, Arc::downgrade(&session)), session).1
        }))
    }

    /// Runs a plan to its end, or until `take` says that it has had enough.
    pub fn execute(
        &self,
        plan: Plan,
        cancel: &Cancel,
        take: &mut dyn FnMut(ExecuteResponse) -> Result<bool, Problem>,
    ) -> Result<(), Problem> {
        let (operation, user) = (network::uuid(&network::random::<16>()?), self.service.user.clone());
        let request = wire::ExecuteRequest {
            session: self.id.clone(),
            user: user.clone(),
            plan: Some(plan),
            client: format!("Tutti {}", env!("CARGO_PKG_VERSION")),
            options: vec![wire::RequestOption { reattachable: Some(wire::Flag { value: true }) }],
            operation: operation.clone(),
            observed_session: Some(self.observed.clone()).filter(|id| !id.is_empty()),
        };
        let mut following =
            Following { session: self, operation: &operation, unsent: Some(request), stream: None, last: None };
        let outcome = (|| loop {
            cancel.check()?;
            let stop = async || drop(self.interrupt(&self.id, Some(&operation)).await);
            let response = self.runtime.block_on(network::with_cancel(cancel, following.next(), stop))?;
            if response.complete.is_some() || !take(response)? {
                return Ok(());
            }
        })();
        // This also stops it, if it is still running.
        let (service, release) = (
            self.service.clone(),
            wire::ReleaseRequest {
                session: self.id.clone(),
                user,
                operation: operation.clone(),
                all: Some(wire::Empty {}),
            },
        );
        let releasing =
            self.runtime.spawn(async move { service.call::<_, wire::Empty>("ReleaseExecute", release).await });
        if outcome.is_err() {
            drop(self.runtime.block_on(async { tokio::time::timeout(Duration::from_secs(5), releasing).await }));
        }
        outcome
    }

    /// Gives the operations that were still running.
    async fn interrupt(&self, session: &str, operation: Option<&str>) -> Result<Vec<String>, Problem> {
        let (kind, operation) =
            (if operation.is_some() { INTERRUPT_ONE } else { INTERRUPT_ALL }, operation.map(str::to_owned));
        let request =
            wire::InterruptRequest { session: session.into(), user: self.service.user.clone(), kind, operation };
        Ok(self.service.call::<_, wire::InterruptResponse>("Interrupt", request).await?.operations)
    }

    /// Stops all that a session runs, and waits until it has stopped.
    pub fn stop(&self, session: &str) -> Result<(), Problem> {
        self.runtime.block_on(async {
            let running = match self.interrupt(session, None).await {
                Err(closed) if closed.cause.contains("SESSION_CLOSED") => return Ok(()),
                running => running?,
            };
            for operation in &running {
                drop(
                    Following { session: self, operation, unsent: None, stream: None, last: None }
                        .end_in(session)
                        .await,
                );
            }
            Ok(())
        })
    }

    pub fn release(&self, session: &str) {
        let request = wire::ReleaseSessionRequest {
            session: session.into(),
            user: self.service.user.clone(),
            allow_reconnect: true,
        };
        let releasing = self.service.call::<_, wire::Empty>("ReleaseSession", request);
        drop(self.runtime.block_on(async { tokio::time::timeout(Duration::from_secs(5), releasing).await }));
    }

    pub fn input_files(&self, relation: wire::Relation) -> Result<Vec<String>, Problem> {
        let input_files = Some(wire::OfPlan { plan: Some(relation.into()) });
        let request = wire::AnalyzeRequest { session: self.id.clone(), user: self.service.user.clone(), input_files };
        Ok(self
            .runtime
            .block_on(self.service.call::<_, wire::AnalyzeResponse>("AnalyzePlan", request))?
            .input_files
            .unwrap_or_default()
            .values)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.release(&self.id);
    }
}

/// One operation's answers. A stream that ends before it says that it is complete is attached to again, and the plan
/// itself is never sent twice.
struct Following<'a> {
    session: &'a Session,
    operation: &'a str,
    unsent: Option<wire::ExecuteRequest>,
    stream: Option<Streaming<ExecuteResponse>>,
    last: Option<String>,
}

impl Following<'_> {
    async fn receive(&mut self, session: &str) -> Result<Option<ExecuteResponse>, Status> {
        let service = &self.session.service;
        let mut stream = match (self.stream.take(), self.unsent.take()) {
            (Some(stream), _) => stream,
            (None, Some(request)) => service.open("ExecutePlan", request).await?,
            (None, None) => {
                let (user, operation, last_response) =
                    (service.user.clone(), self.operation.to_owned(), self.last.clone());
                service
                    .open(
                        "ReattachExecute",
                        wire::ReattachRequest { session: session.into(), user, operation, last_response },
                    )
                    .await?
            }
        };
        let response = stream.message().await?;
        if let Some(response) = &response {
            (self.stream, self.last) = (Some(stream), Some(response.id.clone()));
        }
        Ok(response)
    }

    async fn next(&mut self) -> Result<ExecuteResponse, Problem> {
        let mut failures = 0;
        loop {
            match tokio::time::timeout(SILENCE, self.receive(&self.session.id))
                .await
                .unwrap_or(Err(Status::unavailable("it has gone silent")))
            {
                Ok(Some(response)) => return Ok(response),
                Ok(None) => failures = 0,
                Err(status) if is_transport(&status) && failures < REATTACHMENTS => {
                    failures += 1;
                    tokio::time::sleep(Duration::from_millis(50 << failures)).await;
                }
                Err(status) => return Err(problem(status)),
            }
        }
    }

    /// Waits for the end of an operation that has been interrupted, which is usually an error.
    async fn end_in(&mut self, session: &str) -> Result<(), Status> {
        let ended = async {
            while self.receive(session).await?.is_none_or(|response| response.complete.is_none()) {}
            Ok(())
        };
        tokio::time::timeout(SILENCE, ended).await.unwrap_or(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_told_without_its_java() {
        let told = |message: &str| problem(Status::internal(message)).cause.clone();
        let aborted = "Job aborted due to stage failure: Task 0 failed 1 times, most recent failure: Lost task 0.0 (TID 1) (executor driver): \
                       org.apache.spark.SparkException: Unseen label: x.\n\tat org.apache.spark.Foo(Foo.scala:1)";
        assert_eq!(told(aborted), "Unseen label: x.");
        assert_eq!(
            told("[UNRESOLVED_COLUMN] No column `a`. SQLSTATE: 42703; line 1;\n'Project"),
            "[UNRESOLVED_COLUMN] No column `a`."
        );
    }
}
