//! Steps that keep a dimension table up to date.

mod history;
mod overwriting;
pub mod scd1;
pub mod scd2;

use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::{Problem, Settings, names};
use tutti_sql::Source;

use crate::{Binder, Info, Layer};

const fn info(step_type: &'static str, label: &'static str, icon: &'static str) -> Info {
    Info { step_type, label, category: "Dimensions", layer: Layer::Silver, icon, inputs: (1, Some(1)) }
}

#[derive(Deserialize, JsonSchema)]
struct Roles {
    /// The columns that identify a row. A NULL key equals a NULL key.
    #[serde(rename = "match")]
    #[schemars(extend("x-widget" = "column", "x-roles" = ["match", "change", "ignore"]))]
    keys: Vec<String>,
    /// The columns that are compared to detect a change. If not set, every column that has no other role is compared.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column"))]
    change: Vec<String>,
    /// Columns that are written with a new row but are not compared to detect a change.
    #[serde(default)]
    #[schemars(extend("x-widget" = "column"))]
    ignore: Vec<String>,
}

impl Roles {
    /// The input's key is what a dimension most often matches by.
    fn complete(settings: &mut Settings, inputs: &[Source]) {
        let keys = inputs.iter().flat_map(|input| input.relation.columns.iter()).filter(|column| column.key);
        let keys: Vec<&str> = keys.map(|key| key.name.as_str()).collect();
        if !keys.is_empty() && !["match", "change", "ignore"].iter().any(|role| settings.contains_key(*role)) {
            settings.insert("match".into(), keys.into());
        }
    }

    /// The key columns and the changing columns.
    fn bind(&self, binder: &mut Binder, rows: &Source) -> (Vec<String>, Vec<String>) {
        let keys = binder.columns("match", rows, &self.keys);
        let (change, ignore) =
            (binder.columns("change", rows, &self.change), binder.columns("ignore", rows, &self.ignore));
        let all = [&keys[..], &change, &ignore].concat();
        if let Some((_, twice)) = all.iter().enumerate().find(|(index, name)| all[..*index].contains(name)) {
            let problem = Problem::error(format!("The column {} has two roles.", names::show(twice)));
            binder.report("match", problem.cure("List it under only one of match, change and ignore."));
        }
        let rest = rows.relation.names().map(str::to_owned).filter(|name| !all.contains(name));
        (keys, if self.change.is_empty() { rest.collect() } else { change })
    }
}
