//! What each column name in a user's SQL is bound to, and the text that keeps it so when columns get other names.

use std::ops::Range;

use sqlparser::ast::Ident;
use tutti_model::names;

use super::{Binder, Scope, reference};
use crate::Expr;
use crate::signature::{Signatures, digest};

/// One name in the text, with the value that it stands for.
#[derive(Clone)]
pub struct Reference {
    /// In bytes of the text as it was typed.
    start: usize,
    pub signature: u64,
    /// The position of the query's own output column, if it names one.
    output: Option<usize>,
}

/// What an edit wants of the names in a text.
#[derive(Clone, Copy)]
pub enum Rewrite<'a> {
    /// Only to know what they mean.
    Nothing,
    /// That each means what it did in an earlier binding of the same text.
    Keep(&'a [Reference]),
    /// That a name which means nothing becomes another.
    Unknown { old: &'a str, new: &'a str },
    /// That a text in a platform's own SQL becomes Tutti's.
    Portable,
}

/// A column as SQL can name it: with or without its source's alias.
type Spelling<'s> = (Option<&'s str>, &'s str);

fn from_outside(signature: u64) -> u64 {
    digest(("outer", signature))
}

impl<'a> Scope<'a> {
    fn signature(&self, value: &Expr) -> u64 {
        let of_parameter = |index: usize| {
            let captured = self.outer.and_then(|outer| Some((outer, outer.captured.borrow().get(index)?.clone())));
            captured.map_or(0, |(outer, value)| from_outside(outer.scope.signature(&value)))
        };
        Signatures::new(self.sources, &of_parameter).of(value)
    }

    /// Every name in reach with its value's signature. An open source may also have `unlisted`.
    fn spellings(&self, unlisted: &'a str) -> Vec<(Spelling<'a>, u64)> {
        let of_outputs = |outputs: &'a [crate::Output]| {
            outputs.iter().map(|output| ((None, output.name.as_str()), self.signature(&output.expr)))
        };
        let mut all = Vec::from_iter(of_outputs(self.merged));
        for source in self.sources {
            for name in source.relation.names().chain(source.relation.open.then_some(unlisted)) {
                let signature = self.signature(&source.column(name));
                all.extend([None, Some(&*source.alias)].map(|alias| ((alias, name), signature)));
            }
        }
        all.extend(of_outputs(self.outputs));
        let outer = self.outer.into_iter().flat_map(|outer| outer.scope.spellings(unlisted));
        all.extend(outer.map(|(spelling, signature)| (spelling, from_outside(signature))));
        all
    }

    fn value_of(&self, (alias, name): Spelling) -> Option<Expr> {
        alias.map_or_else(|| self.column(name), |alias| self.qualified(alias, name)).ok().map(|(value, _)| value)
    }
}

impl Binder<'_> {
    /// Hears that `parts` name `found`, or nothing. Gives the name and the value that are to take their place.
    pub(super) fn referred(&mut self, parts: &[Ident], scope: &Scope, found: Option<&Expr>) -> Option<(String, Expr)> {
        let rewrite = self.context.rewrite.filter(|_| !self.in_definition)?;
        let (name, before) = parts.split_last()?;
        let qualifier = before.last().map(|source| source.value.as_str());
        let bytes = self.text.expanded.original_range(self.text.bytes(name.span)?);
        let signature = found.map(|found| scope.signature(found));
        let is_named = |output: &crate::Output| {
            qualifier.is_none() && Some(&output.expr) == found && names::same_ignoring_case(&output.name, &name.value)
        };
        let output = scope.outputs.iter().position(is_named);
        self.references.extend(signature.map(|signature| Reference { start: bytes.start, signature, output }));
        // A name that comes from a variable is not the text's to change.
        if !self.text.typed.get(bytes.clone()).is_some_and(|typed| names::same_ignoring_case(typed, &name.to_string()))
        {
            return None;
        }
        let (spelling, value) = match rewrite {
            Rewrite::Keep(earlier) => {
                let meant = earlier.iter().find(|meant| meant.start == bytes.start)?;
                if signature == Some(meant.signature) {
                    return None;
                }
                let own = meant.output.and_then(|position| scope.outputs.get(position));
                let alike = scope.spellings(&name.value).into_iter().filter(|(_, other)| *other == meant.signature);
                let all = own.map(|own| (None, own.name.as_str())).into_iter().chain(alike.map(|(found, _)| found));
                all.map(|(alias, name)| (qualifier.or(alias), name)).find_map(|spelling| {
                    Some((
                        spelling,
                        scope.value_of(spelling).filter(|value| scope.signature(value) == meant.signature)?,
                    ))
                })?
            }
            Rewrite::Unknown { old, new } if found.is_none() && names::same_ignoring_case(&name.value, old) => {
                ((qualifier, new), scope.value_of((qualifier, new))?)
            }
            _ => return None,
        };
        let spelled =
            |name: &str| self.context.source.map_or_else(|| reference(None, name), |source| source.reference(name));
        let text = match spelling {
            (Some(alias), name) if qualifier.is_none() => {
                match self.context.inputs.iter().any(|own| *own.alias == *alias) {
                    true => format!("${alias}.{}", spelled(name)),
                    false => format!("{}.{}", spelled(alias), spelled(name)),
                }
            }
            (_, name) => spelled(name),
        };
        self.edits.push((bytes, text));
        Some((spelling.1.to_owned(), value))
    }

    /// A name in a list of columns, as `USING` and `EXCLUDE` have.
    pub(super) fn listed_name(&mut self, name: &Ident, scope: &Scope) -> String {
        let found = scope.value_of((None, &name.value));
        self.referred(std::slice::from_ref(name), scope, found.as_ref()).map_or(name.value.clone(), |(name, _)| name)
    }
}

/// The text with its edits made, if it has any.
pub(super) fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> Option<String> {
    edits.sort_by_key(|(bytes, _)| std::cmp::Reverse(bytes.start));
    edits.dedup_by_key(|(bytes, _)| bytes.start);
    let mut text = (!edits.is_empty()).then(|| text.to_owned())?;
    edits.into_iter().for_each(|(bytes, new)| text.replace_range(bytes, &new));
    Some(text)
}

#[cfg(test)]
mod tests {
    use tutti_model::{Column, DataType, TableName, Variables};

    use super::*;
    use crate::bind::Context;
    use crate::convert::Place;
    use crate::{Body, Platform, Relation};

    /// The query after the columns of `$a` have got these names.
    fn follow(sql: &str, new: [&str; 2]) -> String {
        let bind = |names: [&str; 2], sql: &str, rewrite: Rewrite| {
            let input = |id: &str, [number, day]: [&str; 2]| {
                let columns = [Column::new(number, Some(DataType::Integer)), Column::new(day, Some(DataType::Date))];
                Relation::new(columns, Body::Step(id.into())).aliased(id)
            };
            Context {
                place: Place { step: "", column: None },
                dialect: Platform::DuckDb.dialect(),
                source: None,
                variables: &Variables::default(),
                inputs: &[input("a", names), input("b", ["total", "day"])],
                tables: &|_: &TableName| Ok(Relation::unknown()),
                rewrite: Some(rewrite),
            }
            .query(sql)
        };
        let before = bind(["month", "sold"], sql, Rewrite::Nothing);
        let text = bind(new, sql, Rewrite::Keep(&before.references)).rewritten.unwrap_or(sql.to_owned());
        assert_eq!(bind(new, &text, Rewrite::Nothing).value.unwrap().signature(), before.value.unwrap().signature());
        text
    }

    #[test]
    fn only_references_change() {
        let sql = "SELECT extract(month FROM sold) + NAME AS month, 'month', sold + INTERVAL 1 month FROM $a -- month";
        assert_eq!(follow(&sql.replace("NAME", "Month"), ["a b", "sold"]), sql.replace("NAME", "\"a b\""));
    }

    #[test]
    fn a_name_is_followed_through_aliases_and_inner_queries() {
        for sql in [
            "WITH x AS (SELECT * FROM $a) SELECT y.NAME FROM x y WHERE NAME > 1 GROUP BY NAME ORDER BY NAME",
            "SELECT * EXCLUDE (NAME) FROM $a x JOIN $a y USING (NAME)",
            "SELECT NAME FROM $a WHERE EXISTS (SELECT 1 FROM $b WHERE total = NAME)",
        ] {
            assert_eq!(follow(&sql.replace("NAME", "month"), ["n", "sold"]), sql.replace("NAME", "n"));
        }
    }

    #[test]
    fn a_name_that_another_column_would_take_gets_its_source() {
        assert_eq!(
            follow("SELECT month + total AS n FROM $a, $b x", ["total", "sold"]),
            "SELECT $a.total + x.total AS n FROM $a, $b x"
        );
        assert_eq!(
            follow("SELECT 1 FROM $a WHERE EXISTS (SELECT 1 FROM $b WHERE total = month)", ["total", "sold"]),
            "SELECT 1 FROM $a WHERE EXISTS (SELECT 1 FROM $b WHERE total = $a.total)"
        );
    }
}
