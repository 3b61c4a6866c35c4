//! SQL as text: where its quotes, comments and statements begin and end.

mod nesting;
mod split;

use std::ops::Range;

pub use nesting::{Nested, nest_for_sql_server};
pub use split::{Statement, split};

/// The rules by which a database reads quotes and comments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    /// PostgreSQL's, which DuckDB and Tutti's own expressions share.
    #[default]
    Standard,
    MySql,
    ClickHouse,
    Sqlite,
    /// Redshift's and Snowflake's: a backslash escapes in a literal, and not in a name.
    Warehouse,
    Spark,
    /// A script is batches, with lines of `GO` between them.
    SqlServer,
    /// A block ends only at a line of `/`.
    Oracle,
    /// Salesforce's, in which only a backslash escapes a quote.
    Soql,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Space,
    Comment,
    Word,
    /// A literal or a name. `has_escapes` says that a backslash hides the next letter.
    Quoted {
        closing: char,
        has_escapes: bool,
    },
    /// Text after a mark of this length, such as `$$` or `$BODY$`, and up to the same again.
    Body {
        mark: usize,
        is_closed: bool,
    },
    /// Oracle's `q'[…]'`, in which nothing can be escaped, so no variable is replaced.
    Delimited,
    /// One character.
    Sign,
}

pub(crate) struct Token {
    pub kind: Kind,
    pub bytes: Range<usize>,
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The tokens from `offset` on. One that is never closed runs to the end.
pub(crate) fn tokens(sql: &str, mut offset: usize, syntax: Syntax) -> impl Iterator<Item = Token> {
    std::iter::from_fn(move || {
        let (before, rest) = sql.split_at(offset);
        let (kind, length) = syntax.token(before, rest, rest.chars().next()?);
        offset += length;
        Some(Token { kind, bytes: offset - length..offset })
    })
}

impl Syntax {
    pub fn has_escapes(self) -> bool {
        matches!(self, Syntax::MySql | Syntax::ClickHouse | Syntax::Warehouse | Syntax::Spark | Syntax::Soql)
    }

    fn token(self, before: &str, rest: &str, first: char) -> (Kind, usize) {
        let run = |is_part: fn(char) -> bool| rest.find(|letter| !is_part(letter)).unwrap_or(rest.len());
        let line = || match self {
            Syntax::Standard => (Kind::Comment, run(|letter| letter != '\n' && letter != '\r')),
            _ => (Kind::Comment, run(|letter| letter != '\n')),
        };
        match rest.as_bytes() {
            [b'-', b'-', next, ..] if self == Syntax::MySql && *next > b' ' => (Kind::Sign, 1),
            [b'-', b'-', ..] => line(),
            [b'#', ..] if matches!(self, Syntax::MySql | Syntax::ClickHouse) => line(),
            [b'/', b'/', ..]
                if self == Syntax::ClickHouse || (self == Syntax::Warehouse && !before.ends_with([':', '/'])) =>
            {
                line()
            }
            [b'/', b'*', ..] => (Kind::Comment, self.comment_length(rest.as_bytes())),
            [b'q' | b'Q', b'\'', opening @ b'!'..=b'~', ..]
            | [b'n' | b'N', b'q' | b'Q', b'\'', opening @ b'!'..=b'~', ..]
                if self == Syntax::Oracle =>
            {
                let closing = char::from(
                    b"[{(<".iter().position(|bracket| bracket == opening).map_or(*opening, |index| b"]})>"[index]),
                );
                let start = rest.find('\'').unwrap_or(0) + 2;
                (Kind::Delimited, rest[start..].find(&format!("{closing}'")).map_or(rest.len(), |end| start + end + 2))
            }
            [b'[', ..] if self == Syntax::SqlServer => {
                (Kind::Quoted { closing: ']', has_escapes: false }, quoted_length(rest.as_bytes(), b']', false))
            }
            [b'[', ..] if self == Syntax::Sqlite => {
                (Kind::Quoted { closing: ']', has_escapes: false }, rest.find(']').map_or(rest.len(), |end| end + 1))
            }
            [quote @ (b'\'' | b'"' | b'`'), ..] => {
                let has_escapes = match self {
                    Syntax::Standard => {
                        *quote == b'\''
                            && before.strip_suffix(['e', 'E']).is_some_and(|start| !start.ends_with(is_word))
                    }
                    Syntax::Warehouse => *quote == b'\'',
                    Syntax::MySql | Syntax::Spark => *quote != b'`',
                    _ => self.has_escapes(),
                };
                (Kind::Quoted { closing: first, has_escapes }, quoted_length(rest.as_bytes(), *quote, has_escapes))
            }
            [b'$', ..]
                if matches!(self, Syntax::Standard | Syntax::ClickHouse | Syntax::Warehouse)
                    && !before.ends_with(is_word) =>
            {
                body(rest).unwrap_or((Kind::Sign, 1))
            }
            _ if is_word(first) => (Kind::Word, run(is_word)),
            _ if first.is_whitespace() || first == '\u{feff}' => (Kind::Space, first.len_utf8()),
            _ => (Kind::Sign, first.len_utf8()),
        }
    }

    fn comment_length(self, text: &[u8]) -> usize {
        let (mut depth, mut at) = (1, 2);
        while depth > 0 && at < text.len() {
            match text[at..] {
                [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
                [b'/', b'*', ..]
                    if matches!(self, Syntax::Standard | Syntax::ClickHouse | Syntax::Spark | Syntax::SqlServer) =>
                {
                    (depth, at) = (depth + 1, at + 2)
                }
                _ => at += 1,
            }
        }
        at
    }
}

fn quoted_length(text: &[u8], closing: u8, has_escapes: bool) -> usize {
    let mut at = 1;
    while at < text.len() {
        let is_quote = text[at] == closing;
        if is_quote && text.get(at + 1) != Some(&closing) {
            return at + 1;
        }
        at += if is_quote || (has_escapes && text[at] == b'\\') { 2 } else { 1 };
    }
    text.len()
}

/// The body that `text` starts with. `$A$B` is two variables, unless that mark comes again.
fn body(text: &str) -> Option<(Kind, usize)> {
    let tag = text[1..].find(|letter| !is_word(letter))?;
    let mark = text.get(..tag + 2).filter(|mark| mark.ends_with('$') && !mark.as_bytes()[1].is_ascii_digit())?;
    let end = text[mark.len()..].find(mark).map(|length| length + 2 * mark.len());
    let may_be_variables = mark[1..].starts_with(char::is_uppercase);
    (end.is_some() || !may_be_variables)
        .then_some((Kind::Body { mark: mark.len(), is_closed: end.is_some() }, end.unwrap_or(text.len())))
}
