//! Going through the pages of one request. It ends well only if nothing says that rows are missing.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;

use serde_json::value::RawValue;
use tutti_model::{Problem, limits};
use tutti_sql::JsonPath;
use tutti_sql::extraction::web::{PagingKind, WebRequest};

use super::call::Call;
use super::client::{Client, Reply};
use super::page::Page;
use super::signs::{Signs, is_blank};

pub type PageSink<'a> = &'a mut dyn FnMut(&[&RawValue]) -> Result<ControlFlow<()>, Problem>;

pub struct Pager<'a> {
    client: &'a Client,
    request: &'a WebRequest,
    /// For the page that comes next.
    pub call: Call,
    /// Settled by the first page.
    pub rows_path: Option<JsonPath>,
    pages: u64,
    rows: u64,
    /// The first and the latest that a reply gave.
    totals: Option<(u64, u64)>,
    /// The rows seem complete, and one more page is asked for to be sure.
    is_probing: bool,
    hasher: RandomState,
    /// The digests of the requests and of the pages so far, and of the last page's rows.
    seen: HashSet<u64>,
    last_rows: HashSet<u64>,
}

fn refusal(cause: String, cure: &str) -> Problem {
    Problem::error(cause).cure(cure).at("paging").outside()
}

impl<'a> Pager<'a> {
    pub fn new(client: &'a Client, request: &'a WebRequest, mut call: Call) -> Pager<'a> {
        if let PagingKind::Page { parameter, start } | PagingKind::Offset { parameter, start } = &request.paging.kind {
            call.set(parameter, (*start).into());
        }
        let (pages, rows, totals, is_probing, hasher, seen, last_rows) = Default::default();
        Pager {
            client,
            request,
            call,
            rows_path: request.rows.clone(),
            pages,
            rows,
            totals,
            is_probing,
            hasher,
            seen,
            last_rows,
        }
    }

    pub fn run(mut self, sink: PageSink) -> Result<(), Problem> {
        loop {
            // Many APIs answer a page past the end with an error.
            let reply = match self.client.send(&self.call) {
                Err(problem)
                    if self.is_probing
                        && ["HTTP 400", "HTTP 404", "HTTP 416"].iter().any(|end| problem.cause.contains(end)) =>
                {
                    return Ok(());
                }
                reply => reply?,
            };
            if !self.take(&self.parse(&reply)?, sink)? {
                return Ok(());
            }
        }
    }

    pub fn parse<'r>(&self, reply: &'r Reply) -> Result<Page<'r>, Problem> {
        let page = Page::parse(reply).map_err(|error| {
            self.client
                .failure(reply, &format!("something other than JSON ({error})"), &[])
                .cure("Check the path and the headers.")
        })?;
        if page.is_error() && self.rows_path.as_ref().is_none_or(|path| !path.0.is_empty()) {
            return Err(self.client.failure(reply, "an error", &[]).cure("Check the step against the API's manual."));
        }
        Ok(page)
    }

    /// Passes a page's rows on, and says whether [`Pager::call`] is to be sent next.
    pub fn take(&mut self, page: &Page, sink: PageSink) -> Result<bool, Problem> {
        let with_reply = |mut problem: Problem| {
            problem.cause = self.client.failure(page.reply, &problem.cause, &[]).cause.clone();
            problem.outside()
        };
        let path = self.rows_path.clone().map_or_else(|| page.find_rows(), Ok).map_err(with_reply)?;
        let rows = page.rows(&path).map_err(with_reply)?;
        let signs = Signs::of(page, &path, &self.request.paging);
        let digests = Vec::from_iter(rows.iter().map(|row| self.hasher.hash_one(row.get())));
        self.seen.insert(self.digest_of_call());
        if !rows.is_empty() && !self.seen.insert(self.hasher.hash_one(&digests)) {
            let cure = "Check paging: the API may know its parameter under another name.";
            let cause = format!("Page {} has the same rows as an earlier one.", self.pages + 1);
            return if self.is_probing { Ok(false) } else { Err(refusal(cause, cure)) };
        }
        self.refuse_shifted(&signs, &digests)?;
        (self.pages, self.rows, self.last_rows) =
            (self.pages + 1, self.rows + rows.len() as u64, digests.into_iter().collect());
        self.rows_path = Some(path.clone());
        if sink(&rows)?.is_break() || self.request.paging.kind == PagingKind::None {
            return Ok(false);
        }
        let says_end = signs.has_more.as_ref().is_some_and(|(_, has_more)| !has_more) && signs.link.is_none();
        if says_end && !self.follows_url(&signs) || !self.advance(page, &signs, rows.is_empty())? {
            return self.refuse_incomplete(page, &signs, &path, rows.is_empty()).map(|()| false);
        }
        if self.seen.contains(&self.digest_of_call()) {
            // A feed ends with no rows, and with the cursor to ask again later.
            let cause =
                format!("Page {} leads to the same request as an earlier one, so paging would never end.", self.pages);
            let is_end = rows.is_empty() && signs.has_more.is_none();
            return if is_end { Ok(false) } else { Err(refusal(cause, "Check paging.next and paging.parameter.")) };
        }
        if self.pages >= limits::REQUESTS as u64 {
            return Err(refusal(
                format!("There are more pages than the limit of {}.", limits::REQUESTS),
                "Ask for larger pages.",
            ));
        }
        Ok(true)
    }

    fn digest_of_call(&self) -> u64 {
        self.hasher.hash_one((self.call.url.as_str(), self.call.body_text()))
    }

    /// A flag such as `truncated` may be about something else, so a next URL wins unless the step names the flag.
    fn follows_url(&self, signs: &Signs) -> bool {
        let is_vague = signs.has_more.as_ref().is_some_and(|(name, _)| name.to_lowercase().ends_with("truncated"));
        is_vague && self.request.paging.more.is_none()
    }

    /// Counting pages skips or repeats rows if the API's rows change meanwhile.
    fn refuse_shifted(&mut self, signs: &Signs, digests: &[u64]) -> Result<(), Problem> {
        let Some((name, total)) = &signs.total else { return Ok(()) };
        let (first, before) = self.totals.unwrap_or((*total, *total));
        self.totals = Some((first, *total));
        let url = self.call.url.query().unwrap_or_default().to_lowercase();
        let is_counting = match self.request.paging.kind {
            PagingKind::Page { .. } | PagingKind::Offset { .. } => true,
            _ => ["page=", "offset=", "skip="]
                .iter()
                .any(|name| url.split('&').any(|pair| pair.trim_start_matches(['_', '$']).starts_with(name))),
        };
        let counts_page = *total == digests.len() as u64 && before == self.last_rows.len() as u64
            || digests.is_empty() && self.rows >= before;
        let repeats = digests.iter().any(|row| self.last_rows.contains(row));
        if is_counting && !counts_page && (*total < before || *total > before && repeats) {
            let cause = format!(
                "The rows changed while they were read: {name} went from {before} to {total}, so the pages have shifted."
            );
            return Err(refusal(cause, "Run again, or page by a cursor if the API has one.").outage());
        }
        Ok(())
    }

    /// Makes the call for the next page, if there is one.
    fn advance(&mut self, page: &Page, signs: &Signs, is_empty: bool) -> Result<bool, Problem> {
        let url = match &self.request.paging.kind {
            PagingKind::None => None,
            PagingKind::Automatic => signs.link.clone().or(signs.next_url.clone()),
            PagingKind::Link => signs.link.clone(),
            PagingKind::NextUrl(None) => signs.next_url.clone(),
            PagingKind::NextUrl(Some(next)) => match page.value(next).filter(|value| !is_blank(value)) {
                Some(value) => {
                    Some(value.as_str().and_then(|text| page.reply.url.join(text).ok()).ok_or_else(|| {
                        refusal(format!("{next} is {value}, which is not a URL."), "Set paging.kind to cursor.")
                    })?)
                }
                None => None,
            },
            PagingKind::Cursor { next, parameter } => {
                let cursor = page.value(next).filter(|value| !is_blank(value));
                return Ok(cursor.map(|cursor| self.call.set(parameter, cursor)).is_some());
            }
            kind @ (PagingKind::Page { parameter, start } | PagingKind::Offset { parameter, start }) => {
                let says_more = signs.has_more.as_ref().is_some_and(|(_, has_more)| *has_more) || signs.link.is_some();
                let is_complete =
                    signs.total.as_ref().or(signs.count.as_ref()).is_some_and(|(_, total)| self.rows >= *total);
                let is_by_page = matches!(kind, PagingKind::Page { .. });
                let is_last_page =
                    signs.pages.as_ref().is_some_and(|(_, pages)| self.pages + start.saturating_sub(1) >= *pages);
                let is_surely_complete =
                    signs.total.as_ref().is_some_and(|(_, total)| self.rows == *total && self.pages > 1);
                if if says_more {
                    is_empty && !is_by_page
                } else {
                    is_empty || signs.says_last || is_last_page && is_by_page || is_surely_complete
                } {
                    return Ok(false);
                }
                self.is_probing = is_complete && !says_more;
                self.call.set(parameter, start.saturating_add(if is_by_page { self.pages } else { self.rows }).into());
                return Ok(true);
            }
        };
        Ok(url.map(|url| self.call.url = url).is_some())
    }

    /// After the last page.
    fn refuse_incomplete(&self, page: &Page, signs: &Signs, path: &JsonPath, is_empty: bool) -> Result<(), Problem> {
        let kind = &self.request.paging.kind;
        let is_from_start =
            !matches!(kind, PagingKind::Page { start: 2.., .. } | PagingKind::Offset { start: 2.., .. });
        let least_total = self.totals.map(|(first, latest)| first.min(latest));
        let total = signs.total.as_ref().zip(least_total).map(|((name, _), total)| (name, total));
        let total = total.or(signs.count.as_ref().filter(|_| self.pages == 1).map(|(name, count)| (name, *count)));
        // Where the step's own way has led to no second page, it may simply be the wrong one.
        let is_unproven = self.pages == 1 && !is_empty;
        let sign = match (&signs.has_more, total) {
            (Some((name, true)), _) => format!("{name} says that there is more"),
            (_, Some((name, total))) if total > self.rows && is_from_start => format!("{name} is {total}"),
            (Some((_, false)), _) => return Ok(()),
            _ if !is_unproven || signs.says_last => return Ok(()),
            _ if signs.link.is_some() || signs.next_url.is_some() => "it links to a next page".into(),
            _ => match (&signs.cursor, &signs.pages) {
                (_, Some((name, pages))) if *pages > 1 && is_from_start => format!("{name} is {pages}"),
                (Some((name, _)), _) if total.is_none() => format!("{name} leads to a next page"),
                _ => return Ok(()),
            },
        };
        let cause = format!("{} gave {} rows, but {sign}.", page.reply.url.path(), self.rows);
        Err(match kind {
            PagingKind::Automatic => {
                let likely = signs.suggestion(page, path, self.rows);
                let cure =
                    format!("Set paging, likely to {likely}, or to kind none if these rows are all that you want.");
                refusal(cause, &cure).suggesting("paging", likely)
            }
            _ => refusal(cause, "Check paging. If that field means something else, set paging.more or paging.total."),
        })
    }
}
