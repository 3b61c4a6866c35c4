//! What each role can make an engine do, and what it gets to see.

use serde_json::{Value, json};
use tutti_api::{Access, COMMANDS};

use crate::support::scripted::{Answer, Scripted};
use crate::support::{Engine, Project, assert_mentions, noting, wait_until};

/// A struct as serde also takes it: the values of its fields, in their order.
fn as_array(job: &Value) -> Value {
    json!([job["name"], null, [], null, null, job["connection"], null, null, null, {}, {}, job["steps"], {}])
}

#[test]
fn a_role_holds_however_a_job_is_spelled() {
    let engine = Engine::start(&[]);
    engine.project.store("job", "", "{id: a, type: SHELL_SCRIPT, script: 'echo $PATH'}");
    let own = json!(engine.project.job(&noting("own", "")));
    for role in ["viewer", "operator"] {
        let token = engine.user(role, role);
        for job in [own.clone(), as_array(&own)] {
            for (command, more) in [
                ("start_run", json!({})),
                ("run_variables", json!({})),
                ("analyze", json!({})),
                ("check", json!({})),
                ("step_sql", json!({"step": "own"})),
                ("job_sql", json!({"platform": null})),
                ("lineage", json!({"step": "own", "column": "c", "across": false})),
            ] {
                let fields = Vec::from_iter(
                    [("job".to_owned(), job.clone())].into_iter().chain(more.as_object().unwrap().clone()),
                );
                let (named, listed) =
                    (Value::from_iter(fields.clone()), Value::from_iter(fields.into_iter().map(|(_, value)| value)));
                assert_eq!(
                    [named, listed].map(|body| engine.post(&token, command, &[], &body.to_string()).0),
                    [403; 2],
                    "{command}"
                );
            }
        }
        for (command, request) in [
            ("start_run", json!({"job": "job", "variables": {"PATH": "."}})),
            ("start_run", json!({"job": "job", "on": "local"})),
            ("check_all", json!({"on": null, "variables": {"FILE": "tutti.db"}})),
        ] {
            assert_eq!(engine.post(&token, command, &[], &request.to_string()).0, 403, "{request}");
        }
    }
    let audit = engine.project.tutti(&["audit", "--format", "csv"], 0).out;
    assert_eq!((engine.project.take_log().as_str(), audit.matches("start_run,job,refused").count()), ("", 12));
}

#[test]
fn viewers_and_operators_see_no_secret_and_no_row() {
    let (engine, hook) = (Engine::start(&[]), Scripted::start(|_, _| Answer::With(200, Vec::new())));
    let (project, designer) = (&engine.project, engine.user("designer", "designer"));
    project.write("in.csv", "mail,name,n\nrowmark@example.test,rowmarka,1\nrowmark@example.test,rowmarkb,2\n");
    engine.call(&designer, "set_project_variables", json!({"variables": {"API_TOKEN": "secretmark one"}}));
    project.tutti(&["environment", "add", "prod", "--var", "DB_PASSWORD=secretmark two"], 0);
    let steps = "{id: f, type: LOCAL_FILE, path: in.csv}, {id: p, type: PROFILE, from: [f]}, {id: m, type: SQL_METRICS, from: [p]},
        {id: known, type: FILTER, from: [m], condition: \"name NOT IN ('$API_TOKEN', '$SFTP_PASSWORD')\"},
        {id: all, type: TABLE, from: [known], table: people, construct: create},
        {id: twice, type: TABLE, from: [known], table: t, construct: create, upsert: true, keys: [mail]},
        {id: cast, type: SQL_SCRIPT, sql: SELECT CAST(name AS INTEGER) FROM people},
        {id: test, type: CONTROL_TEST, expected: {sql: SELECT 1}, actual: {sql: SELECT max(name) FROM people}},
        {id: v, type: SET_VARIABLE, variable: WHO, sql: SELECT min(name) FROM people},
        {id: used, type: SQL_SCRIPT, after: [v], sql: \"SELECT '$WHO'\"},
        {id: echo, type: SQL_SCRIPT, sql: \"SELECT strptime(name, '%Y') FROM people\"},
        {id: bare, type: SQL_SCRIPT, after: [v], sql: 'SELECT 1 AS \"$WHO\"'},
        {id: typed, type: SET_VARIABLE, variable: OWN_SECRET, value: secretmark five$1},
        {id: sub, type: JOB, after: [v], job: inner, instance: $WHO, variables: {SUB_TOKEN: secretmark six}}";
    project.store("inner", "", "{id: s, type: SQL_SCRIPT, sql: \"SELECT CAST('$WHO' AS DATE)\"}");
    for value in ["secretmark three", "secretmark four"] {
        let top = format!(
            "variables: {{SFTP_PASSWORD: {value}}}, alerts: [{{webhook: 'http://127.0.0.1:{}/hook/secretmark'}}]",
            hook.port
        );
        project.store("job", &top, steps);
    }
    let stored = engine.call(&designer, "get_job", json!({"name": "job"}))["job"].take();
    engine.call(&designer, "capture_test", json!({"job": stored, "step": "known", "token": ""}));
    assert_mentions(
        &engine.from(&Project::local(), &designer, &["run", "job"], 1).err,
        &["rowmark@example.test", "rowmarka"],
    );
    wait_until("the alert", || !hook.seen("/hook").is_empty());

    let mut seen = String::new();
    for (role, access) in [("viewer", Access::Viewer), ("operator", Access::Operator)] {
        let token = engine.user(role, role);
        let job = engine.call(&token, "get_job", json!({"name": "job"}))["job"].take();
        // Each command takes the fields that it knows.
        let request = |(job, run, step, name): (&Value, u32, &str, &str)| {
            json!({
                "job": job, "run": run, "after": 0, "step": step, "column": "name", "across": true, "name": name, "revision": 1, "limit": 100,
                "platform": null, "on": null, "variables": {}, "jobs": [], "subject": "source", "schedule": "0 0 * * *",
                "key": {"job": "job", "connection": "local", "instance": ""},
            })
        };
        let name = json!("job");
        let requests = [
            (&job, 1, "known", "job"),
            (&name, 2, "p", "profile"),
            (&name, 1, "m", "maximum(name)"),
            (&name, 1, "v", "high"),
        ]
        .map(request);
        let only_looks = |name: &str| !["start_run", "stop_run", "dismiss_alert"].contains(&name);
        for command in
            COMMANDS.iter().filter(|command| command.access as u8 <= access as u8 && only_looks(command.name))
        {
            let answers =
                requests.each_ref().map(|request| engine.post(&token, command.name, &[], &request.to_string()));
            assert!(answers.iter().any(|(status, _)| *status == 200), "{} was not tried: {answers:?}", command.name);
            seen.extend(answers.map(|(_, answer)| format!("{}: {answer}\n", command.name)));
        }
    }
    seen.extend([engine.log(), hook.seen("/hook")[0].json().to_string()]);
    assert_eq!(
        Vec::from_iter(seen.lines().filter(|line| line.contains("rowmark") || line.contains("secretmark"))),
        [""; 0]
    );
    assert_mentions(&seen, &["Nothing was written", "\"distinct\":2"]);
}

#[test]
fn a_profile_stores_no_personal_value() {
    let project = Project::local();
    project.write("in.csv", "mail,city\nrowmark@example.test,Bonn\nrowmark@example.test,Bonn\n");
    project.api.call("set_catalogs", json!({"personal": {"in.csv": ["mail"]}})).unwrap();
    let renamed =
        "{id: r, type: FUNCTION, from: [f], columns: [{name: contact, expr: mail}, {name: city, expr: city}]}";
    project
        .run(&format!("{{id: f, type: LOCAL_FILE, path: in.csv}}, {renamed}, {{id: p, type: PROFILE, from: [r]}}, {{id: m, type: SQL_METRICS, from: [p]}}"))
        .unwrap();
    let report = project.api.call("quality", json!({})).unwrap().to_string();
    assert!(report.contains("Bonn") && !report.contains("rowmark"), "{report}");
}

#[test]
fn tokens_expire_and_the_last_admin_stays() {
    let engine = Engine::start(&[]);
    let (project, admin) = (&engine.project, engine.user("first", "admin"));
    let add = |expires| {
        project.tutti(&["user", "add", "brief", "--role", "admin", "--expires", expires], 0).out.trim().to_owned()
    };
    let statuses = [add("0s"), admin].map(|token| engine.post(&token, "list_jobs", &[], "{}").0);
    let users = project.json(&["user", "list"], 0);
    assert_eq!(
        (statuses, users[0]["last_used_at"].is_null(), users[1]["last_used_at"].is_null()),
        ([401, 200], true, false)
    );
    assert!(users[1]["expires_at"].as_str().unwrap() > users[1]["added_at"].as_str().unwrap());
    assert_mentions(&project.tutti(&["user", "revoke", "FIRST"], 2).err, &["last admin"]);
    assert_eq!(engine.post(&add("never"), "revoke_user", &[], r#"{"name": "first"}"#).0, 200);
}

#[test]
fn a_restore_lets_no_revoked_user_back_in() {
    let (project, other) = (Project::local(), Project::local());
    let (backup, users) = (other.path("backup"), |project: &Project| project.json(&["user", "list"], 0));
    let backup = backup.to_str().unwrap();
    ["stays", "leaves"].into_iter().for_each(|name| drop(project.tutti(&["user", "add", name, "--role", "admin"], 0)));
    project.tutti(&["backup", backup], 0);
    let before = users(&project);
    project.tutti(&["user", "revoke", "leaves"], 0);
    let after = users(&project);
    [&project, &other].into_iter().for_each(|project| drop(project.tutti(&["restore", backup], 0)));
    assert_eq!([users(&project), users(&other)], [after, before]);
}
