//! The steps that find, write and move files, on this machine.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use tutti_api::{Edit, EditJob, WholeJob};
use tutti_sql::Vendor;

use crate::on_every_platform;
use crate::support::{Platform, Project, assert_mentions, lines, signal};

const SCAN: &str = "{id: scan, type: FILE_SCANNER, directory: in, pattern: '*.csv', only_new: true}";
const LOAD: &str =
    "{id: rows, type: LOCAL_FILE, from: [scan]}, {id: load, type: TABLE, from: [rows], table: t, construct: create}";

fn sorted(project: &Project, steps: &str) -> String {
    let mut rows = lines(&project.preview(steps).unwrap());
    rows.sort();
    rows.join(" ")
}

fn each_file_is_loaded_once(platform: Platform) {
    let project = Project::on(platform);
    let run = || project.run(&format!("{SCAN}, {LOAD}")).map(|_| project.table("t").join(" ")).unwrap();
    project.arrive("in/b.csv", "n\n1\n");
    project.arrive("in/notes.txt", "n\n9\n");
    assert_eq!(sorted(&project, SCAN), "in/b.csv|b.csv|4|2020-09-13T12:26:40Z");
    assert_eq!([run(), run()], ["1", "1"]);
    // As old as the first, and then changed with neither its size nor its time.
    project.arrive("in/a.csv", "n\n2\n");
    assert_eq!(run(), "1 2");
    project.arrive("in/a.csv", "n\n3\n");
    assert_eq!(run(), "1 2 3");
    // With no files, a table is not even truncated.
    project.run(&format!("{SCAN}, {}", LOAD.replace("construct: create", "truncate: true"))).unwrap();
    assert_eq!(project.table("t").len(), 3);
    assert_eq!(project.leftovers(), [""; 0]);
}

fn a_dataframe_keeps_versions(platform: Platform) {
    let project = Project::on(platform);
    for format in ["parquet", "csv", "jsonl", "orc"] {
        let write = |rows: &str, mode: &str, output: &str| {
            let source = project.given("src", "k int, v varchar", rows);
            let frame = format!(
                "{source}, {{id: w, type: DATAFRAME, from: [src], path: {format}, format: {format}, keys: [k], write: {mode}, output: {output}}}"
            );
            let previewed = sorted(&project, &frame);
            project
                .run(&format!(
                    "{frame}, {{id: t, type: TABLE, from: [w], table: t, construct: create, truncate: true}}"
                ))
                .unwrap();
            assert_eq!(project.table("t").join(" "), previewed, "{format}");
            previewed
        };
        assert_eq!(write("(1, '01'), (NULL, NULL)", "upsert_append", "delta"), "1|01 NULL|NULL");
        assert_eq!(write("(1, '02'), (NULL, NULL)", "upsert_append", "all"), "1|01 1|02 NULL|NULL");
        // Back to an earlier value is a change too.
        assert_eq!(write("(1, '01'), (2, '')", "upsert_append", "delta"), "1|01 2|");
        assert_eq!(write("(1, '01'), (2, '')", "upsert_append", "delta"), "");
        assert_eq!(write("(NULL, 'c')", "append", "latest"), "1|01 2| NULL|c");
        assert_eq!(project.files_in(format).len(), 4);
        assert_eq!(write("(5, 'e')", "truncate", "all"), "5|e");
        assert_eq!(project.files_in(format).len(), 1);
    }
}

fn text_files_are_cut_between_rows(platform: Platform) {
    let project = Project::on(platform);
    let rows: Vec<String> = (0..300).map(|number| format!("({number}, 'a|b' || chr(10) || '\"c\"')")).collect();
    let source = project.given("src", "n int, s varchar", &rows.join(", "));
    let write = |more: &str| {
        project
            .run(&format!("{source}, {{id: w, type: WRITE_FILES, from: [src], directory: out, prefix: part, {more}}}"))
            .unwrap()
    };
    project.write("out/mine.txt", "mine");
    assert_eq!(write("max_file_mb: 0.001")[1].rows, Some(300));
    let names = project.files_in("out");
    assert!(
        names.len() > 5
            && names[1..]
                .iter()
                .map(|name| project.read(&format!("out/{name}")))
                .all(|text| text.starts_with("n|s\n") && text.len() <= 1_000)
    );
    assert_eq!(sorted(&project, "{id: f, type: LOCAL_FILE, path: out/*.psv}"), sorted(&project, &source));

    write("gzip: true, sanitize: true, header: false, sql: 'SELECT * FROM $src WHERE n = 7'");
    assert_eq!(project.files_in("out"), ["mine.txt", "part_00001.psv.gz"]);
    let mut text = String::new();
    flate2::read::MultiGzDecoder::new(std::fs::File::open(project.path("out/part_00001.psv.gz")).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    assert_eq!((text.matches('|').count(), text.lines().count(), text.contains('"')), (1, 1, false), "{text}");
}

fn a_parquet_folder_is_loaded_like_a_table(platform: Platform) {
    let project = Project::on(platform);
    let source = project.source(Vendor::POSTGRES);
    source.sql("CREATE TABLE a (id int, v text, n int); INSERT INTO a VALUES (1, 'x', 1), (2, 'y', 2)");
    let load = |settings: &str| {
        let job = format!(
            "{{id: s, type: DATABASE_SOURCE, connection: src, table: a, delta_column: n}}, {{id: l, type: DATABASE_TARGET, from: [s], {settings}}},
             {{id: t, type: TABLE, from: [l], table: t, construct: create, truncate: true}}"
        );
        project.run(&job).map(|_| project.table("t").join(" ")).unwrap()
    };
    let (keyed, keyless) = ("path: keyed, keys: [id], deletes: remove", "path: keyless");
    assert_eq!([load(keyed), load(keyless), load(keyless)], ["1|x|1 2|y|2"; 3]);
    source.sql("INSERT INTO a VALUES (3, 'z', 2)");
    assert_eq!(load(keyless), "1|x|1 2|y|2 3|z|2");
    source.sql("DELETE FROM a WHERE id = 2; UPDATE a SET v = 'w', n = 5 WHERE id = 1; ALTER TABLE a ADD more int");
    project.sql("DROP TABLE t");
    assert_eq!(load(keyed), "1|w|5|NULL 3|z|2|NULL");
    assert_eq!(sorted(&project, "{id: f, type: LOCAL_FILE, path: keyed}"), "1|w|5|NULL 3|z|2|NULL");
    assert_eq!((project.files_in("keyed").len(), project.leftovers()), (1, vec![]));
}

on_every_platform!(
    each_file_is_loaded_once,
    a_dataframe_keeps_versions,
    text_files_are_cut_between_rows,
    a_parquet_folder_is_loaded_like_a_table
);

#[test]
fn only_a_run_that_has_loaded_a_file_marks_it_as_seen() {
    let project = Project::local();
    project.arrive("in/a.csv", "n\n1\n");
    let unseen = || project.preview(SCAN).unwrap().rows.len();
    project.run(&format!("{SCAN}, {{id: no, type: SHELL_SCRIPT, after: [scan], script: 'false'}}")).unwrap_err();
    let failing = LOAD.replace("construct: create", "construct: existing");
    let handled = "{id: gate, type: SWITCH, after: [load], on_failure: [note]}, {id: note, type: SHELL_SCRIPT, after: [gate], script: 'true'}";
    project.run(&format!("{SCAN}, {failing}, {handled}")).unwrap();
    assert_eq!(unseen(), 1);

    let job = project.job_file(&format!("{SCAN}, {LOAD}"));
    project.tutti(&["run", job], 0);
    assert_eq!(unseen(), 0);
    project.tutti(&["run", job, "--full-refresh"], 0);
    assert_eq!(project.table("t"), ["1", "1"]);
    let renamed = project
        .api
        .edit_job(EditJob { job: project.job(SCAN), edit: Edit::RenameStep { step: "scan".into(), id: "look".into() } })
        .unwrap();
    assert_eq!(renamed.steps[0].settings["watermark_name"], "scan");
}

#[test]
fn a_resume_goes_on_with_the_same_files() {
    let project = Project::local();
    project.arrive("in/a.csv", "n\n1\n");
    let job = project.job_file(&format!(
        "{SCAN}, {LOAD}, {{id: frame, type: DATAFRAME, from: [rows], path: lake, output: delta}},
         {{id: wait, type: SHELL_SCRIPT, after: [load, frame], script: 'test -e go || {{ echo >waiting; sleep 600; }}'}},
         {{id: copy, type: TABLE, from: [frame], after: [wait], table: delta, construct: create}},
         {{id: list, type: TABLE, from: [scan], after: [wait], table: list, construct: create}},
         {{id: archive, type: MOVE_FILES, from: [load], to: done}}"
    ));
    signal(project.start_until(&["run", job], "waiting"), "KILL");
    assert_eq!(project.files_in("in"), ["a.csv"]);
    project.arrive("in/b.csv", "n\n2\n");
    project.write("go", "");
    project.tutti(&["run", job, "--resume"], 0);
    assert_eq!(
        (project.table("t"), project.table("delta"), project.table("list").len()),
        (vec!["1".into()], vec!["1".into()], 1)
    );
    assert_eq!([project.files_in("in"), project.files_in("done")], [["b.csv"], ["a.csv"]]);
    project.tutti(&["run", job], 0);
    assert_eq!([project.table("t").join(" "), sorted(&project, "{id: r, type: DATAFRAME, path: lake}")], ["1 2"; 2]);
}

#[test]
fn a_retry_does_not_write_a_folder_twice() {
    let project = Project::local();
    let source = project.given("src", "n int", "(1)");
    let export = "export: {command: 'test -e tried || { touch tried; false; }'}";
    project
        .run(&format!("{source}, {{id: l, type: DATABASE_TARGET, from: [src], path: lake, retries: 1, {export}}}"))
        .unwrap();
    assert_eq!(sorted(&project, "{id: f, type: LOCAL_FILE, path: lake}"), "1");
}

#[test]
fn a_union_goes_on_without_an_input_that_has_no_files() {
    let project = Project::local();
    project.arrive("in/flag.csv", "");
    let source = project.given("src", "n int", "(1)");
    let rows = "{id: rows, type: LOCAL_FILE, from: [scan]}, {id: both, type: UNION, from: [rows, src]}";
    assert_eq!(sorted(&project, &format!("{source}, {SCAN}, {rows}")), "1");
}

#[test]
fn a_command_and_an_ignore_list_choose_files() {
    let project = Project::local();
    ["in/a.csv", "in/b c.csv", "in/deep/d.csv"].iter().for_each(|name| project.arrive(name, format!("n\n{name}\n")));
    let load = |scanner: &str| {
        let job = format!(
            "{{id: scan, type: FILE_SCANNER, {scanner}}}, {}",
            LOAD.replace("table: t,", "table: t, truncate: true,")
        );
        project.run(&job).map(|_| project.table("t").join(","))
    };
    assert_eq!(load("command: 'find in -name \"*c*\" -not -name \"a*\"'").unwrap(), "in/b c.csv,in/deep/d.csv");
    assert_eq!(load("directory: in, recursive: true, ignore: {sql: 'SELECT n FROM t'}").unwrap(), "in/a.csv");
    assert_eq!(load("directory: in, ignore: {sql: \"SELECT 'a.'\", condition: starts_with}").unwrap(), "in/b c.csv");
    assert_mentions(&load("directory: nowhere").unwrap_err(), &["step scan, directory", "no folder"]);
    assert_mentions(&load("command: echo nonsense").unwrap_err(), &["step scan, command", "nonsense"]);
}

#[test]
fn a_file_that_is_still_being_written_is_not_taken() {
    let (project, is_done) = (Project::local(), AtomicBool::new(false));
    project.arrive("in/a.csv", "n\n1\n");
    let mut file = std::fs::File::options().append(true).open(project.write("in/b.csv", "n\n")).unwrap();
    let scan = SCAN.replace("only_new", "settle: 3s, only_new");
    let outcomes = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                file.write_all(b"2\n").unwrap();
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
        });
        let outcomes = [scan.clone(), scan.replace("only_new", "on_growing: skip, only_new")]
            .map(|scan| project.run(&format!("{scan}, {LOAD}")));
        is_done.store(true, Ordering::Relaxed);
        outcomes
    });
    assert_mentions(outcomes[0].as_ref().unwrap_err(), &["step scan", "in/b.csv is still being written", "on_growing"]);
    assert_eq!((project.table("t"), project.preview(SCAN).unwrap().rows.len()), (vec!["1".into()], 1));
}

#[test]
fn a_full_disk_leaves_the_earlier_file() {
    let project = Project::local();
    let rows: String =
        (0..200_000_u64).map(|number| format!("{:x}z,1\n", number.wrapping_mul(0x9e37_79b9_7f4a_7c15))).collect();
    project.arrive("in/a.csv", format!("n,m\n{rows}"));
    project.sql("CREATE TABLE ready (n int)");
    let read = "{id: rows, type: LOCAL_FILE, path: in/a.csv}";
    for (name, steps) in [
        ("job.w.csv", format!("{read}, {{id: w, type: EXPORT, from: [rows], path: out, format: csv}}")),
        ("job.w.xlsx", format!("{read}, {{id: w, type: EXPORT, from: [rows], path: out, format: xlsx}}")),
        ("job.w.orc", format!("{read}, {{id: w, type: EXPORT, from: [rows], path: out, format: orc}}")),
        ("job.w_00001.psv", format!("{read}, {{id: w, type: WRITE_FILES, from: [rows], directory: out}}")),
        ("a.csv", format!("{SCAN}, {{id: w, type: PULL_FILES, from: [scan], directory: out}}")),
    ] {
        project.write(&format!("out/{name}"), "earlier");
        // No file may grow beyond a megabyte.
        let limited = ["bash", "-c", "trap '' XFSZ; ulimit -f 1024; exec \"$@\"", "-"];
        let output = crate::support::Output::from(
            project.command_through(&limited, &["run", project.job_file(&steps)]).output().unwrap(),
        );
        assert_mentions(&output.err, &["step w", "too large"]);
        assert_eq!(
            (output.code, project.files_in("out"), project.read(&format!("out/{name}"))),
            (1, vec![name.into()], "earlier".into())
        );
        project.remove(&format!("out/{name}"));
    }
    assert_eq!(project.preview(SCAN).unwrap().rows.len(), 1);
}

#[test]
fn the_editor_knows_a_scanners_files_and_what_cannot_be_wired() {
    let project = Project::local();
    project.arrive("in/a.csv", "n;day\n1,5;31.12.2024\n");
    let analysis = project.api.analyze(WholeJob { job: project.job(&format!("{SCAN}, {LOAD}")) }).unwrap();
    let rows = &analysis.steps[1];
    assert_eq!(Vec::from_iter(rows.columns.iter().map(|column| column.name.as_str())), ["n", "day"]);
    assert!(rows.detected.iter().any(|found| (found.setting, found.value.as_str()) == ("delimiter", ";")));
    let printed = project
        .tutti(
            &["sql", project.job_file(&format!("{SCAN}, {LOAD}, {{id: m, type: MOVE_FILES, from: [scan], to: done}}"))],
            0,
        )
        .out;
    assert_mentions(&printed, &["looked for in in", "INSERT", "moved to done"]);
    for (steps, said) in [
        (
            "{id: f, type: FILTER, from: [scan], condition: bytes > 1}, {id: m, type: MOVE_FILES, from: [f], to: done}",
            "gives no files",
        ),
        ("{id: m, type: MOVE_FILES, from: [scan], to: done, delete: true}", "Exactly one"),
        ("{id: p, type: PUSH_FILES, from: [scan], connection: local}", "not to a file store"),
        ("{id: r, type: LOCAL_FILE, from: [scan], path: in}", "Remove one"),
        ("{id: d, type: DATAFRAME, from: [scan], path: d, write: upsert_append}", "keys"),
        ("{id: w, type: WRITE_FILES, from: [scan], directory: d, prefix: ../up}", "cannot be part of a file's name"),
    ] {
        assert_mentions(&project.problems(&format!("{SCAN}, {steps}")), &["Error", said]);
    }
}

#[test]
fn truncating_leaves_other_programs_files_alone() {
    let project = Project::local();
    let job = format!(
        "{}, {{id: w, type: DATAFRAME, from: [src], path: lake, write: truncate}}",
        project.given("src", "n int", "(1)")
    );
    project.write("lake/notes.txt", "mine");
    project.run(&job).unwrap();
    std::fs::copy(project.path("src.parquet"), project.path("lake/theirs.parquet")).unwrap();
    assert_mentions(&project.run(&job).unwrap_err(), &["step w", "theirs.parquet", "only its own"]);
    assert_eq!(
        (project.files_in("lake").len(), sorted(&project, "{id: r, type: DATAFRAME, path: lake}").as_str()),
        (3, "1 1")
    );
}

fn a_clean_file_that_changes_while_it_is_loaded_fails(platform: Platform) {
    let project = Project::on(platform);
    let is_done = AtomicBool::new(false);
    let path = project.write("day.csv", "n\n".to_owned() + &"1\n".repeat(200_000));
    let mut file = std::fs::File::options().append(true).open(path).unwrap();
    let steps =
        "{id: f, type: LOCAL_FILE, path: day.csv}, {id: w, type: TABLE, from: [f], table: t, construct: create}";
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                file.write_all(b"2\n").unwrap();
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        });
        (project.run(steps), is_done.store(true, Ordering::Relaxed)).0
    });
    assert_mentions(&outcome.unwrap_err(), &["day.csv is still being written"]);
    assert!(project.preview("{id: t, type: TABLE, table: t}").is_err());
}

crate::on_every_platform!(a_clean_file_that_changes_while_it_is_loaded_fails);

#[test]
fn a_new_run_after_a_failure_appends_no_file_twice() {
    let project = Project::local();
    project.arrive("in/a.csv", "n\n1\n");
    let second = "{id: second, type: TABLE, from: [rows], after: [gate], table: u, construct: create}";
    let job = project.job_file(&format!("{SCAN}, {LOAD}, {}, {second}", crate::support::noting("gate", "load")));
    project.write("gate.fails", "");
    project.tutti(&["run", job], 1);
    project.arrive("in/b.csv", "n\n2\n");
    project.remove("gate.fails");
    assert_mentions(&project.tutti(&["run", job], 0).err, &["this run finishes it"]);
    assert_eq!([project.table("t"), project.table("u")], [["1", "2"]; 2]);

    project.arrive("in/c.csv", "n\n3\n");
    project.write("gate.fails", "");
    project.tutti(&["run", job], 1);
    project.sql("DELETE FROM t WHERE n = 3");
    project.remove("gate.fails");
    project.tutti(&["run", job, "--restart"], 0);
    assert_eq!([project.table("t"), project.table("u")], [["1", "2", "3"]; 2]);
}

#[test]
fn a_scanner_does_not_find_what_it_has_archived() {
    let project = Project::local();
    let scan = SCAN.replace("only_new", "recursive: true, only_new");
    let job = project.job_file(&format!(
        "{scan}, {LOAD}, {{id: archive, type: MOVE_FILES, from: [load], to: ./in/done/$BATCH_RUN_NUMBER}}"
    ));
    for file in ["in/a.csv", "in/done_later/b.csv"] {
        project.arrive(file, "n\n1\n");
        project.tutti(&["run", job], 0);
    }
    assert_eq!(project.table("t"), ["1", "1"]);
}

#[test]
fn a_file_that_is_only_touched_is_not_loaded_again() {
    let project = Project::local();
    let steps = "{id: found, type: FILE_SCANNER, directory: in, only_new: true, settle: 0s}, {id: read, type: LOCAL_FILE, from: [found]},
        {id: t, type: TABLE, from: [read], table: t, construct: create}";
    project.store("job", "", steps);
    let load = |middle: &str, seconds: u64| {
        project.write("in/a.csv", format!("n\n{}{middle}\n{}", "1\n".repeat(40_000), "1\n".repeat(40_000)));
        let file = std::fs::File::options().append(true).open(project.path("in/a.csv")).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds)).unwrap();
        project.tutti(&["run", "job"], 0);
        project.tutti(&["query", "local", "SELECT count(*) AS n FROM t", "--format", "csv"], 0).out
    };
    assert_eq!([load("1", 1_000), load("1", 2_000), load("2", 3_000)], ["n\n80001\n", "n\n80001\n", "n\n160002\n"]);
    let refusal =
        project.tutti(&["backfill", "job", "--var", "DAY", "--from", "2031-01-01", "--to", "2031-01-02"], 2).err;
    assert_mentions(&refusal, &["found", "same files"]);
}

#[test]
fn a_large_file_loads_whole_and_a_limit_takes_its_first_rows() {
    let project = Project::on(Platform::DuckDb);
    let text = "x".repeat(200);
    project.write("in.csv", (1..=500_000).fold("id,text\n".to_owned(), |all, id| all + &format!("{id},{text}\n")));
    let steps =
        "{id: file, type: LOCAL_FILE, path: in.csv}, {id: whole, type: DATABASE_TARGET, from: [file], table: whole},
        {id: first, type: SQL_QUERY, from: [file], sql: 'SELECT * FROM $file LIMIT 60000'},
        {id: part, type: DATABASE_TARGET, from: [first], after: [whole], table: part}";
    project.run(steps).unwrap();
    assert_eq!(project.sql("SELECT count(*), count(DISTINCT id), max(id) FROM whole"), ["500000|500000|500000"]);
    assert_eq!(project.sql("SELECT count(*), max(id) FROM part"), ["60000|60000"]);
}
