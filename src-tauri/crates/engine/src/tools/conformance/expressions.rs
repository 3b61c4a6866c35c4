//! The cases of expressions: the catalog's examples, NULL in each argument, and awkward values. They share queries.

use serde_json::{Value, json};
use tutti_model::Rows;
use tutti_sql::catalog::{self, Kind};

use super::steps::given;
use super::{Check, Harness, Suite, lines, parsed, said, same_rows};

/// An expression and its values, joined by `, `; or the text that its error must have.
type Case = (String, String);

struct Group {
    table: Value,
    gives: Vec<Case>,
    fails: Vec<Case>,
}

/// One table, in the job that a group's expressions are computed in.
struct Sheet<'a> {
    harness: &'a Harness<'a>,
    name: &'a str,
    source: Value,
}

impl Sheet<'_> {
    fn compute(&self, cases: &[Case]) -> Result<Rows, String> {
        let columns: Vec<Value> = cases
            .iter()
            .enumerate()
            .map(|(index, (expr, _))| json!({"name": format!("c{index}"), "expr": expr}))
            .collect();
        let function = json!({"id": "f", "type": "FUNCTION", "from": ["src"], "columns": columns});
        self.harness.preview(&self.harness.job(self.name, vec![self.source.clone(), function])?)
    }

    /// Halves the cases until it has those that make the query fail.
    fn gives(&self, cases: &[Case]) -> Vec<Check> {
        let checked = |rows: &Rows, index: usize, (expr, expected): &Case| {
            let mut column = Rows::new(vec![rows.columns[index].clone()]);
            column.rows = rows.rows.iter().map(|row| vec![row[index].clone()]).collect();
            let expected: Vec<String> = expected.splitn(rows.rows.len(), ", ").map(str::to_owned).collect();
            let is_right = !rows.rows.is_empty() && same_rows(&column, &expected);
            (
                expr.clone(),
                if is_right { Ok(()) } else { Err(format!("It gave {:?}, not {expected:?}.", lines(&column))) },
            )
        };
        match (self.compute(cases), cases) {
            (Ok(rows), _) => cases.iter().enumerate().map(|(index, case)| checked(&rows, index, case)).collect(),
            (Err(message), [(expr, _)]) => vec![(expr.clone(), Err(message))],
            (Err(message), _) if self.compute(&[("1".into(), String::new())]).is_err() => {
                vec![("any expression".into(), Err(message))]
            }
            (Err(_), _) => cases.chunks(cases.len().div_ceil(2)).flat_map(|half| self.gives(half)).collect(),
        }
    }

    fn fails(&self, case: &Case) -> Check {
        let outcome = match self.compute(std::slice::from_ref(case)) {
            Err(message) if message.starts_with("step f") && message.contains(&case.1) => Ok(()),
            Err(message) => Err(format!("Its message was: {message}")),
            Ok(rows) => Err(format!("It did not fail, and gave {:?}.", lines(&rows))),
        };
        (case.0.clone(), outcome)
    }
}

fn examples(kind: Kind, rows: &str) -> Group {
    let functions = catalog::functions().filter(|function| function.kind == kind).map(|function| function.example);
    let operators =
        catalog::OPERATORS.into_iter().filter(|_| kind == Kind::Scalar).map(|[_, _, example, value]| (example, value));
    let gives = functions.chain(operators).map(|(expr, value)| (expr.to_owned(), value.to_owned())).collect();
    Group { table: json!({"columns": "x int", "rows": rows}), gives, fails: Vec::new() }
}

/// Calls each function on columns, with each argument NULL in turn.
fn null_arguments() -> Group {
    const SKIP_NULLS: [&str; 9] =
        ["json_object", "require_value", "concat", "concat_ws", "coalesce", "nullif", "if", "greatest", "least"];
    let mut gives = Vec::new();
    for function in
        catalog::functions().filter(|function| function.kind == Kind::Scalar && !SKIP_NULLS.contains(&function.name))
    {
        let params = function
            .signature
            .split(['(', ')'])
            .nth(1)
            .unwrap_or_default()
            .split(", ")
            .filter_map(|param| param.split_once(' '));
        let argument = |param| match param {
            ("part", "literal") | (_, "unit") => "'month'",
            ("path", _) | (_, "path") => "'$.a'",
            ("flags?", _) => "'g'",
            (_, "zone") => "'Europe/Paris'",
            ("format", _) => "'%Y%m%d'",
            (_, "literal") => "1",
            (_, "text") => "text",
            (_, "date" | "time" | "any") => "date",
            _ => "int",
        };
        let arguments: Vec<String> = params.map(|param| argument(param).to_owned()).collect();
        for index in (0..arguments.len()).filter(|index| arguments[*index].starts_with(char::is_alphabetic)) {
            let mut arguments = arguments.clone();
            arguments[index].insert_str(0, "no_");
            gives.push((format!("{}({})", function.name, arguments.join(", ")), "NULL".to_owned()));
        }
    }
    let columns = "text varchar, int int, date timestamp, no_text varchar, no_int int, no_date timestamp";
    Group {
        table: json!({"columns": columns, "rows": "('1', 1, '2024-01-01', NULL, NULL, NULL)"}),
        gives,
        fails: Vec::new(),
    }
}

fn written(table: Value) -> Group {
    let pairs = |key: &str| {
        let pairs = table[key].as_str().unwrap_or_default().lines().filter_map(|line| line.rsplit_once(" =>"));
        pairs.map(|(expr, value)| (expr.to_owned(), value.strip_prefix(' ').unwrap_or(value).to_owned())).collect()
    };
    Group { gives: pairs("gives"), fails: pairs("fails"), table }
}

pub(super) fn suites() -> impl Iterator<Item = Suite> {
    let own = [
        ("examples of functions", examples(Kind::Scalar, "(1)")),
        ("examples of aggregates", examples(Kind::Aggregate, "(1), (2), (2), (NULL)")),
        ("examples of windows", examples(Kind::Window, "(1), (2), (2), (NULL)")),
        ("NULL arguments", null_arguments()),
    ];
    let awkward = parsed(include_str!("cases/functions.yaml")).into_iter().map(|(name, table)| (name, written(table)));
    own.into_iter().map(|(name, group)| (name.to_owned(), group)).chain(awkward).map(|(title, group)| -> Suite {
        let run = move |harness: &Harness, name: &str| match given(
            &harness.project.root,
            ("src", &format!("{name}.parquet")),
            &group.table,
        ) {
            Err(problem) => vec![(name.to_owned(), Err(said(problem)))],
            Ok(source) => {
                let sheet = Sheet { harness, name, source };
                // What the platform is known to lack would fail every query that it is in.
                let (apart, together): (Vec<Case>, Vec<Case>) =
                    group.gives.iter().cloned().partition(|(expr, _)| harness.known.get(expr).is_some());
                let checks =
                    sheet.gives(&together).into_iter().chain(apart.chunks(1).flat_map(|case| sheet.gives(case)));
                checks.chain(group.fails.iter().map(|case| sheet.fails(case))).collect()
            }
        };
        (format!("expressions: {title}"), Box::new(run))
    })
}
