//! What is Spark's own: its folders, its way of publishing, and its sessions.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::SeqCst};

use tutti_sql::dialect::spark::traits;
use tutti_sql::{Change, KeyedRows, Relation, Removal, Renderer, Table, TableColumn, TableKind, Vendor};

use crate::support::proxy::{self, Verdict};
use crate::support::{Output, Platform, Project, assert_mentions, copy, lines, wait_until};

fn folder_rows(project: &Project, settings: &str) -> Vec<String> {
    let mut rows =
        lines(&project.preview(&format!("{{id: d, type: DATAFRAME, connection: server, {settings}}}")).unwrap());
    rows.sort();
    rows
}

#[test]
fn the_clusters_folders_are_written_and_read_in_every_format() {
    let (project, lake) = (Project::on(Platform::Spark), tempfile::tempdir().unwrap());
    let write = |rows: &str, settings: &str| {
        let source = project.given("src", "k int, v varchar", rows);
        project
            .run(&format!("{source}, {{id: d, type: DATAFRAME, from: [src], connection: server, {settings}}}"))
            .unwrap()
    };
    for format in ["orc", "csv", "json"] {
        let path = format!("path: '{}/{format} [1]'", lake.path().display());
        write("(1, 'a,\"b\"\nc'), (2, NULL)", &format!("{path}, format: {format}"));
        assert_eq!(folder_rows(&project, &path), ["1|a,\"b\"\nc", "2|NULL"], "{format}");
    }
    let path = format!("path: '{}/versions', keys: [k]", lake.path().display());
    write("(9, 'gone')", &path);
    write("(1, 'a'), (2, 'b')", &format!("{path}, write: truncate"));
    assert_eq!(write("(1, 'a'), (2, 'c')", &format!("{path}, write: upsert_append")).last().unwrap().rows, Some(1));
    assert_eq!(folder_rows(&project, &path), ["1|a", "2|b", "2|c"]);
    assert_eq!(folder_rows(&project, &format!("{path}, output: latest")), ["1|a", "2|c"]);
    assert_eq!(folder_rows(&project, &format!("{path}, output: delta")), ["2|c"]);
    // Spark's own reader sees the same rows.
    assert_eq!(project.sql(&format!("SELECT count(*) FROM parquet.`{}/versions`", lake.path().display())), ["3"]);

    std::fs::write(lake.path().join("notes.txt"), "one\ntwo\n").unwrap();
    let by_url = format!("{{id: d, type: DATAFRAME, path: 'file:{}/notes.txt'}}", lake.path().display());
    assert_eq!(lines(&project.preview(&by_url).unwrap()), ["one", "two"]);
    assert_mentions(
        &project.tutti(&["browse", "server", lake.path().to_str().unwrap()], 0).out,
        &["versions", "notes.txt"],
    );
    assert_mentions(
        &project.preview("{id: d, type: DATAFRAME, connection: server, path: lake}").unwrap_err(),
        &["step d", "whole path"],
    );
    assert_eq!(project.leftovers(), [""; 0]);
}

#[test]
fn loads_reach_its_tables_and_its_folders() {
    let (project, lake) = (Project::on(Platform::Spark), tempfile::tempdir().unwrap());
    let (source, lake) = (project.source(Vendor::Sqlite), lake.path().display().to_string());
    source.sql(
        "CREATE TABLE a (k INTEGER PRIMARY KEY, v TEXT, n INTEGER); INSERT INTO a VALUES (1, 'x', 1), (2, 'y', 2)",
    );
    let steps = format!(
        "{}, {{id: files, type: DATABASE_TARGET, from: [src], connection: server, path: '{lake}/one', keys: [k]}},
        {{id: group, type: SCHEMA_LOADER, connection: src, target_connection: server, path: '{lake}/all'}},
        {{id: out, type: EXPORT, from: [dst], path: out, format: csv, keys: [k]}}",
        copy("table: a, delta_column: n", "keys: [k]")
    );
    project.run(&steps).unwrap();
    source.sql("UPDATE a SET v = 'z', n = 3 WHERE k = 1; INSERT INTO a VALUES (3, NULL, 3)");
    project.run(&steps).unwrap();
    for rows in [
        project.table("t"),
        folder_rows(&project, &format!("path: '{lake}/one'")),
        folder_rows(&project, &format!("path: '{lake}/all/a'")),
    ] {
        assert_eq!(rows, ["1|z|3", "2|y|2", "3|NULL|3"]);
    }
    assert_eq!(std::fs::read_to_string(project.path("out/job.out.csv")).unwrap(), "k,v,n\n1,z,3\n2,y,2\n3,,3\n");
    assert_eq!(project.leftovers(), [""; 0]);
}

/// Kills a run at each statement that changes something, before and after the server gets it, and resumes it.
#[test]
fn a_write_survives_a_kill_at_any_change() {
    let project = Project::on(Platform::Spark);
    let (countdown, victim) = (Arc::new(AtomicI64::new(-1)), Arc::new(AtomicU32::new(0)));
    let (left, process) = (countdown.clone(), victim.clone());
    let proxy = proxy::start(project.port(), move |piece| {
        let text = String::from_utf8_lossy(piece);
        let verdict = match (text.contains("SET LOCATION") || text.contains("`.`appended` ("))
            .then(|| left.fetch_sub(2, SeqCst))
        {
            Some(0) => Verdict::Drop,
            Some(1) => Verdict::Deafen,
            _ => return Verdict::Pass,
        };
        Command::new("kill").args(["-9", &process.load(SeqCst).to_string()]).status().unwrap();
        verdict
    });
    project.connect("server", &project.url(proxy.port, &project.database));
    // An upsert that changes no row only appends.
    let changes_a_row = " UNION ALL SELECT 99, $moment";
    for (table, how, more, moments) in
        [("merged", "upsert: true, keys: [k]", changes_a_row, 6), ("appended", "truncate: false", "", 2)]
    {
        project.sql(&format!("CREATE TABLE {table} USING parquet AS SELECT 99 AS k, -1 AS v"));
        for moment in 0..moments {
            let more = more.replace("$moment", &moment.to_string());
            let job = project.job_file(&format!("{{id: q, type: SQL_QUERY, sql: 'SELECT {moment} AS k, 0 AS v{more}'}}, {{id: w, type: TABLE, from: [q], table: {table}, {how}}}"));
            countdown.store(moment, SeqCst);
            let child = project.start(&["run", job]);
            victim.store(child.id(), SeqCst);
            assert_eq!(Output::from(child.wait_with_output().unwrap()).code, -1, "{table} at {moment}");
            countdown.store(-1, SeqCst);
            assert!([moment + 1, moment + 2].contains(&(project.table(table).len() as i64)), "{table} at {moment}");
            project.tutti(&["run", job, "--resume"], 0);
            let last = format!("99|{}", if more.is_empty() { -1 } else { moment });
            assert_eq!(project.table(table), (0..=moment).map(|k| format!("{k}|0")).chain([last]).collect::<Vec<_>>());
        }
    }
    assert_eq!(project.leftovers(), [""; 0]);
}

#[test]
fn a_long_query_is_attached_to_again_and_a_cancel_stops_one() {
    let project = Project::on(Platform::Spark);
    // The test server ends every stream after two seconds.
    assert_eq!(
        project
            .sql("SELECT id, try_reflect('java.lang.Thread', 'sleep', 3000L + id) IS NOT NULL OR true FROM range(1)"),
        ["0|true"]
    );
    project.sql("CREATE TABLE t USING parquet AS SELECT 'old' AS v");
    let sql = "SELECT try_reflect('java.lang.Thread', 'sleep', 20L + id % 2) FROM range(0, 100000, 1, 1)";
    let steps = format!("{{id: w, type: SQL_SCRIPT, sql: \"INSERT INTO t {sql}\"}}");
    let child = project.start(&["run", project.job_file(&steps)]);
    let folder =
        crate::support::servers::SPARK.folder.join(format!("spark-warehouse/{}.db/t/_temporary", project.database));
    // Spark makes the folder before it starts the task, which makes it again if a cancel has come in between.
    let has_attempt = || std::fs::read_dir(folder.join("0/_temporary")).is_ok_and(|mut found| found.next().is_some());
    wait_until("the statement's task to start", has_attempt);
    Command::new("kill").arg(child.id().to_string()).status().unwrap();
    assert_ne!(Output::from(child.wait_with_output().unwrap()).code, 0);
    wait_until("Spark to give the write up", || !folder.exists());
    assert_eq!(project.table("t"), ["old"]);
}

#[test]
fn errors_are_causes_and_tables_that_could_tear_are_refused() {
    let project = Project::on(Platform::Spark);
    for (sql, cause) in
        [("SELECT 1 / id FROM range(2)", "DIVIDE_BY_ZERO"), ("SELECT nothing", "`nothing`"), ("SELEC", "Syntax error")]
    {
        let message = project.query("server", sql).unwrap_err();
        assert!(message.contains(cause) && !message.contains("\tat ") && !message.contains("Exception"), "{message}");
    }
    project.sql("CREATE TABLE parted USING parquet PARTITIONED BY (k) AS SELECT 'old' AS v, 1 AS k");
    let steps = "{id: q, type: SQL_QUERY, sql: \"SELECT 'new' AS v, 2 AS k\"}, {id: w, type: TABLE, from: [q], table: parted, truncate: true}";
    assert_mentions(&project.run(steps).unwrap_err(), &["step w", "allow_non_atomic"]);
    project.run(&steps.replace("true", "false")).unwrap();
    assert_eq!(project.table("parted"), ["new|2", "old|1"]);
    project.connect("server", &(project.url(project.port(), &project.database) + ";allow_non_atomic=true"));
    project.run(steps).unwrap();
    assert_eq!(project.table("parted"), ["new|2"]);
}

/// No format with `MERGE` can be installed here, so Spark only reads the statement, and refuses it for Parquet.
#[test]
fn a_format_with_merge_gets_one_statement() {
    let project = Project::on(Platform::Spark);
    ["t", "changes"]
        .iter()
        .for_each(|name| drop(project.sql(&format!("CREATE TABLE {name} (k INT, v INT) USING parquet"))));
    let table = |name: &str| Table {
        columns: ["k", "v"].map(|name| TableColumn::new(name, tutti_api::model::DataType::Integer)).into(),
        traits: vec![traits::MERGES.into()],
        ..Table::new(name.parse().unwrap(), TableKind::Table)
    };
    let rows: Relation = table("changes").relation();
    let keyed = KeyedRows { rows: rows.clone(), keys: vec!["k".into()], has_null_keys: true };
    let change =
        Change { remove: Removal::Matching(keyed.clone()), update: Some(keyed), ..Change::append(&table("t"), rows) };
    let dialect = Platform::Spark.dialect();
    let atomic =
        dialect.publish(&change, &Renderer::new(dialect, &|_| None), &"aside".parse().unwrap()).unwrap().atomic;
    assert_eq!(atomic.len(), 1);
    assert_mentions(&project.query("server", &atomic[0].sql).unwrap_err(), &["MERGE INTO TABLE"]);
}

#[test]
fn rows_that_others_insert_during_an_upsert_stay() {
    let project = Project::on(Platform::Spark);
    project.connect("direct", &project.url(project.port(), &project.database));
    let sql = |sql: &str| lines(&project.query("direct", sql).unwrap());
    sql("CREATE TABLE t USING parquet AS SELECT 1 AS k, 0 AS v");
    let job = format!(
        "{}, {{id: w, type: TABLE, from: [g], table: t, upsert: true, keys: [k]}}",
        project.given("g", "k int, v int", "(1, 5)")
    );
    // The other program's row comes while the upsert is held at a statement.
    for (statement, key, succeeds) in [("is_updated", 2, false), ("SET TBLPROPERTIES", 3, true)] {
        let stage = Arc::new(AtomicU32::new(0));
        let seen = stage.clone();
        let proxy = proxy::start(project.port(), move |sent| {
            if String::from_utf8_lossy(sent).contains(statement) && seen.compare_exchange(0, 1, SeqCst, SeqCst).is_ok()
            {
                wait_until("the other insert", || seen.load(SeqCst) == 2);
            }
            Verdict::Pass
        });
        project.connect("server", &project.url(proxy.port, &project.database));
        let run = project.start(&["run", project.job_file(&job)]);
        wait_until(statement, || stage.load(SeqCst) == 1);
        sql(&format!("INSERT INTO t VALUES ({key}, 0)"));
        stage.store(2, SeqCst);
        let said = Output::from(run.wait_with_output().unwrap());
        assert!(
            said.code == i32::from(!succeeds) && (succeeds || said.err.contains("Another program")),
            "{}",
            said.err
        );
    }
    assert_eq!(sql("SELECT * FROM t ORDER BY k"), ["1|5", "2|0", "3|0"]);
}

#[test]
fn a_databricks_url_sends_its_cluster_as_a_header() {
    let (project, sent) = (Project::on(Platform::Spark), Arc::new(std::sync::Mutex::new(Vec::new())));
    let seen = sent.clone();
    let proxy =
        proxy::start(project.port(), move |piece| (seen.lock().unwrap().extend_from_slice(piece), Verdict::Pass).1);
    let url = format!("sc://127.0.0.1:{}/;user_agent=mine;x-databricks-cluster-id=0000000000000000", proxy.port);
    project.connect("server", &url);
    assert_eq!(project.sql("SELECT 1"), ["1"]);
    // In HTTP/2's Huffman code the digit 0 is five zero bits, so the value is ten zero bytes after its length.
    let value = [&[0x8a][..], &[0; 10]].concat();
    assert!(sent.lock().unwrap().windows(value.len()).any(|bytes| bytes == value));
}
