use tutti_model::{DataType, Problem, names};

use super::{Function, at_least};
use crate::Expr;

#[rustfmt::skip]
pub fn text() -> Vec<Function> {
    let f = Function::new;
    vec![
        f("length(s text) -> BIGINT", "The number of characters.", "length('añb')", "3").also(&["len", "char_length", "character_length"]),
        f("octet_length(s text) -> BIGINT", "The number of bytes in UTF-8.", "octet_length('añb')", "4"),
        f("lower(s text) -> VARCHAR", "The text in lower case.", "lower('Hello')", "hello").also(&["lcase"]),
        f("upper(s text) -> VARCHAR", "The text in upper case.", "upper('Hello')", "HELLO").also(&["ucase"]),
        f("title_case(s text) -> VARCHAR", "The text in lower case, with a capital at its start and after each space.", "title_case('ada o''NEIL-smith')", "Ada O'neil-smith"),
        f("trim(s text, characters? text) -> VARCHAR", "Removes leading and trailing spaces, or the given characters.", "trim('  a b ')", "a b").also(&["btrim"]),
        f("ltrim(s text, characters? text) -> VARCHAR", "Removes leading spaces, or the given characters.", "ltrim('00120', '0')", "120"),
        f("rtrim(s text, characters? text) -> VARCHAR", "Removes trailing spaces, or the given characters.", "rtrim('a.-.', '-.')", "a"),
        f("substring(s text, start int, n? int) -> VARCHAR", "Up to n characters from the position start. A negative start counts from the end.", "substring('añb', 2, 1)", "ñ").also(&["substr"]).chosen(substring),
        f("left(s text, n int) -> VARCHAR", "The first n characters.", "left('hello', 2)", "he").means("substring(s, 1, n)"),
        f("right(s text, n int) -> VARCHAR", "The last n characters.", "right('hello', 2)", "lo").means("substring(s, -n, n)"),
        f("lpad(s text, n int, fill? text) -> VARCHAR", "Pads the text on the left to n characters. Longer text is cut to n.", "lpad('7', 3, '0')", "007").chosen(|args| Ok(format!("{} || left(s, n)", padding(args)))),
        f("rpad(s text, n int, fill? text) -> VARCHAR", "Pads the text on the right to n characters. Longer text is cut to n.", "rpad('ab', 5, 'xy')", "abxyx").chosen(|args| Ok(format!("left(s, n) || {}", padding(args)))),
        f("replace(s text, old text, new text) -> VARCHAR", "Replaces every occurrence of old with new.", "replace('a-b-c', '-', '+')", "a+b+c"),
        f("replace_characters(s text, old literal, new literal) -> VARCHAR", "Replaces each character of old with the character at the same position in new, or removes it if there is none.", "replace_characters('abc', 'abc', 'ba')", "ba").built(replace_characters),
        f("reverse(s text) -> VARCHAR", "The characters in reverse order.", "reverse('añb')", "bña"),
        f("repeat(s text, n int) -> VARCHAR", "The text repeated n times.", "repeat('ab', 3)", "ababab").chosen(|args| Ok(format!("_repeat(s, {})", at_least("n", &args[1], 0)))),
        f("concat(values... text) -> VARCHAR", "Joins the values, skipping NULLs.", "concat('a', NULL, 1)", "a1"),
        f("concat_ws(separator text, values... text) -> VARCHAR", "Joins the values with a separator, skipping NULLs.", "concat_ws('-', 'a', NULL, 'b')", "a-b"),
        f("strpos(s text, part text) -> BIGINT", "The position of the first occurrence of part, from 1; 0 if there is none.", "strpos('añb', 'b')", "3").also(&["instr"]),
        f("contains(s text, part text) -> BOOLEAN", "Whether the text contains part.", "contains('hello', 'ell')", "true").means("strpos(s, part) > 0"),
        f("starts_with(s text, part text) -> BOOLEAN", "Whether the text starts with part.", "starts_with('hello', 'he')", "true").also(&["startswith"]),
        f("ends_with(s text, part text) -> BOOLEAN", "Whether the text ends with part.", "ends_with('hello', 'he')", "false").also(&["endswith"]).means("right(s, length(part)) = part"),
        f("split_part(s text, separator text, n int) -> VARCHAR", "The nth part, or '' if there is none; a negative n counts from the end.", "split_part('a,b,c', ',', 2)", "b").chosen(split_part),
        f("ascii(s text) -> INTEGER", "The code point of the first character; 0 for ''.", "ascii('ñ')", "241").also(&["unicode"]),
        f("chr(code int) -> VARCHAR", "The character with a code point.", "chr(241)", "ñ"),
        Function::hidden("_overlay(s text, new text, start int, n? int) -> VARCHAR").chosen(|args| Ok(format!("left(s, start - 1) || new || substring(s, start + {})", if args.len() > 3 { "n" } else { "length(new)" }))),
        Function::hidden("_with_length(s text) -> VARCHAR").means("coalesce(length(s) || ':' || s, '-')"),
        Function::hidden("_substring(s text, start int, n? int) -> VARCHAR"),
        Function::hidden("_repeat(s text, n int) -> VARCHAR"),
        Function::hidden("_split_part(s text, separator text, n int) -> VARCHAR"),
    ]
}

fn substring(args: &[Expr]) -> Result<String, Problem> {
    let start = match args[1].as_integer() {
        Some(1..) => "start",
        _ => {
            "CASE WHEN start > 0 THEN start WHEN start = 0 OR length(s) + start < 0 THEN 1 ELSE length(s) + start + 1 END"
        }
    };
    let length = args.get(2).map(|n| format!(", {}", at_least("n", n, 0))).unwrap_or_default();
    Ok(format!("_substring(s, {start}{length})"))
}

fn replace_characters(args: &[Expr]) -> Result<Expr, Problem> {
    let [old, new] = [1, 2].map(|index| Vec::from_iter(args[index].as_literal().unwrap_or_default().chars()));
    if old.len() > 100 {
        return Err(Problem::error("replace_characters takes up to 100 characters.")
            .cure("Call the function twice, with part of the characters in each call."));
    }
    let (mut first, mut then) = (Vec::new(), Vec::new());
    for (index, letter) in old.iter().enumerate().filter(|(index, letter)| !old[..*index].contains(letter)) {
        let wanted = String::from_iter(new.get(index));
        // One that a later replacement would meet waits as a character for private use.
        match char::from_u32(0xF8FF - index as u32)
            .filter(|_| old[index + 1..].iter().any(|later| wanted.contains(*later)))
        {
            Some(waiting) => {
                first.push((letter.to_string(), waiting.to_string()));
                then.push((waiting.to_string(), wanted));
            }
            None => first.push((letter.to_string(), wanted)),
        }
    }
    let replaced = |text, (old, new)| Expr::call("replace", [text, Expr::text(old), Expr::text(new)], DataType::TEXT);
    Ok(first.into_iter().chain(then).fold(args[0].clone(), replaced))
}

fn padding(args: &[Expr]) -> String {
    format!("left(repeat({}, n), n - length(s))", if args.len() > 2 { "fill" } else { "' '" })
}

fn split_part(args: &[Expr]) -> Result<String, Problem> {
    let is_plain =
        args[1].as_literal().is_some_and(|text| !text.is_empty()) && args[2].as_integer().is_some_and(|n| n != 0);
    Ok(if is_plain { "_split_part(s, separator, n)" } else { "_split_part(s, nullif(separator, ''), nullif(n, 0))" }
        .into())
}

#[rustfmt::skip]
pub fn patterns() -> Vec<Function> {
    let f = Function::new;
    vec![
        f("regexp_like(s text, pattern text, flags? literal) -> BOOLEAN", "Whether a pattern matches anywhere. The flag i ignores case.", "regexp_like('order 12', '[0-9]+')", "true").also(&["regexp_matches"]).built(|args| Ok(Expr::test("regexp_like", [args[0].clone(), flagged(&args[1], args.get(2))?]))),
        f("regexp_extract(s text, pattern literal, group? literal) -> VARCHAR", "The first match, or one of its groups; NULL if there is none or it is empty.", "regexp_extract('order 12', '([a-z]+) ([0-9]+)', 2)", "12").also(&["regexp_substr"]).chosen(regexp_extract),
        f("regexp_replace(s text, pattern text, new text, flags? literal) -> VARCHAR", "Replaces every match. In new, \\1 stands for the first group. If flags are given, only the first match is replaced unless they include g. The flag i ignores case.", "regexp_replace('a1b22', '([0-9]+)', '<\\1>')", "a<1>b<22>").built(regexp_replace),
        f("regexp_count(s text, pattern literal) -> BIGINT", "The number of matches.", "regexp_count('a1b22', '[0-9]+')", "2"),
        Function::hidden("_regexp_group(s text, pattern text, n int) -> VARCHAR"),
    ]
}

/// A pattern with its flags at its start.
fn flagged(pattern: &Expr, flags: Option<&Expr>) -> Result<Expr, Problem> {
    let flags = flags.and_then(Expr::as_literal).unwrap_or_default();
    if !flags.chars().all(|flag| "gics".contains(flag)) {
        return Err(Problem::error(format!("The flags {} are not known.", names::show(flags)))
            .cure("Use g for every match, and i to ignore case or c to match case."));
    }
    Ok(match pattern.as_literal() {
        _ if flags.rfind('i') <= flags.rfind('c') => pattern.clone(),
        Some(text) => Expr::text(format!("(?i){}", text.trim_start_matches("(?i)"))),
        None => Expr::call("||", [Expr::text("(?i)"), pattern.clone()], DataType::TEXT),
    })
}

fn regexp_replace(args: &[Expr]) -> Result<Expr, Problem> {
    let is_global = args.get(3).and_then(Expr::as_literal).is_none_or(|flags| flags.contains('g'));
    let args = [args[0].clone(), flagged(&args[1], args.get(3))?, args[2].clone()];
    Ok(Expr::call(if is_global { "regexp_replace" } else { "_regexp_replace_first" }, args, DataType::TEXT))
}

fn regexp_extract(args: &[Expr]) -> Result<String, Problem> {
    match args.get(2).map_or(Some(0), Expr::as_integer) {
        Some(group @ 0..=9) => Ok(format!("nullif(_regexp_group(s, pattern, {group}), '')")),
        _ => Err(Problem::error("The group of regexp_extract must be a number from 0 to 9.")),
    }
}

#[rustfmt::skip]
pub fn hashes() -> Vec<Function> {
    let f = Function::new;
    vec![
        f("md5(s text) -> VARCHAR", "The MD5 hash of the text's UTF-8 bytes, in lower-case hex.", "md5('a')", "0cc175b9c0f1b6a831c399e269772661"),
        f("sha256(s text) -> VARCHAR", "The SHA-256 hash of the text's UTF-8 bytes, in lower-case hex.", "left(sha256('a'), 16)", "ca978112ca1bbdca"),
        f("text_to_hex(s text) -> VARCHAR", "The text's UTF-8 bytes, in lower-case hex.", "text_to_hex('añ')", "61c3b1"),
        f("text_to_base64(s text) -> VARCHAR", "The text's UTF-8 bytes, in Base64.", "text_to_base64('añ')", "YcOx"),
    ]
}
