//! The column names in a step's settings, as the binder meets them. An edit binds a step to learn what they mean, and
//! binds it again to other inputs for the settings that keep that meaning.

use std::cell::RefCell;
use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value;
use tutti_model::{Settings, names};
use tutti_sql::Relation;
use tutti_sql::bind::{self, Reference, Rewrite};

/// A setting's path, and its text. The items of a list of names share the list's path.
type Key = (String, String);

#[derive(Clone, Copy, Default)]
enum Goal<'a> {
    #[default]
    Record,
    Keep(&'a ColumnReferences<'a>),
    Replace(&'a str, &'a str),
    Portable,
}

#[derive(Default)]
pub struct ColumnReferences<'a> {
    goal: Goal<'a>,
    in_sql: RefCell<IndexMap<Key, Vec<Reference>>>,
    /// The position of each column that is named outside SQL.
    named: RefCell<IndexMap<Key, usize>>,
    rewritten: RefCell<HashMap<Key, String>>,
}

impl<'a> ColumnReferences<'a> {
    /// Has each name mean the column that it meant in `earlier`, a binding of the same settings.
    pub fn keeping(earlier: &'a ColumnReferences<'a>) -> Self {
        ColumnReferences { goal: Goal::Keep(earlier), ..Self::default() }
    }

    /// Puts `new` wherever `old` means no column.
    pub fn replacing(old: &'a str, new: &'a str) -> Self {
        ColumnReferences { goal: Goal::Replace(old, new), ..Self::default() }
    }

    /// Has SQL in the job's dialect become Tutti's.
    pub fn portable() -> Self {
        ColumnReferences { goal: Goal::Portable, ..Self::default() }
    }

    /// Whether both bindings have used the same columns in the same places.
    pub fn agree_with(&self, other: &ColumnReferences) -> bool {
        let in_sql = |own: &ColumnReferences| {
            Vec::from_iter(own.in_sql.borrow().values().flatten().map(|reference| reference.signature))
        };
        in_sql(self) == in_sql(other) && self.named.borrow().values().eq(other.named.borrow().values())
    }

    pub fn rewrite(&self, settings: &mut Settings) {
        settings.iter_mut().for_each(|(key, value)| self.rewrite_value(key, value));
    }

    fn rewrite_value(&self, path: &str, value: &mut Value) {
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    let own = if item.is_object() { format!("{path}[{index}]") } else { path.to_owned() };
                    self.rewrite_value(&own, item);
                }
            }
            Value::Object(entries) => {
                entries.iter_mut().for_each(|(key, entry)| self.rewrite_value(&format!("{path}.{key}"), entry))
            }
            _ => {
                let key = (path.to_owned(), tutti_model::yaml::scalar_text(value).unwrap_or_default());
                self.rewritten.borrow().get(&key).into_iter().for_each(|new| *value = new.as_str().into());
            }
        }
    }

    pub(crate) fn bind_sql<T>(
        &self,
        setting: &str,
        text: &str,
        bind: impl FnOnce(Rewrite) -> bind::Bound<T>,
    ) -> bind::Bound<T> {
        let key = (setting.to_owned(), text.to_owned());
        let mut bound = match self.goal {
            Goal::Record => bind(Rewrite::Nothing),
            Goal::Portable => bind(Rewrite::Portable),
            Goal::Keep(earlier) => bind(Rewrite::Keep(earlier.in_sql.borrow().get(&key).map_or(&[], Vec::as_slice))),
            Goal::Replace(old, new) => bind(Rewrite::Unknown { old, new }),
        };
        if let Some(new) = bound.rewritten.take() {
            self.rewritten.borrow_mut().entry(key.clone()).or_insert(new);
        }
        self.in_sql.borrow_mut().entry(key).or_insert(std::mem::take(&mut bound.references));
        bound
    }

    /// The name to look for in `rows` in the place of `name`, if it is another.
    pub(crate) fn follow(&self, setting: &str, name: &str, rows: &Relation) -> Option<String> {
        let (key, found) = ((setting.to_owned(), name.to_owned()), names::find(name, rows.names()).ok().flatten());
        let meant = match self.goal {
            Goal::Record | Goal::Portable => found,
            Goal::Keep(earlier) => earlier.named.borrow().get(&key).copied(),
            Goal::Replace(old, new) => found.or(rows.names().position(|own| own == new && name == old)),
        }?;
        self.named.borrow_mut().entry(key.clone()).or_insert(meant);
        let new = rows.names().nth(meant).filter(|_| found != Some(meant))?;
        Some(self.rewritten.borrow_mut().entry(key).or_insert(new.to_owned()).clone())
    }
}
