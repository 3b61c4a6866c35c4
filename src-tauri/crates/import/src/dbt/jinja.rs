//! The little of a model's Jinja that its compiled SQL does not show: the other side of `is_incremental()`.

/// A model's text, cut at its tags.
#[derive(Clone, Copy)]
enum Part<'t> {
    Text(&'t str),
    /// `{{ … }}`
    Value(&'t str),
    /// `{% … %}`
    Tag(&'t str),
}

/// What `this`, `ref('a')` or `source('a', 'b')` stands for, given without spaces and with single quotes.
pub type Values<'v> = &'v dyn Fn(&str) -> Option<String>;

fn parts(mut rest: &str) -> Option<Vec<Part<'_>>> {
    let mut found = Vec::new();
    while let Some((start, closing)) = [("{{", "}}"), ("{%", "%}"), ("{#", "#}")]
        .into_iter()
        .filter_map(|(open, close)| Some((rest.find(open)?, close)))
        .min()
    {
        let (inner, after) = rest[start + 2..].split_once(closing)?;
        let inner = inner.trim_matches(|letter: char| letter == '-' || letter.is_whitespace());
        found.push(Part::Text(&rest[..start]));
        found.extend(match closing {
            "}}" => Some(Part::Value(inner)),
            "%}" => Some(Part::Tag(inner)),
            _ => None,
        });
        rest = after;
    }
    found.push(Part::Text(rest));
    Some(found)
}

fn squeezed(text: &str) -> String {
    text.replace(char::is_whitespace, "").replace('"', "'")
}

fn rendered(part: &Part, values: Values) -> Option<String> {
    match part {
        Part::Text(text) => Some((*text).to_owned()),
        Part::Value(call) if squeezed(call).starts_with("config(") => Some(String::new()),
        Part::Value(call) => values(&squeezed(call)),
        Part::Tag(_) => None,
    }
}

/// `None` if it has more than names of tables.
pub fn render(text: &str, values: Values) -> Option<String> {
    parts(text)?.iter().map(|part| rendered(part, values)).collect()
}

/// The end of `wanted` where it stands at the start of `text`, whatever the spaces in both are.
fn starts_with(text: &str, wanted: &str) -> Option<usize> {
    let mut letters = text.char_indices().filter(|(_, letter)| !letter.is_whitespace());
    wanted
        .chars()
        .filter(|letter| !letter.is_whitespace())
        .try_fold(0, |_, letter| letters.next().filter(|(_, own)| *own == letter).map(|(at, own)| at + own.len_utf8()))
}

/// The end of the one place in `text` that ends as `before` does.
fn end_of(text: &str, before: &str) -> Option<usize> {
    let starts = Vec::from_iter(before.trim_end().match_indices('\n').map(|(at, _)| at).rev().chain([0]));
    starts.into_iter().find_map(|start| {
        let wanted = before[start..].trim();
        let first = wanted.chars().next()?;
        let mut ends = text.match_indices(first).filter_map(|(at, _)| Some(at + starts_with(&text[at..], wanted)?));
        ends.next().filter(|_| ends.next().is_none())
    })
}

/// The length of what a block has compiled to, which ends where `after` starts outside brackets.
fn length_until(text: &str, after: &str, is_last: bool) -> Option<usize> {
    if after.trim().is_empty() {
        return is_last.then_some(text.len());
    }
    let is_balanced = |at: &usize| text[..*at].matches('(').count() == text[..*at].matches(')').count();
    text.char_indices().map(|(at, _)| at).filter(is_balanced).find(|at| starts_with(&text[*at..], after).is_some())
}

/// A model's SQL for its first run, and for a later one. dbt has compiled only one of them.
pub fn both_ways(raw: &str, compiled: &str, values: Values) -> Option<[String; 2]> {
    let (all, mut rest, mut ways) = (parts(raw)?, compiled, [String::new(), String::new()]);
    let is_tag =
        |part: &Part, words: &[&str]| matches!(part, Part::Tag(tag) if words.contains(&squeezed(tag).as_str()));
    let is_start = |part: &Part| is_tag(part, &["ifis_incremental()", "ifnotis_incremental()"]);
    if raw.matches("is_incremental").count() != all.iter().filter(|part| is_start(part)).count() {
        return None;
    }
    let text = |parts: &[Part]| parts.iter().map(|part| rendered(part, values)).collect::<Option<String>>();
    for start in (0..all.len()).filter(|at| is_start(&all[*at])) {
        let end = start + all[start..].iter().position(|part| is_tag(part, &["endif"]))?;
        let mut sides =
            all[start + 1..end].split(|part| is_tag(part, &["else"])).map(text).chain([Some(String::new())]);
        let (mut later, mut first) = (sides.next()?, sides.next()?);
        if is_tag(&all[start], &["ifnotis_incremental()"]) {
            std::mem::swap(&mut later, &mut first);
        }
        let before = Vec::from_iter(all[..start].iter().rev().map_while(|part| rendered(part, values)));
        let after = Vec::from_iter(all[end + 1..].iter().map_while(|part| rendered(part, values)));
        let (is_last, after) = (after.len() == all.len() - end - 1, after.concat());
        let place = end_of(rest, &String::from_iter(before.into_iter().rev())).or_else(|| {
            // After a macro's call, only what follows can show the place.
            let sides = [&later, &first].into_iter().flatten().map(|side| side.clone() + &after);
            sides.into_iter().find_map(|tail| {
                rest.char_indices().map(|(at, _)| at).find(|at| {
                    starts_with(&rest[*at..], &tail)
                        .is_some_and(|length| if is_last { rest[at + length..].trim().is_empty() } else { length > 40 })
                })
            })
        })?;
        let here = &rest[place..];
        let length_of = |side: &Option<String>| {
            let length = starts_with(here, side.as_ref()?)?;
            starts_with(&here[length..], &after)
                .filter(|more| !is_last || here[length + more..].trim().is_empty())
                .map(|_| length)
        };
        let (length, sides) = match (length_of(&later).max(length_of(&first)), first, later) {
            (Some(length), Some(first), Some(later)) => (length, [first, later]),
            (None, Some(first), None) => {
                length_until(here, &after, is_last).map(|length| (length, [first, here[..length].to_owned()]))?
            }
            _ => return None,
        };
        ways.iter_mut().zip(sides).for_each(|(way, side)| *way += &format!("{}\n{side}\n", &rest[..place]));
        rest = &here[length..];
    }
    Some(ways.map(|way| way + rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ways(raw: &str, compiled: &str) -> Option<[String; 2]> {
        let values = |call: &str| {
            ["this", "ref('a')"].iter().position(|known| *known == call).map(|at| ["s.t", "s.a"][at].to_owned())
        };
        both_ways(raw, compiled, &values).map(|ways| ways.map(|way| Vec::from_iter(way.split_whitespace()).join(" ")))
    }

    #[test]
    fn both_ways_follow_from_either() {
        let raw = "{{ config(unique_key='id') }}\nselect {{ money('x') }} from {{ ref(\"a\") }}\n{% if is_incremental() -%}\nwhere n > (select max(n) from {{ this }})\n{%- endif %}\norder by 1";
        let expected = [
            "select x / 100 from s.a order by 1",
            "select x / 100 from s.a where n > (select max(n) from s.t) order by 1",
        ];
        expected.iter().for_each(|compiled| assert_eq!(ways(raw, compiled).unwrap(), expected));
    }

    #[test]
    fn a_filter_with_a_macro_must_have_been_compiled() {
        let raw = "with c as (select * from {{ ref('a') }}\n{% if is_incremental() %} where n > ({{ start() }}) {% endif %}\n) select * from c";
        let [first, later] = [
            "with c as (select * from s.a ) select * from c",
            "with c as (select * from s.a where n > (7) ) select * from c",
        ];
        assert_eq!(ways(raw, later).unwrap(), [first, later]);
        assert_eq!(ways(raw, first), None);
    }
}
