//! Rows that go into a PostgreSQL table with no work table, and updates that DuckDB makes by deleting and inserting.

use tutti_sql::Vendor;

use crate::support::{Platform, Project, assert_mentions};

const FILE: &str = "{id: file, type: LOCAL_FILE, path: in.csv}";

/// Whether the run copied straight into its target.
fn is_direct(project: &Project, steps: &str) -> bool {
    let said = project.tutti(&["run", project.job_file(steps), "--sql", "--format", "json"], 0).out;
    said.contains("FROM STDIN") && !said.contains("INSERT INTO")
}

#[test]
fn a_copy_goes_straight_into_a_table_that_takes_it_unchanged() {
    let project = Project::on(Platform::Postgres);
    project.write("in.csv", "id,amount,note\n1,-0.05,a\n2,12345678901234567890.25,\n");
    let load = |more: &str| format!("{FILE}, {{id: t, type: DATABASE_TARGET, from: [file], table: t, {more}}}");
    let rows = ["1|-0.05|a", "2|12345678901234567890.25|NULL"];
    assert!(is_direct(&project, &load("")) && is_direct(&project, &load("truncate: true")));
    assert_eq!(project.sql("SELECT * FROM t ORDER BY id"), rows);
    // A failure part-way leaves the old rows.
    project.write("in.csv", format!("id,amount,note\n{}3,1.00,a\0b\n", "3,12345678901234567890.25,c\n".repeat(30_000)));
    assert_mentions(&project.run(&load("truncate: true")).unwrap_err(), &["NUL"]);
    assert_eq!(project.sql("SELECT * FROM t ORDER BY id"), rows);
    // Its columns are in another order, and a rule must see the rows.
    project.write("in.csv", "note,amount,id\nb,12345678901234567890.25,3\n");
    assert!(is_direct(&project, &load("")));
    project.sql(
        "CREATE TABLE seen (id bigint); CREATE RULE copied AS ON INSERT TO t DO ALSO INSERT INTO seen VALUES (new.id)",
    );
    assert!(!is_direct(&project, &load("")));
    assert_eq!(project.sql("SELECT id, note, (SELECT count(*) FROM seen) FROM t WHERE id = 3"), ["3|b|1"; 2]);
    assert_eq!(project.leftovers(), Vec::<String>::new());
}

/// `TRUNCATE` would lock out readers for as long as the source takes, and the source may be one of them.
#[test]
fn a_table_is_replaced_only_once_a_server_has_sent_its_rows() {
    let project = Project::on(Platform::Postgres);
    project.connect("twin", &project.url(project.port(), &project.database));
    project.sql("CREATE TABLE t AS SELECT 1 AS n");
    let load = |target: &str| {
        format!(
            "{{id: s, type: DATABASE_SOURCE, connection: twin, sql: 'SELECT n + 1 AS n FROM t'}}, {{id: t, type: DATABASE_TARGET, from: [s], {target}}}"
        )
    };
    assert!(!is_direct(&project, &load("table: t, truncate: true")) && is_direct(&project, &load("table: new")));
    assert_eq!([project.sql("TABLE t"), project.sql("TABLE new")], [["2"], ["3"]]);
}

#[test]
fn an_update_on_duckdb_keeps_other_columns_and_repeated_rows() {
    let project = Project::local();
    let source = project.source(Vendor::POSTGRES);
    source.sql("CREATE TABLE s AS SELECT 1 AS id, 'new' AS v");
    project.sql(
        "CREATE TABLE plain (id int PRIMARY KEY, v text); INSERT INTO plain VALUES (1, 'old'), (2, 'old');
         CREATE TABLE wider AS SELECT *, 7 AS own FROM plain; CREATE TABLE twice AS FROM plain UNION ALL FROM plain WHERE id = 1",
    );
    for (table, rows) in [
        ("plain", &["1|new", "2|old"][..]),
        ("wider", &["1|new|7", "2|old|7"]),
        ("twice", &["1|new", "1|new", "2|old"]),
    ] {
        let steps = format!(
            "{{id: s, type: DATABASE_SOURCE, connection: src, table: s}}, {{id: t, type: DATABASE_TARGET, from: [s], table: {table}, keys: [id]}}"
        );
        let said = project.tutti(&["run", project.job_file(&steps), "--sql", "--format", "json"], 0).out;
        assert_mentions(&said, &[r#""updated": 1"#, if table == "plain" { "DELETE FROM" } else { "UPDATE" }]);
        assert_eq!(project.sql(&format!("FROM {table} ORDER BY ALL")), rows);
    }
}
