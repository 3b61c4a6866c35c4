use std::ops::Range;

use sqlparser::dialect::Dialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Tokenizer};
use tutti_model::variables::ExpandedSql;
use tutti_model::{Problem, Variables, limits};

use crate::{Platform, Vendor};

/// The SQL that users write: standard, with backticks and `$id`.
#[derive(Debug)]
pub(crate) struct Portable;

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

    /// The parser would take `doc -> 'id'` for a lambda.
    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<sqlparser::ast::Expr, ParserError>> {
        let is_operand = parser.peek_nth_token_ref(1).token == Token::Arrow && is_operand(parser);
        is_operand.then(|| parser.parse_identifier().map(sqlparser::ast::Expr::Identifier))
    }

    supported!(
        supports_filter_during_aggregation,
        supports_within_after_array_aggregation,
        supports_group_by_expr,
        supports_group_by_with_modifier,
        supports_in_empty_list,
        supports_window_function_null_treatment_arg,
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

/// Whether the name before an arrow is a value. A lambda is an argument, and its body reads the name.
fn is_operand(parser: &Parser) -> bool {
    let mut tokens = (parser.index()..)
        .map(|index| &parser.token_at(index).token)
        .filter(|token| !matches!(token, Token::Whitespace(_)))
        .peekable();
    let Some(name @ Token::Word(_)) = tokens.next() else { return false };
    let mut depth = 0;
    while let Some(token) = tokens.next() {
        match token {
            Token::Comma | Token::RParen | Token::RBracket if depth == 0 => break,
            Token::Word(word) if depth == 0 && word.keyword == Keyword::FROM => break,
            Token::EOF => break,
            Token::LParen | Token::LBracket => depth += 1,
            Token::RParen | Token::RBracket => depth -= 1,
            _ if token == name && tokens.peek() != Some(&&Token::Arrow) => {
                return !matches!(parser.get_current_token().token, Token::LParen | Token::Comma);
            }
            _ => {}
        }
    }
    true
}

/// SQL as typed, and with its variables replaced.
pub struct Text<'a> {
    pub typed: &'a str,
    pub expanded: ExpandedSql,
    pub source: Option<Platform>,
}

pub fn too_deep() -> Problem {
    Problem::error(format!("The expression is nested too deep: the limit is {} levels.", limits::EXPRESSION_DEPTH))
        .cure("Compute part of it in an earlier step.")
}

impl<'a> Text<'a> {
    pub fn new(typed: &'a str, variables: &Variables) -> Result<Text<'a>, Problem> {
        Text::written_in(None, typed, variables)
    }

    pub fn written_in(source: Option<Platform>, typed: &'a str, variables: &Variables) -> Result<Text<'a>, Problem> {
        let expanded = variables
            .expand_native(typed, source.map(|source| Vendor::Platform(source).syntax()).unwrap_or_default())?;
        if expanded.text.contains('\0') {
            return Err(Problem::error("The text has a NUL character.").cure("Remove it."));
        }
        Ok(Text { typed, expanded, source })
    }

    /// Parses all of the text, but for a final `;`.
    pub fn parse<T>(&self, parse: impl FnOnce(&mut Parser) -> Result<T, ParserError>) -> Result<T, Problem> {
        let tokens = match self.source {
            Some(source) => source.tokens(&self.expanded.text),
            None => Tokenizer::new(&Portable, &self.expanded.text).tokenize_with_location(),
        };
        let mut tokens = tokens.map_err(|error| self.syntax_error(&error.message, Some(error.location)))?;
        self.source.into_iter().for_each(|source| source.read_literals(&mut tokens));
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
        mark_as_of_joins(&mut tokens);
        lift_null_treatments(&mut tokens);
        let mut parser = Parser::new(self.source.map_or(&Portable, Platform::grammar))
            .with_recursion_limit(limits::EXPRESSION_DEPTH)
            .with_tokens_with_locations(tokens);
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
            .marking(self.typed, self.expanded.original_range(start..start + word))
    }

    fn offset(&self, location: Location) -> Option<usize> {
        let text = &self.expanded.text;
        let line: usize = text.split_inclusive('\n').take(location.line.checked_sub(1)? as usize).map(str::len).sum();
        let column = text[line..].char_indices().nth(location.column.checked_sub(1)? as usize);
        Some(column.map_or(text.len(), |(offset, _)| line + offset))
    }

    pub fn bytes(&self, span: Span) -> Option<Range<usize>> {
        Some(balanced(&self.expanded.text, self.offsets(span)?))
    }

    pub fn offsets(&self, span: Span) -> Option<Range<usize>> {
        Some(self.offset(span.start)?..self.offset(span.end)?)
    }
}

/// The parser's spans leave out brackets, and the keyword before one, so they may end inside a call.
fn balanced(text: &str, Range { mut start, mut end }: Range<usize>) -> Range<usize> {
    let (mut open, mut closed, mut at) = (0_usize, 0_usize, start);
    while let Some(letter) = text[at..].chars().next().filter(|_| at < end || open > 0) {
        match letter {
            '(' => open += 1,
            ')' if open > 0 => open -= 1,
            ')' => closed += 1,
            _ => {}
        }
        let quoted = matches!(letter, '\'' | '"' | '`').then(|| tutti_model::names::quoted_length(&text[at..]));
        at += quoted.flatten().unwrap_or(letter.len_utf8());
    }
    end = end.max(at);
    for _ in 0..closed {
        start = text[..start]
            .rfind('(')
            .map_or(start, |bracket| text[..bracket].trim_end_matches(char::is_alphabetic).len());
    }
    start..end
}

fn keyword(token: &TokenWithSpan) -> Keyword {
    if let Token::Word(word) = &token.token { word.keyword } else { Keyword::NoKeyword }
}

/// In `lag(abs(x) IGNORE NULLS) OVER …` the parser would give the two words to `abs`. They move behind the bracket.
fn lift_null_treatments(tokens: &mut [TokenWithSpan]) {
    let places = Vec::from_iter((0..tokens.len()).filter(|&at| !matches!(tokens[at].token, Token::Whitespace(_))));
    for run in places.windows(4) {
        let words = [0, 1, 3].map(|at| keyword(&tokens[run[at]]));
        if matches!(words, [Keyword::IGNORE | Keyword::RESPECT, Keyword::NULLS, Keyword::OVER])
            && tokens[run[2]].token == Token::RParen
        {
            tokens[run[0]..=run[2]].rotate_right(1);
        }
    }
}

/// The parser knows `ASOF JOIN` only with `MATCH_CONDITION`. Any other is given to it as a `GLOBAL` join, a word that
/// has no other use here.
fn mark_as_of_joins(tokens: &mut [TokenWithSpan]) {
    let is_join =
        |word| matches!(word, Keyword::JOIN | Keyword::LEFT | Keyword::INNER | Keyword::RIGHT | Keyword::FULL);
    for index in 0..tokens.len() {
        let (Keyword::ASOF | Keyword::GLOBAL) = keyword(&tokens[index]) else { continue };
        let mut depth = 0;
        let mut later = tokens[index + 1..].iter().filter(|token| !matches!(token.token, Token::Whitespace(_)));
        if !later.next().map(keyword).is_some_and(is_join) {
            continue;
        }
        let condition = later.find_map(|token| {
            depth += i32::from(token.token == Token::LParen) - i32::from(token.token == Token::RParen);
            Some(keyword(token))
                .filter(|word| depth == 0 && matches!(word, Keyword::ON | Keyword::USING | Keyword::MATCH_CONDITION))
        });
        tokens[index].token = match keyword(&tokens[index]) {
            // ClickHouse's own says only where the rows are sent.
            Keyword::GLOBAL => Token::Whitespace(sqlparser::tokenizer::Whitespace::Space),
            _ if condition == Some(Keyword::MATCH_CONDITION) => continue,
            _ => Token::make_keyword("GLOBAL"),
        };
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
