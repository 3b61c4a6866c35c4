//! SSH connections, against a real sshd.

use tutti_sql::Vendor;

use crate::scripts::{check_scripts, check_that_children_end};
use crate::support::servers::{self, SSHD};
use crate::support::stores::{fingerprint, ssh_file as file};
use crate::support::{Output, Project, assert_mentions, copy};

/// It never reads the known hosts of whoever runs the tests.
fn url(login: &str, options: &str) -> String {
    format!("ssh://{login}@127.0.0.1:{}?known_hosts=known&{options}", SSHD.port)
}

fn with_host() -> Project {
    let project = Project::local();
    project.connect("box", &url("tester", &format!("key={}&host_key={}", file("plain"), fingerprint("host_ed25519"))));
    project
}

#[test]
fn an_unknown_host_key_is_shown_and_a_changed_one_refused() {
    let (project, real) = (Project::local(), fingerprint("host_ed25519"));
    let connect = |more: &str| project.connect("box", &url("tester", &format!("key={}&{more}", file("plain"))));
    let test = |code| project.tutti(&["connection", "test", "box"], code).err;
    connect("");
    assert_mentions(&test(1), &["is unknown", &format!("tutti connection trust box {real}")]);
    assert_mentions(
        &project.run("{id: s, type: SHELL_SCRIPT, connection: box, script: a}").unwrap_err(),
        &["step s, connection", &real],
    );
    assert_mentions(&project.tutti(&["connection", "trust", "box"], 1).err, &[&real, "Nothing was accepted"]);
    assert_mentions(
        &project.tutti(&["connection", "trust", "box", &fingerprint("stranger")], 1).err,
        &["not that one"],
    );
    project.tutti(&["connection", "trust", "box", &real], 0);
    test(0);
    connect(&format!("host_key={}", fingerprint("stranger")));
    assert_mentions(&test(1), &["has changed"]);
    connect("");
    for (key, code) in [("host_ecdsa.pub", 0), ("stranger.pub", 1)] {
        project.write(
            "known",
            format!("nonsense\n[127.0.0.1]:{} {}", SSHD.port, std::fs::read_to_string(file(key)).unwrap()),
        );
        assert_eq!(test(code).contains("has changed"), code == 1);
    }
}

#[test]
fn a_password_a_locked_key_and_the_agent_sign_in() {
    let (project, host_key) = (Project::local(), format!("host_key={}", fingerprint("host_ed25519")));
    let locked = format!("key={}&passphrase=${{env:GIVEN}}", file("locked"));
    let agent = ["ssh-agent", "bash", "-c", r#"for key in $GIVEN; do ssh-add -q "$key"; done; exec "$@""#, "-"];
    for (login, options, starter, given, said) in [
        ("tester:${env:GIVEN}", "", &[][..], "open-sesame".to_owned(), "works"),
        ("tester:${env:GIVEN}", "", &[], "wrong".into(), "refuses the password"),
        ("tester", &locked, &[], "two words".into(), "works"),
        ("tester", &locked, &[], "wrong".into(), "passphrase"),
        ("tester", &format!("key={}", file("stranger")), &[], String::new(), "refuses the key"),
        ("tester", "key=missing", &[], String::new(), "Cannot read"),
        ("tester", "", &agent, format!("{} {}", file("stranger"), file("plain")), "works"),
        ("tester", "", &agent, file("stranger"), "none of the SSH agent's 1 keys"),
        ("tester", "", &[], String::new(), "no SSH agent answers"),
    ] {
        project.connect("box", &url(login, &format!("{host_key}&{options}")));
        let mut command = project.command_through(starter, &["connection", "test", "box"]);
        assert_mentions(
            &Output::from(command.env("GIVEN", given).env_remove("SSH_AUTH_SOCK").output().unwrap()).err,
            &[said],
        );
    }
    project.connect("box", &format!("ssh://tester@127.0.0.1:{}", servers::free_port()));
    assert_mentions(&project.tutti(&["connection", "test", "box"], 1).err, &["Cannot connect to SSH"]);
    assert_mentions(
        &project.problems(
            "{id: a, type: SQL_SCRIPT, connection: box, sql: a}, {id: b, type: SHELL_SCRIPT, connection: local, script: a}",
        ),
        &["not a database", "not SSH"],
    );
}

#[test]
fn a_remote_script_behaves_like_a_local_one() {
    let project = with_host();
    check_scripts(&project, "connection: box,");
    let script = "echo $PWD $0 > $OUT/log; ps -A -o args= > $OUT/processes";
    project.store(
        "job",
        &format!("variables: {{OUT: '{}', V: in-no-arguments}}", project.path("").display()),
        &format!("{{id: s, type: SHELL_SCRIPT, connection: box, script: '{script}'}}"),
    );
    project.tutti(&["run", "job"], 0);
    let log = project.take_log();
    let (folder, own_file) = log.split_once(' ').unwrap();
    assert!(
        folder == file("home")
            && !std::path::Path::new(own_file).exists()
            && !project.read("processes").contains("in-no-arguments")
    );
    assert_eq!(project.statuses(&["run", "job", "--on", "local"], 0), "s:skipped");
}

#[test]
fn a_remote_script_never_outlives_its_run() {
    check_that_children_end(&with_host(), "connection: box,");
}

#[test]
fn a_file_watch_looks_through_sftp() {
    let project = with_host();
    let steps = "{id: make, type: SHELL_SCRIPT, connection: box, script: 'mkdir -p \"in box/sub.ok\"; touch \"in box\"/{a.ok,b.txt}'},
        {id: wait, type: FILE_WATCH, connection: box, directory: '~/in box', pattern: '*.ok', interval: 500ms, delete: true},
        {id: list, type: SET_VARIABLE, after: [wait], connection: box, variable: LEFT, shell: 'echo \"in box\"/*'}";
    assert_mentions(
        &project.tutti(&["run", project.job_file(steps)], 0).err,
        &["$LEFT is \"in box/b.txt in box/sub.ok\""],
    );
}

#[test]
fn databases_are_read_and_written_through_a_tunnel() {
    for vendor in [Vendor::POSTGRES, Vendor::MySql, Vendor::CLICKHOUSE] {
        let project = with_host();
        let source = project.source(vendor);
        project.connect("src", &format!("{}&tunnel=box", source.url(source.port())));
        project.tutti(&["connection", "rename", "box", "bastion"], 0);
        source.create("wide", "n INTEGER, v VARCHAR(500)");
        let rows = "{id: q, type: SQL_QUERY, sql: \"select cast(range as integer) as n, repeat(md5(cast(range as varchar)), 10) as v from range(20000)\"}";
        project
            .run(&format!("{rows}, {{id: w, type: WRITE_TO_DATABASE, from: [q], connection: src, table: wide}}"))
            .unwrap();
        project.run(&copy("table: wide, partition: {column: n, rows: 5000}", "")).unwrap();
        assert_eq!(
            project.sql("SELECT count(DISTINCT n) FROM t WHERE v = repeat(md5(n::varchar), 10)"),
            ["20000"],
            "{vendor}"
        );
        project.connect("src", &format!("{}&tunnel=bastion", source.url(1)));
        assert_mentions(&project.query("src", "SELECT 1").unwrap_err(), &["cannot reach 127.0.0.1:1"]);
    }
}

#[test]
fn a_jdbc_driver_goes_through_a_tunnel() {
    let project = with_host();
    let connect = |port: u16| {
        let url = format!("jdbc:postgresql://127.0.0.1:{port}/postgres?user=postgres&sslmode=disable");
        let options = ["--option", "driver=/usr/share/java/postgresql.jar", "--option", "tunnel=box"];
        project.tutti(&[&["connection", "add", "src", &url, "--replace"][..], &options].concat(), 0);
    };
    connect(servers::POSTGRES.port);
    project.run(&copy("sql: SELECT 7 AS n", "")).unwrap();
    assert_eq!(project.table("t"), ["7"]);
    connect(1);
    assert_mentions(&project.query("src", "SELECT 1").unwrap_err(), &["cannot reach 127.0.0.1:1"]);
}

#[test]
fn tls_through_a_tunnel_still_verifies_the_server() {
    let (project, server) = (with_host(), &servers::POSTGRES);
    let url = format!("postgres://postgres@127.0.0.1:{}/postgres?tunnel=box&sslmode=verify-full", server.port);
    project.connect("pg", &url);
    assert_mentions(&project.query("pg", "SELECT 1").unwrap_err(), &["certificate"]);
    project.connect("pg", &format!("{url}&sslrootcert={}", server.authority.display()));
    assert_eq!(
        project.query("pg", "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()").unwrap().rows,
        [[Some("true".into())]]
    );
}
