//! Reading other systems.

pub mod extractor;
pub mod pool;
pub mod web;
