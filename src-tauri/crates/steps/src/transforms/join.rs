use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tutti_model::{Problem, Settings, Unknown, names, yaml};
use tutti_sql::bind::Scope;
use tutti_sql::{JoinKind, Output, Relation, Select, Source};

use super::join_hints::sure_condition;
use crate::editing::set_or_remove;
use crate::outputs::{self, OutputColumn};
use crate::step::StepType;
use crate::{Binder, Bound, Info};

/// Joins two or more inputs.
///
/// The step starts with the first input and joins each of the other inputs in turn. Expressions refer to an input as
/// `$id`. A condition does not have to be an equality.
#[derive(Deserialize, JsonSchema)]
pub struct Join {
    /// One join for each input after the first.
    #[schemars(extend("x-widget" = "joins"))]
    joins: Vec<Joined>,
    /// The output's columns. If not set, the output has the columns of every input.
    #[serde(default)]
    #[schemars(extend("x-widget" = "output_columns"))]
    columns: Vec<OutputColumn>,
}

#[derive(Deserialize, JsonSchema)]
struct Joined {
    /// The type of join. The left side is the result so far, and the right side is the input being joined.
    #[serde(default, rename = "type")]
    kind: JoinType,
    /// The input to join.
    #[schemars(extend("x-widget" = "input"))]
    with: String,
    /// SQL that is true for rows that match.
    #[serde(default)]
    #[schemars(extend("x-widget" = "expression", "x-example" = "$orders.id = $items.order_id"))]
    condition: String,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum JoinType {
    /// Only the pairs of rows that match.
    #[default]
    Inner,
    /// Matching pairs, plus the left rows that have no match.
    Left,
    /// Matching pairs, plus the right rows that have no match.
    Right,
    /// Matching pairs, plus the rows of both sides that have no match.
    Full,
    /// Every left row paired with every right row.
    Cross,
    /// The left rows that have a match, once each.
    Semi,
    /// The left rows that have no match.
    Anti,
    /// Each left row with its nearest match in time, such as the last exchange rate on or before its date.
    #[schemars(title = "As of")]
    Asof,
    /// An as-of join that also keeps the left rows that have no match.
    #[schemars(title = "As of, left")]
    AsofLeft,
}

impl From<JoinType> for JoinKind {
    fn from(kind: JoinType) -> JoinKind {
        match kind {
            JoinType::Inner => JoinKind::Inner,
            JoinType::Left => JoinKind::Left,
            JoinType::Right => JoinKind::Right,
            JoinType::Full => JoinKind::Full,
            JoinType::Cross => JoinKind::Cross,
            JoinType::Semi => JoinKind::Semi,
            JoinType::Anti => JoinKind::Anti,
            JoinType::Asof => JoinKind::AsOf,
            JoinType::AsofLeft => JoinKind::AsOfLeft,
        }
    }
}

impl StepType for Join {
    const INFO: Info = super::info("JOIN", "Join", "merge", (2, None));
    const KEYWORDS: &str = "lookup, vlookup, merge, combine, enrich, match, as of";
    const SUBTITLE: &str = "joins";

    fn bind(self, binder: &mut Binder) -> Bound {
        let first = binder.input();
        let mut waiting: Vec<Source> = binder.inputs.iter().skip(1).cloned().collect();
        let (mut visible, mut joins) = (vec![first.clone()], Vec::new());
        for (index, joined) in self.joins.iter().enumerate() {
            let at = |key: &str| format!("joins[{index}].{key}");
            let Some(source) = take(binder, &at("with"), &joined.with, &mut waiting) else { continue };
            let kind = JoinKind::from(joined.kind);
            visible.push(source.clone());
            let condition = binder.row_condition(&at("condition"), &Scope::of(&visible), &joined.condition);
            if joined.condition.trim().is_empty() && kind != JoinKind::Cross {
                let sure = sure_condition(&visible[..visible.len() - 1], &source);
                let example = sure.clone().unwrap_or(format!("${}.key = ${}.key", first.alias, source.alias));
                let problem =
                    Problem::error("The join has no condition.").cure(format!("Write one, such as {example}."));
                binder.report(
                    &at("condition"),
                    sure.into_iter().fold(problem, |problem, sure| problem.suggesting(&at("condition"), sure)),
                );
            }
            if let (JoinKind::AsOf | JoinKind::AsOfLeft, Some(condition)) = (kind, &condition)
                && !visible.iter().any(|source| source.relation.open)
            {
                binder.ok(&at("condition"), tutti_sql::check_as_of(condition, &source.alias));
            }
            visible.truncate(visible.len() - usize::from(!kind.adds_columns()));
            joins.push(tutti_sql::Join { kind, source, condition });
        }
        for source in waiting.iter().filter(|_| !self.joins.is_empty()) {
            binder.report(
                "joins",
                Problem::error(format!("The input {} is not joined.", source.alias))
                    .cure("Add a join with it, or remove its arrow."),
            );
        }
        visible.append(&mut waiting);
        let open = self.columns.is_empty() && visible.iter().any(|source| source.relation.open);
        let outputs = if self.columns.is_empty() {
            every_column(&visible)
        } else {
            outputs::bind(binder, &self.columns, &visible)
        };
        for (index, _) in outputs.iter().enumerate().filter(|(_, output)| output.expr.has_aggregate) {
            binder.report(
                &format!("columns[{index}].expr"),
                Problem::error("A join cannot aggregate.").cure("Add an Aggregate step after it."),
            );
        }
        Relation { open, ..Select { joins, ..first.select(outputs) }.finish() }.into()
    }

    fn complete(settings: &mut Settings, inputs: &[Source]) {
        let mut entries = entries(settings);
        let is_joined = |input: &Source, entries: &[Value]| entries.iter().any(|entry| *input.alias == joined(entry));
        // When two inputs swap places, the join of the one that is now first passes to the other.
        let unjoined = inputs.iter().skip(1).find(|input| !is_joined(input, &entries));
        let of_first =
            entries.iter_mut().find(|entry| inputs.first().is_some_and(|first| *first.alias == joined(entry)));
        if let Some((entry, input)) = of_first.zip(unjoined) {
            entry["with"] = json!(&*input.alias);
        }
        for input in inputs.iter().skip(1) {
            if entries.len() + 1 < inputs.len() && !is_joined(input, &entries) {
                entries.push(json!({"type": JoinType::Inner, "with": &*input.alias}));
            }
        }
        set_or_remove(settings, "joins", entries.into());
    }

    fn forget_input(settings: &mut Settings, input: &str, first: Option<&str>) {
        let mut entries = entries(settings);
        entries.retain(|entry| ![Some(input), first].contains(&Some(&joined(entry))));
        set_or_remove(settings, "joins", entries.into());
    }
}

fn entries(settings: &Settings) -> Vec<Value> {
    settings.get("joins").and_then(Value::as_array).cloned().unwrap_or_default()
}

fn joined(entry: &Value) -> String {
    yaml::scalar_text(&entry["with"]).unwrap_or_default().trim_start_matches('$').to_owned()
}

fn take(binder: &mut Binder, setting: &str, with: &str, waiting: &mut Vec<Source>) -> Option<Source> {
    let id = Some(with.trim_start_matches('$')).filter(|id| !id.is_empty())?;
    let position = waiting.iter().position(|source| *source.alias == *id).ok_or_else(|| {
        let cause = if binder.inputs.iter().any(|source| *source.alias == *id) {
            "is in the join already"
        } else {
            "is not an input of this step"
        };
        Problem::error(format!("{} {cause}.", names::show(id)))
            .of_unknown(Unknown::Input(id.into()))
            .cure(names::suggest(id, waiting.iter().map(|source| &*source.alias), "inputs left to join"))
    });
    binder.ok(setting, position).map(|position| waiting.remove(position))
}

/// A name that comes again gets its input's id before it.
fn every_column(sources: &[Source]) -> Vec<Output> {
    let (mut outputs, mut taken) = (Vec::new(), std::collections::HashSet::new());
    for source in sources {
        for Output { name, expr } in source.outputs() {
            let name = if taken.contains(&name.to_lowercase()) { format!("{}_{name}", source.alias) } else { name };
            let name = names::unique(&name, |candidate| taken.contains(&candidate.to_lowercase()));
            taken.insert(name.to_lowercase());
            outputs.push(Output { name, expr });
        }
    }
    outputs
}
