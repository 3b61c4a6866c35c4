//! The conformance cases, through `connection verify`, on every platform.

use serde_json::json;
use tutti_api::conformance::cases;
use tutti_api::model::yaml;
use tutti_api::{Api, ListSteps, VerifyConnection};
use tutti_sql::catalog;

use crate::support::{Platform, Project, assert_mentions, repository};
use crate::{on_each_warehouse, on_every_platform};

fn every_case_gives_its_rows(platform: Platform) {
    let (project, only) = (Project::on(platform), std::env::var("TUTTI_CASE").ok());
    let request = VerifyConnection { name: project.connection.into(), only: only.clone(), token: String::new() };
    let report = project.api.verify_connection(request).unwrap();
    let listed =
        yaml::parse(&std::fs::read_to_string(repository().join("tests/conformance/stand-ins.yaml")).unwrap()).unwrap();
    let excepted = listed[platform.name()].as_object().cloned().unwrap_or_default();

    let failed = report.findings.iter().filter(|finding| !finding.is_known && !excepted.contains_key(&finding.check));
    let failed: Vec<String> = failed.map(|finding| format!("{}: {}", finding.check, finding.detail)).collect();
    assert!(failed.is_empty(), "{}", failed.join("\n"));
    let needless: Vec<_> =
        excepted.keys().filter(|check| report.findings.iter().all(|finding| finding.check != **check)).collect();
    assert!(
        only.is_some() || (needless.is_empty() && report.passed > 600),
        "{} passed, and so did {needless:?}",
        report.passed
    );
    let schemas = project.tutti(&["browse", project.connection], 0).out;
    assert_eq!((project.leftovers(), schemas.contains(&report.schema)), (vec![], false));
}

on_every_platform!(every_case_gives_its_rows);
on_each_warehouse!(every_case_gives_its_rows as on_the_stand_in);

#[test]
fn every_case_gives_its_rows_on_spark() {
    every_case_gives_its_rows(Platform::Spark);
}

#[test]
fn every_case_gives_its_rows_through_pgbouncer() {
    crate::support::servers::USES_OTHERS.set(true);
    every_case_gives_its_rows(Platform::Postgres);
}

#[test]
fn verify_reports_and_leaves_no_history() {
    let project = Project::local();
    assert_mentions(
        &project.tutti(&["connection", "verify", "local", "--only", "append and"], 0).err,
        &["6 checks passed, 0 failed"],
    );
    assert_eq!(project.json(&["runs"], 0), json!([]));
    assert_mentions(&project.tutti(&["connection", "verify", "local", "--only", "no such"], 2).err, &["No case"]);
}

#[test]
fn every_step_has_a_case() {
    let all: String = cases().iter().flat_map(|(_, rounds)| rounds).map(|round| round.0.to_string()).collect();
    // Each case's tables are read by LOCAL_FILE. The others here need more than rows, and have tests of their own.
    for step in Api::new(|_| {}).list_steps(ListSteps { platform: None }).unwrap() {
        let is_tested_elsewhere = ["LOCAL_FILE", "EXPORT"].contains(&step.step_type.as_str())
            || ["Components", "Other systems", "Files", "Machine learning"].contains(&step.category.as_str())
            || !step.output;
        assert!(
            is_tested_elsewhere || all.contains(&format!("\"type\":\"{}\"", step.step_type)),
            "{} has no case",
            step.step_type
        );
    }
}

/// A function's declared type must hold whatever DuckDB's own result does.
#[test]
fn signatures_agree_with_duckdb() {
    let project = Project::local();
    let _open = project.keep_open();
    let source = project.given("src", "x int", "(1)");
    for function in catalog::functions() {
        let job = project.job(&format!("{source}, {}", json!({"id": "f", "type": "FUNCTION", "from": ["src"], "columns": [{"name": "c", "expr": function.example.0}]})));
        let declared = project.api.analyze(tutti_api::WholeJob { job: job.clone() }).unwrap().steps[1].columns[0]
            .data_type
            .unwrap();
        let sql = project.api.step_sql(tutti_api::StepOfJob { job, step: "f".into() }).unwrap().sql;
        let native = project.query("local", &sql).unwrap().columns[0].data_type.unwrap();
        let is_same_family = (declared.is_integer() && native.is_integer()) || declared.holds(native)
// JSON is computed as text, which keeps the digits of its numbers.
|| (declared == tutti_api::model::DataType::Json && native.is_text());
        assert!(is_same_family, "{} is declared {declared}, and DuckDB gives {native}", function.example.0);
    }
}
