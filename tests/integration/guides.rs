//! Runs the text of each guide in `docs/guides`, as `docs/development.md` describes.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tutti_sql::Vendor;

use crate::support::scripted::{Answer, Scripted};
use crate::support::servers::{POSTGRES, free_port};
use crate::support::{Output, Project, repository, wait_until};

#[path = "links.rs"]
mod links;

/// Each command has a shell of its own, which takes over the folder and the variables of the one before.
const CARRY_OVER: &str =
    r#"exec 2>&1; . "$GUIDE_STATE"; trap '{ export -p; printf "cd %q" "$PWD"; } >"$GUIDE_STATE"' EXIT"#;

/// A reader's terminal, in an empty folder.
struct Terminal {
    project: Project,
    /// The last command and its output, if it failed and the guide has not yet shown that with `echo $?`.
    failure: Option<(String, Output)>,
    background: Vec<Child>,
    substitutions: Vec<(&'static str, String)>,
}

impl Terminal {
    fn new() -> Terminal {
        let project = Project::local();
        project.write("state", "");
        std::fs::create_dir(project.path("reader")).unwrap();
        Terminal { project, failure: None, background: Vec::new(), substitutions: Vec::new() }
    }

    fn replacing(mut self, example: &'static str, real: impl Into<String>) -> Terminal {
        self.substitutions.push((example, real.into()));
        self
    }

    /// With the guides' source database behind `db.example`.
    fn with_shop() -> Terminal {
        let terminal = Terminal::new();
        let source = terminal.project.source(Vendor::POSTGRES);
        for statement in [
            "CREATE TABLE customers (id INT PRIMARY KEY, name TEXT)",
            "INSERT INTO customers VALUES (1, 'Acme'), (2, 'Globex')",
            "CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, status TEXT, updated_at TIMESTAMP)",
            "INSERT INTO orders VALUES (1, 1, 'paid', '2026-03-01 09:00'), (2, 2, 'new', '2026-03-01 10:00')",
            "INSERT INTO orders VALUES (3, 1, 'new', '2026-03-02 08:00')",
            "CREATE TABLE sessions (id INT)",
        ] {
            source.sql(statement);
        }
        let address = format!("127.0.0.1:{}/{}", POSTGRES.port, source.database);
        terminal.replacing("//loader:", "//postgres:").replacing("db.example/shop", address)
    }

    fn shell(&self, line: &str) -> Command {
        let programs = Path::new(env!("CARGO_BIN_EXE_tutti")).parent().unwrap();
        let mut command = self.project.command_through(&["bash", "-c", &format!("{CARRY_OVER}\n{line}")], &[]);
        command.current_dir(self.project.path("reader")).env("GUIDE_STATE", self.project.path("state"));
        command.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
        command.env("DO_NOT_TRACK", "1");
        command
    }

    fn output(&self, line: &str) -> Output {
        let output = Output::from(self.shell(line).output().unwrap());
        assert!(!output.out.contains("panicked"), "{}", output.out);
        output
    }

    fn assert_no_failure(&self) {
        if let Some((line, output)) = &self.failure {
            panic!("`{line}` ended with {}:\n{}", output.code, output.out);
        }
    }

    fn enter(&mut self, line: &str, shown: &[&str]) {
        if line == "echo $?" {
            let code = self.failure.take().map_or(0, |(_, output)| output.code);
            assert_eq!(shown.concat(), code.to_string(), "the exit status");
            return;
        }
        self.assert_no_failure();
        if let Some(line) = line.strip_suffix(" &") {
            let log = File::create(self.project.path("background.log")).unwrap();
            let child = self.shell(&format!("exec {line}")).stdout(Stdio::from(log)).spawn();
            self.background.push(child.unwrap());
            wait_until(line, || {
                let printed = self.project.read("background.log");
                assert!(self.background.last_mut().unwrap().try_wait().unwrap().is_none(), "{printed}");
                shows(shown, &printed)
            });
            return;
        }
        let output = self.output(line);
        assert!(shows(shown, &output.out), "the guide has\n{}\nbut `{line}` printed\n{}", shown.join("\n"), output.out);
        self.failure = (output.code != 0).then(|| (line.to_owned(), output));
    }

    fn save(&self, name: &str, content: &str) {
        let path = PathBuf::from(self.output("pwd").out.trim_end()).join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, format!("{content}\n")).unwrap();
    }

    fn console(&mut self, block: &str) {
        let block = format!("\n{}", block.replace("\\\n", ""));
        assert!(block.starts_with("\n$ "), "no command starts this block:{block}");
        for entry in block.split("\n$ ").skip(1) {
            let lines = Vec::from_iter(entry.lines());
            self.enter(lines[0], &lines[1..]);
        }
    }

    fn follow(mut self, name: &str) {
        let text = self.substitutions.iter().fold(guide(name), |text, (example, real)| text.replace(*example, real));
        assert!(!text.contains(".example/"), "{name} has a host that no test server stands for");
        for (info, block) in blocks(&text) {
            match (info, info.split('"').nth(1)) {
                (_, Some(file)) => self.save(file, block),
                ("console", _) => self.console(block),
                ("crontab", _) => self.enter(block.splitn(6, ' ').last().unwrap(), &[]),
                ("python", _) => self.enter(bash_command(block), &[]),
                // A web API's reply, which the test's server sends.
                ("json", _) => {}
                _ => panic!("{name} has a block of {info:?}, which would not be tested"),
            }
        }
        self.assert_no_failure();
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        for child in &mut self.background {
            drop(child.kill().and_then(|()| child.wait()));
        }
    }
}

fn guide(name: &str) -> String {
    std::fs::read_to_string(repository().join(format!("docs/guides/{name}.md"))).unwrap()
}

/// The info string and the content of each fenced block.
fn blocks(text: &str) -> Vec<(&str, &str)> {
    text.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect()
}

/// What the BashOperator of an Airflow DAG runs.
fn bash_command(dag: &str) -> &str {
    let (_, rest) = dag.split_once("bash_command=\"").unwrap();
    rest.split_once('"').unwrap().0
}

/// The shown lines must be printed in their order. Others may lie between them, unless a table is shown.
fn shows(shown: &[&str], printed: &str) -> bool {
    let is_table = shown.iter().any(|line| line.contains('─'));
    let mut lines = printed.lines();
    shown.iter().all(|pattern| lines.any(|line| fits(pattern, line)))
        && (!is_table || printed.lines().count() == shown.len())
}

/// `…` stands for any text, and the number of spaces does not matter.
fn fits(pattern: &str, line: &str) -> bool {
    let [pattern, line] = [pattern, line].map(|text| Vec::from_iter(text.split_whitespace()).join(" "));
    let parts = Vec::from_iter(pattern.split('…'));
    let [first, middle @ .., last] = parts.as_slice() else { return pattern == line };
    let mut rest = line.strip_prefix(*first).and_then(|rest| rest.strip_suffix(*last));
    for part in middle {
        rest = rest.and_then(|rest| rest.split_once(*part)).map(|(_, after)| after);
    }
    rest.is_some()
}

#[test]
fn other_output_than_a_guide_shows_is_noticed() {
    assert!(shows(&["a  1", "b in … s, …"], "first\na 1\nb in 0.2 s, 3 rows\n"));
    assert!(!shows(&["a 1"], "a 12\n"));
    assert!(!shows(&["a … b … c"], "a x y c\n"));
    assert!(!shows(&["a", "b"], "b\na\n"));
    assert!(!shows(&["n", "─", "1"], "n\n─\n1\n1\n"));
}

#[test]
fn every_guide_has_a_test() {
    for entry in repository().join("docs/guides").read_dir().unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        let call = format!(".follow({:?})", file.trim_end_matches(".md"));
        assert!(include_str!("guides.rs").contains(&call), "no test follows {file}");
    }
}

#[test]
fn copy_a_database() {
    Terminal::with_shop().follow("copy-a-database");
}

#[test]
fn follow_a_change_log() {
    Terminal::with_shop().follow("follow-a-change-log");
}

#[test]
fn load_a_web_api() {
    fn ticket(id: u8, status: &str, updated: &str, customer: &str) -> Value {
        json!({"id": id, "status": status, "updated": updated, "customer": {"name": customer}})
    }
    let text = guide("load-a-web-api");
    let first_page = blocks(&text).into_iter().find(|(info, _)| *info == "json").unwrap().1.to_owned();
    let server = Scripted::start(move |request, _| {
        if request.headers.get("authorization").map(String::as_str) != Some("Bearer your-token") {
            return Answer::With(401, Vec::new());
        }
        let third = ticket(3, "open", "2026-03-03T11:00:00Z", "Acme");
        let tickets = match (request.parameter("since"), request.parameter("after")) {
            (Some(_), _) => vec![third, ticket(2, "closed", "2026-03-04T08:00:00Z", "Globex")],
            (None, Some("page2")) => vec![third],
            _ => return Answer::With(200, first_page.clone().into_bytes()),
        };
        Answer::With(200, json!({"data": tickets, "next_cursor": null}).to_string().into_bytes())
    });
    let address = format!("http://127.0.0.1:{}", server.port);
    Terminal::new().replacing("https://api.example", address).follow("load-a-web-api");
}

#[test]
fn load_daily_files() {
    Terminal::new().follow("load-daily-files");
}

#[test]
fn build_a_star_schema() {
    Terminal::new().follow("build-a-star-schema");
}

#[test]
fn move_in() {
    let dbt = std::env::var("TUTTI_DBT").expect("scripts/test installs dbt, and sets TUTTI_DBT");
    let terminal = Terminal::new().replacing("$ dbt ", format!("$ '{dbt}' "));
    let (example, copy) = (repository().join("examples/dbt"), terminal.project.path("reader/dbt_shop"));
    assert!(Command::new("cp").arg("-R").args([example, copy]).status().unwrap().success());
    terminal.follow("move-in");
}

#[test]
fn go_to_production() {
    let address = format!("127.0.0.1:{}", free_port());
    Terminal::with_shop().replacing("127.0.0.1:7878", address).follow("go-to-production");
}

#[test]
fn airflow_and_cron() {
    let terminal = Terminal::new();
    let folder = format!("{}/", terminal.project.path("reader").display());
    terminal
        .replacing("/srv/", folder)
        .replacing("/opt/tutti/tutti", "tutti")
        .replacing(r"$(date -d yesterday +\%F)", "2026-03-02")
        .replacing("{{ ds }}", "2026-03-02")
        .follow("airflow-and-cron");
}

#[test]
fn troubleshoot_a_run() {
    Terminal::new().follow("troubleshoot-a-run");
}
