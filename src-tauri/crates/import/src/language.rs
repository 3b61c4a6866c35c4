//! The SQL that is being read: a platform's, or Tutti's own.

use sqlparser::ast::{self, Expr as Ast};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token, Whitespace};
use tutti_model::sql_text::Syntax;
use tutti_model::{Problem, TableName, limits};
use tutti_sql::catalog::{self, Kind};
use tutti_sql::{Platform, Vendor};

#[derive(Clone, Copy)]
pub struct Language(pub Option<Platform>);

/// A comment's text, and where it starts.
pub type Comment = (Location, String);

impl Language {
    /// Tutti's own SQL is written as DuckDB's is.
    fn written_as(self) -> Platform {
        self.0.unwrap_or(Platform::DuckDb)
    }

    pub fn syntax(self) -> Syntax {
        Vendor::Platform(self.written_as()).syntax()
    }

    pub fn statement(self, sql: &str) -> Result<ast::Statement, Problem> {
        let unreadable =
            |why: String| Problem::error(format!("Tutti cannot parse it: {}.", &why[..why.floor_char_boundary(200)]));
        let tokens = self.written_as().tokens(sql).map_err(|error| unreadable(error.to_string()))?;
        // A chain of operators is a tree as deep as it is long.
        let is_free = |token: &Token| {
            matches!(token, Token::Whitespace(_) | Token::Comma | Token::Number(..) | Token::SingleQuotedString(_))
        };
        if tokens.iter().filter(|token| !is_free(&token.token)).count() > limits::EXPRESSION_WORDS {
            return Err(unreadable(format!("it has more than {} words", limits::EXPRESSION_WORDS)));
        }
        let mut parser = Parser::new(self.written_as().grammar())
            .with_recursion_limit(limits::EXPRESSION_DEPTH)
            .with_tokens_with_locations(tokens);
        let parsed = parser.parse_statement().and_then(|parsed| {
            let _ = parser.consume_token(&Token::SemiColon);
            parser.expect_token(&Token::EOF).map(|_| parsed)
        });
        parsed.map_err(|error| match error {
            ParserError::ParserError(why) | ParserError::TokenizerError(why) => unreadable(why),
            ParserError::RecursionLimitExceeded => unreadable("it is nested too deep".into()),
        })
    }

    pub fn query(self, sql: &str) -> Result<Box<ast::Query>, Problem> {
        match self.statement(sql)? {
            ast::Statement::Query(query) => Ok(query),
            _ => Err(Problem::error("It is no query.")),
        }
    }

    pub fn comments(self, sql: &str) -> Vec<Comment> {
        let text = |token: Token| match token {
            Token::Whitespace(
                Whitespace::SingleLineComment { comment, .. } | Whitespace::MultiLineComment(comment),
            ) => {
                let lines = comment
                    .lines()
                    .map(|line| line.trim_matches(|letter: char| "*-=".contains(letter) || letter.is_whitespace()));
                Some(Vec::from_iter(lines).join("\n").trim().to_owned()).filter(|text| !text.is_empty())
            }
            _ => None,
        };
        let tokens = self.written_as().tokens(sql).unwrap_or_default();
        tokens.into_iter().filter_map(|token| Some((token.span.start, text(token.token)?))).collect()
    }

    pub fn name(self, given: &ast::Ident) -> String {
        self.written_as().folded(given)
    }

    pub fn parts(self, given: &ast::ObjectName) -> Vec<String> {
        given.0.iter().filter_map(|part| Some(self.name(part.as_ident()?))).collect()
    }

    pub fn table_name(self, given: &ast::ObjectName) -> Result<TableName, Problem> {
        // DuckDB reads a file that is named in the place of a table.
        let is_name = given.0.iter().all(|part| part.as_ident().is_some_and(|name| name.quote_style != Some('\'')));
        TableName::from_parts(self.parts(given))
            .filter(|_| is_name)
            .map_or_else(|| crate::unfit(format!("the table {given}")), Ok)
    }

    pub fn reference(self, name: &str) -> String {
        self.written_as().reference(name)
    }

    pub fn table_reference(self, name: &TableName) -> String {
        Vec::from_iter(name.parts().map(|part| self.reference(part))).join(".")
    }

    pub fn is_aggregate(self, value: &Ast) -> bool {
        let Ast::Function(call @ ast::Function { over: None, .. }) = value else { return false };
        let name = call.name.to_string().to_lowercase();
        let is_known = match self.0 {
            Some(own) => own.translation().is_aggregate(&name),
            None => catalog::find(&name)
                .map_or(catalog::is_native_aggregate(&name), |function| function.kind == Kind::Aggregate),
        };
        is_known
            || call.filter.is_some()
            || !call.within_group.is_empty()
            || matches!(&*name, "grouping" | "grouping_id")
    }

    /// Whether a function's argument is a unit of time, and not a column of that name.
    pub fn is_unit(self, function: &str, (position, count): (usize, usize), word: &str) -> bool {
        let is_named = |name: &String| name.eq_ignore_ascii_case(function);
        let Some(own) = self.0.map(Platform::translation) else {
            let takes_one = |known: &catalog::Function| {
                ["(unit ", "(part literal"].iter().any(|first| known.signature.contains(first))
            };
            return position == 0 && catalog::find(&function.to_lowercase()).is_some_and(takes_one);
        };
        let rules = own.rules().iter().filter(|rule| rule.names.iter().any(is_named) && rule.params.len() == count);
        own.is_word(word) && rules.into_iter().any(|rule| rule.params[position] == "unit")
    }

    /// A word such as `sysdate`, or a variable.
    pub fn is_value(self, name: &ast::Ident) -> bool {
        let is_variable =
            name.value.strip_prefix('$').is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_uppercase()));
        name.quote_style.is_none() && (is_variable || self.0.is_some_and(|own| own.translation().is_word(&name.value)))
    }

    pub fn sorts_nulls_last(self, options: &ast::OrderByOptions) -> bool {
        let is_descending = matches!(options.sort, Some(ast::OrderBySort::Desc));
        !options.nulls_first.unwrap_or(self.0.is_some_and(|own| own.translation().sorts_nulls_first(is_descending)))
    }
}
