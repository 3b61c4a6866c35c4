//! Reading a file of rules. They are part of the program, and a test reads each, so a mistake in one may panic.

use super::{Field, Rule, Translation};

pub(super) fn read(text: &'static str) -> Translation {
    let mut found = Translation::default();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (left, right) = line.split_once(" => ").map_or((line, None), |(left, right)| (left, Some(right)));
        match left.split_once(' ').unwrap_or((left, "")) {
            (
                key @ ("names" | "nulls" | "like" | "strings" | "dot" | "formats" | "word" | "fractions" | "aliases"),
                value,
            ) => found.settings.push((key, value)),
            ("type", names) => {
                found.types.extend(names.split(", ").map(|name| (name, right.expect("a type has a meaning"))))
            }
            ("unit", words) => {
                let (unit, others) = words.split_once(':').expect("a unit has a colon");
                found.units.extend(others.split_whitespace().chain([unit]).map(|word| (word, unit)));
            }
            ("format", tokens) => {
                found.fields.extend(tokens.split(' ').map(|token| field(token, right.unwrap_or(token))))
            }
            _ => {
                let rule = Rule::new(left, right);
                for name in &rule.names {
                    found.by_name.entry(name.to_lowercase()).or_default().push(found.rules.len());
                }
                found.rules.push(rule);
            }
        }
    }
    found.fields.sort_by_key(|field| std::cmp::Reverse(field.token.len()));
    found
}

fn field(token: &'static str, meaning: &'static str) -> Field {
    match meaning.split_once(" | ") {
        Some((shown, read)) => Field { token, shown, read: Some(read) },
        None => Field { token, shown: meaning, read: Some(meaning).filter(|_| !meaning.contains('(')) },
    }
}
