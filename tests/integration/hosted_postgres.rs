//! PostgreSQL as hosts offer it: behind PgBouncer, with a time limit, and as a replica.

use tutti_sql::Vendor;

use crate::support::servers::{self, POSTGRES, USES_OTHERS};
use crate::support::{Platform, Project, assert_mentions, copy, lines, signal, wait_until};

/// `server` is pooled, and `direct` is not.
fn pooled() -> Project {
    USES_OTHERS.set(true);
    let project = Project::on(Platform::Postgres);
    project.connect("direct", &project.url(POSTGRES.port, &project.database));
    project
}

fn direct(project: &Project, sql: &str) -> Vec<String> {
    lines(&project.query("direct", sql).unwrap())
}

const LOCKS: &str = "SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database \
                     WHERE locktype = 'advisory' AND datname = current_database()";

fn upsert(project: &Project, rows: &str) -> String {
    let write = "{id: w, type: TABLE, from: [g], table: t, construct: create, upsert: true, keys: [k]}";
    format!("{}, {write}", project.given("g", "k int, v int", rows))
}

#[test]
fn nothing_stays_on_the_pools_connections() {
    let project = pooled();
    let session = "SELECT current_setting('TimeZone'), current_setting('search_path'), pg_sleep(0.1)";
    let others = || {
        let mut psql = std::process::Command::new("psql");
        psql.args(["-XAtc", session, &project.url(project.port(), &project.database)]).output().unwrap().stdout
    };
    let all = || std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(others)).map(|other| other.join().unwrap()));
    let before = all();
    project.run(&upsert(&project, "(1, 1), (2, 1)")).unwrap();
    project.run(&upsert(&project, "(2, 2), (3, 2)")).unwrap();
    project.run(&upsert(&project, "(4, 3), (4, 4)")).unwrap_err();
    let script = "SET search_path = pg_temp, public; CREATE TEMP TABLE aside AS SELECT 9 AS k; \
                  BEGIN; INSERT INTO public.t SELECT 8, 8; ROLLBACK; INSERT INTO t SELECT k, k FROM aside; VACUUM t";
    project.run(&format!("{{id: s, type: SQL_SCRIPT, sql: '{script}'}}")).unwrap();
    assert_eq!(project.table("t"), ["1|1", "2|2", "3|2", "9|9"]);
    let temporary = direct(&project, "SELECT relname FROM pg_class WHERE relpersistence = 't'");
    assert_eq!((direct(&project, LOCKS), temporary, all()), (vec!["0".into()], vec![], before));
}

#[test]
fn a_run_that_is_stopped_or_killed_blocks_no_later_one() {
    let project = pooled();
    project.run(&upsert(&project, "(1, 1)")).unwrap();
    direct(
        &project,
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(300); RETURN NEW; END'",
    );
    direct(&project, "CREATE TRIGGER slow BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.v = 0) EXECUTE FUNCTION slow()");
    let sleeping =
        "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
    for (how, connection) in [("INT", "server"), ("KILL", "server"), ("KILL", "direct")] {
        let child = project.start(&["run", project.job_file(&upsert(&project, "(2, 0)"))]);
        wait_until("the write", || direct(&project, sleeping) == ["1"]);
        assert_eq!(direct(&project, LOCKS), ["1"]);
        signal(child, how);
        project.tutti(&["run", project.job_file(&upsert(&project, "(1, 2)")), "--on", connection], 0);
        assert_eq!((project.table("t"), direct(&project, LOCKS)), (vec!["1|2".into()], vec!["0".into()]));
    }
}

#[test]
fn a_servers_time_limit_ends_no_read_and_neons_url_is_taken() {
    let project = Project::local();
    let source = project.source(Vendor::POSTGRES);
    source.sql(&format!("ALTER DATABASE {} SET statement_timeout = '300ms'", source.database));
    project.connect("src", &format!("{}&channel_binding=require", source.url(source.port())));
    project.run(&copy("sql: 'SELECT 1 AS n FROM pg_sleep(0.6)'", "")).unwrap();
    assert_eq!(project.table("t"), ["1"]);
    let neon = "postgresql://me@ep-one-pooler.neon.invalid/db?channel_binding=require&sslmode=";
    project.tutti(&["connection", "add", "neon", &format!("{neon}require")], 0);
    assert_mentions(
        &project.tutti(&["connection", "add", "open", &format!("{neon}disable")], 2).err,
        &["channel_binding"],
    );
}

crate::also_on_mysql_and_pgbouncer!(a_servers_time_limit_ends_no_read_and_neons_url_is_taken);

#[test]
fn a_replica_is_read_in_parts_and_incrementally() {
    let (project, pair) = (Project::local(), servers::start_on("postgres-replica", &[]));
    for (name, port) in [("src", pair.port), ("primary", pair.tls_port)] {
        project.connect(name, &format!("postgres://postgres@127.0.0.1:{port}/postgres"));
    }
    let change = |sql: &str| drop(project.query("primary", sql).unwrap());
    change("CREATE TABLE log AS SELECT id, id AS seen FROM generate_series(1, 3000) AS id");
    let job =
        copy("table: log, delta_column: seen, partition: {column: id, rows: 1000}", "keys: [id], deletes: remove");
    project.run(&job).unwrap();
    change("INSERT INTO log VALUES (3001, 3001); DELETE FROM log WHERE id = 1");
    project.run(&job).unwrap();
    assert_eq!(project.sql("SELECT count(*), min(id), max(id) FROM t"), ["3000|2|3001"]);
    assert_mentions(&project.query("src", "DELETE FROM log").unwrap_err(), &["replica", "only as a source"]);

    let child = project
        .start(&["run", project.job_file(&copy("sql: 'SELECT id, seen FROM log, pg_sleep(300)'", "truncate: true"))]);
    let sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    wait_until("the read", || !project.query("src", sleeping).unwrap().rows.is_empty());
    change("TRUNCATE log");
    assert_mentions(&crate::support::Output::from(child.wait_with_output().unwrap()).err, &["hot_standby_feedback"]);
    assert_eq!(project.sql("SELECT count(*) FROM t"), ["3000"]);
}
