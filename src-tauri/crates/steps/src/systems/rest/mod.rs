mod for_each;
mod paging;
mod request;

use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::Problem;
use tutti_sql::extraction::web::WebRequest;
use tutti_sql::extraction::{Extraction, Origin};
use tutti_sql::{JsonPath, Relation, Table, TableKind, Vendor};

use self::paging::PagingSettings;
use self::request::Templates;
use crate::load::{Read, ReadSettings, streaming};
use crate::step::{StepType, Streams};
use crate::{Binder, Bound, Info, Layer};

/// Reads rows from a JSON web API, page by page.
///
/// Connect it to a target as you would a Database source. If the step has an input, it makes one request per input row.
/// In the request, {name} is replaced by the row's value in that column, and the input's columns are copied to the
/// output. See [Web APIs](web-apis.md).
#[derive(Deserialize, JsonSchema)]
pub struct Rest {
    /// The connection to the API.
    #[schemars(extend("x-widget" = "web_connection"))]
    connection: String,
    /// The path to append to the connection's URL.
    #[serde(default)]
    #[schemars(extend("x-widget" = "request_path", "x-example" = "/users/{name}/orders"))]
    path: String,
    /// The URL's query parameters.
    #[serde(default)]
    query: IndexMap<String, String>,
    /// The JSON path to the array of rows, or to an object that is a single row.
    #[schemars(extend("x-widget" = "reply_rows", "x-example" = "$.data", "x-unset" = "The reply, or its only array of objects"))]
    rows: Option<String>,
    /// How further pages are fetched. If not set, the step follows a Link header or a next URL, and fails if the reply
    /// shows in any other way that there are more rows.
    paging: Option<PagingSettings>,
    /// The watermark field, which increases with every new or changed row.
    #[schemars(title = "Watermark column", extend("x-widget" = "source_column", "x-unset" = "None: every row is read"))]
    delta_column: Option<String>,
    /// The request parameter in which the watermark is sent, so that the API returns only rows from that value on.
    #[schemars(title = "Watermark parameter", extend("x-example" = "updated_since", "x-unset" = "None: the API sends every row"))]
    delta_parameter: Option<String>,
    /// The HTTP method. A preview also sends the request, so the request must not change anything.
    #[schemars(extend("x-advanced" = true, "x-unset" = "GET, or POST with a body"))]
    method: Option<Method>,
    /// The request's headers. Put secrets in the connection, not here.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    headers: IndexMap<String, String>,
    /// The request's body: JSON or form fields. For GraphQL, put the query under the key query and its values under
    /// variables.
    #[schemars(extend("x-advanced" = true, "x-widget" = "multiline", "x-json" = true))]
    body: Option<String>,
    /// Types for some of the columns, which override the inferred types.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    columns: Vec<Typed>,
    /// How far before the watermark to read again, to catch late rows: a duration such as 5m, or a number.
    #[schemars(extend("x-advanced" = true, "x-unset" = "An hour, or 10,000 values"))]
    lookback: Option<String>,
    /// The number of input rows whose requests run at the same time.
    #[schemars(extend("x-advanced" = true, "x-unset" = "4"))]
    threads: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Method {
    /// The request has no body.
    Get,
    /// The request has a body, as for a search or GraphQL.
    Post,
}

#[derive(Deserialize, JsonSchema)]
struct Typed {
    /// A field of the rows.
    #[schemars(extend("x-widget" = "source_column"))]
    name: String,
    /// The column's type. A value that does not fit the type fails the step.
    #[serde(rename = "type")]
    #[schemars(extend("x-widget" = "type"))]
    data_type: String,
}

impl StepType for Rest {
    const INFO: Info = Info {
        step_type: "REST",
        label: "REST",
        category: super::CATEGORY,
        layer: Layer::Bronze,
        icon: "globe",
        inputs: (0, Some(1)),
    };
    const KEYWORDS: &str = "web api, http, https, json, graphql, url, curl, paging";
    const SUBTITLE: &str = "path";
    const STREAMS: Streams = Streams::Gives;
    const ONLY_MEASURES: bool = true;

    fn has_effect(inputs: usize) -> bool {
        inputs > 0
    }

    fn bind(mut self, binder: &mut Binder) -> Bound {
        // Left empty, it is reported as missing, and must not stand for the job's own.
        let peer =
            Some(&self.connection).filter(|name| !name.trim().is_empty()).and_then(|name| binder.peer(Some(name)));
        let Some(peer) = peer else { return Bound::unknown() };
        if peer.vendor != Vendor::Web {
            let problem = Problem::error(format!("The connection {} is to {}.", peer.name, peer.vendor));
            binder.report("connection", problem.cure("Choose one whose URL starts with https://."));
            return Bound::unknown();
        }
        let delta = self.delta_column.take().filter(|name| !name.trim().is_empty());
        let (settings, earlier) = (
            ReadSettings { lookback: self.lookback.take(), threads: self.threads, ..ReadSettings::default() },
            binder.problems.len(),
        );
        let request = Arc::new(self.request(binder));
        if request.delta_parameter.is_some() && delta.is_none() {
            let problem = Problem::error("There is no watermark to send.");
            binder.report(
                "delta_column",
                problem.cure("Set delta_column to the field that rises, or remove delta_parameter."),
            );
        }
        if delta.is_some() && !binder.inputs.is_empty() {
            let problem = Problem::error(
                "A step with an input has no watermark, since a new input row would miss its older rows.",
            );
            binder.report("delta_column", problem.cure("Remove delta_column, and give the target keys."));
        }
        if binder.problems[earlier..].iter().any(Problem::is_error) {
            return Bound::unknown();
        }
        let origin = Origin::Web(request.clone());
        let Some(input) = binder.inputs.first().cloned() else {
            let read = Read { delta: ("delta_column", delta), ..Read::new("path", origin) };
            return read.bind(binder, &peer, &settings).map_or_else(Bound::unknown, streaming);
        };
        if request.inputs.is_empty() && !input.relation.open {
            let problem = Problem::error("The request names no input column, so it would be the same for every row.");
            binder.report(
                "path",
                problem.cure("Write a column in braces, as in /users/{name}, or list the input under after."),
            );
        }
        let unknown = Table::new(tutti_model::TableName::new(None, ""), TableKind::Unknown);
        let extraction = Extraction {
            threads: binder.threads(settings.threads, 4),
            ..Extraction::of(&peer.name, peer.vendor, origin, unknown)
        };
        let (output, stream) =
            (Relation { columns: input.relation.columns.clone(), ..Relation::unknown() }, Some(extraction.clone()));
        let effect =
            Bound::effect(output, move |context| for_each::request_each(context, &input, &request.inputs, &extraction));
        Bound { finds_columns: true, is_row_by_row: true, requests: stream, ..effect }
    }
}

impl Rest {
    fn request(self, binder: &mut Binder) -> WebRequest {
        let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let (rows, body, input) = (given(self.rows), given(self.body), binder.inputs.first().cloned());
        let typed = serde_json::json!([self.path, rows, body]).to_string();
        let rows = rows.and_then(|path| binder.ok("rows", JsonPath::of_array(&path)));
        let paging = self.paging.unwrap_or_default().bind(binder);
        let declare = |(index, Typed { name, data_type }): (usize, Typed)| {
            Some((name, binder.data_type(&format!("columns[{index}].type"), &Some(data_type))?))
        };
        let declared = self.columns.into_iter().enumerate().filter_map(declare).collect();
        let media_type = self.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        let mut templates = Templates { binder, input: input.as_ref(), columns: Vec::new() };
        WebRequest {
            is_post: self.method.map_or(body.is_some(), |method| method == Method::Post),
            path: templates.text("path", self.path.trim()),
            query: templates.pairs("query", &self.query),
            headers: templates.pairs("headers", &self.headers),
            body: body.and_then(|body| templates.body(&body, media_type.map(|(_, value)| value.as_str()))),
            inputs: templates.columns,
            delta_parameter: given(self.delta_parameter),
            rows,
            paging,
            declared,
            typed,
        }
    }
}
