//! Components, branches, views and the layout of loaded tables. Rows that need no more than a step are conformance cases.

use serde_json::{Value, json};

use crate::on_every_platform;
use crate::support::{Platform, Project, assert_mentions, repository};

const CLEAN: &str = "name: clean
variables: {SUFFIX: ''}
steps:
  - {id: src, type: INPUT, columns: [{name: mail, type: VARCHAR}]}
  - {id: f, type: FUNCTION, from: [src], keep_input: true, columns: [{name: mail, expr: \"lower(trim(mail)) || '$SUFFIX'\"}]}";

fn store(project: &Project, yaml: &str) {
    project.write("stored.job.yaml", yaml);
    project.tutti(&["import", "stored.job.yaml"], 0);
}

fn call(project: &Project, command: &str, request: Value) -> Value {
    project.api.call(command, request).unwrap()
}

fn rows(project: &Project, steps: &str) -> Vec<String> {
    project.run(steps).unwrap();
    project.table("t")
}

const WRITE: &str = "{id: t, type: TABLE, from: [c], table: t, construct: create, truncate: true}";

/// The expected rows were computed in Python, with its decimals and time zones.
fn the_star_example_gives_its_rows(platform: Platform) {
    let project = Project::on(platform);
    for file in ["data/customers.csv", "data/orders.jsonl", "data/rates.csv", "clean_email.job.yaml", "star.job.yaml"] {
        let text = std::fs::read_to_string(repository().join("examples/star").join(file)).unwrap();
        project.write(file, text.replace("star.", ""));
    }
    project.tutti(&["import", "clean_email.job.yaml"], 0);
    for _ in 0..2 {
        project.tutti(&["run", "star.job.yaml", "--on", project.connection], 0);
    }
    let mut found = project.table("weekly_sales");
    found.sort();
    assert_eq!(
        found.join(" "),
        "2024-02-26|Lisbon|1|25.36 2024-02-26|Malmö|1|80.34 2024-03-04|Lisbon|8|434.64 \
         2024-03-04|Malmö|2|57.63 2024-03-04|Osaka|3|159.60 2024-03-11|Denver|1|46.32 \
         2024-03-11|Lisbon|7|290.36 2024-03-11|Osaka|1|23.59 2024-03-18|Lisbon|11|410.30 \
         2024-03-25|Lisbon|3|53.42 2024-03-25|Osaka|6|180.57 2024-04-01|Osaka|1|28.12"
    );
}

on_every_platform!(the_star_example_gives_its_rows);

#[test]
fn the_star_example_gives_its_rows_on_spark() {
    the_star_example_gives_its_rows(Platform::Spark);
}

#[test]
fn a_component_is_changed_once_and_followed_by_renames() {
    let project = Project::local();
    store(&project, CLEAN);
    store(
        &project,
        "{name: twice, steps: [{id: src, type: INPUT}, {id: a, type: COMPONENT, from: [src], job: clean, variables: {SUFFIX: '!'}}, {id: f, type: COMPONENT, from: [a], job: clean}]}",
    );
    let source = project.given("src", "id int, address varchar", "(1, ' A@B ')");
    let steps = format!(
        "{source}, {{id: set, type: SET_VARIABLE, variable: SUFFIX, sql: \"SELECT max(x) FROM (SELECT 'x' AS x) WHERE false\", default: .org}},
         {{id: n, type: FUNCTION, from: [src], after: [set], columns: [{{name: id, expr: id}}, {{name: mail, expr: address}}]}},
         {{id: c, type: COMPONENT, from: [n], job: twice}}, {WRITE}"
    );
    assert_eq!(rows(&project, &steps), ["1|a@b!.org"]);
    store(&project, &CLEAN.replace("lower", "upper"));
    assert_eq!(rows(&project, &steps), ["1|A@B!.org"]);

    let direct = project.job(&steps.replace("job: twice", "job: clean"));
    let edit = json!({"kind": "rename_column", "step": "n", "setting": "columns[1].name", "name": "email"});
    let edited = call(&project, "edit_job", json!({"job": direct, "edit": edit}));
    assert_eq!(edited["steps"][3]["settings"]["mapping"], json!({"mail": "email"}));
    call(&project, "rename_job", json!({"name": "clean", "new_name": "tidy"}));
    assert_eq!(rows(&project, &steps), ["1|A@B!.org"]);
    assert_mentions(&project.tutti(&["run", "tidy"], 1).err, &["only where its job is used"]);
}

#[test]
fn a_job_that_is_no_component_is_refused() {
    let project = Project::local();
    let steps =
        format!("{}, {{id: c, type: COMPONENT, from: [src], job: clean}}", project.given("src", "id int", "(1)"));
    for (more, said) in [
        ("", "The component needs \"mail\""),
        ("\n  - {id: w, type: TABLE, from: [f], table: t}", "\"w\" does more than compute rows"),
        ("\n  - {id: g, type: FILTER, from: [src], condition: 'true'}", "must end in one step"),
        ("\n  - {id: g, type: COMPONENT, from: [f], job: clean}", "in a cycle"),
    ] {
        store(&project, &format!("{CLEAN}{more}"));
        assert_mentions(&project.problems(&steps), &[said]);
    }
}

#[test]
fn a_selection_becomes_a_component_with_the_same_rows() {
    let project = Project::local();
    let (a, b) = (
        project.given("a", "k int, v varchar, other int", "(1, 'x', 5), (2, 'y', 6)"),
        project.given("b", "k int", "(2)"),
    );
    let steps = format!(
        "{a}, {b}, {{id: f, type: FUNCTION, from: [a], keep_input: true, columns: [{{name: v, expr: upper(v)}}]}},
         {{id: c, type: SQL_QUERY, from: [f, b], sql: 'SELECT * FROM $f WHERE k IN (SELECT k FROM $b)'}}, {WRITE}"
    );
    let request = |ids: &[&str]| json!({"job": project.job(&steps), "steps": ids, "name": "made"});
    assert_mentions(
        &project.api.call("make_component", request(&["c", "t"])).unwrap_err().problems[0].cause,
        &["\"t\""],
    );
    let job = call(&project, "make_component", request(&["f", "c"]));
    assert_eq!((&job["steps"][2]["type"], &job["steps"][2]["from"]), (&json!("COMPONENT"), &json!(["a", "b"])));
    assert_eq!(
        call(&project, "list_components", json!({})),
        json!([{"name": "made", "description": null, "inputs": 2}])
    );
    assert_eq!(
        rows(&project, &format!("{a}, {b}, {{id: c, type: COMPONENT, from: [a, b], job: made}}, {WRITE}")),
        ["2|Y|6"]
    );
}

#[test]
fn the_tree_of_a_flatten_step_has_types_that_hold_its_values() {
    let project = Project::local();
    let source = project.given(
        "src",
        "doc json",
        r#"('{"a b": [{"n": 1, "at": "2031-01-02"}, {"n": 2.125, "o": {"t": true}}]}'), (NULL)"#,
    );
    let job =
        project.job(&format!("{source}, {{id: f, type: FLATTEN, from: [src], column: doc, expand: '$.\"a b\"'}}"));
    let tree = call(&project, "json_tree", json!({"job": job, "step": "f", "token": ""}));
    let fields = tree["fields"]
        .as_array()
        .unwrap()
        .iter()
        .map(|field| format!("{} {}", field["name"], field["type"]).replace('"', ""));
    assert_eq!(Vec::from_iter(fields), ["value JSON", "n DECIMAL(38,3)", "at DATE", "o JSON", "o_t BOOLEAN"]);
    assert_eq!(tree["arrays"], json!(["$.\"a b\""]));
}

#[test]
fn a_resume_keeps_the_path_and_skipped_files_stay_new() {
    let project = Project::local();
    project.write("in/a.csv", "n\n1\n");
    project.sql("CREATE TABLE flag AS SELECT false AS is_on");
    let job = project.job_file(
        "{id: scan, type: FILE_SCANNER, directory: in, only_new: true, settle: 1ms},
         {id: if, type: BRANCH, after: [scan], condition: (SELECT is_on FROM flag), then: [t], otherwise: [no]},
         {id: read, type: LOCAL_FILE, from: [scan]}, {id: t, type: TABLE, from: [read], after: [if], table: t, construct: create},
         {id: no, type: SQL_SCRIPT, after: [if], sql: INSERT INTO log VALUES (1)}",
    );
    project.tutti(&["run", job], 1);
    project.sql("CREATE TABLE log (n int)");
    project.sql("UPDATE flag SET is_on = true");
    project.tutti(&["run", job, "--resume"], 0);
    assert_eq!(project.table("log"), ["1"]);
    assert_mentions(&project.tutti(&["run", job, "--dry-run"], 0).out, &["would answer true", "not taken"]);
    project.tutti(&["run", job], 0);
    assert_eq!((project.table("t"), project.table("log")), (vec!["1".to_owned()], vec!["1".to_owned()]));
}

#[test]
fn a_view_on_postgres_keeps_its_grants_and_options() {
    let project = Project::on(Platform::Postgres);
    project.sql("CREATE TABLE t AS SELECT 1 AS a, CAST('{\"n\": [1.50, 2]}' AS jsonb) AS doc");
    let steps = |column: &str| {
        format!(
            "{{id: t, type: TABLE, table: t}}, {{id: f, type: FLATTEN, from: [t], column: doc, expand: $.n, columns: [{{name: {column}, path: $}}]}},
             {{id: v, type: VIEW, from: [f], view: v}}, {{id: copy, type: TABLE, from: [f], table: {column}, construct: create}}"
        )
    };
    project.run(&steps("first")).unwrap();
    for sql in
        ["GRANT SELECT ON v TO readers", "GRANT UPDATE (a) ON v TO PUBLIC", "ALTER VIEW v SET (security_barrier)"]
    {
        project.sql(sql);
    }
    project.run(&steps("second")).unwrap();
    assert_eq!(project.sql("SELECT second FROM v ORDER BY 1"), ["1.50", "2"]);
    let kept = "SELECT has_table_privilege('readers', 'v', 'SELECT'), has_column_privilege('readers', 'v', 'a', 'UPDATE'),
                CAST(reloptions AS text), pg_get_viewdef(oid) ~ 'jsonb_array_elements' FROM pg_class WHERE oid = CAST('v' AS regclass)";
    assert_eq!(project.sql(kept), ["true|true|{security_barrier=true}|true"]);
}

#[test]
fn a_load_on_clickhouse_sorts_by_its_keys_which_can_still_widen() {
    let project = Project::on(Platform::ClickHouse);
    let load = |columns: &str, rows: &str, more: &str| {
        project
            .run(&format!(
                "{}, {{id: w, type: DATABASE_TARGET, from: [src], {more}}}",
                project.given("src", columns, rows)
            ))
            .unwrap()
    };
    let keys = |table: &str| {
        project.sql(&format!("SELECT partition_key, sorting_key FROM system.tables WHERE database = currentDatabase() AND name = '{table}'"))
    };
    load("k int, v varchar", "(1, 'a'), (NULL, 'b')", "table: t, keys: [k]");
    load("k bigint, v varchar", "(1, 'c'), (5000000000, 'd')", "table: t, keys: [k]");
    assert_eq!(project.sql("SELECT * FROM t ORDER BY v"), ["NULL|b", "1|c", "5000000000|d"]);
    load("k decimal(20,1), v varchar", "(1.5, 'e')", "table: t, keys: [k], truncate: true");
    assert_eq!((project.table("t"), keys("t")), (vec!["1.5|e".to_owned()], vec!["|k".to_owned()]));
    for v in [2, 3] {
        load(
            "k int, day date, v int",
            &format!("(1, '2031-01-0{v}', {v})"),
            "table: laid, keys: [k], partition_by: [day], sort_by: [v, k]",
        );
    }
    assert_eq!((project.table("laid"), keys("laid")), (vec!["1|2031-01-03|3".to_owned()], vec!["day|v, k".to_owned()]));
    assert_eq!(project.leftovers(), Vec::<String>::new());
}

#[test]
fn a_load_on_spark_is_partitioned_if_it_only_appends() {
    let project = Project::on(Platform::Spark);
    let load = |rows: &str, more: &str| {
        project.run(&format!(
            "{}, {{id: w, type: DATABASE_TARGET, from: [src], table: t, partition_by: [p], {more}}}",
            project.given("src", "p varchar, v int", rows)
        ))
    };
    assert_mentions(&load("('a', 1)", "keys: [v]").unwrap_err(), &["partitioned"]);
    load("('a', 1)", "").unwrap();
    load("(NULL, 2)", "").unwrap();
    assert_mentions(&load("('', 3)", "").unwrap_err(), &["would become NULL"]);
    assert_eq!(
        (project.sql("SELECT p, v FROM t ORDER BY v"), project.sql("SHOW PARTITIONS t").len()),
        (vec!["a|1".to_owned(), "NULL|2".to_owned()], 2)
    );
}

#[test]
fn another_catalog_is_browsed_and_loaded() {
    let (project, other) = (Project::local(), Project::on(Platform::Snowflake));
    let near = Project::on(Platform::Snowflake);
    other.sql("CREATE TABLE far (n INTEGER)");
    other.sql("INSERT INTO far VALUES (7)");
    let catalog = other.sql("SELECT current_database()").remove(0).to_lowercase();
    project.connect("wide", &near.url(near.port(), &near.sql("SELECT current_database()").remove(0)));
    let browse = |path: &[&str]| project.tutti(&[&["browse", "wide"], path].concat(), 0).out;
    assert_mentions(&browse(&[]), &[&catalog]);
    assert_mentions(&browse(&[&catalog]), &["public"]);
    assert_mentions(&browse(&[&format!("{catalog}.public")]), &["far"]);
    project
        .run(&format!("{{id: all, type: SCHEMA_LOADER, connection: wide, catalog: {catalog}, schema: public}}"))
        .unwrap();
    assert_eq!(project.table("far"), ["7"]);
}

#[test]
fn the_settings_and_variables_of_eltmaestro_work() {
    let (project, server) = (Project::local(), Project::on(Platform::Postgres));
    project.connect("far", &server.url(server.port(), &server.sql("SELECT current_database()").remove(0)));
    project.sql("CREATE TABLE near AS SELECT range AS id FROM range(9)");
    project.run("{id: loop, type: DELTA_LOOP, connection: local, source: near, target: copy, target_connection: far, watermark: id, max_rounds: 1}").unwrap();
    project.run("{id: all, type: SCHEMA_LOADER, connection: far, partition: {count: 3}}").unwrap();
    assert_eq!(project.table("copy").len(), 9);
    assert_eq!(
        rows(
            &server,
            &format!("{{id: c, type: SQL_QUERY, sql: \"SELECT '$MPP_HOST' AS a, '$DELIMITER' AS b\"}}, {WRITE}")
        ),
        ["127.0.0.1||"]
    );

    let old = std::fs::File::options().write(true).open(project.write("in/old.csv", "n\n1\n")).unwrap();
    old.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(86_400)).unwrap();
    project.write("in/new.csv", "n\n2\n");
    let job = project.job_file(&format!(
        "{{id: scan, type: FILE_SCANNER, directory: in, modified_after: 1970-01-02, settle: 1ms}}, {{id: read, type: LOCAL_FILE, from: [scan]}},
         {{id: c, type: MASK, from: [read], columns: [n]}}, {WRITE}"
    ));
    project.tutti(&["run", job, "--var", "HASH_TEMPLATE=$COLUMN || '0'", "--var", "HASH_RETURNS=INTEGER"], 0);
    assert_eq!(project.sql("SELECT n + 1 FROM t"), ["21"]);
}
