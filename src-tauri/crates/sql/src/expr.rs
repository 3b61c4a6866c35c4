//! A typed expression. Every node is an operation with arguments, so one walk serves them all.

use std::sync::Arc;

use tutti_model::DataType;

use crate::Relation;

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Column {
        source: Arc<str>,
        name: String,
        key: bool,
        blank: bool,
        inferred: bool,
    },
    Null,
    /// A value of the node's type, in its canonical spelling.
    Literal(String),
    /// A scalar function or operator that every dialect spells.
    Call(&'static str),
    /// An aggregate or window function. `Sort` nodes among its arguments order its input.
    Aggregate {
        name: &'static str,
        distinct: bool,
    },
    /// The function, then this many partition keys, then `Sort` nodes.
    Window {
        partitions: usize,
        frame: Option<String>,
    },
    Sort {
        descending: bool,
        nulls_first: bool,
    },
    /// Conditions and results in turn, and the `ELSE` result if their number is odd.
    Case,
    /// The platform's own conversion to the node's type. See [`crate::convert`] for the checked ones.
    Cast,
    /// The first argument, unless the second is true: then the statement fails with the third.
    /// `is_range` marks a check that some platforms' own casts already make.
    Check {
        is_range: bool,
    },
    /// A `Cast` from text, then the same with portable checks, for platforms whose own is too lenient.
    Parse,
    /// SQL in the platform's own words, with `{0}`, `{1}`… for the arguments.
    Native {
        template: String,
        is_aggregate: bool,
    },
    /// A query, as a value or as the argument of `exists` or `in_query`.
    Subquery(Relation),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr(Arc<Node>);

#[derive(Debug, PartialEq)]
pub struct Node {
    /// Nodes when written out in full. Arguments are shared, so this can be far more than the memory used.
    pub size: usize,
    pub op: Op,
    pub args: Vec<Expr>,
    /// `None` for NULL, and where only the platform knows.
    pub data_type: Option<DataType>,
    pub has_aggregate: bool,
    pub has_window: bool,
    pub is_constant: bool,
}

impl std::ops::Deref for Expr {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl Expr {
    pub fn new(op: Op, args: Vec<Expr>, data_type: impl Into<Option<DataType>>) -> Expr {
        let is_window = matches!(op, Op::Window { .. });
        let is_aggregate = matches!(op, Op::Aggregate { .. } | Op::Native { is_aggregate: true, .. });
        let has_aggregate = match args.split_first() {
            Some((function, keys)) if is_window => function.args.iter().chain(keys).any(|arg| arg.has_aggregate),
            _ => is_aggregate || args.iter().any(|arg| arg.has_aggregate),
        };
        Expr(Arc::new(Node {
            size: args.iter().fold(1, |size, arg| size.saturating_add(arg.size)),
            data_type: data_type.into(),
            has_aggregate,
            has_window: is_window || args.iter().any(|arg| arg.has_window),
            is_constant: !is_aggregate && !matches!(op, Op::Column { .. }) && args.iter().all(|arg| arg.is_constant),
            op,
            args,
        }))
    }

    pub fn null(data_type: impl Into<Option<DataType>>) -> Expr {
        Expr::new(Op::Null, Vec::new(), data_type)
    }

    pub fn literal(text: impl Into<String>, data_type: DataType) -> Expr {
        Expr::new(Op::Literal(text.into()), Vec::new(), data_type)
    }

    pub fn text(text: impl Into<String>) -> Expr {
        Expr::literal(text, DataType::TEXT)
    }

    pub fn boolean(value: bool) -> Expr {
        Expr::literal(value.to_string(), DataType::Boolean)
    }

    pub fn integer(value: i64) -> Expr {
        let data_type = if i32::try_from(value).is_ok() { DataType::Integer } else { DataType::BigInt };
        Expr::literal(value.to_string(), data_type)
    }

    pub fn call(name: &'static str, args: impl Into<Vec<Expr>>, data_type: impl Into<Option<DataType>>) -> Expr {
        Expr::new(Op::Call(name), args.into(), data_type)
    }

    /// A call that gives a boolean.
    pub fn test(name: &'static str, args: impl Into<Vec<Expr>>) -> Expr {
        Expr::call(name, args, DataType::Boolean)
    }

    pub fn aggregate(name: &'static str, args: impl Into<Vec<Expr>>, data_type: impl Into<Option<DataType>>) -> Expr {
        Expr::new(Op::Aggregate { name, distinct: false }, args.into(), data_type)
    }

    pub fn count_rows() -> Expr {
        Expr::aggregate("count", [], DataType::BigInt)
    }

    pub fn native(template: impl Into<String>, args: Vec<Expr>, data_type: impl Into<Option<DataType>>) -> Expr {
        Expr::new(Op::Native { template: template.into(), is_aggregate: false }, args, data_type)
    }

    /// True when all are, and when there are none.
    pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::chain("and", conditions, true)
    }

    pub fn any(conditions: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::chain("or", conditions, false)
    }

    fn chain(name: &'static str, conditions: impl IntoIterator<Item = Expr>, if_none: bool) -> Expr {
        let parts = |condition: Expr| if condition.is_call(name) { condition.args.clone() } else { vec![condition] };
        let mut parts: Vec<Expr> = conditions.into_iter().flat_map(parts).collect();
        match parts.len() {
            0 => Expr::boolean(if_none),
            1 => parts.remove(0),
            _ => Expr::test(name, parts),
        }
    }

    pub fn negated(self) -> Expr {
        Expr::test("not", [self])
    }

    pub fn is_null(self) -> Expr {
        Expr::test("is_null", [self])
    }

    pub fn is_not_null(self) -> Expr {
        Expr::test("is_not_null", [self])
    }

    /// This value where the condition is true, and NULL elsewhere.
    pub fn only_if(self, condition: Expr) -> Expr {
        let data_type = self.data_type;
        Expr::new(Op::Case, vec![condition, self], data_type)
    }

    pub fn choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let data_type = then.data_type.or(otherwise.data_type);
        Expr::new(Op::Case, vec![condition, then, otherwise], data_type)
    }

    pub fn ascending(self) -> Expr {
        Expr::new(Op::Sort { descending: false, nulls_first: false }, vec![self], None)
    }

    pub fn descending(self) -> Expr {
        Expr::new(Op::Sort { descending: true, nulls_first: false }, vec![self], None)
    }

    pub fn over(self, partitions: Vec<Expr>, order: Vec<Expr>, frame: Option<String>) -> Expr {
        let (op, data_type) = (Op::Window { partitions: partitions.len(), frame }, self.data_type);
        Expr::new(op, [vec![self], partitions, order].concat(), data_type)
    }

    /// The same node, declared to have another type.
    pub fn typed(&self, data_type: impl Into<Option<DataType>>) -> Expr {
        Expr::new(self.op.clone(), self.args.clone(), data_type)
    }

    pub fn is_call(&self, name: &str) -> bool {
        matches!(self.op, Op::Call(called) if called == name)
    }

    pub fn as_literal(&self) -> Option<&str> {
        if let Op::Literal(text) = &self.op { Some(text) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        self.as_literal().filter(|_| self.is(DataType::is_integer))?.parse().ok()
    }

    pub fn is(&self, test: impl FnOnce(DataType) -> bool) -> bool {
        self.data_type.is_some_and(test)
    }

    /// NULL, or a column in which no value has been seen: either suits any type.
    pub fn is_blank(&self) -> bool {
        matches!(self.op, Op::Column { blank: true, .. }) || (self.op == Op::Null && self.data_type.is_none())
    }

    /// Whether it comes from a column whose type the values in a file have decided.
    pub fn is_inferred(&self) -> bool {
        matches!(self.op, Op::Column { inferred: true, .. })
            || (self.op != Op::Cast && self.args.iter().any(|arg| arg.is_inferred() && arg.data_type == self.data_type))
    }

    /// The first answer for itself or for one of its parts.
    pub fn find_map<T>(&self, ask: &impl Fn(&Expr) -> Option<T>) -> Option<T> {
        ask(self).or_else(|| self.args.iter().find_map(|arg| arg.find_map(ask)))
    }

    /// The name of the first column that it reads.
    pub fn first_column(&self) -> Option<&str> {
        match &self.op {
            Op::Column { name, .. } => Some(name),
            _ => self.args.iter().find_map(Expr::first_column),
        }
    }

    pub fn reads_from(&self, alias: &str) -> bool {
        matches!(&self.op, Op::Column { source, .. } if **source == *alias)
            || self.args.iter().any(|arg| arg.reads_from(alias))
    }

    pub fn reads_only_from(&self, alias: &str) -> bool {
        !matches!(&self.op, Op::Column { source, .. } if **source != *alias)
            && self.args.iter().all(|arg| arg.reads_only_from(alias))
    }

    /// The first column that is used outside both an aggregate and the grouping.
    pub fn ungrouped_column(&self, groups: &[Expr]) -> Option<&str> {
        match &self.op {
            _ if self.is_constant || groups.contains(self) => None,
            Op::Column { name, .. } => Some(name),
            Op::Aggregate { .. } | Op::Native { is_aggregate: true, .. } => None,
            Op::Window { .. } => {
                self.args[0].args.iter().chain(&self.args[1..]).find_map(|arg| arg.ungrouped_column(groups))
            }
            _ => self.args.iter().find_map(|arg| arg.ungrouped_column(groups)),
        }
    }
}
