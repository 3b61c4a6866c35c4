//! One folder for each outside system. Each gives the registry its `CONNECTOR`.

pub mod azure;
pub mod clickhouse;
pub mod duckdb;
pub mod gcs;
pub mod hdfs;
pub mod jdbc;
pub mod mongo;
pub mod mysql;
pub mod postgres;
pub mod redshift;
pub mod s3;
pub mod salesforce;
pub mod sftp;
pub mod snowflake;
pub mod spark;
pub mod sqlite;
pub mod web;
