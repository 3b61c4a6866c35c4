//! Steps that move rows between systems.

pub mod data_source;
pub mod delta_loop;
pub mod group;
pub mod rest;
pub mod source;
pub mod target;
pub mod write;

const CATEGORY: &str = "Other systems";
