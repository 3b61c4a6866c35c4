//! A rule's meaning for one call: Tutti's SQL with a slot for each argument.

use std::ops::ControlFlow;

use sqlparser::ast::{self, BinaryOperator as Binary, Expr as Ast, FunctionArguments, VisitMut, VisitorMut};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};
use tutti_model::{DataType, Problem};

use super::Call;
use super::literals::{has_group, text_of};
use crate::bind::Portable;
use crate::catalog::{self, Kind};

#[derive(Clone)]
pub(crate) struct Template(Vec<Token>);

/// What a name in a template stands for.
pub(super) struct Piece<'n> {
    pub name: &'n str,
    pub tokens: Vec<Token>,
    /// It is an expression over other pieces.
    pub is_open: bool,
}

fn tokens(sql: &str) -> Vec<Token> {
    let all = Tokenizer::new(&Portable, sql).tokenize().unwrap_or_default();
    all.into_iter().filter(|token| !matches!(token, Token::Whitespace(_))).collect()
}

fn parse(tokens: Vec<Token>) -> Result<Ast, Problem> {
    let mut parser = Parser::new(&Portable).with_tokens(tokens);
    let parsed = parser.parse_expr().and_then(|parsed| parser.expect_token(&Token::EOF).map(|_| parsed));
    parsed.map_err(|error| Problem::error(format!("Its translation cannot be read: {error}.")))
}

fn bracketed(inner: Vec<Token>) -> Vec<Token> {
    if inner.len() == 1 { inner } else { [vec![Token::LParen], inner, vec![Token::RParen]].concat() }
}

/// No user's name starts so.
const SLOT: char = '\0';

pub(super) fn slot(position: usize) -> Token {
    Token::make_word(&format!("{SLOT}{position}"), None)
}

fn position_of(value: &Ast) -> Option<usize> {
    if let Ast::Identifier(name) = value { name.value.strip_prefix(SLOT)?.parse().ok() } else { None }
}

/// This SQL, with `inner` for the word `value`.
pub(super) fn around(sql: &str, inner: &[Token]) -> Vec<Token> {
    let value = Piece { name: "value", tokens: inner.to_vec(), is_open: false };
    expand(&tokens(sql), &[&value], 0)
}

impl<'n> Piece<'n> {
    pub fn of(name: &'n str, sql: &str) -> Piece<'n> {
        Piece { name, tokens: tokens(sql), is_open: false }
    }
}

/// Replaces each piece's name, and writes `[part; separator]` out once for each round of the repeated parameters.
fn expand(template: &[Token], pieces: &[&Piece], round: usize) -> Vec<Token> {
    let named = |token: &Token| match token {
        Token::Word(word) => Vec::from_iter(pieces.iter().filter(|piece| piece.name == word.value)),
        _ => Vec::new(),
    };
    let (mut out, mut rest) = (Vec::new(), template);
    while let Some((token, after)) = rest.split_first() {
        rest = after;
        if *token == Token::LBracket {
            let mut parts = rest.splitn(3, |token| matches!(token, Token::SemiColon | Token::RBracket));
            let [part, separator, after] = std::array::from_fn(|_| parts.next().unwrap_or_default());
            let rounds = part.iter().map(|token| named(token).len()).max().unwrap_or(0);
            let each = Vec::from_iter((0..rounds).map(|round| expand(part, pieces, round)));
            out.extend(each.join(&expand(separator, pieces, 0)[..]));
            rest = after;
            continue;
        }
        let found = named(token);
        match found.get(round).or(found.first()) {
            Some(piece) if piece.name == "CAST" => out.extend(piece.tokens.clone()),
            Some(piece) if rest.first() != Some(&Token::LParen) && piece.is_open => {
                out.extend(bracketed(expand(&piece.tokens, pieces, round)))
            }
            Some(piece) if rest.first() != Some(&Token::LParen) => out.extend(piece.tokens.clone()),
            _ => out.push(token.clone()),
        }
    }
    out
}

/// A number of digits that follows from the arguments' types.
fn evaluate(value: &Ast, digits: &[Option<(u8, u8)>]) -> Option<i64> {
    match value {
        Ast::Nested(inner) => evaluate(inner, digits),
        Ast::BinaryOp { left, op, right } => {
            Some(evaluate(left, digits)? + evaluate(right, digits)? * if *op == Binary::Minus { -1 } else { 1 })
        }
        Ast::Function(_) => {
            let call = Call::of(value)?;
            let mut numbers = call.args.iter().map(|arg| evaluate(arg, digits));
            let own = || Some(digits.get(position_of(&call.args[0])?)?.unwrap_or((19, 0)));
            match call.name.as_str() {
                "digits" => Some(own()?.0.into()),
                "scale" => Some(own()?.1.into()),
                "least" => numbers.try_fold(i64::MAX, |least, number| Some(least.min(number?))),
                _ => numbers.try_fold(i64::MIN, |greatest, number| Some(greatest.max(number?))),
            }
        }
        other => super::literals::integer_of(other),
    }
}

/// `meaning` may go on with names of its own, as in `found + 1 | found = strpos(text, text2)`.
pub(super) fn fill<'n>(
    meaning: &'n str,
    mut pieces: Vec<Piece<'n>>,
    call: &Call,
    digits: &[Option<(u8, u8)>],
) -> Result<Template, Problem> {
    let mut parts = meaning.split(" | ");
    let body = tokens(parts.next().unwrap_or_default());
    for (name, sql) in parts.filter_map(|part| part.split_once(" = ")) {
        pieces.push(Piece { is_open: true, ..Piece::of(name, sql) });
    }
    let pattern =
        pieces.iter().position(|piece| piece.name == "regex").and_then(|position| text_of(&call.args[position]));
    pieces.push(Piece::of("FIRST_GROUP", if pattern.is_some_and(has_group) { "1" } else { "0" }));
    if let Some((spelled, tries)) = &call.cast {
        let size = match spelled.parse() {
            Ok(DataType::Varchar(Some(length))) => length,
            Ok(DataType::Decimal(_, scale)) => scale.into(),
            _ => 0,
        };
        pieces.extend([
            Piece::of("TYPE", spelled),
            Piece::of("CAST", if *tries { "try_cast" } else { "cast" }),
            Piece::of("SIZE", &size.to_string()),
        ]);
    }
    let (filled, mut out) = (expand(&body, &Vec::from_iter(&pieces), 0), Vec::new());
    for (index, run) in filled.split(|token| matches!(token, Token::LBrace | Token::RBrace)).enumerate() {
        match index % 2 {
            0 => out.extend_from_slice(run),
            _ => out
                .extend(evaluate(&parse(run.to_vec())?, digits).map(|number| Token::Number(number.to_string(), false))),
        }
    }
    Ok(Template(if call.is_negated { [tokens("NOT"), bracketed(out)].concat() } else { out }))
}

/// Gives an aggregate or a window function in a template what the call has beside its arguments.
fn add_extras(own: &mut ast::Function, given: &ast::Function) {
    if let (FunctionArguments::List(own), FunctionArguments::List(given)) = (&mut own.args, &given.args) {
        own.duplicate_treatment = own.duplicate_treatment.or(given.duplicate_treatment);
        own.clauses.clone_from(&given.clauses);
    }
    own.within_group.extend(given.within_group.iter().cloned());
    own.null_treatment = given.null_treatment.or(own.null_treatment).filter(|_| given.over.is_some());
    let nested = |condition| Box::new(Ast::Nested(condition));
    let conditions = own.filter.take().into_iter().chain(given.filter.clone());
    own.filter = conditions
        .reduce(|left, right| Box::new(Ast::BinaryOp { left: nested(left), op: Binary::And, right: nested(right) }));
    let usual = std::mem::replace(&mut own.over, given.over.clone());
    if let (Some(ast::WindowType::WindowSpec(spec)), Some(ast::WindowType::WindowSpec(usual))) = (&mut own.over, usual)
    {
        spec.window_frame = spec.window_frame.take().or(usual.window_frame);
    }
}

impl Template {
    /// As one operand, with other tokens in its first slot.
    pub(super) fn with_first(self, first: &[Token]) -> Vec<Token> {
        bracketed(
            self.0.into_iter().flat_map(|token| if token == slot(0) { first.to_vec() } else { vec![token] }).collect(),
        )
    }

    pub fn parsed(&self, call: &Call) -> Result<Ast, Problem> {
        let mut parsed = parse(self.0.clone())?;
        let _ = ast::visit_expressions_mut(&mut parsed, |part| {
            if let (Ast::Function(own), Some(given)) = (part, call.function)
                && catalog::find(&own.name.to_string()).is_some_and(|function| function.kind != Kind::Scalar)
            {
                add_extras(own, given);
            }
            ControlFlow::<()>::Continue(())
        });
        Ok(parsed)
    }
}

/// Whether its operands may need brackets, and it may need them as an operand.
pub(super) fn is_operation(value: &Ast) -> bool {
    !matches!(
        value,
        Ast::Identifier(_)
            | Ast::CompoundIdentifier(_)
            | Ast::Value(_)
            | Ast::TypedString(_)
            | Ast::Function(_)
            | Ast::Nested(_)
            | Ast::Case { .. }
            | Ast::Subquery(_)
            | Ast::Extract { .. }
            | Ast::Substring { .. }
            | Ast::Trim { .. }
            | Ast::Floor { .. }
            | Ast::Ceil { .. }
            | Ast::Interval(_)
            | Ast::Cast { kind: ast::CastKind::Cast | ast::CastKind::TryCast, .. }
    )
}

/// Replaces expressions from the inside out, and adds the brackets that the text will need.
struct Replacing<F> {
    replace: F,
    are_operations: Vec<bool>,
}

impl<F: FnMut(&Ast) -> Result<Option<Ast>, Problem>> VisitorMut for Replacing<F> {
    type Break = Problem;

    fn pre_visit_expr(&mut self, value: &mut Ast) -> ControlFlow<Problem> {
        self.are_operations.push(is_operation(value));
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, value: &mut Ast) -> ControlFlow<Problem> {
        self.are_operations.pop();
        match (self.replace)(value) {
            Ok(Some(new)) if is_operation(&new) && self.are_operations.last() == Some(&true) => {
                *value = Ast::Nested(Box::new(new))
            }
            Ok(Some(new)) => *value = new,
            Ok(None) => {}
            Err(problem) => return ControlFlow::Break(problem),
        }
        ControlFlow::Continue(())
    }
}

/// Fills each slot of a parsed template.
pub(crate) fn substitute(
    parsed: &mut Ast,
    mut argument: impl FnMut(usize) -> Result<Ast, Problem>,
) -> Result<(), Problem> {
    let replace = |value: &Ast| position_of(value).map(&mut argument).transpose();
    parsed.visit(&mut Replacing { replace, are_operations: Vec::new() }).break_value().map_or(Ok(()), Err)
}
