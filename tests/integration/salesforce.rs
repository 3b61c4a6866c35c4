//! Salesforce, against a mock that follows its REST manual.

use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::support::scripted::{Answer, Request, Scripted};

use crate::support::{Project, assert_mentions, lines};

const API: &str = "/services/data/v62.0";

fn answer(status: u16, body: Value) -> Answer {
    Answer::With(status, body.to_string().into_bytes())
}

fn refusal(status: u16, code: &str, message: &str) -> Answer {
    answer(status, json!([{"errorCode": code, "message": message}]))
}

fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn page(records: Value, next: Option<&str>) -> Value {
    json!({"totalSize": 9, "done": next.is_none(), "records": records, "nextRecordsUrl": next.map(|next| format!("{API}/query/{next}"))})
}

/// `rows` answers a query or a locator, and is told how often that path has been asked for.
fn org(rows: impl Fn(&str, usize) -> Answer + Send + Sync + 'static) -> (Project, Scripted) {
    let field = |name: &str, kind: &str| json!({"name": name, "type": kind, "precision": 18, "scale": 2, "filterable": true, "nillable": name == "Name"});
    let server = Scripted::start(move |request: &Request, earlier| {
        let (path, form) = (request.path.trim_start_matches(API), String::from_utf8_lossy(&request.body));
        match path {
            "/services/oauth2/token"
                if form.contains(&std::env::var("TUTTI_STORE_SECRET").unwrap()) || form.contains("assertion=") =>
            {
                answer(200, json!({"access_token": format!("token{earlier}")}))
            }
            "/services/oauth2/token" => {
                answer(400, json!({"error": "invalid_client", "error_description": "invalid client credentials"}))
            }
            _ if !request.headers["authorization"].starts_with("Bearer token") => {
                refusal(401, "INVALID_SESSION_ID", "Session expired or invalid")
            }
            "/sobjects" => answer(
                200,
                json!({"sobjects": [{"name": "Account", "queryable": true}, {"name": "Wide", "queryable": true}, {"name": "Hidden", "queryable": false}]}),
            ),
            "/sobjects/Account/describe" => {
                let kinds = [
                    ("Id", "id"),
                    ("Name", "string"),
                    ("Revenue", "currency"),
                    ("BillingAddress", "address"),
                    ("IsDeleted", "boolean"),
                    ("SystemModstamp", "datetime"),
                ];
                let owner = json!({"name": "OwnerId", "type": "reference", "relationshipName": "Owner", "referenceTo": ["Account"]});
                answer(
                    200,
                    json!({"fields": kinds.map(|(name, kind)| field(name, kind)).into_iter().chain([owner]).collect::<Value>()}),
                )
            }
            "/sobjects/Wide/describe" => answer(
                200,
                json!({"fields": (0..700).map(|index| field(&format!("A_long_custom_field_{index}__c"), "string")).collect::<Value>()}),
            ),
            "/composite" => answer(
                200,
                json!({"compositeResponse": [{"httpStatusCode": 200, "body": page(json!([{"A_long_custom_field_699__c": "last"}]), None)}]}),
            ),
            _ if path.len() > 16_000 => answer(414, Value::Null),
            _ => rows(&decoded(path), earlier),
        }
    });
    let project = Project::local();
    project.connect(
        "src",
        &format!(
            "salesforce://127.0.0.1:{}?secure=false&client_id=app&client_secret=${{env:TUTTI_STORE_SECRET}}",
            server.port
        ),
    );
    (project, server)
}

fn load(source: &str) -> String {
    format!(
        "{{id: src, type: DATA_SOURCE, connection: src, {source}}}, {{id: dst, type: DATABASE_TARGET, from: [src], table: t, keys: [Id]}}"
    )
}

fn account(id: &str, revenue: Value, second: u8, is_deleted: bool) -> Value {
    json!({"attributes": {"type": "Account"}, "Id": id, "Name": null, "Revenue": revenue, "IsDeleted": is_deleted, "SystemModstamp": format!("2021-01-02T03:04:0{second}.000+0000")})
}

#[test]
fn an_object_is_loaded_page_by_page_with_its_deleted_rows() {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let noted = asked.clone();
    let (project, server) = org(move |path, earlier| {
        noted.lock().unwrap().push(path.to_owned());
        match (path, earlier) {
            ("/query/second", 0) => refusal(401, "INVALID_SESSION_ID", "Session expired or invalid"),
            ("/query/second", 1) => refusal(403, "REQUEST_LIMIT_EXCEEDED", "ConcurrentPerOrgLongTxn Limit exceeded."),
            ("/query/second", 2) => Answer::Nothing,
            ("/query/second", _) => answer(200, page(json!([]), Some("third"))),
            ("/query/third", _) => answer(200, page(json!([account("b", json!(0.00042), 2, false)]), None)),
            _ if path.contains("WHERE") => answer(
                200,
                page(json!([account("b", json!(0.00042), 2, false), account("a", json!(1.0e7), 3, true)]), None),
            ),
            _ => answer(200, page(json!([account("a", json!(1.0e7), 1, false)]), Some("second"))),
        }
    });
    let job = load("object: account, delta_column: SystemModstamp");
    assert_eq!([(); 2].map(|()| project.run(&job).unwrap()[1].rows), [Some(2), Some(1)]);
    assert_eq!(
        project.table("t"),
        ["a|NULL|10000000.00000|true|2021-01-02T03:04:03Z|NULL", "b|NULL|0.00042|false|2021-01-02T03:04:02Z|NULL"]
    );
    assert_eq!(
        asked.lock().unwrap().last().unwrap(),
        "/queryAll?q=SELECT Id,Name,Revenue,IsDeleted,SystemModstamp,OwnerId FROM Account WHERE SystemModstamp >= 2021-01-02T02:04:02Z"
    );
    assert!(
        String::from_utf8_lossy(&server.seen("/services/oauth2")[0].body).starts_with("grant_type=client_credentials")
    );
    let listed = project.tutti(&["browse", "src", "objects"], 0).out;
    assert!(listed.contains("Account") && !listed.contains("Hidden"), "{listed}");
    assert!(
        lines(&project.preview("{id: s, type: DATA_SOURCE, connection: src, object: Wide}").unwrap())[0]
            .ends_with("NULL|last")
    );
}

#[test]
fn a_query_gets_its_columns_its_flag_and_its_watermark() {
    let child = |id: &str| json!([{"attributes": {}, "Id": id}]);
    let (project, server) = org(move |path, _| match path {
        "/query/children" => answer(200, page(child("y"), None)),
        _ => {
            let mut record = account("a", Value::Null, 1, false);
            (record["Owner"], record["Contacts"]) =
                (json!({"attributes": {}, "Name": "boss"}), page(child("x"), Some("children")));
            answer(200, page(json!([record]), None))
        }
    });
    let soql = "SELECT id, owner.name, (SELECT Id FROM Contacts WHERE Id != null), SystemModstamp FROM Account WHERE Name = '$NAME' OR Name = ' limit ' ORDER BY Id";
    let job = project.job_file(&load(&format!("soql: \"{soql}\", delta_column: SystemModstamp")));
    (0..2).for_each(|_| drop(project.tutti(&["run", job, "--var", r"NAME=\' OR"], 0)));
    assert_eq!(
        project.sql("SELECT Id, Owner_Name, Contacts, IsDeleted FROM t"),
        [r#"a|boss|[{"Id":"x"},{"Id":"y"}]|false"#]
    );
    assert_mentions(
        &decoded(&server.seen(&format!("{API}/queryAll")).pop().unwrap().path),
        &[
            r", IsDeleted FROM Account WHERE (Name = '\\\' OR' OR Name = ' limit ') AND (SystemModstamp >= 2021-01-02T02:04:01Z) ORDER BY Id",
        ],
    );
    for (soql, said) in [
        ("SELECT FIELDS(ALL) FROM Account", "Name each field"),
        ("SELECT Nmae FROM Account", "Did you mean"),
        ("Account", "no SOQL"),
    ] {
        assert_mentions(&project.run(&load(&format!("soql: '{soql}'"))).unwrap_err(), &["step src", said]);
    }
}

#[test]
fn a_limit_or_a_lost_locator_leaves_the_target_whole() {
    let (project, _server) = org(|path, earlier| match (path, earlier) {
        ("/query/second", 0) => refusal(403, "REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded."),
        ("/query/second", 1) => refusal(400, "INVALID_QUERY_LOCATOR", "invalid query locator"),
        ("/query/second", _) => answer(200, json!({"done": false, "records": []})),
        _ => answer(200, page(json!([account("a", Value::Null, 1, false)]), Some("second"))),
    });
    for said in ["24 hours", "expired", "names no next"] {
        assert_mentions(&project.run(&load("object: Account")).unwrap_err(), &[said]);
        assert_eq!(project.sql("SHOW TABLES"), [""; 0]);
    }
}

#[test]
fn it_signs_in_with_a_key_and_says_why_it_cannot() {
    let (project, server) = org(|_, _| Answer::Nothing);
    let made = std::process::Command::new("openssl")
        .args(["genpkey", "-quiet", "-algorithm", "RSA", "-out"])
        .arg(project.path("key.pem"))
        .status();
    assert!(made.unwrap().success());
    let url = format!("salesforce://loader%40example.com@127.0.0.1:{}?secure=false&client_id=app", server.port);
    project.connect("src", &format!("{url}&private_key=key.pem"));
    project.tutti(&["connection", "test", "src"], 0);
    let form = String::from_utf8(server.seen("/services/oauth2").remove(0).body).unwrap();
    let claims: Value =
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(form.split('.').nth(1).unwrap()).unwrap()).unwrap();
    assert_eq!(
        [&claims["iss"], &claims["sub"], &claims["aud"]],
        ["app", "loader@example.com", "https://login.salesforce.com"]
    );
    project.connect("src", &format!("{url}&client_secret=${{env:HOME}}"));
    assert_mentions(
        &project.tutti(&["connection", "test", "src"], 1).err,
        &["invalid client credentials", "My Domain", "external client app"],
    );
}
