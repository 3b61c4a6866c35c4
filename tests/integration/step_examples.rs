//! Runs the example that lies beside each step. The names of an example's connections say which servers it needs.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use serde_json::{Value, json};
use tutti_api::model::Job;
use tutti_api::model::run::{EventKind, Status, StepReport};
use tutti_api::{Api, Example, ExampleItem, ExampleKind, ExampleRun, ListSteps, RunEventsRequest, SaveJob, StepInfo};
use tutti_sql::Vendor;

use crate::support::scripted::{Answer, Scripted};
use crate::support::servers::{MONGODB, SSHD};
use crate::support::stores::Store;
use crate::support::{Platform, Project};

const POSTGRES: &str = "shop";
const SFTP: &str = "partner";
const MONGO: &str = "support";
const WEB_API: &str = "billing";

/// The columns' names, and the rows.
type Table = (Vec<String>, Vec<Vec<String>>);

struct Outcome {
    status: Status,
    steps: Vec<StepReport>,
}

fn items(example: &Example) -> impl Iterator<Item = &ExampleItem> {
    example.runs.iter().flat_map(|run| run.given.iter().chain(&run.gives))
}

fn connections(example: &Example) -> BTreeSet<&str> {
    items(example).filter_map(|item| item.connection.as_deref()).collect()
}

fn text(item: &ExampleItem) -> &str {
    item.text.as_deref().unwrap()
}

fn connect(project: &Project, name: &str, example: &Example) {
    let url = match name {
        POSTGRES => {
            let source = project.source(Vendor::POSTGRES);
            source.url(source.port())
        }
        SFTP => Store::Sftp.url(Store::Sftp.port()),
        MONGO => format!("mongodb://127.0.0.1:{}/{}", MONGODB.port, project.database),
        WEB_API => {
            let replies: HashMap<String, Vec<u8>> = items(example)
                .filter(|item| item.kind == ExampleKind::Reply)
                .map(|item| (item.name.clone(), text(item).as_bytes().to_vec()))
                .collect();
            let server = Scripted::start(move |request, _| match replies.get(&request.path) {
                Some(reply) => Answer::With(200, reply.clone()),
                None => Answer::With(404, Vec::new()),
            });
            format!("http://127.0.0.1:{}", server.port)
        }
        _ => panic!("no server stands for the connection {name}"),
    };
    project.connect(name, &url);
}

/// All examples share the home folder on the SFTP server, so each uses a folder of its own there.
fn path(project: &Project, item: &ExampleItem) -> PathBuf {
    if item.connection.is_some() { SSHD.folder.join("home").join(&item.name) } else { project.path(&item.name) }
}

fn job(project: &Project, name: &str, steps: &str) -> Job {
    Job::from_yaml(&format!("name: {name}\nconnection: {}\nsteps:\n{steps}", project.connection), "").unwrap()
}

fn save(project: &Project, job: Job) {
    project.api.save_job(SaveJob { job, base_revision: None }).unwrap();
}

fn run(project: &Project, job: Job) -> Outcome {
    let run = project.api.start_run(job.into()).unwrap().id;
    while !project.api.run_events(RunEventsRequest { run, after: u64::MAX }).unwrap().done {}
    let events = project.api.run_events(RunEventsRequest { run, after: 0 }).unwrap().events;
    let steps = StepReport::from_events(&events);
    match events.last().unwrap().kind {
        EventKind::RunEnded { status } if status.is_success() => Outcome { status, steps },
        _ => panic!("the run failed: {:?}", Vec::from_iter(steps.into_iter().filter_map(|step| step.error))),
    }
}

/// Writes an item's rows as CSV, and gives the step that reads them.
fn reading(project: &Project, id: &str, item: &ExampleItem) -> String {
    let field = |cell: &String| match cell.as_str() {
        "NULL" => String::new(),
        _ if cell.contains([',', '"']) => format!("\"{}\"", cell.replace('"', "\"\"")),
        _ => cell.clone(),
    };
    let line = |row: &Vec<String>| Vec::from_iter(row.iter().map(field)).join(",") + "\n";
    let csv: String = std::iter::once(&item.columns).chain(&item.rows).map(line).collect();
    project.write(&format!("given/{id}.csv"), csv);
    format!("- {{id: {id}, type: LOCAL_FILE, path: given/{id}.csv}}\n")
}

fn prepare(project: &Project, item: &ExampleItem) {
    match item.kind {
        ExampleKind::Table => {
            let writer = match &item.connection {
                Some(connection) => format!("type: WRITE_TO_DATABASE, connection: {connection}, create: true"),
                None => "type: TABLE, construct: create".to_owned(),
            };
            let (source, table) = (reading(project, "rows", item), &item.name);
            let steps = format!("{source}- {{id: fill, {writer}, from: [rows], table: {table}, truncate: true}}\n");
            run(project, job(project, "given", &steps));
        }
        ExampleKind::File => project.arrive(path(project, item).to_str().unwrap(), text(item)),
        ExampleKind::Collection => {
            let documents: Vec<Value> = text(item).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            project.query(MONGO, &json!({"insert": item.name, "documents": documents}).to_string()).unwrap();
        }
        ExampleKind::Job => save(project, job(project, &item.name, text(item))),
        // These are part of the job, or of a connection.
        ExampleKind::Step | ExampleKind::Variable | ExampleKind::Reply => {}
        kind => panic!("{kind:?} cannot be given"),
    }
}

/// The example's steps, between those that read its given rows and those that keep its results.
fn whole_job(project: &Project, example: &Example, now: &ExampleRun) -> Job {
    let mut steps = String::new();
    for item in now.given.iter().filter(|item| item.kind == ExampleKind::Step) {
        steps += &reading(project, &item.name, item);
    }
    steps += &example.steps;
    for item in now.gives.iter().filter(|item| item.kind == ExampleKind::Step) {
        let id = &item.name;
        steps += &format!(
            "- {{id: result_{id}, type: TABLE, from: [{id}], table: result_{id}, construct: create, truncate: true}}\n"
        );
    }
    let mut whole = job(project, "job", &steps);
    for item in items(example).filter(|item| item.kind == ExampleKind::Variable) {
        whole.variables.insert(item.name.clone(), text(item).trim().to_owned());
    }
    whole
}

fn selected(project: &Project, item: &ExampleItem, table: &str) -> Table {
    let connection = item.connection.as_deref().unwrap_or(project.connection);
    let found = project.query(connection, &format!("SELECT * FROM {table}")).unwrap();
    let cells =
        |row: &Vec<Option<String>>| Vec::from_iter(row.iter().map(|cell| cell.as_deref().unwrap_or("NULL").to_owned()));
    (found.columns.iter().map(|column| column.name.clone()).collect(), found.rows.iter().map(cells).collect())
}

/// A row for each control test, each metric and each profiled column.
fn quality(project: &Project, step: &str) -> Table {
    let report = project.api.call("quality", json!({})).unwrap();
    let tests = report["groups"].as_array().unwrap().iter().flat_map(|group| group["tests"].as_array().unwrap());
    let results = tests.map(|test| &test[1]).chain(report["others"].as_array().unwrap());
    let mut records: Vec<Value> = Vec::new();
    for result in results.filter(|result| result["step"] == step) {
        let mut finding = result["finding"].clone();
        finding["name"] = result["name"].clone();
        let columns = finding["columns"].as_array().cloned();
        records.extend(columns.unwrap_or_else(|| vec![finding]));
    }
    let columns: Vec<String> = records[0].as_object().unwrap().keys().cloned().collect();
    let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let rows = records.iter().map(|record| Vec::from_iter(columns.iter().map(|name| cell(&record[name])))).collect();
    (columns, rows)
}

/// The rows may come in any order.
fn assert_rows((columns, rows): Table, item: &ExampleItem) {
    assert_eq!(item.some_columns, columns != item.columns, "{} has the columns {columns:?}", item.caption);
    let place = |name: &String| {
        columns.iter().position(|column| column == name).unwrap_or_else(|| panic!("{name} is not in {columns:?}"))
    };
    let places: Vec<usize> = item.columns.iter().map(place).collect();
    let mut found: Vec<Vec<String>> =
        rows.iter().map(|row| places.iter().map(|&index| row[index].clone()).collect()).collect();
    let mut expected = item.rows.clone();
    found.sort();
    expected.sort();
    assert_eq!(found, expected, "{}", item.caption);
}

fn verify(project: &Project, item: &ExampleItem, outcome: &Outcome) {
    match item.kind {
        ExampleKind::Step => assert_rows(selected(project, item, &format!("result_{}", item.name)), item),
        ExampleKind::Table | ExampleKind::View => assert_rows(selected(project, item, &item.name), item),
        ExampleKind::Quality => assert_rows(quality(project, &item.name), item),
        ExampleKind::File => assert_eq!(project.read(path(project, item).to_str().unwrap()), text(item)),
        ExampleKind::Folder => {
            assert_eq!(project.files_in(path(project, item).to_str().unwrap()), Vec::from_iter(text(item).lines()));
        }
        ExampleKind::Run => {
            assert_eq!(outcome.status.to_string(), item.name);
            let rows = outcome.steps.iter().map(|step| vec![step.id.clone(), step.status.to_string()]).collect();
            assert_rows((vec!["step".to_owned(), "status".to_owned()], rows), item);
        }
        kind => panic!("{kind:?} cannot be a result"),
    }
}

fn all_steps() -> Vec<StepInfo> {
    Api::new(|_| {}).list_steps(ListSteps { platform: None }).unwrap()
}

fn needs_spark(step: &StepInfo) -> bool {
    !step.platforms.iter().any(|name| name == Platform::DuckDb.name())
}

fn needs_server(step: &StepInfo) -> bool {
    !connections(&step.example).is_empty()
}

fn run_examples(platform: Platform, is_chosen: fn(&StepInfo) -> bool) {
    let chosen = Vec::from_iter(all_steps().into_iter().filter(is_chosen));
    assert!(!chosen.is_empty());
    for StepInfo { step_type, example, .. } in &chosen {
        // A failed test shows what it has printed, so the last line names the example.
        println!("The example of {step_type}");
        let project = Project::on(platform);
        let _open = (platform == Platform::DuckDb).then(|| project.keep_open());
        for name in connections(example) {
            connect(&project, name, example);
        }
        for now in &example.runs {
            for item in &now.given {
                prepare(&project, item);
            }
            let whole = whole_job(&project, example, now);
            save(&project, whole.clone());
            let outcome = run(&project, whole);
            for item in &now.gives {
                verify(&project, item, &outcome);
            }
        }
    }
}

#[test]
fn each_example_uses_its_step_and_has_a_result() {
    for StepInfo { step_type, example, .. } in all_steps() {
        let jobs = items(&example).filter(|item| item.kind == ExampleKind::Job).map(text);
        let mut texts = jobs.chain([example.steps.as_str()]);
        let uses_it = texts.any(|steps| {
            let job = Job::from_yaml(&format!("steps:\n{steps}"), "job").unwrap();
            job.steps.iter().any(|step| step.step_type == step_type)
        });
        assert!(uses_it, "{step_type}");
        assert!(example.runs.iter().all(|run| run.about.ends_with('.') && !run.gives.is_empty()), "{step_type}");
    }
}

#[test]
fn the_examples_that_need_no_server_give_their_results() {
    run_examples(Platform::DuckDb, |step| !needs_spark(step) && !needs_server(step));
}

#[test]
fn the_examples_that_reach_other_systems_give_their_results() {
    run_examples(Platform::DuckDb, |step| !needs_spark(step) && needs_server(step));
}

#[test]
fn the_examples_that_need_spark_give_their_results() {
    run_examples(Platform::Spark, needs_spark);
}
