use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use tutti_api::model::run::{EventKind, RunEvent, Status, StepReport};
use tutti_api::model::{Job, Rows};
use tutti_api::*;
use tutti_connect::duck::{Duck, Lease};
use tutti_connect::traits::Database;

use super::stores::{SECRET, Store};
use super::{Platform, servers};

pub use tutti_api::conformance::{lines, same_rows};

/// A fresh project whose jobs run on a fresh database. Jobs are given as the YAML of their steps.
pub struct Project {
    pub api: Api,
    pub platform: Platform,
    pub connection: &'static str,
    /// On ClickHouse it stands in for `DB`, the one schema that a test may use besides the default.
    pub database: String,
    folder: tempfile::TempDir,
}

pub struct Output {
    pub code: i32,
    pub out: String,
    pub err: String,
}

fn said(error: ApiError) -> String {
    error.problems.iter().map(|problem| format!("{problem}\n{}", problem.sql.as_deref().unwrap_or_default())).collect()
}

impl Project {
    pub fn local() -> Project {
        Project::on(Platform::DuckDb)
    }

    pub fn on(platform: Platform) -> Project {
        static DATABASES: AtomicUsize = AtomicUsize::new(0);
        let database = format!("test{}", DATABASES.fetch_add(1, Ordering::Relaxed));
        let connection = if platform == Platform::DuckDb { "local" } else { "server" };
        let project =
            Project { api: Api::new(|_| {}), platform, connection, database, folder: tempfile::tempdir().unwrap() };
        project.api.create_project(CreateProject { path: project.path(""), sample: false }).unwrap();
        if platform != Platform::DuckDb {
            project.connect("server", &project.url(project.port(), ""));
            project.sql(&format!("CREATE DATABASE {}", project.database));
            project.connect("server", &project.url(project.port(), &project.database));
        }
        project
    }

    pub fn port(&self) -> u16 {
        match self.platform {
            Platform::Postgres => servers::postgres_port(),
            Platform::Redshift => servers::REDSHIFT.port,
            Platform::Snowflake => servers::SNOWFLAKE.port,
            Platform::Spark => servers::SPARK.port,
            _ => servers::CLICKHOUSE.port,
        }
    }

    pub fn url(&self, port: u16, database: &str) -> String {
        match self.platform {
            Platform::Postgres => format!("postgres://postgres@127.0.0.1:{port}/{database}?sslmode=disable"),
            Platform::Redshift => format!(
                "redshift://tester:{SECRET}@127.0.0.1:{port}/{}?sslmode=disable&staging=s3://data/{}&{}",
                if database.is_empty() { "dev" } else { database },
                self.database,
                Store::S3.url(Store::S3.port()).split_once('?').unwrap().1,
            ),
            Platform::Snowflake => {
                format!("snowflake://tester:{SECRET}@127.0.0.1:{port}/{database}?secure=false&account=test")
            }
            Platform::Spark => format!("sc://127.0.0.1:{port}/{database}"),
            _ => format!("clickhouse://127.0.0.1:{port}/{database}"),
        }
    }

    pub fn connect(&self, name: &str, url: &str) {
        self.api
            .add_connection(AddConnection {
                name: name.into(),
                url: url.into(),
                options: Default::default(),
                replace: true,
            })
            .unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn files_in(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<_> = self
            .path(folder)
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Opening DuckDB takes longer than a small job does, so a test with hundreds of them holds this meanwhile.
    pub fn keep_open(&self) -> Lease {
        let file = self.path("").canonicalize().unwrap().join("warehouse.duckdb");
        Lease::on_file(&file).unwrap_or_else(|_| panic!("{} cannot be opened", file.display()))
    }

    pub fn query(&self, connection: &str, sql: &str) -> Result<Rows, String> {
        self.api.query(QueryRequest { connection: connection.into(), sql: sql.into(), confirmed: false }).map_err(said)
    }

    #[track_caller]
    pub fn sql(&self, sql: &str) -> Vec<String> {
        lines(&self.query(self.connection, sql).unwrap())
    }

    /// Writes `ID.parquet` with these columns and rows, in DuckDB's SQL, and gives the step that reads it.
    pub fn given(&self, id: &str, columns: &str, rows: &str) -> String {
        let insert = if rows.trim().is_empty() { String::new() } else { format!("INSERT INTO given VALUES {rows};") };
        let file = self.path(&format!("{id}.parquet"));
        static ENGINE: LazyLock<Lease> = LazyLock::new(|| Lease::in_memory(&std::env::temp_dir()).unwrap());
        let sql = format!("CREATE TEMP TABLE given ({columns}); {insert} COPY given TO '{}'", file.display());
        Duck::new(&ENGINE, &Default::default()).unwrap().execute(&sql).unwrap();
        format!("{{id: '{id}', type: LOCAL_FILE, path: {id}.parquet}}")
    }

    pub fn yaml(&self, steps: &str) -> String {
        format!(
            "{{name: job, connection: {}, steps: [{}]}}",
            self.connection,
            steps.replace("DB.", &format!("{}_more.", self.database))
        )
    }

    #[track_caller]
    pub fn job(&self, steps: &str) -> Job {
        Job::from_yaml(&self.yaml(steps), "").unwrap()
    }

    pub fn job_file(&self, steps: &str) -> &'static str {
        self.write("job.job.yaml", self.yaml(steps));
        "job.job.yaml"
    }

    /// The rows that leave the last step.
    pub fn preview(&self, steps: &str) -> Result<Rows, String> {
        let job = self.job(steps);
        let preview = Preview { step: job.steps.last().unwrap().id.clone(), job, limit: 100_000, token: String::new() };
        guarded(|| self.api.preview(preview)).unwrap().map_err(said)
    }

    /// A table's rows, sorted.
    #[track_caller]
    pub fn table(&self, name: &str) -> Vec<String> {
        let mut rows = lines(&self.preview(&format!("{{id: t, type: TABLE, table: '{name}'}}")).unwrap());
        rows.sort();
        rows
    }

    fn follow(&self, request: StartRun) -> Result<Vec<RunEvent>, String> {
        let run = self.api.start_run(request).map_err(said)?.id;
        while !self.api.run_events(RunEventsRequest { run, after: u64::MAX }).unwrap().done {}
        Ok(self.api.run_events(RunEventsRequest { run, after: 0 }).unwrap().events)
    }

    /// What happens in a run that must succeed.
    #[track_caller]
    pub fn events(&self, request: StartRun) -> Vec<EventKind> {
        let events: Vec<_> = self.follow(request).unwrap().into_iter().map(|event| event.kind).collect();
        assert_eq!(events.last(), Some(&EventKind::RunEnded { status: Status::Succeeded }), "{events:?}");
        events
    }

    /// Each step's report, or else what was said of the failure.
    pub fn run(&self, steps: &str) -> Result<Vec<StepReport>, String> {
        let events = self.follow(self.job(steps).into())?;
        let reports = StepReport::from_events(&events);
        match events.last().unwrap().kind {
            EventKind::RunEnded { status } if status.is_success() => Ok(reports),
            _ => Err(reports.into_iter().filter_map(|step| step.error).collect::<Vec<_>>().join("\n")),
        }
    }

    pub fn problems(&self, steps: &str) -> String {
        let problems = guarded(|| self.api.check(WholeJob { job: self.job(steps) })).unwrap().unwrap();
        problems.iter().map(|problem| format!("{:?}: {problem}\n", problem.severity)).collect()
    }

    /// The work tables that are left on the platform, and the work files in the project.
    pub fn leftovers(&self) -> Vec<String> {
        let sql = match self.platform {
            Platform::Spark => "SHOW TABLES LIKE 'tutti*'".into(),
            Platform::ClickHouse => format!(
                "SELECT name FROM system.tables WHERE name LIKE 'tutti%' AND database IN ('{0}', '{0}_more')",
                self.database
            ),
            _ => "SELECT table_name FROM information_schema.tables WHERE lower(table_name) LIKE 'tutti%'".into(),
        };
        [self.sql(&sql), self.files_in(".tutti/work")].concat()
    }

    /// The `tutti` program, in this project and far from UTC.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_through(&[], arguments)
    }

    /// The same, started by another program.
    pub fn command_through(&self, starter: &[&str], arguments: &[&str]) -> Command {
        let words = [starter, &[env!("CARGO_BIN_EXE_tutti")], arguments].concat();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.folder.path()).env("TZ", "America/Denver").stdin(Stdio::null());
        // No test may reach the keychain of whoever runs it.
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", self.path("no-bus").display()));
        command
    }

    pub fn start(&self, arguments: &[&str]) -> Child {
        self.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    #[track_caller]
    pub fn tutti(&self, arguments: &[&str], code: i32) -> Output {
        let output = Output::from(self.command(arguments).output().unwrap());
        assert_eq!(output.code, code, "tutti {arguments:?} said:\n{}", output.err);
        output
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str], code: i32) -> serde_json::Value {
        serde_json::from_str(&self.tutti(&[arguments, &["--format", "json"]].concat(), code).out).unwrap()
    }

    pub fn has_text_in_any_file(&self, text: &str) -> bool {
        fn search(path: &Path, text: &[u8]) -> bool {
            match path.read_dir() {
                Ok(mut entries) => entries.any(|entry| search(&entry.unwrap().path(), text)),
                Err(_) => std::fs::read(path).is_ok_and(|bytes| bytes.windows(text.len()).any(|window| window == text)),
            }
        }
        search(self.folder.path(), text.as_bytes())
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Output {
        let err = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(!err.contains("panicked"), "{err}");
        Output {
            code: output.status.code().unwrap_or(-1),
            out: String::from_utf8_lossy(&output.stdout).into_owned(),
            err,
        }
    }
}
