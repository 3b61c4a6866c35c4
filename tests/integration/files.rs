//! `LOCAL_FILE` and `EXPORT`, through the platforms. The readers' own tests are in the formats crate.

use crate::on_every_platform;
use crate::support::{Platform, Project, assert_mentions, lines};

fn read(project: &Project, settings: &str) -> Vec<String> {
    lines(&project.preview(&format!("{{id: f, type: LOCAL_FILE, {settings}}}")).unwrap())
}

fn exports_read_back_whole(platform: Platform) {
    let project = Project::on(platform);
    let columns =
        "id bigint, s varchar, d decimal(38,10), f double, day date, at timestamp, zoned timestamptz, yes boolean";
    let rows = "(1, NULL, NULL, NULL, NULL, NULL, NULL, NULL), (2, '', 1234567890123456789012345678.0123456789, 1e-7, '1931-08-08', '2031-03-09 02:30:00.000001', '2031-01-01 00:00:00+02', true),
                (3, 'a,\"b\"' || chr(13) || chr(10) || 'NULL\\', -0.5, 0.1, '2024-02-29', '1969-12-31 23:59:59', '1970-01-01 00:00:00Z', false)";
    let source = project.given("src", &columns.replace(" at ", " \"at\" "), rows);
    let expected = read(&project, "path: src.parquet");
    project.write("out/notes.txt", "mine");
    for format in ["parquet", "csv", "json", "jsonl"] {
        let reports = project
            .run(&format!(
                "{source}, {{id: to_{format}, type: EXPORT, from: [src], path: out, format: {format}, keys: [id]}}"
            ))
            .unwrap();
        assert_eq!(
            (reports[1].rows, project.files_in("out")),
            (Some(3), vec![format!("job.to_{format}.{format}"), "notes.txt".into()])
        );
        assert_eq!(read(&project, &format!("path: out/*.{format}")), expected, "{format}");
    }
    let job = format!(
        "{source}, {{id: none, type: FILTER, from: [src], condition: 'false'}}, {{id: e, type: EXPORT, from: [none], path: empty, format: csv}}"
    );
    project.run(&job).unwrap();
    // With no values, a column's type is a guess, and must not make an expression on it fail.
    let downstream = "{id: f, type: LOCAL_FILE, path: empty}, {id: g, type: AGGREGATE2, from: [f], where: year(day) > 1 AND yes, columns: [{name: total, expr: sum(d * 2)}]}";
    assert_eq!(lines(&project.preview(downstream).unwrap()), ["NULL"]);
}

on_every_platform!(exports_read_back_whole);

#[test]
fn a_preview_types_what_it_shows_and_a_run_types_everything() {
    let project = Project::local();
    project.write("late.csv", format!("n,code\n{}8.6,0042\n", "8,1\n".repeat(25_000)));
    let job = "{id: f, type: LOCAL_FILE, path: late.csv}, {id: odd, type: FILTER, from: [f], condition: \"code = 'x' OR n > 8\"}, {id: w, type: TABLE, from: [odd], table: t, construct: create}";
    assert_eq!(
        project.tutti(&["preview", project.job_file(job), "f", "--limit", "1", "--format", "csv"], 0).out,
        "n,code\n8,1\n"
    );
    assert_eq!(project.tutti(&["preview", "job.job.yaml", "odd", "--format", "csv"], 0).out, "n,code\n8.6,0042\n");
    project.tutti(&["run", "job.job.yaml"], 0);
    assert_eq!(project.table("t"), ["8.6|0042"]);
}

#[test]
fn clean_files_read_the_same_as_their_copies() {
    let project = Project::local();
    for content in [
        "\u{feff}a,b\r\n\"x\r\ny\",1\r\n\"\",\r\n",
        "a|b\n#x|+1.50\n\"\"\"\"|.5",
        "a\tb\n\\\t2031-01-01T10:00:00Z\n,\t2031-01-01 10:00:00+0530\n",
        "a;b\n x ;TRUE\nNULL;false\n",
        "a,b\n1,NaN\n2,-1e5\n",
        "a,b\n,10:00:00.5\n\"1\",\n",
    ] {
        project.write("in [1]*.csv", content);
        let copied: Vec<String> = read(&project, "path: 'in [1]*.csv', file_column: file")
            .iter()
            .map(|line| line.replace("|in [1]*.csv", ""))
            .collect();
        assert_eq!((read(&project, "path: 'in [1]*.csv'"), copied.len()), (copied, 2), "{content:?}");
    }
    project.write("one.csv", "only\n1\n\n2\n");
    assert_eq!(read(&project, "path: one.csv"), ["1", "NULL", "2"]);
}

#[test]
fn several_files_are_matched_by_name() {
    let project = Project::local();
    project.write("in/a.csv", "id,colour\n1,red\n");
    project.write("in/b.json", "[{\"size\": 9, \"ID\": 2.5}]");
    project.write("in/_SUCCESS", "");
    assert_eq!(read(&project, "path: in, file_column: file"), ["1.0|red|NULL|in/a.csv", "2.5|NULL|9|in/b.json"]);
    project.given("a", "id int, tags int[]", "(1, [1, 2])");
    project.given("b", "more varchar, id bigint", "('x', 2)");
    assert_eq!(
        read(&project, "path: '*.parquet', file_column: file"),
        ["1|[1,2]|NULL|a.parquet", "2|NULL|x|b.parquet"]
    );
}

#[test]
fn declared_types_apply_by_name() {
    let project = Project::local();
    project.write("in.csv", "zip,n,flag,id\n10001,007,Y,123e4567-e89b-12d3-a456-426614174000\n");
    let columns = "columns: [{name: ZIP, type: VARCHAR(5)}, {name: n, type: 'DECIMAL(4,1)'}, {name: flag, type: BOOLEAN}, {name: id, type: UUID}]";
    assert_eq!(
        read(&project, &format!("path: in.csv, {columns}")),
        ["10001|7.0|true|123e4567-e89b-12d3-a456-426614174000"]
    );
    assert_mentions(
        &project.problems("{id: f, type: LOCAL_FILE, path: in.csv, columns: [{name: zpi, type: DATE}]}"),
        &["columns[0].name", "\"zip\""],
    );
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let project = Project::local();
    project.given("whole", "n int", "(1)");
    project.write("cut.parquet", &std::fs::read(project.path("whole.parquet")).unwrap()[..40]);
    project.write("empty.csv", "");
    project.write("ragged.csv", format!("a,b\n{}1,2,3\n", "1,2\n".repeat(20_000)));
    for (file, said) in
        [("cut.parquet", "damaged"), ("empty.csv", "empty"), ("ragged.csv", "line 20002"), ("*.nothing", "No file")]
    {
        let failed = project.run(&format!("{{id: f, type: LOCAL_FILE, path: '{file}'}}, {{id: w, type: TABLE, from: [f], table: t, construct: create}}"));
        assert_mentions(&failed.unwrap_err(), &["step f", file, said]);
    }
}
