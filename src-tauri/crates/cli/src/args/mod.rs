mod groups;

use std::path::PathBuf;

pub use self::groups::*;
use clap::{Args, Parser, Subcommand, ValueEnum};

/// Runs, checks and moves Tutti jobs. The editor is tutti-desktop.
#[derive(Parser)]
#[command(
    name = "tutti",
    version,
    after_help = "Exit status: 0 success; 1 the run or query failed; 2 the call or the job is invalid, and nothing ran."
)]
pub struct Cli {
    /// The project's folder
    #[arg(long, global = true, default_value = ".", value_name = "DIR")]
    pub project: PathBuf,
    /// Use this environment's variables, connections and state
    #[arg(long, global = true, value_name = "NAME")]
    pub env: Option<String>,
    /// Send the command to an engine: its URL, with the token in TUTTI_TOKEN, or its name
    #[arg(long, global = true, value_name = "URL", conflicts_with = "env")]
    pub engine: Option<String>,
    /// How data is printed
    #[arg(long, global = true, value_enum, default_value_t = Format::Table)]
    pub format: Format,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
}

#[derive(Subcommand)]
pub enum Command {
    /// Creates the project, and its folder if need be
    Init {
        /// Add a small shop: data files and a job
        #[arg(long)]
        sample: bool,
        /// Keep the project as files, for git
        #[arg(long)]
        git: bool,
    },
    /// Manages connections
    #[command(subcommand)]
    Connection(ConnectionCommand),
    /// Manages environments
    #[command(subcommand, alias = "env")]
    Environment(EnvironmentCommand),
    /// Reads job files and project.yaml, a bundle, SQL files, or dbt's manifest.json into the project
    Import {
        /// Files, or folders of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Let the files change connections that the project has
        #[arg(long)]
        replace_connections: bool,
        /// Only show what a bundle would change
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        sql: SqlImport,
    },
    /// Writes the project's jobs and settings as files
    Export {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Write the transforms as a dbt project instead
        #[arg(long = "as", value_name = "KIND", value_parser = ["dbt"])]
        kind: Option<String>,
        /// The connection whose jobs go into the dbt project, if not the one that most jobs run on
        #[arg(long, requires = "kind")]
        connection: Option<String>,
    },
    /// Rewrites a stored job that has a dialect in Tutti's own SQL, and shows what changes
    MakePortable {
        job: String,
        /// Only show what would change
        #[arg(long)]
        dry_run: bool,
    },
    /// Lists the steps; as JSON, with the schema of their settings
    Steps {
        /// Only those that this platform has
        #[arg(long)]
        platform: Option<String>,
    },
    /// Reports a job's errors and warnings, and changes nothing
    Check {
        /// A stored job's name, or the path of a job file
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        job: Option<String>,
        /// Check every stored job
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Prints the SQL that a run would send
    Sql {
        #[command(flatten)]
        job: JobArgs,
        /// duckdb, postgres, clickhouse, redshift, snowflake or spark; it needs no connection of that kind
        #[arg(long)]
        platform: Option<String>,
    },
    /// Prints the rows that leave a step, and changes nothing
    Preview {
        #[command(flatten)]
        job: JobArgs,
        /// The step's id
        step: String,
        /// The most rows to print
        #[arg(long, default_value_t = 100, value_name = "N")]
        limit: usize,
    },
    /// Runs a job to its end; Ctrl-C cancels it
    Run {
        #[command(flatten)]
        job: JobArgs,
        /// Make incremental and keyed loads replace their tables
        #[arg(long, conflicts_with = "since")]
        full_refresh: bool,
        /// Make incremental loads read again from this watermark on
        #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
        since: Option<String>,
        /// Run only this step and those before it
        #[arg(long, value_name = "STEP")]
        up_to: Option<String>,
        /// Go on with the job's last unfinished run, and repeat nothing that it finished
        #[arg(long, conflicts_with_all = ["full_refresh", "since", "up_to"])]
        resume: bool,
        /// Start from the beginning, also where that appends the rows of the last unfinished run again
        #[arg(long, conflicts_with = "resume")]
        restart: bool,
        /// Give the run a state of its own, so that it can go on beside another of the job
        #[arg(long, value_name = "NAME")]
        instance: Option<String>,
        /// With --format json, give each step's statements
        #[arg(long)]
        sql: bool,
        /// Instead, show what each write would do, and change nothing
        #[arg(long, conflicts_with = "resume")]
        dry_run: bool,
        /// Do not ask before running in a protected environment
        #[arg(long, short)]
        yes: bool,
    },
    /// Runs a job for each day of a range. Given again, it goes on with the days that are unfinished
    Backfill(BackfillArgs),
    /// Shows and changes what jobs keep from one run to the next
    #[command(subcommand, alias = "watermarks")]
    Watermark(WatermarkCommand),
    /// Shows and drops the slots that jobs have in their sources' change logs
    #[command(subcommand, alias = "slots")]
    Slot(SlotCommand),
    /// Prints a run's log: its messages, its scripts' output, and its steps' starts and ends
    Log {
        /// The run's id
        run: i64,
        /// Also print the statements that were sent
        #[arg(long)]
        sql: bool,
    },
    /// Lists a connection's schemas, a schema's tables, or a table's columns
    Browse {
        connection: String,
        /// SCHEMA or SCHEMA.TABLE, or a file store's folder
        path: Option<String>,
        /// Instead, list the tables whose name has this text
        #[arg(long, value_name = "TEXT", conflicts_with_all = ["path", "rows", "refresh"])]
        search: Option<String>,
        /// Instead, print this many of the table's rows
        #[arg(long, value_name = "N", requires = "path", conflicts_with = "refresh")]
        rows: Option<usize>,
        /// Instead, store the columns for editing offline, and list what has changed
        #[arg(long)]
        refresh: bool,
    },
    /// Prints CREATE TABLE for a step's columns
    Ddl {
        #[command(flatten)]
        job: JobArgs,
        /// The step's id
        step: String,
        /// A platform, or mysql, sqlite, sqlserver, oracle, db2 or hana; by default that of the step's target
        #[arg(long = "for", value_name = "KIND")]
        kind: Option<String>,
        /// The table's name, if it is not the step's own
        #[arg(long)]
        table: Option<String>,
    },
    /// Runs one statement as typed, and prints its rows
    Query {
        /// A connection's name, such as local
        connection: String,
        #[arg(allow_hyphen_values = true)]
        sql: String,
        /// Do not ask before changing something in a protected environment
        #[arg(long, short)]
        yes: bool,
    },
    /// Lists runs, newest first
    Runs {
        /// Only this job's: its name, or the path of its file
        job: Option<String>,
        /// The most runs to list
        #[arg(long, default_value_t = 1000, value_name = "N")]
        limit: u32,
    },
    /// Stops a run on an engine
    Stop {
        /// The run's id
        run: i64,
    },
    /// Lists the runs that are going on, the jobs that have failed, and an engine's next runs
    Status,
    /// Copies samples of a job's source tables into local, to rehearse on
    Sample {
        #[command(flatten)]
        job: JobArgs,
        /// The rows of each table that follows no other
        #[arg(long, default_value_t = 1000, value_name = "N")]
        rows: usize,
        /// Columns to mask, as COLUMN or TABLE.COLUMN
        #[arg(long, value_delimiter = ',', value_name = "COLUMN")]
        mask: Vec<String>,
        /// Replace tables in local that are no samples
        #[arg(long)]
        replace: bool,
    },
    /// Lists the source columns that a column is computed from
    Lineage {
        #[command(flatten)]
        job: JobArgs,
        /// The step's id
        step: String,
        column: String,
        /// Instead, list the columns that it is written to
        #[arg(long)]
        affects: bool,
        /// Go on through tables into every stored job
        #[arg(long)]
        across: bool,
    },
    /// Runs a job's own tests
    Test {
        /// A stored job's name, or the path of a job file. Left out, every stored job
        #[arg(conflicts_with = "all")]
        job: Option<String>,
        /// Test every stored job
        #[arg(long)]
        all: bool,
        /// Also write the results there, as JUnit XML
        #[arg(long, value_name = "FILE")]
        junit: Option<PathBuf>,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Compares two tables by their keys, and ends with 1 if they differ
    Diff(DiffArgs),
    /// Lists the latest result of each control test, metric, profile and quarantine
    Quality,
    /// Runs the engine: the commands over HTTP, schedules and alerts
    Serve(ServeArgs),
    /// Manages an engine's users
    #[command(subcommand)]
    User(UserCommand),
    /// Lists what an engine's users have done, newest first
    Audit {
        /// The most entries to list
        #[arg(long, default_value_t = 1000, value_name = "N")]
        limit: u32,
    },
    /// Manages the engines that this project knows by name
    #[command(subcommand)]
    Engine(EngineCommand),
    /// Sends jobs to an engine, with the jobs and catalog entries that they need
    Push(MoveArgs),
    /// Fetches jobs from an engine
    Pull(MoveArgs),
    /// Writes jobs and all that they need as one file, for an engine to import
    Bundle {
        #[command(flatten)]
        jobs: JobList,
        /// The file, whose name ends in .bundle.json
        #[arg(long, short, value_name = "FILE")]
        out: PathBuf,
    },
    /// Lists a stored job's revisions, newest first
    Revisions { job: String },
    /// Makes an earlier revision of a job its latest again
    Rollback {
        job: String,
        /// The revision, if it is not the one before
        #[arg(long, value_name = "N")]
        to: Option<u32>,
    },
    /// Copies tutti.db and the built-in warehouse to a new folder, also while the engine runs
    Backup {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Puts a backup in their place
    Restore {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Prints the JSON Schema of job files
    Schema,
    /// Prints a shell's completions
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct JobArgs {
    /// A stored job's name, or the path of a job file
    pub job: String,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args, Default)]
pub struct Overrides {
    /// Use this connection in place of the job's
    #[arg(long, value_name = "CONNECTION")]
    pub on: Option<String>,
    /// With --on, do not skip shell scripts and the steps that change another system
    #[arg(long)]
    pub allow_outside: bool,
    /// Set a variable
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = pair)]
    pub variables: Vec<(String, String)>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("it has no =")
}

#[derive(Args)]
pub struct BackfillArgs {
    /// A stored job's name, or the path of a job file
    pub job: String,
    /// The variable that takes each date; or NAME=VALUE, to set another
    #[arg(long = "var", value_name = "NAME", required = true)]
    pub variables: Vec<String>,
    /// The first day
    #[arg(long, value_name = "DATE")]
    pub from: chrono::NaiveDate,
    /// The last day
    #[arg(long, value_name = "DATE")]
    pub to: chrono::NaiveDate,
    /// The most days at once
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    pub parallel: u32,
    /// Repeat no day that has succeeded, even if all have
    #[arg(long, conflicts_with = "restart")]
    pub resume: bool,
    /// Run every day from its start
    #[arg(long)]
    pub restart: bool,
    /// Use this connection in place of the job's
    #[arg(long, value_name = "CONNECTION")]
    pub on: Option<String>,
    /// With --on, do not skip shell scripts and the steps that change another system
    #[arg(long)]
    pub allow_outside: bool,
    /// Do not ask before running in a protected environment
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Args)]
pub struct ServeArgs {
    /// The address and the port
    #[arg(long, default_value = "127.0.0.1:7878", value_name = "ADDR")]
    pub listen: String,
    /// A PEM file of the certificate, with its chain
    #[arg(long, requires = "tls_key", value_name = "FILE")]
    pub tls_cert: Option<PathBuf>,
    /// A PEM file of its key
    #[arg(long, requires = "tls_cert", value_name = "FILE")]
    pub tls_key: Option<PathBuf>,
    /// Listen to other machines without TLS
    #[arg(long)]
    pub insecure: bool,
    /// The most runs at once
    #[arg(long, default_value_t = 4, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    pub max_runs: u32,
    /// Remove runs that ended longer ago
    #[arg(long, default_value_t = 90, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=36_500))]
    pub keep_days: u32,
    /// The sender of alerts. The mail server is in TUTTI_SMTP_URL
    #[arg(long, default_value = tutti_api::Mailer::SENDER, value_name = "ADDRESS")]
    pub mail_from: String,
    /// Where users reach the engine, for alerts to name
    #[arg(long, value_name = "URL")]
    pub public_url: Option<String>,
}

#[derive(Args)]
pub struct JobList {
    /// Stored jobs' names, or the paths of job files
    #[arg(required_unless_present = "all", conflicts_with = "all", value_name = "JOB")]
    pub jobs: Vec<String>,
    /// Every stored job
    #[arg(long)]
    pub all: bool,
}

#[derive(Args)]
pub struct MoveArgs {
    #[command(flatten)]
    pub jobs: JobList,
    /// Only show what would change
    #[arg(long)]
    pub dry_run: bool,
    /// Overwrite changes that you have not seen
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct DiffArgs {
    /// CONNECTION:TABLE, or a table of local
    pub old: String,
    /// The same
    pub new: String,
    /// The columns that identify a row, if there is no primary key
    #[arg(long, alias = "key", value_delimiter = ',', value_name = "COLUMN")]
    pub keys: Vec<String>,
    /// Columns that are not compared
    #[arg(long, value_delimiter = ',', value_name = "COLUMN")]
    pub ignore: Vec<String>,
    /// The most rows of each kind to print
    #[arg(long, default_value_t = 20, value_name = "N")]
    pub limit: usize,
}

#[derive(clap::Args)]
pub struct SqlImport {
    /// The connection that imported SQL or dbt models run on
    #[arg(long, default_value = "local")]
    pub connection: String,
    /// The platform whose SQL they are written in, if not the connection's
    #[arg(long)]
    pub dialect: Option<String>,
    /// Run a SQL file and its job on tables of their own, and compare the rows
    #[arg(long)]
    pub verify: bool,
}
