//! Cutting a platform's SQL into tokens, and the grammar that reads them.

use std::any::TypeId;

use sqlparser::ast;
use sqlparser::dialect::{self, Dialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer, TokenizerError, Whitespace};

use crate::bind::{Portable, reference};
use crate::{Platform, upper_if_plain};

macro_rules! supported {
    ($($feature:ident),*) => { $(fn $feature(&self) -> bool { true })* };
}

/// The parser's own takes `doc -> 'id'` for a lambda, and gives `^` and `||` the wrong ranks.
#[derive(Debug)]
struct DuckDb;

impl Dialect for DuckDb {
    fn dialect(&self) -> TypeId {
        TypeId::of::<dialect::DuckDbDialect>()
    }

    fn is_identifier_start(&self, letter: char) -> bool {
        letter.is_alphabetic() || letter == '_'
    }

    fn is_identifier_part(&self, letter: char) -> bool {
        Portable.is_identifier_part(letter)
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<ast::Expr, ParserError>> {
        Portable.parse_prefix(parser)
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        match parser.peek_token_ref().token {
            Token::Caret => Some(Ok(45)),
            Token::StringConcat | Token::Tilde | Token::ExclamationMarkTilde | Token::CaretAt => Some(Ok(25)),
            _ => None,
        }
    }

    fn parse_infix(&self, parser: &mut Parser, left: &ast::Expr, rank: u8) -> Option<Result<ast::Expr, ParserError>> {
        parser.consume_token(&Token::CaretAt).then(|| {
            let (left, right) = (Box::new(left.clone()), Box::new(parser.parse_subexpr(rank)?));
            Ok(ast::Expr::BinaryOp { left, op: ast::BinaryOperator::PGStartsWith, right })
        })
    }

    supported!(
        supports_trailing_commas,
        supports_filter_during_aggregation,
        supports_within_after_array_aggregation,
        supports_group_by_expr,
        supports_window_function_null_treatment_arg,
        supports_comma_separated_trim,
        supports_named_fn_args_with_assignment_operator,
        supports_lambda_functions,
        supports_select_wildcard_exclude,
        supports_select_wildcard_replace,
        supports_select_wildcard_rename,
        supports_from_first_select,
        supports_order_by_all,
        supports_window_clause_named_window_reference,
        supports_tilde_like_match_operator,
        supports_bitwise_shift_operators,
        supports_string_escape_constant,
        supports_numeric_literal_underscores,
        supports_nested_comments,
        allow_extract_single_quotes,
        allow_extract_custom
    );
}

/// The parser's own knows no backslash in a literal.
#[derive(Debug)]
struct SparkTokens;

impl Dialect for SparkTokens {
    fn is_delimited_identifier_start(&self, letter: char) -> bool {
        letter == '`'
    }

    fn is_identifier_start(&self, letter: char) -> bool {
        letter.is_alphabetic() || letter == '_'
    }

    fn is_identifier_part(&self, letter: char) -> bool {
        letter.is_alphanumeric() || letter == '_'
    }

    supported!(supports_string_literal_backslash_escape, supports_nested_comments);
}

impl Platform {
    pub fn grammar(self) -> &'static dyn Dialect {
        match self {
            Platform::DuckDb => &DuckDb,
            Platform::Postgres => &dialect::PostgreSqlDialect {},
            Platform::ClickHouse => &dialect::ClickHouseDialect {},
            Platform::Redshift => &dialect::RedshiftSqlDialect {},
            Platform::Snowflake => &dialect::SnowflakeDialect,
            Platform::Spark => &dialect::SparkSqlDialect,
        }
    }

    /// Literals stay as they are written, so that what is parsed can be printed again. `$id` is a word.
    pub fn tokens(self, sql: &str) -> Result<Vec<TokenWithSpan>, TokenizerError> {
        let dialect = if self == Platform::Spark { &SparkTokens } else { self.grammar() };
        let mut tokens = Tokenizer::new(dialect, sql).with_unescape(false).tokenize_with_location()?;
        for at in 0..tokens.len() {
            let is_doubled = tokens.get(at + 1).is_some_and(|next| next.token == Token::Mul);
            match &mut tokens[at].token {
                Token::Placeholder(name) if name.starts_with('$') => {
                    tokens[at].token = Token::make_word(&name.clone(), None)
                }
                Token::Word(word) if let Some(quote @ ('"' | '`')) = word.quote_style => {
                    word.value = word.value.replace(&format!("{quote}{quote}"), &quote.to_string());
                }
                Token::Mul if is_doubled && self == Platform::DuckDb => {
                    (tokens[at].token, tokens[at + 1].token) = (Token::Caret, Token::Whitespace(Whitespace::Space));
                }
                _ => {}
            }
        }
        self.plain_extracts(&mut tokens);
        Ok(tokens)
    }

    /// The parser knows only the standard words after `EXTRACT(`.
    fn plain_extracts(self, tokens: &mut [TokenWithSpan]) {
        let places = Vec::from_iter((0..tokens.len()).filter(|&at| !matches!(tokens[at].token, Token::Whitespace(_))));
        for run in places.windows(4) {
            let [Token::Word(call), Token::LParen, Token::Word(word), Token::Word(from)] =
                [0, 1, 2, 3].map(|at| &tokens[run[at]].token)
            else {
                continue;
            };
            let unit = self.translation().units.get(word.value.to_lowercase().as_str());
            match unit.filter(|_| [call.keyword, from.keyword] == [Keyword::EXTRACT, Keyword::FROM]) {
                Some(unit) if self == Platform::Spark && crate::catalog::date_unit(unit).is_err() => {
                    let words =
                        [Token::make_word("date_part", None), Token::SingleQuotedString((*unit).into()), Token::Comma];
                    [0, 2, 3].into_iter().zip(words).for_each(|(at, word)| tokens[run[at]].token = word);
                }
                Some(unit) if matches!(self, Platform::Redshift | Platform::Spark) => {
                    tokens[run[2]].token = Token::make_keyword(unit)
                }
                _ => {}
            }
        }
    }

    /// Gives each literal its value.
    pub(crate) fn read_literals(self, tokens: &mut [TokenWithSpan]) {
        let own = self.translation();
        for at in 0..tokens.len() {
            let is_raw = self == Platform::Spark
                && at > 0
                && matches!(&tokens[at - 1].token, Token::Word(word) if word.value.eq_ignore_ascii_case("r"));
            let value = match &mut tokens[at].token {
                Token::SingleQuotedString(raw) | Token::DoubleQuotedString(raw) if is_raw => raw.clone(),
                Token::SingleQuotedString(raw) => self.unescaped(raw, '\''),
                Token::DoubleQuotedString(raw) => self.unescaped(raw, '"'),
                Token::EscapedStringLiteral(value) | Token::UnicodeStringLiteral(value) => value.clone(),
                Token::DollarQuotedString(quoted) => quoted.value.clone(),
                Token::Number(text, _) => {
                    text.retain(|letter| letter != '_');
                    if own.has("fractions", "float") && text.contains('.') && !text.contains(['e', 'E']) {
                        text.push_str("e0");
                    }
                    continue;
                }
                _ => continue,
            };
            tokens[at].token = Token::SingleQuotedString(value);
            if is_raw {
                tokens[at - 1].token = Token::Whitespace(Whitespace::Space);
            }
        }
    }

    fn unescaped(self, raw: &str, quote: char) -> String {
        let own = self.translation();
        let keeps_unknown = own.has("strings", "backslash-kept");
        let has_escapes = keeps_unknown || own.has("strings", "backslash");
        let (mut value, mut letters) = (String::new(), raw.chars());
        while let Some(letter) = letters.next() {
            if letter != quote && (letter != '\\' || !has_escapes) {
                value.push(letter);
                continue;
            }
            if let Some((coded, length)) = self.coded(letters.as_str()).filter(|_| letter == '\\') {
                value.push(coded);
                letters.nth(length - 1);
                continue;
            }
            match letters.next().unwrap_or(letter) {
                'n' => value.push('\n'),
                'r' => value.push('\r'),
                't' => value.push('\t'),
                'b' => value.push('\u{8}'),
                'f' if self != Platform::Spark => value.push('\u{c}'),
                '0' => value.push('\0'),
                plain @ ('\\' | '\'' | '"') => value.push(plain),
                wildcard @ ('%' | '_') if self == Platform::Spark => value.extend(['\\', wildcard]),
                other if keeps_unknown => value.extend(['\\', other]),
                other => value.push(other),
            }
        }
        value
    }

    /// The character that follows a backslash as a number, and the length of that.
    fn coded(self, rest: &str) -> Option<(char, usize)> {
        let (start, length, radix) = match (rest.chars().next()?, self) {
            ('u', Platform::Snowflake | Platform::Spark) => (1, 5, 16),
            ('x', Platform::Snowflake | Platform::ClickHouse | Platform::Redshift) => (1, 3, 16),
            ('0'..='3', Platform::Snowflake | Platform::Spark | Platform::Redshift) => (0, 3, 8),
            _ => return None,
        };
        Some((char::from_u32(u32::from_str_radix(rest.get(start..length)?, radix).ok()?)?, length))
    }

    /// A name as Tutti shows it, after the platform has folded its case.
    pub fn folded(self, name: &ast::Ident) -> String {
        let (own, is_bare) = (self.translation(), name.quote_style.is_none());
        let lower = name.value.to_lowercase();
        let is_folded = own.has("names", "lower-even-quoted")
            || (own.has("names", "lower") && is_bare)
            || (own.has("names", "upper") && (is_bare || upper_if_plain(&lower) == name.value));
        if is_folded { lower } else { name.value.clone() }
    }

    /// How its SQL refers to a name: bare where it can be.
    pub fn reference(self, name: &str) -> String {
        let own = self.translation();
        if reference(None, name) == name && self.folded(&ast::Ident::new(name)) == name && !own.has("word", name) {
            return name.to_owned();
        }
        let name = if own.has("names", "upper") { upper_if_plain(name) } else { name.to_owned() };
        ast::Ident::with_quote(if self == Platform::Spark { '`' } else { '"' }, name).to_string()
    }
}
