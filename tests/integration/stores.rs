//! File stores: MinIO, Azurite, a real sshd, and a stand-in for WebHDFS.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use tutti_sql::Vendor;

use crate::on_every_store;
use crate::support::proxy::{self, Verdict};
use crate::support::scripted::{Answer, Scripted};
use crate::support::servers::{AZURITE, GCS, MINIO, SSHD, WEBHDFS, free_port};
use crate::support::stores::{SECRET, Store};
use crate::support::{Dice, Output, Project, assert_mentions, lines};

const FAR: &str = "{id: far, type: REMOTE_FILE_SCANNER, connection: far, prefix: DB.in, settle: 0s, only_new: true}";
const LOAD: &str =
    "{id: rows, type: LOCAL_FILE, from: [far]}, {id: load, type: TABLE, from: [rows], table: t, construct: create}";
const PULL: &str = "{id: pull, type: PULL_FILES, from: [far], directory: back}";

fn noise(bytes: usize) -> Vec<u8> {
    let mut dice = Dice(7);
    (0..bytes / 4).flat_map(|_| (dice.below(1 << 31) as u32).to_le_bytes()).collect()
}

fn files_come_back_as_they_went(store: Store) {
    let project = Project::with_store(store);
    // The last takes three parts.
    let files = [
        ("a b+c%20&é#?.txt", b"odd".to_vec()),
        ("deep/er/b.txt", b"deep".to_vec()),
        ("empty", Vec::new()),
        ("large.bin", noise(17 << 20)),
    ];
    files.iter().for_each(|(name, content)| project.arrive(&format!("out/{name}"), content));
    project.tutti(&["connection", "test", "far"], 0);
    project.push("out", "DB.in");
    assert_eq!(project.far_files("DB.in"), ["deep", "a b+c%20&é#?.txt", "empty", "large.bin"]);
    project.run(&format!("{FAR}, {PULL}")).unwrap();
    assert!(
        files.iter().all(|(name, content)| std::fs::read(project.path(&format!("back/{name}"))).unwrap() == *content)
    );

    project.arrive("again/deep/er/b.txt", "changed");
    project.push("again", "DB.in");
    assert_eq!(project.run(&format!("{FAR}, {PULL}")).unwrap()[1].rows, Some(1));
    assert_eq!(project.read("back/deep/er/b.txt"), "changed");
    assert!(!project.has_text_in_any_file(&std::env::var("TUTTI_STORE_SECRET").unwrap()));
}

fn loaded_files_are_archived_and_never_overwritten(store: Store) {
    let project = Project::with_store(store);
    let job = format!("{FAR}, {LOAD}, {{id: archive, type: MOVE_FILES, from: [far], to: DB.done}}");
    for content in ["n\n1\n", "n\n22\n"] {
        project.arrive("out/a.csv", content);
        project.push("out", "DB.in");
        project.run(&job).unwrap();
    }
    assert_eq!((project.table("t"), project.far_files("DB.in")), (vec!["1".into(), "22".into()], vec![]));
    assert_eq!(project.far_files("DB.done"), ["a.csv", "a_2.csv"]);

    project.arrive("out/a.csv", "n,m\n1,2,3\n");
    project.push("out", "DB.in");
    assert_mentions(&project.run(&job).unwrap_err(), &["step rows", &format!(": {}_more.in/a.csv", project.database)]);
    assert_eq!(project.far_files("DB.in"), ["a.csv"]);
    project.run(&format!("{FAR}, {{id: drop, type: MOVE_FILES, from: [far], delete: true}}")).unwrap();
    assert_eq!(project.far_files("DB.in"), [""; 0]);
}

fn a_folder_is_written_like_a_table(store: Store) {
    let project = Project::with_store(store);
    let frame = "type: DATAFRAME, connection: far, path: DB.lake, keys: [k]";
    let write = |rows: &str, mode: &str| {
        let source = project.given("src", "k int, v varchar", rows);
        project.run(&format!("{source}, {{id: w, {frame}, from: [src], write: {mode}}}")).unwrap()[1].rows.unwrap()
    };
    let read = |output: &str| {
        let mut rows = lines(&project.preview(&format!("{{id: r, {frame}, output: {output}}}")).unwrap());
        rows.sort();
        rows.join(" ")
    };
    assert_eq!([write("(1, 'a'), (2, 'b')", "append"), write("(1, 'a'), (2, 'c')", "upsert_append")], [2, 1]);
    assert_eq!([read("all"), read("latest"), read("delta")], ["1|a 2|b 2|c", "1|a 2|c", "2|c"]);
    write("(3, 'd')", "truncate");
    assert_eq!((read("all").as_str(), project.far_files("DB.lake").len()), ("3|d", 1));
}

fn a_flag_goes_last_and_clean_up_takes_only_its_own(store: Store) {
    let project = Project::with_store(store);
    project.arrive("other/theirs.txt", "theirs");
    project.push("other", "DB.out");
    project.arrive("out/a.txt", "a");
    let job = |more: &str, script: &str| {
        format!(
            "{{id: scan, type: FILE_SCANNER, directory: out}}, {{id: push, type: PUSH_FILES, from: [scan], connection: far, path: DB.out, flag_file: _DONE, {more}}},
             {{id: then, type: SHELL_SCRIPT, after: [push], script: '{script}'}}"
        )
    };
    project.run(&job("clean_on_failure: true", "false")).unwrap_err();
    assert_eq!(project.far_files("DB.out"), ["theirs.txt"]);
    project.run(&job("clean_on_failure: true", "true")).unwrap();
    assert_eq!(project.far_files("DB.out"), ["_DONE", "a.txt", "theirs.txt"]);

    // A file goes between the scan and its upload.
    let broken = job("after: [away]", "true") + ", {id: away, type: SHELL_SCRIPT, after: [scan], script: rm out/a.txt}";
    assert_mentions(&project.run(&broken).unwrap_err(), &["step push", "out/a.txt has gone"]);
    assert_eq!(project.far_files("DB.out"), ["a.txt", "theirs.txt"]);
    project.arrive("out/a.txt", "a");
    project.run(&job("clean_on_success: true", "true")).unwrap();
    assert_eq!(project.far_files("DB.out"), ["theirs.txt"]);
}

fn a_dropped_connection_is_tried_again(store: Store) {
    let (project, content, sent) = (Project::with_store(store), noise(3 << 20), AtomicUsize::new(0));
    project.arrive("out/a.bin", &content);
    // Once, a megabyte into the upload.
    let judge = move |bytes: &[u8]| {
        let before = sent.fetch_add(bytes.len(), Ordering::Relaxed);
        if (before..before + bytes.len()).contains(&(1 << 20)) { Verdict::Drop } else { Verdict::Pass }
    };
    project.connect("far", &store.url(proxy::start(store.port(), judge).port));
    project.push("out", "DB.in");
    project.run(&format!("{FAR}, {PULL}")).unwrap();
    assert!(std::fs::read(project.path("back/a.bin")).unwrap() == content);

    project.connect("far", &store.url(free_port()));
    assert_mentions(&project.tutti(&["connection", "test", "far"], 1).err, &["refused"]);
}

on_every_store!(
    files_come_back_as_they_went,
    loaded_files_are_archived_and_never_overwritten,
    a_folder_is_written_like_a_table,
    a_flag_goes_last_and_clean_up_takes_only_its_own,
    a_dropped_connection_is_tried_again
);

#[test]
fn an_upload_that_keeps_breaking_leaves_nothing_and_marks_nothing() {
    let project = Project::with_store(Store::S3);
    project.arrive("out/a.bin", noise(9 << 20));
    let judge = |bytes: &[u8]| {
        if bytes.windows(12).any(|piece| piece == b"partNumber=2") { Verdict::Drop } else { Verdict::Pass }
    };
    project.connect("far", &Store::S3.url(proxy::start(MINIO.port, judge).port));
    let job = "{id: scan, type: FILE_SCANNER, directory: out, only_new: true}, {id: push, type: PUSH_FILES, from: [scan], connection: far, path: DB.in, flag_file: ok}";
    assert_mentions(&project.run(job).unwrap_err(), &["step push", "far"]);
    project.connect("far", &Store::S3.url(MINIO.port));
    assert_eq!(project.far_files("DB.in"), [""; 0]);
    project.run(job).unwrap();
    assert_eq!(project.far_files("DB.in"), ["a.bin", "ok"]);
}

#[test]
fn every_page_of_a_listing_is_followed_and_no_other_folder() {
    let project = Project::with_store(Store::S3);
    (0..1_003).for_each(|number| project.arrive(&format!("out/{number}.csv"), format!("n\n{number}\n")));
    project.arrive("old/1.csv", "n\n-1\n");
    project.push("out", "DB.in");
    project.push("old", "DB.in_old");
    project.run(&format!("{FAR}, {LOAD}")).unwrap();
    assert_eq!(project.sql("SELECT count(*), count(DISTINCT n), min(n) FROM t"), ["1003|1003|0"]);
    let by_start = FAR.replace("DB.in", "DB.in/100").replace("only_new: true", "pattern: '*.csv'");
    assert_eq!(project.preview(&by_start).unwrap().rows.len(), 4);
}

/// Puts an object there as another program would, under any name.
fn put_object(store: Store, name: &str, headers: &[&str], content: &Path) {
    let (url, own) = match store {
        Store::Azure => {
            let sas = std::fs::read_to_string(AZURITE.folder.join("sas")).unwrap();
            (format!("tester/data/{name}?{sas}"), "x-ms-blob-type: BlockBlob".to_owned())
        }
        _ => {
            (format!("data/{name}"), format!("Authorization: Bearer {}", std::env::var("TUTTI_STORE_SECRET").unwrap()))
        }
    };
    let mut curl = Command::new("curl");
    curl.args(["-sSf", "--noproxy", "*", "-X", "PUT", "-H", &own, "-H", "Content-Type: text/csv", "--data-binary"]);
    curl.arg(format!("@{}", content.display())).args(headers.iter().flat_map(|header| ["-H", header]));
    assert!(curl.arg(format!("http://127.0.0.1:{}/{url}", store.port())).status().unwrap().success(), "{name}");
}

#[test]
fn objects_that_other_programs_have_made_are_listed_as_they_mean_them() {
    for store in [Store::Azure, Store::Gcs] {
        let project = Project::with_store(store);
        let (empty, rows) = (project.write("empty", ""), project.write("rows", "n\n1\n"));
        let put = |name: &str, content| put_object(store, &format!("{}_more.{name}", project.database), &[], content);
        put("in/", &empty);
        put("invoices.csv", &rows);
        assert_eq!(project.preview(FAR).unwrap().rows.len(), 0, "{store:?}: a console's empty folder is a folder");
        put("in/sub/", &empty);
        put("in/odd//name.txt", &rows);
        put("in/a.csv", &rows);
        project.run(&format!("{}, {LOAD}", FAR.replace("only_new", "pattern: '*.csv', recursive"))).unwrap();
        assert_eq!(project.table("t"), ["1"], "{store:?}");
    }
}

#[test]
fn an_object_that_google_would_unpack_is_read() {
    let project = Project::with_store(Store::Gcs);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(format!("n\n{}", "7\n".repeat(500)).as_bytes()).unwrap();
    let headers = ["Content-Encoding: gzip", "Content-Disposition: attachment; filename=Umsätze.csv"];
    let file = project.write("packed", packed.finish().unwrap());
    put_object(Store::Gcs, &format!("{}_more.in/a.csv", project.database), &headers, &file);
    project.run(&format!("{FAR}, {LOAD}")).unwrap();
    assert_eq!(project.sql("SELECT sum(n) FROM t"), ["3500"]);
}

#[test]
fn a_name_that_leads_out_of_the_folder_is_refused() {
    let project = Project::with_store(Store::Hdfs);
    let folder = WEBHDFS.folder.join(format!("files/{}_more.in", project.database));
    std::fs::create_dir_all(&folder).unwrap();
    ["a.csv", "x\\..\\..\\x.csv"].iter().for_each(|name| std::fs::write(folder.join(name), "n\n1\n").unwrap());
    for then in [PULL, LOAD] {
        assert_mentions(&project.run(&format!("{FAR}, {then}")).unwrap_err(), &["x.csv", "could lead outside"]);
    }
    assert!(!project.path("back").exists());
    assert_eq!(project.preview(FAR).unwrap().rows.len(), 2);
}

#[test]
fn each_way_to_sign_in_works_and_a_wrong_secret_is_named() {
    let (project, secret) = (Project::local(), std::env::var("TUTTI_STORE_SECRET").unwrap());
    let read = |name: &str| std::fs::read_to_string(AZURITE.folder.join(name)).unwrap();
    let (s3, azure) = (
        format!("s3://data?endpoint=http://127.0.0.1:{}", MINIO.port),
        format!("azure://tester/data?endpoint=http://127.0.0.1:{}/tester", AZURITE.port),
    );
    let principal = format!(
        "azure://tester/data?endpoint=https://127.0.0.1:{}/tester&ca_cert={}&authority={}&tenant=home&client_id=app&client_secret=${{env:GIVEN}}",
        AZURITE.tls_port,
        AZURITE.authority.display(),
        read("authority")
    );
    let gcs = format!("gs://data?endpoint=http://127.0.0.1:{}", GCS.port);
    let nowhere = format!("127.0.0.1:{}", free_port());
    let profiles =
        project.write("aws", format!("[work]\naws_access_key_id = tester\naws_secret_access_key = {secret}\n"));
    project.arrive("out/a.txt", "a");
    let job = project.job_file("{id: scan, type: FILE_SCANNER, directory: out}, {id: push, type: PUSH_FILES, from: [scan], connection: far, path: DB.in}");
    for (url, given, said) in [
        (format!("{s3}&profile=work"), "", ""),
        (format!("{s3}&access_key=tester&secret_key={SECRET}&role_arn=arn:aws:iam::123456789012:role/loader"), "", ""),
        (format!("{s3}&access_key=tester&secret_key=${{env:GIVEN}}"), "d3Jvbmcgb25l", "key"),
        (format!("{azure}&sas=${{env:GIVEN}}"), &read("sas"), ""),
        (format!("{azure}&account_key=${{env:GIVEN}}"), "d3Jvbmcgb25l", "credentials"),
        (principal.clone(), &secret, ""),
        (principal, "d3Jvbmcgb25l", "The secret is wrong"),
        (format!("{gcs}&key_file={}", GCS.folder.join("account.json").display()), "", ""),
        (gcs.clone(), "", "no credentials"),
        (format!("{gcs}&key_file=out/a.txt"), "", "JSON key"),
        (format!("{gcs}&token=${{env:GIVEN}}"), "d3Jvbmcgb25l", "Authentication required"),
        (format!("hdfs://stranger@127.0.0.1:{}", WEBHDFS.port), "", "Permission denied"),
    ] {
        project.connect("far", &url);
        let mut command = project.command(&["run", job]);
        command
            .env("GIVEN", given)
            .env("HOME", project.path("home"))
            .env_remove("GOOGLE_APPLICATION_CREDENTIALS")
            .envs(["GCE_METADATA_HOST", "GCE_METADATA_IP"].map(|name| (name, &nowhere)))
            .env("AWS_SHARED_CREDENTIALS_FILE", &profiles)
            .env("AWS_CONFIG_FILE", project.path("none"));
        let output = Output::from(command.env_remove("AWS_ACCESS_KEY_ID").output().unwrap());
        assert_eq!(output.code, i32::from(!said.is_empty()), "{url}: {}", output.err);
        assert_mentions(&output.err, &[said]);
        assert!(given.is_empty() || !output.err.contains(given));
    }
}

#[test]
fn sftp_downloads_new_files_in_order() {
    let project = Project::with_store(Store::Sftp);
    let home = SSHD.folder.join("home");
    let put = |folder: &str, name: &str| {
        let folder = home.join(format!("{}_more.{folder}", project.database));
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(name), format!("name\n{name}\n")).unwrap();
    };
    [("b", "2.csv"), ("b", "1.csv"), ("a", "0.csv"), ("a", "notes.txt")]
        .iter()
        .for_each(|(folder, name)| put(folder, name));
    let step = "{id: far, type: SFTP, connection: far, directories: [DB.b, DB.a], pattern: '*.csv', target: got, only_new: true, settle: 0s}";
    assert_eq!(
        lines(&project.preview(&format!("{step}, {{id: rows, type: LOCAL_FILE, from: [far]}}")).unwrap()),
        ["1.csv", "2.csv", "0.csv"]
    );
    assert!(!project.path("got").exists());
    // The editor cannot look at the server, and knows the columns from that preview.
    let analysis = project.api.analyze(tutti_api::WholeJob { job: project.job(&format!("{step}, {LOAD}")) }).unwrap();
    assert_eq!((analysis.steps[1].columns[0].name.as_str(), analysis.steps[1].detected.is_empty()), ("name", false));
    assert_mentions(
        &project.run(&step.replace("got,", "got, create: false,")).unwrap_err(),
        &["target", "no folder got"],
    );
    project.run(&format!("{step}, {LOAD}")).unwrap();
    put("a", "3.csv");
    project.run(&format!("{step}, {LOAD}")).unwrap();
    assert_eq!(
        (project.table("t"), project.files_in("got").len()),
        (["0.csv", "1.csv", "2.csv", "3.csv"].map(String::from).into(), 4)
    );
    [("a", "same.csv"), ("b", "same.csv")].iter().for_each(|(folder, name)| put(folder, name));
    assert_mentions(&project.run(step).unwrap_err(), &["Two files are named", "same.csv"]);
}

#[test]
fn a_schema_is_loaded_into_folders_and_exported() {
    let project = Project::with_store(Store::Azure);
    let source = project.source(Vendor::POSTGRES);
    source.sql("CREATE TABLE a (id int PRIMARY KEY, v text, n int); INSERT INTO a VALUES (1, 'x', 1), (2, 'y', 2); CREATE TABLE b (id int); INSERT INTO b VALUES (7)");
    let job = "{id: g, type: SCHEMA_LOADER, connection: src, path: lake, tables: [{name: a, watermark: n}, {name: b}],
                export: {connection: far, path: DB.copy, command: 'echo \"$FOLDER\" >>exported'}}";
    let copy = |table: &str| {
        let mut rows = lines(
            &project.preview(&format!("{{id: r, type: DATAFRAME, connection: far, path: DB.copy/{table}}}")).unwrap(),
        );
        rows.sort();
        assert_eq!(project.far_files(&format!("DB.copy/{table}")), project.files_in(&format!("lake/{table}")));
        rows.join(" ")
    };
    project.run(job).unwrap();
    source.sql("UPDATE a SET v = 'z', n = 3 WHERE id = 1; UPDATE b SET id = 8");
    project.run(job).unwrap();
    assert_eq!([copy("a"), copy("b")], ["1|z|3 2|y|2", "8"]);
    assert_eq!(project.read("exported").matches("lake/a\n").count(), 2);
}

#[test]
fn a_file_is_replaced_through_httpfs() {
    let project = Project::with_store(Store::Hdfs);
    let folder = WEBHDFS.folder.join(format!("files/{}_more.httpfs", project.database));
    for content in [b"old".to_vec(), noise(17 << 20)] {
        project.arrive("out/a.bin", &content);
        project.push("out", "DB.httpfs");
        assert!(std::fs::read(folder.join("a.bin")).unwrap() == content);
    }
    assert_eq!(folder.read_dir().unwrap().count(), 1);
}

/// MinIO checks a checksum, but Amazon alone demands one.
#[test]
fn a_bucket_with_object_lock_gets_a_checksum_with_every_piece() {
    let project = Project::local();
    let proxy = proxy::start(MINIO.port, |sent| {
        let head = String::from_utf8_lossy(&sent[..sent.len().min(2_000)]).to_lowercase();
        if head.starts_with("put /") && !head.contains("content-md5: ") { Verdict::Drop } else { Verdict::Pass }
    });
    project.connect("far", &Store::S3.url(proxy.port));
    project.arrive("out/small", "a");
    project.arrive("out/large", noise(17 << 20));
    project.push("out", "DB.locked");
    assert_eq!(project.far_files("DB.locked"), ["large", "small"]);
}

#[test]
fn a_named_profile_wins_over_the_environment_and_may_come_from_aws_login() {
    const SESSION: &str = "arn:aws:iam::123456789012:user/loader";
    let (project, server) =
        (Project::local(), Scripted::start(|_, _| Answer::With(200, b"<ListBucketResult/>".into())));
    let profiles = format!(
        "[profile work]\naws_access_key_id = WORK\naws_secret_access_key = a\n[profile console]\nlogin_session = {SESSION}\n"
    );
    let token = serde_json::json!({
        "accessToken": {"accessKeyId": "CONSOLE", "secretAccessKey": "a", "sessionToken": "b", "accountId": "123456789012", "expiresAt": "2099-01-01T00:00:00Z"},
        "tokenType": "aws_sigv4", "refreshToken": "c", "idToken": "d", "clientId": "arn:aws:signin:::devtools/same-device", "dpopKey": "e",
    });
    // The SHA-256 of the session's name.
    project.write("login/187c6f6d7618082b6450c9b835e8bccfa681a9bd080a63c0c668d13387f77dff.json", token.to_string());
    for profile in ["work", "console"] {
        project.connect("far", &format!("s3://data?endpoint=http://127.0.0.1:{}&profile={profile}", server.port));
        let mut command = project.command(&["connection", "test", "far"]);
        command
            .envs([("AWS_ACCESS_KEY_ID", "ENVIRONMENT"), ("AWS_SECRET_ACCESS_KEY", "a")])
            .env("HOME", project.path("home"));
        command
            .env("AWS_CONFIG_FILE", project.write("aws", &profiles))
            .env("AWS_LOGIN_CACHE_DIRECTORY", project.path("login"));
        assert_mentions(&Output::from(command.output().unwrap()).err, &["works"]);
        let signature = server.seen("/").pop().unwrap().headers.remove("authorization").unwrap();
        assert_mentions(&signature, &[&format!("Credential={}/", profile.to_uppercase())]);
    }
}
