//! Writing a table that foreign keys lead to. To delete a row there may delete rows of another table, even if the row
//! is inserted again at once.

use tutti_model::{Column, Problem};
use tutti_sql::{Change, Expr, JoinKind, KeyedRows, Reference, Relation, Removal, Select, Source};

use super::{Differences, RowChanges, differences, has_null, refuse_duplicates, show_key};
use crate::{Lifetime, Queries, Staged, StepContext};

/// The same outcome with no row removed that comes back. `None` if the change is safe as it is.
pub fn by_difference(
    context: &StepContext,
    change: &Change,
    keys: &[String],
) -> Result<Option<(Change, RowChanges)>, Problem> {
    let (table, stored) = (&change.table, change.content_before().aliased("stored"));
    let going = match &change.remove {
        Removal::Everything if table.outer_references().next().is_some() => stored.clone(),
        Removal::Matching(removed) if !table.references.is_empty() => {
            matched(&stored, removed).finish().aliased("stored")
        }
        _ => return Ok(None),
    };
    let (mut kept, mut changes) = (change.clone(), RowChanges::default());
    let (gone, keyed) = match (&change.insert, &change.remove) {
        (Some(rows), _) if change.update.is_none() => {
            let input = context.queries.stage(rows, Lifetime::Step)?.rows.aliased("input");
            let written = Vec::from_iter(input.relation.names().map(str::to_owned));
            let keys = table.identifying(keys, &written);
            refuse_duplicates(context.queries, &input, &keys)?;
            let changing = Vec::from_iter(written.into_iter().filter(|name| !keys.contains(name)));
            let Differences { new, changed, mut keyed, .. } =
                differences(context, &input, [&going; 2], &keys, &changing)?;
            keyed.has_null_keys |= has_null(context.queries, &going, &keys)?;
            changes.updated = changed.as_ref().map_or(0, |changed| changed.count);
            kept.update =
                changed.filter(Staged::may_have_rows).map(|changed| KeyedRows { rows: changed.rows, ..keyed.clone() });
            kept.insert = new.may_have_rows().then_some(new.rows);
            (going.select_all().join(JoinKind::Anti, &input, keyed.matching(&going, &input)).finish(), Some(keyed))
        }
        _ => (going.relation, None),
    };
    let gone = context.queries.stage(&gone, Lifetime::Step)?;
    let rows = gone.rows.aliased("gone");
    for reference in table.outer_references().filter(|_| gone.may_have_rows()) {
        refuse_referred_to(context.queries, change, reference, &rows)?;
    }
    if let Some(keyed) = keyed {
        let keys = rows.select(rows.outputs_named(&keyed.keys)).finish();
        kept.remove =
            if gone.may_have_rows() { Removal::Matching(KeyedRows { rows: keys, ..keyed }) } else { Removal::Nothing };
    }
    Ok(Some((kept, RowChanges { removed: gone.count, ..changes })))
}

/// Fails if an update would change a value that another table refers to.
pub fn refuse_changed(queries: &dyn Queries, change: &Change) -> Result<(), Problem> {
    let Some(update) = &change.update else { return Ok(()) };
    let (stored, new) = (change.content_before().aliased("stored"), update.rows.aliased("new"));
    for reference in change.table.outer_references() {
        let mut changing = reference.referenced();
        changing.retain(|name| !update.is_key(name) && update.rows.names().any(|own| own == name));
        if !changing.is_empty() {
            let differs =
                Expr::any(changing.iter().map(|name| Expr::test("differs", [stored.column(name), new.column(name)])));
            let changed =
                stored.select_all().join(JoinKind::Semi, &new, Expr::all([update.matching(&stored, &new), differs]));
            refuse_referred_to(queries, change, reference, &changed.finish().aliased("gone"))?;
        }
    }
    Ok(())
}

fn matched(stored: &Source, keyed: &KeyedRows) -> Select {
    let rows = keyed.rows.aliased("removed");
    stored.select_all().join(JoinKind::Semi, &rows, keyed.matching(stored, &rows))
}

fn refuse_referred_to(
    queries: &dyn Queries,
    change: &Change,
    reference: &Reference,
    gone: &Source,
) -> Result<(), Problem> {
    let columns = Vec::from_iter(reference.columns.iter().map(|(own, _)| Column::new(own, None)));
    let other = Relation::table(reference.from.clone(), columns).aliased("other");
    let refers = |(own, referenced): &(String, String)| {
        let value =
            change.table.column(referenced).map_or(other.column(own), |column| column.reading(other.column(own)));
        Expr::test("=", [gone.column(referenced), value])
    };
    let found = gone.select(gone.outputs_named(&reference.referenced())).join(
        JoinKind::Semi,
        &other,
        Expr::all(reference.columns.iter().map(refers)),
    );
    show_key(&queries.fetch(&found.limit(1).finish(), 1)?)
        .map_or(Ok(()), |key| Err(reference.refusal(&change.table.name, &key)))
}
