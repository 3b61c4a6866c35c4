//! Single sign-on: the user proves who they are in a browser, which brings a token to a port on loopback.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, Uri};
use tokio::net::TcpListener;
use tokio::sync::{Mutex, mpsc};
use tutti_model::Problem;

const PATIENCE: Duration = Duration::from_secs(300);

/// By server and user, the token with which this process signs in again. It is locked during a sign-in, so that
/// connections which open together open one window.
pub static ID_TOKENS: LazyLock<Mutex<HashMap<(String, String), String>>> = LazyLock::new(Mutex::default);

fn failure(cause: String) -> Problem {
    Problem::error(cause).cure("Sign in again. On a server, use private_key or token.").outside()
}

pub async fn listen() -> Result<(TcpListener, u16), Problem> {
    let listener = TcpListener::bind(("127.0.0.1", 0)).await;
    let bound = listener.and_then(|listener| listener.local_addr().map(|address| (listener, address.port())));
    bound.map_err(|error| failure(format!("There is no port for the browser's answer: {error}.")))
}

/// Opens the page, and waits for the token.
pub async fn token(listener: TcpListener, page: &str) -> Result<String, Problem> {
    let (sender, mut tokens) = mpsc::channel(1);
    let take = async move |uri: Uri| {
        let url = reqwest::Url::parse(&format!("http://localhost{uri}")).map_err(|_| StatusCode::BAD_REQUEST)?;
        let (_, token) = url.query_pairs().find(|(key, _)| key == "token").ok_or(StatusCode::NOT_FOUND)?;
        drop(sender.try_send(token.into_owned()));
        Ok::<_, StatusCode>("Your identity is confirmed. Close this page, and go back to Tutti.")
    };
    let page = page.to_owned();
    let opening = async {
        let opened = tokio::task::spawn_blocking(move || webbrowser::open(&page)).await;
        opened
            .map_err(std::io::Error::other)
            .flatten()
            .map_err(|error| failure(format!("No browser can be opened: {error}.")))?;
        tokio::time::sleep(PATIENCE).await;
        Err(failure(format!("The browser has not answered in {} minutes.", PATIENCE.as_secs() / 60)))
    };
    tokio::select! {
        Some(token) = tokens.recv() => Ok(token),
        failed = opening => failed,
        _ = axum::serve(listener, Router::new().fallback(take)) => Err(failure("The port for the browser's answer has closed.".into())),
    }
}
