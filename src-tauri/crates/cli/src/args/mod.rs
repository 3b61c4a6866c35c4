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
    /// Send the command to an engine, given by name or by URL. With a URL, put the token in TUTTI_TOKEN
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
    /// Creates a project, and its folder if that is missing
    Init {
        /// Add a sample shop, with data files and a job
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
        /// Let the imported files overwrite the project's existing connections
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
        /// The connection whose jobs go into the dbt project. The default is the connection that most jobs run on
        #[arg(long, requires = "kind")]
        connection: Option<String>,
    },
    /// Rewrites a stored job from a platform's dialect to Tutti's portable SQL, and shows the changes
    MakePortable {
        job: String,
        /// Only show what would change
        #[arg(long)]
        dry_run: bool,
    },
    /// Lists the step types. With --format json, includes the schema of their settings
    Steps {
        /// List only the steps that this platform supports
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
        /// The platform to write SQL for: duckdb, postgres, clickhouse, redshift, snowflake or spark. No connection to
        /// it is needed
        #[arg(long)]
        platform: Option<String>,
    },
    /// Prints a step's output rows, and changes nothing
    Preview {
        #[command(flatten)]
        job: JobArgs,
        /// The step's id
        step: String,
        /// The maximum number of rows to print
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
        /// Run only this step and the steps before it
        #[arg(long, value_name = "STEP")]
        up_to: Option<String>,
        /// Resume the job's last unfinished run, without repeating finished work
        #[arg(long, conflicts_with_all = ["full_refresh", "since", "up_to"])]
        resume: bool,
        /// Start from the beginning, even if that appends the rows of the last unfinished run again
        #[arg(long, conflicts_with = "resume")]
        restart: bool,
        /// Run as a named instance with its own state, so that several runs of the job can overlap
        #[arg(long, value_name = "NAME")]
        instance: Option<String>,
        /// With --format json, include each step's SQL statements
        #[arg(long)]
        sql: bool,
        /// Show what each write would do, and change nothing
        #[arg(long, conflicts_with = "resume")]
        dry_run: bool,
        /// Do not ask before running in a protected environment
        #[arg(long, short)]
        yes: bool,
    },
    /// Runs a job for each day of a date range. Repeat the command to continue with the unfinished days
    Backfill(BackfillArgs),
    /// Shows and changes the watermarks that jobs keep between runs
    #[command(subcommand, alias = "watermarks")]
    Watermark(WatermarkCommand),
    /// Lists and drops slots, which hold each job's position in a source's change log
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
        /// List the tables whose name contains this text
        #[arg(long, value_name = "TEXT", conflicts_with_all = ["path", "rows", "refresh"])]
        search: Option<String>,
        /// Print this many of the table's rows
        #[arg(long, value_name = "N", requires = "path", conflicts_with = "refresh")]
        rows: Option<usize>,
        /// Store the tables' columns for editing offline, and list what has changed
        #[arg(long)]
        refresh: bool,
    },
    /// Prints CREATE TABLE for a step's columns
    Ddl {
        #[command(flatten)]
        job: JobArgs,
        /// The step's id
        step: String,
        /// A platform, or mysql, sqlite, sqlserver, oracle, db2 or hana. The default is the kind of database that the
        /// step writes to
        #[arg(long = "for", value_name = "KIND")]
        kind: Option<String>,
        /// The table's name, if it is not the step's own
        #[arg(long)]
        table: Option<String>,
    },
    /// Runs one SQL statement exactly as written, and prints its rows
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
        /// List only this job's runs. Give its name or the path of its file
        job: Option<String>,
        /// The maximum number of runs to list
        #[arg(long, default_value_t = 1000, value_name = "N")]
        limit: u32,
    },
    /// Stops a run on an engine
    Stop {
        /// The run's id
        run: i64,
    },
    /// Lists running jobs, failed jobs and an engine's next scheduled runs
    Status,
    /// Copies samples of a job's source tables into the local connection, so that you can try the job there
    Sample {
        #[command(flatten)]
        job: JobArgs,
        /// The number of rows to take from a table. A table that is joined to a sampled table gets the matching rows
        /// instead
        #[arg(long, default_value_t = 1000, value_name = "N")]
        rows: usize,
        /// Columns to mask, as COLUMN or TABLE.COLUMN
        #[arg(long, value_delimiter = ',', value_name = "COLUMN")]
        mask: Vec<String>,
        /// Replace tables in local even if they are not samples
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
        /// List the columns that this column is written to, instead of its sources
        #[arg(long)]
        affects: bool,
        /// Follow the lineage through tables into every stored job
        #[arg(long)]
        across: bool,
    },
    /// Runs a job's own tests
    Test {
        /// A stored job's name, or the path of a job file. If omitted, every stored job is tested
        #[arg(conflicts_with = "all")]
        job: Option<String>,
        /// Test every stored job
        #[arg(long)]
        all: bool,
        /// Also write the results to this file, as JUnit XML
        #[arg(long, value_name = "FILE")]
        junit: Option<PathBuf>,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Compares two tables by their keys, and exits with status 1 if they differ
    Diff(DiffArgs),
    /// Lists the latest result of each control test, metric, profile and quarantine
    Quality,
    /// Runs the engine, which serves the HTTP API, runs schedules and sends alerts
    Serve(ServeArgs),
    /// Manages an engine's users
    #[command(subcommand)]
    User(UserCommand),
    /// Lists what an engine's users have done, newest first
    Audit {
        /// The maximum number of entries to list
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
    /// Writes jobs and their dependencies to one file, for an engine to import
    Bundle {
        #[command(flatten)]
        jobs: JobList,
        /// The file, whose name ends in .bundle.json
        #[arg(long, short, value_name = "FILE")]
        out: PathBuf,
    },
    /// Lists a stored job's revisions, newest first
    Revisions { job: String },
    /// Restores an earlier revision of a job as its latest revision
    Rollback {
        job: String,
        /// The revision to restore. The default is the previous revision
        #[arg(long, value_name = "N")]
        to: Option<u32>,
    },
    /// Copies tutti.db and the built-in warehouse to a new folder, even while the engine is running
    Backup {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Restores tutti.db and the built-in warehouse from a backup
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
    /// Use this connection instead of the job's
    #[arg(long, value_name = "CONNECTION")]
    pub on: Option<String>,
    /// With --on, also run shell scripts and steps that change another system, which are otherwise skipped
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
    /// The variable that is set to each date. Use NAME=VALUE to set other variables
    #[arg(long = "var", value_name = "NAME", required = true)]
    pub variables: Vec<String>,
    /// The first day
    #[arg(long, value_name = "DATE")]
    pub from: chrono::NaiveDate,
    /// The last day
    #[arg(long, value_name = "DATE")]
    pub to: chrono::NaiveDate,
    /// The maximum number of days that run at the same time
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    pub parallel: u32,
    /// Never repeat a day that has succeeded, even if all days have
    #[arg(long, conflicts_with = "restart")]
    pub resume: bool,
    /// Run every day again from the beginning
    #[arg(long)]
    pub restart: bool,
    /// Use this connection instead of the job's
    #[arg(long, value_name = "CONNECTION")]
    pub on: Option<String>,
    /// With --on, also run shell scripts and steps that change another system, which are otherwise skipped
    #[arg(long)]
    pub allow_outside: bool,
    /// Do not ask before running in a protected environment
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Args)]
pub struct ServeArgs {
    /// The address and port to listen on
    #[arg(long, default_value = "127.0.0.1:7878", value_name = "ADDR")]
    pub listen: String,
    /// A PEM file of the certificate, with its chain
    #[arg(long, requires = "tls_key", value_name = "FILE")]
    pub tls_cert: Option<PathBuf>,
    /// A PEM file of the certificate's private key
    #[arg(long, requires = "tls_cert", value_name = "FILE")]
    pub tls_key: Option<PathBuf>,
    /// Accept connections from other machines without TLS
    #[arg(long)]
    pub insecure: bool,
    /// The maximum number of runs at the same time
    #[arg(long, default_value_t = 4, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    pub max_runs: u32,
    /// Remove runs from the history after this many days
    #[arg(long, default_value_t = 90, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=36_500))]
    pub keep_days: u32,
    /// The sender address of alerts. Set the mail server in TUTTI_SMTP_URL
    #[arg(long, default_value = tutti_api::Mailer::SENDER, value_name = "ADDRESS")]
    pub mail_from: String,
    /// The URL at which users reach the engine, to include in alerts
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
    /// Overwrite changes that were made on the other side since your last push or pull
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct DiffArgs {
    /// The old table: CONNECTION:TABLE, or the name of a table in local
    pub old: String,
    /// The new table, in the same form
    pub new: String,
    /// The columns that identify a row, if there is no primary key
    #[arg(long, alias = "key", value_delimiter = ',', value_name = "COLUMN")]
    pub keys: Vec<String>,
    /// Columns that are not compared
    #[arg(long, value_delimiter = ',', value_name = "COLUMN")]
    pub ignore: Vec<String>,
    /// The maximum number of rows to print for each kind of difference
    #[arg(long, default_value_t = 20, value_name = "N")]
    pub limit: usize,
}

#[derive(clap::Args)]
pub struct SqlImport {
    /// The connection that imported SQL or dbt models run on
    #[arg(long, default_value = "local")]
    pub connection: String,
    /// The SQL dialect of the imported files, if it is not the connection's
    #[arg(long)]
    pub dialect: Option<String>,
    /// Run the SQL file and the imported job on scratch tables, and compare their rows
    #[arg(long)]
    pub verify: bool,
}
