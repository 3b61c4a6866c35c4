//! A query for SQL Server inside another, where it may have no `WITH`, no `OPTION` and no bare `ORDER BY`.

use super::{Kind, Syntax, tokens};

#[derive(Debug, PartialEq)]
pub struct Nested {
    /// What must go before the outer query.
    pub before: String,
    pub inner: String,
    /// What must follow the outer query.
    pub after: String,
}

pub fn nest_for_sql_server(sql: &str) -> Nested {
    // The words outside all brackets, but for the names of variables, and where each starts.
    let (mut depth, mut words) = (0_i32, Vec::new());
    for token in tokens(sql, 0, Syntax::SqlServer) {
        match (token.kind, &sql[token.bytes.clone()]) {
            (Kind::Sign, "(") => depth += 1,
            (Kind::Sign, ")") => depth -= 1,
            (Kind::Word, word) if depth == 0 && !sql[..token.bytes.start].ends_with(['@', '#', '.']) => {
                words.push((word.to_uppercase(), token.bytes.start))
            }
            _ => {}
        }
    }
    let find = |wanted: &str| words.iter().find(|(word, _)| word == wanted).map(|(_, start)| *start);
    let with = words.first().filter(|(word, _)| word == "WITH").map(|(_, start)| *start);
    let (first, start) = with.zip(find("SELECT")).unwrap_or_default();
    let end = find("OPTION").filter(|end| *end > start).unwrap_or(sql.len());
    let is_bare =
        find("ORDER").is_some() && ["TOP", "OFFSET", "XML", "JSON"].into_iter().all(|word| find(word).is_none());
    Nested {
        before: sql[first..start].to_owned(),
        inner: format!("{}{}", &sql[start..end], if is_bare { "\nOFFSET 0 ROWS" } else { "" }),
        after: if end < sql.len() { format!("\n{}", &sql[end..]) } else { String::new() },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clauses_that_cannot_be_nested_move_out() {
        for (sql, before, inner, after) in [
            ("SELECT a FROM t WITH (NOLOCK)", "", "SELECT a FROM t WITH (NOLOCK)", ""),
            (
                ";with [select] (a) as (select 1), b as (select ')')\nselect * from b order by 1 option (maxrecursion 0)",
                "with [select] (a) as (select 1), b as (select ')')\n",
                "select * from b order by 1 \nOFFSET 0 ROWS",
                "\noption (maxrecursion 0)",
            ),
            ("SELECT TOP 3 a FROM t ORDER BY a", "", "SELECT TOP 3 a FROM t ORDER BY a", ""),
            ("SELECT rank() OVER (ORDER BY a) AS r FROM t", "", "SELECT rank() OVER (ORDER BY a) AS r FROM t", ""),
        ] {
            assert_eq!(
                nest_for_sql_server(sql),
                Nested { before: before.into(), inner: inner.into(), after: after.into() }
            );
        }
    }
}
