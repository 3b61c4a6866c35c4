//! An HTTP server whose every answer is given by a test.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub struct Request {
    /// With its query.
    pub path: String,
    /// Their names in lower case.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

pub enum Answer {
    With(u16, Vec<u8>),
    /// With these headers, each ended by CRLF.
    Headed(u16, String, Vec<u8>),
    /// The connection breaks.
    Nothing,
}

pub struct Scripted {
    pub port: u16,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl Request {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.path.split(['?', '&']).find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    fn read(stream: &TcpStream) -> Option<Request> {
        let mut reader = BufReader::new(stream);
        let head: Vec<String> =
            (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let headers = head
            .iter()
            .filter_map(|line| line.split_once(": "))
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        let headers: HashMap<String, String> = headers.collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        Some(Request { path: head.first()?.split(' ').nth(1)?.to_owned(), headers, body })
    }
}

impl Scripted {
    /// `script` is also given the number of earlier requests for the same path.
    pub fn start(script: impl Fn(&Request, usize) -> Answer + Send + Sync + 'static) -> Scripted {
        let (listener, script) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(script));
        let server = Scripted { port: listener.local_addr().unwrap().port(), seen: Arc::default() };
        let seen = server.seen.clone();
        let serve = move |mut stream: TcpStream| {
            let Some(request) = Request::read(&stream) else { return };
            let earlier = {
                let (mut seen, path) =
                    (seen.lock().unwrap(), |request: &Request| request.path.split('?').next().map(str::to_owned));
                seen.push(request.clone());
                seen.iter().filter(|other| path(other) == path(&request)).count() - 1
            };
            let (status, headers, body) = match script(&request, earlier) {
                Answer::With(status, body) => (status, "Retry-After: 0\r\n".into(), body),
                Answer::Headed(status, headers, body) => (status, headers, body),
                Answer::Nothing => return,
            };
            let head =
                format!("HTTP/1.1 {status} X\r\nConnection: close\r\n{headers}Content-Length: {}\r\n\r\n", body.len());
            drop(stream.write_all(&[head.as_bytes(), &body].concat()));
        };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let serve = serve.clone();
                std::thread::spawn(move || serve(stream));
            }
        });
        server
    }

    /// The requests so far whose path starts so.
    pub fn seen(&self, start: &str) -> Vec<Request> {
        self.seen.lock().unwrap().iter().filter(|request| request.path.starts_with(start)).cloned().collect()
    }
}
