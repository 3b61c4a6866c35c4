//! The template of each operation on a platform.
//!
//! A template has `{0}`, `{1}`… for arguments, `{args}` for all of them and `{rest}` for all but the first. A `<`
//! after one of those asks for the value as it sorts by code point. `{type}` is the result's type. An aggregate's
//! template also has `{distinct}`, `{nulls}` for its `IGNORE NULLS`, `{order}` or `{keys}` for its `ORDER BY`, `{over}`,
//! and `{2^}` for the value of a sort key. `{serial}` is a new number, and `{brace}` an opening brace.

use std::borrow::Cow;
use std::ops::Range;

use tutti_model::DataType;

use crate::dialect::{json_query, plain_number_test, standard_spelling};
use crate::{Dialect, Expr, JsonPath, Op};

#[derive(Clone, Copy)]
pub(crate) struct Spelling<'a> {
    pub dialect: &'a dyn Dialect,
    pub is_narrow: bool,
}

pub(super) enum Slot {
    Arg { index: usize, is_ordered: bool },
    Args { all: Range<usize>, is_ordered: bool },
    Order { keys: Range<usize>, before: &'static str },
    KeyValue(usize),
    Type,
    Over,
    Serial,
    Text(&'static str),
}

/// A template's slots with their places. Any other text in braces is SQL.
pub(super) fn slots<'t>(template: &'t str, expr: &'t Expr) -> impl Iterator<Item = (Range<usize>, Slot)> + 't {
    let (plain, all) = (expr.args.iter().take_while(|arg| !matches!(arg.op, Op::Sort { .. })).count(), expr.args.len());
    let index = move |text: &str| text.parse::<usize>().ok().filter(|index| *index < all);
    template.match_indices('{').filter_map(move |(start, _)| {
        let end = start + template[start..].find('}')? + 1;
        let name = &template[start + 1..end - 1];
        let (name, is_ordered) = name.strip_suffix('<').map_or((name, false), |name| (name, true));
        let slot = match (name, &expr.op) {
            ("args" | "rest", _) => Slot::Args { all: usize::from(name == "rest")..plain, is_ordered },
            ("order" | "keys", _) if plain < all => {
                Slot::Order { keys: plain..all, before: if name == "order" { " " } else { "" } }
            }
            ("distinct", Op::Aggregate { distinct: true, .. }) => Slot::Text("DISTINCT "),
            ("nulls", Op::Aggregate { ignores_nulls: true, .. }) => Slot::Text(" IGNORE NULLS"),
            ("distinct" | "nulls" | "order", _) => Slot::Text(""),
            ("brace", _) => Slot::Text("{"),
            ("type", _) => Slot::Type,
            ("over", _) => Slot::Over,
            ("serial", _) => Slot::Serial,
            _ if let Some(key) = name.strip_suffix('^') => Slot::KeyValue(index(key)?),
            _ => Slot::Arg { index: index(name)?, is_ordered },
        };
        Some((start..end, slot))
    })
}

impl Spelling<'_> {
    /// The template of a node that has one, and whether it fails on large values that its type holds.
    pub(super) fn template<'e>(&self, expr: &'e Expr) -> (Cow<'e, str>, bool) {
        let dialect = self.dialect;
        let template = match &expr.op {
            Op::Call("json_query") => json_query(dialect, &JsonPath::of_literals(&expr.args[1..])).into(),
            Op::Call("_is_plain_number") => {
                let [whole, places] = [1, 2].map(|index| expr.args[index].as_integer().unwrap_or_default() as usize);
                dialect
                    .nested()
                    .is_plain_number(whole, places)
                    .unwrap_or_else(|| plain_number_test(dialect, whole, places))
                    .into()
            }
            Op::Call("_plain_number") => dialect.nested().plain_number().map_or_else(
                || dialect.cast(Some(DataType::TEXT), expr.data_type.unwrap_or(DataType::Double)),
                Cow::Borrowed,
            ),
            Op::Call("_json_string") => dialect.nested().json_string().into(),
            Op::Call(name) | Op::Aggregate { name, .. } => {
                if let Some(narrow) = self.is_narrow.then(|| dialect.narrow_spelling(name, expr)).flatten() {
                    return (narrow, true);
                }
                dialect.spelling(name, expr).unwrap_or_else(|| standard_spelling(name, expr))
            }
            Op::Parse => if dialect.parses_strictly(expr.data_type) { "{0}" } else { "{1}" }.into(),
            Op::Check { is_range: true } if dialect.features().casts_check_range => "{0}".into(),
            Op::Check { .. } => dialect.features().check.into(),
            Op::Cast => dialect.cast(expr.args[0].data_type, expr.data_type.unwrap_or(DataType::TEXT)),
            Op::Case => case_template(expr.args.len()).into(),
            Op::Sort { descending, nulls_first } => {
                let (direction, nulls) =
                    (if *descending { " DESC" } else { "" }, if *nulls_first { "FIRST" } else { "LAST" });
                let keys = dialect.sort_keys(expr).iter().map(|key| format!("{key}{direction} NULLS {nulls}"));
                Vec::from_iter(keys).join(", ").into()
            }
            Op::Native { template, .. } => template.into(),
            _ => "{args}".into(),
        };
        (template, false)
    }

    /// How often the platform's planner gets each argument.
    pub(crate) fn uses(&self, expr: &Expr) -> Vec<usize> {
        let count = expr.args.len();
        match expr.op {
            _ if count == 0 => return Vec::new(),
            Op::Subquery { .. } => return vec![1 + usize::from(expr.is_correlated()); count],
            Op::Window { .. } | Op::Case => return vec![1; count],
            _ => {}
        }
        let mut uses = vec![0; count];
        for (_, slot) in slots(&self.template(expr).0, expr) {
            let used = match slot {
                Slot::Arg { index, .. } | Slot::KeyValue(index) => index..index + 1,
                Slot::Args { all, .. } | Slot::Order { keys: all, .. } => all,
                _ => 0..0,
            };
            uses[used].iter_mut().for_each(|uses| *uses += 1);
        }
        // Some platforms write these out as a CASE, or as a comparison with each value.
        if expr.is_call("nullif") || expr.is_call("in") {
            uses[0] = uses[0].max(2);
        }
        uses
    }
}

fn case_template(args: usize) -> String {
    let whens: String = (0..args / 2).map(|pair| format!(" WHEN {{{}}} THEN {{{}}}", pair * 2, pair * 2 + 1)).collect();
    let otherwise = if args % 2 == 1 { format!(" ELSE {{{}}}", args - 1) } else { String::new() };
    format!("CASE{whens}{otherwise} END")
}
