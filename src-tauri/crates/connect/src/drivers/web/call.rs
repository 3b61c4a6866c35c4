//! One HTTP request, made from a step's settings and an input row.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use serde_json::Value;
use tutti_model::{Problem, names};
use tutti_sql::extraction::web::{RequestBody, WebRequest, is_graphql};
use tutti_sql::{JsonPath, PathPart};

#[derive(Clone)]
pub struct Call {
    pub is_post: bool,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: Option<CallBody>,
}

#[derive(Clone)]
pub enum CallBody {
    Json(Value),
    Text(String),
}

pub fn encoded(value: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(value, RESERVED).to_string()
}

/// Leaves the other parameters as they are spelled, since a signed URL depends on that.
pub fn set_parameter(url: &mut Url, name: &str, value: Option<&str>) {
    let is_other = |pair: &&str| {
        let key = pair.split('=').next().unwrap_or_default();
        !pair.is_empty() && percent_encoding::percent_decode_str(key).decode_utf8_lossy() != name
    };
    let others = url.query().unwrap_or_default().split('&').filter(is_other).map(str::to_owned);
    let own = value.map(|value| format!("{}={}", encoded(name).replace("%24", "$"), encoded(value)));
    let query = Vec::from_iter(others.chain(own)).join("&");
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
}

fn url_of(base: &Url, request: &WebRequest, row: &[String]) -> Result<Url, Problem> {
    let path = request.path.fill(row, encoded);
    let segments =
        |path: &str| Vec::from_iter(path.split('?').next().unwrap_or_default().split('/').map(str::to_owned));
    // An empty value would ask for all of something, and dots would lead to another path.
    let typed = segments(&request.path.fill(row, |_| "x".into()));
    let is_changed = |(own, typed): (&String, &String)| own != typed && ["", ".", ".."].contains(&own.as_str());
    if segments(&path).iter().zip(&typed).any(is_changed) {
        return Err(Problem::error(format!("A value is empty or only dots, so the path would be {path}."))
            .cure("Filter out that row, or send the value under query.")
            .at("path"));
    }
    let whole = match path.as_str() {
        _ if path.starts_with("https://") || path.starts_with("http://") => path.clone(),
        _ if path.is_empty() || path.starts_with('?') => format!("{base}{path}"),
        _ => format!("{}/{}", base.as_str().trim_end_matches('/'), path.trim_start_matches('/')),
    };
    Url::parse(&whole).ok().filter(|url| url.origin() == base.origin()).ok_or_else(|| {
        Problem::error(format!("{} is not a path of {base}.", names::show(&path)))
            .cure("Write it like /things, or add a connection for that server.")
            .at("path")
    })
}

impl Call {
    pub fn posting(url: Url, text: String) -> Call {
        Call { is_post: true, url, headers: Vec::new(), body: Some(CallBody::Text(text)) }
    }

    pub fn new(base: &Url, request: &WebRequest, row: &[String]) -> Result<Call, Problem> {
        let mut url = url_of(base, request, row)?;
        for (name, value) in &request.query {
            let pair = format!("{}={}", encoded(name).replace("%24", "$"), encoded(&value.fill(row, str::to_owned)));
            url.set_query(Some(&url.query().map_or(pair.clone(), |earlier| format!("{earlier}&{pair}"))));
        }
        let mut headers =
            Vec::from_iter(request.headers.iter().map(|(name, value)| (name.clone(), value.fill(row, str::to_owned))));
        let body = request.body.as_ref().map(|body| match body {
            RequestBody::Text(text) => CallBody::Text(text.clone()),
            RequestBody::Form(form) => CallBody::Text(form.fill(row, encoded)),
            RequestBody::Json(json, templates) => {
                let mut json = json.clone();
                for (pointer, template) in templates {
                    json.pointer_mut(pointer)
                        .into_iter()
                        .for_each(|text| *text = template.fill(row, str::to_owned).into());
                }
                CallBody::Json(json)
            }
        });
        let media_type = match request.body {
            Some(RequestBody::Json(..)) => Some("application/json"),
            Some(RequestBody::Form(_)) => Some("application/x-www-form-urlencoded"),
            _ => None,
        };
        if headers.iter().all(|(name, _)| !name.eq_ignore_ascii_case("content-type")) {
            headers.extend(media_type.map(|media_type| ("Content-Type".into(), media_type.into())));
        }
        Ok(Call { is_post: request.is_post, url, headers, body })
    }

    /// Sets a parameter: at a JSON path of the body, among GraphQL's variables, in a body that has the key, or in the URL.
    pub fn set(&mut self, parameter: &str, value: Value) {
        let key = |name: &str| PathPart::Key(name.into());
        if let Some(CallBody::Json(body)) = &mut self.body {
            let path = match parameter.parse::<JsonPath>() {
                Ok(path) => Some(path.0),
                Err(_) if is_graphql(body) => Some(vec![key("variables"), key(parameter)]),
                Err(_) => body.get(parameter).map(|_| vec![key(parameter)]),
            };
            if let Some(path) = path {
                *path.iter().fold(body, member) = value;
                return;
            }
        }
        set_parameter(&mut self.url, parameter, Some(&value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
    }

    pub fn body_text(&self) -> Option<String> {
        self.body.as_ref().map(|body| match body {
            CallBody::Json(json) => json.to_string(),
            CallBody::Text(text) => text.clone(),
        })
    }
}

/// It is made if it is missing.
fn member<'v>(parent: &'v mut Value, part: &PathPart) -> &'v mut Value {
    match part {
        PathPart::Index(index) if parent.get(usize::from(*index)).is_some() => &mut parent[usize::from(*index)],
        PathPart::Index(_) => {
            *parent = serde_json::json!([null]);
            &mut parent[0]
        }
        PathPart::Key(key) => {
            if !parent.is_object() {
                *parent = Value::Null;
            }
            &mut parent[key]
        }
    }
}
