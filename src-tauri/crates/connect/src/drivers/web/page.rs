//! One reply, taken apart: its rows, and the fields around them. Rows stay as they were written, so numbers keep their digits.

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;
use tutti_model::{Problem, names};
use tutti_sql::extraction::web::{LAST, ReplyField};
use tutti_sql::{JsonPath, PathPart};

use super::client::Reply;

/// Objects within objects that are searched for the rows and for the signs of more.
const DEPTH: usize = 6;
/// Arrays that stand beside the rows.
const NOT_ROWS: [&str; 5] = ["errors", "warnings", "links", "link", "messages"];
/// Arrays that hold the rows, even while they are empty.
const USUAL_ROWS: [&str; 7] = ["data", "items", "results", "rows", "records", "value", "nodes"];

pub struct Page<'r> {
    pub reply: &'r Reply,
    root: &'r RawValue,
    /// Those that are in no other array.
    pub arrays: Vec<(JsonPath, Vec<&'r RawValue>)>,
    /// The other values that are in no array.
    pub fields: Vec<Field>,
}

pub struct Field {
    pub path: JsonPath,
    /// Its key in lower case, with letters alone.
    pub name: String,
    pub value: Value,
}

fn members(object: &RawValue) -> Option<IndexMap<String, &RawValue>> {
    object.get().starts_with('{').then(|| serde_json::from_str(object.get()).ok())?
}

fn elements(array: &RawValue) -> Option<Vec<&RawValue>> {
    array.get().starts_with('[').then(|| serde_json::from_str(array.get()).ok())?
}

pub fn name_of(path: &JsonPath) -> String {
    match path.0.last() {
        Some(PathPart::Key(key)) => key.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_lowercase(),
        _ => String::new(),
    }
}

/// A number too long for 64 bits becomes text, so that a cursor keeps its digits.
fn scalar(raw: &RawValue) -> Value {
    match serde_json::from_str(raw.get()) {
        Ok(Value::Number(number)) if number.is_f64() => raw.get().into(),
        parsed => parsed.unwrap_or_default(),
    }
}

impl<'r> Page<'r> {
    pub fn parse(reply: &'r Reply) -> Result<Page<'r>, serde_json::Error> {
        let root = serde_json::from_str(if reply.status == 204 { "[]" } else { &reply.text })?;
        let mut page = Page { reply, root, arrays: Vec::new(), fields: Vec::new() };
        page.visit(JsonPath::default(), root);
        Ok(page)
    }

    fn visit(&mut self, path: JsonPath, raw: &'r RawValue) {
        if let Some(elements) = elements(raw) {
            self.arrays.push((path, elements));
        } else if let Some(members) = members(raw) {
            let within = members.into_iter().filter(|_| path.0.len() < DEPTH);
            within.for_each(|(key, value)| self.visit(path.then(PathPart::Key(key)), value));
        } else {
            self.fields.push(Field { name: name_of(&path), value: scalar(raw), path });
        }
    }

    fn at(&self, path: &JsonPath) -> Option<&'r RawValue> {
        path.0.iter().try_fold(self.root, |parent, part| match part {
            PathPart::Key(key) => members(parent)?.get(key).copied(),
            PathPart::Index(LAST) => elements(parent)?.last().copied(),
            PathPart::Index(index) => elements(parent)?.get(usize::from(*index)).copied(),
        })
    }

    pub fn value(&self, field: &ReplyField) -> Option<Value> {
        match field {
            ReplyField::Body(path) => self.at(path).map(scalar),
            ReplyField::Header(name) => self.reply.header(name).map(Value::from),
        }
    }

    /// GraphQL, Slack and others report an error under a status of success.
    pub fn is_error(&self) -> bool {
        let Some(top) = members(self.root) else { return false };
        let has = |key: &str| {
            top.get(key).is_some_and(|value| {
                !["null", "false", "0", "\"\"", "{}"].contains(&value.get())
                    && elements(value).is_none_or(|all| !all.is_empty())
            })
        };
        let is_false = |key: &str| top.get(key).is_some_and(|value| value.get() == "false");
        has("errors") || has("error") || is_false("ok") || is_false("success")
    }

    /// Those that may hold the rows.
    pub fn candidates(&self) -> Vec<&(JsonPath, Vec<&'r RawValue>)> {
        let of_objects = self.arrays.iter().filter(|(_, all)| all.iter().all(|element| element.get().starts_with('{')));
        let mut found = Vec::from_iter(of_objects);
        let preferences: [fn(&str, bool) -> bool; 2] =
            [|name, _| !NOT_ROWS.contains(&name), |name, is_empty| !is_empty || USUAL_ROWS.contains(&name)];
        for is_preferred in preferences {
            let is_kept = |(path, all): &&(JsonPath, Vec<_>)| is_preferred(&name_of(path), all.is_empty());
            if found.iter().any(is_kept) {
                found.retain(is_kept);
            }
        }
        found
    }

    pub fn find_rows(&self) -> Result<JsonPath, Problem> {
        let (what, cure) = match &self.candidates()[..] {
            _ if self.root.get().starts_with('[') => return Ok(JsonPath::default()),
            [(only, _)] => return Ok(only.clone()),
            [] => (
                "no array of objects".into(),
                "Set rows to the path of its rows, or to $ if the reply itself is one row.",
            ),
            several => {
                let paths = Vec::from_iter(several.iter().map(|(path, _)| path.to_string()));
                (
                    format!("several arrays, {}", names::show_all(paths.iter().map(String::as_str))),
                    "Set rows to one of those paths.",
                )
            }
        };
        Err(Problem::error(what).cure(cure).at("rows"))
    }

    /// An object is one row.
    pub fn rows(&self, path: &JsonPath) -> Result<Vec<&'r RawValue>, Problem> {
        if let Some((_, rows)) = self.arrays.iter().find(|(own, _)| own == path) {
            return Ok(rows.clone());
        }
        match self.at(path) {
            _ if self.reply.status == 204 || self.root.get() == "{}" => Ok(Vec::new()),
            Some(object) if object.get().starts_with('{') => Ok(vec![object]),
            Some(null) if null.get() == "null" => Ok(Vec::new()),
            found => found
                .and_then(elements)
                .ok_or_else(|| Problem::error(format!("no rows at {path}")).cure("Check the setting rows.").at("rows")),
        }
    }
}
