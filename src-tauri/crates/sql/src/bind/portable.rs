//! A text in a platform's own SQL, rewritten as Tutti's.

use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Span, Token, Whitespace};
use tutti_model::{Problem, variables};

use super::parse::Text;
use crate::translation::{Parsed, Replacements};

impl Text<'_> {
    fn comments(&self) -> String {
        let tokens = self.source.and_then(|source| source.tokens(self.typed).ok()).unwrap_or_default();
        let comment = |token: Token| match token {
            Token::Whitespace(
                Whitespace::SingleLineComment { comment, .. } | Whitespace::MultiLineComment(comment),
            ) => Some(String::from_iter(comment.trim().lines().map(|line| format!("-- {}\n", line.trim())))),
            _ => None,
        };
        tokens.into_iter().filter_map(|token| comment(token.token)).collect()
    }

    /// `None` if the text means the same as it stands.
    pub(super) fn portable<P: Parsed>(
        &self,
        mut parsed: P,
        replacements: &Replacements,
        parse: impl Fn(&mut Parser) -> Result<P, ParserError>,
        variables: &tutti_model::Variables,
    ) -> Result<Option<String>, Problem> {
        if replacements.is_guessed {
            return Err(Problem::error("Its meaning depends on the type of a value that is not known.")
                .cure("Refresh the columns of the job's tables, or cast the value."));
        }
        let mut plain = parsed.clone();
        replacements.apply(&mut plain, &|_| None)?;
        if Text::new(self.typed, variables).and_then(|text| text.parse(&parse)).is_ok_and(|own| own == plain) {
            return Ok(None);
        }
        let typed = |span: Span| {
            let bytes = self.offsets(span)?;
            let typed = self.typed.get(self.expanded.original_range(bytes.clone()))?;
            (typed != &self.expanded.text[bytes]).then(|| typed.to_owned())
        };
        replacements.apply(&mut parsed, &typed)?;
        let text = self.comments() + &parsed.text();
        let is_used =
            |text: &str, name: &str| text.contains(&format!("${name}")) || text.contains(&format!("${{{name}"));
        match variables::possible_names(self.typed).find(|name| is_used(self.typed, name) && !is_used(&text, name)) {
            Some(name) => Err(Problem::error(format!("Its translation depends on the value of ${name}."))
                .cure("Write the value itself in place of the variable.")),
            None => Ok(Some(text)),
        }
    }
}
