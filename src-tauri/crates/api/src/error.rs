use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_model::Problem;
use tutti_store::SaveError;

/// Only what a client acts on. The problems say the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    /// The call or the job is wrong, and nothing ran.
    Invalid,
    Failed,
    /// The stored job has changed meanwhile.
    Conflict,
    Cancelled,
    /// The engine does not know the token.
    Unauthorized,
    /// The user's role is too low.
    Forbidden,
    /// The engine cannot be reached, which may pass.
    Unreachable,
    /// The user has to confirm it first, as a run in a protected environment.
    Unconfirmed,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ApiError {
    pub code: ErrorCode,
    pub problems: Vec<Problem>,
}

impl ApiError {
    pub fn invalid(problems: impl Into<Vec<Problem>>) -> ApiError {
        ApiError { code: ErrorCode::Invalid, problems: problems.into() }
    }
}

impl From<Vec<Problem>> for ApiError {
    fn from(problems: Vec<Problem>) -> ApiError {
        let is_outside = problems.iter().all(|problem| problem.outside);
        ApiError { code: if is_outside { ErrorCode::Failed } else { ErrorCode::Invalid }, problems }
    }
}

impl From<Problem> for ApiError {
    fn from(problem: Problem) -> ApiError {
        vec![problem].into()
    }
}

impl From<SaveError> for ApiError {
    fn from(error: SaveError) -> ApiError {
        match error {
            SaveError::Conflict(problem) => ApiError { code: ErrorCode::Conflict, problems: vec![problem] },
            SaveError::Other(problem) => problem.into(),
        }
    }
}
