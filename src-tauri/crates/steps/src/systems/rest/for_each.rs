//! One request for each input row, whose columns pass on.

use tutti_model::{DataType, Problem, limits, names};
use tutti_sql::extraction::Extraction;
use tutti_sql::{Expr, JoinKind, Output, Source};

use crate::{Done, Lifetime, StepContext};

/// `used` are the columns that the request names.
pub fn request_each(
    context: &StepContext,
    input: &Source,
    used: &[String],
    extraction: &Extraction,
) -> Result<Done, Problem> {
    let own = Vec::from_iter(input.relation.names().map(str::to_owned));
    let is_taken = |all: &[String], name: &str| all.iter().any(|taken| names::same_ignoring_case(taken, name));
    let position = names::unique("position", |name| is_taken(&own, name));
    let order = input.columns(used).into_iter().map(Expr::ascending).collect();
    let number = Expr::aggregate("row_number", [], DataType::BigInt).over(Vec::new(), order, None);
    let numbered = input.select([input.outputs(), vec![Output::new(&position, number)]].concat()).finish();
    let numbered = context.queries.stage(&numbered, Lifetime::Step)?.rows.aliased("input");
    let mut asked = numbered.select(numbered.outputs_named(used));
    asked.order_by = vec![numbered.column(&position).ascending()];
    let asked = context.queries.fetch(&asked.limit(limits::REQUESTS as u64 + 1).finish(), limits::REQUESTS)?;
    if asked.more {
        return Err(Problem::error(format!(
            "The input has more rows than the limit of {} requests.",
            limits::REQUESTS
        ))
        .cure("Filter it, and load it in several runs.")
        .outside());
    }
    let value = |(cell, name): (Option<String>, &String)| {
        cell.ok_or_else(|| {
            Problem::error(format!("An input row has NULL in {}, so its request cannot be made.", names::show(name)))
                .cure("Filter out such rows, or give them a value.")
                .outside()
        })
    };
    let rows = asked.rows.into_iter().map(|row| row.into_iter().zip(used).map(value).collect());
    let replies = context.sources.request_each(extraction, &rows.collect::<Result<Vec<_>, _>>()?)?.aliased("reply");
    let (mut outputs, mut taken) = (numbered.outputs_named(&own), own);
    let mut fields = replies.outputs().into_iter();
    let Some(of_input) = fields.next() else { return Ok(Done { rows: 0, output: numbered.select(outputs).finish() }) };
    for Output { name, expr } in fields {
        taken.push(names::unique(&name, |name| is_taken(&taken, name)));
        outputs.extend(taken.last().map(|name| Output::new(name, expr)));
    }
    let is_its_own = Expr::test("=", [numbered.column(&position), of_input.expr]);
    let joined = numbered.select(outputs).join(JoinKind::Inner, &replies, is_its_own).finish();
    context.queries.stage(&joined, Lifetime::Step).map(|staged| Done { rows: staged.count, output: staged.rows })
}
