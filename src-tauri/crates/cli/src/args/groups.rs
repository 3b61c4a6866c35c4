//! The commands that have commands of their own.

use clap::{Args, Subcommand};

use super::pair;

#[derive(Subcommand)]
pub enum ConnectionCommand {
    /// Adds a connection; its password goes to the keychain
    Add {
        name: String,
        /// A URL such as postgres://user@host/database, duckdb:PATH, s3://bucket or jdbc:…. Any ${env:NAME} in it is
        /// read from the environment at each use
        url: String,
        /// An option of the driver
        #[arg(long = "option", value_name = "KEY=VALUE", value_parser = pair)]
        options: Vec<(String, String)>,
        /// Replace a connection of this name
        #[arg(long)]
        replace: bool,
    },
    /// Lists the connections, without their secrets
    List,
    /// Connects, and runs a trivial query
    Test { name: String },
    /// Runs Tutti's conformance cases on a platform, in a scratch schema that is dropped afterwards
    Verify {
        name: String,
        /// Run only the cases whose name contains this text
        #[arg(long, value_name = "TEXT")]
        only: Option<String>,
    },
    /// Shows an SSH server's host key, and accepts it
    Trust {
        name: String,
        /// The fingerprint to accept, as SHA256:…. If omitted, Tutti asks in the terminal
        fingerprint: Option<String>,
    },
    /// Renames a connection, and updates the stored jobs that use it
    Rename { name: String, new_name: String },
    /// Copies a connection, with its secrets
    Duplicate { name: String, new_name: String },
    /// Removes a connection and its secrets
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum SlotCommand {
    /// Lists the slots of one job or of all jobs, with how far each slot lags behind its source
    List { job: Option<String> },
    /// Drops a slot on its server. The job's next run takes a new snapshot
    Drop { name: String },
}

#[derive(Subcommand)]
pub enum WatermarkCommand {
    /// Lists the watermarks of one job or of all jobs
    List { job: Option<String> },
    /// Lists a watermark's past values, newest first
    History(WatermarkArgs),
    /// Sets a watermark to a value
    Set {
        #[command(flatten)]
        watermark: WatermarkArgs,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Sets a watermark back to its previous value
    Rewind {
        #[command(flatten)]
        watermark: WatermarkArgs,
        /// Go back to this entry of the history instead
        #[arg(long, value_name = "ID")]
        to: Option<i64>,
    },
    /// Clears a watermark, so that the next run starts as if it had never been saved
    Clear(WatermarkArgs),
}

#[derive(Args)]
pub struct WatermarkArgs {
    /// A stored job's name, or the path of a job file
    pub job: String,
    /// high, low, batch_high, batch_low, last_success, batch_last_success or window, or the variable's name
    pub name: String,
    /// The connection that the job ran on, if it is not the job's own
    #[arg(long, value_name = "CONNECTION")]
    pub on: Option<String>,
    /// The instance name, if the job ran as a named instance
    #[arg(long, default_value = "", hide_default_value = true)]
    pub instance: String,
}

#[derive(Subcommand)]
pub enum EnvironmentCommand {
    /// Adds or changes an environment. To add its connections, use connection add with --env
    #[command(alias = "set")]
    Add {
        name: String,
        /// Ask before each manual run, and before a statement or a test that may write
        #[arg(long, num_args = 0..=1, default_missing_value = "true", require_equals = true, value_name = "BOOL")]
        protected: Option<bool>,
        /// Set a variable in this environment
        #[arg(long = "var", value_name = "NAME=VALUE", value_parser = pair)]
        variables: Vec<(String, String)>,
    },
    /// Lists the environments
    List,
    /// Removes an environment and its connections
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum UserCommand {
    /// Adds a user of the engine, and prints the token
    Add {
        name: String,
        #[arg(long, value_parser = ["viewer", "operator", "designer", "admin"])]
        role: String,
        /// How long the token is valid, or never for a token that does not expire
        #[arg(long, default_value = "365d", value_name = "DURATION")]
        expires: String,
    },
    /// Lists the users
    List,
    /// Revokes a user's token immediately
    #[command(alias = "remove")]
    Revoke { name: String },
}

#[derive(Subcommand)]
pub enum EngineCommand {
    /// Saves an engine under a name for --engine. The token in TUTTI_TOKEN goes to the keychain
    Add { name: String, url: String },
    /// Lists the engines
    List,
    /// Forgets an engine and its token
    Remove { name: String },
}
