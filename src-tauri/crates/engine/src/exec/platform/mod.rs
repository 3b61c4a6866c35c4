//! The platform's connection, work tables and queries.

pub mod connection;
pub mod deferred;
pub mod diagnose;
pub mod loader;
pub mod queries;
pub mod views;
pub mod work_tables;
