//! A real MongoDB as a source.

use serde_json::{Value, json};

use crate::support::servers::MONGODB;
use crate::support::{Platform, Project, assert_mentions, lines};

fn on(platform: Platform) -> Project {
    let project = Project::on(platform);
    project.connect("src", &format!("mongodb://127.0.0.1:{}/{}", MONGODB.port, project.database));
    project
}

fn run(project: &Project, command: Value) {
    project.query("src", &command.to_string()).unwrap();
}

fn insert(project: &Project, documents: Value) {
    run(project, json!({"insert": "docs", "documents": documents}));
}

fn load(source: &str, target: &str) -> String {
    format!(
        "{{id: src, type: DATA_SOURCE, connection: src, collection: docs, {source}}}, {{id: dst, type: DATABASE_TARGET, from: [src], table: t, {target}}}"
    )
}

#[test]
fn every_type_arrives_and_nested_values_are_json() {
    let project = on(Platform::DuckDb);
    let (id, day) = (json!({"$oid": "0123456789abcdef01234567"}), json!({"$date": "2031-01-02T03:04:05.678Z"}));
    let cases = [
        ("_id", id.clone(), "VARCHAR(24)", "0123456789abcdef01234567"),
        ("yes", json!(true), "BOOLEAN", "true"),
        ("long", json!(9_007_199_254_740_993_i64), "BIGINT", "9007199254740993"),
        ("float", json!(0.1), "DOUBLE", "0.1"),
        ("exact", json!({"$numberDecimal": "4.2E-9"}), "DECIMAL(28,10)", "0.0000000042"),
        ("text", json!("it's \u{1f600}"), "VARCHAR", "it's \u{1f600}"),
        ("TEXT", json!(7), "INTEGER", "7"),
        ("seen", day.clone(), "TIMESTAMPTZ", "2031-01-02T03:04:05.678000Z"),
        ("bytes", json!({"$binary": {"base64": "AP8=", "subType": "00"}}), "BINARY", "00ff"),
        (
            "code",
            json!({"$uuid": "123e4567-e89b-12d3-a456-426614174000"}),
            "UUID",
            "123e4567-e89b-12d3-a456-426614174000",
        ),
        (
            "nested",
            json!({"a\"": [1, 2.5, null, {}], "id": id, "at": day}),
            "JSON",
            r#"{"a\"":[1,2.5,null,{}],"id":"0123456789abcdef01234567","at":"2031-01-02T03:04:05.678Z"}"#,
        ),
    ];
    insert(&project, json!([Value::from_iter(cases.iter().map(|case| (case.0, case.1.clone())))]));
    project.run(&load("", "")).unwrap();
    let loaded = project.preview("{id: t, type: TABLE, table: t}").unwrap();
    let found = loaded
        .columns
        .iter()
        .zip(&loaded.rows[0])
        .map(|(column, cell)| (column.data_type.unwrap().to_string(), cell.clone().unwrap()));
    assert_eq!(Vec::from_iter(found), cases.map(|case| (case.2.to_owned(), case.3.to_owned())));
    assert_mentions(
        &project.tutti(&["browse", "src", &format!("{}.docs", project.database)], 0).out,
        &["nested", "JSON", "TEXT_2"],
    );
}

fn what_the_sample_misses_is_kept(platform: Platform) {
    let project = on(platform);
    let mut documents: Vec<Value> =
        (0..20_000).map(|id| json!({"_id": id, "size": id, "mixed": id, "none": null})).collect();
    documents[12_000] = json!({"_id": 12_000, "size": 0.5, "flag": true});
    insert(&project, documents.into());
    let job = load("delta_column: _id", "keys: [_id]");
    project.run(&job).unwrap();
    insert(&project, json!([{"_id": 20_000, "mixed": {"a": 1}, "late": "x"}]));
    assert_eq!([(); 2].map(|()| project.run(&job).unwrap()[1].rows), [Some(1), Some(0)]);
    assert_eq!(
        project.sql("SELECT _id, size, mixed, flag, late FROM t WHERE _id IN (7, 12000, 20000) ORDER BY _id"),
        ["7|7.0|7|NULL|NULL", "12000|0.5|NULL|true|NULL", "20000|NULL|{\"a\":1}|NULL|x"]
    );
    assert_eq!(project.sql("SELECT count(*) FROM t"), ["20001"]);
}

crate::on_every_platform!(what_the_sample_misses_is_kept);

#[test]
fn ids_of_several_types_stay_apart() {
    let (project, job) = (on(Platform::DuckDb), load("", "keys: [_id]"));
    insert(&project, json!([{"_id": 3}]));
    project.run(&job).unwrap();
    insert(
        &project,
        json!([{"_id": "3"}, {"_id": "0123456789abcdef01234567"}, {"_id": {"$oid": "0123456789abcdef01234567"}}]),
    );
    assert_mentions(&project.run(&job).unwrap_err(), &["several types", "--full-refresh"]);
    project.tutti(&["run", project.job_file(&job), "--full-refresh"], 0);
    assert_eq!(project.run(&job).unwrap()[1].rows, Some(0));
    assert_eq!(
        project.table("t"),
        ["0123456789abcdef01234567", "3", r#"{"$numberInt":"3"}"#, r#"{"$oid":"0123456789abcdef01234567"}"#]
    );
}

#[test]
fn a_filtered_load_is_incremental_and_finds_deletions() {
    let project = on(Platform::DuckDb);
    let day = |day: u8| json!({"$date": format!("2031-01-0{day}T00:00:00.001Z")});
    run(&project, json!({"create": "docs"}));
    let job = load("filter: {kind: {$ne: draft}}, delta_column: seen", "keys: [_id], deletes: remove");
    assert_eq!(project.run(&job).unwrap()[1].rows, Some(0));
    project.sql("DROP TABLE t");
    insert(
        &project,
        json!([{"_id": 1, "seen": day(1)}, {"_id": 2, "seen": day(2)}, {"_id": 3, "seen": day(3), "kind": "draft"}]),
    );
    project.run(&job).unwrap();
    insert(&project, json!([{"_id": 4, "seen": day(2)}, {"_id": 5}, {"_id": 6, "seen": day(1), "kind": "a\"}"}]));
    run(&project, json!({"delete": "docs", "deletes": [{"q": {"_id": 1}, "limit": 1}]}));
    project.run(&job).unwrap();
    assert_eq!(project.sql("SELECT _id FROM t ORDER BY 1"), ["2", "4", "5", "6"]);
    let job = project.job_file(&load(r#"filter: '{"kind": "$KIND"}'"#, "truncate: true"));
    project.tutti(&["run", job, "--var", "KIND=a\"}"], 0);
    assert_eq!(project.sql("SELECT _id FROM t"), ["6"]);
}

#[test]
fn it_signs_in_over_tls_and_says_what_is_wrong() {
    let project = on(Platform::DuckDb);
    insert(&project, json!([{"_id": 1}]));
    run(&project, json!({"createUser": "reader", "pwd": "p@ss:word", "roles": ["read"]}));
    let url = format!(
        "mongodb://reader:${{env:WORD}}@127.0.0.1:{}/{}?tls=true&tlsCAFile={}",
        MONGODB.port,
        project.database,
        MONGODB.authority.display()
    );
    project.connect("signed", &url);
    let test = |password| project.command(&["connection", "test", "signed"]).env("WORD", password).output().unwrap();
    assert!(test("p@ss:word").status.success());
    assert_mentions(&String::from_utf8_lossy(&test("wrong").stderr), &["refused the sign-in"]);
    for (settings, said) in [
        ("filter: '{a: 1}'", "double quotes"),
        ("filter: {a: {$wrong: 1}}", "$wrong"),
        ("filter: {a: 1.50}", "1.50"),
        ("object: Account", "Give a collection"),
    ] {
        assert_mentions(&project.run(&load(settings, "")).unwrap_err(), &["step src", said]);
    }
    assert_mentions(&project.run(&load("", "").replace("docs", "absent")).unwrap_err(), &["absent"]);
    assert_eq!(lines(&project.query("src", r#"{"aggregate": "docs", "pipeline": [{"$count": "n"}]}"#).unwrap()), ["1"]);
}

#[test]
fn a_read_goes_where_the_read_preference_says() {
    let (project, set) = (Project::local(), crate::support::servers::start_on("mongodb", &[1]));
    let host = format!("127.0.0.1:{}", set.port);
    project.connect("src", &format!("mongodb://{host}/admin?directConnection=true"));
    run(&project, json!({"replSetInitiate": {"_id": "one", "members": [{"_id": 0, "host": host}]}}));
    let connect = |preference: &str| {
        project.connect("src", &format!("mongodb://{host}/shop?replicaSet=one&readPreference={preference}"));
    };
    connect("secondaryPreferred&readConcernLevel=majority");
    insert(&project, json!([{"_id": 1}]));
    run(&project, json!({"profile": 2}));
    project.run(&load("", "")).unwrap();
    let read = json!({"find": "system.profile", "filter": {"command.find": "docs"}, "projection": {"command": 1}});
    let commands = lines(&project.query("src", &read.to_string()).unwrap());
    assert_mentions(commands.last().unwrap(), &["secondaryPreferred", "majority"]);
    assert_eq!(project.table("t"), ["1"]);
}
