//! Rewriting some of a table's rows while others may insert into it.
//!
//! The new content is made from a snapshot, which shares the table's files. After the exchange, whatever the old table
//! has beyond the snapshot is another writer's, and is moved to the new one.

use tutti_model::{Column, DataType, Problem, TableName};

use super::publish::{fenced, insert};
use super::traits;
use crate::dialect::Statement;
use crate::dialect::aside::{kept_rows, stored_rows};
use crate::{Change, Expr, JoinKind, KeyedRows, Output, Relation, Removal, Renderer, Select, SetKind};

const PARTITION: &str = "_partition_id";

#[derive(Debug)]
pub struct Exchange {
    pub target: TableName,
    pub aside: TableName,
    /// A query for the partitions of the snapshot that change. The others are linked into the table aside. With none,
    /// all of it changes.
    pub touched: Option<String>,
    /// These put the rows that stay, and then the new ones, in the table aside.
    pub fill: Vec<Statement>,
    pub has_parts: bool,
    /// See [`traits::SHARED`].
    pub is_shared: bool,
    /// A merge would make another writer's rows impossible to tell from the snapshot's.
    pub stops_merges: bool,
}

impl Exchange {
    /// In `fill`: the ids of the partitions that change.
    pub const TOUCHED: &str = "tutti_touched_partitions";
    /// Ends the name of the snapshot, which starts with that of the table aside.
    pub const SNAPSHOT: &str = "_snapshot";

    pub fn beside(aside: &TableName, ending: &str) -> TableName {
        TableName { name: format!("{}{ending}", aside.name), ..aside.clone() }
    }

    /// The names that the old table may have after the exchange.
    pub fn old_names(aside: &TableName) -> [TableName; 2] {
        [aside.clone(), fenced(aside)]
    }

    pub(super) fn new(
        change: &Change,
        renderer: &Renderer,
        aside: &TableName,
        new_rows: Option<Statement>,
    ) -> Result<Exchange, Problem> {
        let (table, snapshot) = (&change.table, Exchange::beside(aside, Exchange::SNAPSHOT));
        let (mut stored, mut touched) = (stored_rows(table, &snapshot), None);
        if table.has_trait(traits::PARTITIONED) {
            let columns: Vec<Column> =
                stored.columns.iter().cloned().chain([Column::new(PARTITION, DataType::TEXT)]).collect();
            let old = Relation::table(snapshot, columns).aliased("old");
            let partitions = |keyed: &KeyedRows| {
                let rows = keyed.rows.aliased("changed");
                let as_stored =
                    |key: &str| table.column(key).map_or(rows.column(key), |column| column.writing(rows.column(key)));
                let matching = Expr::all(keyed.keys.iter().map(|key| keyed.equal(old.column(key), as_stored(key))));
                let ids =
                    old.select(vec![Output::new("id", old.column(PARTITION))]).join(JoinKind::Semi, &rows, matching);
                Select { distinct: true, ..ids }.finish()
            };
            let removed = if let Removal::Matching(removed) = &change.remove { Some(removed) } else { None };
            let all = removed.into_iter().chain(&change.update).map(partitions).collect();
            touched = Some(renderer.query(&Relation::set(SetKind::Union, true, all))?.text);
            let is_touched = Expr::native(
                format!("{{0}} IN ({})", Exchange::TOUCHED),
                vec![old.column(PARTITION)],
                DataType::Boolean,
            );
            stored = old.select(stored.aliased("old").outputs()).filter(is_touched).finish();
        }
        let kept = kept_rows(change, &stored).map(|kept| insert(aside, &kept, renderer)).transpose()?;
        Ok(Exchange {
            target: table.name.clone(),
            aside: aside.clone(),
            touched,
            fill: kept.map(Statement::from).into_iter().chain(new_rows).collect(),
            has_parts: !table.has_trait(traits::NO_PARTS),
            is_shared: table.has_trait(traits::SHARED),
            stops_merges: table.has_trait(traits::COMBINES_ROWS),
        })
    }
}
