use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Roles;
use crate::step::StepType;
use crate::write::{self, OnMissingColumn, Request, Rules, Target};
use crate::{Binder, Bound, Info};

/// Maintains a type 1 dimension: the latest values of each key, with no history.
///
/// New keys are inserted, and changed rows are updated in place. If two input rows have the same key, the step fails
/// before anything is written.
#[derive(Deserialize, JsonSchema)]
pub struct Scd1 {
    /// The dimension's table, which is created if it is missing.
    #[schemars(extend("x-widget" = "table"))]
    table: String,
    #[serde(flatten)]
    roles: Roles,
    /// Maps a column of the table to the input column that fills it.
    #[serde(default)]
    #[schemars(extend("x-widget" = "mapping", "x-advanced" = true))]
    mapping: IndexMap<String, String>,
    /// What happens when the input no longer has a column that this step wrote before. By default the step fails.
    #[schemars(extend("x-advanced" = true, "x-unset" = "Fail"))]
    on_missing_column: Option<OnMissingColumn>,
}

impl StepType for Scd1 {
    const INFO: Info = super::info("SCD1", "SCD Type 1", "pencil-line");
    const KEYWORDS: &str = "upsert, merge, slowly changing dimension, overwrite";
    const SUBTITLE: &str = "table";

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn complete(settings: &mut tutti_model::Settings, inputs: &[tutti_sql::Source]) {
        Roles::complete(settings, inputs);
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let rules = Rules { follows: true, on_missing: self.on_missing_column, ..Rules::default() };
        let request = Request { table: &self.table, may_create: true, mapping: &self.mapping, declared: &[], rules };
        let Some(Target { table, rows, mut write }) = Target::bind(binder, &binder.input(), request) else {
            return Bound::unknown();
        };
        let (keys, changing) = self.roles.bind(binder, &rows.aliased("input"));
        Bound::writing(table, move |context| {
            write.open(context).and_then(|()| write::upsert(context, &mut write, &keys, &changing))
        })
    }
}
