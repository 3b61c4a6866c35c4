//! Every catalog function on every platform. Cases share queries, to keep this quick.

use serde_json::json;
use tutti_api::model::{Rows, yaml};
use tutti_sql::catalog::{self, Kind};

use crate::on_every_platform;
use crate::support::{Platform, Project, lines, repository, same_rows};

fn compute(project: &Project, source: &str, cases: &[(String, String)]) -> Result<Rows, String> {
    let columns: Vec<_> =
        cases.iter().enumerate().map(|(index, (expr, _))| json!({"name": format!("c{index}"), "expr": expr})).collect();
    project
        .preview(&format!("{source}, {}", json!({"id": "f", "type": "FUNCTION2", "from": ["src"], "columns": columns})))
}

/// Each case is an expression and its values, joined by `, `.
fn check(project: &Project, source: &str, cases: &[(String, String)]) -> Vec<String> {
    match (compute(project, source, cases), cases) {
        (Ok(rows), _) => {
            let wrong = |(index, (expr, expected)): (usize, &(String, String))| {
                let mut column = Rows::new(vec![rows.columns[index].clone()]);
                column.rows = rows.rows.iter().map(|row| vec![row[index].clone()]).collect();
                let expected: Vec<String> = if rows.rows.len() > 1 {
                    expected.split(", ").map(str::to_owned).collect()
                } else {
                    vec![expected.clone()]
                };
                (!same_rows(&column, &expected)).then(|| format!("{expr} gave {:?}, not {expected:?}", lines(&column)))
            };
            cases.iter().enumerate().filter_map(wrong).collect()
        }
        (Err(said), [(expr, _)]) => vec![format!("{expr} failed: {}", said.lines().next().unwrap())],
        (Err(_), _) => cases.chunks(cases.len().div_ceil(2)).flat_map(|half| check(project, source, half)).collect(),
    }
}

fn examples_hold(platform: Platform) {
    let project = Project::on(platform);
    let examples =
        |kind| catalog::functions().filter(move |function| function.kind == kind).map(|function| function.example);
    let owned = |cases: Vec<(&str, &str)>| {
        cases.into_iter().map(|(expr, value)| (expr.to_owned(), value.to_owned())).collect::<Vec<_>>()
    };
    let scalars = owned(
        examples(Kind::Scalar).chain(catalog::OPERATORS.map(|[_, _, example, value]| (example, value))).collect(),
    );
    let mut failures = check(&project, &project.given("src", "x int", "(1)"), &scalars);
    let source = project.given("src", "x int", "(1), (2), (2), (NULL)");
    failures.extend(
        [Kind::Aggregate, Kind::Window]
            .into_iter()
            .flat_map(|kind| check(&project, &source, &owned(examples(kind).collect()))),
    );
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Calls each function on columns, with each argument NULL in turn.
fn a_null_argument_gives_null(platform: Platform) {
    let project = Project::on(platform);
    let source = project.given(
        "src",
        "text varchar, int int, date timestamp, no_text varchar, no_int int, no_date timestamp",
        "('1', 1, '2024-01-01', NULL, NULL, NULL)",
    );
    let skips_nulls = ["concat", "concat_ws", "coalesce", "nullif", "if", "greatest", "least"];
    let mut cases = Vec::new();
    for function in
        catalog::functions().filter(|function| function.kind == Kind::Scalar && !skips_nulls.contains(&function.name))
    {
        let params =
            function.signature.split(['(', ')']).nth(1).unwrap().split(", ").filter_map(|param| param.split_once(' '));
        let argument = |param| match param {
            ("part", "literal") | (_, "unit") => "'month'",
            ("path", _) | (_, "path") => "'$.a'",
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
            cases.push((format!("{}({})", function.name, arguments.join(", ")), "NULL".to_owned()));
        }
    }
    let failures = check(&project, &source, &cases);
    assert!(cases.len() > 100 && failures.is_empty(), "{}", failures.join("\n"));
}

fn awkward_values_give_the_same_results(platform: Platform) {
    let project = Project::on(platform);
    let groups =
        yaml::parse(&std::fs::read_to_string(repository().join("tests/conformance/functions.yaml")).unwrap()).unwrap();
    let mut failures = Vec::new();
    for group in groups.as_object().unwrap().values() {
        let source = project.given("src", group["columns"].as_str().unwrap(), group["rows"].as_str().unwrap());
        let pairs = |key: &str| -> Vec<(String, String)> {
            let lines = group[key].as_str().unwrap_or_default().lines().map(|line| line.rsplit_once(" =>").unwrap());
            lines.map(|(expr, value)| (expr.to_owned(), value.strip_prefix(' ').unwrap_or(value).to_owned())).collect()
        };
        failures.extend(check(&project, &source, &pairs("gives")));
        for case in pairs("fails") {
            match compute(&project, &source, std::slice::from_ref(&case)) {
                Err(said)
                    if said.lines().next().is_some_and(|line| line.starts_with("step f") && line.contains(&case.1)) => {
                }
                other => failures.push(format!(
                    "{} gave {:?}",
                    case.0,
                    other.map(|rows| lines(&rows)).map_err(|said| said.lines().next().unwrap().to_owned())
                )),
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

on_every_platform!(examples_hold, a_null_argument_gives_null, awkward_values_give_the_same_results);

/// A function's declared type must hold whatever DuckDB's own result does.
#[test]
fn signatures_agree_with_duckdb() {
    let project = Project::local();
    let source = project.given("src", "x int", "(1)");
    for function in catalog::functions() {
        let job = project.job(&format!("{source}, {}", json!({"id": "f", "type": "FUNCTION2", "from": ["src"], "columns": [{"name": "c", "expr": function.example.0}]})));
        let declared = project.api.analyze(tutti_api::WholeJob { job: job.clone() }).unwrap().steps[1].columns[0]
            .data_type
            .unwrap();
        let sql = project.api.step_sql(tutti_api::StepOfJob { job, step: "f".into() }).unwrap().sql;
        let native = project.query("local", &sql).unwrap().columns[0].data_type.unwrap();
        let is_same_family = (declared.is_integer() && native.is_integer()) || declared.holds(native);
        assert!(is_same_family, "{} is declared {declared}, and DuckDB gives {native}", function.example.0);
    }
}
