//! Many aggregates in few passes.

use tutti_model::{Problem, Rows};
use tutti_sql::{Expr, Output, Relation, Source};

use crate::Queries;

/// Fewer than any platform allows in one query.
const AT_ONCE: usize = 500;

/// A value, or why it cannot be computed.
pub type Measured = Result<Option<String>, String>;

/// What fails on the platform is found by halves, so that it costs the others nothing.
pub fn halving<I, T>(
    items: &[I],
    ask: &mut impl FnMut(&[I]) -> Result<Vec<T>, Problem>,
) -> Result<Vec<Result<T, String>>, Problem> {
    match ask(items) {
        Ok(found) => Ok(found.into_iter().map(Ok).collect()),
        Err(problem) if problem.is_outage => Err(problem),
        Err(problem) if items.len() == 1 => Ok(vec![Err(problem.cause.clone())]),
        Err(_) => {
            let (first, second) = items.split_at(items.len() / 2);
            Ok(halving(first, ask)?.into_iter().chain(halving(second, ask)?).collect())
        }
    }
}

pub fn measure(queries: &dyn Queries, rows: &Source, aggregates: &[Expr]) -> Result<Vec<Measured>, Problem> {
    measure_by(&|query| queries.fetch(query, 1), rows, aggregates)
}

/// Counting distinct values would otherwise take as much memory as the rows have.
pub fn measure_in_little_memory(
    queries: &dyn Queries,
    rows: &Source,
    aggregates: &[Expr],
) -> Result<Vec<Measured>, Problem> {
    measure_by(&|query| queries.fetch_in_little_memory(query, 1), rows, aggregates)
}

fn measure_by(
    fetch: &dyn Fn(&Relation) -> Result<Rows, Problem>,
    rows: &Source,
    aggregates: &[Expr],
) -> Result<Vec<Measured>, Problem> {
    let ask = &mut |some: &[Expr]| {
        let outputs =
            some.iter().enumerate().map(|(index, value)| Output::new(format!("measure_{index}"), value.clone()));
        Ok(fetch(&rows.select(outputs.collect()).finish())?.rows.pop().unwrap_or(vec![None; some.len()]))
    };
    Ok(aggregates.chunks(AT_ONCE).map(|some| halving(some, ask)).collect::<Result<Vec<_>, _>>()?.concat())
}
