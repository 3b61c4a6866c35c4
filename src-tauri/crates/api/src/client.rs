//! The commands, given here or to an engine.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tutti_engine::Remote;
use tutti_model::{Cancel, Problem};

use crate::{Api, ApiError, ErrorCode, Reply};

/// It has a method for each command whose types can travel.
pub struct Client<'a> {
    pub api: &'a Api,
    pub engine: Option<Remote>,
}

pub(crate) fn send<T: DeserializeOwned>(
    engine: &Remote,
    command: &str,
    request: &impl Serialize,
    cancel: &Cancel,
) -> Reply<T> {
    if !command.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
        return Err(Problem::error("That is not a command.").into());
    }
    let unreachable = |problem: Problem| ApiError {
        code: if problem.is_outage { ErrorCode::Unreachable } else { ErrorCode::Cancelled },
        problems: problem.into(),
    };
    let (status, answer) = engine.post(&format!("/api/v1/{command}"), &json!(request), cancel).map_err(unreachable)?;
    let foreign = |error| {
        ApiError::from(
            Problem::error(format!("The engine's answer cannot be read: {error}."))
                .cure("Use the same version of Tutti on both this machine and the engine.")
                .outside(),
        )
    };
    if status == 200 {
        serde_json::from_value(answer).map_err(foreign)
    } else {
        Err(serde_json::from_value(answer).unwrap_or_else(foreign))
    }
}
