//! ClickHouse as companies run it: with replicas, users who may do little, and older releases.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tutti_api::VerifyConnection;

use crate::support::proxy::{self, Verdict};
use crate::support::scripted::{Answer, Scripted};
use crate::support::servers::{CLICKHOUSE, CLICKHOUSE_CLOUD};
use crate::support::{Platform, Project, assert_mentions, lines, signal, wait_until};

/// `direct` stays the real server's own user.
fn signed_in(user: &str, port: u16) -> Project {
    let project = Project::on(Platform::ClickHouse);
    project.connect("direct", &project.url(CLICKHOUSE.port, &project.database));
    project.connect("server", &format!("clickhouse://{user}@127.0.0.1:{port}/{}?read_timeout=200ms", project.database));
    project
}

fn direct(project: &Project, sql: &str) -> Vec<String> {
    lines(&project.query("direct", sql).unwrap())
}

fn write(project: &Project, rows: &str, settings: &str) -> String {
    format!("{}, {{id: w, type: TABLE, from: [g], table: t, {settings}}}", project.given("g", "id int, v int", rows))
}

fn check_every_write(project: &Project, engine: &str) {
    direct(project, &format!("CREATE OR REPLACE TABLE t (id Int32, v Int32) ENGINE = {engine} ORDER BY id"));
    for (rows, settings, expected) in [
        ("(1, 1), (2, 1)", "", "1|1 2|1"),
        ("(2, 2), (3, 2)", "upsert: true, keys: [id]", "1|1 2|2 3|2"),
        ("(4, 3), (5, 3)", "truncate: true", "4|3 5|3"),
        ("(6, 4), (7, 4)", "", "4|3 5|3 6|4 7|4"),
    ] {
        project.run(&write(project, rows, settings)).unwrap();
        assert_eq!(project.table("t").join(" "), expected, "{engine}");
    }
}

fn check_a_long_statement_lasts_and_stops(project: &Project) {
    let slow = |seconds: u32| {
        let sql = format!("SELECT sum(sleepEachRow(0.1)) FROM numbers({seconds}0) SETTINGS max_block_size = 1");
        format!("{{id: s, type: SQL_SCRIPT, sql: '{sql}'}}")
    };
    project.run(&slow(3)).unwrap();
    let running =
        "SELECT 1 FROM system.processes WHERE current_database = currentDatabase() AND query LIKE 'SELECT sum(sleep%'";
    let child = project.start(&["run", project.job_file(&slow(600))]);
    wait_until("the statement", || !direct(project, running).is_empty());
    signal(child, "INT");
    wait_until("its end", || direct(project, running).is_empty());
}

#[test]
fn writes_are_whole_on_whichever_replica_answers() {
    let project = signed_in("cloud", CLICKHOUSE_CLOUD.port);
    ["MergeTree", "MergeTree PARTITION BY id % 2"].iter().for_each(|engine| check_every_write(&project, engine));
    check_a_long_statement_lasts_and_stops(&project);
    assert_eq!(project.leftovers(), [""; 0]);
    let request = VerifyConnection { name: "server".into(), only: Some("upsert".into()), token: String::new() };
    let report = project.api.verify_connection(request).unwrap();
    assert!(report.passed > 0 && report.findings.is_empty(), "{:?}", report.findings);
}

#[test]
fn a_replicated_table_is_read_and_refused_as_a_target() {
    let project = signed_in("default", CLICKHOUSE_CLOUD.port);
    direct(&project, "CREATE TABLE t ENGINE = MergeTree ORDER BY id AS SELECT toInt32(1) AS id, id AS v");
    for settings in ["", "truncate: true", "upsert: true, keys: [id]"] {
        assert_mentions(
            &project.run(&write(&project, "(2, 2)", settings)).unwrap_err(),
            &["replicated", "Nothing was written"],
        );
    }
    assert_eq!((project.table("t"), project.leftovers()), (vec!["1|1".into()], vec![]));
}

#[test]
fn a_user_needs_no_grant_on_processes_and_no_higher_limit_on_drops() {
    let project = signed_in("careful", CLICKHOUSE.port);
    assert_mentions(
        &project.query("server", "SELECT 1 FROM system.processes").unwrap_err(),
        &["Not enough privileges"],
    );
    ["MergeTree", "MergeTree PARTITION BY id % 2"].iter().for_each(|engine| check_every_write(&project, engine));
    check_a_long_statement_lasts_and_stops(&project);
    assert_mentions(&project.query("server", "DROP TABLE t").unwrap_err(), &["max_[table/partition]_size_to_drop"]);
    project.run(&write(&project, "(8, 5)", "")).unwrap();
    assert_eq!(project.leftovers(), [""; 0]);
}

#[test]
fn a_work_table_that_cannot_be_dropped_blocks_no_run() {
    let project = signed_in("strict", CLICKHOUSE.port);
    check_every_write(&project, "MergeTree");
    let job = project.job_file(&write(&project, "(1, 1)", "truncate: true"));
    assert_mentions(&project.tutti(&["run", job], 0).err, &["Work tables remain"]);
    project.connect("server", &project.url(CLICKHOUSE.port, &project.database));
    project.tutti(&["run", job], 0);
    assert_eq!((project.table("t"), project.leftovers()), (vec!["1|1".into()], vec![]));
}

#[test]
fn a_read_only_user_serves_as_a_source() {
    let project = signed_in("reading", CLICKHOUSE.port);
    let columns = "id Int32, d Decimal(9, 2), z DateTime64(3, 'Asia/Tokyo'), s String, b String COMMENT 'BINARY'";
    direct(&project, &format!("CREATE TABLE src ({columns}) ENGINE = MergeTree ORDER BY id"));
    let load = "{id: s, type: DATABASE_SOURCE, connection: server, table: src, delta_column: z}, \
                {id: w, type: DATABASE_TARGET, from: [s], table: t}";
    for id in [1, 2] {
        direct(
            &project,
            &format!("INSERT INTO src VALUES ({id}, 1.5, '2031-01-0{id} 09:00:00.5', 'é', unhex('00ff'))"),
        );
        project.tutti(&["run", project.job_file(load), "--on", "local"], 0);
    }
    assert_eq!(
        lines(&project.query("local", "SELECT id, d, z, s, b FROM t ORDER BY id").unwrap()),
        ["1|1.50|2031-01-01T00:00:00.500000Z|é|00ff", "2|1.50|2031-01-02T00:00:00.500000Z|é|00ff"]
    );
    assert_mentions(
        &project.preview("{id: t, type: TABLE, table: src}").unwrap_err(),
        &["join_use_nulls", "readonly = 2"],
    );
}

#[test]
fn an_old_service_gets_time_to_wake_and_only_the_settings_that_it_has() {
    let greeting = "currentDatabase()\ta\tb\tc\nString\tUInt16\tString\tString\ndefault\t2299\t[]\t\
                    [[\"join_use_nulls\",\"0\",\"0\"],[\"send_progress_in_http_headers\",\"0\",\"0\"]]\n";
    let server = Scripted::start(move |_, earlier| match earlier {
        0 | 1 => Answer::With(503, Vec::new()),
        2 => Answer::With(200, greeting.into()),
        _ => Answer::With(200, b"n\nUInt8\n1\n".into()),
    });
    let project = Project::local();
    project.connect("far", &format!("clickhouse://127.0.0.1:{}", server.port));
    assert_eq!(lines(&project.query("far", "SELECT 1 AS n").unwrap()), ["1"]);
    let sent = &server.seen("/")[3];
    let settings = ["join_use_nulls", "send_progress_in_http_headers", "cast_string_to_date_time_mode"];
    assert_eq!(settings.map(|name| sent.parameter(name)), [Some("1"), Some("1"), None]);
}

#[test]
fn hundreds_of_progress_headers_are_taken() {
    let (project, requests) = (Project::on(Platform::ClickHouse), std::sync::Arc::new(AtomicUsize::new(0)));
    let counted = requests.clone();
    let proxy = proxy::start(CLICKHOUSE.port, move |sent| {
        counted.fetch_add(String::from_utf8_lossy(sent).matches("send_progress_in_http_headers=1").count(), SeqCst);
        Verdict::Pass
    });
    project.connect("server", &project.url(proxy.port, &project.database));
    let often = "max_block_size = 1, http_headers_progress_interval_ms = 1, interactive_delay = 1";
    assert_eq!(project.sql(&format!("SELECT sum(sleepEachRow(0.002)) FROM numbers(400) SETTINGS {often}")), ["0"]);
    assert!(requests.load(SeqCst) > 0);
}
