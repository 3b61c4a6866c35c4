//! Writing ClickHouse tables that other programs insert into, or that feed materialized views.

use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};

use crate::support::proxy::{self, Verdict};
use crate::support::{Platform, Project, assert_mentions, wait_until};

const PLAIN: &str = "MergeTree ORDER BY id";
const PARTITIONED: &str = "MergeTree PARTITION BY id % 3 ORDER BY id";

fn write(project: &Project, rows: &str, settings: &str) -> String {
    format!("{}, {{id: w, type: TABLE, from: [g], table: t, {settings}}}", project.given("g", "id int, v int", rows))
}

#[test]
fn no_acknowledged_insert_vanishes_in_an_upsert() {
    for engine in [PLAIN, PARTITIONED, "Log"] {
        let project = Project::on(Platform::ClickHouse);
        project.sql(&format!("CREATE TABLE t (id Int32, v Int32) ENGINE = {engine}"));
        project.sql("INSERT INTO t SELECT number, 0 FROM numbers(1000)");
        let is_over = &AtomicBool::new(false);
        let acknowledged = std::thread::scope(|scope| {
            // Rows that are all alike, so that only their number tells.
            let insert = || project.query("server", "INSERT INTO t VALUES (5000, 7), (5001, 7)").is_ok();
            let inserts = std::iter::from_fn(move || (!is_over.load(SeqCst)).then(insert));
            let writer = scope.spawn(|| inserts.filter(|is_in| *is_in).count());
            let runs = Vec::from_iter(
                (1..5).map(|v| project.run(&write(&project, &format!("(1, {v})"), "upsert: true, keys: [id]"))),
            );
            is_over.store(true, SeqCst);
            runs.into_iter().for_each(|run| drop(run.unwrap()));
            writer.join().unwrap()
        });
        let found = project.sql("SELECT countIf(id < 5000), sumIf(v, id < 5000), countIf(id >= 5000) FROM t");
        assert_eq!((found, project.leftovers()), (vec![format!("1000|4|{}", acknowledged * 2)], vec![]), "{engine}");
    }
}

/// Before each of an upsert's requests in turn, another program inserts a row and the upsert is killed.
#[test]
fn nor_when_the_upsert_is_killed_at_any_point() {
    let project = Project::on(Platform::ClickHouse);
    project.connect("direct", &project.url(project.port(), &project.database));
    let sql = |sql: &str| crate::support::lines(&project.query("direct", sql).unwrap());
    sql(&format!("CREATE TABLE t (id Int32, v Int32) ENGINE = {PARTITIONED}"));
    sql("INSERT INTO t VALUES (1, 0), (2, 0)");
    let (left, is_at_switch) = (Arc::new(AtomicI64::new(i64::MAX)), Arc::new(AtomicBool::new(false)));
    let (counted, waits) = (left.clone(), is_at_switch.clone());
    let proxy = proxy::start(project.port(), move |sent| {
        let text = String::from_utf8_lossy(sent);
        if text.contains("EXCHANGE TABLES") && counted.load(SeqCst) > 1_000 {
            waits.store(true, SeqCst);
            wait_until("the other insert", || !waits.load(SeqCst));
        }
        let is_change = ["EXCHANGE", "ALTER", "TACH TABLE", "CREATE", "INSERT", "RENAME", "DROP"]
            .iter()
            .any(|word| text.contains(word));
        if counted.fetch_sub(is_change.into(), SeqCst) <= is_change.into() { Verdict::Swallow } else { Verdict::Pass }
    });
    project.connect("server", &project.url(proxy.port, &project.database));
    for point in 1.. {
        let job = project.job_file(&write(&project, &format!("(1, {point})"), "upsert: true, keys: [id]"));
        let mut run = project.start(&["run", job]);
        wait_until("the switch", || is_at_switch.load(SeqCst));
        sql("INSERT INTO t VALUES (100, 1), (101, 1)");
        left.store(point, SeqCst);
        is_at_switch.store(false, SeqCst);
        wait_until("the point", || left.load(SeqCst) <= 0 || run.try_wait().unwrap().is_some());
        let has_ended = left.load(SeqCst) > 0;
        run.kill().and_then(|()| run.wait()).unwrap();
        left.store(1_000, SeqCst);
        project.tutti(&["run", job], 0);
        assert_eq!(sql("SELECT sumIf(v, id < 100), countIf(id >= 100) FROM t"), [format!("{point}|{}", point * 2)]);
        assert_eq!(project.leftovers(), [""; 0], "at {point}");
        left.store(i64::MAX, SeqCst);
        if has_ended {
            return assert!(point > 8);
        }
    }
}

#[test]
fn appends_feed_views_and_other_writes_name_them() {
    for engine in [PLAIN, PARTITIONED] {
        let project = Project::on(Platform::ClickHouse);
        project.sql(&format!("CREATE TABLE t (id Int32, v Int32) ENGINE = {engine}"));
        project.sql(
            "CREATE MATERIALIZED VIEW totals ENGINE = SummingMergeTree ORDER BY tuple() AS SELECT sum(v) AS v FROM t",
        );
        let sums = || project.sql("SELECT (SELECT sum(v) FROM t), (SELECT sum(v) FROM totals)");
        for (rows, settings) in
            [("(1, 1), (2, 2)", "truncate: true"), ("(3, 3)", ""), ("(1, 1), (4, 4)", "upsert: true, keys: [id]")]
        {
            project.run(&write(&project, rows, settings)).unwrap();
        }
        assert_eq!(sums(), ["10|10"]);
        for settings in ["truncate: true", "upsert: true, keys: [id]", "replace_by: [id]"] {
            assert_mentions(
                &project.run(&write(&project, "(1, 50)", settings)).unwrap_err(),
                &["totals", "Nothing was written"],
            );
        }
        assert_eq!((sums(), project.leftovers()), (vec!["10|10".into()], vec![]));
    }
}

#[test]
fn an_upsert_writes_only_the_partitions_that_it_touches() {
    let project = Project::on(Platform::ClickHouse);
    project.sql("CREATE TABLE t (id Int32, v Int32, written UUID DEFAULT generateUUIDv4()) ENGINE = MergeTree PARTITION BY v ORDER BY id");
    project.sql("INSERT INTO t (id, v) SELECT number, number % 4 FROM numbers(40)");
    // A part that is linked keeps its files.
    let files = || {
        let parts = project.sql("SELECT path FROM system.parts WHERE active AND database = currentDatabase() AND table = 't' ORDER BY partition");
        let folder = &crate::support::servers::CLICKHOUSE.folder;
        Vec::from_iter(parts.iter().map(|part| folder.join(part).join("checksums.txt").metadata().unwrap().ino()))
    };
    let before = files();
    project.run(&write(&project, "(1, 2)", "upsert: true, keys: [id]")).unwrap();
    let after = files();
    assert_eq!(Vec::from_iter(before.iter().map(|file| after.contains(file))), [true, false, true, true]);
    assert_eq!(project.sql("SELECT count() FROM t GROUP BY v ORDER BY v"), ["10", "9", "11", "10"]);
}
