//! A connection's URL and options, and the form that they are filled in by.

mod address;
pub mod fields;
pub mod form;
mod jdbc;
mod system;
mod tunnel;

pub use address::{
    Address, Secret, SecretKeeper, default_schema, describe, host, is_loopback, is_secret_option, split_secrets,
};
pub(crate) use address::{decoded, from_environment};
pub(crate) use fields::FILTERED_ROWS;
pub(crate) use jdbc::server as jdbc_server;
pub use system::System;
pub(crate) use tunnel::{Tunnel, TunnelEnd};
