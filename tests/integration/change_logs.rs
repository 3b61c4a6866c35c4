//! Loads from the logs of PostgreSQL, MariaDB and MySQL. `load_model` runs random histories of them.

use tutti_api::{DeleteJob, ListSlots, Named};
use tutti_sql::Vendor;

use crate::support::{Platform, Project, Source, assert_mentions, copy, lines, servers, wait_until};
use crate::{also_on_mysql_and_pgbouncer, on_every_platform};

const LOGGED: [Vendor; 2] = [Vendor::POSTGRES, Vendor::MySql];

fn follow(target: &str) -> String {
    copy("table: item, changes: log", target)
}

/// What the run has said.
#[track_caller]
fn run(project: &Project, steps: &str) -> String {
    project.tutti(&["run", project.job_file(steps)], 0).err
}

/// Loads `item`, and checks that the log was enough unless a `snapshot` is expected for this reason.
#[track_caller]
fn assert_follows(project: &Project, snapshot: &str) {
    let said = run(project, &follow(""));
    assert!(said.contains("Taking a snapshot") != snapshot.is_empty() && said.contains(snapshot), "{said}");
    let mut plain = lines(&project.preview("{id: src, type: DATABASE_SOURCE, connection: src, table: item}").unwrap());
    plain.sort();
    assert_eq!(project.table("t"), plain);
}

fn slots(source: &Source) -> [usize; 2] {
    ["SELECT 1 FROM pg_replication_slots WHERE database = current_database()", "SELECT 1 FROM pg_publication"]
        .map(|sql| source.sql(sql).len())
}

fn every_kind_of_change_arrives(platform: Platform) {
    for vendor in LOGGED {
        let project = Project::on(platform);
        let source = project.source(vendor);
        source.create("item", "id INTEGER PRIMARY KEY, n DECIMAL(8,2), note TEXT");
        if vendor == Vendor::POSTGRES {
            source.sql("ALTER TABLE item ALTER note SET STORAGE EXTERNAL");
        }
        source.sql(
            "INSERT INTO item VALUES (1, 1, repeat('a', 9000)), (2, 2, 'b'), (3, 3, repeat('c', 9000)), (4, 4, 'd')",
        );
        assert_follows(&project, "The target is new");
        let mut slow = source.session();
        slow.run("BEGIN; INSERT INTO item VALUES (50, 0, 'late')");
        source.sql(
            "UPDATE item SET n = -1 WHERE id = 1; DELETE FROM item WHERE id = 2; UPDATE item SET id = 30 WHERE id = 3",
        );
        source.sql("DELETE FROM item WHERE id = 4; INSERT INTO item VALUES (4, NULL, NULL), (7, 7, ''); DELETE FROM item WHERE id = 7");
        assert_follows(&project, "");
        slow.run("COMMIT");
        assert_follows(&project, "");
        assert_eq!(project.table("t").len(), 4);
        source.sql("ALTER TABLE item ADD added INTEGER DEFAULT 7");
        assert_follows(&project, "columns have changed");
        source.sql("TRUNCATE item");
        assert_follows(&project, "truncate");
        source.sql("INSERT INTO item VALUES (1, 1, 'again', 1)");
        assert_follows(&project, "");
        assert_eq!((project.table("t"), project.leftovers()), (vec!["1|1.00|again|1".into()], vec![]));
    }
}

on_every_platform!(every_kind_of_change_arrives);

fn every_kind_of_change_arrives_on_duckdb() {
    every_kind_of_change_arrives(Platform::DuckDb);
}

#[test]
fn keys_of_every_type_are_found_again() {
    let postgres = [
        ("a text, b date", r#"('{"\,} ''é', '2020-01-01'), ('NULL', 'infinity'), ('', '2020-01-01')"#),
        ("a uuid, b char(4)", "(gen_random_uuid(), 'a'), (gen_random_uuid(), 'b'), (gen_random_uuid(), '')"),
        ("a numeric(9,3), b timestamptz", "(1.5, '2020-01-01 10:00:00.123456+03'), (-2, now()), (0, now())"),
        ("a bytea, b float8", r"('\x00ff', 0.1), ('', 1e300), ('a', -0.3)"),
    ];
    let mysql = [
        ("a int unsigned, b bigint unsigned", "(4294967295, 18446744073709551615), (1, 1), (2147483648, 0)"),
        ("a mediumint unsigned, b mediumint", "(16777215, -8388608), (1, -1), (0, 0)"),
        ("a varchar(20) charset latin1, b char(3) charset utf8mb4", "('é''', '😀'), ('', ''), ('x', 'y ')"),
        ("a binary(4), b decimal(9,3)", "(x'0100', -1.5), (x'00', 0), ('abcd', 100)"),
        (
            "a datetime(3), b timestamp(6)",
            "('2020-01-01 10:00:00.120', '2020-01-01 10:00:00.000001'), ('1000-01-01', '2037-01-01'), (now(), now())",
        ),
        ("a date, b tinyint unsigned", "('2020-02-29', 255), ('2020-02-29', 0), ('9999-12-31', 128)"),
    ];
    for (vendor, cases) in [(Vendor::POSTGRES, &postgres[..]), (Vendor::MySql, &mysql)] {
        let project = Project::local();
        let source = project.source(vendor);
        for (columns, keys) in cases {
            project.sql("DROP TABLE IF EXISTS t");
            source.sql(&format!(
                "DROP TABLE IF EXISTS item; CREATE TABLE item (n int DEFAULT 0, {columns}, PRIMARY KEY (b, a))"
            ));
            assert_follows(&project, "The target is new");
            for change in [&format!("INSERT INTO item (a, b) VALUES {keys}"), "DELETE FROM item"] {
                source.sql(change);
                assert_follows(&project, "");
            }
        }
    }
}

#[test]
fn a_target_that_was_dropped_restored_or_edited_gets_a_snapshot() {
    let project = Project::local();
    let source = project.source(Vendor::POSTGRES);
    source.sql("CREATE TABLE item (id int PRIMARY KEY, n int); INSERT INTO item VALUES (1, 1), (2, 2)");
    assert_follows(&project, "The target is new");
    project.sql("CREATE TABLE backup AS FROM t");
    source.sql("UPDATE item SET n = 20 WHERE id = 2");
    assert_follows(&project, "");
    assert_follows(&project, "");
    for damage in ["CREATE OR REPLACE TABLE t AS FROM backup", "DELETE FROM t WHERE id = 1"] {
        project.sql(damage);
        assert_follows(&project, "not as the last load left it");
    }
    project.sql("DROP TABLE t");
    assert_follows(&project, "The target is new");
}

#[test]
fn deleted_rows_can_be_marked_and_lose_the_mark_when_they_return() {
    let project = Project::local();
    let source = project.source(Vendor::POSTGRES);
    source.sql("CREATE TABLE item (id int PRIMARY KEY); INSERT INTO item VALUES (1), (2), (3)");
    let load = |change: &str| {
        source.sql(change);
        run(&project, &follow("deletes: mark"));
        project.table("t").join(" ")
    };
    assert_eq!(load("SELECT 1"), "1|false 2|false 3|false");
    assert_eq!(load("DELETE FROM item WHERE id = 1"), "1|true 2|false 3|false");
    assert_eq!(load("DELETE FROM item WHERE id = 2"), "1|true 2|true 3|false");
    assert_eq!(load("INSERT INTO item VALUES (1)"), "1|false 2|true 3|false");
    assert_eq!(load("TRUNCATE item"), "1|true 2|true 3|true");
}

#[test]
fn a_transaction_of_more_keys_than_one_query_takes_arrives_whole_in_a_folder() {
    let project = Project::local();
    let source = project.source(Vendor::MySql);
    source.sql("CREATE TABLE item (id int PRIMARY KEY, n int); INSERT INTO item SELECT seq, 0 FROM seq_1_to_20000");
    let steps = follow("").replace("table: t,", "path: out,");
    run(&project, &steps);
    source
        .session()
        .run("BEGIN; UPDATE item SET n = 1; UPDATE item SET n = n + 1; DELETE FROM item WHERE id % 2 = 0; COMMIT");
    assert!(!run(&project, &steps).contains("Taking a snapshot"));
    assert_eq!(project.sql("SELECT count(*), sum(n) FROM 'out/*.parquet'"), ["10000|20000"]);
}

#[test]
fn partitions_that_come_and_go_are_followed() {
    let project = Project::local();
    let source = project.source(Vendor::POSTGRES);
    source.sql("CREATE TABLE item (id int PRIMARY KEY, n int) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF item FOR VALUES FROM (0) TO (10)");
    source.sql("INSERT INTO item VALUES (1, 1), (2, 2); CREATE TABLE high (n int, id int PRIMARY KEY); INSERT INTO high VALUES (0, 11)");
    assert_follows(&project, "The target is new");
    for (change, snapshot) in [
        (
            "ALTER TABLE item ATTACH PARTITION high FOR VALUES FROM (10) TO (20); UPDATE item SET id = 12 WHERE id = 2",
            "",
        ),
        ("DELETE FROM high WHERE id = 11", ""),
        ("TRUNCATE low", "truncated"),
        ("ALTER TABLE item DETACH PARTITION high", "lost a partition"),
    ] {
        source.sql(change);
        assert_follows(&project, snapshot);
    }
}

#[test]
fn a_lost_slot_or_a_table_that_left_its_publication_leads_to_a_snapshot() {
    let project = Project::local();
    let source = project.source(Vendor::POSTGRES);
    source.sql("CREATE TABLE item (id int PRIMARY KEY)");
    assert_follows(&project, "The target is new");
    let slot = project.api.list_slots(ListSlots { job: None }).unwrap().remove(0).name;
    let damages = [
        (format!("SELECT pg_drop_replication_slot('{slot}')"), "was dropped"),
        (format!("DROP PUBLICATION {slot}"), "was dropped"),
        (format!("ALTER PUBLICATION {slot} DROP TABLE item"), "not in the log all the time"),
        (
            format!("INSERT INTO item VALUES (-1); SELECT pg_replication_slot_advance('{slot}', pg_current_wal_lsn())"),
            "no longer reaches back",
        ),
    ];
    for (index, (damage, snapshot)) in damages.iter().enumerate() {
        source.sql(&format!("{damage}; INSERT INTO item VALUES ({index})"));
        assert_follows(&project, snapshot);
    }
    assert_eq!(slots(&source), [1, 1]);
}

#[test]
fn the_source_is_left_unharmed() {
    let project = Project::local();
    let source = project.source(Vendor::POSTGRES);
    source.sql("CREATE TABLE item (id int, n numeric(3,0)); INSERT INTO item VALUES (1, 1), (1, 'NaN')");
    assert_mentions(&project.problems(&follow("")), &["ALTER TABLE item REPLICA IDENTITY FULL"]);
    assert_mentions(&project.run(&follow("")).unwrap_err(), &["REPLICA IDENTITY"]);
    source.sql("UPDATE item SET id = 2; ALTER TABLE item REPLICA IDENTITY FULL");
    assert_mentions(&project.run(&follow("")).unwrap_err(), &["NaN"]);
    source.sql("UPDATE item SET n = 1");
    assert_eq!((project.problems(&follow("")), project.preview(&follow("")).unwrap().rows.len()), (String::new(), 2));
    project.tutti(&["run", project.job_file(&follow("")), "--dry-run"], 0);
    assert_eq!((slots(&source), project.api.list_slots(ListSlots { job: None }).unwrap().len()), ([0, 0], 0));
    assert_follows(&project, "The target is new");
    source.sql("CREATE TABLE other AS SELECT generate_series(1, 1000)");
    let written = source.sql("SELECT pg_current_wal_lsn()").concat();
    assert_follows(&project, "");
    assert_eq!(
        source.sql(&format!(
            "SELECT confirmed_flush_lsn >= '{written}' FROM pg_replication_slots WHERE database = current_database()"
        )),
        ["true"]
    );
    source.sql("INSERT INTO item VALUES (2, 1)");
    assert_follows(&project, "primary keys");
    // The step has another id, so its old slot would stay for ever.
    assert_mentions(
        &run(&project, &follow("").replace("id: dst", "id: renamed")),
        &["is dropped, since its step is gone"],
    );
    assert_eq!(slots(&source), [1, 1]);
}

#[test]
fn a_slot_is_listed_and_goes_with_its_job_if_the_user_says_so() {
    let project = Project::local();
    let source = project.source(Vendor::POSTGRES);
    source.sql("CREATE TABLE item (id int PRIMARY KEY)");
    let job = project.job(&follow(""));
    project.tutti(&["import", project.job_file(&follow(""))], 0);
    project.tutti(&["run", &job.name], 0);
    source.sql("INSERT INTO item SELECT generate_series(1, 1000)");
    let listed = project.json(&["slot", "list"], 0);
    assert!(
        listed[0]["lag_bytes"].as_u64() > Some(50_000)
            && listed[0]["retained_bytes"].as_u64() >= listed[0]["lag_bytes"].as_u64(),
        "{listed}"
    );
    let delete = |drop_slots| project.api.delete_job(DeleteJob { name: job.name.clone(), confirmed: true, drop_slots });
    assert!(delete(None).is_err());
    delete(Some(true)).unwrap();
    assert_eq!(slots(&source), [0, 0]);
    assert!(project.api.drop_slot(Named { name: listed[0]["name"].as_str().unwrap().into() }).is_err());
}

#[test]
fn check_names_each_missing_right_with_the_statement_that_mends_it() {
    for vendor in LOGGED {
        let project = Project::local();
        let source = project.source(vendor);
        source.sql("CREATE TABLE item (id int PRIMARY KEY); INSERT INTO item VALUES (1)");
        source.connect_as_reader(&project);
        let mut mended = 0;
        while let Some((_, cure)) = project.problems(&follow("")).split_once(" Run ") {
            source.sql(cure.lines().next().unwrap().split(". On").next().unwrap().trim_end_matches('.'));
            mended += 1;
            assert!(mended < 5, "{cure}");
        }
        assert!(mended >= 2);
        assert_follows(&project, "The target is new");
    }
}

#[test]
fn a_schema_loader_has_one_slot_and_takes_up_new_tables() {
    for vendor in LOGGED {
        let project = Project::local();
        let source = project.source(vendor);
        let loader = "{id: all, type: SCHEMA_LOADER, connection: src, changes: log}";
        source.sql("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY); INSERT INTO a VALUES (1), (2); INSERT INTO b VALUES (1)");
        run(&project, loader);
        source.sql("DELETE FROM a WHERE id = 1; INSERT INTO b VALUES (2); CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (5)");
        assert_eq!(run(&project, loader).matches("Taking a snapshot").count(), 1);
        source.sql("UPDATE later SET id = 6; DROP TABLE b");
        assert_eq!(run(&project, loader).matches("Taking a snapshot").count(), 0);
        assert_eq!(["a", "b", "later"].map(|table| project.table(table).join(" ")), ["2", "1 2", "6"]);
        if vendor == Vendor::POSTGRES {
            source.sql("CREATE TABLE keyless (id int); INSERT INTO keyless VALUES (1); INSERT INTO a VALUES (3)");
            assert_mentions(&project.run(loader).unwrap_err(), &["1 of 3 tables failed", "REPLICA IDENTITY"]);
            source.sql("UPDATE keyless SET id = 2");
            assert_eq!((project.table("a").len(), slots(&source)), (2, [1, 1]));
        }
    }
}

#[test]
fn a_delta_loop_follows_without_end() {
    let project = Project::on(Platform::Postgres);
    let source = project.source(Vendor::POSTGRES);
    source.sql("CREATE TABLE item (id int PRIMARY KEY); INSERT INTO item VALUES (1)");
    let steps = "{id: follow, type: DELTA_LOOP, connection: src, source: item, target: t, changes: log, delay: 50ms}";
    let mut run = project.start(&["run", project.job_file(steps)]);
    let has = |id: &str| project.preview("{id: t, type: TABLE, table: t}").is_ok_and(|rows| lines(&rows) == [id]);
    wait_until("the snapshot", || has("1"));
    source.sql("UPDATE item SET id = 2");
    wait_until("the change", || has("2"));
    run.kill().and_then(|()| run.wait()).unwrap();
}

#[test]
fn what_the_binary_log_leaves_out_is_still_noticed() {
    let project = Project::local();
    let source = project.source(Vendor::MySql);
    source.sql("CREATE TABLE parent (id int PRIMARY KEY, n int); INSERT INTO parent VALUES (1, 0), (2, 0), (3, 0)");
    source.sql("CREATE TABLE item (id varchar(5) PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE)");
    source.sql("INSERT INTO item VALUES ('a', 1), ('b', 2), ('c', 3)");
    assert_follows(&project, "The target is new");
    let mut session = source.session();
    for (change, snapshot) in [
        ("UPDATE parent SET n = 1; UPDATE item SET id = 'A' WHERE id = 'a'", ""),
        ("DELETE FROM parent WHERE id = 2", "foreign key"),
        ("UPDATE parent SET id = 4 WHERE id = 3", "foreign key"),
        ("SET binlog_row_image = MINIMAL; UPDATE item SET parent = 1; UPDATE item SET id = 'd' WHERE id = 'c'", ""),
    ] {
        session.run(change);
        assert_follows(&project, snapshot);
    }
}

#[test]
fn a_purged_or_reset_binary_log_leads_to_a_snapshot() {
    // Its own server, since other tests read the log too.
    let (server, project) = (servers::start_on("mariadb", &[]), Project::local());
    let url = |database: &str| {
        format!("mysql://root@127.0.0.1:{}/{database}?sslrootcert={}", server.port, server.authority.display())
    };
    project.connect("src", &url(""));
    let sql = |statements: &str| statements.split("; ").for_each(|sql| drop(project.query("src", sql).unwrap()));
    sql("CREATE DATABASE shop; CREATE TABLE shop.item (id int PRIMARY KEY)");
    project.connect("src", &url("shop"));
    assert_follows(&project, "The target is new");
    let changes = [
        ("FLUSH BINARY LOGS; FLUSH BINARY LOGS", ""),
        (
            "DO sleep(1.1); RESET MASTER; FLUSH BINARY LOGS; FLUSH BINARY LOGS; FLUSH BINARY LOGS",
            "no longer has the binary log",
        ),
        ("RESET MASTER TO 90", "no longer has the binary log"),
        ("SET STATEMENT binlog_format = STATEMENT FOR UPDATE item SET id = -id", "a statement"),
    ];
    for (index, (change, snapshot)) in changes.into_iter().enumerate() {
        sql(&format!("INSERT INTO item VALUES ({index}); {change}"));
        assert_follows(&project, snapshot);
    }
}

also_on_mysql_and_pgbouncer!(
    every_kind_of_change_arrives_on_duckdb,
    keys_of_every_type_are_found_again,
    check_names_each_missing_right_with_the_statement_that_mends_it,
    what_the_binary_log_leaves_out_is_still_noticed
);
