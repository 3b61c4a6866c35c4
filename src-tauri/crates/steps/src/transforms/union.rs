use std::collections::HashSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tutti_model::{DataType, Problem, Settings, names};
use tutti_sql::{Expr, Output, Relation, SetKind, Source, convert};

use crate::editing::set_or_remove;
use crate::step::StepType;
use crate::{Binder, Bound, Info};

/// Combines the rows of two or more inputs.
///
/// Columns are matched by name. If an input lacks a column, its rows have NULL there, and the step warns unless the
/// column is listed under `columns`.
#[derive(Deserialize, JsonSchema)]
pub struct Union {
    /// Keep every row, as UNION ALL does. Otherwise duplicate rows are removed.
    #[serde(default)]
    #[schemars(title = "Keep repeated rows")]
    all: bool,
    /// The output's columns. If not set, the output has every column of every input.
    #[serde(default)]
    columns: Vec<Mapped>,
    /// Also output the columns that are not listed, in the inputs' order.
    #[serde(default)]
    #[schemars(title = "Keep the other columns")]
    keep_others: bool,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Mapped {
    /// The column's name.
    #[schemars(extend("x-widget" = "column"))]
    name: String,
    /// Maps an input to its column that fills this output column. Other inputs use their column of the same name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(extend("x-widget" = "mapping", "x-key-widget" = "input"))]
    from: IndexMap<String, String>,
    /// The type to cast the column to. If not set, Tutti chooses a type that fits every input.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-widget" = "type", "x-unset" = "A type that fits every input"))]
    data_type: Option<String>,
}

/// An output column, with its value in each input.
pub(super) struct Aligned {
    pub name: String,
    pub values: Vec<Option<Expr>>,
    pub declared: Option<DataType>,
}

impl Aligned {
    pub fn by_name(name: &str, inputs: &[Source]) -> Aligned {
        let value = |input: &Source| match names::find(name, input.relation.names()) {
            Ok(Some(index)) => Some(input.column_at(index)),
            _ => input.relation.open.then(|| input.column(name)),
        };
        Aligned { name: name.to_owned(), values: inputs.iter().map(value).collect(), declared: None }
    }
}

/// The inputs combined, with each column in one type.
pub(super) fn combine(binder: &mut Binder, kind: SetKind, all: bool, columns: Vec<Aligned>) -> Relation {
    let mut outputs = vec![Vec::new(); binder.inputs.len()];
    for Aligned { name, values, declared } in columns {
        let values: Vec<Expr> = values.into_iter().map(|value| value.unwrap_or(Expr::null(None))).collect();
        let common = declared.map_or_else(|| convert::common_type(&values), |declared| Ok(Some(declared)));
        let common = binder
            .ok("columns", common.map_err(|problem| problem.about(format_args!("Column {}", names::show(&name)))))
            .flatten();
        for (value, outputs) in values.into_iter().zip(&mut outputs) {
            outputs.push(Output::new(&name, binder.cast("columns", &name, value, common)));
        }
    }
    Relation::set(
        kind,
        all,
        binder.inputs.iter().zip(outputs).map(|(input, outputs)| input.select(outputs).finish()).collect(),
    )
}

impl StepType for Union {
    const INFO: Info = super::info("UNION", "Union", "combine", (2, None));
    const KEYWORDS: &str = "append, stack, concatenate, combine";
    const NEEDS_EVERY_INPUT: bool = false;
    const SUBTITLE: &str = "columns";

    fn bind(self, binder: &mut Binder) -> Bound {
        let (inputs, mut columns, mut partial) = (binder.inputs, Vec::new(), Vec::new());
        for matched in self.matches(inputs) {
            columns.push(match matched.listed {
                Some(index) => self.columns[index].bind(binder, &format!("columns[{index}]")),
                None => matched.aligned(inputs),
            });
            partial.extend(columns.last().filter(|_| matched.listed.is_none()).and_then(|own| lacking(own, inputs)));
        }
        if !partial.is_empty() {
            let more = partial.len().saturating_sub(SHOWN);
            partial.truncate(SHOWN);
            partial.extend((more > 0).then(|| format!("and {more} more")));
            let cause =
                format!("Only some inputs have every column, and the others give NULL: {}.", partial.join("; "));
            let cure = "Give the columns one name in every input. If NULL is meant, list them under columns and set keep_others.";
            binder.report("columns", Problem::warning(cause).cure(cure));
        }
        let open = self.has_others() && inputs.iter().any(|input| input.relation.open);
        Relation { open, ..combine(binder, SetKind::Union, self.all, columns) }.into()
    }

    fn forget_input(settings: &mut Settings, input: &str, _first: Option<&str>) {
        let columns = settings.get_mut("columns").and_then(|columns| columns.as_array_mut()).into_iter().flatten();
        for from in columns.filter_map(|column| column.get_mut("from")?.as_object_mut()) {
            from.retain(|id, _| id.trim_start_matches('$') != input);
        }
    }

    fn keep_matched(self, settings: &mut Settings, before: &[Source], after: &[Source]) {
        let (matches, mut columns) = (self.matches(before), Vec::new());
        for matched in &matches {
            let listed = matched.listed.map(|index| &self.columns[index]);
            let (old, new) = (matched.names_in(before), matched.names_in(after));
            if old == new && !matched.takes_another(&matched.name, after) {
                columns.extend(listed.cloned());
                continue;
            }
            // The output takes a name that all inputs now agree on, unless it had one of its own.
            let is_passed_on = old.iter().flatten().any(|name| names::same_ignoring_case(name, &matched.name));
            let agreed = new.iter().flatten().next().filter(|first| {
                is_passed_on
                    && new.iter().flatten().all(|name| name == *first)
                    && !matched.takes_another(first, after)
                    && matches.iter().all(|other| !names::same_ignoring_case(&other.name, first))
            });
            let name = agreed.map_or(matched.name.clone(), |name| name.to_string());
            let sources = after.iter().zip(&new).filter_map(|(input, own)| Some((input, (*own)?)));
            let from: IndexMap<String, String> = sources
                .filter(|(_, own)| !names::same_ignoring_case(own, &name))
                .map(|(input, own)| (input.alias.to_string(), own.to_owned()))
                .collect();
            let data_type = listed.and_then(|listed| listed.data_type.clone());
            let is_needed = !from.is_empty() || data_type.is_some() || !self.has_others();
            columns.extend((is_needed || (listed.is_some() && new.contains(&None))).then_some(Mapped {
                name,
                from,
                data_type,
            }));
        }
        set_or_remove(settings, "keep_others", json!(self.has_others() && !columns.is_empty()));
        set_or_remove(settings, "columns", json!(columns));
    }
}

/// Columns that one warning names.
const SHOWN: usize = 5;

/// An output column, with its position in each input.
struct Match {
    name: String,
    positions: Vec<Option<usize>>,
    /// Its place in the step's own list.
    listed: Option<usize>,
}

fn position(name: &str, input: &Source) -> Option<usize> {
    names::find(name, input.relation.names()).ok().flatten()
}

fn lacking(column: &Aligned, inputs: &[Source]) -> Option<String> {
    let without = inputs.iter().zip(&column.values).filter(|(_, value)| value.is_none());
    let ids = Vec::from_iter(without.map(|(input, _)| &*input.alias));
    (!ids.is_empty()).then(|| format!("{} is not in {}", names::show(&column.name), ids.join(", ")))
}

impl Match {
    fn aligned(&self, inputs: &[Source]) -> Aligned {
        let value = |(input, position): (&Source, &Option<usize>)| match position {
            Some(position) => Some(input.column_at(*position)),
            None => input.relation.open.then(|| input.column(&self.name)),
        };
        Aligned {
            name: self.name.clone(),
            values: inputs.iter().zip(&self.positions).map(value).collect(),
            declared: None,
        }
    }

    fn names_in<'s>(&self, inputs: &'s [Source]) -> Vec<Option<&'s str>> {
        inputs.iter().zip(&self.positions).map(|(input, position)| input.relation.names().nth((*position)?)).collect()
    }

    /// Whether an input that gives it nothing has a column of this name.
    fn takes_another(&self, name: &str, inputs: &[Source]) -> bool {
        inputs.iter().zip(&self.positions).any(|(input, own)| own.is_none() && position(name, input).is_some())
    }
}

impl Union {
    fn has_others(&self) -> bool {
        self.columns.is_empty() || self.keep_others
    }

    /// The output's columns, in order. One that is not listed is spelled as in the first input that has it.
    fn matches(&self, inputs: &[Source]) -> Vec<Match> {
        let of_listed = |(index, column): (usize, &Mapped)| {
            let given = |input: &Source| column.from.iter().find(|(id, _)| *id.trim_start_matches('$') == *input.alias);
            let positions = inputs.iter().map(|input| position(given(input).map_or(&column.name, |own| own.1), input));
            Match { name: column.name.clone(), positions: positions.collect(), listed: Some(index) }
        };
        let mut matches = Vec::from_iter(self.columns.iter().enumerate().map(of_listed));
        if !self.has_others() {
            return matches;
        }
        let taken = |matches: &[Match], input: usize| {
            HashSet::<usize>::from_iter(matches.iter().filter_map(|own| own.positions[input]))
        };
        let listed = Vec::from_iter((0..inputs.len()).map(|input| taken(&matches, input)));
        for (at, input) in inputs.iter().enumerate() {
            let earlier = taken(&matches, at);
            for (_, name) in input.relation.names().enumerate().filter(|(own, _)| !earlier.contains(own)) {
                let free = |(input, listed): (&Source, &HashSet<usize>)| {
                    position(name, input).filter(|own| !listed.contains(own))
                };
                matches.push(Match {
                    name: name.into(),
                    positions: inputs.iter().zip(&listed).map(free).collect(),
                    listed: None,
                });
            }
        }
        matches.sort_by_key(|own| {
            own.positions
                .iter()
                .enumerate()
                .find_map(|(input, position)| Some((input, (*position)?)))
                .unwrap_or((usize::MAX, 0))
        });
        matches
    }
}

impl Mapped {
    fn bind(&self, binder: &mut Binder, setting: &str) -> Aligned {
        let inputs = binder.inputs;
        let mut aligned = Aligned {
            declared: binder.data_type(&format!("{setting}.type"), &self.data_type),
            ..Aligned::by_name(&self.name, inputs)
        };
        for (id, column) in &self.from {
            let (id, setting) = (id.trim_start_matches('$'), format!("{setting}.from.{id}"));
            let position = inputs.iter().position(|input| *input.alias == *id).ok_or_else(|| {
                Problem::error(format!("{} is not an input of this step.", names::show(id))).cure(names::suggest(
                    id,
                    inputs.iter().map(|input| &*input.alias),
                    "inputs",
                ))
            });
            if let Some(position) = binder.ok(&setting, position) {
                aligned.values[position] =
                    binder.column(&setting, &inputs[position], column).map(|name| inputs[position].column(&name));
            }
        }
        if aligned.values.iter().all(Option::is_none) && self.from.is_empty() && !self.name.is_empty() {
            let problem = Problem::error(format!("No input has a column {}.", names::show(&self.name)));
            binder.report(
                &format!("{setting}.name"),
                problem.cure(names::suggest(
                    &self.name,
                    inputs.iter().flat_map(|input| input.relation.names()),
                    "columns",
                )),
            );
        }
        aligned
    }
}
