//! What a job keeps from one run to the next.

use crate::support::{Project, assert_mentions, noting, signal};

const SHOW: &str =
    "{id: show, type: SHELL_SCRIPT, script: 'echo $JOB_HIGH_WATERMARK_VALUE/$BATCH_LOW_WATERMARK_VALUE >> log'}";

#[test]
fn the_command_sets_rewinds_and_clears() {
    let project = Project::local();
    project.connect("other", "duckdb:other.duckdb");
    project.store(
        "job",
        "variables: {JOB_HIGH_WATERMARK_VALUE: start, NEW: unused}",
        &format!("{SHOW}, {{id: w, type: WATERMARK, high: $NEW}}"),
    );
    for more in [
        &["--var", "NEW=1"][..],
        &["--var", "NEW=2"],
        &["--var", "NEW=9", "--on", "other", "--allow-outside"],
        &["--var", "NEW=9", "--up-to", "w"],
    ] {
        project.tutti(&[&["run", "job"], more].concat(), 0);
    }
    project.tutti(&["run", "job", "--var", "NEW=3", "--var", "JOB_HIGH_WATERMARK_VALUE=given"], 0);
    assert_eq!(project.take_log(), "start/ 1/ start/ given/");
    let change = |words: &str, code| {
        project.tutti(&[&["watermark"], &words.split(' ').collect::<Vec<_>>()[..]].concat(), code).err
    };
    assert_mentions(
        &[change("rewind job high", 0), change("rewind job high", 0), change("rewind job high", 2)].concat(),
        &["now 2.", "now 1.", "no such earlier"],
    );
    assert_mentions(
        &[change("set job high -5", 0), change("clear job $JOB_HIGH_WATERMARK_VALUE", 0)].concat(),
        &["now -5.", "no saved value"],
    );
    let history = project.json(&["watermark", "history", "job", "high"], 0);
    let causes: Vec<_> = history.as_array().unwrap().iter().map(|entry| entry["cause"].as_str().unwrap()).collect();
    assert_eq!(causes, ["clear", "set", "rewind", "rewind", "run", "run", "run"]);
    project.tutti(&["run", "job", "--up-to", "show"], 0);
    assert_eq!(project.take_log(), "start/");
    assert_mentions(&change(&format!("rewind job high --to {}", history[4]["id"]), 0), &["now 3."]);
    assert_mentions(
        &[change("set job hihg 1", 2), change("set job window soon", 2), change("set jbo high 1", 2)].concat(),
        &["\"high\"", "not a time", "no job"],
    );
    project.store("job", "", "{id: s, type: SHELL_SCRIPT, script: 'echo > pid; sleep 600'}");
    let running = project.start_until(&["run", "job"], "pid");
    assert_mentions(&change("clear job high", 1), &["is running"]);
    signal(running, "TERM");
}

#[test]
fn a_batch_saves_its_own_only_when_all_of_it_succeeds() {
    let project = Project::local();
    let marks = "{id: j, type: WATERMARK, high: $N}, {id: b, type: WATERMARK, scope: batch, low: $N}";
    project.store("child", "", &format!("{SHOW}, {marks}"));
    project.store("top", "", &format!("{{id: c, type: JOB, job: child}}, {}", noting("last", "c")));
    project.write("last.fails", "");
    project.tutti(&["run", "top", "--var", "N=1"], 1);
    project.tutti(&["run", "top", "--var", "N=2"], 1);
    project.remove("last.fails");
    project.tutti(&["run", "top", "--resume"], 0);
    project.tutti(&["run", "top", "--var", "N=3"], 0);
    assert_eq!(project.take_log(), "/ last 1/ last last 2/2 last");
}

#[test]
fn a_recovered_failure_saves_nothing_from_its_part() {
    let project = Project::local();
    let steps = "{id: inside, type: WATERMARK, high: 1}, {id: bad, type: SHELL_SCRIPT, after: [inside], script: 'false'}, {id: apart, type: WATERMARK, low: 2},
        {id: which, type: SWITCH, after: [bad], on_failure: [mend]}, {id: mend, type: SYNC, after: [which]}";
    assert_mentions(
        &project.tutti(&["run", project.job_file(steps)], 0).err,
        &["step inside: Its watermarks are not saved"],
    );
    let saved = project.json(&["watermark", "list"], 0);
    assert_eq!((saved.as_array().unwrap().len(), saved[0]["name"].as_str()), (1, Some("JOB_LOW_WATERMARK_VALUE")));
}

#[test]
fn windows_follow_each_other_without_a_gap() {
    let project = Project::local();
    let names = [
        "BATCH_START_DATA_VALIDITY_TIMESTAMP",
        "BATCH_END_DATA_VALIDITY_TIMESTAMP",
        "JOB_LAST_SUCCESS_RUN_TS",
        "BATCH_CUTOFF_WEEK_START_TS",
        "CURRENT_TIMESTAMP",
    ];
    project.store(
        "job",
        "cycle: month",
        &format!("{{id: s, type: SHELL_SCRIPT, script: 'echo ${} > log'}}", names.join(",$")),
    );
    let run =
        || (project.tutti(&["run", "job"], 0), project.take_log().split(',').map(str::to_owned).collect::<Vec<_>>()).1;
    let (first, second) = (run(), run());
    assert_eq!(
        first[..4],
        [
            "1970-01-01 00:00:00",
            &format!("{}-01 00:00:00", &first[4][..7]),
            "1970-01-01 00:00:00",
            "1969-12-22 00:00:00"
        ]
    );
    assert_eq!((&second[0], &second[2]), (&first[1], &first[4]));
    project.tutti(&["watermark", "set", "job", "window", "2020-02-01"], 0);
    assert_eq!(run()[0], "2020-02-01 00:00:00");
}

#[test]
fn rows_that_a_watermark_chose_are_not_appended_again_after_a_failure() {
    let project = Project::local();
    let load = "{id: q, type: SQL_QUERY, sql: 'SELECT n FROM numbers WHERE n > $BATCH_HIGH_WATERMARK_VALUE'},
        {id: w, type: TABLE, from: [q], table: t, construct: create},
        {id: v, type: SET_VARIABLE, after: [w], variable: MOST, sql: SELECT max(n) FROM t},
        {id: mark, type: WATERMARK, after: [v], scope: batch, high: $MOST}";
    project.store("inner", "variables: {BATCH_HIGH_WATERMARK_VALUE: 0}", load);
    let job =
        project.job_file(&format!("{{id: sub, type: JOB, job: inner}}, {}", crate::support::noting("gate", "sub")));
    project.sql("CREATE TABLE numbers AS SELECT 1 AS n");
    project.write("gate.fails", "");
    (0..2).for_each(|_| drop(project.tutti(&["run", job], 1)));
    project.sql("INSERT INTO numbers VALUES (2)");
    project.remove("gate.fails");
    project.tutti(&["run", job], 0);
    assert_eq!(project.table("t"), ["1", "2"]);
}

#[test]
fn a_recovered_run_whose_watermark_is_not_saved_never_appends_twice() {
    let project = Project::local();
    let job = |mark_after: &str| {
        format!(
            "{{id: rows, type: SQL_QUERY, sql: 'SELECT 1 + coalesce(try_cast(''$JOB_HIGH_WATERMARK_VALUE'' AS INTEGER), 0) AS n'}},
            {{id: t, type: TABLE, from: [rows], table: t, construct: create}}, {{id: high, type: SET_VARIABLE, after: [t], variable: N, sql: 'SELECT max(n) FROM t'}},
            {{id: mark, type: WATERMARK, after: [high], high: $N}}, {{id: bad, type: SHELL_SCRIPT, after: [{mark_after}], script: 'test -e mended'}},
            {{id: which, type: SWITCH, after: [bad], on_failure: [mend]}}, {{id: mend, type: SYNC, after: [which]}}"
        )
    };
    let stored =
        || project.tutti(&["query", "local", "SELECT string_agg(n, ' ' ORDER BY n) FROM t", "--format", "csv"], 0).out;
    let run = || project.tutti(&["run", "job"], 0);
    project.store("job", "", &job("mark"));
    drop((run(), run()));
    assert!(stored().ends_with("\n1\n"), "{}", stored());
    project.write("mended", "");
    drop((run(), run()));
    assert!(stored().ends_with("\n1 2 3\n"), "{}", stored());
    // Where the watermark is saved all the same, a failure path that is taken every night holds nothing up.
    std::fs::remove_file(project.path("mended")).unwrap();
    project.store("job", "", &job(""));
    drop((run(), run()));
    assert!(stored().ends_with("\n1 2 3 4 5\n"), "{}", stored());
}
