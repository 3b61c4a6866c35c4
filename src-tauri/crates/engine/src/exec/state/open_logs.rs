//! The logs that steps are following, which a step's parts share.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tutti_connect::extract::Follower;

/// By the position of the step.
pub type OpenLogs = Mutex<HashMap<usize, Arc<Mutex<Follower>>>>;
