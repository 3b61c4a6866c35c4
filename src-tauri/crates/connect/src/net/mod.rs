//! Reaching other machines.

pub(crate) mod aws;
pub(crate) mod http;
pub(crate) mod jwt;
pub(crate) mod keepalive;
pub(crate) mod network;
pub mod remote;
pub mod ssh;
pub(crate) mod tls;
pub(crate) mod watchdog;
