//! Another program's session at a source, which can keep a transaction open.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use tutti_sql::Vendor;

use super::Source;

pub struct Session {
    client: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Source<'_> {
    pub fn session(&self) -> Session {
        let mut command = Command::new(if self.vendor == Vendor::MySql { "mariadb" } else { "psql" });
        if self.vendor == Vendor::MySql {
            let port = self.port().to_string();
            command.args(["--no-defaults", "-nBN", "--skip-ssl", "-h127.0.0.1", "-uroot", "-P", &port, &self.database]);
        } else {
            command.args(["-XqAt", "-v", "ON_ERROR_STOP=1", &self.url(self.port())]);
        }
        let mut client = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Session { answers: BufReader::new(client.stdout.take().unwrap()).lines(), client }
    }

    /// Has `src` connect as a new user, who may only read the tables that are there now.
    pub fn connect_as_reader(&self, project: &super::Project) {
        let (user, database) = (format!("reader_{}", self.database), &self.database);
        self.sql(&match self.vendor {
            Vendor::MySql => {
                format!("CREATE USER {user}@'127.0.0.1'; GRANT SELECT ON {database}.* TO {user}@'127.0.0.1'")
            }
            _ => format!(
                "CREATE ROLE {user} LOGIN IN ROLE readers; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {user}"
            ),
        });
        let url = self.url(self.port()).replace("//root@", "//postgres@");
        project.connect("src", &url.replace("//postgres@", &format!("//{user}@")));
    }
}

impl Session {
    /// Returns once the server has run them.
    #[track_caller]
    pub fn run(&mut self, statements: &str) {
        writeln!(self.client.stdin.as_ref().unwrap(), "{statements}; SELECT 'done';").unwrap();
        assert!(self.answers.any(|line| line.unwrap() == "done"), "{statements} failed");
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        drop(self.client.stdin.take());
        drop(self.client.wait());
    }
}
