//! The REST step, against real programs and against scripted faults.

use std::io::Write;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tutti_api::{CountRows, PastedUrl};

use crate::on_every_platform;
use crate::support::scripted::{Answer, Request, Scripted};
use crate::support::servers::{Server, free_port, start_on};
use crate::support::{Platform, Project, assert_mentions, lines};

/// Datasette's, with the ports of json-server and of the OAuth 2 provider.
static REAL: LazyLock<(Server, [u16; 2])> = LazyLock::new(|| {
    let ports = [free_port(), free_port()];
    (start_on("web-apis", &ports), ports)
});

fn ok(body: Value) -> Answer {
    Answer::With(200, body.to_string().into_bytes())
}

fn headed(status: u16, header: String, body: Value) -> Answer {
    Answer::Headed(status, header + "\r\n", body.to_string().into_bytes())
}

fn number(request: &Request, name: &str, usual: usize) -> usize {
    request.parameter(name).map_or(usual, |text| text.parse().unwrap())
}

fn things(ids: std::ops::Range<usize>) -> Value {
    ids.map(|id| json!({"id": id})).collect()
}

fn api_on(
    platform: Platform,
    script: impl Fn(&Request, usize) -> Answer + Send + Sync + 'static,
) -> (Project, Scripted) {
    let (project, server) = (Project::on(platform), Scripted::start(script));
    project.connect("api", &format!("http://127.0.0.1:{}?token=${{env:TUTTI_STORE_SECRET}}", server.port));
    (project, server)
}

fn api(script: impl Fn(&Request, usize) -> Answer + Send + Sync + 'static) -> (Project, Scripted) {
    api_on(Platform::DuckDb, script)
}

fn rest(settings: &str) -> String {
    let path = if settings.contains("path:") { "" } else { "path: /things," };
    format!("{{id: src, type: REST, connection: api, {path} {settings}}}")
}

fn load(source: &str, target: &str) -> String {
    format!("{}, {{id: dst, type: DATABASE_TARGET, from: [src], table: t, {target}}}", rest(source))
}

#[track_caller]
fn loaded(project: &Project, settings: &str) -> String {
    project.run(&load(settings, "truncate: true")).unwrap();
    project.sql("SELECT count(*), count(DISTINCT id) FROM t").concat()
}

#[test]
fn real_servers_give_every_row_by_each_kind_of_paging() {
    let (project, (datasette, [json_server, _])) = (Project::local(), &*REAL);
    project.connect("api", &format!("http://127.0.0.1:{}/shop", datasette.port));
    let objects = "path: /things.json, rows: $.rows, query: {_shape: objects, _size: 100}";
    for paging in
        ["", "paging: {kind: next_url, next: $.next_url}", "paging: {kind: cursor, next: $.next, parameter: _next}"]
    {
        assert_eq!(loaded(&project, &format!("{objects}, {paging}")), "250|250");
    }
    assert_eq!(project.sql("SELECT name, updated FROM t WHERE id = 12"), ["thing 12 é|2031-01-02T00:00:02Z"]);
    assert_eq!(loaded(&project, "path: /things.json, query: {_shape: array, _size: 100}"), "250|250");
    project.connect("api", &format!("http://127.0.0.1:{json_server}"));
    for settings in [
        "query: {_page: 1, _limit: 40}",
        "query: {_limit: 50}, paging: {kind: page, parameter: _page}",
        "query: {_limit: 60}, paging: {kind: offset, parameter: _start}",
    ] {
        assert_eq!(loaded(&project, settings), "250|250");
    }
    let refusal = project.run(&load("query: {_start: 0, _limit: 60}", "truncate: true")).unwrap_err();
    assert_mentions(&refusal, &["gave 60 rows", "x-total-count is 250", "paging", "_start"]);
    let refusal = project.run(&load("query: {_limit: 60}, paging: {kind: page}", "truncate: true")).unwrap_err();
    assert_mentions(&refusal, &["Page 2 has the same rows"]);
    assert_eq!(loaded(&project, "query: {_limit: 60}, paging: {kind: none}"), "60|60");
}

#[test]
fn an_access_token_is_fetched_once_and_renewed_when_it_is_refused() {
    let server = Scripted::start(|request, earlier| match earlier {
        1 => Answer::With(401, Vec::new()),
        _ => ok(json!([{"token": request.headers["authorization"]}])),
    });
    for (index, more) in ["", "&refresh_token=${env:TUTTI_STORE_SECRET}"].into_iter().enumerate() {
        let (project, provider, path) = (Project::local(), REAL.1[1], format!("path: /{index}"));
        let options = format!(
            "token_url=http://127.0.0.1:{provider}/token&client_id=me&client_secret=${{env:TUTTI_STORE_SECRET}}&scope=read{more}"
        );
        project.connect("api", &format!("http://127.0.0.1:{}?{options}", server.port));
        let tokens =
            [(); 3].map(|()| project.run(&load(&path, "truncate: true")).map(|_| project.table("t").concat()).unwrap());
        assert!(tokens[0].starts_with("Bearer ey") && tokens[1] == tokens[2], "{tokens:?}");
        assert_eq!(server.seen(&format!("/{index}")).len(), 4);
    }
}

#[test]
fn a_replaced_refresh_token_is_used_for_the_next_renewal() {
    let server = Scripted::start(|request, earlier| match request.path.as_str() {
        "/token" if request.headers.contains_key("authorization") => {
            Answer::With(401, b"{\"error\": \"invalid_client\"}".into())
        }
        "/token" => ok(json!({"access_token": "a", "expires_in": 0, "refresh_token": format!("next{earlier}")})),
        _ => ok(things(0..1)),
    });
    let (project, url) = (Project::local(), format!("http://127.0.0.1:{}", server.port));
    let secrets = "client_secret=${env:TUTTI_STORE_SECRET}&refresh_token=${env:TUTTI_STORE_SECRET}";
    project.connect("api", &format!("{url}?token_url={url}/token&client_id=me&{secrets}"));
    (0..2).for_each(|_| drop(loaded(&project, "")));
    assert_mentions(
        &String::from_utf8_lossy(&server.seen("/token")[3].body),
        &["refresh_token=next1&", "client_id=me"],
    );
}

#[test]
fn secrets_go_only_to_the_connections_own_origin() {
    let secret = std::env::var("TUTTI_STORE_SECRET").unwrap();
    let other = Scripted::start(|_, earlier| ok(things(10 + earlier..11 + earlier)));
    let elsewhere = format!("http://127.0.0.1:{}/other", other.port);
    let server = Scripted::start(move |request, _| match request.path.split_once('?').unwrap() {
        ("/moved", query) => headed(302, format!("Location: {elsewhere}?{query}"), json!([])),
        ("/linked", query) => headed(200, format!("Link: <{elsewhere}?{query}>; rel=next"), things(0..1)),
        _ => Answer::With(400, format!("{} {}", request.path, request.headers["authorization"]).into_bytes()),
    });
    let project = Project::local();
    let options = "api_key=${env:TUTTI_STORE_SECRET}&key_parameter=key&token=${env:TUTTI_STORE_SECRET}";
    project.connect("api", &format!("http://127.0.0.1:{}?{options}", server.port));
    assert_eq!(loaded(&project, "path: /moved, headers: {X-Own: mine}"), "1|1");
    assert_eq!(loaded(&project, "path: /linked"), "2|2");
    assert!(server.seen("/").iter().all(|request| request.parameter("key") == Some(&secret)));
    for request in other.seen("/") {
        assert!(
            request.path == "/other"
                && !request.headers.contains_key("authorization")
                && !request.headers.contains_key("x-own")
        );
    }
    assert_mentions(&project.run(&load("", "")).unwrap_err(), &["HTTP 400", "key=*** "]);
    assert!(!project.has_text_in_any_file(&secret));
    assert_mentions(&project.problems(&rest("headers: {Authorization: Bearer typed}")), &["This header is a secret"]);
    assert_mentions(&project.tutti(&["connection", "add", "plain", "http://api.example.com"], 2).err, &["allow_http"]);
}

#[test]
fn any_sign_of_more_rows_fails_a_step_without_paging() {
    let cases = [
        (json!({"has_more": true}), "starting_after"),
        (json!({"meta": {"next_cursor": "c"}}), r#""next":"$.meta.next_cursor","parameter":"cursor""#),
        (json!({"nextPageToken": "c"}), r#""parameter":"pageToken""#),
        (json!({"pageInfo": {"hasNextPage": true, "endCursor": "c"}}), "$.pageInfo.endCursor"),
        (json!({"total": 3, "offset": 0}), r#""kind":"offset""#),
        (json!({"count": 3}), "$.count is 3"),
        (json!({"page": 1, "total_pages": 2}), r#""kind":"page""#),
        (json!({"offset": "itr/rec"}), "$.offset"),
        (json!({"done": false}), "$.done"),
        (json!({"has_more": false, "end_cursor": "c"}), ""),
        (json!({"total": 2, "next": null, "count": 2, "tags": [], "links": [{"rel": "self"}]}), ""),
    ];
    let replies = cases.clone();
    let (project, _server) = api(move |request, _| {
        let mut reply = replies[number(request, "case", 0)].0.clone();
        reply["data"] = things(0..2);
        ok(reply)
    });
    for (index, (_, said)) in cases.iter().enumerate() {
        match project.run(&load(&format!("query: {{case: {index}}}"), "truncate: true")) {
            Ok(_) => assert_eq!(*said, ""),
            Err(refusal) => assert_mentions(&refusal, &["paging", if said.is_empty() { "no failure" } else { said }]),
        }
    }
}

#[test]
fn paging_goes_on_past_short_and_empty_pages_and_fails_where_rows_would_be_lost() {
    let (project, server) = api(|request, earlier| {
        let (page, after) = (number(request, "page", 1), number(request, "after", 0));
        ok(match request.path.split('?').next().unwrap() {
            "/short" => things([0..3, 3..4, 4..7, 0..0][page - 1].clone()),
            "/empty" if after == 0 => json!({"data": [], "next": "1"}),
            "/empty" => json!({"data": things(0..2), "next": null}),
            "/last" => json!({"data": things(after + 1..after + 3), "has_more": after == 0}),
            "/shrinks" => json!({"data": things(2 * page..2 * page + 2), "total": 7 - page}),
            "/circle" => json!({"data": things(earlier..earlier + 1), "next": "1"}),
            _ => json!({"data": things(0..2), "next_cursor": "x"}),
        })
    });
    let cursor =
        |path: &str, next: &str| format!("path: {path}, paging: {{kind: cursor, next: '{next}', parameter: after}}");
    assert_eq!(loaded(&project, "path: /short, paging: {kind: page}"), "7|7");
    assert_eq!(loaded(&project, &cursor("/empty", "$.next")), "2|2");
    assert_eq!(loaded(&project, &cursor("/last", "$.data[-1].id")), "4|4");
    let failure = |settings: &str| project.run(&load(settings, "truncate: true")).unwrap_err();
    assert_mentions(&failure("path: /shrinks, paging: {kind: page}"), &["$.total went from 6 to 5"]);
    assert_mentions(&failure(&cursor("/circle", "$.next")), &["the same request"]);
    assert_mentions(&failure(&cursor("/things", "$.mistyped")), &["$.next_cursor leads to a next page"]);
    assert_mentions(&failure("rows: $.mistyped"), &["no rows at $.mistyped"]);
    assert_eq!((project.table("t").len(), server.seen("/circle").len()), (4, 2));
}

#[test]
fn passing_faults_are_retried_and_others_leave_the_table() {
    let (project, server) = api(|request, earlier| match (request.path.as_str(), earlier) {
        ("/things", 0) => Answer::With(503, Vec::new()),
        ("/things", 1) => Answer::Nothing,
        ("/things", 2) => headed(429, "Retry-After: 1".into(), json!({})),
        ("/things", _) => {
            let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            packed.write_all("\u{feff}[{\"id\": 1}]".as_bytes()).unwrap();
            Answer::Headed(200, "Content-Encoding: gzip\r\n".into(), packed.finish().unwrap())
        }
        ("/down", _) => Answer::With(500, b"at work".into()),
        ("/closed", _) => headed(429, "Retry-After: 86400".into(), json!({})),
        ("/page", _) => Answer::With(200, b"<html>Sign in</html>".into()),
        ("/partial", _) => ok(json!({"data": {"things": things(0..1)}, "errors": [{"message": "timed out"}]})),
        ("/two", _) => ok(json!({"data": [], "included": things(0..1)})),
        _ => Answer::With(200, b"[{\"id\": 2}, {\"id\"".into()),
    });
    let began = Instant::now();
    assert_eq!(loaded(&project, ""), "1|1");
    assert!(began.elapsed() >= Duration::from_secs(1));
    for (path, said) in [
        ("/down", "at work"),
        ("/closed", "HTTP 429"),
        ("/page", "Sign in"),
        ("/partial", "timed out"),
        ("/two", "several arrays"),
        ("/cut", "other than JSON"),
    ] {
        assert_mentions(&project.run(&load(&format!("path: {path}"), "truncate: true")).unwrap_err(), &[said]);
    }
    assert_eq!(
        (project.table("t"), server.seen("/down").len(), server.seen("/closed").len()),
        (vec!["1".into()], 6, 1)
    );
}

#[test]
fn graphql_gets_its_cursor_and_values_as_variables() {
    let (project, server) = api(|request, earlier| {
        let info = json!({"hasNextPage": request.json()["variables"]["after"].is_null(), "endCursor": "c\"1"});
        ok(json!({"data": {"things": {"nodes": things(earlier..earlier + 1), "pageInfo": info}}}))
    });
    let query = "query($after: String) { things(after: $after) { nodes {id} } }";
    let step = rest(&format!(
        "from: [given], body: {{query: '{query}', variables: {{id: 'a {{id}}'}}}}, paging: {{kind: cursor, next: $.data.things.pageInfo.endCursor, parameter: after}}"
    ));
    let rows = project.preview(&format!("{}, {step}", project.given("given", "id VARCHAR", "('\"}')"))).unwrap();
    assert_eq!((rows.columns[1].name.as_str(), rows.rows.len()), ("id_2", 2));
    assert_eq!(
        server.seen("/").last().unwrap().json(),
        json!({"query": query, "variables": {"id": "a \"}", "after": "c\"1"}})
    );
}

fn each_input_row_makes_a_request_in_which_its_values_stay_text(platform: Platform) {
    let (project, server) = api_on(platform, |request, _| match request.parameter("n") {
        Some("3") => ok(json!([])),
        _ => ok(json!([{"asked": request.path, "header": request.headers["x-name"]}, {}])),
    });
    let run = |id: &str, rows: &str| {
        let (given, settings) = (
            project.given(id, "name VARCHAR, n INTEGER", rows),
            "path: '/users/{name}/orders', query: {n: '{n}', q: '{name}'}, headers: {X-Name: '{name}'}",
        );
        project.run(&format!("{given}, {}", load(&format!("from: [{id}], {settings}"), "truncate: true")))
    };
    run("good", "('a/b?c=d#e&f', 1), ('% {n}', 2), ('none', 3)").unwrap();
    let expected = [
        "% {n}|2|/users/%25%20%7Bn%7D/orders?n=2&q=%25%20%7Bn%7D|% {n}",
        "% {n}|2|NULL|NULL",
        "a/b?c=d#e&f|1|/users/a%2Fb%3Fc%3Dd%23e%26f/orders?n=1&q=a%2Fb%3Fc%3Dd%23e%26f|a/b?c=d#e&f",
        "a/b?c=d#e&f|1|NULL|NULL",
    ];
    assert_eq!(project.table("t"), expected);
    assert_mentions(&run("dots", "('..', 1)").unwrap_err(), &["only dots"]);
    assert_mentions(&run("blanks", "(NULL, 1)").unwrap_err(), &["NULL in \"name\""]);
    run("no_rows", "('none', 3)").unwrap();
    assert_eq!((project.table("t").len(), server.seen("/").len(), project.leftovers()), (0, 4, vec![]));
}

fn an_incremental_load_follows_new_fields_and_asks_for_each_page_once(platform: Platform) {
    let rows = Arc::new(Mutex::new(Vec::<&str>::new()));
    let served = rows.clone();
    let (project, server) = api_on(platform, move |request, _| {
        let since = request.parameter("since").unwrap_or_default().replace("%3A", ":");
        let is_later = |row: &&str| serde_json::from_str::<Value>(row).unwrap()["at"].as_str() > Some(&since);
        Answer::With(
            200,
            format!("[{}]", Vec::from_iter(served.lock().unwrap().iter().copied().filter(is_later)).join(","))
                .into_bytes(),
        )
    });
    let run = |all: &[&'static str]| {
        *rows.lock().unwrap() = all.to_vec();
        project.run(&load("delta_column: at, delta_parameter: since", "keys: [id]")).unwrap();
    };
    run(&[]);
    run(&[r#"{"id": 1, "at": "2021-01-01T10:00:00Z", "n": 5, "later": null, "note": "a"}"#]);
    run(&[
        r#"{"id": 1, "at": "2021-01-02T10:00:00Z", "n": 5}"#,
        r#"{"id": 2, "at": "2021-01-02T10:00:00+01:00", "n": 98765432109.87654321, "later": 7}"#,
    ]);
    run(&[]);
    assert_eq!(
        project.table("t"),
        ["1|2021-01-02T10:00:00Z|5.00000000|NULL|NULL", "2|2021-01-02T09:00:00Z|98765432109.87654321|7|NULL"]
    );
    let sent = Vec::from_iter(
        server.seen("/").iter().map(|request| request.parameter("since").unwrap_or_default().replace("%3A", ":")),
    );
    assert_eq!(sent, ["", "", "2021-01-01T08:59:59Z", "2021-01-02T08:59:59Z"]);
    run(&[r#"{"id": 3, "at": "2021-01-03T10:00:00Z", "nested": {"a": [1]}}"#]);
    assert_eq!(
        lines(&project.preview("{id: t, type: SQL_QUERY, sql: 'SELECT nested FROM t WHERE id = 3'}").unwrap()),
        [r#"{"a":[1]}"#]
    );
}

on_every_platform!(
    each_input_row_makes_a_request_in_which_its_values_stay_text,
    an_incremental_load_follows_new_fields_and_asks_for_each_page_once
);

#[test]
fn requests_keep_to_the_rate_limit_across_threads() {
    let (project, server) = (Project::local(), Scripted::start(|_, _| ok(things(0..1))));
    project.connect("api", &format!("http://127.0.0.1:{}?rate_limit=10", server.port));
    let (began, numbers) = (Instant::now(), "{id: numbers, type: SERIES, column: n, start: 1, end: 8}");
    project.run(&format!("{numbers}, {}", load("from: [numbers], path: '/{n}', threads: 8", ""))).unwrap();
    assert!(began.elapsed() >= Duration::from_millis(700) && project.table("t").len() == 8);
}

#[test]
fn the_editor_gets_a_step_from_a_command_and_paging_from_the_first_reply() {
    let (project, server) = api(|_, _| ok(json!({"data": things(0..2), "tags": ["a"], "has_more": true, "end": "c1"})));
    let pasted = |url: String| project.api.read_request(PastedUrl { url }).unwrap();
    let known = pasted(format!("curl 'http://127.0.0.1:{}/things?a=1' -H 'Authorization: Bearer t'", server.port));
    assert_eq!(
        (json!(known.settings), known.connection.is_none()),
        (json!({"path": "/things", "query": {"a": "1"}, "connection": "api"}), true)
    );
    assert_eq!(
        pasted("https://api.example.com/v1/x".into()).connection.unwrap().values["url"],
        "https://api.example.com"
    );
    let reply = project
        .api
        .first_reply(CountRows { job: project.job(&rest("")), step: "src".into(), token: String::new() })
        .unwrap();
    assert_eq!(
        (reply.rows.as_deref(), reply.arrays),
        (Some("$.data"), vec![("$.data".into(), 2), ("$.tags".into(), 1)])
    );
    assert_eq!(reply.paging, Some(json!({"kind": "cursor", "next": "$.end", "parameter": "after"})));
}
