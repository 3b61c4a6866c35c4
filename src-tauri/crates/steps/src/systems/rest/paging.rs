//! A REST step's setting `paging`.

use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::Problem;
use tutti_sql::extraction::web::{Paging, PagingKind, ReplyField};

use crate::Binder;

#[derive(Default, Deserialize, JsonSchema)]
pub struct PagingSettings {
    /// How the next page is requested.
    #[schemars(extend("x-unset" = "A Link header or a next URL"))]
    kind: Option<Kind>,
    /// Where to find the cursor or the next URL in a reply: a JSON path, or a header's name. In a path, [-1] is an
    /// array's last element.
    #[schemars(extend("x-example" = "$.meta.next_cursor"))]
    next: Option<String>,
    /// The request parameter in which the cursor, page number or offset is sent. Write a JSON path to send it in the
    /// body.
    #[schemars(extend("x-example" = "after"))]
    parameter: Option<String>,
    /// The first page's number, or the first offset.
    #[schemars(extend("x-unset" = "Page 1, or offset 0"))]
    start: Option<u32>,
    /// Where to find the true or false value in a reply that says whether there are more pages.
    #[schemars(extend("x-unset" = "Found by its name"))]
    more: Option<String>,
    /// Where to find the total number of rows in a reply. Write none if the reply has no total.
    #[schemars(extend("x-unset" = "Found by its name"))]
    total: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    /// The Link header has the next URL.
    Link,
    /// The reply has the next URL.
    NextUrl,
    /// The reply has a cursor, which the next request sends back.
    Cursor,
    /// Pages are numbered.
    Page,
    /// A request says how many rows to skip.
    Offset,
    /// Only the first page is read.
    None,
}

impl PagingSettings {
    pub fn bind(self, binder: &mut Binder) -> Paging {
        let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let mut field = |name: &str, text: &str| binder.ok(&format!("paging.{name}"), ReplyField::parse(text));
        let (next, more) = (
            given(self.next).and_then(|text| field("next", &text)),
            given(self.more).and_then(|text| field("more", &text)),
        );
        let total = given(self.total).map(|text| (text != "none").then(|| field("total", &text)).flatten());
        let (parameter, start) = (given(self.parameter), self.start.map(u64::from));
        let mut missing = |name: &str, cure: &str| {
            let problem = Problem::error(format!("The setting paging.{name} is missing."));
            binder.report(&format!("paging.{name}"), problem.cure(cure));
            PagingKind::None
        };
        let kind = match (self.kind, next, parameter) {
            (None, None, None) => PagingKind::Automatic,
            (None, ..) => missing("kind", "Choose link, next_url, cursor, page, offset or none."),
            (Some(Kind::None), ..) => PagingKind::None,
            (Some(Kind::Link), ..) => PagingKind::Link,
            (Some(Kind::NextUrl), next, _) => PagingKind::NextUrl(next),
            (Some(Kind::Cursor), Some(next), Some(parameter)) => PagingKind::Cursor { next, parameter },
            (Some(Kind::Cursor), None, _) => {
                missing("next", "Give the cursor's place in a reply, such as $.next_cursor.")
            }
            (Some(Kind::Cursor), ..) => missing("parameter", "Give the parameter that takes the cursor."),
            (Some(Kind::Page), _, parameter) => {
                PagingKind::Page { parameter: parameter.unwrap_or("page".into()), start: start.unwrap_or(1) }
            }
            (Some(Kind::Offset), _, parameter) => {
                PagingKind::Offset { parameter: parameter.unwrap_or("offset".into()), start: start.unwrap_or(0) }
            }
        };
        Paging { kind, more, total }
    }
}
