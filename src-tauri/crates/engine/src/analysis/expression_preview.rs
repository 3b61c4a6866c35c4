//! Trying an expression on rows that have been previewed. No platform is asked.

use serde::Serialize;
use ts_rs::TS;
use tutti_connect::duck::{Duck, Lease};
use tutti_connect::traits::Database;
use tutti_model::{Cancel, Column, DataType, Job, Problem, Rows, Severity, TableName};
use tutti_sql::bind::{Context, Scope};
use tutti_sql::convert::{self, Place};
use tutti_sql::{Body, Expr, JoinKind, Op, Output, Platform, Relation, Renderer, Select, SetKind, Source};

use super::{Purpose, analyze};
use crate::project::Project;

const SAMPLE_ROWS: usize = 100;
const SHOWN_VALUES: usize = 20;
const POSITION: &str = "tutti row";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ColumnMark {
    Function,
    Aggregate,
    Window,
}

impl ColumnMark {
    /// `None` for a column that is only passed on.
    pub fn of(value: &Expr) -> Option<ColumnMark> {
        match value.op {
            Op::Column { .. } => None,
            _ if value.has_window => Some(ColumnMark::Window),
            _ if value.has_aggregate => Some(ColumnMark::Aggregate),
            _ => Some(ColumnMark::Function),
        }
    }
}

#[derive(Default, Serialize, TS)]
pub struct ExpressionPreview {
    #[serde(rename = "type")]
    pub data_type: Option<String>,
    pub mark: Option<ColumnMark>,
    pub problems: Vec<Problem>,
    pub values: Vec<Option<String>>,
    /// It uses nothing that only a platform has.
    pub is_local: bool,
}

fn reads(value: &Expr, input: &Source, column: &str) -> bool {
    value.contains(|part| matches!(&part.op, Op::Column { source, name } if *source == input.alias && name == column))
}

fn is_portable(value: &Expr) -> bool {
    !value.contains(|part| matches!(part.op, Op::Native { .. } | Op::Subquery { .. }))
}

/// An input's sample as literals, with only the columns that the value reads. `None` if it lacks one of them.
fn sampled(input: &Source, sample: &Rows, value: &Expr) -> Option<Source> {
    let wanted = input.relation.columns.iter().filter(|column| reads(value, input, &column.name));
    let position = |column: &Column| sample.columns.iter().position(|known| known.name == column.name);
    let wanted: Vec<(&Column, usize)> =
        wanted.map(|column| Some((column, position(column)?))).collect::<Option<_>>()?;
    let row = |(number, cells): (usize, &Vec<Option<String>>)| {
        let cell = |(column, position): &(&Column, usize)| {
            let data_type = column.data_type.or(sample.columns[*position].data_type).unwrap_or(DataType::TEXT);
            let value = match cells.get(*position)?.clone().map(Expr::text) {
                None => Expr::null(data_type),
                Some(hex) if data_type == DataType::Binary => Expr::native("unhex({0})", vec![hex], data_type),
                Some(text) => Expr::new(Op::Cast, vec![text], data_type),
            };
            Some(Output::new(&column.name, value))
        };
        let outputs = wanted.iter().map(cell).chain([Some(Output::new(POSITION, Expr::integer(number as i64)))]);
        Some(Select { outputs: outputs.collect::<Option<_>>()?, ..Select::default() }.finish())
    };
    let rows: Vec<Relation> = sample.rows.iter().take(SAMPLE_ROWS).enumerate().map(row).collect::<Option<_>>()?;
    (!rows.is_empty()).then(|| Relation::set(SetKind::Union, true, rows).aliased(&input.alias))
}

/// Several inputs are paired row by row, which shows what the value does but not what would match.
fn values(value: &Expr, inputs: &[Source]) -> Result<Vec<Option<String>>, Problem> {
    let mut select = Select {
        outputs: vec![Output::new("value", value.clone())],
        from: inputs.first().cloned(),
        ..Select::default()
    };
    for other in inputs.iter().skip(1) {
        select =
            select.join(JoinKind::Inner, other, Expr::test("=", [inputs[0].column(POSITION), other.column(POSITION)]));
    }
    select
        .order_by
        .extend(inputs.first().filter(|_| !value.has_aggregate).map(|first| first.column(POSITION).ascending()));
    let rows = select.limit(SHOWN_VALUES as u64).finish();
    let sql = Renderer::new(Platform::DuckDb.dialect(), &|_| None).query(&rows)?.text;
    let spill = tempfile::tempdir().map_err(|error| Problem::io("write to", &std::env::temp_dir(), &error))?;
    let mut duck = Duck::new(&Lease::in_memory(spill.path())?, &Cancel::default())?;
    let found = duck
        .rows(&sql, &rows.columns, SHOWN_VALUES)
        .map_err(|problem| convert::raised_problem(&problem.cause).unwrap_or(problem))?;
    Ok(found.rows.concat())
}

/// `sample` gives the previewed rows of an input.
pub fn try_expression<'r>(
    project: &Project,
    job: &Job,
    step: &str,
    text: &str,
    sample: impl Fn(&str) -> Option<&'r Rows>,
) -> Result<ExpressionPreview, Problem> {
    let (analysis, step) = (analyze(project, job, Purpose::Editing)?, &job.steps[job.position(step)?]);
    let (inputs, mut variables) = (analysis.inputs(step), analysis.variables.clone());
    let unset = analysis.variables.pending().iter().filter(|name| analysis.variables.get(name).is_none());
    unset.for_each(|name| variables.set(name, "NULL"));
    // A template's $COLUMN stands for any column.
    let first = inputs.first().and_then(|input| input.relation.names().next());
    first.into_iter().for_each(|name| variables.set("COLUMN", name));
    let own = analysis.outputs.get(&step.id).map(|rows| &rows.body);
    let outputs = if let Some(Body::Select(select)) = own { &select.outputs[..] } else { &[] };
    let tables = |_: &TableName| Ok(Relation::unknown());
    // What only the dialect's own platform has is a note here. The step's problems say if that is not enough.
    let source = tutti_steps::dialect_of(job)?;
    let context = Context {
        place: Place { step: &step.id, column: None },
        dialect: source.unwrap_or(Platform::DuckDb).dialect(),
        source,
        variables: &variables,
        inputs: &inputs,
        tables: &tables,
        rewrite: None,
    };
    if text.trim().is_empty() {
        return Ok(ExpressionPreview { is_local: true, ..ExpressionPreview::default() });
    }
    let bound = context.expression(&Scope::of(&inputs).with_outputs(outputs), text);
    let mut preview = ExpressionPreview { is_local: true, problems: bound.problems, ..ExpressionPreview::default() };
    let Some(value) = bound.value else { return Ok(preview) };
    (preview.data_type, preview.mark) = (value.data_type.map(String::from), ColumnMark::of(&value));
    preview.is_local = is_portable(&value) && preview.problems.iter().all(|problem| problem.severity != Severity::Note);
    let used =
        inputs.iter().filter(|input| value.reads_from(&input.alias) || (inputs.len() == 1 && !value.is_constant));
    let samples: Option<Vec<Source>> = used.map(|input| sampled(input, sample(&input.alias)?, &value)).collect();
    if let Some(samples) = samples.filter(|_| preview.is_local) {
        // The sample may hold a row that an earlier filter of the same step leaves out.
        preview.values = values(&value, &samples)
            .map_err(|problem| preview.problems.push(problem.into_warning()))
            .unwrap_or_default();
    }
    Ok(preview)
}
