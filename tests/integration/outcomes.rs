//! What a run's history says of it: how it ended, what it sent, and what it was made of.

use serde_json::{Value, json};
use tutti_sql::Vendor;

use crate::support::{Platform, Project, assert_mentions, noting, wait_until};

fn call(project: &Project, command: &str, request: Value) -> Value {
    project.api.call(command, request).unwrap()
}

pub fn switched(more: &str) -> String {
    let switch = format!("{{id: which, type: SWITCH, after: [load], on_failure: [page], {more}}}");
    [noting("load", ""), switch, noting("marts", "which"), noting("page", "which")].join(",")
}

#[test]
fn a_run_that_took_its_failure_path_says_so_and_can_be_resumed() {
    for (more, code, status) in [("", 0, "recovered"), ("fail_run: true", 1, "failed")] {
        let project = Project::local();
        project.store("inner", "", &switched(more));
        project.store(
            "job",
            "",
            &format!("{}, {{id: sub, type: JOB, after: [first], job: inner}}", noting("first", "")),
        );
        project.write("load.fails", "");
        assert_eq!(
            (project.json(&["run", "job"], code)["status"].as_str(), project.take_log()),
            (Some(status), "first load page".into())
        );
        let details = call(&project, "run_details", json!({"run": 2}));
        assert_eq!([&details["batch"], &details["can_resume"]], [&json!(1), &json!(true)]);
        project.remove("load.fails");
        let report = project.json(&["run", "job", "--resume"], 0);
        assert_eq!((report["status"].as_str(), project.take_log()), (Some("succeeded"), "load marts".into()));
        assert_eq!([&report["steps"][0]["is_kept"], &report["steps"][1]["is_kept"]], [&json!(true), &Value::Null]);
    }
}

#[test]
fn neither_a_part_nor_another_environment_hides_a_failure() {
    let project = Project::local();
    project.store("job", "", &format!("{}, {}, {}", noting("a", ""), noting("b", "a"), noting("c", "b")));
    project.tutti(&["environment", "add", "dev"], 0);
    project.connect("other", "duckdb:other.duckdb");
    project.write("c.fails", "");
    project.tutti(&["run", "job"], 1);
    project.remove("c.fails");
    project.write("b.fails", "");
    project.tutti(&["run", "job", "--up-to", "b"], 1);
    project.remove("b.fails");
    for more in [&["--up-to", "a"][..], &["--env", "dev"], &["--on", "other", "--allow-outside"]] {
        project.tutti(&[&["run", "job"], more].concat(), 0);
    }
    assert_eq!(call(&project, "list_jobs", json!({}))[0]["last_status"], "failed");
    let overview = call(&project, "overview", json!({}));
    assert_eq!([&overview["failed"][0]["id"], &overview["failed"][0]["cause"]["step"]], [&json!(1), &json!("c")]);
    project.take_log();
    project.tutti(&["run", "job", "--resume"], 0);
    assert_eq!(project.take_log(), "c");
}

#[test]
fn the_log_has_only_the_statements_that_were_sent() {
    let project = Project::local();
    project.sql("CREATE TABLE t (k int CHECK (k < 5), v int CHECK (v < 5)); INSERT INTO t VALUES (1, 1)");
    let write = "{id: w, type: TABLE, from: [g], table: t, upsert: true, keys: [k]}";
    let job = project.job_file(&format!("{}, {write}", project.given("g", "k int, v int", "(1, 9), (2, 2)")));
    let sent = project.json(&["run", job, "--sql"], 1)["steps"][1]["sql"].take();
    let verbs =
        Vec::from_iter(sent.as_array().unwrap().iter().filter_map(|sql| sql.as_str()?.split([' ', '\n']).next()));
    assert_mentions(&verbs.join(" "), &["BEGIN DELETE INSERT ROLLBACK"]);
    assert!(!verbs.contains(&"COMMIT") && project.tutti(&["log", "1", "--sql"], 0).out.contains("w | ROLLBACK"));
}

#[test]
fn a_run_tells_what_it_was_made_of() {
    let project = Project::local();
    call(&project, "set_project_variables", json!({"variables": {"LIMIT": "5", "UNUSED": "1"}}));
    project.tutti(&["environment", "add", "prod", "--var", "LIMIT=7"], 0);
    let steps = "{id: q, type: SQL_QUERY, sql: \"SELECT $LIMIT AS n, '$DAY $API_TOKEN' AS v\"}, {id: w, type: TABLE, from: [q], table: t, construct: create}";
    project.store("job", "variables: {DAY: never, API_TOKEN: ''}", &format!("{steps}, {}", noting("end", "w")));
    project.write("end.fails", "");
    let step = project.json(&["run", "job", "--env", "prod", "--var", "DAY=today", "--var", "API_TOKEN=hush-hush"], 1)
        ["steps"][1]
        .take();
    assert!(step["started_at"].is_string() && step["seconds"].is_number(), "{step}");
    assert_mentions(&project.tutti(&["log", "1"], 0).out, &["w | started", "s, 1 inserted, 0 updated, 0 removed"]);
    call(&project, "use_environment", json!({"name": "prod"}));
    let (run, details) =
        (call(&project, "get_run", json!({"run": 1})), call(&project, "run_details", json!({"run": 1})));
    assert_eq!([&run["revision"], &run["environment"]], [&json!(1), &json!("prod")]);
    assert_eq!(
        [&details["variables"], &details["missing_secrets"]],
        [&json!({"DAY": "today", "API_TOKEN": "", "LIMIT": "7"}), &json!(["API_TOKEN"])]
    );
    let next = call(&project, "run_variables", json!({"job": "job"}));
    assert_eq!([&next[0]["source"], &next[2]["source"], &next[2]["value"]], ["job", "environment", "7"]);
}

#[test]
fn a_backfill_runs_days_side_by_side_and_goes_on_where_it_failed() {
    let project = Project::local();
    // The first two days wait for each other.
    let gate = "touch $DAY; until [ -e 2020-02-28 -a -e 2020-02-29 ]; do sleep 0.02; done; test ! -e $DAY.fails";
    project.store("inner", "", &format!("{{id: gate, type: SHELL_SCRIPT, script: '{gate}', timeout: 60s}}"));
    let load = "{id: q, type: SQL_QUERY, sql: \"SELECT '$DAY' AS day\"}, {id: w, type: TABLE, from: [q], table: t, construct: create}";
    project.store("job", "", &format!("{load}, {{id: sub, type: JOB, after: [w], job: inner}}"));
    let backfill = ["backfill", "job", "--var", "DAY", "--from", "2020-02-28", "--to", "2020-03-01", "--parallel", "2"];
    project.write("2020-02-29.fails", "");
    let days = project.json(&backfill, 1);
    assert_eq!([0, 1, 2].map(|day| days[day]["status"].clone()), ["succeeded", "failed", "succeeded"]);
    project.remove("2020-02-29.fails");
    project.tutti(&backfill, 0);
    project.tutti(&[&backfill[..], &["--resume"]].concat(), 0);
    assert_eq!(project.table("t"), ["2020-02-28", "2020-02-29", "2020-03-01"]);
    project.tutti(&backfill, 0);
    assert_eq!(project.table("t").len(), 6);
}

#[test]
fn a_schema_that_waits_for_a_lock_holds_up_no_other_job() {
    let (project, other) = (Project::local(), Project::on(Platform::Postgres));
    let source = project.source(Vendor::POSTGRES);
    let mut blocker = source.session();
    blocker.run("BEGIN; CREATE SCHEMA fresh");
    let write = |project: &Project, more: &str| {
        format!(
            "{}, {{id: w, type: DATABASE_TARGET, from: [g], table: fresh.t, {more}}}",
            project.given("g", "n int", "(1)")
        )
    };
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| project.run(&write(&project, "connection: src")));
        let waiters =
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        wait_until("the lock", || source.sql(waiters) == ["1"]);
        other.run(&write(&other, "")).unwrap();
        blocker.run("COMMIT");
        waiting.join().unwrap().unwrap();
    });
}

#[test]
fn the_quality_page_forgets_what_is_renamed_or_deleted() {
    let project = Project::local();
    let test =
        |id: &str| format!("{{id: {id}, type: CONTROL_TEST, expected: {{sql: SELECT 1}}, actual: {{sql: SELECT 2}}}}");
    for name in ["kept", "gone"] {
        project.store(name, "", &format!("{}, {}", test("stays"), test("old")));
        project.tutti(&["run", name], 1);
    }
    project.store("kept", "", &format!("{}, {}", test("stays"), test("new")));
    call(&project, "delete_job", json!({"name": "gone"}));
    let groups = call(&project, "quality", json!({}))["groups"].take();
    assert_eq!((groups.as_array().unwrap().len(), groups[0]["tests"].as_array().unwrap().len()), (1, 1));
}

#[test]
fn typing_one_setting_makes_one_revision() {
    let project = Project::local();
    project.store("job", "", &noting("a", ""));
    let mut stored = call(&project, "get_job", json!({"name": "job"}));
    for (place, text) in [
        ("/description", "N"),
        ("/description", "Nig"),
        ("/description", "Nightly"),
        ("/steps/0/settings/script", "e"),
        ("/steps/0/settings/script", "echo"),
    ] {
        stored["job"]["description"] = stored["job"]["description"].take();
        *stored["job"].pointer_mut(place).unwrap() = text.into();
        stored["revision"] =
            call(&project, "save_job", json!({"job": stored["job"], "base_revision": stored["revision"]}))["revision"]
                .take();
    }
    let revisions = project.json(&["revisions", "job"], 0);
    assert_eq!(Vec::from_iter(revisions.as_array().unwrap().iter().map(|own| own["revision"].clone())), [6, 4, 1]);
}
