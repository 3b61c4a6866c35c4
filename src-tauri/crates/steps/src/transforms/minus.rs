use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tutti_model::{Problem, Settings, names};
use tutti_sql::{SetKind, Source};

use super::union::{Aligned, combine};
use crate::editing::set_or_remove;
use crate::step::StepType;
use crate::{Binder, Bound, Info};

/// Keeps the distinct rows of the first input that are not in the second.
///
/// Columns are matched by name, and NULL equals NULL. Columns that only the second input has are not compared.
#[derive(Deserialize, JsonSchema)]
pub struct Minus {
    /// Maps a column of the first input to the column of the second input that it is compared with, where the names
    /// differ.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    compare: IndexMap<String, String>,
}

impl StepType for Minus {
    const INFO: Info = super::info("MINUS", "Minus", "squares-subtract", (2, Some(2)));
    const KEYWORDS: &str = "except, difference, subtract, not in";
    const SUBTITLE: &str = "";

    fn bind(self, binder: &mut Binder) -> Bound {
        let first = binder.input();
        let inputs = binder.inputs;
        let mut columns: Vec<Aligned> = first.relation.names().map(|name| Aligned::by_name(name, inputs)).collect();
        for ((own, other), second) in self.compare.iter().filter_map(|pair| Some((pair, inputs.get(1)?))) {
            let setting = format!("compare.{own}");
            let (own, other) = (binder.column("compare", &first, own), binder.column(&setting, second, other));
            if let Some((column, other)) =
                columns.iter_mut().find(|column| Some(&column.name) == own.as_ref()).zip(other)
            {
                column.values[1] = Some(second.column(&other));
            }
        }
        let lacking: Vec<&str> =
            columns.iter().filter(|column| column.values.contains(&None)).map(|column| column.name.as_str()).collect();
        if let (Some(second), [_, ..]) = (binder.inputs.get(1), lacking.as_slice()) {
            let problem = Problem::error(format!("The input {} lacks {}.", second.alias, names::show_all(lacking)));
            binder.report("from", problem.cure("Give both inputs the same columns, or use a Join of the type anti."));
        }
        combine(binder, SetKind::Except, false, columns).into()
    }

    fn keep_matched(self, settings: &mut Settings, before: &[Source], after: &[Source]) {
        let ([old_first, old_second], [first, second]) = (before, after) else { return };
        let pair = |(old, new): (&str, &str)| {
            let compared = self.compare.iter().find(|(own, _)| names::same_ignoring_case(own, old));
            let compared = compared.map_or(old, |(_, other)| other);
            let position = names::find(compared, old_second.relation.names()).ok().flatten();
            let other = match position {
                Some(position) => second.relation.names().nth(position)?,
                None => old_second.relation.open.then_some(compared)?,
            };
            (!names::same_ignoring_case(new, other)).then(|| (new.to_owned(), other.to_owned()))
        };
        let pairs = old_first.relation.names().zip(first.relation.names()).filter_map(pair);
        set_or_remove(settings, "compare", json!(IndexMap::<_, _>::from_iter(pairs)));
    }
}
