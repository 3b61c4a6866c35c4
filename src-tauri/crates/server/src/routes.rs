//! The routes. A token is sent in a header and never as a cookie, so a page from elsewhere has none to send.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json, Router, routing};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tutti_api::model::Problem;
use tutti_api::{Api, ApiError, ErrorCode, Reply, User};

const BODY_BYTES: usize = 32 << 20;
const BODY_PATIENCE: Duration = Duration::from_secs(60);
/// From one address in a minute. A good token is still taken from there, since a proxy has one address for all.
const BAD_TOKENS: u32 = 20;

struct Engine {
    api: Arc<Api>,
    /// When the minute began, and each address's bad tokens in it.
    failures: Mutex<(Instant, HashMap<IpAddr, u32>)>,
}

type Refusal = (StatusCode, Json<ApiError>);

fn refusal(status: StatusCode, code: ErrorCode, cause: &str, cure: &str) -> Refusal {
    (status, Json(ApiError { code, problems: Problem::error(cause).cure(cure).into() }))
}

fn failure(error: ApiError) -> Refusal {
    let status = match error.code {
        ErrorCode::Invalid => StatusCode::BAD_REQUEST,
        ErrorCode::Forbidden => StatusCode::FORBIDDEN,
        ErrorCode::Conflict | ErrorCode::Unconfirmed => StatusCode::CONFLICT,
        _ => StatusCode::UNPROCESSABLE_ENTITY,
    };
    (status, Json(error))
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Reply<T> + Send + 'static) -> Result<T, Refusal> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.unwrap_or_else(|_| Err(Problem::error("The engine is stopping.").outside().into())).map_err(failure)
}

fn text<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

impl Engine {
    async fn user(&self, headers: &HeaderMap, address: IpAddr) -> Result<User, Refusal> {
        let is_foreign = match text(headers, "sec-fetch-site") {
            Some(site) => site != "same-origin",
            None => text(headers, "origin")
                .is_some_and(|origin| origin.split_once("://").map(|(_, host)| host) != text(headers, "host")),
        };
        if is_foreign {
            return Err(refusal(
                StatusCode::FORBIDDEN,
                ErrorCode::Forbidden,
                "The request comes from another site's page.",
                "Open the page that the engine itself serves.",
            ));
        }
        let (api, token) = (
            self.api.clone(),
            text(headers, "authorization")
                .and_then(|value| value.strip_prefix("Bearer "))
                .unwrap_or_default()
                .to_owned(),
        );
        if token.is_empty() {
            let (cause, cure) = ("The request has no token.", "Send one as Authorization: Bearer TOKEN.");
            return Err(refusal(StatusCode::UNAUTHORIZED, ErrorCode::Unauthorized, cause, cure));
        } else if let Some(user) = blocking(move || api.authenticate(&token)).await? {
            return Ok(user);
        }
        let mut failures = self.failures.lock();
        if failures.0.elapsed() > Duration::from_secs(60) {
            *failures = (Instant::now(), HashMap::new());
        }
        let count = *failures.1.entry(address).and_modify(|count| *count = count.saturating_add(1)).or_insert(1);
        if count > BAD_TOKENS {
            return Err(refusal(
                StatusCode::TOO_MANY_REQUESTS,
                ErrorCode::Unauthorized,
                "Too many bad tokens have come from this address.",
                "Check the token.",
            ));
        }
        tracing::warn!(%address, "bad token");
        Err(refusal(
            StatusCode::UNAUTHORIZED,
            ErrorCode::Unauthorized,
            "The engine does not know this token, or it has expired or been revoked.",
            "Ask an admin for one: tutti user add.",
        ))
    }
}

/// Nothing of the body is read before the token is known to be good.
async fn call(
    State(engine): State<Arc<Engine>>,
    Extension(address): Extension<IpAddr>,
    Path(command): Path<String>,
    request: Request,
) -> Result<Response, Refusal> {
    let (began, (head, body)) = (Instant::now(), request.into_parts());
    let user = engine.user(&head.headers, address).await?;
    let too_large = || {
        refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            ErrorCode::Invalid,
            "A request must be at most 32 MiB, and arrive within a minute.",
            "Send fewer jobs at once.",
        )
    };
    if text(&head.headers, "content-length")
        .and_then(|length| length.parse::<usize>().ok())
        .is_some_and(|length| length > BODY_BYTES)
    {
        return Err(too_large());
    }
    let bytes = tokio::time::timeout(BODY_PATIENCE, axum::body::to_bytes(body, BODY_BYTES))
        .await
        .ok()
        .and_then(Result::ok)
        .ok_or_else(too_large)?;
    let (name, shown) = (user.name.clone(), command.chars().take(60).collect::<String>());
    let reply = blocking(move || {
        let malformed = |error| ApiError::invalid(Problem::error(format!("The request is not JSON: {error}.")));
        let request: Value =
            if bytes.is_empty() { json!({}) } else { serde_json::from_slice(&bytes).map_err(malformed)? };
        engine.api.call_as(&user, &command, request).map(|reply| reply.to_string())
    })
    .await;
    let status = reply.as_ref().map_or_else(|refusal| refusal.0.as_u16(), |_| 200);
    // Those who watch ask every second.
    let only_looks =
        tutti_api::COMMANDS.iter().any(|known| known.name == shown && known.access == tutti_api::Access::Viewer);
    if status != 200 || !only_looks {
        tracing::info!(
            user = name,
            command = shown,
            status,
            milliseconds = began.elapsed().as_millis() as u64,
            "request"
        );
    }
    Ok((
        [
            (header::CONTENT_TYPE, "application/json"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::CACHE_CONTROL, "no-store"),
        ],
        reply?,
    )
        .into_response())
}

async fn health(State(engine): State<Arc<Engine>>) -> Result<Json<Value>, StatusCode> {
    let reached = blocking(move || engine.api.authenticate("")).await;
    reached
        .map(|_| Json(json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")})))
        .map_err(|_| StatusCode::SERVICE_UNAVAILABLE)
}

pub fn router(api: Arc<Api>) -> Router {
    let engine = Arc::new(Engine { api, failures: Mutex::new((Instant::now(), HashMap::new())) });
    Router::new()
        .route("/health", routing::get(health))
        .route("/api/v1/{command}", routing::post(call))
        .fallback(routing::get(crate::page::file))
        .with_state(engine)
}
