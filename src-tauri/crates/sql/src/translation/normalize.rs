//! What a platform's syntax means whatever the types are, rewritten as the standard syntax that says so.

use std::ops::ControlFlow;

use sqlparser::ast::{self, BinaryOperator as Binary, Expr as Ast, VisitMut, VisitorMut};

use super::literals::{string, text_of};
use crate::Platform;

struct Normalizer(Platform);

const GO_ON: ControlFlow<()> = ControlFlow::Continue(());

impl Platform {
    pub(crate) fn normalize(self, parsed: &mut impl VisitMut) {
        let _ = parsed.visit(&mut Normalizer(self));
    }

    /// Tutti's name for a type, if that is another.
    pub fn type_name(self, spelled: &str) -> String {
        let mut upper = spelled.to_uppercase().replace(", ", ",");
        while let Some(inner) = ["NULLABLE(", "LOWCARDINALITY("].iter().find_map(|start| upper.strip_prefix(start)) {
            upper = inner.strip_suffix(')').unwrap_or(inner).to_owned();
        }
        let types = &self.translation().types;
        let sized = || {
            let (name, size) = upper.strip_suffix(')')?.split_once('(')?;
            Some(types.get(format!("{name}(p)").as_str())?.replace('p', size))
        };
        let is_wrapped = upper.len() + 8 < spelled.len();
        let found = types.get(upper.as_str()).map(|name| (*name).to_owned()).or_else(sized);
        found.unwrap_or(if is_wrapped { upper } else { spelled.to_owned() })
    }
}

fn named_type(name: &str) -> ast::DataType {
    ast::DataType::Custom(ast::Ident::new(name).into(), Vec::new())
}

fn take(value: &mut Ast) -> Ast {
    std::mem::replace(value, Ast::value(ast::Value::Null))
}

fn cast(value: Ast, data_type: ast::DataType) -> Ast {
    Ast::Cast { kind: ast::CastKind::Cast, expr: Box::new(value), data_type, format: None }
}

/// A value from a document is compared, and computed with, as the string or the number that it holds.
fn open(value: &mut Ast, beside: &Ast) {
    let held = match beside {
        Ast::Value(literal) if matches!(literal.value, ast::Value::Number(..)) => "DOUBLE",
        Ast::Value(literal) if matches!(literal.value, ast::Value::Boolean(_)) => "BOOLEAN",
        _ => "VARCHAR",
    };
    if matches!(value, Ast::JsonAccess { .. }) && !matches!(beside, Ast::JsonAccess { .. }) {
        *value = cast(take(value), named_type(held));
    }
}

impl Normalizer {
    fn order(&self, options: &mut ast::OrderByOptions) {
        if self.0.translation().sorts_nulls_first(matches!(options.sort, Some(ast::OrderBySort::Desc))) {
            options.nulls_first.get_or_insert(true);
        }
    }

    fn retype(&self, data_type: &mut ast::DataType) {
        let spelled = data_type.to_string();
        let name = self.0.type_name(&spelled);
        if name != spelled {
            *data_type = named_type(&name);
        }
    }

    /// `LIKE ANY (a, b)` as one `LIKE` for each.
    fn spread(like: &Ast) -> Option<Ast> {
        let (Ast::Like { any: true, pattern, .. } | Ast::ILike { any: true, pattern, .. }) = like else { return None };
        let each = |own: &Ast| {
            let mut one = like.clone();
            if let Ast::Like { any, pattern, .. } | Ast::ILike { any, pattern, .. } = &mut one {
                (*any, **pattern) = (false, own.clone());
            }
            one
        };
        let either = |left, right| Ast::BinaryOp { left: Box::new(left), op: Binary::Or, right: Box::new(right) };
        match &**pattern {
            Ast::Tuple(all) => all.iter().map(each).reduce(either).map(|all| Ast::Nested(Box::new(all))),
            Ast::Nested(one) if text_of(one).is_some() => Some(each(one)),
            _ => None,
        }
    }
}

impl VisitorMut for Normalizer {
    type Break = ();

    fn pre_visit_ident(&mut self, name: &mut ast::Ident) -> ControlFlow<()> {
        name.value = self.0.folded(name);
        GO_ON
    }

    fn pre_visit_order_by_expr(&mut self, key: &mut ast::OrderByExpr) -> ControlFlow<()> {
        self.order(&mut key.options);
        GO_ON
    }

    fn pre_visit_query(&mut self, query: &mut ast::Query) -> ControlFlow<()> {
        if let Some(ast::OrderBy { kind: ast::OrderByKind::All(options), .. }) = &mut query.order_by {
            self.order(options);
        }
        plain_clauses(query);
        GO_ON
    }

    fn pre_visit_select(&mut self, select: &mut ast::Select) -> ControlFlow<()> {
        if self.0.translation().prefers_aliases() {
            inline_aliases(select);
        }
        GO_ON
    }

    fn pre_visit_expr(&mut self, value: &mut Ast) -> ControlFlow<()> {
        let own = self.0.translation();
        match value {
            Ast::Convert { is_try: false, expr, data_type: Some(to), charset: None, styles, .. }
                if styles.is_empty() =>
            {
                *value = cast(take(expr), to.clone());
            }
            Ast::Identifier(name) if name.quote_style.is_none() && own.has("word", &name.value.to_lowercase()) => {
                *value = Ast::Function(ast::Function {
                    name: name.clone().into(),
                    uses_odbc_syntax: false,
                    parameters: ast::FunctionArguments::None,
                    args: ast::FunctionArguments::None,
                    within_group: Vec::new(),
                    filter: None,
                    null_treatment: None,
                    over: None,
                });
            }
            Ast::UnaryOp { op: op @ ast::UnaryOperator::BangNot, .. } => *op = ast::UnaryOperator::Not,
            _ if let Some(spread) = Normalizer::spread(value) => *value = spread,
            _ => {}
        }
        GO_ON
    }

    fn post_visit_expr(&mut self, value: &mut Ast) -> ControlFlow<()> {
        match value {
            Ast::Cast { data_type, .. } => self.retype(data_type),
            Ast::TypedString(typed) => {
                let (before, literal) = (typed.data_type.clone(), Ast::Value(typed.value.clone()));
                self.retype(&mut typed.data_type);
                if typed.data_type != before {
                    *value = cast(literal, typed.data_type.clone());
                }
            }
            Ast::Like { expr, pattern, escape_char, .. } | Ast::ILike { expr, pattern, escape_char, .. } => {
                open(expr, &string(""));
                if self.0.translation().has("like", "backslash")
                    && text_of(pattern).is_none_or(|text| text.contains('\\'))
                {
                    escape_char.get_or_insert(Box::new(string("\\")));
                }
            }
            Ast::BinaryOp { left, op: Binary::Plus | Binary::Minus | Binary::Multiply | Binary::Divide, right } => {
                let number = Ast::value(ast::Value::Number("0".into(), false));
                [left, right].into_iter().for_each(|side| open(side, &number));
            }
            Ast::BinaryOp {
                left,
                op: Binary::Eq | Binary::NotEq | Binary::Lt | Binary::LtEq | Binary::Gt | Binary::GtEq,
                right,
            } => {
                open(left, right);
                open(right, left);
            }
            Ast::Between { expr, low, .. } => open(expr, low),
            Ast::In { expr, target, .. } => match target {
                ast::InTarget::List(list) if !list.is_empty() => open(expr, &list[0]),
                _ => open(expr, &string("")),
            },
            Ast::Case { operand: Some(operand), conditions, .. } if !conditions.is_empty() => {
                open(operand, &conditions[0].condition)
            }
            _ => {}
        }
        GO_ON
    }
}

/// `TOP` and `LIMIT m, n` as `LIMIT`, and `PREWHERE` as `WHERE`. Every platform that has those takes these too.
pub fn plain_clauses(query: &mut ast::Query) {
    let limit = |limit: Ast, offset: Option<Ast>| ast::LimitClause::LimitOffset {
        limit: Some(limit),
        offset: offset.map(|value| ast::Offset { value, rows: ast::OffsetRows::None }),
        limit_by: Vec::new(),
    };
    if let Some(ast::LimitClause::OffsetCommaLimit { offset, limit: count }) = query.limit_clause.clone() {
        query.limit_clause = Some(limit(count, Some(offset)));
    }
    let ast::SetExpr::Select(select) = &mut *query.body else { return };
    if let Some(ast::Top { with_ties: false, percent: false, quantity: Some(ast::TopQuantity::Constant(count)) }) =
        select.top
        && query.limit_clause.is_none()
    {
        query.limit_clause = Some(limit(Ast::value(ast::Value::Number(count.to_string(), false)), None));
        select.top = None;
    }
    let nested = |condition| Box::new(Ast::Nested(Box::new(condition)));
    let conditions = select.prewhere.take().into_iter().chain(select.selection.take());
    select.selection =
        conditions.reduce(|left, right| Ast::BinaryOp { left: nested(left), op: Binary::And, right: nested(right) });
}

/// Puts each output's expression in the place of its name, outside subqueries and outside that expression itself.
struct Aliases<'a> {
    all: &'a [(String, Ast)],
    /// Those whose expressions it is in.
    within: Vec<&'a str>,
    depth: usize,
    /// Aliases that use each other could double the expression again and again.
    budget: &'a std::cell::Cell<usize>,
}

impl VisitorMut for Aliases<'_> {
    type Break = ();

    fn pre_visit_query(&mut self, _: &mut ast::Query) -> ControlFlow<()> {
        self.depth += 1;
        GO_ON
    }

    fn post_visit_query(&mut self, _: &mut ast::Query) -> ControlFlow<()> {
        self.depth -= 1;
        GO_ON
    }

    fn post_visit_expr(&mut self, value: &mut Ast) -> ControlFlow<()> {
        if let Ast::Identifier(name) = value
            && self.depth == 0
            && self.budget.get() > 0
            && !self.within.contains(&name.value.as_str())
            && let Some((alias, meant)) = self.all.iter().find(|(alias, _)| *alias == name.value)
        {
            self.budget.update(|left| left - 1);
            *value = Ast::Nested(Box::new(meant.clone()));
            return value.visit(&mut Aliases { within: [&self.within[..], &[alias.as_str()]].concat(), ..*self });
        }
        GO_ON
    }
}

/// For a platform on which an output's name hides an input column in every clause.
pub fn inline_aliases(select: &mut ast::Select) {
    let named = |item: &ast::SelectItem| match item {
        ast::SelectItem::ExprWithAlias { expr, alias } => Some((alias.value.clone(), expr.clone())),
        _ => None,
    };
    let (all, budget) = (Vec::from_iter(select.projection.iter().filter_map(named)), std::cell::Cell::new(10_000));
    let aliases = |within| Aliases { all: &all, within, depth: 0, budget: &budget };
    for item in &mut select.projection {
        let own = named(item).and_then(|(name, _)| all.iter().find(|(alias, _)| *alias == name));
        let _ = item.visit(&mut aliases(Vec::from_iter(own.map(|(alias, _)| alias.as_str()))));
    }
    let _ = select.group_by.visit(&mut aliases(Vec::new()));
    for clause in [&mut select.selection, &mut select.having, &mut select.qualify] {
        let _ = clause.visit(&mut aliases(Vec::new()));
    }
}
