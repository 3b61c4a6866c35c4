//! What a view's definition does with a table.

use std::collections::HashSet;
use std::ops::ControlFlow;

use sqlparser::ast::{
    Ident, ObjectName, Query, SelectItem, SelectItemQualifiedWildcardKind, SetExpr, TableFactor, visit_relations,
};
use sqlparser::dialect::SnowflakeDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ViewUse {
    None,
    Reads,
    /// Its columns are the table's, by way of `*`, so it fails once those change.
    TakesAllColumns,
}

fn stored(name: &Ident) -> String {
    if name.quote_style.is_some() { name.value.clone() } else { name.value.to_uppercase() }
}

fn parts(name: &ObjectName) -> Vec<String> {
    name.0.iter().filter_map(|part| part.as_ident().map(stored)).collect()
}

/// The query that follows the first `AS` outside brackets. What comes before it has many forms.
fn query_of(definition: &str) -> Option<Box<Query>> {
    let (tokens, mut depth) = (Tokenizer::new(&SnowflakeDialect, definition).tokenize().ok()?, 0);
    let start = tokens.iter().position(|token| {
        depth += i32::from(*token == Token::LParen) - i32::from(*token == Token::RParen);
        depth == 0 && matches!(token, Token::Word(word) if word.keyword == Keyword::AS)
    })?;
    Parser::new(&SnowflakeDialect).with_tokens(tokens[start + 1..].to_vec()).parse_query().ok()
}

struct Search<'a> {
    /// The view's database and schema.
    place: [&'a str; 2],
    table: [&'a str; 3],
}

/// The CTEs in scope, each with whether it has all of the table's columns.
type Ctes = Vec<(String, bool)>;

impl Search<'_> {
    fn is_table(&self, name: &ObjectName) -> bool {
        let given = parts(name);
        let whole = self.place.into_iter().take(3_usize.saturating_sub(given.len()));
        whole.chain(given.iter().map(String::as_str)).eq(self.table)
    }

    fn query(&self, query: &Query, outer: &Ctes) -> bool {
        let mut ctes = outer.clone();
        for cte in query.with.iter().flat_map(|with| &with.cte_tables) {
            ctes.push((stored(&cte.alias.name), self.query(&cte.query, &ctes)));
        }
        self.body(&query.body, &ctes)
    }

    fn body(&self, body: &SetExpr, ctes: &Ctes) -> bool {
        let select = match body {
            SetExpr::Select(select) => select,
            SetExpr::Query(query) => return self.query(query, ctes),
            SetExpr::SetOperation { left, right, .. } => return self.body(left, ctes) || self.body(right, ctes),
            _ => return false,
        };
        let sources = select
            .from
            .iter()
            .flat_map(|from| [&from.relation].into_iter().chain(from.joins.iter().map(|join| &join.relation)));
        let aliases = HashSet::<String>::from_iter(sources.filter_map(|source| self.alias_with_all(source, ctes)));
        select.projection.iter().any(|item| match item {
            SelectItem::Wildcard(_) => !aliases.is_empty(),
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                parts(name).last().is_some_and(|alias| aliases.contains(alias))
            }
            _ => false,
        })
    }

    /// What a source goes by, if it has all of the table's columns.
    fn alias_with_all(&self, source: &TableFactor, ctes: &Ctes) -> Option<String> {
        let (has_all, alias, own) = match source {
            TableFactor::Table { name, alias, .. } => {
                let given = parts(name);
                let cte = ctes.iter().rev().find(|(own, _)| given == [own.as_str()]);
                (cte.map_or_else(|| self.is_table(name), |(_, has_all)| *has_all), alias, given.last().cloned())
            }
            TableFactor::Derived { subquery, alias, .. } => (self.query(subquery, ctes), alias, None),
            _ => return None,
        };
        has_all.then(|| alias.as_ref().map(|alias| stored(&alias.name)).or(own).unwrap_or_default())
    }
}

/// All names are as Snowflake stores them. A definition that cannot be parsed counts as no use.
pub fn view_use(definition: &str, place: [&str; 2], table: [&str; 3]) -> ViewUse {
    let search = Search { place, table };
    let mentions = definition.to_uppercase().contains(&table[2].replace('"', "\"\"").to_uppercase());
    let Some(query) = mentions.then(|| query_of(definition)).flatten() else { return ViewUse::None };
    let found =
        |name: &ObjectName| if search.is_table(name) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    match visit_relations(&query, found).is_break() {
        true if search.query(&query, &Ctes::new()) => ViewUse::TakesAllColumns,
        true => ViewUse::Reads,
        false => ViewUse::None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_star_that_reaches_the_views_own_columns_counts() {
        for (query, expected) in [
            ("select * from t", ViewUse::TakesAllColumns),
            ("select a.*, 1 as one from other join \"DB\".public.T a on true", ViewUse::TakesAllColumns),
            ("with s as (select * from t), f as (select * from s) (select * from f)", ViewUse::TakesAllColumns),
            ("select 1 union all select * from (select * from public.t)", ViewUse::TakesAllColumns),
            ("with s as (select * from t), f as (select id from s) select * from f", ViewUse::Reads),
            ("select count(*), other.* from t, other where exists (select * from t)", ViewUse::Reads),
            ("select * from elsewhere.t", ViewUse::None),
            ("select * from \"t\"", ViewUse::None),
        ] {
            let definition = format!("create secure view v (a comment 'as') copy grants comment = 'x' as {query}");
            assert_eq!(view_use(&definition, ["DB", "PUBLIC"], ["DB", "PUBLIC", "T"]), expected, "{query}");
        }
    }
}
