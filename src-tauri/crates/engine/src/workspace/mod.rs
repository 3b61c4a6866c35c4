//! Moving work between projects: bundles of jobs, samples to rehearse on, and backups.

pub mod backup;
pub mod bundle;
pub mod dbt_export;
pub mod import;
pub mod sample;
