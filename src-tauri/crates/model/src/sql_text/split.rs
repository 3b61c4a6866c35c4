//! Cutting a script into its statements.

use super::{Kind, Syntax, Token, tokens};

#[derive(Clone, Debug, PartialEq)]
pub struct Statement<'a> {
    /// Without the comments before it and the `;` after it.
    pub text: &'a str,
    pub offset: usize,
    /// Counted from 1.
    pub line: usize,
}

impl Statement<'_> {
    /// Its first word, in upper case.
    pub fn verb(&self) -> String {
        self.text.chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_uppercase()
    }

    /// In upper case, without those in quotes and comments.
    pub fn words(&self, syntax: Syntax) -> impl Iterator<Item = String> {
        tokens(self.text, 0, syntax)
            .filter(|token| token.kind == Kind::Word)
            .map(|word| self.text[word.bytes].to_uppercase())
    }

    pub fn first_words(&self, syntax: Syntax) -> Vec<String> {
        self.words(syntax).take(4).collect()
    }
}

/// A `;` in a literal, a quoted name, a comment or a routine's body ends no statement.
pub fn split(sql: &str, syntax: Syntax) -> Vec<Statement<'_>> {
    let (mut statements, mut delimiter) = (Vec::new(), ";");
    let (mut offset, mut line, mut counted) = (0, 1, 0);
    while let Some(first) = tokens(sql, offset, syntax).find(|token| is_content(sql, token, syntax)) {
        let start = first.bytes.start;
        if syntax == Syntax::MySql && sql[first.bytes].eq_ignore_ascii_case("delimiter") {
            offset = sql[start..].find('\n').map_or(sql.len(), |end| start + end);
            delimiter = sql[start..offset].split_whitespace().nth(1).unwrap_or(";");
            continue;
        }
        let (end, next) = match syntax {
            Syntax::SqlServer | Syntax::Oracle => end_of_batch(sql, start, syntax),
            _ => {
                let end = end_of_statement(sql, start, syntax, delimiter);
                (end, end + delimiter.len())
            }
        };
        line += sql[counted..start].bytes().filter(|byte| *byte == b'\n').count();
        (counted, offset) = (start, sql.len().min(next));
        statements.extend((end > start).then(|| Statement { text: sql[start..end].trim_end(), offset: start, line }));
    }
    statements
}

/// MySQL runs what is in a comment that starts with `/*!`.
fn is_content(sql: &str, token: &Token, syntax: Syntax) -> bool {
    match token.kind {
        Kind::Space => false,
        Kind::Comment => {
            syntax == Syntax::MySql && ["/*!", "/*M!"].iter().any(|start| sql[token.bytes.clone()].starts_with(start))
        }
        _ => true,
    }
}

/// Where the text to send ends, and where what separates it from the next does.
fn end_of_batch(sql: &str, start: usize, syntax: Syntax) -> (usize, usize) {
    let content = || tokens(sql, start, syntax).filter(|token| is_content(sql, token, syntax));
    let mut words = content()
        .map(|token| &sql[token.bytes])
        .filter(|word| !is_any(word, &["or", "replace", "editionable", "noneditionable"]));
    let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    let is_block = is_any(first, &["begin", "declare", "<"])
        || (is_any(first, &["create"]) && is_any(second, &["procedure", "function", "package", "trigger", "type"]));
    let stands_alone = |bytes: &std::ops::Range<usize>| {
        let (before, after) =
            (sql[..bytes.start].trim_end_matches([' ', '\t']), sql[bytes.end..].trim_start_matches([' ', '\t', '\r']));
        (before.is_empty() || before.ends_with('\n'))
            && (after.is_empty() || after.starts_with('\n') || after.starts_with("--"))
    };
    let ends = |Token { bytes, .. }: &Token| match (syntax, &sql[bytes.clone()]) {
        (Syntax::SqlServer, word) => word.eq_ignore_ascii_case("go") && stands_alone(bytes),
        (_, sign) => (sign == ";" && !is_block) || (sign == "/" && stands_alone(bytes)),
    };
    content().find(ends).map_or((sql.len(), sql.len()), |token| (token.bytes.start, token.bytes.end))
}

fn end_of_statement(sql: &str, start: usize, syntax: Syntax, delimiter: &str) -> usize {
    let mut content = tokens(sql, start, syntax).filter(|token| is_content(sql, token, syntax)).peekable();
    let (mut nesting, mut previous) = (Nesting { syntax, ..Nesting::default() }, "");
    while let Some(Token { kind, bytes }) = content.next() {
        let may_end = matches!(kind, Kind::Sign | Kind::Word) && (delimiter != ";" || !nesting.is_open());
        if may_end && sql[bytes.start..].starts_with(delimiter) {
            return bytes.start;
        }
        let next = content.peek().map_or("", |next| &sql[next.bytes.clone()]);
        nesting.meet(previous, &sql[bytes.clone()], next);
        previous = &sql[bytes];
    }
    sql.len()
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Shape {
    /// A `CREATE` whose kind of object has not been named yet.
    Creation,
    Routine,
    /// Its actions stand in brackets.
    Rule,
    #[default]
    Plain,
}

#[derive(PartialEq)]
enum Block {
    Begin,
    Case,
    If,
}

/// What is open in a statement so far.
#[derive(Default)]
struct Nesting {
    syntax: Syntax,
    shape: Shape,
    brackets: usize,
    blocks: Vec<Block>,
}

fn is_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

impl Nesting {
    fn is_open(&self) -> bool {
        !self.blocks.is_empty() || (self.shape == Shape::Rule && self.brackets > 0)
    }

    fn meet(&mut self, previous: &str, text: &str, next: &str) {
        let is = |words: &[&str]| is_any(text, words);
        match self.shape {
            _ if text == "(" => self.brackets += 1,
            _ if text == ")" => self.brackets = self.brackets.saturating_sub(1),
            _ if previous.is_empty() && is(&["create"]) => self.shape = Shape::Creation,
            _ if previous.is_empty() && is(&["begin"]) && is_any(next, &["not"]) && self.syntax == Syntax::MySql => {
                (self.shape, self.blocks) = (Shape::Routine, vec![Block::Begin]);
            }
            // Snowflake's scripts have blocks outside routines.
            _ if previous.is_empty()
                && self.syntax == Syntax::Warehouse
                && is(&["begin"])
                && !is_any(next, &["", ";", "transaction", "work", "name", "isolation", "read"]) =>
            {
                (self.shape, self.blocks) = (Shape::Routine, vec![Block::Begin]);
            }
            Shape::Creation if is(&["procedure", "function", "trigger", "event"]) => self.shape = Shape::Routine,
            Shape::Creation if is(&["rule"]) => self.shape = Shape::Rule,
            Shape::Creation if is(&["table", "view", "index", "schema", "type", "as"]) => self.shape = Shape::Plain,
            Shape::Routine if self.brackets == 0 && previous != "." => self.meet_in_routine(previous, text, next),
            _ => {}
        }
    }

    /// `begin` and `end` may be the names of columns too.
    fn meet_in_routine(&mut self, previous: &str, text: &str, next: &str) {
        const BEFORE_A_COLUMN: [&str; 9] = ["select", "set", "where", "and", "or", "by", "of", ",", "="];
        const BEFORE_A_STATEMENT: [&str; 11] =
            [";", ":", ")", "row", "begin", "atomic", "then", "else", "do", "loop", "repeat"];
        let (is, innermost) = (|word: &str| text.eq_ignore_ascii_case(word), self.blocks.last());
        if is("begin") && !is_any(previous, &BEFORE_A_COLUMN) {
            let opens = self.syntax != Syntax::Standard || is_any(next, &["atomic"]);
            self.blocks.extend(opens.then_some(Block::Begin));
        } else if is("case") && !is_any(previous, &["end"]) {
            self.blocks.push(Block::Case);
        } else if is("if") && self.syntax == Syntax::MySql && is_any(previous, &BEFORE_A_STATEMENT) {
            // Within any other block it does not matter, and may be the function.
            self.blocks.extend(innermost.is_none_or(|block| *block == Block::If).then_some(Block::If));
        } else if is("end") && !is_any(next, &["loop", "while", "repeat", "for"]) {
            let closes = match innermost {
                Some(Block::If) => is_any(next, &["if"]),
                _ if is_any(next, &["if"]) => false,
                Some(Block::Begin) => is_any(previous, &[";", "begin", "atomic"]),
                _ => true,
            };
            self.blocks.truncate(self.blocks.len().saturating_sub(usize::from(closes)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `§` stands for a `;` that ends a statement.
    #[track_caller]
    fn check(syntax: Syntax, marked: &str) {
        let sql = marked.replace('§', ";");
        let found: Vec<&str> = split(&sql, syntax).iter().map(|statement| statement.text).collect();
        assert_eq!(found, marked.split('§').map(str::trim).filter(|text| !text.is_empty()).collect::<Vec<_>>());
    }

    #[test]
    fn quotes_and_comments_follow_each_database() {
        check(
            Syntax::Standard,
            r#"select 'a\'§ select E'b\';', e'''\';', "c;" /* /* ; */ ; */ + $$;$$ + $k$ $$; $k$§ x$a$§ y$a$"#,
        );
        check(
            Syntax::MySql,
            "select 'a\\';', `b\\`§ select 1--1§ select 2 # ;\n + 1 /* /* */§ /*!40101 set a = 1 */§ $$§ $$",
        );
        check(Syntax::ClickHouse, "select 'a\\';', `b\\`;` // it's;\n + 1§ select 2");
        check(Syntax::Warehouse, r#"select 'a\';', "b\", $$;$$ from #t§ begin§ begin a; b; end§ put file:///a @b§ c"#);
        check(Syntax::Sqlite, r"select [a;'], 'b\'§§ select 2§");
    }

    #[test]
    fn a_routine_keeps_its_body() {
        check(
            Syntax::Standard,
            "begin§ create function f() returns int begin atomic select case when a then 1 end; select 2; end§ commit",
        );
        check(
            Syntax::Standard,
            "create table event (begin int)§ create rule r as on insert to t do (select 1; select 2)§ end",
        );
        check(
            Syntax::Sqlite,
            "create temp trigger t after update of begin on a begin update b set end = new.end; end§ select 1",
        );
        check(Syntax::MySql, "create definer = a@b procedure p() l: begin declare exit handler for sqlexception begin end;
               if a then select if(b, 1, 2), begin; end if; case a when 1 then do 1; end case; while a do do 1; end while; end l§
               create trigger t before insert on a for each row if a then if b then set c = 1; end if; end if§
               create function f() returns int return 1§ begin not atomic do 1; end§ begin§ select 1");
    }

    #[test]
    fn statements_know_their_lines_and_comments_are_none() {
        let found = split("\u{feff}-- a;\r\n\r\nselect\n1; /* b */ select 2;\n-- end;", Syntax::Standard);
        assert_eq!(
            found.iter().map(|found| (found.line, found.text)).collect::<Vec<_>>(),
            [(3, "select\n1"), (4, "select 2")]
        );
    }

    #[test]
    fn a_delimiter_line_works_as_in_mysql() {
        let found = split("DELIMITER $$\ncreate procedure p() loop a; end loop$$\nDELIMITER ;\nb; c", Syntax::MySql);
        assert_eq!(
            found.iter().map(|found| found.text).collect::<Vec<_>>(),
            ["create procedure p() loop a; end loop", "b", "c"]
        );
    }
}
