//! Writes to tables, as far as a preview takes them: to the rows that they would leave.

use std::cell::RefCell;
use std::rc::Rc;

use tutti_model::files::Folder;
use tutti_model::{Problem, TableName};
use tutti_sql::extraction::{Extraction, Origin};
use tutti_sql::{Body, Change, JoinKind, KeyedRows, Relation, Removal, RowWrite, Table, TableColumn, TableKind};
use tutti_steps::{Catalog, Lifetime, LoadCommand, Published, Queries, RemovalCheck, SourceOps, Staged, TableOps};

use super::effects::EffectCounter;
use crate::exec::backend::WriteRecords;
use crate::exec::backend::catalog::CatalogHooks;
use crate::exec::extract::extractor::Extractor;
use crate::exec::platform::queries::QueryRunner;

pub struct PreviewTables<'a> {
    pub counter: Option<EffectCounter<'a>>,
    pub overlay: Rc<Overlay<'a>>,
    pub catalog: Rc<dyn Catalog + 'a>,
    pub extractor: Extractor<'a>,
    pub records: WriteRecords<'a>,
    pub folder: Option<&'a Folder>,
}

/// Tables as a dry run's earlier writes would have left them.
pub struct Overlay<'a> {
    queries: &'a QueryRunner<'a>,
    written: RefCell<Vec<WouldWrite>>,
}

/// Its rows are copied once a later step asks for the table.
struct WouldWrite {
    name: TableName,
    rows: Relation,
    copy: Option<Table>,
}

impl<'a> Overlay<'a> {
    pub fn new(queries: &'a QueryRunner<'a>) -> Overlay<'a> {
        Overlay { queries, written: RefCell::default() }
    }

    /// That of the table itself, if this is a copy's.
    fn real_name(&self, name: &TableName) -> TableName {
        let written = self.written.borrow();
        let found = written.iter().find(|own| own.copy.as_ref().is_some_and(|copy| copy.name == *name));
        found.map_or(name, |own| &own.name).clone()
    }
}

impl CatalogHooks for Overlay<'_> {
    fn overlay(&self, table: Table) -> Result<Table, Problem> {
        let mut all = self.written.borrow_mut();
        let Some(latest) = all.iter_mut().rfind(|own| own.name == table.name) else { return Ok(table) };
        if latest.copy.is_none()
            && let Body::Table { name, .. } = self.queries.stage(&latest.rows, Lifetime::Step)?.rows.body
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

impl PreviewTables<'_> {
    fn count_change(&self, counter: EffectCounter, change: &Change) -> Result<(), Problem> {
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
        let ends_versions =
            self.extractor.plan.entry(counter.log.position()).is_some_and(|entry| entry.info.step_type == "SCD2");
        let update =
            (if ends_versions { "expire" } else { "update" }, change.update.as_ref().map(|update| update.rows.clone()));
        let name = self.overlay.real_name(&change.table.name);
        let target = self.folder.map_or(name.to_string(), Folder::title);
        counter.add(target, !exists, vec![("insert", change.insert.clone()), update, ("delete", removed)])?;
        self.overlay.written.borrow_mut().push(WouldWrite { name, rows: change.outcome(), copy: None });
        Ok(())
    }

    /// The keys of a table elsewhere are fetched, to tell its updates from its inserts.
    fn count_rows(&self, counter: EffectCounter, write: &RowWrite) -> Result<(), Problem> {
        let (table, rows) = (&write.table, write.rows.aliased("input"));
        let mut changes = vec![("insert", Some(write.rows.clone()))];
        if table.exists() && (write.truncate || !write.keys.is_empty()) {
            let (peer, origin) = (self.catalog.peer(Some(&write.connection))?, Origin::Table(table.name.clone()));
            let all = Extraction::of(&peer.name, peer.vendor, origin.clone(), self.catalog.origin(&peer, &origin)?);
            let wanted = if write.truncate { all } else { all.narrowed(&write.keys) };
            let stored = self.extractor.extract(&wanted, 1, Lifetime::Step)?.rows.aliased("stored");
            let keyed = KeyedRows { rows: write.rows.clone(), keys: write.keys.clone(), has_null_keys: true };
            let those = |kind| Some(rows.select_all().join(kind, &stored, keyed.matching(&rows, &stored)).finish());
            changes = if write.truncate {
                vec![changes.remove(0), ("delete", Some(stored.relation.clone()))]
            } else {
                vec![("insert", those(JoinKind::Anti)), ("update", those(JoinKind::Semi))]
            };
        }
        counter.add(format!("{} on {}", table.name, write.connection), !table.exists(), changes)
    }
}

impl TableOps for PreviewTables<'_> {
    fn publish(&self, change: Change) -> Result<Published, Problem> {
        self.counter.map(|counter| self.count_change(counter, &change)).transpose()?;
        Ok(Published { inserted: 0, content: change.outcome() })
    }

    fn replace_view(&self, view: &Table, rows: &Relation) -> Result<(), Problem> {
        let Some(counter) = self.counter else { return Ok(()) };
        counter.add(view.name.to_string(), !view.exists(), vec![("select", Some(rows.clone()))])?;
        self.overlay.written.borrow_mut().push(WouldWrite { name: view.name.clone(), rows: rows.clone(), copy: None });
        Ok(())
    }

    fn write_rows(&self, write: &RowWrite, _check_removal: RemovalCheck) -> Result<u64, Problem> {
        self.counter.map(|counter| self.count_rows(counter, write)).transpose().map(|_| 0)
    }

    /// What a user's statement does cannot be known, so it is left out.
    fn restage(&self, staged: &Staged, _command: LoadCommand) -> Result<Staged, Problem> {
        Ok(Staged { rows: staged.rows.clone(), ..*staged })
    }

    fn write_record(&self, connection: Option<&str>, table: &TableName) -> Result<Option<String>, Problem> {
        self.records.get(connection, table)
    }
}
