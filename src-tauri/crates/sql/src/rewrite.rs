//! Queries rebuilt with the same meaning, for platforms that lack the direct way.

use tutti_model::DataType;

use crate::{Body, Expr, JoinKind, Op, Output, Relation, Select, SetKind};

const UP_TO_PEERS: &str = "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW";
pub(crate) const UP_TO_ROW: &str = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW";
pub(crate) const ALL_ROWS: &str = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";
pub(crate) const FRAMELESS: [&str; 8] =
    ["row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead"];
/// Starts the names of the columns that [`with_lengths`] adds.
const LENGTH: &str = "#bytes ";

/// The catalog function of an ordered window whose frame ends with the last row that ties with the current one.
pub(crate) fn up_to_peers(window: &Expr) -> Option<&'static str> {
    let Op::Window { partitions, frame } = &window.op else { return None };
    let Op::Aggregate { name, .. } = window.args[0].op else { return None };
    let is_ordered = window.args.len() > partitions + 1;
    (is_ordered && frame.as_deref().is_none_or(|frame| frame == UP_TO_PEERS) && !FRAMELESS.contains(&name))
        .then_some(name)
}

/// For platforms where a function that depends on the order needs one, and so does a frame.
pub(crate) fn give_order(window: &Expr, order: &mut Vec<Expr>, frame: &Option<String>) {
    let function = if let Op::Aggregate { name, .. } = window.args[0].op { crate::catalog::find(name) } else { None };
    if order.is_empty() && (frame.is_some() || function.is_some_and(|known| known.kind == crate::catalog::Kind::Window))
    {
        order.push(Expr::null(DataType::Integer).ascending());
    }
}

/// The query inside another, which has its order, its limits and this filter on its results.
pub(crate) fn sorted_outside(mut inner: Select, qualify: Option<Expr>) -> Select {
    let names: Vec<String> = inner.outputs.iter().map(|output| output.name.clone()).collect();
    let (order, limit, offset) = (std::mem::take(&mut inner.order_by), inner.limit.take(), inner.offset.take());
    let distinct = qualify.is_some() && std::mem::take(&mut inner.distinct);
    let mut carried = |value: &Expr| match inner.outputs.iter().find(|output| output.expr == *value) {
        Some(output) => output.name.clone(),
        None => {
            inner.outputs.push(Output::new(format!("#{}", inner.outputs.len()), value.clone()));
            format!("#{}", inner.outputs.len() - 1)
        }
    };
    let kept = qualify.as_ref().map(&mut carried);
    let keys: Vec<(Op, String)> = order.iter().map(|key| (key.op.clone(), carried(&key.args[0]))).collect();
    let rows = inner.finish().aliased("rows");
    let order_by = keys.into_iter().map(|(op, name)| Expr::new(op, vec![rows.column(&name)], None)).collect();
    let filter = kept.map(|name| rows.column(&name));
    Select { distinct, filter, order_by, limit, offset, ..rows.select(rows.outputs_named(&names)) }
}

/// Computes such windows with frames of rows: row by row, and then each takes the value of its last peer.
pub(crate) fn peers_by_rows(select: &Select, is_lacking: fn(&str) -> bool) -> Option<Select> {
    let is_one = |expr: &Expr| up_to_peers(expr).is_some_and(is_lacking);
    let mut all = select.outputs.iter().map(|output| &output.expr).chain(&select.order_by);
    all.find(|expr| expr.has_window && expr.find_map(&|node| is_one(node).then_some(())).is_some())?;

    let mut lifting = Lifting { groups: &select.group_by, is_one: &is_one, inner: Vec::new() };
    let outputs = select.outputs.iter().map(|Output { name, expr }| Output::new(name, lifting.lift(expr))).collect();
    let order_by = select.order_by.iter().map(|key| lifting.lift(key)).collect();
    let (limit, offset) = (select.limit, select.offset);
    let inner = Select {
        outputs: lifting.inner,
        distinct: false,
        order_by: Vec::new(),
        limit: None,
        offset: None,
        ..select.clone()
    };
    Some(Select {
        distinct: select.distinct,
        order_by,
        limit,
        offset,
        ..inner.finish().aliased("running").select(outputs)
    })
}

struct Lifting<'a> {
    groups: &'a [Expr],
    is_one: &'a dyn Fn(&Expr) -> bool,
    inner: Vec<Output>,
}

impl Lifting<'_> {
    fn column(&mut self, expr: Expr) -> Expr {
        let (data_type, known) = (expr.data_type, self.inner.iter().position(|output| output.expr == expr));
        let name = format!("c{}", known.unwrap_or(self.inner.len()));
        self.inner.extend(known.is_none().then(|| Output::new(&name, expr)));
        Expr::new(
            Op::Column { source: "running".into(), name, key: false, blank: false, inferred: false },
            Vec::new(),
            data_type,
        )
    }

    fn lift(&mut self, expr: &Expr) -> Expr {
        match expr.op {
            Op::Window { partitions, .. } if (self.is_one)(expr) => {
                let (keys, order) = expr.args[1..].split_at(partitions);
                let running = |function: Expr| function.over(keys.to_vec(), order.to_vec(), Some(UP_TO_ROW.into()));
                let (value, position) =
                    (self.column(running(expr.args[0].clone())), self.column(running(Expr::count_rows())));
                let peers = keys.iter().chain(order.iter().map(|key| &key.args[0])).map(|key| self.column(key.clone()));
                let first = Expr::aggregate("first_value", [value], expr.data_type);
                first.over(peers.collect(), vec![position.descending()], Some(ALL_ROWS.into()))
            }
            Op::Column { .. }
            | Op::Aggregate { .. }
            | Op::Window { .. }
            | Op::Subquery(_)
            | Op::Native { is_aggregate: true, .. }
            | Op::Call("exists" | "in_query") => self.column(expr.clone()),
            _ if self.groups.contains(expr) => self.column(expr.clone()),
            _ => Expr::new(expr.op.clone(), expr.args.iter().map(|arg| self.lift(arg)).collect(), expr.data_type),
        }
    }
}

/// `EXCEPT ALL` and `INTERSECT ALL`, by numbering each row's copies.
pub(crate) fn numbered_set(rows: &Relation) -> Option<Select> {
    let Body::Set(set) = &rows.body else { return None };
    let numbered = |part: &Relation| {
        let source = part.aliased("part");
        let columns: Vec<Expr> = source.outputs().into_iter().map(|output| output.expr).collect();
        let order = columns.iter().take(1).cloned().map(Expr::ascending).collect();
        let number = Expr::aggregate("row_number", [], DataType::BigInt).over(columns, order, None);
        source.select([source.outputs(), vec![Output::new("#copy", number)]].concat()).finish()
    };
    let parts =
        (set.all && set.kind != SetKind::Union && !rows.open).then(|| set.parts.iter().map(numbered).collect())?;
    let source = Relation::set(set.kind, false, parts).aliased("numbered");
    Some(source.select(source.outputs().into_iter().take(rows.columns.len()).collect()))
}

/// Makes a first semi or anti join in a query of its own if a later join keeps unmatched rows, so that its `EXISTS`
/// can stand in a `WHERE`.
pub(crate) fn filtered_first(select: &Select) -> Option<Select> {
    let (from, (first, later)) = (select.from.as_ref()?, select.joins.split_first()?);
    let is_needed =
        !first.kind.adds_columns() && later.iter().any(|join| matches!(join.kind, JoinKind::Right | JoinKind::Full));
    let filtered = is_needed.then(|| Select { joins: vec![first.clone()], ..from.select_all() })?;
    Some(Select { from: Some(filtered.finish().aliased(&from.alias)), joins: later.to_vec(), ..select.clone() })
}

/// What tells these values apart where `'a'` equals `'a '`.
pub(crate) fn lengths<'a>(values: impl IntoIterator<Item = &'a Expr>) -> Vec<Expr> {
    let texts = values.into_iter().filter(|value| value.is(DataType::is_text) && !value.is_constant);
    texts.map(|text| Expr::call("octet_length", [text.clone()], DataType::BigInt)).collect()
}

/// The outputs and then their [`lengths`], unless they need none or have them.
fn with_lengths(outputs: Vec<Output>) -> Option<Vec<Output>> {
    let more = lengths(outputs.iter().map(|output| &output.expr));
    let is_needed = !more.is_empty() && !outputs.iter().any(|output| output.name.starts_with(LENGTH));
    let more = more.into_iter().enumerate().map(|(index, length)| Output::new(format!("{LENGTH}{index}"), length));
    is_needed.then(|| outputs.into_iter().chain(more).collect())
}

fn without_lengths(rows: &Relation) -> Select {
    let source = rows.aliased("apart");
    source.select(source.outputs().into_iter().filter(|output| !output.name.starts_with(LENGTH)).collect())
}

/// Keeps texts that differ in their trailing spaces out of one group, and both in a `DISTINCT` or a set operation.
pub(crate) fn spaces_apart(rows: &Relation) -> Option<Select> {
    match &rows.body {
        Body::Set(set) if !set.all && !rows.open => {
            let part = |part: &Relation| {
                let source = part.aliased("part");
                Some(source.select(with_lengths(source.outputs())?).finish())
            };
            Some(without_lengths(&Relation::set(set.kind, false, set.parts.iter().map(part).collect::<Option<_>>()?)))
        }
        Body::Select(select) => {
            let missing: Vec<Expr> =
                lengths(&select.group_by).into_iter().filter(|key| !select.group_by.contains(key)).collect();
            if !missing.is_empty() {
                return Some(Select { group_by: [select.group_by.clone(), missing].concat(), ..(**select).clone() });
            }
            let from = select.from.as_ref().filter(|_| select.distinct && !rows.open)?;
            let outputs =
                with_lengths(if select.outputs.is_empty() { from.outputs() } else { select.outputs.clone() })?;
            let mut outer = without_lengths(&Select { outputs, ..(**select).clone() }.finish());
            let sorted = |key: &Expr| {
                let position = select.outputs.iter().position(|output| output.expr == key.args[0])?;
                Some(Expr::new(key.op.clone(), vec![outer.outputs[position].expr.clone()], None))
            };
            outer.order_by = select.order_by.iter().map_while(sorted).collect();
            Some(outer)
        }
        _ => None,
    }
}
