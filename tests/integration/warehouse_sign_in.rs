//! Signing in to Redshift by IAM and to Snowflake in a browser, and keeping the connection.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::scripted::{Answer, Request, Scripted};
use crate::support::servers::REDSHIFT;
use crate::support::stores::SECRET;
use crate::support::{Output, Project, assert_mentions, lines, wait_until};

#[test]
fn redshift_takes_the_password_that_aws_gives() {
    let aws = Scripted::start(|request, _| {
        let (form, secret) = (String::from_utf8_lossy(&request.body), std::env::var("TUTTI_STORE_SECRET").unwrap());
        match request.json()["workgroupName"].as_str() {
            Some(_) => Answer::With(200, json!({"dbUser": "IAMR:loader", "dbPassword": secret}).to_string().into()),
            None if form.contains("=main") => Answer::With(
                200,
                format!("<Result><DbPassword>{secret}</DbPassword><DbUser>IAM:me</DbUser></Result>").into(),
            ),
            None => Answer::With(
                404,
                b"<ErrorResponse><Error><Message>Cluster other not found.</Message></Error></ErrorResponse>".into(),
            ),
        }
    });
    let project = Project::local();
    let ask = |user: &str, target: &str| {
        let keys =
            format!("region=eu-west-1&access_key=KEY&secret_key={SECRET}&iam_endpoint=http://127.0.0.1:{}", aws.port);
        project.connect(
            "far",
            &format!("jdbc:redshift:iam://{user}127.0.0.1:{}/dev?sslmode=disable&{keys}&{target}", REDSHIFT.port),
        );
        project.query("far", "SELECT 1").map(|rows| lines(&rows))
    };
    for (user, target, service, sent) in [
        (
            "me@",
            "cluster_id=main",
            "redshift",
            "Action=GetClusterCredentials&Version=2012-12-01&ClusterIdentifier=main&DbUser=me&DbName=dev",
        ),
        ("", "cluster_id=main", "redshift", "Action=GetClusterCredentialsWithIAM&"),
        ("", "workgroup=team", "redshift-serverless", r#"{"workgroupName":"team","dbName":"dev"}"#),
    ] {
        assert_eq!(ask(user, target).unwrap(), ["1"]);
        let Request { headers, body, .. } = aws.seen("/").pop().unwrap();
        assert_mentions(&String::from_utf8(body).unwrap(), &[sent]);
        assert_mentions(&headers["authorization"], &["Credential=KEY/", &format!("/eu-west-1/{service}/aws4_request")]);
    }
    assert_mentions(
        &ask("", "cluster_id=other").unwrap_err(),
        &["Cluster other not found", "redshift:GetClusterCredentials"],
    );
}

#[test]
fn a_silent_connection_to_redshift_is_kept_alive() {
    let project = Project::local();
    let proxy = crate::support::proxy::start(REDSHIFT.port, |_| crate::support::proxy::Verdict::Pass);
    project.connect("far", &format!("redshift://me:{SECRET}@127.0.0.1:{}/dev?sslmode=disable", proxy.port));
    let child = project.start(&["query", "far", "SELECT pg_sleep(300)"]);
    // Linux lists each socket with its peer and its timer, of which 02 is the keepalive.
    let is_probing = |line: &str| {
        let fields = Vec::from_iter(line.split_whitespace());
        fields[2].ends_with(&format!(":{:04X}", proxy.port)) && fields[5].starts_with("02:")
    };
    wait_until("the timer", || std::fs::read_to_string("/proc/net/tcp").unwrap().lines().any(is_probing));
    crate::support::signal(child, "TERM");
}

fn success(data: Value) -> Answer {
    Answer::With(200, json!({"success": true, "data": data}).to_string().into())
}

#[test]
fn snowflake_opens_a_browser_once_and_says_that_passwords_have_ended() {
    let server = Scripted::start(|request, _| {
        let data = &request.json()["data"];
        let proof = ["AUTHENTICATOR", "TOKEN", "PROOF_KEY"].map(|name| data[name].as_str().unwrap_or_default());
        match (request.path.split('?').next().unwrap(), proof) {
            ("/session/authenticator-request", _) => {
                // The identity provider would lead the browser there in the end.
                let page =
                    format!("http://127.0.0.1:{}/?token=a%2Bb", data["BROWSER_MODE_REDIRECT_PORT"].as_str().unwrap());
                success(json!({"ssoUrl": page, "proofKey": "proof"}))
            }
            ("/session/v1/login-request", ["EXTERNALBROWSER", "a+b", "proof"] | ["ID_TOKEN", "again", _]) => success(
                json!({"token": "t", "masterToken": "m", "idToken": "again", "sessionInfo": {"databaseName": "DB"}}),
            ),
            ("/session/v1/login-request", _) => {
                let refusal = json!({"success": false, "code": "390197", "message": "Multi-factor authentication is required for this account."});
                Answer::With(200, refusal.to_string().into())
            }
            _ => success(json!({"rowtype": [], "rowset": []})),
        }
    });
    let project = Project::local();
    let browser = project.write("browser", "#!/bin/sh\necho opened >> log\ncurl -s --noproxy '*' \"$1\" > page\n");
    std::fs::set_permissions(&browser, std::fs::Permissions::from_mode(0o755)).unwrap();
    for name in ["one", "two"] {
        project.connect(
            name,
            &format!("snowflake://me@127.0.0.1:{}/db?secure=false&authenticator=externalbrowser", server.port),
        );
    }
    let job = project.job_file("{id: a, type: SQL_SCRIPT, connection: one, sql: CALL a()}, {id: b, type: SQL_SCRIPT, connection: two, sql: CALL b()}");
    let output = Output::from(project.command(&["run", job]).env("BROWSER", &browser).output().unwrap());
    assert_eq!((output.code, project.take_log()), (0, "opened".into()), "{}", output.err);

    project.connect("old", &format!("snowflake://me:{SECRET}@127.0.0.1:{}/db?secure=false", server.port));
    assert_mentions(
        &project.query("old", "SELECT 1").unwrap_err(),
        &["Multi-factor", "October 2026", "private_key", "externalbrowser"],
    );
}
