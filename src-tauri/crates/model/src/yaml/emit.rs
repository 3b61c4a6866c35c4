//! Written here and not by a library, so that an upgrade never changes the bytes of an unchanged job.

use std::fmt::Write;

use serde_json::{Map, Value};

/// One value to a line, except short lists of scalars, so that a small change is a small diff.
pub fn emit(document: &Map<String, Value>) -> String {
    let mut out = String::new();
    mapping(&mut out, document, 0, false);
    out
}

fn mapping(out: &mut String, entries: &Map<String, Value>, indent: usize, mut continues_line: bool) {
    for (key, value) in entries {
        if !std::mem::take(&mut continues_line) {
            pad(out, indent);
        }
        out.push_str(&scalar(key, false));
        out.push(':');
        nested(out, value, indent + 2);
    }
}

/// Writes what follows a `key:` or a `-`.
fn nested(out: &mut String, value: &Value, indent: usize) {
    match value {
        Value::Object(entries) if !entries.is_empty() => {
            out.push('\n');
            mapping(out, entries, indent, false);
        }
        Value::Array(items) if short_list(items).is_none() => {
            out.push('\n');
            for item in items {
                pad(out, indent);
                out.push('-');
                match item {
                    Value::Object(entries) if !entries.is_empty() => {
                        out.push(' ');
                        mapping(out, entries, indent + 2, true);
                    }
                    _ => nested(out, item, indent + 2),
                }
            }
        }
        Value::String(text) if suits_a_block(text) => {
            out.push_str(if text.ends_with('\n') { " |\n" } else { " |-\n" });
            for line in text.lines() {
                pad(out, if line.is_empty() { 0 } else { indent });
                out.push_str(line);
                out.push('\n');
            }
        }
        _ => {
            out.push(' ');
            out.push_str(&inline(value, false));
            out.push('\n');
        }
    }
}

fn pad(out: &mut String, indent: usize) {
    out.extend(std::iter::repeat_n(' ', indent));
}

fn short_list(items: &[Value]) -> Option<String> {
    if items.len() > 20 || items.iter().any(|item| item.is_array() || item.is_object()) {
        return None;
    }
    let list = items.iter().map(|item| inline(item, true)).collect::<Vec<_>>().join(", ");
    (list.len() <= 80).then(|| format!("[{list}]"))
}

fn inline(value: &Value, in_list: bool) -> String {
    match value {
        Value::String(text) => scalar(text, in_list),
        Value::Array(items) => short_list(items).unwrap_or_default(),
        other => other.to_string(),
    }
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn suits_a_block(text: &str) -> bool {
    text.trim_end().contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.ends_with("\n\n")
        && text.split('\n').all(|line| !line.contains(needs_escape) && line.trim_end() == line)
}

fn scalar(text: &str, in_list: bool) -> String {
    // YAML 1.1 readers take these for booleans.
    let words = ["null", "true", "false", "yes", "no", "on", "off"];
    let starts_well = text.starts_with(|first: char| first.is_alphabetic() || "_$(/".contains(first));
    let is_misread = text.ends_with(|last: char| last == ':' || last.is_whitespace())
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(needs_escape)
        || (in_list && text.contains([',', '[', ']', '{', '}', ':', '?', ' ']))
        || words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if starts_well && !is_misread {
        return text.to_owned();
    }
    if text.contains(['"', '\\']) && !text.contains(needs_escape) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            _ if needs_escape(c) => write!(quoted, "\\u{:04x}", c as u32).unwrap_or_default(),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
