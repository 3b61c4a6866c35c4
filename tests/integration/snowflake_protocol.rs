//! What Snowflake does and its stand-in never will, from a scripted server.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::scripted::{Answer, Request, Scripted};
use crate::support::stores::SECRET;
use crate::support::{Project, assert_mentions, lines, signal, wait_until};

const QUERY: &str = "/queries/v1/query-request";

fn success(data: Value) -> Answer {
    Answer::With(200, json!({"success": true, "data": data}).to_string().into())
}

fn coded(code: &str, is_success: bool, data: Value) -> Answer {
    Answer::With(
        200,
        json!({"success": is_success, "code": code, "message": "As scripted", "data": data}).to_string().into(),
    )
}

fn one_row(name: &str, value: &str) -> Answer {
    success(json!({"rowtype": [{"name": name, "type": "text"}], "rowset": [[value]], "total": 1, "queryId": "01-ab"}))
}

fn still_running() -> Answer {
    coded("333334", true, json!({"getResultUrl": "/queries/01-ab/result", "queryId": "01-ab"}))
}

/// A project whose connection `far` signs in to a server that answers all else by the script.
fn scripted(script: impl Fn(&Request, usize) -> Answer + Send + Sync + 'static) -> (Project, Scripted) {
    let server = Scripted::start(move |request, earlier| match request.path.split('?').next().unwrap() {
        "/session/v1/login-request" => {
            success(json!({"token": "first", "masterToken": "master", "sessionInfo": {"databaseName": "DB"}}))
        }
        "/session" => success(Value::Null),
        _ => script(request, earlier),
    });
    let project = Project::local();
    project.connect(
        "far",
        &format!("snowflake://me:{SECRET}@127.0.0.1:{}/db/mart?secure=false&role=loader&warehouse=small", server.port),
    );
    (project, server)
}

#[test]
fn a_statement_keeps_its_request_id_through_throttling_outages_and_renewal() {
    let (project, server) = scripted(|request, earlier| match (request.path.starts_with(QUERY), earlier) {
        (true, 0) => Answer::With(429, Vec::new()),
        (true, 1) => Answer::Nothing,
        (true, 2) => Answer::With(503, Vec::new()),
        (true, 3) => coded("390112", false, Value::Null),
        (true, 4) => Answer::With(307, Vec::new()),
        (true, 5) => Answer::With(308, Vec::new()),
        (true, _) => one_row("A", "once"),
        (false, _) => success(json!({"sessionToken": "second"})),
    });
    assert_eq!(lines(&project.query("far", "CALL once()").unwrap()), ["once"]);

    let (sent, renewal) = (server.seen(QUERY), &server.seen("/session/token-request")[0]);
    assert!(
        sent.len() == 7 && sent.iter().all(|request| request.parameter("requestId") == sent[0].parameter("requestId"))
    );
    assert_eq!(
        (&*renewal.headers["authorization"], &renewal.json()["oldSessionToken"]),
        ("Snowflake Token=\"master\"", &json!("first"))
    );
    assert_eq!(sent[4].headers["authorization"], "Snowflake Token=\"second\"");
    assert_mentions(
        &server.seen("/session/v1")[0].path,
        &["databaseName=db", "schemaName=mart", "warehouse=small", "roleName=loader"],
    );
    assert_eq!(server.seen("/session?delete=true").len(), 1);
}

#[test]
fn a_long_query_is_polled_and_not_sent_again() {
    let (project, server) = scripted(|request, earlier| match (&request.path[..14], earlier) {
        ("/session/token", _) => success(json!({"sessionToken": "second"})),
        ("/queries/01-ab", 1) => Answer::With(429, Vec::new()),
        ("/queries/01-ab", 2) => coded("390112", false, Value::Null),
        ("/queries/01-ab", 4) => one_row("A", "late"),
        _ => still_running(),
    });
    assert_eq!(
        (lines(&project.query("far", "SELECT slow()").unwrap()), server.seen(QUERY).len()),
        (vec!["late".into()], 1)
    );
}

#[test]
fn a_cancel_aborts_the_running_request() {
    let is_aborted = Arc::new(AtomicBool::new(false));
    let (project, server) = scripted(move |request, _| match request.path.contains("abort-request") {
        true => (is_aborted.store(true, Ordering::SeqCst), success(Value::Null)).1,
        false if is_aborted.load(Ordering::SeqCst) => coded("000604", false, Value::Null),
        false => still_running(),
    });
    let child = project.start(&["query", "far", "SELECT slow()"]);
    wait_until("the first poll", || !server.seen("/queries/01-ab").is_empty());
    assert_eq!(signal(child, "TERM").code, 1);
    assert_eq!(
        server.seen("/queries/v1/abort")[0].json()["requestId"].as_str(),
        server.seen(QUERY)[0].parameter("requestId")
    );
}

#[test]
fn chunks_are_read_in_order_and_counted() {
    let (project, server) = scripted(|request, earlier| match &*request.path {
        "/chunk/1" if earlier == 0 => Answer::With(500, Vec::new()),
        "/chunk/1" => {
            let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            packed.write_all(br#"["-0.05","-1","-0.500000000","0.000001000 1500","1.5","00ff","0","-inf"]"#).unwrap();
            Answer::With(200, packed.finish().unwrap())
        }
        "/chunk/2" => Answer::With(200, b"[null,null,null,null,null,null,null,null]".into()),
        _ => {
            let kinds = ["fixed", "date", "timestamp_ntz", "timestamp_tz", "time", "binary", "boolean", "real"];
            let rowtype = kinds.map(|kind| json!({"name": kind, "type": kind, "precision": 38, "scale": 2}));
            let chunks =
                [1, 2].map(|number| json!({"url": format!("http://{}/chunk/{number}", request.headers["host"])}));
            let moment = if request.json()["sqlText"] == "nanos" { "1.000000001" } else { "253402300799.999999000" };
            let first = ["123456789012345678901234567890123456.78", "19783", moment, "0.0 1440", "0", "", "1", "NaN"];
            let total = if request.json()["sqlText"] == "short" { 4 } else { 3 };
            success(json!({"rowtype": rowtype, "rowset": [first], "chunks": chunks, "qrmk": "the key", "total": total}))
        }
    });
    assert_eq!(
        lines(&project.query("far", "all").unwrap()),
        [
            "123456789012345678901234567890123456.78|2024-03-01|9999-12-31T23:59:59.999999|1970-01-01T00:00:00Z|00:00:00||true|NaN",
            "-0.05|1969-12-31|1969-12-31T23:59:59.500000|1970-01-01T00:00:00.000001Z|00:00:01.500000|00ff|false|-Infinity",
            "NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL",
        ]
    );
    let chunk = &server.seen("/chunk/2")[0].headers;
    assert_eq!((&*chunk["x-amz-server-side-encryption-customer-key"], chunk.get("authorization")), ("the key", None));
    assert_mentions(&project.query("far", "short").unwrap_err(), &["announces 4 rows, and has 3"]);
    assert_mentions(&project.query("far", "nanos").unwrap_err(), &["timestamp_ntz", "nanoseconds"]);
}

#[test]
fn errors_under_status_200_are_errors() {
    let (project, _) = scripted(|request, _| match request.json()["sqlText"].as_str() {
        Some("page") => Answer::With(200, b"<html>Sign in to the proxy</html>".into()),
        Some("forbidden") => Answer::With(403, Vec::new()),
        Some(code) => coded(code, false, json!({"sqlState": "57P03"})),
        None => coded("390114", false, Value::Null),
    });
    let told = [
        ("000606", "option warehouse"),
        ("390112", "session has ended"),
        ("page", "not Snowflake"),
        ("forbidden", "network policy"),
    ];
    for (statement, words) in told {
        assert_mentions(&project.query("far", statement).unwrap_err(), &[words]);
    }
}

/// The stand-in's own stage is on S3, where it decrypts each file.
#[test]
fn an_upload_to_google_is_encrypted_and_a_copy_that_skips_its_file_fails() {
    let (project, server) = scripted(|request, earlier| match request.json()["sqlText"].as_str().unwrap_or_default() {
        "" => Answer::With(if earlier == 0 { 503 } else { 200 }, Vec::new()),
        put if put.starts_with("PUT") => success(json!({
            "stageInfo": {"locationType": "GCS", "location": "bucket/in/", "endPoint": request.headers["host"], "creds": {"GCS_ACCESS_TOKEN": "granted"}},
            "encryptionMaterial": [{"queryStageMasterKey": "A".repeat(43) + "=", "queryId": "q", "smkId": 12}],
        })),
        copy if copy.starts_with("COPY") => one_row("status", "Copy executed with 0 files processed."),
        _ => success(json!({"rowtype": [], "rowset": []})),
    });
    let job = project.job_file(&project.given("src", "n int", "(1), (2)"));
    assert_mentions(
        &project.tutti(&["preview", job, "src", "--on", "far"], 1).err,
        &["2 rows were read, and 0 were loaded"],
    );

    let upload = &server.seen("/bucket/in/part_00001.parquet")[1];
    assert!(
        upload.body.len() % 16 == 0
            && !upload.body.starts_with(b"PAR1")
            && upload.headers["authorization"] == "Bearer granted"
    );
    assert_mentions(&upload.headers["x-goog-meta-matdesc"], &[r#""smkId":"12""#, r#""keySize":"256""#]);
    assert!(
        server.seen(QUERY).iter().any(|request| request.json()["sqlText"].as_str().unwrap().starts_with("DROP STAGE"))
    );
}

#[test]
fn ca_cert_reaches_the_upload_to_a_stage() {
    let server = Scripted::start(|request, _| match request.json()["sqlText"].as_str().unwrap_or_default() {
        "" => success(json!({"token": "t", "sessionInfo": {"databaseName": "DB"}})),
        put if put.starts_with("PUT") => success(json!({
            "stageInfo": {"locationType": "S3", "location": "bucket/in/", "region": "us-east-1", "endPoint": request.headers["host"], "creds": {"AWS_KEY_ID": "a", "AWS_SECRET_KEY": "b"}},
            "encryptionMaterial": [{"queryStageMasterKey": "A".repeat(43) + "=", "queryId": "q", "smkId": 12}],
        })),
        _ => success(json!({"rowtype": [], "rowset": []})),
    });
    let (project, gate) = (Project::local(), crate::support::servers::start_on("tls", &[server.port]));
    project.connect(
        "far",
        &format!("snowflake://me:{SECRET}@127.0.0.1:{}/db?ca_cert={}", gate.port, gate.authority.display()),
    );
    project.tutti(&["preview", project.job_file(&project.given("src", "n int", "(1)")), "src", "--on", "far"], 1);
    assert_eq!(server.seen("/bucket/in/part_00001.parquet").len(), 1);
}
