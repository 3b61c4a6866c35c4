//! Names of tables and columns: how they are written, matched and suggested.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Problem;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TableName {
    pub catalog: Option<String>,
    pub schema: Option<String>,
    pub name: String,
}

impl TableName {
    /// Another table of its schema.
    pub fn beside(&self, name: &str) -> TableName {
        TableName { name: name.to_owned(), ..self.clone() }
    }

    pub fn new(schema: Option<&str>, name: &str) -> TableName {
        TableName { catalog: None, schema: schema.map(str::to_owned), name: name.to_owned() }
    }

    pub fn from_parts(mut parts: Vec<String>) -> Option<TableName> {
        if parts.len() > 3 || parts.iter().any(|part| part.is_empty() || part.contains('\0')) {
            return None;
        }
        Some(TableName { name: parts.pop()?, schema: parts.pop(), catalog: parts.pop() })
    }

    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.catalog.iter().chain(&self.schema).chain([&self.name]).map(String::as_str)
    }

    /// Whether both may name one table, given that a missing part could be anything.
    pub fn may_be(&self, other: &TableName) -> bool {
        let agree = |a: &Option<String>, b: &Option<String>| a.iter().zip(b).all(|(a, b)| same_ignoring_case(a, b));
        same_ignoring_case(&self.name, &other.name)
            && agree(&self.schema, &other.schema)
            && agree(&self.catalog, &other.catalog)
    }
}

impl FromStr for TableName {
    type Err = Problem;

    /// Splits at dots. Double quotes protect a part that contains one.
    fn from_str(text: &str) -> Result<TableName, Problem> {
        split_at_dots(text.trim()).and_then(TableName::from_parts).ok_or_else(|| {
            Problem::error(format!("{} is not a table's name.", show(text))).cure(
                "Write table, schema.table or catalog.schema.table, with double quotes around a part that has a dot.",
            )
        })
    }
}

fn split_at_dots(mut rest: &str) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    loop {
        let end = if rest.starts_with('"') {
            let end = quoted_length(rest)?;
            parts.push(rest[1..end - 1].replace("\"\"", "\""));
            end
        } else {
            let end = rest.find('.').unwrap_or(rest.len());
            parts.push(rest[..end].to_owned());
            end
        };
        if end == rest.len() {
            return Some(parts);
        }
        rest = rest[end..].strip_prefix('.')?;
    }
}

/// The length of the quoted text that `text` starts with, quotes included. A doubled quote stays inside.
pub fn quoted_length(text: &str) -> Option<usize> {
    let quote = text.chars().next()?;
    let mut end = 1;
    loop {
        end += text[end..].find(quote)? + 1;
        if !text[end..].starts_with(quote) {
            return Some(end);
        }
        end += 1;
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in self.parts().enumerate() {
            f.write_str(if index == 0 { "" } else { "." })?;
            if part.contains('.') || part.starts_with('"') || part.trim() != part {
                write!(f, "\"{}\"", part.replace('"', "\"\""))?;
            } else {
                f.write_str(part)?;
            }
        }
        Ok(())
    }
}

pub fn same_ignoring_case(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() { a.eq_ignore_ascii_case(b) } else { a.to_lowercase() == b.to_lowercase() }
}

/// The position of a name: the exact one if it is there, else the only one that differs in case.
pub fn find<'a>(wanted: &str, known: impl Iterator<Item = &'a str> + Clone) -> Result<Option<usize>, Problem> {
    if let Some(exact) = known.clone().position(|name| name == wanted) {
        return Ok(Some(exact));
    }
    let mut alike = known.enumerate().filter(|(_, name)| same_ignoring_case(name, wanted));
    match (alike.next(), alike.next()) {
        (Some((_, first)), Some((_, second))) => {
            Err(Problem::error(format!("{} could mean {} or {}.", show(wanted), show(first), show(second)))
                .cure("Spell it exactly."))
        }
        (only, _) => Ok(only.map(|(index, _)| index)),
    }
}

pub fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Where a text has a name that is no part of a longer word.
pub fn places_of<'a>(name: &'a str, text: &'a str) -> impl Iterator<Item = usize> + 'a {
    let stands_alone =
        |at: &usize| !text[..*at].ends_with(is_in_word) && !text[at + name.len()..].starts_with(is_in_word);
    text.match_indices(name).map(|(at, _)| at).filter(stands_alone)
}

/// The first two names for which `folded` gives the same.
pub fn alike<'a>(names: impl IntoIterator<Item = &'a str>, folded: impl Fn(&str) -> String) -> Option<[&'a str; 2]> {
    let mut seen = std::collections::HashMap::new();
    names.into_iter().find_map(|name| Some([seen.insert(folded(name), name)?, name]))
}

/// `name`, or the first of `name_2`, `name_3`… that is not taken.
pub fn unique(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut candidate = name.to_owned();
    for number in 2.. {
        if !is_taken(&candidate) {
            break;
        }
        candidate = format!("{name}_{number}");
    }
    candidate
}

/// As in "1 row" and "2 rows".
pub fn counted<N: std::fmt::Display + PartialEq + From<u8>>(count: N, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1.into() { "" } else { "s" })
}

/// A name or value in quotes, cut to a length that suits a message.
pub fn show(text: &str) -> String {
    const LONGEST: usize = 300;
    let shown = &text[..text.floor_char_boundary(LONGEST)];
    format!("\"{shown}{}\"", if shown.len() < text.len() { "…" } else { "" })
}

pub fn show_all<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 20;
    let mut names = names.into_iter();
    let shown = names.by_ref().take(MOST).map(show).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The known name that `wanted` is most likely a slip for.
pub fn nearest<'a>(wanted: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = wanted[..wanted.floor_char_boundary(100)].to_lowercase();
    let tolerance = (wanted.len() / 3).max(1);
    known
        .filter(|name| name.len().abs_diff(wanted.len()) <= tolerance)
        .map(|name| (strsim::osa_distance(&wanted, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// The known names that are at all like `wanted`, the most alike first.
pub fn likeliest<'a>(wanted: &str, known: impl Iterator<Item = &'a str>, most: usize) -> Vec<&'a str> {
    let folded = |name: &str| name.to_lowercase().replace(['_', ' '], "");
    let (wanted, known) = (folded(wanted), known.collect::<indexmap::IndexSet<_>>());
    let likeness = |name: &str| {
        let is_part = name.len().min(wanted.len()) >= 2 && (name.contains(&wanted) || wanted.contains(name));
        strsim::normalized_damerau_levenshtein(&wanted, name) + if is_part { 0.5 } else { 0.0 }
    };
    let mut alike: Vec<_> = known
        .into_iter()
        .map(|name| (likeness(&folded(name)), name))
        .filter(|(likeness, _)| *likeness >= 0.5)
        .collect();
    alike.sort_by(|a, b| b.0.total_cmp(&a.0));
    alike.into_iter().take(most).map(|(_, name)| name).collect()
}

/// A cure for an unknown name: the nearest known one, or else a list of the known `things`.
pub fn suggest<'a>(wanted: &str, known: impl Iterator<Item = &'a str> + Clone, things: &str) -> String {
    match nearest(wanted, known.clone()) {
        Some(name) => format!("Did you mean {}?", show(name)),
        None if known.clone().next().is_none() => format!("There are no {things}."),
        None => format!("The {things} are {}.", show_all(known)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> Vec<String> {
        let name: TableName = text.parse().unwrap();
        assert_eq!(name.to_string().parse(), Ok(name.clone()));
        name.parts().map(str::to_owned).collect()
    }

    #[test]
    fn table_names_split_at_unquoted_dots() {
        assert_eq!(parts("sales.orders"), ["sales", "orders"]);
        assert_eq!(parts(r#""a.b"."say ""hi""""#), ["a.b", "say \"hi\""]);
        assert_eq!(parts("my schema.it's 5\" wide"), ["my schema", "it's 5\" wide"]);
        for bad in ["", "a..b", "a.b.c.d", "\"open", "\"a\"b", "a."] {
            assert!(bad.parse::<TableName>().is_err(), "{bad}");
        }
    }

    #[test]
    fn exact_spelling_wins_over_case() {
        let known = ["Größe", "ID", "id"];
        assert_eq!(find("id", known.into_iter()), Ok(Some(2)));
        assert_eq!(find("GRÖßE", known.into_iter()), Ok(Some(0)));
        assert_eq!(find("other", known.into_iter()), Ok(None));
        assert!(find("Id", known.into_iter()).is_err());
    }
}
