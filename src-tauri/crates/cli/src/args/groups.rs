//! The commands that have commands of their own.

use clap::{Args, Subcommand};

use super::pair;

#[derive(Subcommand)]
pub enum ConnectionCommand {
    /// Adds a connection; its password goes to the keychain
    Add {
        name: String,
        /// Such as postgres://user@host/database, duckdb:PATH, s3://bucket or jdbc:…. ${env:NAME} in it is read at each use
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
        /// Only the cases whose name has this text
        #[arg(long, value_name = "TEXT")]
        only: Option<String>,
    },
    /// Shows an SSH server's host key, and accepts it
    Trust {
        name: String,
        /// The key to accept, as SHA256:…. Without it, a terminal asks
        fingerprint: Option<String>,
    },
    /// Renames a connection, in the stored jobs too
    Rename { name: String, new_name: String },
    /// Copies a connection, with its secrets
    Duplicate { name: String, new_name: String },
    /// Removes a connection and its secrets
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum SlotCommand {
    /// Lists the slots, of one job or of all, with how far behind each is
    List { job: Option<String> },
    /// Drops one at its server. The job's next run takes a snapshot
    Drop { name: String },
}

#[derive(Subcommand)]
pub enum WatermarkCommand {
    /// Lists the values, of one job or of all
    List { job: Option<String> },
    /// Lists the values that one has had, newest first
    History(WatermarkArgs),
    /// Gives one a value
    Set {
        #[command(flatten)]
        watermark: WatermarkArgs,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Takes one back to the value before
    Rewind {
        #[command(flatten)]
        watermark: WatermarkArgs,
        /// Instead, to this entry of its history
        #[arg(long, value_name = "ID")]
        to: Option<i64>,
    },
    /// Makes the next run start as if it had never been saved
    Clear(WatermarkArgs),
}

#[derive(Args)]
pub struct WatermarkArgs {
    /// A stored job's name, or the path of a job file
    pub job: String,
    /// high, low, batch_high, batch_low, last_success, batch_last_success or window, or the variable's name
    pub name: String,
    /// The connection that it ran on, if that is not the job's
    #[arg(long, value_name = "CONNECTION")]
    pub on: Option<String>,
    /// The instance that a Job step names
    #[arg(long, default_value = "", hide_default_value = true)]
    pub instance: String,
}

#[derive(Subcommand)]
pub enum EnvironmentCommand {
    /// Adds an environment, or changes one. Its connections are added with --env
    #[command(alias = "set")]
    Add {
        name: String,
        /// Ask before each manual run, and before a statement or a test that may write
        #[arg(long, num_args = 0..=1, default_missing_value = "true", require_equals = true, value_name = "BOOL")]
        protected: Option<bool>,
        /// Give a variable its value there
        #[arg(long = "var", value_name = "NAME=VALUE", value_parser = pair)]
        variables: Vec<(String, String)>,
    },
    /// Lists the environments
    List,
    /// Removes one, with its connections
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum UserCommand {
    /// Adds a user of the engine, and prints the token
    Add {
        name: String,
        #[arg(long, value_parser = ["viewer", "operator", "designer", "admin"])]
        role: String,
        /// How long the token lasts, or never
        #[arg(long, default_value = "365d", value_name = "DURATION")]
        expires: String,
    },
    /// Lists the users
    List,
    /// Makes a user's token useless at once
    #[command(alias = "remove")]
    Revoke { name: String },
}

#[derive(Subcommand)]
pub enum EngineCommand {
    /// Gives an engine a name for --engine. The token in TUTTI_TOKEN goes to the keychain
    Add { name: String, url: String },
    /// Lists the engines
    List,
    /// Forgets an engine and its token
    Remove { name: String },
}
