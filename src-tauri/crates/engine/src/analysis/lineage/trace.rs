//! From one step's plan to the columns that each of its own is computed from.

use std::collections::HashSet;

use tutti_model::TableName;
use tutti_sql::{Body, Expr, HIDING, Op, Relation, Source, SubqueryKind};

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Step(String),
    Table(TableName),
    /// A table that the step's own SQL reads in another system.
    Source(TableName),
    /// A file or another system, which the step itself reads.
    Outside,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parent {
    pub place: Place,
    pub column: String,
    pub is_masked: bool,
}

/// What the names in a query can refer to.
#[derive(Clone, Default)]
pub struct Scope<'a> {
    sources: Vec<&'a Source>,
    /// A recursive one is not in its own scope, so it is followed once.
    named: Vec<(&'a str, &'a Relation)>,
    parameters: Vec<Vec<Parent>>,
}

fn distinct(parents: impl Iterator<Item = Parent>) -> Vec<Parent> {
    parents.fold(Vec::new(), |mut all, parent| {
        all.extend((!all.contains(&parent)).then_some(parent));
        all
    })
}

impl<'a> Scope<'a> {
    pub fn with(&self, sources: impl IntoIterator<Item = &'a Source>) -> Scope<'a> {
        Scope { sources: sources.into_iter().collect(), ..self.clone() }
    }

    fn naming(&self, with: &'a tutti_sql::With) -> Scope<'a> {
        Scope {
            sources: self.sources.clone(),
            parameters: self.parameters.clone(),
            named: self
                .named
                .iter()
                .copied()
                .chain(with.named.iter().map(|(name, rows)| (name.as_str(), rows)))
                .collect(),
        }
    }

    pub fn of_column(&self, rows: &'a Relation, column: &str) -> Vec<Parent> {
        let (own, position) = (
            |place| vec![Parent { place, column: column.to_owned(), is_masked: false }],
            rows.names().position(|name| name == column),
        );
        let in_part = |scope: &Scope<'a>, part: &'a Relation| {
            position
                .and_then(|position| part.columns.get(position))
                .map_or_else(Vec::new, |own| scope.of_column(part, &own.name))
        };
        match &rows.body {
            Body::Step(id) => own(Place::Step(id.to_string())),
            Body::Table { name, .. } => own(Place::Table(TableName::clone(name))),
            Body::Files(_) | Body::Stream(_) | Body::Native(_) | Body::Unknown => own(Place::Outside),
            Body::Named(name) => {
                self.named.iter().rposition(|(known, _)| known == name).map_or_else(Vec::new, |index| {
                    in_part(&Scope { named: self.named[..index].to_vec(), ..self.clone() }, self.named[index].1)
                })
            }
            Body::Expansion(expansion) => {
                let is_passed = expansion.passed().any(|passed| passed.name == column);
                self.of_column(&expansion.rows, if is_passed { column } else { &expansion.column })
            }
            Body::With(with) => in_part(&self.naming(with), &with.body),
            Body::Set(set) => distinct(
                set.parts
                    .iter()
                    .take(if set.kind == tutti_sql::SetKind::Except { 1 } else { usize::MAX })
                    .flat_map(|part| in_part(self, part)),
            ),
            Body::Select(select) => match (position.and_then(|position| select.outputs.get(position)), &select.from) {
                (Some(output), _) => self.with(select.sources()).of_value(&output.expr),
                (None, Some(from)) if select.outputs.is_empty() => self.of_column(&from.relation, column),
                _ => Vec::new(),
            },
        }
    }

    pub fn of_value(&self, value: &'a Expr) -> Vec<Parent> {
        let (mut seen, mut next, mut parents) = (HashSet::new(), vec![(value, false)], Vec::new());
        while let Some((part, is_masked)) = next.pop() {
            if !seen.insert((part, is_masked)) {
                continue;
            }
            let (own, args) = match &part.op {
                Op::Column { source, name } => (self.of_source(source, name), &[][..]),
                Op::Parameter(index) => (self.parameters.get(*index).cloned().unwrap_or_default(), &[][..]),
                Op::Subquery { rows, kind } => {
                    let inner = self.within(part);
                    let tested = if matches!(kind, SubqueryKind::Scalar) { &[][..] } else { &part.args };
                    (distinct(rows.names().flat_map(|name| inner.of_column(rows, name))), tested)
                }
                // The other arguments only check the first, or spell it again.
                Op::Check { .. } | Op::Parse => (Vec::new(), &part.args[..1]),
                _ => (Vec::new(), &part.args[..]),
            };
            let hides = matches!(&part.op, Op::Call(name) | Op::Aggregate { name, .. } if HIDING.contains(name));
            parents.extend(own.into_iter().map(|parent| Parent { is_masked: parent.is_masked || is_masked, ..parent }));
            next.extend(args.iter().rev().map(|arg| (arg, is_masked || hides)));
        }
        distinct(parents.into_iter())
    }

    fn of_source(&self, alias: &str, column: &str) -> Vec<Parent> {
        let source = self.sources.iter().rfind(|known| *known.alias == *alias);
        source.map_or_else(Vec::new, |source| self.of_column(&source.relation, column))
    }

    /// The scope inside a subquery.
    fn within(&self, subquery: &'a Expr) -> Scope<'a> {
        let parameters = subquery.args.iter().map(|arg| self.of_value(arg)).collect();
        Scope { sources: Vec::new(), named: self.named.clone(), parameters }
    }

    /// The tables that a query reads, and the pairs of columns that its conditions equate.
    pub fn survey(&self, rows: &'a Relation, tables: &mut Vec<TableName>, pairs: &mut Vec<[Vec<Parent>; 2]>) {
        match &rows.body {
            Body::Table { name, .. } => tables.push(TableName::clone(name)),
            Body::Expansion(expansion) => self.survey(&expansion.rows, tables, pairs),
            Body::Set(set) => set.parts.iter().for_each(|part| self.survey(part, tables, pairs)),
            Body::With(with) => with
                .named
                .iter()
                .map(|(_, rows)| rows)
                .chain([&with.body])
                .for_each(|rows| self.naming(with).survey(rows, tables, pairs)),
            Body::Select(select) => {
                select.sources().for_each(|source| self.survey(&source.relation, tables, pairs));
                let conditions = select.joins.iter().filter_map(|join| join.condition.as_ref()).chain(&select.filter);
                let (inner, mut next) = (
                    self.with(select.sources()),
                    Vec::from_iter(conditions.chain(select.outputs.iter().map(|output| &output.expr))),
                );
                let mut seen = HashSet::new();
                while let Some(node) = next.pop() {
                    next.extend(node.args.iter().filter(|arg| seen.insert(*arg)));
                    match (&node.op, &node.args[..]) {
                        (Op::Subquery { rows, kind }, args) => {
                            let within = inner.within(node);
                            within.survey(rows, tables, pairs);
                            let first = rows.names().next().filter(|_| matches!(kind, SubqueryKind::In { .. }));
                            pairs.extend(first.map(|first| [inner.of_value(&args[0]), within.of_column(rows, first)]));
                        }
                        (Op::Call("=" | "same" | "same_key"), [left, right]) => {
                            pairs.push([inner.of_value(left), inner.of_value(right)])
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
}
