//! The fields in a sample of JSON documents, each with a type that holds its values.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::RawValue;
use ts_rs::TS;
use tutti_model::variables::built_in;
use tutti_model::{DataType, limits, names};
use tutti_sql::{JsonPath, PathPart};

/// An object may have ids for keys.
const MOST_FIELDS: usize = 1_000;
/// Of each array.
const MOST_ELEMENTS: usize = 100;
const EXAMPLE_BYTES: usize = 60;

#[derive(Debug, Default, Serialize, TS)]
pub struct JsonTree {
    /// The paths of the documents' arrays, but for those inside another.
    pub arrays: Vec<String>,
    /// Those of each element, or else of each document. The first is that itself, and each is followed by its own.
    pub fields: Vec<TreeField>,
}

#[derive(Debug, Serialize, TS)]
pub struct TreeField {
    pub path: String,
    /// Its last key, or `$`.
    pub key: String,
    pub depth: usize,
    /// One for a column of it.
    pub name: String,
    #[serde(rename = "type")]
    pub data_type: String,
    pub is_array: bool,
    pub example: Option<String>,
}

#[derive(Default)]
struct Node {
    data_type: Option<DataType>,
    is_array: bool,
    example: Option<String>,
    members: IndexMap<String, Node>,
}

fn type_of(text: &str) -> Option<DataType> {
    let (whole, places) = text
        .trim_start_matches('-')
        .split_once('.')
        .map_or((text.len(), 0), |(whole, places)| (whole.len(), places.len()));
    Some(match text.chars().next()? {
        'n' => return None,
        't' | 'f' => DataType::Boolean,
        '{' | '[' => DataType::Json,
        '"' => match text.trim_matches('"') {
            time if time.len() < 10 || built_in::parse_time(time).is_err() => DataType::TEXT,
            time if time.ends_with('Z') => DataType::TimestampTz,
            time => {
                if time.len() == 10 {
                    DataType::Date
                } else {
                    DataType::Timestamp
                }
            }
        },
        _ if text.contains(['e', 'E']) => DataType::Double,
        _ if text.parse::<i64>().is_ok() => DataType::BigInt,
        _ if whole + places > 36 => DataType::TEXT,
        // With room for the values that the sample lacks.
        _ => DataType::Decimal(DataType::MAX_PRECISION, if places == 0 { 0 } else { places.max(2) as u8 }),
    })
}

fn both(a: DataType, b: DataType) -> DataType {
    match (a, b) {
        (DataType::Json, _) | (_, DataType::Json) => DataType::Json,
        _ => a.common(b).unwrap_or(DataType::TEXT),
    }
}

fn members(value: &RawValue) -> IndexMap<String, &RawValue> {
    serde_json::from_str(value.get()).unwrap_or_default()
}

fn elements(value: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str(value.get()).unwrap_or_default()
}

impl Node {
    fn add(&mut self, value: &RawValue, depth: usize, room: &mut usize) {
        let (text, own) = (value.get(), type_of(value.get()));
        self.data_type = self.data_type.into_iter().chain(own).reduce(both);
        self.is_array |= text.starts_with('[');
        self.example = self.example.take().or(own.map(|_| text[..text.floor_char_boundary(EXAMPLE_BYTES)].to_owned()));
        // No path can spell a key that has a quote.
        for (key, member) in
            members(value).into_iter().filter(|(key, _)| depth < limits::JSON_DEPTH && !key.contains('"'))
        {
            let is_new = !self.members.contains_key(&key);
            if !is_new || *room > 0 {
                *room -= usize::from(is_new);
                self.members.entry(key).or_default().add(member, depth + 1, room);
            }
        }
    }

    fn list(&self, path: JsonPath, keys: &[&str], fields: &mut Vec<TreeField>) {
        let words = keys.join("_").to_lowercase().replace(|letter| !names::is_in_word(letter), "_");
        fields.push(TreeField {
            path: path.to_string(),
            key: keys.last().map_or("$", |key| key).to_owned(),
            depth: keys.len(),
            name: if words.is_empty() { "value".into() } else { words },
            data_type: self.data_type.unwrap_or(DataType::TEXT).to_string(),
            is_array: self.is_array,
            example: self.example.clone(),
        });
        for (key, member) in &self.members {
            member.list(path.then(PathPart::Key(key.clone())), &[keys, &[key]].concat(), fields);
        }
    }
}

fn fields<'v>(values: impl Iterator<Item = &'v RawValue>) -> Vec<TreeField> {
    let (mut root, mut room, mut fields) = (Node::default(), MOST_FIELDS, Vec::new());
    values.for_each(|value| root.add(value, 0, &mut room));
    root.list(JsonPath::default(), &[], &mut fields);
    fields
}

/// Text that is no JSON is passed over.
pub fn json_tree(documents: &[String], array: Option<&JsonPath>) -> JsonTree {
    let values = documents.iter().filter_map(|text| serde_json::from_str::<&RawValue>(text).ok());
    if values.clone().next().is_none() {
        return JsonTree::default();
    }
    let own = fields(values.clone());
    let arrays = own.iter().filter(|field| field.is_array).map(|field| field.path.clone()).collect();
    let Some(array) = array else { return JsonTree { arrays, fields: own } };
    let found = values.filter_map(|value| {
        array.0.iter().try_fold(value, |at, part| match part {
            PathPart::Key(key) => members(at).get(key).copied(),
            PathPart::Index(index) => elements(at).get(usize::from(*index)).copied(),
        })
    });
    JsonTree { arrays, fields: fields(found.flat_map(|array| elements(array).into_iter().take(MOST_ELEMENTS))) }
}
