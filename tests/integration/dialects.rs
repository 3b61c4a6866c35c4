//! A job's `dialect`. Each rule is tried on the real engine where one runs here, and else against its vendor's examples.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tutti_api::model::{Job, Rows};
use tutti_api::{Preview, WholeJob};
use tutti_sql::translation::Rule;

use crate::support::{Platform, Project, assert_mentions, repository};

const ROWS: usize = 6;

/// Columns that are named after the rules' parameters, each with its type and its values.
#[rustfmt::skip]
const COLUMNS: [(&str, &str, [&str; ROWS]); 22] = [
    ("id", "INTEGER", ["1", "2", "3", "4", "5", "6"]),
    ("s", "VARCHAR", ["'Héllo wörld'", "''", "NULL", "' a,b,,c '", "'abc12 o''neil-x'", "E'ab\\nc1'"]),
    ("s2", "VARCHAR", ["'l'", "'x'", "'a'", "','", "NULL", "''"]),
    ("s3", "VARCHAR", ["'L'", "''", "'y'", "NULL", "'xy'", "'-'"]),
    ("n", "INTEGER", ["3", "0", "1", "-2", "NULL", "-9"]),
    ("n2", "INTEGER", ["2", "1", "4", "3", "1", "-1"]),
    ("i", "INTEGER", ["7", "-7", "NULL", "100", "0", "65"]),
    ("i2", "INTEGER", ["2", "2", "3", "-3", "0", "NULL"]),
    ("x", "DECIMAL(10,2)", ["2.50", "-3.50", "NULL", "0.25", "0", "1234.56"]),
    ("x2", "DECIMAL(6,3)", ["3.000", "0.700", "1", "-0.125", "0", "NULL"]),
    ("f", "DOUBLE", ["2.5", "-3.5", "NULL", "0.25", "0", "0.875"]),
    ("f2", "DOUBLE", ["4", "0.5", "2", "NULL", "0", "-2"]),
    ("b", "BOOLEAN", ["true", "false", "NULL", "true", "true", "false"]),
    ("d", "DATE", ["'2024-01-31'", "'2021-01-03'", "NULL", "'2024-02-29'", "'2023-12-30'", "'2000-06-15'"]),
    ("d2", "DATE", ["'2024-03-01'", "'2021-01-04'", "'2024-01-01'", "'2023-02-28'", "NULL", "'2000-06-15'"]),
    ("t", "TIMESTAMP", ["'2024-01-31 13:05:09.25'", "'2021-01-03 00:00:00'", "NULL", "'2024-02-29 23:59:59.999999'", "'2023-12-30 12:00:00'", "'2000-06-15 06:30:00'"]),
    ("t2", "TIMESTAMP", ["'2024-03-31 01:00:00'", "'2021-01-04 00:00:01.5'", "'2024-01-01'", "'2023-02-28 10:00:00'", "NULL", "'2000-06-15 06:29:59'"]),
    ("z", "TIMESTAMPTZ", ["'2024-01-31 13:05:09.25+00'", "'2021-07-03 23:30:00+00'", "NULL", "'2024-02-29 00:00:00+00'", "'2023-12-30 12:00:00+00'", "'2000-06-15 06:30:00+00'"]),
    ("doc", "VARCHAR", [r#"'{"a":"x","b":[1,2]}'"#, r#"'{"a":5}'"#, "NULL", r#"'{"a":null}'"#, r#"'{"b":1}'"#, r#"'{"a":true}'"#]),
    ("written", "VARCHAR", ["'31.01.2024'", "'03.01.2021'", "NULL", "'29.02.2024'", "'30.12.2023'", "'15.06.2000'"]),
    ("digits", "VARCHAR", ["'12'", "'-3'", "NULL", "'0'", "'007'", "'2024'"]),
    ("iso", "VARCHAR", ["'2024-01-31'", "'2021-01-03'", "NULL", "'2024-02-29'", "'2023-12-30'", "'2000-06-15'"]),
];

/// What is tried in the place of a parameter.
fn samples(param: &str, platform: Platform) -> Vec<String> {
    let by_dialect = |percent: &str, words: &str, letters: &str| match platform {
        Platform::DuckDb | Platform::ClickHouse => percent.to_owned(),
        Platform::Spark => letters.to_owned(),
        _ => words.to_owned(),
    };
    let listed = match param {
        "unit" => "'year';'quarter';'month';'week';'day';'hour';'minute';'second'",
        "format" => {
            let quoted = |token| format!("'{token}'");
            return platform
                .translation()
                .format_tokens()
                .filter(|token| !["%%", "T"].contains(token))
                .map(quoted)
                .collect();
        }
        "layout" => return vec![by_dialect("'%d.%m.%Y'", "'DD.MM.YYYY'", "'dd.MM.yyyy'")],
        "json" => {
            return vec![format!("CAST(doc AS {})", if platform == Platform::Snowflake { "VARIANT" } else { "JSON" })];
        }
        "text" | "string" | "printed" => "s",
        "text2" | "string2" => "s2",
        "text3" => "s3",
        "any" => "i",
        "any2" => "i2",
        "any3" | "count" => "n",
        "any4" | "count2" | "count3" => "n2",
        "int" | "whole" => "i",
        "int2" | "whole2" => "i2",
        "decimal" => "x",
        "exact" => "x;i",
        "exact2" => "x2;i2",
        "float" => "f",
        "float2" => "f2",
        "number" => "x;f;i",
        "number2" => "x2;f2;i2",
        "scalar" => "digits;x",
        "numeral" => "digits",
        "bool" => "b",
        "date" => "d",
        "date2" => "d2",
        "timestamp" | "clock" => "t",
        "timestamp2" => "t2",
        "moment" => "t;d",
        "moment2" => "t2;d2",
        "instant" | "instant2" => "z",
        "duration" => "(t2 - t)",
        "doc" | "written" => param,
        "seconds" => "1700000000",
        "interval" => "INTERVAL '1' MONTH",
        "one" => "7",
        "code" => "65",
        "positive" | "places" | "group" => "1;2",
        "positive2" => "3",
        "digits" => "10",
        "fraction" => "0.25",
        "literal" => "'ab'",
        "literal2" => "'ba'",
        "plain" | "unpatterned" => "','",
        "required" => "'a,b'",
        "flags" => "'g';'gi'",
        "regex" => "'([a-z])(b.?)';'[0-9]+';'.*l.*'",
        "dollars" => "'<$0>'",
        "path" => "'$.a'",
        "key" | "name" | "dotted" => "'a'",
        "braces" => "'{b,1}'",
        "zone" => "'Europe/Paris'",
        "zone2" => "'Asia/Tokyo'",
        "y" => "2024",
        "m" => "2",
        "d" => "n2",
        constant => constant,
    };
    listed.split(';').map(str::to_owned).collect()
}

/// Calls that the rule takes. Casts have examples in the files instead.
fn calls(rule: &Rule, platform: Platform) -> Vec<String> {
    let mut params = rule.params.clone();
    params.splice(rule.repeated.end..rule.repeated.end, rule.params[rule.repeated.clone()].to_vec());
    let mut choices = Vec::from_iter(params.iter().map(|param| samples(param, platform)));
    // The second round has other values.
    for choice in &mut choices[rule.repeated.end..rule.repeated.end + rule.repeated.len()] {
        let other = |own: &String| {
            [("s", "s3"), ("s2", "s3"), ("i", "n"), ("'ab'", "'c'")]
                .iter()
                .find(|(one, _)| one == own)
                .map_or(own.clone(), |(_, other)| (*other).into())
        };
        *choice = choice.iter().map(other).collect();
    }
    let rounds = choices.iter().map(Vec::len).max().unwrap_or(1);
    let call = |name: &str, round: usize| {
        let mut args = Vec::from_iter(choices.iter().map(|choice| choice[round % choice.len()].clone()));
        let is_word = name == "extract"
            || (platform == Platform::Spark && args.len() == 3)
            || name.to_lowercase().replace('_', "").starts_with("datea") && platform == Platform::ClickHouse;
        let is_word =
            is_word || (platform == Platform::ClickHouse && name.to_lowercase().replace('_', "") == "datesub");
        if is_word && (name == "extract" || params[0] == "unit" || params[0].starts_with('\'')) {
            args[0] = args[0].replace('\'', "");
        }
        let text = match name {
            "extract" => format!("extract({} FROM {})", args[0], args[1]),
            "count" if args.is_empty() => "count(*)".into(),
            "current_date" | "current_timestamp" | "localtimestamp" => name.into(),
            // PostgreSQL's own result for an apostrophe depends on the database's collation.
            "initcap" if platform == Platform::Postgres => "initcap(replace(s, chr(39), ' '))".into(),
            _ if name.starts_with("jsonb_") => format!("{name}({})", args.join(", ").replace("JSON", "JSONB")),
            "quantileExactInclusive" => format!("{name}({})({})", args[0], args[1]),
            _ if name.starts_with("percentile_") => format!("{name}({}) WITHIN GROUP (ORDER BY f)", args[0]),
            _ if let Some(array) = name.strip_suffix("[]") => {
                format!("{array}({})[{}]", args[..args.len() - 1].join(", "), args[args.len() - 1])
            }
            _ if name.starts_with(char::is_alphabetic) && !rule.is_operator => format!("{name}({})", args.join(", ")),
            _ => args.join(&format!(" {name} ")),
        };
        let is_joined = ["string_agg", "listagg", "group_concat"].contains(&name);
        match () {
            // Their order is not fixed, and their length is.
            _ if is_joined => format!("length({text})"),
            _ if platform == Platform::Spark && params == ["date", "date2"] => format!("{text} > INTERVAL '1' DAY"),
            _ if rule.is_aggregate() && params.contains(&"duration") => format!("extract(day FROM {text})"),
            _ if name == "ntile" && platform == Platform::ClickHouse => {
                format!("{text} OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)")
            }
            _ if rule.is_window() || name == "ratio_to_report" => format!("{text} OVER (ORDER BY id)"),
            _ => text,
        }
    };
    let is_tried = |name: &&String| !name.contains(':') && rule.meaning != Some("none") && !params.contains(&"time");
    rule.names.iter().filter(is_tried).flat_map(|name| (0..rounds).map(|round| call(name, round))).collect()
}

fn examples(platform: Platform) -> Vec<String> {
    let text = std::fs::read_to_string(repository().join(format!("tests/dialects/{}.txt", platform.name()))).unwrap();
    text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).map(str::to_owned).collect()
}

fn sample_step(project: &Project) -> String {
    let row = |at: usize| format!("({})", Vec::from_iter(COLUMNS.iter().map(|(_, _, values)| values[at])).join(", "));
    let columns = Vec::from_iter(COLUMNS.iter().map(|(name, data_type, _)| format!("{name} {data_type}")));
    project.given("samples", &columns.join(", "), &Vec::from_iter((0..ROWS).map(row)).join(", "))
}

fn query(values: &[&String], table: &str, rows: &[usize]) -> String {
    let items = Vec::from_iter(values.iter().enumerate().map(|(at, value)| format!("{value} AS v{at}")));
    let ids = Vec::from_iter(rows.iter().map(|row| (row + 1).to_string()));
    format!("SELECT {} FROM {table} WHERE id IN ({})", items.join(", "), ids.join(", "))
}

fn job(project: &Project, platform: Platform, source: &str, sql: &str) -> Job {
    let mut job = project.job(&format!("{source}, {{id: q, type: SQL_QUERY, from: [samples], sql: {}}}", json!(sql)));
    job.dialect = Some(platform.name().into());
    job
}

fn preview(project: &Project, job: Job) -> Result<Rows, String> {
    let preview = Preview { step: job.steps.last().unwrap().id.clone(), job, limit: 100, token: String::new() };
    project.api.preview(preview).map_err(|error| error.problems[0].cause.clone())
}

type Cells = Vec<Option<String>>;

/// Each value's cells, or why there are none. A query that fails is halved until the cause is alone.
fn evaluate(values: &[&String], run: &dyn Fn(&[&String]) -> Result<Rows, String>) -> Vec<Result<Cells, String>> {
    match run(values) {
        Ok(found) => (0..values.len()).map(|at| Ok(found.rows.iter().map(|row| row[at].clone()).collect())).collect(),
        Err(why) if values.len() == 1 => vec![Err(why)],
        Err(_) => values.chunks(values.len().div_ceil(4)).flat_map(|part| evaluate(part, run)).collect(),
    }
}

fn are_same(one: &Option<String>, other: &Option<String>) -> bool {
    let plain = |text: &str| match text {
        "true" => "1".to_owned(),
        "false" => "0".to_owned(),
        _ if text.starts_with('{') => serde_json::from_str::<BTreeMap<String, Value>>(text)
            .map_or(text.to_owned(), |json| json!(json).to_string()),
        _ if text.len() > 18 && text.as_bytes()[10] == b'T' => {
            text.trim_end_matches('Z').trim_end_matches("+00:00").to_owned()
        }
        _ => text.to_owned(),
    };
    let Some((one, other)) = one.as_deref().map(plain).zip(other.as_deref().map(plain)) else { return one == other };
    let number = |text: &str| text.parse::<f64>().ok().filter(|_| !text.starts_with("00") && text.trim() == text);
    one == other
        || number(&one)
            .zip(number(&other))
            .is_some_and(|(a, b)| a == b || (a - b).abs() <= 1e-11 * a.abs().max(1e-3) || (a.is_nan() && b.is_nan()))
}

fn rules_give_the_engines_values(platform: Platform) {
    let (engine, local, own) = (Project::on(platform), Project::local(), platform.translation());
    engine
        .run(&format!(
            "{}, {{id: t, type: TABLE, from: [samples], table: samples, construct: create}}",
            sample_step(&engine)
        ))
        .unwrap();
    let (source, _open, every_row) =
        (sample_step(&local), (engine.keep_open(), local.keep_open()), Vec::from_iter(0..ROWS));
    let is_clock = |rule: &&Rule| {
        rule.params.is_empty()
            && !rule.is_aggregate()
            && !rule.is_window()
            && !["pi", "e"].contains(&rule.names[0].as_str())
    };
    let (mut plain, mut summaries) = (BTreeSet::from_iter(examples(platform)), BTreeSet::new());
    for rule in own.rules().iter().filter(|rule| !is_clock(rule)) {
        if rule.is_aggregate() { &mut summaries } else { &mut plain }.extend(calls(rule, platform));
    }
    let mut faults = Vec::new();
    for (values, order) in [(plain, " ORDER BY id"), (summaries, "")] {
        let ask = |values: &[&String], rows: &[usize]| {
            engine.query(engine.connection, &(query(values, "samples", rows) + order))
        };
        // Where the engine fails, any answer will do. So the values are grouped by the rows for which it has one.
        let mut expected = BTreeMap::<Vec<usize>, Vec<(&String, Cells)>>::new();
        let (values, mut failing) = (Vec::from_iter(&values), Vec::new());
        for part in values.chunks(48) {
            for (value, cells) in part.iter().zip(evaluate(part, &|values| ask(values, &every_row))) {
                match cells {
                    Ok(cells) => expected.entry(every_row.clone()).or_default().push((value, cells)),
                    Err(why) => failing.push((*value, why)),
                }
            }
        }
        for (value, why) in failing {
            let answers = every_row
                .iter()
                .filter(|_| !order.is_empty())
                .filter_map(|row| Some((*row, ask(&[value], &[*row]).ok()?.rows.concat().remove(0))));
            let (rows, cells): (Vec<usize>, Cells) = answers.unzip();
            // An engine may lack a function for one of the types that the rule takes.
            let name = value
                .split(['(', ' '])
                .find(|word| word.len() > 2 || !word.starts_with(char::is_alphabetic))
                .unwrap_or(value);
            let has_another = expected.values().flatten().any(|(other, _)| other.contains(name));
            faults.extend(
                (rows.is_empty() && !has_another)
                    .then(|| format!("{value}: the engine says {}", &why[..why.floor_char_boundary(150)])),
            );
            if !rows.is_empty() {
                expected.entry(rows).or_default().push((value, cells));
            }
        }
        for (rows, part) in expected.iter().flat_map(|(rows, all)| all.chunks(48).map(move |part| (rows, part))) {
            let translated =
                |values: &[&String]| job(&local, platform, &source, &(query(values, "$samples", rows) + order));
            let values = Vec::from_iter(part.iter().map(|(value, _)| *value));
            for ((value, cells), found) in
                part.iter().zip(evaluate(&values, &|values| preview(&local, translated(values))))
            {
                let is_right = found.as_ref().is_ok_and(|found| {
                    found.len() == cells.len() && found.iter().zip(cells).all(|(one, other)| are_same(one, other))
                });
                // ClickHouse counts bytes, and Tutti refuses to cut a character.
                let is_refused = platform == Platform::ClickHouse
                    && found.as_ref().is_err_and(|why| why.contains("cannot be converted"));
                faults.extend((!is_right && !is_refused).then(|| {
                    format!("{value}: {cells:?} there, and here {found:?}").replace("Some(", "").replace("\")", "\"")
                }));
            }
            let portable = local.api.make_portable(WholeJob { job: translated(&values) });
            faults.extend(
                portable.err().filter(|_| faults.is_empty()).map(|error| format!("{values:?}: {}", error.problems[0])),
            );
        }
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

crate::on_every_platform!(rules_give_the_engines_values);

#[test]
fn rules_give_sparks_values() {
    rules_give_the_engines_values(Platform::Spark);
}

fn rules_give_the_documented_values(platform: Platform) {
    let project = Project::local();
    let (source, examples) = (sample_step(&project), examples(platform));
    let (values, expected): (Vec<String>, Vec<&str>) = examples
        .iter()
        .map(|line| line.rsplit_once(" => ").unwrap())
        .map(|(value, expected)| (value.to_owned(), expected))
        .unzip();
    let run =
        |values: &[&String]| preview(&project, job(&project, platform, &source, &query(values, "$samples", &[0])));
    let found = Vec::from_iter(&values).chunks(48).flat_map(|part| evaluate(part, &run)).collect::<Vec<_>>();
    let mut faults = Vec::new();
    for ((value, expected), found) in values.iter().zip(expected).zip(found) {
        let is_right = found.as_ref().is_ok_and(|cells| {
            match expected.strip_prefix('\'').and_then(|text| text.strip_suffix('\'')) {
                Some(text) => cells[0].as_deref() == Some(text),
                None => are_same(&cells[0], &(expected != "NULL").then(|| expected.to_owned())),
            }
        });
        faults.extend((!is_right).then(|| format!("{value}: {expected} there, and here {found:?}")));
    }
    // Every other rule must at least be read and bound.
    for call in platform.translation().rules().iter().flat_map(|rule| calls(rule, platform)) {
        let problems =
            project.api.analyze(WholeJob { job: job(&project, platform, &source, &query(&[&call], "$samples", &[0])) });
        let text = serde_json::to_string(&problems.ok()).unwrap();
        faults.extend(
            ["translation cannot be read", "There is no column", "is not portable"]
                .into_iter()
                .filter(|words| text.contains(words))
                .map(|words| format!("{call}: {words}")),
        );
    }
    assert!(values.len() >= 100 && faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn snowflakes_documented_values() {
    rules_give_the_documented_values(Platform::Snowflake);
}

#[test]
fn redshifts_documented_values() {
    rules_give_the_documented_values(Platform::Redshift);
}

#[test]
fn each_dialect_has_a_hundred_functions() {
    for platform in Platform::ALL {
        let names = BTreeSet::from_iter(
            platform.translation().rules().iter().filter(|rule| !rule.is_operator).flat_map(|rule| &rule.names),
        );
        assert!(names.len() >= 100, "{platform} has {}", names.len());
    }
}

#[test]
fn what_has_no_translation_runs_only_on_its_own_platform() {
    let (postgres, local) = (Project::on(Platform::Postgres), Project::local());
    let on = |project: &Project| {
        preview(
            project,
            job(
                project,
                Platform::Postgres,
                &sample_step(project),
                "SELECT to_hex(i) || 1 / 2 FROM $samples WHERE id = 4",
            ),
        )
    };
    assert_eq!(on(&postgres).unwrap().rows.concat(), [Some("640".into())]);
    assert_mentions(&on(&local).unwrap_err(), &["to_hex", "no translation from PostgreSQL"]);
}

#[test]
fn names_and_nulls_follow_the_dialect() {
    let project = Project::local();
    let first = |platform: Platform, order: &str| {
        let sql = format!("SELECT n AS Mixed FROM $samples ORDER BY n {order} LIMIT 1");
        let rows = preview(&project, job(&project, platform, &sample_step(&project), &sql)).unwrap();
        format!("{} {}", rows.columns[0].name, rows.rows[0][0].as_deref().unwrap_or("NULL"))
    };
    let found = Platform::ALL.map(|platform| format!("{}, {}", first(platform, ""), first(platform, "DESC")));
    let [kept, folded] = ["Mixed -9, Mixed 3", "mixed -9, mixed NULL"];
    assert_eq!(found, [kept, folded, kept, folded, folded, "Mixed NULL, Mixed 3"]);
}

#[test]
fn a_portable_job_keeps_its_rows_its_variables_and_its_plain_texts() {
    let project = Project::local();
    let steps = "{id: f, type: FUNCTION, from: [samples], where: 'id  <  $MOST', columns: [
        {name: a, expr: \"concat(s, '$TAIL') -- the key\"}, {name: b, expr: 'IFF(x / 3 > 0, n, NULL)'}, {name: c, expr: 'parse_json(doc):a::string'}]},
        {id: g, type: GROUP_BY, from: [f], group_by: [a, c], aggregates: [{function: avg, column: b}]}, {id: last, type: SORT, from: [g], order_by: a DESC}";
    let yaml = format!(
        "{{name: keys, dialect: snowflake, variables: {{MOST: 6, TAIL: x}}, steps: [{}, {steps}]}}",
        sample_step(&project)
    );
    project.write("keys.job.yaml", yaml);
    project.tutti(&["import", "keys.job.yaml"], 0);
    let before = project.json(&["preview", "keys", "last"], 0);
    assert_mentions(
        &project.tutti(&["make-portable", "keys"], 0).out,
        &["f.columns[0].expr", "+ -- the key\n+ s || '$TAIL'", "+ a DESC NULLS FIRST"],
    );
    let job = project.api.call("get_job", json!({"name": "keys"})).unwrap()["job"].take();
    assert_eq!((&job["dialect"], &job["steps"][1]["settings"]["where"]), (&Value::Null, &json!("id  <  $MOST")));
    assert_eq!(project.json(&["preview", "keys", "last"], 0), before);
}
