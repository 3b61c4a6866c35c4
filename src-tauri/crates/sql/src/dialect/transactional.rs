//! Publishing a change in place, for platforms that have transactions.

use tutti_model::{Column, DataType, Problem, names};

use super::{Dialect, Publication, Statement};
use crate::convert::Place;
use crate::render::parenthesised;
use crate::{Change, Expr, KeyedRows, Output, Relation, Removal, Renderer, Source, Table, TableColumn};

pub(super) trait Transactional: Dialect {
    /// A column's name, type and attributes in `CREATE TABLE`.
    fn column_definition(&self, table: &Table, column: &TableColumn) -> String;

    /// `create` with whatever must come before and after it.
    fn around_create(&self, table: &Table, create: String) -> Vec<String>;

    /// Adds a column, or widens it from what it was.
    fn grow(&self, table: &Table, column: &TableColumn, old: Option<&TableColumn>) -> Vec<String>;

    /// Gives a column any other type, in a table whose rows are all about to go.
    fn renew(&self, table: &Table, column: &TableColumn, _old: &TableColumn) -> Vec<String>
    where
        Self: Sized,
    {
        let mut statements = retyped(self, table, column);
        statements.retain(|sql| !sql.starts_with("UPDATE"));
        statements
    }

    /// What stands before an `INSERT`'s query, so that identity columns take its values.
    fn overriding(&self) -> &'static str {
        ""
    }

    /// Moves a column's sequence past the column's values.
    fn advance(&self, _table: &Table, _column: &TableColumn, _sequence: &str) -> Option<String> {
        None
    }

    /// Statements that fail if another table has just come to refer to the rows that `going` leads to, and keep it from
    /// doing so. That is what follows `FROM`, with the table as `target`.
    fn guard_references(&self, _table: &Table, _going: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether growing has to be done before the transaction. No row may change by it.
    fn grows_first(&self, _column: &TableColumn, _old: Option<&TableColumn>) -> bool {
        false
    }

    /// The name by which an `UPDATE` or a `DELETE` refers to its table, and the clause that gives it.
    fn target_alias(&self, _table: &Table) -> (String, String) {
        ("target".into(), format!(" AS {}", self.quote("target")))
    }

    fn remove_all(&self, table: &Table) -> String {
        format!("DELETE FROM {}", self.table(&table.name))
    }

    /// Empties a table that has the `old` columns, and gives it its new ones.
    fn reshape(&self, table: &Table, _old: &[TableColumn]) -> Vec<String> {
        [vec![self.drop_table(&table.name)], self.create(table)].concat()
    }

    fn create(&self, table: &Table) -> Vec<String> {
        let columns: Vec<String> = table.columns.iter().map(|column| self.column_definition(table, column)).collect();
        self.around_create(
            table,
            format!("CREATE TABLE {} {}", self.table(&table.name), parenthesised(&columns.join(",\n"))),
        )
    }
}

pub(super) fn declared_type(column: &TableColumn) -> DataType {
    column.data_type.unwrap_or(DataType::TEXT)
}

pub(super) fn publish(
    dialect: &impl Transactional,
    change: &Change,
    renderer: &Renderer,
) -> Result<Publication, Problem> {
    let (table, mut publication) = (&change.table, Publication::default());
    let name = dialect.table(&table.name);
    if let Some(schema) = table.name.schema.as_ref().filter(|_| !table.exists() && !table.schema_exists) {
        let catalog = table.name.catalog.iter().map(|catalog| dialect.quote(catalog) + ".").collect::<String>();
        publication.before.push(format!("CREATE SCHEMA IF NOT EXISTS {catalog}{}", dialect.quote(schema)).into());
    }
    for (column, old) in change.grown() {
        let is_first = dialect.grows_first(column, old);
        let statements = match old {
            Some(old) if !change.keeps_rows() && !is_widened(column, old) => dialect.renew(table, column, old),
            _ => dialect.grow(table, column, old),
        };
        let stage = if is_first && old.is_none_or(|old| is_widened(column, old)) {
            &mut publication.before
        } else {
            &mut publication.atomic
        };
        stage.extend(statements.into_iter().map(Statement::from));
    }
    publication.atomic.extend(change.dropped().map(|column| Statement::from(drop_column(dialect, table, column))));
    let (target, aliased) = dialect.target_alias(table);
    let changed = names::unique("changed", |name| names::same_ignoring_case(name, &target));
    let matched = |keyed| matched(table, keyed, [&target, &changed], renderer);
    let removal = match &change.remove {
        _ if !table.exists() => dialect.create(table),
        Removal::Nothing => Vec::new(),
        Removal::Everything => vec![dialect.remove_all(table)],
        Removal::Columns(old) => dialect.reshape(table, old),
        Removal::Matching(removed) => {
            let (rows, matching) = matched(removed)?;
            let guards = dialect.guard_references(table, &format!("{name}{aliased}, {rows}\nWHERE {matching}"));
            [guards, vec![format!("DELETE FROM {name}{aliased}\nUSING {rows}\nWHERE {matching}")]].concat()
        }
    };
    let mut statements = Vec::new();
    if let Some(update) = &change.update {
        let (rows, matching) = matched(update)?;
        if dialect.features().reinserts_updates && can_reinsert(change, update) {
            let (columns, query) = (update.rows.names().map(|name| dialect.quote(name)), renderer.query(&update.rows)?);
            statements.push(format!("DELETE FROM {name}{aliased}\nUSING {rows}\nWHERE {matching}").into());
            statements
                .push(format!("INSERT INTO {name} ({})\n{}", Vec::from_iter(columns).join(", "), query.text).into());
        } else {
            let assignments = assignments(table, update, [&target, &changed], renderer)?;
            statements.push(format!("UPDATE {name}{aliased}\nSET {assignments}\nFROM {rows}\nWHERE {matching}").into());
        }
    }
    if let Some(rows) = &change.insert {
        let columns: Vec<String> = rows.names().map(|name| dialect.quote(table.stored_name(name))).collect();
        let query = renderer.query(&as_written(table, rows))?;
        publication.plain_load = (query.only_streams() && !query.is_limited).then_some(table.columns.len());
        let list = if columns.is_empty() { String::new() } else { format!(" ({})", columns.join(", ")) };
        let overrides = rows.names().any(|name| table.column(name).is_some_and(|column| column.flags.always));
        let overriding = if overrides { dialect.overriding() } else { "" };
        statements
            .push(Statement { sql: format!("INSERT INTO {name}{list}{overriding}\n{}", query.text), counts: true });
    }
    // Where rows refer to others of their table, those that stay must first be led away from those that go.
    if table.refers_to_itself() && matches!(change.remove, Removal::Matching(_)) {
        statements.reverse();
        statements.extend(removal.into_iter().map(Statement::from));
    } else {
        statements.splice(..0, removal.into_iter().map(Statement::from));
    }
    let is_given = |column: &&TableColumn| {
        let all = change.insert.iter().chain(change.update.as_ref().map(|update| &update.rows));
        all.flat_map(Relation::names).any(|name| name == column.name)
    };
    let advance = |column: &TableColumn| dialect.advance(table, column, column.sequence.as_ref()?);
    statements.extend(table.columns.iter().filter(is_given).filter_map(advance).map(Statement::from));
    publication.atomic.extend(statements);
    Ok(publication)
}

/// Whether to delete the updated rows and insert them leaves the same table as to update them.
fn can_reinsert(change: &Change, update: &KeyedRows) -> bool {
    let is_given_as_stored = |column: &TableColumn| {
        update.rows.names().any(|name| name == column.stored_name()) && column.read.is_none() && column.write.is_none()
    };
    change.updates_single_rows
        && change.table.references.is_empty()
        && change.table.columns.iter().all(is_given_as_stored)
}

/// Whether the new type is of the old one's family, and holds its values.
pub(super) fn is_widened(column: &TableColumn, old: &TableColumn) -> bool {
    declared_type(column).holds(declared_type(old))
}

pub(super) fn drop_column(dialect: &impl Dialect, table: &Table, column: &TableColumn) -> String {
    format!("ALTER TABLE {} DROP COLUMN {}", dialect.table(&table.name), dialect.quote(column.stored_name()))
}

/// The table's columns as they are stored.
fn as_stored(table: &Table) -> Relation {
    let as_stored = |column: &TableColumn| Column::new(column.stored_name(), column.data_type);
    Relation::table(table.name.clone(), table.columns.iter().map(as_stored).collect::<Vec<_>>())
}

/// What follows `SET`. `aliases` name the table and the update's rows.
fn assignments(table: &Table, update: &KeyedRows, aliases: [&str; 2], renderer: &Renderer) -> Result<String, Problem> {
    let (target, mut outputs) =
        (as_stored(table).aliased(aliases[0]), written(table, &update.rows.aliased(aliases[1])));
    outputs.retain(|output| !update.is_key(&output.name));
    let is_fixed = |output: &Output| table.column(&output.name).is_some_and(|column| column.flags.always);
    let (fixed, mut free): (Vec<_>, Vec<_>) = outputs.into_iter().partition(is_fixed);
    // Such a column cannot even be set to the value that it has, so it is only compared.
    if let Some(first) = free.first_mut() {
        for Output { name, expr } in &fixed {
            let is_changed = Expr::test("differs", [target.column(name), expr.clone()]);
            let verdict = "differs from the row's own, and the column is GENERATED ALWAYS";
            first.expr =
                Place { step: "", column: Some(name) }.check(first.expr.clone(), is_changed, expr, verdict, false);
        }
    }
    let assignment = |Output { name, expr }: &Output| {
        Ok(format!("{} = {}", renderer.dialect.quote(table.stored_name(name)), renderer.expr(expr)?))
    };
    Ok(if free.is_empty() { fixed } else { free }
        .iter()
        .map(assignment)
        .collect::<Result<Vec<_>, Problem>>()?
        .join(", "))
}

/// The keyed rows as a source, and the condition that matches them with the table's. `aliases` name both.
fn matched(
    table: &Table,
    keyed: &KeyedRows,
    aliases: [&str; 2],
    renderer: &Renderer,
) -> Result<(String, String), Problem> {
    let (target, changed) = (as_stored(table).aliased(aliases[0]), keyed.rows.aliased(aliases[1]));
    let key_of_target = |key: &String| {
        table.column(key).map_or(target.column(key), |column| column.reading(target.column(column.stored_name())))
    };
    let matching = Expr::all(keyed.keys.iter().map(|key| keyed.equal(key_of_target(key), changed.column(key))));
    let rows = parenthesised(&renderer.query(&keyed.rows)?.text);
    Ok((format!("{rows} AS {}", renderer.dialect.quote(aliases[1])), renderer.expr(&matching)?))
}

/// Gives a column a wider type by way of a new one, which comes last.
pub(super) fn retyped(dialect: &impl Transactional, table: &Table, column: &TableColumn) -> Vec<String> {
    let (name, own, old) =
        (dialect.table(&table.name), dialect.quote(column.stored_name()), dialect.quote("tutti narrow"));
    vec![
        format!("ALTER TABLE {name} RENAME COLUMN {own} TO {old}"),
        format!("ALTER TABLE {name} ADD COLUMN {}", dialect.column_definition(table, column)),
        format!("UPDATE {name} SET {own} = CAST({old} AS {})", dialect.type_name(declared_type(column))),
        format!("ALTER TABLE {name} DROP COLUMN {old}"),
    ]
}

/// How many of a table's first columns are as they were.
pub(super) fn shared_columns(table: &Table, old: &[TableColumn]) -> usize {
    old.iter()
        .zip(&table.columns)
        .take_while(|(old, new)| old.name == new.name && old.data_type == new.data_type)
        .count()
}

/// Empties a table and changes its columns one by one. Those at its start stay if they can, and it is never without any.
pub(super) fn reshaped(dialect: &impl Transactional, table: &Table, old: &[TableColumn]) -> Vec<String> {
    let shared = shared_columns(table, old);
    let filler = (shared == 0).then(|| TableColumn::new("tutti filler", DataType::Boolean));
    let add = |column: &TableColumn| dialect.grow(table, column, None);
    let drop = |column: &TableColumn| drop_column(dialect, table, column);
    let changes = filler
        .iter()
        .flat_map(add)
        .chain(old[shared..].iter().map(drop))
        .chain(table.columns[shared..].iter().flat_map(add));
    [dialect.remove_all(table)].into_iter().chain(changes).chain(filler.iter().map(drop)).collect()
}

fn written(table: &Table, rows: &Source) -> Vec<Output> {
    let as_stored = |Output { name, expr }| Output {
        expr: table.column(&name).map_or(expr.clone(), |column| column.writing(expr)),
        name,
    };
    rows.outputs().into_iter().map(as_stored).collect()
}

/// The rows with each value as its column stores it.
pub(super) fn as_written(table: &Table, rows: &Relation) -> Relation {
    if rows.names().all(|name| table.column(name).is_none_or(|column| column.write.is_none())) {
        return rows.clone();
    }
    let source = rows.aliased("rows");
    source.select(written(table, &source)).finish()
}

/// The bracketed columns of an empty work table.
pub(super) fn work_columns(dialect: &impl Dialect, columns: &[Column]) -> String {
    let definition = |column: &Column| {
        format!("{} {}", dialect.quote(&column.name), dialect.type_name(column.data_type.unwrap_or(DataType::TEXT)))
    };
    parenthesised(&columns.iter().map(definition).collect::<Vec<_>>().join(",\n"))
}
