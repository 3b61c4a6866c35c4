//! With no transactions, the new rows are put together in a table aside, and one statement switches them in.

use tutti_model::{DataType, Problem, TableName};

use super::{ClickHouse, Exchange, traits};
use crate::dialect::aside::numbered;
use crate::dialect::transactional::{as_written, declared_type, drop_column, is_widened};
use crate::dialect::{Dialect, Proof, Publication, Statement};
use crate::render::parenthesised;
use crate::{Change, Expr, Relation, Removal, Renderer, Table, TableColumn};

/// In a proof's query: the number of the target's last block before the write.
pub const LAST_BLOCK: &str = "tutti_last_block";

/// One block is stored and shown to the views at once.
const ONE_BLOCK: &str = "max_insert_threads = 1, min_insert_block_size_rows = 1000000000000, min_insert_block_size_bytes = 0, \
    min_insert_block_size_rows_for_materialized_views = 1000000000000, min_insert_block_size_bytes_for_materialized_views = 1000000000000000";

pub fn definition(column: &TableColumn) -> String {
    let declared = declared_type(column);
    // The comment keeps what ClickHouse's type does not say.
    let note = match declared {
        _ if column.flags.identity => " COMMENT 'IDENTITY'".into(),
        DataType::Varchar(Some(_)) | DataType::Timestamp | DataType::Time | DataType::Binary | DataType::Json => {
            format!(" COMMENT '{declared}'")
        }
        _ => String::new(),
    };
    format!("{} Nullable({}){note}", ClickHouse.quote(&column.name), ClickHouse.type_name(declared))
}

/// Changes the columns of `table`, which is the change's own or an empty copy.
fn alterations(change: &Change, table: &Table) -> Vec<Statement> {
    let alter = |(column, old): (&TableColumn, Option<&TableColumn>)| {
        let (name, declared) = (ClickHouse.quote(&column.name), declared_type(column));
        let Some(old) = old else { return vec![format!("ADD COLUMN {}", definition(column))] };
        let (modify, note) =
            (format!("MODIFY COLUMN {}", definition(column)), format!("COMMENT COLUMN {name} '{declared}'"));
        match declared {
            _ if declared.is_text() && declared_type(old).is_text() => vec![note],
            _ if change.keeps_rows() || is_widened(column, old) => vec![modify, note],
            // Even with no rows, some types only convert by way of text.
            _ => vec![format!("MODIFY COLUMN {name} Nullable(String)"), modify, note],
        }
    };
    let altered =
        change.grown().flat_map(alter).map(|how| format!("ALTER TABLE {} {how}", ClickHouse.table(&table.name)));
    altered.chain(change.dropped().map(|column| drop_column(&ClickHouse, table, column))).map(Statement::from).collect()
}

/// The statements that make an empty copy with the new types, if one of those is a key's, which cannot be altered.
fn rekeyed(change: &Change, aside: &TableName) -> Option<Vec<Statement>> {
    let table = &change.table;
    let is_key = |(new, old): (&TableColumn, Option<&TableColumn>)| {
        let stored = |column| ClickHouse.type_name(declared_type(column));
        old.is_some_and(|old| stored(old) != stored(new)) && table.has_trait(&format!("{}{}", traits::KEY, new.name))
    };
    let engine = table
        .traits
        .iter()
        .find_map(|held| held.strip_prefix(traits::ENGINE))
        .filter(|_| change.grown().any(is_key))?;
    let (target, work) = (ClickHouse.table(&table.name), ClickHouse.table(aside));
    let unsorted = format!(
        "CREATE TABLE {work} AS {target} ENGINE = MergeTree PARTITION BY tuple() PRIMARY KEY tuple() ORDER BY tuple()"
    );
    let sorted = format!("CREATE OR REPLACE TABLE {work} AS {work} ENGINE = {engine}");
    let altered = alterations(change, &Table { name: aside.clone(), ..table.clone() });
    Some([unsorted.into()].into_iter().chain(altered).chain([sorted.into()]).collect())
}

/// Puts the table's rows in such a copy, and that in its place.
fn moved_over(change: &Change, aside: &TableName, renderer: &Renderer) -> Result<[Statement; 4], Problem> {
    let (target, work) = (ClickHouse.table(&change.table.name), ClickHouse.table(aside));
    let rows = as_written(&change.table, &crate::writable(&change.table, &change.content_before(), &[]));
    let cause =
        ClickHouse.text(&crate::convert::raised("Another program writes to the table while its key gets a wider type"));
    Ok([
        insert(aside, &rows, renderer)? + " SETTINGS optimize_on_insert = 0",
        format!(
            "SELECT throwIf(ifNull((SELECT count() FROM {target}) != (SELECT count() FROM {work}), true), {cause})"
        ),
        format!("EXCHANGE TABLES {target} AND {work}"),
        ClickHouse.drop_table(aside),
    ]
    .map(Statement::from))
}

pub(super) fn insert(table: &TableName, rows: &Relation, renderer: &Renderer) -> Result<String, Problem> {
    Ok(format!("INSERT INTO {} ({})\n{}", ClickHouse.table(table), column_list(rows), renderer.query(rows)?.text))
}

fn column_list(rows: &Relation) -> String {
    rows.names().map(|name| ClickHouse.quote(name)).collect::<Vec<_>>().join(", ")
}

fn views(table: &Table) -> Vec<&str> {
    table.traits.iter().filter_map(|held| held.strip_prefix(traits::FEEDS_VIEW)).collect()
}

fn refuse_unfit(change: &Change) -> Result<(), Problem> {
    let (table, views) = (&change.table, views(&change.table));
    let keeps_columns = change.dropped().next().is_none() && change.grown().all(|(_, old)| old.is_none());
    let keeps_some = change.keeps_rows() && !change.only_appends();
    let problem = if table.has_trait(traits::REPLICATED) {
        Problem::error(format!(
            "{} is replicated, and a write could reach only one of its replicas. Nothing was written.",
            table.name
        ))
        .cure("Write to a MergeTree table in an Atomic database, and insert from it in a SQL script step.")
    } else if table.has_trait(traits::SHARED) && table.has_trait(traits::COMBINES_ROWS) && keeps_some {
        Problem::error(format!(
            "The engine of {} combines rows, and ClickHouse Cloud cannot hold that back while some rows are changed. Nothing was written.",
            table.name
        ))
        .cure("Only append to this table, or replace all its rows.")
    } else if table.has_trait(traits::FOREIGN) {
        Problem::error(format!(
            "The engine of {} keeps its rows elsewhere, so it cannot be written all at once.",
            table.name
        ))
        .cure("Write to a table of the MergeTree family.")
    } else if let Some((column, _)) =
        change.grown().find(|(_, old)| old.is_some() && !views.is_empty() && change.only_appends())
    {
        Problem::error(format!(
            "The column {} of {} would have to become {}, and the materialized view {} reads it. Nothing was written.",
            tutti_model::names::show(&column.name),
            table.name,
            declared_type(column),
            views.join(", ")
        ))
        .cure("Change the column and the view yourself, or cast the input.")
    } else if !(views.is_empty() || (change.only_appends() && keeps_columns)) {
        Problem::error(format!(
            "The write would change {}, and the materialized view {} only sees rows that are added. Nothing was written.",
            table.name,
            views.join(", ")
        ))
        .cure("Only append to this table, or make the view a refreshable one.")
    } else {
        return Ok(());
    };
    Err(problem.outside())
}

pub fn create(name: &TableName, columns: &[TableColumn]) -> String {
    let listed = |columns: Vec<&TableColumn>| {
        let names = Vec::from_iter(columns.iter().map(|column| ClickHouse.quote(&column.name)));
        if names.len() > 1 { Some(format!("({})", names.join(", "))) } else { names.into_iter().next() }
    };
    let partitions = listed(TableColumn::clustering(columns).filter(|column| column.flags.partition).collect());
    let order =
        listed(TableColumn::sorting(columns).filter(|column| column.flags.cluster || column.flags.sort).collect())
            .or_else(|| listed(columns.iter().filter(|column| column.flags.matched).collect()));
    let settings = if order.is_some() || partitions.is_some() { " SETTINGS allow_nullable_key = 1" } else { "" };
    format!(
        "CREATE TABLE {} {} ENGINE = MergeTree {}ORDER BY {}{settings}",
        ClickHouse.table(name),
        parenthesised(&columns.iter().map(definition).collect::<Vec<_>>().join(",\n")),
        partitions.map(|keys| format!("PARTITION BY {keys} ")).unwrap_or_default(),
        order.unwrap_or("tuple()".into()),
    )
}

pub fn publish(change: &Change, renderer: &Renderer, aside: &TableName) -> Result<Publication, Problem> {
    let (change, table) = (&change.checked(&|_, value| beyond_range(&change.table, value)), &change.table);
    refuse_unfit(change)?;
    let (target, work) = (ClickHouse.table(&table.name), ClickHouse.table(aside));
    let rows = change
        .insert
        .as_ref()
        .map(|rows| as_written(table, &numbered(table, rows, "ifNull({0}, 0) + row_number() OVER ()")));
    let filling =
        rows.as_ref().map(|rows| insert(aside, rows, renderer)).transpose()?.map(|sql| Statement { sql, counts: true });
    let (mut before, like_target) = (Vec::<Statement>::new(), format!("CREATE TABLE {work} AS {target}"));
    let (mut proof, exchange_tables) =
        (Proof::of_switch(&table.name, aside), format!("EXCHANGE TABLES {target} AND {work}"));
    if let Some(schema) = table.name.schema.as_ref().filter(|_| !table.exists() && !table.schema_exists) {
        before.push(format!("CREATE DATABASE IF NOT EXISTS {}", ClickHouse.quote(schema)).into());
    }
    if change.keeps_rows() {
        // No row changes by these, so they need not be part of the switch.
        match rekeyed(change, aside) {
            Some(copy) => before.extend(copy.into_iter().chain(moved_over(change, aside, renderer)?)),
            None => before.extend(alterations(change, table)),
        }
    }
    let switch = match &rows {
        _ if !table.exists() || matches!(change.remove, Removal::Columns(_)) => {
            before.push(create(aside, &table.columns).into());
            if table.exists() { exchange_tables } else { format!("RENAME TABLE {work} TO {target}") }
        }
        _ if let Some(copy) = rekeyed(change, aside).filter(|_| !change.keeps_rows()) => {
            before.extend(copy);
            exchange_tables
        }
        _ if !change.keeps_rows() => {
            before.push(like_target.into());
            before.extend(alterations(change, &Table { name: aside.clone(), ..table.clone() }));
            exchange_tables
        }
        None if change.only_appends() => {
            return Ok(Publication { before, proof: Some(proof), ..Publication::default() });
        }
        // Only an insert feeds a view.
        Some(rows) if !views(table).is_empty() => {
            let columns = column_list(rows);
            before.push(
                format!(
                    "CREATE TABLE {work} ENGINE = MergeTree ORDER BY tuple() EMPTY AS SELECT {columns} FROM {target}"
                )
                .into(),
            );
            proof = proof.by_content(table, aside, &columns);
            format!("INSERT INTO {target} ({columns}) SELECT {columns} FROM {work}\nSETTINGS {ONE_BLOCK}")
        }
        Some(rows) if change.only_appends() && !table.has_trait(traits::NO_PARTS) => {
            before.push(like_target.into());
            if table.has_trait(traits::PARTITIONED) {
                proof = proof.by_content(table, aside, &column_list(rows));
                format!("ALTER TABLE {target} ATTACH PARTITION ALL FROM {work}")
            } else {
                proof.query = format!("SELECT count() FROM {}", under_either_name(aside));
                format!("ALTER TABLE {work} MOVE PARTITION tuple() TO TABLE {target}")
            }
        }
        _ => {
            before.push(like_target.into());
            let exchange = Some(Exchange::new(change, renderer, aside, filling)?);
            return Ok(Publication {
                before,
                exchange,
                atomic: vec![exchange_tables.into()],
                proof: Some(proof),
                ..Publication::default()
            });
        }
    };
    before.extend(filling);
    Ok(Publication { before, atomic: vec![switch.into()], proof: Some(proof), ..Publication::default() })
}

pub(super) fn fenced(aside: &TableName) -> TableName {
    TableName { name: format!("{}_fenced", aside.name), ..aside.clone() }
}

/// The table aside, whether or not it has been fenced.
fn under_either_name(aside: &TableName) -> String {
    let [database, pattern] = [aside.schema.clone().unwrap_or_default(), format!("^{}(_fenced)?$", aside.name)];
    format!("merge({}, {})", ClickHouse.text(&database), ClickHouse.text(&pattern))
}

impl Proof {
    /// A switch gives the target's name to another table.
    fn of_switch(target: &TableName, aside: &TableName) -> Proof {
        Proof {
            query: format!(
                "SELECT uuid FROM system.tables WHERE database = {} AND name = {}",
                ClickHouse.text(target.schema.as_deref().unwrap_or_default()),
                ClickHouse.text(&target.name)
            ),
            last_block: None,
            fence: format!(
                "RENAME TABLE IF EXISTS {} TO {}",
                ClickHouse.table(aside),
                ClickHouse.table(&fenced(aside))
            ),
            tidy: ClickHouse.drop_table(&fenced(aside)),
        }
    }

    /// Rows that are added leave no other trace than themselves, in the target's new parts.
    fn by_content(self, table: &Table, aside: &TableName, columns: &str) -> Proof {
        let text = |name: &Option<String>| ClickHouse.text(name.as_deref().unwrap_or_default());
        let parts = format!(
            "system.parts WHERE database = {} AND table = {}",
            text(&table.name.schema),
            ClickHouse.text(&table.name.name)
        );
        let hash = format!("sipHash128(toString(tuple({columns})))");
        let query = format!(
            "SELECT count() > 0 FROM {} WHERE _part IN (SELECT name FROM {parts} AND max_block_number > {LAST_BLOCK}) \
             AND {hash} IN (SELECT {hash} FROM {})",
            ClickHouse.table(&table.name),
            under_either_name(aside)
        );
        // A shared table numbers its blocks anew in each partition.
        let can_tell =
            ![traits::NO_PARTS, traits::COMBINES_ROWS, traits::SHARED].iter().any(|name| table.has_trait(name));
        let last_block = can_tell.then(|| format!("SELECT max(max_block_number) FROM {parts}"));
        Proof { query: if can_tell { query } else { String::new() }, last_block, ..self }
    }
}

/// ClickHouse would clamp a date outside its range.
fn beyond_range(table: &Table, value: &Expr) -> Option<(Expr, String)> {
    let is_limited = |data_type: &DataType| {
        *data_type == DataType::Date || (data_type.is_dated() && table.has_trait(traits::NARROW_TIMESTAMPS))
    };
    let data_type = value.data_type.filter(is_limited)?;
    let bound = |test, day: &str| Expr::test(test, [value.clone(), Expr::literal(day, data_type)]);
    let last = if data_type == DataType::Date { "2299-12-31" } else { "2299-12-31 23:59:59.999999" };
    Some((
        Expr::any([bound("<", "1900-01-01"), bound(">", last)]),
        "is outside ClickHouse's range, 1900 to 2299".into(),
    ))
}
