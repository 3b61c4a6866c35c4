use tutti_model::{Problem, names};

use super::{Writer, parenthesised};
use crate::dialect::{SemiJoins, Unnesting};
use crate::lower::is_key;
use crate::walk::outermost;
use crate::{
    Body, Expansion, Expr, Items, Join, JoinKind, Op, Relation, Select, SetKind, SetOperation, Source, SubqueryKind,
    With,
};

/// Lists longer than this get a line for each item.
const LINE: usize = 90;

impl Writer<'_> {
    /// A relation as a query.
    pub(super) fn relation(&mut self, relation: &Relation) -> Result<String, Problem> {
        match &relation.body {
            Body::Select(select) => self.select(select),
            Body::With(with) if !self.dialect.features().nests_with => self.lift(with),
            Body::Set(set) => self.set(set),
            Body::With(with) => self.with(with),
            Body::Expansion(expansion) => self.expansion(expansion, relation),
            _ => {
                let from = self.stored(relation)?;
                let is_listed =
                    !relation.open && !relation.columns.is_empty() && !matches!(relation.body, Body::Step(_));
                let columns: Vec<String> = relation.names().map(|name| self.dialect.quote(name)).collect();
                Ok(format!("SELECT{}\nFROM {from}", if is_listed { list(&columns) } else { " *".into() }))
            }
        }
    }

    /// A relation as it stands in a `FROM`.
    fn stored(&mut self, relation: &Relation) -> Result<String, Problem> {
        Ok(match &relation.body {
            Body::Step(id) => {
                self.include(id)?;
                self.dialect.quote(id)
            }
            Body::Named(name) => self
                .dialect
                .quote(self.lifted.iter().rfind(|(own, _)| own == name).map_or(name, |(_, spelled)| spelled)),
            Body::Table { name, is_view } => {
                self.query.tables.push(name.clone());
                self.query.is_opaque |= is_view;
                self.dialect.table(name)
            }
            Body::Files(scan) => self.dialect.files(scan, &relation.columns)?,
            Body::Stream(name) => {
                self.query.reads_stream = true;
                let query = self.dialect.stream(name, &relation.columns);
                parenthesised(&query.ok_or_else(|| Problem::error("The platform cannot read a stream."))?)
            }
            Body::Native(call) => self.expr(call)?.text,
            Body::Unknown => return Err(Problem::error("The step has no rows until its problems are mended.")),
            Body::Select(_) | Body::Set(_) | Body::With(_) | Body::Expansion(_) => {
                parenthesised(&self.relation(relation)?)
            }
        })
    }

    fn expansion(&mut self, expansion: &Expansion, whole: &Relation) -> Result<String, Problem> {
        let Items::Unnested(Unnesting { clause, position, value, .. }) = &expansion.items else {
            return Err(Problem::error("A table function cannot be used here."));
        };
        let (quote, alias) = (|name: &str| self.dialect.quote(name), self.dialect.quote(Unnesting::ROWS));
        let own = [position, value].into_iter().cloned().zip(expansion.own(whole));
        let passed = expansion.passed().map(|column| (format!("{alias}.{}", quote(&column.name)), column));
        let items =
            Vec::from_iter(own.chain(passed).map(|(value, column)| format!("{value} AS {}", quote(&column.name))));
        Ok(format!("SELECT{}\nFROM {} AS {alias}{clause}", list(&items), self.stored(&expansion.rows)?))
    }

    fn source(&mut self, source: &Source) -> Result<String, Problem> {
        let (stored, alias) = (self.stored(&source.relation)?, self.alias(&source.alias));
        Ok(match &source.relation.body {
            Body::Native(_) if !source.relation.columns.is_empty() => {
                let columns: Vec<String> = source.relation.names().map(|name| self.dialect.quote(name)).collect();
                format!("{stored} AS {alias}({})", columns.join(", "))
            }
            _ if stored == alias => stored,
            _ => format!("{stored} AS {alias}"),
        })
    }

    pub(super) fn alias(&self, alias: &str) -> String {
        self.dialect.quote(self.spelled_alias(alias))
    }

    pub(super) fn spelled_alias<'s>(&'s self, alias: &'s str) -> &'s str {
        self.aliases.iter().rfind(|(name, _)| **name == *alias).map_or(alias, |(_, spelled)| spelled)
    }

    /// An alias gets another spelling where it would hide one that a parameter reads, or where `a.b` could be taken for
    /// a column named "a.b".
    fn declare_aliases(&mut self, select: &Select) {
        let sources = || select.sources();
        let outputs = select.outputs.iter().map(|output| output.name.as_str());
        let columns = sources().flat_map(|source| source.relation.names()).chain(outputs);
        let prefixes: Vec<&str> = match self.dialect.features().dotted_names_hide_aliases {
            true => columns.filter_map(|name| Some(name.split_once('.')?.0)).collect(),
            false => Vec::new(),
        };
        for source in sources() {
            let is_taken = |name: &str| {
                prefixes.contains(&name)
                    || self.outer_aliases.iter().any(|outer| names::same_ignoring_case(outer, name))
                    || (name != &*source.alias && sources().any(|other| &*other.alias == name))
            };
            let spelled = names::unique(&source.alias, is_taken);
            self.aliases.push((source.alias.clone(), spelled));
        }
    }

    fn select(&mut self, select: &Select) -> Result<String, Problem> {
        let outer = self.aliases.len();
        self.declare_aliases(select);
        self.query.is_heavy |= select.summarises()
            || !select.joins.is_empty()
            || !select.order_by.is_empty()
            || select.outputs.iter().any(|output| output.expr.has_window);
        self.query.is_limited |= select.is_limited();
        let from = select.from.as_ref().map(|from| self.source(from)).transpose()?;
        let mut sql = format!("SELECT{}{}", if select.distinct { " DISTINCT" } else { "" }, self.outputs(select)?);
        sql.extend(from.map(|from| format!("\nFROM {from}")));
        let mut filters = Vec::new();
        for index in 0..select.joins.len() {
            sql += &self.join(select, index, &mut filters)?;
        }
        if let Some(filter) = &select.filter {
            let piece = self.expr(&self.as_test(filter))?;
            filters.insert(0, if filters.is_empty() { piece.text } else { piece.enclosed() });
        }
        if !filters.is_empty() {
            sql += &format!("\nWHERE {}", filters.join("\n  AND "));
        }
        sql += &self.groups(select)?;
        for (clause, exprs) in [
            ("HAVING", select.having.as_ref().map(|having| self.as_test(having)).as_slice()),
            ("ORDER BY", &select.order_by),
        ] {
            if !exprs.is_empty() {
                sql += &format!("\n{clause}{}", list(&self.exprs(exprs)?));
            }
        }
        if let Some(fence) = self.dialect.features().fence.filter(|_| select.is_fenced) {
            sql = (fence.around)(&sql);
        }
        sql.extend(select.limit.map(|limit| format!("\nLIMIT {limit}")));
        let no_limit = if select.limit.is_none() { self.dialect.features().no_limit } else { "" };
        sql.extend(select.offset.map(|offset| format!("{no_limit}\nOFFSET {offset}")));
        self.aliases.truncate(outer);
        Ok(sql)
    }

    fn groups(&mut self, select: &Select) -> Result<String, Problem> {
        let keys = self.exprs(&select.group_by)?;
        let set = |set: &Vec<usize>| format!("({})", Vec::from_iter(set.iter().map(|key| &*keys[*key])).join(", "));
        Ok(match (&keys[..], Vec::from_iter(select.grouping_sets.iter().map(set))) {
            (_, sets) if !sets.is_empty() => format!("\nGROUP BY GROUPING SETS ({})", sets.join(", ")),
            ([], _) => String::new(),
            _ => format!("\nGROUP BY{}", list(&keys)),
        })
    }

    fn outputs(&mut self, select: &Select) -> Result<String, Problem> {
        // ClickHouse would take the alias before a star for a column of that name, also of a query around.
        let star =
            |from: &Source| if select.joins.is_empty() { "*".into() } else { format!("{}.*", self.alias(&from.alias)) };
        let every_column;
        let outputs = match (&select.from, select.outputs.as_slice()) {
            (Some(from), [])
                if from.relation.open
                    || select.keeps_all
                    || (select.joins.is_empty() && matches!(from.relation.body, Body::Step(_))) =>
            {
                return Ok(format!(" {}", star(from)));
            }
            (Some(from), []) => {
                every_column = from.outputs();
                &every_column
            }
            _ => &select.outputs,
        };
        let mut items = Vec::from_iter(select.from.iter().filter(|_| select.keeps_all).map(star));
        for output in outputs {
            let value = self.expr(&output.expr)?.text;
            let is_named = matches!(&output.expr.op, Op::Column { name, .. } if *name == output.name)
                && !self.dialect.features().dotted_names_hide_aliases;
            items.push(if is_named { value } else { format!("{value} AS {}", self.dialect.quote(&output.name)) });
        }
        Ok(if items.is_empty() { " *".into() } else { list(&items) })
    }

    /// A join's clause. One that the dialect writes as `EXISTS` goes into `filters` instead.
    fn join(&mut self, select: &Select, index: usize, filters: &mut Vec<String>) -> Result<String, Problem> {
        let join = &select.joins[index];
        let source = self.source(&join.source)?;
        let Some(condition) = &join.condition else {
            // PostgreSQL keeps to the order of many joins, but not to that of a list.
            let is_list = select.joins.iter().all(|join| join.condition.is_none());
            return Ok(if is_list { format!(", {source}") } else { format!("\nCROSS JOIN {source}") });
        };
        // A later outer join would see the rows that WHERE has not removed yet.
        let cannot_wait =
            select.joins[index..].iter().any(|later| matches!(later.kind, JoinKind::Right | JoinKind::Full));
        let semi_joins = match self.dialect.features().semi_joins {
            SemiJoins::KeywordsForEqualities(semi, anti)
                if cannot_wait || condition.conjuncts().iter().all(|test| is_key(test, &join.source.alias)) =>
            {
                SemiJoins::Keywords(semi, anti)
            }
            other => other,
        };
        let condition = self.expr(&self.keyed(select, join, condition))?.text;
        let keyword = match (join.kind, semi_joins) {
            (JoinKind::Inner | JoinKind::Cross, _) => "JOIN",
            (JoinKind::Left, _) => "LEFT JOIN",
            (JoinKind::Right, _) => "RIGHT JOIN",
            (JoinKind::Full, _) => "FULL JOIN",
            (JoinKind::AsOf, _) => "ASOF JOIN",
            (JoinKind::AsOfLeft, _) => "ASOF LEFT JOIN",
            (JoinKind::Semi, SemiJoins::Keywords(semi, _)) => semi,
            (JoinKind::Anti, SemiJoins::Keywords(_, anti)) => anti,
            (kind, _) => {
                let not = if kind == JoinKind::Anti { "NOT " } else { "" };
                let test =
                    format!("{not}EXISTS {}", parenthesised(&format!("SELECT 1\nFROM {source}\nWHERE {condition}")));
                if cannot_wait {
                    return Ok(format!(
                        "\nJOIN (SELECT 1 AS one) AS {} ON {test}",
                        self.dialect.quote(&format!("once {index}"))
                    ));
                }
                filters.push(test);
                return Ok(String::new());
            }
        };
        Ok(format!("\n{keyword} {source} ON {condition}"))
    }

    /// Adds an equality that is always true, where the platform refuses this kind of join without one.
    fn keyed(&self, select: &Select, join: &Join, condition: &Expr) -> Expr {
        let condition = self.as_test(condition);
        let has_key =
            condition.conjuncts().iter().any(|test| is_key(test, &join.source.alias) && !test.is_call("same"));
        let first = |source: &Source| (!source.relation.columns.is_empty()).then(|| source.column_at(0));
        match (select.from.as_ref().and_then(first), first(&join.source)) {
            (Some(left), Some(right)) if !has_key && self.dialect.features().keyed_joins.contains(&join.kind) => {
                Expr::all([Expr::test("always_equal", [left, right]), condition])
            }
            _ => condition,
        }
    }

    /// See [`crate::dialect::Features::takes_bare_conditions`].
    fn as_test(&self, condition: &Expr) -> Expr {
        if self.dialect.features().takes_bare_conditions {
            return condition.clone();
        }
        // A CASE may be reduced to one of its results.
        let is_bare = |part: &Expr| {
            matches!(part.op, Op::Column { .. } | Op::Case | Op::Subquery { kind: SubqueryKind::Scalar, .. })
        };
        let may_be_null = |part: &Expr| part.is_constant && matches!(part.op, Op::Null | Op::Case | Op::Call("nullif"));
        let test = |test: &Expr| {
            let leaves = outermost([test], |part| !part.is_call("or") && !part.is_call("and"));
            let is_unsafe = leaves.iter().any(is_bare) || test.contains(may_be_null);
            if is_unsafe { Expr::test("coalesce", [test.clone(), Expr::boolean(false)]) } else { test.clone() }
        };
        Expr::all(condition.conjuncts().iter().map(test))
    }

    fn set(&mut self, set: &SetOperation) -> Result<String, Problem> {
        let keyword = match set.kind {
            SetKind::Union => "UNION",
            SetKind::Except => "EXCEPT",
            SetKind::Intersect => "INTERSECT",
        };
        self.query.is_heavy |= !set.all;
        let quantifier = if set.all { " ALL" } else { self.dialect.features().distinct_sets };
        let mut parts = Vec::with_capacity(set.parts.len());
        for part in &set.parts {
            let is_plain = matches!(&part.body, Body::Select(select) if select.order_by.is_empty() && !select.is_limited() && !select.is_fenced);
            let nested = part.aliased("part");
            parts.push(if is_plain { self.relation(part)? } else { self.select(&nested.select_all())? });
        }
        Ok(parts.join(&format!("\n{keyword}{quantifier}\n")))
    }

    /// Moves the CTEs up, under names that no step has.
    fn lift(&mut self, with: &With) -> Result<String, Problem> {
        let outer = self.lifted.len();
        for (name, relation) in &with.named {
            let spelled = names::unique(&format!("with {name}"), |name| self.written.contains(name));
            self.written.insert(spelled.as_str().into());
            let entry = (name.clone(), spelled.clone());
            self.lifted.extend(with.recursive.then(|| entry.clone()));
            let (body, columns) = (self.relation(relation)?, relation.names().map(|name| self.dialect.quote(name)));
            let columns =
                if with.recursive { format!(" ({})", columns.collect::<Vec<_>>().join(", ")) } else { String::new() };
            self.ctes.push(format!("{}{columns} AS {}", self.dialect.quote(&spelled), parenthesised(&body)));
            self.lifted.push(entry);
        }
        self.is_recursive |= with.recursive;
        let body = self.relation(&with.body);
        self.lifted.truncate(outer);
        body
    }

    fn with(&mut self, with: &With) -> Result<String, Problem> {
        let mut ctes = Vec::new();
        for (name, relation) in &with.named {
            ctes.push(format!("{} AS {}", self.dialect.quote(name), parenthesised(&self.relation(relation)?)));
        }
        let body = match with.body.body {
            Body::Select(_) => self.relation(&with.body)?,
            _ => self.select(&with.body.aliased("rows").select_all())?,
        };
        Ok(format!("WITH {}{}\n{body}", if with.recursive { "RECURSIVE " } else { "" }, ctes.join(",\n")))
    }
}

/// What follows a keyword: on its line if short, else one item to a line.
fn list(items: &[String]) -> String {
    if items.iter().map(|item| item.len() + 2).sum::<usize>() <= LINE {
        format!(" {}", items.join(", "))
    } else {
        format!("\n  {}", items.join(",\n  "))
    }
}
