//! Digests of what a plan computes. A column counts by its position, so its name makes no difference.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::{Body, Expr, Items, Op, Relation, Select, Source};

pub(crate) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Digests the expressions of one query, and each shared part once.
pub(crate) struct Signatures<'a> {
    sources: Vec<&'a Source>,
    of_parameter: &'a dyn Fn(usize) -> u64,
    known: HashMap<Expr, u64>,
}

impl<'a> Signatures<'a> {
    pub fn new(sources: impl IntoIterator<Item = &'a Source>, of_parameter: &'a dyn Fn(usize) -> u64) -> Self {
        Signatures { sources: sources.into_iter().collect(), of_parameter, known: HashMap::new() }
    }

    pub fn of(&mut self, value: &Expr) -> u64 {
        if let Some(known) = self.known.get(value) {
            return *known;
        }
        let (own, args) = match &value.op {
            Op::Column { source, name } => {
                let found = self.sources.iter().find(|known| known.alias == *source);
                let position = found.and_then(|found| found.relation.names().position(|known| known == name));
                (digest((source, position.ok_or(name))), &[][..])
            }
            Op::Parameter(index) => return (self.of_parameter)(*index),
            Op::Subquery { rows, kind } => (digest((rows.signature(), kind)), &value.args[..]),
            // Its last argument is a message, which names the column.
            Op::Check { .. } => (digest(&value.op), &value.args[..2]),
            other => (digest(other), &value.args[..]),
        };
        let signature = digest((own, value.data_type, self.of_all(args)));
        self.known.insert(value.clone(), signature);
        signature
    }

    fn of_all<'e>(&mut self, values: impl IntoIterator<Item = &'e Expr>) -> Vec<u64> {
        values.into_iter().map(|value| self.of(value)).collect()
    }
}

impl Relation {
    /// Equal for two relations that give the same rows in the same way, whatever their columns are named.
    pub fn signature(&self) -> u64 {
        let body = match &self.body {
            Body::Select(select) => select.signature(),
            Body::Set(set) => digest((set.kind, set.all, Vec::from_iter(set.parts.iter().map(Relation::signature)))),
            Body::With(with) => {
                let named = Vec::from_iter(with.named.iter().map(|(name, rows)| (name, rows.signature())));
                digest((with.recursive, named, with.body.signature()))
            }
            Body::Expansion(expansion) => {
                let items = match &expansion.items {
                    Items::Json(shape) => digest((&shape.array, &shape.fields)),
                    other => digest(other),
                };
                digest((expansion.rows.signature(), items, expansion.keeps_empty))
            }
            other => digest(other),
        };
        digest((self.columns.len(), body))
    }
}

impl Select {
    fn signature(&self) -> u64 {
        let mut signatures = Signatures::new(self.sources(), &|index| digest(index));
        let values = [
            signatures.of_all(self.outputs.iter().map(|output| &output.expr)),
            signatures.of_all(self.joins.iter().flat_map(|join| &join.condition)),
            signatures.of_all(&self.filter),
            signatures.of_all(&self.group_by),
            signatures.of_all(&self.having),
            signatures.of_all(&self.order_by),
        ];
        let sources = Vec::from_iter(self.sources().map(|source| (&source.alias, source.relation.signature())));
        let kinds = Vec::from_iter(self.joins.iter().map(|join| join.kind));
        digest((values, sources, kinds, &self.grouping_sets, self.distinct, self.keeps_all, self.limit, self.offset))
    }
}
