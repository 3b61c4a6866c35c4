//! Every test that drives the `tutti` program or the api from outside. One binary, so that each server starts once.

mod bad_input;
mod command_line;
mod conformance;
mod connections;
mod differential;
mod editing;
mod faults;
mod files;
mod functions;
mod generated;
mod history_model;
mod native_tables;
mod runs;
mod snapshots;
mod support;
mod tpch;
