//! What users ask for beside a run.

pub mod browse;
pub mod browse_files;
pub mod conformance;
pub mod connection_tests;
pub mod console;
pub mod diff;
pub mod dry_run;
pub mod given_rows;
pub mod job_tests;
pub mod json_tree;
pub mod log_checks;
pub mod preview;
pub mod print;
pub mod refresh;
pub mod scratch_project;
pub mod step_test;
pub mod web_requests;
