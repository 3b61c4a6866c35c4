//! What writes would do, counted in a dry run.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_model::{Problem, Rows, TableName};
use tutti_sql::extraction::{Extraction, Origin};
use tutti_sql::{Change, JoinKind, KeyedRows, Relation, Removal, RowWrite, Table, TableColumn, TableKind};
use tutti_steps::{Lifetime, Work};

use super::{Session, counted};

const SAMPLE_ROWS: usize = 10;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Effect {
    pub step: String,
    /// A table or a folder. There is none for a step that is only listed.
    pub target: Option<String>,
    /// Such as "would insert 120, update 14".
    pub summary: String,
    pub changes: Vec<RowChange>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct RowChange {
    /// `insert`, `update`, `expire`, `delete` or `write`.
    pub verb: String,
    pub rows: u64,
    pub sample: Rows,
}

impl Session<'_> {
    /// Counts what would be done to each of these rows.
    pub(super) fn foretell(
        &mut self,
        target: String,
        is_new: bool,
        all: Vec<(&str, Option<Relation>)>,
    ) -> Result<(), Problem> {
        let Some(effects) = &self.shared.effects else { return Ok(()) };
        let mut changes = Vec::new();
        for (verb, rows) in all.into_iter().filter_map(|(verb, rows)| Some((verb, rows?))) {
            let count = self.fetch(&counted(&rows, Vec::new()), 1)?.count().unwrap_or(0);
            if count > 0 {
                let sample =
                    self.fetch(&rows.aliased("rows").select_all().limit(SAMPLE_ROWS as u64).finish(), SAMPLE_ROWS)?;
                changes.push(RowChange { verb: verb.into(), rows: count, sample });
            }
        }
        let parts: Vec<String> = is_new
            .then(|| "create it".into())
            .into_iter()
            .chain(changes.iter().map(|change| format!("{} {}", change.verb, change.rows)))
            .collect();
        let summary =
            if parts.is_empty() { "would change nothing".into() } else { format!("would {}", parts.join(", ")) };
        effects.lock().push(Effect { step: self.step().into(), target: Some(target), summary, changes });
        Ok(())
    }

    pub(super) fn foretell_change(&mut self, change: &Change) -> Result<(), Problem> {
        if self.shared.effects.is_none() {
            return Ok(());
        }
        let (stored, exists) = (change.content_before().aliased("stored"), change.table.exists());
        let matched = |keyed: &KeyedRows| {
            let other = keyed.rows.aliased("other");
            stored.select_all().join(JoinKind::Semi, &other, keyed.matching(&stored, &other)).finish()
        };
        let removed = match &change.remove {
            Removal::Everything | Removal::Columns(_) if exists => Some(change.old_table().relation()),
            Removal::Matching(keyed) => Some(matched(keyed)),
            _ => None,
        };
        let setup = self.shared.setup;
        let ends_versions = setup
            .job
            .position(self.step())
            .ok()
            .and_then(|index| setup.entry(index))
            .is_some_and(|entry| entry.info.step_type == "SCD2");
        let update =
            (if ends_versions { "expire" } else { "update" }, change.update.as_ref().map(|update| update.rows.clone()));
        let real = self
            .rehearsed
            .borrow()
            .iter()
            .find(|own| own.copy.as_ref().is_some_and(|copy| copy.name == change.table.name))
            .map(|own| own.name.clone());
        let name = real.unwrap_or(change.table.name.clone());
        let target = self.folder.as_ref().map_or(name.to_string(), super::filing::place);
        self.foretell(target, !exists, vec![("insert", change.insert.clone()), update, ("delete", removed)])?;
        self.rehearsed.borrow_mut().push(Rehearsed { name, rows: change.outcome(), copy: None });
        Ok(())
    }

    /// The keys of a table elsewhere are fetched, to tell its updates from its inserts.
    pub(super) fn foretell_rows(&mut self, write: &RowWrite) -> Result<(), Problem> {
        let (table, rows) = (&write.table, write.rows.aliased("input"));
        let mut changes = vec![("insert", Some(write.rows.clone()))];
        if self.shared.effects.is_some() && table.exists() && (write.truncate || !write.keys.is_empty()) {
            let (peer, origin) =
                (self.shared.setup.peer(Some(&write.connection), &self.link)?, Origin::Table(table.name.clone()));
            let all = Extraction::of(
                &peer.name,
                peer.vendor,
                origin.clone(),
                tutti_steps::Catalog::origin(self, &peer, &origin)?,
            );
            let stored = self
                .copy_in(&if write.truncate { all } else { all.narrowed(&write.keys) }, 1, Lifetime::Step)?
                .rows
                .aliased("stored");
            let keyed = KeyedRows { rows: write.rows.clone(), keys: write.keys.clone(), has_null_keys: true };
            let those = |kind| Some(rows.select_all().join(kind, &stored, keyed.matching(&rows, &stored)).finish());
            changes = if write.truncate {
                vec![changes.remove(0), ("delete", Some(stored.relation.clone()))]
            } else {
                vec![("insert", those(JoinKind::Anti)), ("update", those(JoinKind::Semi))]
            };
        }
        self.foretell(format!("{} on {}", table.name, write.connection), !table.exists(), changes)
    }

    /// The table as the dry run's earlier writes would have left it.
    pub(super) fn as_rehearsed(&self, table: Table) -> Result<Table, Problem> {
        let mut all = self.rehearsed.borrow_mut();
        let Some(latest) = all.iter_mut().rfind(|own| own.name == table.name) else { return Ok(table) };
        if latest.copy.is_none()
            && let tutti_sql::Body::Table { name, .. } = self.stage_rows(&latest.rows, Lifetime::Step)?.rows.body
        {
            let flags = |name: &str| table.column(name).map(|column| column.flags).unwrap_or_default();
            let columns = latest.rows.columns.iter().map(|column| TableColumn {
                flags: flags(&column.name),
                ..TableColumn::new(&column.name, column.data_type)
            });
            latest.copy = Some(Table {
                columns: columns.collect(),
                schema_exists: true,
                ..Table::new(TableName::clone(&name), TableKind::Table)
            });
        }
        Ok(latest.copy.clone().unwrap_or(table))
    }
}

/// A table that a dry run would have written. Its rows are copied once a later step asks for it.
pub struct Rehearsed {
    name: TableName,
    rows: Relation,
    copy: Option<Table>,
}
