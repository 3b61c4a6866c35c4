use std::ops::Range;

use sqlparser::dialect::Dialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Span, Token, Tokenizer};
use tutti_model::variables::ExpandedSql;
use tutti_model::{Problem, Variables, limits};

/// The SQL that users write: standard, with backticks and `$id`.
#[derive(Debug)]
struct Portable;

macro_rules! supported {
    ($($feature:ident),*) => { $(fn $feature(&self) -> bool { true })* };
}

impl Dialect for Portable {
    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_' || c == '$'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || c == '_' || c == '$'
    }

    supported!(
        supports_filter_during_aggregation,
        supports_within_after_array_aggregation,
        supports_group_by_expr,
        supports_comma_separated_trim,
        supports_named_fn_args_with_assignment_operator,
        supports_lambda_functions,
        supports_select_wildcard_exclude,
        supports_select_wildcard_except,
        supports_from_first_select,
        supports_order_by_all,
        supports_window_clause_named_window_reference,
        supports_tilde_like_match_operator,
        supports_bitwise_shift_operators,
        allow_extract_single_quotes,
        allow_extract_custom
    );
}

/// SQL as typed, and with its variables replaced.
pub struct Text<'a> {
    pub typed: &'a str,
    pub expanded: ExpandedSql,
}

pub fn too_deep() -> Problem {
    Problem::error(format!("The expression is nested too deep: the limit is {} levels.", limits::EXPRESSION_DEPTH))
        .cure("Compute part of it in an earlier step.")
}

impl<'a> Text<'a> {
    pub fn new(typed: &'a str, variables: &Variables) -> Result<Text<'a>, Problem> {
        let expanded = variables.expand_sql(typed)?;
        if expanded.text.contains('\0') {
            return Err(Problem::error("The text has a NUL character.").cure("Remove it."));
        }
        Ok(Text { typed, expanded })
    }

    /// Parses all of the text, but for a final `;`.
    pub fn parse<T>(&self, parse: impl FnOnce(&mut Parser) -> Result<T, ParserError>) -> Result<T, Problem> {
        let tokens = Tokenizer::new(&Portable, &self.expanded.text)
            .tokenize_with_location()
            .map_err(|error| self.syntax_error(&error.message, Some(error.location)))?;
        let is_free = |token: &Token| {
            matches!(token, Token::Whitespace(_) | Token::Comma | Token::Number(..) | Token::SingleQuotedString(_))
        };
        if tokens.iter().filter(|token| !is_free(&token.token)).count() > limits::EXPRESSION_WORDS {
            return Err(Problem::error(format!(
                "The expression is too long: the limit is {} words and operators.",
                limits::EXPRESSION_WORDS
            ))
            .cure("Split it over several steps."));
        }
        let mut depth = 0_usize;
        for token in &tokens {
            depth = (depth + usize::from(token.token == Token::LParen))
                .saturating_sub((token.token == Token::RParen).into());
            if depth > limits::EXPRESSION_DEPTH {
                return Err(too_deep());
            }
        }
        let mut parser =
            Parser::new(&Portable).with_recursion_limit(limits::EXPRESSION_DEPTH).with_tokens_with_locations(tokens);
        let parsed = parse(&mut parser).map_err(|error| match error {
            ParserError::RecursionLimitExceeded => too_deep(),
            ParserError::TokenizerError(message) | ParserError::ParserError(message) => {
                let (message, location) = split_location(&message);
                self.syntax_error(message, location)
            }
        })?;
        let _ = parser.consume_token(&Token::SemiColon);
        match parser.peek_token() {
            end if end.token == Token::EOF => Ok(parsed),
            extra => Err(self.syntax_error(&format!("Did not expect {} here", extra.token), Some(extra.span.start))),
        }
    }

    fn syntax_error(&self, message: &str, location: Option<Location>) -> Problem {
        let text = &self.expanded.text;
        let last = text.floor_char_boundary(text.trim_end().len().saturating_sub(1));
        let start = location.and_then(|location| self.offset(location)).unwrap_or(last).min(last);
        let word = text[start..].find(char::is_whitespace).unwrap_or(text.len() - start);
        let message = message.replace("Expected: ", "Expected ").replace("found: EOF", "found the end");
        let message = message.replace("found: ", "found ");
        Problem::error(format!("The SQL cannot be read. {}.", &message[..message.floor_char_boundary(300)]))
            .cure("Text goes in 'single quotes', and a name with spaces or signs in \"double quotes\".")
            .marking(self.typed, self.expanded.original_range(start..start + word))
    }

    fn offset(&self, location: Location) -> Option<usize> {
        let text = &self.expanded.text;
        let line: usize = text.split_inclusive('\n').take(location.line.checked_sub(1)? as usize).map(str::len).sum();
        let column = text[line..].char_indices().nth(location.column.checked_sub(1)? as usize);
        Some(column.map_or(text.len(), |(offset, _)| line + offset))
    }

    pub fn bytes(&self, span: Span) -> Option<Range<usize>> {
        Some(self.offset(span.start)?..self.offset(span.end)?)
    }
}

/// The parser gives a location only as the end of its message.
fn split_location(message: &str) -> (&str, Option<Location>) {
    let located = message.rsplit_once(" at Line: ").and_then(|(message, place)| {
        let (line, column) = place.split_once(", Column: ")?;
        Some((message, Some(Location::new(line.parse().ok()?, column.parse().ok()?))))
    });
    located.unwrap_or((message, None))
}
