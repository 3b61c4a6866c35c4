//! What SQL Server and Oracle do and H2 does not, from a stand-in for their drivers.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Project, assert_mentions, copy, lines, repository};

const H2: &str = "/usr/share/java/h2.jar";

static JARS: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("vendor-driver");
    let build = r#"mkdir -p "$1" && cd "$1" && cp "$2" . && javac -cp h2.jar -d classes "$3" && jar cf stand-in.jar -C classes ."#;
    let source = repository().join("tests/servers/stand_ins/VendorDriver.java");
    assert!(
        Command::new("sh").args(["-c", build, "-"]).args([&folder, &H2.into(), &source]).status().unwrap().success()
    );
    folder
});

fn on(scheme: &str) -> Project {
    let project = Project::local();
    let options = format!("driver={}&class=VendorDriver&java_options=-XX:TieredStopAtLevel=1", JARS.display());
    project.connect("src", &format!("{scheme}://me@127.0.0.1:1/shop?{options}"));
    project
}

fn sql(project: &Project, sql: &str) -> Vec<String> {
    lines(&project.query("src", sql).unwrap())
}

fn upsert(project: &Project, columns: &str, rows: &str) {
    let write = "{id: w, type: WRITE_TO_DATABASE, from: [g], connection: src, table: t, create: true, keys: [k]}";
    project.run(&format!("{}, {write}", project.given("g", columns, rows))).unwrap();
}

#[test]
fn an_upsert_adds_its_new_rows_under_nocount_and_finds_datetime_keys() {
    let project = on("sqlserver");
    sql(&project, "CREATE TABLE t (k datetime, v INT); INSERT INTO t VALUES ('2031-01-02 03:04:05.003', 1)");
    upsert(&project, "k timestamp, v int", "('2031-01-02 03:04:05.003', 2), ('2031-01-03', 3)");
    assert_eq!(sql(&project, "SELECT v FROM t ORDER BY k"), ["2", "3"]);
}

#[test]
fn oracle_finds_padded_keys_and_gets_text_keys_that_it_can_compare() {
    let project = on("oracle");
    sql(&project, "CREATE TABLE t (k CHAR(5), v NUMBER(9)); INSERT INTO t VALUES ('a', 1)");
    upsert(&project, "k varchar, v int", "('a', 2), ('b', 3)");
    assert_eq!(sql(&project, "SELECT v FROM t ORDER BY k"), ["2", "3"]);
    sql(&project, "DROP TABLE t");
    ["('a', 1)", "('a', 2)"].iter().for_each(|rows| upsert(&project, "k varchar, v int", rows));
    assert_eq!(sql(&project, "SELECT k, v FROM t"), ["a|2"]);
}

#[test]
fn a_read_is_isolated_and_may_have_a_with_and_an_order() {
    let project = on("sqlserver");
    sql(&project, "CREATE TABLE log (id INT); INSERT INTO log VALUES (1), (2)");
    let query =
        "WITH all_rows AS (SELECT id FROM log) SELECT id, @@ISOLATION AS how FROM all_rows WHERE id > 1 ORDER BY id";
    let job = project.job_file(&copy(&format!("sql: '{query}'"), "truncate: true"));
    assert_mentions(&project.tutti(&["run", job], 0).err, &["ALLOW_SNAPSHOT_ISOLATION"]);
    assert_eq!(project.table("t"), ["2|SERIALIZABLE"]);
    project.tutti(&["query", "src", "UPDATE sys.databases SET snapshot_isolation_state = 1"], 0);
    project.tutti(&["run", job], 0);
    assert_eq!(project.table("t"), ["2|SNAPSHOT"]);
}
