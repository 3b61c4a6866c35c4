//! An expansion in a platform's own words: a list for each row, a row for each of its items, and the items' values.

use tutti_model::DataType;

use crate::convert::fails_if;
use crate::dialect::{JsonReading, List};
use crate::{Body, Dialect, Expansion, Expr, Items, JsonShape, Op, Output, Relation, Select, Source};

type Steps<'a> = &'a dyn Fn(&str) -> Option<Relation>;

/// The column that [`with_stored`] adds.
const STORED: &str = "#stored";

/// Its type only says that the platform need not be asked for one.
fn filled(template: &str, value: &Expr) -> Expr {
    if template == "{0}" { value.clone() } else { Expr::native(template, vec![value.clone()], DataType::TEXT) }
}

/// `whole` is the relation whose body it is.
pub(super) fn unnested(expansion: &Expansion, whole: &Relation, dialect: &dyn Dialect, steps: Steps) -> Option<Select> {
    let rows = expansion.rows.aliased("rows");
    let (mut values, source) = match &expansion.items {
        Items::Unnested(_) => return None,
        Items::Json(shape) => json(expansion, shape, dialect, steps),
        other => {
            let list = if let Items::Text(separator) = other { List::Text(separator) } else { List::Numbers };
            let items = items(expansion, &rows, rows.column(&expansion.column), list, dialect);
            (vec![items.column_at(0), items.column_at(1)], items)
        }
    };
    values.truncate(expansion.own(whole).len());
    values.extend(expansion.passed().map(|column| source.column(&column.name)));
    let outputs = whole.names().zip(values).map(|(name, value)| Output::new(name, value));
    Some(source.select(outputs.collect()))
}

fn passing(expansion: &Expansion, rows: &Source) -> Select {
    rows.select(expansion.passed().map(|column| Output::new(&column.name, rows.column(&column.name))).collect())
}

/// A position and a value for each item, and the columns that pass on.
fn items(expansion: &Expansion, rows: &Source, value: Expr, list: List, dialect: &dyn Dialect) -> Source {
    let build = |value, items| Expansion::of(passing(expansion, rows), value, items, 1, expansion.keeps_empty);
    let Body::Expansion(named) = build(value.clone(), Items::Numbers).body else { return rows.clone() };
    let column = [crate::dialect::Unnesting::ROWS, &named.column].map(|name| dialect.quote(name)).join(".");
    let unnesting = dialect.nested().unnesting(list, &column, expansion.keeps_empty);
    build(filled(&unnesting.list, &value), Items::Unnested(unnesting)).aliased("items")
}

/// The position and the fields, and the source that they read.
fn json(expansion: &Expansion, shape: &JsonShape, dialect: &dyn Dialect, steps: Steps) -> (Vec<Expr>, Source) {
    let is_own_form = |document: &Expr| dialect.nested().reads_stored(document.traits.restore.as_deref());
    let document = expansion.rows.aliased("rows").column(&expansion.column);
    let stored = is_own_form(&document).then(|| with_stored(&expansion.rows, &expansion.column, steps)).flatten();
    let (is_stored, rows) = (stored.is_some(), stored.as_ref().unwrap_or(&expansion.rows).aliased("rows"));
    let JsonReading { open, is_broken, is_no_array, shown, item, fields } = dialect.nested().json(shape, is_stored);
    let document = if is_stored { rows.column(STORED) } else { document };
    let mut opened = filled(&open, &document);
    if let Some(is_broken) = is_broken.filter(|_| document.data_type != Some(DataType::Json)) {
        let texts = ["The value \"", "\" cannot be read as JSON"];
        opened = fails_if(opened, filled(&is_broken, &document), &document, &shape.step, texts, false);
    }
    let layer = |rows: &Source, value: Expr| {
        let mut select = passing(expansion, rows);
        select.outputs.push(Output::new(&expansion.column, value));
        select.finish().aliased("documents")
    };
    let documents = layer(&rows, opened);
    let node = documents.column(&expansion.column);
    let (position, element, source) = match &shape.array {
        None => {
            let shaped = layer(&documents, filled(&item, &node));
            (Expr::integer(1), shaped.column(&expansion.column), shaped)
        }
        Some(path) => {
            let texts = ["The value ", &format!(" at {path} is not an array")];
            let array =
                fails_if(node.clone(), filled(&is_no_array, &node), &filled(&shown, &node), &shape.step, texts, false);
            let items = items(expansion, &documents, filled(&item, &array), List::Json { is_stored }, dialect);
            (items.column_at(0), items.column_at(1), items)
        }
    };
    let values = Vec::from_iter([position].into_iter().chain(fields.iter().map(|field| filled(field, &element))));
    if !dialect.features().inlines_json {
        return (values, source);
    }
    // What checks a value reads it several times, so it is taken out behind a fence.
    let mut layer = super::Layer::new("fields");
    expansion.passed().for_each(|column| layer.keep(&source.column(&column.name), &column.name));
    let (mut values, element) =
        (Vec::from_iter(values.iter().map(|value| layer.column(value))), layer.column(&element));
    for (text, field) in values[1..].iter_mut().zip(&shape.fields).filter(|(_, field)| field.data_type.is_text()) {
        if let Some(exact) = dialect.nested().exact_text(&field.path, is_stored) {
            let starts = ["{%", "[%"].map(|pattern| Expr::test("like", [text.clone(), Expr::text(pattern)]));
            *text = Expr::choose(Expr::any(starts), filled(&exact, &element), text.clone());
        }
    }
    (values, layer.finish(Select { is_fenced: true, ..source.select_all() }))
}

/// The same rows with a further column: the table's own value, which this one only spells as text.
fn with_stored(rows: &Relation, column: &str, steps: Steps) -> Option<Relation> {
    let mut select = match &rows.body {
        Body::Step(id) => return with_stored(&steps(id)?, column, steps),
        Body::Select(select) if !select.summarises() && !rows.is_unstable() => select.listed()?,
        _ => return None,
    };
    let value = select.outputs.iter().find(|output| output.name == column)?.expr.clone();
    let stored = match &value.op {
        Op::Native { .. } if select.from.as_ref()?.relation.is_stored() && value.args.len() == 1 => {
            value.args[0].clone()
        }
        Op::Column { source, name } => {
            let mut sources = select.from.iter_mut().chain(select.joins.iter_mut().map(|join| &mut join.source));
            let own = sources.find(|own| own.alias == *source)?;
            own.relation = with_stored(&own.relation, name, steps)?;
            own.column(STORED)
        }
        _ => return None,
    };
    select.outputs.push(Output::new(STORED, stored));
    Some(select.finish())
}
