//! What a reply says of further pages, under the names that APIs commonly use.

use reqwest::Url;
use serde_json::{Value, json};
use tutti_sql::JsonPath;
use tutti_sql::extraction::web::{Paging, ReplyField};

use super::page::{Field, Page, name_of};

const MORE: [&str; 9] = [
    "hasmore",
    "hasnext",
    "hasnextpage",
    "more",
    "hasmoreitems",
    "hasmoreresults",
    "moreitemsincollection",
    "truncated",
    "istruncated",
];
const LAST_PAGE: [&str; 5] = ["islast", "islastpage", "last", "done", "endofstream"];
const CURSORS: [&str; 9] = [
    "cursor",
    "endcursor",
    "after",
    "aftercursor",
    "continuation",
    "continuationtoken",
    "pagetoken",
    "scrollid",
    "marker",
];
const TOTALS: [&str; 13] = [
    "total",
    "totalcount",
    "totalitems",
    "totalresults",
    "totalrecords",
    "totalrows",
    "totalsize",
    "totalentries",
    "totalelements",
    "totalhits",
    "odatacount",
    "numfound",
    "items",
];
const PAGE_COUNTS: [&str; 5] = ["totalpages", "pages", "pagecount", "lastpage", "numpages"];

#[derive(Default)]
pub struct Signs {
    /// Whether there is another page, where the reply says so outright.
    pub has_more: Option<(String, bool)>,
    pub link: Option<Url>,
    pub next_url: Option<Url>,
    /// The name and the value of anything else that leads on.
    pub cursor: Option<(String, Value)>,
    /// It has a place for the next page, and that is empty.
    pub says_last: bool,
    pub total: Option<(String, u64)>,
    /// It may count this page alone.
    pub count: Option<(String, u64)>,
    pub pages: Option<(String, u64)>,
}

pub fn is_blank(value: &Value) -> bool {
    value.is_null() || *value == "" || *value == false
}

fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

fn flag(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.parse().ok())
}

/// The target of `rel="next"`, as RFC 8288 spells it.
fn next_link(header: &str) -> Option<&str> {
    header.split('<').skip(1).filter_map(|link| link.split_once('>')).find_map(|(target, parameters)| {
        let relations = parameters.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
        let mut relations = relations.filter(|(name, _)| name.trim().eq_ignore_ascii_case("rel"));
        let is_next = |(_, all): (&str, &str)| all.split([' ', '"', '\'']).any(|one| one.eq_ignore_ascii_case("next"));
        relations.any(is_next).then_some(target)
    })
}

/// A field under `next` counts too, as in `_links.next.href`.
fn leads_on(Field { path, name, .. }: &Field) -> bool {
    let is_next = |name: &str| {
        let rest = name.trim_start_matches("odata").strip_prefix("next");
        let endings =
            ["", "page", "url", "uri", "link", "href", "cursor", "token", "offset", "marker", "key", "records"];
        rest.is_some_and(|rest| {
            endings.iter().any(|first| endings.iter().any(|second| rest == format!("{first}{second}")))
        })
    };
    is_next(name) || is_next(&name_of(&JsonPath(path.0[..path.0.len().saturating_sub(1)].to_vec())))
}

impl Signs {
    /// `rows` is their path. Nothing within it is a sign.
    pub fn of(page: &Page, rows: &JsonPath, paging: &Paging) -> Signs {
        let (reply, around) = (page.reply, || page.fields.iter().filter(|field| !field.path.0.starts_with(&rows.0)));
        let named = |names: &[&str]| Vec::from_iter(around().filter(|field| names.contains(&field.name.as_str())));
        let given = |field: &ReplyField| (field.to_string(), page.value(field).unwrap_or_default());
        let shown = |field: &Field| (field.path.to_string(), field.value.clone());
        let header = |name: &&str| Some((name.to_string(), Value::from(reply.header(name)?)));
        let counted = |names: &[&str], headers: &[&str]| {
            let mut all = named(names).into_iter().map(shown).chain(headers.iter().filter_map(header));
            all.find_map(|(name, value)| Some((name, number(&value)?)))
        };
        let flagged = |names: &[&str], means_more: bool| {
            named(names)
                .into_iter()
                .filter_map(move |field| Some((field.path.to_string(), flag(&field.value)? == means_more)))
        };
        let url = |text: &str| {
            let is_url = ["https://", "http://", "/", "?"].iter().any(|start| text.starts_with(start));
            reply.url.join(text).ok().filter(|_| is_url)
        };
        let links = Vec::from_iter(reply.headers.get_all("link").iter().filter_map(|value| value.to_str().ok()));
        let next = Vec::from_iter(around().filter(|field| leads_on(field)));
        // As in OData's cousins: an array of links, each with its relation.
        let listed = page.arrays.iter().filter(|(path, _)| path != rows && name_of(path).starts_with("link"));
        let listed = listed.flat_map(|(_, all)| all).filter_map(|link| serde_json::from_str::<Value>(link.get()).ok());
        let listed = listed.filter(|link| link["rel"] == "next" || link["relation"] == "next");
        let mut listed = listed.filter_map(|link| url(link["href"].as_str().or(link["url"].as_str())?));
        let offset = named(&["offset"]).into_iter().filter(|field| number(&field.value).is_none());
        let cursors = next.iter().copied().chain(named(&CURSORS)).chain(offset).map(shown);
        let mut cursors = cursors.chain(["x-next-page", "x-next-cursor", "x-cursor"].iter().filter_map(header));
        let range = reply.header("content-range").and_then(|range| range.rsplit_once('/')?.1.parse().ok());
        let total = match &paging.total {
            Some(field) => field.as_ref().map(given).and_then(|(name, value)| Some((name, number(&value)?))),
            None => counted(&TOTALS, &["x-total-count", "x-total", "x-wp-total"])
                .or(range.map(|total| ("Content-Range".into(), total))),
        };
        Signs {
            has_more: match paging.more.as_ref().map(given) {
                Some((name, value)) => flag(&value).map(|has_more| (name, has_more)),
                None => flagged(&MORE, true).chain(flagged(&LAST_PAGE, false)).max_by_key(|(_, has_more)| *has_more),
            },
            link: links.iter().find_map(|header| next_link(header)).and_then(|target| reply.url.join(target).ok()),
            next_url: next.iter().find_map(|field| url(field.value.as_str()?)).or_else(|| listed.next()),
            cursor: cursors.find(|(_, value)| !is_blank(value) && *value != 0),
            says_last: !next.is_empty() && next.iter().all(|field| is_blank(&field.value)),
            total,
            count: counted(&["count"], &[]).filter(|_| paging.total.is_none()),
            pages: counted(&PAGE_COUNTS, &["x-total-pages", "x-wp-totalpages"]),
        }
    }

    /// The setting that is likely to fetch the next page, after a first one that had so many rows.
    pub fn suggestion(&self, page: &Page, rows: &JsonPath, read: u64) -> Value {
        let asked = Vec::from_iter(page.reply.url.query_pairs().map(|(name, _)| name.into_owned()));
        let parameter = |names: &[&str]| {
            let is_it = |name: &&String| names.contains(&name.trim_start_matches(['_', '$']));
            asked.iter().find(is_it).map_or(names[0].to_owned(), String::clone)
        };
        let has = |names: &[&str]| page.fields.iter().any(|field| names.contains(&field.name.as_str()));
        let last_id = ReplyField::parse(&format!("{rows}[-1].id")).ok().filter(|id| page.value(id).is_some());
        let by_page = || json!({"kind": "page", "parameter": parameter(&["page"])});
        let by_offset = || json!({"kind": "offset", "parameter": parameter(&["offset", "skip", "start", "startAt"])});
        let by_cursor = |next: &str| {
            let key = next.rsplit('.').next().unwrap_or_default();
            let name = match key.trim_start_matches("next").trim_start_matches(['_', '-']) {
                "" | "endCursor" | "end" => "after".to_owned(),
                rest if rest.is_ascii() => rest[..1].to_lowercase() + &rest[1..],
                rest => rest.to_owned(),
            };
            json!({"kind": "cursor", "next": next, "parameter": name})
        };
        let texts = Vec::from_iter(page.fields.iter().filter(|field| {
            field.value.is_string() && !["object", "url", "kind", "status"].contains(&field.name.as_str())
        }));
        match (&self.cursor, last_id, &texts[..]) {
            (Some((_, value)), ..) if number(value) == Some(2) && read != 2 || self.pages.is_some() => by_page(),
            (Some((next, _)), ..) => by_cursor(next),
            _ if has(&["offset", "skip", "start", "startat"]) => by_offset(),
            _ if self.pages.is_some() || has(&["page", "currentpage"]) => by_page(),
            (_, _, [only]) if self.total.is_none() => by_cursor(&only.path.to_string()),
            (_, Some(id), _) if self.total.is_none() => {
                json!({"kind": "cursor", "next": id.to_string(), "parameter": "starting_after"})
            }
            _ if asked.iter().any(|name| name.contains("page")) => by_page(),
            _ => by_offset(),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_next_link_is_found_among_others() {
        for (header, next) in [
            (r#"<https://h/a?p=1>; rel="prev", <https://h/a?p=3,4>; rel="next""#, Some("https://h/a?p=3,4")),
            (r#"</2>; title="x"; REL="last next""#, Some("/2")),
            ("</2>;rel=next", Some("/2")),
            (r#"</2>; rel="next-archive"; title="next""#, None),
        ] {
            assert_eq!(super::next_link(header), next);
        }
    }
}
