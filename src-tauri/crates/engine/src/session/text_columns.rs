//! A file's columns that only pass into text columns. They are read as they are spelled, however today's values look: as
//! a number, the code `1.1` would be stored as `1.10`.

use serde_json::{Value, json};
use tutti_model::{Column, DataType, Step, TableName, names};
use tutti_sql::Table;
use tutti_steps::{Catalog, Record, Typing};
use tutti_store::WriteKey;

use super::Session;

/// A table that a file's rows go to.
struct Destination<'a> {
    step: &'a Step,
    table: Table,
    record: Record,
    replaces: bool,
}

impl Destination<'_> {
    /// Whether the table has the column as text for good.
    fn keeps_text(&self, column: &str) -> bool {
        let mapping = self.step.settings.get("mapping").and_then(Value::as_object).into_iter().flatten();
        let mut mapped =
            mapping.filter(|(_, from)| from.as_str().is_some_and(|from| names::same_ignoring_case(from, column)));
        let name = mapped.next().map_or(column, |(to, _)| to);
        let stored = self.table.columns.iter().find(|own| names::same_ignoring_case(&own.name, name));
        stored.is_some_and(|stored| {
            let follows = match self.record.columns.get(&stored.name) {
                Some(Typing::Guess) => true,
                Some(Typing::Input) => self.replaces,
                _ => false,
            };
            stored.data_type.is_some_and(DataType::is_text) && !follows
        })
    }
}

impl<'a> Session<'a> {
    fn destination(&self, step: &'a Step) -> Option<Destination<'a>> {
        let plain = |key: &str| self.variables.expand_plain(step.settings.get(key)?.as_str()?).ok();
        let (name, peer) =
            (plain("table")?.parse::<TableName>().ok()?, self.peer(plain("connection").as_deref()).ok()?);
        let table = if peer.is_own { self.table(&name) } else { self.table_of(&peer, &name) }.ok()?;
        let key = WriteKey { step: &step.id, ..self.write_key(Some(&peer.name), &table.name) };
        let record =
            self.shared.setup.project.store.write_record(&key).ok()?.and_then(|text| serde_json::from_str(&text).ok());
        let replaces = step.settings.get("truncate") == Some(&json!(true))
            || self.shared.setup.options.reload == tutti_model::run::Reload::Everything;
        Some(Destination { step, table, record: record.unwrap_or_default(), replaces })
    }

    /// Where this step's rows end, and the settings of the steps on the way. `None` unless they all end in tables.
    fn destinations(&self) -> Option<(Vec<Destination<'a>>, String)> {
        let setup = self.shared.setup;
        let (mut next, mut found, mut settings) =
            (Vec::from_iter(setup.readers(setup.job.position(self.step()).ok()?)), Vec::new(), String::new());
        while let Some(index) = next.pop() {
            let (step, readers) = (&setup.job.steps[index], Vec::from_iter(setup.readers(index)));
            let writes =
                setup.entry(index).is_some_and(|entry| entry.has_effect(step)) && step.settings.contains_key("table");
            if writes && !step.settings.contains_key("rules") {
                found.push(self.destination(step)?);
            } else if step.from.len() > 1 || step.settings.contains_key("sql") || readers.is_empty() {
                return None;
            } else {
                settings += &json!(step.settings).to_string().to_lowercase();
                next.extend(readers);
            }
        }
        (!found.is_empty()).then_some((found, settings))
    }

    pub(super) fn columns_kept_as_text(&self, columns: &[Column]) -> Vec<(String, DataType)> {
        let typed = Vec::from_iter(
            columns.iter().filter(|column| column.inferred && !column.data_type.is_some_and(DataType::is_text)),
        );
        let Some((tables, settings)) = (!typed.is_empty()).then(|| self.destinations()).flatten() else {
            return Vec::new();
        };
        let is_used = |name: &str| names::places_of(name, &settings).next().is_some();
        let kept = typed.into_iter().filter(|column| {
            !is_used(&column.name.to_lowercase()) && tables.iter().all(|table| table.keeps_text(&column.name))
        });
        kept.map(|column| (column.name.clone(), DataType::TEXT)).collect()
    }
}
