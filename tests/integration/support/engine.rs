//! A real `tutti serve`, on a project of its own.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::Value;

use super::{Output, Project, servers, wait_until};

pub struct Engine {
    pub project: Project,
    pub port: u16,
    process: Option<Child>,
}

impl Engine {
    pub fn start(arguments: &[&str]) -> Engine {
        let mut engine = Engine { project: Project::local(), port: servers::free_port(), process: None };
        engine.serve(arguments, &[]);
        engine
    }

    /// Ends it without warning if it runs, and starts it again.
    pub fn serve(&mut self, arguments: &[&str], variables: &[(&str, &str)]) {
        self.kill();
        let (address, log) =
            (format!("127.0.0.1:{}", self.port), std::fs::File::create(self.project.path("engine.log")).unwrap());
        let mut command = self.project.command(&[&["serve", "--listen", &address], arguments].concat());
        let mut process = command.envs(variables.iter().copied()).stderr(log).spawn().unwrap();
        wait_until("the engine", || {
            assert!(process.try_wait().unwrap().is_none(), "{}", self.log());
            self.log().contains("listening")
        });
        self.process = Some(process);
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().and_then(|()| process.wait()).unwrap();
        }
    }

    /// With SIGTERM, as a service manager does.
    pub fn stop(&mut self) {
        super::signal(self.process.take().unwrap(), "TERM");
    }

    pub fn log(&self) -> String {
        self.project.read("engine.log")
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The token of a new user.
    pub fn user(&self, name: &str, role: &str) -> String {
        self.project.tutti(&["user", "add", name, "--role", role], 0).out.trim().to_owned()
    }

    /// Sends these lines as the head of a request, and gives the status and the whole answer.
    pub fn send(&self, head: &[&str], body: &str) -> (u16, String) {
        let (mut stream, mut answer) = (TcpStream::connect(("127.0.0.1", self.port)).unwrap(), Vec::new());
        let request =
            format!("{}\r\nHost: 127.0.0.1:{}\r\nConnection: close\r\n\r\n{body}", head.join("\r\n"), self.port);
        // It may refuse and close before all is written.
        drop((stream.write_all(request.as_bytes()), stream.read_to_end(&mut answer)));
        let answer = String::from_utf8_lossy(&answer).into_owned();
        (answer.split(' ').nth(1).map_or(0, |status| status.parse().unwrap()), answer)
    }

    pub fn post(&self, token: &str, command: &str, more: &[&str], body: &str) -> (u16, String) {
        let own = [
            format!("POST /api/v1/{command} HTTP/1.1"),
            format!("Authorization: Bearer {token}"),
            format!("Content-Length: {}", body.len()),
        ];
        self.send(&[&own.each_ref().map(String::as_str), more].concat(), body)
    }

    /// The reply to a command that must succeed.
    #[track_caller]
    pub fn call(&self, token: &str, command: &str, request: Value) -> Value {
        let (status, answer) = self.post(token, command, &[], &request.to_string());
        assert_eq!(status, 200, "{answer}");
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    /// The `tutti` program in another project, with this engine.
    #[track_caller]
    pub fn from(&self, client: &Project, token: &str, arguments: &[&str], code: i32) -> Output {
        let output = Output::from(
            client
                .command(&[arguments, &["--engine", &self.url()]].concat())
                .env("TUTTI_TOKEN", token)
                .output()
                .unwrap(),
        );
        assert_eq!(output.code, code, "tutti {arguments:?} said:\n{}", output.err);
        output
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.kill();
    }
}
