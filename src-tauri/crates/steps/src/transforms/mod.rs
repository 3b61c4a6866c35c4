//! Steps that turn rows into other rows. A chain of them becomes one statement on the platform.

pub mod cache;
pub mod dedupe;
pub mod filter;
pub mod flatten;
pub mod function;
pub mod group_by;
pub mod join;
pub mod join_hints;
pub mod mask;
pub mod minus;
pub mod pivot;
pub mod select;
pub mod series;
pub mod sort;
pub mod sql_query;
pub mod union;
pub mod unpivot;
pub mod window;

use crate::{Info, Layer};

const fn info(
    step_type: &'static str,
    label: &'static str,
    icon: &'static str,
    inputs: (usize, Option<usize>),
) -> Info {
    Info { step_type, label, category: "Transforms", layer: Layer::Silver, icon, inputs }
}

const ONE_INPUT: (usize, Option<usize>) = (1, Some(1));
