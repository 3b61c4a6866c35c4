//! Writes that match rows by their keys.

use tutti_model::{DataType, Problem, Rows, names};
use tutti_sql::{Change, Expr, JoinKind, KeyedRows, Output, Relation, Select, Source};

use super::{RowChanges, TableWrite};
use crate::{Done, Lifetime, Queries, Staged, StepContext};

pub fn has_null(queries: &dyn Queries, rows: &Source, keys: &[String]) -> Result<bool, Problem> {
    super::has_row(queries, rows, Expr::any(rows.columns(keys).into_iter().map(Expr::is_null)))
}

/// The first row, as `name = value, …`.
pub fn show_key(rows: &Rows) -> Option<String> {
    let cells = rows.columns.iter().zip(rows.rows.first()?);
    let pairs =
        cells.map(|(column, cell)| format!("{} = {}", column.name, cell.as_deref().map_or("NULL".into(), names::show)));
    Some(pairs.collect::<Vec<_>>().join(", "))
}

/// The least key that several rows have, as it is shown.
pub fn repeated_key(queries: &dyn Queries, rows: &Source, keys: &[String]) -> Result<Option<String>, Problem> {
    let repeated = Select {
        having: Some(Expr::test(">", [Expr::count_rows(), Expr::integer(1)])),
        order_by: rows.columns(keys).into_iter().map(Expr::ascending).collect(),
        ..rows.select(rows.outputs_named(keys)).group_by(rows.columns(keys)).limit(1)
    };
    Ok(show_key(&queries.fetch(&repeated.finish(), 1)?))
}

/// The first row of each key. The other columns settle a tie, so that every platform keeps the same one.
pub fn first_of_each(rows: &Source, keys: &[String], mut order: Vec<Expr>) -> Relation {
    let all: Vec<String> = rows.relation.names().map(str::to_owned).collect();
    let others = all.iter().filter(|name| !keys.contains(name)).map(|name| rows.column(name));
    let ties: Vec<Expr> = others.filter(|column| order.iter().all(|key| key.args[0] != *column)).collect();
    order.extend(ties.into_iter().map(Expr::ascending));
    let position = names::unique("position", |name| all.iter().any(|taken| names::same_ignoring_case(taken, name)));
    let number = Expr::aggregate("row_number", [], DataType::BigInt).over(rows.columns(keys), order, None);
    let numbered =
        rows.select([rows.outputs(), vec![Output::new(&position, number)]].concat()).finish().aliased("numbered");
    let is_first = Expr::test("=", [numbered.column(&position), Expr::integer(1)]);
    rows.relation.with_body(numbered.select(numbered.outputs_named(&all)).filter(is_first).finish().body)
}

pub fn refuse_duplicates(queries: &dyn Queries, rows: &Source, keys: &[String]) -> Result<(), Problem> {
    repeated_key(queries, rows, keys)?.map_or(Ok(()), |key| {
        Err(Problem::error(format!("Several input rows have the key {key}. Nothing was written."))
            .cure("Keep one row for each key with a Dedupe step, or add a column to the key.")
            .outside())
    })
}

/// Whether two rows have the same key and the same values in these columns. As equalities alone, it can be hashed.
pub fn agree(keyed: &KeyedRows, left: &Source, right: &Source, columns: &[String]) -> Expr {
    let values = columns.iter().map(|name| Expr::test("same", [left.column(name), right.column(name)]));
    Expr::all([keyed.matching(left, right)].into_iter().chain(values))
}

/// Inserts the rows with new keys, and updates the `changing` columns of the others where they differ.
pub fn upsert(
    context: &StepContext,
    write: &mut TableWrite,
    keys: &[String],
    changing: &[String],
) -> Result<Done, Problem> {
    let rows = write.fit(context.queries, &write.input.relation.clone())?;
    let staged = context.queries.stage(&rows, Lifetime::Step)?;
    let input = staged.rows.aliased("input");
    refuse_duplicates(context.queries, &input, keys)?;
    if !write.table.exists() {
        return write.publish(context, Change::append(&write.table, staged.rows), RowChanges::default());
    }
    let stored = write.stored();
    let Differences { new, changed, keyed, matched } = differences(context, &input, [&stored; 2], keys, changing)?;
    let changes = RowChanges { updated: changed.as_ref().map_or(0, |changed| changed.count), ..RowChanges::default() };
    let update = changed.filter(Staged::may_have_rows).map(|changed| KeyedRows { rows: changed.rows, ..keyed });
    let updates_single_rows =
        update.is_some() && write.reinserts_updates() && repeated_key(context.queries, &matched, keys)?.is_none();
    write.publish(
        context,
        Change { update, updates_single_rows, insert: new.may_have_rows().then_some(new.rows), ..write.change() },
        changes,
    )
}

pub struct Differences {
    pub new: Staged,
    /// The keys and the changing columns, unless there are none of those.
    pub changed: Option<Staged>,
    /// The input, and how its keys are matched.
    pub keyed: KeyedRows,
    /// The keys of the stored rows that differ from the input's.
    pub matched: Source,
}

/// The input's rows with new keys, and those that differ from the stored ones in a `changing` column. `alike` are
/// the stored rows that can equal one of the input.
pub fn differences(
    context: &StepContext,
    input: &Source,
    [stored, alike]: [&Source; 2],
    keys: &[String],
    changing: &[String],
) -> Result<Differences, Problem> {
    let keyed = KeyedRows {
        rows: input.relation.clone(),
        keys: keys.to_vec(),
        has_null_keys: has_null(context.queries, input, keys)?,
    };
    // Rows that the table has already, which are often nearly all, are set aside first.
    let differing = input.select_all().join(JoinKind::Anti, alike, agree(&keyed, input, alike, changing));
    let input = context.queries.stage(&differing.finish(), Lifetime::Step)?.rows.aliased("input");
    // The one pass over all of the table's keys.
    let matched =
        stored.select(stored.outputs_named(keys)).join(JoinKind::Semi, &input, keyed.matching(stored, &input));
    let matched = context.queries.stage(&matched.finish(), Lifetime::Step)?.rows.aliased("matched");
    let is_match = keyed.matching(&input, &matched);
    let new = context
        .queries
        .stage(&input.select_all().join(JoinKind::Anti, &matched, is_match.clone()).finish(), Lifetime::Step)?;
    let changed =
        input.select(input.outputs_named(&[keys, changing].concat())).join(JoinKind::Semi, &matched, is_match);
    let changed =
        if changing.is_empty() { None } else { Some(context.queries.stage(&changed.finish(), Lifetime::Step)?) };
    context.log.info(format!(
        "{} to insert, {} to update.",
        names::counted(new.count, "row"),
        changed.as_ref().map_or(0, |changed| changed.count)
    ));
    Ok(Differences { new, changed, keyed, matched })
}
