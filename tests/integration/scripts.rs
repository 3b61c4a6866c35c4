//! Shell scripts on this machine, SQL scripts, and Smart scripts.

use tutti_sql::Vendor;

use crate::support::{Output, Project, SOURCES, assert_mentions, is_alive, signal, wait_until};

/// Starts children that ignore SIGTERM, leave the process group, and leave the session. Their ids go to `pids`.
const BROOD: &str = r#"(trap "" TERM; sleep 600) & a=$!; timeout 600 sleep 600 & b=$!; setsid sleep 600 & echo $$ $a $b $! > "$OUT/pids"; wait"#;

/// However the run ends, so do all of the script's processes.
pub fn check_that_children_end(project: &Project, connection: &str) {
    let out = format!("OUT={}", project.path("").display());
    let job = project.job_file(&format!("{{id: s, type: SHELL_SCRIPT, {connection} script: '{BROOD}'}}"));
    for (name, status) in [("INT", "cancelled"), ("TERM", "cancelled"), ("KILL", "interrupted")] {
        signal(project.start_until(&["run", job, "--var", &out], "pids"), name);
        let have_ended = || !project.read("pids").split(' ').any(is_alive);
        wait_until("the children to end", have_ended);
        assert_eq!(project.json(&["runs"], 0)[0]["status"], status);
        project.remove("pids");
    }
}

/// What holds on this machine and over SSH alike.
pub fn check_scripts(project: &Project, connection: &str) {
    let run = |settings: &str, code| {
        let job = project.job_file(&format!(
            "{{id: s, type: SHELL_SCRIPT, {connection} {settings}}}, {{id: v, type: SET_VARIABLE, variable: W, value: $V}}"
        ));
        project.tutti(&["run", job, "--var", "V=it's \"$(echo no)\" `echo no`; \\ é\nend"], code).err
    };
    assert_mentions(
        &run(r#"script: "printf '[%s]' \"$V\"\r\necho ' on' >&2\r\n""#, 0),
        &["s | [it's \"$(echo no)\" `echo no`; \\ é\n", "s | end]", "s |  on\n"],
    );
    assert_mentions(
        &run("interpreter: python3, script: 'import os; print(os.environ[\"JOB_NAME\"] * 2)'", 0),
        &["s | jobjob"],
    );
    assert_mentions(
        &run("script: 'cat; printf \"\\xff\\033[2J\"; echo why >&2; exit 7'", 1),
        &["\u{fffd}\\u{1b}[2J", "step s, script", "exit code 7", "why"],
    );
    assert_mentions(
        &run("interpreter: no-such-thing, script: a, success: lacks, text: b", 1),
        &["step s, interpreter", "no program no-such-thing"],
    );
    run("script: 'printf DO; sleep 0.05; echo NE >&1; exit 3', success: contains, text: DONE", 0);
    assert_mentions(&run("script: 'echo nope', success: contains, text: DONE", 1), &["lacks \"DONE\""]);
    assert_mentions(
        &run("script: 'echo BAD >&2; seq 100000', success: lacks, text: BAD", 1),
        &["has \"BAD\"", "s | 100000"],
    );
    assert_mentions(&run("script: 'sleep 600', timeout: 200ms", 1), &["timed out after 200ms"]);
    let said = run("script: 'sleep 600 & echo left $!'", 0);
    let left = said.split("left ").nth(1).unwrap().lines().next().unwrap();
    assert!(is_alive(left), "what a script leaves running on purpose stays");
    std::process::Command::new("kill").arg(left).status().unwrap();
}

#[test]
fn scripts_get_text_and_are_judged_as_they_ask() {
    check_scripts(&Project::local(), "");
}

#[test]
fn a_script_never_outlives_its_run() {
    check_that_children_end(&Project::local(), "");
}

#[test]
fn endless_output_fills_neither_the_project_nor_the_terminal() {
    let project = Project::local();
    let script =
        "echo first; head -c 40000000 <(yes some words); head -c 9000000 /dev/zero | tr \"\\0\" x; echo; echo last";
    let said =
        project.tutti(&["run", project.job_file(&format!("{{id: s, type: SHELL_SCRIPT, script: '{script}'}}"))], 0).err;
    assert!(said.len() < 5 << 20 && project.path("tutti.db").metadata().unwrap().len() < 3 << 20);
    assert_mentions(
        &project.tutti(&["log", "1"], 0).out,
        &["s | first", "only its end is kept", "s | last", "run | succeeded"],
    );
    let captured = "{id: s, type: SMART_SCRIPT, items: {shell: 'yes'}, actions: [{shell: 'true'}]}";
    assert_mentions(&project.run(captured).unwrap_err(), &["step s, items", "limit of 16 MiB"]);
}

#[test]
fn secrets_are_masked_and_never_stored() {
    let project = Project::local();
    project.connect("pg", "postgres://u:${env:PG_PASS}@127.0.0.1:1/d");
    let job = project.job_file(
        "{id: v, type: SET_VARIABLE, variable: API_SECRET, shell: 'echo hun$((1+1))ter'},
         {id: q, type: SQL_SCRIPT, after: [v], sql: \"select '$DB_PASSWORD'\"},
         {id: s, type: SHELL_SCRIPT, after: [q], script: 'echo $PG_PASS $API_SECRET $DB_PASSWORD >&2; echo $API_SECRET >> log; test -e fixed'}",
    );
    let run = |more: &[&str]| {
        Output::from(project.command(&[&["run", job], more].concat()).env("PG_PASS", "from-env").output().unwrap())
    };
    let failed = run(&["--var", "DB_PASSWORD=it's-given"]);
    assert_mentions(&failed.err, &["s | *** *** ***", "Its last output: *** *** ***"]);
    assert_eq!(project.take_log(), "hun2ter");
    for secret in ["from-env", "hun2ter", "s-given"] {
        assert!(!failed.err.contains(secret) && !project.has_text_in_any_file(secret), "{secret}");
    }
    project.write("fixed", "");
    assert_mentions(&run(&["--resume"]).err, &["again (--var DB_PASSWORD=VALUE)"]);
    assert_eq!((run(&["--resume", "--var", "DB_PASSWORD=it's-given"]).code, project.take_log()), (0, "hun2ter".into()));
}

#[test]
fn a_script_can_open_the_warehouse_between_steps() {
    let project = Project::local();
    let script = format!("{} query local \"select * from t\" --format csv > log", env!("CARGO_BIN_EXE_tutti"));
    project.run(&format!("{{id: a, type: SQL_SCRIPT, sql: create table t as select 5 as n}}, {{id: b, type: SHELL_SCRIPT, after: [a], script: '{script}'}}")).unwrap();
    assert_eq!(project.take_log(), "n 5");
}

#[test]
fn sql_scripts_keep_values_as_text_on_every_database() {
    let value = r"a'); drop table t; -- \' $$ é";
    for vendor in SOURCES {
        let project = Project::local();
        let source = project.source(vendor);
        source.create("t", "v VARCHAR(90)");
        let run = |more: &str, sql: &str, code| {
            let job = project.job_file(&format!("{{id: s, type: SQL_SCRIPT, connection: src, {more} sql: \"{sql}\"}}"));
            let variable = format!("--var=V={value}");
            project
                .tutti(
                    &Vec::from_iter(["run", job].into_iter().chain(sql.contains("$V").then_some(variable.as_str()))),
                    code,
                )
                .err
        };
        run("", r"insert into t values ('$V'); -- it's; so\n/* ; */ insert into t values ('u;v -- w')", 0);
        assert_eq!(source.sorted("SELECT v FROM t"), [value, "u;v -- w"], "{vendor}");
        let broken = r"insert into t values ('lost');\n\n  select * from nowhere";
        if vendor == Vendor::CLICKHOUSE {
            assert_mentions(&run("transaction: true,", broken, 2), &["has no transactions"]);
        } else {
            assert_mentions(&run("transaction: true,", broken, 1), &["step s, sql: Statement 2, line 3", "nowhere"]);
            assert_eq!(source.sorted("SELECT v FROM t").len(), 2, "{vendor}");
            assert_mentions(&run("", "begin; delete from t", 2), &["never ends"]);
        }
    }
}

#[test]
fn routines_arrive_whole() {
    let in_trigger = "insert into u values (case when new.v = 'a' then ';' end); insert into u values ('2');";
    for (vendor, routine) in [
        (
            Vendor::MySql,
            format!("create trigger g after insert on t for each row begin if true then {in_trigger} end if; end"),
        ),
        (Vendor::Sqlite, format!("create trigger g after insert on t begin {in_trigger} end")),
        (
            Vendor::POSTGRES,
            format!(
                "create function f() returns trigger language plpgsql as $BODY$ begin {in_trigger} return new; end $BODY$; create trigger g after insert on t for each row execute function f()"
            ),
        ),
    ] {
        let project = Project::local();
        let source = project.source(vendor);
        let sql = format!("create table t (v text); create table u (v text); {routine}; insert into t values ('a')");
        project.run(&format!("{{id: s, type: SQL_SCRIPT, connection: src, sql: \"{sql}\"}}")).unwrap();
        assert_eq!(source.sorted("SELECT v FROM u"), ["2", ";"], "{vendor}");
    }
}

#[test]
fn a_cancel_ends_a_scripts_statement_on_the_server() {
    let project = Project::local();
    let source = project.source(Vendor::POSTGRES);
    let is_sleeping = || {
        source
            .sql("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")
            != ["0"]
    };
    for settings in ["type: SQL_SCRIPT", "type: DATABASE_WATCH, match: [1]", "type: SET_VARIABLE, variable: A"] {
        let child = project.start(&[
            "run",
            project.job_file(&format!("{{id: s, {settings}, connection: src, sql: select pg_sleep(600)}}")),
        ]);
        wait_until("the statement to start", is_sleeping);
        assert_eq!((signal(child, "INT").code, is_sleeping()), (1, false));
    }
}

#[test]
fn a_smart_script_tries_every_item_and_repeats_only_what_failed() {
    let project = Project::local();
    project.store("child", "", "{id: s, type: SHELL_SCRIPT, script: 'echo \"job$LOUD$MORE\" >> log'}");
    let job = project.job_file(
        "{id: each, type: SMART_SCRIPT, items: {sql: \"from (values ('a'), ('b'), ('a'), ('c'))\"}, declarations: {$LOUD: 'echo \"$ITEM\" | tr a-z A-Z'},
          actions: [{shell: 'echo $ITEM >> log'}, {shell: 'test ! -e $ITEM.fails'}, {job: child, variables: {MORE: '+$ITEM'}, instance: $ITEM}]}",
    );
    ["b.fails", "c.fails"].into_iter().for_each(|file| drop(project.write(file, "")));
    assert_mentions(
        &project.tutti(&["run", job], 1).err,
        &["step each, actions[1]: 2 of 4 items failed: \"b\", \"c\""],
    );
    assert_eq!(project.take_log(), "a jobA+a b a jobA+a c");
    ["b.fails", "c.fails"].into_iter().for_each(|file| project.remove(file));
    project.tutti(&["run", job, "--resume"], 0);
    assert_eq!(project.take_log(), "jobB+b jobC+c");
}

#[test]
fn a_command_that_fails_ends_its_script() {
    let project = Project::local();
    for script in ["false; touch after", "false | cat; touch after"] {
        assert_mentions(
            &project.run(&format!("{{id: s, type: SHELL_SCRIPT, script: '{script}'}}")).unwrap_err(),
            &["exit code 1"],
        );
        let variable = format!("{{id: s, type: SET_VARIABLE, variable: A, shell: '{script}; echo 1'}}");
        assert_mentions(&project.run(&variable).unwrap_err(), &["exit code 1"]);
    }
    assert!(!project.path("after").exists());
    project.run("{id: s, type: SHELL_SCRIPT, interpreter: bash, script: 'false; touch after'}").unwrap();
    assert!(project.path("after").exists());
}

#[test]
fn a_transaction_on_mariadb_refuses_what_would_commit() {
    let project = Project::local();
    let source = project.source(Vendor::MySql);
    source.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE PROCEDURE wipe() TRUNCATE t");
    let run = |sql: &str| {
        project.run(&format!("{{id: s, type: SQL_SCRIPT, connection: src, transaction: true, sql: \"{sql}\"}}"))
    };
    for commits in [
        "TRUNCATE t",
        "/* c */ create table u (n int)",
        "LOCK TABLES t WRITE",
        "CALL wipe()",
        "EXECUTE IMMEDIATE 'TRUNCATE t'",
    ] {
        assert_mentions(&run(&format!("DELETE FROM t; {commits}; SELECT oops")).unwrap_err(), &["commit"]);
        assert_eq!(source.sql("SELECT n FROM t"), ["1"], "{commits}");
    }
    run("CREATE TEMPORARY TABLE u AS SELECT 2 AS n; UPDATE t SET n = (SELECT n FROM u); DROP TEMPORARY TABLE u")
        .unwrap();
    assert_eq!(source.sql("SELECT n FROM t"), ["2"]);
}

#[test]
fn powershell_gets_text_and_stops_at_an_error() {
    let project = Project::local();
    let run = |script: &str, code| {
        let step = serde_json::json!({"id": "s", "type": "SHELL_SCRIPT", "interpreter": std::env::var("TUTTI_POWERSHELL").unwrap(), "script": format!("{script}\n# V")});
        let mut command = project.command(&["run", project.job_file(&step.to_string()), "--var", "V=é'; $(exit 9)"]);
        let output =
            Output::from(command.env("HOME", project.path("")).env("POWERSHELL_UPDATECHECK", "Off").output().unwrap());
        assert!(output.code == code && !output.err.contains("s | later"), "{script}: {}", output.err);
        output.err
    };
    assert_mentions(&run("param($Own = 'ü')\nWrite-Output \"$env:V $Own\" # the end", 0), &["s | é'; $(exit 9) ü"]);
    assert_mentions(&run("Get-Item absent\n'la' + 'ter'", 1), &["absent", "exit code 1"]);
    assert_mentions(&run("sh -c 'exit 3'\n'la' + 'ter'", 1), &["exit code"]);
    assert_mentions(&run("exit 7", 1), &["exit code 7"]);
}
