//! Files that pass between Tutti and other programs' DuckDB.

use std::process::Command;

use crate::support::Project;

/// Runs statements on the warehouse in Python, and ends with no checkpoint if it is to crash.
fn other(project: &Project, version: &str, sql: &str, crashes: bool) -> String {
    let program = "import duckdb, os, sys; assert duckdb.__version__.startswith(sys.argv[1]); \
                   file = duckdb.connect('warehouse.duckdb', config={'autoinstall_known_extensions': False}); \
                   print(file.execute(sys.argv[2]).fetchall(), flush=True); os._exit(0) if sys.argv[3] == 'true' else file.close()";
    let mut python = Command::new(std::env::var("TUTTI_PYTHON").unwrap());
    python.args(["-c", program, version, sql, &crashes.to_string()]).current_dir(project.path(""));
    let output = python
        .envs((version == "1.5").then(|| ("PYTHONPATH", std::env::var("TUTTI_OLD_DUCKDB").unwrap())))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn upsert(project: &Project, rows: &str) {
    let write = "{id: w, type: TABLE, from: [g], table: t, construct: create, upsert: true, keys: [k]}";
    let steps = format!("{}, {write}", project.given("g", "k int, v varchar", rows));
    project.tutti(&["run", project.job_file(&steps)], 0);
}

#[test]
fn a_warehouse_of_either_version_opens_whole_and_stays_its_makers() {
    for version in ["1.5", "2.0"] {
        let project = Project::local();
        let sql = "CREATE TABLE t (k int PRIMARY KEY, v varchar); INSERT INTO t VALUES (1, 'a'); CHECKPOINT; \
                   CREATE VIEW more AS SELECT list_transform([k], lambda x: x + 1)[1] AS k FROM t; INSERT INTO t VALUES (2, 'b')";
        other(&project, version, sql, true);
        upsert(&project, "(2, 'c'), (3, 'd')");
        assert_eq!(
            project.tutti(&["query", "local", "SELECT sum(k) AS n FROM more"], 0).out.split_whitespace().last(),
            Some("9")
        );
        assert_eq!(other(&project, version, "FROM t ORDER BY k", false), "[(1, 'a'), (2, 'c'), (3, 'd')]");
    }
}

#[test]
fn a_new_warehouse_is_read_by_the_older_version() {
    let project = Project::local();
    project.tutti(
        &[
            "query",
            "local",
            "CREATE TABLE big AS SELECT range AS n, md5(range::varchar) AS s, uuid() AS u FROM range(300000)",
        ],
        0,
    );
    upsert(&project, "(1, 'a')");
    upsert(&project, "(1, 'b')");
    let sql = "SELECT count(DISTINCT u), min(v) FROM big, t WHERE s = md5(n::varchar)";
    assert_eq!(other(&project, "1.5", sql, false), "[(300000, 'b')]");
}
